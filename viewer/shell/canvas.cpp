#include "shell/canvas.hpp"

#include <vtkGenericOpenGLRenderWindow.h>
#include <vtkNew.h>

#include <QMouseEvent>
#include <QWheelEvent>
#include <cmath>

#include "scene/legend.hpp"
#include "scene/scene.hpp"

namespace idx::viewer {
namespace {

constexpr double zoom_per_notch = 1.25;
constexpr double zoom_per_height = 20;  ///< Of a drag with the right button.
/// Lets the input that queued up behind a slow frame go before the next one.
constexpr int pause_between_frames_ms = 4;

}  // namespace

Canvas::Canvas(QWidget* parent) : QVTKOpenGLNativeWidget(parent) {
  const vtkNew<vtkGenericOpenGLRenderWindow> window;
  setRenderWindow(window);
  scene_ = std::make_unique<Scene>(*window);
  setMinimumSize(240, 180);
  draw_timer_.setSingleShot(true);
  draw_timer_.setInterval(pause_between_frames_ms);
  connect(&draw_timer_, &QTimer::timeout, this, &Canvas::draw);
  connect(this, &Canvas::resized, &draw_timer_, qOverload<>(&QTimer::start));
}

Canvas::~Canvas() = default;

void Canvas::draw_soon(std::shared_ptr<const Picture> picture, const Layer& layer, bool draft) {
  if (!picture || (picture == picture_ && layer == layer_ && draft == draft_)) return;
  picture_ = std::move(picture);
  layer_ = layer;
  draft_ = draft;
  if (!draw_timer_.isActive()) draw_timer_.start();
}

void Canvas::draw() {
  if (!picture_) return;
  scene_->draw(picture_, layer_, draft_);
  emit drawn(picture_, layer_, draft_);
}

Viewport Canvas::viewport() const {
  // At a fractional scale, only VTK knows how it has rounded.
  const int* pixels = renderWindow()->GetSize();
  return data_viewport({pixels[0], pixels[1]});
}

QPointF Canvas::place_of(const QPointF& position) const {
  const Viewport shown = viewport();
  const QPointF pixel = QPointF(position.x(), height() - position.y()) * devicePixelRatioF();
  return (pixel - QPointF(shown.width, shown.height) / 2) / shown.height;
}

bool Canvas::event(QEvent* event) {
  // The state owns the camera, so VTK's interactor must not see the input and move it too.
  // NOLINTNEXTLINE(bugprone-parent-virtual-call)
  return event->isInputEvent() ? QOpenGLWidget::event(event) : QVTKOpenGLNativeWidget::event(event);
}

void Canvas::mousePressEvent(QMouseEvent* event) { grip_ = place_of(event->position()); }

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  if (!grip_) return;
  const QPointF place = place_of(event->position());
  const QPointF move = place - std::exchange(*grip_, place);
  if (event->buttons().testFlag(Qt::RightButton)) {
    emit zoomed(std::pow(zoom_per_height, move.y()), 0, 0);
  } else {
    emit dragged(move.x(), move.y(), event->buttons() == Qt::LeftButton && event->modifiers() == Qt::NoModifier);
  }
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
  if (event->buttons() != Qt::NoButton) return;
  grip_.reset();
  emit released();
}

void Canvas::wheelEvent(QWheelEvent* event) {
  const QPointF place = place_of(event->position());
  const double notches = event->angleDelta().y() / static_cast<double>(QWheelEvent::DefaultDeltasPerStep);
  emit zoomed(std::pow(zoom_per_notch, notches), place.x(), place.y());
}

}  // namespace idx::viewer
