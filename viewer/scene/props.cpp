#include "scene/props.hpp"

#include <vtkActor.h>
#include <vtkCellArray.h>
#include <vtkColorTransferFunction.h>
#include <vtkFloatArray.h>
#include <vtkGPUVolumeRayCastMapper.h>
#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkPiecewiseFunction.h>
#include <vtkPlane.h>
#include <vtkPlaneSource.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkPolyDataMapper.h>
#include <vtkProperty.h>
#include <vtkTexture.h>
#include <vtkTypeInt32Array.h>
#include <vtkUnsignedCharArray.h>
#include <vtkUnsignedShortArray.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>

#include <cstring>

#include "scene/look.hpp"

namespace idx::viewer {
namespace {

constexpr int colour_points = 240;
/// An opacity is that of a layer this thick, as a share of the data's mean side. It must not depend on the level.
constexpr double opacity_thickness = 1.0 / 100;
/// A ray takes two steps for each texel. But the longest step, in the scene's units, keeps coarse levels smooth, and
/// the most steps through a texture keep one with very flat texels affordable.
constexpr double longest_step = 1.0 / 400;
constexpr double most_steps = 1000;

/// VTK only reads the values, but has no array for constant memory.
template <class Array, class Value>
vtkSmartPointer<Array> borrowed(const Value* values, std::size_t tuples, int components = 1) {
  const auto array = vtkSmartPointer<Array>::New();
  array->SetNumberOfComponents(components);
  array->SetArray(const_cast<Value*>(values), static_cast<vtkIdType>(tuples) * components, /*save=*/1);
  return array;
}

vtkSmartPointer<vtkImageData> image_on(const Grid& grid, vtkDataArray* values, const Frame& frame) {
  const auto image = vtkSmartPointer<vtkImageData>::New();
  image->SetDimensions(static_cast<int>(grid.count[0]), static_cast<int>(grid.count[1]),
                       static_cast<int>(grid.count[2]));
  image->SetOrigin(frame.point(grid.origin).data());
  image->SetSpacing(frame.vector(grid.spacing).data());
  image->GetPointData()->SetScalars(values);
  return image;
}

vtkGPUVolumeRayCastMapper& mapper_of(vtkVolume& volume) {
  return *vtkGPUVolumeRayCastMapper::SafeDownCast(volume.GetMapper());
}

/// A small region of a vast and otherwise empty dataset would be all but invisible by the measure of the dataset.
Bounds bounds_of_data(const Picture& picture) {
  const std::vector<Coverage>& stored = picture.input(Role::colours)->values.stored;
  Box box = stored.empty() ? picture.description->box : stored.front().box;
  for (const Coverage& coverage : stored) box = enclose(box, coverage.box);
  return cell_bounds(*picture.description, box);
}

template <class ColourOf>
vtkSmartPointer<vtkActor> mesh_actor(const Mesh& mesh, const Frame& frame, int colour_parts,
                                     const ColourOf& colour_of) {
  const vtkNew<vtkPoints> points;
  points->SetData(borrowed<vtkFloatArray>(mesh.points.front().data(), mesh.points.size(), 3));
  const vtkNew<vtkCellArray> triangles;
  triangles->SetData(3, borrowed<vtkTypeInt32Array>(mesh.triangles.front().data(), 3 * mesh.triangles.size()));
  const vtkNew<vtkPolyData> data;
  data->SetPoints(points);
  data->SetPolys(triangles);
  if (!mesh.normals.empty()) {
    data->GetPointData()->SetNormals(borrowed<vtkFloatArray>(mesh.normals.front().data(), mesh.normals.size(), 3));
  }
  const vtkNew<vtkUnsignedCharArray> colours;
  colours->SetNumberOfComponents(colour_parts);
  colours->SetNumberOfTuples(std::ssize(mesh.texels));
  for (vtkIdType i = 0; i < std::ssize(mesh.texels); ++i) colours->SetTypedTuple(i, colour_of(mesh.texels[i]).data());
  if (!mesh.texels.empty()) data->GetPointData()->SetScalars(colours);
  const vtkNew<vtkPolyDataMapper> mapper;
  mapper->SetInputData(data);
  const auto actor = vtkSmartPointer<vtkActor>::New();
  actor->SetMapper(mapper);
  // VTK combines the actor's place with the camera's in double precision, so a close view stays steady.
  actor->SetPosition(frame.point(mesh.grid.origin).data());
  actor->SetScale(frame.vector(mesh.grid.spacing).data());
  return actor;
}

}  // namespace

void set_appearance(vtkVolumeProperty& property, const Picture& picture, const Appearance& appearance,
                    const Frame& frame) {
  const vtkNew<vtkColorTransferFunction> colour;
  for (int texel = 0; texel <= texel::full; texel += texel::full / colour_points) {
    const auto [red, green, blue] = texel_colour(appearance.volume_colours, texel);
    colour->AddRGBPoint(texel, red / 255.0, green / 255.0, blue / 255.0);
  }
  const bool maximum = picture.request.state.colours().blend == Blend::maximum;
  const vtkNew<vtkPiecewiseFunction> opacity;
  opacity->AllowDuplicateScalarsOn();
  if (maximum) {
    opacity->AddSegment(0, 0, 1, 1);
  } else {
    for (const OpacityPoint& point : appearance.opacity) opacity->AddPoint(point.fraction * texel::full, point.opacity);
  }
  property.SetColor(colour);
  property.SetScalarOpacity(opacity);
  const Vector3 size = frame.vector(bounds_of_data(picture).size());
  property.SetScalarOpacityUnitDistance(opacity_thickness * std::cbrt(size[0] * size[1] * size[2]));
  property.SetInterpolationTypeToLinear();
  // Constant data has no gradient to be lit by.
  property.SetShade(appearance.lighting && !maximum && picture.input(Role::colours)->scale.varies());
  property.SetAmbient(0.55);
  property.SetDiffuse(0.55);
  property.SetSpecular(0.2);
  property.SetSpecularPower(30);
}

vtkSmartPointer<vtkVolume> new_volume(vtkVolumeProperty& property) {
  const vtkNew<vtkGPUVolumeRayCastMapper> mapper;
  mapper->AutoAdjustSampleDistancesOff();
  mapper->SetMaskTypeToBinary();
  mapper->CroppingOn();
  const auto volume = vtkSmartPointer<vtkVolume>::New();
  volume->SetMapper(mapper);
  volume->SetProperty(&property);
  return volume;
}

void set_texture(vtkVolume& volume, const Texture* texture, Blend blend, const Frame& frame) {
  vtkGPUVolumeRayCastMapper& mapper = mapper_of(volume);
  mapper.SetMaskInput(nullptr);
  if (texture == nullptr) return mapper.SetInputData(vtkNew<vtkImageData>());
  const Grid& grid = texture->grid;
  mapper.SetInputData(image_on(grid, borrowed<vtkUnsignedShortArray>(texture->texels.data(), grid.size()), frame));
  if (!texture->mask.empty()) {
    mapper.SetMaskInput(image_on(grid, borrowed<vtkUnsignedCharArray>(texture->mask.data(), grid.size()), frame));
  }
  mapper.SetCroppingRegionPlanes(frame.bounds(texture->shown).data());
  mapper.SetBlendMode(blend == Blend::maximum ? vtkVolumeMapper::MAXIMUM_INTENSITY_BLEND
                                              : vtkVolumeMapper::COMPOSITE_BLEND);
}

void set_step(vtkVolume& volume, const Texture& texture, double stretch, const Frame& frame) {
  const double step = std::max(std::min(frame.length(std::ranges::min(texture.grid.spacing)) / 2, longest_step),
                               frame.length(length(texture.shown.size())) / most_steps);
  mapper_of(volume).SetSampleDistance(static_cast<float>(stretch * step));
}

vtkSmartPointer<vtkActor> surface_actor(const Mesh& mesh, const ColourMap& colours, const Bounds& bounds,
                                        const Frame& frame) {
  const auto actor = mesh_actor(mesh, frame, 3, [&](Texel texel) { return texel_colour(colours, texel); });
  for (int axis = 0; axis < 3; ++axis) {
    for (const double side : {1, -1}) {
      const vtkNew<vtkPlane> face;
      face->SetOrigin(frame.point(side > 0 ? bounds.lo : bounds.hi).data());
      face->SetNormal((side * along(axis)).data());
      actor->GetMapper()->AddClippingPlane(face);
    }
  }
  vtkProperty& property = *actor->GetProperty();
  property.SetColor(colours::surface[0] / 255.0, colours::surface[1] / 255.0, colours::surface[2] / 255.0);
  property.SetAmbient(0.42);
  property.SetDiffuse(0.62);
  property.SetSpecularColor(1, 1, 1);
  property.SetSpecular(0.15);
  property.SetSpecularPower(40);
  return actor;
}

vtkSmartPointer<vtkActor> gaps_actor(const Mesh& mesh, const Frame& frame) {
  const auto actor = mesh_actor(mesh, frame, 4, [](Texel code) {
    const Colour& colour =
        code == texel::damaged ? colours::damaged : (code == texel::nan ? colours::nan : colours::never_written);
    // Most of a sparse dataset was never written, and its hull must not veil the rest.
    const std::uint8_t alpha = code == texel::never_written ? 45 : 110;
    return std::array{colour[0], colour[1], colour[2], alpha};
  });
  actor->GetProperty()->SetAmbient(0.6);
  actor->GetProperty()->SetDiffuse(0.4);
  return actor;
}

vtkSmartPointer<vtkActor> card_actor(const Card& card, const Frame& frame) {
  const QImage rgb = card.image.convertToFormat(QImage::Format_RGB888);
  const vtkNew<vtkImageData> image;
  image->SetDimensions(rgb.width(), rgb.height(), 1);
  image->AllocateScalars(VTK_UNSIGNED_CHAR, 3);
  for (int row = 0; row < rgb.height(); ++row) {
    std::memcpy(image->GetScalarPointer(0, row, 0), rgb.scanLine(rgb.height() - 1 - row), 3 * rgb.width());
  }
  const vtkNew<vtkTexture> texture;
  texture->SetInputData(image);
  texture->InterpolateOn();
  texture->SetWrap(vtkTexture::ClampToEdge);
  const vtkNew<vtkPlaneSource> plane;
  plane->SetOrigin(frame.point(card.grid.position(-0.5, -0.5)).data());
  plane->SetPoint1(frame.point(card.grid.position(rgb.width() - 0.5, -0.5)).data());
  plane->SetPoint2(frame.point(card.grid.position(-0.5, rgb.height() - 0.5)).data());
  const vtkNew<vtkPolyDataMapper> mapper;
  mapper->SetInputConnection(plane->GetOutputPort());
  const auto actor = vtkSmartPointer<vtkActor>::New();
  actor->SetMapper(mapper);
  actor->SetTexture(texture);
  actor->GetProperty()->LightingOff();
  return actor;
}

}  // namespace idx::viewer
