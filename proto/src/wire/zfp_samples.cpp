// zfp keeps its bound only on finite floating-point values of a tame range. So every type is coded as float64
// differences from the middle of its range, the result is decoded again, and whatever is off travels exactly.
#include "wire/zfp_samples.hpp"

#include <zfp.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <memory>
#include <vector>

#include "wire/messages.hpp"
#include "wire/zstd_frames.hpp"

namespace idx::wire {
namespace {

/// zfp's bound is for the worst case, and its errors stay several times below it. Asking for less saves two bits on
/// each value, which is more than the rare misses cost.
constexpr double slack = 4;

/// zfp's view of an array of float64 and of a stream for it.
class Coder {
 public:
  Coder(std::span<double> numbers, const Index3& count) {
    std::array<std::size_t, 3> sizes{};
    std::ranges::copy_if(count, sizes.begin(), [](std::int64_t size) { return size > 1; });
    field_.reset(zfp_field_3d(numbers.data(), zfp_type_double, sizes[0], sizes[1], sizes[2]));
    // A new stream has no limits, so this is room for any stream at all. zfp never checks for the end.
    words_.resize(zfp_stream_maximum_size(zfp_.get(), field_.get()) / sizeof(std::uint64_t) + 1);
    bits_.reset(stream_open(words_.data(), capacity()));
    zfp_stream_set_bit_stream(zfp_.get(), bits_.get());
  }

  /// Empty if zfp cannot describe the array.
  std::string encode(double tolerance) {
    zfp_stream_set_accuracy(zfp_.get(), tolerance);
    zfp_stream_rewind(zfp_.get());
    if (zfp_write_header(zfp_.get(), field_.get(), ZFP_HEADER_FULL) == 0) return {};
    return {reinterpret_cast<const char*>(words_.data()), zfp_compress(zfp_.get(), field_.get())};
  }

  void decode(const std::string& stream) {
    if (stream.size() > capacity()) refuse("a zfp stream is longer than its brick can need");
    std::memcpy(words_.data(), stream.data(), stream.size());
    zfp_stream_rewind(zfp_.get());
    const std::uint64_t expected = zfp_field_metadata(field_.get());
    const bool fits = zfp_read_header(zfp_.get(), field_.get(), ZFP_HEADER_FULL) != 0 &&
                      zfp_field_metadata(field_.get()) == expected &&
                      zfp_stream_maximum_size(zfp_.get(), field_.get()) <= capacity();
    if (!fits || zfp_decompress(zfp_.get(), field_.get()) != stream.size()) {
      refuse("a zfp stream does not hold the expected samples");
    }
  }

 private:
  std::size_t capacity() const { return words_.size() * sizeof(std::uint64_t); }

  std::vector<std::uint64_t> words_;
  std::unique_ptr<zfp_field, decltype(&zfp_field_free)> field_{nullptr, zfp_field_free};
  std::unique_ptr<bitstream, decltype(&stream_close)> bits_{nullptr, stream_close};
  std::unique_ptr<zfp_stream, decltype(&zfp_stream_close)> zfp_{zfp_stream_open(nullptr), zfp_stream_close};
};

template <class T>
T load(std::span<const std::byte> values, std::size_t index) {
  T value;
  std::memcpy(&value, &values[index * sizeof(T)], sizeof(T));
  return value;
}

template <class T>
T nearest(double number) {
  using Limits = std::numeric_limits<T>;
  if (!(number > static_cast<double>(Limits::lowest()))) return Limits::lowest();
  if (number >= static_cast<double>(Limits::max())) return Limits::max();
  return static_cast<T>(Limits::is_integer ? std::round(number) : number);
}

/// Not finite unless both are.
template <class T>
double distance(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<double>(static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b)));
  } else {
    return std::abs(static_cast<double>(a) - static_cast<double>(b));
  }
}

/// Moves the middle of the finite numbers to zero, and gives where it was. The others take their predecessor's
/// value, which costs zfp the least.
double centre(std::span<double> numbers) {
  Range range;
  for (const double number : numbers) {
    if (std::isfinite(number)) range.include({number, number});
  }
  const double offset = range.empty() ? 0 : range.min / 2 + range.max / 2;
  double previous = 0;
  for (double& number : numbers) previous = number = std::isfinite(number) ? number - offset : previous;
  return offset;
}

bool is_marked(std::span<const std::uint8_t> mask, std::size_t index) {
  return (mask[index / 8] >> index % 8 & 1) != 0;
}

void add_exact_values(v1::ZfpSamples& message, std::span<const std::uint8_t> mask, std::span<const std::byte> values,
                      std::size_t width) {
  if (std::ranges::max(mask) == 0) return;
  std::vector<std::byte> exact;
  for (std::size_t i = 0; i * width < values.size(); ++i) {
    if (is_marked(mask, i)) exact.insert(exact.end(), &values[i * width], &values[i * width] + width);
  }
  message.set_exact_mask(pack(std::as_bytes(mask)));
  message.set_exact_values(pack(exact, width));
}

void put_exact_values(const v1::ZfpSamples& message, std::span<std::byte> values, std::size_t width) {
  if (message.exact_mask().empty()) return;
  const std::size_t count = values.size() / width;
  std::vector<std::uint8_t> mask((count + 7) / 8);
  unpack(message.exact_mask(), std::as_writable_bytes(std::span(mask)));
  std::size_t marked = 0;
  for (const std::uint8_t bits : mask) marked += std::popcount(bits);
  std::vector<std::byte> exact(marked * width);
  unpack(message.exact_values(), exact, width);
  for (std::size_t i = 0, next = 0; i < count; ++i) {
    if (is_marked(mask, i)) std::memcpy(&values[i * width], &exact[next++ * width], width);
  }
}

template <class T>
std::optional<Approximation> approximate_as(std::span<const std::byte> values, const Index3& count, int components,
                                            double tolerance) {
  Approximation result;
  std::vector<double> numbers(values.size() / sizeof(T) / components);
  std::vector<std::uint8_t> mask((numbers.size() * components + 7) / 8);
  Coder coder(numbers, count);
  for (int component = 0; component < components; ++component) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      numbers[i] = static_cast<double>(load<T>(values, i * components + component));
    }
    v1::ZfpSamples::Component& coded = *result.samples.add_components();
    const double offset = centre(numbers);
    coded.set_offset(offset);
    coded.set_stream(coder.encode(std::min(slack * tolerance, std::numeric_limits<double>::max())));
    if (coded.stream().empty()) return std::nullopt;
    coder.decode(coded.stream());
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const std::size_t at = i * components + component;
      const double error = distance(load<T>(values, at), nearest<T>(numbers[i] + offset));
      // Strictly less, since the subtraction may have rounded down.
      if (error < tolerance) {
        result.error = std::max(result.error, error);
      } else {
        mask[at / 8] |= 1U << at % 8;
      }
    }
  }
  if (result.error > 0) result.error = std::nextafter(result.error, tolerance);
  add_exact_values(result.samples, mask, values, sizeof(T));
  return result;
}

}  // namespace

std::optional<Approximation> approximate(std::span<const std::byte> values, const Index3& count, const Field& field,
                                         double tolerance) {
  if (!(tolerance > 0) || values.size() <= field.sample_bytes()) return std::nullopt;
  return with_scalar_type(field.type,
                          [&]<class T>(T) { return approximate_as<T>(values, count, field.components, tolerance); });
}

void decode(const v1::ZfpSamples& message, const Index3& count, const Field& field, std::span<std::byte> values) {
  std::vector<double> numbers(values.size() / field.sample_bytes());
  if (numbers.size() < 2 || message.components_size() != field.components) {
    refuse("zfp streams do not fit their brick");
  }
  Coder coder(numbers, count);
  for (int component = 0; component < field.components; ++component) {
    coder.decode(message.components(component).stream());
    const double offset = message.components(component).offset();
    with_scalar_type(field.type, [&]<class T>(T) {
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        const T value = nearest<T>(numbers[i] + offset);
        std::memcpy(&values[(i * field.components + component) * sizeof(T)], &value, sizeof(T));
      }
    });
  }
  put_exact_values(message, values, size_of(field.type));
}

}  // namespace idx::wire
