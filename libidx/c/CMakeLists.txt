# All but the calls that take a communicator, so that the tests can also link the library as it is without MPI.
add_library(idx_c_objects OBJECT
  src/arrays.cpp
  src/calls.cpp
  src/handles.cpp
  src/reader.cpp
  src/reader_queries.cpp
  src/report.cpp
  src/writer.cpp
  src/writer_setup.cpp
  src/writer_step.cpp)
target_include_directories(idx_c_objects PRIVATE include)
target_link_libraries(idx_c_objects PRIVATE idx::idx)

add_library(idx_c SHARED $<TARGET_OBJECTS:idx_c_objects>)
add_library(idx::c ALIAS idx_c)
target_include_directories(idx_c PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(idx_c PRIVATE idx::idx Threads::Threads)
set_target_properties(idx_c PROPERTIES EXPORT_NAME c VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS idx_c EXPORT idx-targets)
install(FILES include/idx/idx.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/idx)

if(IDX_WITH_MPI)
  target_sources(idx_c PRIVATE src/with_mpi.cpp)
  # The installed package adds the MPI target of whichever language its consumer has.
  target_link_libraries(idx_c PUBLIC $<BUILD_INTERFACE:MPI::MPI_C> PRIVATE idx::mpi)
  install(FILES include/idx/idx_mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/idx)
else()
  target_sources(idx_c PRIVATE src/without_mpi.cpp)
endif()
