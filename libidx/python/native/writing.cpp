#include <nanobind/stl/pair.h>

#include "idx/writer.hpp"
#include "module.hpp"

namespace idx::python {
namespace {

using namespace nb::literals;

/// Keys and values, in the order in which they are set.
using Settings = std::vector<std::pair<std::string, std::string>>;

template <class T>
T item(const nb::handle& mapping, const char* key) {
  const nb::object given = mapping[key];
  T value{};
  if (nb::try_cast(given, value)) return value;
  throw Error(ErrorCode::invalid_argument, std::string(key) + " cannot be " + nb::repr(given).c_str());
}

Options options_of(const Settings& settings) {
  Options options;
  for (const auto& [key, value] : settings) options.set(key, value);
  return options;
}

std::map<std::string, std::string> texts_of(const Options& options) {
  std::map<std::string, std::string> texts;
  for (const OptionHelp& help : option_help()) {
    if (help.key != "codec.FIELD") texts.emplace(help.key, options.get(help.key));
  }
  for (const auto& [field, codec] : options.field_codecs) texts["codec." + field] = options.get("codec." + field);
  return texts;
}

Resolution resolution_of(const Settings& settings) {
  for (const auto& setting : settings) {
    Options alone = options_of({setting});
    alone.resolution = {};
    if (alone == Options{}) continue;
    throw Error(ErrorCode::invalid_argument,
                "the option " + setting.first + " is no part of a resolution; give it in the writer's options");
  }
  return options_of(settings).resolution;
}

Field field_of(const nb::handle& field) {
  return {item<std::string>(field, "name"), parse_scalar_type(item<std::string>(field, "dtype")),
          item<int>(field, "components"), item<std::string>(field, "units")};
}

Geometry geometry_of(const nb::handle& geometry) {
  return {item<Vector3>(geometry, "origin"), item<Vector3>(geometry, "spacing"),
          item<decltype(Geometry::coordinates)>(geometry, "coordinates"), item<Centring>(geometry, "centring"),
          item<decltype(Geometry::to_world)>(geometry, "to_world")};
}

nb::dict commit_record(const CommitReport& report) {
  const CommitTimes& times = report.seconds;
  const nb::dict seconds = record("plan", times.plan, "restructure", times.restructure, "exchange", times.exchange,
                                  "encode", times.encode, "write", times.write, "merge", times.merge, "publish",
                                  times.publish, "stage", times.stage, "blocked", times.blocked, "total", times.total);
  return record("step", report.step, "published", report.published, "generation", report.generation, "sample_bytes",
                report.sample_bytes, "stored_bytes", report.stored_bytes, "files", report.files, "partitions",
                report.partitions, "aggregators", report.aggregators, "messages", report.messages, "message_bytes",
                report.message_bytes, "buffer_bytes", report.buffer_bytes, "seconds", seconds, "storage_efficiency",
                report.storage_efficiency, "largest_errors", report.largest_errors, "warnings", report.warnings);
}

/// A Writer that ends without the GIL, which its thread may need to finish. For `agree`, see libidx._collective.
class OpenWriter {
 public:
  OpenWriter(const std::string& path, const Index3& size, const nb::list& fields, const nb::dict& geometry,
             OnExisting existing, const Settings& options, const std::vector<Index3>& refinement_ratios,
             const std::string& config, const std::vector<std::string>& overrides, const nb::object& on_commit,
             const nb::object& ranks, const nb::object& agree) {
    WriterSetup setup{.size = size,
                      .geometry = geometry_of(geometry),
                      .existing = existing,
                      .options = options_of(options),
                      .refinement_ratios = refinement_ratios,
                      .config = config,
                      .overrides = overrides};
    if (!on_commit.is_none()) {
      setup.on_commit = [callback = share(on_commit)](const std::string& dataset, const CommitReport& report) {
        with_gil([&] { (*callback)(dataset, commit_record(report)); });
      };
    }
    const std::shared_ptr<Communicator> communicator = communicator_of(ranks);
    for (const nb::handle field : fields) setup.fields.push_back(field_of(field));
    agree();
    without_gil([&] { writer_.emplace(path, setup, communicator); });
  }

  ~OpenWriter() {
    without_gil([&] { writer_.reset(); });
  }
  OpenWriter(const OpenWriter&) = delete;
  OpenWriter& operator=(const OpenWriter&) = delete;

  void add_field(const nb::dict& field, const nb::object& agree) {
    const Field added = field_of(field);
    agree();
    without_gil([&] { writer_->add_field(added); });
  }

  nb::list steps() const { return list_of(writer_->steps(), entry_record); }
  std::map<std::string, std::string> options() const { return texts_of(writer_->options()); }

  Step begin_step(std::int64_t number, std::optional<double> time, bool overwrite,
                  const std::map<std::string, std::string>& attributes, const std::optional<Settings>& resolution,
                  const std::map<std::string, Settings>& field_resolutions, bool partial, const nb::object& agree) {
    StepSetup setup{.time = time, .overwrite = overwrite, .attributes = attributes, .partial = partial};
    if (resolution) setup.resolution = resolution_of(*resolution);
    for (const auto& [field, settings] : field_resolutions) setup.field_resolutions[field] = resolution_of(settings);
    agree();
    return without_gil([&] { return writer_->begin_step(number, setup); });
  }

  std::vector<std::int64_t> remove_steps(std::int64_t first, std::int64_t last, std::int64_t stride,
                                         const nb::object& agree) {
    agree();
    return without_gil([&] { return writer_->remove_steps(first, last, stride); });
  }

  nb::list wait() {
    return list_of(without_gil([&] { return writer_->wait(); }), commit_record);
  }

  void finish_pending() {
    without_gil([&] { writer_->finish_pending(); });
  }

  nb::list close() {
    return list_of(without_gil([&] { return writer_->close(); }), commit_record);
  }

 private:
  std::optional<Writer> writer_;
};

void put(Step& step, const std::string& field, const std::array<Index3, 2>& box, const nb::object& array,
         std::optional<int> refinement) {
  step.put_array(field, {box[0], box[1]}, readable(array), refinement);
}

std::vector<std::int64_t> merge(const std::string& path, const nb::object& ranks, const nb::object& agree) {
  const std::shared_ptr<Communicator> communicator = communicator_of(ranks);
  agree();
  return without_gil([&] { return merge_steps(path, *communicator); });
}

}  // namespace

void bind_writing(nb::module_& module) {
  const auto fail = [](Step& step, int code, const std::string& message) {
    step.fail({static_cast<ErrorCode>(code), message});
  };
  nb::class_<Step>(module, "Step")
      .def("put", put, "field"_a, "box"_a, "array"_a, "refinement"_a.none())
      .def("fail", fail)
      .def("commit", [](Step& step) { return commit_record(without_gil([&] { return step.commit(); })); });

  nb::class_<OpenWriter>(module, "Writer")
      .def(nb::init<const std::string&, const Index3&, const nb::list&, const nb::dict&, OnExisting, const Settings&,
                    const std::vector<Index3>&, const std::string&, const std::vector<std::string>&, const nb::object&,
                    const nb::object&, const nb::object&>(),
           "path"_a, "size"_a, "fields"_a, "geometry"_a, "existing"_a, "options"_a, "refinement_ratios"_a, "config"_a,
           "overrides"_a, "on_commit"_a.none(), "ranks"_a.none(), "agree"_a)
      .def("add_field", &OpenWriter::add_field)
      .def("steps", &OpenWriter::steps)
      .def("options", &OpenWriter::options)
      .def("begin_step", &OpenWriter::begin_step, "number"_a, "time"_a.none(), "overwrite"_a, "attributes"_a,
           "resolution"_a.none(), "field_resolutions"_a, "partial"_a, "agree"_a, nb::keep_alive<0, 1>())
      .def("remove_steps", &OpenWriter::remove_steps)
      .def("wait", &OpenWriter::wait)
      .def("finish_pending", &OpenWriter::finish_pending)
      .def("close", &OpenWriter::close);

  const auto remove = [](const std::string& path, std::int64_t first, std::int64_t last, std::int64_t stride) {
    return remove_steps(path, first, last, stride);
  };
  const auto configured = [](const std::string& path, const Settings& options, const std::string& config,
                             const std::vector<std::string>& overrides) {
    return texts_of(configured_options(path, options_of(options), config, overrides));
  };
  module.def("is_rotated", [](const nb::dict& geometry) { return geometry_of(geometry).is_rotated(); });
  module.def("configured_options", configured, WithoutGil());
  module.def("remove_steps", remove, WithoutGil());
  module.def("merge_steps", merge, "path"_a, "ranks"_a.none(), "agree"_a);
}

}  // namespace idx::python
