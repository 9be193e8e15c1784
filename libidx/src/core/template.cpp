#include "idx/template.hpp"

#include <algorithm>
#include <bit>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"

namespace idx {

Template::Template(std::string_view text) : text_(text) {
  const auto refuse = [&](ErrorCode code, const std::string& reason) {
    throw Error(code, "the template " + in_quotes(text) + " " + reason);
  };
  if (text.starts_with('F')) refuse(ErrorCode::unsupported, "is an F template, which libidx does not support");
  if (!text.starts_with('V') || text.find_first_not_of("01234", 1) != std::string_view::npos) {
    refuse(ErrorCode::invalid_argument, "must be V followed by the digits 0, 1 and 2");
  }
  if (text.find_first_of("34") != std::string_view::npos) {
    refuse(ErrorCode::unsupported, "has more than three axes, which libidx does not support");
  }
  if (text.size() > most_digits + 1) {
    refuse(ErrorCode::unsupported, "is past the limit of " + std::to_string(most_digits) + " digits");
  }
  strides_.resize(text.size(), {1, 1, 1});
  for (int level = finest_level(); level > 0; --level) {
    strides_[level - 1] = strides_[level];
    strides_[level - 1][axis(level)] *= 2;
  }
}

Template Template::covering(const Index3& size) {
  // Each turn halves x, y and z in that order, and longer axes start earlier. Ending with z and y leaves whole
  // rows on the two finest levels, which hold three quarters of the samples.
  std::string text = "V";
  for (int left = log2_up(std::ranges::max(size)); left > 0; --left) {
    for (int axis = 0; axis < 3; ++axis) {
      if (log2_up(size[axis]) >= left) text += static_cast<char>('0' + axis);
    }
  }
  return Template(text);
}

Index3 Template::stride(int level) const {
  if (level < 0 || level > finest_level()) {
    throw Error(ErrorCode::invalid_argument, "there is no level " + std::to_string(level) + "; choose one from 0 to " +
                                                 std::to_string(finest_level()));
  }
  return strides_[level];
}

int Template::level_for(const Index3& stride) const {
  const auto includes_multiples = [&](int level, int axis) {
    return stride[axis] >= extent()[axis] || stride[axis] % strides_[level][axis] == 0;
  };
  int level = 0;
  while (!includes_multiples(level, 0) || !includes_multiples(level, 1) || !includes_multiples(level, 2)) ++level;
  return level;
}

std::uint64_t Template::z_address(const Index3& position) const {
  std::uint64_t z = 0;
  for (int level = 1; level <= finest_level(); ++level) {
    z = 2 * z + ((position[axis(level)] & strides_[level][axis(level)]) != 0 ? 1 : 0);
  }
  return z;
}

std::uint64_t Template::hz_address(const Index3& position) const {
  const std::uint64_t z = z_address(position);
  return z == 0 ? 0 : (z | std::uint64_t{1} << finest_level()) >> (std::countr_zero(z) + 1);
}

Index3 Template::position(std::uint64_t hz_address) const {
  Index3 position{};
  const int own_level = static_cast<int>(std::bit_width(hz_address));
  if (own_level > finest_level()) {
    throw Error(ErrorCode::invalid_argument, "the HZ address " + std::to_string(hz_address) + " is past " + text_);
  }
  // The bit of the sample's own level is always set, so the address leaves it out.
  std::uint64_t digits = 2 * hz_address + 1;
  for (int level = own_level; level > 0; --level, digits /= 2) {
    if (digits % 2 == 1) position[axis(level)] += strides_[level][axis(level)];
  }
  return position;
}

}  // namespace idx
