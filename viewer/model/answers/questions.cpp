#include "model/answers/questions.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <span>

#include "command/output.hpp"
#include "idx/reports.hpp"
#include "model/state/space.hpp"
#include "model/wording.hpp"

namespace idx::viewer {
namespace {

/// How many points, or steps, go into one call. Between calls a question can be cancelled.
constexpr std::size_t points_at_once = 512;
constexpr std::size_t steps_at_once = 32;

std::string exact_text(ScalarType type, const std::byte* bytes) {
  return with_scalar_type(type, [&]<class T>(T value) {
    std::memcpy(&value, bytes, sizeof value);
    if constexpr (std::is_integral_v<T>) {
      return std::to_string(value);
    } else {
      return command::number_text(value, type);
    }
  });
}

void take_value(Reading& reading, const Field& field, int component, const std::byte* sample) {
  reading.value = value_of(field, sample, component);
  if (field.components == 1) {
    reading.text = exact_text(field.type, sample);
    return;
  }
  for (int i = 0; i < field.components; ++i) {
    reading.components.push_back(exact_text(field.type, sample + i * size_of(field.type)));
  }
  reading.text = component == value_or_magnitude ? command::number_text(reading.value) : reading.components[component];
}

/// By step, and then by point.
std::vector<Reading> read_points(const Inquiry& inquiry, const Quantity& quantity, std::vector<std::int64_t> steps,
                                 std::span<const Index3> points) {
  check_quantity(inquiry.description, quantity);
  const ProbeResult result = inquiry.source.probe({quantity.field, std::move(steps), {points.begin(), points.end()}});
  std::vector<Reading> readings;
  for (const ProbedStep& probed : result.steps) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Vector3 position = inquiry.description.geometry.world_point(position_of(inquiry.description, points[i]));
      Reading& reading = readings.emplace_back(Reading{.step = probed.step,
                                                       .sample = points[i],
                                                       .position = position,
                                                       .state = probed.states.at(i),
                                                       .value = std::numeric_limits<double>::quiet_NaN()});
      if (reading.state >= SampleState::never_written) continue;
      take_value(reading, result.field, quantity.component, &probed.data.at(i * result.field.sample_bytes()));
    }
  }
  return readings;
}

template <class Item, class Visit>
void in_batches(const Inquiry& inquiry, const std::vector<Item>& items, std::size_t size, const Visit& visit) {
  for (std::size_t done = 0; done < items.size(); done += size) {
    inquiry.progress(static_cast<double>(done) / static_cast<double>(items.size()));
    visit(std::span(items).subspan(done, std::min(size, items.size() - done)));
  }
}

std::string name_of(const Description& description, const Quantity& quantity) {
  check_quantity(description, quantity);
  return field_text(resolve_field(description, quantity.field), quantity.component);
}

}  // namespace

std::string reading_text(const Reading& reading) {
  if (reading.state == SampleState::never_written) return "never written";
  if (reading.state == SampleState::damaged) return "damaged";
  return reading.text + (reading.state == SampleState::coarser ? " (from a coarser sample)" : "");
}

Question<Reading> value_at(const Quantity& quantity, std::int64_t step, const Index3& sample) {
  return [=](const Inquiry& inquiry) { return read_points(inquiry, quantity, {step}, {&sample, 1}).at(0); };
}

Question<Plot> plot_along(const Quantity& quantity, std::int64_t step, const Vector3& from, const Vector3& to) {
  return [=](const Inquiry& inquiry) {
    const std::vector<Index3> samples = samples_along(inquiry.description, from, to);
    if (samples.empty()) throw Error(ErrorCode::invalid_argument, "the line misses the data; move its ends");
    const Vector3 start = inquiry.description.geometry.world_point(from);
    const Vector3 end = inquiry.description.geometry.world_point(to);
    const Vector3 direction = start == end ? Vector3{} : normalized(end - start);
    Plot plot{.x_name = "distance", .y_name = name_of(inquiry.description, quantity)};
    in_batches(inquiry, samples, points_at_once, [&](std::span<const Index3> batch) {
      for (Reading& reading : read_points(inquiry, quantity, {step}, batch)) {
        if (!plot.readings.empty() && reading.step.generation != plot.readings.front().step.generation) {
          throw Error(ErrorCode::stale, "step " + std::to_string(step) + " was rewritten meanwhile; plot it again");
        }
        plot.x.push_back(dot(reading.position - start, direction));
        plot.readings.push_back(std::move(reading));
      }
    });
    return plot;
  };
}

Question<Plot> history_at(const Quantity& quantity, const Index3& sample) {
  return [=](const Inquiry& inquiry) {
    Plot plot{.y_name = name_of(inquiry.description, quantity)};
    in_batches(inquiry, inquiry.description.steps, steps_at_once, [&](std::span<const StepEntry> batch) {
      std::vector<std::int64_t> steps(batch.size());
      std::ranges::transform(batch, steps.begin(), &StepEntry::number);
      std::ranges::move(read_points(inquiry, quantity, steps, {&sample, 1}), std::back_inserter(plot.readings));
    });
    const bool timed = std::ranges::all_of(plot.readings, [](const Reading& at) { return at.step.time.has_value(); });
    plot.x_name = timed ? "time" : "step";
    for (const Reading& at : plot.readings)
      plot.x.push_back(timed ? *at.step.time : static_cast<double>(at.step.number));
    return plot;
  };
}

Question<Histogram> histogram_of(const HistogramRequest& request) {
  return [=](const Inquiry& inquiry) { return inquiry.source.histogram(request); };
}

Question<FindResult> find_in_steps(const FindRequest& request) {
  return [=](const Inquiry& inquiry) {
    if (request.step) return inquiry.source.find(request);
    check_quantity(inquiry.description, {request.field, request.component});
    FindResult total;
    in_batches(inquiry, inquiry.description.steps, 1, [&](std::span<const StepEntry> batch) {
      if (total.truncated) return;
      FindRequest one = request;
      one.step = batch.front().number;
      try {
        add_result(total, inquiry.source.find(one), request);
      } catch (const Error& error) {
        add_result(total, left_out(error, request), request);
      }
    });
    return total;
  };
}

}  // namespace idx::viewer
