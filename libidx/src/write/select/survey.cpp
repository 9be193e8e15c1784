#include "write/select/survey.hpp"

#include <algorithm>
#include <utility>

#include "core/scan.hpp"
#include "format/coverage.hpp"
#include "write/plan/refinement.hpp"
#include "write/select/demands.hpp"

namespace idx {
namespace {

constexpr int most_cell_digits = 15;

/// A rule that looks at some field, and the fields that it decides on.
struct Watch {
  const ValueRule* rule = nullptr;
  std::vector<int> fields;
};

struct Cell {
  Box box;
  int depth = 0;
  Lattice samples;  ///< One for each of the patch's values there.
  std::vector<Scan> scans{};
};

bool any_value_in(const Field& field, const ConstSamples& samples, const Index3& count, const ValueRule& rule) {
  for (std::int64_t z = 0; z < count[2]; ++z) {
    for (std::int64_t y = 0; y < count[1]; ++y) {
      for (std::int64_t x = 0; x < count[0]; ++x) {
        const double value = value_of(field, samples.from({x, y, z}).data, rule.component);
        if (rule.values.overlaps({value, value})) return true;
      }
    }
  }
  return false;
}

class Surveyor {
 public:
  Surveyor(const Header& header, const Job& job, int digits)
      : header_(header), digits_(digits), watches_(header.fields.size()), has_quota_(header.fields.size()) {
    for (const Demand& demand : job.demands) {
      for (const int field : demand.fields) has_quota_[field] = demand.resolution.quota > 0;
      for (const ValueRule& rule : demand.resolution.rules) {
        if (rule.drop_levels >= demand.resolution.drop_levels) continue;
        if (rule.field.empty()) {
          for (const int field : demand.fields) watches_[field].push_back({&rule, {field}});
        } else {
          watches_[header.field_index(rule.field)].push_back({&rule, demand.fields});
        }
      }
    }
  }

  void add(const Patch& patch, const PatchMemory& memory) {
    if (watches_[patch.field].empty() && !has_quota_[patch.field]) return;
    const Index3 stride = cell_size(header_, patch.refinement);
    const int depth =
        std::max(digits_, header_.bits.level_for(stride) - std::min(header_.bits_per_block, most_cell_digits));
    const Index3 size = header_.bits.stride(depth);
    const Box places = cells_covering(patch.box, size);
    for (Index3 at = places.lo; at[2] < places.hi[2]; ++at[2]) {
      for (at[1] = places.lo[1]; at[1] < places.hi[1]; ++at[1]) {
        std::vector<Cell> row;
        for (at[0] = places.lo[0]; at[0] < places.hi[0]; ++at[0]) {
          const Box box = intersect(samples_under({at, {at[0] + 1, at[1] + 1, at[2] + 1}}, size), header_.box);
          const Box values = cells_covering(intersect(box, patch.box), stride);
          row.push_back({box, depth, {samples_under(values, stride).lo, stride, values.size()}});
        }
        scan_row(header_.fields[patch.field].field, memory, row);
        for (const Cell& cell : row) add_cell(patch.field, memory, cell);
      }
    }
  }

  std::map<std::int64_t, Survey> finish() {
    for (auto& [key, cells] : found_) {
      const auto [partition, watch] = key;
      const int level = level_after_dropping(header_.bits, watch->rule->drop_levels);
      for (const Box& box : joined(std::move(cells))) {
        for (const int field : watch->fields) surveys_[partition].findings.push_back({box, field, level});
      }
    }
    return std::move(surveys_);
  }

 private:
  /// Cell by cell, the caller's memory would be read in short pieces, at a third of the speed. So a row of cells is
  /// copied a plane at a time, and scanned in cache.
  void scan_row(const Field& field, const PatchMemory& memory, std::vector<Cell>& row) {
    Lattice plane = row.front().samples;
    plane.count[0] = (row.back().samples.first[0] - plane.first[0]) / plane.stride[0] + row.back().samples.count[0];
    const std::int64_t planes = std::exchange(plane.count[2], 1);
    for (Cell& cell : row) cell.scans.resize(channel_count(field));
    for (std::int64_t z = 0; z < planes; ++z, plane.first[2] += plane.stride[2]) {
      const ConstSamples values = copy_of(field, memory, plane);
      for (Cell& cell : row) {
        const Index3& count = cell.samples.count;
        const std::int64_t x = (cell.samples.first[0] - plane.first[0]) / plane.stride[0];
        scan_samples(field, values.from({x, 0, 0}), {count[0], count[1], 1}, cell.scans);
      }
    }
  }

  ConstSamples copy_of(const Field& field, const PatchMemory& memory, const Lattice& samples) {
    scratch_.resize(std::max(scratch_.size(), samples.volume() * field.sample_bytes()));
    memory.pack(samples, scratch_.data());
    return dense<const std::byte>(scratch_.data(), samples.count, field.sample_bytes());
  }

  void add_cell(int index, const PatchMemory& memory, const Cell& cell) {
    const Field& field = header_.fields[index].field;
    const std::uint64_t number = header_.bits.z_address(cell.box.lo) >> (header_.bits.finest_level() - cell.depth);
    const auto partition = static_cast<std::int64_t>(number >> (cell.depth - digits_));
    for (const Watch& watch : watches_[index]) {
      const Range& wanted = watch.rule->values;
      const Range found = cell.scans[channel_of(field, watch.rule->component)].bounds().range;
      if (found.empty() || !found.overlaps(wanted)) continue;
      // Only a range that lies strictly between the extremes takes a second look.
      if (found.min >= wanted.min || found.max <= wanted.max ||
          any_value_in(field, copy_of(field, memory, cell.samples), cell.samples.count, *watch.rule))
        found_[{partition, &watch}].push_back(cell.box);
    }
    for (int component = 0; has_quota_[index] && component < field.components; ++component) {
      surveys_[partition].spreads.push_back(
          {std::uint64_t{1} << cell.depth | number, index, component, cell.scans[component].totals.range});
    }
  }

  const Header& header_;
  int digits_;
  std::vector<std::vector<Watch>> watches_;  ///< By the field that they look at.
  std::vector<bool> has_quota_;
  std::map<std::pair<std::int64_t, const Watch*>, std::vector<Box>> found_;
  std::map<std::int64_t, Survey> surveys_;
  Bytes scratch_;
};

}  // namespace

std::map<std::int64_t, Survey> survey_patches(const std::vector<Patch>& own, const std::vector<PatchMemory>& memory,
                                              const Header& header, const Job& job, int digits) {
  Surveyor surveyor(header, job, digits);
  for (const Patch& patch : own) surveyor.add(patch, memory[patch.source]);
  return surveyor.finish();
}

}  // namespace idx
