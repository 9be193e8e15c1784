#include "wire/messages.hpp"

#include <QTest>
#include <random>

#include "idx/communicator.hpp"
#include "support/checks.hpp"
#include "wire/address.hpp"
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
          .openvisus_obstacle = "some"};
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
    const v1::Chunk chunk = cut_chunk(array, {4, 1, 1}, {}, {{2, 0, 0}, {4, 1, 1}}, {});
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
