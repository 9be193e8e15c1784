idx_add_test(view_planner SOURCES view_model.cpp)
idx_add_test(view_properties SOURCES view_model.cpp)
idx_add_test(local_view_stream SOURCES view_model.cpp)
idx_add_pytest(demo_sim)
