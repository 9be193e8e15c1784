#pragma once

// Which variables of which files make up each step, and the steps' numbers.

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "convert/grid_file.hpp"
#include "convert/job.hpp"
#include "idx/writer.hpp"

namespace idx::cli {

/// Where one field of one step comes from.
struct Provenance {
  std::size_t input = 0;
  std::size_t variable = 0;
  std::size_t moment = 0;
  /// As the file had them, to tell whether `moment` still means the same when it is opened again.
  std::optional<double> time{};
  std::optional<std::int64_t> number{};

  bool operator==(const Provenance&) const = default;
};

struct InputStep {
  Moment moment{};
  std::map<std::string, Provenance> fields{};
};

/// Variables at the same time share a step, unless it has their field already. So files with the same variables
/// become consecutive steps, and files with different ones become the fields of the same steps.
class Timeline {
 public:
  explicit Timeline(const Job& job) : job_(job) {}

  /// `chosen` has the names of the fields, by the number of their variable.
  void add_input(std::size_t input, const std::vector<Variable>& variables,
                 const std::map<std::size_t, std::string>& chosen);

  std::vector<InputStep> finish(std::vector<std::string>& warnings);

 private:
  using Key = std::tuple<std::optional<double>, std::optional<std::int64_t>, std::map<std::string, std::string>>;

  struct Steps {
    std::vector<InputStep> list{};
    std::map<Key, std::vector<std::size_t>> at{};

    /// Joins the step at `key` that follows the last one with any of these fields, or else starts one.
    void add(const Key& key, InputStep step);
  };

  /// In the units of the first time of all.
  Moment in_common_units(Moment moment, std::size_t input);

  const Job& job_;
  std::vector<InputStep> of_inputs_;
  std::optional<std::string> time_units_;
};

struct NumberedStep {
  std::size_t index = 0;  ///< Of its moment.
  std::int64_t number = 0;
  StepSetup setup{};
};

/// Applies --steps, --step and --time. Steps keep the numbers that their files give them, or else count from 0.
std::vector<NumberedStep> number_steps(const Job& job, const std::vector<Moment>& moments,
                                       std::vector<std::string>& warnings);

}  // namespace idx::cli
