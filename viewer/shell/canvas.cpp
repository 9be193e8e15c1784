#include "shell/canvas.hpp"

#include <QElapsedTimer>
#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "shell/document.hpp"
#include "shell/theme.hpp"

namespace idx::viewer {
namespace {

constexpr double zoom_per_notch = 1.25;
constexpr double zoom_per_height = 20;  ///< Of a drag with the right button.
constexpr int rest_ms = 150;

}  // namespace

void move_slice(State& state, const Description& description, Pane pane, std::int64_t by) {
  const Box& box = description.box;
  if (const std::optional<AxisSlice> slice = state.axis_slice(pane)) {
    state.slices[slice->axis] = std::clamp(slice->index + by, box.lo[slice->axis], box.hi[slice->axis] - 1);
    return;
  }
  const Bounds bounds = bounds_of(description);
  const Vector3 normal = normalized(state.oblique.normal);
  Vector3 across_a_cell{};
  for (int axis = 0; axis < 3; ++axis) across_a_cell[axis] = normal[axis] * bounds.size()[axis] / box.size()[axis];
  const Plane moved{state.oblique.point + by * length(across_a_cell) * normal, state.oblique.normal};
  if (!section_of(bounds, moved).empty()) state.oblique = moved;
}

Canvas::Canvas(Document& document) : document_(document) {
  setObjectName("Canvas");
  setAccessibleName("Picture");
  setMinimumSize(360, 220);
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
  setAttribute(Qt::WA_OpaquePaintEvent);
  refine_timer_.callOnTimeout([this] { refine(); });
  rest_timer_.setSingleShot(true);
  rest_timer_.setInterval(rest_ms);
  rest_timer_.callOnTimeout([this] { refresh(); });
  document.watch([this] { refresh(); });
}

void Canvas::set_tool(Tool tool) {
  tool_ = tool;
  show_cursor();
}

void Canvas::refresh() {
  if (!document_.is_open()) return;
  const State& state = document_.state();
  Showing next{.state = state,
               .pictures = document_.pictures(),
               .page = document_.page(),
               .theme = theme_for(state, theme_is_dark() ? dark_theme : light_theme),
               .moving = (grip_ && grip_->moved) || rest_timer_.isActive(),
               .handles = mouse_ || grip_};
  if (grip_) {
    next.hover = grip_->handle;
  } else if (mouse_) {
    next.hover = handle_at(document_.description(), state, next.page, *mouse_);
  }
  const auto parts = [](const Showing& of) {
    return std::tie(of.state, of.pictures, of.page, of.theme, of.moving, of.handles, of.hover);
  };
  if (parts(next) == parts(showing_)) return;
  showing_ = std::move(next);
  scene_.show(showing_);
  painted_ = false;
  if (!scene_.settled()) refine_timer_.start();
  update();
}

void Canvas::refine() {
  if (scene_.settled() || !document_.is_open()) return refine_timer_.stop();
  QElapsedTimer clock;
  clock.start();
  scene_.refine();
  rendering_nanoseconds_ += clock.nsecsElapsed();
  painted_ = false;
  update();
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const Colour& background = showing_.theme.background;
  painter.fillRect(rect(), QColor(background[0], background[1], background[2]));
  if (!document_.is_open()) return;
  painter.scale(1 / devicePixelRatioF(), 1 / devicePixelRatioF());
  scene_.paint(painter);
  if (!std::exchange(painted_, true)) QMetaObject::invokeMethod(this, changed, Qt::QueuedConnection);
}

bool Canvas::event(QEvent* event) {
  if (event->type() == QEvent::Leave) mouse_.reset();
  if (event->type() == QEvent::Leave || event->type() == QEvent::PaletteChange) {
    refresh();
    changed();
  }
  // Moving to a screen of another density repaints the widget, but does not resize it.
  if (event->type() == QEvent::Resize || event->type() == QEvent::Paint) {
    const QSize pixels = size() * devicePixelRatioF();
    document_.resize({pixels.width(), pixels.height()}, devicePixelRatioF());
  }
  if (event->type() == QEvent::NativeGesture) {
    const auto* gesture = static_cast<QNativeGestureEvent*>(event);
    if (gesture->gestureType() == Qt::ZoomNativeGesture) zoom(1 + gesture->value(), pixel_of(gesture->position()));
  }
  return QWidget::event(event);
}

Pixel Canvas::pixel_of(const QPointF& position) const {
  return {position.x() * devicePixelRatioF() + 0.5, position.y() * devicePixelRatioF() + 0.5};
}

std::optional<Index3> Canvas::sample_under(const Pixel& pixel) const {
  const std::optional<Pane> pane = showing_.page.pane_at(pixel);
  if (!document_.is_open() || !pane || *pane == Pane::volume) return {};
  const Description& description = document_.description();
  return sample_at(description, Projection(description, document_.state(), showing_.page, *pane).position_at(pixel));
}

std::optional<Index3> Canvas::pointed_sample() const { return mouse_ ? sample_under(*mouse_) : std::nullopt; }

Pane Canvas::pointed_slice() const {
  const std::optional<Pane> pane = mouse_ ? showing_.page.pane_at(*mouse_) : std::nullopt;
  return pane && *pane != Pane::volume ? *pane : document_.state().slice_pane;
}

void Canvas::show_cursor() {
  const bool aiming = tool_ != Tool::navigate && pointed_sample();
  setCursor(showing_.hover ? Qt::SizeAllCursor
            : aiming       ? Qt::CrossCursor
            : grip_        ? Qt::ClosedHandCursor
                           : Qt::ArrowCursor);
}

void Canvas::mousePressEvent(QMouseEvent* event) {
  const Pixel at = pixel_of(event->position());
  const std::optional<Pane> pane = showing_.page.pane_at(at);
  if (!document_.is_open() || !pane || grip_) return;
  document_.end_gesture();
  grip_ = Grip{document_.state(), at, *pane, {}, event->button(), event->modifiers().testFlag(Qt::ShiftModifier)};
  if (event->button() != Qt::LeftButton || grip_->shifted) return;
  if (tool_ == Tool::point && *pane != Pane::volume) return pick_point(at);
  grip_->handle = handle_at(document_.description(), document_.state(), showing_.page, at);
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  mouse_ = pixel_of(event->position());
  if (grip_ && document_.is_open()) {
    grip_->moved = true;
    drag(*grip_, *mouse_);
  }
  refresh();
  show_cursor();
  changed();
}

void Canvas::drag(const Grip& grip, const Pixel& to) {
  const Description& description = document_.description();
  const bool plain = grip.button == Qt::LeftButton && !grip.shifted;
  const bool on_slice = grip.pane != Pane::volume;
  if (plain && on_slice && tool_ == Tool::point) return pick_point(to);
  const Projection projection(description, grip.start, showing_.page, grip.pane);
  const auto change = [&](State& state) {
    if (grip.handle) {
      const std::int64_t step = state.step;  // Playback goes on meanwhile.
      state = dragged(description, grip.start, showing_.page, *grip.handle, grip.from, to);
      state.step = step;
    } else if (plain && on_slice && tool_ == Tool::line) {
      state.line = Line{projection.position_at(grip.from), projection.position_at(to)};
    } else if (grip.button == Qt::RightButton) {
      const double factor = std::pow(zoom_per_height, (grip.from.y - to.y) / projection.area().height);
      state.camera(grip.pane) = projection.zoomed(description, factor, grip.from);
    } else {
      state.camera(grip.pane) =
          plain && !on_slice ? projection.orbited(grip.from, to) : projection.panned(grip.from, to);
    }
  };
  document_.edit(change, "drag");
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
  if (!grip_ || event->button() != grip_->button) return;
  grip_.reset();
  document_.end_gesture();
  refresh();
  show_cursor();
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton) pick_point(pixel_of(event->position()));
}

void Canvas::pick_point(const Pixel& at) {
  const std::optional<Index3> sample = sample_under(at);
  if (!sample) return;
  document_.edit([&](State& state) { state.point = sample; }, "point");
  point_picked();
}

void Canvas::zoom(double factor, const Pixel& about) {
  const std::optional<Pane> pane = showing_.page.pane_at(about);
  if (!document_.is_open() || !pane || grip_) return;
  rest_timer_.start();
  const Description& description = document_.description();
  const Camera camera =
      Projection(description, document_.state(), showing_.page, *pane).zoomed(description, factor, about);
  document_.edit([&](State& state) { state.camera(*pane) = camera; }, "zoom");
}

void Canvas::wheelEvent(QWheelEvent* event) {
  constexpr int notch = QWheelEvent::DefaultDeltasPerStep;
  mouse_ = pixel_of(event->position());
  if (event->modifiers() == Qt::NoModifier) {
    return zoom(std::pow(zoom_per_notch, static_cast<double>(event->angleDelta().y()) / notch), *mouse_);
  }
  // Some systems turn the wheel sideways while a modifier is down.
  const std::div_t notches = std::div(wheel_rest_ + event->angleDelta().y() + event->angleDelta().x(), notch);
  wheel_rest_ = notches.rem;
  document_.edit([&](State& state) { move_slice(state, document_.description(), pointed_slice(), notches.quot); },
                 "slice");
}

}  // namespace idx::viewer
