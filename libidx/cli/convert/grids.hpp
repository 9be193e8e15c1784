#pragma once

// A dataset has one grid, and a file may have several.

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "convert/choice.hpp"
#include "convert/grid_file.hpp"
#include "convert/job.hpp"

namespace idx::cli {

/// The axes along which the samples are taken backwards.
using Flips = std::array<bool, 3>;

/// Those that make a geometry's coordinates rise.
Flips flips_for(const Geometry& geometry, const Job& job);

/// With --origin and --spacing.
Geometry overridden(Geometry geometry, const Job& job);

struct Grid {
  Index3 size{};
  std::optional<Geometry> geometry{};  ///< As the dataset is to have it. Nothing if no input gives one.
  Flips flips{};                       ///< For the variables that have no geometry of their own.
  std::string axes{};
  std::string axis_units{};
  std::vector<Field> fields{};
};

class Grids {
 public:
  Grids(const Job& job, Remarks& remarks) : job_(job), remarks_(remarks) {}

  /// Throws if the field has come before with another grid, type or units.
  void add(const std::string& path, const Variable& variable, const Field& field);

  /// The main one first: that of the first --field, or else the one with the most axes and then the most samples.
  std::vector<Grid> finish();

 private:
  struct Known {
    std::size_t grid = 0;
    Field field;
    std::string place;  ///< Where it came first.
  };

  void check_same(const Known& known, const std::string& place, const Grid& grid, const Field& field) const;

  const Job& job_;
  Remarks& remarks_;
  std::vector<Grid> grids_;
  std::map<std::string, Known> known_;
};

}  // namespace idx::cli
