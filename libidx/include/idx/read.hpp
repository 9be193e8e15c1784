#pragma once

// The request and the report of Source::read, as plain values.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "idx/box.hpp"
#include "idx/description.hpp"

namespace idx {

/// What a read does about samples that were never written.
enum class OnMissing : std::uint8_t {
  automatic,  ///< `error` for libidx's datasets, but `coarser` for AMR; `fill` for other writers'.
  error,
  fill,     ///< Use the field's fill value, normally zero.
  coarser,  ///< Use the coarser sample that covers the place, or the fill value where there is none.
};

/// What a read does about samples whose stored bytes are damaged.
enum class OnDamage : std::uint8_t { error, fill };

/// Ordered from best to worst.
enum class SampleState : std::uint8_t { complete, coarser, never_written, damaged };

struct ReadRequest {
  std::string field;  ///< A name or an expression: see resolve_field.
  std::int64_t step = 0;
  /// Inside the dataset's box. For a level: lattice_in(box, description.bits.stride(level)).
  Lattice samples{};
  OnMissing missing = OnMissing::automatic;
  OnDamage damaged = OnDamage::error;
  /// If not 0, the read fails with ErrorCode::stale unless the step still has this generation. Pass the first
  /// report's generation on, and many reads see one version of the step.
  Generation generation = 0;
  /// For data stored as zfp chunks: decode only this many bits for each value. 0 takes all that are stored.
  double rate = 0;
  /// Whether the report is to say which samples are not stored data, and not only how many.
  bool with_states = false;
};

struct ReadReport {
  Generation generation = 0;         ///< Every sample came from this one.
  std::int64_t filled_samples = 0;   ///< Never written, and given the fill value.
  std::int64_t coarser_samples = 0;  ///< Never written, and given a coarser sample's value.
  std::int64_t damaged_samples = 0;  ///< Damaged, and given the fill value.
  std::uint64_t stored_bytes = 0;    ///< Bytes of blocks fetched from storage.
  /// A line for each kind of sample that is not stored data. Show them to the user.
  std::vector<std::string> warnings{};
  /// If asked for, one for each sample in the order of the result. Empty if all are complete.
  std::vector<SampleState> states{};
};

/// The size of the result. A pure function. Throws ErrorCode::not_found if the field or the step is unknown, and
/// ErrorCode::invalid_argument if the samples are none or reach outside the data, or if the rate is not stored.
std::size_t result_bytes(const Description& description, const ReadRequest& request);

}  // namespace idx
