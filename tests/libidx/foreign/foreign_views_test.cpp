// Other writers' datasets through the library: views of the corpus, the cost of opening, and the locale.

#include <QProcess>
#include <QTemporaryDir>
#include <QTest>
#include <clocale>
#include <fstream>
#include <locale>

#include "corpus.hpp"
#include "idx/dataset.hpp"
#include "support/checks.hpp"
#include "support/datasets.hpp"
#include "support/faulty_storage.hpp"

using namespace idx;

namespace {

std::string header_text(int digits_per_axis, const std::string& more) {
  const std::string last = std::to_string((1 << digits_per_axis) - 1);
  std::string bits = "V";
  for (int digit = 0; digit < digits_per_axis; ++digit) bits += "012";
  return "(version)\n6.1\n(box)\n0 " + last + " 0 " + last + " 0 " + last + "\n(fields)\nf float32\n(bits)\n" + bits +
         "\n(bitsperblock)\n12\n(blocksperfile)\n8\n(filename_template)\n./data/%04x.bin\n" + more;
}

/// The bytes of `samples`, out of those of the whole box.
Bytes pick(const Bytes& all, const Box& box, const Lattice& samples, std::size_t sample_bytes) {
  Bytes picked;
  const Box bounds = samples.bounds();
  for (std::int64_t z = bounds.lo[2]; z < bounds.hi[2]; z += samples.stride[2]) {
    for (std::int64_t y = bounds.lo[1]; y < bounds.hi[1]; y += samples.stride[1]) {
      for (std::int64_t x = bounds.lo[0]; x < bounds.hi[0]; x += samples.stride[0]) {
        const std::int64_t index = ((z - box.lo[2]) * box.size()[1] + y - box.lo[1]) * box.size()[0] + x - box.lo[0];
        picked.insert(picked.end(), &all.at(index * sample_bytes), &all.at(index * sample_bytes) + sample_bytes);
      }
    }
  }
  return picked;
}

/// Sets the C and the C++ locale for its lifetime.
class GlobalLocale {
 public:
  explicit GlobalLocale(const char* name) : before_(std::locale::global(std::locale(name))) {}
  ~GlobalLocale() { std::locale::global(before_); }
  GlobalLocale(const GlobalLocale&) = delete;
  GlobalLocale& operator=(const GlobalLocale&) = delete;

 private:
  std::locale before_;
};

}  // namespace

class ForeignViewsTest : public QObject {
  Q_OBJECT

 private:
  static void check_view(Dataset& dataset, const View& view) {
    const Description description = dataset.describe();
    const std::size_t sample_bytes = description.field(view.field).sample_bytes();
    const ReadRequest request{view.field, view.step, lattice_in(description.box), OnMissing::coarser};
    Bytes all(result_bytes(description, request));
    const bool complete = dataset.read(request, all).warnings.empty();

    const ViewPlan plan = dataset.plan(view);
    QVERIFY(plan.generation != 0);
    std::int64_t finest_samples = 0;
    BrickState worst = BrickState::complete;
    for (const PlannedBrick& planned : plan.bricks) {
      const Brick brick = dataset.read_brick(view.field, view.step, plan.generation, planned.samples);
      QVERIFY(brick.data == pick(all, description.box, planned.samples, sample_bytes));
      worst = std::max(worst, brick.state);
      if (planned.leaf) finest_samples += planned.samples.volume();
    }
    QVERIFY(worst != BrickState::damaged);
    if (!view.slice) QCOMPARE(worst == BrickState::complete, complete);
    const Box& box = description.box;
    QVERIFY(finest_samples >= box.volume() / (view.slice ? box.size()[view.slice->axis] : 1));
  }

 private slots:
  void viewsRefineToEverySample() {
    const auto headers = test::corpus_headers();
    if (headers.empty()) IDX_SKIP("needs the shared corpus");
    QVERIFY(headers.size() >= 20);
    for (const auto& header : headers) {
      qInfo("%s", header.c_str());
      Dataset dataset(header);
      const Description description = dataset.describe();
      View view{.field = description.fields.back().name, .step = description.steps.front().number, .pixel_error = 0.1};
      for (const int axis : {-1, 0, 2}) {
        if (axis >= 0) view.slice = AxisSlice{axis, description.box.hi[axis] - 1};
        view.camera = default_camera(description, view.slice, 4.0 / 3);
        check_view(dataset, view);
      }
    }
  }

  void openingCostsTheSameForAnyGrid() {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("run.idx").toStdString();
    std::vector<std::int64_t> operations;
    for (const int digits : {4, 11, 20}) {
      std::ofstream(path) << header_text(digits, "");
      const auto storage = std::make_shared<test::FaultyStorage>();
      operations.push_back(0);
      storage->set_hook([&](test::Operation&) { ++operations.back(); });
      Dataset dataset(path, {.storage = storage});
      QCOMPARE(dataset.describe().box.hi[2], std::int64_t{1} << digits);
    }
    QVERIFY(operations.front() > 0);
    QCOMPARE(operations, std::vector(3, operations.front()));
  }

  void numbersIgnoreADecimalComma() {
    const QTemporaryDir folder;
#ifdef Q_OS_LINUX
    // Servers rarely have the locale compiled.
    if (QProcess::execute("localedef", {"-i", "de_DE", "-f", "ISO-8859-1", folder.filePath("de_DE")}) != 0) {
      IDX_SKIP("needs localedef and the locales package");
    }
    qputenv("LOCPATH", folder.path().toLocal8Bit());
#endif
    const std::string theirs = folder.filePath("theirs.idx").toStdString();
    std::ofstream(theirs) << header_text(4, "(physic_box)\n0.5 2.5 0 1e1 -0.25 0.75\n");
    const GlobalLocale german("de_DE");
    QCOMPARE(std::string(std::localeconv()->decimal_point), ",");

    const Geometry geometry = Dataset(theirs).describe().geometry;
    QCOMPARE(geometry.origin, (Vector3{0.5, 0, -0.25}));
    QCOMPARE(geometry.spacing, (Vector3{0.125, 0.625, 0.0625}));

    const std::string ours = folder.filePath("ours.idx").toStdString();
    test::write_step(ours, {.size = {1236, 2, 2}, .fields = {{"f"}}, .geometry = geometry}, 1000,
                     [](const Index3& at, int) { return 0.5 * static_cast<double>(at[0]); });
    Dataset dataset(ours);
    QCOMPARE(dataset.describe().geometry, geometry);
    QCOMPARE(dataset.describe_step(1000, "f").fields.at(0).value_or_magnitude.range, (Range{0, 617.5}));
  }
};

QTEST_GUILESS_MAIN(ForeignViewsTest)
#include "foreign_views_test.moc"
