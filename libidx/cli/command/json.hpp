#pragma once

// The output of --json. Scripts depend on it, so keys may be added but never changed.

#include <string>
#include <vector>

#include "command/survey.hpp"
#include "idx/find.hpp"

namespace idx::command {

std::string survey_json(const Survey& survey);
std::string matches_json(const std::vector<Match>& matches);

}  // namespace idx::command
