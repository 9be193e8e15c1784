// Reads of several MiB go through their destination in strips, and on threads. Small ones never take those paths.

#include <QTemporaryDir>
#include <cstring>
#include <fstream>

#include "arrays.hpp"
#include "read/long_rows.hpp"
#include "support/checks.hpp"
#include "support/datasets.hpp"
#include "support/dice.hpp"

using namespace idx;
using namespace idx::test;

Q_DECLARE_METATYPE(WriterSetup)

namespace {

/// A strip's blocks and their destination, and what that should hold once they are copied one sample at a time.
class DrawnStrip {
 public:
  /// If it is `tidy`, all rows and blocks start and end at multiples of 16 bytes.
  DrawnStrip(Dice& dice, std::int64_t size, bool tidy)
      : dice_(dice), size_(size), rows_{0, dice.between(1, 7), dice.between(1, 3)} {
    const std::int64_t row_bytes = 400 * size + (tidy ? 0 : dice.between(0, 9));
    expected_ = found_ = noise(64 + row_bytes * rows_[1] * rows_[2]);
    memory_ = {&found_[tidy ? 16 * dice.between(0, 3) : dice.between(0, 63)], {size, row_bytes, row_bytes * rows_[1]}};
  }

  /// A block of `width` samples in x, of which the first `count` go to the samples `first`, `first + step` and so on.
  Segment block(std::int64_t width, std::int64_t first, std::int64_t count, std::int64_t step) {
    const Bytes& values = blocks_.emplace_back(noise(width * rows_[1] * rows_[2] * size_));
    Segment segment{dense(values.data(), {width, rows_[1], rows_[2]}, size_), memory_.from({first, 0, 0}), rows_};
    segment.count[0] = count;
    segment.to.step[0] *= step;
    for (std::int64_t i = 0; i < count * rows_[1] * rows_[2]; ++i) {
      const Index3 at{i % count, i / count % rows_[1], i / count / rows_[1]};
      std::memcpy(&expected_[segment.to.from(at).data - found_.data()], segment.from.from(at).data, size_);
    }
    return segment;
  }

  bool is_exact() const { return found_ == expected_; }

 private:
  Bytes noise(std::size_t size) {
    Bytes bytes(size);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(dice_.between(0, 255));
    return bytes;
  }

  Dice& dice_;
  std::int64_t size_;
  Index3 rows_;
  std::vector<Bytes> blocks_;
  Bytes found_;
  Bytes expected_;
  Samples memory_;
};

bool drawn_strip_is_exact(Dice& dice, std::int64_t size) {
  const bool tidy = dice.coin();
  const bool woven = dice.coin();
  const std::int64_t step = woven ? 2 : 1;
  const std::int64_t lead = woven && (tidy || dice.coin()) ? 1 : 0;
  DrawnStrip strip(dice, size, tidy);
  std::vector<Segment> segments;
  std::int64_t own = 0;
  for (auto blocks = dice.between(1, 4); blocks > 0; --blocks) {
    const std::int64_t count = tidy ? 16 * dice.between(1, 3) : dice.between(1, 48);
    // The others are damaged or missing, and their samples must stay as they are.
    if (dice.between(0, 9) > 0) segments.push_back(strip.block(48, lead + own * step, count, step));
    own += count;
  }
  const std::int64_t others = lead + own - (tidy || dice.coin() ? 1 : 0);
  if (woven && others > 0) {
    weave_strip(segments, strip.block(others, 1 - lead, others, 2), size, dice.coin());
  } else {
    copy_strip(segments, size, dice.coin());
  }
  return strip.is_exact();
}

/// Leaves out up to three samples at each end, and takes every sample in x or every second, third or fourth.
Lattice nearly_all(Dice& dice, const Index3& size) {
  Box box{dice.triple(0, 3), size};
  for (std::int64_t& end : box.hi) end -= dice.between(0, 3);
  Lattice samples = lattice_in(box);
  if (dice.coin()) return samples;
  const std::int64_t axis = dice.between(0, 1) * dice.between(1, 2);
  samples.stride[axis] = dice.between(2, 4);
  samples.count[axis] /= samples.stride[axis];
  return samples;
}

}  // namespace

class LargeReadTest : public QObject {
  Q_OBJECT

 private slots:
  void strips_move_exactly_their_samples() {
    Dice dice(1);
    constexpr std::array sizes{1, 2, 3, 4, 8, 12, 16, 24};
    for (int trial = 0; trial < 1600; ++trial)
      QVERIFY2(drawn_strip_is_exact(dice, sizes[trial % sizes.size()]), std::to_string(trial).c_str());
  }

  void drawn_templates_and_lattices_are_exact() {
    for (unsigned seed = 0; seed < 8; ++seed) {
      Dice dice(seed);
      WriterSetup setup{.size = dice.triple(100, 110), .fields = {{"f", ScalarType::float64, 2}}};
      setup.options = {.bits = dice.bits(setup.size).text(), .bits_per_block = static_cast<int>(dice.between(8, 13))};
      const QTemporaryDir directory;
      const std::string path = directory.filePath("run.idx").toStdString();
      write_step(path, setup, 0, scrambled);
      for (int threads = 1; threads <= 3; ++threads) {
        const Lattice samples = nearly_all(dice, setup.size);
        const Bytes expected = evaluate(setup.fields[0], samples, scrambled);
        Bytes found(expected.size());
        Dataset(path, {.threads = threads}).read({"f", 0, samples}, found);
        QVERIFY2(found == expected, std::to_string(seed).c_str());
      }
      // Blocks that both want go through a buffer, so each array gets only a part of every level straight.
      const auto axis = static_cast<int>(seed % 3);
      std::array<Box, 2> halves{Box{{}, setup.size}, Box{{}, setup.size}};
      halves[0].hi[axis] = dice.between(60, 70);
      halves[1].lo[axis] = dice.between(56, 66);
      ParallelRead read = ParallelReader(path).begin_read(0);
      Array first(setup.fields[0], lattice_in(halves[0]), with_ghosts(1));
      Array second(setup.fields[0], lattice_in(halves[1]));
      first.ask(read);
      second.ask(read);
      read.perform();
      QCOMPARE(first.problem() + second.problem(), "");
    }
  }

  void gives_the_formulas_values_data() {
    QTest::addColumn<WriterSetup>("setup");
    const auto add = [](const char* name, const Index3& size, ScalarType type, int components, Options options) {
      options.sync = false;
      QTest::newRow(name) << WriterSetup{.size = size, .fields = {{"f", type, components}}, .options = options};
    };
    using enum ScalarType;
    add("rows that are aligned", {256, 128, 136}, float32, 1, {});
    add("several strips in a row", {1100, 60, 36}, float64, 1, {.blocks_per_file = 8});
    add("bytes in small blocks", {301, 150, 203}, uint8, 1, {.bits_per_block = 10});
    add("a finest level in x", {128, 128, 260}, int16, 1, {.bits = "V22210210210210210210210"});
    add("blocks that are decoded", {100, 90, 80}, float32, 3, {.codec = Codec::lz4, .layout = BlockLayout::hz});
    add("unmerged partitions", {64, 80, 70}, float64, 3, {.bits_per_block = 9, .partitions = 4, .merge = false});
    add("wide samples", {70, 50, 60}, float64, 11, {});
    add("a plane", {2100, 1100, 1}, float32, 1, {});
  }

  void gives_the_formulas_values() {
    QFETCH(WriterSetup, setup);
    const QTemporaryDir directory;
    const std::string path = directory.filePath("run.idx").toStdString();
    write_step(path, setup, 0, scrambled);
    const Field& field = setup.fields.front();
    const Box whole{{}, setup.size};
    const Box inner{{3, 1, 0}, {setup.size[0] - 2, setup.size[1], setup.size[2]}};

    for (const auto& [samples, threads] :
         {std::pair{lattice_in(whole), 1}, {lattice_in(inner), 3}, {lattice_in(whole, {2, 1, 1}), 2}}) {
      const Bytes expected = evaluate(field, samples, scrambled);
      Bytes found(expected.size());
      Dataset(path, {.threads = threads}).read({"f", 0, samples}, found);
      QVERIFY(found == expected);
    }
    Array with_ghost_cells(field, lattice_in(whole), with_ghosts(1));
    ParallelRead read = ParallelReader(path).begin_read(0);
    with_ghost_cells.ask(read);
    read.perform();
    QCOMPARE(with_ghost_cells.problem(), "");
  }

  void a_damaged_block_leaves_the_rest_of_its_strip_data() {
    QTest::addColumn<int>("block");
    QTest::newRow("of whole rows") << 125;
    QTest::newRow("on the woven level") << 21;
    QTest::newRow("among those that are staged") << 9;
    QTest::newRow("the coarsest") << 0;
  }

  void a_damaged_block_leaves_the_rest_of_its_strip() {
    QFETCH(int, block);
    const QTemporaryDir directory;
    const std::string path = directory.filePath("run.idx").toStdString();
    const WriterSetup setup{
        .size = {256, 128, 128}, .fields = {{"f"}}, .options = {.blocks_per_file = 128, .sync = false}};
    write_step(path, setup, 0, scrambled);
    const std::string file = directory.filePath("run/time000000000/0000.bin").toStdString();
    std::fstream(file, std::ios::in | std::ios::out | std::ios::binary)
            .seekp((block - 128) * 131072 + 100, std::ios::end)
        << "damage";

    const Lattice samples = lattice_in({{}, setup.size});
    std::vector<float> found(samples.volume(), -1);
    Dataset dataset(path, {.threads = 2});
    const auto bytes = std::as_writable_bytes(std::span(found));
    IDX_VERIFY_ERROR(damaged, "checksum", dataset.read({"f", 0, samples}, bytes));
    const ReadReport report =
        dataset.read({.field = "f", .samples = samples, .damaged = OnDamage::fill, .with_states = true}, bytes);
    QCOMPARE(report.damaged_samples, 32 * 32 * 32);
    QCOMPARE(std::ranges::count(report.states, SampleState::damaged), 32 * 32 * 32);
    std::int64_t wrong = 0;
    for (std::int64_t i = 0; i < std::ssize(found); ++i) {
      const bool is_sound = report.states[i] == SampleState::complete;
      wrong += found[i] != (is_sound ? scrambled({i % 256, i / 256 % 128, i / 256 / 128}, 0) : 0) ? 1 : 0;
    }
    QCOMPARE(wrong, 0);
  }
};

QTEST_APPLESS_MAIN(LargeReadTest)
#include "large_read_test.moc"
