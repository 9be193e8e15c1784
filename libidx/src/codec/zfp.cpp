#include "codec/zfp.hpp"

#include <zfp.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <new>
#include <optional>
#include <vector>

#include "core/text.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

template <class T, class Free>
std::unique_ptr<T, Free*> own(T* pointer, Free* free) {
  if (pointer == nullptr) throw std::bad_alloc();
  return {pointer, free};
}

zfp_type type_for(ScalarType type) {
  switch (type) {
    case ScalarType::float32: return zfp_type_float;
    case ScalarType::float64: return zfp_type_double;
    case ScalarType::int32: return zfp_type_int32;
    case ScalarType::int64: return zfp_type_int64;
    default: throw Error(ErrorCode::unsupported, "zfp cannot hold " + std::string(to_string(type)));
  }
}

/// How one half of "zfp-ENC-DEC" sets up the codec.
struct Mode {
  enum class Kind : std::uint8_t { reversible, precision, accuracy };
  Kind kind = Kind::reversible;
  double value = 0;

  bool operator==(const Mode&) const = default;
};

std::optional<Mode> parse_mode(std::string_view text) {
  if (text == "reversible") return Mode{};
  const std::string_view number = text.substr(text.find('=') + 1);
  const bool bare = number.size() == text.size();
  if (bare ? number.find('.') != std::string_view::npos : text.starts_with("accuracy=")) {
    const auto accuracy = parse_real(number);
    if (accuracy && std::isfinite(*accuracy)) return Mode{Mode::Kind::accuracy, *accuracy};
  } else if (bare || text.starts_with("precision=")) {
    // zfp takes 0, and anything above its maximum, for the maximum.
    const auto bits = parse_integer(number);
    if (bits) return Mode{Mode::Kind::precision, static_cast<double>(std::min<std::int64_t>(*bits, ZFP_MAX_PREC))};
  }
  return std::nullopt;
}

/// The encoder's mode and the decoder's. A minus sign always separates, so there are no negative exponents.
std::array<std::optional<Mode>, 2> parse_modes(std::string_view compression) {
  const auto parts = split(compression == "zfp" ? "zfp-reversible-64" : compression, '-');
  if (parts.size() != 3 || parts[0] != "zfp") return {};
  return {parse_mode(parts[1]), parse_mode(parts[2])};
}

/// Only the encoder's mode says how the stream was made.
void set_mode(zfp_stream* zfp, std::string_view compression) {
  const auto mode = parse_modes(compression)[0];
  if (!mode) {
    throw Error(ErrorCode::unsupported, "its blocks are zfp, but default_compression " + in_quotes(compression) +
                                            " names no zfp mode that libidx knows");
  }
  switch (mode->kind) {
    case Mode::Kind::reversible: zfp_stream_set_reversible(zfp); break;
    case Mode::Kind::precision: zfp_stream_set_precision(zfp, static_cast<unsigned>(mode->value)); break;
    case Mode::Kind::accuracy: zfp_stream_set_accuracy(zfp, mode->value); break;
  }
}

/// zfp never checks where its input ends, so it gets a copy that is as long as any stream can be. Returns the
/// bytes that it used.
std::size_t decode(zfp_stream* zfp, zfp_field* field, std::span<const std::byte> stream) {
  std::vector<std::uint64_t> padded((std::max(stream.size(), zfp_stream_maximum_size(zfp, field)) + 64) / 8);
  std::ranges::copy(stream, std::as_writable_bytes(std::span(padded)).begin());
  const auto bits = own(stream_open(padded.data(), 8 * padded.size()), stream_close);
  zfp_stream_set_bit_stream(zfp, bits.get());
  zfp_stream_rewind(zfp);
  return zfp_decompress(zfp, field);
}

}  // namespace

bool openvisus_decodes(std::string_view compression) {
  const auto [encoder, decoder] = parse_modes(compression);
  return encoder && encoder == decoder;
}

void decode_zfp_block(std::string_view compression, const Field& field, const Index3& shape, int axes,
                      std::span<const std::byte> stream, std::span<std::byte> values) {
  if (field.components != 1) throw Error(ErrorCode::unsupported, "libidx does not support zfp blocks of vectors");
  const zfp_type type = type_for(field.type);
  const auto array = own(axes == 2 ? zfp_field_2d(values.data(), type, shape[0], shape[1])
                                   : zfp_field_3d(values.data(), type, shape[0], shape[1], shape[2]),
                         zfp_field_free);
  const auto zfp = own(zfp_stream_open(nullptr), zfp_stream_close);
  set_mode(zfp.get(), compression);
  // Builds of zfp differ in their word size, so only whole 64-bit words count.
  const std::size_t used = decode(zfp.get(), array.get(), stream);
  if ((used + 7) / 8 != (stream.size() + 7) / 8) {
    throw Error(ErrorCode::damaged, "its zfp data is corrupt, or was not made as " + in_quotes(compression));
  }
}

void decode_zfp_chunk(ScalarType type, std::span<const std::byte> chunk, std::span<std::byte> values) {
  const auto array = own(zfp_field_3d(values.data(), type_for(type), 4, 4, 4), zfp_field_free);
  const auto zfp = own(zfp_stream_open(nullptr), zfp_stream_close);
  zfp_stream_set_rate(zfp.get(), static_cast<double>(chunk.size()) / 8, type_for(type), 3, zfp_false);
  decode(zfp.get(), array.get(), chunk);
}

}  // namespace idx
