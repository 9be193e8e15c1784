#include "wire/messages.hpp"

#include <QTest>
#include <cmath>
#include <cstring>
#include <random>

#include "idx/communicator.hpp"
#include "support/checks.hpp"
#include "wire/address.hpp"
#include "wire/chunk_framing.hpp"
#include "wire/parts.hpp"
#include "wire/rpc.hpp"
#include "wire/samples.hpp"

using namespace idx;
using namespace idx::wire;

namespace {

/// Through real bytes, as from another process.
template <class Message>
Message sent(const Message& message) {
  Message received;
  if (!received.ParseFromString(message.SerializeAsString())) throw std::runtime_error("the message does not parse");
  return received;
}

QString wire_name(const char* prefix, std::string_view name) {
  return prefix + QString::fromStdString(std::string(name)).toUpper().replace(' ', '_');
}

Description description() {
  return {.box = {{}, {3, 2, 1}},
          .bits = Template("V010"),
          .geometry = {.origin = {1, 2, 3},
                       .spacing = {4, 5, 6},
                       .coordinates = {{{0, 1, 3, 7}, {}, {}}},
                       .centring = Centring::cell,
                       .to_world = std::array<double, 12>{0, 1, 0, 5, 1, 0, 0, 6, 0, 0, 1, 7}},
          .fields = {{"größe", ScalarType::uint16, 3, "m"}},
          .steps = {{0, 0.0, UINT64_MAX}, {4, std::nullopt, 1}},
          .bits_per_block = 2,
          .blocks_per_file = 9,
          .format_version = 1,
          .openvisus_obstacle = "some",
          .refinement_ratios = {{2, 4, 1}},
          .rate = 6.5};
}

template <class T>
Brick brick_of(const Index3& count, int components, const auto& formula) {
  Brick brick{.samples = {.count = count}};
  brick.data.resize(brick.samples.volume() * components * sizeof(T));
  for (std::int64_t i = 0; i < brick.samples.volume() * components; ++i) {
    const std::int64_t sample = i / components;
    const std::int64_t place = sample % count[0] + sample / count[0] % count[1] + sample / count[0] / count[1];
    const T value = formula(static_cast<double>(place + 9 * (i % components)), i);
    std::memcpy(&brick.data[i * sizeof(T)], &value, sizeof(T));
  }
  return brick;
}

/// The bytes on the wire, as a fraction of the exact encoding's. Throws if a value is off by more than the brick says,
/// or the brick says more than the tolerance.
template <class T>
double shrinkage(const Index3& count, int components, double tolerance, const auto& formula) {
  const Field field{"f", scalar_type_of<T>(), components};
  const Brick brick = brick_of<T>(count, components, formula);
  const v1::Brick message = sent(to_wire(brick, field, shuffled_zstd(), tolerance));
  const Brick got = from_wire(message, field);
  if (!(got.error <= tolerance)) throw std::runtime_error("the stated error passes the tolerance");
  for (std::size_t at = 0; at < brick.data.size(); at += sizeof(T)) {
    if (std::memcmp(&brick.data[at], &got.data[at], sizeof(T)) == 0) continue;
    T before;
    T after;
    std::memcpy(&before, &brick.data[at], sizeof(T));
    std::memcpy(&after, &got.data[at], sizeof(T));
    const auto difference = static_cast<double>(before > after ? before - after : after - before);
    if (!(difference <= got.error)) throw std::runtime_error("a value is off by " + std::to_string(difference));
  }
  return static_cast<double>(message.data().ByteSizeLong()) /
         static_cast<double>(to_wire(brick, field, shuffled_zstd()).data().ByteSizeLong());
}

}  // namespace

class MessagesTest : public QObject {
  Q_OBJECT

 private slots:
  void descriptions_and_views_survive() {
    QVERIFY(from_wire(sent(to_wire(description()))) == description());
    const Camera camera{.position = {1, 2, 3}, .focal_point = {4, 5, 6}, .parallel = true, .parallel_scale = 7};
    for (const View& view : {View{}, View{"f", 3, camera, 10, 20, AxisSlice{0, 0}, 2.5, 0, Range{-1, 1}, 0}}) {
      QVERIFY(from_wire(sent(to_wire(view))) == view);
    }
    const View oblique{.plane = Plane{{1, 2, 3}, {4, 5, 6}}, .crop = Box{{1, 1, 1}, {2, 3, 4}}, .tolerance = 0.5};
    QVERIFY(from_wire(sent(to_wire(oblique))) == oblique);
    const ViewPlan plan{7, {{{.count = {2, 2, 2}}, {{}, {2, 2, 2}}, 3, -1, true}}, true};
    QVERIFY(from_wire(sent(to_wire(plan, {"f"}, shuffled_zstd()))) == plan);
    const StepSummary summary{.fields = {{.name = "a"}, {"b", {}, {}, true, 0.1, {1, 0.5}, {{{{}, {1, 2, 3}}, 4}}}}};
    QVERIFY(from_wire(sent(to_wire(summary))) == summary);
    const StepChanges changes{{{1, 0.5, 2}}, {{3, {}, 4}}, {-5, 6}};
    QVERIFY(from_wire(sent(to_wire(changes))) == changes);
    const FindResult found{{{1, {1, 2, 3}, 0.0}, {2, {}, std::int64_t{INT64_MIN}}, {3, {}, std::uint64_t{UINT64_MAX}}}};
    QVERIFY(from_wire(sent(to_wire(found))).matches == found.matches);
  }

  void enums_mean_the_same_on_both_sides() {
    for (int i = 0; i <= static_cast<int>(ScalarType::float64); ++i) {
      const Field field{"f", static_cast<ScalarType>(i)};
      QCOMPARE(v1::ScalarType_Name(to_wire(field).type()).c_str(), wire_name("SCALAR_TYPE_", to_string(field.type)));
    }
    for (int i = 1; i <= static_cast<int>(ErrorCode::cancelled); ++i) {
      const Error error(static_cast<ErrorCode>(i), "why");
      const auto name = error.code() == ErrorCode::io ? "io" : to_string(error.code());
      QCOMPARE(v1::ErrorCode_Name(to_wire(error).code()).c_str(), wire_name("ERROR_CODE_", name));
      QCOMPARE(from_wire(sent(to_wire(error))).code(), error.code());
    }
    QCOMPARE(to_wire(ReadRequest{.missing = OnMissing::coarser}).missing(), v1::ON_MISSING_COARSER);
    QCOMPARE(to_wire(ReadRequest{.damaged = OnDamage::fill}).damaged(), v1::ON_DAMAGE_FILL);
    QCOMPARE(to_wire(FindRequest{.kind = FindKind::above}).kind(), v1::FIND_KIND_ABOVE);
    QCOMPARE(to_wire(StepSummary{.state = StepState::offline}).state(), v1::STEP_STATE_OFFLINE);
    QCOMPARE(to_wire(Brick{.state = BrickState::never_written}, {}, {}).state(), v1::SAMPLE_STATE_NEVER_WRITTEN);
  }

  void text_that_is_not_utf8_still_travels() {
    QCOMPARE(from_wire(sent(to_wire(Error(ErrorCode::io, "caf\xe9.idx")))).what(), "caf\uFFFD.idx");
  }

  void a_status_fits_8_kib_of_percent_encoded_metadata() {
    const std::string message = status_of(Error(ErrorCode::io, std::string(3000, '\xe9'))).error_message();
    QVERIFY(message.starts_with("\uFFFD") && 3 * message.size() < 7000);
  }

  void a_framed_chunk_is_an_ordinary_response_and_others_are_left_to_the_parser() {
    v1::ReadResponse expected;
    v1::Chunk& chunk = *expected.mutable_chunk();
    chunk = begin_chunk({50, 1, 1}, {}, {{}, {50, 1, 1}}, {}, std::vector(50, SampleState::coarser));
    chunk.set_generation(7);
    const std::string outline = chunk.SerializeAsString();
    const std::string raw(200, 'x');
    const std::string framed = head_of_raw_chunk(chunk, raw.size()) + raw;
    chunk.mutable_data()->set_raw(raw);
    v1::ReadResponse parsed;
    QVERIFY(parsed.ParseFromString(framed) && parsed.SerializeAsString() == expected.SerializeAsString());

    const auto head_and_rest = [](const std::string& bytes) -> std::string {
      google::protobuf::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
      const std::optional<v1::Chunk> head = read_head_of_raw_chunk(input, bytes.size());
      return head ? head->SerializeAsString() + bytes.substr(input.CurrentPosition()) : "";
    };
    QCOMPARE(head_and_rest(framed), outline + raw);
    QCOMPARE(head_and_rest(expected.SerializeAsString()), "");  // Its states follow its samples.
    QCOMPARE(head_and_rest(framed + framed), "");
    for (std::size_t size = 0; size < framed.size(); ++size) QCOMPARE(head_and_rest(framed.substr(0, size)), "");
  }

  void samples_are_exact_and_never_grow() {
    std::mt19937 random(3);
    for (const ScalarType type : {ScalarType::uint8, ScalarType::int16, ScalarType::float32, ScalarType::float64}) {
      for (const unsigned variety : {3U, 256U}) {
        Bytes values(1001 * size_of(type));
        for (std::byte& byte : values) byte = static_cast<std::byte>(~(random() % variety));  // Many are NaNs.
        const v1::Samples message = sent(encode(values, type, shuffled_zstd()));
        QCOMPARE(message.has_shuffled_zstd(), variety == 3);
        Bytes decoded(values.size());
        decode(message, type, decoded);
        QVERIFY(decoded == values);
        decoded.resize(values.size() + size_of(type));
        IDX_VERIFY_ERROR(invalid_argument, "expected", decode(message, type, decoded));
      }
    }
  }

  void display_bricks_keep_their_bound_and_shrink() {
    std::mt19937 random(4);
    const auto wave = [&](double x, std::int64_t) { return std::sin(0.1 * x) + 1e-6 * (random() % 1000); };
    for (const Index3& count : {Index3{33, 33, 33}, {129, 1, 129}}) {
      QCOMPARE_LT(shrinkage<float>(count, 1, 0.004, wave), 0.5);
      QCOMPARE_LT(shrinkage<double>(count, 3, 0.004, wave), 0.25);
    }
    // A single row has blocks of only 4 values, and gains less.
    QCOMPARE_LT(shrinkage<float>({1, 1, 999}, 1, 0.004, wave), 1);
    const Index3 cube{33, 33, 33};
    QCOMPARE_LT(shrinkage<double>(cube, 1, 1e-13, [&](double x, auto i) { return 1 + 1e-10 * wave(x, i); }), 0.7);
    QCOMPARE_LT(shrinkage<std::int16_t>(cube, 1, 100, [&](double x, auto i) { return 32000 * wave(x, i); }), 1);
    const std::array specials{NAN, -NAN, INFINITY, -INFINITY};
    const auto holes = [&](double x, std::int64_t i) { return i % 97 == 0 || x < 9 ? specials[i % 4] : wave(x, i); };
    QCOMPARE_LT(shrinkage<float>(cube, 1, 0.004, holes), 0.5);
  }

  void display_bricks_are_exact_where_zfp_cannot_help() {
    std::mt19937_64 random(5);
    const Index3 count{9, 10, 11};
    const auto bits = [&]<class T>(T) {
      return [&](double, std::int64_t) {
        const std::uint64_t word = random();
        T value;
        std::memcpy(&value, &word, sizeof value);
        return value;
      };
    };
    for (const double tolerance : {5e-324, 1e-300, 0.4, 3.0, 1e18, 1e300, 1.7e308}) {
      QCOMPARE_LE(shrinkage<float>(count, 2, tolerance, bits(float{})), 1);
      QCOMPARE_LE(shrinkage<double>(count, 1, tolerance, bits(double{})), 1);
      QCOMPARE_LE(shrinkage<std::uint64_t>(count, 1, tolerance, bits(std::uint64_t{})), 1);
      QCOMPARE_LE(shrinkage<std::int8_t>(count, 1, tolerance, bits(std::int8_t{})), 1);
      QCOMPARE_LE(shrinkage<std::int64_t>(count, 1, tolerance, [](double, auto i) { return INT64_MAX - i * i; }), 1);
      QCOMPARE_LE(shrinkage<double>(count, 1, tolerance, [](double x, auto) { return 1e-320 * x; }), 1);
      QCOMPARE_LE(shrinkage<float>(count, 1, tolerance, [](double x, auto i) { return i == 7 ? 1e38 : x; }), 1);
      QCOMPARE(shrinkage<float>(count, 1, tolerance, [](double, auto) { return NAN; }), 1);
      QCOMPARE(shrinkage<float>({1, 1, 1}, 3, tolerance, [](double x, auto) { return x; }), 1);
    }
  }

  void a_spoilt_zfp_stream_is_refused_or_harmless() {
    const Brick brick = brick_of<float>({9, 9, 9}, 1, [](double x, auto i) { return std::sin(x / 9 + 1e-5 * i); });
    const v1::Brick sound = to_wire(brick, {"f"}, {}, 0.01);
    QVERIFY(sound.data().has_zfp());
    for (std::size_t bit = 0; bit < 8 * sound.data().zfp().components(0).stream().size(); ++bit) {
      v1::Brick message = sound;
      char& byte = (*message.mutable_data()->mutable_zfp()->mutable_components(0)->mutable_stream())[bit / 8];
      byte = static_cast<char>(byte ^ 1 << bit % 8);
      const auto error = test::error_of([&] { from_wire(message, {"f"}); });
      constexpr std::size_t magic_and_shape = 32 + 52;
      QVERIFY(error ? error->code() == ErrorCode::invalid_argument : bit >= magic_and_shape);
    }
  }

  void parts_are_bounded_and_merge_to_the_whole() {
    Description large = description();
    for (int i = 5; i < 500; ++i) large.steps.push_back({i, 0.1 * i, 1U + i});
    for (int i = 0; i < 500; ++i) large.geometry.coordinates[1].push_back(i);
    StepChanges changes;
    for (int i = 0; i < 500; ++i) changes.dropped.push_back(std::int64_t{i} * i * i * i - 9);
    const auto check = []<class Message>(const Message& whole) {
      const auto parts = cut_into_parts(whole.SerializeAsString(), *Message::descriptor(), 200);
      Message merged;
      for (const std::string& bytes : parts) {
        Message part;
        QVERIFY(bytes.size() < 220 && part.ParseFromString(bytes));
        merged.MergeFrom(part);
      }
      QCOMPARE(merged.SerializeAsString(), whole.SerializeAsString());
    };
    check(to_wire(large));
    check(to_wire(changes));
  }

  void nonsense_is_refused() {
    const auto spoilt = [](const auto& change) {
      v1::Description message = to_wire(description());
      change(message);
      from_wire(message);
    };
    IDX_VERIFY_ERROR(invalid_argument, "does not fit", spoilt([](auto& m) { m.set_bits("V0"); }));
    IDX_VERIFY_ERROR(invalid_argument, "scalar type", spoilt([](auto& m) { m.mutable_fields(0)->clear_type(); }));
    IDX_VERIFY_ERROR(invalid_argument, "rising", spoilt([](auto& m) { m.mutable_steps(1)->set_number(0); }));
    IDX_VERIFY_ERROR(invalid_argument, "12 numbers", spoilt([](auto& m) { m.mutable_geometry()->add_to_world(1); }));

    v1::View view = to_wire(View{});
    view.clear_shape();
    IDX_VERIFY_ERROR(invalid_argument, "shape", from_wire(view));
    const PlannedBrick own_parent{.samples = {.count = {1, 1, 1}}, .region = {{}, {1, 1, 1}}, .parent = 0};
    IDX_VERIFY_ERROR(invalid_argument, "parent", from_wire(to_wire(ViewPlan{.bricks = {own_parent}}, {})));
    const Brick huge{.samples = {.count = {4096, 4096, 4096}}};
    IDX_VERIFY_ERROR(invalid_argument, "1 GiB", from_wire(to_wire(huge, {}, {}), {}));

    Bytes array(16);
    v1::Chunk chunk = begin_chunk({4, 1, 1}, {}, {{2, 0, 0}, {4, 1, 1}}, {});
    chunk.mutable_data()->set_raw("1234567");
    IDX_VERIFY_ERROR(invalid_argument, "got 7 bytes", paste_chunk(chunk, array, {4, 1, 1}));
    IDX_VERIFY_ERROR(invalid_argument, "got 7 bytes", paste_rows(chunk, 7, array, {4, 1, 1}, {}));
    IDX_VERIFY_ERROR(invalid_argument, "outside", paste_chunk(chunk, array, {2, 2, 1}));
    IDX_VERIFY_ERROR(invalid_argument, "size", paste_chunk(chunk, array, {4, 2, 1}));
  }

  void only_loopback_addresses_count_as_such() {
    for (const char* text : {"localhost:1", "127.0.0.1:0", "127.3.2.1:65535", "[::1]:5"}) {
      QVERIFY(Address::parse(text).is_loopback());
    }
    for (const char* text : {"0.0.0.0:1", "[::]:1", "127.0.0.1.invalid:1", "128.0.0.1:1", "unix:socket:1"}) {
      QVERIFY(!Address::parse(text).is_loopback());
    }
    for (const char* text : {"", "7000", ":7000", "localhost:", "localhost:65536", "localhost:-1", "localhost:1x"}) {
      IDX_VERIFY_ERROR(invalid_argument, "HOST:PORT", Address::parse(text));
    }
  }
};

QTEST_GUILESS_MAIN(MessagesTest)
#include "messages_test.moc"
