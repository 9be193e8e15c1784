#include <array>
#include <iterator>

#include "calls.hpp"
#include "reader.hpp"

using namespace idx;
using namespace idx::c;

namespace {

template <class Work>
idx_status query(const idx_reader* reader, const Work& work) noexcept {
  return guarded([&] { work(find<ReaderState>(reader)->reader.description()); });
}

/// The step as it was when the reader was opened.
const StepSummary& summary_of(ReaderState& state, std::int64_t step) {
  if (const auto known = state.summaries.find(step); known != state.summaries.end()) return known->second;
  const Generation generation = state.reader.description().step(step).generation;
  StepSummary summary = state.reader.dataset().describe_step(step, "");
  const std::string name = "step " + std::to_string(step);
  if (generation != 0 && summary.step.generation != generation) {
    throw Error(ErrorCode::stale, name + " was replaced since the reader was opened; open it again");
  }
  try {
    summary.check_online();
  } catch (const Error& error) {
    throw error.in(name);
  }
  return state.summaries[step] = std::move(summary);
}

template <class Work>
idx_status query_step(const idx_reader* reader, std::int64_t step, const Work& work) noexcept {
  return guarded([&] { work(summary_of(*find<ReaderState>(reader), step)); });
}

}  // namespace

idx_status idx_reader_box(const idx_reader* reader, int64_t box[6]) {
  return query(reader, [&](const Description& dataset) {
    const auto& [lo, hi] = dataset.box;
    give_all(box, std::array{lo[0], lo[1], lo[2], hi[0], hi[1], hi[2]});
  });
}

idx_status idx_reader_geometry(const idx_reader* reader, double origin[3], double spacing[3], int* centring) {
  return query(reader, [&](const Description& dataset) {
    give_all(origin, dataset.geometry.origin);
    give_all(spacing, dataset.geometry.spacing);
    give(centring, dataset.geometry.centring == Centring::cell ? IDX_CENTRING_CELL : IDX_CENTRING_NODE);
  });
}

idx_status idx_reader_coordinates(const idx_reader* reader, int axis, const double** lines, int64_t* count) {
  return query(reader, [&](const Description& dataset) {
    check_index(axis, 3, "axis");
    give(lines, dataset.geometry.coordinates[axis].data());
    give(count, std::ssize(dataset.geometry.coordinates[axis]));
  });
}

idx_status idx_reader_to_world(const idx_reader* reader, double matrix[12]) {
  return query(reader, [&](const Description& dataset) {
    constexpr std::array<double, 12> identity{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
    give_all(matrix, dataset.geometry.to_world.value_or(identity));
  });
}

idx_status idx_reader_refinement_count(const idx_reader* reader, int64_t* count) {
  return query(reader, [&](const Description& dataset) { give(count, std::ssize(dataset.refinement_ratios)); });
}

idx_status idx_reader_refinement(const idx_reader* reader, int64_t index, int64_t ratio[3]) {
  return query(reader, [&](const Description& dataset) {
    give_all(ratio, at(dataset.refinement_ratios, index, "refinement ratio"));
  });
}

idx_status idx_reader_finest_level(const idx_reader* reader, int* level) {
  return query(reader, [&](const Description& dataset) { give(level, dataset.bits.finest_level()); });
}

idx_status idx_reader_level_stride(const idx_reader* reader, int level, int64_t stride[3]) {
  return query(reader, [&](const Description& dataset) { give_all(stride, dataset.bits.stride(level)); });
}

idx_status idx_reader_field_count(const idx_reader* reader, int64_t* count) {
  return query(reader, [&](const Description& dataset) { give(count, std::ssize(dataset.fields)); });
}

idx_status idx_reader_field(const idx_reader* reader, int64_t index, const char** name, idx_type* type, int* components,
                            const char** units) {
  return query(reader, [&](const Description& dataset) {
    const Field& field = at(dataset.fields, index, "field");
    give(name, field.name.c_str());
    give(type, type_for(field.type));
    give(components, field.components);
    give(units, field.units.c_str());
  });
}

idx_status idx_reader_step_count(const idx_reader* reader, int64_t* count) {
  return query(reader, [&](const Description& dataset) { give(count, std::ssize(dataset.steps)); });
}

idx_status idx_reader_step(const idx_reader* reader, int64_t index, int64_t* number, double* time) {
  return query(reader, [&](const Description& dataset) { give_step(dataset.steps, index, number, time); });
}

idx_status idx_reader_holds(const idx_reader* reader, int64_t step, const char* field, int* holds) {
  return query_step(reader, step, [&](const StepSummary& summary) {
    give(holds, summary.field(required(field, "the field's name")) != nullptr ? 1 : 0);
  });
}

idx_status idx_reader_attribute_count(const idx_reader* reader, int64_t step, int64_t* count) {
  return query_step(reader, step, [&](const StepSummary& summary) { give(count, std::ssize(summary.attributes)); });
}

idx_status idx_reader_attribute(const idx_reader* reader, int64_t step, int64_t index, const char** name,
                                const char** value) {
  return query_step(reader, step, [&](const StepSummary& summary) {
    check_index(index, std::ssize(summary.attributes), "attribute");
    const auto attribute = std::next(summary.attributes.begin(), index);
    give(name, attribute->first.c_str());
    give(value, attribute->second.c_str());
  });
}

idx_status idx_reader_find_attribute(const idx_reader* reader, int64_t step, const char* name, const char** value) {
  return query_step(reader, step, [&](const StepSummary& summary) {
    const auto attribute = summary.attributes.find(required(name, "the attribute's name"));
    if (attribute == summary.attributes.end()) {
      throw Error(ErrorCode::not_found, "step " + std::to_string(step) + " has no attribute '" + name + "'");
    }
    give(value, attribute->second.c_str());
  });
}
