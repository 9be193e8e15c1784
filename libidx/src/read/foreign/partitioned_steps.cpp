// PIDX's partitions: each is a dataset of its own, NAME_k.idx, in its own coordinates.

#include <algorithm>

#include "core/lru_cache.hpp"
#include "format/header_parts.hpp"
#include "idx/error.hpp"
#include "read/foreign/foreign.hpp"

namespace idx {
namespace {

constexpr std::int64_t most_partitions = 65536;
constexpr std::uint64_t open_partitions = 8;

struct Partition {
  Box box;          ///< In the dataset's coordinates. It may overhang.
  StepOpener open;  ///< Empty if its header is missing.
};

Index3 three_integers(const Header& header, const std::string& key, std::int64_t least, std::int64_t most) {
  const auto numbers = parse_integers(key, header.other_key(key));
  if (numbers.size() < 3 ||
      std::ranges::any_of(std::span(numbers).first(3), [&](auto n) { return n < least || n > most; })) {
    bad_value(key, header.other_key(key),
              "needs three numbers from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return {numbers[0], numbers[1], numbers[2]};
}

Partition load_partition(const ForeignDataset& whole, const std::string& path) {
  ForeignDataset part{std::make_shared<Header>(read_header(*whole.storage, path)), whole.storage, path};
  if (part.header->extension ||
      !std::ranges::equal(part.header->fields, whole.header->fields, {}, &StoredField::field, &StoredField::field)) {
    throw Error(ErrorCode::damaged, "its partition " + path + " has other fields");
  }
  part.offset =
      three_integers(*part.header, "(partition offset)", 0, std::ranges::max(whole.header->bits.extent()) * 4);
  Box box = part.header->box;
  for (int axis = 0; axis < 3; ++axis) {
    box.lo[axis] += part.offset[axis];
    box.hi[axis] += part.offset[axis];
  }
  return {box, is_chunked(*part.header) ? chunked_steps(part) : block_steps(part)};
}

/// The parts of `box` outside `hole`.
std::vector<Box> subtract(Box box, const Box& hole) {
  if (intersect(box, hole).empty()) return {box};
  std::vector<Box> parts;
  for (int axis = 0; axis < 3; ++axis) {
    Box below = box;
    Box above = box;
    below.hi[axis] = box.lo[axis] = std::max(box.lo[axis], hole.lo[axis]);
    above.lo[axis] = box.hi[axis] = std::min(box.hi[axis], hole.hi[axis]);
    for (const Box& part : {below, above}) {
      if (!part.empty()) parts.push_back(part);
    }
  }
  return parts;
}

std::vector<Partition> load_partitions(const ForeignDataset& dataset) {
  const std::int64_t count = Box{{}, three_integers(*dataset.header, "(partition count)", 1, most_partitions)}.volume();
  if (count > most_partitions) throw Error(ErrorCode::unsupported, "(partition count) is past the limit of 65536");
  std::vector<Partition> partitions;
  std::vector<Box> uncovered{dataset.header->box};
  for (std::int64_t k = 0; k < count; ++k) {
    const std::string path = pidx_base(dataset) + "_" + std::to_string(k) + ".idx";
    if (dataset.storage->status(path).kind == FileKind::absent) continue;
    partitions.push_back(load_partition(dataset, path));
    std::vector<Box> rest;
    for (const Box& box : uncovered) std::ranges::copy(subtract(box, partitions.back().box), std::back_inserter(rest));
    uncovered = std::move(rest);
  }
  for (const Box& box : uncovered) partitions.push_back({box, {}});
  return partitions;
}

class PartitionedStep final : public StepReader {
 public:
  PartitionedStep(ForeignDataset dataset, std::shared_ptr<const std::vector<Partition>> partitions, std::int64_t step)
      : dataset_(std::move(dataset)),
        partitions_(std::move(partitions)),
        step_(step),
        generation_(partitions_->front().open ? reader(0)->generation() : 1) {}

  Generation generation() const override { return generation_; }

  void read(ReadJob& job, const Target& target) override {
    for (std::size_t k = 0; k < partitions_->size(); ++k) {
      const Partition& partition = (*partitions_)[k];
      const Lattice samples = intersect(target.samples, partition.box);
      if (samples.empty()) continue;
      Target part = target.select(samples);
      if (partition.open) {
        for (int axis = 0; axis < 3; ++axis) part.samples.first[axis] -= partition.box.lo[axis];
        reader(k)->read(job, part);
      } else {
        job.damaged(samples.volume(), place(job.policy().field, partition), missing_header());
        part.fill({});
      }
    }
  }

  void verify(Verification& verification) override {
    const auto progress = verification.progress;
    for (std::size_t k = 0; k < partitions_->size(); ++k) {
      verification.progress = [&](double done) {
        progress((static_cast<double>(k) + done) / static_cast<double>(partitions_->size()));
      };
      if ((*partitions_)[k].open) {
        reader(k)->verify(verification);
      } else if (verification.is_mine()) {
        verification.report.damage.push_back(place(0, (*partitions_)[k]) + " is damaged: " + missing_header());
      }
    }
    verification.progress = progress;
  }

  std::uint64_t stored_bytes() override {
    std::uint64_t bytes = 0;
    for (std::size_t k = 0; k < partitions_->size() && (*partitions_)[k].open; ++k) bytes += reader(k)->stored_bytes();
    return bytes;
  }

 private:
  std::shared_ptr<StepReader> reader(std::size_t k) {
    return readers_.find_or_make(k, [&] { return (*partitions_)[k].open(step_); });
  }

  std::string place(int field, const Partition& partition) const {
    return place_text(dataset_.header->fields[field].field.name, step_, partition.box, dataset_.path);
  }

  std::string missing_header() const { return "its partition's header, " + pidx_base(dataset_) + "_N.idx, is missing"; }

  ForeignDataset dataset_;
  std::shared_ptr<const std::vector<Partition>> partitions_;
  std::int64_t step_;
  LruCache<std::size_t, StepReader> readers_{open_partitions};
  Generation generation_;
};

}  // namespace

StepOpener partitioned_steps(const ForeignDataset& dataset) {
  const auto partitions = std::make_shared<const std::vector<Partition>>(load_partitions(dataset));
  return
      [dataset, partitions](std::int64_t step) { return std::make_shared<PartitionedStep>(dataset, partitions, step); };
}

}  // namespace idx
