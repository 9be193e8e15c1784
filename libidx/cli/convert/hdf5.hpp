#pragma once

// A little of the HDF5 library, with its objects closed and its failures thrown.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "idx/field.hpp"

namespace idx::cli {

/// A file, a group or a data set. Numbers convert to the type that is asked for. Where the items are compounds, each
/// gives its members in order.
class Hdf5Object {
 public:
  /// Opens a file for reading.
  explicit Hdf5Object(const std::string& path);

  bool has(const std::string& child) const;
  Hdf5Object operator[](const std::string& child) const;

  bool has_attribute(const std::string& name) const;
  /// At least one.
  std::vector<double> numbers(const std::string& attribute) const;
  std::string text(const std::string& attribute) const;

  /// These are for a data set.
  std::vector<double> numbers() const;
  std::int64_t item_count() const;
  std::size_t item_bytes() const;
  /// Fills `values`, of float32 or float64, from item `first` of one dimension on.
  void read(std::int64_t first, ScalarType type, std::span<std::byte> values) const;

 private:
  Hdf5Object(std::int64_t id, std::string name);

  std::shared_ptr<const class Hdf5Id> id_;
  std::string name_;
};

}  // namespace idx::cli
