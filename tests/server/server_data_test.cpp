#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <QTemporaryDir>
#include <QTest>
#include <atomic>
#include <csignal>
#include <fstream>
#include <future>
#include <random>
#include <thread>

#include "access/endpoint.hpp"
#include "data/open_datasets.hpp"
#include "data/tiling.hpp"
#include "host/allowance.hpp"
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

  void storage_waits_for_a_file_servers_lease() {
#ifdef F_SETLEASE
    const Root root(root_);
    std::signal(SIGIO, SIG_IGN);
    const int holder = open((root_ / "a.idx").c_str(), O_RDWR);
    QCOMPARE(fcntl(holder, F_SETLEASE, F_WRLCK), 0);
    auto opening = std::async(std::launch::async, [&] {
      return test::error_of([&] { root.storage()->open(root_ / "a.idx", FileMode::read); });
    });
    while (fcntl(holder, F_GETLEASE) == F_WRLCK) std::this_thread::yield();
    close(holder);
    QVERIFY(!opening.get());
#else
    QSKIP("only Linux has leases");
#endif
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

  void further_roots_are_served_and_listed() {
    const Root root(root_, {top_ / "root-sibling"});
    QCOMPARE(root.list(),
             (std::vector<std::string>{"a.idx", "deep/er/b.idx", "door/secret.idx", "inside.idx", "outside.idx"}));
    QCOMPARE(root.storage()->open(root_ / "door/secret.idx", FileMode::read)->size(), 5U);
    IDX_VERIFY_ERROR(io, "outside the server's root", root.storage()->list(root_ / "door/.."));
  }

  // It goes on until it has met both sides of the swap often, so that it has also met the moments in between.
  void a_directory_that_becomes_a_link_never_leads_outside() {
    const QTemporaryDir folder;
    const fs::path top = fs::canonical(folder.path().toStdString());
    for (const char* name : {"root/directory", "outside"}) fs::create_directories(top / name);
    std::ofstream(top / "root/directory/file") << "1";
    std::ofstream(top / "outside/file") << "22";
    fs::create_directory_symlink("../outside", top / "root/link");
    std::atomic<bool> done = false;
    std::thread swapper([&] {
      for (int i = 0; !done; ++i) {
        const fs::path which = top / "root" / (i % 2 == 0 ? "directory" : "link");
        fs::rename(which, top / "root/way");
        fs::rename(top / "root/way", which);
      }
    });
    const auto storage = Root(top / "root").storage();
    std::map<std::uint64_t, int> sizes;
    for (int refused = 0; sizes[1] < 500 || refused < 500;) {
      const auto error = test::error_of([&] { ++sizes[storage->open(top / "root/way/file", FileMode::read)->size()]; });
      refused += error && error->code() == ErrorCode::io ? 1 : 0;
    }
    done = true;
    swapper.join();
    QCOMPARE(sizes[2], 0);
  }

  void storage_counts_bytes_and_can_be_interrupted() {
    const auto storage = Root(root_).storage();
    const auto file = storage->open(root_ / "a.idx", FileMode::read);
    Bytes bytes(10);
    QCOMPARE(file->read(2, bytes), 3U);
    QCOMPARE(storage->read_bytes(), 3U);
    storage->interrupt();
    IDX_VERIFY_ERROR(cancelled, "stopping", file->read(0, bytes));
  }

  void any_address_but_loopback_means_tls() {
    const auto at = [](const char* text) { return Endpoint{wire::Address::parse(text)}; };
    for (const char* text : {"localhost:0", "127.0.0.1:7000", "127.9.9.9:0", "[::1]:0"}) QVERIFY(!at(text).uses_tls());
    for (const char* text : {"0.0.0.0:0", "[::]:0", "192.0.2.1:1", "node17:0", "127.0.0.1.invalid:0"}) {
      QVERIFY(at(text).uses_tls());
    }
    QVERIFY(!Endpoint{}.uses_tls() && Endpoint{.force_tls = true}.uses_tls());
    QVERIFY(Endpoint{.certificate_file = "site.pem"}.uses_tls());
    for (const char* text : {"0.0.0.0:0", "[::]:0"}) QCOMPARE(at(text).announced_host("node17"), "node17");
    QCOMPARE(at("node17-ib:0").announced_host("node17"), "node17-ib");
  }

  void the_tightest_control_group_counts() {
    const auto limits_with = [](const std::map<std::string, std::string>& files) {
      const QTemporaryDir folder;
      const fs::path top = folder.path().toStdString();
      for (const auto& [name, text] : files) {
        fs::create_directories((top / name).parent_path());
        std::ofstream(top / name) << text << "\n";
      }
      return cgroup_limits(top);
    };
    QCOMPARE(limits_with({}), NodeLimits{});
    QCOMPARE(limits_with({{"proc/self/cgroup", "0::/job/step"},
                          {"sys/fs/cgroup/job/memory.max", "5000"},
                          {"sys/fs/cgroup/job/cpu.max", "max 100000"},
                          {"sys/fs/cgroup/job/step/memory.max", "max"},
                          {"sys/fs/cgroup/job/step/cpu.max", "350000 100000"},
                          {"sys/fs/cgroup/other/memory.max", "1"}}),
             (NodeLimits{3, 5000}));
    QCOMPARE(limits_with({{"proc/self/cgroup", "4:memory:/job\n3:cpu,cpuacct:/job"},
                          {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712"},
                          {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "7000"},
                          {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1"},
                          {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "50000"},
                          {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000"}}),
             (NodeLimits{1, 7000}));
  }

  void ranks_share_what_slurm_gives() {
    const auto limits_with = [](const std::map<std::string, std::string>& variables) {
      return slurm_limits(
          [&](const char* name) { return variables.contains(name) ? variables.at(name).c_str() : nullptr; });
    };
    QCOMPARE(limits_with({{"SLURM_MEM_PER_NODE", "0"}, {"SLURM_MEM_PER_CPU", "100"}}), NodeLimits{});
    const NodeLimits job = limits_with({{"SLURM_CPUS_ON_NODE", "12"}, {"SLURM_MEM_PER_CPU", "100"}});
    QCOMPARE(job, (NodeLimits{12, 1200 << 20}));

    const Allowance wanted{0, 1024 << 20, 256 << 20};
    QCOMPARE(allowance_for({job, 3, 128, 3}, wanted), (Allowance{4, 200 << 20, 50 << 20}));
    QCOMPARE(allowance_for({job, 3, 2, 1}, wanted).threads, 2);
    QCOMPARE(allowance_for({job, 30, 12, 30}, wanted).threads, 1);
    QCOMPARE(allowance_for({limits_with({{"SLURM_CPUS_PER_TASK", "5"}}), 1, 128, 1}, wanted).threads, 5);
    QCOMPARE(allowance_for({{}, 1, 128, 1}, wanted), (Allowance{8, 1024 << 20, 256 << 20}));
    QCOMPARE(allowance_for({{}, 1, 2, 1}, {20, 1, 2}), (Allowance{20, 1, 2}));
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

  void a_name_follows_its_header_when_that_is_replaced_or_deleted() {
    const QTemporaryDir folder;
    OpenDatasets datasets(Root(folder.path().toStdString()), 1 << 20);
    const fs::path root = datasets.root().path();
    for (const char* name : {"run", "fixed"}) {
      test::write_step(root / (name + std::string(".idx")), {.size = {4, 4, 4}, .fields = {{name}}}, 0,
                       [](const Index3&, int) { return 1.0; });
    }
    const std::weak_ptr<Dataset> opened = datasets.get("run.idx");
    QCOMPARE(datasets.get("run.idx")->describe().fields.at(0).name, "run");
    fs::rename(root / "fixed.idx", root / "run.idx");
    QCOMPARE(datasets.get("run.idx")->describe().fields.at(0).name, "fixed");
    fs::remove(root / "run.idx");
    IDX_VERIFY_ERROR(not_found, "no dataset", datasets.get("run.idx"));
    QVERIFY(opened.expired());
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
