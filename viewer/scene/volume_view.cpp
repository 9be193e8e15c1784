#include "scene/volume_view.hpp"

#include <QElapsedTimer>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "idx/error.hpp"

namespace idx::viewer {
namespace {

constexpr double frame_seconds = 0.07;
constexpr int coarsest_draft = 10;  ///< Pixels for each ray, on a side.
constexpr int least_band_rows = 4;
/// A repeatable band has this many rays, and more where each band has to draw the many points of a surface.
constexpr double repeatable_rays = 60'000;
constexpr double rays_per_point = 2;

double seconds_of(const QElapsedTimer& timer) { return 1e-9 * static_cast<double>(timer.nsecsElapsed()); }

/// Whether little of what the second camera sees lies outside what the first did.
bool is_near(const Camera& first, const Camera& second) {
  const double height = picture_height(first);
  return dot(axes_of(first).forward, axes_of(second).forward) > 0.97 && picture_height(second) < 1.2 * height &&
         length(second.focal_point - first.focal_point) < 0.15 * height;
}

/// Whether the second is the first with finer bricks, so that bands of the two may stand side by side.
bool refines(const VolumeView::Job& first, const VolumeView::Job& second) {
  if (!first.picture) return false;
  const State& a = first.picture->request.state;
  const State& b = second.picture->request.state;
  const auto same_values = [](const Input& x, const Input& y) {
    return x.values.generation == y.values.generation && x.scale == y.scale;
  };
  const auto same_plane = [](const Card& x, const Card& y) {
    return dot(x.grid.origin, x.grid.axes[2]) == dot(y.grid.origin, y.grid.axes[2]);
  };
  return first.camera == second.camera && first.viewport == second.viewport && first.appearance == second.appearance &&
         a.source == b.source && a.step == b.step && a.layers == b.layers && a.crop == b.crop &&
         std::ranges::equal(first.picture->inputs, second.picture->inputs, same_values) &&
         std::ranges::equal(first.cards, second.cards, same_plane);
}

void copy_into(QImage& target, const QPoint& at, const QImage& part) {
  QPainter painter(&target);
  painter.setCompositionMode(QPainter::CompositionMode_Source);
  painter.drawImage(at, part);
}

}  // namespace

void VolumeView::show(Job job) {
  // Another picture may fit where the last did not.
  if (stage_ && !problem_.empty() && job.picture != job_.picture) clear();
  const bool same_subject = refines(job_, job);
  const bool same_content = job.picture == job_.picture && job.appearance == job_.appearance &&
                            std::ranges::equal(job.cards, job_.cards, [](const Card& a, const Card& b) {
                              return a.image.cacheKey() == b.image.cacheKey();
                            });
  loaded_ &= job.picture == job_.picture;
  job_ = std::move(job);
  if (same_subject && same_content) return;
  staged_ &= same_content;
  // While bricks keep coming, the bands go on from where they were, and so reach all of the picture in turn.
  wants_draft_ |= !same_subject || job_.moving || image_.height() < job_.viewport.height;
  if (wants_draft_ || job_.repeatable) next_row_ = 0;
  wants_draft_ &= !job_.repeatable;
  rows_left_ = job_.viewport.height;
}

void VolumeView::clear() {
  stage_.reset();
  problem_.clear();
  job_ = {};
  image_ = {};
  staged_ = wants_draft_ = false;
  rows_left_ = 0;
}

bool VolumeView::settled() const { return !problem_.empty() || (!wants_draft_ && (rows_left_ == 0 || job_.moving)); }

double VolumeView::surface_seconds() const {
  return seconds_per_point_ * static_cast<double>(job_.picture->solid.surface_points());
}

Exposure VolumeView::next_exposure() const {
  const Picture& picture = *job_.picture;
  const bool covered = picture.solid.whole || is_near(picture.camera, job_.camera);
  const bool slow = wants_draft_ && (surface_seconds() > frame_seconds || (!loaded_ && picture.solid.loads_slowly()));
  return {.camera = job_.camera, .viewport = job_.viewport, .coarse = picture.whole_solid && (!covered || slow)};
}

void VolumeView::refine() {
  if (settled()) return;
  try {
    QElapsedTimer timer;
    timer.start();
    if (!stage_) stage_.emplace();
    if (!std::exchange(staged_, true)) stage_->set(job_.picture, job_.appearance, job_.cards);
    const Exposure exposure = next_exposure();
    while (stage_->load_next(exposure)) {
      // A draft cannot wait, or a stream of new pictures would keep it from ever being drawn.
      if (!wants_draft_ && seconds_of(timer) > frame_seconds) return;
    }
    loaded_ |= !exposure.coarse;
    if (wants_draft_) {
      render_draft(exposure);
    } else {
      render_band(exposure);
    }
    exposure_ = exposure;
  } catch (const Error& error) {
    problem_ = error.what();
  }
}

QImage VolumeView::render(Exposure exposure) {
  const QRect part = exposure.tile;
  QImage image(part.size(), QImage::Format_ARGB32_Premultiplied);
  QElapsedTimer timer;
  timer.start();
  for (int y = 0; y < part.height(); y += Stage::longest_tile) {
    for (int x = 0; x < part.width(); x += Stage::longest_tile) {
      exposure.tile = QRect(part.x() + x, part.y() + y, Stage::longest_tile, Stage::longest_tile) & part;
      copy_into(image, {x, y}, stage_->render(exposure));
    }
  }
  const double seconds = seconds_of(timer);
  const auto points = static_cast<double>(exposure.coarse ? 0 : job_.picture->solid.surface_points());
  if (points > 0) seconds_per_point_ = std::min(seconds_per_point_, seconds / points);
  // Surfaces cost the same for any number of rays. And one empty band says little about the next.
  const double for_rays = std::max(seconds - seconds_per_point_ * points, 0.1 * seconds);
  const double measured = for_rays * exposure.step / part.width() / part.height();
  seconds_per_ray_ = wants_draft_ ? measured : std::max(measured, 0.7 * seconds_per_ray_);
  return image;
}

void VolumeView::render_draft(Exposure exposure) {
  const auto [width, height] = job_.viewport;
  const double full_seconds = seconds_per_ray_ * width * height;
  if (full_seconds > frame_seconds) {
    exposure.step = 2;
    const double side = std::clamp(std::sqrt(full_seconds / exposure.step / frame_seconds), 1.0, 1.0 * coarsest_draft);
    exposure.viewport = {static_cast<int>(std::ceil(width / side)), static_cast<int>(std::ceil(height / side))};
  }
  exposure.tile = {0, 0, exposure.viewport.width, exposure.viewport.height};
  image_ = render(exposure);
  wants_draft_ = false;
}

int VolumeView::band_rows(int rays_per_row) const {
  const double rays = job_.repeatable
                          ? repeatable_rays + rays_per_point * static_cast<double>(job_.picture->solid.surface_points())
                          : std::max(frame_seconds, surface_seconds()) / seconds_per_ray_;
  return static_cast<int>(std::clamp<double>(rays / rays_per_row, least_band_rows, Stage::longest_tile));
}

void VolumeView::render_band(Exposure exposure) {
  const auto [width, height] = job_.viewport;
  if (image_.size() != QSize(width, height)) {
    image_ = image_.isNull() ? QImage(width, height, QImage::Format_ARGB32_Premultiplied)
                             : image_.scaled(width, height, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
    if (image_.isNull()) throw Error(ErrorCode::unsupported, "the picture does not fit the memory; make it smaller");
  }
  // Without a volume, pixels are cheap, and four for each smooth the edges of surfaces.
  const int fineness = job_.picture->solid.slabs.empty() ? 2 : 1;
  const int rows = std::min({band_rows(width * fineness * fineness), rows_left_, height - next_row_});
  exposure.viewport = {fineness * width, fineness * height};
  exposure.tile = {0, fineness * next_row_, fineness * width, fineness * rows};
  copy_into(image_, {0, next_row_},
            render(exposure).scaled(width, rows, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
  next_row_ = (next_row_ + rows) % height;
  rows_left_ -= rows;
}

}  // namespace idx::viewer
