#include "bench/server_data.hpp"

#include <cstring>

#include "idx/space.hpp"
#include "idx/writer.hpp"

namespace idx::bench {
namespace {

/// Ridges under noise in the last 12 bits, which compress about as badly as a simulation's values. The arithmetic is
/// exact, so the result does not depend on the compiler.
float value_at(std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  const auto ridge = [](std::uint32_t phase) { return std::min(phase % 2048, 2048 - phase % 2048); };
  std::uint32_t noise = x * 0x9E3779B1U + y * 0x85EBCA77U + z * 0xC2B2AE3DU;
  noise = (noise ^ noise >> 15) * 0x2C1B3C6DU;
  const std::uint32_t height = ridge(5 * x + y) + ridge(7 * y + z) + ridge(3 * z + 2 * x);
  return static_cast<float>(static_cast<std::int32_t>(height << 12 | noise >> 20)) / (1 << 22);
}

std::vector<float> values_at(const Lattice& samples) {
  std::vector<float> values(samples.volume());
  float* row = values.data();
  const auto [first, stride, count] = samples;
  for (std::int64_t z = 0; z < count[2]; ++z) {
    for (std::int64_t y = 0; y < count[1]; ++y, row += count[0]) {
      for (std::int64_t x = 0; x < count[0]; ++x) {
        row[x] = value_at(first[0] + x * stride[0], first[1] + y * stride[1], first[2] + z * stride[2]);
      }
    }
  }
  return values;
}

}  // namespace

void write_cube(const std::string& path, std::int64_t side) {
  const Index3 size{side, side, side};
  Writer writer(path, {.size = size, .fields = {{"f"}}, .existing = OnExisting::append, .options = {.sync = false}});
  Step step = writer.begin_step(0, {.overwrite = true});
  step.put_from("f", {{}, size}, [](const Lattice& samples, std::span<std::byte> bytes) {
    std::memcpy(bytes.data(), values_at(samples).data(), bytes.size());
  });
  step.commit();
}

bool is_cube_data(const Lattice& samples, const std::vector<std::byte>& data) {
  const std::vector<float> expected = values_at(samples);
  return data.size() == expected.size() * sizeof(float) && std::memcmp(data.data(), expected.data(), data.size()) == 0;
}

View whole_volume(const Description& description) {
  return {.field = "f", .camera = default_camera(description, {}, 16.0 / 9), .width = 1920, .height = 1080};
}

View turned(View view, test::Dice& dice) {
  // Never along z, which is up.
  const Vector3 direction{dice.between(-100, 100) + 0.5, dice.between(-100, 100) + 0.5, dice.between(-100, 100) + 0.5};
  Camera& camera = view.camera;
  camera.position = camera.focal_point + length(camera.position - camera.focal_point) * normalized(direction);
  return view;
}

}  // namespace idx::bench
