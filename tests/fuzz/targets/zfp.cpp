// Our zfp coder against the library. The input has a byte of choices and one for the rate or the tolerance. The rest
// is decoded as a stream, and encoded as values.

#include "codec/zfp.hpp"

#include <zfp.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "codec/zfp_groups.hpp"
#include "core/bytes.hpp"
#include "format/chunks.hpp"
#include "fuzz/target.hpp"

namespace idx::fuzz {
namespace {

/// A row of groups along z, so that each is dense in memory.
struct Job {
  ZfpGroups coder;
  Bytes bytes;  ///< The input, with zeros behind it for the longest stream.

  std::int64_t groups() const { return coder.groups[2]; }
  std::size_t group_bytes() const { return chunk_values * size_of(coder.type); }
  Bytes no_values() const { return Bytes(groups() * group_bytes()); }

  template <class Byte>
  Strided<Byte> values_at(Byte* data) const {
    return dense(data, {chunk_edge, chunk_edge, chunk_edge * groups()}, size_of(coder.type));
  }
};

/// Returns the stream's size, up to a whole 64-bit word.
std::size_t run_library(const Job& job, double tolerance, const auto& code, Bytes& values, Bytes& stream) {
  const std::unique_ptr<bitstream, decltype(&stream_close)> bits(stream_open(stream.data(), stream.size()),
                                                                 stream_close);
  const std::unique_ptr<zfp_stream, decltype(&zfp_stream_close)> zfp(zfp_stream_open(bits.get()), zfp_stream_close);
  const zfp_type type = job.coder.type == ScalarType::float32 ? zfp_type_float : zfp_type_double;
  const std::unique_ptr<zfp_field, decltype(&zfp_field_free)> field(
      zfp_field_3d(values.data(), type, chunk_edge, chunk_edge, chunk_edge * job.groups()), zfp_field_free);
  zfp_stream_set_accuracy(zfp.get(), tolerance);
  return (code(zfp.get(), field.get()) + 7) / 8 * 8;
}

bool check_stream(Job job, double tolerance) {
  Bytes ours = job.no_values();
  Bytes theirs = job.no_values();
  const auto read = job.coder.decode_stream(tolerance, job.bytes.data(), job.values_at(ours.data()));
  if (read) {
    require(*read == run_library(job, tolerance, zfp_decompress, theirs, job.bytes) && ours == theirs,
            "a stream decodes as with the library");
  }
  ours = theirs = Bytes(job.bytes.size());
  const auto written =
      job.coder.encode_stream(tolerance, job.values_at<const std::byte>(job.bytes.data()), ours.data());
  if (!written) return false;
  require(*written == run_library(job, tolerance, zfp_compress, job.bytes, theirs) &&
              std::ranges::equal(std::span(ours).first(*written), std::span(theirs).first(*written)),
          "a stream encodes as with the library");
  return true;
}

bool check_chunks(const Job& job, double rate) {
  constexpr Index3 steps{1, chunk_edge, chunk_edge * chunk_edge};
  const std::size_t chunk_bytes = bytes_at_rate(rate);
  ChunkCodec library(job.coder.type, rate);
  Bytes ours = job.no_values();
  Bytes theirs = job.no_values();
  if (job.coder.decode_chunks(rate, dense(job.bytes.data(), job.coder.groups, chunk_bytes),
                              job.values_at(ours.data()))) {
    for (std::int64_t i = 0; i < job.groups(); ++i) {
      library.decode(&job.bytes[i * chunk_bytes], &theirs[i * job.group_bytes()], steps);
    }
    require(ours == theirs, "chunks decode as with the library");
  }
  ours = theirs = Bytes(job.groups() * chunk_bytes);
  if (!job.coder.encode_chunks(rate, job.values_at(job.bytes.data()),
                               dense(ours.data(), job.coder.groups, chunk_bytes))) {
    return false;
  }
  for (std::int64_t i = 0; i < job.groups(); ++i) {
    library.encode(&job.bytes[i * job.group_bytes()], steps, {4, 4, 4}, &theirs[i * chunk_bytes]);
  }
  require(ours == theirs, "chunks encode as with the library");
  return true;
}

bool run(std::string_view input) {
  if (input.size() < 2) return false;
  const auto choices = static_cast<unsigned char>(input[0]);
  const auto amount = static_cast<unsigned char>(input[1]);
  const bool is_double = (choices & 1) != 0;
  Job job{{.type = is_double ? ScalarType::float64 : ScalarType::float32,
           .groups = {1, 1, 1 + (choices >> 3) % 9},
           .instructions = (choices & 2) != 0 ? best_instructions() : Instructions::baseline},
          to_bytes(input.substr(2))};
  job.bytes.resize(job.groups() * bytes_at_rate(2 * most_rate) + zfp_slack_bytes);
  const int eighths = amount * amount / 64;
  if ((choices & 4) != 0) return check_chunks(job, least_rate + eighths / 8.0);
  return check_stream(job, std::ldexp(1.5, (amount - 128) * (is_double ? 8 : 1)));
}

template <class T>
std::string wave() {
  std::vector<T> values(2 * chunk_values);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<T>(i) / 9);
  return to_text(to_bytes(values));
}

std::vector<std::string> seeds() {
  std::vector<std::string> inputs;
  for (char choices = 8; choices < 16; ++choices) {
    inputs.push_back(std::string{choices, 120} + (choices % 2 == 0 ? wave<float>() : wave<double>()));
  }
  return inputs;
}

}  // namespace

Target zfp_target() { return {run, seeds}; }

}  // namespace idx::fuzz
