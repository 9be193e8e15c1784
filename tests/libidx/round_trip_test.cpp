// Writes on real MPI ranks, and compares what is read back with a formula.

#include <algorithm>
#include <cstring>

#include "idx/dataset.hpp"
#include "read/table_store.hpp"
#include "support/checks.hpp"
#include "support/cut_up.hpp"
#include "support/datasets.hpp"
#include "support/dice.hpp"
#include "support/faulty_storage.hpp"
#include "support/ranks.hpp"

using namespace idx;
using namespace idx::test;

namespace {

/// Whole numbers from 0 to 126, which every type holds, with no pattern that a wrong address could match.
double scrambled(const Index3& at, int component) {
  std::uint64_t hash = (at[0] * 73856093) ^ (at[1] * 19349663) ^ (at[2] * 83492791) ^ (component * 2654435761LL);
  hash *= 0x9e3779b97f4a7c15;
  return static_cast<double>((hash >> 40) % 127);
}

struct Case {
  int ranks = 1;
  int patches = 1;
  WriterSetup setup;
  bool same_patches_for_all_fields = true;
  unsigned seed = 1;
  int steps = 3;
};

/// The patch as a simulation would hold it, with a value in the ghost cells that the formula never gives.
Bytes lay_out(const Field& field, const Box& box, const MemoryLayout& layout) {
  Index3 size = box.size();
  for (int axis = 0; axis < 3; ++axis) size[axis] += layout.ghosts_below[axis] + layout.ghosts_above[axis];
  const std::int64_t samples = Box{{}, size}.volume();
  const std::size_t value_bytes = size_of(field.type);
  Bytes memory(samples * field.sample_bytes(), std::byte{0x7f});
  const Bytes values = evaluate(field, lattice_in(box), scrambled);
  for (std::int64_t i = 0; i < box.volume() * field.components; ++i) {
    Index3 at = layout.ghosts_below;
    std::int64_t rest = i / field.components;
    for (int axis = 0; axis < 3; rest /= box.size()[axis++]) at[axis] += rest % box.size()[axis];
    const std::int64_t sample =
        layout.z_fastest ? (at[0] * size[1] + at[1]) * size[2] + at[2] : (at[2] * size[1] + at[1]) * size[0] + at[0];
    const std::int64_t component = i % field.components;
    const std::int64_t place =
        layout.separate_components ? component * samples + sample : sample * field.components + component;
    std::memcpy(&memory[place * value_bytes], &values[i * value_bytes], value_bytes);
  }
  return memory;
}

void write(const std::string& path, const Case& drawn, const std::shared_ptr<Communicator>& ranks) {
  Writer writer(path, drawn.setup, ranks);
  // The second step has the first one's patches, and the third has others.
  for (int number = 0; number < drawn.steps; ++number) {
    Step step = writer.begin_step(number);
    std::vector<Bytes> memory;
    for (std::size_t field = 0; field < drawn.setup.fields.size(); ++field) {
      Dice dice(drawn.seed + number / 2 * 100 + (drawn.same_patches_for_all_fields ? 0 : field));
      for (const Box& box : cut_up(drawn.setup.size, drawn.patches, dice)) {
        MemoryLayout layout{.z_fastest = dice.coin(), .separate_components = dice.coin()};
        for (int axis = 0; axis < 3; ++axis) {
          layout.ghosts_below[axis] = dice.between(0, 2);
          layout.ghosts_above[axis] = dice.between(0, 2);
        }
        if (dice.between(0, drawn.ranks - 1) != ranks->rank()) continue;
        const Field& declared = drawn.setup.fields[field];
        memory.push_back(lay_out(declared, box, layout));
        step.put_bytes(declared.name, box, declared.type, memory.back(), layout);
      }
    }
    if (step.commit().buffer_bytes > drawn.setup.options.memory_limit) {
      throw Error(ErrorCode::internal, "the buffers exceed the limit");
    }
  }
}

std::string check_totals(Dataset& dataset, const Field& field, std::int64_t step, const Lattice& all) {
  const Bytes values = evaluate(field, all, scrambled);
  const FieldSummary summary = dataset.describe_step(step, field.name).fields.at(0);
  for (int component = value_or_magnitude; component < field.components; ++component) {
    Totals expected;
    for (std::size_t at = 0; at < values.size(); at += field.sample_bytes()) {
      const double value = value_of(field, &values[at], component);
      expected.range.include({value, value});
      expected.sum += value;
    }
    const Totals& found = component < 0 ? summary.value_or_magnitude : summary.components[component];
    if (summary.estimated || found.range != expected.range ||
        std::abs(found.sum - expected.sum) > 1e-9 * expected.sum) {
      return "the totals of component " + std::to_string(component) + " are wrong";
    }
  }
  return "";
}

std::string check(const std::string& path, const Case& drawn, std::int64_t step) {
  Dataset dataset(path, {.threads = static_cast<int>(1 + step)});
  Dice dice(drawn.seed + step);
  const Lattice all = lattice_in({{}, drawn.setup.size});
  for (const Field& field : drawn.setup.fields) {
    for (int attempt = 0; attempt < 6; ++attempt) {
      Lattice samples = all;
      for (int axis = 0; axis < 3 && attempt > 0; ++axis) {
        samples.first[axis] = dice.between(0, all.count[axis] - 1);
        samples.stride[axis] = dice.coin() ? 1 << dice.between(0, 4) : dice.between(1, 12);
        samples.count[axis] = dice.between(1, (all.count[axis] - 1 - samples.first[axis]) / samples.stride[axis] + 1);
      }
      Bytes found(samples.volume() * field.sample_bytes());
      dataset.read({field.name, step, samples}, found);
      if (found != evaluate(field, samples, scrambled))
        return field.name + " is wrong in " + to_string(samples.bounds());
    }
    if (std::string problem = check_totals(dataset, field, step, all); !problem.empty()) return problem;
  }
  return "";
}

std::string check_all(const std::string& path, const Case& drawn, Communicator& ranks) {
  const VerifyReport report = Dataset(path).verify(ranks);
  if (!report.damage.empty()) return report.damage.front();
  if (!report.warnings.empty() || report.blocks == 0) return "it does not verify";
  for (int step = ranks.rank(); step < drawn.steps; step += ranks.size()) {
    if (std::string wrong = check(path, drawn, step); !wrong.empty()) return wrong;
  }
  return "";
}

/// The decoded blocks of a step's files, found as another reader would, by file name and place in the table.
std::map<std::pair<int, BlockNumber>, Bytes> decoded_blocks(const std::string& path, std::int64_t step) {
  const auto storage = posix_storage();
  const Header header = read_header(*storage, path);
  TableStore store(header, *storage, path, step);
  std::map<std::pair<int, BlockNumber>, Bytes> blocks;
  Scratch scratch;
  for (int field = 0; field < std::ssize(header.fields); ++field) {
    for (BlockNumber block = 0; block >> (header.bits.finest_level() - header.bits_per_block) == 0; ++block) {
      store.fetch(field, {&block, 1}, scratch, [&](const FetchedBlock& found) {
        if (found.state != FetchedBlock::State::missing)
          blocks[{field, block}].assign(found.samples.begin(), found.samples.end());
      });
    }
  }
  return blocks;
}

std::string compare_with_one_rank(const std::string& path, const std::string& plain_path, WriterSetup setup) {
  const Description description = Dataset(path).describe();
  const std::int64_t step = description.steps.back().number;
  setup.options = {.bits = description.bits.text(), .bits_per_block = description.bits_per_block};
  write_step(plain_path, setup, step, scrambled);
  return decoded_blocks(path, step) == decoded_blocks(plain_path, step) ? "" : "its blocks differ from one rank's";
}

std::string round_trip(Case drawn) {
  const SharedDirectory directory;
  const std::string path = directory / "data.idx";
  drawn.setup.storage = FaultyStorage::unsynced_storage();
  std::string problem = on_ranks(drawn.ranks, [&](const auto& ranks) {
    write(path, drawn, ranks);
    return check_all(path, drawn, *ranks);
  });
  // Another number of ranks merges.
  if (problem.empty()) {
    problem = on_ranks(1 + static_cast<int>(drawn.seed % 3), [&](const auto& ranks) {
      std::string wrong = merge_steps(path, *ranks, drawn.setup.storage).empty() ? "" : check_all(path, drawn, *ranks);
      return ranks->rank() > 0 || !wrong.empty() ? wrong
                                                 : compare_with_one_rank(path, directory / "plain.idx", drawn.setup);
    });
  }
  return problem.empty()
             ? ""
             : "seed " + std::to_string(drawn.seed) + ", size " + to_string(drawn.setup.size) + ": " + problem;
}

Case draw(unsigned seed) {
  Dice dice(seed);
  Case drawn{.ranks = static_cast<int>(dice.between(1, 5)),
             .patches = static_cast<int>(dice.between(1, 24)),
             .same_patches_for_all_fields = dice.coin(),
             .seed = seed};
  WriterSetup& setup = drawn.setup;
  setup.size = {dice.between(1, 70), dice.between(1, 40), dice.between(0, 3) == 0 ? 1 : dice.between(1, 30)};
  for (auto i = dice.between(1, 3); i > 0; --i) {
    setup.fields.push_back({"f" + std::to_string(i), static_cast<ScalarType>(dice.between(0, 9)),
                            static_cast<int>(dice.coin() ? 1 : dice.between(2, 5))});
  }
  Options& options = setup.options;
  options.codec = static_cast<Codec>(dice.between(0, 2));
  options.layout = static_cast<BlockLayout>(dice.between(0, 1));
  options.threads = 1 + static_cast<int>(seed % 3);
  options.aggregators = static_cast<int>(dice.between(0, 5));
  options.placement = static_cast<Placement>(dice.between(0, 1));
  options.restructure = static_cast<Restructure>(dice.between(0, 2));
  options.partitions = dice.coin() ? std::int64_t{1} << dice.between(0, 4) : 0;
  options.index = static_cast<PartitionIndex>(dice.between(0, 2));
  options.merge = dice.coin();
  if (dice.between(0, 4) > 0) {
    options.bits_per_block = static_cast<int>(dice.between(5, 11));
    options.blocks_per_file = std::int64_t{1} << dice.between(12 - options.bits_per_block, 9);
    // Often as little as will do, so that there are many rounds.
    if (dice.coin()) options.memory_limit = dice.between(6, 40) * 40 << options.bits_per_block;
  }
  if (dice.coin()) {
    options.bits = Template::covering(setup.size).text() + (dice.coin() ? "1" : "");
    for (auto i = std::ssize(options.bits) - 1; i > 1; --i)
      std::swap(options.bits[i], options.bits[dice.between(1, i)]);
  }
  return drawn;
}

}  // namespace

class RoundTripTest : public QObject {
  Q_OBJECT

 private slots:
  void drawn_cases_read_back_exactly() {
    for (unsigned seed = 1; seed <= 150; ++seed) IDX_VERIFY_NO_PROBLEM(round_trip(draw(seed)));
  }

  void awkward_grids_read_back_exactly() {
    const std::vector<std::pair<Index3, int>> grids{{{72, 64, 64}, 8}, {{34, 34, 34}, 1},  {{8, 8, 8}, 2},
                                                    {{5, 7, 11}, 7},   {{2049, 5, 5}, 3},  {{1, 1, 1}, 2},
                                                    {{1, 1, 300}, 2},  {{600, 500, 3}, 4}, {{200, 130, 170}, 2}};
    for (const auto& [size, ranks] : grids) {
      IDX_VERIFY_NO_PROBLEM(round_trip({.ranks = ranks, .patches = ranks, .setup = {.size = size, .fields = {{"f"}}}}));
    }
  }

  void partitions_read_back_exactly() {
    for (const std::int64_t partitions : {2, 4, 8}) {
      for (const auto index : {PartitionIndex::hybrid, PartitionIndex::global, PartitionIndex::local}) {
        const Options options{.partitions = partitions, .index = index, .merge = partitions == 4};
        IDX_VERIFY_NO_PROBLEM(round_trip(
            {.ranks = 8, .patches = 8, .setup = {.size = {72, 64, 64}, .fields = {{"f"}}, .options = options}}));
      }
    }
  }

  void a_wide_thin_grid_reads_back_exactly() {
    IDX_VERIFY_NO_PROBLEM(round_trip({.ranks = 2,
                                      .patches = 4,
                                      .setup = {.size = {4096, 4096, 3}, .fields = {{"f", ScalarType::uint8}}},
                                      .steps = 1}));
  }

  void eleven_components_read_back_exactly() {
    IDX_VERIFY_NO_PROBLEM(round_trip(
        {.ranks = 4, .patches = 8, .setup = {.size = {50, 40, 36}, .fields = {{"species", ScalarType::float64, 11}}}}));
  }
};

int main(int argc, char** argv) { return run_on_all_ranks<RoundTripTest>(argc, argv); }

#include "round_trip_test.moc"
