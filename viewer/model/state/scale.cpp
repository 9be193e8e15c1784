#include "model/state/scale.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace idx::viewer {
namespace {

constexpr double tiniest = std::numeric_limits<double>::denorm_min();

double magnitude_of(const Range& range) { return std::max(std::abs(range.min), std::abs(range.max)); }

int decade_of(double value) { return static_cast<int>(std::floor(std::log10(value) + 1e-9)); }

/// With exponents as people write them: 1e-4 and 1e20.
std::string formatted(double value, std::chars_format format, int decimals) {
  std::array<char, 700> buffer{};
  std::string text(buffer.data(),
                   std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, format, decimals).ptr);
  const std::size_t e = text.find('e');
  if (e == std::string::npos) return text;
  return value == 0 ? "0" : text.substr(0, e + 1) + std::to_string(std::stoi(text.substr(e + 1)));
}

/// In the one notation that suits all multiples of 10^decade up to `largest`.
std::string label_of(double value, int decade, double largest) {
  const int fixed = std::max(0, -decade);
  const int scientific = std::clamp(decade_of(largest) - decade, 0, 16);
  if (formatted(largest, std::chars_format::fixed, fixed).size() <=
      formatted(largest, std::chars_format::scientific, scientific).size() + (decade < 0 ? 0 : 2)) {
    return formatted(value, std::chars_format::fixed, fixed);
  }
  return formatted(value, std::chars_format::scientific, scientific);
}

std::vector<Tick> even_ticks(const Range& range, int most) {
  const double rough = range.max / most - range.min / most;
  const double largest = magnitude_of(range);
  if (!(rough > 100 * tiniest && rough > 1e-15 * largest)) return {};
  for (int decade = decade_of(rough);; ++decade) {
    for (const double leading : {1, 2, 5}) {
      const double step = leading * std::pow(10.0, decade);
      const double first = std::ceil(range.min / step - 1e-9);
      const double count = std::floor(range.max / step + 1e-9) - first + 1;
      if (std::isinf(step)) return {};
      if (count > most) continue;
      std::vector<Tick> ticks;
      for (int i = 0; i < count; ++i) {
        // Adding zero turns -0 into 0.
        const double value = (first + i) * step + 0.0;
        ticks.push_back({value, label_of(value, decade, largest)});
      }
      return ticks;
    }
  }
}

/// The powers of ten from `lo` to `hi`, which are positive, whose exponents are multiples of `every`.
std::vector<Tick> decade_ticks(double lo, double hi, int every) {
  std::vector<Tick> ticks;
  if (!(lo <= hi)) return ticks;
  for (auto decade = static_cast<int>(std::ceil(std::log10(lo) - 1e-9)); decade <= decade_of(hi); ++decade) {
    const double value = std::pow(10.0, decade);
    if (decade % every != 0 || value == 0) continue;
    const bool plain = std::abs(decade) <= 2;
    ticks.push_back({value, plain ? label_of(value, decade, value) : "1e" + std::to_string(decade)});
  }
  return ticks;
}

std::vector<Tick> logarithmic_ticks(const ValueScale& scale, int every) {
  const Range& range = scale.range();
  if (scale.kind() == Scale::log) return decade_ticks(range.min, range.max, every);
  // A power of ten that is nearer to zero than to the next one would crowd it.
  const double least = scale.linear_width() * std::pow(10.0, every - 1);
  std::vector<Tick> ticks = decade_ticks(std::max(least, -range.max), -range.min, every);
  std::ranges::reverse(ticks);
  for (Tick& tick : ticks) tick = {-tick.value, "-" + tick.label};
  if (range.min <= 0 && range.max >= 0) ticks.push_back({0, "0"});
  for (Tick& tick : decade_ticks(std::max(least, range.min), range.max, every)) ticks.push_back(std::move(tick));
  return ticks;
}

}  // namespace

ValueScale::ValueScale(const Range& range, Scale kind, double linear_width) : range_(range), kind_(kind) {
  if (kind == Scale::log && range.min <= 0) {
    range_ = range.max > 0 ? Range{std::max(1e-6 * range.max, tiniest), range.max} : Range{};
  }
  if (range_.empty()) return;
  if (kind == Scale::symmetric_log) {
    width_ = linear_width > 0 ? linear_width : std::max(1e-3 * magnitude_of(range), tiniest);
  }
  // Halving keeps the widest ranges finite, but would round the narrowest away.
  if (kind == Scale::linear && std::isinf(range.max - range.min)) shrink_ = 0.5;
  lo_ = warped(range_.min);
  hi_ = warped(range_.max);
  // Logarithms cannot tell the ends apart, so over this range they are a straight line.
  if (varies() && lo_ == hi_) *this = ValueScale(range_);
}

double ValueScale::warped(double value) const {
  switch (kind_) {
    case Scale::linear: break;
    case Scale::log: return std::log10(value < 0 ? 0 : value);
    case Scale::symmetric_log:
      if (std::abs(value) <= width_) return value / width_;
      return std::copysign(1 + std::log10(std::abs(value)) - std::log10(width_), value);
  }
  return shrink_ * value;
}

bool ValueScale::is_signed() const {
  return range_.min < 0 && range_.max > 0 && std::min(-lo_, hi_) > 0.1 * std::max(-lo_, hi_);
}

double ValueScale::fraction(double value) const {
  if (varies()) return std::clamp((warped(value) - lo_) / (hi_ - lo_), 0.0, 1.0);
  if (std::isnan(value)) return value;
  return value == range_.min ? 0.5 : (value < range_.min ? 0 : 1);
}

double ValueScale::value(double fraction) const {
  if (fraction <= 0 || !varies()) return range_.min;
  if (fraction >= 1) return range_.max;
  const double at = std::lerp(lo_, hi_, fraction);
  switch (kind_) {
    case Scale::linear: break;
    case Scale::log: return std::pow(10, at);
    case Scale::symmetric_log:
      if (std::abs(at) <= 1) return at * width_;
      return std::copysign(std::pow(10, std::abs(at) - 1 + std::log10(width_)), at);
  }
  return at / shrink_;
}

std::vector<Tick> ticks_of(const ValueScale& scale, int most) {
  if (!scale.varies() || most < 1) return {};
  if (scale.kind() != Scale::linear && logarithmic_ticks(scale, 1).size() >= 2) {
    for (const int every : {1, 2, 3, 4, 5, 10, 20, 50, 100, 200, 1000}) {
      std::vector<Tick> ticks = logarithmic_ticks(scale, every);
      if (std::ssize(ticks) <= most) return ticks;
    }
  }
  return even_ticks(scale.range(), most);
}

}  // namespace idx::viewer
