#include <sys/stat.h>

#include <QTemporaryDir>
#include <QTest>
#include <fstream>
#include <random>

#include "data/open_datasets.hpp"
#include "data/tiling.hpp"
#include "support/checks.hpp"
#include "support/datasets.hpp"

using namespace idx;
using namespace idx::server;
namespace fs = std::filesystem;

class DataTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  fs::path top_ = fs::canonical(folder_.path().toStdString());
  fs::path root_ = top_ / "root";

 private slots:
  void initTestCase() {
    for (const char* name : {"root/a.idx", "root/a/inner.idx", "root/deep/er/b.idx", "root/.hidden/c.idx",
                             "root/notes.txt", "root-sibling/secret.idx"}) {
      fs::create_directories((top_ / name).parent_path());
      std::ofstream(top_ / name) << "12345";
    }
    fs::create_symlink("deep/er/b.idx", root_ / "inside.idx");
    fs::create_symlink("../root-sibling/secret.idx", root_ / "outside.idx");
    fs::create_directory_symlink("../root-sibling", root_ / "door");
    fs::create_directory_symlink(".", root_ / "loop");
    QCOMPARE(mkfifo((root_ / "pipe").c_str(), 0600), 0);
  }

  void listing_leaves_out_data_directories_and_what_leads_outside() {
    QCOMPARE(Root(root_).list(), (std::vector<std::string>{"a.idx", "deep/er/b.idx", "inside.idx"}));
  }

  void storage_reads_below_the_root() {
    const Root root(root_ / "loop");
    for (const char* name : {"a.idx", "inside.idx", "deep/../a.idx", "loop/a.idx"}) {
      QCOMPARE(root.storage()->open(root_ / name, FileMode::read)->size(), 5U);
    }
    QCOMPARE(root.storage()->status(root_ / "absent/file").kind, FileKind::absent);
    IDX_VERIFY_ERROR(not_found, "absent", root.storage()->open(root_ / "absent/../outside.idx", FileMode::read));
    IDX_VERIFY_ERROR(io, "not a plain file", root.storage()->open(root_ / "pipe", FileMode::read));
  }

  void storage_refuses_every_way_out() {
    const auto storage = Root(root_).storage();
    for (const fs::path& path : {root_ / "outside.idx", root_ / "door/secret.idx", root_ / "door/absent",
                                 root_ / "../root-sibling/secret.idx", top_ / "root-sibling/secret.idx", top_}) {
      IDX_VERIFY_ERROR(io, "outside the server's root", storage->open(path, FileMode::read));
      IDX_VERIFY_ERROR(io, "outside the server's root", storage->status(path));
      IDX_VERIFY_ERROR(io, "outside the server's root", storage->list(path));
    }
  }

  void storage_never_writes() {
    const auto storage = Root(root_).storage();
    IDX_VERIFY_ERROR(io, "never writes", storage->open(root_ / "new", FileMode::create));
    IDX_VERIFY_ERROR(io, "never writes", storage->open(root_ / "a.idx", FileMode::update));
    IDX_VERIFY_ERROR(io, "never writes", storage->make_directory(root_ / "new"));
    IDX_VERIFY_ERROR(io, "never writes", storage->rename(root_ / "a.idx", root_ / "new"));
    IDX_VERIFY_ERROR(io, "never writes", storage->remove(root_ / "a.idx"));
  }

  void the_least_recently_used_dataset_is_closed() {
    const QTemporaryDir folder;
    const auto name = [](std::size_t i) { return std::to_string(i) + ".idx"; };
    OpenDatasets datasets(Root(folder.path().toStdString()), 1 << 20);
    std::vector<std::weak_ptr<Dataset>> opened;
    for (std::size_t i = 0; i <= OpenDatasets::most_open; ++i) {
      test::write_step(datasets.root().path() / name(i), {.size = {4, 4, 4}, .fields = {{"f"}}}, 0,
                       [](const Index3&, int) { return 1.0; });
      opened.emplace_back(datasets.get(name(i)));
      QVERIFY(datasets.get(name(0)) == opened[0].lock());
    }
    for (std::size_t i = 0; i < opened.size(); ++i) QCOMPARE(opened[i].expired(), i == 1);
  }

  void tiles_cover_any_lattice_once_and_are_bounded() {
    std::mt19937 random(2);
    const auto up_to = [&](int most) { return static_cast<std::int64_t>(1 + random() % most); };
    for (int trial = 0; trial < 300; ++trial) {
      const Lattice samples{{up_to(9) - 1, up_to(9) - 1, up_to(9) - 1},
                            {up_to(5), up_to(5), up_to(5)},
                            {up_to(12), up_to(12), up_to(12)}};
      const std::int64_t most = up_to(300);
      const Tiling tiling(Template::covering(samples.bounds().hi), samples, most);
      std::int64_t covered = 0;
      for (std::int64_t i = 0; i < tiling.size(); ++i) {
        const Box place = tiling.place(i);
        QVERIFY(!place.empty() && place.volume() <= most && (Box{{}, samples.count}.contains(place)));
        for (std::int64_t j = 0; j < i; ++j) QVERIFY(intersect(place, tiling.place(j)).empty());
        covered += place.volume();
      }
      QCOMPARE(covered, samples.volume());
    }
  }

  void tiles_follow_the_template_wherever_the_lattice_starts() {
    const Lattice samples = lattice_in({{10, 0, 0}, {40, 16, 16}}, {2, 2, 2});
    const Tiling tiling(Template("V012012012012012012"), samples, 512);
    QCOMPARE(tiling.size(), 3);
    QCOMPARE(part_of(samples, tiling.place(1)), lattice_in({{16, 0, 0}, {32, 16, 16}}, {2, 2, 2}));
  }
};

QTEST_GUILESS_MAIN(DataTest)
#include "server_data_test.moc"
