#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codec/codec.hpp"
#include "format/block_table.hpp"
#include "format/header.hpp"
#include "idx/communicator.hpp"
#include "idx/options.hpp"

namespace idx {

struct PlainBlock {
  int field = 0;
  const Blocking& blocking;
  int level = 0;
  /// Which of its samples, counted from 0, lie in the partition. For zfp, these must come first.
  Box inside{};
  std::span<std::byte> samples;  ///< Row-major. Those outside are stored as zeros, and may be overwritten.
};

/// PlainBlock::inside for a block with `samples`.
Box part_inside(const Lattice& samples, const Box& domain);

struct Encoding {
  Codec codec = Codec::none;  ///< Not Codec::zfp_rate. The tolerance is the header's.
  BlockLayout layout = BlockLayout::row_major;
};

/// The spans are the block's own samples, or last until the encoder's next call.
struct EncodedBlock {
  std::span<const std::byte> payload;
  std::span<const std::byte> values;  ///< As a reader gets them, row-major.
  double error = 0;
};

/// Turns samples into a payload that is never larger than they are. One thread at a time.
class BlockEncoder {
 public:
  /// The header must outlive it.
  explicit BlockEncoder(const Header& header) : header_(header) {}

  /// Sets the entry's codec, layout and size. A block that zfp does not keep within the tolerance is stored
  /// losslessly.
  EncodedBlock encode(const PlainBlock& block, Encoding encoding, BlockEntry& entry);

 private:
  std::span<const std::uint32_t> hz_order(const PlainBlock& block);
  std::span<const std::byte> in_layout(const PlainBlock& block, std::span<const std::byte> samples, bool row_major);
  std::span<const std::byte> with_edges_repeated(const PlainBlock& block);
  std::optional<EncodedBlock> encode_within_tolerance(const PlainBlock& block, BlockEntry& entry);
  std::span<std::byte> room_for(const PlainBlock& block);
  std::optional<EncodedBlock> encode_padding(const PlainBlock& block, BlockEntry& entry);
  EncodedBlock encode_losslessly(const PlainBlock& block, Codec codec, BlockEntry& entry);

  const Header& header_;
  Compressor compressor_;
  std::pair<std::string, int> order_of_;  ///< The template and the level that `hz_order_` is for.
  std::vector<std::uint32_t> hz_order_;
  Bytes reordered_;
  Bytes compressed_;
  Bytes values_;
};

}  // namespace idx
