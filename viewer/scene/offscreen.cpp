#include "scene/offscreen.hpp"

#include <vtkNew.h>
#include <vtkOpenGLRenderWindow.h>
#include <vtkRenderingOpenGLConfigure.h>
#include <vtkSmartPointer.h>
#include <vtkTextureObject.h>
#include <vtkUnsignedCharArray.h>
#ifdef VTK_OPENGL_HAS_EGL
#include <vtkEGLRenderWindow.h>
#endif

#include <algorithm>

#include "scene/scene.hpp"

namespace idx::viewer {
namespace {

vtkSmartPointer<vtkRenderWindow> open_window(const Viewport& size) {
#ifdef VTK_OPENGL_HAS_EGL
  const vtkSmartPointer<vtkRenderWindow> window = vtkSmartPointer<vtkEGLRenderWindow>::New();
#else
  const auto window = vtkSmartPointer<vtkRenderWindow>::New();
#endif
  window->SetOffScreenRendering(1);
  window->SetMultiSamples(0);
  window->Initialize();
  if (!window->GetInitialized()) {
    throw Error(ErrorCode::unsupported,
                "there is no usable OpenGL; install a graphics driver with EGL and OpenGL 3.2, or Mesa");
  }
  const int longest = vtkTextureObject::GetMaximumTextureSize(vtkOpenGLRenderWindow::SafeDownCast(window));
  if (std::max(size.width, size.height) > longest) {
    throw Error(ErrorCode::unsupported,
                "this OpenGL draws at most " + std::to_string(longest) + " pixels on a side; choose a smaller --size");
  }
  window->SetSize(size.width, size.height);
  return window;
}

}  // namespace

struct Offscreen::Impl {
  explicit Impl(const Viewport& size) : window(open_window(size)), scene(*window) {}

  vtkSmartPointer<vtkRenderWindow> window;
  Scene scene;
};

Offscreen::Offscreen(const Viewport& size) : impl_(std::make_unique<Impl>(size)) {}

Offscreen::~Offscreen() = default;

std::vector<std::uint8_t> Offscreen::draw(const std::shared_ptr<const Picture>& picture) {
  impl_->scene.draw(picture, picture->request.layer, /*draft=*/false);
  const int width = impl_->window->GetSize()[0];
  const int height = impl_->window->GetSize()[1];
  const vtkNew<vtkUnsignedCharArray> bottom_up;
  impl_->window->GetPixelData(0, 0, width - 1, height - 1, /*front=*/1, bottom_up, /*right=*/0);
  std::vector<std::uint8_t> pixels;
  const vtkIdType row_bytes = 3 * vtkIdType{width};
  pixels.reserve(row_bytes * height);
  for (int row = height - 1; row >= 0; --row) {
    const std::uint8_t* first = bottom_up->GetPointer(row * row_bytes);
    pixels.insert(pixels.end(), first, first + row_bytes);
  }
  return pixels;
}

}  // namespace idx::viewer
