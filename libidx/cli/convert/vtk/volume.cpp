#include "convert/vtk/volume.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "idx/error.hpp"
#include "idx/space.hpp"

namespace idx::cli {
namespace {

/// A unit step across the other two axes.
Vector3 missing_step(const std::array<Vector3, 3>& steps, int axis) {
  const Vector3 normal = cross(steps[(axis + 1) % 3], steps[(axis + 2) % 3]);
  if (length(normal) == 0) return along(axis);
  return (normal[axis] < 0 ? -1 : 1) * normalized(normal);
}

class VolumeFile final : public GridFile {
 public:
  VolumeFile(const Volume& volume, std::function<void(std::span<std::byte>)> load)
      : bytes_(volume.bytes()), load_(std::move(load)) {
    Variable variable{.field = volume.field, .packing = volume.packing};
    std::array<Vector3, 3> steps{};
    int spatial = 0;
    std::int64_t stride = 1;
    for (const auto& [length, role, step] : volume.axes) {
      const bool of_components = role == Volume::Role::components;
      if (role == Volume::Role::space && spatial < 3) {
        variable.size[spatial] = length;
        steps[spatial] = {step[0], step[1], step[2]};
        strides_[spatial++] = stride;
      } else if (of_components && variable.field.components == 1) {
        variable.field.components = static_cast<int>(length);
        strides_[component_axis] = stride;
      } else if (!of_components && variable.moments.empty()) {
        variable.moments = moments_along(length, volume.first[3], step[3]);
        moment_stride_ = stride;
      } else if (length > 1) {
        throw Error(ErrorCode::unsupported, "it has more axes than three of space, one of time and one of components");
      }
      stride *= length;
    }
    variable.geometry = geometry_from({volume.first[0], volume.first[1], volume.first[2]}, steps, variable.size);
    variables_.push_back(std::move(variable));
  }

  const std::vector<Variable>& variables() const override { return variables_; }

  void read(std::size_t /*variable*/, std::size_t moment, const Box& box, std::span<std::byte> bytes) override {
    if (values_.empty()) {
      std::vector<std::byte> values(bytes_);
      load_(values);
      values_ = std::move(values);
    }
    const Field& field = variables_.front().field;
    gather(&values_.at(moment * moment_stride_ * size_of(field.type)), strides_, field, box, bytes);
  }

 private:
  static std::vector<Moment> moments_along(std::int64_t count, double first, double step) {
    std::vector<Moment> moments(count);
    for (std::int64_t i = 0; step != 0 && i < count; ++i) moments[i].time = first + static_cast<double>(i) * step;
    return moments;
  }

  std::uint64_t bytes_;
  std::function<void(std::span<std::byte>)> load_;
  std::vector<Variable> variables_;
  Strides strides_{0, 0, 0, 1};
  std::int64_t moment_stride_ = 0;
  std::vector<std::byte> values_;
};

}  // namespace

Geometry geometry_from(const Vector3& first, std::array<Vector3, 3> steps, const Index3& size) {
  Geometry geometry;
  std::array<double, 12> map{};
  bool rotated = false;
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] == 1 && length(steps[axis]) == 0) steps[axis] = missing_step(steps, axis);
    geometry.spacing[axis] = length(steps[axis]);
    if (!(geometry.spacing[axis] > 0)) {
      throw Error(ErrorCode::damaged, std::string("it gives no distance between samples along ") + "xyz"[axis]);
    }
    for (int row = 0; row < 3; ++row) {
      // Adding 0 turns -0 into 0.
      map[4 * row + axis] = steps[axis][row] / geometry.spacing[axis] + 0.0;
      rotated = rotated || (row != axis && steps[axis][row] != 0);
    }
  }
  // A grid that is only mirrored keeps the world's numbers in its own frame, but for their signs.
  for (int axis = 0; axis < 3; ++axis) {
    (rotated ? map[4 * axis + 3] : geometry.origin[axis]) = (rotated ? 1 : map[5 * axis]) * first[axis] + 0.0;
  }
  if (rotated || std::min({map[0], map[5], map[10]}) < 0) geometry.to_world = map;
  return geometry;
}

void gather(const std::byte* array, const Strides& strides, const Field& field, const Box& box,
            std::span<std::byte> out) {
  const std::size_t value_bytes = size_of(field.type);
  const bool dense = strides[0] == field.components && strides[component_axis] == 1;
  // A run is a whole row, or else one value.
  const std::size_t run_bytes = dense ? box.size()[0] * field.sample_bytes() : value_bytes;
  const std::int64_t runs = dense ? 1 : box.size()[0] * field.components;
  std::byte* next = out.data();
  for (std::int64_t z = box.lo[2]; z < box.hi[2]; ++z) {
    for (std::int64_t y = box.lo[1]; y < box.hi[1]; ++y) {
      for (std::int64_t run = 0; run < runs; ++run, next += run_bytes) {
        const std::int64_t at = z * strides[2] + y * strides[1] + (box.lo[0] + run / field.components) * strides[0] +
                                run % field.components * strides[component_axis];
        std::memcpy(next, array + at * value_bytes, run_bytes);
      }
    }
  }
}

std::uint64_t Volume::bytes() const {
  auto total = static_cast<std::int64_t>(size_of(field.type));
  for (const Axis& axis : axes) {
    const std::int64_t longest =
        axis.role == Role::components ? std::numeric_limits<int>::max() : std::numeric_limits<std::int64_t>::max();
    if (axis.length < 1 || axis.length > longest || __builtin_mul_overflow(total, axis.length, &total)) {
      throw Error(ErrorCode::damaged, "its header gives an impossible size, " + std::to_string(axis.length));
    }
  }
  return total;
}

std::unique_ptr<GridFile> open_volume(const Volume& volume, std::function<void(std::span<std::byte>)> load) {
  return std::make_unique<VolumeFile>(volume, std::move(load));
}

}  // namespace idx::cli
