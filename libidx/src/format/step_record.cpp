#include "format/step_record.hpp"

#include <algorithm>
#include <array>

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

/// A box as six numbers, its lower corner and its size, which change little from one box to the next.
std::array<std::uint64_t, 6> numbers_of(const Box& box) {
  std::array<std::uint64_t, 6> numbers{};
  std::ranges::copy(box.size(), std::ranges::copy(box.lo, numbers.begin()).out);
  return numbers;
}

/// A run of boxes on one level is a single list of those changes.
Json stored_to_json(const std::vector<Coverage>& stored) {
  Json json = Json::array();
  for (auto first = stored.begin(), end = first; first != stored.end(); first = end) {
    end = std::find_if(first, stored.end(), [&](const Coverage& part) { return part.level != first->level; });
    std::vector<std::int64_t> changes;
    std::array<std::uint64_t, 6> before{};
    for (const Coverage& part : std::span(first, end)) {
      const auto numbers = numbers_of(part.box);
      for (int i = 0; i < 6; ++i) changes.push_back(static_cast<std::int64_t>(numbers[i] - before[i]));
      before = numbers;
    }
    json.push_back(end - first == 1 ? Json{{"box", box_to_json(first->box)}} : Json{{"boxes", changes}});
    json.back()["level"] = first->level;
  }
  return json;
}

std::vector<Coverage> stored_from_json(const Json& json, const StepRecord& record) {
  std::vector<Coverage> stored;
  for (const Json& run : json) {
    const int level = run.at("level").get<int>();
    if (run.contains("box")) stored.push_back({box_from_json(run.at("box")), level});
    const auto changes = run.value("boxes", std::vector<std::int64_t>{});
    if (changes.size() % 6 != 0) throw Error(ErrorCode::damaged, "a list of its boxes is cut short");
    std::array<std::uint64_t, 6> numbers{};
    for (auto change = changes.begin(); change != changes.end();) {
      for (std::uint64_t& number : numbers) number += *change++;
      Box& box = stored.emplace_back(Coverage{{}, level}).box;
      for (int axis = 0; axis < 3; ++axis) {
        box.lo[axis] = static_cast<std::int64_t>(numbers[axis]);
        box.hi[axis] = static_cast<std::int64_t>(numbers[axis] + numbers[axis + 3]);
      }
    }
  }
  const auto is_possible = [&](const Coverage& part) {
    return !part.box.empty() && record.box.contains(part.box) && part.level >= 0 &&
           part.level <= record.bits.finest_level();
  };
  if (!std::ranges::all_of(stored, is_possible)) throw Error(ErrorCode::damaged, "it lists an impossible box or level");
  return stored;
}

/// `record` has the fields before this one, whose boxes it may refer to.
void read_stored(const Json& json, const StepRecord& record, FieldRecord& field) {
  if (json.is_array()) {
    field.stored = stored_from_json(json, record);
    field.blocks = std::make_shared<StoredBlocks>(Blocking(record.bits, record.bits_per_block), record.box, 0,
                                                  field.stored, field.partial);
    return;
  }
  const FieldRecord* same = record.field(json.get<int>());
  if (same == nullptr) throw Error(ErrorCode::damaged, "it refers to the boxes of a field that it does not have");
  field.stored = same->stored;
  field.blocks = same->blocks;
}

Json field_record_to_json(const FieldRecord& record, const std::vector<FieldRecord>& all) {
  Json json = field_to_json(record.field);
  json["index"] = record.index;
  if (record.tolerance > 0) json["tolerance"] = record.tolerance;
  if (record.error > 0) json["error"] = real_to_json(record.error);
  if (record.partial) json["partial"] = true;
  if (record.reduced) json["reduced"] = true;
  const FieldRecord& first_alike = *std::ranges::find(all, record.stored, &FieldRecord::stored);
  json["stored"] = &first_alike == &record ? stored_to_json(record.stored) : Json(first_alike.index);
  for (const Totals& totals : record.channels) json["totals"].push_back(totals_to_json(totals));
  json["ranges"] = {{"offset", record.pyramid.offset},
                    {"size", record.pyramid.size},
                    {"checksum", hex_text(record.pyramid.checksum)}};
  return json;
}

FieldRecord field_record_from_json(const Json& json, const StepRecord& step) {
  FieldRecord record{.index = json.at("index").get<int>(), .field = field_from_json(json)};
  record.partial = json.value("partial", false);
  record.reduced = json.value("reduced", false);
  read_stored(json.at("stored"), step, record);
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
  if (record.bits_per_block < 0 || record.box.lo != Index3{} || !Box{{}, record.bits.extent()}.contains(record.box))
    throw Error(ErrorCode::damaged, "its box or its blocks do not fit its template");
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
  for (const Json& field : json.at("fields")) record.fields.push_back(field_record_from_json(field, record));
  return record;
}

}  // namespace

const FieldRecord* StepRecord::field(int index) const {
  const auto found = std::ranges::find(fields, index, &FieldRecord::index);
  return found == fields.end() ? nullptr : &*found;
}

std::vector<std::vector<int>> StepRecord::field_groups() const {
  std::vector<std::vector<int>> groups;
  std::map<const StoredBlocks*, std::size_t> places;
  for (const FieldRecord& record : fields) {
    const auto [place, is_new] = places.try_emplace(record.blocks.get(), groups.size());
    (is_new ? groups.emplace_back() : groups[place->second]).push_back(record.index);
  }
  return groups;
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
  for (const FieldRecord& field : record.fields) json["fields"].push_back(field_record_to_json(field, record.fields));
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
