#include "idx/reports.hpp"

#include <algorithm>

namespace idx {
namespace {

/// A warning says what happened, and after a comma gives an example of where.
std::string_view kind_of(std::string_view warning) { return warning.substr(0, warning.find(',')); }

}  // namespace

void add_report(ReadReport& total, const ReadReport& piece) {
  if (total.generation == 0) total.generation = piece.generation;
  if (piece.generation != 0 && piece.generation != total.generation) {
    throw Error(ErrorCode::stale, "the step was replaced while it was being read; read it again");
  }
  total.filled_samples += piece.filled_samples;
  total.coarser_samples += piece.coarser_samples;
  total.damaged_samples += piece.damaged_samples;
  total.stored_bytes += piece.stored_bytes;
  for (const std::string& warning : piece.warnings) {
    if (std::ranges::count(total.warnings, kind_of(warning), kind_of) == 0) total.warnings.push_back(warning);
  }
}

void add_result(FindResult& total, const FindResult& step, const FindRequest& request) {
  total.stored_bytes += step.stored_bytes;
  for (const std::string& warning : step.warnings) {
    if (std::ranges::count(total.warnings, warning) == 0) total.warnings.push_back(warning);
  }
  std::vector<Match>& matches = total.matches;
  if (request.kind == FindKind::max || request.kind == FindKind::min) {
    const auto comes_first = [&](const Match& a, const Match& b) {
      return request.kind == FindKind::max ? b.value < a.value : a.value < b.value;
    };
    for (const Match& match : step.matches)
      matches.insert(std::ranges::upper_bound(matches, match, comes_first), match);
    return;
  }
  matches.insert(matches.end(), step.matches.begin(), step.matches.end());
  total.truncated = total.truncated || step.truncated || std::ssize(matches) > request.limit;
  if (std::ssize(matches) > request.limit) matches.resize(request.limit);
}

FindResult left_out(const Error& error, const FindRequest& request) {
  const ErrorCode code = error.code();
  const bool is_absent = code == ErrorCode::offline || code == ErrorCode::never_written || code == ErrorCode::not_found;
  if (request.step || !is_absent) throw Error(error);
  return {.warnings = {std::string("left out: ") + error.what()}};
}

}  // namespace idx
