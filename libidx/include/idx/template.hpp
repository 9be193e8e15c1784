#pragma once

// A plain value with pure functions. What throws says so, and throws ErrorCode::invalid_argument, or unsupported for
// what is valid IDX but past libidx's limits.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "idx/box.hpp"

namespace idx {

/// The order in which the axes are halved, such as V012012. It gives every sample a level and an HZ address.
///
/// Digit 1 supplies the top bit of a sample's Z address, and the last digit the lowest. With V0101, the sample
/// x = 0b10, y = 0b01 has the Z address 0b1001. Its lowest set bit comes from digit 4, so it lies on level 4. The
/// HZ address is the bits above that one behind a leading 1: 0b1100.
class Template {
 public:
  static constexpr int most_digits = 60;

  /// The template of a single sample.
  Template() = default;
  /// Reads "V" followed by the digits 0 (x), 1 (y) and 2 (z). Throws on anything else.
  explicit Template(std::string_view text);

  /// The shortest template that covers `size`, with strides as even as the grid allows on every level. Throws past
  /// most_digits.
  static Template covering(const Index3& size);

  const std::string& text() const { return text_; }
  /// The number of digits. Levels run from 0 to this.
  int finest_level() const { return static_cast<int>(text_.size()) - 1; }
  /// The axis that `level` refines, for 1 <= level <= finest_level().
  int axis(int level) const { return text_[static_cast<std::size_t>(level)] - '0'; }
  /// The power-of-two size that the template spans.
  Index3 extent() const { return strides_.front(); }
  /// The distance between the samples of levels 0 to `level` together. Throws if there is no such level.
  Index3 stride(int level) const;
  /// The lowest level up to which the samples include all multiples of `stride`: what a read at that stride costs.
  int level_for(const Index3& stride) const;

  std::uint64_t z_address(const Index3& position) const;
  std::uint64_t hz_address(const Index3& position) const;
  /// The inverse of hz_address. Throws for an address past the template.
  Index3 position(std::uint64_t hz_address) const;

  bool operator==(const Template& other) const { return text_ == other.text_; }

 private:
  std::string text_ = "V";
  std::vector<Index3> strides_{{1, 1, 1}};
};

}  // namespace idx
