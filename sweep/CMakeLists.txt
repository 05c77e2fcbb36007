set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report.html)
file(READ report.html text)
file(CONFIGURE OUTPUT report_page.inc CONTENT "R\"page(@text@)page\"" @ONLY)

simdgym_library(sweep
  SOURCES actions_file.cc as_dataset.cc csv.cc live.cc measure.cc merge.cc metrics.cc paper.cc
          plot.cc report.cc resampling.cc schedules.cc scoreboard.cc splits.cc sweep.cc
          sweep_file.cc sweeper.cc tables.cc
  USES simdgym_client simdgym_database simdgym_tune)
target_include_directories(simdgym_sweep PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
simdgym_precompile(simdgym_sweep <simdgym/v1/gym.grpc.pb.h>)
