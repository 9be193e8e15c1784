#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "idx/writer.hpp"
#include "write/encode/block_encoder.hpp"
#include "write/encode/step_ranges.hpp"
#include "write/output/block_file.hpp"
#include "write/plan/plan.hpp"

namespace idx {

/// An aggregator's output: seals the blocks of each round, and appends them to their file.
class BlockWriter {
 public:
  /// Opens an extent's file for writing, and a shared one once more for its table. One file is open at a time.
  using Open = std::function<std::unique_ptr<File>(const Extent&)>;

  /// The arguments must outlive it.
  BlockWriter(const Header& header, const Options& options, const Output& output, Open open, StepRanges& ranges,
              CommitTimes& seconds);

  /// `buffer` holds the round's complete tiles, and is overwritten. Rounds of one extent must follow each other.
  void write(const Round& round, std::span<std::byte> buffer);
  /// Completes the last extent.
  void finish();
  /// Collective. Sends the entries of shared files to the ranks that write their tables.
  void finish_shared_files(Communicator& communicator);

  std::uint64_t stored_bytes() const { return stored_bytes_; }
  /// The part of them in files that a merge rewrites.
  std::uint64_t unmerged_bytes() const { return unmerged_bytes_; }
  /// For each field of the header, the most by which a value changed.
  const std::vector<double>& errors() const { return errors_; }

 private:
  void start(const std::shared_ptr<const Extent>& extent);
  /// A block on its way to the file.
  struct Slot {
    BlockEncoder encoder;
    const Tile* tile = nullptr;
    Lattice samples{};
    std::span<std::byte> plain{};
    BlockEntry entry{};
    EncodedBlock encoded{};
  };

  /// Safe for several threads.
  void encode(Slot& slot) const;
  /// Moves the block's stored form to `out`, which is at or before its samples, and returns its size.
  std::size_t seal(Slot& slot, std::byte* out, std::uint64_t offset);
  /// Replaces the tiles in `buffer` by their stored form, and returns its size.
  std::size_t seal_round(const Round& round, std::span<std::byte> buffer, std::uint64_t offset);
  Encoding encoding_of(int field, BlockNumber block) const;
  void count(const Extent& extent, std::uint64_t bytes);

  const Header& header_;
  const Options& options_;
  const Output& output_;
  Open open_;
  StepRanges& ranges_;
  CommitTimes& seconds_;
  std::vector<Slot> slots_;

  std::shared_ptr<const Extent> extent_;
  std::unique_ptr<File> file_;
  std::vector<TableEntry> entries_;
  std::uint64_t end_ = 0;

  /// This rank's entries of shared files.
  std::vector<std::pair<std::shared_ptr<const Extent>, std::vector<TableEntry>>> shared_;
  std::uint64_t stored_bytes_ = 0;
  std::uint64_t unmerged_bytes_ = 0;
  std::vector<double> errors_;
};

}  // namespace idx
