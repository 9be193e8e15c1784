// open_bench DIRECTORY
//
// Times opening and describing datasets of very different grid sizes and numbers of steps. Opening reads only the
// header and the catalogue, so those of a real one-step dataset are rewritten to claim more.

#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "format/catalogue.hpp"
#include "format/layout.hpp"
#include "idx/dataset.hpp"
#include "idx/writer.hpp"
#include "timing.hpp"

namespace {

constexpr int turns = 21;

std::string make_dataset(const std::string& directory, const std::string& name, std::int64_t edge, std::int64_t steps) {
  std::string path = directory + "/" + name + ".idx";
  {
    idx::Writer writer(path, {.size = {64, 64, 64}, .fields = {{"f"}}});
    idx::Step step = writer.begin_step(0);
    step.put("f", {{}, {64, 64, 64}}, std::vector<float>(std::size_t{64} * 64 * 64));
    step.commit();
  }
  idx::Header header = idx::read_header(*idx::posix_storage(), path);
  header.box.hi = {edge, edge, edge};
  header.bits = idx::Template::covering(header.box.hi);
  idx::set_own_templates(header, name);
  header.steps.emplace();
  idx::Catalogue catalogue{.dataset_id = header.extension->dataset_id};
  for (std::int64_t i = 0; i < steps; ++i) {
    // Uneven steps are the header's worst case.
    header.steps->push_back(100 * i + i * i % 97);
    catalogue.steps.push_back({header.steps->back(), 0.1 * static_cast<double>(i), 0x9e3779b97f4a7c15 * (i + 1)});
  }
  std::ofstream(path) << idx::header_text(header);
  std::ofstream(idx::Folder(path, name).catalogue()) << idx::catalogue_text(catalogue);
  return path;
}

idx::bench::Contestant opening(const std::string& directory, const std::string& name, std::int64_t edge,
                               std::int64_t steps) {
  return {name, [=, path = make_dataset(directory, name, edge, steps)] {
            idx::Description description;
            const double seconds = idx::bench::seconds_of([&] { description = idx::Dataset(path).describe(); });
            if (std::ssize(description.steps) != steps || description.box.hi[2] != edge) {
              throw std::runtime_error(path + " is described wrongly");
            }
            return seconds;
          }};
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string directory = std::string(argc > 1 ? argv[1] : ".") + "/open";
  std::filesystem::remove_all(directory);
  std::vector contestants{opening(directory, "small", 64, 1), opening(directory, "huge", 65536, 1),
                          opening(directory, "long", 64, 10000)};
  idx::bench::race(contestants, turns);
  idx::bench::print(contestants);
  std::filesystem::remove_all(directory);
} catch (const std::exception& error) {
  std::fprintf(stderr, "open_bench: %s\n", error.what());
  return 1;
}
