idx_add_test(viewer_scheduler LIBRARIES idx_viewer_model)
add_dependencies(viewer_session_test idx-cli idx-server)
idx_add_pytest(viewer_exports)
