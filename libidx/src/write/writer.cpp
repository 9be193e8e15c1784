#include "idx/writer.hpp"

#include "core/checks.hpp"
#include "core/text.hpp"
#include "write/plan/refinement.hpp"
#include "write/writer_state.hpp"

namespace idx {
namespace {

/// What the ways to put have in common.
struct Put {
  std::string field;
  Box box;
  std::optional<int> refinement;
  std::optional<ScalarType> type;
  std::function<PatchMemory(const Field& field, const Index3& cell_size)> memory;
  PutKind kind = PutKind::borrowed;
};

void add_patch(PendingStep& step, const Header& header, int rank, const Put& put) {
  const int refinement = put.refinement.value_or(finest_refinement(header));
  Patch patch{.box = put.box, .rank = rank, .source = static_cast<int>(step.patches.size())};
  patch.field = header.field_index(put.field);
  if (patch.field < 0) refuse("that field was not declared; list it in the setup, or call add_field");
  const Field& field = header.fields[patch.field].field;
  if (put.type && put.type != field.type) {
    refuse("its values are " + std::string(to_string(*put.type)) + ", but the field is " +
           std::string(to_string(field.type)));
  }
  if (refinement < 0 || refinement > finest_refinement(header)) {
    refuse("there is no refinement level " + std::to_string(refinement) +
           "; the setup's refinement_ratios make levels 0 to " + std::to_string(finest_refinement(header)));
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (patch.box.hi[axis] < patch.box.lo[axis]) refuse("it is reversed; give the lower corner first");
  }
  if (patch.box.empty()) return;
  const Index3 size = cell_size(header, refinement);
  const Box grid = cells_covering(header.box, size);
  if (!grid.contains(patch.box)) refuse("it reaches outside the grid, " + to_string(grid));
  step.memory.push_back(put.memory(field, size));
  step.kinds.push_back(put.kind);
  step.put_bytes += patch.box.volume() * static_cast<std::int64_t>(field.sample_bytes());
  patch.box = intersect(samples_under(patch.box, size), header.box);
  patch.refinement = static_cast<std::int16_t>(refinement);
  step.patches.push_back(patch);
}

void add_patch_or_mistake(PendingStep& step, const Header& header, int rank, const Put& put) {
  step.before_latest_put = step.patches.size();
  if (step.mistake) return;
  try {
    add_patch(step, header, rank, put);
  } catch (...) {
    const std::string level = " on level " + std::to_string(put.refinement.value_or(finest_refinement(header)));
    step.mistake =
        current_error().in("field " + in_quotes(put.field) + ", patch " + to_string(put.box) +
                           (header.refinement_ratios.empty() ? "" : level) + " of rank " + std::to_string(rank));
  }
}

template <class Impl>
Impl& open_or_throw(const std::unique_ptr<Impl>& impl) {
  if (!impl) refuse("this step or writer has been committed or moved away");
  return *impl;
}

}  // namespace

Writer::Writer(const std::string& path, const WriterSetup& setup, std::shared_ptr<Communicator> communicator) {
  if (!communicator) refuse("the communicator is null");
  impl_ = std::make_unique<Impl>(path, setup, std::move(communicator));
}

Writer::~Writer() = default;
Writer::Writer(Writer&&) noexcept = default;
Writer& Writer::operator=(Writer&&) noexcept = default;

void Writer::add_field(const Field& field) { open_or_throw(impl_).add_field(field); }

const std::vector<StepEntry>& Writer::steps() const { return open_or_throw(impl_).steps(); }

const Options& Writer::options() const { return open_or_throw(impl_).options(); }

Step Writer::begin_step(std::int64_t number, StepSetup setup) {
  PendingStep step = open_or_throw(impl_).begin_step(number, std::move(setup));
  return Step(std::make_unique<Step::Impl>(Step::Impl{impl_.get(), std::move(step)}));
}

std::vector<std::int64_t> Writer::remove_steps(std::int64_t first, std::int64_t last, std::int64_t stride) {
  return open_or_throw(impl_).remove_steps(first, last, stride);
}

std::vector<CommitReport> Writer::wait() { return open_or_throw(impl_).wait(); }

void Writer::finish_pending() { open_or_throw(impl_).finish_pending(); }

std::vector<CommitReport> Writer::close() { return impl_ ? impl_->close() : std::vector<CommitReport>{}; }

Step::Step(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Step::~Step() = default;
Step::Step(Step&&) noexcept = default;
Step& Step::operator=(Step&&) noexcept = default;

void Step::put_bytes(const std::string& field, const Box& box, ScalarType type, std::span<const std::byte> bytes,
                     const MemoryLayout& layout) {
  put_bytes(field, finest_refinement(open_or_throw(impl_).writer->declared()), box, type, bytes, layout);
}

void Step::put_bytes(const std::string& field, int refinement, const Box& box, ScalarType type,
                     std::span<const std::byte> bytes, const MemoryLayout& layout) {
  auto& [writer, step] = open_or_throw(impl_);
  const auto memory = [&](const Field& declared, const Index3& cell_size) {
    return PatchMemory(declared, box, lay_out(declared, box.size(), bytes, layout), cell_size);
  };
  add_patch_or_mistake(step, writer->declared(), writer->rank(), {field, box, refinement, type, memory});
}

void Step::put_array(const std::string& field, const Box& box, const StridedArray<const std::byte>& array,
                     std::optional<int> refinement) {
  auto& [writer, step] = open_or_throw(impl_);
  const auto memory = [&](const Field& declared, const Index3& cell_size) {
    return PatchMemory(declared, box, lay_out(declared, box.size(), array), cell_size);
  };
  add_patch_or_mistake(step, writer->declared(), writer->rank(), {field, box, refinement, array.type, memory});
}

void Step::put_from(const std::string& field, const Box& box, Supplier supplier) {
  auto& [writer, step] = open_or_throw(impl_);
  const auto memory = [&](const Field& declared, const Index3& /*cell_size*/) {
    if (!supplier) refuse("its supplier is empty");
    return PatchMemory(declared, box, std::move(supplier));
  };
  add_patch_or_mistake(step, writer->declared(), writer->rank(), {field, box, {}, {}, memory, PutKind::supplied});
}

void Step::fail(const Error& error) {
  std::optional<Error>& mistake = open_or_throw(impl_).step.mistake;
  if (!mistake) mistake = error;
}

void Step::keep(std::shared_ptr<const void> memory) {
  PendingStep& step = impl_->step;
  // An empty box, or a mistake, has added no patch.
  if (step.patches.size() == step.before_latest_put) return;
  step.kinds.back() = PutKind::owned;
  step.owned.push_back(std::move(memory));
}

CommitReport Step::commit() {
  const std::unique_ptr<Impl> ending = std::move(impl_);
  auto& [writer, step] = open_or_throw(ending);
  return writer->commit(std::move(step));
}

std::vector<std::int64_t> remove_steps(const std::string& path, std::int64_t first, std::int64_t last,
                                       std::int64_t stride, const std::shared_ptr<Storage>& storage) {
  // A publisher would create what is not there.
  read_header(*storage, path);
  return Publisher(*storage, path, OnExisting::append, /*sync=*/true).remove(first, last, stride);
}

}  // namespace idx
