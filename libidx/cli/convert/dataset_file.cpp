#include "convert/dataset_file.hpp"

#include <algorithm>
#include <utility>

#include "command/output.hpp"
#include "command/pieces.hpp"
#include "command/selection.hpp"
#include "export/extract.hpp"
#include "idx/dataset.hpp"

namespace idx::cli {
namespace {

/// Two pieces that are cut at multiples of this share no block of the finest levels.
constexpr Index3 shared_blocks{64, 64, 64};

std::string remedy_for(ErrorCode code) {
  if (code == ErrorCode::never_written) return " (--missing says what to put there; --level or --box takes less)";
  return code == ErrorCode::damaged ? " (--damaged fill salvages the rest)" : "";
}

class DatasetFile final : public GridFile {
 public:
  DatasetFile(const std::string& path, const Job& job) : dataset_(path), part_(job.part) {
    const Description description = dataset_.describe();
    samples_ = command::select_samples(description, part_.box, part_.level, part_.stride);
    std::vector<Field> fields = description.fields;
    for (const std::string& name : job.fields) {
      // Another input may have this name.
      if (job.inputs.size() > 1 || std::ranges::count(fields, name, &Field::name) > 0) continue;
      fields.push_back(resolve_field(description, name));
    }
    std::vector<StepSummary> steps;
    for (const StepEntry& step : description.steps) {
      if (job.takes_step(step.number)) steps.push_back(summary_of(step));
    }
    if (steps.empty()) {
      throw Error(ErrorCode::not_found, job.steps ? "it has none of the steps in --steps" : "it has no steps");
    }
    for (std::size_t i = 0; i < fields.size(); ++i) add(fields[i], i >= description.fields.size(), description, steps);
  }

  const std::vector<Variable>& variables() const override { return variables_; }

  void read(std::size_t variable, std::size_t moment, const Box& box, std::span<std::byte> bytes) override {
    const std::string& name = variables_[variable].field.name;
    const std::int64_t step = *variables_[variable].moments[moment].number;
    const Lattice samples = part_of(samples_, box);
    try {
      const ReadReport report =
          dataset_.read({name, step, samples, part_.missing, part_.damaged, generations_.at(step)}, bytes);
      tally_["of '" + name + "' were never written, and now hold the fill value"] += report.filled_samples;
      tally_["of '" + name + "' were never written, and now repeat a coarser sample"] += report.coarser_samples;
      tally_["of '" + name + "' were damaged, and now hold the fill value"] += report.damaged_samples;
    } catch (const Error& error) {
      throw Error(error.code(), error.what() + remedy_for(error.code()));
    }
  }

  Tally take_tally() override { return std::exchange(tally_, {}); }

 private:
  StepSummary summary_of(const StepEntry& step) {
    StepSummary summary = dataset_.describe_step(step.number, "");
    try {
      summary.check_online();
    } catch (const Error& error) {
      throw Error(error.code(), summary.problem + " (--steps can leave step " + std::to_string(step.number) + " out)");
    }
    generations_[step.number] = step.generation;
    return summary;
  }

  void add(const Field& field, bool is_expression, const Description& description,
           const std::vector<StepSummary>& steps) {
    Variable variable{.field = field,
                      .size = samples_.count,
                      .geometry = command::geometry_of(description.geometry, samples_),
                      .chunk = shared_blocks};
    double error = 0;
    for (const StepSummary& step : steps) {
      const FieldSummary* held = step.field(field.name);
      if (held != nullptr) error = std::max(error, held->error);
      // Only our own steps list their fields, and one that cannot be read is not on the list.
      if (held == nullptr && !is_expression && description.format_version > 0 && step.problem.empty()) continue;
      variable.moments.push_back({step.step.time, step.step.number, step.attributes});
    }
    if (error > 0) {
      variable.warnings.push_back("was stored with errors of up to " + command::number_text(error) +
                                  ", which the copy has too");
    }
    if (!description.refinement_ratios.empty())
      variable.warnings.emplace_back("is AMR data, which the copy holds on one grid");
    if (variable.moments.empty()) variable.obstacle = "is in none of these steps";
    variables_.push_back(std::move(variable));
  }

  Dataset dataset_;
  DatasetPart part_;
  Lattice samples_;
  std::vector<Variable> variables_;
  std::map<std::int64_t, Generation> generations_;  ///< So that all pieces of a step come from one writing of it.
  Tally tally_;
};

}  // namespace

std::unique_ptr<GridFile> open_dataset_file(const std::string& path, const Job& job) {
  return std::make_unique<DatasetFile>(path, job);
}

}  // namespace idx::cli
