#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "codec/zfp.hpp"
#include "write/patch_memory.hpp"
#include "write/range_collector.hpp"

namespace idx {

/// A box of samples, and memory that holds at least those.
struct HeldSamples {
  Box box;
  PatchMemory memory;
};

/// Compresses chunks of one field. It also decodes them, for their error and for ranges that are true of what a
/// reader gets.
class ChunkEncoder {
 public:
  /// The header and the collector must outlive it.
  ChunkEncoder(const Header& header, int field, RangeCollector& ranges);

  /// Writes `chunks` densely to `out`, from `held`, which covers their part of the grid. Returns the most by which a
  /// value changed. Throws ErrorCode::invalid_argument, naming the position, for a value that zfp cannot hold.
  double encode(const Lattice& chunks, std::span<const HeldSamples> held, std::byte* out);

 private:
  struct Value {
    Index3 position{};
    int component = 0;
    double value = 0;

    double size() const { return std::abs(value); }
  };

  void gather(const Box& chunk, std::span<const HeldSamples* const> held);
  double encode_gathered(const Box& chunk, std::byte* out);
  /// Throws if the gathered component has what zfp cannot hold. Returns its largest value.
  Value check_component(const Box& chunk, int component) const;
  [[noreturn]] void refuse(const Value& one, const std::string& reason) const;

  const Header& header_;
  const Field& field_;
  RangeCollector& ranges_;
  ChunkCodec codec_;
  /// Each has room for a whole chunk.
  Bytes given_;
  Bytes decoded_;
  Bytes part_;
  Bytes zeros_;
};

}  // namespace idx
