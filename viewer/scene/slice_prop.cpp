#include "scene/slice_prop.hpp"

#include <vtkImageData.h>
#include <vtkImageSliceMapper.h>
#include <vtkRenderer.h>

namespace idx::viewer {

SliceProp::SliceProp(vtkRenderer& renderer) {
  actor_->GetMapper()->BorderOn();
  actor_->ForceOpaqueOn();
  actor_->VisibilityOff();
  renderer.AddViewProp(actor_);
}

void SliceProp::set(const Texture& texture, int axis, const ColourMap& colours, const Frame& frame,
                    const Vector3& shift) {
  const vtkNew<vtkImageData> image;
  const auto [nx, ny, nz] = texture.count;
  image->SetDimensions(static_cast<int>(nx), static_cast<int>(ny), static_cast<int>(nz));
  image->AllocateScalars(VTK_UNSIGNED_CHAR, 3);
  auto* out = static_cast<std::uint8_t*>(image->GetScalarPointer());
  for (const Texel texel : texture.texels) out = std::ranges::copy(colours[texel], out).out;
  actor_->SetInputData(image);
  actor_->SetDisplayExtent(image->GetExtent());
  // The actor guesses the axis from the extent, which goes wrong for a texture that is one texel wide.
  vtkImageSliceMapper::SafeDownCast(actor_->GetMapper())->SetOrientation(axis);
  // VTK combines the actor's place with the camera's in double precision, but not the image's own origin.
  actor_->SetPosition((frame.point(texture.origin) + shift).data());
  actor_->SetScale(frame.vector(texture.spacing).data());
}

}  // namespace idx::viewer
