#pragma once

#include <map>

#include "model/pictures/picture.hpp"
#include "support/datasets.hpp"

namespace idx::test {

/// A dataset of any size that is nothing but formulas. At first it has the field "f" and the step 0.
struct FormulaPicture {
  FormulaPicture(const Box& box, const Range& range, Formula formula, viewer::Layout layout = viewer::Layout::slice);

  void add_field(const std::string& name, const Range& range, Formula formula);

  Description description;
  std::map<std::string, Formula> formulas;
  std::map<std::string, viewer::StepValues> values;
  viewer::State state;
  std::uint64_t gpu_bytes = std::uint64_t{64} << 20;
  std::size_t arrived = SIZE_MAX;  ///< How many bricks of each plan are here.
  RangeLookup ranges{};            ///< What the planner knows, to leave out what is transparent.
  /// These change a view and a brick on their way.
  std::function<void(View&)> change_view = [](View&) {};
  std::function<void(Brick&)> change_brick = [](Brick&) {};

  /// Plans the views, and joins their bricks.
  viewer::Picture picture(viewer::Pane pane, const viewer::Viewport& viewport = {256, 256}) const;
  viewer::Pictures pictures(const viewer::Page& page) const;
};

/// Gives the brick's samples in `box` a state, and the value 0 as a read does.
void lose_samples(Brick& brick, const Box& box, SampleState state);

}  // namespace idx::test
