#include "scene/stage.hpp"

#include <vtkActor.h>
#include <vtkCamera.h>
#include <vtkCullerCollection.h>
#include <vtkLogger.h>
#include <vtkNew.h>
#include <vtkObjectFactory.h>
#include <vtkOutputWindow.h>
#include <vtkPropCollection.h>
#include <vtkProperty.h>
#include <vtkRenderWindow.h>
#include <vtkRenderer.h>
#include <vtkRenderingOpenGLConfigure.h>
#include <vtkUnsignedCharArray.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>
#ifdef VTK_OPENGL_HAS_EGL
#include <vtkEGLRenderWindow.h>
#endif

#include <algorithm>
#include <numbers>
#include <numeric>

#include "idx/error.hpp"
#include "scene/props.hpp"

namespace idx::viewer {
namespace {

/// Libraries never print, and VTK would open a window for its messages. But a message is all that it gives for a
/// texture that does not fit or a shader that does not compile, and it then draws nothing.
class ErrorWatch final : public vtkOutputWindow {
 public:
  static ErrorWatch* New() { VTK_STANDARD_NEW_BODY(ErrorWatch); }

  void DisplayText(const char* /*text*/) override {}
  void DisplayErrorText(const char* /*text*/) override { failed = true; }

  static inline thread_local bool failed = false;
};

[[noreturn]] void refuse_drawing() {
  throw Error(ErrorCode::unsupported,
              "OpenGL failed to load or draw the data; lower the GPU budget, or update the graphics driver");
}

void draw(vtkRenderWindow& window) {
  ErrorWatch::failed = false;
  window.Render();
  if (ErrorWatch::failed) refuse_drawing();
}

vtkSmartPointer<vtkRenderWindow> open_window() {
  vtkOutputWindow::SetInstance(vtkNew<ErrorWatch>());
  vtkLogger::SetStderrVerbosity(vtkLogger::VERBOSITY_OFF);
#ifdef VTK_OPENGL_HAS_EGL
  const vtkSmartPointer<vtkRenderWindow> window = vtkSmartPointer<vtkEGLRenderWindow>::New();
#else
  const auto window = vtkSmartPointer<vtkRenderWindow>::New();
#endif
  window->SetOffScreenRendering(1);
  // The ray caster stops at the depth buffer, which it cannot read when that is multisampled.
  window->SetMultiSamples(0);
  window->SwapBuffersOff();
  window->Initialize();
  if (!window->GetInitialized()) {
    throw Error(ErrorCode::unsupported,
                "there is no usable OpenGL, which volumes need; install a graphics driver with EGL and OpenGL 3.2, or "
                "Mesa, or look at slices");
  }
  return window;
}

void aim(vtkCamera& target, const Exposure& exposure, const Bounds& dataset, const Frame& frame) {
  const Camera& camera = exposure.camera;
  const Vector3 forward = axes_of(camera).forward;
  const Vector3 focal_point = frame.point(camera.focal_point);
  // A parallel camera shows the same from any distance, so it stands clear of the whole dataset.
  const double distance = camera.parallel ? 4 : frame.length(length(camera.focal_point - camera.position));
  const Vector3 eye = focal_point - distance * forward;
  target.SetFocalPoint(focal_point.data());
  target.SetPosition(eye.data());
  target.SetViewUp(camera.up.data());
  target.SetParallelProjection(camera.parallel);
  // A tile is a narrower camera that looks aside, so that its rays are those of the whole picture.
  const QRectF tile = exposure.tile;
  const double half_height = frame.length(picture_height(camera)) / 2 * tile.height() / exposure.viewport.height;
  target.SetParallelScale(half_height);
  target.SetViewAngle(std::atan(half_height / distance) * 360 / std::numbers::pi);
  target.SetWindowCenter((2 * tile.center().x() - exposure.viewport.width) / tile.width(),
                         (exposure.viewport.height - 2 * tile.center().y()) / tile.height());
  Range depths;
  for (int corner = 0; corner < 8; ++corner) {
    const double depth = dot(frame.point(corner_of(dataset, corner)) - eye, forward);
    depths.include({depth, depth});
  }
  target.SetClippingRange(std::max(0.9 * depths.min, 0.02 * distance), 1.1 * std::max(depths.max, distance));
}

/// The slabs from back to front. They lie side by side along one axis, so that order holds for every ray.
std::vector<std::size_t> drawing_order(const std::vector<Texture>& slabs, const Camera& camera) {
  std::vector<std::size_t> order(slabs.size());
  std::iota(order.begin(), order.end(), 0);
  int axis = 0;
  const auto overlap_on = [&](int candidate) {
    for (std::size_t i = 1; i < slabs.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        const Bounds& a = slabs[i].shown;
        const Bounds& b = slabs[j].shown;
        if (a.lo[candidate] < b.hi[candidate] && b.lo[candidate] < a.hi[candidate]) return true;
      }
    }
    return false;
  };
  while (axis < 2 && overlap_on(axis)) ++axis;
  std::ranges::sort(order, std::greater{}, [&](std::size_t i) {
    const Bounds& bounds = slabs[i].shown;
    if (camera.parallel) return axes_of(camera).forward[axis] * bounds.lo[axis];
    return std::max(bounds.lo[axis] - camera.position[axis], camera.position[axis] - bounds.hi[axis]);
  });
  return order;
}

/// Lighting can make a pixel brighter than it is opaque, which a premultiplied image cannot hold. Of the two
/// remedies, one is exact over black and the other over white.
QRgb premultiplied(const std::uint8_t* rgba, bool dark_background) {
  const std::uint8_t alpha = dark_background ? std::max({rgba[0], rgba[1], rgba[2], rgba[3]}) : rgba[3];
  return qRgba(std::min(rgba[0], alpha), std::min(rgba[1], alpha), std::min(rgba[2], alpha), alpha);
}

/// What draws one solid.
struct Cast {
  const Solid* solid = nullptr;
  std::vector<vtkSmartPointer<vtkVolume>> volumes;  ///< One for each slab, and then spare ones.
  std::vector<vtkSmartPointer<vtkActor>> actors;    ///< The surfaces, and then the gaps.
  std::vector<vtkProp*> unloaded;
};

}  // namespace

class Stage::Impl {
 public:
  Impl() : window_(open_window()) {
    renderer_->SetBackground(0, 0, 0);
    renderer_->SetBackgroundAlpha(0);
    renderer_->UseOITOff();
    // Props are drawn in the order of their list, and slabs depend on it.
    renderer_->GetCullers()->RemoveAllItems();
    window_->AddRenderer(renderer_);
  }

  ~Impl() { window_->MakeCurrent(); }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  void set(const std::shared_ptr<const Picture>& picture, const Appearance& appearance,
           const std::vector<Card>& cards) {
    window_->MakeCurrent();
    // The last picture lives until the props have let go of its memory.
    const std::shared_ptr<const Picture> last = std::exchange(picture_, picture);
    const bool recoloured = std::exchange(appearance_, appearance).surface_colours != appearance.surface_colours;
    if (picture->input(Role::colours) != nullptr) set_appearance(*property_, *picture, appearance, frame());
    if (picture != last) {
      set_slabs(fine_, &picture->solid);
      set_slabs(coarse_, picture->whole_solid ? &*picture->whole_solid : nullptr);
    }
    if (picture != last || recoloured) {
      set_meshes(fine_);
      set_meshes(coarse_);
    }
    std::vector<qint64> keys(cards.size());
    std::ranges::transform(cards, keys.begin(), [](const Card& card) { return card.image.cacheKey(); });
    if (keys == std::exchange(card_keys_, keys)) return;
    clear(cards_);
    for (const Card& card : cards) cards_.push_back(added(card_actor(card, frame())));
  }

  bool load_next(Exposure exposure) {
    Cast& cast = exposure.coarse ? coarse_ : fine_;
    if (cast.unloaded.empty()) return false;
    exposure.tile = {0, 0, 1, 1};
    arrange(exposure);
    show_only({cast.unloaded.back()});
    cast.unloaded.pop_back();
    draw(*window_);
    window_->WaitForCompletion();
    return true;
  }

  QImage render(const Exposure& exposure) {
    show_only(arrange(exposure));
    draw(*window_);
    const auto [width, height] = std::pair(exposure.tile.width(), exposure.tile.height());
    const vtkNew<vtkUnsignedCharArray> pixels;
    if (window_->GetRGBACharPixelData(0, 0, width - 1, height - 1, /*front=*/0, pixels) != VTK_OK) refuse_drawing();
    QImage image(width, height, QImage::Format_ARGB32_Premultiplied);
    const std::uint8_t* in = pixels->GetPointer(0);
    for (int row = height - 1; row >= 0; --row) {
      auto* out = reinterpret_cast<QRgb*>(image.scanLine(row));
      for (int column = 0; column < width; ++column, in += 4)
        out[column] = premultiplied(in, appearance_.dark_background);
    }
    return image;
  }

 private:
  Frame frame() const { return Frame(bounds_of(*picture_->description)); }

  template <class Prop>
  vtkSmartPointer<Prop> added(vtkSmartPointer<Prop> prop) {
    renderer_->AddViewProp(prop);
    return prop;
  }

  void clear(std::vector<vtkSmartPointer<vtkActor>>& actors) {
    for (vtkActor* actor : actors) renderer_->RemoveViewProp(actor);
    actors.clear();
  }

  void set_slabs(Cast& cast, const Solid* solid) {
    cast.solid = solid;
    cast.unloaded.clear();
    const std::size_t count = solid != nullptr ? solid->slabs.size() : 0;
    while (cast.volumes.size() < count) cast.volumes.push_back(added(new_volume(*property_)));
    for (std::size_t i = 0; i < cast.volumes.size(); ++i) {
      // Old textures go before new ones come, so that the two never take twice the budget.
      cast.volumes[i]->ReleaseGraphicsResources(window_);
      set_texture(*cast.volumes[i], i < count ? &solid->slabs[i] : nullptr, picture_->request.state.colours().blend,
                  frame());
      if (i < count) cast.unloaded.push_back(cast.volumes[i]);
    }
  }

  void set_meshes(Cast& cast) {
    for (vtkProp* actor : cast.actors) std::erase(cast.unloaded, actor);
    clear(cast.actors);
    if (cast.solid == nullptr) return;
    const Description& description = *picture_->description;
    const Bounds crop = cell_bounds(description, picture_->request.state.crop.value_or(description.box));
    for (const Mesh& mesh : cast.solid->surfaces) {
      cast.actors.push_back(added(surface_actor(mesh, appearance_.surface_colours, crop, frame())));
    }
    for (const Mesh& mesh : cast.solid->gaps) cast.actors.push_back(added(gaps_actor(mesh, frame())));
    cast.unloaded.insert(cast.unloaded.end(), cast.actors.begin(), cast.actors.end());
  }

  /// Sets the window, the camera and the steps, and gives the exposure's props in the order to draw them in.
  std::vector<vtkProp*> arrange(const Exposure& exposure) {
    window_->SetSize(exposure.tile.width(), exposure.tile.height());
    aim(*renderer_->GetActiveCamera(), exposure, bounds_of(*picture_->description), frame());
    const Cast& cast = exposure.coarse ? coarse_ : fine_;
    // Opaque slices would hide most of a volume.
    for (vtkActor* card : cards_) card->GetProperty()->SetOpacity(picture_->input(Role::colours) != nullptr ? 0.4 : 1);
    std::vector<vtkProp*> props(cards_.begin(), cards_.end());
    props.insert(props.end(), cast.actors.begin(), cast.actors.end());
    for (const std::size_t i : drawing_order(cast.solid->slabs, exposure.camera)) {
      set_step(*cast.volumes[i], cast.solid->slabs[i], exposure.step, frame());
      props.push_back(cast.volumes[i]);
    }
    return props;
  }

  /// Removing a prop from the renderer would drop what it has on the GPU, so they are hidden, and moved in the list.
  void show_only(const std::vector<vtkProp*>& props) {
    vtkPropCollection& all = *renderer_->GetViewProps();
    all.InitTraversal();
    while (vtkProp* prop = all.GetNextProp()) prop->SetVisibility(std::ranges::count(props, prop) > 0);
    for (vtkProp* prop : props) {
      all.RemoveItem(prop);
      all.AddItem(prop);
    }
  }

  std::shared_ptr<const Picture> picture_;
  Appearance appearance_;
  vtkSmartPointer<vtkRenderWindow> window_;
  vtkNew<vtkRenderer> renderer_;
  vtkNew<vtkVolumeProperty> property_;
  Cast fine_;
  Cast coarse_;
  std::vector<vtkSmartPointer<vtkActor>> cards_;
  std::vector<qint64> card_keys_;
};

Stage::Stage() : impl_(std::make_unique<Impl>()) {}

Stage::~Stage() = default;

void Stage::set(const std::shared_ptr<const Picture>& picture, const Appearance& appearance,
                const std::vector<Card>& cards) {
  impl_->set(picture, appearance, cards);
}

bool Stage::load_next(const Exposure& exposure) { return impl_->load_next(exposure); }

QImage Stage::render(const Exposure& exposure) { return impl_->render(exposure); }

}  // namespace idx::viewer
