find_package(Python 3.11 GLOBAL COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python package needs Python 3.11 or later, with its headers: apt-get install python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.4 CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python package needs nanobind: ${Python_EXECUTABLE} -m pip install 'nanobind>=2.4,<3'")
endif()

set(IDX_PYTHON_TREE ${PROJECT_BINARY_DIR}/python CACHE INTERNAL "")
if(SKBUILD)
  set(IDX_INSTALL_PYTHONDIR . CACHE INTERNAL "")
  set(IDX_PYTHON_LIBDIR libidx/lib CACHE INTERNAL "")
  # A wheel holds its own copy of the library, and cannot hold the links to a versioned name.
  set_property(TARGET idx PROPERTY VERSION)
  set_property(TARGET idx PROPERTY SOVERSION)
  install(TARGETS idx DESTINATION ${IDX_PYTHON_LIBDIR} COMPONENT python)
else()
  set(IDX_INSTALL_PYTHONDIR lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages
    CACHE STRING "Where the Python package is installed, below the prefix")
  set(IDX_PYTHON_LIBDIR ${CMAKE_INSTALL_LIBDIR} CACHE INTERNAL "")
endif()

# The extension module `name`, in `folder` below the other packages. The remaining arguments are its sources.
function(idx_add_python_module target folder name)
  nanobind_add_module(${target} NB_DOMAIN libidx NB_SUPPRESS_WARNINGS ${ARGN})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/native)
  target_link_libraries(${target} PRIVATE idx::idx Threads::Threads)
  cmake_path(ABSOLUTE_PATH IDX_INSTALL_PYTHONDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE packages)
  cmake_path(ABSOLUTE_PATH IDX_PYTHON_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE libraries)
  file(RELATIVE_PATH to_libraries ${packages}/${folder} ${libraries})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${IDX_PYTHON_TREE}/${folder} INSTALL_RPATH ${IDX_ORIGIN}/${to_libraries})
  cmake_path(SET destination NORMALIZE ${IDX_INSTALL_PYTHONDIR}/${folder})
  install(TARGETS ${target} DESTINATION ${destination} COMPONENT python)
  add_dependencies(programs ${target})
endfunction()

idx_add_python_module(idx_python libidx _core
  native/communicator.cpp
  native/module.cpp
  native/reading.cpp
  native/writing.cpp)
target_compile_options(nanobind-static PRIVATE -w)
if(SKBUILD)
  return()
endif()

# What follows, pip does by itself. The build tree holds the package as links to its sources, so an edit needs no build.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} libidx/*)
list(FILTER entries EXCLUDE REGEX __pycache__)
file(MAKE_DIRECTORY ${IDX_PYTHON_TREE}/libidx)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${entry} ${IDX_PYTHON_TREE}/${entry} SYMBOLIC)
endforeach()

set(metadata ${IDX_PYTHON_TREE}/libidx-${PROJECT_VERSION}.dist-info)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/pyproject.toml)
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${Python_EXECUTABLE}
  ${CMAKE_CURRENT_SOURCE_DIR}/write_metadata.py ${PROJECT_SOURCE_DIR}/pyproject.toml ${PROJECT_VERSION} ${metadata})
install(DIRECTORY libidx ${metadata} DESTINATION ${IDX_INSTALL_PYTHONDIR} COMPONENT python PATTERN __pycache__ EXCLUDE)
