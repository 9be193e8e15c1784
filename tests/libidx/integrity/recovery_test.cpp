// A lost, damaged or edited header or catalogue gives no wrong samples, and costs no steps.

#include <filesystem>

#include "damages.hpp"

using namespace idx;
using namespace idx::test;
namespace fs = std::filesystem;

namespace {

std::string flipped(std::string text, std::size_t at, int bit) {
  text[at] = static_cast<char>(text[at] ^ 1 << bit);
  return text;
}

void edit(const std::string& path, const std::string& from, const std::string& to) {
  std::string text = read_file(path);
  require(text.find(from) != std::string::npos, "there is no " + from);
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  write_file(path, text);
}

void check_readable_without_catalogue(const Scene& scene) {
  Dataset dataset(scene.path);
  require(dataset.describe().steps.size() == 2, "steps are lost");
  require(read_version(dataset, 0, 'u') == 1 && read_version(dataset, 1, 'v') == 3, "another writing was read");
  const std::vector<std::string> damage = dataset.verify(*single_process()).damage;
  require(damage.size() == 1 && damage[0].find("catalogue.libidx") != std::string::npos, "verify did not notice");
  require(dataset.find({.field = "u"}).warnings == damage, "find gave no warning");
}

}  // namespace

class RecoveryTest : public QObject {
  Q_OBJECT

 private slots:
  void init() {
    scene_.emplace();
    write_history(scene_->path, small_setup(), sound_history());
    catalogue_ = scene_->folder + "/catalogue.libidx";
  }

  void an_error_says_whether_the_step_is_committed() {
    for (std::int64_t after = 0;; ++after) {
      const Scene scene;
      write_history(scene.path, small_setup(), {{0, {1}}});
      const auto storage = std::make_shared<FaultyStorage>();
      Writer writer(scene.path, small_setup("", OnExisting::append, storage));
      Failure failure{.after = after};
      storage->set_hook(std::ref(failure));
      const std::optional<Error> error = error_of([&] { commit(writer, 0, {2}); });
      storage->set_hook({});
      if (failure.struck.empty()) break;
      const bool told = !error || std::string(error->what()).find("is committed") != std::string::npos;
      Dataset dataset(scene.path);
      QVERIFY2(read_version(dataset, 0, 'u') == (told ? 2 : 1), failure.struck.c_str());
    }
  }

  void steps_outlive_their_catalogue() {
    const std::string sound = read_file(catalogue_);
    const Scene other;
    write_history(other.path, small_setup(), {{7, {7}}});
    std::vector<std::optional<std::string>> contents{std::nullopt, read_file(other.folder + "/catalogue.libidx")};
    for (std::size_t at = 0; at < sound.size(); ++at) {
      contents.emplace_back(flipped(sound, at, static_cast<int>(at % 8)));
      contents.emplace_back(sound.substr(0, at));
    }
    for (const auto& content : contents) {
      inflict({"", {{catalogue_, content}}});
      IDX_VERIFY_NO_ERROR(check_readable_without_catalogue(*scene_));
      const Writer mender(scene_->path, small_setup());
      QCOMPARE(read_file(catalogue_), sound);
    }
  }

  void an_offline_step_outlives_the_catalogue() {
    fs::rename(scene_->step_directory(0), scene_->root + "/tape");
    fs::remove(catalogue_);
    QCOMPARE(Dataset(scene_->path).describe_step(0, "").state, StepState::offline);
    write_history(scene_->path, small_setup(), {{2, {5}}});
    QCOMPARE(Dataset(scene_->path).describe_step(0, "").state, StepState::offline);
    fs::rename(scene_->root + "/tape", scene_->step_directory(0));
    IDX_COMPARE_HISTORY(scene_->path, {{0, {1}}, {1, {3}}, {2, {5}}});
    Dataset dataset(scene_->path);
    fs::remove(scene_->step_directory(0) + "/0000.bin");
    IDX_VERIFY_ERROR(damaged, "the file is missing", read_version(dataset, 0, 'u'));
  }

  void a_lost_or_damaged_header_is_restored_as_the_message_says() {
    const std::string spare = scene_->folder + "/header.libidx";
    const std::string sound = read_file(scene_->path);
    for (const auto& content : {std::optional<std::string>{}, std::optional(sound.substr(0, 30))}) {
      inflict({"", {{scene_->path, content}}});
      for (const auto& error : {error_of([&] { const Dataset dataset(scene_->path); }),
                                error_of([&] { const Writer writer(scene_->path, small_setup()); })}) {
        QVERIFY(error && std::string(error->what()).find("copy " + spare + " to " + scene_->path) != std::string::npos);
      }
      write_file(scene_->path, read_file(spare));
      IDX_COMPARE_HISTORY(scene_->path, (sound_history()));
      const Writer mender(scene_->path, small_setup());
      QCOMPARE(read_file(scene_->path), sound);
    }
  }

  void no_flipped_bit_of_the_header_gives_wrong_samples() {
    const std::string sound = read_file(scene_->path);
    int refused = 0;
    for (std::size_t bit = 0; bit < 8 * sound.size(); ++bit) {
      write_file(scene_->path, flipped(sound, bit / 8, static_cast<int>(bit % 8)));
      const auto error = error_of([&] {
        Dataset dataset(scene_->path);
        require(read_version(dataset, 1, 'u') == 3 && read_version(dataset, 1, 'v') == 3, "another writing was read");
      });
      QVERIFY2(!error || error->code() != ErrorCode::internal, read_file(scene_->path).c_str());
      refused += error ? 1 : 0;
    }
    QVERIFY(refused > 0);
  }

  void an_edited_header_is_refused_data() {
    QTest::addColumn<QString>("from");
    QTest::addColumn<QString>("to");
    QTest::newRow("box") << "0 11 0 9" << "0 12 0 9";
    QTest::newRow("block size") << "(bitsperblock)\n7" << "(bitsperblock)\n8";
    QTest::newRow("file size") << "(blocksperfile)\n4" << "(blocksperfile)\n8";
    QTest::newRow("type") << "float32" << "int32";
    QTest::newRow("name") << R"("name":"v")" << R"("name":"x")";
    QTest::newRow("parent folder") << "./run/" << "../run/";
    QTest::newRow("folder of dots") << "./run/" << "./../";
    QTest::newRow("absolute folder") << "./run/" << "ROOT/run/";
    QTest::newRow("a user's folder") << "./run/" << "./notes/";
    QTest::newRow("a new folder") << "./run/" << "./new/";
    QTest::newRow("step directory") << "time%09d/" << "../time%09d/";
  }

  void an_edited_header_is_refused() {
    QFETCH(QString, from);
    QFETCH(QString, to);
    fs::create_directory(scene_->root + "/notes");
    edit(scene_->path, from.toStdString(), to.replace("ROOT", scene_->temporary.path()).toStdString());
    const auto storage = std::make_shared<FaultyStorage>();
    std::vector<std::string> strays;
    storage->set_hook([&](const Operation& operation) {
      using enum Operation::Kind;
      const std::string& path = operation.path;
      const bool changes = operation.kind == create || operation.kind == make_directory || operation.kind == rename ||
                           operation.kind == remove;
      const bool inside = path.starts_with(scene_->folder + "/") && path.find("..") == std::string::npos;
      if (changes && !inside && path.find("run.idx") == std::string::npos) strays.push_back(path);
    });
    IDX_VERIFY_ERROR(damaged, "", read_history(scene_->path));
    IDX_VERIFY_ERROR(damaged, "header.libidx", Writer(scene_->path, small_setup("", OnExisting::append, storage)));
    IDX_VERIFY_ERROR(damaged, "", remove_steps(scene_->path, 0, 9, 1, storage));
    write_history(scene_->path, small_setup("", OnExisting::replace, storage), {{1, {8}}});
    IDX_COMPARE_HISTORY(scene_->path, {{1, {8}}});
    QCOMPARE(strays, {});
  }

  void verify_points_out_a_changed_geometry() {
    Dataset dataset(scene_->path);
    QCOMPARE(dataset.verify(*single_process()).warnings, {});
    edit(scene_->path, R"("spacing":[1.0)", R"("spacing":[3.0)");
    QVERIFY(dataset.verify(*single_process()).warnings.at(0).starts_with("the geometry in " + scene_->path));
  }

  void a_wrecked_dataset_can_be_overwritten() {
    const std::vector<std::string> files{scene_->path, catalogue_, scene_->folder + "/header.libidx"};
    // Each of the three files is sound, deleted or garbled.
    for (int states = 0; states < 27; ++states) {
      for (int file = 0, rest = states; file < 3; ++file, rest /= 3) {
        if (rest % 3 == 1) fs::remove(files[file]);
        if (rest % 3 == 2) write_file(files[file], "garbled");
      }
      const WriterSetup replacing = small_setup("", OnExisting::replace);
      IDX_VERIFY_NO_ERROR(Writer(scene_->path, replacing));
      QVERIFY(fs::exists(scene_->step_directory(0)));
      IDX_VERIFY_NO_ERROR(write_history(scene_->path, replacing, {{1, {8}}}));
      IDX_COMPARE_HISTORY(scene_->path, {{1, {8}}});
      IDX_VERIFY_NO_ERROR(check_tidy(scene_->path));
      write_history(scene_->path, small_setup(), sound_history());
    }
  }

  void a_header_without_its_folder_can_only_be_overwritten() {
    fs::remove_all(scene_->folder);
    IDX_VERIFY_ERROR(damaged, "folder beside its header", Dataset(scene_->path));
    IDX_VERIFY_ERROR(damaged, "folder beside its header", Writer(scene_->path, small_setup()));
    QVERIFY(!fs::exists(scene_->folder));
    write_history(scene_->path, small_setup("", OnExisting::replace), {{1, {8}}});
    IDX_COMPARE_HISTORY(scene_->path, {{1, {8}}});
  }

 private:
  std::optional<Scene> scene_;
  std::string catalogue_;
};

QTEST_APPLESS_MAIN(RecoveryTest)
#include "recovery_test.moc"
