#pragma once

// The parts of a solid as VTK draws them. They share the picture's memory, so it must outlive their use.

#include <vtkSmartPointer.h>

#include "scene/frame.hpp"
#include "scene/stage.hpp"

class vtkActor;
class vtkVolume;
class vtkVolumeProperty;

namespace idx::viewer {

/// For the property that all of a volume's textures share.
void set_appearance(vtkVolumeProperty& property, const Picture& picture, const Appearance& appearance,
                    const Frame& frame);

/// A volume can take one texture after another, and keeps its compiled shader.
vtkSmartPointer<vtkVolume> new_volume(vtkVolumeProperty& property);
/// With null, it lets go of its texture.
void set_texture(vtkVolume& volume, const Texture* texture, Blend blend, const Frame& frame);
void set_step(vtkVolume& volume, const Texture& texture, double stretch, const Frame& frame);

/// Without texels the surface has one colour. It is cut off at `bounds`.
vtkSmartPointer<vtkActor> surface_actor(const Mesh& mesh, const ColourMap& colours, const Bounds& bounds,
                                        const Frame& frame);
vtkSmartPointer<vtkActor> gaps_actor(const Mesh& mesh, const Frame& frame);
vtkSmartPointer<vtkActor> card_actor(const Card& card, const Frame& frame);

}  // namespace idx::viewer
