#pragma once

#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "codec/zfp.hpp"
#include "write/encode/patch_memory.hpp"
#include "write/encode/range_collector.hpp"

namespace idx {

/// A box of samples, and memory that holds at least those.
struct HeldSamples {
  Box box;
  PatchMemory memory;
};

/// Compresses a batch of chunks of one field. It also decodes them, for their error and for ranges that are true of
/// what a reader gets.
class ChunkEncoder {
 public:
  /// The header must outlive it.
  ChunkEncoder(const Header& header, int field);

  /// How many chunks stay in cache.
  std::int64_t batch_size() const;

  /// Takes the samples of `chunks` from `held`, which covers their part of the grid. They are to go to `out`.
  void gather(const Lattice& chunks, std::span<const HeldSamples> held, const Samples& out);
  /// Touches nothing that other encoders do. Throws ErrorCode::invalid_argument, naming the position, for a value
  /// that zfp cannot hold.
  void compress();
  /// Returns the most by which a value changed.
  double finish(RangeCollector& ranges) const;

 private:
  struct Value {
    Index3 position{};
    int component = 0;
    double value = 0;

    double size() const { return std::abs(value); }
  };

  /// Calls visit(box, place in the batch) for each of the boxes that touching chunks form, within the grid.
  void for_each_run(const std::function<void(const Box&, const Index3&)>& visit) const;
  /// The same for each chunk.
  void for_each_chunk(const std::function<void(const Box&, const Index3&)>& visit) const;
  void for_each_box(const Index3& chunks_in_box, const std::function<void(const Box&, const Index3&)>& visit) const;
  void encode_and_decode(int component);
  std::size_t offset_of(const Index3& place) const;
  /// Throws if the chunk has what zfp cannot hold. Returns its largest value.
  Value check_chunk(const Box& chunk, const Index3& place) const;
  Value check_component(const Box& chunk, const Index3& place, int component) const;
  [[noreturn]] void refuse(const Value& one, const std::string& reason) const;

  const Header& header_;
  const Field& field_;
  ChunkCodec codec_;
  Lattice chunks_;
  Samples out_;
  /// The chunks lie side by side in one array with these steps. Those at the grid's edge fill their room in part.
  Index3 steps_{};
  Index3 filled_{};
  Bytes given_;
  Bytes decoded_;
  Bytes part_;
  double error_ = 0;
};

}  // namespace idx
