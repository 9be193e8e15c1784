#pragma once

// A file of samples on grids, as the file itself describes them. Each format implements GridFile. One pipeline then
// chooses the variables, turns falling axes round, unpacks the values and writes the steps.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "idx/box.hpp"
#include "idx/field.hpp"
#include "idx/geometry.hpp"

namespace idx::cli {

/// In an AxisOrder, beside the axes 0, 1 and 2.
inline constexpr int component_axis = 3;
/// The axes of a dense array, from the fastest to the slowest.
using AxisOrder = std::array<int, 4>;
inline constexpr AxisOrder interleaved_x_fastest{component_axis, 0, 1, 2};

/// What stored numbers stand for: stored * scale + offset, or no value at all.
struct Packing {
  double scale = 1;
  double offset = 0;
  /// Stored numbers that mark a missing value, as do those outside `valid`.
  std::vector<double> missing{};
  std::optional<Range> valid{};
  /// A number that may mark a missing value or be a true one. It stays, and the user is told how often it occurs.
  std::optional<double> doubtful{};
  /// The type of the result, where the file says so. Otherwise it is the smallest that loses nothing.
  std::optional<ScalarType> type{};
};

/// One of a variable's output times.
struct Moment {
  std::optional<double> time{};
  std::optional<std::int64_t> number{};  ///< Where the file numbers its steps.
  std::map<std::string, std::string> attributes{};
};

struct Variable {
  /// The type is the stored one. The name is empty where the format has none.
  Field field{};
  /// Where the file keeps it, if that is more than its name. --field takes either.
  std::string path{};
  Index3 size{1, 1, 1};
  /// Unlike in a dataset, a spacing may be negative and coordinates may fall. Absent if the file says nothing.
  std::optional<Geometry> geometry{};
  /// Such as "lon, lat, depth". Grids whose axes have other names are other grids.
  std::string axes{};
  Packing packing{};
  /// None for a variable that does not vary with time: it goes into every step of its file.
  std::vector<Moment> moments{};
  AxisOrder order = interleaved_x_fastest;  ///< Of what GridFile::read gives.
  /// The boxes that the file decodes as a whole, which start at multiples of this.
  Index3 chunk{1, 1, 1};
  std::size_t moments_per_chunk = 1;
  /// Whether it describes other variables, as a mask or a latitude does. Only --field takes such a one.
  bool auxiliary = false;
  /// Why it cannot be converted, and which flag helps. Empty if it can. It follows the name, as in "holds text".
  std::string obstacle{};
  /// What was assumed or is lost, in the same form. The user is told if the variable is converted.
  std::vector<std::string> warnings{};
  std::string axis_units{};  ///< Those of x, y and z, such as "km,km,hPa".
};

/// How many samples met each fate, such as "of 'u' are damaged". The user is told of them all.
using Tally = std::map<std::string, std::int64_t>;

/// The pipeline puts the file's name in front of errors. It may open a file more than once. Several variables with
/// one name are one field at different times.
class GridFile {
 public:
  virtual ~GridFile() = default;

  virtual const std::vector<Variable>& variables() const = 0;

  /// Fills `bytes` with the stored numbers of `box`: densely, in the variable's order and in this machine's byte order.
  /// `moment` is 0 for a variable that has none.
  virtual void read(std::size_t variable, std::size_t moment, const Box& box, std::span<std::byte> bytes) = 0;

  /// The same for `count` moments that share their chunks, one after another.
  virtual void read_moments(std::size_t variable, std::size_t first, std::size_t count, const Box& box,
                            std::span<std::byte> bytes) {
    const std::size_t size = bytes.size() / count;
    for (std::size_t i = 0; i < count; ++i) read(variable, first + i, box, bytes.subspan(i * size, size));
  }

  /// Where in the file the samples start, if they lie there just as `read` would give them.
  virtual std::optional<std::uint64_t> offset(std::size_t /*variable*/, std::size_t /*moment*/) const { return {}; }

  /// The samples that were not stored data, in the reads since the last call.
  virtual Tally take_tally() { return {}; }
};

}  // namespace idx::cli
