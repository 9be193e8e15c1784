#include "model/paint.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace idx::viewer {
namespace {

constexpr std::int64_t stripe_period = 14;
constexpr std::int64_t wide_stripe = 4;
/// Coarser samples are worth seeing, but in a sparse dataset they are zeros that must not pass for data.
constexpr std::int64_t thin_stripe = 1;

/// In samples. A texel this near to a sample was meant to lie on it, and missed by rounding.
constexpr double snap = 1e-4;

// NOLINTNEXTLINE(bugprone-incorrect-roundings): fractions are not negative, and lround would be a call for each texel.
Texel to_texel(float fraction) { return static_cast<Texel>(fraction * texel::full + 0.5F); }

float mix(float a, float b, float weight) { return a + weight * (b - a); }

}  // namespace

Painter::Painter(Texture& texture, const Picture& picture)
    : texture_(texture),
      layer_(picture.request.layer),
      field_(picture.description->field(layer_.field)),
      scale_(picture.values.scale),
      // The ray caster interpolates between texels, so a volume cannot have codes that are not fractions.
      no_value_(layer_.mode == Mode::slice ? texel::no_value
                                           : to_texel(static_cast<float>(picture.values.opacity.clear))) {
  const Box& box = picture.description->box;
  for (int axis = 0; axis < 3; ++axis) {
    for (std::int64_t i = 0; i < texture.count[axis]; ++i) {
      const double position = texture.origin[axis] + static_cast<double>(i) * texture.spacing[axis];
      double index = picture.description->geometry.index(axis, position);
      if (std::abs(index - std::round(index)) < snap) index = std::round(index);
      indices_[axis].push_back(
          std::clamp(index, static_cast<double>(box.lo[axis]), static_cast<double>(box.hi[axis] - 1)));
    }
  }
  if (layer_.mode == Mode::slice) indices_[layer_.slice.axis] = {static_cast<double>(layer_.slice.index)};
  texture.texels.assign(Box{{}, texture.count}.volume(), no_value_);
}

std::vector<Painter::Tap> Painter::taps(const Lattice& samples, const Box& region, int axis) const {
  const std::vector<double>& indices = indices_[axis];
  const auto begin = std::ranges::lower_bound(indices, static_cast<double>(region.lo[axis]));
  const auto end = std::ranges::upper_bound(indices, static_cast<double>(region.hi[axis]));
  const std::int64_t pitch = Index3{1, samples.count[0], samples.count[0] * samples.count[1]}[axis];
  std::vector<Tap> result;
  for (auto index = begin; index != end; ++index) {
    const double along =
        (*index - static_cast<double>(samples.first[axis])) / static_cast<double>(samples.stride[axis]);
    const double inside = std::clamp(along, 0.0, static_cast<double>(samples.count[axis] - 1));
    result.push_back({.texel = index - indices.begin(),
                      .below = pitch * static_cast<std::int64_t>(inside),
                      .above = pitch * static_cast<std::int64_t>(std::ceil(inside)),
                      .weight = static_cast<float>(inside - std::floor(inside))});
  }
  return result;
}

void Painter::load(const Brick& brick) {
  if (std::exchange(loaded_, &brick) == &brick) return;
  const std::size_t sample_bytes = field_.sample_bytes();
  // A brick does not say which of its samples are missing, so any that looks like the usual fill value may be.
  const auto missing = [&](const std::byte* sample) {
    return brick.state >= BrickState::never_written &&
           std::all_of(sample, sample + sample_bytes, [](std::byte byte) { return byte == std::byte{0}; });
  };
  fractions_.resize(brick.samples.volume());
  const std::byte* sample = brick.data.data();
  for (float& fraction : fractions_) {
    fraction = missing(sample) ? std::numeric_limits<float>::quiet_NaN()
                               : static_cast<float>(scale_.fraction(value_of(field_, sample, layer_.component)));
    sample += sample_bytes;
  }
}

void Painter::paint_row(const std::vector<Tap>& xs, const Tap& y, const Tap& z, BrickState state) {
  const bool slice = layer_.mode == Mode::slice;
  const bool has_gaps = state >= BrickState::never_written;
  const Texel not_a_number = slice && !has_gaps ? texel::nan : no_value_;
  const float* data = fractions_.data();
  Texel* row = &texture_.texels[(z.texel * texture_.count[1] + y.texel) * texture_.count[0]];
  for (const Tap& x : xs) {
    const auto line = [&](std::int64_t at) { return mix(data[at + x.below], data[at + x.above], x.weight); };
    const auto plane = [&](std::int64_t at) {
      return y.weight == 0 ? line(at + y.below) : mix(line(at + y.below), line(at + y.above), y.weight);
    };
    float fraction = z.weight == 0 ? plane(z.below) : mix(plane(z.below), plane(z.above), z.weight);
    // A NaN takes up its own cell, and does not spread to its neighbours'.
    if (std::isnan(fraction)) fraction = data[x.nearest() + y.nearest() + z.nearest()];
    row[x.texel] = std::isnan(fraction) ? not_a_number : to_texel(fraction);
  }
  if (!slice || state == BrickState::complete) return;
  for (const Tap& x : xs) {
    if ((x.texel + y.texel + z.texel) % stripe_period >= (has_gaps ? wide_stripe : thin_stripe)) continue;
    row[x.texel] = state == BrickState::damaged ? texel::damaged_mark : texel::never_written_mark;
  }
}

void Painter::paint(const Brick& brick, const Box& region) {
  const std::vector<Tap> xs = taps(brick.samples, region, 0);
  const std::vector<Tap> ys = taps(brick.samples, region, 1);
  const std::vector<Tap> zs = taps(brick.samples, region, 2);
  if (xs.empty() || ys.empty() || zs.empty()) return;
  load(brick);
  for (const Tap& z : zs) {
    for (const Tap& y : ys) paint_row(xs, y, z, brick.state);
  }
}

}  // namespace idx::viewer
