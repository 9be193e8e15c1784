#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "format/header_parts.hpp"
#include "format/limits.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

/// OpenVisus holds steps as reals, and may write 1000000 as 1e+06.
std::int64_t parse_step(std::string_view text) {
  const auto value = parse_real(trim(text));
  if (!value) bad_value("(time)", text, "is not a number");
  if (!(std::abs(*value) <= limits::step_number) || *value != std::floor(*value)) {
    throw Error(ErrorCode::unsupported, "(time) " + in_quotes(text) + " is not a whole number within the limit of " +
                                            std::to_string(limits::step_number));
  }
  return static_cast<std::int64_t>(*value);
}

void add_steps(std::string_view first_text, std::string_view last_text, std::string_view stride_text,
               std::vector<std::int64_t>& steps) {
  const std::int64_t first = parse_step(first_text);
  const std::int64_t last = parse_step(last_text);
  const std::int64_t stride = parse_step(stride_text);
  if (last < first) bad_value("(time)", last_text, "comes before the first step, " + std::to_string(first));
  if (stride < 1) bad_value("(time)", stride_text, "is not a positive stride");
  if (std::ssize(steps) + (last - first) / stride >= limits::steps) {
    past_limit("the number of steps in (time)", limits::steps);
  }
  for (std::int64_t step = first; step <= last; step += stride) steps.push_back(step);
}

/// "(first,last,stride) (first,last,stride) ..."
std::vector<std::int64_t> parse_runs(std::string_view text) {
  std::vector<std::int64_t> steps;
  for (text = trim(text); !text.empty();) {
    const auto end = text.find(')');
    const auto parts = split(text.substr(1, std::min<std::size_t>(end - 1, 200)), ',');
    if (!text.starts_with('(') || end == std::string_view::npos || parts.size() != 3) {
      bad_value("(time)", text, "is not of the form (first,last,stride)");
    }
    add_steps(parts[0], parts[1], parts[2], steps);
    text = trim(text.substr(end + 1));
  }
  std::ranges::sort(steps);
  steps.erase(std::ranges::unique(steps).begin(), steps.end());
  return steps;
}

}  // namespace

void parse_time(std::string_view value, Header& header) {
  if (value.find('\t') != std::string_view::npos) header.openvisus_obstacle = "the header has a tab in (time)";
  if (const auto runs = value.find('('); runs != std::string_view::npos) {
    header.time_template = trim(value.substr(0, runs));
    header.steps = parse_runs(value.substr(runs));
  } else {
    const auto parts = words(value.substr(0, 1000));
    if (parts.size() != 3) bad_value("(time)", value, "is not of the form FIRST LAST TEMPLATE");
    header.time_template = parts[2];
    header.steps.reset();
    if (parts[0] != "*" || parts[1] != "*") add_steps(parts[0], parts[1], "1", header.steps.emplace());
  }
}

}  // namespace idx
