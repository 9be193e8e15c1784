// A Chombo plot file is HDF5, with a group for each level. A level's values are one list: box after box, each with
// its ghost cells, and in a box variable after variable.

#include <algorithm>
#include <cmath>

#include "convert/arrays/hdf5_object.hpp"
#include "convert/plot_file.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

constexpr const char* values_name = "data:datatype=0";

std::int64_t whole(double number) {
  if (!(std::abs(number) <= 0x1p53)) throw Error(ErrorCode::damaged, "a count or an index is out of range");
  return static_cast<std::int64_t>(number);
}

/// The first cell, then the last.
Box box_of(std::span<const double> numbers) {
  std::vector<std::int64_t> first(numbers.size() / 2);
  std::vector<std::int64_t> last(numbers.size() - first.size());
  std::ranges::transform(numbers.first(first.size()), first.begin(), whole);
  std::ranges::transform(numbers.last(last.size()), last.begin(), whole);
  return box_of_cells(first, last);
}

class ChomboFile final : public PlotFile {
 public:
  explicit ChomboFile(const std::string& path) : file_(path) {
    for (std::int64_t i = 0, count = whole(file_.numbers("num_components").front()); i < count; ++i) {
      contents_.variables.push_back(file_.text("component_" + std::to_string(i)));
    }
    for (std::int64_t i = 0, count = whole(file_.numbers("num_levels").front()); i < count; ++i) {
      add_level(file_["level_" + std::to_string(i)]);
    }
    const Hdf5Object coarsest = file_["level_0"];
    if (coarsest[values_name].item_bytes() == sizeof(float)) contents_.type = ScalarType::float32;
    if (file_.has_attribute("iteration")) contents_.iteration = whole(file_.numbers("iteration").front());
    for (const Hdf5Object& place : {coarsest, file_}) {
      if (place.has_attribute("time")) contents_.time = place.numbers("time").front();
    }
    if (!contents_.levels.empty()) find_origin(coarsest);
  }

  const PlotContents& contents() const override { return contents_; }

  PlotPatch read(int level, std::size_t box, const std::vector<int>& variables) override {
    const Stored& stored = stored_[level];
    const std::int64_t count = cells_in(contents_.levels[level].boxes[box], stored.ghosts);
    PlotPatch patch{.layout = {stored.ghosts, stored.ghosts}};
    for (const int variable : variables) {
      stored.values.read({{stored.offsets[box] + variable * count}, {count}}, hdf5::native_type(contents_.type),
                         patch.arrays.emplace_back(count * size_of(contents_.type)));
    }
    return patch;
  }

 private:
  struct Stored {
    Hdf5Object values;
    Index3 ghosts{};
    std::vector<std::int64_t> offsets{};
  };

  static std::int64_t cells_in(Box box, const Index3& ghosts) {
    for (int axis = 0; axis < 3; ++axis) box.hi[axis] += 2 * ghosts[axis];
    return box.volume();
  }

  void add_level(const Hdf5Object& group) {
    const std::vector<double> domain = group.numbers("prob_domain");
    PlotLevel& level = contents_.levels.emplace_back(PlotLevel{box_of(domain)});
    const std::size_t dimensions = domain.size() / 2;
    const std::vector<double> spacing = group.numbers(group.has_attribute("vec_dx") ? "vec_dx" : "dx");
    for (std::size_t axis = 0; axis < dimensions; ++axis)
      level.spacing[axis] = spacing[std::min(axis, spacing.size() - 1)];
    const std::vector<double> boxes = group["boxes"].numbers();
    for (std::size_t at = 0; at + domain.size() <= boxes.size(); at += domain.size()) {
      level.boxes.push_back(box_of(std::span(boxes).subspan(at, domain.size())));
    }

    Stored& stored = stored_.emplace_back(Stored{group[values_name]});
    if (const Hdf5Object attributes = group["data_attributes"]; attributes.has_attribute("outputGhost")) {
      const std::vector<double> ghosts = attributes.numbers("outputGhost");
      for (std::size_t axis = 0; axis < std::min(dimensions, ghosts.size()); ++axis) {
        stored.ghosts[axis] = std::max<std::int64_t>(0, whole(ghosts[axis]));
      }
    }
    std::ranges::transform(group["data:offsets=0"].numbers(), std::back_inserter(stored.offsets), whole);
    check_offsets(level, stored);
  }

  void check_offsets(const PlotLevel& level, const Stored& stored) const {
    const std::vector<std::int64_t>& offsets = stored.offsets;
    const std::int64_t variables = std::max<std::int64_t>(1, std::ssize(contents_.variables));
    bool fits = offsets.size() == level.boxes.size() + 1 && offsets.front() >= 0 &&
                offsets.back() <= stored.values.item_count();
    for (std::size_t i = 0; fits && i < level.boxes.size(); ++i) {
      const std::int64_t values = offsets[i + 1] - offsets[i];
      fits = values % variables == 0 && values / variables == cells_in(level.boxes[i], stored.ghosts);
    }
    if (fits) return;
    throw Error(ErrorCode::damaged, "level " + std::to_string(contents_.levels.size() - 1) +
                                        " does not hold one value of each variable for each cell of its boxes");
  }

  /// Chombo puts the corner of cell 0 at the origin, unless a code says otherwise.
  void find_origin(const Hdf5Object& coarsest) {
    const PlotLevel& level = contents_.levels.front();
    for (int axis = 0; axis < 3; ++axis) {
      contents_.origin[axis] = static_cast<double>(level.domain.lo[axis]) * level.spacing[axis];
    }
    for (const Hdf5Object& place : {coarsest, file_}) {
      if (!place.has_attribute("prob_lo")) continue;
      const std::vector<double> corner = place.numbers("prob_lo");
      std::copy_n(corner.begin(), std::min<std::size_t>(3, corner.size()), contents_.origin.begin());
    }
  }

  Hdf5Object file_;
  PlotContents contents_;
  std::vector<Stored> stored_;
};

}  // namespace

std::unique_ptr<PlotFile> open_chombo(const std::string& path) { return std::make_unique<ChomboFile>(path); }

}  // namespace idx::cli
