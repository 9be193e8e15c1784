// The local calls that describe a step.

#include "arrays.hpp"
#include "writer.hpp"

using namespace idx;
using namespace idx::c;

namespace {

/// Runs `work` with the step and the field's name, which any mistake then gives.
template <class Work>
idx_status describe_put(idx_writer* writer, const char* field, const Work& work) {
  return describe(writer, [&](WriterState& state) {
    const std::string name = required(field, "the field's name");
    StepDraft& step = state.begun();
    try {
      work(step, name);
    } catch (...) {
      throw current_error().in("step " + std::to_string(step.number) + ": field '" + name + "'");
    }
  });
}

void put_bytes(StepDraft& draft, const std::string& field, int refinement, const Box& box, ScalarType type,
               std::span<const std::byte> bytes, const MemoryLayout& layout, const Copy& copy) {
  draft.puts.emplace_back([=, owner = copy](Step& step) {
    if (refinement == IDX_FINEST) {
      step.put_bytes(field, box, type, bytes, layout);
    } else {
      step.put_bytes(field, refinement, box, type, bytes, layout);
    }
  });
}

}  // namespace

idx_status idx_writer_begin_step(idx_writer* writer, int64_t number, int flags) {
  return guarded([&] {
    const std::shared_ptr<WriterState> state = find_writer(writer);
    state->mistake.watch([&] { state->opened(); });
    const std::optional<StepDraft> dropped = std::exchange(
        state->step,
        StepDraft{number, {.overwrite = (flags & IDX_OVERWRITE) != 0, .partial = (flags & IDX_PARTIAL) != 0}});
    state->step->mistake.watch([&] {
      if (dropped) refuse("step " + std::to_string(dropped->number) + " was neither committed nor discarded");
      check_flags(flags, IDX_OVERWRITE | IDX_PARTIAL);
    });
  });
}

idx_status idx_writer_set_time(idx_writer* writer, double time) {
  return describe(writer, [&](WriterState& state) { state.begun().setup.time = time; });
}

idx_status idx_writer_set_attribute(idx_writer* writer, const char* name, const char* value) {
  return describe(writer, [&](WriterState& state) {
    state.begun().setup.attributes[required(name, "the attribute's name")] = required(value, "the attribute's value");
  });
}

idx_status idx_writer_set_resolution(idx_writer* writer, const char* field, const char* key, const char* value) {
  return describe(writer, [&](WriterState& state) {
    StepSetup& setup = state.begun().setup;
    if (field == nullptr && !setup.resolution) setup.resolution = Resolution{};
    Resolution& resolution = field != nullptr ? setup.field_resolutions[field] : *setup.resolution;
    // The table of options parses the value, and what it changes tells whether the key is one of a resolution.
    const Options& in_force = state.opened().options();
    Options options = in_force;
    options.resolution = resolution;
    options.set(required(key, "the resolution's key"), required(value, "the resolution's value"));
    resolution = std::exchange(options.resolution, in_force.resolution);
    if (options != in_force) {
      refuse("the option " + std::string(key) + " is no part of a resolution; set it before opening the writer");
    }
  });
}

idx_status idx_writer_put(idx_writer* writer, const char* field, const int64_t box[6], idx_type type,
                          const void* values, int64_t length, const int64_t ghosts[6], int flags) {
  return idx_writer_put_refined(writer, field, IDX_FINEST, box, type, values, length, ghosts, flags);
}

idx_status idx_writer_put_refined(idx_writer* writer, const char* field, int refinement, const int64_t box[6],
                                  idx_type type, const void* values, int64_t length, const int64_t ghosts[6],
                                  int flags) {
  return describe_put(writer, field, [&](StepDraft& draft, const std::string& name) {
    check_flags(flags, IDX_SEPARATE_COMPONENTS | IDX_Z_FASTEST | IDX_COPY);
    std::span bytes(static_cast<const std::byte*>(values), byte_count(values, length, type_from(type)));
    const Copy copy = (flags & IDX_COPY) != 0 ? detach(bytes) : nullptr;
    put_bytes(draft, name, refinement, box_from(box), type_from(type), bytes, layout_from(ghosts, flags), copy);
  });
}

idx_status idx_writer_put_array(idx_writer* writer, const char* field, int refinement, const int64_t box[6],
                                idx_type type, const void* first, int dimensions, const int64_t* extents,
                                const int64_t* strides, const int64_t ghosts[6], int flags) {
  return describe_put(writer, field, [&](StepDraft& draft, const std::string& name) {
    check_flags(flags, IDX_SEPARATE_COMPONENTS | IDX_COPY);
    const Box patch = box_from(box);
    // An empty patch has no shape to match, but its field, its type and its corners are still checked.
    if (patch.empty()) return put_bytes(draft, name, refinement, patch, type_from(type), {}, {}, nullptr);
    auto array = array_from(static_cast<const std::byte*>(first), type_from(type), {dimensions, extents, strides},
                            patch.size(), layout_from(ghosts, flags));
    const Copy copy = (flags & IDX_COPY) != 0 ? detach(array) : nullptr;
    const auto level = refinement == IDX_FINEST ? std::nullopt : std::optional(refinement);
    draft.puts.emplace_back([=, owner = copy](Step& step) { step.put_array(name, patch, array, level); });
  });
}

idx_status idx_writer_fail(idx_writer* writer, const char* message) {
  return describe(writer, [&](WriterState& /*state*/) { refuse(required(message, "the message")); });
}

idx_status idx_writer_discard_step(idx_writer* writer) {
  return guarded([&] { find_writer(writer)->step.reset(); });
}
