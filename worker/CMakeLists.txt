simdgym_program(simdgym-worker
  SOURCES jobs.cc main.cc
  USES simdgym_compiler simdgym_image_linker simdgym_loaders)
add_dependencies(simdgym-worker simdgym-harness)
