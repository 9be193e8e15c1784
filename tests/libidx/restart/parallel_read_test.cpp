// Reads on real MPI ranks, and compares with a formula or with the serial read.

#include <QFile>
#include <algorithm>
#include <filesystem>
#include <map>

#include "arrays.hpp"
#include "core/bytes.hpp"
#include "example.hpp"
#include "format/block_table.hpp"
#include "support/checks.hpp"
#include "support/datasets.hpp"
#include "support/dice.hpp"
#include "support/faulty_storage.hpp"
#include "support/ranks.hpp"

using namespace idx;
using namespace idx::test;

namespace {

using Ranks = std::shared_ptr<Communicator>;

MemoryLayout draw_layout(Dice& dice) {
  if (dice.between(0, 2) == 0) return {};
  return {dice.triple(0, 2), dice.triple(0, 2), dice.coin(), dice.coin()};
}

std::string read_into(const ParallelReader& reader, std::int64_t step, std::vector<Array>& arrays,
                      const ReadSetup& setup = {}) {
  ParallelRead read = reader.begin_read(step, setup);
  for (Array& array : arrays) array.ask(read);
  read.perform();
  std::string problems;
  for (const Array& array : arrays) problems += array.problem();
  return problems;
}

WriterSetup draw_setup(Dice& dice) {
  WriterSetup setup{.size = dice.triple(2, 36)};
  for (auto fields = dice.between(1, 3); fields > 0; --fields) {
    setup.fields.push_back({"f" + std::to_string(fields), static_cast<ScalarType>(dice.between(0, 9)),
                            static_cast<int>(dice.between(1, 4))});
  }
  const Template bits = dice.bits(setup.size);
  setup.options = {.codec = dice.coin() ? Codec::none : Codec::lz4,
                   .layout = dice.coin() ? BlockLayout::row_major : BlockLayout::hz,
                   .bits = bits.text(),
                   .bits_per_block = std::min(bits.finest_level(), static_cast<int>(dice.between(5, 9)))};
  return setup;
}

std::string drawn_case(const std::string& path, unsigned seed, const Ranks& ranks) {
  Dice shared(seed);
  const WriterSetup setup = draw_setup(shared);
  all_or_none(*ranks, [&] {
    if (ranks->rank() == 0) write_scrambled(path, setup, {{}, setup.size}, single_process());
  });
  Dice own(seed * 100 + ranks->rank());
  std::vector<Array> arrays;
  for (auto wants = own.between(0, 4); wants > 0; --wants) {
    const Field& field = setup.fields[own.between(0, std::ssize(setup.fields) - 1)];
    const Lattice samples = own.lattice({{}, setup.size});
    arrays.emplace_back(field, samples, draw_layout(own));
  }
  // From three of the widest blocks, which takes many rounds, to more than the data.
  const auto limit = std::uint64_t{3} * 32 << (setup.options.bits_per_block + shared.between(0, 8));
  const std::string problem = read_into(ParallelReader(path, ranks), 0, arrays, {.memory_limit = limit});
  return problem.empty() ? "" : "seed " + std::to_string(seed) + ": " + problem;
}

/// Counts, for each level, the samples that this rank reads of uint64 blocks whose values are all their level.
class LevelCounter {
 public:
  explicit LevelCounter(const Description& description)
      : table_bytes_(entry_offset(1, 0, description.blocks_per_file)), samples_(description.bits.finest_level() + 1) {}

  void operator()(const Operation& operation) {
    if (operation.kind != Operation::Kind::read || !operation.path.ends_with(".bin") || operation.offset < table_bytes_)
      return;
    Bytes values(operation.bytes);
    posix_storage()->open(operation.path, FileMode::read)->read(operation.offset, values);
    for (const std::uint64_t level : take_all<std::uint64_t>(values)) ++samples_.at(level);
  }

  const std::vector<std::int64_t>& samples() const { return samples_; }

 private:
  std::uint64_t table_bytes_;
  std::vector<std::int64_t> samples_;
};

std::string check_loads(const std::vector<Bytes>& counts, const Blocking& blocking, int finest_wanted) {
  const auto ranks = std::ssize(counts);
  for (int level = blocking.bits_per_block(); level <= blocking.bits().finest_level(); ++level) {
    const std::int64_t wanted = level <= finest_wanted ? blocking.level_samples(level).volume() : 0;
    const std::int64_t block = blocking.samples_per_block();
    std::int64_t total = 0;
    for (const Bytes& count : counts) {
      const std::int64_t read = take_all<std::int64_t>(count)[level];
      if (read > (wanted / block + ranks - 1) / ranks * block) return "level " + std::to_string(level) + " is uneven";
      total += read;
    }
    if (total != wanted) return std::to_string(total) + " samples were read of level " + std::to_string(level);
  }
  return "";
}

std::string corpus_case(const std::string& path, const Ranks& ranks) {
  const ParallelReader reader(path, ranks);
  const Description& description = reader.description();
  const std::int64_t step = description.steps.back().number;
  Dice dice(ranks->rank());
  std::vector<Array> arrays;
  all_or_none(*ranks, [&] {
    for (const Field& field : description.fields) {
      for (const Lattice& samples : {lattice_in(description.box), dice.lattice(description.box)}) {
        Bytes values(samples.volume() * field.sample_bytes());
        reader.dataset().read({field.name, step, samples}, values);
        arrays.emplace_back(field, samples, draw_layout(dice), values);
      }
    }
  });
  return read_into(reader, step, arrays, {.allow_lossy = description.rate > 0});
}

QString source_file(const QString& path) {
  QFile file(qEnvironmentVariable("IDX_SOURCE_DIR") + "/" + path);
  return file.open(QFile::ReadOnly) ? file.readAll() : "";
}

}  // namespace

class ParallelReadTest : public QObject {
  Q_OBJECT

 private slots:
  void drawn_reads_are_exact() {
    const SharedDirectory directory;
    for (const auto& [size, cases] : std::map<int, unsigned>{{1, 60}, {2, 60}, {3, 60}, {5, 30}, {8, 20}}) {
      IDX_VERIFY_NO_PROBLEM(on_ranks(size, [&, size = size, cases = cases](const Ranks& ranks) {
        std::string problems;
        for (unsigned seed = 1000 * size; seed < 1000 * size + cases; ++seed)
          problems += drawn_case(directory / (std::to_string(seed) + ".idx"), seed, ranks);
        return problems;
      }));
    }
  }

  void written_on_8_ranks_and_read_on_3() {
    const SharedDirectory directory;
    const WriterSetup setup{.size = {72, 64, 50},
                            .fields = {{"p", ScalarType::float64}, {"v", ScalarType::float32, 3}}};
    IDX_VERIFY_NO_PROBLEM(on_ranks(8, [&](const Ranks& ranks) {
      write_scrambled(directory / "run.idx", setup, box_of(ranks->rank(), {2, 2, 2}, setup.size), ranks);
      return "";
    }));
    IDX_VERIFY_NO_PROBLEM(on_ranks(3, [&](const Ranks& ranks) {
      const Box box = box_of(ranks->rank(), {1, 3, 1}, setup.size, 2);
      std::vector<Array> arrays{{setup.fields[0], lattice_in(box), with_ghosts(1)},
                                {setup.fields[1], lattice_in(box), {.z_fastest = true, .separate_components = true}},
                                {setup.fields[1], lattice_in(box, {4, 4, 4})},
                                // At this stride, only the first rank's box holds a sample.
                                {setup.fields[0], lattice_in(box, {64, 64, 64})}};
      return read_into(ParallelReader(directory / "run.idx", ranks), 0, arrays);
    }));
  }

  void large_tiles_go_straight_into_arrays_with_ghost_cells() {
    const SharedDirectory directory;
    const WriterSetup setup{
        .size = {256, 128, 128}, .fields = {{"p", ScalarType::float64}}, .options = {.sync = false}};
    IDX_VERIFY_NO_PROBLEM(on_ranks(2, [&](const Ranks& ranks) {
      const Box box = box_of(ranks->rank(), {1, 1, 2}, setup.size);
      write_scrambled(directory / "run.idx", setup, box, ranks);
      std::vector<Array> arrays{{setup.fields[0], lattice_in(box), with_ghosts(2)}};
      return read_into(ParallelReader(directory / "run.idx", ranks), 0, arrays);
    }));
  }

  void thousands_of_boxes_on_a_rank() {
    const SharedDirectory directory;
    const WriterSetup setup{.size = {60, 50, 40}, .fields = {{"u"}}, .options = {.bits_per_block = 9}};
    IDX_VERIFY_NO_PROBLEM(on_ranks(2, [&](const Ranks& ranks) {
      write_scrambled(directory / "run.idx", setup, box_of(ranks->rank(), {1, 1, 2}, setup.size), ranks);
      std::vector<Array> arrays;
      for (int box = ranks->rank(); box < 19 * 17 * 15; box += 2)
        arrays.emplace_back(setup.fields[0], lattice_in(box_of(box, {19, 17, 15}, setup.size, 1)));
      return read_into(ParallelReader(directory / "run.idx", ranks), 0, arrays);
    }));
  }

  void each_block_is_read_once_and_the_load_is_even_data() {
    QTest::addColumn<int>("size");
    QTest::addColumn<int>("wanting");
    QTest::addColumn<int>("ghosts");
    QTest::addColumn<int>("level");
    QTest::newRow("slabs with ghost layers") << 3 << 3 << 2 << 18;
    QTest::newRow("one rank wants all") << 5 << 1 << 0 << 18;
    QTest::newRow("all ranks want all") << 3 << 3 << 64 << 18;
    QTest::newRow("fewer blocks than ranks") << 8 << 8 << 0 << 12;
  }

  void each_block_is_read_once_and_the_load_is_even() {
    QFETCH(int, size);
    QFETCH(int, wanting);
    QFETCH(int, ghosts);
    QFETCH(int, level);
    const SharedDirectory directory;
    // A read takes in gaps of up to 4 KiB between its blocks. These blocks are larger, so each byte is accounted for.
    const WriterSetup setup{.size = {64, 64, 64},
                            .fields = {{"level", ScalarType::uint64}},
                            .options = {.bits_per_block = 10, .sync = false}};
    const Blocking blocking(Template::covering(setup.size), 10);
    const Formula level_of = [&](const Index3& at, int) { return blocking.level(blocking.block_of(at)); };
    if (world_rank() == 0) write_step(directory / "run.idx", setup, 0, level_of);
    meet();
    IDX_VERIFY_NO_PROBLEM(on_ranks(size, [&](const Ranks& ranks) {
      const auto storage = std::make_shared<FaultyStorage>();
      const ParallelReader reader(directory / "run.idx", ranks, {.storage = storage});
      LevelCounter counter(reader.description());
      storage->set_hook(std::ref(counter));
      const Box box = ranks->rank() < wanting ? box_of(ranks->rank(), {1, wanting, 1}, setup.size, ghosts) : Box{};
      const Lattice samples = lattice_in(box, blocking.bits().stride(level));
      Array array(setup.fields[0], samples, {}, evaluate(setup.fields[0], samples, level_of));
      ParallelRead read = reader.begin_read(0);
      array.ask(read);
      const bool is_reported = read.perform().stored_bytes == std::uint64_t{8} << level;
      return check_loads(ranks->all_gather(to_bytes(counter.samples())), blocking, level) + array.problem() +
             (is_reported ? "" : "the report has other bytes");
    }));
  }

  void other_writers_datasets_read_as_they_do_serially_data() {
    QTest::addColumn<QString>("name");
    for (const char* name : {"ov_2d_interleave", "ov_2d_rgb_zip", "ov_3d_arco", "ov_3d_f32_raw_hz", "ov_3d_multi_time",
                             "ov_3d_oddmask_lz4", "ov_3d_origin", "ov_3d_partial", "ov_3d_zfp_lossy",
                             "pidx_4rank_irregular", "pidx_4rank_partitioned", "pidx_4rank_raw", "pidx_4rank_reduced",
                             "pidx_4rank_zfp", "pidx_8rank_multivar", "pidx_8rank_partitioned"})
      QTest::newRow(name) << name;
  }

  void other_writers_datasets_read_as_they_do_serially() {
    QFETCH(QString, name);
    const std::string path = (qEnvironmentVariable("IDX_SHARED_DIR") + "/corpus/" + name + "/data.idx").toStdString();
    if (!std::filesystem::exists(path)) IDX_SKIP("the corpus is not there");
    IDX_VERIFY_NO_PROBLEM(on_ranks(3, [&](const Ranks& ranks) { return corpus_case(path, ranks); }));
  }

  void the_manuals_example_works() {
    const QString code = source_file("tests/libidx/restart/example.cpp").section('\n', 2);
    QVERIFY(!code.isEmpty() && source_file("docs/writing.md").contains("```cpp\n" + code + "```"));

    const SharedDirectory directory;
    const WriterSetup setup{.size = {20, 12, 10},
                            .fields = {{"pressure", ScalarType::float64}, {"velocity", ScalarType::float32, 3}}};
    if (world_rank() == 0) {
      write_step(directory / "run.idx", setup, 40,
                 [](const Index3& at, int component) { return at[0] + 20.0 * at[1] + 240 * at[2] + 0.25 * component; });
    }
    meet();
    IDX_VERIFY_NO_PROBLEM(on_ranks(8, [&](const Ranks& ranks) {
      const Box box = box_of(ranks->rank(), {2, 2, 2}, setup.size);
      std::vector<double> pressure(14 * 10 * 9, -1);
      std::vector<float> velocity(3 * 10 * 6 * 5);
      const std::int64_t step = restart(directory / "run.idx", MPI_COMM_WORLD, box, pressure, velocity);
      const double corner = box.lo[0] + 20.0 * box.lo[1] + 240 * box.lo[2];
      const bool is_right = step == 40 && pressure[0] == -1 && pressure[2 + 14 * (2 + 10 * 2)] == corner &&
                            velocity[2 * 10 * 6 * 5 + 1] == corner + 1.5;
      return is_right ? "" : "the arrays are wrong";
    }));
  }
};

int main(int argc, char** argv) { return run_on_all_ranks<ParallelReadTest>(argc, argv); }
#include "parallel_read_test.moc"
