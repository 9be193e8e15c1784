#include "write/select/selection.hpp"

#include <algorithm>
#include <iterator>

#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "format/coverage.hpp"
#include "write/plan/refinement.hpp"
#include "write/select/demands.hpp"
#include "write/select/quota.hpp"

namespace idx {
namespace {

using Parts = std::vector<Coverage>;

/// The coarser of the two wherever both speak. Boxes then start at a sample of their level, the one that covers their
/// lower corner.
Parts coarser_of(const Parts& one, const Parts& other, const Template& bits, const Box& within) {
  const BoxIndex index(boxes_of(other));
  Parts common;
  for (const Coverage& part : one) {
    for (const int i : index.meeting(part.box)) {
      const int level = std::min(part.level, other[i].level);
      Box box = intersect(part.box, other[i].box);
      box.lo = samples_under(cells_covering(box, bits.stride(level)), bits.stride(level)).lo;
      common.push_back({intersect(box, within), level});
    }
  }
  return simplified(std::move(common));
}

/// Readers spread a sample over all that is missing behind it. A fine patch that holds only samples of coarser levels,
/// as a single cell may, would so reach beyond itself. Its box grows until it has a sample of its own level beside
/// each.
Box with_own_samples(const Coverage& part, const Header& header) {
  Box box = part.box;
  for (int level = part.level; level > 0; --level) {
    const Index3 stride = header.bits.stride(level - 1);
    box = samples_under(cells_covering(box, stride), stride);
    const int axis = header.bits.axis(level);
    if (box.hi[axis] - stride[axis] / 2 < header.box.hi[axis]) break;
  }
  return box;
}

Parts asked_for(const Resolution& resolution, const Template& bits, const Box& box) {
  Parts parts{{box, level_after_dropping(bits, resolution.drop_levels)}};
  for (const Region& region : resolution.regions) {
    if (const Box inside = intersect(region.box, box); !inside.empty())
      parts.push_back({inside, level_after_dropping(bits, region.drop_levels)});
  }
  return parts;
}

/// By field.
std::map<int, Parts> wanted_in(const Gathered& gathered, const Box& box, const Header& header,
                               const std::vector<Demand>& demands, bool partial) {
  const bool refined = !header.refinement_ratios.empty();
  std::map<int, Parts> put;
  std::map<int, Parts> found;
  for (const Patch& patch : gathered.patches)
    put[patch.field].push_back({patch.box, header.bits.level_for(cell_size(header, patch.refinement))});
  for (const Finding& finding : gathered.survey.findings) found[finding.field].push_back({finding.box, finding.level});

  std::map<int, Parts> wanted;
  for (const Demand& demand : demands) {
    const Parts asked = asked_for(demand.resolution, header.bits, box);
    int before = -1;
    for (const int field : demand.fields) {
      if (before >= 0 && put[field] == put[before] && found[field] == found[before]) {
        wanted[field] = wanted[before];
        continue;
      }
      before = field;
      Parts all = found[field];
      all.insert(all.end(), asked.begin(), asked.end());
      const Parts given = refined || partial ? simplified(put[field]) : Parts{{box, header.bits.finest_level()}};
      wanted[field] = coarser_of(given, all, header.bits, box);
      if (!refined) continue;
      for (Coverage& part : wanted[field]) part.box = intersect(with_own_samples(part, header), box);
    }
  }
  return wanted;
}

void add_to_groups(Selection& groups, int field, Parts parts) {
  const auto same = std::ranges::find(groups, parts, &FieldGroup::wanted);
  (same != groups.end() ? *same : groups.emplace_back(FieldGroup{{}, std::move(parts)})).fields.push_back(field);
}

std::int64_t samples_in(const StoredBlocks& blocks, const Box& box, const Template& bits) {
  std::int64_t count = 0;
  blocks.for_each_zone(box, [&](const Zone& zone) { count += lattice_in(zone.box, bits.stride(zone.level)).volume(); });
  return count;
}

/// Collective. The fields that lack a block which their patches alone would have given them.
std::vector<int> reduced_fields(const std::map<std::int64_t, Gathered>& partitions,
                                const std::map<std::int64_t, std::map<int, Parts>>& wanted, const Header& header,
                                const Job& job, int digits, Communicator& communicator) {
  const auto asks_for_all = [](const Demand& demand) { return demand.resolution == Resolution{}; };
  if (header.refinement_ratios.empty() || std::ranges::all_of(job.demands, asks_for_all)) return {};
  std::vector<std::int64_t> lacks(header.fields.size());
  all_or_none(communicator, [&] {
    for (const auto& [number, gathered] : partitions) {
      const Box box = partition_box(header, digits, number);
      const auto count = [&](const Parts& parts) {
        return samples_in({header.blocking(), box, digits, parts, /*partial=*/false}, box, header.bits);
      };
      for (auto& [field, both] : wanted_in(gathered, box, header, {{{}, job.fields}}, /*partial=*/false)) {
        const Parts& kept = wanted.at(number).at(field);
        both.insert(both.end(), kept.begin(), kept.end());
        if (count(both) > count(kept)) lacks[field] = 1;
      }
    }
  });
  communicator.reduce(lacks, Reduction::maximum);
  std::vector<int> fields = job.fields;
  std::erase_if(fields, [&](int field) { return lacks[field] == 0; });
  return fields;
}

/// Counts what a group stores. A partition writes its first block whole, so its boxes are raised to that level.
void settle(FieldGroup& group, const Box& box, const Header& header, int digits, Amounts& amounts) {
  if (group.wanted.empty()) return;
  const StoredBlocks blocks(header.blocking(), box, digits, group.wanted, /*partial=*/false);
  const std::int64_t stored = samples_in(blocks, box, header.bits);
  amounts.wanted_samples += count_samples(header.bits, group.wanted) * std::ssize(group.fields);
  amounts.stored_samples += stored * std::ssize(group.fields);
  for (const int field : group.fields)
    amounts.stored_bytes += stored * static_cast<std::int64_t>(header.fields[field].field.sample_bytes());
  amounts.fullest_samples = std::max(amounts.fullest_samples, stored);
  amounts.finest_level = std::max<std::int64_t>(amounts.finest_level, blocks.finest_level());
  if (digits == 0) return;
  for (Coverage& part : group.wanted) part.level = std::max(part.level, digits + header.bits_per_block);
}

Amounts over_all_ranks(const Amounts& own, Communicator& communicator) {
  std::array sums{own.wanted_samples, own.stored_samples, own.stored_bytes};
  std::array most{own.fullest_samples, own.finest_level};
  communicator.reduce(sums, Reduction::sum);
  communicator.reduce(most, Reduction::maximum);
  return {sums[0], sums[1], sums[2], most[0], most[1]};
}

}  // namespace

std::map<std::int64_t, Selection> select_blocks(const std::map<std::int64_t, Gathered>& partitions,
                                                const Header& header, const Partitioning& partitioning, Job& job,
                                                Communicator& communicator) {
  std::map<std::int64_t, std::map<int, Parts>> wanted;
  const auto box_of = [&](std::int64_t number) { return partition_box(header, partitioning.digits, number); };
  all_or_none(communicator, [&] {
    for (const auto& [number, gathered] : partitions)
      wanted[number] = wanted_in(gathered, box_of(number), header, job.demands, job.partial);
  });
  for (const Demand& demand : job.demands) {
    if (demand.resolution.quota == 0) continue;
    Quota quota(header, partitioning, demand);
    all_or_none(communicator, [&] {
      for (const auto& [number, gathered] : partitions) quota.add(number, wanted[number], gathered.survey.spreads);
    });
    quota.decide(communicator, [&](std::int64_t number, int field, const Parts& kept) {
      wanted[number][field] = coarser_of(wanted[number][field], kept, header.bits, box_of(number));
    });
  }
  job.reduced = reduced_fields(partitions, wanted, header, job, partitioning.digits, communicator);
  std::map<std::int64_t, Selection> selections;
  Amounts amounts;
  all_or_none(communicator, [&] {
    for (auto& [number, fields] : wanted) {
      for (auto& [field, parts] : fields) add_to_groups(selections[number], field, std::move(parts));
      for (FieldGroup& group : selections[number]) settle(group, box_of(number), header, partitioning.digits, amounts);
    }
  });
  job.amounts = over_all_ranks(amounts, communicator);
  return selections;
}

std::map<int, std::vector<Coverage>> gather_selections(const std::map<std::int64_t, Selection>& selections,
                                                       Communicator& communicator) {
  std::map<int, Parts> by_field;
  exchange_mail(
      communicator,
      [&](Mail& mail) {
        for (const auto& [number, selection] : selections) {
          for (const FieldGroup& group : selection) {
            append_list(mail[0], group.fields);
            append_list(mail[0], group.wanted);
          }
        }
      },
      [&](std::span<const std::byte>& bytes) {
        const auto fields = take_all<int>(take_list(bytes));
        const auto parts = take_all<Coverage>(take_list(bytes));
        for (const int field : fields) std::ranges::copy(parts, std::back_inserter(by_field[field]));
      });
  all_or_none(communicator, [&] {
    Parts raw;
    Parts simple;
    for (auto& [field, parts] : by_field) {
      if (parts != raw) simple = simplified(raw = parts);
      parts = simple;
    }
  });
  return by_field;
}

}  // namespace idx
