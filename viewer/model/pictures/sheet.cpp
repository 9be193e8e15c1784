#include "model/pictures/sheet.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace idx::viewer {
namespace {

/// Stand-ins from a coarser level are worth seeing, but must not pass for data: every so many diagonals mark them.
constexpr std::int64_t stripe_period = 12;

int channel_count(const Input& input) { return input.rgb ? std::min(input.field.components, 4) : 1; }

Texel code_of(double value, const ValueScale& scale) {
  if (std::isnan(value)) return texel::nan;
  if (value <= 0 && scale.kind() == Scale::log) return texel::not_positive;
  return to_texel(scale.fraction(value));
}

/// The slope at a texel along one side: towards a neighbour across the level, or else the gentler of the two, so that
/// a step in the data draws no line where no level is crossed.
float slope(const float* at, std::int64_t pitch, std::int64_t place, std::int64_t count, float level) {
  const float none = std::numeric_limits<float>::quiet_NaN();
  const float before = place > 0 ? at[-pitch] : none;
  const float after = place + 1 < count ? at[pitch] : none;
  for (const float next : {before, after}) {
    if ((next < level) != (*at < level) && !std::isnan(next)) return std::abs(next - *at);
  }
  return std::fmax(0.0F, std::fmin(std::abs(before - *at), std::abs(after - *at)));
}

/// A texel's distance from a contour is its difference from the level over the gradient. That gives smooth lines at a
/// cost that follows the picture, where tracing them through noisy data could give millions of segments.
std::vector<std::uint8_t> ink_of(const std::vector<float>& field, const std::vector<float>& levels, const Grid& grid,
                                 float width) {
  std::vector<std::uint8_t> ink(field.size());
  if (levels.empty()) return ink;
  const auto [columns, rows, layers] = grid.count;
  for (std::int64_t y = 0; y < rows; ++y) {
    for (std::int64_t x = 0; x < columns; ++x) {
      const float* at = &field[y * columns + x];
      auto level = std::ranges::lower_bound(levels, *at);
      if (level == levels.end() || (level != levels.begin() && *at - level[-1] < *level - *at)) --level;
      const float across = slope(at, 1, x, columns, *level);
      const float upward = slope(at, columns, y, rows, *level);
      const float cover = width / 2 + 0.5F - std::abs(*at - *level) / std::sqrt(across * across + upward * upward);
      if (cover > 0) ink[y * columns + x] = static_cast<std::uint8_t>(255 * std::min(cover, 1.0F));
    }
  }
  return ink;
}

std::vector<std::uint8_t> paint_contours(const Picture& picture, const Feed& feed, const Grid& grid, Status& status) {
  const std::vector<double> values = levels_for(*picture.request.state.layer(LayerKind::contours), feed.input.values);
  const Narrowing narrowed(feed.input.values.range);
  std::vector<float> levels(values.size());
  std::ranges::transform(values, levels.begin(), narrowed);
  std::vector<float> field(grid.size(), std::numeric_limits<float>::quiet_NaN());
  resample(feed, feed.input.quantity.component, Interpolation::linear, grid, [&](const Row& row) {
    std::ranges::transform(row.values, &field[row.first], narrowed);
    note_states(feed, row, status);
  });
  const Viewport& viewport = picture.request.viewport;
  return ink_of(field, levels, grid,
                std::max(1.0F, static_cast<float>(std::min(viewport.width, viewport.height)) / 600));
}

std::vector<std::int8_t> paint_levels(const Feed& feed, const Grid& grid) {
  const int finest = feed.description.bits.finest_level();
  const std::vector<Coverage>& stored = feed.input.values.stored;
  std::vector<std::int8_t> levels(grid.size(), -1);
  for (const Coverage& coverage : stored) {
    const auto level = static_cast<std::int8_t>(std::min(coverage.level, finest));
    rows_within(grid, cell_bounds(feed.description, coverage.box), [&](std::int64_t first, std::int64_t count) {
      for (std::int8_t& texel : std::span(levels).subspan(first, count)) texel = std::max(texel, level);
    });
  }
  return levels;
}

}  // namespace

std::vector<Texel> paint_texels(const Feed& feed, int component, Interpolation interpolation, const Grid& grid,
                                Status& status) {
  std::vector<Texel> texels(grid.size(), texel::nothing);
  resample(feed, component, interpolation, grid, [&](const Row& row) {
    Texel* out = &texels[row.first];
    for (std::size_t i = 0; i < row.values.size(); ++i) out[i] = code_of(row.values[i], feed.input.scale);
    const bool stripes = note_states(feed, row, status);
    const std::int64_t diagonal = row.first % grid.count[0] + row.first / grid.count[0];
    for (std::int64_t i = 0; i < std::ssize(row.states); ++i) {
      const bool striped = stripes && row.states[i] == SampleState::coarser && (diagonal + i) % stripe_period == 0;
      if (striped || row.states[i] == SampleState::never_written) out[i] = texel::never_written;
      if (row.states[i] == SampleState::damaged) out[i] = texel::damaged;
    }
  });
  return texels;
}

std::size_t sheet_texel_bytes(const Picture& picture) {
  return sizeof(Texel) * channel_count(picture.inputs.front()) + (picture.input(Role::contours) != nullptr ? 1 : 0) +
         (picture.request.state.show_resolution ? 1 : 0);
}

Sheet paint_sheet(const Picture& picture, const std::vector<Feed>& feeds, const Grid& grid, Status& status) {
  const State& state = picture.request.state;
  Sheet sheet{.grid = grid};
  for (const Feed& feed : feeds) {
    if (feed.input.role == Role::contours) {
      sheet.ink = paint_contours(picture, feed, grid, status);
      continue;
    }
    for (int channel = 0; channel < channel_count(feed.input); ++channel) {
      const int component = feed.input.rgb ? channel : feed.input.quantity.component;
      sheet.channels.push_back(paint_texels(feed, component, state.interpolation, grid, status));
    }
    if (state.show_resolution) sheet.levels = paint_levels(feed, grid);
  }
  return sheet;
}

}  // namespace idx::viewer
