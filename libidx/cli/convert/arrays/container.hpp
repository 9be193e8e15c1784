#pragma once

// A file of named arrays with any number of dimensions, before anything is known of what they mean. HDF5, NetCDF,
// .npy and raw files are all containers, so each convention is written once.

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "idx/field.hpp"

namespace idx::cli {

struct Attribute {
  std::vector<double> numbers{};
  std::vector<std::string> texts{};
  ScalarType type = ScalarType::float64;  ///< Of the numbers.
};

struct Attributes {
  std::map<std::string, Attribute> by_name{};

  /// These give nothing for an attribute that is absent, or of the other kind. A text that is a number counts as one.
  const Attribute& operator[](const std::string& name) const;
  std::string text(const std::string& name) const;
  std::vector<double> numbers(const std::string& name) const;
  std::optional<double> number(const std::string& name) const;
  std::vector<std::string> words(const std::string& name) const;
};

struct Dimension {
  std::string name{};
  std::int64_t length = 0;
  std::int64_t chunk = 1;
  bool is_record = false;                    ///< NetCDF's unlimited dimension.
  std::optional<std::size_t> coordinates{};  ///< The array of its positions.
};

struct Array {
  std::string path{};                   ///< Such as "/group/name". Empty where the format has no names.
  std::vector<Dimension> dimensions{};  ///< The slowest first.
  ScalarType type = ScalarType::float32;
  Attributes attributes{};
  /// What the library gives for samples that were never written, unless that is zero.
  std::optional<double> unwritten{};
  bool is_alias = false;   ///< A soft link to an array that is listed under its own name too.
  std::string obstacle{};  ///< Why it cannot be read.
  std::vector<std::string> warnings{};

  std::string name() const { return path.substr(path.rfind('/') + 1); }
  /// As a double, since a header can claim any size.
  double count() const;
};

/// The group that holds `path`. That of the root, "", is the root.
std::string group_of(const std::string& path);

/// A box in an array, with an entry for each dimension.
struct Slab {
  std::vector<std::int64_t> start{};
  std::vector<std::int64_t> count{};
};

class Container {
 public:
  virtual ~Container() = default;

  const std::vector<Array>& arrays() const { return arrays_; }
  /// By path, with "" for the root.
  const std::map<std::string, Attributes>& groups() const { return groups_; }
  const Attributes& attributes_of(const std::string& group) const;

  /// The array that `name` means inside `group`: there, or else in the nearest group above.
  std::optional<std::size_t> find(const std::string& name, std::string group) const;
  /// All numbers of a small array.
  std::vector<double> numbers(std::size_t array);

  /// Fills `bytes` densely, in this machine's byte order.
  virtual void read(std::size_t array, const Slab& slab, std::span<std::byte> bytes) = 0;
  /// Where in the file an array starts, if it lies there just as `read` would give it.
  virtual std::optional<std::uint64_t> offset(std::size_t /*array*/) const { return {}; }

 protected:
  void add(Array array);

  std::vector<Array> arrays_;
  std::map<std::string, Attributes> groups_;

 private:
  std::map<std::string, std::size_t> by_path_;
};

std::unique_ptr<Container> open_hdf5(const std::string& path);
std::unique_ptr<Container> open_netcdf(const std::string& path);

}  // namespace idx::cli
