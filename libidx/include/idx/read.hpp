#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "idx/box.hpp"
#include "idx/description.hpp"

namespace idx {

/// What a read does about samples that were never written.
enum class OnMissing : std::uint8_t {
  automatic,  ///< `error` for libidx's datasets, and `fill` for other writers'.
  error,
  fill,     ///< Use the field's fill value, normally zero.
  coarser,  ///< Use the coarser sample that covers the place, or the fill value where there is none.
};

/// What a read does about samples whose stored bytes are damaged.
enum class OnDamage : std::uint8_t { error, fill };

struct ReadRequest {
  std::string field;
  std::int64_t step = 0;
  /// Inside the dataset's box. For a level: lattice_in(box, description.bits.stride(level)).
  Lattice samples{};
  OnMissing missing = OnMissing::automatic;
  OnDamage damaged = OnDamage::error;
  /// If not 0, the read fails with ErrorCode::stale unless the step still has this generation. Pass the first
  /// report's generation on, and many reads see one version of the step.
  Generation generation = 0;
};

struct ReadReport {
  Generation generation = 0;         ///< Every sample came from this one.
  std::int64_t filled_samples = 0;   ///< Never written, and given the fill value.
  std::int64_t coarser_samples = 0;  ///< Never written, and given a coarser sample's value.
  std::int64_t damaged_samples = 0;  ///< Damaged, and given the fill value.
  std::uint64_t stored_bytes = 0;    ///< Bytes of blocks fetched from storage.
  /// A line for each kind of sample that is not stored data. Show them to the user.
  std::vector<std::string> warnings{};
};

/// The size of the result. Throws, naming the cause, if the field or the step is unknown, or if the samples are
/// none or reach outside the data.
std::size_t result_bytes(const Description& description, const ReadRequest& request);

}  // namespace idx
