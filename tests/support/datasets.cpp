#include "support/datasets.hpp"

#include <cstring>

namespace idx::test {

Bytes evaluate(const Field& field, const Lattice& samples, const Formula& formula) {
  Bytes bytes(static_cast<std::size_t>(samples.volume()) * field.sample_bytes());
  std::byte* out = bytes.data();
  const Box box = samples.bounds();
  with_scalar_type(field.type, [&]<class T>(T) {
    for (auto z = box.lo[2]; z < box.hi[2]; z += samples.stride[2]) {
      for (auto y = box.lo[1]; y < box.hi[1]; y += samples.stride[1]) {
        for (auto x = box.lo[0]; x < box.hi[0]; x += samples.stride[0]) {
          for (int component = 0; component < field.components; ++component, out += sizeof(T)) {
            const auto value = static_cast<T>(formula({x, y, z}, component));
            std::memcpy(out, &value, sizeof(T));
          }
        }
      }
    }
  });
  return bytes;
}

void write_step(const std::string& path, WriterSetup setup, std::int64_t step, const Formula& formula) {
  setup.existing = OnExisting::append;
  setup.options.sync = false;
  const Box box{{}, setup.size};
  Writer writer(path, setup);
  Step output = writer.begin_step(step, {.overwrite = true});
  std::vector<Bytes> values;
  for (const Field& field : setup.fields) {
    values.push_back(evaluate(field, lattice_in(box), formula));
    output.put_bytes(field.name, box, field.type, values.back());
  }
  output.commit();
}

}  // namespace idx::test
