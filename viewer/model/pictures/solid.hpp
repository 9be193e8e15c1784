#pragma once

#include "model/pictures/layout.hpp"
#include "model/pictures/resample.hpp"

namespace idx::viewer {

/// Paints what the volume's pane shows, slab by slab, and adds what is missing there to the status.
class SolidPainter {
 public:
  /// The arguments must outlive the painter.
  SolidPainter(const Picture& picture, Solid& solid, Status& status);

  std::int64_t texel_bytes() const;

  /// The planner asks for no bricks where nothing is stored, so those places are marked from the step's record.
  void add_unwritten(const Input& input, std::int64_t gap_points);

  void add_texture(const Feed& feed, const Slab& slab, std::int64_t gap_points);

  /// Coarsens the slab until its surface has at most `points`, and takes those from that number. `colours` may be null.
  void add_surface(const Feed& feed, const Feed* colours, Slab& slab, std::int64_t& points, std::int64_t gap_points);

 private:
  /// Absent if the slab lies outside the crop box.
  std::optional<Bounds> shown_part(const Slab& slab) const;

  void add_gaps(Mesh hull);

  const Picture& picture_;
  Solid& solid_;
  Status& status_;
  bool maximum_;
  Texel filler_ = 0;  ///< Where there is no value.
  bool masked_ = false;
  bool unwritten_marked_ = false;
};

}  // namespace idx::viewer
