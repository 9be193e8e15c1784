#pragma once

#include <vtkImageActor.h>
#include <vtkNew.h>

#include "scene/colour_map.hpp"
#include "scene/frame.hpp"

class vtkRenderer;

namespace idx::viewer {

/// Draws one texture of a slice.
class SliceProp {
 public:
  explicit SliceProp(vtkRenderer& renderer);

  /// `shift` is in the scene's frame, and keeps two textures of one plane apart.
  void set(const Texture& texture, int axis, const ColourMap& colours, const Frame& frame, const Vector3& shift);
  void set_visible(bool visible) { actor_->SetVisibility(visible); }

 private:
  vtkNew<vtkImageActor> actor_;
};

}  // namespace idx::viewer
