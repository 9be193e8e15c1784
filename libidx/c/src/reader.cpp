#include "reader.hpp"

#include "arrays.hpp"
#include "calls.hpp"
#include "report.hpp"

using namespace idx;
using namespace idx::c;

namespace {

/// Runs a local call that describes work.
template <class Work>
idx_status describe(idx_reader* reader, const Work& work) noexcept {
  return guarded([&] {
    const std::shared_ptr<ReaderState> state = find<ReaderState>(reader);
    state->draft.mistake.watch([&] { work(*state); });
  });
}

Lattice samples_from(const std::int64_t* box, const std::int64_t* stride) {
  const Box bounds = box_from(box);
  Lattice samples{.first = bounds.lo};
  if (stride != nullptr) samples.stride = index_from(stride, "the stride");
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t size = bounds.size()[axis];
    if (size < 0) refuse("the box " + to_string(bounds) + " is reversed; give the lower corner first");
    if (samples.stride[axis] < 1) refuse("the stride " + to_string(samples.stride) + " must be positive");
    samples.count[axis] = size == 0 ? 0 : (size - 1) / samples.stride[axis] + 1;
  }
  return samples;
}

/// Adds the get that `make` gives for the field's name, which any mistake then gives.
template <class Make>
idx_status describe_get(idx_reader* reader, const char* field, const Make& make) {
  return describe(reader, [&](ReaderState& state) {
    const std::string name = required(field, "the field's name");
    try {
      state.draft.gets.push_back(make(name));
    } catch (...) {
      throw current_error().in("field '" + name + "'");
    }
  });
}

using Get = std::function<void(ParallelRead&)>;

template <class T>
T choose(const std::string& key, const std::string& value, std::initializer_list<std::pair<const char*, T>> choices) {
  std::string names;
  for (const auto& [name, choice] : choices) {
    if (value == name) return choice;
    names += (names.empty() ? "" : ", ") + std::string(name);
  }
  refuse("the option " + key + " cannot be '" + value + "'; choose one of " + names);
}

void set_option(ReadSetup& setup, const std::string& key, const std::string& value) {
  if (key == "missing") {
    setup.missing = choose<OnMissing>(key, value,
                                      {{"auto", OnMissing::automatic},
                                       {"error", OnMissing::error},
                                       {"fill", OnMissing::fill},
                                       {"coarser", OnMissing::coarser}});
  } else if (key == "damaged") {
    setup.damaged = choose<OnDamage>(key, value, {{"error", OnDamage::error}, {"fill", OnDamage::fill}});
  } else if (key == "allow_lossy") {
    setup.allow_lossy = choose<bool>(key, value, {{"on", true}, {"off", false}});
  } else if (key == "memory_limit") {
    setup.memory_limit = Options{}.set(key, value).memory_limit;
  } else {
    refuse("a reader has no option '" + key + "'; choose one of missing, damaged, allow_lossy, memory_limit");
  }
}

ReadReport perform(ReaderState& state, std::int64_t step) {
  ReadDraft draft = std::exchange(state.draft, {});
  ReadSetup setup = state.setup;
  state.ranks.agree([&] {
    draft.mistake.raise();
    // A restart may take several reads, and they must not mix two writings of the step.
    setup.generation = state.reader.description().step(step).generation;
  });
  ParallelRead read = state.reader.begin_read(step, setup);
  try {
    for (const Get& get : draft.gets) get(read);
  } catch (...) {
    read.fail(current_error());
  }
  return read.perform();
}

}  // namespace

void idx::c::open_reader(const char* path, const Ranks& ranks, idx_reader** handle) {
  ranks.agree([&] {
    required(path, "the dataset's path");
    required(handle, "the place for the reader");
  });
  *handle = static_cast<idx_reader*>(new_handle(std::make_shared<ReaderState>(path, ranks)));
}

idx_status idx_reader_open(const char* path, idx_reader** reader) {
  give(reader, nullptr);
  return guarded([&] { open_reader(path, {}, reader); });
}

idx_status idx_reader_set_option(idx_reader* reader, const char* key, const char* value) {
  return describe(reader, [&](ReaderState& state) {
    set_option(state.setup, required(key, "the option's key"), required(value, "the option's value"));
  });
}

idx_status idx_reader_get(idx_reader* reader, const char* field, const int64_t box[6], const int64_t stride[3],
                          idx_type type, void* values, int64_t length, const int64_t ghosts[6], int flags) {
  return describe_get(reader, field, [&](const std::string& name) -> Get {
    check_flags(flags, IDX_SEPARATE_COMPONENTS | IDX_Z_FASTEST);
    const ScalarType scalar = type_from(type);
    const std::span bytes(static_cast<std::byte*>(values), byte_count(values, length, scalar));
    return [=, samples = samples_from(box, stride), layout = layout_from(ghosts, flags)](ParallelRead& read) {
      read.get_sample_bytes(name, samples, scalar, bytes, layout);
    };
  });
}

idx_status idx_reader_get_array(idx_reader* reader, const char* field, const int64_t box[6], const int64_t stride[3],
                                idx_type type, void* first, int dimensions, const int64_t* extents,
                                const int64_t* strides, const int64_t ghosts[6], int flags) {
  return describe_get(reader, field, [&](const std::string& name) -> Get {
    check_flags(flags, IDX_SEPARATE_COMPONENTS);
    const ScalarType scalar = type_from(type);
    const Lattice samples = samples_from(box, stride);
    // An empty box has no shape to match, but its field and its type are still checked.
    if (samples.empty()) return [=](ParallelRead& read) { read.get_sample_bytes(name, samples, scalar, {}); };
    const auto array = array_from(static_cast<std::byte*>(first), scalar, {dimensions, extents, strides}, samples.count,
                                  layout_from(ghosts, flags));
    return [=](ParallelRead& read) { read.get_array(name, samples, array); };
  });
}

idx_status idx_reader_fail(idx_reader* reader, const char* message) {
  return describe(reader, [&](ReaderState& /*state*/) { refuse(required(message, "the message")); });
}

idx_status idx_reader_discard(idx_reader* reader) {
  return guarded([&] { find<ReaderState>(reader)->draft = {}; });
}

idx_status idx_reader_perform(idx_reader* reader, int64_t step, idx_report** report) {
  give(report, nullptr);
  return guarded([&] { give_report(report, step, perform(*find<ReaderState>(reader), step)); });
}

idx_status idx_reader_close(idx_reader* reader) {
  return guarded([&] {
    const std::shared_ptr<ReaderState> state = find<ReaderState>(reader);
    end_handle(reader);
    state->ranks.agree([&] {
      state->draft.mistake.raise();
      if (!state->draft.gets.empty()) refuse("a get was neither performed nor discarded, so its array is not filled");
    });
  });
}
