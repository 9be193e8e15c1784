#include "scene/volume_prop.hpp"

#include <vtkColorTransferFunction.h>
#include <vtkImageData.h>
#include <vtkPiecewiseFunction.h>
#include <vtkPointData.h>
#include <vtkRenderer.h>
#include <vtkUnsignedShortArray.h>
#include <vtkVolumeProperty.h>

#include <utility>

namespace idx::viewer {
namespace {

constexpr int colour_points = 256;
/// An opacity is that of a layer this thick, as a share of the dataset's mean side. It must not depend on the level.
constexpr double opacity_thickness = 1.0 / 100;
/// A ray takes a step for each texel. But the longest step, in the scene's units, keeps coarse levels smooth, and the
/// most steps through a texture keep one with very flat texels affordable.
constexpr double longest_step = 1.0 / 400;
constexpr double most_steps = 1000;

}  // namespace

void set_appearance(vtkVolumeProperty& property, const Picture& picture, const ColourMap& colours, const Frame& frame) {
  const vtkNew<vtkColorTransferFunction> colour;
  for (int i = 0; i <= colour_points; ++i) {
    const double fraction = static_cast<double>(i) / colour_points;
    const auto [red, green, blue] = to_unit(colours.at_fraction(fraction));
    colour->AddRGBPoint(fraction * texel::full, red, green, blue);
  }
  const vtkNew<vtkPiecewiseFunction> opacity;
  for (const Opacity::Point& point : picture.values.opacity.points) {
    opacity->AddPoint(point.fraction * texel::full, point.opacity);
  }
  property.SetColor(colour);
  property.SetScalarOpacity(opacity);
  const Vector3 size = frame.vector(bounds_of(*picture.description).size());
  property.SetScalarOpacityUnitDistance(opacity_thickness * std::cbrt(size[0] * size[1] * size[2]));
  property.SetInterpolationTypeToLinear();
  property.SetShade(picture.values.scale.varies());
  property.SetAmbient(0.45);
  property.SetDiffuse(0.7);
  property.SetSpecular(0.25);
  property.SetSpecularPower(30);
}

VolumeProp::VolumeProp(vtkRenderer& renderer, vtkVolumeProperty& property) {
  mapper_->AutoAdjustSampleDistancesOff();
  mapper_->CroppingOn();
  volume_->SetMapper(mapper_);
  volume_->SetProperty(&property);
  volume_->VisibilityOff();
  renderer.AddVolume(volume_);
}

void VolumeProp::set(std::shared_ptr<const Texture> texture, const Frame& frame) {
  if (!texture) {
    mapper_->SetInputData(vtkNew<vtkImageData>());
    texture_.reset();
    return;
  }
  const vtkNew<vtkUnsignedShortArray> texels;
  // VTK only reads them, but has no array for constant memory.
  texels->SetArray(const_cast<Texel*>(texture->texels.data()), std::ssize(texture->texels), /*save=*/1);
  const vtkNew<vtkImageData> image;
  const auto [nx, ny, nz] = texture->count;
  image->SetDimensions(static_cast<int>(nx), static_cast<int>(ny), static_cast<int>(nz));
  image->SetOrigin(frame.point(texture->origin).data());
  image->SetSpacing(frame.vector(texture->spacing).data());
  image->GetPointData()->SetScalars(texels);
  mapper_->SetInputData(image);
  mapper_->SetCroppingRegionPlanes(frame.bounds(texture->shown).data());
  step_ = std::max(std::min(frame.length(std::ranges::min(texture->spacing)), longest_step),
                   frame.length(length(texture->shown.size())) / most_steps);
  texture_ = std::move(texture);
}

void VolumeProp::show(bool visible, int coarseness) {
  volume_->SetVisibility(visible && texture_);
  mapper_->SetImageSampleDistance(static_cast<float>(coarseness));
  mapper_->SetSampleDistance(static_cast<float>(std::min(coarseness, 3) * step_));
}

}  // namespace idx::viewer
