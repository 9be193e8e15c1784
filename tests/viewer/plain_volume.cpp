#include "plain_volume.hpp"

#include <vtkCamera.h>
#include <vtkColorTransferFunction.h>
#include <vtkGPUVolumeRayCastMapper.h>
#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkPiecewiseFunction.h>
#include <vtkRenderWindow.h>
#include <vtkRenderer.h>
#include <vtkUnsignedCharArray.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>

#include <QTransform>
#include <cmath>
#include <cstring>

namespace idx::test {

QImage plain_volume(const FormulaPicture& data, const Camera& camera, const viewer::Viewport& viewport) {
  const auto [nx, ny, nz] = data.description.box.size();
  const vtkNew<vtkImageData> image;
  image->SetDimensions(static_cast<int>(nx), static_cast<int>(ny), static_cast<int>(nz));
  image->AllocateScalars(VTK_FLOAT, 1);
  const Bytes samples = evaluate({"f"}, lattice_in(data.description.box), data.formulas.at("f"));
  std::memcpy(image->GetScalarPointer(), samples.data(), samples.size());

  const Range& range = data.values.at("f").range;
  const vtkNew<vtkColorTransferFunction> colour;
  colour->SetColorSpaceToLab();
  colour->AddRGBSegment(range.min, 0, 0, 0, range.max, 1, 1, 1);
  const vtkNew<vtkPiecewiseFunction> opacity;
  for (const auto& point : data.state.colours().opacity) {
    opacity->AddPoint(std::lerp(range.min, range.max, point.fraction), point.opacity);
  }
  const vtkNew<vtkVolume> volume;
  vtkVolumeProperty& property = *volume->GetProperty();
  property.SetColor(colour);
  property.SetScalarOpacity(opacity);
  property.SetScalarOpacityUnitDistance(std::cbrt(nx * ny * nz) / 100);
  property.SetInterpolationTypeToLinear();
  property.ShadeOn();
  property.SetAmbient(0.55);
  property.SetDiffuse(0.55);
  property.SetSpecular(0.2);
  property.SetSpecularPower(30);
  const vtkNew<vtkGPUVolumeRayCastMapper> mapper;
  mapper->SetInputData(image);
  mapper->AutoAdjustSampleDistancesOff();
  mapper->SetSampleDistance(0.4F);
  volume->SetMapper(mapper);

  const vtkNew<vtkRenderer> renderer;
  renderer->SetBackground(1, 1, 1);
  renderer->AddVolume(volume);
  vtkCamera& eye = *renderer->GetActiveCamera();
  eye.SetPosition(camera.position.data());
  eye.SetFocalPoint(camera.focal_point.data());
  eye.SetViewUp(camera.up.data());
  eye.SetViewAngle(camera.view_angle);
  renderer->ResetCameraClippingRange();
  const vtkNew<vtkRenderWindow> window;
  window->SetOffScreenRendering(1);
  window->SetMultiSamples(0);
  window->SetSize(viewport.width, viewport.height);
  window->AddRenderer(renderer);
  window->Render();
  const vtkNew<vtkUnsignedCharArray> pixels;
  window->GetPixelData(0, 0, viewport.width - 1, viewport.height - 1, /*front=*/1, pixels, /*right=*/0);
  const QImage bottom_up(pixels->GetPointer(0), viewport.width, viewport.height, 3 * viewport.width,
                         QImage::Format_RGB888);
  return bottom_up.transformed(QTransform::fromScale(1, -1)).convertToFormat(QImage::Format_RGB32);
}

}  // namespace idx::test
