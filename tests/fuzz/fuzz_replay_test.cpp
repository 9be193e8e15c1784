// Runs the fuzzers' targets without libFuzzer, on their seeds and on the inputs that once showed a fault.

#include <QTest>
#include <map>

#include "fuzz/target.hpp"

using namespace idx::fuzz;

namespace {

std::map<std::string, Target> targets() {
  return {{"blocks", blocks_target()},
          {"header", header_target()},
          {"npy", npy_target()},
          {"nrrd", nrrd_target()},
          {"options", options_target()},
          {"step_record", step_record_target()},
          {"templates", templates_target()},
          {"zfp", zfp_target()},
          {"connection_file", connection_file_target()},
          {"requests", requests_target()},
          {"viewer_state", viewer_state_target()}};
}

/// "taken", "refused", or the fault.
QString outcome(const std::string& target, const std::string& input) {
  try {
    return targets().at(target).run(input) ? "taken" : "refused";
  } catch (const std::exception& fault) {
    return fault.what();
  }
}

}  // namespace

class FuzzReplayTest : public QObject {
  Q_OBJECT

 private slots:
  /// A seed that the product no longer takes would keep the search at the door.
  void seeds_are_taken() {
    for (const auto& [name, target] : targets()) {
      const std::vector<std::string> seeds = target.seeds();
      QVERIFY(!seeds.empty());
      for (std::size_t i = 0; i < seeds.size(); ++i) {
        const QString result = outcome(name, seeds[i]);
        const QString why = result == "refused" ? QString::fromStdString(last_refusal()) : result;
        QVERIFY2(result == "taken", qPrintable(QString("seed %1 of %2: %3").arg(i).arg(name.c_str(), why)));
      }
    }
  }

  /// A kept input's extension says what is to become of it. So the test fails without a sanitizer too, where the
  /// fault was to take nonsense.
  void kept_inputs_data() {
    QTest::addColumn<QString>("file");
    for (const auto& entry : std::filesystem::recursive_directory_iterator(tests_folder() / "fuzz/inputs")) {
      const std::filesystem::path& file = entry.path();
      if (!file.has_extension()) continue;
      QTest::newRow((file.parent_path().filename() / file.filename()).c_str()) << file.c_str();
    }
  }

  void kept_inputs() {
    QFETCH(QString, file);
    const std::filesystem::path path = file.toStdString();
    QCOMPARE("." + outcome(path.parent_path().filename(), content_of(path)), path.extension().c_str());
  }

  /// Too large to keep as a file.
  void a_deep_key_leaves_the_stack_whole() {
    std::string key = "a";
    while (key.size() < 1'000'000) key += ".a";
    QCOMPARE(outcome("options", key + " = 1"), "refused");
  }
};

QTEST_APPLESS_MAIN(FuzzReplayTest)
#include "fuzz_replay_test.moc"
