// Readers beside a restart that writes a step again, at another physical time.

#include <QFile>
#include <QTemporaryDir>
#include <QTest>
#include <utility>

#include "export/export.hpp"
#include "idx/dataset.hpp"
#include "idx/writer.hpp"
#include "support/faulty_storage.hpp"

using namespace idx;
using namespace idx::test;

namespace {

constexpr Box grid{{}, {4, 4, 4}};

/// All samples equal the time.
void write_at(const std::string& path, std::int64_t number, float time) {
  Writer writer(path,
                {.size = grid.size(), .fields = {{"u"}}, .existing = OnExisting::append, .options = {.sync = false}});
  Step step = writer.begin_step(number, {.time = time, .overwrite = true});
  step.put("u", grid, std::vector<float>(grid.volume(), time));
  step.commit();
}

}  // namespace

class ReplacedStepTest : public QObject {
  Q_OBJECT

 private slots:
  void init() {
    path_ = folder_.filePath(QString(QTest::currentTestFunction()) + ".idx").toStdString();
    for (const int step : {0, 1}) write_at(path_, step, 1);
  }

  void a_probe_gives_the_time_of_the_values_that_it_read() {
    const auto storage = std::make_shared<FaultyStorage>();
    Dataset dataset(path_, {.storage = storage});
    bool replaced = false;
    storage->set_hook([&](const Operation& operation) {
      if (operation.path.ends_with(".bin") && !std::exchange(replaced, true)) write_at(path_, 1, 2);
    });
    const ProbeResult result = dataset.probe({.field = "u", .points = {{1, 2, 3}}});
    QCOMPARE(value_of(result.field, result.steps.at(1).data.data()), 2.0);
    QVERIFY(result.steps[1].step == dataset.describe().step(1));
  }

  void an_export_gives_the_time_of_the_values_that_it_read() {
    Dataset dataset(path_);
    const auto exported = [&](const Description& description) {
      const command::ExportJob job{{"u", 1, lattice_in(grid)}, path_ + ".vti", {".vti", command::create_vti}, 1 << 20};
      command::export_samples(dataset, description, job);
      QFile file(QString::fromStdString(job.path));
      return file.open(QFile::ReadOnly) ? file.readAll() : QByteArray();
    };
    const Description outdated = dataset.describe();
    const QByteArray before = exported(outdated);
    write_at(path_, 1, 2);
    QVERIFY(exported(outdated) != before);
    QCOMPARE(exported(outdated), exported(dataset.describe()));
  }

  void views_close_the_files_of_steps_that_have_gone() {
    const auto storage = std::make_shared<FaultyStorage>();
    Dataset dataset(path_, {.storage = storage});
    for (const int step : {0, 1}) dataset.read_brick("u", step, 0, lattice_in(grid));
    const long of_both = storage->open_files();
    QVERIFY(of_both > 0);
    write_at(path_, 1, 2);
    dataset.describe();
    QCOMPARE(storage->open_files(), of_both / 2);
    remove_steps(path_, 0, 0);
    dataset.describe();
    QCOMPARE(storage->open_files(), 0);
  }

 private:
  QTemporaryDir folder_;
  std::string path_;
};

QTEST_GUILESS_MAIN(ReplacedStepTest)
#include "replaced_step_test.moc"
