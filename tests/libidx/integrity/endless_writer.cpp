// A process for tests to kill.
//
//   endless_writer write PATH   under mpiexec: prints each rank's process id, then changes the dataset without end
//   endless_writer check PATH   reads everything, lets a writer tidy up, and prints the steps
//
// Version v is written to step v % 5, after the step (v + 1) % 5 has been removed if v is a multiple of 3.

#include <unistd.h>

#include <iostream>

#include "history.hpp"
#include "idx/mpi.hpp"

using namespace idx;
using namespace idx::test;

namespace {

constexpr int step_count = 5;
constexpr int last_version = 4095;

void write(const std::string& path, const std::string& settings, const std::shared_ptr<Communicator>& ranks) {
  Writer writer(path, small_setup(settings), ranks);
  const std::array<pid_t, 1> own{::getpid()};
  for (const Bytes& id : ranks->all_gather(std::as_bytes(std::span(own)))) {
    if (ranks->rank() == 0) std::cout << *reinterpret_cast<const pid_t*>(id.data()) << " ";
  }
  if (ranks->rank() == 0) std::cout << "\n" << std::flush;
  int version = 0;
  for (const StepEntry& step : writer.steps()) version = std::max(version, static_cast<int>(2 * step.time.value()));
  while (++version <= last_version) {
    if (version % 3 == 0) writer.remove_steps((version + 1) % step_count, (version + 1) % step_count);
    commit(writer, version % step_count, {version}, *ranks);
    if (ranks->rank() == 0) std::cout << version << "\n" << std::flush;
  }
}

void check(const std::string& path) {
  const History found = read_history(path);
  const Writer next(path, small_setup());
  require(read_history(path) == found, "the next writer changed the steps");
  check_tidy(path);
  for (const auto& [step, writing] : found) std::cout << step << " " << writing.version << "\n";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  try {
    if (std::string_view(argv[1]) == "check") {
      check(argv[2]);
    } else {
      MPI_Init(&argc, &argv);
      write(argv[2], commit_settings().back(), mpi_communicator(MPI_COMM_WORLD));
      MPI_Finalize();
    }
  } catch (...) {
    std::cerr << "endless_writer: " << current_error().what() << "\n";
    return 1;
  }
  return 0;
}
