cmake_minimum_required(VERSION 3.25)
project(c_consumer C)

find_package(idx 0.1 REQUIRED COMPONENTS c mpi)

foreach(name serial checkpoint)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE idx::c)
endforeach()
