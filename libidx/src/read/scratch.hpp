#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>

#include "core/hot_buffer.hpp"

namespace idx {

/// A buffer that grows as needed, forgetting what it held, and never shrinks.
class Room {
 public:
  std::span<std::byte> take(std::size_t size);
  /// For a read from this offset in a file.
  std::span<std::byte> take_for(std::uint64_t offset, std::size_t size);

 private:
  /// Plain memory. Every brick takes some, and aligned allocations of ever new sizes would fragment a server's heap.
  std::unique_ptr<std::byte, decltype(&std::free)> memory_{nullptr, std::free};
  std::size_t size_ = 0;
};

/// The same in huge pages, for large reads.
class HotRoom {
 public:
  std::span<std::byte> take(std::size_t size);

 private:
  HotBuffer buffer_{0};
};

/// Keeps blocks for longer than one answer of a store.
class Shelf {
 public:
  /// Forgets what it held, and makes room.
  void reset(std::size_t blocks, std::size_t block_bytes);

  /// For a read from this offset in a file. Empty if there is too little room.
  std::span<std::byte> take_for(std::uint64_t offset, std::size_t size);
  /// `samples` if they lie here, or else a copy of them. Null if there is too little room.
  const std::byte* keep(std::span<const std::byte> samples);

 private:
  HotRoom room_;
  std::span<std::byte> all_;
  std::size_t used_ = 0;
};

/// A thread's buffers, which are used again and again.
struct Scratch {
  Room stored;
  Room decoded;
  Room reordered;
  /// A store reads blocks that need no decoding straight onto it, if it has room.
  Shelf shelf;
  /// For the coarser samples of the rows that are woven.
  HotRoom stage;
};

}  // namespace idx
