#include "convert/choice.hpp"

#include <algorithm>

#include "command/output.hpp"
#include "command/program.hpp"
#include "convert/names.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

using command::count_text;
using command::UsageError;

std::string with_slash(const std::string& path) { return path.starts_with('/') ? path : "/" + path; }

/// The variables that `wanted` stands for, with their names. It is a name, a path, or else a group of variables.
std::map<std::size_t, std::string> matches(const std::vector<Variable>& variables, const std::string& wanted) {
  std::map<std::size_t, std::string> found;
  const auto take = [&](bool keep_names, const auto& fits) {
    if (!found.empty()) return;
    for (std::size_t i = 0; i < variables.size(); ++i) {
      if (fits(variables[i])) found[i] = keep_names ? variables[i].field.name : wanted;
    }
  };
  const std::string path = with_slash(wanted);
  const std::string group = path.ends_with('/') ? path : path + "/";
  take(false, [&](const Variable& one) { return one.field.name == wanted; });
  take(false, [&](const Variable& one) { return !one.path.empty() && with_slash(one.path) == path; });
  take(true, [&](const Variable& one) {
    return one.path.starts_with(group) || with_slash(one.field.name).starts_with(group);
  });
  return found;
}

double samples_in(const Variable& variable) {
  const Index3& size = variable.size;
  return static_cast<double>(size[0]) * static_cast<double>(size[1]) * static_cast<double>(size[2]);
}

/// Variables of one name are one field, unless they are of the same time, as a point array and a cell array are.
std::set<std::string> names_in_doubt(const std::vector<Variable>& variables) {
  std::set<std::tuple<std::string, std::optional<double>, std::map<std::string, std::string>>> seen;
  std::set<std::string> names;
  for (const Variable& variable : variables) {
    const Moment first = variable.moments.empty() ? Moment{} : variable.moments.front();
    if (!seen.emplace(variable.field.name, first.time, first.attributes).second) names.insert(variable.field.name);
  }
  return names;
}

[[noreturn]] void refuse(const std::string& path, const Variable& variable, const std::string& more = {}) {
  const std::string name = variable.field.name.empty() ? "it" : "'" + variable.field.name + "'";
  throw Error(ErrorCode::unsupported, path + ": " + name + " " + variable.obstacle + more);
}

}  // namespace

void Remarks::add(const std::string& name, const std::string& text) {
  std::vector<std::string>& names = names_[text];
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

std::vector<std::string> Remarks::lines() const {
  std::vector<std::string> lines;
  for (const auto& [text, names] : names_) {
    lines.emplace_back(names.size() > 1 ? "each of " : "");
    lines.back().append(names_text(names)).append(" ").append(text);
  }
  return lines;
}

Field Choice::field_for(const Variable& variable, const std::string& name, std::size_t flag) {
  Field field = variable.field;
  field.name = as_utf8(name);
  field.units = as_utf8(job_.units.empty() ? field.units : job_.units[flag]);
  if (field.name != name) remarks_.add(field.name, "has a name that is not UTF-8, and was read as Latin-1");
  for (const std::string& warning : variable.warnings) remarks_.add(field.name, warning);
  return field;
}

std::map<std::size_t, Field> Choice::named_by_flags(std::size_t input, const std::vector<Variable>& variables) {
  std::map<std::size_t, Field> fields;
  for (std::size_t flag = 0; flag < job_.fields.size(); ++flag) {
    for (const auto& [index, name] : matches(variables, job_.fields[flag])) {
      if (!variables[index].obstacle.empty()) refuse(job_.inputs[input], variables[index]);
      fields[index] = field_for(variables[index], name, flag);
      found_.insert(job_.fields[flag]);
    }
  }
  if (fields.empty()) refuse_absent(job_.inputs[input], job_.fields.front());
  return fields;
}

std::map<std::size_t, Field> Choice::all_of(std::size_t input, const std::vector<Variable>& variables) {
  // Going on without the largest variable would give a dataset of the small ones beside it.
  const auto rank = [](const Variable& one) {
    return std::tuple(!one.auxiliary, samples_in(one), one.obstacle.empty());
  };
  const Variable& largest = *std::ranges::max_element(variables, {}, rank);
  if (!largest.obstacle.empty())
    refuse(job_.inputs[input], largest, variables.size() > 1 ? "; or choose others with --field" : "");
  const std::set<std::string> in_doubt = names_in_doubt(variables);
  std::map<std::size_t, Field> fields;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const Variable& variable = variables[i];
    if (variable.auxiliary && !largest.auxiliary) {
      remarks_.add(variable.field.name, "describes or repeats other variables, and was left out; --field takes it");
    } else if (!variable.obstacle.empty()) {
      remarks_.add(variable.field.name, "was left out: it " + variable.obstacle);
    } else {
      const bool goes_by_path = in_doubt.contains(variable.field.name) && !variable.path.empty();
      fields[i] = field_for(variable, goes_by_path ? variable.path : variable.field.name, 0);
    }
  }
  const auto same_name = [&](const auto& one) { return one.second.name == fields.begin()->second.name; };
  if (!job_.units.empty() && !std::ranges::all_of(fields, same_name)) {
    throw UsageError(job_.inputs[input] + " has several variables, so --units needs a --field to belong to");
  }
  return fields;
}

std::map<std::size_t, Field> Choice::fields_of(std::size_t input, const std::vector<Variable>& variables) {
  const std::string& path = job_.inputs[input];
  if (variables.empty()) {
    throw Error(ErrorCode::not_found,
                path + " has no variable on a grid, which takes two or three dimensions of space");
  }
  if (!variables.front().field.name.empty()) {
    offered_.clear();
    std::set<std::string> seen;
    for (const Variable& variable : variables) {
      if (seen.insert(variable.field.name).second) offered_.push_back(variable.field.name);
    }
    return job_.fields.empty() ? all_of(input, variables) : named_by_flags(input, variables);
  }
  if (!variables.front().obstacle.empty()) refuse(path, variables.front());
  const std::size_t names = job_.fields.size();
  if (names > 1 && names != job_.inputs.size()) {
    throw UsageError(count_text(names, "field name") + " for " + count_text(job_.inputs.size(), "input") +
                     "; give --field once for each input (one step), or once for all (consecutive steps)");
  }
  const std::size_t flag = names > 1 ? input : 0;
  const std::string name = names == 0 ? "data" : job_.fields[flag];
  found_.insert(name);
  return {{0, field_for(variables.front(), name, flag)}};
}

void Choice::check_all_found() const {
  for (const std::string& name : job_.fields) {
    if (!found_.contains(name)) refuse_absent(job_.inputs.back(), name);
  }
}

void Choice::refuse_absent(const std::string& place, const std::string& name) const {
  throw Error(ErrorCode::not_found,
              place + " has no variable '" + name + "' on a grid; choose from " + names_text(offered_));
}

}  // namespace idx::cli
