#pragma once

// Turns the arguments that describe a caller's array into the library's types. All of these throw for a mistake.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "idx/box.hpp"
#include "idx/memory.hpp"

namespace idx::c {

Box box_from(const std::int64_t* box);

/// `ghosts` may be null.
MemoryLayout layout_from(const std::int64_t* ghosts, int flags);

/// The bytes in `length` values of `type`.
std::size_t byte_count(const void* values, std::int64_t length, ScalarType type);

struct Shape {
  int dimensions = 0;
  const std::int64_t* extents = nullptr;
  const std::int64_t* strides = nullptr;  ///< Null for an array without gaps.
};

/// Finds x, y, z and the components among the dimensions of an array that holds `count` samples and their ghosts.
template <class Byte>
StridedArray<Byte> array_from(Byte* first, ScalarType type, const Shape& shape, const Index3& count,
                              const MemoryLayout& layout);

using Copy = std::shared_ptr<const std::byte[]>;

/// These copy the values, and make their argument describe the copy. That of an array has no ghost cells.
Copy detach(std::span<const std::byte>& bytes);
Copy detach(StridedArray<const std::byte>& array);

}  // namespace idx::c
