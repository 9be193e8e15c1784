// PIDX's raw mode: a file for each patch, with the fields one after another.

#include <algorithm>

#include "core/box_index.hpp"
#include "core/bytes.hpp"
#include "format/file_names.hpp"
#include "format/limits.hpp"
#include "idx/error.hpp"
#include "read/block_decoder.hpp"
#include "read/foreign/foreign.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

constexpr std::int64_t most_request_bytes = std::int64_t{4} << 20;

struct RawPatch {
  Box box;
  std::string name;
};

/// The rank count, the most patches of a rank, and for each rank its patch count and three numbers a patch.
std::vector<std::uint32_t> read_patch_list(Storage& storage, const std::string& path) {
  const auto file = open_if_present(storage, path);
  if (!file) throw Error(ErrorCode::damaged, "its list of patches, " + path + ", is missing");
  const std::string bytes = read_text(*file, limits::document_bytes);
  auto words = take_all<std::uint32_t>(std::as_bytes(std::span(bytes)).first(bytes.size() / 4 * 4));
  if (words.size() < 2 || (words.size() - 2) / (1 + 3 * std::uint64_t{words[1]}) < words[0]) {
    throw Error(ErrorCode::damaged, "its list of patches, " + path + ", is cut short");
  }
  return words;
}

bool overlap(const std::vector<RawPatch>& patches) {
  std::vector<Box> boxes(patches.size());
  std::ranges::transform(patches, boxes.begin(), &RawPatch::box);
  const BoxIndex index(boxes);
  return std::ranges::any_of(boxes, [&](const Box& box) { return index.meeting(box).size() > 1; });
}

std::vector<RawPatch> read_patches(const ForeignDataset& dataset) {
  const std::string base = pidx_base(dataset);
  const auto origins = read_patch_list(*dataset.storage, base + "_OFFSET");
  const auto sizes = read_patch_list(*dataset.storage, base + "_SIZE");
  const auto refuse = [&] {
    throw Error(ErrorCode::damaged, base + "_OFFSET and " + base + "_SIZE do not fit together or the box");
  };
  if (origins[0] != sizes[0] || origins[1] != sizes[1]) refuse();
  std::vector<RawPatch> patches;
  for (std::size_t rank = 0, at = 2; rank < origins[0]; ++rank, at += 1 + 3 * std::size_t{origins[1]}) {
    if (origins[at] != sizes[at] || origins[at] > origins[1]) refuse();
    for (std::size_t p = 0; p < origins[at]; ++p) {
      RawPatch patch{.name = std::to_string(rank) + "_" + std::to_string(p)};
      for (int axis = 0; axis < 3; ++axis) {
        patch.box.lo[axis] = origins[at + 1 + 3 * p + axis];
        patch.box.hi[axis] = patch.box.lo[axis] + sizes[at + 1 + 3 * p + axis];
      }
      if (!dataset.header->box.contains(patch.box)) refuse();
      if (!patch.box.empty()) patches.push_back(patch);
    }
  }
  if (overlap(patches)) refuse();
  return patches;
}

class RawStep final : public StepReader {
 public:
  RawStep(ForeignDataset dataset, std::shared_ptr<const std::vector<RawPatch>> patches, std::int64_t step)
      : dataset_(std::move(dataset)),
        patches_(std::move(patches)),
        step_(step),
        directory_(pidx_base(dataset_) + "/" + TimeTemplate(dataset_.header->time_template).expand(step)),
        written_(dataset_.storage->status(parent_of(directory_)).kind != FileKind::absent),
        generation_(derived_generation(*dataset_.storage,
                                       directory_ + (patches_->empty() ? "" : patches_->front().name), step)) {}

  Generation generation() const override { return generation_; }

  void read(ReadJob& job, const Target& target) override {
    // The gaps between patches have no simple shape, so all is filled first.
    target.fill({}, SampleState::never_written);
    std::int64_t missing = target.samples.volume();
    for (const RawPatch& patch : written_patches()) {
      const Lattice samples = intersect(target.samples, patch.box);
      if (samples.empty()) continue;
      missing -= samples.volume();
      if (const std::string problem = problem_of(patch); problem.empty()) {
        read_patch(job, patch, target.select(samples));
      } else {
        job.damaged(samples.volume(), place(job.policy().field, patch.box, patch.name), problem);
        target.select(samples).fill({}, SampleState::damaged);
      }
    }
    if (missing > 0) job.never_written(missing, place(job.policy().field, target.samples.bounds(), ""));
  }

  void for_each_stored(int /*field*/, const Box& box, const LatticeVisit& visit) override {
    for (const RawPatch& patch : written_patches()) {
      if (const Box part = intersect(patch.box, box); !part.empty()) visit(lattice_in(part));
    }
  }

  void verify(Verification& verification) override {
    for (const RawPatch& patch : *patches_) {
      if (!verification.is_mine()) continue;
      if (!written_) {
        ++verification.missing_blocks;
      } else if (const std::string problem = problem_of(patch); !problem.empty()) {
        verification.report.damage.push_back(place(0, patch.box, patch.name) + " is damaged: " + problem);
      } else {
        ++verification.report.blocks;
        ++verification.unchecked_blocks;
        verification.report.stored_bytes += field_offset(patch, std::ssize(dataset_.header->fields));
      }
    }
    verification.progress(1);
  }

  std::uint64_t stored_bytes() override {
    std::uint64_t bytes = 0;
    for (const RawPatch& patch : *patches_) bytes += dataset_.storage->status(directory_ + patch.name).size;
    return bytes;
  }

 private:
  std::span<const RawPatch> written_patches() const {
    return std::span(*patches_).first(written_ ? patches_->size() : 0);
  }

  std::uint64_t field_offset(const RawPatch& patch, std::int64_t field) const {
    std::uint64_t sample_bytes = 0;
    for (const StoredField& earlier : std::span(dataset_.header->fields).first(field)) {
      sample_bytes += earlier.field.sample_bytes();
    }
    return sample_bytes * patch.box.volume();
  }

  std::string problem_of(const RawPatch& patch) const {
    const FileStatus status = dataset_.storage->status(directory_ + patch.name);
    if (status.kind == FileKind::absent) return "the file is missing";
    const std::uint64_t size = field_offset(patch, std::ssize(dataset_.header->fields));
    return status.size == size
               ? ""
               : "the file has " + std::to_string(status.size) + " bytes and not " + std::to_string(size);
  }

  std::string place(int field, const Box& box, const std::string& name) const {
    return place_text(dataset_.header->fields[field].field.name, step_, box, directory_ + name);
  }

  /// Reads a few whole rows of a plane at a time.
  void read_patch(ReadJob& job, const RawPatch& patch, const Target& target) const {
    const auto file = dataset_.storage->open(directory_ + patch.name, FileMode::read);
    const Index3 size = patch.box.size();
    const std::int64_t row_bytes = size[0] * static_cast<std::int64_t>(target.sample_bytes);
    const std::int64_t rows = std::max<std::int64_t>(1, most_request_bytes / row_bytes);
    const Box wanted = target.samples.bounds();
    Room buffer;
    for (std::int64_t z = wanted.lo[2]; z < wanted.hi[2]; z += target.samples.stride[2]) {
      for (std::int64_t y = wanted.lo[1]; y < wanted.hi[1]; y += rows) {
        const Lattice band =
            lattice_in({{patch.box.lo[0], y, z}, {patch.box.hi[0], std::min(y + rows, wanted.hi[1]), z + 1}});
        const Lattice part = intersect(target.samples, band.bounds());
        if (part.empty()) continue;
        const auto bytes = buffer.take(band.count[1] * row_bytes);
        const std::int64_t first_row = (z - patch.box.lo[2]) * size[1] + y - patch.box.lo[1];
        if (read_fully(*file, field_offset(patch, job.policy().field) + first_row * row_bytes, bytes) < bytes.size()) {
          throw Error(ErrorCode::damaged, directory_ + patch.name + " was cut while it was being read");
        }
        job.fetched(bytes.size());
        target.select(part).store(
            dense<const std::byte>(bytes.data(), band.count, target.sample_bytes).select(band, part));
      }
    }
  }

  ForeignDataset dataset_;
  std::shared_ptr<const std::vector<RawPatch>> patches_;
  std::int64_t step_;
  std::string directory_;
  bool written_;
  Generation generation_;
};

}  // namespace

StepOpener raw_steps(const ForeignDataset& dataset) {
  if (is_chunked(*dataset.header)) unsupported("it has compression in PIDX's raw mode");
  const auto patches = std::make_shared<const std::vector<RawPatch>>(read_patches(dataset));
  return [dataset, patches](std::int64_t step) { return std::make_shared<RawStep>(dataset, patches, step); };
}

}  // namespace idx
