cmake_minimum_required(VERSION 3.25)
project(fortran_consumer Fortran)

find_package(idx 0.1 REQUIRED COMPONENTS fortran mpi)
find_package(MPI REQUIRED)

add_executable(serial serial.f90)
target_link_libraries(serial PRIVATE idx::fortran)

add_executable(s3d s3d.f90)
target_link_libraries(s3d PRIVATE idx::fortran MPI::MPI_Fortran)

# As with another compiler than the one that built libidx.
add_executable(serial_from_source ${idx_FORTRAN_SOURCE} serial.f90)
target_link_libraries(serial_from_source PRIVATE idx::c)
set_target_properties(serial_from_source PROPERTIES Fortran_MODULE_DIRECTORY own_modules)
