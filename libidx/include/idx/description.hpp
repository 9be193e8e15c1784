#pragma once

// What a dataset and its steps hold, as plain values: copies, which do not follow a running simulation. No call here
// touches a file. A reference or a pointer that one returns points into the value that was asked.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "idx/box.hpp"
#include "idx/field.hpp"
#include "idx/geometry.hpp"
#include "idx/template.hpp"

namespace idx {

/// Names one writing of one step. A rewritten step has another, so it belongs in every cache key. Never 0 for a
/// stored step: 0 stands for "whichever is current".
using Generation = std::uint64_t;

struct StepEntry {
  std::int64_t number = 0;
  std::optional<double> time{};  ///< Physical time.
  Generation generation = 0;     ///< 0 for other writers' datasets, for which describe_step derives one.
  /// False while its partitions are apart. libidx reads it all the same, but other readers are not shown it.
  bool merged = true;

  bool operator==(const StepEntry&) const = default;
};

/// What a dataset's header and catalogue say. Getting it costs the same for any grid size.
struct Description {
  Box box;
  Template bits;
  Geometry geometry;
  std::vector<Field> fields;
  std::vector<StepEntry> steps;  ///< In rising order.
  int bits_per_block = 0;
  std::int64_t blocks_per_file = 0;
  /// The version of libidx's additions to IDX, or 0 for another writer's dataset.
  int format_version = 0;
  /// Why OpenVisus cannot read all of this dataset. Empty if it can.
  std::string openvisus_obstacle;
  /// For AMR data, which lies on the finest grid: how much finer each refinement level is than the one before.
  std::vector<Index3> refinement_ratios{};
  /// For data stored as zfp chunks: the bits for each value. Otherwise 0.
  double rate = 0;

  /// These throw ErrorCode::not_found, and list what there is.
  const Field& field(std::string_view name) const;
  const StepEntry& step(std::int64_t number) const;

  bool operator==(const Description&) const = default;
};

/// What `text` stands for wherever a request names a field. That is the stored field of this name, if there is one.
/// Otherwise it is a pointwise expression, such as `Y_OH*Y_CH2O`, `velocity[0]`, `mag(velocity)` or
/// `log10("Mass density")`, which gives one float64 for each sample. Throws ErrorCode::not_found for an unknown name,
/// and ErrorCode::invalid_argument for an expression that cannot be evaluated.
Field resolve_field(const Description& description, std::string_view text);

/// The samples of a box on the levels up to `level`.
struct Coverage {
  Box box;
  int level = 0;

  bool operator==(const Coverage&) const = default;
};

/// Statistics of one component over a whole step.
struct Totals {
  Range range{};   ///< Of the finite values.
  double sum = 0;  ///< Of the finite values.
  std::uint64_t nans = 0;
  std::uint64_t infinities = 0;

  bool operator==(const Totals&) const = default;
};

struct FieldSummary {
  std::string name;
  std::vector<Totals> components;
  Totals value_or_magnitude;
  /// True if the totals were taken from a coarse level: other writers store none, and a step that another program
  /// has changed no longer matches ours. Neither are any stored for an expression.
  bool estimated = false;
  /// The most by which lossy compression changed a value.
  double error = 0;
  /// For each level from 0 to the finest, the fraction of the domain that is stored on it. Empty if not recorded.
  std::vector<double> level_shares{};
  /// What is stored. The boxes may overlap. Given only when one field is asked for, and only where it is recorded.
  std::vector<Coverage> stored{};
  /// For AMR data: a resolution dropped some of the cells that were put, so a coarser sample is not always the data.
  bool reduced = false;

  bool operator==(const FieldSummary&) const = default;
};

enum class StepState : std::uint8_t {
  online,
  offline,  ///< Its directory is gone. It works again when that is back.
  damaged,  ///< Its record cannot be trusted.
};

struct StepSummary {
  StepEntry step;
  StepState state = StepState::online;
  std::string problem;               ///< What is wrong. An online step may have a field that cannot be read.
  std::vector<FieldSummary> fields;  ///< Those that the step holds and that were asked for.
  std::map<std::string, std::string> attributes;
  std::uint64_t stored_bytes = 0;  ///< Of all its fields. 0 if that is not recorded.

  /// Throws ErrorCode::offline or damaged, with the problem, unless the step is online.
  void check_online() const;
  /// Null if the step does not hold the field.
  const FieldSummary* field(std::string_view name) const;

  bool operator==(const StepSummary&) const = default;
};

}  // namespace idx
