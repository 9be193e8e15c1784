add_library(idx SHARED
  src/core/box.cpp
  src/core/description.cpp
  src/core/error.cpp
  src/core/field.cpp
  src/core/geometry.cpp
  src/core/template.cpp
  src/core/text.cpp
  src/core/version.cpp)
add_library(idx::idx ALIAS idx)
target_include_directories(idx PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
target_compile_features(idx PUBLIC cxx_std_20)
target_compile_definitions(idx PRIVATE IDX_VERSION="${PROJECT_VERSION}")
target_link_libraries(idx PRIVATE Threads::Threads)
set_target_properties(idx PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
add_subdirectory(src/view)

if(IDX_BUILD_COMMANDS)
  add_subdirectory(cli)
  add_subdirectory(examples)
endif()
