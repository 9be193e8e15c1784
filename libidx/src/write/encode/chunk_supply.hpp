#pragma once

#include <exception>
#include <list>
#include <vector>

#include "write/encode/chunk_encoder.hpp"
#include "write/encode/step_ranges.hpp"
#include "write/plan/chunk_plan.hpp"

namespace idx {

/// Gives the exchange the compressed chunks of this rank's puts, for one step.
///
/// A rank's rounds wait for other ranks', so compressing each piece in its round would have them take turns.
/// Instead all ranks compress ahead at once, as far as their buffers reach.
class ChunkSupply {
 public:
  /// The arguments must outlive it. The header counts samples, and the plan chunks.
  ChunkSupply(const Header& header, const ChunkPlan& chunks, const Plan& plan, StepRanges& ranges);

  /// Collective. Borrows the layers that chunks lack at the faces of patches, and fills the buffer.
  void start(const std::vector<PatchMemory>& puts, Communicator& communicator, CommitReport& report);

  /// For each piece of a put in turn: a round's sends, and then its own. The memory lasts until the next call.
  /// It does not throw, as other ranks wait for the later rounds.
  PatchMemory next();

  /// Throws what went wrong in compressing.
  void finish() const;
  /// For each field of the header, the most by which a value changed.
  const std::vector<double>& errors() const { return errors_; }

 private:
  void borrow(const std::vector<PatchMemory>& puts, Communicator& communicator, CommitReport& report);
  Field stored_field(const Piece& piece) const;
  std::size_t bytes_of(const Piece& piece) const { return piece.samples.volume() * stored_field(piece).sample_bytes(); }
  void compress(const Piece& piece, std::byte* out);
  void fill_buffer();

  struct Put {
    int field = 0;
    std::vector<HeldSamples> held;  ///< All that goes into its chunks.
  };

  const Header& header_;
  const ChunkPlan& chunks_;
  StepRanges& ranges_;
  std::vector<const Piece*> pieces_;
  std::vector<Put> puts_;
  std::list<Bytes> borrowed_;

  Bytes buffer_;
  std::size_t next_piece_ = 0;
  std::size_t next_offset_ = 0;
  std::size_t end_of_buffered_ = 0;  ///< The first piece that is not compressed yet.
  std::vector<double> errors_;
  std::exception_ptr failure_;
};

}  // namespace idx
