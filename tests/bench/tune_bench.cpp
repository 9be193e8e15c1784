// Writes with many configurations, on storage that is plain or made slow, and leaves the times in a log.
// tune_experiment.py runs it.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "idx/writer.hpp"
#include "on_ranks.hpp"
#include "support/dice.hpp"
#include "support/faulty_storage.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using idx::test::Operation;
using namespace std::chrono_literals;

constexpr idx::Index3 grid{128, 128, 128};
constexpr int steps = 3;
/// Both slow storages give each rank this much, so that more writers are worth something.
constexpr double bytes_per_second = 200e6;
constexpr Clock::duration open_time = 10ms;
constexpr Clock::duration handover_time = 10ms;

/// What the servers of a parallel file system know, in memory that the ranks share.
struct Servers {
  std::atomic<Clock::rep> busy_until{};
  /// By a hash of the path: that hash's upper bits, and the rank that last wrote the file.
  std::array<std::atomic<std::uint64_t>, 1 << 16> lock_holders{};

  /// One metadata server opens one file at a time.
  void open() {
    Clock::rep before = busy_until;
    Clock::rep done = 0;
    do {
      done = std::max(before, Clock::now().time_since_epoch().count()) + open_time.count();
    } while (!busy_until.compare_exchange_weak(before, done));
    std::this_thread::sleep_until(Clock::time_point(Clock::duration(done)));
  }

  /// A file's lock is taken from the rank that wrote to it last.
  void lock(const std::string& path, int rank) {
    const std::uint64_t hash = std::hash<std::string>()(path);
    const std::uint64_t own = hash >> 16 << 16 | static_cast<std::uint64_t>(rank);
    const std::uint64_t holder = lock_holders[hash % lock_holders.size()].exchange(own);
    if (holder >> 16 == own >> 16 && holder != own) std::this_thread::sleep_for(handover_time);
  }
};

/// Collective. The ranks must be on one machine.
Servers& shared_servers(int rank, MPI_Win& window) {
  void* memory = nullptr;
  MPI_Aint bytes = rank == 0 ? sizeof(Servers) : 0;
  MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&memory), &window);
  int unit = 0;
  MPI_Win_shared_query(window, 0, &bytes, &unit, static_cast<void*>(&memory));
  if (rank == 0) new (memory) Servers;
  MPI_Barrier(MPI_COMM_WORLD);
  return *static_cast<Servers*>(memory);
}

/// Only the files of blocks are slow. The others cost every configuration the same, which would blur the differences.
std::shared_ptr<idx::Storage> storage_of(const std::string& kind, Servers& servers, int rank) {
  if (kind == "plain") return idx::posix_storage();
  if (kind != "slow-open" && kind != "slow-share") throw std::invalid_argument("there is no storage " + kind);
  auto storage = std::make_shared<idx::test::FaultyStorage>(idx::posix_storage());
  storage->set_hook([&servers, rank, slow_open = kind == "slow-open"](const Operation& operation) {
    if (operation.path.find(".bin") == std::string::npos) return;
    if (slow_open && (operation.kind == Operation::Kind::create || operation.kind == Operation::Kind::open)) {
      servers.open();
    }
    if (operation.kind != Operation::Kind::write) return;
    if (!slow_open) servers.lock(operation.path, rank);
    std::this_thread::sleep_for(std::chrono::duration<double>(static_cast<double>(operation.bytes) / bytes_per_second));
  });
  return storage;
}

void run(const std::vector<std::string>& arguments) {
  if (arguments.size() != 5) throw std::invalid_argument("give DIRECTORY plain|slow-open|slow-share CHOICES LOG");
  const auto ranks = idx::mpi_communicator(MPI_COMM_WORLD);
  std::array<int, 3> parts{};
  MPI_Dims_create(ranks->size(), 3, parts.data());
  const idx::Box box = idx::test::box_of(ranks->rank(), {parts[2], parts[1], parts[0]}, grid);
  std::vector<float> values(box.volume());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i) / 50);

  MPI_Win window = MPI_WIN_NULL;
  idx::WriterSetup setup{.size = grid,
                         .fields = {{"u", idx::ScalarType::float32}},
                         .existing = idx::OnExisting::replace,
                         .options = {.sync = false, .log = arguments[4]},
                         .storage = storage_of(arguments[2], shared_servers(ranks->rank(), window), ranks->rank())};
  std::ifstream choices(arguments[3]);
  for (std::string line; std::getline(choices, line);) {
    std::istringstream words(line);
    setup.overrides.assign(std::istream_iterator<std::string>(words), {});
    idx::Writer writer(arguments[1] + "/tune.idx", setup, ranks);
    for (int number = 0; number < steps; ++number) {
      idx::Step step = writer.begin_step(number);
      step.put("u", box, values);
      step.commit();
    }
    writer.remove_steps(0, steps);
  }
  MPI_Win_free(&window);
}

}  // namespace

int main(int argc, char** argv) { return idx::bench::mpi_main("tune_bench", argc, argv, run); }
