add_library(idx_viewer_test_support STATIC gated_source.cpp)
target_link_libraries(idx_viewer_test_support PUBLIC idx_viewer_model idx_test_support)

idx_add_test(viewer_model LIBRARIES idx_viewer_test_support)
idx_add_test(viewer_session LIBRARIES idx_viewer_test_support)
idx_add_pytest(viewer_command)

file(GLOB topics CONFIGURE_DEPENDS *.cmake)
foreach(topic ${topics})
  include(${topic})
endforeach()
