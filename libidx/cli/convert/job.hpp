#pragma once

// What a command line of `idx convert` asks for. Working it out opens no file.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "command/arguments.hpp"
#include "idx/geometry.hpp"
#include "idx/read.hpp"

namespace idx::cli {

/// The options that need no parsing.
struct PlainArguments {
  std::vector<std::string> fields;
  std::vector<std::string> units;  ///< None, or one for each field.
  std::vector<double> times;
  std::vector<std::string> axes;
  std::vector<double> fills;
  std::vector<std::string> settings;
  std::string config;
  bool overwrite = false;
  bool separate_levels = false;
  bool big_endian = false;
  bool keep_order = false;
  bool as_stored = false;
};

/// As typed. An empty string is an option that was not given.
struct ConvertArguments : PlainArguments {
  std::vector<std::string> files;  ///< The inputs, then the output.
  std::string step;
  std::string steps;
  std::string dims;
  std::string dtype;
  std::string spacing;
  std::string origin;
  std::string box;
  std::string level;
  std::string stride;
  std::string missing;
  std::string damaged;
};

/// Which samples of an IDX input to take.
struct DatasetPart {
  std::optional<Box> box{};
  std::optional<int> level{};
  Index3 stride{1, 1, 1};
  OnMissing missing = OnMissing::automatic;
  OnDamage damaged = OnDamage::error;

  bool operator==(const DatasetPart&) const = default;
};

struct Job : PlainArguments {
  std::vector<std::string> inputs;
  std::string output;
  std::optional<std::int64_t> first_step;
  std::optional<command::StepRange> steps;
  /// A raw file needs both of these, and any other must agree with them.
  std::optional<Index3> size;
  std::optional<Field> sample;
  std::optional<Vector3> origin;
  std::optional<Vector3> spacing;
  DatasetPart part;

  bool takes_step(std::int64_t number) const;
};

/// Throws UsageError.
Job job_for(const ConvertArguments& arguments);

}  // namespace idx::cli
