#include "query/view.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "command/arguments.hpp"
#include "command/output.hpp"

namespace idx::query {
namespace {

struct Measurement {
  std::uint64_t bricks = 0;
  std::uint64_t bytes = 0;  ///< On the network.
  std::uint64_t sample_bytes = 0;
  std::uint64_t incomplete_bricks = 0;
  std::string first_problem;
  int level = 0;
  bool held_by_budget = false;
  double first_ms = 0;
  double final_ms = 0;
};

View view_for(const Description& description, const ViewArguments& arguments) {
  const bool first_field = arguments.field.empty() && !description.fields.empty();
  View view{.field = first_field ? description.fields.front().name : arguments.field,
            .step = command::choose_step(description, arguments.step.empty() ? "last" : arguments.step),
            .width = arguments.size[0],
            .height = arguments.size[1],
            .tolerance = arguments.tolerance};
  if (arguments.mode == "slice") view.slice = AxisSlice{2, (description.box.lo[2] + description.box.hi[2]) / 2};
  view.camera = default_camera(description, view.slice, static_cast<double>(view.width) / view.height, arguments.zoom);
  return view;
}

Measurement measure(ViewStream& stream, const View& view) {
  Measurement total;
  const auto start = std::chrono::steady_clock::now();
  stream.update(view, {});
  while (const std::optional<ViewEvent> event = stream.next()) {
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    total.final_ms = std::round(elapsed.count() * 10) / 10;
    total.bytes += event->transferred_bytes;
    if (const auto* plan = std::get_if<ViewPlan>(&event->content)) {
      total.held_by_budget = plan->held_by_budget;
      for (const PlannedBrick& brick : plan->bricks) total.level = std::max(total.level, brick.level);
    } else if (const auto* brick = std::get_if<Brick>(&event->content)) {
      if (total.bricks++ == 0) total.first_ms = total.final_ms;
      total.sample_bytes += brick->data.size();
      if (brick->state != BrickState::complete && total.incomplete_bricks++ == 0) total.first_problem = brick->problem;
    } else if (const auto* error = std::get_if<Error>(&event->content)) {
      throw Error(*error);
    } else {
      break;
    }
  }
  return total;
}

std::string json_text(const Measurement& total) {
  const nlohmann::ordered_json object{{"bricks", total.bricks},
                                      {"bytes", total.bytes},
                                      {"first_ms", total.first_ms},
                                      {"final_ms", total.final_ms},
                                      {"sample_bytes", total.sample_bytes},
                                      {"level", total.level},
                                      {"held_by_budget", total.held_by_budget},
                                      {"incomplete_bricks", total.incomplete_bricks}};
  return object.dump(2) + "\n";
}

std::string table_text(const Measurement& total) {
  using command::bytes_text;
  return command::table_text(
      {{"bricks", std::to_string(total.bricks)},
       {"level", std::to_string(total.level) + (total.held_by_budget ? ", held by the budget" : "")},
       {"bytes", bytes_text(total.bytes) + " for " + bytes_text(total.sample_bytes) + " of samples"},
       {"first brick", command::number_text(total.first_ms) + " ms"},
       {"final", command::number_text(total.final_ms) + " ms"}});
}

}  // namespace

void run_view(Source& source, const ViewArguments& arguments) {
  const View view = view_for(source.describe(), arguments);
  const Measurement total = measure(*source.open_view_stream(), view);
  if (total.incomplete_bricks > 0) {
    command::warn("data is missing in " + command::count_text(total.incomplete_bricks, "brick") + ": " +
                  total.first_problem);
  }
  std::cout << (arguments.json ? json_text(total) : table_text(total));
}

}  // namespace idx::query
