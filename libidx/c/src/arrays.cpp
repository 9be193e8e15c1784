#include "arrays.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>
#include <vector>

#include "calls.hpp"

namespace idx::c {
namespace {

/// No grid or memory is larger, and sums of a few such numbers do not overflow.
constexpr std::int64_t most = std::int64_t{1} << 60;

struct Dimension {
  std::int64_t extent = 1;
  std::int64_t stride = 0;
};
using Dimensions = std::vector<Dimension>;

std::string shape_text(std::span<const std::int64_t> extents) {
  std::string text;
  for (const std::int64_t extent : extents) text += (text.empty() ? "" : ",") + std::to_string(extent);
  return "(" + text + ")";
}

/// Leaves out those of extent 1, which say nothing.
Dimensions dimensions_of(const Shape& shape, ScalarType type) {
  if (shape.dimensions < 0) refuse("the array's number of dimensions is negative");
  if (shape.dimensions > 0) required(shape.extents, "the list of extents");
  Dimensions dimensions;
  auto bytes = static_cast<std::int64_t>(size_of(type));
  for (int i = 0; i < shape.dimensions; ++i) {
    const std::int64_t extent = shape.extents[i];
    if (extent == 0) refuse("the array is empty, but the box is not");
    if (extent < 0 || extent > most / bytes) refuse("an extent of the array is negative or huge");
    if (extent > 1) dimensions.push_back({extent, shape.strides != nullptr ? shape.strides[i] : bytes});
    bytes *= extent;
  }
  return dimensions;
}

/// Cuts the one dimension of a flat array into those of its samples and its components.
Dimensions unflatten(const Dimension& all, std::int64_t samples, bool components_last) {
  if (all.extent == samples || samples == 1 || all.extent % samples != 0) return {all};
  const std::int64_t faster = components_last ? samples : all.extent / samples;
  return {{faster, all.stride}, {all.extent / faster, all.stride * faster}};
}

/// Takes those of x, y and z from the front of `dimensions`, or from the back, and gives their strides.
std::optional<Index3> take_axes(Dimensions& dimensions, const Index3& size, bool from_front) {
  const auto next = [&] { return from_front ? dimensions.begin() : dimensions.end() - 1; };
  if (!dimensions.empty() && next()->extent > 1 && next()->extent == Box{{}, size}.volume()) {
    const std::int64_t stride = next()->stride;
    dimensions.erase(next());
    return Index3{stride, stride * size[0], stride * size[0] * size[1]};
  }
  Index3 strides{};
  for (int i = 0; i < 3; ++i) {
    const int axis = from_front ? i : 2 - i;
    if (size[axis] == 1) continue;
    if (dimensions.empty() || next()->extent != size[axis]) return std::nullopt;
    strides[axis] = next()->stride;
    dimensions.erase(next());
  }
  return strides;
}

/// A tensor's dimensions make one list of components.
Dimension join(const Dimensions& dimensions, ScalarType type) {
  Dimension all{1, dimensions.empty() ? static_cast<std::int64_t>(size_of(type)) : dimensions.front().stride};
  for (const Dimension& dimension : dimensions) {
    if (dimension.stride != all.stride * all.extent) {
      refuse("its components lie in several dimensions with gaps between them; hand over a copy of the array");
    }
    all.extent *= dimension.extent;
  }
  if (all.extent > INT32_MAX) refuse("the array has far too many components");
  return all;
}

/// Copies `run` bytes from each place that `dimensions` span, the first dimension fastest.
void gather(const std::byte* from, std::span<const Dimension> dimensions, std::size_t run, std::byte*& to) {
  if (dimensions.empty()) {
    to = std::copy_n(from, run, to);
    return;
  }
  const auto [extent, stride] = dimensions.back();
  for (std::int64_t i = 0; i < extent; ++i) gather(from + i * stride, dimensions.first(dimensions.size() - 1), run, to);
}

/// Unlike a vector's, its bytes are not zeroed first.
std::shared_ptr<std::byte[]> allocate(std::size_t bytes) { return std::shared_ptr<std::byte[]>(new std::byte[bytes]); }

}  // namespace

Box box_from(const std::int64_t* box) {
  required(box, "the box");
  if (std::any_of(box, box + 6, [](std::int64_t value) { return value < -most || value > most; })) {
    refuse("the box lies outside any grid");
  }
  return {{box[0], box[1], box[2]}, {box[3], box[4], box[5]}};
}

MemoryLayout layout_from(const std::int64_t* ghosts, int flags) {
  MemoryLayout layout{.z_fastest = (flags & IDX_Z_FASTEST) != 0,
                      .separate_components = (flags & IDX_SEPARATE_COMPONENTS) != 0};
  if (ghosts == nullptr) return layout;
  if (std::any_of(ghosts, ghosts + 6, [](std::int64_t layers) { return layers < 0 || layers > most; })) {
    refuse("its ghost layers are negative or huge");
  }
  layout.ghosts_below = {ghosts[0], ghosts[1], ghosts[2]};
  layout.ghosts_above = {ghosts[3], ghosts[4], ghosts[5]};
  return layout;
}

std::size_t byte_count(const void* values, std::int64_t length, ScalarType type) {
  if (length < 0 || length > most) refuse("the array's length " + std::to_string(length) + " is negative or huge");
  if (length > 0) required(values, "the array");
  return static_cast<std::size_t>(length) * size_of(type);
}

template <class Byte>
StridedArray<Byte> array_from(Byte* first, ScalarType type, const Shape& shape, const Index3& count,
                              const MemoryLayout& layout) {
  Index3 size{};
  for (int axis = 0; axis < 3; ++axis) size[axis] = layout.ghosts_below[axis] + count[axis] + layout.ghosts_above[axis];
  Dimensions dimensions = dimensions_of(shape, type);
  if (shape.dimensions == 1 && !dimensions.empty()) {
    dimensions = unflatten(dimensions.front(), Box{{}, size}.volume(), layout.separate_components);
  }
  const std::optional<Index3> strides = take_axes(dimensions, size, layout.separate_components);
  if (!strides) {
    refuse("the array's shape is " + shape_text({shape.extents, static_cast<std::size_t>(shape.dimensions)}) +
           ", but the box and its ghost cells need " + shape_text(size) + ", with any components " +
           (layout.separate_components ? "last" : "first"));
  }
  const Dimension components = join(dimensions, type);
  return {.first = required(first, "the array"),
          .type = type,
          .size = size,
          .components = static_cast<int>(components.extent),
          .strides = *strides,
          .component_stride = components.stride,
          .ghosts_below = layout.ghosts_below,
          .ghosts_above = layout.ghosts_above};
}

template StridedArray<std::byte> array_from(std::byte*, ScalarType, const Shape&, const Index3&, const MemoryLayout&);
template StridedArray<const std::byte> array_from(const std::byte*, ScalarType, const Shape&, const Index3&,
                                                  const MemoryLayout&);

Copy detach(std::span<const std::byte>& bytes) {
  const auto copy = allocate(bytes.size());
  std::ranges::copy(bytes, copy.get());
  bytes = {copy.get(), bytes.size()};
  return copy;
}

Copy detach(StridedArray<const std::byte>& array) {
  struct Axis {
    std::int64_t extent;
    std::int64_t* stride;
  };
  std::array<Axis, 4> axes{{{array.components, &array.component_stride}}};
  const std::byte* from = array.first;
  for (int axis = 0; axis < 3; ++axis) {
    from += array.ghosts_below[axis] * array.strides[axis];
    array.size[axis] -= array.ghosts_below[axis] + array.ghosts_above[axis];
    axes[axis + 1] = {array.size[axis], &array.strides[axis]};
  }
  // Components that lie apart stay apart, so that whole rows are copied at once.
  if (std::abs(array.component_stride) > std::abs(array.strides[0])) std::ranges::rotate(axes, axes.begin() + 1);

  auto bytes = static_cast<std::int64_t>(size_of(array.type));
  std::int64_t run = bytes;
  Dimensions apart;
  for (const auto& [extent, stride] : axes) {
    if (apart.empty() && (extent == 1 || *stride == run)) {
      run *= extent;
    } else {
      apart.push_back({extent, *stride});
    }
    *stride = bytes;
    bytes *= extent;
  }
  const auto copy = allocate(bytes);
  std::byte* to = copy.get();
  gather(from, apart, run, to);
  array.first = copy.get();
  array.ghosts_below = array.ghosts_above = {};
  return copy;
}

}  // namespace idx::c
