#pragma once

// The output of --json. Scripts depend on it, so keys may be added but never changed.

#include <string>
#include <vector>

#include "idx/find.hpp"
#include "subcommands/survey.hpp"

namespace idx::command {

std::string survey_json(const Survey& survey);
std::string matches_json(const std::vector<Match>& matches);
std::string probe_json(const ProbeResult& result, const std::vector<Index3>& points);
std::string histogram_json(const Histogram& histogram);
std::string change_json(const std::string& change, const StepEntry& step);

}  // namespace idx::command
