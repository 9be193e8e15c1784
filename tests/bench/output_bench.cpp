// output_bench DIRECTORY async EDGE TURNS
// output_bench DIRECTORY targets EDGE TURNS AXIS
//
// Both write float64 steps of EDGE^3 samples, cut into slabs, to storage whose writes take as long as on a disk of
// 200 MB/s. The first times how long the simulation is held up, from begin_step until commit returns, beside a memcpy
// of its slab into memory that has been used before. The second has four targets, one of them 8 times slower, with one
// writer on each. Its "first" step knows nothing of their speeds.

#include <cstring>
#include <filesystem>
#include <map>
#include <numeric>
#include <stdexcept>
#include <thread>

#include "idx/dataset.hpp"
#include "idx/writer.hpp"
#include "on_ranks.hpp"
#include "support/faulty_storage.hpp"
#include "timing.hpp"

namespace {

using idx::bench::seconds_on_all_ranks;
using idx::test::Operation;

constexpr double bytes_per_second = 200e6;
constexpr double slowness = 8;
constexpr int target_count = 4;

class Job {
 public:
  Job(std::string directory, std::int64_t edge, int axis) : directory_(std::move(directory)) {
    const auto storage = std::make_shared<idx::test::FaultyStorage>();
    storage->set_hook([slow = target(1) + "/"](const Operation& operation) {
      if (operation.kind != Operation::Kind::write) return;
      const double seconds = static_cast<double>(operation.bytes) / bytes_per_second;
      std::this_thread::sleep_for(
          std::chrono::duration<double>(operation.path.starts_with(slow) ? slowness * seconds : seconds));
    });
    setup_ = {.size = {edge, edge, edge}, .fields = {{"f", idx::ScalarType::float64}}, .storage = storage};
    box_ = {{}, setup_.size};
    box_.lo.at(axis) = edge * ranks_->rank() / ranks_->size();
    box_.hi.at(axis) = edge * (ranks_->rank() + 1) / ranks_->size();
    values_.resize(box_.volume());
    std::iota(values_.begin(), values_.end(), 1e9 * ranks_->rank());
  }

  std::string target(int number) const { return directory_ + "/target" + std::to_string(number); }
  const std::vector<double>& values() const { return values_; }
  const idx::Box& box() const { return box_; }

  idx::Writer open(const idx::Options& options) {
    clear();
    seconds_on_all_ranks([&] {
      for (int i = 0; i < target_count && ranks_->rank() == 0; ++i) std::filesystem::create_directories(target(i));
    });
    setup_.options = options;
    return {directory_ + "/data.idx", setup_, ranks_};
  }

  /// The seconds of the slowest rank. A barrier at the end would compete with the writer's threads.
  double slowest(const std::function<void()>& work) {
    MPI_Barrier(MPI_COMM_WORLD);
    const auto nanoseconds = static_cast<std::int64_t>(idx::bench::seconds_of(work) * 1e9);
    return static_cast<double>(-ranks_->minimum(-nanoseconds)) / 1e9;
  }

  double commit(idx::Writer& writer, int number, const std::vector<double>& values, idx::MemoryLayout layout = {}) {
    return slowest([&] {
      idx::Step step = writer.begin_step(number);
      step.put("f", box_, values, layout);
      step.commit();
    });
  }

  void check(int step) const {
    std::vector<double> found(values_.size());
    idx::Dataset(directory_ + "/data.idx")
        .read({"f", step, idx::lattice_in(box_)}, std::as_writable_bytes(std::span(found)));
    if (found != values_) throw std::runtime_error("what was read back differs from what was written");
  }

  void clear() const {
    seconds_on_all_ranks([&] {
      if (ranks_->rank() == 0) std::filesystem::remove_all(directory_);
    });
  }

 private:
  std::string directory_;
  std::shared_ptr<idx::Communicator> ranks_ = idx::mpi_communicator(MPI_COMM_WORLD);
  idx::WriterSetup setup_;
  idx::Box box_;
  std::vector<double> values_;
};

using Times = std::map<std::string, std::vector<double>>;

/// Keeps the core busy, as a simulation does.
void compute(double seconds) {
  for (const double end = MPI_Wtime() + seconds; MPI_Wtime() < end;) {
  }
}

void time_async(Job& job, int turns, Times& times) {
  const std::vector<double>& values = job.values();
  const idx::Index3 size = job.box().size();
  const std::vector<double> padded((size[0] + 2) * (size[1] + 2) * (size[2] + 2), 1.0);
  std::vector<double> copy(values.size(), 1.0);
  const double writing = static_cast<double>(values.size() * sizeof(double)) / bytes_per_second;
  for (int turn = 0; turn < turns; ++turn) {
    idx::Writer writer = job.open({.async = true});
    times["memcpy"].push_back(
        job.slowest([&] { std::memcpy(copy.data(), values.data(), values.size() * sizeof(double)); }));
    if (copy != values) throw std::runtime_error("the copy differs");
    times["first"].push_back(job.commit(writer, 0, values));
    compute(writing / 2);
    times["pending"].push_back(job.commit(writer, 1, values));
    writer.wait();
    times["later"].push_back(job.commit(writer, 2, values));
    times["published"].push_back(writer.wait().at(0).seconds.total);
    times["ghosts"].push_back(job.commit(writer, 3, padded, idx::with_ghosts(1)));
    writer.close();
  }
  job.check(1);
}

void time_targets(Job& job, int turns, Times& times) {
  idx::Options options;
  for (int i = 0; i < target_count; ++i) options.targets.push_back(job.target(i));
  for (int turn = 0; turn < turns; ++turn) {
    options.target_choice = idx::TargetChoice::fixed;
    idx::Writer writer = job.open(options);
    times["fixed"].push_back(job.commit(writer, 0, job.values()));
    writer.close();
    options.target_choice = idx::TargetChoice::adaptive;
    writer = job.open(options);
    times["first"].push_back(job.commit(writer, 0, job.values()));
    times["second"].push_back(job.commit(writer, 1, job.values()));
  }
  job.check(0);
}

void run(const std::vector<std::string>& arguments) {
  const bool async = arguments.at(2) == "async";
  Job job(std::filesystem::absolute(arguments.at(1)) / "output", std::stoll(arguments.at(3)),
          async ? 2 : std::stoi(arguments.at(5)));
  Times times;
  (async ? time_async : time_targets)(job, std::stoi(arguments.at(4)), times);
  job.clear();
  if (idx::mpi_communicator(MPI_COMM_WORLD)->rank() != 0) return;
  for (const auto& [name, seconds] : times) idx::bench::print(name, seconds);
}

}  // namespace

int main(int argc, char** argv) { return idx::bench::mpi_main("output_bench", argc, argv, run, MPI_THREAD_MULTIPLE); }
