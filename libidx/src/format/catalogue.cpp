#include "format/catalogue.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "format/json.hpp"
#include "format/limits.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

constexpr std::string_view kind = "catalogue";
constexpr const char* unmerged_mark = "unmerged";
constexpr std::size_t stamp_bytes = 64;

Catalogue catalogue_from_json(const Json& json) {
  Catalogue catalogue{.dataset_id = id_from_json(json.at("id"))};
  if (json.contains("replaces")) catalogue.replaced_id = id_from_json(json.at("replaces"));
  for (const Json& row : json.at("steps")) {
    StepEntry entry{.number = row.at(0).get<std::int64_t>(), .generation = id_from_json(row.at(1))};
    if (!row.at(2).is_null()) entry.time = row.at(2).get<double>();
    entry.merged = row.size() < 4 || row.at(3) != unmerged_mark;
    if (!catalogue.steps.empty() && entry.number <= catalogue.steps.back().number) {
      throw Error(ErrorCode::damaged, "its steps are out of order");
    }
    catalogue.steps.push_back(entry);
  }
  return catalogue;
}

}  // namespace

const StepEntry* find_step(const std::vector<StepEntry>& steps, std::int64_t number) {
  const auto found = std::ranges::lower_bound(steps, number, {}, &StepEntry::number);
  return found != steps.end() && found->number == number ? &*found : nullptr;
}

std::string catalogue_text(const Catalogue& catalogue) {
  Json steps = Json::array();
  for (const StepEntry& entry : catalogue.steps) {
    steps.push_back(Json::array({entry.number, hex_text(entry.generation), entry.time ? Json(*entry.time) : Json()}));
    if (!entry.merged) steps.back().push_back(unmerged_mark);
  }
  Json json{{"id", hex_text(catalogue.dataset_id)}, {"steps", std::move(steps)}};
  if (catalogue.replaced_id != 0) json["replaces"] = hex_text(catalogue.replaced_id);
  return sealed_text(kind, json);
}

Catalogue read_catalogue(Storage& storage, const std::string& path) {
  const auto file = open_if_present(storage, path);
  if (!file) throw Error(ErrorCode::damaged, "the catalogue " + path + " is missing");
  Catalogue catalogue;
  try {
    read_sealed(kind, read_text(*file, limits::document_bytes),
                [&](const Json& json) { catalogue = catalogue_from_json(json); });
  } catch (const Error& error) {
    throw error.in("the catalogue " + path + " cannot be used");
  }
  return catalogue;
}

bool is_superseded(Storage& storage, const std::string& path, const StepEntry& step) {
  try {
    const Catalogue catalogue = read_catalogue(storage, path);
    const StepEntry* listed = find_step(catalogue.steps, step.number);
    return listed == nullptr || (listed->generation != step.generation && listed->generation != unknown_generation);
  } catch (const Error& error) {
    // A writer mends the catalogue before it changes any step.
    if (error.code() != ErrorCode::damaged) throw;
    return false;
  }
}

std::string catalogue_stamp(Storage& storage, const std::string& path) {
  const auto file = open_if_present(storage, path);
  if (!file) return "";
  std::string stamp(stamp_bytes, '\0');
  stamp.resize(read_fully(*file, 0, std::as_writable_bytes(std::span(stamp))));
  return stamp;
}

}  // namespace idx
