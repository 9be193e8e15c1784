// zfp_bench DIRECTORY EDGE CODEC
//
// Times one float32 step of EDGE^3 samples with CODEC, which is zfp:tolerance=X or zfp:rate=R, against the bare zfp
// library in memory. The grid is cut along z among the ranks, and each writes, reads, compresses and decompresses its
// own part. The line "overview" is a read of every eighth sample on each axis.

#include <zfp.h>

#include <cmath>
#include <filesystem>
#include <stdexcept>

#include "idx/dataset.hpp"
#include "idx/mpi.hpp"
#include "idx/writer.hpp"
#include "on_ranks.hpp"
#include "timing.hpp"

namespace {

constexpr int turns = 5;

/// Waves of several lengths.
std::vector<float> make_field(const idx::Box& box) {
  const auto wave = [](std::int64_t i, int axis) {
    const auto at = static_cast<double>(i);
    return static_cast<float>(std::sin(0.031 * at + axis) + 0.3 * std::sin(0.17 * at * (axis + 1)));
  };
  std::vector<float> values;
  for (auto z = box.lo[2]; z < box.hi[2]; ++z) {
    for (auto y = box.lo[1]; y < box.hi[1]; ++y) {
      const float factor = wave(y, 1);
      const float offset = wave(z, 2);
      for (auto x = box.lo[0]; x < box.hi[0]; ++x) values.push_back(wave(x, 0) * factor + offset);
    }
  }
  return values;
}

class BareZfp {
 public:
  BareZfp(const idx::Index3& size, const idx::Options& options)
      : array_(zfp_field_3d(nullptr, zfp_type_float, size[0], size[1], size[2]), zfp_field_free) {
    if (options.codec == idx::Codec::zfp_rate) {
      zfp_stream_set_rate(zfp_.get(), options.rate, zfp_type_float, 3, zfp_false);
    } else {
      zfp_stream_set_accuracy(zfp_.get(), options.tolerance);
    }
    stream_.resize(zfp_stream_maximum_size(zfp_.get(), array_.get()));
    bits_.reset(stream_open(stream_.data(), stream_.size()));
    zfp_stream_set_bit_stream(zfp_.get(), bits_.get());
  }

  /// With zfp_compress or zfp_decompress. Returns the stream's size.
  std::size_t run(const auto& code, std::vector<float>& values) {
    zfp_stream_rewind(zfp_.get());
    zfp_field_set_pointer(array_.get(), values.data());
    return code(zfp_.get(), array_.get());
  }

 private:
  std::unique_ptr<zfp_field, decltype(&zfp_field_free)> array_;
  std::unique_ptr<zfp_stream, decltype(&zfp_stream_close)> zfp_{zfp_stream_open(nullptr), zfp_stream_close};
  idx::Bytes stream_;
  std::unique_ptr<bitstream, decltype(&stream_close)> bits_{nullptr, stream_close};
};

idx::bench::Contestant on_all_ranks(const std::string& name, const std::function<void()>& work) {
  return {name, [work] {
            MPI_Barrier(MPI_COMM_WORLD);
            const double start = MPI_Wtime();
            work();
            MPI_Barrier(MPI_COMM_WORLD);
            return MPI_Wtime() - start;
          }};
}

void run(const std::vector<std::string>& arguments) {
  const auto ranks = idx::mpi_communicator(MPI_COMM_WORLD);
  const std::string directory = arguments.at(1) + "/zfp";
  const std::string path = directory + "/data.idx";
  const std::int64_t edge = std::stoll(arguments.at(2));
  idx::WriterSetup setup{.size = {edge, edge, edge}, .fields = {{"f"}}, .existing = idx::OnExisting::replace};
  setup.options.set("sync=off").set("codec", arguments.at(3));
  const idx::Box box{{0, 0, edge * ranks->rank() / ranks->size()},
                     {edge, edge, edge * (ranks->rank() + 1) / ranks->size()}};
  std::vector<float> values = make_field(box);
  std::vector<float> found(values.size());
  BareZfp bare(box.size(), setup.options);

  idx::CommitReport report;
  std::int64_t bare_bytes = 0;
  const auto write = [&] {
    idx::Writer writer(path, setup, ranks);
    idx::Step step = writer.begin_step(0);
    step.put("f", box, values);
    report = step.commit();
  };
  const auto read = [&](const idx::Lattice& samples) {
    idx::Dataset(path).read({"f", 0, samples}, std::as_writable_bytes(std::span(found).first(samples.volume())));
  };
  // The first turn runs in this order, so there is something to read.
  std::vector contestants{
      on_all_ranks("compress", [&] { bare_bytes = static_cast<std::int64_t>(bare.run(zfp_compress, values)); }),
      on_all_ranks("decompress", [&] { bare.run(zfp_decompress, found); }), on_all_ranks("write", write),
      on_all_ranks("read", [&] { read(idx::lattice_in(box)); }),
      on_all_ranks("overview", [&] { read(idx::lattice_in(box, {8, 8, 8})); })};
  idx::bench::race(contestants, turns);

  read(idx::lattice_in(box));
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(double{found[i]} - values[i]) <= report.largest_errors.at("f")) continue;
    throw std::runtime_error("what was read back is further off than the commit reported");
  }
  ranks->reduce({&bare_bytes, 1}, idx::Reduction::sum);
  if (ranks->rank() != 0) return;
  std::filesystem::remove_all(directory);
  contestants.push_back({"bytes", {}, {static_cast<double>(report.stored_bytes)}});
  contestants.push_back({"bare_bytes", {}, {static_cast<double>(bare_bytes)}});
  idx::bench::print(contestants);
}

}  // namespace

int main(int argc, char** argv) { return idx::bench::mpi_main("zfp_bench", argc, argv, run); }
