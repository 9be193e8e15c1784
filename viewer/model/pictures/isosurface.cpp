#include "model/pictures/isosurface.hpp"

#include <vtkCellArray.h>
#include <vtkFloatArray.h>
#include <vtkFlyingEdges3D.h>
#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>

#include <algorithm>
#include <cmath>

namespace idx::viewer {
namespace {

using Triple = std::array<float, 3>;

bool is_finite(const Triple& triple) { return std::isfinite(triple[0] + triple[1] + triple[2]); }

std::vector<Triple> triples_of(vtkDataArray* array) {
  vtkFloatArray* floats = vtkFloatArray::SafeDownCast(array);
  std::vector<Triple> triples(floats != nullptr ? floats->GetNumberOfTuples() : 0);
  for (vtkIdType i = 0; i < std::ssize(triples); ++i) floats->GetTypedTuple(i, triples[i].data());
  return triples;
}

/// Beside a NaN there is no gradient, so the triangle's own normal stands in.
void mend_normals(Mesh& mesh, const std::array<std::int32_t, 3>& triangle) {
  const auto corner = [&](int i) {
    const Triple& point = mesh.points[triangle[i]];
    return Vector3{point[0], point[1], point[2]};
  };
  for (const std::int32_t point : triangle) {
    if (is_finite(mesh.normals[point])) continue;
    const Vector3 normal = normalized(cross(corner(1) - corner(0), corner(2) - corner(0)));
    std::ranges::transform(normal, mesh.normals[point].begin(), [](double part) { return static_cast<float>(part); });
  }
}

}  // namespace

std::int64_t count_surface_points(const Grid& grid, std::span<const float> field, std::span<const float> levels) {
  std::int64_t points = 0;
  for (const float level : levels) {
    for (const std::int64_t pitch : {std::int64_t{1}, grid.count[0], grid.count[0] * grid.count[1]}) {
      for (std::int64_t i = pitch; i < std::ssize(field); ++i)
        points += (field[i] >= level) != (field[i - pitch] >= level);
    }
  }
  return points;
}

Mesh extract_surface(const Grid& grid, std::span<float> field, std::span<const float> levels) {
  Mesh mesh{.grid = grid};
  if (levels.empty()) return mesh;
  const vtkNew<vtkFloatArray> values;
  values->SetArray(field.data(), std::ssize(field), /*save=*/1);
  const vtkNew<vtkImageData> image;
  image->SetDimensions(static_cast<int>(grid.count[0]), static_cast<int>(grid.count[1]),
                       static_cast<int>(grid.count[2]));
  image->GetPointData()->SetScalars(values);
  const vtkNew<vtkFlyingEdges3D> filter;
  filter->SetInputData(image);
  filter->ComputeScalarsOff();
  filter->ComputeNormalsOn();
  for (int i = 0; i < std::ssize(levels); ++i) filter->SetValue(i, levels[i]);
  filter->Update();
  vtkPolyData& surface = *filter->GetOutput();
  if (surface.GetNumberOfPolys() == 0) return mesh;

  mesh.points = triples_of(surface.GetPoints()->GetData());
  mesh.normals = triples_of(surface.GetPointData()->GetNormals());
  vtkDataArray& corners = *surface.GetPolys()->GetConnectivityArray();
  mesh.triangles.reserve(surface.GetNumberOfPolys());
  for (vtkIdType first = 0; first < corners.GetNumberOfValues(); first += 3) {
    std::array<std::int32_t, 3> triangle{};
    for (int i = 0; i < 3; ++i) triangle[i] = static_cast<std::int32_t>(corners.GetComponent(first + i, 0));
    if (!std::ranges::all_of(triangle, [&](std::int32_t point) { return is_finite(mesh.points[point]); })) continue;
    mend_normals(mesh, triangle);
    mesh.triangles.push_back(triangle);
  }
  for (std::size_t i = 0; i < mesh.points.size(); ++i) {
    if (!is_finite(mesh.points[i])) mesh.points[i] = {};
    if (!is_finite(mesh.normals[i])) mesh.normals[i] = {0, 0, 1};
  }
  return mesh;
}

void colour_surface(Mesh& mesh, std::span<const Texel> texels) {
  const Index3& count = mesh.grid.count;
  mesh.texels.reserve(mesh.points.size());
  for (const Triple& point : mesh.points) {
    // A point lies on an edge of the grid, so it is between two texels.
    const auto texel_at = [&](auto round) {
      const auto index = [&](int axis) {
        return std::min(static_cast<std::int64_t>(round(point[axis])), count[axis] - 1);
      };
      return texels[(index(2) * count[1] + index(1)) * count[0] + index(0)];
    };
    const Texel below = texel_at([](float at) { return std::floor(at); });
    const Texel above = texel_at([](float at) { return std::ceil(at); });
    float weight = 0;
    for (const float at : point) weight = std::max(weight, at - std::floor(at));
    if (std::max(below, above) > texel::full) weight = std::round(weight);
    mesh.texels.push_back(static_cast<Texel>(std::lround(std::lerp(below, above, weight))));
  }
}

}  // namespace idx::viewer
