// Drawn steps with regions, value rules, quotas, gaps and AMR levels, written on real ranks and compared with a model.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "idx/dataset.hpp"
#include "read/own_step.hpp"
#include "read/range_pyramid.hpp"
#include "read/table_store.hpp"
#include "sparse_model.hpp"
#include "support/cut_up.hpp"
#include "support/datasets.hpp"
#include "support/dice.hpp"
#include "support/faulty_storage.hpp"
#include "support/ranks.hpp"

using namespace idx;
using namespace idx::test;

namespace {

enum class Kind : std::uint8_t { regions, quota, partial, refined, refined_and_reduced };

struct Case {
  unsigned seed = 0;
  Kind kind = Kind::regions;
  int ranks = 1;
  WriterSetup setup;
  std::vector<StepSetup> steps;
  std::vector<std::vector<std::vector<ModelPatch>>> patches;  ///< By step and field.

  const Resolution& resolution(int step, const Field& field) const {
    const auto own = steps[step].field_resolutions.find(field.name);
    if (own != steps[step].field_resolutions.end()) return own->second;
    return steps[step].resolution ? *steps[step].resolution : setup.options.resolution;
  }
};

void expect(bool holds, const std::string& what) {
  if (!holds) throw Error(ErrorCode::internal, what);
}

/// Fine patches are not nested in coarser ones, and some are a single cell.
std::vector<ModelPatch> draw_patches(const Case& drawn, Dice& dice) {
  std::vector<ModelPatch> patches;
  const auto& ratios = drawn.setup.refinement_ratios;
  const auto last_rank = dice.between(0, drawn.ranks - 1);
  for (int level = 0; level <= std::ssize(ratios); ++level) {
    Index3 size = cell_size_of(ratios, level);
    for (int axis = 0; axis < 3; ++axis) size[axis] = (drawn.setup.size[axis] + size[axis] - 1) / size[axis];
    const bool has_gaps = level > 0 || drawn.kind == Kind::partial;
    for (Box box : cut_up(size, dice.between(1, has_gaps ? 60 : 12), dice)) {
      if (has_gaps && !patches.empty() && (dice.between(0, 3) > 0 || 6 * box.volume() > Box{{}, size}.volume()))
        continue;
      if (has_gaps && dice.between(0, 2) == 0) box.hi = {box.lo[0] + 1, box.lo[1] + 1, box.lo[2] + 1};
      patches.push_back({level, box, static_cast<int>(dice.between(0, last_rank))});
    }
  }
  return patches;
}

Resolution draw_resolution(const Case& drawn, Dice& dice) {
  if (drawn.kind == Kind::partial || drawn.kind == Kind::refined) return {};
  const auto levels = [&](int least, int most) { return static_cast<int>(dice.between(least, most)); };
  Resolution resolution{.drop_levels = levels(0, 12)};
  for (auto i = dice.between(0, 4); i > 0; --i)
    resolution.regions.push_back({dice.lattice({{}, drawn.setup.size}).bounds(), levels(0, 6)});
  for (auto i = dice.between(-2, 2); i > 0; --i) {
    const Range values{static_cast<double>(dice.between(101, 112)), dice.coin() ? 115 : INFINITY};
    resolution.rules.push_back({values, levels(0, 5), dice.coin() ? "f1" : "", 0});
  }
  if (drawn.kind == Kind::quota || (drawn.kind == Kind::refined_and_reduced && dice.coin())) {
    resolution.drop_levels /= 6;
    resolution.quota = dice.between(150'000, 300'000);
  }
  return resolution;
}

Options draw_options(const Case& drawn, Dice& dice) {
  const bool has_quota = drawn.kind == Kind::quota || drawn.kind == Kind::refined_and_reduced;
  Options options{.codec = static_cast<Codec>(dice.between(0, 3)),
                  .layout = static_cast<BlockLayout>(dice.between(0, 1)),
                  .bits = dice.between(0, 2) == 0 ? dice.bits(drawn.setup.size).text() : "",
                  .bits_per_block = static_cast<int>(dice.between(has_quota ? 6 : 2, has_quota ? 7 : 9)),
                  .aggregators = static_cast<int>(dice.between(0, 5)),
                  .placement = static_cast<Placement>(dice.between(0, 1)),
                  .restructure = static_cast<Restructure>(dice.between(0, 2)),
                  .partitions = dice.coin() ? std::int64_t{1} << dice.between(0, has_quota ? 2 : 4) : 0,
                  .index = static_cast<PartitionIndex>(dice.between(0, 2)),
                  .merge = dice.coin()};
  options.blocks_per_file = std::int64_t{1} << (has_quota ? 3 : dice.between(11, 14) - options.bits_per_block);
  if (dice.coin()) options.memory_limit = dice.between(6, 40) * 24 << std::max(6, options.bits_per_block);
  if (options.codec == Codec::zfp_tolerance) options.tolerance = 0.25;
  return options;
}

Case draw(Kind kind, unsigned seed) {
  Dice dice(seed);
  Case drawn{.seed = seed, .kind = kind, .ranks = static_cast<int>(dice.between(1, 5))};
  WriterSetup& setup = drawn.setup;
  setup.size = {dice.between(1, 66), dice.between(1, 36), dice.between(0, 3) == 0 ? 1 : dice.between(1, 20)};
  // Only a grid of more than 2^15 samples has a range pyramid of several cells.
  if (seed % 8 == 0 || kind == Kind::quota)
    setup.size = {dice.between(33, 70), dice.between(33, 40), dice.between(17, 35)};
  for (auto i = kind >= Kind::refined ? dice.between(1, 3) : 0; i > 0; --i)
    setup.refinement_ratios.push_back({1 << dice.between(0, 2), 1 << dice.between(0, 2), 1 << dice.between(0, 1)});
  setup.options = draw_options(drawn, dice);
  setup.options.resolution = draw_resolution(drawn, dice);
  setup.storage = FaultyStorage::unsynced_storage();
  for (auto i = dice.between(1, 2); i > 0; --i) {
    const auto type = static_cast<ScalarType>(dice.between(setup.options.tolerance > 0 ? 8 : 0, 9));
    setup.fields.push_back({"f" + std::to_string(i), type, dice.between(0, 2) > 0 ? 1 : 3});
  }
  // The second step has other resolutions, other patches, both or neither.
  for (int step = 0; step < 2; ++step) {
    StepSetup& own = drawn.steps.emplace_back(StepSetup{.partial = kind == Kind::partial});
    if (step > 0 && dice.coin()) own.resolution = draw_resolution(drawn, dice);
    if (step > 0 && dice.coin()) own.field_resolutions["f1"] = draw_resolution(drawn, dice);
    std::vector<std::vector<ModelPatch>> patches{draw_patches(drawn, dice)};
    patches.push_back(dice.coin() ? patches[0] : draw_patches(drawn, dice));
    drawn.patches.push_back(step > 0 && dice.coin() ? drawn.patches[0] : patches);
  }
  return drawn;
}

/// With a layer of ghost cells in front, and in either order of the components.
Bytes patch_values(const Field& field, const ModelPatch& patch, const MemoryLayout& layout) {
  Lattice cells = lattice_in(patch.box);
  --cells.first[0];
  ++cells.count[0];
  Bytes bytes;
  for (int run = 0; run < (layout.separate_components ? field.components : 1); ++run) {
    const Field part{"", field.type, layout.separate_components ? 1 : field.components};
    const Bytes values = evaluate(part, cells, [&](const Index3& at, int component) {
      return at[0] < patch.box.lo[0] ? 127 : cell_value(patch.refinement, at, run + component);
    });
    bytes.insert(bytes.end(), values.begin(), values.end());
  }
  return bytes;
}

CommitReport write(Writer& writer, const Case& drawn, int number, int rank) {
  Step step = writer.begin_step(number, drawn.steps[number]);
  std::vector<Bytes> memory;
  for (std::size_t i = 0; i < drawn.setup.fields.size(); ++i) {
    const Field& field = drawn.setup.fields[i];
    for (const ModelPatch& patch : drawn.patches[number][i]) {
      if (patch.rank != rank) continue;
      const MemoryLayout layout{.ghosts_below = {1, 0, 0}, .separate_components = memory.size() % 2 == 0};
      memory.push_back(patch_values(field, patch, layout));
      step.put_bytes(field.name, patch.refinement, patch.box, field.type, memory.back(), layout);
    }
  }
  return step.commit();
}

/// All of one field in one step, as readers get it.
class Reading {
 public:
  Reading(const std::string& path, const Case& drawn, int step, int field)
      : path_(path),
        drawn_(drawn),
        step_(step),
        index_(field),
        field_(drawn.setup.fields[field]),
        model_(drawn.setup, drawn.patches[step][field]),
        dataset_(path),
        description_(dataset_.describe()),
        bytes_(description_.box.volume() * field_.sample_bytes()),
        states_(drawn.setup.size, SampleState::complete) {
    const OnMissing missing = drawn.kind == Kind::refined ? OnMissing::automatic : OnMissing::coarser;
    const ReadReport report = dataset_.read({.field = field_.name,
                                             .step = step,
                                             .samples = lattice_in(description_.box),
                                             .missing = missing,
                                             .with_states = true},
                                            bytes_);
    if (!report.states.empty()) states_.values = report.states;
    for_each_position(description_.box, [&](const Index3& at) {
      if (states_[at] == SampleState::complete) blocks_.insert(block_of(at));
    });
  }

  void check_values() const {
    for_each_position(description_.box, [&](const Index3& at) {
      if (!model_.is_given(at)) return expect(states_[at] == SampleState::never_written, "a gap has data");
      Index3 source = at;
      for (int level = description_.bits.finest_level();
           drawn_.kind != Kind::refined && states_[source] != SampleState::complete;)
        source = round_down(at, description_.bits.stride(--level));
      for (int component = 0; component < field_.components; ++component) {
        if (std::abs(value(at, component) - model_.value(source, component)) > drawn_.setup.options.tolerance)
          expect(false, "the value at " + to_string(at) + " is wrong");
      }
    });
  }

  /// Adds to the samples that were wanted, and to those in the stored blocks.
  void check_blocks(std::int64_t partitions, std::array<std::int64_t, 2>& counts) const {
    const Model::Stored stored = model_.stored(description_, drawn_.resolution(step_, field_), partitions);
    counts[0] += stored.wanted_samples;
    for_each_position(description_.box, [&](const Index3& at) {
      const bool expected = stored.blocks.contains(block_of(at));
      counts[1] += expected ? 1 : 0;
      const bool found = states_[at] == SampleState::complete;
      if (model_.is_given(at) && found != expected && (found || drawn_.kind != Kind::quota))
        expect(false, "the block of " + to_string(at) + (found ? " is stored for nothing" : " is missing"));
    });
  }

  /// As another reader sees the files: by their names and tables alone.
  void check_tables() const {
    const auto storage = posix_storage();
    const Header header = read_header(*storage, path_);
    TableStore store(header, *storage, path_, step_);
    for (BlockNumber block = 0; block >> (header.bits.finest_level() - header.bits_per_block) == 0; ++block) {
      const bool found = store.has(index_, block);
      if (found != blocks_.contains(block) && (!found || drawn_.kind != Kind::partial))
        expect(false, "the table and the record disagree about block " + std::to_string(block));
      const bool parent_in_grid = description_.box.contains(header.blocking().samples(block / 2).first);
      if (found && parent_in_grid) expect(store.has(index_, block / 2), "a block has no parent");
    }
  }

  void check_totals_and_find() {
    Totals expected;
    for_each_position(description_.box, [&](const Index3& at) {
      if (!model_.is_given(at)) return;
      expected.range.include({value(at), value(at)});
      expected.sum += value(at);
    });
    const FieldSummary summary = dataset_.describe_step(step_, field_.name).fields.at(0);
    const Totals& found = summary.value_or_magnitude;
    expect(!summary.estimated && found.range == expected.range, "the range is wrong");
    expect(std::abs(found.sum - expected.sum) <= 1e-9 * std::abs(expected.sum), "the sum is wrong");
    const Match most = dataset_.find({.field = field_.name, .step = step_}).matches.at(0);
    expect(value(most.position) == expected.range.max, "find misses the maximum");
  }

  /// Each cell of the pyramid has exactly the range of what a reader gets there, and no sample is without a cell.
  void check_pyramid() const {
    const auto storage = posix_storage();
    const auto header = std::make_shared<const Header>(read_header(*storage, path_));
    const auto reader = open_own_step(header, *storage, path_, description_.step(step_));
    const auto pyramid = reader->pyramid(index_, value_or_magnitude);
    std::int64_t unseen = 0;
    for_each_position(description_.box, [&](const Index3& at) { unseen += model_.is_given(at) ? 1 : 0; });
    for (std::vector pending{pyramid->root()}; !pending.empty();) {
      const RangePyramid::Node node = pending.back();
      pending.pop_back();
      if (!pyramid->is_cell(node)) {
        std::ranges::move(pyramid->children(node), std::back_inserter(pending));
        continue;
      }
      Range range;
      for_each_position(intersect(node.box, description_.box), [&](const Index3& at) {
        if (!model_.is_given(at)) return;
        range.include({value(at), value(at)});
        --unseen;
      });
      expect(node.bounds.range == range, "the cell " + to_string(node.box) + " has a wrong range");
    }
    expect(unseen == 0, "the pyramid leaves samples out");
  }

 private:
  BlockNumber block_of(const Index3& at) const {
    return description_.bits.hz_address(at) >> description_.bits_per_block;
  }
  double value(const Index3& at, int component = value_or_magnitude) const {
    return value_of(field_, &bytes_[states_.index(at) * field_.sample_bytes()], component);
  }

  const std::string& path_;
  const Case& drawn_;
  int step_;
  int index_;
  const Field& field_;
  Model model_;
  Dataset dataset_;
  Description description_;
  Bytes bytes_;
  Grid<SampleState> states_;
  std::set<BlockNumber> blocks_;
};

void check(const std::string& path, const Case& drawn, int step, const CommitReport& report, bool merged) {
  std::array<std::int64_t, 2> counts{};
  std::set<const Resolution*> resolutions;
  for (int field = 0; field < std::ssize(drawn.setup.fields); ++field) {
    Reading reading(path, drawn, step, field);
    reading.check_values();
    if (drawn.kind < Kind::refined) reading.check_blocks(report.partitions, counts);
    if (merged) reading.check_tables();
    reading.check_totals_and_find();
    reading.check_pyramid();
    resolutions.insert(&drawn.resolution(step, drawn.setup.fields[field]));
  }
  if (drawn.kind == Kind::regions) {
    expect(report.storage_efficiency == static_cast<double>(counts[0]) / static_cast<double>(counts[1]),
           "the efficiency is wrong");
  }
  std::uint64_t quota = 0;
  for (const Resolution* resolution : resolutions) quota += resolution->quota;
  if (drawn.kind == Kind::quota) expect(report.stored_bytes <= quota, "the quota is exceeded");
  expect(report.buffer_bytes <= drawn.setup.options.memory_limit, "the buffers exceed the limit");
}

std::string round_trip(const Case& drawn) {
  const SharedDirectory directory;
  const std::string path = directory / "data.idx";
  std::vector<CommitReport> reports;
  const auto check_all = [&](bool merged) {
    return on_ranks(std::min(2, drawn.ranks), [&](const auto& ranks) {
      const VerifyReport verified = Dataset(path).verify(*ranks);
      for (const auto* lines : {&verified.damage, &verified.warnings})
        expect(lines->empty(), lines->empty() ? "" : lines->front());
      for (int step = ranks->rank(); step < 2; step += ranks->size()) check(path, drawn, step, reports[step], merged);
      return "";
    });
  };
  std::string problem = on_ranks(drawn.ranks, [&](const auto& ranks) {
    Writer writer(path, drawn.setup, ranks);
    for (int step = 0; step < 2; ++step) reports.push_back(write(writer, drawn, step, ranks->rank()));
    return "";
  });
  if (problem.empty() && !Dataset(path).describe().steps.back().merged) {
    problem = check_all(false);
    problem += on_ranks(2, [&](const auto& ranks) {
      return merge_steps(path, *ranks, drawn.setup.storage).size() == 2 ? "" : "no merge";
    });
  }
  if (problem.empty()) problem = check_all(true);
  return problem.empty()
             ? ""
             : "seed " + std::to_string(drawn.seed) + ", size " + to_string(drawn.setup.size) + ": " + problem;
}

/// IDX_TEST_SEEDS multiplies the number of cases.
void check_drawn(Kind kind, unsigned cases) {
  const auto factor = static_cast<unsigned>(std::max(1, qEnvironmentVariableIntValue("IDX_TEST_SEEDS")));
  for (unsigned seed = 1; seed <= cases * factor; ++seed) IDX_VERIFY_NO_PROBLEM(round_trip(draw(kind, seed)));
}

}  // namespace

class SparsePropertiesTest : public QObject {
  Q_OBJECT

 private slots:
  void regions_and_rules_store_exactly_the_blocks_of_the_model() { check_drawn(Kind::regions, 48); }
  void quotas_hold_and_only_take_blocks_away() { check_drawn(Kind::quota, 8); }
  void gaps_read_as_never_written() { check_drawn(Kind::partial, 32); }
  void amr_reads_as_the_finest_covering_cell() { check_drawn(Kind::refined, 48); }
  void amr_takes_regions_rules_and_quotas() { check_drawn(Kind::refined_and_reduced, 16); }
};

int main(int argc, char** argv) { return run_on_all_ranks<SparsePropertiesTest>(argc, argv); }

#include "sparse_properties_test.moc"
