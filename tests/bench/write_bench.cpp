// write_bench DIRECTORY EDGE AXIS [KEY=VALUE]...
//
// Times one float32 step of EDGE^3 samples, cut along AXIS among the ranks, against a plain pwrite of the same bytes
// into a file for each rank. libidx's time includes opening and closing a new dataset. The line "memory"
// gives how many bytes any rank's peak resident memory grew by.

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <stdexcept>

#include "idx/dataset.hpp"
#include "idx/mpi.hpp"
#include "idx/writer.hpp"
#include "on_ranks.hpp"
#include "timing.hpp"

namespace {

constexpr int turns = 11;

/// Waves of several lengths. Nothing about them is special to the writer.
std::vector<float> make_field(const idx::Box& box) {
  std::array<std::vector<float>, 3> waves;
  for (int axis = 0; axis < 3; ++axis) {
    for (auto i = box.lo[axis]; i < box.hi[axis]; ++i) {
      const auto at = static_cast<double>(i);
      waves[axis].push_back(static_cast<float>(std::sin(0.031 * at + axis) + 0.3 * std::sin(0.47 * at * (axis + 1))));
    }
  }
  std::vector<float> values;
  values.reserve(box.volume());
  for (const float z : waves[2]) {
    for (const float y : waves[1]) {
      for (const float x : waves[0]) values.push_back(x * y + z);
    }
  }
  return values;
}

void write_raw(const std::string& path, std::span<const std::byte> bytes, bool sync) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  for (std::size_t done = 0; done < bytes.size();) {
    const auto part = ::pwrite(file, bytes.data() + done, bytes.size() - done, static_cast<off_t>(done));
    if (part <= 0) throw std::runtime_error("cannot write " + path);
    done += part;
  }
  if ((sync && ::fsync(file) != 0) || ::close(file) != 0) throw std::runtime_error("cannot finish " + path);
}

void run(const std::vector<std::string>& arguments) {
  const auto ranks = idx::mpi_communicator(MPI_COMM_WORLD);
  const std::string directory = arguments.at(1) + "/write";
  const std::int64_t edge = std::stoll(arguments.at(2));
  const int axis = std::stoi(arguments.at(3));
  idx::WriterSetup setup{.size = {edge, edge, edge}, .fields = {{"f"}}};
  for (std::size_t i = 4; i < arguments.size(); ++i) setup.options.set(arguments[i]);
  idx::Box box{{}, setup.size};
  box.lo.at(axis) = edge * ranks->rank() / ranks->size();
  box.hi.at(axis) = edge * (ranks->rank() + 1) / ranks->size();
  const std::vector<float> values = make_field(box);

  const auto timed = [&](const std::function<void()>& write) {
    if (ranks->rank() == 0) {
      std::filesystem::remove_all(directory);
      std::filesystem::create_directories(directory);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    write();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - start;
  };
  const auto raw = [&] {
    write_raw(directory + "/" + std::to_string(ranks->rank()), std::as_bytes(std::span(values)), setup.options.sync);
  };
  const auto libidx = [&] {
    idx::Writer writer(directory + "/data.idx", setup, ranks);
    idx::Step step = writer.begin_step(0);
    step.put("f", box, values);
    step.commit();
  };
  std::vector<idx::bench::Contestant> contestants{{"raw", [&] { return timed(raw); }},
                                                  {"libidx", [&] { return timed(libidx); }}};
  const std::int64_t memory_before = idx::bench::peak_memory_bytes();
  idx::bench::race(contestants, turns);
  const std::int64_t memory = -ranks->minimum(memory_before - idx::bench::peak_memory_bytes());
  contestants.push_back({"memory", {}, {static_cast<double>(memory)}});

  timed(libidx);
  std::vector<float> found(values.size());
  idx::Dataset(directory + "/data.idx").read({"f", 0, idx::lattice_in(box)}, std::as_writable_bytes(std::span(found)));
  if (found != values) throw std::runtime_error("what was read back differs from what was written");
  MPI_Barrier(MPI_COMM_WORLD);
  if (ranks->rank() != 0) return;
  std::filesystem::remove_all(directory);
  idx::bench::print(contestants);
}

}  // namespace

int main(int argc, char** argv) { return idx::bench::mpi_main("write_bench", argc, argv, run); }
