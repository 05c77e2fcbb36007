# What the API's messages mean, on which the server and its C++ clients must agree.
simdgym_library(api
  SOURCES actions.cc addresses.cc bundle_rules.cc compile_database.cc cpu_names.cc error_details.cc
          hints.cc tokens.cc variants.cc
  USES simdgym_proto simdgym_support)
