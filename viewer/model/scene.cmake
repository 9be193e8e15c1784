# From bricks to pictures. VTK's filters make the isosurfaces, so that the work stays off the GUI thread.
target_sources(idx_viewer_model PRIVATE
  model/camera.cpp
  model/colour_map.cpp
  model/gaps.cpp
  model/handles.cpp
  model/isosurface.cpp
  model/join.cpp
  model/layout.cpp
  model/needs.cpp
  model/page.cpp
  model/resample.cpp
  model/scale.cpp
  model/sheet.cpp
  model/solid.cpp
  model/space.cpp
  model/values.cpp
  model/wording.cpp)
target_include_directories(idx_viewer_model PRIVATE ${PROJECT_SOURCE_DIR}/resources)
target_link_libraries(idx_viewer_model PRIVATE VTK::FiltersCore)
