#include "read/scratch.hpp"

#include <bit>
#include <cstring>
#include <functional>
#include <new>

#include "core/cache_line.hpp"

namespace idx {
namespace {

/// How far past `place` a read should go, so that its cache lines are those of the file. Otherwise, the kernel's copy
/// takes up to five times as long on AMD's processors.
std::size_t skew(const std::byte* place, std::uint64_t offset) {
  return (offset - std::bit_cast<std::uintptr_t>(place)) % cache_line_bytes;
}

}  // namespace

std::span<std::byte> Room::take(std::size_t size) {
  if (size_ < size) {
    memory_.reset();
    size_ = 0;
    memory_.reset(static_cast<std::byte*>(std::malloc(size)));
    if (!memory_) throw std::bad_alloc();
    size_ = size;
  }
  return {memory_.get(), size};
}

std::span<std::byte> Room::take_for(std::uint64_t offset, std::size_t size) {
  const std::span<std::byte> bytes = take(size + cache_line_bytes);
  return bytes.subspan(skew(bytes.data(), offset), size);
}

std::span<std::byte> HotRoom::take(std::size_t size) {
  if (buffer_.bytes().size() < size) buffer_ = HotBuffer(size);
  return buffer_.bytes().first(size);
}

void Shelf::reset(std::size_t blocks, std::size_t block_bytes) {
  all_ = room_.take(blocks * (block_bytes + cache_line_bytes));
  used_ = 0;
}

std::span<std::byte> Shelf::take_for(std::uint64_t offset, std::size_t size) {
  const std::size_t start = used_ + skew(all_.data() + used_, offset);
  if (start + size > all_.size()) return {};
  used_ = start + size;
  return all_.subspan(start, size);
}

const std::byte* Shelf::keep(std::span<const std::byte> samples) {
  const std::less<const std::byte*> before;
  if (!before(samples.data(), all_.data()) && before(samples.data(), all_.data() + used_)) return samples.data();
  const std::span<std::byte> copy = take_for(0, samples.size());
  if (copy.empty()) return nullptr;
  std::memcpy(copy.data(), samples.data(), samples.size());
  return copy.data();
}

}  // namespace idx
