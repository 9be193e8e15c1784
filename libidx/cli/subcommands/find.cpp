#include "subcommands/find.hpp"

#include <iostream>

#include "command/arguments.hpp"
#include "command/output.hpp"
#include "subcommands/json.hpp"

namespace idx::command {
namespace {

std::string matches_text(const std::vector<Match>& matches, ScalarType type) {
  if (matches.empty()) return "no matches\n";
  std::vector<std::vector<std::string>> rows{{"step", "position", "value"}};
  for (const Match& match : matches) {
    rows.push_back({std::to_string(match.step), to_string(match.position), value_text(match.value, type)});
  }
  return table_text(rows);
}

}  // namespace

void run_find(Source& source, const FindArguments& arguments) {
  const Description description = source.describe();
  FindRequest request = arguments.request;
  const Field field = resolve_field(description, request.field);
  if (!arguments.step.empty()) request.step = choose_step(description, arguments.step);

  const FindResult result = source.find(request);
  const bool magnitude = field.components > 1 && request.component == value_or_magnitude;
  std::cout << (arguments.json ? matches_json(result.matches)
                               : matches_text(result.matches, magnitude ? ScalarType::float64 : field.type));
  for (const std::string& warning : result.warnings) warn(warning);
  if (result.truncated) warn("there are more matches than " + std::to_string(request.limit) + "; raise --limit");
}

}  // namespace idx::command
