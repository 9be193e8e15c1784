// Writes parallel.idx. Each rank has 8 planes of 16 x 16 samples, whose values count up through the whole grid.

#include <cstdint>
#include <idx/mpi.hpp>
#include <idx/writer.hpp>
#include <numeric>
#include <vector>

namespace {

constexpr std::int64_t side = 16;
constexpr std::int64_t planes = 8;

void write_planes(std::int64_t rank, std::int64_t ranks) {
  std::vector<double> values(side * side * planes);
  std::iota(values.begin(), values.end(), static_cast<double>(rank * std::ssize(values)));

  idx::Writer writer("parallel.idx",
                     {.size = {side, side, planes * ranks}, .fields = {{"count", idx::ScalarType::float64}}},
                     idx::mpi_communicator(MPI_COMM_WORLD));
  idx::Step step = writer.begin_step(0);
  step.put("count", {{0, 0, planes * rank}, {side, side, planes * (rank + 1)}}, values);
  step.commit();
  writer.close();
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  write_planes(rank, ranks);
  MPI_Finalize();
}
