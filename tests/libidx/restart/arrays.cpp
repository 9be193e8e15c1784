#include "arrays.hpp"

#include <cstring>

#include "support/datasets.hpp"

namespace idx::test {

double scrambled(const Index3& at, int component) {
  const std::uint64_t mixed = ((at[0] * 4099 + at[1]) * 4111 + at[2]) * 31 + component + 1;
  return static_cast<double>((mixed * mixed * 0x9e3779b97f4a7c15 >> 40) % 126 + 1);
}

Array::Array(Field field, const Lattice& samples, const MemoryLayout& layout, const Bytes& values)
    : field_(std::move(field)), samples_(samples), layout_(layout) {
  Index3 size = samples.count;
  for (int axis = 0; axis < 3; ++axis) size[axis] += layout.ghosts_below[axis] + layout.ghosts_above[axis];
  const std::int64_t cells = Box{{}, size}.volume();
  expected_ = bytes_ = Bytes(cells * field_.sample_bytes(), std::byte{0x7f});
  const std::size_t value_bytes = size_of(field_.type);
  for (std::int64_t i = 0; i < samples.volume(); ++i) {
    Index3 at = layout.ghosts_below;
    for (std::int64_t axis = 0, rest = i; axis < 3; rest /= samples.count[axis++])
      at[axis] += rest % samples.count[axis];
    const std::int64_t cell =
        layout.z_fastest ? (at[0] * size[1] + at[1]) * size[2] + at[2] : (at[2] * size[1] + at[1]) * size[0] + at[0];
    for (int component = 0; component < field_.components; ++component) {
      const std::int64_t place =
          layout.separate_components ? component * cells + cell : cell * field_.components + component;
      std::memcpy(&expected_[place * value_bytes], &values[(i * field_.components + component) * value_bytes],
                  value_bytes);
    }
  }
}

Array::Array(const Field& field, const Lattice& samples, const MemoryLayout& layout)
    : Array(field, samples, layout, evaluate(field, samples, scrambled)) {}

std::string Array::problem() const {
  if (bytes_ == expected_) return "";
  return "field " + field_.name + " is wrong in " + to_string(samples_.bounds()) + " at stride " +
         to_string(samples_.stride) + ". ";
}

CommitReport write_scrambled(const std::string& path, WriterSetup setup, const Box& box,
                             const std::shared_ptr<Communicator>& ranks) {
  setup.options.sync = false;
  Writer writer(path, setup, ranks);
  Step step = writer.begin_step(0, {.overwrite = true});
  std::vector<Bytes> values;
  for (const Field& field : setup.fields) {
    values.push_back(evaluate(field, lattice_in(box), scrambled));
    step.put_bytes(field.name, box, field.type, values.back());
  }
  return step.commit();
}

}  // namespace idx::test
