list(TRANSFORM IDX_VTK_SCENE_MODULES PREPEND VTK:: OUTPUT_VARIABLE scene_modules)

# The state, the bricks and the textures, without Qt. VTK's filters make the isosurfaces here, off the GUI thread.
# It links no gRPC, so that it runs under ThreadSanitizer.
add_library(idx_viewer_engine STATIC
  model/director.cpp
  model/engine.cpp
  model/mailbox.cpp
  model/pace.cpp
  model/wording.cpp
  model/answers/exports.cpp
  model/answers/python_code.cpp
  model/answers/questions.cpp
  model/answers/region.cpp
  model/bricks/brick_cache.cpp
  model/bricks/disk_cache.cpp
  model/bricks/needs.cpp
  model/bricks/scheduler.cpp
  model/bricks/survey_step.cpp
  model/bricks/surveys.cpp
  model/bricks/values.cpp
  model/pictures/gaps.cpp
  model/pictures/isosurface.cpp
  model/pictures/join.cpp
  model/pictures/layout.cpp
  model/pictures/resample.cpp
  model/pictures/sheet.cpp
  model/pictures/shot.cpp
  model/pictures/solid.cpp
  model/state/camera.cpp
  model/state/check_state.cpp
  model/state/colour_map.cpp
  model/state/handles.cpp
  model/state/page.cpp
  model/state/scale.cpp
  model/state/space.cpp
  model/state/state.cpp
  model/state/state_file.cpp
  model/state/undo.cpp
  model/state/world.cpp)
target_include_directories(idx_viewer_engine
  PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/proto/include PRIVATE ${PROJECT_SOURCE_DIR}/resources)
target_link_libraries(idx_viewer_engine
  PUBLIC idx::idx idx_command Threads::Threads
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxhash VTK::FiltersCore)

# Sessions: the engine, with files or a server as its source.
add_library(idx_viewer_model STATIC model/open.cpp model/server_link.cpp model/session.cpp)
target_link_libraries(idx_viewer_model PUBLIC idx_viewer_engine idx::client)

# The drawing: VTK renders volumes and surfaces, and QPainter lays out the page. It has no widgets.
add_library(idx_viewer_scene STATIC
  scene/axes.cpp
  scene/figure.cpp
  scene/legend.cpp
  scene/look.cpp
  scene/markers.cpp
  scene/pen.cpp
  scene/props.cpp
  scene/scene.cpp
  scene/stage.cpp
  scene/volume_view.cpp)
target_link_libraries(idx_viewer_scene PUBLIC idx_viewer_model Qt6::Gui PRIVATE ${scene_modules})
vtk_module_autoinit(TARGETS idx_viewer_scene MODULES ${scene_modules})

# The window, with Qt and without VTK.
add_library(idx_viewer_shell STATIC
  shell/canvas.cpp
  shell/chart.cpp
  shell/cut_sections.cpp
  shell/dialogs.cpp
  shell/display_panel.cpp
  shell/document.cpp
  shell/export_dialogs.cpp
  shell/field_panel.cpp
  shell/find_panel.cpp
  shell/main_window.cpp
  shell/menus.cpp
  shell/opacity_editor.cpp
  shell/plot_panel.cpp
  shell/run_window.cpp
  shell/settings.cpp
  shell/start_page.cpp
  shell/status_bar.cpp
  shell/theme.cpp
  shell/timeline.cpp
  shell/widgets.cpp)
target_link_libraries(idx_viewer_shell PUBLIC idx_viewer_scene Qt6::Widgets PRIVATE Qt6::Svg)
# Widgets wait for the user, so more would only slow the build.
target_compile_options(idx_viewer_shell PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
file(GLOB icons CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/icons/*.svg)
qt_add_resources(idx_viewer_shell viewer_resources
  PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${icons} ${PROJECT_SOURCE_DIR}/resources/viewer.qss)

add_executable(idx-viewer shell/batch.cpp shell/main.cpp)
# It is nearly all templates of CLI11, which take longer to optimize than they ever run.
set_source_files_properties(shell/main.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(idx-viewer PRIVATE idx_viewer_shell CLI11::CLI11)
add_dependencies(programs idx-viewer)
install(TARGETS idx-viewer)
