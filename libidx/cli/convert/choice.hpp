#pragma once

// Which variables are converted, and under which names.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "convert/grid_file.hpp"
#include "convert/job.hpp"

namespace idx::cli {

/// Gathers what is to be said of variables, so that each thing is said once.
class Remarks {
 public:
  /// `text` follows the name, as in "has falling coordinates".
  void add(const std::string& name, const std::string& text);
  std::vector<std::string> lines() const;

 private:
  std::map<std::string, std::vector<std::string>> names_;
};

class Choice {
 public:
  Choice(const Job& job, Remarks& remarks) : job_(job), remarks_(remarks) {}

  /// The fields that an input gives, with their names and units, by the number of their variable. At least one.
  std::map<std::size_t, Field> fields_of(std::size_t input, const std::vector<Variable>& variables);

  /// Throws if a --field was in no input.
  void check_all_found() const;

 private:
  std::map<std::size_t, Field> named_by_flags(std::size_t input, const std::vector<Variable>& variables);
  std::map<std::size_t, Field> all_of(std::size_t input, const std::vector<Variable>& variables);
  /// `flag` is the number of the --field that took it.
  Field field_for(const Variable& variable, const std::string& name, std::size_t flag);
  [[noreturn]] void refuse_absent(const std::string& place, const std::string& name) const;

  const Job& job_;
  Remarks& remarks_;
  std::set<std::string> found_;
  std::vector<std::string> offered_;  ///< By the latest input.
};

}  // namespace idx::cli
