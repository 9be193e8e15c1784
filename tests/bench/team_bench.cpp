// The contestants that are written in C++: libidx, raw and zfp. contest.py starts this under mpiexec and gives it one
// order at a time, so that they take turns with the peers. The orders and answers are described there.

#include <iostream>
#include <iterator>
#include <map>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "idx/parallel_read.hpp"
#include "idx/writer.hpp"
#include "on_ranks.hpp"
#include "team_bare.hpp"
#include "team_work.hpp"

namespace idx::bench {
namespace {

using Answer = std::map<std::string, double>;

struct Order {
  std::string verb;
  std::string contestant;
  std::string directory;
  std::vector<std::string> rest;

  Options options() const {
    Options result;
    for (const std::string& assignment : rest) result.set(assignment);
    return result;
  }
  std::string dataset() const { return directory + "/data.idx"; }
};

class Team {
 public:
  explicit Team(std::span<const std::string> words) : work_(load_work(words, ranks_->rank())) {}

  void serve() {
    for (Answer answer;;) {
      if (ranks_->rank() == 0) {
        for (const auto& [name, value] : answer) std::printf("%s\t%.17g\t", name.c_str(), value);
        std::printf("\n");
        std::fflush(stdout);
      }
      const std::vector<std::string> words = next_order();
      if (words.size() < 3) return;
      const Order order{words[0], words[1], words[2], {words.begin() + 3, words.end()}};
      answer = order.verb == "write" ? write(order) : order.verb == "restart" ? restart(order) : read(order);
    }
  }

 private:
  std::vector<std::string> next_order() {
    std::string line;
    if (ranks_->rank() == 0) std::getline(std::cin, line);
    // MPI spins while it waits, which would take the cores from the contestant whose turn it is.
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    const auto text = std::as_bytes(std::span(line));
    Bytes bytes(text.begin(), text.end());
    ranks_->broadcast(bytes, 0);
    std::istringstream stream(std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
    std::vector<std::string> words;
    for (std::string word; std::getline(stream, word, '\t');) words.push_back(word);
    return words;
  }

  std::string raw_file(const Order& order) const { return order.directory + "/" + std::to_string(ranks_->rank()); }

  Answer write(const Order& order) {
    const Options options = order.options();
    if (order.contestant == "libidx") return write_dataset(order.dataset(), options);
    if (order.contestant == "raw") {
      return {{"seconds", seconds_on_all_ranks([&] { write_raw(raw_file(order), work_, options.sync); })}};
    }
    std::int64_t bytes = 0;
    const double seconds = seconds_on_all_ranks([&] {
      bytes =
          static_cast<std::int64_t>(zfp_.compress(work_.variables.front().values.bytes(), work_.box.size(), options));
    });
    ranks_->reduce({&bytes, 1}, Reduction::sum);
    return {{"seconds", seconds}, {"bytes", bytes}};
  }

  Answer write_dataset(const std::string& path, const Options& options) {
    WriterSetup setup{.size = work_.size, .options = options};
    for (const Variable& variable : work_.variables) setup.fields.push_back(variable.field);
    CommitReport report;
    const double seconds = seconds_on_all_ranks([&] {
      Writer writer(path, setup, ranks_);
      Step step = writer.begin_step(0);
      for (const Variable& variable : work_.variables) {
        step.put_bytes(variable.field.name, work_.box, variable.field.type, variable.values.bytes());
      }
      report = step.commit();
      writer.close();
    });
    return {{"seconds", seconds},
            {"bytes", report.stored_bytes},
            {"memory", memory_growth(*ranks_, memory_at_start_)},
            {"reported_error", report.largest_errors[setup.fields.front().name]},
            {"plan", report.seconds.plan},
            {"exchange", report.seconds.exchange},
            {"encode", report.seconds.encode},
            {"write", report.seconds.write},
            {"publish", report.seconds.publish}};
  }

  Answer restart(const Order& order) {
    const Options options = order.options();
    std::vector<std::span<std::byte>> parts;
    parts.reserve(work_.variables.size());
    for (Variable& variable : work_.variables) parts.push_back(blank(variable, work_.box.volume()));
    const double seconds = seconds_on_all_ranks([&] {
      if (order.contestant == "libidx") {
        restart_from(order.dataset());
      } else if (order.contestant == "raw") {
        read_raw(raw_file(order), parts, 1);
      } else {
        zfp_.decompress(parts.front(), work_.box.size(), options);
      }
    });
    double error = 0;
    for (const Variable& variable : work_.variables) {
      error = std::max(error, largest_error(variable, work_.box, lattice_in(work_.box)));
    }
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return {{"seconds", seconds}, {"error", error}};
  }

  void restart_from(const std::string& path) {
    ParallelRead read = ParallelReader(path, ranks_).begin_read(0, {.allow_lossy = true});
    for (Variable& variable : work_.variables) {
      read.get_bytes(variable.field.name, work_.box, variable.field.type, variable.found.bytes());
    }
    read.perform();
  }

  Answer read(const Order& order) {
    const int threads = std::stoi(order.rest.at(0));
    const Lattice samples{parse_index(order.rest.at(1)), parse_index(order.rest.at(2)), parse_index(order.rest.at(3))};
    Variable& variable = work_.variables.front();
    const std::span<std::byte> found = blank(variable, samples.volume());
    double seconds = 0;
    if (order.contestant == "raw") {
      seconds = seconds_on_all_ranks([&] { read_raw(raw_file(order), {found}, threads); });
    } else {
      Dataset dataset(order.dataset(), {.threads = threads});
      seconds = seconds_on_all_ranks([&] { dataset.read({variable.field.name, 0, samples}, found); });
    }
    return {{"seconds", seconds}, {"error", largest_error(variable, work_.box, samples)}};
  }

  std::shared_ptr<Communicator> ranks_ = mpi_communicator(MPI_COMM_WORLD);
  Work work_;
  BareZfp zfp_;
  std::int64_t memory_at_start_ = peak_memory_bytes();
};

void run(const std::vector<std::string>& arguments) { Team(std::span(arguments).subspan(1)).serve(); }

}  // namespace
}  // namespace idx::bench

int main(int argc, char** argv) { return idx::bench::mpi_main("team_bench", argc, argv, idx::bench::run); }
