#include "subcommands/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "command/output.hpp"

namespace idx::command {
namespace {

using Json = nlohmann::ordered_json;

/// JSON has no such numbers. Python's float() and JavaScript's Number() read these strings.
template <class Number>
Json number(Number value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return value;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// ASCII only, so that it is safe on a terminal.
std::string text_of(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n"; }

Json value_json(const ExactValue& value) {
  return std::visit([](auto held) { return number(held); }, value);
}

Json sample_json(const Field& field, const std::byte* sample) {
  Json values = Json::array();
  for (int i = 0; i < field.components; ++i) values.push_back(value_json(exact_value(field, sample, i)));
  return field.components == 1 ? values.front() : values;
}

Json time_json(const StepEntry& step) { return step.time ? number(*step.time) : Json(); }

Json totals_json(const Totals& totals) {
  const bool empty = totals.range.empty();
  return {{"min", empty ? Json() : number(totals.range.min)},
          {"max", empty ? Json() : number(totals.range.max)},
          {"sum", number(totals.sum)},
          {"nans", totals.nans},
          {"infinities", totals.infinities}};
}

Json range_json(const FieldSummary& summary) {
  Json json = totals_json(summary.value_or_magnitude);
  json["estimated"] = summary.estimated;
  json["components"] = Json::array();
  for (const Totals& totals : summary.components) json["components"].push_back(totals_json(totals));
  return json;
}

Json fields_json(const Survey& survey) {
  Json fields = Json::array();
  for (const Field& field : survey.description.fields) {
    const FieldSummary* summary = survey.shown ? survey.shown->field(field.name) : nullptr;
    fields.push_back({{"name", field.name},
                      {"type", to_string(field.type)},
                      {"components", field.components},
                      {"units", field.units},
                      {"range", summary != nullptr ? range_json(*summary) : Json()},
                      {"error", summary != nullptr ? number(summary->error) : Json()},
                      {"reduced", summary != nullptr ? Json(summary->reduced) : Json()},
                      {"level_shares",
                       summary != nullptr && !summary->level_shares.empty() ? Json(summary->level_shares) : Json()}});
  }
  return fields;
}

Json steps_json(const Survey& survey) {
  Json steps = Json::array();
  for (const StepEntry& step : survey.description.steps) {
    const auto found = survey.checks.find(step.number);
    const StepCheck* check = found == survey.checks.end() ? nullptr : &found->second;
    steps.push_back({{"step", step.number},
                     {"time", time_json(step)},
                     {"state", check != nullptr ? state_text(check->state) : "unchecked"},
                     {"merged", step.merged},
                     {"problem", check != nullptr ? check->problem : ""},
                     {"stored_bytes", check != nullptr ? or_null(check->stored_bytes) : Json()}});
  }
  return steps;
}

}  // namespace

std::string survey_json(const Survey& survey) {
  const Description& description = survey.description;
  const Geometry& geometry = description.geometry;
  const auto& [lo, hi] = description.box;
  return text_of({{"size", description.box.size()},
                  {"box", {lo[0], lo[1], lo[2], hi[0], hi[1], hi[2]}},
                  {"origin", geometry.origin},
                  {"spacing", geometry.spacing},
                  {"coordinates", geometry.coordinates},
                  {"centring", geometry.centring == Centring::cell ? "cell" : "node"},
                  {"to_world", or_null(geometry.to_world)},
                  {"template", description.bits.text()},
                  {"finest_level", description.bits.finest_level()},
                  {"bits_per_block", description.bits_per_block},
                  {"blocks_per_file", description.blocks_per_file},
                  {"refinement_ratios", description.refinement_ratios},
                  {"rate", description.rate > 0 ? Json(description.rate) : Json()},
                  {"format_version", description.format_version},
                  {"openvisus_readable", description.openvisus_obstacle.empty()},
                  {"openvisus_obstacle", description.openvisus_obstacle},
                  {"stored_bytes", or_null(survey.stored_bytes)},
                  {"all_steps_checked", survey.complete()},
                  {"range_step", survey.shown ? Json(survey.shown->step.number) : Json()},
                  {"attributes", survey.shown ? Json(survey.shown->attributes) : Json::object()},
                  {"fields", fields_json(survey)},
                  {"steps", steps_json(survey)}});
}

std::string matches_json(const std::vector<Match>& matches) {
  Json list = Json::array();
  for (const Match& match : matches) {
    list.push_back({{"step", match.step}, {"position", match.position}, {"value", value_json(match.value)}});
  }
  return text_of(list);
}

std::string probe_json(const ProbeResult& result, const std::vector<Index3>& points) {
  const Field& field = result.field;
  Json list = Json::array();
  for (const ProbedStep& step : result.steps) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      const bool known = step.states[i] <= SampleState::coarser;
      list.push_back({{"step", step.step.number},
                      {"time", time_json(step.step)},
                      {"position", points[i]},
                      {"value", known ? sample_json(field, &step.data[i * field.sample_bytes()]) : Json()},
                      {"state", state_text(step.states[i])}});
    }
  }
  return text_of(list);
}

std::string histogram_json(const Histogram& histogram) {
  return text_of({{"edges", histogram.edges},
                  {"counts", histogram.counts},
                  {"below", histogram.below},
                  {"above", histogram.above},
                  {"nans", histogram.nans},
                  {"missing", histogram.missing},
                  {"stride", histogram.samples.stride}});
}

std::string change_json(const std::string& change, const StepEntry& step) {
  return text_of({{"change", change}, {"step", step.number}, {"time", time_json(step)}});
}

}  // namespace idx::command
