#include "codec/zfp.hpp"

#include <zfp.h>

#include <cstring>
#include <memory>
#include <new>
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

/// Only the encoder's half of "zfp-ENC-DEC" says how the stream was made.
void set_mode(zfp_stream* zfp, std::string_view compression) {
  const auto parts = split(compression, '-');
  std::string mode = parts.size() > 1 ? std::string(parts[1]) : "reversible";
  // The minus sign of an exponent looks like a separator.
  if (parts.size() > 3 && mode.find('=') != std::string::npos && (mode.ends_with('e') || mode.ends_with('E'))) {
    mode.append("-").append(parts[2]);
  }
  const std::string_view value = std::string_view(mode).substr(mode.find('=') + 1);
  const bool bare = value.size() == mode.size();
  const std::int64_t precision = bare || mode.starts_with("precision=") ? parse_integer(value).value_or(0) : 0;
  const bool has_accuracy = bare ? value.find('.') != std::string_view::npos : mode.starts_with("accuracy=");
  const double accuracy = has_accuracy ? parse_real(value).value_or(-1) : -1;
  if (parts[0] == "zfp" && mode == "reversible") {
    zfp_stream_set_reversible(zfp);
  } else if (parts[0] == "zfp" && precision > 0 && precision <= ZFP_MAX_PREC) {
    zfp_stream_set_precision(zfp, static_cast<unsigned>(precision));
  } else if (parts[0] == "zfp" && accuracy >= 0) {
    zfp_stream_set_accuracy(zfp, accuracy);
  } else {
    throw Error(ErrorCode::unsupported, "its blocks are zfp, but default_compression " + in_quotes(compression) +
                                            " names no zfp mode that libidx knows");
  }
}

/// zfp never checks where its input ends, so it gets a copy that is as long as any stream can be. Returns the
/// bytes that it used.
std::size_t decode(zfp_stream* zfp, zfp_field* field, std::span<const std::byte> stream) {
  std::vector<std::uint64_t> padded((std::max(stream.size(), zfp_stream_maximum_size(zfp, field)) + 64) / 8);
  std::memcpy(padded.data(), stream.data(), stream.size());
  const auto bits = own(stream_open(padded.data(), 8 * padded.size()), stream_close);
  zfp_stream_set_bit_stream(zfp, bits.get());
  zfp_stream_rewind(zfp);
  return zfp_decompress(zfp, field);
}

}  // namespace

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

void decode_zfp_chunks(ScalarType type, std::size_t chunk_bytes, std::span<const std::byte> chunks,
                       std::span<std::byte> values) {
  const auto array =
      own(zfp_field_3d(values.data(), type_for(type), 4, 4, 4 * (chunks.size() / chunk_bytes)), zfp_field_free);
  const auto zfp = own(zfp_stream_open(nullptr), zfp_stream_close);
  zfp_stream_set_rate(zfp.get(), static_cast<double>(chunk_bytes) / 8, type_for(type), 3, zfp_false);
  decode(zfp.get(), array.get(), chunks);
}

}  // namespace idx
