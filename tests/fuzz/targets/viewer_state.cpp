// The input is a state file. It is applied to a description that is made here, so its source is never opened.

#include "fuzz/target.hpp"
#include "model/state/state_file.hpp"

namespace idx::fuzz {
namespace {

using viewer::SavedState;

Description made_up_dataset(const Index3& size) {
  return {.box = {{}, size},
          .bits = Template::covering(size),
          .fields = {{"a"}, {"b", ScalarType::uint8, 3}, {"flow", ScalarType::float64, 3}},
          .steps = {{.number = 0}, {.number = 20}},
          .bits_per_block = 8};
}

void check_saving(SavedState saved) {
  const std::string path = scratch_folder() / "saved.json";
  if (!accepts([&] { viewer::save_state(path, saved); })) return;
  SavedState again;
  require(accepts([&] { again = viewer::load_state(path); }), "a saved state loads");
  // Saving resolves the links in a path.
  again.state.source = saved.state.source = {};
  require(again == saved, "a saved state means the same");
}

/// What the viewer does with a state that it has checked.
void check_panes(const Description& description, const SavedState& saved) {
  const viewer::State state = viewer::first_state(description, saved.state.source, {.saved = saved.state});
  check_saving({state, saved.size});
  for (const viewer::Pane pane : state.panes()) {
    const Camera camera = viewer::camera_of(description, state, pane, saved.size.value_or(viewer::Viewport{}));
    const View view{.field = state.colours().quantity.field,
                    .step = state.step,
                    .camera = camera,
                    .width = 16,
                    .height = 16,
                    .slice = state.axis_slice(pane),
                    .plane = pane == viewer::Pane::oblique ? std::optional(state.oblique) : std::nullopt,
                    .crop = state.crop};
    accepts([&] { plan_view(description, view); });
  }
}

bool run(std::string_view input) {
  SavedState saved;
  if (!accepts([&] { saved = viewer::load_state(scratch_file("input.json", input)); })) return false;
  static const Description volume = made_up_dataset({20, 10, 30});
  static const Description image = made_up_dataset({20, 10, 1});
  accepts([&] { check_panes(image, saved); });
  return accepts([&] { check_panes(volume, saved); });
}

std::vector<std::string> seeds() {
  std::string all_keys = content_of(tests_folder() / "viewer/frozen_state/v1.json");
  all_keys = replaced(replaced(all_keys, "5000000000", "5"), "ω", "a");
  const std::string start = R"({"idx_viewer_state": 1, /* By hand. */ "source": )";
  return {all_keys, start + R"({"dataset": "a.idx"}})",
          start + R"({"dataset": "a.idx", "connection_file": "c.json", "ssh": "h"}, "layout": "volume", "cameras": )" +
              R"({"volume": {"position": [9, 9, 90], "focal_point": [1, 1, 1], "up": [0, 1, 0], "view_angle": 30}}})",
          start + R"({"dataset": "/a.idx"}, "slice_pane": "oblique", "oblique": {"point": [1, 2, 3], )" +
              R"-("normal": [0, 1, 1]}, "layers": [{"field": "log10(mag(flow)) * b[1]", "scale": "log"}]})-"};
}

}  // namespace

Target viewer_state_target() { return {run, seeds}; }

}  // namespace idx::fuzz
