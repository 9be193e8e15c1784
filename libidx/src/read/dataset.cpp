#include "idx/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>
#include <utility>

#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "format/inventory.hpp"
#include "idx/reports.hpp"
#include "read/direct_read.hpp"
#include "read/field_reader.hpp"
#include "read/find_in_step.hpp"
#include "read/header_link.hpp"
#include "read/range_pyramid.hpp"
#include "read/snapshot.hpp"
#include "read/stored_levels.hpp"
#include "read/summary.hpp"
#include "read/verify.hpp"
#include "view/local_view_stream.hpp"

namespace idx {
namespace {

constexpr int most_tries = 8;
constexpr std::uint64_t open_steps = 4;
constexpr std::uint64_t coarser_cache_bytes = std::uint64_t{64} << 20;
constexpr std::int64_t most_matches = 1'000'000;

[[noreturn]] void throw_stale(std::int64_t step) {
  throw Error(ErrorCode::stale, "step " + std::to_string(step) + " was replaced or removed meanwhile; read it again");
}

/// NFS fails the reads of an open file once another machine has replaced it. Opening it again finds the new one.
template <class Read>
auto reopening(const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::io) throw;
  }
  return read();
}

bool still_has(const Description& description, std::int64_t step, Generation generation) {
  const StepEntry* entry = find_step(description.steps, step);
  return entry != nullptr && (entry->generation == 0 || entry->generation == generation);
}

std::set<Generation> generations_gone(const Description& before, const Description& now) {
  std::set<Generation> gone;
  for (const StepEntry& step : before.steps) {
    if (!still_has(now, step.number, step.generation)) gone.insert(step.generation);
  }
  return gone;
}

void check_generation(const Description& description, std::int64_t step, Generation generation) {
  if (!still_has(description, step, generation)) throw_stale(step);
}

void check_find(const Description& description, const FindRequest& request) {
  const Field field = resolve_field(description, request.field);
  const auto refuse = [](const std::string& reason) { throw Error(ErrorCode::invalid_argument, reason); };
  if (request.component < value_or_magnitude || request.component >= field.components) {
    refuse("there is no component " + std::to_string(request.component) + "; choose one from 0 to " +
           std::to_string(field.components - 1));
  }
  if (request.limit < 1 || request.limit > most_matches)
    refuse("the limit must be from 1 to " + std::to_string(most_matches));
  if (std::isnan(request.threshold)) refuse("the threshold is not a number");
}

BrickState state_of(const ReadReport& report) {
  if (report.damaged_samples > 0) return BrickState::damaged;
  if (report.filled_samples > 0) return BrickState::never_written;
  return report.coarser_samples > 0 ? BrickState::coarser : BrickState::complete;
}

OnMissing missing_rule(const Description& description, const FieldReader& field, OnMissing asked) {
  if (asked != OnMissing::automatic) return asked;
  if (description.format_version == 0) return OnMissing::fill;
  if (description.refinement_ratios.empty()) return OnMissing::error;
  return field.sound_record() == nullptr || field.is_reduced() ? OnMissing::error : OnMissing::coarser;
}

/// An expression has detail wherever one of its inputs has. Nothing is known of other writers' data, nor of ours once
/// they have changed it.
LevelLookup stored_levels(const FieldReader& field) {
  const StepRecord* record = field.step().record();
  if (record == nullptr || !field.is_held()) return {};
  std::vector<Coverage> stored;
  for (const int input : field.inputs()) {
    if (!field.step().ranges_hold(input, Search::first_files)) return {};
    std::ranges::copy(record->field(input)->stored, std::back_inserter(stored));
  }
  return [levels = StoredLevels(std::move(stored))](const Box& box) { return levels.finest_in(box); };
}

/// `destination` gets the size of the result, once the request is known to be sound.
ReadReport read_samples(const Snapshot& snapshot, const ReadRequest& request, int threads,
                        std::span<const Lattice> parts, const std::function<Samples(std::size_t)>& destination) {
  const Description& description = snapshot.description;
  if (request.generation != 0) check_generation(description, request.step, request.generation);
  const Samples memory = destination(result_bytes(description, request));
  const auto reader = snapshot.open_step(description.step(request.step));
  if (request.generation != 0 && request.generation != reader->generation()) throw_stale(request.step);

  FieldReader field(description, *reader, request.field);
  BlockCache coarser_blocks(coarser_cache_bytes);
  ReadJob job({.field = field.inputs().front(),
               .missing = missing_rule(description, field, request.missing),
               .damaged = request.damaged,
               .threads = threads,
               .rate = request.rate,
               .coarser_cache = &coarser_blocks});
  std::vector<SampleState> states(request.with_states ? request.samples.volume() : 0);
  Target target =
      Target::of(request.samples, field.field().sample_bytes(), nullptr, request.with_states ? states.data() : nullptr);
  target.memory = memory;
  parts.empty() ? field.read(job, target) : field.read_parts(job, target, parts);
  // In AMR data, a coarse cell's value is the data.
  ReadReport report = job.report(request.missing != OnMissing::automatic);
  if (state_of(report) != SampleState::complete) report.states = std::move(states);
  report.generation = reader->generation();
  if (!snapshot.damage.empty()) report.warnings.push_back(snapshot.damage);
  return report;
}

}  // namespace

class Dataset::Impl {
 public:
  Impl(const std::string& path, DatasetOptions options, BlockCache& blocks)
      : path_(follow_header_link(*options.storage, path)),
        options_(std::move(options)),
        snapshot_(load()),
        blocks_(blocks),
        cache_key_(blocks.add_dataset()) {}

  int threads() const { return std::max(1, options_.threads); }
  std::string header_warning(const Header& header) { return geometry_warning(*options_.storage, path_, header); }

  ReadPolicy brick_policy(int field) const {
    return {field, OnMissing::coarser, OnDamage::fill, 1, &blocks_, cache_key_};
  }

  std::shared_ptr<const Snapshot> current() {
    std::unique_lock lock(mutex_);
    std::shared_ptr<const Snapshot> known = snapshot_;
    lock.unlock();
    return reopening([&] { return is_current(*known, *options_.storage, path_); }) ? known : reload();
  }

  /// From storage, also if nothing seems to have changed.
  std::shared_ptr<const Snapshot> reload() {
    auto loaded = load();
    // The space of a deleted file is free only once nobody has it open.
    readers_.erase_if([&](const auto& key) { return !still_has(loaded->description, get<0>(key), get<1>(key)); });
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const Snapshot> before = std::exchange(snapshot_, loaded);
    lock.unlock();
    blocks_.forget(cache_key_, generations_gone(before->description, loaded->description));
    return loaded;
  }

  /// Runs `work` on the current snapshot, and again if a writer replaces the step under it.
  template <class Work>
  auto retrying(const Work& work) {
    for (int tries = 1;; ++tries) {
      const std::shared_ptr<const Snapshot> snapshot = current();
      try {
        return work(*snapshot);
      } catch (const Error& error) {
        // On NFS, a replaced step's open files fail.
        const bool replaced =
            error.code() == ErrorCode::stale || (error.code() == ErrorCode::io && current()->stamp != snapshot->stamp);
        if (!replaced || tries == most_tries) throw;
      }
    }
  }

  /// Views keep a few steps open, as they come back for hundreds of bricks. With `generation` 0, another writer's
  /// step is opened anew, which is the only way to learn its generation.
  std::shared_ptr<StepReader> reader_for_view(const Snapshot& snapshot, std::int64_t step, Generation generation) {
    const StepEntry& entry = snapshot.description.step(step);
    // A reader knows only the fields that the header had when it was opened.
    const std::size_t fields = snapshot.header->fields.size();
    auto reader = readers_.find({step, generation != 0 ? generation : entry.generation, fields});
    if (reader) return reader;
    reader = snapshot.open_step(entry);
    reader->record();
    readers_.insert({step, reader->generation(), fields}, reader);
    return reader;
  }

 private:
  std::shared_ptr<const Snapshot> load() const {
    return reopening([&] { return load_snapshot(*options_.storage, path_); });
  }

  std::string path_;
  DatasetOptions options_;
  std::mutex mutex_;
  std::shared_ptr<const Snapshot> snapshot_;
  BlockCache& blocks_;  ///< That of the options' cache.
  std::uint64_t cache_key_;
  LruCache<std::tuple<std::int64_t, Generation, std::size_t>, StepReader> readers_{open_steps};
};

Cache::Cache(std::uint64_t bytes) : blocks_(std::make_unique<BlockCache>(bytes)) {}
Cache::~Cache() = default;
CacheStatistics Cache::statistics() const { return blocks_->statistics(); }

Dataset::Dataset(const std::string& path, DatasetOptions options) {
  if (!options.cache) options.cache = std::make_shared<Cache>(options.cache_bytes);
  BlockCache& blocks = *options.cache->blocks_;
  impl_ = std::make_unique<Impl>(path, std::move(options), blocks);
}

Dataset::~Dataset() = default;

Description Dataset::describe() { return impl_->current()->description; }

StepSummary Dataset::describe_step(std::int64_t step, const std::string& field) {
  return impl_->retrying(
      [&](const Snapshot& snapshot) { return summarize_step(snapshot, snapshot.description.step(step), field); });
}

ReadReport Dataset::read(const ReadRequest& request, std::span<std::byte> destination) {
  return impl_->retrying([&](const Snapshot& snapshot) {
    return read_samples(snapshot, request, impl_->threads(), {}, [&](std::size_t bytes) {
      if (bytes != destination.size()) {
        throw Error(ErrorCode::invalid_argument, "the destination has " + std::to_string(destination.size()) +
                                                     " bytes, but the result has " + std::to_string(bytes));
      }
      return dense(destination.data(), request.samples.count, bytes / request.samples.volume());
    });
  });
}

ReadReport DirectRead::into(Dataset& dataset, const ReadRequest& request, const Samples& memory,
                            std::size_t sample_bytes, std::span<const Lattice> parts) {
  return dataset.impl_->retrying([&](const Snapshot& snapshot) {
    return read_samples(snapshot, request, dataset.impl_->threads(), parts, [&](std::size_t bytes) {
      if (bytes != sample_bytes * request.samples.volume()) throw_stale(request.step);
      return memory;
    });
  });
}

FindResult Dataset::find(const FindRequest& request) {
  const auto first = impl_->current();
  check_find(first->description, request);
  const bool extremes = request.kind == FindKind::max || request.kind == FindKind::min;
  FindResult result;
  if (!first->damage.empty()) result.warnings.push_back(first->damage);
  for (const StepEntry& step :
       request.step ? std::vector{first->description.step(*request.step)} : first->description.steps) {
    if (result.truncated) break;
    // One match past the limit shows that there are more.
    const std::int64_t most = extremes ? 1 : request.limit + 1 - std::ssize(result.matches);
    const auto search = [&](const Snapshot& snapshot) {
      // The dataset may have been replaced by one with other fields.
      check_find(snapshot.description, request);
      const auto reader = snapshot.open_step(snapshot.description.step(step.number));
      return find_in_step(snapshot, *reader, step.number, request, most, impl_->threads());
    };
    try {
      add_result(result, impl_->retrying(search), request);
    } catch (const Error& error) {
      add_result(result, left_out(error, request), request);
    }
  }
  return result;
}

std::unique_ptr<ViewStream> Dataset::open_view_stream() { return open_local_view_stream(*this, impl_->threads()); }

ViewPlan Dataset::plan(const View& view) {
  return impl_->retrying([&](const Snapshot& snapshot) {
    const auto reader = impl_->reader_for_view(snapshot, view.step, 0);
    const FieldReader field(snapshot.description, *reader, view.field);
    const LevelLookup levels = stored_levels(field);
    std::unique_ptr<RangePyramid> pyramid;
    const RangeLookup ranges = [&](const Box& box) -> std::optional<RegionRange> {
      if (!field.ranges_hold(Search::first_files)) return std::nullopt;
      if (!pyramid) pyramid = field.pyramid(view.component);
      return pyramid->bounds(box);
    };
    ViewPlan plan;
    try {
      plan = plan_view(snapshot.description, view, ranges, levels);
    } catch (const Error& error) {
      // Without its pyramid a step merely takes longer to show.
      if (error.code() != ErrorCode::damaged) throw;
      plan = plan_view(snapshot.description, view, {}, levels);
    }
    plan.generation = reader->generation();
    return plan;
  });
}

Brick Dataset::read_brick(const std::string& field, std::int64_t step, Generation generation, const Lattice& samples) {
  const auto snapshot = impl_->current();
  const Description& description = snapshot->description;
  if (generation != 0) check_generation(description, step, generation);
  Brick brick{.samples = samples, .data = Bytes(result_bytes(description, {field, step, samples}))};
  const auto reader = impl_->reader_for_view(*snapshot, step, generation);
  brick.generation = reader->generation();
  if (generation != 0 && generation != brick.generation) throw_stale(step);

  FieldReader values(description, *reader, field);
  ReadJob job(impl_->brick_policy(values.inputs().front()));
  std::vector<SampleState> states(samples.volume());
  values.read(job, Target::of(samples, values.field().sample_bytes(), brick.data.data(), states.data()));
  const ReadReport report = job.report();
  brick.state = state_of(report);
  if (brick.state != BrickState::complete) {
    brick.problem = report.warnings.front();
    brick.sample_states = std::move(states);
  }
  return brick;
}

std::uint64_t Dataset::stored_bytes(std::int64_t step) {
  return impl_->retrying(
      [&](const Snapshot& snapshot) { return snapshot.open_step(snapshot.description.step(step))->stored_bytes(); });
}

VerifyReport Dataset::verify(Communicator& communicator, const std::function<void(double)>& progress) {
  // The ranks share out the work by counting, so beside a running writer they must first agree on the fields.
  for (int tries = 0; tries < most_tries; ++tries) {
    std::shared_ptr<const Snapshot> snapshot;
    all_or_none(communicator, [&] { snapshot = impl_->reload(); });
    const Header& header = *snapshot->header;
    const Bytes own =
        to_bytes(std::array<std::uint64_t, 2>{header.fields.size(), header.extension.value_or(Extension{}).dataset_id});
    if (std::ranges::count(communicator.all_gather(own), own) != communicator.size()) continue;
    const Bytes warning = from_rank_zero(communicator, [&] { return to_bytes(impl_->header_warning(header)); });
    VerifyReport report = verify_dataset(*snapshot, communicator, progress);
    if (!warning.empty()) report.warnings.push_back(to_text(warning));
    return report;
  }
  throw Error(ErrorCode::stale, "the ranks keep seeing different headers; try again when the writer has ended");
}

}  // namespace idx
