// Steps that consist of ordinary blocks: all that OpenVisus writes, and PIDX's plain mode.

#include <algorithm>
#include <bit>

#include "core/arithmetic.hpp"
#include "core/checksum.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"
#include "read/block_reader.hpp"
#include "read/foreign/foreign.hpp"
#include "read/foreign/listed_store.hpp"

namespace idx {
namespace {

constexpr std::int64_t most_counted_blocks = std::int64_t{1} << 56;
constexpr std::int64_t most_counted_slots = 65536;

/// How many blocks have samples in the box.
std::int64_t blocks_in(const Blocking& blocking, const Box& box) {
  std::int64_t blocks = 0;
  for (int level = blocking.bits_per_block(); level <= blocking.bits().finest_level(); ++level) {
    const Lattice samples = intersect(blocking.level_samples(level), box);
    if (samples.empty()) continue;
    Box spanned = samples.bounds();
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t block_size = blocking.shape(level)[axis] * samples.stride[axis];
      spanned.lo[axis] /= block_size;
      spanned.hi[axis] = divide_up(spanned.hi[axis], block_size);
    }
    blocks += spanned.volume();
  }
  return blocks;
}

class BlockStep final : public StepReader {
 public:
  BlockStep(ForeignDataset dataset, std::int64_t step)
      : dataset_(std::move(dataset)),
        header_(*dataset_.header),
        blocking_(header_.blocking()),
        store_(open_store(dataset_, step)),
        generation_(derived_generation(*dataset_.storage, store_->blocks().path(0, 0), step)),
        reader_(header_, store_->blocks(), step, generation_ ^ checksum(dataset_.path)) {
    reader_.set_frame(dataset_.offset, dataset_.scale);
  }

  Generation generation() const override { return generation_; }

  void read(ReadJob& job, const Target& target) override {
    check_unfiltered(header_.fields[job.policy().field]);
    reader_.read(job, target);
  }

  void for_each_stored(int field, const Box& box, const LatticeVisit& visit) override {
    check_unfiltered(header_.fields[field]);
    for (const BlockNumber file : store_->files(field)) {
      for (const BlockNumber block : blocks_of(field, file)) {
        if (const Lattice samples = intersect(blocking_.samples(block), box); !samples.empty()) visit(samples);
      }
    }
  }

  void verify(Verification& verification) override {
    const auto fields = static_cast<int>(header_.fields.size());
    // The count of missing blocks is what remains of all once each rank has taken off those that it met.
    const std::int64_t possible = blocks_in(blocking_, header_.box);
    if (possible > (most_counted_blocks - verification.missing_blocks) / fields) {
      past_limit("the number of blocks to verify", most_counted_blocks);
    }
    std::vector<BlockNumber> files;
    for (int field = 0; field < fields; ++field) {
      if (field == 0 || header_.arco) files = store_->files(field);
      if (verification.is_mine()) verification.missing_blocks += possible;
      for (std::size_t i = 0; i < files.size(); ++i) {
        if (verification.is_mine()) verify_file(field, files[i], verification);
        verification.progress((field + static_cast<double>(i + 1) / static_cast<double>(files.size())) / fields);
      }
    }
  }

  std::uint64_t stored_bytes() override {
    std::uint64_t bytes = 0;
    for (int field = 0; field < (header_.arco ? std::ssize(header_.fields) : 1); ++field) {
      for (const BlockNumber file : store_->files(field)) {
        bytes += dataset_.storage->status(store_->blocks().path(field, file)).size;
      }
    }
    return bytes;
  }

 private:
  bool is_in_box(BlockNumber block) const { return !intersect(blocking_.samples(block), header_.box).empty(); }

  /// A region that holds all of a file's blocks. Block b lies within the region of block b / 2.
  Box region_of(BlockNumber file) const {
    const BlockNumber last =
        header_.arco ? file : std::min(file + (header_.blocks_per_file - 1) * header_.interleave, last_block(header_));
    return blocking_.region(file >> std::bit_width(file ^ last));
  }

  /// Those that are stored and have samples in the box. Throws ErrorCode::damaged, naming the place.
  std::vector<BlockNumber> blocks_of(int field, BlockNumber file) const {
    try {
      std::vector<BlockNumber> blocks = store_->blocks_in(field, file);
      std::erase_if(blocks, [&](BlockNumber block) { return !is_in_box(block); });
      return blocks;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::damaged && error.code() != ErrorCode::io) throw;
      throw Error(error.code(), reader_.place(field, file, region_of(file)) + " is damaged: " + error.what());
    }
  }

  /// How many of a file's slots are for blocks in the box. A damaged file's blocks do not count as never written.
  std::int64_t room_for_blocks(BlockNumber file) const {
    std::int64_t blocks = 0;
    for (std::int64_t slot = 0; slot < std::min(header_.blocks_per_file, most_counted_slots); ++slot) {
      const BlockNumber block = file + slot * header_.interleave;
      if (block > last_block(header_)) break;
      if (is_in_box(block)) ++blocks;
    }
    return blocks;
  }

  void verify_file(int field, BlockNumber file, Verification& verification) {
    try {
      const std::vector<BlockNumber> blocks = blocks_of(field, file);
      verification.missing_blocks -= std::ssize(blocks);
      reader_.verify_blocks(field, blocks, verification);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::damaged && error.code() != ErrorCode::io) throw;
      verification.report.damage.emplace_back(error.what());
      verification.missing_blocks -= room_for_blocks(file);
    }
  }

  ForeignDataset dataset_;
  const Header& header_;
  Blocking blocking_;
  std::unique_ptr<ListedStore> store_;
  Generation generation_;
  BlockReader reader_;
};

}  // namespace

StepOpener block_steps(const ForeignDataset& dataset) {
  return [dataset](std::int64_t step) { return std::make_shared<BlockStep>(dataset, step); };
}

}  // namespace idx
