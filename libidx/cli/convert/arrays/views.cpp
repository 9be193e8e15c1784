#include "convert/arrays/views.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

namespace idx::cli {
namespace {

/// The axis of a role, as in an AxisOrder, or -1.
int axis_of(char role) { return role == 'c' ? component_axis : role >= 'x' && role <= 'z' ? role - 'x' : -1; }

/// Whether each moment's samples lie together.
bool time_is_slowest(const Array& array, const std::string& roles) {
  const std::size_t time = roles.find('t');
  return time == std::string::npos || std::ranges::all_of(std::span(array.dimensions).first(time),
                                                          [](const Dimension& one) { return one.length == 1; });
}

class ViewsFile final : public GridFile {
 public:
  ViewsFile(std::unique_ptr<Container> container, std::vector<ArrayView> views)
      : container_(std::move(container)), views_(std::move(views)) {
    for (ArrayView& view : views_) variables_.push_back(std::exchange(view.variable, {}));
  }

  const std::vector<Variable>& variables() const override { return variables_; }

  void read(std::size_t variable, std::size_t moment, const Box& box, std::span<std::byte> bytes) override {
    read_moments(variable, moment, 1, box, bytes);
  }

  void read_moments(std::size_t variable, std::size_t first, std::size_t count, const Box& box,
                    std::span<std::byte> bytes) override {
    const ArrayView& view = views_[variable];
    if (!view.array) {
      for (std::size_t at = 0; at < bytes.size(); at += sizeof(double))
        std::memcpy(&bytes[at], &view.constant, sizeof(double));
      return;
    }
    Slab slab;
    for (const Dimension& dimension : container_->arrays()[*view.array].dimensions) {
      const char role = view.roles[slab.start.size()];
      const int axis = axis_of(role);
      const bool is_space = axis >= 0 && axis != component_axis;
      slab.start.push_back(is_space ? box.lo[axis] : role == 't' ? static_cast<std::int64_t>(first) : 0);
      slab.count.push_back(is_space      ? box.size()[axis]
                           : role == 't' ? static_cast<std::int64_t>(count)
                                         : dimension.length);
    }
    container_->read(*view.array, slab, bytes);
  }

  std::optional<std::uint64_t> offset(std::size_t variable, std::size_t moment) const override {
    const ArrayView& view = views_[variable];
    const auto start = view.array ? container_->offset(*view.array) : std::nullopt;
    if (!start || !time_is_slowest(container_->arrays()[*view.array], view.roles)) return std::nullopt;
    return *start + moment * Box{{}, variables_[variable].size}.volume() * variables_[variable].field.sample_bytes();
  }

 private:
  std::unique_ptr<Container> container_;
  std::vector<ArrayView> views_;
  std::vector<Variable> variables_;
};

}  // namespace

ArrayView view_of(const Array& array, const std::string& roles) {
  ArrayView view{
      {.field = {.type = array.type}, .path = array.path, .obstacle = array.obstacle, .warnings = array.warnings},
      roles};
  Variable& variable = view.variable;
  std::vector<int> fastest_first;
  double components = 1;
  for (std::size_t i = roles.size(); i-- > 0;) {
    const Dimension& dimension = array.dimensions[i];
    const int axis = axis_of(roles[i]);
    if (axis >= 0 && std::ranges::count(fastest_first, axis) == 0) fastest_first.push_back(axis);
    if (axis == component_axis) {
      components *= static_cast<double>(dimension.length);
    } else if (axis >= 0) {
      variable.size[axis] = dimension.length;
      variable.chunk[axis] = dimension.chunk;
    } else if (roles[i] == 't' && time_is_slowest(array, roles)) {
      variable.moments_per_chunk = dimension.chunk;
    }
  }
  for (const int axis : interleaved_x_fastest) {
    if (std::ranges::count(fastest_first, axis) == 0) fastest_first.push_back(axis);
  }
  std::ranges::copy(fastest_first, variable.order.begin());
  variable.field.components = static_cast<int>(std::min<double>(components, std::numeric_limits<int>::max()));
  if (array.count() < 1) variable.obstacle = "holds no samples";
  if (array.count() > 0x1p58) variable.obstacle = "is larger than a dataset can be";
  return view;
}

std::unique_ptr<GridFile> open_views(std::unique_ptr<Container> container, const std::vector<std::string>& axes) {
  auto views = is_openpmd(*container) ? openpmd_views(*container, axes) : conventional_views(*container, axes);
  return std::make_unique<ViewsFile>(std::move(container), std::move(views));
}

}  // namespace idx::cli
