#include "example.hpp"

#include <idx/mpi.hpp>
#include <idx/parallel_read.hpp>

// Fills this rank's arrays from the last step, and returns that step's number, or -1 if there is none.
std::int64_t restart(const std::string& path, MPI_Comm comm, const idx::Box& box, std::vector<double>& pressure,
                     std::vector<float>& velocity) {
  const idx::ParallelReader reader(path, idx::mpi_communicator(comm));  // collective
  if (reader.description().steps.empty()) return -1;
  const std::int64_t last = reader.description().steps.back().number;

  idx::ParallelRead read = reader.begin_read(last);
  read.get("pressure", box, pressure, idx::with_ghosts(2));  // local; borrowed until perform returns
  read.get("velocity", box, velocity, {.separate_components = true});
  read.perform();  // collective; the same outcome on every rank
  return last;
}
