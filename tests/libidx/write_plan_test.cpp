// The write planner alone, for more ranks than a test can start.

#include <QTest>
#include <set>

#include "idx/dry_run.hpp"
#include "support/checks.hpp"
#include "write/plan/restructure.hpp"
#include "write/publish/new_header.hpp"

using namespace idx;

namespace {

/// `rank_of` gets a rank's place in the grid of ranks.
std::vector<Patch> patches_of(const Index3& ranks, const Index3& size,
                              const std::function<std::uint64_t(const Index3&)>& rank_of) {
  std::vector<Patch> patches;
  for (Index3 at{}; at[2] < ranks[2]; ++at[2]) {
    for (at[1] = 0; at[1] < ranks[1]; ++at[1]) {
      for (at[0] = 0; at[0] < ranks[0]; ++at[0]) {
        Patch& patch = patches.emplace_back(Patch{.rank = static_cast<int>(rank_of(at)), .at_home = 1});
        for (int axis = 0; axis < 3; ++axis)
          patch.box.hi[axis] = (patch.box.lo[axis] = at[axis] * size[axis]) + size[axis];
      }
    }
  }
  return patches;
}

/// The rank order is itself given as a template over the grid of ranks.
std::string template_for(const std::string& rank_order, const Index3& patch) {
  const Template order(rank_order);
  const auto patches = patches_of(order.extent(), patch, [&](const Index3& at) { return order.z_address(at); });
  const Index3 size = patches.back().box.hi;
  return choose_template(size, digits_following_ranks(size, patches, std::identity{})).text();
}

DryRun plan(const Index3& ranks, std::int64_t edge, const Options& options = {}, std::vector<Field> fields = {{"f"}}) {
  return dry_run({{edge * ranks[0], edge * ranks[1], edge * ranks[2]}, ranks, std::move(fields), options});
}

}  // namespace

class WritePlanTest : public QObject {
  Q_OBJECT

 private slots:
  void published_template() { QCOMPARE(template_for("V1100", {8, 8, 1}), "V1100101010"); }

  void templates_follow_the_ranks() {
    QCOMPARE(template_for("V221100", {16, 16, 16}), "V221100012012012012");
    QCOMPARE(template_for("V001122", {16, 16, 16}), "V001122012012012012");
    QCOMPARE(template_for("V210210", {16, 16, 16}), "V210210012012012012");
  }

  void files_of_large_grids_keep_a_ranks_rows_whole() {
    QCOMPARE(template_for("V2", {256, 256, 128}), "V211002012012012012012012");
    QCOMPARE(template_for("V210", {128, 128, 128}), "V210120012012012012012012");
    QCOMPARE(choose_template({256, 256, 256}, "").text(), "V120012012012012012012012");
    QCOMPARE(choose_template({128, 128, 128}, "").text(), "V012012012012012012012");
  }

  void rounds_that_need_another_rank_run_first() {
    const Patches patches(patches_of({1, 1, 2}, {8, 8, 4}, [](const Index3& at) { return at[2]; }));
    FileLoad file;
    for (const std::int64_t z : {0, 2, 4, 6, 7}) file.rounds.push_back({.middle = {0, 0, z}});
    const std::vector<std::size_t> all{0, 1, 2, 3, 4};
    QCOMPARE(in_running_order({.rounds = all, .aggregator = 0}, file, patches),
             (std::vector<std::size_t>{2, 3, 0, 1, 4}));
    QCOMPARE(in_running_order({.rounds = all, .aggregator = 1}, file, patches), all);
  }

  void overviews_stay_cheap_under_slabs() {
    const Template bits(template_for("V2222222222", {1024, 1024, 1}));
    QVERIFY(bits.text().starts_with("V22222222"));
    QCOMPARE(bits.level_for({16, 16, 16}), 18 + 2);
  }

  void published_restructuring() {
    const Patches patches(
        patches_of({16, 16, 16}, {15, 15, 15}, [](const Index3& at) { return at[0] + 16 * (at[1] + 16 * at[2]); }));
    Header header;
    header.fields.push_back({{"f"}, "f"});
    const Budget budget{.round_bytes = 1 << 22, .box_bytes = 1 << 24};
    for (const auto& [mode, boxes, edge] :
         {std::tuple{Restructure::rounded, 3375U, 16}, {Restructure::expanded, 512U, 32}}) {
      const Restructuring result = plan_restructuring(patches, {{}, {240, 240, 240}}, header, mode, budget);
      QCOMPARE(result.patches.size(), boxes);
      for (const Patch& box : result.patches) {
        std::int64_t most = 0;
        for (const int held : patches.holding(lattice_in(box.box)))
          most = std::max(most, intersect(patches[held].box, box.box).volume());
        QCOMPARE(intersect(patches[box.rank].box, box.box).volume(), most);
        QCOMPARE(box.box.size()[0], std::min<std::int64_t>(edge, 240 - box.box.lo[0]));
      }
    }
  }

  void restructuring_means_fewer_senders() {
    const auto received = [](Restructure mode) {
      return plan({16, 16, 16}, 15, {.restructure = mode}).messages_received.most;
    };
    QVERIFY(4 * received(Restructure::expanded) < received(Restructure::off));
  }

  void localized_placement_is_even_and_uniform_is_not() {
    const DryRun localized = plan({8, 8, 8}, 64, {.aggregators = 32});
    QCOMPARE(localized.aggregators, 32);
    QCOMPARE(localized.levels.back().aggregators, 16);
    for (const LevelPlan& level : localized.levels) QCOMPARE(level.spread, 1.0);
    const DryRun uniform = plan({8, 8, 8}, 64, {.aggregators = 32, .placement = Placement::uniform});
    QCOMPARE(uniform.aggregators, 32);
    for (const LevelPlan& level : uniform.levels) QVERIFY(level.aggregators == 1 || level.spread <= 0.5);
  }

  void aggregators_go_below_and_above_the_files() {
    for (const Placement placement : {Placement::localized, Placement::uniform}) {
      for (const int aggregators : {1, 3, 8, 24, 64}) {
        const DryRun planned =
            plan({4, 4, 4}, 128, {.blocks_per_file = 512, .aggregators = aggregators, .placement = placement});
        QCOMPARE(planned.files, 8);
        QCOMPARE(planned.aggregators, aggregators);
      }
    }
  }

  void a_rank_does_no_more_in_a_larger_job() {
    const DryRun small = plan({16, 16, 32}, 32);
    const DryRun large = plan({32, 32, 64}, 32);
    QCOMPARE(small.partitions, 2);
    QCOMPARE(large.partitions, 16);
    for (const auto figure : {&DryRun::known_patches, &DryRun::messages_sent, &DryRun::messages_received,
                              &DryRun::bytes_sent, &DryRun::memory_bytes}) {
      QVERIFY((large.*figure).most <= (small.*figure).most * 105 / 100);
    }
    QVERIFY(16 * large.merge_bytes <= large.sample_bytes);
  }

  void many_fields_fit_the_memory_limit() {
    std::vector<Field> fields;
    fields.reserve(40);
    for (int i = 0; i < 40; ++i) fields.push_back({"f" + std::to_string(i), ScalarType::float64});
    QVERIFY(plan({16, 16, 16}, 32, {}, fields).memory_bytes.most < 48 << 20);
  }

  void one_node_more_than_a_power_of_two_still_partitions() {
    const DryRun planned = dry_run({{513, 513, 513}, {32, 32, 16}, {{"f"}}});
    QVERIFY(planned.known_patches.most < 2 * 4096);
  }

  void a_larger_job_shares_the_files_of_a_smaller_one() {
    const DryRun planned = plan({8, 8, 8}, 128, {.blocks_per_file = 4096});
    QCOMPARE(planned.files, 8);
    QCOMPARE(planned.aggregators, 64);
  }

  void cells_grow_before_they_pass_the_memory_limit() {
    Header header;
    header.fields.push_back({{"f"}, "f"});
    const auto cell_depth = [&](std::int64_t edge) {
      header.box.hi = {edge, edge, edge};
      header.bits = Template::covering(header.box.hi);
      return choose_pyramid(header, {}, {.fields = {0}}).cell_depth;
    };
    QCOMPARE(cell_depth(512), 12);
    QCOMPARE(cell_depth(16384), 16);
  }

  void huge_patches_fit_the_memory_limit() {
    for (const Restructure mode : {Restructure::off, Restructure::expanded}) {
      const DryRun planned =
          plan({2, 1, 1}, 2048, {.aggregators = 1, .restructure = mode}, {{"f", ScalarType::float64}});
      QCOMPARE(planned.bytes_sent.most, std::int64_t{64} << 30);
      QVERIFY(planned.memory_bytes.most < 64 << 20);
    }
  }

  void a_small_limit_names_the_least_that_works() {
    IDX_VERIFY_ERROR(invalid_argument, "the least that works is 786432",
                     plan({2, 1, 1}, 64, {.bits_per_block = 15, .memory_limit = 786431}));
    QCOMPARE(plan({2, 1, 1}, 64, {.bits_per_block = 15, .memory_limit = 786432}).bits_per_block, 15);
  }
};

QTEST_APPLESS_MAIN(WritePlanTest)
#include "write_plan_test.moc"
