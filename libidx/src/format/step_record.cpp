#include "format/step_record.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "format/json.hpp"
#include "format/limits.hpp"

namespace idx {
namespace {

constexpr std::string_view kind = "record";
constexpr int most_page_digits = 16;
constexpr std::array<std::string_view, 3> index_names{"hybrid", "global", "local"};

Json box_to_json(const Box& box) { return Json::array({box.lo, box.hi}); }
Box box_from_json(const Json& json) { return {json.at(0).get<Index3>(), json.at(1).get<Index3>()}; }

Json totals_to_json(const Totals& totals) {
  return {{"min", real_to_json(totals.range.min)},
          {"max", real_to_json(totals.range.max)},
          {"sum", real_to_json(totals.sum)},
          {"nans", totals.nans},
          {"infinities", totals.infinities}};
}

Totals totals_from_json(const Json& json) {
  return {.range = {real_from_json(json.at("min")), real_from_json(json.at("max"))},
          .sum = real_from_json(json.at("sum")),
          .nans = json.at("nans").get<std::uint64_t>(),
          .infinities = json.at("infinities").get<std::uint64_t>()};
}

Json field_record_to_json(const FieldRecord& record) {
  Json json = field_to_json(record.field);
  json["index"] = record.index;
  if (record.tolerance > 0) json["tolerance"] = record.tolerance;
  if (record.error > 0) json["error"] = real_to_json(record.error);
  if (record.partial) json["partial"] = true;
  for (const Coverage& part : record.stored)
    json["stored"].push_back({{"box", box_to_json(part.box)}, {"level", part.level}});
  for (const Totals& totals : record.channels) json["totals"].push_back(totals_to_json(totals));
  json["ranges"] = {{"offset", record.pyramid.offset},
                    {"size", record.pyramid.size},
                    {"checksum", hex_text(record.pyramid.checksum)}};
  return json;
}

FieldRecord field_record_from_json(const Json& json) {
  FieldRecord record{.index = json.at("index").get<int>(), .field = field_from_json(json)};
  record.partial = json.value("partial", false);
  for (const Json& part : json.at("stored")) {
    record.stored.push_back({box_from_json(part.at("box")), part.at("level").get<int>()});
  }
  for (int i = 0; i < channel_count(record.field); ++i)
    record.channels.push_back(totals_from_json(json.at("totals").at(i)));
  record.tolerance = json.value("tolerance", 0.0);
  if (json.contains("error")) record.error = real_from_json(json.at("error"));
  const Json& ranges = json.at("ranges");
  record.pyramid = {.offset = ranges.at("offset").get<std::uint64_t>(),
                    .size = ranges.at("size").get<std::uint64_t>(),
                    .checksum = id_from_json(ranges.at("checksum"))};
  return record;
}

Json partitions_to_json(const StepRecord& record) {
  return {{"digits", record.partitioning.digits},
          {"index", index_names.at(static_cast<std::size_t>(record.partitioning.index))},
          {"merged", record.step.merged},
          {"unmerged_bytes", record.unmerged_bytes}};
}

void partitions_from_json(const Json& json, StepRecord& record) {
  const int digits = json.at("digits").get<int>();
  const auto index = std::ranges::find(index_names, json.at("index").get<std::string>()) - index_names.begin();
  if (digits < 1 ||
      digits > std::min(log2_down(limits::partitions), record.bits.finest_level() - record.bits_per_block) ||
      index == std::ssize(index_names)) {
    throw Error(ErrorCode::damaged, "its partitions are impossible");
  }
  record.partitioning = {digits, static_cast<PartitionIndex>(index)};
  record.pyramid.partition_depth = digits;
  json.at("merged").get_to(record.step.merged);
  json.at("unmerged_bytes").get_to(record.unmerged_bytes);
}

StepRecord record_from_json(const Json& json) {
  StepRecord record;
  json.at("step").get_to(record.step.number);
  record.step.generation = id_from_json(json.at("generation"));
  if (json.contains("time")) record.step.time = json.at("time").get<double>();
  record.box = box_from_json(json.at("box"));
  record.bits = Template(json.at("template").get<std::string>());
  json.at("bits_per_block").get_to(record.bits_per_block);
  json.at("blocks_per_file").get_to(record.blocks_per_file);
  record.rate = json.value("rate", 0.0);
  json.at("attributes").get_to(record.attributes);
  json.at("stored_bytes").get_to(record.stored_bytes);
  if (json.contains("partitions")) partitions_from_json(json.at("partitions"), record);
  json.at("cell_depth").get_to(record.pyramid.cell_depth);
  json.at("page_digits").get_to(record.pyramid.page_digits);
  if (record.pyramid.cell_depth < record.pyramid.partition_depth ||
      record.pyramid.cell_depth > record.bits.finest_level() || record.pyramid.page_digits < 1 ||
      record.pyramid.page_digits > most_page_digits) {
    throw Error(ErrorCode::damaged, "its range pyramid has an impossible shape");
  }
  for (const Json& field : json.at("fields")) record.fields.push_back(field_record_from_json(field));
  return record;
}

}  // namespace

const FieldRecord* StepRecord::field(int index) const {
  const auto found = std::ranges::find(fields, index, &FieldRecord::index);
  return found == fields.end() ? nullptr : &*found;
}

bool is_stored(const FieldRecord& field, const Lattice& samples, int level) {
  return std::ranges::any_of(
      field.stored, [&](const Coverage& part) { return level <= part.level && !intersect(samples, part.box).empty(); });
}

std::string record_text(const StepRecord& record) {
  Json json{{"step", record.step.number},
            {"generation", hex_text(record.step.generation)},
            {"box", box_to_json(record.box)},
            {"template", record.bits.text()},
            {"bits_per_block", record.bits_per_block},
            {"blocks_per_file", record.blocks_per_file},
            {"attributes", record.attributes},
            {"stored_bytes", record.stored_bytes},
            {"cell_depth", record.pyramid.cell_depth},
            {"page_digits", record.pyramid.page_digits},
            {"fields", Json::array()}};
  if (record.partitioning.digits > 0) json["partitions"] = partitions_to_json(record);
  if (record.rate > 0) json["rate"] = record.rate;
  if (record.step.time) json["time"] = *record.step.time;
  for (const FieldRecord& field : record.fields) json["fields"].push_back(field_record_to_json(field));
  return sealed_text(kind, json);
}

StepRecord parse_record(std::string_view text) {
  StepRecord record;
  read_sealed(kind, text, [&](const Json& json) { record = record_from_json(json); });
  return record;
}

void check_agreement(const StepRecord& record, const Header& header) {
  if (record.box != header.box || record.bits != header.bits || record.bits_per_block != header.bits_per_block ||
      record.blocks_per_file != header.blocks_per_file || record.rate != header.rate) {
    throw Error(ErrorCode::damaged,
                "the header's box, template, block sizes or rate are not those that it was written with");
  }
  for (const FieldRecord& stored : record.fields) {
    if (stored.index >= 0 && stored.index < std::ssize(header.fields)) {
      const Field& field = header.fields[stored.index].field;
      if (field.name == stored.field.name && field.type == stored.field.type &&
          field.components == stored.field.components &&
          (stored.tolerance == 0 || stored.tolerance == header.fields[stored.index].tolerance)) {
        continue;
      }
    }
    throw Error(ErrorCode::damaged,
                "the header does not have field " + in_quotes(stored.field.name) + " as it was written");
  }
}

void check_utf8(const std::string& text) { json_text(text); }

}  // namespace idx
