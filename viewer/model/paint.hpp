#pragma once

#include <array>
#include <vector>

#include "model/picture.hpp"

namespace idx::viewer {

/// Resamples bricks into a texture. Samples keep their places at every stride, so features do not move as a picture
/// refines, and neighbours share their boundary samples, so there are no seams.
class Painter {
 public:
  /// Gives the texture its texels, all without a value. The arguments must outlive the painter.
  Painter(Texture& texture, const Picture& picture);

  /// Paints the texels in `region`, which the brick covers, over what was there.
  void paint(const Brick& brick, const Box& region);

 private:
  /// A texel along one axis: the samples on either side, as offsets into the brick, and the weight of the second.
  struct Tap {
    std::int64_t texel;
    std::int64_t below;
    std::int64_t above;
    float weight;

    std::int64_t nearest() const { return weight < 0.5F ? below : above; }
  };

  std::vector<Tap> taps(const Lattice& samples, const Box& region, int axis) const;
  void load(const Brick& brick);
  void paint_row(const std::vector<Tap>& xs, const Tap& y, const Tap& z, BrickState state);

  Texture& texture_;
  const Layer& layer_;
  const Field& field_;
  const ValueScale& scale_;
  Texel no_value_;
  std::array<std::vector<double>, 3> indices_;  ///< Where each texel lies, in samples.
  const Brick* loaded_ = nullptr;
  std::vector<float> fractions_;  ///< Of the loaded brick.
};

}  // namespace idx::viewer
