cmake_minimum_required(VERSION 3.25)
project(evaluate LANGUAGES C CXX)

find_package(simdgym REQUIRED)
add_executable(evaluate evaluate.cc)
target_link_libraries(evaluate PRIVATE simdgym::client)
