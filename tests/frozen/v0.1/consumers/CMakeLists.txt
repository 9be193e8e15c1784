cmake_minimum_required(VERSION 3.25)
project(consumers C CXX Fortran)

find_package(idx 0.1 REQUIRED COMPONENTS c fortran mpi client)
find_package(MPI REQUIRED)

add_executable(c_consumer consumer.c declarations.c)
target_link_libraries(c_consumer PRIVATE idx::c MPI::MPI_C)

add_executable(cxx_consumer consumer.cpp)
target_link_libraries(cxx_consumer PRIVATE idx::idx idx::mpi idx::client)

add_executable(fortran_consumer consumer.f90)
target_link_libraries(fortran_consumer PRIVATE idx::fortran MPI::MPI_Fortran)
