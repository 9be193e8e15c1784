// The hot loops, under every instruction set that this CPU has, against plain loops and the zfp and lz4 libraries.

#include <zfp.h>

#include <QTest>
#include <cmath>
#include <cstring>
#include <limits>

#include "codec/codec.hpp"
#include "codec/padded_lz4.hpp"
#include "codec/values.hpp"
#include "codec/zfp_groups.hpp"
#include "core/bytes.hpp"
#include "core/checksum.hpp"
#include "core/sample.hpp"
#include "core/scan.hpp"
#include "support/dice.hpp"

using namespace idx;
using test::Dice;

namespace {

std::array<Instructions, 2> all_instructions() { return {Instructions::baseline, best_instructions()}; }

Bytes noise(Dice& dice, std::size_t size) {
  Bytes bytes(size);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(dice.between(0, 255));
  return bytes;
}

void for_each_index(const Index3& count, const std::function<void(const Index3&)>& visit) {
  for (std::int64_t i = 0; i < count[0] * count[1] * count[2]; ++i)
    visit({i % count[0], i / count[0] % count[1], i / count[0] / count[1]});
}

/// An array at any address, whose samples may have other components or ghost cells between them.
struct Array {
  Array(Dice& dice, const Index3& count, std::int64_t sample_bytes, bool gapless_rows) : start(dice.between(0, 9)) {
    step[0] = sample_bytes * (gapless_rows ? 1 : dice.between(1, 5));
    for (const int axis : {1, 2}) step[axis] = step[axis - 1] * (count[axis - 1] + (dice.coin() ? 0 : 2));
    bytes = noise(dice, start + step[2] * count[2]);
  }

  Samples samples() { return {&bytes[start], step}; }
  ConstSamples values() const { return {&bytes[start], step}; }

  std::int64_t start;
  Index3 step{};
  Bytes bytes;
};

/// Whole numbers, whose sums are exact in any order, and now and then a value that is not finite.
template <class T>
void fill_for_scan(Dice& dice, Array& array) {
  using Limits = std::numeric_limits<T>;
  const std::int64_t odds = std::array{3, 300, 1000000}[dice.between(0, 2)];
  const std::array special{Limits::quiet_NaN(), Limits::infinity(), static_cast<T>(-Limits::infinity())};
  for (std::size_t at = array.start; at < array.bytes.size(); at += sizeof(T)) {
    const T value = dice.between(0, odds) == 0 ? special[dice.between(0, 2)]
                                               : static_cast<T>(dice.between(Limits::is_signed ? -120 : 0, 120));
    std::memcpy(&array.bytes[at], &value, sizeof(T));
  }
}

Scan plain_scan(const Field& field, const ConstSamples& samples, const Index3& count, int channel) {
  Scan scan;
  for_each_index(count, [&](const Index3& at) {
    const double value = value_of(field, samples.from(at).data, channel < field.components ? channel : -1);
    if (std::isfinite(value)) {
      scan.totals.range.include({value, value});
      scan.totals.sum += value;
    } else if (std::isnan(value)) {
      ++scan.totals.nans;
    } else {
      ++scan.totals.infinities;
      scan.infinite.include({value, value});
    }
  });
  return scan;
}

/// From smooth to pure noise, at any scale, with stretches of zeros and of one value.
Bytes floating_values(Dice& dice, const Field& field, std::int64_t count, int exponent) {
  const double roughness = std::ldexp(1, static_cast<int>(dice.between(-30, 2)));
  const auto offset = static_cast<double>(dice.coin() ? 0 : dice.between(-50, 50));
  const std::int64_t flat = dice.coin() ? 0 : dice.between(0, count);
  Bytes bytes;
  for (std::int64_t i = 0; i < count; ++i) {
    const double wave = std::sin(0.05 * static_cast<double>(i)) +
                        roughness * 1e-6 * static_cast<double>(dice.between(-1000000, 1000000));
    const double value = std::ldexp(offset + (i < flat ? 0 : wave), exponent);
    field.type == ScalarType::float32 ? append(bytes, static_cast<float>(value)) : append(bytes, value);
  }
  return bytes;
}

/// One of the two is 0.
struct Loss {
  double tolerance = 0;
  double rate = 0;
};

/// Runs zfp_compress or zfp_decompress on the first component, and returns the stream's size.
std::size_t run_library(const auto& code, const Field& field, const Index3& count, const Loss& loss, Bytes& values,
                        Bytes& stream) {
  const zfp_type type = field.type == ScalarType::float32 ? zfp_type_float : zfp_type_double;
  zfp_field* array = zfp_field_3d(values.data(), type, count[0], count[1], count[2]);
  zfp_field_set_stride_3d(array, field.components, field.components * count[0], field.components * count[0] * count[1]);
  bitstream* bits = stream_open(stream.data(), stream.size());
  zfp_stream* zfp = zfp_stream_open(bits);
  loss.rate > 0 ? zfp_stream_set_rate(zfp, loss.rate, type, 3, zfp_false)
                : zfp_stream_set_accuracy(zfp, loss.tolerance);
  const std::size_t size = code(zfp, array);
  zfp_stream_close(zfp);
  stream_close(bits);
  zfp_field_free(array);
  return (size + 7) / 8 * 8;
}

bool encode(const ZfpGroups& groups, const Loss& loss, const ConstSamples& values, Bytes& stream) {
  const auto chunk_bytes = static_cast<std::size_t>(8 * loss.rate);
  return loss.rate > 0 ? groups.encode_chunks(loss.rate, values, dense(stream.data(), groups.groups, chunk_bytes))
                       : groups.encode_stream(loss.tolerance, values, stream.data()).has_value();
}

bool decode(const ZfpGroups& groups, const Loss& loss, const Bytes& stream, const Samples& values) {
  const auto chunk_bytes = static_cast<std::size_t>(8 * loss.rate);
  return loss.rate > 0 ? groups.decode_chunks(loss.rate, dense(stream.data(), groups.groups, chunk_bytes), values)
                       : groups.decode_stream(loss.tolerance, stream.data(), values).has_value();
}

}  // namespace

class KernelsTest : public QObject {
  Q_OBJECT

 private slots:
  void copiesMoveExactlyTheSamples() {
    Dice dice(1);
    constexpr std::array sizes{1, 2, 3, 4, 6, 8, 12, 16, 24, 31, 32, 88, 520};
    for (int trial = 0; trial < 2000; ++trial) {
      const std::int64_t size = sizes[trial % sizes.size()];
      const Index3 count{dice.between(1, size > 32 ? 9 : 70), dice.between(1, 3), dice.between(1, 3)};
      const Array source(dice, count, size, dice.coin());
      const Array before(dice, count, size, dice.coin());
      ConstSamples from = source.values();
      if (const std::int64_t axis = dice.between(0, 12); axis < 3) {
        from.data += (count[axis] - 1) * from.step[axis];
        from.step[axis] *= dice.between(-1, 0);
      }
      Array expected = before;
      for_each_index(
          count, [&](const Index3& at) { std::memcpy(expected.samples().from(at).data, from.from(at).data, size); });
      for (const Instructions instructions : all_instructions()) {
        Array found = before;
        copy_samples(from, found.samples(), count, size, instructions);
        QVERIFY2(found.bytes == expected.bytes, std::to_string(trial).c_str());
      }
    }
  }

  void scansFindWhatAPlainLoopDoes() {
    Dice dice(2);
    constexpr std::array types{ScalarType::int8,    ScalarType::uint8,  ScalarType::int16, ScalarType::uint16,
                               ScalarType::int32,   ScalarType::uint32, ScalarType::int64, ScalarType::uint64,
                               ScalarType::float32, ScalarType::float64};
    for (int trial = 0; trial < 1000; ++trial) {
      const Field field{"f", types[trial % types.size()], dice.coin() ? 1 : static_cast<int>(dice.between(2, 11))};
      const Index3 count{dice.between(1, 140), dice.between(1, 3), dice.between(1, 3)};
      Array array(dice, count, static_cast<std::int64_t>(field.sample_bytes()), true);
      with_scalar_type(field.type, [&]<class T>(T) { fill_for_scan<T>(dice, array); });
      std::vector<Bytes> results;
      for (const Instructions instructions : all_instructions()) {
        std::vector<Scan> found(field.components + (field.components > 1 ? 1 : 0));
        scan_samples(field, array.values(), count, found, instructions);
        results.push_back(to_bytes(found));
        for (int channel = 0; channel < std::ssize(found); ++channel) {
          Scan expected = plain_scan(field, array.values(), count, channel);
          // Magnitudes are no whole numbers, so their sum depends on the order.
          if (channel == field.components) {
            QVERIFY(std::abs(found[channel].totals.sum - expected.totals.sum) <= 1e-12 * expected.totals.sum);
            expected.totals.sum = found[channel].totals.sum;
          }
          QVERIFY2(found[channel].totals == expected.totals, std::to_string(trial).c_str());
          QVERIFY(found[channel].infinite == expected.infinite);
        }
      }
      QVERIFY(results[0] == results[1]);
    }
  }

  void magnitudesSurviveWhereSquaresDoNot() {
    const std::vector<double> values{3e-200, 4e-200, 0, 1, 3e200, 4e200, 1, 0};
    std::vector<Scan> found(3);
    scan_samples({"v", ScalarType::float64, 2}, dense(std::as_bytes(std::span(values)).data(), {4, 1, 1}, 16),
                 {4, 1, 1}, found);
    QCOMPARE(found[2].totals.range.min * 1e200, 5.0);
    QCOMPARE(found[2].totals.range.max, 5e200);
  }

  void checksumsAgree() {
    Dice dice(3);
    for (const int size : {0, 3, 100, 241, 1025, 70001}) {
      const Bytes bytes = noise(dice, size);
      QCOMPARE(checksum(bytes, best_instructions()), checksum(bytes, Instructions::baseline));
    }
  }

  void paddedBlocksDecodeWithLz4() {
    Dice dice(4);
    int packed_count = 0;
    for (int trial = 0; trial < 1500; ++trial) {
      const Index3 shape = trial % 100 == 0 ? Index3{64, 64, 4} : dice.triple(1, 9);
      const Index3 inside{dice.between(1, shape[0]), dice.between(1, shape[1]), dice.between(1, shape[2])};
      Box place;
      for (int axis = 0; axis < 3; ++axis) {
        place.lo[axis] = dice.coin() ? 0 : dice.between(0, shape[axis] - inside[axis]);
        place.hi[axis] = place.lo[axis] + inside[axis];
      }
      const std::int64_t size = dice.between(1, 40);
      const Bytes samples = noise(dice, Box{{}, inside}.volume() * size);
      Bytes plain = noise(dice, Box{{}, shape}.volume() * size);
      copy_samples(dense(samples.data(), inside, size), dense(plain.data(), shape, size).from(place.lo), inside, size);
      Bytes padded(plain.size());
      copy_samples(dense(samples.data(), inside, size), dense(padded.data(), shape, size).from(place.lo), inside, size);
      Bytes zeroed = plain;
      zero_padding(zeroed, shape, place);
      QVERIFY(zeroed == padded);
      Bytes packed(dice.coin() ? plain.size() - 1 : dice.between(0, std::ssize(plain)));
      const std::size_t room = packed.size();
      packed.resize(pack_padding(plain, shape, place, packed));
      const std::size_t overhead = 20 + 10 * inside[1] * inside[2] + plain.size() / 250;
      QVERIFY(packed.size() <= std::min(room, samples.size() + overhead));
      QVERIFY(!packed.empty() || room < samples.size() + overhead);
      if (packed.empty()) continue;
      ++packed_count;
      Bytes found = noise(dice, plain.size());
      decompress(CodecId::lz4, packed, found);
      QVERIFY2(found == padded, std::to_string(trial).c_str());
    }
    QVERIFY(packed_count > 500);
  }

  void zfpGroupsEqualTheLibraryToTheLastBit() {
    Dice dice(5);
    int damaged_and_decoded = 0;
    for (int trial = 0; trial < 3000; ++trial) {
      const Field field{"f", dice.coin() ? ScalarType::float32 : ScalarType::float64, dice.coin() ? 1 : 3};
      const Index3 groups{dice.between(1, 3), dice.between(1, 2), dice.between(1, 2)};
      const Index3 count{4 * groups[0], 4 * groups[1], 4 * groups[2]};
      const int reach = field.type == ScalarType::float32 ? 60 : 900;
      const auto exponent = static_cast<int>(dice.between(-reach, reach));
      Bytes values = floating_values(dice, field, Box{{}, count}.volume() * field.components, exponent);
      const ConstSamples given = dense<const std::byte>(values.data(), count, field.sample_bytes());
      Loss loss{.rate = static_cast<double>(dice.between(2, dice.coin() ? 40 : 512)) / 8};
      if (dice.coin()) loss = {std::ldexp(dice.between(2, 3), exponent + static_cast<int>(dice.between(-62, 16)))};
      Bytes stream(600 * Box{{}, groups}.volume());
      run_library(zfp_compress, field, count, loss, values, stream);
      Bytes read = stream;
      const bool damaged = trial % 3 == 0;
      if (damaged) read[dice.between(2, 60)] ^= static_cast<std::byte>(dice.between(1, 255));
      Bytes expected = values;
      run_library(zfp_decompress, field, count, loss, expected, read);
      std::vector<double> errors;
      for (const Instructions instructions : all_instructions()) {
        const ZfpGroups coder{field.type, groups, instructions};
        Bytes written(stream.size());
        QVERIFY(encode(coder, loss, given, written));
        QVERIFY2(written == stream, std::to_string(trial).c_str());
        Bytes found = values;
        const bool decoded = decode(coder, loss, read, dense(found.data(), count, field.sample_bytes()));
        QVERIFY2(decoded ? found == expected : damaged, std::to_string(trial).c_str());
        damaged_and_decoded += damaged && decoded ? 1 : 0;
        QVERIFY(all_finite(field.type, found, instructions));
        errors.push_back(largest_difference(field, given, found.data(), count, instructions));
      }
      QVERIFY(errors[0] == errors[1]);
    }
    QVERIFY(damaged_and_decoded > 500);
  }

  void zfpGroupsLeaveTheEndsOfTheRangeToTheLibrary() {
    for (const float value : {1e-44F, 1e-30F, 3e38F, std::numeric_limits<float>::quiet_NaN()}) {
      const Bytes values = to_bytes(std::vector<float>(64, value));
      Bytes stream(600);
      QVERIFY(!encode({.groups = {1, 1, 1}}, {.rate = 8}, dense(values.data(), {4, 4, 4}, 4), stream));
    }
  }
};

QTEST_APPLESS_MAIN(KernelsTest)
#include "kernels_test.moc"
