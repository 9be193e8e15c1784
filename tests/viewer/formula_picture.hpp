#pragma once

#include "model/scheduler.hpp"
#include "support/datasets.hpp"

namespace idx::test {

/// A dataset of any size that is nothing but a formula, with one field and the step 0.
struct FormulaPicture {
  FormulaPicture(const Box& box, const Range& range, Formula values, viewer::Mode mode);

  Description description;
  Formula formula;
  viewer::Layer layer;
  viewer::StepValues step_values;
  viewer::Viewport viewport{256, 256};
  double pixel_error = 1;
  std::uint64_t byte_budget = std::uint64_t{64} << 20;
  std::int64_t texel_budget = viewer::Budgets{}.volume_texels;
  /// Changes a brick on its way.
  std::function<void(Brick&)> tamper = [](Brick&) {};

  /// Plans the view, and joins the first `arrived` bricks of the plan.
  viewer::Picture picture(std::size_t arrived = SIZE_MAX) const;
};

}  // namespace idx::test
