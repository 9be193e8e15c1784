#pragma once

// The named arrays that stand for an extract, after the CF conventions. HDF5 and NetCDF files hold the same.

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "export/extract.hpp"

namespace idx::command {

using Attribute = std::variant<std::string, std::int64_t, std::vector<double>>;
using Attributes = std::map<std::string, Attribute>;

struct Dimension {
  std::string name;
  std::size_t length = 0;
};

/// An array with the name of a dimension holds that dimension's coordinates.
struct NamedArray {
  std::string name;
  ScalarType type = ScalarType::float64;
  std::vector<Dimension> dimensions{};  ///< The slowest first.
  Attributes attributes{};
  std::vector<double> values{};
};

struct Schema {
  Attributes attributes{};
  std::vector<NamedArray> coordinates{};
  NamedArray samples{};  ///< Without its values.
};

/// Whether a step's time, if it has one, is also a dimension of the samples.
enum class TimeAs : std::uint8_t { array, dimension };

Schema schema_of(const Extract& extract, TimeAs time);

/// A piece of the samples, with a number for each of their dimensions.
struct Slab {
  std::vector<std::size_t> start;
  std::vector<std::size_t> count;
};

Slab slab_of(const NamedArray& samples, const Box& piece);

}  // namespace idx::command
