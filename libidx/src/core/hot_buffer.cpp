#include "core/hot_buffer.hpp"

#include <sys/mman.h>

#include <new>

#include "core/arithmetic.hpp"

#include "core/cache_line.hpp"

namespace idx {
namespace {

constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

}  // namespace

HotBuffer::HotBuffer(std::size_t size) : size_(size) {
  if (size == 0) return;
  const std::size_t alignment = size < huge_page_bytes ? cache_line_bytes : huge_page_bytes;
  memory_.reset(static_cast<std::byte*>(std::aligned_alloc(alignment, round_up(size, alignment))));
  if (!memory_) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  // Only whole pages, so that it takes no more memory than was asked for. It is a hint, which may fail.
  if (alignment == huge_page_bytes) ::madvise(memory_.get(), size - size % huge_page_bytes, MADV_HUGEPAGE);
#endif
}

}  // namespace idx
