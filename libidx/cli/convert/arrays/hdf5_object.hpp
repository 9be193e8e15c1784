#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "convert/arrays/container.hpp"
#include "formats/hdf5.hpp"

namespace idx::cli {

/// A file, a group or a data set, for reading. Numbers convert to the type that is asked for. Where the items are
/// compounds, each gives its members in order.
class Hdf5Object {
 public:
  /// Opens a file.
  explicit Hdf5Object(const std::string& path);

  hid_t id() const { return *id_; }
  /// Inside the file. Empty for the root.
  const std::string& path() const { return path_; }

  bool has(const std::string& child) const;
  Hdf5Object operator[](const std::string& child) const;

  bool has_attribute(const std::string& name) const;
  /// At least one.
  std::vector<double> numbers(const std::string& attribute) const;
  std::string text(const std::string& attribute) const;
  /// Those that are plain numbers or texts.
  Attributes attributes() const;

  /// These are for a data set.
  std::vector<double> numbers() const;
  std::int64_t item_count() const;
  std::size_t item_bytes() const;
  /// Fills `values` with items of `type`. Entries of `slab` beyond the data set's dimensions lie inside an item.
  void read(const Slab& slab, hid_t type, std::span<std::byte> values) const;

 private:
  Hdf5Object(hid_t id, std::string path);

  hdf5::Id id_;
  std::string path_;
};

/// The smallest type that holds the numbers of an HDF5 type, or else float64. Nothing if they are no numbers.
std::optional<ScalarType> scalar_type_for(hid_t type);

std::string member_name(hid_t compound, int member);

}  // namespace idx::cli
