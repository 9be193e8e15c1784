// PIDX's partitions: each is a dataset of its own, NAME_k.idx, in its own coordinates.

#include <algorithm>

#include "core/lru_cache.hpp"
#include "format/header_parts.hpp"
#include "format/limits.hpp"
#include "idx/error.hpp"
#include "read/foreign/foreign.hpp"

namespace idx {
namespace {

constexpr std::uint64_t open_partitions = 8;

struct Partition {
  Box box;  ///< In the dataset's coordinates, and within its box.
  Index3 offset{};
  StepOpener open{};      ///< Empty for a region that no sound header accounts for.
  std::string problem{};  ///< Why it is empty.
};

Lattice moved(Lattice samples, const Index3& offset, std::int64_t sign) {
  for (int axis = 0; axis < 3; ++axis) samples.first[axis] += sign * offset[axis];
  return samples;
}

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
  auto header = std::make_shared<Header>(read_header(*whole.storage, path));
  if (header->extension || is_raw_mode(*header) ||
      !std::ranges::equal(header->fields, whole.header->fields, {}, &StoredField::field, &StoredField::field)) {
    throw Error(ErrorCode::damaged, "the header " + path + " belongs to another dataset");
  }
  Partition partition;
  try {
    partition.offset = three_integers(*header, "(partition offset)", 0, std::int64_t{1} << Template::most_digits);
  } catch (const Error& error) {
    throw error.in(path);
  }
  partition.box = intersect(moved(lattice_in(header->box), partition.offset, 1).bounds(), whole.header->box);
  if (partition.box.empty()) return partition;
  // What overhangs the dataset was never written, and a short file may end there.
  header->box = moved(lattice_in(partition.box), partition.offset, -1).bounds();
  const ForeignDataset part{header, whole.storage, path, partition.offset};
  partition.open = is_chunked(*header) ? chunked_steps(part) : block_steps(part);
  return partition;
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

/// Takes `box` out of `uncovered`, unless another partition has had some of it.
void cover(std::vector<Box>& uncovered, const Box& box, const std::string& path) {
  std::vector<Box> rest;
  std::int64_t covered = 0;
  for (const Box& part : uncovered) {
    covered += intersect(part, box).volume();
    std::ranges::copy(subtract(part, box), std::back_inserter(rest));
  }
  if (covered != box.volume()) throw Error(ErrorCode::damaged, "the partition " + path + " overlaps another");
  uncovered = std::move(rest);
}

std::vector<Partition> load_partitions(const ForeignDataset& dataset) {
  const std::int64_t count =
      Box{{}, three_integers(*dataset.header, "(partition count)", 1, limits::pidx_partitions)}.volume();
  if (count > limits::pidx_partitions) past_limit("(partition count)", limits::pidx_partitions);
  const std::string base = pidx_base(dataset);
  std::vector<Partition> partitions;
  std::vector<Box> uncovered{dataset.header->box};
  std::string problem;
  for (std::int64_t k = 0; k < count; ++k) {
    const std::string path = base + "_" + std::to_string(k) + ".idx";
    // A partition that lies outside the box needs no header, so a bad one counts only if it leaves a gap.
    try {
      partitions.push_back(load_partition(dataset, path));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::not_found && error.code() != ErrorCode::damaged) throw;
      if (problem.empty()) problem = error.code() == ErrorCode::damaged ? error.what() : path + " is missing";
      continue;
    }
    cover(uncovered, partitions.back().box, path);
  }
  std::erase_if(partitions, [](const Partition& partition) { return partition.box.empty(); });
  if (problem.empty()) problem = "no partition covers it";
  for (const Box& box : uncovered) partitions.push_back({.box = box, .problem = problem});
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
        part.samples = moved(samples, partition.offset, -1);
        reader(k)->read(job, part);
      } else {
        job.damaged(samples.volume(), place(job.policy().field, partition), partition.problem);
        part.fill({}, SampleState::damaged);
      }
    }
  }

  void for_each_stored(int field, const Box& box, const LatticeVisit& visit) override {
    for (std::size_t k = 0; k < partitions_->size(); ++k) {
      const Partition& partition = (*partitions_)[k];
      const Lattice samples = lattice_in(intersect(box, partition.box));
      if (samples.empty()) continue;
      if (partition.open) {
        reader(k)->for_each_stored(field, moved(samples, partition.offset, -1).bounds(),
                                   [&](const Lattice& stored) { visit(moved(stored, partition.offset, 1)); });
      } else {
        // Reading them reports the damage.
        visit(samples);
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
        verification.report.damage.push_back(place(0, (*partitions_)[k]) + " is damaged: " + (*partitions_)[k].problem);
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
