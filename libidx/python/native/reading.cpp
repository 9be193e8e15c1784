#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/variant.h>

#include "idx/dataset.hpp"
#include "idx/parallel_read.hpp"
#include "module.hpp"

namespace idx::python {
namespace {

using namespace nb::literals;

template <class T>
nb::bytearray bytes_of(const std::vector<T>& values) {
  return nb::bytearray(values.data(), values.size() * sizeof(T));
}

nb::dict field_record(const Field& field) {
  return record("name", field.name, "dtype", std::string(to_string(field.type)), "components", field.components,
                "units", field.units);
}

nb::dict geometry_record(const Description& description) {
  const Geometry& geometry = description.geometry;
  return record("origin", geometry.origin, "spacing", geometry.spacing, "coordinates", geometry.coordinates, "centring",
                geometry.centring, "to_world", geometry.to_world);
}

nb::bytearray world_positions(const Description& description, int axis) {
  std::vector<double> result(description.box.size().at(axis));
  for (std::int64_t i = 0; i < std::ssize(result); ++i) {
    result[i] = description.geometry.world_position(axis, static_cast<double>(description.box.lo[axis] + i));
  }
  return bytes_of(result);
}

/// The ends are in the frame of world_positions.
std::vector<Index3> samples_between(const Description& description, const Vector3& from, const Vector3& to,
                                    std::int64_t most) {
  const Geometry& geometry = description.geometry;
  if (geometry.is_rotated()) return samples_along(description, from, to, most);
  return samples_along(description, geometry.grid_point(from), geometry.grid_point(to), most);
}

void bind_description(nb::module_& module) {
  using Self = const Description&;
  nb::class_<Description>(module, "Description")
      .def_prop_ro("start", [](Self self) { return self.box.lo; })
      .def_prop_ro("size", [](Self self) { return self.box.size(); })
      .def_prop_ro("template", [](Self self) { return self.bits.text(); })
      .def_prop_ro("step_count", [](Self self) { return self.steps.size(); })
      .def_prop_ro("first_z",
                   [](Self self) { return self.geometry.world_position(2, static_cast<double>(self.box.lo[2])); })
      .def_ro("bits_per_block", &Description::bits_per_block)
      .def_ro("refinement_ratios", &Description::refinement_ratios)
      .def("geometry", geometry_record)
      .def("world_positions", world_positions)
      .def("stride", [](Self self, int level) { return self.bits.stride(level); })
      .def("fields", [](Self self) { return list_of(self.fields, field_record); })
      .def("field", [](Self self, const std::string& text) { return field_record(resolve_field(self, text)); })
      .def("steps", [](Self self) { return list_of(self.steps, entry_record); })
      .def("step", [](Self self, std::int64_t number) { return entry_record(self.step(number)); })
      .def("step_in_place", [](Self self, std::size_t place) { return entry_record(self.steps.at(place)); })
      .def("samples_along", samples_between);
}

nb::dict totals_record(const Totals& totals) {
  return record("min", totals.range.min, "max", totals.range.max, "sum", totals.sum, "nans", totals.nans, "infinities",
                totals.infinities);
}

nb::dict summary_record(const FieldSummary& field) {
  return record("name", field.name, "totals", totals_record(field.value_or_magnitude), "components",
                list_of(field.components, totals_record), "estimated", field.estimated, "error", field.error,
                "level_shares", field.level_shares, "reduced", field.reduced);
}

nb::dict describe_step(Source& source, std::int64_t step, const std::string& field) {
  const StepSummary summary = without_gil([&] { return source.describe_step(step, field); });
  return record("step", entry_record(summary.step), "state", summary.state, "problem", summary.problem, "fields",
                list_of(summary.fields, summary_record), "attributes", summary.attributes, "stored_bytes",
                summary.stored_bytes);
}

/// `array` is contiguous.
nb::dict read(Source& source, const std::string& field, std::int64_t step, Generation generation,
              const LatticeTriples& samples, OnMissing missing, OnDamage damaged, double rate, bool with_states,
              const nb::object& array) {
  const std::span destination(writable(array).first, nb::cast<std::size_t>(array.attr("nbytes")));
  const ReadRequest request{field, step, lattice_of(samples), missing, damaged, generation, rate, with_states};
  const ReadReport report = without_gil([&] { return source.read(request, destination); });
  return record("report", read_record(report), "states", bytes_of(report.states));
}

nb::dict find(Source& source, const std::string& field, FindKind kind, double threshold,
              std::optional<std::int64_t> step, std::optional<int> component, std::int64_t limit) {
  const FindRequest request{field, kind, threshold, step, component.value_or(value_or_magnitude), limit};
  const FindResult result = without_gil([&] { return source.find(request); });
  const auto match_tuple = [](const Match& match) { return nb::make_tuple(match.step, match.position, match.value); };
  return record("matches", list_of(result.matches, match_tuple), "truncated", result.truncated, "warnings",
                result.warnings);
}

nb::list probe(Source& source, const std::string& field, const std::vector<std::int64_t>& steps,
               const std::vector<Index3>& points) {
  const ProbeResult result = without_gil([&] { return source.probe({field, steps, points}); });
  return list_of(result.steps, [](const ProbedStep& step) {
    return record("step", entry_record(step.step), "data", bytes_of(step.data), "states", bytes_of(step.states),
                  "problem", step.problem);
  });
}

nb::dict histogram(Source& source, const std::string& field, std::int64_t step, Generation generation,
                   std::optional<int> component, int bins, const std::optional<std::array<double, 2>>& range,
                   bool logarithmic, const std::array<Index3, 2>& box, std::int64_t most_samples) {
  const HistogramRequest request{.field = field,
                                 .step = step,
                                 .component = component.value_or(value_or_magnitude),
                                 .bins = bins,
                                 .range = range ? std::optional(Range{(*range)[0], (*range)[1]}) : std::nullopt,
                                 .logarithmic = logarithmic,
                                 .box = Box{box[0], box[1]},
                                 .most_samples = most_samples,
                                 .generation = generation};
  const Histogram result = without_gil([&] { return source.histogram(request); });
  return record("counts", result.counts, "edges", result.edges, "below", result.below, "above", result.above, "nans",
                result.nans, "missing", result.missing, "stride", result.samples.stride);
}

class Watcher {
 public:
  explicit Watcher(std::unique_ptr<Watch> watch) : watch_(std::move(watch)) {}
  ~Watcher() {
    watch_->close();
    if (pending_.valid()) without_gil([&] { pending_.wait(); });
  }
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  /// Waits a moment, and gives nothing if no change has come by then.
  std::optional<nb::dict> poll() {
    if (!ends_soon(pending_, [this] { return watch_->next(); })) return std::nullopt;
    const std::optional<StepChanges> changes = pending_.get();
    if (!changes) throw Error(ErrorCode::cancelled, "the connection was closed");
    return record("committed", list_of(changes->committed, entry_record), "replaced",
                  list_of(changes->replaced, entry_record), "dropped", changes->dropped);
  }

 private:
  std::unique_ptr<Watch> watch_;
  std::future<std::optional<StepChanges>> pending_;
};

void bind_source(nb::module_& module) {
  nb::class_<Watcher>(module, "Watcher").def("poll", &Watcher::poll);
  const auto watch = [](Source& source, bool from_now) {
    return std::make_unique<Watcher>(source.watch(from_now ? source.describe().steps : std::vector<StepEntry>{}));
  };
  nb::class_<Source>(module, "Source")
      .def("describe", &Source::describe, WithoutGil())
      .def("describe_step", describe_step)
      .def("read", read)
      .def("find", find, "field"_a, "kind"_a, "threshold"_a, "step"_a.none(), "component"_a.none(), "limit"_a)
      .def("probe", probe)
      .def("histogram", histogram, "field"_a, "step"_a, "generation"_a, "component"_a.none(), "bins"_a,
           "range"_a.none(), "logarithmic"_a, "box"_a, "most_samples"_a)
      .def("watch", watch, nb::keep_alive<0, 1>(), WithoutGil());
  const auto open = [](const std::string& path, int threads) -> std::shared_ptr<Source> {
    return std::make_shared<Dataset>(path, DatasetOptions{.threads = threads});
  };
  module.def("open", open, WithoutGil());
}

nb::dict verify(const std::string& path, const nb::object& ranks, const nb::object& agree) {
  const std::shared_ptr<Communicator> communicator = communicator_of(ranks);
  agree();
  const VerifyReport report =
      without_gil([&] { return ParallelReader(path, communicator).dataset().verify(*communicator); });
  return record("damage", report.damage, "warnings", report.warnings, "blocks", report.blocks, "stored_bytes",
                report.stored_bytes);
}

void bind_parallel_read(nb::module_& module) {
  const auto get = [](ParallelRead& read, const std::string& field, const LatticeTriples& samples,
                      const nb::object& array) { read.get_array(field, lattice_of(samples), writable(array)); };
  const auto fail = [](ParallelRead& read, int code, const std::string& message) {
    read.fail({static_cast<ErrorCode>(code), message});
  };
  nb::class_<ParallelRead>(module, "ParallelRead")
      .def("get", get)
      .def("fail", fail)
      .def("perform", [](ParallelRead& read) { return read_record(without_gil([&] { return read.perform(); })); });

  const auto open = [](ParallelReader* place, const std::string& path, const nb::object& ranks, int threads,
                       const nb::object& agree) {
    const std::shared_ptr<Communicator> communicator = communicator_of(ranks);
    agree();
    without_gil([&] { new (place) ParallelReader(path, communicator, {.threads = threads}); });
  };
  const auto begin_read = [](const ParallelReader& reader, std::int64_t step, OnMissing missing, OnDamage damaged,
                             Generation generation, std::optional<std::uint64_t> memory_limit, bool allow_lossy) {
    return reader.begin_read(
        step, {missing, damaged, generation, memory_limit.value_or(ReadSetup{}.memory_limit), allow_lossy});
  };
  nb::class_<ParallelReader>(module, "ParallelReader")
      .def("__init__", open, "path"_a, "ranks"_a.none(), "threads"_a, "agree"_a)
      .def("description", &ParallelReader::description)
      .def("begin_read", begin_read, "step"_a, "missing"_a, "damaged"_a, "generation"_a, "memory_limit"_a.none(),
           "allow_lossy"_a);
  module.def("verify", verify, "path"_a, "ranks"_a.none(), "agree"_a);
}

}  // namespace

nb::dict entry_record(const StepEntry& entry) {
  return record("number", entry.number, "time", entry.time, "generation", entry.generation, "merged", entry.merged);
}

nb::dict read_record(const ReadReport& report) {
  return record("generation", report.generation, "filled_samples", report.filled_samples, "coarser_samples",
                report.coarser_samples, "damaged_samples", report.damaged_samples, "stored_bytes", report.stored_bytes,
                "warnings", report.warnings);
}

void bind_reading(nb::module_& module) {
  bind_description(module);
  bind_source(module);
  bind_parallel_read(module);
}

}  // namespace idx::python
