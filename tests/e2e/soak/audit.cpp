#include "audit.hpp"

#include <cstdlib>
#include <iostream>
#include <numeric>
#include <optional>
#include <utility>

namespace idx::test::soak {
namespace {

using std::to_string;

Field field_named(const std::string& name) { return fields()[name == "u" ? 0 : 1]; }

/// A step may go or be replaced, and the server may go. Nothing is ever damaged, offline or half there.
void check_error(const Error& error) {
  using enum ErrorCode;
  const ErrorCode code = error.code();
  if (code == stale || code == not_found || code == unavailable || code == cancelled) return;
  fail("an error of the kind '" + std::string(idx::to_string(code)) + "': " + error.what());
}

template <class Call>
auto checking_errors(const Call& call) {
  try {
    return call();
  } catch (const Error& error) {
    check_error(error);
    throw;
  }
}

void expect_value(const std::string& what, const Writing& writing, const Index3& at, double wanted, double got,
                  double tolerance = 0) {
  if (std::abs(got - wanted) <= tolerance) return;
  fail("a wrong value in " + what + " of step " + to_string(writing.step) + ", edition " + to_string(writing.edition) +
       ", at " + idx::to_string(at) + ": " + to_string(got) + " in place of " + to_string(wanted));
}

}  // namespace

void fail(const std::string& why) {
  std::cerr << "soak_viewer: " + why + "\n";
  std::_Exit(1);
}

class Audit::AuditedStream final : public ViewStream {
 public:
  AuditedStream(Audit& audit, std::unique_ptr<ViewStream> real) : audit_(audit), real_(std::move(real)) {}

  std::uint64_t update(const View& view, const HeldBricks& held) override {
    const std::scoped_lock lock(mutex_);
    const std::uint64_t id = real_->update(view, held);
    views_[id] = view;
    return id;
  }

  std::optional<ViewEvent> next() override {
    std::optional<ViewEvent> event = checking_errors([&] { return real_->next(); });
    if (!event) return event;
    if (const auto* error = std::get_if<Error>(&event->content)) check_error(*error);
    if (const auto* brick = std::get_if<Brick>(&event->content)) check(*brick, view_of(event->view_id));
    return event;
  }

  void close() override { real_->close(); }

 private:
  View view_of(std::uint64_t id) {
    const std::scoped_lock lock(mutex_);
    views_.erase(views_.begin(), views_.lower_bound(id));
    return views_.at(id);
  }

  void check(const Brick& brick, const View& view) {
    if (brick.state != BrickState::complete) fail("a brick is not complete: " + brick.problem);
    if (brick.error > view.tolerance) fail("a brick is less exact than its view allows");
    audit_.check("a brick", field_named(view.field), view.step, brick.generation, brick.samples, brick.data,
                 brick.error);
    ++audit_.bricks_;
  }

  Audit& audit_;
  std::unique_ptr<ViewStream> real_;
  std::mutex mutex_;
  std::map<std::uint64_t, View> views_;
};

class Audit::AuditedSource final : public Source {
 public:
  AuditedSource(Audit& audit, std::shared_ptr<Source> real) : audit_(audit), real_(std::move(real)) {}

  Description describe() override {
    Description description = checking_errors([&] { return real_->describe(); });
    for (const StepEntry& step : description.steps) audit_.note(step);
    return description;
  }

  StepSummary describe_step(std::int64_t step, const std::string& field) override {
    StepSummary summary = checking_errors([&] { return real_->describe_step(step, field); });
    if (summary.state != StepState::online || !summary.problem.empty()) fail("a step is amiss: " + summary.problem);
    audit_.note(summary.step);
    if (summary.fields.at(0).components.at(0).range != Writing::of(summary.step).range())
      fail("the range of step " + to_string(step) + " is not that of its edition");
    ++audit_.queries_;
    return summary;
  }

  ReadReport read(const ReadRequest& request, std::span<std::byte> destination) override {
    ReadReport report = checking_errors([&] { return real_->read(request, destination); });
    if (!report.warnings.empty()) fail("a read warns: " + report.warnings.front());
    audit_.check("a read", field_named(request.field), request.step, report.generation, request.samples, destination);
    ++audit_.queries_;
    return report;
  }

  FindResult find(const FindRequest& request) override {
    FindResult result = checking_errors([&] { return real_->find(request); });
    const Field field = field_named(request.field);
    for (const Match& match : result.matches) {
      const double value = std::visit([](auto number) { return static_cast<double>(number); }, match.value);
      const Writing writing = Writing::holding(match.step, value);
      const double there = writing.value(field, match.position, std::max(request.component, 0));
      expect_value("a match", writing, match.position, there, value);
      if (request.kind == FindKind::max) expect_value("a maximum", writing, match.position, writing.range().max, value);
    }
    ++audit_.queries_;
    return result;
  }

  ProbeResult probe(const ProbeRequest& request) override {
    ProbeResult result = checking_errors([&] { return real_->probe(request); });
    const std::size_t bytes = result.field.sample_bytes();
    for (const ProbedStep& probed : result.steps) {
      // That is how a step looks that was removed meanwhile.
      if (probed.states == std::vector(request.points.size(), SampleState::never_written)) continue;
      if (!probed.problem.empty()) fail("a probe is not complete: " + probed.problem);
      audit_.note(probed.step);
      for (std::size_t i = 0; i < request.points.size(); ++i) {
        audit_.check("a probe", result.field, probed.step.number, probed.step.generation,
                     {.first = request.points[i], .count = {1, 1, 1}},
                     std::span(probed.data).subspan(i * bytes, bytes));
      }
      ++audit_.probes_;
    }
    return result;
  }

  Histogram histogram(const HistogramRequest& request) override {
    Histogram histogram = checking_errors([&] { return real_->histogram(request); });
    const std::uint64_t counted = std::reduce(histogram.counts.begin(), histogram.counts.end());
    if (!request.range && std::cmp_not_equal(counted, histogram.samples.volume()))
      fail("a histogram of step " + to_string(request.step) + " has samples outside that step's range");
    ++audit_.queries_;
    return histogram;
  }

  std::unique_ptr<Watch> watch(const std::vector<StepEntry>& known) override { return real_->watch(known); }

  std::unique_ptr<ViewStream> open_view_stream() override {
    return std::make_unique<AuditedStream>(audit_, checking_errors([&] { return real_->open_view_stream(); }));
  }

 private:
  Audit& audit_;
  std::shared_ptr<Source> real_;
};

viewer::Opener Audit::opener() {
  return [this](viewer::Opening opening) {
    viewer::Opened opened = checking_errors([&] { return viewer::open_source(std::move(opening)); });
    opened.source = std::make_shared<AuditedSource>(*this, opened.source);
    return opened;
  };
}

void Audit::note(Generation generation, const Writing& writing) {
  const std::scoped_lock lock(mutex_);
  const Writing known = writings_.emplace(generation, writing).first->second;
  if (known == writing) return;
  fail("one generation is edition " + to_string(known.edition) + " of step " + to_string(known.step) +
       ", and edition " + to_string(writing.edition) + " of step " + to_string(writing.step));
}

Writing Audit::writing_of(Generation generation) {
  const std::scoped_lock lock(mutex_);
  return writings_.at(generation);
}

void Audit::check(const std::string& what, const Field& field, std::int64_t step, Generation generation,
                  const Lattice& samples, std::span<const std::byte> bytes, double tolerance) {
  if (bytes.size() != samples.volume() * field.sample_bytes()) fail(what + " has the wrong size");
  const double lifted = value_of(field, bytes.data(), 0) - Writing{step, 0}.value(field, samples.first, 0);
  const Writing writing{step, std::llround(lifted / span)};
  note(generation, writing);
  const std::byte* sample = bytes.data();
  for_each_position(samples, [&](const Index3& at) {
    for (int component = 0; component < field.components; ++component) {
      expect_value(what, writing, at, writing.value(field, at, component), value_of(field, sample, component),
                   tolerance);
    }
    sample += field.sample_bytes();
  });
}

bool Audit::check(const viewer::Picture& picture) {
  const viewer::Status& status = picture.status;
  if (status.missing()) fail("a picture shows missing data: " + status.problem);
  const viewer::State& state = picture.request.state;
  const bool plain = state.axis_slice(picture.request.pane) && state.interpolation == viewer::Interpolation::nearest;
  if (!plain || !picture.sheet || !status.final || status.stride != 1 || status.other_plane) return false;
  const viewer::Input& input = picture.inputs.front();
  const Writing writing = writing_of(input.values.generation);
  if (writing.step != state.step) fail("a picture shows another step than it says");
  const viewer::Grid& grid = picture.sheet->grid;
  const Range range = input.scale.range();
  const double shade = (range.max - range.min) / viewer::texel::full;
  const std::string what = "a slice";
  for_each_position({.count = grid.count}, [&](const Index3& texel) {
    const auto at = nearest_sample(grid.position(static_cast<double>(texel[0]), static_cast<double>(texel[1])));
    if (!at) return;
    const double shown = range.min + shade * picture.sheet->channels[0][texel[1] * grid.count[0] + texel[0]];
    expect_value(what, writing, *at, writing.value(input.field, *at, std::max(input.quantity.component, 0)), shown,
                 shade + input.transfer_error);
  });
  ++slices_;
  return true;
}

std::string Audit::tally() const {
  return "bricks " + to_string(bricks_) + " probes " + to_string(probes_) + " queries " + to_string(queries_) +
         " slices " + to_string(slices_);
}

}  // namespace idx::test::soak
