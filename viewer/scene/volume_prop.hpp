#pragma once

#include <vtkGPUVolumeRayCastMapper.h>
#include <vtkNew.h>
#include <vtkVolume.h>

#include <memory>

#include "scene/colour_map.hpp"
#include "scene/frame.hpp"

class vtkRenderer;
class vtkVolumeProperty;

namespace idx::viewer {

/// Gives the property, which all of a volume's textures share, the picture's colours, opacities and lighting.
void set_appearance(vtkVolumeProperty& property, const Picture& picture, const ColourMap& colours, const Frame& frame);

/// Casts rays through one texture of a volume.
class VolumeProp {
 public:
  VolumeProp(vtkRenderer& renderer, vtkVolumeProperty& property);

  /// Shares the texels, and so keeps them alive. With null, it lets go of them and draws nothing.
  void set(std::shared_ptr<const Texture> texture, const Frame& frame);
  /// A `coarseness` of 1 is the full quality. At n, one ray serves n by n pixels.
  void show(bool visible, int coarseness);

 private:
  std::shared_ptr<const Texture> texture_;
  vtkNew<vtkGPUVolumeRayCastMapper> mapper_;
  vtkNew<vtkVolume> volume_;
  double step_ = 1;
};

}  // namespace idx::viewer
