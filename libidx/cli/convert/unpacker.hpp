#pragma once

#include <span>
#include <string>

#include "convert/grid_file.hpp"
#include "convert/job.hpp"

namespace idx::cli {

/// Turns a variable's stored numbers into values. Integers that are scaled or may be missing become reals.
class Unpacker {
 public:
  Unpacker(const Variable& variable, const Job& job);

  ScalarType type() const { return type_; }
  /// False if the stored numbers are the values, and there is nothing to count.
  bool has_work() const { return changes() || packing_.doubtful; }

  /// Adds to the tally of `field` what the user would not expect.
  void unpack(std::span<const std::byte> stored, std::span<std::byte> values, const std::string& field,
              Tally& tally) const;

 private:
  bool scales() const { return packing_.scale != 1 || packing_.offset != 0; }
  bool changes() const { return scales() || !packing_.missing.empty() || packing_.valid; }

  ScalarType stored_;
  Packing packing_;
  ScalarType type_;
};

}  // namespace idx::cli
