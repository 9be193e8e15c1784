// Reads of several MiB go through their destination in strips, and on threads. Small ones never take those paths.

#include <QTemporaryDir>
#include <fstream>

#include "arrays.hpp"
#include "support/checks.hpp"
#include "support/datasets.hpp"

using namespace idx;
using namespace idx::test;

Q_DECLARE_METATYPE(WriterSetup)

class LargeReadTest : public QObject {
  Q_OBJECT

 private slots:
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

  void a_damaged_block_leaves_the_rest_of_its_strip() {
    const QTemporaryDir directory;
    const std::string path = directory.filePath("run.idx").toStdString();
    const WriterSetup setup{
        .size = {256, 128, 128}, .fields = {{"f"}}, .options = {.blocks_per_file = 128, .sync = false}};
    write_step(path, setup, 0, scrambled);
    const std::string file = directory.filePath("run/time000000000/0000.bin").toStdString();
    // In the last block but two.
    std::fstream(file, std::ios::in | std::ios::out | std::ios::binary).seekp(-300'000, std::ios::end) << "damage";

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
