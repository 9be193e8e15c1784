#pragma once

#include <QImage>
#include <memory>
#include <optional>
#include <string>

#include "scene/stage.hpp"

namespace idx::viewer {

/// The image of the volume's pane. A full frame can take software OpenGL many seconds, so it begins as a draft of few
/// rays, and bands in full quality then replace that. Both are sized by the time that the earlier ones took.
class VolumeView {
 public:
  struct Job {
    std::shared_ptr<const Picture> picture{};
    Appearance appearance{};
    std::vector<Card> cards{};
    Camera camera{};
    Viewport viewport{};
    bool moving = false;
    bool repeatable = false;
  };

  void show(Job job);
  /// Lets go of the picture, and of what it has on the GPU.
  void clear();

  bool settled() const;
  void refine();

  /// Null before the first draft. It may be smaller than the viewport, and is then to be stretched over it.
  const QImage& image() const { return image_; }
  /// What the image was rendered with.
  const Exposure& exposure() const { return exposure_; }
  const std::string& problem() const { return problem_; }

 private:
  Exposure next_exposure() const;
  double surface_seconds() const;
  void render_draft(Exposure exposure);
  int band_rows(int rays_per_row) const;
  void render_band(Exposure exposure);
  /// Any part of the picture, in as many tiles as it needs.
  QImage render(Exposure exposure);

  std::optional<Stage> stage_;
  std::string problem_;
  Job job_;
  bool staged_ = false;
  bool loaded_ = false;  ///< All of the picture's solid is on the GPU.
  bool wants_draft_ = false;
  int next_row_ = 0;
  int rows_left_ = 0;
  QImage image_;
  Exposure exposure_;
  double seconds_per_ray_ = 4e-6;    ///< At first, about what software OpenGL takes.
  double seconds_per_point_ = 2e-6;  ///< Of a surface, likewise.
};

}  // namespace idx::viewer
