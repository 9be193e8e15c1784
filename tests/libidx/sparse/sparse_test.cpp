// Published values, sizes, balance and refusals of steps that store less.

#include <cmath>
#include <filesystem>

#include "idx/dataset.hpp"
#include "sparse_model.hpp"
#include "support/checks.hpp"
#include "support/datasets.hpp"
#include "support/dice.hpp"
#include "support/faulty_storage.hpp"
#include "support/ranks.hpp"
#include "write/plan/patch_lists.hpp"
#include "write/plan/plan.hpp"
#include "write/publish/new_header.hpp"
#include "write/select/demands.hpp"

using namespace idx;
using namespace idx::test;

namespace {

Field scalar() { return {"f"}; }

double ramp(const Index3& at, int /*component*/) { return static_cast<double>(at[0] + 3 * at[1] + 7 * at[2]); }

Box cube(std::int64_t lo, std::int64_t hi) { return {{lo, lo, lo}, {hi, hi, hi}}; }

WriterSetup setup_of(const Index3& size, Options options, std::vector<Index3> ratios = {}) {
  options.sync = false;
  return {.size = size, .fields = {scalar()}, .options = options, .refinement_ratios = std::move(ratios)};
}

/// A patch's values are the formula's at its cells, plus a million for each refinement level.
CommitReport write(const std::string& path, const WriterSetup& setup, const std::vector<ModelPatch>& patches,
                   const std::shared_ptr<Communicator>& ranks = single_process(), const StepSetup& step_setup = {},
                   const Formula& formula = ramp) {
  Writer writer(path, setup, ranks);
  Step step = writer.begin_step(0, step_setup);
  std::vector<Bytes> memory;
  for (const ModelPatch& patch : patches) {
    if (patch.rank != ranks->rank()) continue;
    memory.push_back(evaluate(scalar(), lattice_in(patch.box),
                              [&](const Index3& at, int) { return formula(at, 0) + 1e6 * patch.refinement; }));
    step.put_bytes("f", patch.refinement, patch.box, scalar().type, memory.back());
  }
  return step.commit();
}

/// Cubes of `edge` cells that tile `box`, dealt out to the ranks in turn.
void add_cubes(int refinement, const Box& box, std::int64_t edge, int ranks, std::vector<ModelPatch>& patches) {
  for_each_position({{}, lattice_in(box, {edge, edge, edge}).count}, [&](Index3 at) {
    for (int axis = 0; axis < 3; ++axis) at[axis] = box.lo[axis] + at[axis] * edge;
    patches.push_back(
        {refinement, {at, {at[0] + edge, at[1] + edge, at[2] + edge}}, static_cast<int>(patches.size()) % ranks});
  });
}

float value_at(const std::string& path, const Index3& at, OnMissing missing = OnMissing::automatic) {
  float value = 0;
  Dataset(path).read({"f", 0, {at, {1, 1, 1}, {1, 1, 1}}, missing}, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

/// The apparent size of all files below `directory` whose names end in `suffix`.
std::uint64_t bytes_in(const std::string& directory, std::string_view suffix = "") {
  std::uint64_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    if (entry.is_regular_file() && entry.path().string().ends_with(suffix)) bytes += entry.file_size();
  }
  return bytes;
}

/// What each aggregator writes, if 1000 ranks hold 64^3 samples each and all but 10 of them only coarse levels.
std::map<int, std::int64_t> planned_loads(Options options) {
  options.resolution = {.drop_levels = 15, .regions = {{{{0, 64, 128}, {640, 128, 192}}}}};
  Header header;
  header.box = cube(0, 640);
  header.extension.emplace();
  declare_field(header.fields, scalar(), options);
  Job job{.ranks = 1000, .fields = {0}, .put_bytes = 4 * header.box.volume()};
  job.demands = demands_of(header, options, {}, job.fields);
  choose_layout(header, options, job, "", "plan");
  std::vector<Patch> patches;
  patches.reserve(job.ranks);
  for (int rank = 0; rank < job.ranks; ++rank)
    patches.push_back({.box = box_of(rank, {10, 10, 10}, header.box.hi), .rank = rank, .at_home = 1});
  const auto selections = select_blocks({{0, {}}}, header, {}, job, *single_process());
  std::map<int, std::int64_t> loads;
  Planner planner(header, options, job, 0);
  for (const Extent& extent : planner.add_partition(0, input_of(patches, selections.at(0), header)))
    loads[extent.aggregator] += extent.sample_bytes;
  return loads;
}

}  // namespace

/// Cases that need one process run on every rank, in a directory of its own.
class SparseTest : public QObject {
  Q_OBJECT

  std::string fresh_path() { return directory_.filePath(QString::number(++count_) + ".idx").toStdString(); }

  QTemporaryDir directory_;
  int count_ = 0;

 private slots:
  void published_efficiencies() {
    for (const auto& [bits_per_block, stored] : {std::pair{4, 48}, {3, 32}, {2, 28}}) {
      const std::string path = fresh_path();
      const Options options{.bits = "V010101",
                            .bits_per_block = bits_per_block,
                            .resolution = {.drop_levels = 2, .regions = {{{{4, 4, 0}, {8, 8, 1}}}}}};
      const CommitReport report = write(path, setup_of({8, 8, 1}, options), {{0, {{}, {8, 8, 1}}}});
      QCOMPARE(report.storage_efficiency, 28.0 / stored);
      QCOMPARE(Dataset(path).verify(*single_process()).blocks << bits_per_block, stored);
    }
  }

  void dropping_levels_stores_and_sends_a_fraction() {
    for (const int dropped : {0, 1, 3, 6}) {
      const SharedDirectory directory;
      CommitReport report;
      std::vector<ModelPatch> patches;
      add_cubes(0, cube(0, 128), 64, 4, patches);
      const Options options{.aggregators = 1,
                            .restructure = dropped > 0 ? Restructure::expanded : Restructure::off,
                            .resolution = {dropped}};
      IDX_VERIFY_NO_PROBLEM(on_ranks(4, [&](const auto& ranks) {
        report = write(directory / "data.idx", setup_of({128, 128, 128}, options), patches, ranks);
        return "";
      }));
      const std::uint64_t bytes = report.sample_bytes >> dropped;
      QCOMPARE(report.message_bytes, bytes / 4 * 3);
      QCOMPARE(report.storage_efficiency, 1.0);
      QVERIFY(report.stored_bytes >= bytes && bytes_in(directory / "data") < bytes * 11 / 10);
      meet();
    }
  }

  void value_rules_choose_a_level_for_each_place() {
    const std::string path = fresh_path();
    Options options{.bits_per_block = 6};
    options.set("drop_levels=9").set("keep_above=1500").set("keep_above=800:6");
    const auto hills = [](const Index3& at, int) {
      return at == Index3{5, 5, 5} ? 1501 : at == Index3{97, 33, 1} ? 1500 : 800;
    };
    write(path, setup_of({128, 64, 64}, options), {{0, {{}, {128, 64, 64}}}}, single_process(), {}, hills);
    const std::vector<Coverage> expected{
        {cube(4, 8), 19}, {{{96, 32, 0}, {100, 36, 4}}, 13}, {{{}, {128, 64, 64}}, 10}};
    QCOMPARE(Dataset(path).describe_step(0, "f").fields.at(0).stored, expected);
    QCOMPARE(value_at(path, {5, 5, 5}), 1501.0F);
    IDX_VERIFY_ERROR(never_written, "", value_at(path, {97, 33, 1}));
  }

  void a_quota_keeps_detail_where_the_field_varies() {
    const Box rough = cube(70, 90);
    const auto field = [&](const Index3& at, int) {
      return ramp(at, 0) + (rough.contains(at) ? 50 * cell_value(0, at, 0) : 0);
    };
    for (const std::uint64_t quota : {1U << 20, 3U << 20}) {
      const std::string path = fresh_path();
      const CommitReport report = write(path, setup_of({128, 128, 128}, {.resolution = {.quota = quota}}),
                                        {{0, cube(0, 128)}}, single_process(), {}, field);
      QVERIFY(report.stored_bytes > quota * 3 / 4);
      QVERIFY(bytes_in(path.substr(0, path.size() - 4)) <= quota);
      Bytes found(rough.volume() * 4);
      Dataset(path).read({"f", 0, lattice_in(rough)}, found);
      QVERIFY(found == evaluate(scalar(), lattice_in(rough), field));
    }
  }

  void aggregators_share_alike_when_a_hundredth_of_the_ranks_hold_the_blocks() {
    for (const Placement placement : {Placement::localized, Placement::uniform}) {
      const auto loads = planned_loads({.bits_per_block = 12, .aggregators = 32, .placement = placement});
      QCOMPARE(loads.size(), 32U);
      const auto [least, most] = std::ranges::minmax(loads | std::views::values);
      QVERIFY(most <= least * 5 / 4);
    }
  }

  void ranks_without_patches_help_to_write() {
    const SharedDirectory directory;
    WriterSetup setup = setup_of({256, 256, 256}, {.aggregators = 4}, {{4, 4, 4}});
    const auto storage = std::make_shared<FaultyStorage>();
    setup.storage = storage;
    IDX_VERIFY_NO_PROBLEM(on_ranks(4, [&](const auto& ranks) {
      const auto total =
          write(directory / "data.idx", setup, {{0, cube(0, 64), 2}, {1, cube(64, 192), 2}}, ranks).stored_bytes;
      const std::uint64_t own = storage->count(Operation::Kind::write).bytes;
      return own > total / 5 && own < total * 3 / 10 ? "" : "a rank wrote " + std::to_string(own) + " bytes";
    }));
  }

  void write_requests_do_not_grow_with_the_boxes() {
    std::vector<std::int64_t> requests;
    for (const std::int64_t edge : {32, 4}) {
      const SharedDirectory directory;
      std::vector<ModelPatch> patches;
      add_cubes(0, cube(0, 32), edge, 4, patches);
      add_cubes(1, cube(0, 64), edge, 4, patches);
      add_cubes(2, cube(32, 96), edge, 4, patches);
      WriterSetup setup = setup_of({128, 128, 128}, {}, {{2, 2, 2}, {2, 2, 2}});
      const auto storage = std::make_shared<FaultyStorage>();
      setup.storage = storage;
      IDX_VERIFY_NO_PROBLEM(on_ranks(4, [&](const auto& ranks) {
        write(directory / "data.idx", setup, patches, ranks);
        requests.push_back(storage->count(Operation::Kind::write).calls);
        ranks->reduce({&requests.back(), 1}, Reduction::sum);
        return "";
      }));
    }
    QCOMPARE(requests[1], requests[0]);
  }

  void each_refinement_level_is_a_whole_level_and_no_sample_is_stored_twice() {
    const std::string path = fresh_path();
    const CommitReport report = write(path, setup_of({64, 64, 8}, {.bits_per_block = 3}, {{4, 2, 1}, {1, 2, 2}}),
                                      {{0, {{}, {16, 16, 4}}}, {1, {{}, {32, 16, 4}}}, {2, {{}, {16, 16, 8}}}});
    const Description description = Dataset(path).describe();
    QCOMPARE(description.refinement_ratios, (std::vector<Index3>{{4, 2, 1}, {1, 2, 2}}));
    QCOMPARE(description.bits.stride(10), (Index3{4, 4, 2}));
    QCOMPARE(description.bits.stride(13), (Index3{1, 2, 2}));
    QCOMPARE(report.storage_efficiency, 1.0);
    const std::int64_t uncovered_cells = 1024 * 3 / 4 + 2048 * 3 / 4 + 2048;
    QCOMPARE(Dataset(path).verify(*single_process()).blocks << 3, uncovered_cells);
  }

  void a_huge_grid_costs_what_it_stores() {
    for (const std::int64_t partitions : {1, 8}) {
      const SharedDirectory directory;
      const std::string path = directory / "data.idx";
      std::vector<ModelPatch> patches;
      add_cubes(0, cube(0, 64), 32, 4, patches);
      add_cubes(1, cube(9216, 9344), 64, 4, patches);
      CommitReport report;
      IDX_VERIFY_NO_PROBLEM(on_ranks(4, [&](const auto& ranks) {
        report =
            write(path, setup_of({16384, 16384, 16384}, {.partitions = partitions}, {{256, 256, 256}}), patches, ranks);
        return "";
      }));
      QVERIFY(report.stored_bytes < report.sample_bytes * 3 / 2);
      QVERIFY(bytes_in(directory / "data") < 2 * report.sample_bytes);
      QVERIFY(bytes_in(directory / "data", ".libidx") < report.stored_bytes / 100);
      QCOMPARE(value_at(path, {9216, 9343, 9300}), static_cast<float>(1e6 + ramp({9216, 9343, 9300}, 0)));
      QCOMPARE(value_at(path, {9215, 9343, 16383}), static_cast<float>(ramp({35, 36, 63}, 0)));

      const auto storage = std::make_shared<FaultyStorage>();
      Dataset dataset(path, {.storage = storage});
      QCOMPARE(dataset.find({.field = "f"}).matches.at(0).position, (Index3{9343, 9343, 9343}));
      QCOMPARE(dataset.find({.field = "f", .kind = FindKind::min}).matches.at(0).position, Index3{});
      QVERIFY(dataset.verify(*single_process()).damage.empty());
      QVERIFY(storage->count(Operation::Kind::read).bytes < 3 * report.stored_bytes);
      QVERIFY(storage->count(Operation::Kind::open).calls < 500);
      meet();
    }
  }

  void small_patches_on_many_levels_stay_small() {
    for (const int levels : {11, 14}) {
      const std::string path = fresh_path();
      const std::int64_t edge = std::int64_t{8} << levels;
      std::vector<ModelPatch> patches{{0, cube(0, 16)}};
      while (std::ssize(patches) < levels) {
        const std::int64_t lo = 2 * patches.back().box.lo[0] + 8;
        patches.push_back({static_cast<int>(patches.size()), cube(lo, lo + 16)});
      }
      const CommitReport report =
          write(path, setup_of({edge, edge, edge}, {}, std::vector(levels - 1, Index3{2, 2, 2})), patches);
      // 14 levels need blocks of 2^15 samples, to stay within 2^36 blocks.
      QVERIFY(report.stored_bytes < (levels == 11 ? 4U : 64U) << 20);
      const Index3 at = patches.back().box.lo;
      QCOMPARE(value_at(path, at), static_cast<float>(1e6 * (levels - 1) + ramp(at, 0)));
    }
  }

  void amr_that_lost_cells_is_filled_only_on_request() {
    for (const bool keeps_fine_patch : {false, true}) {
      const std::string path = fresh_path();
      const Resolution resolution{.drop_levels = 3, .regions = {{cube(0, keeps_fine_patch ? 32 : 16)}}};
      write(path, setup_of({64, 64, 64}, {.bits_per_block = 6, .resolution = resolution}, {{2, 2, 2}}),
            {{0, cube(0, 32)}, {1, cube(0, 32)}});
      QCOMPARE(Dataset(path).find({.field = "f"}).warnings.empty(), keeps_fine_patch);
      QCOMPARE(error_of([&] { value_at(path, {63, 63, 63}); }).has_value(), !keeps_fine_patch);
      QCOMPARE(value_at(path, {63, 63, 63}, OnMissing::coarser), static_cast<float>(ramp({31, 31, 31}, 0)));
    }
  }

  void many_regions_keep_the_record_small() {
    const std::string path = fresh_path();
    Resolution resolution{.drop_levels = 9};
    for_each_position({{}, {40, 25, 20}}, [&](const Index3& at) {
      const Index3 lo{3 * at[0], 3 * at[1], 3 * at[2]};
      resolution.regions.push_back({{lo, {lo[0] + 1 + at[1] % 2, lo[1] + 2, lo[2] + 1}}});
    });
    WriterSetup setup = setup_of({128, 128, 64}, {.bits_per_block = 6, .resolution = resolution});
    setup.fields = {{"f"}, {"g"}, {"h"}};
    write_step(path, setup, 0, ramp);
    QVERIFY(bytes_in(path.substr(0, path.size() - 4), "record.libidx") < 14 * resolution.regions.size());
    QCOMPARE(Dataset(path).describe_step(0, "h").fields.at(0).stored.size(), resolution.regions.size() + 1);
    QCOMPARE(value_at(path, {117, 73, 57}), static_cast<float>(ramp({117, 73, 57}, 0)));
  }

  void mistakes_in_levels_are_named() {
    const auto refined = [&](const std::vector<ModelPatch>& patches, const Index3& ratio = {2, 2, 2}) {
      write(fresh_path(), setup_of({12, 12, 12}, {}, {ratio}), patches);
    };
    IDX_VERIFY_ERROR(invalid_argument, "one dataset for each level, with StepSetup::partial", refined({}, {2, 3, 2}));
    IDX_VERIFY_ERROR(invalid_argument, "no refinement level 2", refined({{2, cube(0, 6)}}));
    IDX_VERIFY_ERROR(invalid_argument, "outside the grid, 0,0,0,6,6,6", refined({{0, cube(0, 12)}}));
    IDX_VERIFY_ERROR(invalid_argument, "no rank put the box 0,0,5,6,6,6 on level 0",
                     refined({{0, {{}, {6, 6, 5}}}, {1, cube(0, 12)}}));
    IDX_VERIFY_ERROR(invalid_argument, "0,0,0,4,4,4 on level 1 of rank 0 overlaps",
                     refined({{0, cube(0, 6)}, {1, cube(0, 4)}, {1, cube(3, 5)}}));
    const std::string path = fresh_path();
    write(path, setup_of({12, 12, 12}, {}, {{2, 2, 2}}), {{0, cube(0, 6)}});
    WriterSetup other = setup_of({12, 12, 12}, {}, {{4, 4, 4}});
    other.existing = OnExisting::append;
    IDX_VERIFY_ERROR(invalid_argument, "other refinement ratios", Writer(path, other));
  }

  void mistakes_in_resolutions_are_named() {
    const auto with = [&](const StepSetup& step, const Box& patch = cube(0, 8)) {
      WriterSetup setup = setup_of({8, 8, 8}, {});
      setup.fields.push_back({"g"});
      write(fresh_path(), setup, {{0, patch}}, single_process(), step);
    };
    const auto asking = [&](const Resolution& resolution) { with({.resolution = resolution}); };
    IDX_VERIFY_ERROR(invalid_argument, "drop_levels cannot be -1", asking({-1}));
    IDX_VERIFY_ERROR(invalid_argument, "holds no sample of the grid", asking({1, {{cube(8, 9)}}}));
    IDX_VERIFY_ERROR(invalid_argument, "range is empty", asking({1, {}, {{}}}));
    IDX_VERIFY_ERROR(invalid_argument, "which no rank put", asking({1, {}, {{{0, 1}, 0, "g"}}}));
    IDX_VERIFY_ERROR(invalid_argument, "component 1", asking({1, {}, {{{0, 1}, 0, "", 1}}}));
    IDX_VERIFY_ERROR(invalid_argument, "does not hold the coarsest blocks", asking({.quota = 100}));
    IDX_VERIFY_ERROR(invalid_argument, "was not declared", with({.field_resolutions = {{"h", {}}}}));
    IDX_VERIFY_ERROR(invalid_argument, "cannot have regions", with({.resolution = {{.quota = 1}}, .partial = true}));
    IDX_VERIFY_ERROR(invalid_argument, "starts between them", with({.resolution = {{3}}, .partial = true}, cube(1, 4)));
    const SharedDirectory directory;
    IDX_VERIFY_NO_PROBLEM(on_ranks(4, [&](const auto& ranks) {
      Writer writer(directory / "data.idx", setup_of({8, 8, 8}, {}), ranks);
      return mismatch(error_of([&] { writer.begin_step(0, {.resolution = {{ranks->rank() / 3}}}); }),
                      ErrorCode::invalid_argument, "rank 3 disagrees");
    }));
  }

  void a_partial_step_can_drop_levels() {
    const std::string path = fresh_path();
    write(path, setup_of({64, 64, 64}, {.bits_per_block = 4}), {{0, cube(6, 13)}}, single_process(),
          {.resolution = {{3}}, .partial = true});
    QCOMPARE(value_at(path, {7, 12, 11}, OnMissing::coarser), static_cast<float>(ramp({6, 12, 10}, 0)));
    IDX_VERIFY_ERROR(never_written, "", value_at(path, {4, 6, 6}));
    // Along each axis, 6, 8 and 10 count twice, and 12 once.
    QCOMPARE(Dataset(path).describe_step(0, "f").fields.at(0).value_or_magnitude.sum, 11.0 * 60 * 7 * 7);
  }
};

int main(int argc, char** argv) { return run_on_all_ranks<SparseTest>(argc, argv); }

#include "sparse_test.moc"
