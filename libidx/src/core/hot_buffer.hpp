#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>

namespace idx {

/// Uninitialized bytes for a hot loop. They start on a cache line and, where the system has them, lie in huge pages,
/// which are quicker to touch for the first time and to address.
class HotBuffer {
 public:
  explicit HotBuffer(std::size_t size);

  std::span<std::byte> bytes() const { return {memory_.get(), size_}; }

 private:
  std::size_t size_;
  std::unique_ptr<std::byte, decltype(&std::free)> memory_{nullptr, &std::free};
};

}  // namespace idx
