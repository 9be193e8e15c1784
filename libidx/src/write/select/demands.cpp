#include "write/select/demands.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/checks.hpp"
#include "core/text.hpp"

namespace idx {
namespace {

const Resolution& usual_resolution(const Options& options, const StepSetup& setup) {
  return setup.resolution ? *setup.resolution : options.resolution;
}

void check_drop_levels(int drop_levels) {
  if (drop_levels < 0) refuse("drop_levels cannot be " + std::to_string(drop_levels) + "; use 0 for full resolution");
}

void check_declared(const Header& header, const std::string& name) {
  if (header.field_index(name) < 0)
    refuse("a resolution names the field " + in_quotes(name) + ", which was not declared");
}

void check_resolution(const Header& header, const Resolution& resolution, bool partial) {
  check_drop_levels(resolution.drop_levels);
  for (const Region& region : resolution.regions) {
    check_drop_levels(region.drop_levels);
    if (intersect(region.box, header.box).empty())
      refuse("the region " + to_string(region.box) + " holds no sample of the grid, " + to_string(header.box));
  }
  for (const ValueRule& rule : resolution.rules) {
    check_drop_levels(rule.drop_levels);
    if (rule.values.empty()) refuse("a value rule's range is empty; give its min and its max, which may be infinite");
    if (!rule.field.empty()) check_declared(header, rule.field);
  }
  if (partial && resolution != Resolution{.drop_levels = resolution.drop_levels})
    refuse("a partial step can drop levels, but cannot have regions, value rules or a quota; put only what you want");
}

void check_rule(const Header& header, const ValueRule& rule, int own_field, const std::vector<int>& fields) {
  const int index = rule.field.empty() ? own_field : header.field_index(rule.field);
  const Field& field = header.fields[index].field;
  if (!std::ranges::binary_search(fields, index))
    refuse("a value rule looks at the field " + in_quotes(field.name) + ", which no rank put into the step");
  if (rule.component < value_or_magnitude || rule.component >= field.components) {
    refuse("a value rule looks at component " + std::to_string(rule.component) + " of the field " +
           in_quotes(field.name) + ", which has " + std::to_string(field.components));
  }
}

void describe(Bytes& bytes, const Resolution& resolution) {
  const auto add = [&](const auto&... values) { (append(bytes, values), ...); };
  add(resolution.drop_levels, resolution.quota, resolution.regions.size(), resolution.rules.size());
  for (const Region& region : resolution.regions) add(region.box, region.drop_levels);
  for (const ValueRule& rule : resolution.rules) {
    add(rule.values, rule.drop_levels, rule.component);
    append_list(bytes, rule.field);
  }
}

}  // namespace

void check_resolutions(const Header& header, const Options& options, const StepSetup& setup) {
  if (setup.partial && !header.refinement_ratios.empty())
    refuse("a step of AMR data cannot be partial; let level 0 cover the grid, or write one dataset for each level");
  check_resolution(header, usual_resolution(options, setup), setup.partial);
  for (const auto& [name, resolution] : setup.field_resolutions) {
    check_declared(header, name);
    check_resolution(header, resolution, setup.partial);
  }
}

Bytes describe_resolutions(const Options& options, const StepSetup& setup) {
  Bytes bytes;
  append(bytes, setup.partial);
  describe(bytes, usual_resolution(options, setup));
  for (const auto& [name, resolution] : setup.field_resolutions) {
    append_list(bytes, name);
    describe(bytes, resolution);
  }
  return bytes;
}

std::vector<Demand> demands_of(const Header& header, const Options& options, const StepSetup& setup,
                               const std::vector<int>& fields) {
  std::vector<Demand> demands{{.resolution = usual_resolution(options, setup)}};
  for (const int field : fields) {
    const auto own = setup.field_resolutions.find(header.fields[field].field.name);
    Demand& demand = own == setup.field_resolutions.end() ? demands.front() : demands.emplace_back(Demand{own->second});
    demand.fields.push_back(field);
    for (const ValueRule& rule : demand.resolution.rules) check_rule(header, rule, field, fields);
  }
  std::erase_if(demands, [](const Demand& demand) { return demand.fields.empty(); });
  const auto keeps_all = [](const Demand& demand) {
    return demand.resolution.drop_levels == 0 && demand.resolution.quota == 0;
  };
  if (!setup.partial && header.refinement_ratios.empty() && std::ranges::all_of(demands, keeps_all)) return {};
  return demands;
}

void check_partial_patches(const std::vector<Patch>& own, const Header& header, const Job& job) {
  for (const Demand& demand : job.demands) {
    const Index3 stride = header.bits.stride(level_after_dropping(header.bits, demand.resolution.drop_levels));
    for (const Patch& patch : own) {
      if (lattice_in(patch.box, stride).first == patch.box.lo ||
          !std::ranges::binary_search(demand.fields, patch.field))
        continue;
      refuse("drop_levels=" + std::to_string(demand.resolution.drop_levels) + " leaves multiples of " +
             to_string(stride) + ", and the patch " + to_string(patch.box) +
             " of this partial step starts between them; drop fewer levels");
    }
  }
}

int level_after_dropping(const Template& bits, int drop_levels) {
  return std::max(0, bits.finest_level() - drop_levels);
}

}  // namespace idx
