#include "convert/convert.hpp"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>

#include "command/output.hpp"
#include "convert/input.hpp"
#include "convert/job.hpp"
#include "idx/dataset.hpp"
#include "idx/writer.hpp"

namespace idx::cli {
namespace {

/// By path.
using Inputs = std::map<std::string, std::unique_ptr<Input>>;

[[noreturn]] void refuse_pair(const Inputs& inputs, const std::string& a, const std::string& b,
                              const std::string& rule) {
  const auto contents = [&](const std::string& path) { return path + " holds " + to_string(inputs.at(path)->shape()); };
  throw Error(ErrorCode::invalid_argument, contents(a) + ", but " + contents(b) + "; " + rule);
}

Inputs open_inputs(const Job& job) {
  Inputs inputs;
  const std::vector<std::string>& first_paths = job.steps.front().paths;
  for (const StepJob& step : job.steps) {
    for (std::size_t i = 0; i < step.paths.size(); ++i) {
      const std::string& path = step.paths[i];
      const InputShape& shape = (inputs[path] = open_input(path, job.hints))->shape();
      if (shape.size != inputs.at(first_paths[0])->shape().size) {
        refuse_pair(inputs, path, first_paths[0], "all need the same size");
      }
      if (shape.field != inputs.at(first_paths[i])->shape().field) {
        refuse_pair(inputs, path, first_paths[i],
                    "a field's steps need the same type, or give each input its own --field");
      }
    }
  }
  return inputs;
}

/// Refuses what the dataset that is there already rules out, and returns warnings about what it will lose.
std::vector<std::string> check_existing(const Job& job) {
  Dataset dataset(job.output);
  const Description description = dataset.describe();
  const Geometry& geometry = description.geometry;
  if (job.origin.value_or(geometry.origin) != geometry.origin ||
      job.spacing.value_or(geometry.spacing) != geometry.spacing) {
    throw Error(ErrorCode::invalid_argument,
                job.output + " has another geometry; leave out --origin and --spacing, or write a new dataset");
  }
  std::vector<std::string> warnings;
  for (const StepJob& step : job.steps) {
    if (!std::ranges::binary_search(description.steps, step.number, {}, &StepEntry::number)) continue;
    const std::string name = "step " + std::to_string(step.number);
    if (!job.overwrite) {
      throw Error(ErrorCode::already_exists,
                  job.output + " has " + name + " already; choose another --step, or replace it with --overwrite");
    }
    for (const FieldSummary& held : dataset.describe_step(step.number, "").fields) {
      if (std::ranges::count(job.fields, held.name, &Field::name) > 0) continue;
      warnings.push_back(name + " was replaced as a whole, and no longer holds the field '" + held.name + "'");
    }
  }
  return warnings;
}

WriterSetup setup_for(const Job& job, const Inputs& inputs) {
  WriterSetup setup{.fields = job.fields, .existing = OnExisting::append, .options = job.options};
  for (std::size_t i = 0; i < setup.fields.size(); ++i) {
    const InputShape& shape = inputs.at(job.steps.front().paths[i])->shape();
    setup.size = shape.size;
    setup.fields[i].type = shape.field.type;
    setup.fields[i].components = shape.field.components;
  }
  if (job.origin) setup.geometry.origin = *job.origin;
  if (job.spacing) setup.geometry.spacing = *job.spacing;
  return setup;
}

/// The file's slowest axis gives the fewest and longest reads. Another is cut only if that one would give some rank
/// over a quarter more than its even share.
int axis_to_cut(const InputShape& shape, std::int64_t ranks) {
  const auto slowest_first = shape.layout.z_fastest ? std::array{0, 1, 2} : std::array{2, 1, 0};
  for (const int axis : slowest_first) {
    const std::int64_t thickest = (shape.size[axis] + ranks - 1) / ranks;
    if (4 * thickest * ranks <= 5 * shape.size[axis]) return axis;
  }
  return *std::ranges::max_element(slowest_first, {}, [&](int axis) { return shape.size[axis]; });
}

/// This rank's slab, which may be empty.
Box share_of(const InputShape& shape, const Communicator& communicator) {
  const int axis = axis_to_cut(shape, communicator.size());
  Box box{{}, shape.size};
  box.lo[axis] = shape.size[axis] * communicator.rank() / communicator.size();
  box.hi[axis] = shape.size[axis] * (communicator.rank() + 1) / communicator.size();
  return box;
}

CommitReport write_step(const Job& job, const StepJob& step_job, const Inputs& inputs, Writer& writer,
                        Communicator& communicator) {
  std::vector<Bytes> shares(job.fields.size());
  Step step = writer.begin_step(step_job.number, {.time = step_job.time, .overwrite = job.overwrite});
  all_or_none(communicator, [&] {
    for (std::size_t i = 0; i < shares.size(); ++i) {
      const Input& input = *inputs.at(step_job.paths[i]);
      const InputShape& shape = input.shape();
      const Box box = share_of(shape, communicator);
      if (box.empty()) continue;
      shares[i].resize(box.volume() * shape.field.sample_bytes());
      input.read(box, shares[i]);
      step.put_bytes(job.fields[i].name, box, shape.field.type, shares[i], shape.layout);
    }
  });
  return step.commit();
}

}  // namespace

void run_convert(const ConvertArguments& arguments, const std::shared_ptr<Communicator>& communicator) {
  const Job job = job_for(arguments);
  const bool first_rank = communicator->rank() == 0;
  Inputs inputs;
  std::vector<std::string> warnings;
  all_or_none(*communicator, [&] {
    inputs = open_inputs(job);
    if (first_rank && std::filesystem::exists(job.output)) warnings = check_existing(job);
  });

  Writer writer(job.output, setup_for(job, inputs), communicator);
  for (const StepJob& step : job.steps) {
    const CommitReport report = write_step(job, step, inputs, writer, *communicator);
    if (!first_rank) continue;
    std::cout << "wrote step " << step.number << ": " << command::bytes_text(report.stored_bytes) << " in "
              << command::count_text(report.files, "file") << '\n'
              << std::flush;
  }
  for (const std::string& warning : warnings) command::warn(warning);
}

}  // namespace idx::cli
