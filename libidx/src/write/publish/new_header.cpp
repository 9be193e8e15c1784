#include "write/publish/new_header.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <set>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "format/block_table.hpp"
#include "format/chunks.hpp"
#include "format/layout.hpp"
#include "format/limits.hpp"
#include "format/step_record.hpp"
#include "idx/error.hpp"
#include "write/encode/codec_choice.hpp"
#include "write/plan/refinement.hpp"

namespace idx {
namespace {

constexpr int overview_digits = 18;
constexpr int most_overview_waste_digits = 2;
constexpr int usual_bits_per_block = 15;
/// A grid of this many digits has several files to a level, and these many ranks have several of them each.
constexpr int least_digits_for_files = 22;
constexpr int most_rank_digits_for_files = 6;
/// Enough of the interleaved digits to hold two that are not x.
constexpr int digits_that_cut_files = 4;
constexpr int least_usual_bits_per_block = 8;
constexpr int least_partitioned_bits_per_block = 6;
constexpr std::int64_t most_usual_block_bytes = std::int64_t{4} << 20;
constexpr std::int64_t files_per_aggregator = 8;
constexpr double least_file_bytes = 8 * 0x1p20;
constexpr double least_file_stripes = 4;
/// A partition has at least 2^4 files, so that a merge rewrites about a sixteenth of the data.
constexpr int merged_share_digits = 4;
constexpr double most_file_bytes = 4 * 0x1p30;
constexpr int most_usual_slot_digits = 16;
constexpr std::int64_t most_table_entries = std::int64_t{1} << 24;
constexpr std::int64_t least_field_room = 32;
/// Small grids get smaller blocks and files for the sake of sparse steps, but no more than this many.
constexpr int most_sparse_block_digits = 12;
constexpr double most_sparse_files = 64;
/// Below this, the tables of scattered blocks would cost more than their padding saves.
constexpr int least_scattered_bits_per_block = 12;
/// Files stay partly empty where the patches do not fill the grid. They get room for this many times their share of
/// the step, and for at most the inverse part of it.
constexpr double sparse_file_slack = 8;
constexpr int least_sparse_slot_digits = 6;
/// Small AMR steps go lower all the same, to 2^6 blocks, as each of their levels has partly empty ones.
constexpr int least_refined_bits_per_block = 9;
constexpr int least_refined_block_digits = 6;
constexpr int most_block_digits = 36;
constexpr std::uint64_t least_blocks_in_quota = 256;
constexpr double most_table_share = 1.0 / 16;

std::int64_t centre(const Patch& patch, int axis) { return std::midpoint(patch.box.lo[axis], patch.box.hi[axis] - 1); }

/// Whether both sides of the cut have patches, and all ranks below it come before all ranks above.
/// A sliver above the cut, as on a grid of 2^n + 1 nodes, is nobody's and so disturbs no order.
bool cut_follows_ranks(const std::vector<Patch>& patches, int axis, std::int64_t cut, bool sliver,
                       const Minimum& minimum) {
  constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();
  std::int64_t last_below = -1;
  std::int64_t first_above = none;
  for (const Patch& patch : patches) {
    if (centre(patch, axis) < cut) {
      last_below = std::max<std::int64_t>(last_below, patch.rank);
    } else {
      first_above = std::min<std::int64_t>(first_above, patch.rank);
    }
  }
  last_below = -minimum(-last_below);
  first_above = minimum(first_above);
  return last_below >= 0 && (sliver || first_above != none) && last_below < first_above;
}

/// The digits after the ranks' cut a level into files. Those that keep a rank's rows whole are filled and read in
/// longer runs.
Template with_whole_rows(const std::string& prefix, std::string rest) {
  if (std::ssize(prefix + rest) >= least_digits_for_files && std::ssize(prefix) <= most_rank_digits_for_files)
    std::stable_partition(rest.begin(), rest.begin() + digits_that_cut_files, [](char digit) { return digit != '0'; });
  return Template("V" + prefix + rest);
}

Template with_prefix(const std::string& prefix, Index3 extent) {
  for (const char digit : prefix) extent[digit - '0'] /= 2;
  std::string rest = Template::covering(extent).text().substr(1);
  // PIDX interleaves z, y, x. That is slower between blocks, but within a single one nothing speaks against it.
  if (std::ssize(prefix + rest) <= usual_bits_per_block) {
    for (auto turn = rest.begin(), end = turn; turn != rest.end(); turn = end) {
      for (++end; end != rest.end() && *end > *std::prev(end);) ++end;
      std::reverse(turn, end);
    }
  }
  return with_whole_rows(prefix, rest);
}

/// About the bytes of the dataset's usual step. A resolution that only some steps have does not count.
double usual_step_bytes(const Header& header, const Options& options, const Job& job) {
  const Resolution& resolution = options.resolution;
  const double dense = static_cast<double>(job.sample_bytes(header)) * static_cast<double>(header.box.volume());
  const double bytes = std::min(static_cast<double>(job.put_bytes), std::ldexp(dense, -resolution.drop_levels));
  return resolution.quota > 0 ? std::min(bytes, static_cast<double>(resolution.quota)) : bytes;
}

/// Every partition stores its first block whole, so that should not be finer than what is wanted everywhere.
int sparse_bits_per_block(const Header& header, const Options& options, const Job& job) {
  const Resolution& resolution = options.resolution;
  const int finest = header.bits.finest_level();
  int level = std::min(finest - resolution.drop_levels, header.bits.level_for(cell_size(header, 0)));
  if (resolution.quota > 0) {
    const auto samples = static_cast<std::int64_t>(resolution.quota / least_blocks_in_quota / job.sample_bytes(header));
    level = std::min(level, log2_up(samples));
  }
  if (level == finest) return finest;
  level -= log2_up(options.partitions);
  if (!header.refinement_ratios.empty()) {
    const int put_digits = log2_up(job.put_bytes / job.sample_bytes(header));
    const int few_blocks = std::max(put_digits - least_refined_block_digits, least_refined_bits_per_block);
    return std::max({std::min(few_blocks, std::max(level, least_scattered_bits_per_block)),
                     put_digits - most_sparse_block_digits, finest - most_block_digits});
  }
  const bool even = resolution == Resolution{.drop_levels = resolution.drop_levels};
  return std::max({level, finest - most_sparse_block_digits,
                   even ? least_partitioned_bits_per_block : least_scattered_bits_per_block});
}

int choose_bits_per_block(const Header& header, const Options& options, const Job& job) {
  int bits = options.bits_per_block;
  if (bits == 0) {
    std::int64_t widest = 1;
    for (const StoredField& stored : header.fields)
      widest = std::max<std::int64_t>(widest, stored.field.sample_bytes());
    const auto affordable = static_cast<std::int64_t>(options.memory_limit / least_blocks_in_memory);
    const std::int64_t samples = std::min(most_usual_block_bytes, affordable) / widest;
    bits = std::clamp(log2_down(std::max<std::int64_t>(samples, 1)), least_usual_bits_per_block, usual_bits_per_block);
    if (options.partitions > 1) {
      const int room = header.bits.finest_level() - log2_down(options.partitions) - merged_share_digits;
      bits = std::clamp(room, least_partitioned_bits_per_block, bits);
    }
    bits = std::min(bits, sparse_bits_per_block(header, options, job));
  }
  return std::min(bits, header.bits.finest_level());
}

std::int64_t choose_blocks_per_file(const Header& header, const Options& options, const Job& job) {
  const int block_digits = header.bits.finest_level() - header.bits_per_block;
  if (options.blocks_per_file > 0) return std::min(options.blocks_per_file, power_of_two(block_digits));
  const auto sample_bytes = static_cast<double>(job.sample_bytes(header));
  const auto step_bytes = static_cast<double>(job.put_bytes);
  const int aggregators = aggregator_count(options, job.ranks);
  // Several files to an aggregator pay only where every rank is one: the fine files then stay off the network.
  const double most_files =
      std::min(static_cast<double>(aggregators == job.ranks ? files_per_aggregator * aggregators : aggregators),
               step_bytes / std::max(least_file_bytes, least_file_stripes * static_cast<double>(job.stripe_bytes)));
  const auto files_within = [&](int slot_digits, double most) {
    const Blocking files(header.bits, header.bits_per_block + slot_digits);
    // Listing the files of a huge grid would take more memory than there is.
    return static_cast<double>(header.box.volume() >> files.bits_per_block()) <= most &&
           static_cast<double>(files.blocks_holding(lattice_in(header.box)).size()) <= most;
  };
  int digits = block_digits;
  while (digits > 0 && files_within(digits - 1, most_files)) --digits;
  const auto file_bytes = [&] {
    return std::min(step_bytes, std::ldexp(sample_bytes, header.bits_per_block + digits));
  };
  while (digits > 0 && file_bytes() > most_file_bytes) --digits;
  if (job.partial || !header.refinement_ratios.empty()) {
    // With small blocks, files of the usual least size would be mostly table.
    const double least =
        std::min(least_file_bytes, std::ldexp(sample_bytes, header.bits_per_block + least_sparse_slot_digits));
    const double most = std::max(least, step_bytes * std::min(1 / sparse_file_slack, sparse_file_slack / most_files));
    while (digits > 0 && std::ldexp(sample_bytes, header.bits_per_block + digits) > most) --digits;
  }
  // The room in a table follows the blocks that its file could have, and should stay small beside those that it has.
  const double usual_bytes = usual_step_bytes(header, options, job);
  while (usual_bytes < sample_bytes * static_cast<double>(header.box.volume()) && digits > 0 &&
         std::ldexp(entry_bytes * least_field_room, digits) > usual_bytes * most_table_share &&
         files_within(digits - 1, most_sparse_files)) {
    --digits;
  }
  if (const int cuts = choose_partitioning(header, options, job).digits; cuts > 0) {
    digits = std::clamp(block_digits - cuts - merged_share_digits, 0, digits);
  }
  return power_of_two(std::min(digits, most_usual_slot_digits));
}

/// The digits that lie inside a chunk come last.
Template as_stored(const Template& bits, const Header& header) {
  return header.rate > 0 ? sample_template(chunk_template(bits), header.box.hi) : bits;
}

/// A block has at least one chunk, and is no larger than the grid.
int as_stored(int bits_per_block, const Header& header) {
  return std::clamp(bits_per_block, header.rate > 0 ? digits_in_chunk(header.bits) : 0, header.bits.finest_level());
}

/// Other readers split fields at spaces and +, and look for attributes anywhere in a field's text.
std::string safe_name(const std::string& name) {
  std::string alias = name;
  const auto is_safe = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  };
  std::ranges::replace_if(alias, std::not_fn(is_safe), '_');
  return alias;
}

void check_field(const Field& field) {
  if (field.name.empty() || std::ssize(field.name) > limits::field_name_bytes) {
    throw Error(ErrorCode::invalid_argument, "a field's name needs 1 to " + std::to_string(limits::field_name_bytes) +
                                                 " bytes, unlike " + in_quotes(field.name));
  }
  if (field.components < 1 || field.components > limits::components) {
    throw Error(ErrorCode::invalid_argument,
                "field " + in_quotes(field.name) + " needs 1 to " + std::to_string(limits::components) + " components");
  }
  check_utf8(field.name);
  check_utf8(field.units);
}

}  // namespace

std::string digits_following_ranks(const Index3& size, std::vector<Patch> patches, const Minimum& minimum) {
  Index3 extent = Template::covering(size).extent();
  std::string digits;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t cut = extent[axis] / 2;
    if (cut == 0 || !cut_follows_ranks(patches, axis, cut, size[axis] - cut <= cut / 64, minimum)) continue;
    digits += static_cast<char>('0' + axis);
    extent[axis] /= 2;
    std::erase_if(patches, [&](const Patch& patch) { return centre(patch, axis) >= extent[axis]; });
    axis = -1;
  }
  return digits;
}

Template choose_template(const Index3& size, std::string prefix) {
  const Template even = Template::covering(size);
  const int overview = std::min(overview_digits, even.finest_level());
  for (; !prefix.empty(); prefix.pop_back()) {
    Template bits = with_prefix(prefix, even.extent());
    if (bits.level_for(even.stride(overview)) <= overview + most_overview_waste_digits) return bits;
  }
  return with_whole_rows("", even.text().substr(1));
}

void choose_layout(Header& header, const Options& options, const Job& job, const std::string& rank_digits,
                   const std::string& folder_name) {
  const Index3 coarsest = cells_covering(header.box, cell_size(header, 0)).hi;
  header.bits = Template(
      options.bits.empty() ? choose_template(coarsest, rank_digits).text() + refinement_digits(header) : options.bits);
  if (!Box{{}, header.bits.extent()}.contains(header.box)) {
    throw Error(ErrorCode::invalid_argument, "the template " + header.bits.text() + " spans " +
                                                 to_string(header.bits.extent()) + ", less than the grid's " +
                                                 to_string(header.box.hi));
  }
  header.rate = options.codec == Codec::zfp_rate ? options.rate : 0;
  header.bits = as_stored(header.bits, header);
  header.bits_per_block = as_stored(choose_bits_per_block(header, options, job), header);
  set_own_templates(header, folder_name);
  header.blocks_per_file = choose_blocks_per_file(header, options, job);
  if (header.blocks_per_file * std::ssize(header.fields) > most_table_entries) {
    throw Error(ErrorCode::invalid_argument, "a block table would have over 2^24 entries; lower blocks_per_file");
  }
  header.extension->field_room = std::max(least_field_room, 2 * std::ssize(header.fields));
}

void check_layout_options(const Header& header, const Options& options) {
  const auto refuse = [](const std::string& option, const std::string& value) {
    throw Error(ErrorCode::invalid_argument, "the dataset was created with " + option + "=" + value +
                                                 ", which cannot change; leave that option out");
  };
  const int digits = header.bits.finest_level();
  check_rate(header, options);
  if (!options.bits.empty() && as_stored(Template(options.bits), header) != header.bits) {
    refuse("template", header.bits.text());
  }
  if (options.bits_per_block > 0 && as_stored(options.bits_per_block, header) != header.bits_per_block) {
    refuse("bits_per_block", std::to_string(header.bits_per_block));
  }
  if (options.blocks_per_file > 0 &&
      std::min(options.blocks_per_file, power_of_two(digits - header.bits_per_block)) != header.blocks_per_file) {
    refuse("blocks_per_file", std::to_string(header.blocks_per_file));
  }
}

void declare_field(std::vector<StoredField>& fields, const Field& field, const Options& options) {
  check_field(field);
  const auto known =
      std::ranges::find_if(fields, [&](const StoredField& stored) { return stored.field.name == field.name; });
  if (known == fields.end()) return fields.push_back(new_stored_field(field, options));
  const Field& old = known->field;
  if (old.type != field.type || old.components != field.components) {
    throw Error(ErrorCode::invalid_argument,
                "field " + in_quotes(field.name) + " already has " + std::to_string(old.components) + " x " +
                    std::string(to_string(old.type)) + "; keep that type, or choose another name");
  }
  if (!field.units.empty() && !old.units.empty() && old.units != field.units) {
    throw Error(ErrorCode::invalid_argument, "field " + in_quotes(field.name) + " is already in " +
                                                 in_quotes(old.units) + "; keep those units, or choose another name");
  }
  check_codec(*known, options);
  if (old.units.empty()) known->field.units = field.units;
}

void assign_aliases(Header& header) {
  const auto shown =
      std::span(header.fields).first(std::min<std::size_t>(header.fields.size(), header.extension->field_room));
  std::set<std::string> taken;
  for (const StoredField& stored : shown) taken.insert(stored.alias);
  // Names that are safe as they are go first, so that no stand-in takes one of them.
  for (const bool safe_only : {true, false}) {
    for (StoredField& stored : shown) {
      const std::string base = safe_name(stored.field.name);
      if (!stored.alias.empty() || (safe_only && base != stored.field.name)) continue;
      stored.alias = base;
      for (int n = 2; !taken.insert(stored.alias).second; ++n) stored.alias = base + "_" + std::to_string(n);
    }
  }
}

}  // namespace idx
