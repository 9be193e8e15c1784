#include "convert/vtk/data_set.hpp"

#include <vtkCellData.h>
#include <vtkDataArray.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkMatrix3x3.h>
#include <vtkPointData.h>
#include <vtkRectilinearGrid.h>

#include <algorithm>
#include <utility>

#include "convert/vtk/calls.hpp"
#include "convert/vtk/volume.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

[[noreturn]] void refuse(const std::string& fault) {
  throw Error(ErrorCode::damaged, fault + "; write or copy it again");
}

Extent extent_of(vtkDataSet& data) {
  auto* const image = vtkImageData::SafeDownCast(&data);
  Extent extent{};
  std::copy_n(image ? image->GetExtent() : vtkRectilinearGrid::SafeDownCast(&data)->GetExtent(), 6, extent.begin());
  return extent;
}

/// A flat axis has one layer of cells.
Index3 samples_in(const Extent& extent, Centring centring) {
  Index3 size{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t cells = std::int64_t{extent[2 * axis + 1]} - extent[2 * axis];
    if (cells < 0) refuse("its grid is empty");
    size[axis] = centring == Centring::node ? cells + 1 : std::max<std::int64_t>(cells, 1);
  }
  return size;
}

vtkFieldData& arrays_of(vtkDataSet& data, Centring centring) {
  if (centring == Centring::node) return *data.GetPointData();
  return *data.GetCellData();
}

/// Empty if there is no such array.
std::vector<double> numbers_of(vtkDataArray* array) {
  std::vector<double> numbers(array ? array->GetNumberOfTuples() : 0);
  for (vtkIdType i = 0; i < std::ssize(numbers); ++i) numbers[i] = array->GetComponent(i, 0);
  return numbers;
}

Geometry points_of(vtkImageData& image) {
  const Extent extent = extent_of(image);
  Vector3 first{};
  image.TransformIndexToPhysicalPoint(extent[0], extent[2], extent[4], first.data());
  std::array<Vector3, 3> steps{};
  for (int axis = 0; axis < 3; ++axis) {
    for (int row = 0; row < 3; ++row) {
      steps[axis][row] = image.GetDirectionMatrix()->GetElement(row, axis) * image.GetSpacing()[axis];
    }
  }
  return geometry_from(first, steps, samples_in(extent, Centring::node));
}

Geometry points_of(vtkRectilinearGrid& grid) {
  const Index3 size = samples_in(extent_of(grid), Centring::node);
  const std::array arrays{grid.GetXCoordinates(), grid.GetYCoordinates(), grid.GetZCoordinates()};
  Geometry geometry;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> lines = numbers_of(arrays[axis]);
    if (std::ssize(lines) != size[axis]) refuse(std::string("its ") + "xyz"[axis] + " coordinates do not fit its grid");
    geometry.origin[axis] = lines.front();
    if (lines.size() > 1) geometry.coordinates[axis] = std::move(lines);
  }
  // As `idx read` writes a rotated grid.
  const std::vector<double> map = numbers_of(grid.GetFieldData()->GetArray("to_world"));
  if (map.size() == 12) std::ranges::copy(map, geometry.to_world.emplace().begin());
  return geometry;
}

Geometry geometry_of(vtkDataSet& grid, Centring centring) {
  auto* const image = vtkImageData::SafeDownCast(&grid);
  Geometry geometry = image ? points_of(*image) : points_of(*vtkRectilinearGrid::SafeDownCast(&grid));
  geometry.centring = centring;
  const Index3 points = samples_in(extent_of(grid), Centring::node);
  for (int axis = 0; axis < 3; ++axis) {
    // Flat cells stay in their plane.
    if (centring == Centring::cell && points[axis] == 1) geometry.origin[axis] -= geometry.spacing[axis] / 2;
  }
  return geometry;
}

/// ParaView's name for the time, and VisIt's.
std::vector<Moment> moments_of(vtkDataSet& data) {
  for (const char* name : {"TimeValue", "TIME"}) {
    const std::vector<double> times = numbers_of(data.GetFieldData()->GetArray(name));
    if (times.size() == 1) return {{.time = times.front()}};
  }
  return {};
}

Variable variable_of(vtkAbstractArray& array, const ArrayName& name) {
  const std::optional<ScalarType> type = scalar_type_from_vtk(array.GetDataType());
  const char* const units = array.GetInformation()->Get(vtkDataArray::UNITS_LABEL());
  const bool of_cells = name.centring == Centring::cell;
  return {.field = {name.name, type.value_or(ScalarType::uint8), array.GetNumberOfComponents(), units ? units : ""},
          .path = (of_cells ? "CellData/" : "PointData/") + name.name,
          .axes = of_cells ? "cells" : "points",
          .auxiliary = name.name == "vtkGhostType" || name.name == "vtkGhostLevels" || name.name == "vtkValidPointMask",
          .obstacle = type ? "" : "holds bits or text, not numbers"};
}

class DataSetFile final : public GridFile {
 public:
  DataSetFile(vtkDataSet& grid, vtkDataSet& corner, LoadExtent load) : whole_(extent_of(grid)), load_(std::move(load)) {
    for (const Centring centring : {Centring::node, Centring::cell}) {
      vtkFieldData& arrays = arrays_of(corner, centring);
      for (int i = 0; i < arrays.GetNumberOfArrays(); ++i) {
        names_.push_back({centring, arrays.GetArrayName(i) ? arrays.GetArrayName(i) : ""});
        Variable& variable = variables_.emplace_back(variable_of(*arrays.GetAbstractArray(i), names_.back()));
        // A point and a cell array of one name would pass for one field.
        const Centring other = centring == Centring::node ? Centring::cell : Centring::node;
        if (arrays_of(corner, other).HasArray(variable.field.name.c_str())) variable.field.name = variable.path;
        variable.size = samples_in(whole_, centring);
        variable.geometry = geometry_of(grid, centring);
        variable.moments = moments_of(corner);
      }
    }
  }

  const std::vector<Variable>& variables() const override { return variables_; }

  void read(std::size_t variable, std::size_t /*moment*/, const Box& box, std::span<std::byte> bytes) override {
    const ArrayName& name = names_[variable];
    const Field& field = variables_[variable].field;
    vtkDataSet& data = load_(name, extent_round(box));
    const Extent extent = extent_of(data);
    const Box loaded{{}, samples_in(extent, name.centring)};
    Box part = box;
    for (int axis = 0; axis < 3; ++axis) {
      part.lo[axis] += whole_[2 * axis] - extent[2 * axis];
      part.hi[axis] += whole_[2 * axis] - extent[2 * axis];
    }
    vtkDataArray* const array = arrays_of(data, name.centring).GetArray(name.name.c_str());
    if (!array || !loaded.contains(part) || array->GetNumberOfValues() != loaded.volume() * field.components ||
        scalar_type_from_vtk(array->GetDataType()) != field.type) {
      refuse("its array '" + name.name + "' does not fit its grid");
    }
    const std::int64_t row = loaded.hi[0] * field.components;
    gather(static_cast<const std::byte*>(array->GetVoidPointer(0)), {field.components, row, row * loaded.hi[1], 1},
           field, part, bytes);
  }

 private:
  /// Whole cells, even for points: a reader of pieces finds none for a flat extent.
  Extent extent_round(const Box& box) const {
    Extent extent{};
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t first = whole_[2 * axis];
      const std::int64_t last = std::min<std::int64_t>(first + box.hi[axis], whole_[2 * axis + 1]);
      extent[2 * axis] = static_cast<int>(std::max(first, std::min(first + box.lo[axis], last - 1)));
      extent[2 * axis + 1] = static_cast<int>(last);
    }
    return extent;
  }

  Extent whole_;
  LoadExtent load_;
  std::vector<ArrayName> names_;
  std::vector<Variable> variables_;
};

}  // namespace

std::unique_ptr<GridFile> open_data_set(vtkDataSet& grid, vtkDataSet& corner, LoadExtent load) {
  return std::make_unique<DataSetFile>(grid, corner, std::move(load));
}

}  // namespace idx::cli
