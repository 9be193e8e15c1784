#include "scene/look.hpp"

#include <algorithm>
#include <cmath>

namespace idx::viewer {
namespace {

constexpr double pattern_period = 9;  ///< In the page's units.

QRgb rgb_of(const Colour& colour) { return qRgb(colour[0], colour[1], colour[2]); }

/// `weight` is that of `over`, up to 255.
QRgb blend(QRgb under, QRgb over, int weight) {
  const auto part = [&](int a, int b) { return (a * (255 - weight) + b * weight + 127) / 255; };
  return qRgb(part(qRed(under), qRed(over)), part(qGreen(under), qGreen(over)), part(qBlue(under), qBlue(over)));
}

int period_for(double unit) { return std::max(4, static_cast<int>(pattern_period * unit)); }

bool is_dot(int column, int row, int period) {
  return std::max(column % period, row % period) < std::max(1, (period + 2) / 5);
}

/// No colour map has a pattern, so what has one cannot pass for data, in print or to any eye.
QRgb patterned(Texel code, QRgb colour, QRgb background, int column, int row, int period) {
  const bool full = code == texel::not_positive ? is_dot(column, row, period) : 3 * ((column + row) % period) < period;
  return full ? colour : blend(background, colour, code == texel::not_positive ? 50 : 90);
}

bool has_pattern(Texel code) { return code >= texel::not_positive && code <= texel::damaged; }

QRgb true_colour(const Sheet& sheet, std::int64_t at, QRgb background) {
  std::array<int, 4> parts{0, 0, 0, 255};
  for (std::size_t channel = 0; channel < sheet.channels.size(); ++channel) {
    if (sheet.channels[channel][at] > texel::full) return rgb_of(colours::nan);
    parts[channel] = (sheet.channels[channel][at] * 255 + texel::full / 2) / texel::full;
  }
  return blend(background, qRgb(parts[0], parts[1], parts[2]), parts[3]);
}

/// Calls `change` with each pixel, its number in the sheet, and its column and row there.
template <class Change>
void change_pixels(QImage& image, const Change& change) {
  for (int row = 0; row < image.height(); ++row) {
    auto* line = reinterpret_cast<QRgb*>(image.scanLine(image.height() - 1 - row));
    for (int column = 0; column < image.width(); ++column) {
      change(line[column], std::int64_t{row} * image.width() + column, column, row);
    }
  }
}

/// Lines are dark on a light map and light on a dark one, except where they would be lost.
void draw_contours(QImage& image, const Sheet& sheet, const ColourMap& colours) {
  const int dark_from = qGray(rgb_of(colours.at(0.5))) > 150 ? 50 : 185;
  change_pixels(image, [&](QRgb& pixel, std::int64_t at, int, int) {
    if (sheet.ink[at] == 0 || pixel == 0) return;
    pixel = blend(pixel, qGray(pixel) > dark_from ? qRgb(16, 16, 20) : qRgb(255, 255, 255), sheet.ink[at]);
  });
}

/// Outlines each level and dots it, which leaves the data its true colours.
void draw_levels(QImage& image, const Sheet& sheet, int finest, double unit) {
  const int width = std::max(1, static_cast<int>(std::lround(1.6 * unit)));
  const int period = period_for(1.3 * unit);
  change_pixels(image, [&](QRgb& pixel, std::int64_t at, int column, int row) {
    const std::int8_t level = sheet.levels[at];
    if (level < 0 || pixel == 0) return;
    const auto other = [&](int x, int y) {
      return !image.rect().contains(x, y) || sheet.levels[std::int64_t{y} * image.width() + x] != level;
    };
    if (is_dot(column, row, period) || other(column - width, row) || other(column + width, row) ||
        other(column, row - width) || other(column, row + width)) {
      pixel = rgb_of(resolution_colour(finest - level));
    }
  });
}

}  // namespace

const Layer& layer_for(const Picture& picture, const State& state, LayerKind kind) {
  const Layer& own = *picture.request.state.layer(kind);
  const Layer* newer = state.layer(kind);
  return newer != nullptr && newer->quantity == own.quantity && newer->coloured_by == own.coloured_by ? *newer : own;
}

ColourMap colour_map_for(const Picture& picture, const State& state, Role role) {
  const LayerKind kind = role == Role::colours ? LayerKind::colours : LayerKind::isosurface;
  return ColourMap(layer_for(picture, state, kind).colouring, picture.input(role)->scale);
}

Colour texel_colour(const ColourMap& colours, Texel texel) {
  switch (texel) {
    case texel::nan: return colours::nan;
    case texel::not_positive: return colours::not_positive;
    case texel::never_written:
    case texel::nothing: return colours::never_written;
    case texel::damaged: return colours::damaged;
    default: return colours.at(static_cast<double>(texel) / texel::full);
  }
}

Colour resolution_colour(int dropped) {
  // Levels go mostly in twos or in threes, and seven colours repeat for neither.
  constexpr std::array<Colour, 7> cycle{
      {{255, 96, 32}, {255, 210, 0}, {0, 200, 120}, {0, 190, 255}, {255, 110, 210}, {170, 220, 40}, {160, 110, 255}}};
  return cycle[dropped % cycle.size()];
}

QImage swatch_of(Texel code, const QSize& size, const Theme& theme, double unit) {
  QImage image(size, QImage::Format_RGB32);
  const QRgb colour = rgb_of(texel_colour(ColourMap(Colouring{}), code));
  change_pixels(image, [&](QRgb& pixel, std::int64_t, int column, int row) {
    pixel = has_pattern(code)
                ? patterned(code, colour, rgb_of(theme.background), column + 1, row + 1, period_for(0.7 * unit))
                : colour;
  });
  return image;
}

QImage image_of(const Picture& picture, const Sheet& sheet, const ColourMap& colours, const Theme& theme, double unit) {
  QImage image(static_cast<int>(sheet.grid.count[0]), static_cast<int>(sheet.grid.count[1]),
               QImage::Format_ARGB32_Premultiplied);
  if (image.isNull()) throw std::bad_alloc();
  std::vector<QRgb> palette(texel::nothing + 1);
  for (Texel code = 0; code < texel::nothing; ++code) palette[code] = rgb_of(texel_colour(colours, code));
  const QRgb background = rgb_of(theme.background);
  const int period = period_for(unit);
  const std::vector<Texel>& codes = sheet.channels.front();
  const bool rgb = sheet.channels.size() > 1;
  change_pixels(image, [&](QRgb& pixel, std::int64_t at, int column, int row) {
    const Texel code = codes[at];
    pixel = rgb && code <= texel::full ? true_colour(sheet, at, background) : palette[code];
    if (has_pattern(code)) pixel = patterned(code, pixel, background, column, row, period);
  });
  if (!sheet.levels.empty()) draw_levels(image, sheet, picture.description->bits.finest_level(), unit);
  if (!sheet.ink.empty()) draw_contours(image, sheet, colours);
  return image;
}

}  // namespace idx::viewer
