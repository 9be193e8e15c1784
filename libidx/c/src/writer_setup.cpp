// The local calls that describe a dataset.

#include <algorithm>

#include "report.hpp"
#include "writer.hpp"

using namespace idx;
using namespace idx::c;

namespace {

OnExisting existing_from(int existing) {
  switch (existing) {
    case IDX_EXISTING_ERROR: return OnExisting::error;
    case IDX_EXISTING_APPEND: return OnExisting::append;
    case IDX_EXISTING_REPLACE: return OnExisting::replace;
    default: refuse("existing is " + std::to_string(existing) + "; use IDX_EXISTING_ERROR, _APPEND or _REPLACE");
  }
}

Centring centring_from(int centring) {
  switch (centring) {
    case IDX_CENTRING_NODE: return Centring::node;
    case IDX_CENTRING_CELL: return Centring::cell;
    default: refuse("the centring is " + std::to_string(centring) + "; use IDX_CENTRING_NODE or IDX_CENTRING_CELL");
  }
}

void call_back(WriterState& state, idx_commit_callback callback, void* context, const std::string& path,
               const CommitReport& commit) {
  idx_report* report = nullptr;
  give_report(&report, {commit});
  state.calling_back = true;
  const int result = callback(path.c_str(), report, context);
  state.calling_back = false;
  end_handle(report);
  if (result != 0) throw Error(ErrorCode::internal, "it returned " + std::to_string(result));
}

}  // namespace

idx_writer* idx_writer_create(const char* path, const int64_t size[3], int existing) {
  idx_writer* writer = nullptr;
  if (guarded([&] { writer = static_cast<idx_writer*>(new_handle(std::make_shared<WriterState>())); }) != IDX_OK) {
    return nullptr;
  }
  describe(writer, [&](WriterState& state) {
    state.path = required(path, "the dataset's path");
    state.setup.size = index_from(size, "the grid's size");
    state.setup.existing = existing_from(existing);
  });
  return writer;
}

idx_status idx_writer_add_field(idx_writer* writer, const char* name, idx_type type, int components,
                                const char* units) {
  return describe(writer, [&](WriterState& state) {
    state.setup.fields.push_back(
        {required(name, "the field's name"), type_from(type), components, units != nullptr ? units : ""});
  });
}

idx_status idx_writer_set_geometry(idx_writer* writer, const double origin[3], const double spacing[3], int centring) {
  return describe(writer, [&](WriterState& state) {
    Geometry& geometry = state.unopened().geometry;
    geometry.centring = centring_from(centring);
    geometry.origin = origin != nullptr ? Vector3{origin[0], origin[1], origin[2]} : Geometry{}.origin;
    geometry.spacing = spacing != nullptr ? Vector3{spacing[0], spacing[1], spacing[2]} : Geometry{}.spacing;
  });
}

idx_status idx_writer_set_coordinates(idx_writer* writer, int axis, const double* lines, int64_t count) {
  return describe(writer, [&](WriterState& state) {
    check_index(axis, 3, "axis");
    if (count < 1) refuse("the list of coordinates is empty");
    required(lines, "the list of coordinates");
    state.unopened().geometry.coordinates[axis].assign(lines, lines + count);
  });
}

idx_status idx_writer_set_to_world(idx_writer* writer, const double matrix[12]) {
  return describe(writer, [&](WriterState& state) {
    required(matrix, "the matrix");
    std::copy_n(matrix, 12, state.unopened().geometry.to_world.emplace().begin());
  });
}

idx_status idx_writer_add_refinement(idx_writer* writer, const int64_t ratio[3]) {
  return describe(writer, [&](WriterState& state) {
    state.unopened().refinement_ratios.push_back(index_from(ratio, "the ratio"));
  });
}

idx_status idx_writer_set_option(idx_writer* writer, const char* key, const char* value) {
  return describe(writer, [&](WriterState& state) {
    state.unopened().options.set(required(key, "the option's key"), required(value, "the option's value"));
  });
}

idx_status idx_writer_set_config(idx_writer* writer, const char* path) {
  return describe(writer,
                  [&](WriterState& state) { state.unopened().config = required(path, "the configuration's path"); });
}

idx_status idx_writer_add_override(idx_writer* writer, const char* assignment) {
  return describe(writer, [&](WriterState& state) {
    state.unopened().overrides.emplace_back(required(assignment, "the override"));
  });
}

idx_status idx_writer_on_commit(idx_writer* writer, idx_commit_callback callback, void* context) {
  return describe(writer, [&](WriterState& state) {
    required(callback, "the callback");
    state.unopened().on_commit = [&state, callback, context](const std::string& path, const CommitReport& commit) {
      call_back(state, callback, context, path, commit);
    };
  });
}
