#include "write/writer_state.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "format/limits.hpp"
#include "write/codec_choice.hpp"
#include "write/demands.hpp"
#include "write/merge.hpp"
#include "write/new_header.hpp"
#include "write/patch_lists.hpp"
#include "write/refinement.hpp"
#include "write/step_files.hpp"

namespace idx {
namespace {

void describe(Bytes& bytes, const std::string& text) {
  for (const char c : text) append(bytes, c);
  append(bytes, text.size());
}

Bytes description_of(const std::vector<Field>& fields) {
  Bytes bytes;
  for (const Field& field : fields) {
    describe(bytes, field.name);
    describe(bytes, field.units);
    append(bytes, field.type);
    append(bytes, field.components);
  }
  return bytes;
}

Bytes description_of(const Options& options, OnExisting existing) {
  Bytes bytes;
  describe(bytes, options.bits);
  describe(bytes, codec_settings(options));
  std::apply([&](const auto&... values) { (append(bytes, values), ...); },
             std::tie(options.codec, options.layout, options.bits_per_block, options.blocks_per_file,
                      options.aggregators, options.placement, options.restructure, options.partitions, options.index,
                      options.merge, options.memory_limit, options.sync, existing));
  return bytes;
}

void check_setup(const WriterSetup& setup) {
  if (std::ranges::min(setup.size) < 1) {
    throw Error(ErrorCode::invalid_argument,
                "the grid's size " + to_string(setup.size) + " must be positive on every axis");
  }
  Template::covering(setup.size);
  setup.geometry.check(setup.size);
  check_ratios(setup.refinement_ratios);
  // Members that were assigned directly have not been through the option table's checks.
  const Options& options = setup.options;
  check_codec_options(options);
  const auto count = [](std::int64_t value) { return value == 0 ? "auto" : std::to_string(value); };
  Options{}
      .set("template", options.bits.empty() ? "auto" : options.bits)
      .set("bits_per_block", count(options.bits_per_block))
      .set("blocks_per_file", count(options.blocks_per_file))
      .set("partitions", count(options.partitions))
      .set("aggregators", count(options.aggregators));
}

Header header_without_layout(const WriterSetup& setup, std::uint64_t id) {
  Header header;
  header.box = {{}, setup.size};
  header.geometry = setup.geometry;
  header.refinement_ratios = setup.refinement_ratios;
  header.extension = {.dataset_id = id};
  return header;
}

}  // namespace

Writer::Impl::Impl(const std::string& path, const WriterSetup& setup, std::shared_ptr<Communicator> communicator)
    : path_(path), options_(setup.options), storage_(setup.storage), communicator_(std::move(communicator)) {
  check_same(*communicator_, "the dataset's path", to_bytes(path));
  check_same(*communicator_, "the grid's size", to_bytes(setup.size));
  check_same(*communicator_, "the refinement ratios", to_bytes(setup.refinement_ratios));
  check_same(*communicator_, "the fields", description_of(setup.fields));
  check_same(*communicator_, "the options", description_of(setup.options, setup.existing));
  all_or_none(*communicator_, [&] {
    check_setup(setup);
    std::vector<StoredField> checked;
    for (const Field& field : setup.fields) declare_field(checked, field, options_);
    if (checked.size() != setup.fields.size())
      throw Error(ErrorCode::invalid_argument, "two fields have the same name");
  });
  open(setup);
  for (const Field& field : setup.fields) declare_field(header_.fields, field, options_);
  check_limits(header_);
  change_steps([] {});
}

void Writer::Impl::open(const WriterSetup& setup) {
  const std::string existing = to_text(from_rank_zero(*communicator_, [&] {
    publisher_.emplace(*storage_, path_, setup.existing, options_.sync);
    const bool appending = setup.existing == OnExisting::append && publisher_->header();
    return appending ? to_bytes(header_text(*publisher_->header())) : Bytes{};
  }));
  folder_name_ = to_text(from_rank_zero(*communicator_, [&] { return to_bytes(publisher_->folder_name()); }));
  job_.ranks = communicator_->size();
  // Parallel file systems give their stripe size for files, and not for directories.
  job_.stripe_bytes = static_cast<std::int64_t>(number_from_rank_zero(
      *communicator_, [&] { return usable_stripe(storage_->status(Folder(path_, folder_name_).lock()).block_bytes); }));
  if (existing.empty()) {
    header_ = header_without_layout(setup, number_from_rank_zero(*communicator_, random_id));
    return;
  }
  header_ = parse_header(existing);
  if (header_.box.hi != setup.size) {
    throw Error(ErrorCode::invalid_argument, path_ + " has the size " + to_string(header_.box.hi) + " and not " +
                                                 to_string(setup.size) + "; write to another dataset");
  }
  if (!setup.refinement_ratios.empty() && setup.refinement_ratios != header_.refinement_ratios) {
    throw Error(ErrorCode::invalid_argument,
                path_ + " was created with other refinement ratios, which cannot change; write to another dataset");
  }
  check_layout_options(header_, options_);
}

void Writer::Impl::change_steps(const std::function<void()>& change) {
  std::exception_ptr failure;
  try {
    change();
  } catch (...) {
    failure = std::current_exception();
    if (publisher_) publisher_->recover();
  }
  // The steps of a dataset that is about to be replaced are not this writer's.
  const bool ours = publisher_ && publisher_->catalogue().dataset_id == header_.extension->dataset_id;
  Bytes steps = ours ? to_bytes(publisher_->catalogue().steps) : Bytes{};
  communicator_->broadcast(steps, 0);
  steps_ = take_all<StepEntry>(steps);
  if (failure) std::rethrow_exception(failure);
}

void Writer::Impl::add_field(const Field& field) {
  check_same(*communicator_, "the new field", description_of({field}));
  Header grown = header_;
  declare_field(grown.fields, field, options_);
  check_limits(grown);
  header_ = std::move(grown);
  // The plan holds copies of the header.
  exchange_.reset();
}

void Writer::Impl::check_step(std::int64_t number, const StepSetup& setup) {
  check_same(*communicator_, "the step's number", to_bytes(std::array<std::int64_t, 2>{number, setup.overwrite}));
  check_same(*communicator_, "the step's resolutions", describe_resolutions(options_, setup));
  all_or_none(*communicator_, [&] {
    check_resolutions(header_, options_, setup);
    if (number < 0 || number > limits::step_number) {
      throw Error(ErrorCode::invalid_argument,
                  "step " + std::to_string(number) + " is not between 0 and " + std::to_string(limits::step_number));
    }
    if (setup.time && !std::isfinite(*setup.time))
      throw Error(ErrorCode::invalid_argument, "the step's time is not finite");
    for (const auto& [name, value] : setup.attributes) {
      check_utf8(name);
      check_utf8(value);
    }
    const bool exists = find_step(steps_, number) != nullptr;
    if (exists && !setup.overwrite) {
      throw Error(ErrorCode::already_exists, path_ + " has step " + std::to_string(number) +
                                                 " already; choose another step, or ask to overwrite it");
    }
    if (!exists && std::ssize(steps_) >= limits::steps) {
      throw Error(ErrorCode::unsupported, path_ + " is at the limit of " + std::to_string(limits::steps) + " steps");
    }
  });
}

void Writer::Impl::choose_layout_once(const std::vector<Patch>& own) {
  if (!header_.file_template.empty()) return;
  std::vector<Patch> of_one_field = own;
  std::erase_if(of_one_field,
                [&](const Patch& patch) { return patch.field != job_.fields.front() || patch.refinement > 0; });
  const Index3 cell = cell_size(header_, 0);
  for (Patch& patch : of_one_field) patch.box = cells_covering(patch.box, cell);
  const std::string digits = digits_following_ranks(cells_covering(header_.box, cell).hi, std::move(of_one_field),
                                                    [&](std::int64_t value) { return communicator_->minimum(value); });
  Header chosen = header_;
  choose_layout(chosen, options_, job_, digits, folder_name_);
  check_limits(chosen);
  header_ = std::move(chosen);
}

bool Writer::Impl::plan_serves(const PendingStep& step, const Bytes& resolutions) const {
  const auto follows_values = [](const Demand& demand) {
    return !demand.resolution.rules.empty() || demand.resolution.quota > 0;
  };
  return exchange_ && step.patches == own_patches_ && resolutions == resolutions_ &&
         std::ranges::none_of(job_.demands, follows_values);
}

/// Collective.
void Writer::Impl::describe_job(const PendingStep& step) {
  job_.fields = fields_of_step(step.patches, *communicator_);
  job_.put_bytes = step.put_bytes;
  communicator_->reduce({&job_.put_bytes, 1}, Reduction::sum);
  job_.partial = step.setup.partial;
  job_.demands = demands_of(header_, options_, step.setup, job_.fields);
}

void Writer::Impl::plan(std::map<std::int64_t, PartitionInput> inputs) {
  if (header_.rate > 0) {
    plan_ = plan_chunks(header_, options_, job_, std::move(inputs), rank(), chunks_);
    exchange_.emplace(chunks_.block_header, plan_, *communicator_);
    return;
  }
  Planner planner(header_, options_, job_, rank());
  for (auto& [partition, input] : inputs) planner.add_partition(partition, std::move(input));
  plan_ = planner.finish(rank());
  exchange_.emplace(header_, plan_, *communicator_);
}

/// Collective. Checks the patches and plans, unless the last step's plan serves.
void Writer::Impl::prepare(const PendingStep& step) {
  const std::vector<Patch>& own = step.patches;
  const Bytes resolutions = describe_resolutions(options_, step.setup);
  if (communicator_->minimum(plan_serves(step, resolutions) ? 1 : 0) == 1) return;
  exchange_.reset();
  describe_job(step);
  const Header before = header_;
  try {
    fix_codecs(header_, options_, job_);
    choose_layout_once(own);
    // The plan keeps a copy of the header, from which the local index writes each partition's.
    assign_aliases(header_);
    auto inputs =
        share_patches(own, step.memory, header_, job_, choose_partitioning(header_, options_, job_), *communicator_);
    all_or_none(*communicator_, [&] {
      plan(std::move(inputs));
      own_patches_ = own;
      resolutions_ = resolutions;
    });
  } catch (...) {
    // Faulty patches must not decide the layout.
    header_ = before;
    exchange_.reset();
    throw;
  }
}

void Writer::Impl::write_and_publish(const PendingStep& step, CommitReport& report) {
  CommitTimes& seconds = report.seconds;
  report.generation = number_from_rank_zero(*communicator_, [&] { return publisher_->stage(step.number); });
  const Output output{storage_.get(), Folder(path_, folder_name_).generation_directory(step.number, report.generation),
                      report.generation, options_.sync};
  StepRecord record;
  record.partitioning = choose_partitioning(header_, options_, job_);
  record.step = {step.number, step.setup.time, report.generation, record.partitioning.digits == 0};
  record.attributes = step.setup.attributes;
  write_step_files(header_, options_, job_, output, step.memory, chunks_, *exchange_, *communicator_, record, report);
  if (!record.step.merged && options_.merge && options_.index != PartitionIndex::local) {
    timed(seconds.merge, [&] {
      const StepDirectory directory(*storage_, path_, header_, record.step, StepDirectory::staged);
      const Budget budget = choose_budget(exchange_->header(), options_, job_);
      record = merge_step(header_, directory, output, budget.round_bytes, *communicator_);
    });
  }
  timed(seconds.publish, [&] {
    all_or_none(*communicator_, [&] {
      if (publisher_) publisher_->publish(header_, record.step);
    });
  });
  report.stored_bytes = record.stored_bytes;
  report.partitions = record.partitioning.count();
}

/// Collective. Combines the ranks' figures: those in their reports so far, and those of their plans.
void Writer::Impl::complete(CommitReport& report) {
  report.sample_bytes = job_.put_bytes;
  if (job_.sparse()) {
    report.storage_efficiency =
        static_cast<double>(job_.amounts.wanted_samples) / static_cast<double>(job_.amounts.stored_samples);
  }
  const PlanTotals own = totals_of(exchange_->plan(), rank());
  std::array<std::int64_t, 4> sums{own.files, own.extents > 0 ? 1 : 0, report.messages + own.messages,
                                   static_cast<std::int64_t>(report.message_bytes) + own.message_bytes};
  communicator_->reduce(sums, Reduction::sum);
  std::tie(report.files, report.aggregators, report.messages, report.message_bytes) = std::tuple_cat(sums);

  CommitTimes& times = report.seconds;
  const std::array phases{&times.plan,  &times.restructure, &times.exchange, &times.encode,
                          &times.write, &times.merge,       &times.publish};
  std::vector<std::int64_t> most(phases.size());
  std::ranges::transform(phases, most.begin(), [](const double* seconds) { return std::llround(*seconds * 1e9); });
  most.push_back(static_cast<std::int64_t>(report.buffer_bytes + exchange_->plan().buffer_bytes()));
  communicator_->reduce(most, Reduction::maximum);
  for (std::size_t i = 0; i < phases.size(); ++i) *phases[i] = static_cast<double>(most[i]) / 1e9;
  report.buffer_bytes = most.back();
}

CommitReport Writer::Impl::commit(const PendingStep& step) {
  CommitReport report;
  timed(report.seconds.plan, [&] {
    check_step(step.number, step.setup);
    all_or_none(*communicator_, [&] {
      if (step.mistake) throw Error(*step.mistake);
    });
    prepare(step);
  });
  change_steps([&] { write_and_publish(step, report); });
  complete(report);
  report.step = step.number;
  report.published = true;
  return report;
}

std::vector<std::int64_t> Writer::Impl::remove_steps(std::int64_t first, std::int64_t last, std::int64_t stride) {
  check_same(*communicator_, "the steps to remove", to_bytes(std::array{first, last, stride}));
  if (steps_.empty()) return {};
  Bytes removed;
  change_steps([&] {
    removed = from_rank_zero(*communicator_, [&] { return to_bytes(publisher_->remove(first, last, stride)); });
  });
  return take_all<std::int64_t>(removed);
}

}  // namespace idx
