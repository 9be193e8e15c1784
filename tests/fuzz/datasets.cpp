#include "fuzz/datasets.hpp"

#include <algorithm>
#include <ranges>

#include "format/layout.hpp"
#include "idx/dataset.hpp"
#include "storage/files.hpp"
#include "support/memory_storage.hpp"

namespace idx::fuzz {
namespace {

namespace fs = std::filesystem;

/// Above this, a call that looks at every sample is slow by right.
constexpr int most_verified_block_digits = 12;
constexpr std::int64_t most_searched_samples = 1 << 12;
constexpr int most_sample_bytes = 64;

void put_file(Storage& storage, const std::string& path, std::string_view content) {
  remove_if_present(storage, path);
  write_new_file(storage, path, std::as_bytes(std::span(content)), true);
  storage.sync_directory(parent_of(path));
}

const std::shared_ptr<Storage>& frozen_copy() {
  static const std::shared_ptr<Storage> storage = [] {
    auto copy = std::make_shared<test::MemoryStorage>();
    for (const auto& entry : fs::recursive_directory_iterator(frozen_folder())) {
      const std::string path = "/" + entry.path().lexically_relative(frozen_folder()).string();
      entry.is_directory() ? copy->make_directory(path) : put_file(*copy, path, content_of(entry.path()));
    }
    return copy;
  }();
  return storage;
}

/// Files that lie in the copy for as long as this lives.
class Overlay {
 public:
  explicit Overlay(const std::map<std::string, std::string>& files) {
    for (const auto& [name, content] : files) {
      const auto before = open_if_present(storage_, "/" + name);
      hidden_["/" + name] = before ? std::optional(read_text(*before, before->size())) : std::nullopt;
      put_file(storage_, "/" + name, content);
    }
  }
  ~Overlay() {
    for (const auto& [path, content] : hidden_) content ? put_file(storage_, path, *content) : storage_.remove(path);
  }

 private:
  Storage& storage_ = *frozen_copy();
  std::map<std::string, std::optional<std::string>> hidden_;
};

/// The last few samples on each axis, where a box overhangs its blocks.
Box far_corner(Box box) {
  for (int axis = 0; axis < 3; ++axis) box.lo[axis] = std::max(box.lo[axis], box.hi[axis] - 11);
  return box;
}

bool read_corner(Dataset& dataset, const Description& description, const std::string& field, std::int64_t step) {
  const ReadRequest request{.field = field,
                            .step = step,
                            .samples = lattice_in(far_corner(description.box)),
                            .missing = OnMissing::coarser,
                            .damaged = OnDamage::fill,
                            .with_states = true};
  Bytes values(result_bytes(description, request));
  const ReadReport report = dataset.read(request, values);
  require(report.damaged_samples + report.filled_samples + report.coarser_samples <= request.samples.volume(),
          "a read counts each sample once");
  require((report.damaged_samples > 0) == (std::ranges::count(report.states, SampleState::damaged) > 0),
          "a read's states show its damage");
  return report.damaged_samples == 0;
}

void plan_small_view(Dataset& dataset, const Description& description, const std::string& field, std::int64_t step) {
  const ViewPlan plan = dataset.plan({.field = field,
                                      .step = step,
                                      .camera = default_camera(description, std::nullopt, 1),
                                      .width = 16,
                                      .height = 16,
                                      .byte_budget = 1 << 20,
                                      .visible_values = Range{1, 100}});
  for (const PlannedBrick& brick : plan.bricks) {
    require(description.box.contains(brick.samples.bounds()), "a planned brick lies in the data");
  }
}

void search(Dataset& dataset, const Description& description, const std::string& field, std::int64_t step) {
  for (const Match& match : dataset.find({.field = field, .step = step}).matches) {
    require(description.box.contains(match.position), "a match lies in the data");
  }
}

bool use_step(Dataset& dataset, const Description& description, std::int64_t step) {
  std::int64_t samples = 0;
  const bool small = accepts([&] { samples = description.box.volume(); }) && samples <= most_searched_samples;
  bool sound = true;
  for (const Field& field : description.fields | std::views::take(2)) {
    if (field.sample_bytes() > most_sample_bytes) continue;
    bool undamaged = false;
    accepts([&] { undamaged = read_corner(dataset, description, field.name, step); });
    sound = sound && undamaged;
    accepts([&] { plan_small_view(dataset, description, field.name, step); });
    if (!small) continue;
    accepts([&] { dataset.describe_step(step, field.name); });
    accepts([&] { search(dataset, description, field.name, step); });
  }
  // Its time follows the number of blocks, stored or not.
  const bool few_blocks = description.bits.finest_level() - description.bits_per_block <= most_verified_block_digits;
  if (few_blocks && description.steps.size() < 10) accepts([&] { dataset.verify(*single_process()); });
  return sound;
}

}  // namespace

fs::path frozen_folder() { return tests_folder() / "libidx/frozen/v1"; }

const std::map<std::string, Description, std::less<>>& frozen_datasets() {
  static const auto datasets = [] {
    std::map<std::string, Description, std::less<>> found;
    for (const auto& entry : fs::directory_iterator(frozen_folder())) {
      if (entry.path().extension() == ".idx") found[entry.path().stem()] = Dataset(entry.path()).describe();
    }
    return found;
  }();
  return datasets;
}

std::string frozen_header(const std::string& name) { return content_of(frozen_folder() / (name + ".idx")); }

std::string frozen_step_directory(const std::string& name) {
  return Folder(name + ".idx", name).step_directory(frozen_datasets().at(name).steps.front().number) + "/";
}

std::string as_foreign(const std::string& header) { return header.substr(0, header.find("(libidx)")); }

bool use_dataset(const std::string& header, const std::map<std::string, std::string>& files) {
  const Overlay overlay(files);
  bool sound = false;
  accepts([&] {
    Dataset dataset("/" + header, {.storage = frozen_copy()});
    const Description description = dataset.describe();
    sound = !description.steps.empty() && use_step(dataset, description, description.steps.front().number);
  });
  return sound;
}

}  // namespace idx::fuzz
