// What the writer asks of the file system and the network, and what it makes of mistakes. On real MPI ranks.

#include <sys/stat.h>

#include <filesystem>
#include <random>
#include <set>

#include "idx/dataset.hpp"
#include "idx/dry_run.hpp"
#include "support/checks.hpp"
#include "support/datasets.hpp"
#include "support/faulty_storage.hpp"
#include "support/ranks.hpp"

using namespace idx;
using namespace idx::test;

namespace {

using Ranks = std::shared_ptr<Communicator>;

WriterSetup setup_of(const Index3& size, const Options& options = {}) {
  return {.size = size, .fields = {{"f"}}, .options = options, .storage = FaultyStorage::unsynced_storage()};
}

Box slab(const Index3& size, const Communicator& ranks) {
  return {{0, 0, size[2] * ranks.rank() / ranks.size()},
          {size[0], size[1], size[2] * (ranks.rank() + 1) / ranks.size()}};
}

void put_ones(Step& step, const Box& box) { step.put("f", box, std::vector<float>(box.volume(), 1)); }

CommitReport write_slabs(const std::string& path, const WriterSetup& setup, const Ranks& ranks) {
  Writer writer(path, setup, ranks);
  Step step = writer.begin_step(0);
  put_ones(step, slab(setup.size, *ranks));
  return step.commit();
}

std::int64_t sum(std::int64_t value, Communicator& ranks) {
  ranks.reduce({&value, 1}, Reduction::sum);
  return value;
}

/// Notes whom a rank sends to.
class Watched final : public Communicator {
 public:
  explicit Watched(Ranks inner) : inner_(std::move(inner)) {}

  int rank() const override { return inner_->rank(); }
  int size() const override { return inner_->size(); }
  void broadcast(Bytes& bytes, int root) override { inner_->broadcast(bytes, root); }
  std::vector<Bytes> all_gather(std::span<const std::byte> bytes) override {
    gathered = true;
    return inner_->all_gather(bytes);
  }
  void reduce(std::span<std::int64_t> values, Reduction reduction) override { inner_->reduce(values, reduction); }
  void deliver(const std::map<int, Bytes>& mail, const std::function<void(const Bytes&)>& receive) override {
    for (const auto& [to, bytes] : mail) mailed[to] += bytes.size();
    inner_->deliver(mail, receive);
  }
  void start_send(std::span<const std::byte> bytes, int to) override {
    sent.emplace(to, bytes.size());
    inner_->start_send(bytes, to);
  }
  void start_receive(std::span<std::byte> bytes, int from) override { inner_->start_receive(bytes, from); }
  void finish_sends() override { inner_->finish_sends(); }
  void finish_receives() override { inner_->finish_receives(); }

  bool gathered = false;
  std::multimap<int, std::size_t> sent;
  std::map<int, std::size_t> mailed;

 private:
  Ranks inner_;
};

/// Three ranks write slabs of an 8x8x12 grid, but rank 1 does `mistake` instead. Afterwards all do it right.
std::string mistake_is_reported(const std::string& text, const std::function<void(Step&)>& mistake,
                                std::int64_t partitions = 1) {
  const SharedDirectory directory;
  return on_ranks(3, [&](const Ranks& ranks) -> std::string {
    const WriterSetup setup = setup_of({8, 8, 12}, {.partitions = partitions});
    Writer writer(directory / "run.idx", setup, ranks);
    Step wrong = writer.begin_step(0);
    ranks->rank() == 1 ? mistake(wrong) : put_ones(wrong, slab(setup.size, *ranks));
    const std::string problem = mismatch(error_of([&] { wrong.commit(); }), ErrorCode::invalid_argument, text);
    const bool published = sum(std::filesystem::exists(directory / "run.idx") ? 1 : 0, *ranks) > 0;
    Step right = writer.begin_step(0);
    put_ones(right, slab(setup.size, *ranks));
    right.commit();
    return published ? "the faulty step was published" : problem;
  });
}

std::string disagreement_is_reported(const std::string& text, const std::function<void(WriterSetup&)>& change) {
  const SharedDirectory directory;
  return on_ranks(3, [&](const Ranks& ranks) {
    WriterSetup setup = setup_of({8, 8, 12});
    if (ranks->rank() == 2) change(setup);
    return mismatch(error_of([&] { write_slabs(directory / "run.idx", setup, ranks); }), ErrorCode::invalid_argument,
                    "rank 2 disagrees with rank 0 about " + text);
  });
}

std::int64_t write_requests(const std::string& path, const Index3& cuts, const Ranks& ranks) {
  const auto storage = std::make_shared<FaultyStorage>();
  WriterSetup setup = setup_of({200, 200, 200});
  setup.storage = storage;
  Writer writer(path, setup, ranks);
  Step step = writer.begin_step(0);
  for (std::int64_t i = 0; i < Box{{}, cuts}.volume(); ++i) {
    Box box;
    std::int64_t rest = i;
    for (int axis = 0; axis < 3; rest /= cuts[axis++]) {
      box.lo[axis] = rest % cuts[axis] * (200 / cuts[axis]);
      box.hi[axis] = box.lo[axis] + 200 / cuts[axis];
    }
    if (box.lo[2] / 100 == ranks->rank()) put_ones(step, box);
  }
  step.commit();
  return sum(storage->count(Operation::Kind::write).calls, *ranks);
}

std::int64_t allocated_bytes(const std::string& directory) {
  std::int64_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    struct stat status{};
    ::stat(entry.path().c_str(), &status);
    bytes += 512 * status.st_blocks;
  }
  return bytes;
}

/// With noise, which no codec shrinks.
std::string fits_the_disk(const Index3& size, const Field& field) {
  const SharedDirectory directory;
  return on_ranks(2, [&](const Ranks& ranks) -> std::string {
    WriterSetup setup = setup_of(size);
    setup.fields = {field};
    Writer writer(directory / "run.idx", setup, ranks);
    Bytes noise(slab(size, *ranks).volume() * field.sample_bytes());
    std::mt19937 random(ranks->rank());
    for (std::byte& byte : noise) byte = static_cast<std::byte>(random());
    Step step = writer.begin_step(0);
    step.put_bytes(field.name, slab(size, *ranks), field.type, noise);
    const auto most = static_cast<std::int64_t>(step.commit().sample_bytes * 115 / 100 + 65536);
    const std::int64_t bytes = allocated_bytes(directory / "");
    return bytes <= most ? ""
                         : to_string(size) + " takes " + std::to_string(bytes) + " bytes, over " + std::to_string(most);
  });
}

}  // namespace

class WriterTest : public QObject {
  Q_OBJECT

 private slots:
  void mistakes_reach_every_rank() {
    const Box own{{0, 0, 4}, {8, 8, 8}};
    const auto put = [](const Box& box) { return [box](Step& step) { put_ones(step, box); }; };
    IDX_VERIFY_NO_PROBLEM(mistake_is_reported("0,0,0,8,8,4 of rank 0 overlaps the patch 0,0,3,8,8,8 of rank 1",
                                              put({{0, 0, 3}, own.hi})));
    IDX_VERIFY_NO_PROBLEM(mistake_is_reported("0,0,4,9,8,8 of rank 1: it reaches outside", put({own.lo, {9, 8, 8}})));
    IDX_VERIFY_NO_PROBLEM(mistake_is_reported("no rank put the box 0,5,4,8,8,8", put({own.lo, {8, 5, 8}})));
    IDX_VERIFY_NO_PROBLEM(mistake_is_reported("no rank put the box", [](Step& /*step*/) {}, 4));
    IDX_VERIFY_NO_PROBLEM(mistake_is_reported("rank 1: its buffer has 255 values",
                                              [&](Step& step) { step.put("f", own, std::vector<float>(255)); }));
    IDX_VERIFY_NO_PROBLEM(mistake_is_reported("rank 1: its values are float64",
                                              [&](Step& step) { step.put("f", own, std::vector<double>(256)); }));
    IDX_VERIFY_NO_PROBLEM(mistake_is_reported("rank 1: that field was not declared",
                                              [&](Step& step) { step.put("g", own, std::vector<float>(256)); }));
  }

  void a_null_communicator_is_refused() {
    IDX_VERIFY_ERROR(invalid_argument, "the communicator is null", Writer("run.idx", {.size = {8, 8, 8}}, nullptr));
  }

  void disagreements_reach_every_rank() {
    IDX_VERIFY_NO_PROBLEM(
        disagreement_is_reported("the fields", [](WriterSetup& setup) { setup.fields[0].components = 2; }));
    IDX_VERIFY_NO_PROBLEM(
        disagreement_is_reported("the options", [](WriterSetup& setup) { setup.options.set("index=local"); }));
    IDX_VERIFY_NO_PROBLEM(
        disagreement_is_reported("the geometry", [](WriterSetup& setup) { setup.geometry.origin[2] = 8; }));
    IDX_VERIFY_NO_PROBLEM(disagreement_is_reported("the grid's size", [](WriterSetup& setup) { setup.size[0] = 9; }));
  }

  void write_requests_do_not_grow_with_patches() {
    const SharedDirectory directory;
    IDX_VERIFY_NO_PROBLEM(on_ranks(2, [&](const Ranks& ranks) {
      const std::int64_t few = write_requests(directory / "few.idx", {2, 2, 2}, ranks);
      const std::int64_t many = write_requests(directory / "many.idx", {25, 20, 20}, ranks);
      return few == many && few < 40 ? "" : std::to_string(few) + " and " + std::to_string(many) + " requests";
    }));
  }

  void padding_costs_little_disk() {
    IDX_VERIFY_NO_PROBLEM(fits_the_disk({200, 200, 200}, {"f"}));
    for (const Index3& size :
         {Index3{64, 64, 64}, {65, 65, 65}, {97, 81, 113}, {129, 66, 70}, {89, 89, 89}, {67, 300, 65}}) {
      IDX_VERIFY_NO_PROBLEM(fits_the_disk(size, {"f", ScalarType::uint8}));
      IDX_VERIFY_NO_PROBLEM(fits_the_disk(size, {"f", ScalarType::float64}));
    }
  }

  void partitions_keep_to_themselves() {
    const SharedDirectory directory;
    IDX_VERIFY_NO_PROBLEM(on_ranks(8, [&](const Ranks& ranks) -> std::string {
      const auto watched = std::make_shared<Watched>(ranks);
      write_slabs(directory / "run.idx", setup_of({64, 64, 256}, {.partitions = 4}), watched);
      const auto is_abroad = [&](int other) { return other / 2 != ranks->rank() / 2; };
      if (sum(std::ssize(watched->sent), *ranks) == 0 || watched->gathered)
        return "nothing was sent, or all was gathered";
      for (const auto& [to, bytes] : watched->sent) {
        if (is_abroad(to)) return "samples went to rank " + std::to_string(to);
      }
      for (const auto& [to, bytes] : watched->mailed) {
        if (is_abroad(to) && (to != 0 || bytes > 256))
          return std::to_string(bytes) + " bytes went to rank " + std::to_string(to);
      }
      return "";
    }));
  }

  void the_report_matches_what_happened_and_the_dry_run() {
    const SharedDirectory directory;
    IDX_VERIFY_NO_PROBLEM(on_ranks(4, [&](const Ranks& ranks) -> std::string {
      const auto watched = std::make_shared<Watched>(ranks);
      const WriterSetup setup = setup_of({90, 100, 120}, {.restructure = Restructure::rounded, .partitions = 2});
      const CommitReport report = write_slabs(directory / "run.idx", setup, watched);
      std::int64_t bytes = 0;
      for (const auto& message : watched->sent) bytes += static_cast<std::int64_t>(message.second);
      bytes = sum(bytes, *ranks);
      const std::int64_t messages = sum(std::ssize(watched->sent), *ranks);
      if (report.messages != messages || std::cmp_not_equal(report.message_bytes, bytes))
        return "the messages are miscounted";
      const CommitTimes& times = report.seconds;
      if (std::min({times.plan, times.restructure, times.exchange, times.encode, times.write, times.merge,
                    times.publish}) <= 0) {
        return "a phase has no time";
      }
      const DryRun planned = dry_run({setup.size, {1, 1, 4}, setup.fields, setup.options});
      const std::filesystem::directory_iterator files(directory / "run/time000000000");
      const bool agree = planned.files == report.files && planned.aggregators == report.aggregators &&
                         std::llround(4 * planned.bytes_sent.mean) == bytes &&
                         planned.final_files == std::distance(files, {});
      return agree ? "" : "the dry run differs";
    }));
  }

  void geometry_time_and_attributes_come_back() {
    const SharedDirectory directory;
    IDX_VERIFY_NO_PROBLEM(on_ranks(1, [&](const Ranks& ranks) -> std::string {
      WriterSetup setup = setup_of({3, 2, 2});
      setup.fields[0].units = "m/s";
      setup.geometry = {.origin = {-1e20, 0.1, 3},
                        .spacing = {1, 1e-17, 5},
                        .coordinates = {{{0, 0.1, 1, 10}, {}, {}}},
                        .centring = Centring::cell};
      Writer writer(directory / "run.idx", setup, ranks);
      Step step = writer.begin_step(7, {.time = 0.1, .attributes = {{"solver", "RK4"}}});
      put_ones(step, {{}, setup.size});
      step.commit();
      Dataset dataset(directory / "run.idx");
      const Description found = dataset.describe();
      const bool same = found.geometry == setup.geometry && found.fields == setup.fields && found.step(7).time == 0.1 &&
                        found.geometry.position(0, 2) == 5.5 &&
                        dataset.describe_step(7, "").attributes.at("solver") == "RK4";
      return same ? "" : "the description differs";
    }));
  }
};

int main(int argc, char** argv) { return run_on_all_ranks<WriterTest>(argc, argv); }

#include "writer_test.moc"
