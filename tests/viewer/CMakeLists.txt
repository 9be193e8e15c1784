add_library(idx_viewer_test_support STATIC gated_source.cpp)
target_link_libraries(idx_viewer_test_support PUBLIC idx_viewer_model idx_test_support)

idx_add_test(viewer_model LIBRARIES idx_viewer_test_support)
idx_add_test(viewer_session LIBRARIES idx_viewer_test_support)
idx_add_pytest(viewer_command)

add_library(idx_formula_picture STATIC formula_picture.cpp)
target_link_libraries(idx_formula_picture PUBLIC idx_viewer_model idx_test_support)
idx_add_test(viewer_join LIBRARIES idx_formula_picture)

find_package(VTK REQUIRED COMPONENTS RenderingOpenGL2 RenderingVolumeOpenGL2)
idx_add_test(viewer_scene SOURCES plain_volume.cpp LIBRARIES idx_formula_picture idx_viewer_scene ${VTK_LIBRARIES})
set_tests_properties(viewer_scene PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen)

idx_add_test(viewer_scheduler LIBRARIES idx_viewer_engine)
idx_add_test(viewer_threads LIBRARIES idx_viewer_engine)
add_dependencies(viewer_session_test idx-cli idx-server)
idx_add_pytest(viewer_exports)
idx_add_pytest(viewer_world)

add_library(idx_window_driver STATIC window_driver.cpp)
target_include_directories(idx_window_driver PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(idx_window_driver PUBLIC idx_viewer_test_support idx_viewer_shell)

idx_add_test(viewer_window WINDOW LIBRARIES idx_window_driver)
idx_add_test(viewer_panels WINDOW LIBRARIES idx_window_driver)
add_dependencies(viewer_panels_test idx-server)
if(LINUX)
  add_dependencies(viewer_panels_test sshd_account)
endif()

add_executable(viewer_tour viewer_tour.cpp)
target_link_libraries(viewer_tour PRIVATE idx_window_driver)
add_dependencies(viewer_tour idx-demo-sim)
foreach(target idx_window_driver viewer_tour)
  target_compile_options(${target} PRIVATE -O1)
endforeach()

add_custom_target(screenshots COMMAND
  ${CMAKE_COMMAND} -E env QT_QPA_PLATFORM=offscreen --modify PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin --
  $<TARGET_FILE:viewer_tour> ${PROJECT_SOURCE_DIR}/docs/images)
