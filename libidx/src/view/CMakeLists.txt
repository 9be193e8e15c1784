target_sources(idx PRIVATE
  brick_tree.cpp
  camera.cpp
  check_view.cpp
  frustum.cpp
  local_view_stream.cpp
  planner.cpp
  read_cost.cpp
  space.cpp)
