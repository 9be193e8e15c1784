#pragma once

#include <QImage>

#include "formula_picture.hpp"

namespace idx::test {

/// All samples of the field "f" in one vtkImageData, rendered by VTK in one go on white, with none of the viewer's
/// code. The data has a spacing of 1, a grey colour map and an opacity of its own.
QImage plain_volume(const FormulaPicture& data, const Camera& camera, const viewer::Viewport& viewport);

}  // namespace idx::test
