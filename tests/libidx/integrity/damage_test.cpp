// Damage to a step gives an error that says where it is, and never wrong samples.

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <regex>

#include "damages.hpp"
#include "format/block_table.hpp"
#include "storage/files.hpp"

using namespace idx;
using namespace idx::test;

namespace {

bool names_a_file(const std::string& message, const Damage& damage) {
  return std::ranges::any_of(damage.files, [&](const auto& file) { return message.find(file.first) != message.npos; });
}

bool is_of_ranges(const Damage& damage) {
  return std::ranges::all_of(damage.files, [](const auto& file) {
    return file.first.find("/ranges") != file.first.npos || file.first.find("-ranges") != file.first.npos;
  });
}

Box region_in(const std::string& message, char field) {
  static const std::regex place(R"(field '(.)', step 1, region (\d+),(\d+),(\d+),(\d+),(\d+),(\d+) in )");
  std::smatch match;
  require(std::regex_search(message, match, place) && match[1] == field, "no place in: " + message);
  Box region;
  for (int axis = 0; axis < 3; ++axis) {
    region.lo[axis] = std::stoll(match[2 + axis]);
    region.hi[axis] = std::stoll(match[5 + axis]);
  }
  return region;
}

/// Returns whether reading the field met the damage.
bool check_field(Dataset& dataset, char field, const Damage& damage) {
  const int version = sound_history()[1].version;
  const auto error = error_of([&] { require(read_version(dataset, 1, field) == version, "another writing was read"); });
  if (!error) return false;
  require(error->code() == ErrorCode::damaged && names_a_file(error->what(), damage), error->what());
  const Box region = region_in(error->what(), field);

  std::vector<float> values(grid.volume(), -1);
  const ReadReport report = dataset.read({{field}, 1, lattice_in(grid), OnMissing::error, OnDamage::fill},
                                         std::as_writable_bytes(std::span(values)));
  require(!report.warnings.empty(), "salvaging gave no warning");
  const std::vector<float> truth = samples_of(field, version);
  std::int64_t filled = 0;
  bool filled_in_region = false;
  for (std::int64_t i = 0; i < grid.volume(); ++i) {
    if (values[i] == truth[i]) continue;
    require(values[i] == 0, "salvaging gave a wrong sample");
    ++filled;
    filled_in_region |=
        region.contains(Index3{i % grid.hi[0], i / grid.hi[0] % grid.hi[1], i / grid.hi[0] / grid.hi[1]});
  }
  require(filled == report.damaged_samples, "the report miscounts the damaged samples");
  require(filled == 0 || filled_in_region, "the region in the message is not damaged");
  const std::int64_t most_lost = small_setup().options.blocks_per_file << small_setup().options.bits_per_block;
  // Only the record tells how the blocks of an unmerged step fit together.
  const bool lost_layout = !dataset.describe().step(1).merged && damage.name.find("record") != std::string::npos;
  require(lost_layout || filled <= most_lost * std::ssize(damage.files), "more was lost than the damaged files hold");
  return true;
}

void check_damage(const std::string& path, const Damage& damage) {
  Dataset dataset(path);
  const bool met_in_u = check_field(dataset, 'u', damage);
  const bool met = check_field(dataset, 'v', damage) || met_in_u;
  require(read_version(dataset, 0, 'u') == sound_history()[0].version, "the other step has changed");
  if (!met) {
    // Only the ranges can be damaged without a read's noticing. A search must then do without them.
    require(is_of_ranges(damage), "reading did not notice");
    const double largest = samples_of('v', sound_history()[1].version).back();
    require(std::get<double>(dataset.find({.field = "v", .step = 1}).matches.at(0).value) == largest, "find is wrong");
  }
  const VerifyReport report = dataset.verify(*single_process());
  require(!report.damage.empty(), "verify did not notice");
  for (const std::string& line : report.damage) require(names_a_file(line, damage), "verify blames: " + line);
}

/// The partitions' headers are for other readers, and libidx never looks at them.
std::vector<Damage> unmerged_damages(const Scene& scene, const std::string& settings, std::size_t flip_stride) {
  std::vector<Damage> damages = write_and_list_damages(scene, settings, flip_stride);
  std::erase_if(damages, [](const Damage& damage) { return damage.name.find("header.idx") != std::string::npos; });
  return damages;
}

/// A merge reads all that it rewrites, and of every other file of blocks enough to know that it is there.
void check_merge_of_damage(const Scene& scene, const Damage& damage) {
  const auto merge = [&] { merge_steps(scene.path, *single_process(), FaultyStorage::unsynced_storage()); };
  const Damage undo = inflict(damage);
  const auto error = error_of(merge);
  const Description description = Dataset(scene.path).describe();
  require(description.step(0).merged && description.step(2).merged, "a sound step was not merged");
  if (!error) {
    const bool in_rewritten_file = damage.name.starts_with("p0") && damage.name.find("-0000.bin") != std::string::npos;
    const bool within_file = damage.name.find("flipped") != std::string::npos;
    require(is_of_ranges(damage) || (within_file && !in_rewritten_file), "the merge did not notice");
    return require(!Dataset(scene.path).verify(*single_process()).damage.empty(), "the merge hid the damage");
  }
  require(error->code() == ErrorCode::damaged && names_a_file(error->what(), damage), error->what());
  require(!description.step(1).merged, "the damaged step counts as merged");
  inflict(undo);
  merge();
  History all = sound_history();
  all[2] = {4};
  require(read_history(scene.path) == all, "the refused merge lost something");
}

/// Moves the first block of a file of `generation` to `offset`, and spoils the old copy.
void relocate_first_block(const std::string& path, Generation generation, std::uint64_t offset) {
  const auto file = posix_storage()->open(path, FileMode::update);
  EntryBytes bytes;
  read_fully(*file, entry_bytes, bytes);
  BlockEntry entry = decode_entry(bytes);
  Bytes payload(entry.size);
  read_fully(*file, entry.offset, payload);
  write_fully(*file, entry.offset, Bytes(entry.size));
  entry.offset = offset;
  write_fully(*file, offset, payload);
  write_fully(*file, entry_bytes, seal_entry(entry, {generation, 0, 0}, payload));
}

}  // namespace

class DamageTest : public QObject {
  Q_OBJECT

 private slots:
  void every_damage_is_reported() {
    for (const std::string& settings : format_settings()) {
      const Scene scene;
      const auto damages = write_and_list_damages(scene, settings, 1);
      qInfo("%s: %zu damages", settings.c_str(), damages.size());
      for (const Damage& damage : damages) {
        const Damage undo = inflict(damage);
        const auto error = error_of([&] { check_damage(scene.path, damage); });
        QVERIFY2(!error, error ? error->in(damage.name).in(settings).what() : "");
        inflict(undo);
      }
      IDX_COMPARE_HISTORY(scene.path, (sound_history()));
    }
  }

  void so_is_every_damage_to_an_unmerged_step() {
    for (const std::string& settings : unmerged_settings()) {
      const Scene scene;
      for (const Damage& damage : unmerged_damages(scene, settings, 101)) {
        const Damage undo = inflict(damage);
        const auto error = error_of([&] { check_damage(scene.path, damage); });
        QVERIFY2(!error, error ? error->in(damage.name).in(settings).what() : "");
        inflict(undo);
      }
    }
  }

  void a_merge_neither_hides_damage_nor_adds_to_it() {
    namespace fs = std::filesystem;
    for (const std::string& settings : unmerged_settings()) {
      const Scene scene;
      const Scene spare;
      const auto damages = unmerged_damages(scene, settings, 499);
      write_history(scene.path, small_setup(settings), {{2, {4}}});
      fs::copy(scene.root, spare.root, fs::copy_options::recursive);
      for (std::size_t i = 0; i < damages.size(); i += 3) {
        const auto error = error_of([&] { check_merge_of_damage(scene, damages[i]); });
        QVERIFY2(!error, error ? error->in(damages[i].name).in(settings).what() : "");
        fs::remove_all(scene.root);
        fs::copy(spare.root, scene.root, fs::copy_options::recursive | fs::copy_options::create_hard_links);
      }
    }
  }

  void undamaged_regions_and_levels_still_read() {
    const Scene scene;
    write_history(scene.path, small_setup(), sound_history());
    std::filesystem::remove(scene.step_directory(1) + "/000c.bin");
    Dataset dataset(scene.path);
    const Index3 coarser = dataset.describe().bits.stride(dataset.describe().bits.finest_level() - 1);
    const auto error = error_of([&] { read_version(dataset, 1, 'u'); });
    QVERIFY(error);
    const Box region = region_in(error->what(), 'u');
    const Box corner{{}, {4, 4, 4}};
    QVERIFY(intersect(region, corner).empty());
    std::vector<float> values(corner.volume());
    dataset.read({"u", 1, lattice_in(corner)}, std::as_writable_bytes(std::span(values)));
    QCOMPARE(values, samples_of('u', 3, corner));
    QCOMPARE(dataset.read_brick("u", 1, 0, lattice_in(grid, coarser)).state, BrickState::complete);
  }

  void bricks_tell_zero_from_never_written_and_damaged() {
    const Scene scene;
    {
      Writer writer(scene.path, small_setup("codec=lz4"));
      Step step = writer.begin_step(0);
      step.put("u", grid, std::vector<float>(grid.volume(), 0));
      step.commit();
      commit(writer, 1, {1});
    }
    std::filesystem::remove(scene.step_directory(1) + "/0000.bin");
    Dataset dataset(scene.path);
    const Brick zero = dataset.read_brick("u", 0, 0, lattice_in(grid));
    QCOMPARE(zero.state, BrickState::complete);
    QVERIFY(zero.data == Bytes(grid.volume() * sizeof(float)));
    const Brick absent = dataset.read_brick("v", 0, 0, lattice_in(grid));
    QCOMPARE(absent.state, BrickState::never_written);
    QVERIFY(absent.problem.find("field 'v', step 0") != std::string::npos);
    const Brick damaged = dataset.read_brick("u", 1, 0, lattice_in(grid));
    QCOMPARE(damaged.state, BrickState::damaged);
    QVERIFY(damaged.problem.find("0000.bin") != std::string::npos);
    IDX_VERIFY_ERROR(never_written, "field 'v', step 0", read_version(dataset, 0, 'v'));
    IDX_VERIFY_ERROR(stale, "step 1", dataset.read_brick("u", 1, zero.generation, lattice_in(grid)));
  }

  void swapped_steps_are_damaged() {
    const Scene scene;
    write_history(scene.path, small_setup(), sound_history());
    std::filesystem::rename(scene.step_directory(0), scene.step_directory(2));
    std::filesystem::rename(scene.step_directory(1), scene.step_directory(0));
    Dataset dataset(scene.path);
    IDX_VERIFY_ERROR(damaged, "another writing", read_version(dataset, 0, 'u'));
    QCOMPARE(dataset.describe_step(0, "").state, StepState::damaged);
  }

  void an_offline_step_is_listed_and_comes_back() {
    const Scene scene;
    write_history(scene.path, small_setup(), sound_history());
    Dataset dataset(scene.path);
    std::filesystem::rename(scene.step_directory(1), scene.root + "/tape");
    write_history(scene.path, small_setup(), {{2, {5}}});
    QCOMPARE(dataset.describe().steps.size(), 3U);
    QCOMPARE(dataset.describe_step(1, "").state, StepState::offline);
    IDX_VERIFY_ERROR(offline, scene.step_directory(1), read_version(dataset, 1, 'u'));
    const VerifyReport report = dataset.verify(*single_process());
    QVERIFY(report.damage.empty());
    QVERIFY(report.warnings.at(0).starts_with("step 1 is offline"));
    const FindResult found = dataset.find({.field = "u"});
    QCOMPARE(found.matches.size(), 2U);
    QVERIFY(found.warnings.at(0).find("step 1 is offline") != std::string::npos);

    std::filesystem::rename(scene.root + "/tape", scene.step_directory(1));
    QCOMPARE(read_version(dataset, 1, 'u'), 3);
  }

  void blocks_lie_past_4_gib() {
    const Scene scene;
    write_history(scene.path, small_setup(), sound_history());
    const Generation generation = Dataset(scene.path).describe().step(1).generation;
    // The first of these straddles the boundary.
    for (const std::uint64_t offset : {(std::uint64_t{1} << 32) - 7, std::uint64_t{5} << 30}) {
      relocate_first_block(scene.step_directory(1) + "/0000.bin", generation, offset);
      IDX_COMPARE_HISTORY(scene.path, (sound_history()));
    }
    std::filesystem::resize_file(scene.step_directory(1) + "/0000.bin", std::uint64_t{5} << 30);
    IDX_VERIFY_ERROR(damaged, "the file ends before it", read_history(scene.path));
  }
};

QTEST_APPLESS_MAIN(DamageTest)
#include "damage_test.moc"
