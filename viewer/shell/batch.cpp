#include "shell/batch.hpp"

#include <QGuiApplication>
#include <array>
#include <set>
#include <utility>

#include "command/output.hpp"
#include "command/program.hpp"
#include "model/answers/exports.hpp"
#include "model/session.hpp"
#include "model/state/state_file.hpp"
#include "model/wording.hpp"
#include "scene/figure.hpp"

namespace idx::viewer {
namespace {

constexpr Viewport usual_size{1024, 768};

Budgets budgets_of(const Launch& launch) {
  const Budgets usual;
  return {.ram_bytes = launch.ram_bytes.value_or(usual.ram_bytes),
          .gpu_bytes = launch.gpu_bytes.value_or(usual.gpu_bytes)};
}

/// Qt keeps a reference to its arguments.
struct WithoutDisplay {
  std::array<std::string, 3> words{"idx-viewer", "-platform", "offscreen"};
  std::array<char*, 4> argv{words[0].data(), words[1].data(), words[2].data(), nullptr};
  int argc = 3;
  QGuiApplication application{argc, argv.data()};
};

class Batch {
 public:
  Batch(Workers& workers, const Launch& launch)
      : session_(workers, open_source, launch.address.value(), {}, budgets_of(launch)),
        size_(launch.size.value_or(usual_size)) {
    News news;
    while (!news.description) news = next_news();
    state_ = first_state(*news.description, news.address, launch.wishes);
    description_ = as_drawn(news.description, state_.exaggeration);
  }

  /// Before any work, so that a mistake costs no time and leaves no file.
  void check(const Outputs& outputs) const {
    if (!outputs.line_csv.empty() && !state_.line) throw command::UsageError("--line-csv needs a line; give --line");
    if (!outputs.history_csv.empty() && !state_.point)
      throw command::UsageError("--history-csv needs a point; give --point");
    if (outputs.steps) steps_in(*outputs.steps);
    if (!outputs.region.empty()) region_at(outputs.region_level);
  }

  void write_figures(const std::string& path, const std::optional<command::StepRange>& range) {
    const WithoutDisplay qt;
    Figure figure;
    State state = state_;
    for (const std::int64_t step : range ? steps_in(*range) : std::vector{state_.step}) {
      state.step = step;
      const Viewports viewports = figure_page(state, size_).viewports();
      const auto pictures =
          wait_for<Pictures>([&](auto reply) { return session_.ask_pictures(state, viewports, std::move(reply)); });
      figure.begin(state, size_, pictures);
      figure.write(range ? sequence_path(path, *description_, step) : path);
      warn_about(pictures, range ? "step " + std::to_string(step) + ": " : "");
    }
  }

  void write_region(const std::string& path, const std::optional<int>& level) {
    for (const std::string& warning : answer(export_region(quantity().field, state_.step, region_at(level), path))) {
      command::warn(warning);
    }
  }

  void write_line(const std::string& path) {
    const Line line = physical_line(state_).value();
    write_file(path, csv_of(answer(plot_along(quantity(), state_.step, line.from, line.to))));
  }

  void write_history(const std::string& path) {
    write_file(path, csv_of(answer(history_at(quantity(), *state_.point))));
  }

  void write_histogram(const std::string& path) {
    const Colouring& colouring = state_.colours().colouring;
    const Histogram histogram = answer(
        histogram_of({.field = quantity().field,
                      .step = state_.step,
                      .component = quantity().component,
                      .range = colouring.range == RangeMode::fixed ? std::optional(colouring.fixed) : std::nullopt,
                      .logarithmic = colouring.scale == Scale::log,
                      .most_samples = 0}));
    write_file(path, csv_of(histogram, field_text(*description_, quantity())));
    if (const std::uint64_t left_out = histogram.below + histogram.above + histogram.nans + histogram.missing) {
      command::warn("the histogram leaves out " + command::count_text(left_out, "sample") +
                    ": outside its range, NaN or missing");
    }
  }

  void write_state(const std::string& path) const { save_state(path, {state_, size_}); }

 private:
  const Quantity& quantity() const { return state_.colours().quantity; }

  News next_news() {
    News news = session_.wait_for_news();
    if (news.error) throw Error(*news.error);
    if (!news.choices.empty()) {
      throw Error(ErrorCode::invalid_argument, "the server has " + std::to_string(news.choices.size()) +
                                                   " datasets; name one, such as '" + news.choices.front() +
                                                   "' (idx-query lists them all)");
    }
    return news;
  }

  template <class Answer, class Ask>
  Answer wait_for(const Ask& ask) {
    std::optional<Answer> result;
    const Ticket ticket = ask(Reply<Answer>{.done = [&](Answer value) { result = std::move(value); },
                                            .failed = [](const Error& error) { throw Error(error); }});
    while (!result) next_news();
    return std::move(*result);
  }

  template <class Answer>
  Answer answer(const Question<Answer>& question) {
    return wait_for<Answer>([&](const Reply<Answer>& reply) { return session_.ask(question, reply); });
  }

  std::vector<std::int64_t> steps_in(const command::StepRange& range) const {
    std::vector<std::int64_t> steps;
    for (const StepEntry& step : description_->steps) {
      const std::int64_t number = step.number;
      if (number >= range.first && number <= range.last && (number - range.first) % range.stride == 0)
        steps.push_back(number);
    }
    if (steps.empty()) throw Error(ErrorCode::not_found, "--steps names none of the dataset's steps; see idx info");
    return steps;
  }

  /// Of the layout's last pane, which is the volume if it has several.
  Lattice region_at(const std::optional<int>& level) const {
    const auto [pane, viewport] = *figure_page(state_, size_).viewports().rbegin();
    Index3 stride = level ? description_->bits.stride(*level) : Index3{1, 1, 1};
    if (const std::optional<AxisSlice> slice = state_.axis_slice(pane)) stride[slice->axis] = 1;
    const Lattice samples = lattice_in(visible_box(*description_, state_, pane, viewport), stride);
    if (samples.empty()) throw Error(ErrorCode::invalid_argument, "no sample of that level is in view; raise --level");
    return samples;
  }

  static void warn_about(const Pictures& pictures, const std::string& prefix) {
    std::set<std::string> warnings;
    for (const auto& [pane, picture] : pictures) {
      if (picture->status.missing()) warnings.insert(missing_text(picture->status));
      if (picture->status.held_by_budget)
        warnings.insert("a budget holds the level back; raise --ram-budget and --gpu-budget");
    }
    for (const std::string& warning : warnings) command::warn(prefix + warning);
  }

  Session session_;
  Viewport size_;
  std::shared_ptr<const Description> description_;
  State state_;
};

}  // namespace

void write_outputs(Workers& workers, const Launch& launch, const Outputs& outputs) {
  if (!outputs.figure.empty()) check_figure(outputs.figure, launch.size.value_or(usual_size));
  Batch batch(workers, launch);
  batch.check(outputs);
  if (!outputs.figure.empty()) batch.write_figures(outputs.figure, outputs.steps);
  if (!outputs.region.empty()) batch.write_region(outputs.region, outputs.region_level);
  if (!outputs.line_csv.empty()) batch.write_line(outputs.line_csv);
  if (!outputs.history_csv.empty()) batch.write_history(outputs.history_csv);
  if (!outputs.histogram_csv.empty()) batch.write_histogram(outputs.histogram_csv);
  if (!outputs.state.empty()) batch.write_state(outputs.state);
}

}  // namespace idx::viewer
