// One life of the soak's simulation. It restarts from the dataset's last step, and writes until it is killed.
//
//   soak_simulation DATASET JOURNAL SEED FIRST_EDITION COMMITS append|replace [KEY=VALUE]...
//
// Rank 0 appends to the journal what it is about to do, and what it has been told is done.

#include <chrono>
#include <fstream>
#include <iostream>
#include <thread>

#include "formula.hpp"
#include "idx/mpi.hpp"
#include "idx/parallel_read.hpp"
#include "support/dice.hpp"

namespace idx::test::soak {
namespace {

constexpr std::int64_t kept_steps = 6;

template <class T>
std::vector<T> values_in(const Box& box, const Field& field, const Writing& writing) {
  std::vector<T> values;
  values.reserve(box.volume() * field.components);
  for_each_position(lattice_in(box), [&](const Index3& at) {
    for (int component = 0; component < field.components; ++component)
      values.push_back(static_cast<T>(writing.value(field, at, component)));
  });
  return values;
}

class Simulation {
 public:
  explicit Simulation(const std::vector<std::string>& words)
      : path_(words.at(0)),
        dice_(std::stoul(words.at(2))),
        edition_(std::stoll(words.at(3))),
        anew_(words.at(5) == "replace"),
        writer_(path_,
                {.size = grid_size,
                 .fields = fields(),
                 .existing = anew_ ? OnExisting::replace : OnExisting::append,
                 .overrides = {words.begin() + 6, words.end()},
                 .on_commit = [this](const std::string&, const CommitReport& report) { committed(report.step); }},
                ranks_) {
    if (ranks_->rank() == 0) journal_.open(words.at(1), std::ios::app);
    Index3 parts{1, 1, 1};
    const bool halves = ranks_->size() % 2 == 0;
    parts[dice_.between(0, 2)] *= halves ? 2 : 1;
    parts[dice_.between(0, 2)] *= halves ? ranks_->size() / 2 : ranks_->size();
    box_ = box_of(ranks_->rank(), parts, grid_size);
  }

  void run(std::int64_t commits) {
    std::int64_t next = restart();
    for (std::int64_t done = 0; done < commits; ++done) {
      std::this_thread::sleep_for(std::chrono::milliseconds(dice_.between(0, 3) == 0 ? 0 : dice_.between(100, 600)));
      const bool again = done > 0 && dice_.between(0, 3) == 0;
      write({again ? std::max<std::int64_t>(0, next - dice_.between(1, 2)) : next++, edition_++});
      // Removing waits for asynchronous commits, which must also get to overlap.
      if (next > kept_steps && (done == 0 || dice_.coin())) remove(0, next - kept_steps - 1);
    }
    writer_.close();
  }

 private:
  void note(const char* what, std::int64_t first, std::int64_t second) {
    journal_ << what << ' ' << first << ' ' << second << '\n' << std::flush;
  }

  /// Steps are published in the order of their commits.
  void committed(std::int64_t step) { note("committed", step, published_edition_++); }

  /// Gives the step to go on with.
  std::int64_t restart() {
    if (anew_) note("removing", 0, INT32_MAX);
    const std::vector<StepEntry> steps = writer_.steps();
    if (anew_ || steps.empty()) return 0;
    const bool goes_back = steps.size() > 2 && dice_.between(0, 3) == 0;
    const Writing last = Writing::of(goes_back ? steps[steps.size() - 3] : steps.back());
    std::vector<double> u(box_.volume());
    std::vector<std::int32_t> w(2 * box_.volume());
    ParallelRead read = ParallelReader(path_, ranks_).begin_read(last.step);
    read.get("u", box_, u);
    read.get("w", box_, w);
    read.perform();
    if (u != values_in<double>(box_, fields()[0], last) || w != values_in<std::int32_t>(box_, fields()[1], last))
      throw std::runtime_error("wrong values in the restart from step " + std::to_string(last.step));
    note("restarted", last.step, last.edition);
    // The steps after it are otherwise overwritten one by one.
    if (goes_back && dice_.coin()) remove(last.step + 1, INT32_MAX);
    return last.step + 1;
  }

  void write(const Writing& writing) {
    Step step = writer_.begin_step(writing.step, {.time = writing.time(), .overwrite = true});
    step.put("u", box_, values_in<double>(box_, fields()[0], writing));
    step.put("w", box_, values_in<std::int32_t>(box_, fields()[1], writing));
    note("writing", writing.step, writing.edition);
    step.commit();
  }

  void remove(std::int64_t first, std::int64_t last) {
    writer_.wait();
    note("removing", first, last);
    writer_.remove_steps(first, last);
  }

  std::string path_;
  Dice dice_;
  std::int64_t edition_;
  std::int64_t published_edition_ = edition_;
  bool anew_;
  std::ofstream journal_;
  std::shared_ptr<Communicator> ranks_ = mpi_communicator(MPI_COMM_WORLD);
  Writer writer_;
  Box box_;
};

}  // namespace
}  // namespace idx::test::soak

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    idx::test::soak::Simulation(words).run(std::stoll(words.at(4)));
  } catch (const std::exception& error) {
    std::cerr << "soak_simulation: " << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
