#include "read/block_reader.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "core/bytes.hpp"
#include "core/parallel.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

using State = FetchedBlock::State;

constexpr std::size_t most_batch_blocks = 32;
constexpr std::int64_t most_batch_slots = 1024;
/// Threads get this many shares of the work each, so that they end at about the same time.
constexpr std::size_t shares_per_thread = 4;
/// For less, starting and joining a thread takes as long as it saves, and far longer if no core is free.
constexpr std::size_t least_thread_bytes = std::size_t{1} << 20;
/// Wider strips are no faster, and leave fewer zones for the threads to share.
constexpr std::size_t strip_bytes = std::size_t{1536} << 10;
/// A destination that has fewer bytes, or lies within fewer, is likely to stay in the cache.
constexpr std::size_t least_bytes_for_strips = std::size_t{4} << 20;
constexpr std::int64_t least_span_past_cache = std::int64_t{16} << 20;
constexpr int group_digits = 8;
constexpr std::int64_t most_groups = std::int64_t{1} << 26;

/// Gives each of the target's samples the value of the `coarse` sample at or below it.
void spread(const Target& coarse, const Target& target) {
  std::array<std::vector<std::int64_t>, 3> offsets;
  for (int axis = 0; axis < 3; ++axis) {
    for (std::int64_t i = 0; i < target.samples.count[axis]; ++i) {
      const std::int64_t distance =
          target.samples.first[axis] + i * target.samples.stride[axis] - coarse.samples.first[axis];
      offsets[axis].push_back(std::max<std::int64_t>(0, distance) / coarse.samples.stride[axis] *
                              coarse.memory.step[axis]);
    }
  }
  Bytes values(target.samples.volume() * target.sample_bytes);
  std::byte* out = values.data();
  for (const std::int64_t z : offsets[2]) {
    for (const std::int64_t y : offsets[1]) {
      for (const std::int64_t x : offsets[0]) {
        std::memcpy(out, coarse.memory.data + z + y + x, target.sample_bytes);
        out += target.sample_bytes;
      }
    }
  }
  target.store(dense<const std::byte>(values.data(), target.samples.count, target.sample_bytes), SampleState::coarser);
}

}  // namespace

BlockReader::BlockReader(const Header& header, BlockStore& store, std::int64_t step, std::uint64_t cache_key)
    : header_(header), blocking_(header.blocking()), store_(store), step_(step), cache_key_(cache_key) {}

std::string BlockReader::place(int field, BlockNumber block, const Box& region) const {
  Box shown = intersect(region, header_.box);
  for (int axis = 0; axis < 3; ++axis) {
    shown.lo[axis] = shown.lo[axis] * scale_ + offset_[axis];
    shown.hi[axis] = shown.hi[axis] * scale_ + offset_[axis];
  }
  return place_text(header_.fields[field].field.name, step_, shown, store_.path(field, block));
}

std::vector<std::span<const BlockNumber>> BlockReader::batches(std::vector<BlockNumber>& blocks,
                                                               std::size_t most) const {
  if (header_.interleave > 1)
    std::ranges::stable_sort(blocks, {}, [&](BlockNumber block) { return header_.file_of(block); });
  std::vector<std::span<const BlockNumber>> result;
  for (std::size_t first = 0, end = 0; first < blocks.size(); first = end) {
    while (end < blocks.size() && end - first < most &&
           header_.file_of(blocks[end]) == header_.file_of(blocks[first]) &&
           header_.slot(blocks[end]) - header_.slot(blocks[first]) < most_batch_slots) {
      ++end;
    }
    result.emplace_back(std::span(blocks).subspan(first, end - first));
  }
  return result;
}

/// A block's region lies within that of one block on each coarser level. The finest of those that exists gives the
/// stride at which there are samples.
bool BlockReader::fill_from_coarser(ReadJob& job, const Target& piece, BlockNumber block) {
  BlockNumber covering = block;
  do {
    if (covering == 0) return false;
    covering /= 2;
  } while (!store_.has(job.policy().field, covering));

  const Index3 stride = header_.bits.stride(blocking_.level(covering));
  Box box = piece.samples.bounds();
  for (int axis = 0; axis < 3; ++axis) box.lo[axis] -= box.lo[axis] % stride[axis];
  const Lattice samples = lattice_in(intersect(box, header_.box), stride);
  if (samples.empty()) return false;

  ReadPolicy policy = job.policy();
  policy.threads = 1;
  if (policy.cache == nullptr) policy.cache = policy.coarser_cache;
  ReadJob inner(policy);
  Bytes values(samples.volume() * piece.sample_bytes);
  const Target coarse = Target::of(samples, piece.sample_bytes, values.data());
  read(inner, coarse);
  const ReadReport report = inner.report();
  job.fetched(report.stored_bytes);
  if (report.filled_samples > 0 || report.damaged_samples > 0) return false;
  spread(coarse, piece);
  return true;
}

void BlockReader::deliver(ReadJob& job, const Target& target, const FetchedBlock& block) {
  const Lattice stored = blocking_.samples(block.number);
  const Target piece = target.select(common_samples(target.samples, stored));
  if (block.state == State::stored) {
    return piece.store(dense(block.samples.data(), stored.count, target.sample_bytes).select(stored, piece.samples));
  }
  const int field = job.policy().field;
  const std::string where = place(field, block.number, blocking_.region(block.number));
  if (block.state == State::damaged) {
    job.damaged(piece.samples.volume(), where, block.problem);
  } else if (job.policy().missing == OnMissing::coarser && fill_from_coarser(job, piece, block.number)) {
    return job.coarser(piece.samples.volume(), where);
  } else {
    job.never_written(piece.samples.volume(), where);
  }
  piece.fill(header_.fields[field].fill,
             block.state == State::damaged ? SampleState::damaged : SampleState::never_written);
}

void BlockReader::fetch(ReadJob& job, std::span<const BlockNumber> batch, Scratch& scratch,
                        const BlockStore::Sink& sink) {
  const ReadPolicy& policy = job.policy();
  std::vector<BlockNumber> blocks(batch.begin(), batch.end());
  if (policy.cache != nullptr) {
    std::erase_if(blocks, [&](BlockNumber block) {
      const auto cached = policy.cache->find({policy.dataset, cache_key_, policy.field, block});
      if (cached) sink({.number = block, .samples = *cached});
      return cached != nullptr;
    });
    if (blocks.empty()) return;
  }
  store_.fetch(policy.field, blocks, scratch, [&](const FetchedBlock& block) {
    job.fetched(block.stored_bytes);
    if (policy.cache != nullptr && block.state == State::stored)
      policy.cache->insert({policy.dataset, cache_key_, policy.field, block.number}, block.samples, block.stored_bytes);
    sink(block);
  });
}

std::vector<Segment> BlockReader::fetch_strip(ReadJob& job, const Target& target, Strip strip, Scratch& scratch) {
  std::vector<Segment> segments;
  scratch.shelf.reset(strip.size(), target.sample_bytes * blocking_.samples_per_block());
  for (const auto batch : batches(strip, strip.size())) {
    fetch(job, batch, scratch, [&](const FetchedBlock& block) {
      const std::byte* kept = block.state == State::stored ? scratch.shelf.keep(block.samples) : nullptr;
      if (kept == nullptr) return deliver(job, target, block);
      const Lattice stored = blocking_.samples(block.number);
      const Target piece = target.select(common_samples(target.samples, stored));
      segments.push_back({dense(kept, stored.count, target.sample_bytes).select(stored, piece.samples), piece.memory,
                          piece.samples.count});
      piece.mark_all(SampleState::complete);
    });
  }
  std::ranges::sort(segments, {}, [](const Segment& segment) { return segment.to.data; });
  return segments;
}

void BlockReader::read_zone(ReadJob& job, const Target& target, const StripZone& zone, Scratch& scratch) {
  const std::size_t size = target.sample_bytes;
  const bool past_cache = target.samples.count[2] * target.memory.step[2] >= least_span_past_cache;
  const std::optional<int> woven = woven_level(blocking_, target.samples);
  const Lattice staged = woven ? samples_to_stage(blocking_, zone, target.samples, *woven) : Lattice{};
  const int woven_here = staged.empty() ? -1 : *woven;
  Target stage;
  if (!staged.empty()) {
    stage = target.select(staged);
    stage.memory = dense(scratch.stage.take(staged.volume() * size).data(), staged.count, size);
  }
  for (const Strip& strip : zone.strips) {
    const int level = blocking_.level(strip.front());
    if (level < woven_here) {
      copy_strip(fetch_strip(job, stage, strip, scratch), size, false);
    } else if (level > woven_here) {
      copy_strip(fetch_strip(job, target, strip, scratch), size, past_cache);
    } else {
      Box rows = blocking_.region(strip.front());
      rows.lo[0] = zone.box.lo[0];
      rows.hi[0] = zone.box.hi[0];
      const Lattice between = intersect(staged, rows);
      const Samples from = stage.select(between).memory;
      weave_strip(fetch_strip(job, target, strip, scratch),
                  {{from.data, from.step}, target.select(between).memory, between.count}, size, past_cache);
    }
  }
}

void BlockReader::read(ReadJob& job, const Target& target, std::span<const Lattice> parts) {
  std::vector<BlockNumber> blocks;
  for (const Lattice& part : parts) std::ranges::copy(blocking_.blocks_holding(part), std::back_inserter(blocks));
  if (parts.size() > 1) std::ranges::sort(blocks);
  const std::size_t block_bytes = target.sample_bytes * blocking_.samples_per_block();
  const auto threads = static_cast<int>(
      std::clamp<std::size_t>(blocks.size() * block_bytes / least_thread_bytes, 1, job.policy().threads));
  const std::size_t shares = threads == 1 ? 1 : threads * shares_per_thread;
  std::vector<Scratch> scratch(threads);

  if (target.samples.volume() * target.sample_bytes >= least_bytes_for_strips && target.samples.count[0] > 1) {
    const ZoneLimits limits{std::max<std::size_t>(1, strip_bytes / block_bytes), shares,
                            woven_level(blocking_, target.samples)};
    // From fine to coarse, since weaving overwrites the places of the levels that are coarser than its zone's.
    while (!blocks.empty()) {
      const std::vector<StripZone> zones = take_finest_zones(blocking_, blocks, limits);
      parallel_for(zones.size(), threads,
                   [&](std::size_t zone, int worker) { read_zone(job, target, zones[zone], scratch[worker]); });
    }
    return;
  }
  const auto work = batches(blocks, std::clamp<std::size_t>(blocks.size() / shares, 1, most_batch_blocks));
  parallel_for(work.size(), threads, [&](std::size_t batch, int worker) {
    fetch(job, work[batch], scratch[worker], [&](const FetchedBlock& block) { deliver(job, target, block); });
  });
}

void BlockReader::for_each_group(const std::function<void(const std::vector<BlockNumber>&, double)>& visit) const {
  const Blocking coarse(header_.bits, header_.bits_per_block + group_digits);
  if (header_.box.volume() / coarse.samples_per_block() > most_groups) {
    throw Error(ErrorCode::unsupported, "the box has more than 2^34 blocks, too many to go through");
  }
  const int digits = coarse.bits_per_block() - header_.bits_per_block;
  const std::vector<BlockNumber> groups = coarse.blocks_holding(lattice_in(header_.box));
  for (std::size_t i = 0; i < groups.size(); ++i) {
    std::vector<BlockNumber> blocks;
    for (BlockNumber block = groups[i] << digits; block < (groups[i] + 1) << digits; ++block) {
      if (!intersect(blocking_.samples(block), header_.box).empty()) blocks.push_back(block);
    }
    visit(blocks, static_cast<double>(i + 1) / static_cast<double>(groups.size()));
  }
}

void BlockReader::verify_batch(int field, std::span<const BlockNumber> blocks, Scratch& scratch,
                               Verification& verification) {
  // One line serves all blocks that have the same problem, such as those of a missing file.
  std::map<std::string, Box> damage;
  const auto add_damage = [&](BlockNumber block, const std::string& problem) {
    const Box region = blocking_.region(block);
    Box& all = damage.try_emplace(problem, region).first->second;
    all = enclose(all, region);
  };
  try {
    store_.fetch(field, blocks, scratch, [&](const FetchedBlock& block) {
      if (block.state == State::damaged) add_damage(block.number, block.problem);
      if (block.state == State::missing) ++verification.missing_blocks;
      if (block.state != State::stored) return;
      ++verification.report.blocks;
      verification.report.stored_bytes += block.stored_bytes;
      if (!block.checked) ++verification.unchecked_blocks;
    });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::io) throw;
    for (const BlockNumber block : blocks) add_damage(block, error.what());
  }
  for (const auto& [problem, region] : damage) {
    verification.report.damage.push_back(place(field, blocks.front(), region) + " is damaged: " + problem);
  }
}

void BlockReader::verify_blocks(int field, std::vector<BlockNumber> blocks, Verification& verification) {
  Scratch scratch;
  for (const auto batch : batches(blocks, most_batch_blocks)) verify_batch(field, batch, scratch, verification);
}

void BlockReader::verify(Verification& verification) {
  Scratch scratch;
  for_each_group([&](std::vector<BlockNumber> blocks, double done) {
    for (const auto batch : batches(blocks, most_batch_blocks)) {
      for (int field = 0; field < std::ssize(header_.fields); ++field) {
        if (verification.is_mine()) verify_batch(field, batch, scratch, verification);
      }
    }
    verification.progress(done);
  });
}

}  // namespace idx
