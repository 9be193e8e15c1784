#include "codec/zfp_groups.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "codec/bit_stream.hpp"
#include "codec/zfp_transform.hpp"
#include "core/arithmetic.hpp"

namespace idx {
namespace {

using zfp_transform::group_values;
using zfp_transform::Groups;

/// zfp keeps this many planes beyond a tolerance, for what its transform adds to an error.
constexpr int guard_planes = 8;
constexpr std::int64_t unlimited = std::int64_t{1} << 40;

/// Where a group's bits end.
struct Limit {
  std::int64_t bits = unlimited;
  std::optional<int> least_exponent{};

  static Limit of_rate(double rate) { return {.bits = std::lround(rate * group_values)}; }
  static Limit of_tolerance(double tolerance) { return {.least_exponent = std::ilogb(tolerance)}; }

  int planes_for(int exponent, int all) const {
    return least_exponent ? std::clamp(exponent - *least_exponent + guard_planes, 0, all) : all;
  }
};

/// The `known` first coefficients have had a 1, or come before one that has, and their bits go as they are. Of the
/// others, a 1 announces each further 1, zeros count the way to it, and a 0 says that there are no more.
void encode_plane(std::uint64_t plane, int& known, BitWriter& stream) {
  stream.put(low_bits(plane, known), known);
  while (known < group_values) {
    const std::uint64_t rest = plane >> known;
    if (rest == 0) return stream.put(0, 1);
    const int zeros = std::countr_zero(rest);
    known += zeros + 1;
    // A 1 at the last coefficient goes without saying.
    if (known == group_values) return stream.put(1, zeros + 1);
    stream.put(1 | std::uint64_t{2} << zeros, zeros + 2);
  }
}

/// If the bits end on the way to an announced 1, that is put where they end.
std::uint64_t decode_plane(int& known, BitReader& stream, std::int64_t end) {
  std::uint64_t plane = stream.take(static_cast<int>(std::min<std::int64_t>(known, end - stream.position())));
  while (known < group_values && stream.position() < end) {
    const std::uint64_t bits = stream.peek();
    stream.skip(1);
    if (bits % 2 == 0) break;
    const auto most = static_cast<int>(std::min<std::int64_t>(group_values - 1 - known, end - stream.position()));
    const int zeros = std::countr_zero(bits >> 1 | std::uint64_t{1} << most);
    stream.skip(std::min(zeros + 1, most));
    known += zeros + 1;
    plane |= std::uint64_t{1} << (known - 1);
  }
  return plane;
}

/// It may go one plane past the limit, since a stream that is cut is that of a lower rate.
template <class Real>
void encode_group(const Groups<Real>& groups, int lane, const Limit& limit, BitWriter& stream) {
  constexpr int planes = Groups<Real>::planes;
  const std::int64_t end = stream.position() + limit.bits;
  const int count = groups.is_zero(lane) ? 0 : limit.planes_for(groups.exponent(lane), planes);
  if (count == 0) return stream.put(0, 1);
  stream.put(2 * (groups.exponent(lane) + Groups<Real>::bias) + 1, 1 + Groups<Real>::exponent_bits);
  int known = 0;
  for (int plane = planes - 1; plane >= planes - count && stream.position() < end; --plane)
    encode_plane(groups.plane(lane, plane), known, stream);
}

template <class Real>
void decode_group(BitReader& stream, const Limit& limit, int lane, Groups<Real>& groups) {
  constexpr int planes = Groups<Real>::planes;
  const std::int64_t end = stream.position() + limit.bits;
  if (stream.take(1) == 0) return;
  const int exponent = static_cast<int>(stream.take(Groups<Real>::exponent_bits)) - Groups<Real>::bias;
  groups.set_exponent(lane, exponent);
  const int count = limit.planes_for(exponent, planes);
  int known = 0;
  for (int plane = planes - 1; plane >= planes - count && stream.position() < end; --plane)
    groups.set_plane(lane, plane, decode_plane(known, stream, end));
}

/// Calls work(groups, the indices of up to a register's lanes of them), in zfp's order, while it succeeds.
template <class Real>
bool for_each_batch_of(const Index3& count, const Index3& value_steps, const auto& work) {
  Groups<Real> groups(value_steps);
  std::array<Index3, Groups<Real>::lanes> batch{};
  std::size_t filled = 0;
  for (Index3 at{}; at[2] < count[2]; ++at[2]) {
    for (at[1] = 0; at[1] < count[1]; ++at[1]) {
      for (at[0] = 0; at[0] < count[0]; ++at[0]) {
        batch[filled++] = at;
        const bool last = at[0] + 1 == count[0] && at[1] + 1 == count[1] && at[2] + 1 == count[2];
        if (filled < batch.size() && !last) continue;
        if (!work(groups, std::span<const Index3>(batch.data(), filled))) return false;
        filled = 0;
      }
    }
  }
  return true;
}

bool for_each_batch(const ZfpGroups& job, const Index3& value_steps, const auto& work) {
  return vectorized(job.instructions, [&] {
    return job.type == ScalarType::float32 ? for_each_batch_of<float>(job.groups, value_steps, work)
                                           : for_each_batch_of<double>(job.groups, value_steps, work);
  });
}

std::size_t whole_words(std::int64_t bits) { return 8 * divide_up(bits, 64); }

/// A chunk passes through here, as its neighbours must not be touched. It has room for the highest rate.
using ChunkBuffer = std::array<std::byte, 1024 + 4 * zfp_slack_bytes>;

}  // namespace

std::optional<std::size_t> ZfpGroups::encode_stream(double tolerance, const ConstSamples& values,
                                                    std::byte* stream) const {
  const Limit limit = Limit::of_tolerance(tolerance);
  BitWriter writer(stream);
  const bool done = for_each_batch(*this, values.step, [&](auto& batch, std::span<const Index3> indices) {
    if (!batch.from_values(values.data, indices)) return false;
    // The compiler keeps a copy in registers.
    BitWriter bits = writer;
    for (int lane = 0; lane < std::ssize(indices); ++lane) encode_group(batch, lane, limit, bits);
    writer = bits;
    return true;
  });
  writer.flush();
  return done ? std::optional(whole_words(writer.position())) : std::nullopt;
}

std::optional<std::size_t> ZfpGroups::decode_stream(double tolerance, const std::byte* stream,
                                                    const Samples& values) const {
  const Limit limit = Limit::of_tolerance(tolerance);
  BitReader reader(stream);
  const bool done = for_each_batch(*this, values.step, [&](auto& batch, std::span<const Index3> indices) {
    batch.clear();
    BitReader bits = reader;
    for (int lane = 0; lane < std::ssize(indices); ++lane) decode_group(bits, limit, lane, batch);
    reader = bits;
    return batch.to_values(values.data, indices);
  });
  return done ? std::optional(whole_words(reader.position())) : std::nullopt;
}

bool ZfpGroups::encode_chunks(double rate, const ConstSamples& values, const Samples& chunks) const {
  const Limit limit = Limit::of_rate(rate);
  const std::size_t bytes = limit.bits / 8;
  ChunkBuffer buffer{};
  return for_each_batch(*this, values.step, [&](auto& batch, std::span<const Index3> indices) {
    if (!batch.from_values(values.data, indices)) return false;
    for (int lane = 0; lane < std::ssize(indices); ++lane) {
      BitWriter bits(buffer.data());
      encode_group(batch, lane, limit, bits);
      while (bits.position() < limit.bits) bits.put(0, 64);
      bits.flush();
      std::memcpy(chunks.from(indices[lane]).data, buffer.data(), bytes);
    }
    return true;
  });
}

bool ZfpGroups::decode_chunks(double rate, const ConstSamples& chunks, const Samples& values) const {
  const Limit limit = Limit::of_rate(rate);
  const std::size_t bytes = divide_up(limit.bits, 8);
  ChunkBuffer buffer{};
  return for_each_batch(*this, values.step, [&](auto& batch, std::span<const Index3> indices) {
    batch.clear();
    for (int lane = 0; lane < std::ssize(indices); ++lane) {
      std::memcpy(buffer.data(), chunks.from(indices[lane]).data, bytes);
      BitReader bits(buffer.data());
      decode_group(bits, limit, lane, batch);
    }
    return batch.to_values(values.data, indices);
  });
}

}  // namespace idx
