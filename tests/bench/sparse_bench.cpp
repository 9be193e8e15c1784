// sparse_bench DIRECTORY (EDGE | huge) [KEY=VALUE]...
//
// With EDGE, times a float32 step of EDGE^3 samples, cut along z among the ranks: whole ("dense"), and in several ways
// that store less. Each time includes opening and closing a new dataset. The lines "NAME_bytes" give what was stored.
//
// With "huge", times an AMR step of 16384^3 samples, with 128^3 coarse cells and one fine region of 256^3, and then
// its verification and a search. "memory" gives how many bytes any rank's peak resident memory grew by in writing.

#include <cmath>
#include <filesystem>
#include <map>
#include <stdexcept>

#include "idx/dataset.hpp"
#include "idx/mpi.hpp"
#include "idx/writer.hpp"
#include "on_ranks.hpp"
#include "timing.hpp"

namespace {

using idx::bench::Contestant;
using idx::bench::seconds_on_all_ranks;

constexpr int turns = 7;

/// A ball around the middle of a cube of `edge`: 1 at its centre, and 0 where it touches the faces.
std::vector<float> make_field(const idx::Box& box, std::int64_t edge) {
  std::vector<float> values;
  values.reserve(box.volume());
  const auto square = [&](std::int64_t i) {
    return std::pow(static_cast<float>(2 * i - edge) / static_cast<float>(edge), 2.0F);
  };
  for (auto z = box.lo[2]; z < box.hi[2]; ++z) {
    for (auto y = box.lo[1]; y < box.hi[1]; ++y) {
      for (auto x = box.lo[0]; x < box.hi[0]; ++x) values.push_back(1 - square(x) - square(y) - square(z));
    }
  }
  return values;
}

class Bench {
 public:
  Bench(const std::string& directory, idx::Options options)
      : directory_(directory + "/sparse"), path_(directory_ + "/data.idx"), options_(std::move(options)) {}

  std::vector<Contestant> reduced(std::int64_t edge) {
    const idx::Box box = own_slab(0, edge);
    const std::vector<float> values = make_field(box, edge);
    // With the coarse levels around them, these regions are 30% of the grid.
    const idx::Box middle{{0, edge / 8, edge / 4}, {edge * 3 / 4, edge * 7 / 8, edge * 3 / 4}};
    const idx::Box corner{{0, edge / 8, 0}, {edge * 3 / 4, edge * 7 / 8, edge / 2}};
    const std::vector<std::pair<std::string, idx::Resolution>> resolutions{
        {"dense", {}},
        {"region", {.drop_levels = 5, .regions = {{middle}}}},
        {"one_sided_region", {.drop_levels = 5, .regions = {{corner}}}},
        {"rule", {.drop_levels = 6, .rules = {{.values = {0.52, 1}}}}},
        {"quota", {.quota = static_cast<std::uint64_t>(edge * edge * edge) * 4 * 3 / 10}},
        {"drop_1", {1}},
        {"drop_3", {3}},
        {"drop_6", {6}}};
    std::vector<Contestant> contestants;
    std::map<std::string, double> bytes;
    for (const auto& entry : resolutions) {
      idx::WriterSetup setup{.size = {edge, edge, edge}, .fields = {{"f"}}, .options = options_};
      setup.options.resolution = entry.second;
      contestants.push_back({entry.first, [&, setup] {
                               return write(setup, bytes[entry.first],
                                            [&](idx::Step& step) { step.put("f", box, values); });
                             }});
    }
    idx::bench::race(contestants, turns);
    for (const auto& [name, size] : bytes) contestants.push_back({name + "_bytes", {}, {size}});
    return contestants;
  }

  std::vector<Contestant> huge() {
    constexpr std::int64_t edge = 16384;
    constexpr std::int64_t ratio = 128;
    const idx::Box coarse = own_slab(0, edge / ratio);
    const idx::Box fine = own_slab(8000, 8256);
    const std::vector<float> coarse_values = make_field(coarse, edge / ratio);
    const std::vector<float> fine_values = make_field(fine, edge);
    const idx::WriterSetup setup{.size = {edge, edge, edge},
                                 .fields = {{"f"}},
                                 .options = options_,
                                 .refinement_ratios = {{ratio, ratio, ratio}}};
    double bytes = 0;
    std::vector<Contestant> writing{{"write", [&] {
                                       return write(setup, bytes, [&](idx::Step& step) {
                                         step.put("f", 0, coarse, coarse_values);
                                         step.put("f", 1, fine, fine_values);
                                       });
                                     }}};
    const std::int64_t memory_before = idx::bench::peak_memory_bytes();
    idx::bench::race(writing, turns);
    const double memory = idx::bench::memory_growth(*ranks_, memory_before);

    const auto verify = [&] {
      if (!idx::Dataset(path_).verify(*ranks_).damage.empty()) throw std::runtime_error("the dataset is damaged");
    };
    const auto find = [&] {
      if (std::get<double>(idx::Dataset(path_).find({.field = "f"}).matches.at(0).value) != 1)
        throw std::runtime_error("the maximum is wrong");
    };
    std::vector<Contestant> all{{"verify", [&] { return seconds_on_all_ranks(verify); }},
                                {"find", [&] { return seconds_on_all_ranks(find); }}};
    idx::bench::race(all, turns);
    all.insert(all.end(), {writing.front(), {"write_bytes", {}, {bytes}}, {"memory", {}, {memory}}});
    return all;
  }

  void finish(const std::vector<Contestant>& contestants) {
    if (ranks_->rank() != 0) return;
    std::filesystem::remove_all(directory_);
    idx::bench::print(contestants);
  }

 private:
  idx::Box own_slab(std::int64_t lo, std::int64_t hi) const {
    const auto cut = [&](int rank) { return lo + (hi - lo) * rank / ranks_->size(); };
    return {{lo, lo, cut(ranks_->rank())}, {hi, hi, cut(ranks_->rank() + 1)}};
  }

  /// Page cache that was not in use a moment ago is slow to touch, which would count against the larger steps. So each
  /// is written twice, and timed the second time.
  double write(const idx::WriterSetup& setup, double& bytes, const std::function<void(idx::Step&)>& put) {
    write_once(setup, bytes, put);
    return write_once(setup, bytes, put);
  }

  double write_once(const idx::WriterSetup& setup, double& bytes, const std::function<void(idx::Step&)>& put) {
    if (ranks_->rank() == 0) {
      std::filesystem::remove_all(directory_);
      std::filesystem::create_directories(directory_);
    }
    return seconds_on_all_ranks([&] {
      idx::Writer writer(path_, setup, ranks_);
      idx::Step step = writer.begin_step(0);
      put(step);
      bytes = static_cast<double>(step.commit().stored_bytes);
    });
  }

  std::shared_ptr<idx::Communicator> ranks_ = idx::mpi_communicator(MPI_COMM_WORLD);
  std::string directory_;
  std::string path_;
  idx::Options options_;
};

void run(const std::vector<std::string>& arguments) {
  idx::Options options;
  for (std::size_t i = 3; i < arguments.size(); ++i) options.set(arguments[i]);
  Bench bench(arguments.at(1), options);
  bench.finish(arguments.at(2) == "huge" ? bench.huge() : bench.reduced(std::stoll(arguments[2])));
}

}  // namespace

int main(int argc, char** argv) { return idx::bench::mpi_main("sparse_bench", argc, argv, run); }
