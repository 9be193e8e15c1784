idx_add_test(c_interface RANKS 3 SOURCES c_arrays.cpp LIBRARIES idx::c idx::mpi)

if(NOT IDX_BUILD_FORTRAN)
  return()
endif()
find_package(MPI REQUIRED COMPONENTS Fortran)

# Built as a user with another compiler would, from the module's source, and with the C calls as they are without MPI.
add_executable(fortran_one_process one_process.f90 checks.f90 ${PROJECT_BINARY_DIR}/libidx/fortran/libidx.f90
  ${PROJECT_SOURCE_DIR}/libidx/c/src/without_mpi.cpp $<TARGET_OBJECTS:idx_c_objects>)
target_include_directories(fortran_one_process PRIVATE ${PROJECT_SOURCE_DIR}/libidx/c/include)
target_link_libraries(fortran_one_process PRIVATE idx::idx Threads::Threads)
set_target_properties(fortran_one_process PROPERTIES LINKER_LANGUAGE Fortran Fortran_MODULE_DIRECTORY one_process)
# One test hands over an array of assumed size on purpose, which gfortran finds surprising.
target_compile_options(fortran_one_process PRIVATE -O1
  "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wno-surprising;-fcheck=bounds$<COMMA>pointer>")

add_executable(fortran_on_ranks on_ranks.f90 checks.f90)
target_link_libraries(fortran_on_ranks PRIVATE idx::fortran MPI::MPI_Fortran)
set_target_properties(fortran_on_ranks PROPERTIES Fortran_MODULE_DIRECTORY on_ranks)
target_compile_options(fortran_on_ranks PRIVATE -O1)

idx_add_pytest(bindings)
set_property(TEST bindings APPEND PROPERTY ENVIRONMENT_MODIFICATION
  FC=set:${CMAKE_Fortran_COMPILER} IDX_FORTRAN_MODULES=set:$<TARGET_PROPERTY:idx_fortran,Fortran_MODULE_DIRECTORY>)
