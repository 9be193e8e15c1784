cmake_minimum_required(VERSION 3.25)
project(cxx_consumer CXX)

find_package(idx 0.1 REQUIRED COMPONENTS mpi client)

add_executable(parallel parallel.cpp)
target_link_libraries(parallel PRIVATE idx::mpi)

add_executable(remote remote.cpp)
target_link_libraries(remote PRIVATE idx::client)
