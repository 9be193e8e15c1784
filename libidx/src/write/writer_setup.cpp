#include "write/writer_setup.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "format/chunks.hpp"
#include "format/limits.hpp"
#include "format/step_record.hpp"
#include "write/encode/codec_choice.hpp"
#include "write/plan/job.hpp"
#include "write/plan/refinement.hpp"
#include "write/publish/new_header.hpp"
#include "write/select/demands.hpp"

namespace idx {
namespace {

Bytes description_of(const std::vector<Field>& fields) {
  Bytes bytes;
  for (const Field& field : fields) {
    append_list(bytes, field.name);
    append_list(bytes, field.units);
    append(bytes, field.type);
    append(bytes, field.components);
  }
  return bytes;
}

Bytes description_of(const Geometry& geometry) {
  Bytes bytes;
  append(bytes, geometry.centring);
  const auto add = [&](std::span<const double> numbers) {
    append(bytes, numbers.size());
    // Adding 0 makes -0 the same as 0.
    for (const double number : numbers) append(bytes, number + 0.0);
  };
  for (int axis = 0; axis < 3; ++axis) {
    const std::array even{geometry.origin[axis], geometry.spacing[axis]};
    add(even);
    add(geometry.coordinates[axis]);
  }
  if (geometry.to_world) add(*geometry.to_world);
  return bytes;
}

void check_grid(const WriterSetup& setup) {
  if (std::ranges::min(setup.size) < 1) {
    throw Error(ErrorCode::invalid_argument,
                "the grid's size " + to_string(setup.size) + " must be positive on every axis");
  }
  Template::covering(setup.size);
  setup.geometry.check(setup.size);
  check_ratios(setup.refinement_ratios);
}

}  // namespace

void check_setup(const std::string& path, const WriterSetup& setup, const Options& options,
                 Communicator& communicator) {
  check_same(communicator, "the dataset's path", to_bytes(path));
  check_same(communicator, "the grid's size", to_bytes(setup.size));
  check_same(communicator, "the geometry of the whole grid", description_of(setup.geometry));
  check_same(communicator, "the refinement ratios", to_bytes(setup.refinement_ratios));
  check_same(communicator, "the fields", description_of(setup.fields));
  check_same(communicator, "what to do with an existing dataset", to_bytes(std::array{setup.existing}));
  all_or_none(communicator, [&] {
    check_grid(setup);
    std::vector<StoredField> checked;
    for (const Field& field : setup.fields) declare_field(checked, field, options);
    if (checked.size() != setup.fields.size())
      throw Error(ErrorCode::invalid_argument, "two fields have the same name");
  });
}

void check_same_field(const Field& field, Communicator& communicator) {
  check_same(communicator, "the new field", description_of(std::vector{field}));
}

void check_same_step(std::int64_t number, const StepSetup& setup, const Options& options, Communicator& communicator) {
  check_same(communicator, "the step's number", to_bytes(std::array<std::int64_t, 2>{number, setup.overwrite}));
  check_same(communicator, "the step's resolutions", describe_resolutions(options, setup));
}

void check_step_setup(std::int64_t number, const StepSetup& setup, const Header& header, const Options& options) {
  check_resolutions(header, options, setup);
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
}

void check_options_fit(const Header& header, const Options& options, const StepSetup& step) {
  check_resolutions(header, options, step);
  Job job{.fields = std::vector<int>(header.fields.size())};
  std::iota(job.fields.begin(), job.fields.end(), 0);
  job.demands = demands_of(header, options, step, job.fields);
  Header next = header;
  fix_codecs(next, options, job);
  if (header.fields.empty()) return;
  // Before the first step this is the layout that it would choose, near enough.
  job.put_bytes = job.sample_bytes(header) * header.box.volume();
  if (header.file_template.empty()) choose_layout(next, options, job, "", "new");
  check_rate(next, options);
  choose_budget(block_header(next), options, job);
  // The least quota that works depends on the patches, but the first block is always stored.
  const std::int64_t first_blocks = std::min(job.put_bytes, job.sample_bytes(next) << next.bits_per_block);
  if (options.resolution.quota > 0 && std::cmp_less(options.resolution.quota, first_blocks)) {
    throw Error(ErrorCode::invalid_argument, "quota=" + options.get("quota") + " does not hold the coarsest blocks");
  }
}

void check_thread_level(const Options& options, ThreadLevel level) {
  if (!options.async || level != ThreadLevel::single) return;
  throw Error(ErrorCode::unsupported,
              "async=on needs a second thread, which MPI_THREAD_SINGLE forbids; start MPI with MPI_Init_thread and "
              "MPI_THREAD_MULTIPLE or at least MPI_THREAD_FUNNELED, or set async=off");
}

}  // namespace idx
