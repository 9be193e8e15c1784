#pragma once

// What can be asked about the data. The answers come from exact samples, never from the bricks on the screen.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/answers/question.hpp"
#include "model/state/state.hpp"

namespace idx::viewer {

/// A quantity at one sample of one step.
struct Reading {
  StepEntry step{};
  Index3 sample{};
  Vector3 position{};  ///< In the world.
  SampleState state = SampleState::complete;
  double value = 0;  ///< NaN where the sample was never written, or is damaged.
  /// With every digit, also of a 64-bit integer. Empty where the sample was never written, or is damaged.
  std::string text{};
  std::vector<std::string> components{};  ///< Of a vector field, in the same way.
};

/// Such as "1.25", "1.25 (from a coarser sample)" and "never written".
std::string reading_text(const Reading& reading);

struct Plot {
  std::string x_name{};  ///< "distance", "time" or "step".
  std::string y_name{};  ///< The quantity, with its units.
  std::vector<double> x{};
  std::vector<Reading> readings{};  ///< One for each x.
};

Question<Reading> value_at(const Quantity& quantity, std::int64_t step, const Index3& sample);

/// Between two positions in the grid's frame.
Question<Plot> plot_along(const Quantity& quantity, std::int64_t step, const Vector3& from, const Vector3& to);

/// Through all steps, against their times if all have one.
Question<Plot> history_at(const Quantity& quantity, const Index3& sample);

/// The result's `samples` say which level was counted.
Question<Histogram> histogram_of(const HistogramRequest& request);

/// As Source::find, but step by step, so that it reports progress and can be cancelled.
Question<FindResult> find_in_steps(const FindRequest& request);

}  // namespace idx::viewer
