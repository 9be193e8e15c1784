#include <QCheckBox>
#include <QSlider>
#include <algorithm>
#include <array>
#include <cmath>

#include "model/state/world.hpp"
#include "model/wording.hpp"
#include "shell/display_panel.hpp"
#include "shell/document.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

constexpr int slider_steps = 1000;

QString axis_name(int axis) { return QChar('x' + axis); }

std::int64_t index_within(double index, std::int64_t lo, std::int64_t hi) {
  return std::llround(std::clamp(index, static_cast<double>(lo), static_cast<double>(hi)));
}

/// A slider counts in 32 bits.
std::int64_t samples_per_notch(const Box& box, int axis) { return box.hi[axis] / 1'000'000'000 + 1; }

void add_position_row(Document& document, Section* section, int axis) {
  const auto move = [&document, axis](double index) {
    const Box& box = document.description().box;
    document.edit([&](State& state) { state.slices[axis] = index_within(index, box.lo[axis], box.hi[axis] - 1); },
                  "slice");
  };
  QSlider* slider = make_slider(0, [=, &document](int notch) {
    move(static_cast<double>(notch * samples_per_notch(document.description().box, axis)));
  });
  slider->setObjectName("Slice " + axis_name(axis));
  auto* index = new NumberEdit("Index " + axis_name(axis), move);
  index->setFixedWidth(index->fontMetrics().horizontalAdvance("000000") + 14);
  QWidget* row = section->add(axis_name(axis) + " index", make_row({slider, index}));
  document.watch([=, &document] {
    const State& state = document.state();
    const Box& box = document.description().box;
    const bool shown = state.layout == Layout::linked || state.slice_pane == static_cast<Pane>(axis);
    section->show_row(row, shown && box.size()[axis] > 1);
    const auto notch = [&](std::int64_t at) { return static_cast<int>(at / samples_per_notch(box, axis)); };
    slider->setRange(notch(box.lo[axis]), notch(box.hi[axis] - 1));
    slider->setValue(notch(state.slices[axis]));
    slider->setToolTip(to_qt(plane_text(document.description(), {axis, state.slices[axis]})));
    index->set_value(static_cast<double>(state.slices[axis]), 1);
  });
}

QWidget* add_vector_row(Document& document, Section* section, const QString& name,
                        const std::function<Vector3(const State&)>& get,
                        const std::function<void(State&, const Vector3&)>& set) {
  std::array<NumberEdit*, 3> edits{};
  for (int axis = 0; axis < 3; ++axis) {
    edits[axis] = new NumberEdit(name + " " + axis_name(axis), [=, &document](double value) {
      Vector3 vector = get(document.state());
      vector[axis] = value;
      document.edit([&](State& state) { set(state, vector); });
    });
  }
  document.watch([=, &document] {
    for (int axis = 0; axis < 3; ++axis) edits[axis]->set_value(get(document.state())[axis]);
  });
  return section->add(name, make_row({edits[0], edits[1], edits[2]}));
}

/// How far along its normal the dataset reaches from the plane.
Range reach_of(const Description& description, const Plane& plane) {
  Range reach;
  for (int corner = 0; corner < 8; ++corner) {
    const double distance = dot(corner_of(bounds_of(description), corner) - plane.point, normalized(plane.normal));
    reach.include({distance, distance});
  }
  return reach;
}

void add_oblique_rows(Document& document, Section* section) {
  QSlider* offset = section->add(
      "Offset",
      make_slider(slider_steps - 1,
                  [&document](int place) {
                    const auto slide = [&](State& state) {
                      const Range reach = reach_of(document.description(), state.oblique);
                      const double distance = std::lerp(reach.min, reach.max, 1.0 * place / slider_steps);
                      state.oblique.point = state.oblique.point + distance * normalized(state.oblique.normal);
                    };
                    document.edit(slide, "slice");
                  }),
      "Slides the plane along its normal");
  offset->setMinimum(1);
  const auto world = [&document] { return World(document.description().geometry); };
  QWidget* point = add_vector_row(
      document, section, "Point", [=](const State& state) { return world().point(state.oblique.point); },
      [=](State& state, const Vector3& typed) { state.oblique.point = world().drawn_point(typed); });
  QWidget* normal = add_vector_row(
      document, section, "Normal", [=](const State& state) { return world().normal(state.oblique.normal); },
      [=](State& state, const Vector3& typed) { state.oblique.normal = world().drawn_normal(typed); });
  document.watch([=, &document] {
    const State& state = document.state();
    const bool shown = state.layout == Layout::slice && state.slice_pane == Pane::oblique;
    for (QWidget* row : QWidgetList{offset, point, normal}) section->show_row(row, shown);
    offset->setValue(qRound(slider_steps * ValueScale(reach_of(document.description(), state.oblique)).fraction(0)));
  });
}

}  // namespace

Section* make_slice_section(Document& document) {
  auto* section = new Section("Slice");
  Choice* plane = section->add(
      {},
      new Choice(
          {"x", "y", "z", "Oblique"},
          [&document](int pane) { document.edit([&](State& state) { state.slice_pane = static_cast<Pane>(pane); }); }),
      "The axis across the slice, or a plane at any angle");
  for (int axis = 0; axis < 3; ++axis) add_position_row(document, section, axis);
  add_oblique_rows(document, section);
  Choice* interpolation = section->add(
      "Values",
      new Choice({"Nearest", "Smooth"},
                 [&document](int way) {
                   document.edit([&](State& state) { state.interpolation = static_cast<Interpolation>(way); });
                 }),
      "Each sample as a cell of one colour, or linear interpolation between the samples");
  document.watch([=, &document] {
    const State& state = document.state();
    section->show_row(plane, state.layout == Layout::slice && !flat_axis(document.description()));
    plane->set_current(static_cast<int>(state.slice_pane));
    interpolation->set_current(static_cast<int>(state.interpolation));
  });
  return section;
}

Section* make_shape_section(Document& document) {
  auto* section = new Section("Proportions");
  add_vector_row(
      document, section, "Exaggerate", [](const State& state) { return state.exaggeration; }, exaggerate)
      ->setToolTip("Multiplies the lengths along x, y and z. The axes keep their true coordinates");
  return section;
}

Section* make_crop_section(Document& document) {
  auto* section = new Section("Crop");
  QCheckBox* cropped =
      section->add({}, make_check("Crop to a box", "Drag its faces in the picture, or type its first and last samples",
                                  [&document](bool on) {
                                    document.edit([&](State& state) {
                                      state.crop = on ? std::optional(document.description().box) : std::nullopt;
                                    });
                                  }));
  document.watch([=, &document] { cropped->setChecked(document.state().crop.has_value()); });
  for (int axis = 0; axis < 3; ++axis) {
    auto* first = new NumberEdit("First " + axis_name(axis), [&document, axis](double index) {
      document.edit([&](State& state) {
        if (state.crop)
          state.crop->lo[axis] = index_within(index, document.description().box.lo[axis], state.crop->hi[axis] - 1);
      });
    });
    auto* last = new NumberEdit("Last " + axis_name(axis), [&document, axis](double index) {
      document.edit([&](State& state) {
        if (state.crop)
          state.crop->hi[axis] = index_within(index, state.crop->lo[axis], document.description().box.hi[axis] - 1) + 1;
      });
    });
    QWidget* row = section->add(axis_name(axis) + " index", make_row({first, make_label("to", "faint"), last}));
    document.watch([=, &document] {
      const std::optional<Box>& crop = document.state().crop;
      section->show_row(row, crop.has_value());
      if (!crop) return;
      first->set_value(static_cast<double>(crop->lo[axis]), 1);
      last->set_value(static_cast<double>(crop->hi[axis] - 1), 1);
    });
  }
  return section;
}

}  // namespace idx::viewer
