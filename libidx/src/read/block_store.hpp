#pragma once

#include <functional>
#include <span>
#include <string>

#include "format/block_table.hpp"
#include "format/header.hpp"
#include "idx/communicator.hpp"
#include "read/scratch.hpp"

namespace idx {

/// The answer about one block.
struct FetchedBlock {
  enum class State : std::uint8_t { stored, missing, damaged };

  BlockNumber number = 0;
  State state = State::stored;
  std::span<const std::byte> samples{};  ///< Row-major. They last until the next answer.
  std::uint64_t stored_bytes = 0;
  /// As it is stored, for copying. Empty for a block that was put together from several.
  std::span<const std::byte> payload{};
  BlockEntry entry{};
  bool checked = false;  ///< Whether a checksum vouches for it.
  std::string problem{};
};

/// The blocks of one step. Safe for several threads.
class BlockStore {
 public:
  using Sink = std::function<void(const FetchedBlock&)>;

  virtual ~BlockStore() = default;

  /// Answers once for each of `blocks`, in any order. They are in rising order, and belong to one file.
  virtual void fetch(int field, std::span<const BlockNumber> blocks, Scratch& scratch, const Sink& sink) = 0;
  /// Whether fetching it would give anything but `missing`.
  virtual bool has(int field, BlockNumber block) = 0;
  virtual std::string path(int field, BlockNumber block) const = 0;
};

}  // namespace idx
