#include "codec/zfp.hpp"

#include <zfp.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <memory>
#include <new>
#include <optional>

#include "codec/zfp_groups.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <class T>
Owned<T> own(T* pointer, void (*free)(T*)) {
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
Mode set_mode(zfp_stream* zfp, std::string_view compression) {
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
  return *mode;
}

constexpr std::size_t word_bytes = 8;

/// Builds of zfp differ in their word size, so only whole 64-bit words count.
std::size_t in_words(std::size_t bytes) { return (bytes + word_bytes - 1) / word_bytes * word_bytes; }

/// Runs zfp over a block, one component at a time.
class BlockCoder {
 public:
  explicit BlockCoder(const ZfpBlock& block) : field_(block.field), shape_(block.shape) {
    const auto [nx, ny, nz] = block.shape;
    const std::int64_t step = field_.components;
    zfp_field_set_type(array_.get(), type_for(field_.type));
    if (block.axes == 2) {
      zfp_field_set_size_2d(array_.get(), nx, ny);
      zfp_field_set_stride_2d(array_.get(), step, step * nx);
    } else {
      zfp_field_set_size_3d(array_.get(), nx, ny, nz);
      zfp_field_set_stride_3d(array_.get(), step, step * nx, step * nx * ny);
    }
    const Mode mode = set_mode(zfp_.get(), block.compression);
    if (mode.kind == Mode::Kind::accuracy && block.axes == 3 && is_floating(field_.type) && nx % 4 == 0 &&
        ny % 4 == 0 && nz % 4 == 0) {
      groups_tolerance_ = mode.value;
    }
    groups_ = {field_.type, {nx / 4, ny / 4, nz / 4}};
  }

  /// Of one component's stream.
  std::size_t most_bytes() const {
    return in_words(zfp_stream_maximum_size(zfp_.get(), array_.get())) + zfp_slack_bytes;
  }

  /// In both, `stream` has room for most_bytes(). They return the bytes used.
  std::size_t encode(const std::byte* values, int component, std::byte* stream) {
    const auto size = groups_tolerance_ > 0 ? groups_.encode_stream(groups_tolerance_, part(values, component), stream)
                                            : std::nullopt;
    // A zfp_field points to mutable values, also where they are only read.
    return size ? *size : run(zfp_compress, const_cast<std::byte*>(values), component, stream);
  }

  std::size_t decode(std::byte* stream, int component, std::byte* values) {
    const auto size = groups_tolerance_ > 0 ? groups_.decode_stream(groups_tolerance_, stream, part(values, component))
                                            : std::nullopt;
    return size ? *size : run(zfp_decompress, values, component, stream);
  }

 private:
  template <class Byte>
  Strided<Byte> part(Byte* values, int component) const {
    return dense(values + component * size_of(field_.type), shape_, field_.sample_bytes());
  }

  std::size_t run(const auto& code, std::byte* values, int component, std::byte* stream) {
    const auto bits = own(stream_open(stream, most_bytes()), stream_close);
    zfp_stream_set_bit_stream(zfp_.get(), bits.get());
    zfp_field_set_pointer(array_.get(), values + component * size_of(field_.type));
    return code(zfp_.get(), array_.get());
  }

  const Field& field_;
  Index3 shape_;
  ZfpGroups groups_;
  double groups_tolerance_ = 0;  ///< Positive where the block suits them.
  Owned<zfp_field> array_ = own(zfp_field_alloc(), zfp_field_free);
  Owned<zfp_stream> zfp_ = own(zfp_stream_open(nullptr), zfp_stream_close);
};

}  // namespace

std::string zfp_compression(double tolerance) {
  // Room for any double without an exponent, whose minus sign OpenVisus would take for a separator.
  std::array<char, 400> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), tolerance, std::chars_format::fixed).ptr;
  const std::string mode = "-accuracy=" + std::string(digits.data(), end);
  return "zfp" + mode + mode;
}

bool openvisus_decodes(std::string_view compression) {
  const auto [encoder, decoder] = parse_modes(compression);
  return encoder && encoder == decoder;
}

std::span<const std::byte> encode_zfp_block(const ZfpBlock& block, std::span<const std::byte> values, Bytes& buffer) {
  BlockCoder coder(block);
  std::size_t size = 0;
  for (int component = 0; component < block.field.components; ++component) {
    buffer.resize(std::max(buffer.size(), size + coder.most_bytes()));
    size += coder.encode(values.data(), component, &buffer[size]);
    while (size % word_bytes != 0) buffer[size++] = {};
  }
  return std::span(buffer).first(size);
}

void decode_zfp_block(const ZfpBlock& block, std::span<const std::byte> stream, std::span<std::byte> values) {
  BlockCoder coder(block);
  // zfp never checks where its input ends, so it gets a copy that is as long as any stream can be.
  Bytes padded(in_words(stream.size()) + coder.most_bytes());
  std::ranges::copy(stream, padded.begin());
  std::size_t used = 0;
  for (int component = 0; component < block.field.components && used <= in_words(stream.size()); ++component) {
    used += in_words(coder.decode(&padded[used], component, values.data()));
  }
  if (used != in_words(stream.size())) {
    throw Error(ErrorCode::damaged, "its zfp data is corrupt, or was not made as " + in_quotes(block.compression));
  }
}

struct ChunkCodec::State {
  /// zfp reads and writes whole aligned words, so a chunk passes through here.
  std::array<std::uint64_t, 130> words{};
  Owned<bitstream> bits = own(stream_open(words.data(), sizeof(words)), stream_close);
  Owned<zfp_stream> zfp = own(zfp_stream_open(bits.get()), zfp_stream_close);
  bool is_double = false;
  std::size_t bytes = 0;
};

ChunkCodec::ChunkCodec(ScalarType type, double rate) : state_(std::make_unique<State>()) {
  state_->is_double = type == ScalarType::float64;
  const double exact_rate = zfp_stream_set_rate(state_->zfp.get(), rate, type_for(type), 3, zfp_false);
  state_->bytes = static_cast<std::size_t>(std::ceil(8 * exact_rate));
}

ChunkCodec::~ChunkCodec() = default;
ChunkCodec::ChunkCodec(ChunkCodec&&) noexcept = default;
ChunkCodec& ChunkCodec::operator=(ChunkCodec&&) noexcept = default;

void ChunkCodec::encode(const std::byte* values, const Index3& step, const Index3& count, std::byte* chunk) {
  zfp_stream* zfp = state_->zfp.get();
  const auto encode_as = [&](const auto* first, auto* whole, auto* partial) {
    if (count == Index3{4, 4, 4}) return whole(zfp, first, step[0], step[1], step[2]);
    return partial(zfp, first, count[0], count[1], count[2], step[0], step[1], step[2]);
  };
  zfp_stream_rewind(zfp);
  if (state_->is_double) {
    encode_as(reinterpret_cast<const double*>(values), zfp_encode_block_strided_double_3,
              zfp_encode_partial_block_strided_double_3);
  } else {
    encode_as(reinterpret_cast<const float*>(values), zfp_encode_block_strided_float_3,
              zfp_encode_partial_block_strided_float_3);
  }
  zfp_stream_flush(zfp);
  std::memcpy(chunk, state_->words.data(), state_->bytes);
}

void ChunkCodec::decode(const std::byte* chunk, std::byte* values, const Index3& step) {
  zfp_stream* zfp = state_->zfp.get();
  std::memcpy(state_->words.data(), chunk, state_->bytes);
  zfp_stream_rewind(zfp);
  if (state_->is_double) {
    zfp_decode_block_strided_double_3(zfp, reinterpret_cast<double*>(values), step[0], step[1], step[2]);
  } else {
    zfp_decode_block_strided_float_3(zfp, reinterpret_cast<float*>(values), step[0], step[1], step[2]);
  }
}

}  // namespace idx
