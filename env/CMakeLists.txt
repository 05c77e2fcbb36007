simdgym_library(env
  SOURCES batch.cc catalog.cc core_lock.cc core_plan.cc cores.cc environment.cc episode.cc
          evaluator.cc generated.cc hidden_input_cache.cc host_pool.cc machine.cc measurer.cc
          request_rules.cc results.cc scratch.cc store.cc
          surveyor.cc throttle_lifter.cc transform_episode.cc warm_kernel.cc worker_pool.cc
  USES simdgym_api simdgym_corpus simdgym_database simdgym_graph_export simdgym_runner
       spdlog::spdlog)
simdgym_precompile(simdgym_env <future> <simdgym/internal/worker.pb.h>)
