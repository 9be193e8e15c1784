#include "command/arguments.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "command/program.hpp"
#include "idx/error.hpp"

namespace idx::command {
namespace {

/// Empty unless the whole text is numbers between separators.
template <class Number>
std::vector<Number> numbers_in(std::string_view text, char separator) {
  std::vector<Number> numbers;
  const char* next = std::to_address(text.begin());
  const char* const end = next + text.size();
  while (true) {
    const auto [stop, error] = std::from_chars(next, end, numbers.emplace_back());
    if (error != std::errc{} || (stop != end && *stop != separator)) return {};
    if (stop == end) return numbers;
    next = stop + 1;
  }
}

[[noreturn]] void refuse(std::string_view option, std::string_view form, std::string_view text) {
  throw UsageError(std::string(option) + " takes " + std::string(form) + ", not '" + std::string(text) + "'");
}

}  // namespace

Index3 parse_index3(std::string_view option, std::string_view text) {
  const auto n = numbers_in<std::int64_t>(text, ',');
  if (n.size() != 3 || std::ranges::min(n) < 1) refuse(option, "three positive whole numbers X,Y,Z", text);
  return {n[0], n[1], n[2]};
}

Index3 parse_position(std::string_view option, std::string_view text) {
  const auto n = numbers_in<std::int64_t>(text, ',');
  if (n.size() != 3) refuse(option, "three whole numbers X,Y,Z", text);
  return {n[0], n[1], n[2]};
}

Range parse_range(std::string_view option, std::string_view text) {
  const auto n = numbers_in<double>(text, ',');
  if (n.size() != 2 || !std::isfinite(n[0]) || !std::isfinite(n[1]) || n[0] > n[1]) {
    refuse(option, "two finite numbers MIN,MAX", text);
  }
  return {n[0], n[1]};
}

Vector3 parse_vector3(std::string_view option, std::string_view text) {
  const auto n = numbers_in<double>(text, ',');
  if (n.size() != 3 || !std::ranges::all_of(n, [](double value) { return std::isfinite(value); })) {
    refuse(option, "three finite numbers X,Y,Z", text);
  }
  return {n[0], n[1], n[2]};
}

Box parse_box(std::string_view option, std::string_view text) {
  const auto n = numbers_in<std::int64_t>(text, ',');
  if (n.size() != 6) refuse(option, "six whole numbers X0,Y0,Z0,X1,Y1,Z1", text);
  return {{n[0], n[1], n[2]}, {n[3], n[4], n[5]}};
}

std::array<int, 2> parse_size(std::string_view option, std::string_view text) {
  const auto n = numbers_in<int>(text, 'x');
  if (n.size() != 2 || std::ranges::min(n) < 1) refuse(option, "two positive whole numbers WxH", text);
  return {n[0], n[1]};
}

std::int64_t parse_number(std::string_view option, std::string_view text) {
  const auto n = numbers_in<std::int64_t>(text, ',');
  if (n.size() != 1) refuse(option, "a whole number", text);
  return n[0];
}

StepRange parse_step_range(std::string_view option, std::string_view text) {
  auto n = numbers_in<std::int64_t>(text, ':');
  if (n.size() == 1) n.push_back(n[0]);
  if (n.size() == 2) n.push_back(1);
  if (n.size() != 3 || n[0] < 0 || n[1] < n[0] || n[2] < 1) {
    refuse(option, "N, A:B or A:B:STRIDE, with 0 <= A <= B and a positive stride", text);
  }
  return {n[0], n[1], n[2]};
}

std::int64_t choose_step(const Description& description, std::string_view text) {
  if (!text.empty() && text != "first" && text != "last") {
    const auto n = numbers_in<std::int64_t>(text, ',');
    if (n.size() != 1) refuse("--step", "a number, first or last", text);
    return description.step(n[0]).number;
  }
  const auto& steps = description.steps;
  if (steps.empty()) throw Error(ErrorCode::not_found, "the dataset has no steps");
  if (text.empty() && steps.size() > 1) {
    throw UsageError("the dataset has " + std::to_string(steps.size()) + " steps, from " +
                     std::to_string(steps.front().number) + " to " + std::to_string(steps.back().number) +
                     "; choose one with --step N, first or last");
  }
  return text == "last" ? steps.back().number : steps.front().number;
}

Options parse_settings(const std::vector<std::string>& assignments) {
  Options options;
  try {
    for (const std::string& assignment : assignments) options.set(assignment);
  } catch (const Error& error) {
    throw UsageError(error.in("--set").what());
  }
  return options;
}

std::string settings_help() {
  std::string text = "Keys of --set:";
  for (const OptionHelp& option : option_help()) {
    text.append("\n  ").append(option.key).append("=").append(option.values).append("\n      ").append(option.meaning);
  }
  return text;
}

}  // namespace idx::command
