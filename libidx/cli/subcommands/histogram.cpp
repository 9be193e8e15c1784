#include "subcommands/histogram.hpp"

#include <algorithm>
#include <iostream>

#include "command/arguments.hpp"
#include "command/output.hpp"
#include "subcommands/json.hpp"

namespace idx::command {
namespace {

std::string histogram_text(const Histogram& histogram) {
  std::vector<std::vector<std::string>> rows{{"from", "to", "count"}};
  const auto add_if_any = [&](const std::string& from, const std::string& to, std::uint64_t count) {
    if (count > 0) rows.push_back({from, to, std::to_string(count)});
  };
  const std::vector<double>& edges = histogram.edges;
  add_if_any("-inf", number_text(edges.front()), histogram.below);
  for (std::size_t i = 0; i < histogram.counts.size(); ++i) {
    rows.push_back({number_text(edges[i]), number_text(edges[i + 1]), std::to_string(histogram.counts[i])});
  }
  add_if_any(number_text(edges.back()), "inf", histogram.above);
  add_if_any("NaN", "", histogram.nans);
  return table_text(rows);
}

}  // namespace

void run_histogram(Source& source, const HistogramArguments& arguments) {
  HistogramRequest request = arguments.request;
  request.step = choose_step(source.describe(), arguments.step);
  const Histogram histogram = source.histogram(request);
  std::cout << (arguments.json ? histogram_json(histogram) : histogram_text(histogram));
  if (histogram.missing > 0) warn("left out " + count_text(histogram.missing, "never-written or damaged sample"));
  if (std::ranges::max(histogram.samples.stride) > 1)
    warn("counted at the stride " + to_string(histogram.samples.stride));
}

}  // namespace idx::command
