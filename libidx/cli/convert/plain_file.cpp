#include "convert/plain_file.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "idx/error.hpp"

namespace idx::cli {
namespace {

/// Reading past so many bytes costs about as much as another system call.
constexpr std::int64_t widest_gap = 2048;
/// What one read takes stays in the cache until it is picked from.
constexpr std::int64_t buffer_bytes = 256 << 10;
/// For turning an array, so that each cache line is used up while it is there.
constexpr std::int64_t tile_edge = 16;

/// A size that is a std::integral_constant makes the copy one instruction.
void gather_box(const std::byte* from, Index3 steps, Box box, Index3 count, auto size, std::byte* to,
                std::int64_t to_step) {
  for (std::int64_t z = box.lo[2]; z < box.hi[2]; ++z) {
    for (std::int64_t y = box.lo[1]; y < box.hi[1]; ++y) {
      const std::byte* in = from + z * steps[2] + y * steps[1];
      std::byte* out = to + (z * count[1] + y) * count[0] * to_step;
      for (std::int64_t x = box.lo[0]; x < box.hi[0]; ++x) std::memcpy(out + x * to_step, in + x * steps[0], size);
    }
  }
}

void gather_tiles(const std::byte* from, const Index3& steps, const Index3& count, auto size, std::byte* to,
                  std::int64_t to_step) {
  Index3 tile = count;
  for (const int axis : {2, 1}) {
    if (count[axis] == 1 || std::abs(steps[axis]) >= std::abs(steps[0])) continue;
    if (tile == count || std::abs(steps[axis]) < std::abs(steps[2]))
      tile = {tile_edge, axis == 1 ? tile_edge : 1, axis == 2 ? tile_edge : 1};
  }
  for (std::int64_t y = 0; y < count[1]; y += tile[1]) {
    for (std::int64_t z = 0; z < count[2]; z += tile[2]) {
      for (std::int64_t x = 0; x < count[0]; x += tile[0]) {
        const Index3 end{std::min(count[0], x + tile[0]), std::min(count[1], y + tile[1]),
                         std::min(count[2], z + tile[2])};
        gather_box(from, steps, {{x, y, z}, end}, count, size, to, to_step);
      }
    }
  }
}

template <std::size_t Bytes>
constexpr std::integral_constant<std::size_t, Bytes> fixed{};

}  // namespace

void read_exactly(File& file, const std::string& path, std::uint64_t offset, std::span<std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const std::size_t count = file.read(offset + done, bytes.subspan(done));
    if (count == 0) throw Error(ErrorCode::damaged, path + " is cut short; write or copy it again");
    done += count;
  }
}

std::string start_of(const std::string& path, std::size_t most_bytes) {
  const auto file = posix_storage()->open(path, FileMode::read);
  std::string start(std::min<std::uint64_t>(file->size(), most_bytes), '\0');
  read_exactly(*file, path, 0, std::as_writable_bytes(std::span(start)));
  return start;
}

void reverse_byte_order(ScalarType type, std::span<std::byte> bytes) {
  with_scalar_type(type, [&]<class T>(T) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) std::ranges::reverse(bytes.subspan(at, sizeof(T)));
  });
}

void gather(const std::byte* from, const Index3& steps, const Index3& count, std::size_t item_bytes, std::byte* to,
            std::size_t to_step) {
  const auto step = static_cast<std::int64_t>(to_step);
  if (steps[0] == step && item_bytes == to_step && count[0] > 1) {
    return gather(from, {steps[1], steps[2], 0}, {count[1], count[2], 1}, count[0] * to_step, to, count[0] * to_step);
  }
  switch (item_bytes) {
    case 1: return gather_tiles(from, steps, count, fixed<1>, to, step);
    case 2: return gather_tiles(from, steps, count, fixed<2>, to, step);
    case 4: return gather_tiles(from, steps, count, fixed<4>, to, step);
    case 8: return gather_tiles(from, steps, count, fixed<8>, to, step);
    default: gather_tiles(from, steps, count, item_bytes, to, step);
  }
}

void PlainFile::read(const Lattice& samples, std::span<std::byte> bytes) const {
  const auto sample = static_cast<std::int64_t>(sample_bytes);
  const Index3 unit{sample, sample * box.size()[0], sample * box.size()[0] * box.size()[1]};
  const Index3& count = samples.count;
  const Index3 steps{unit[0] * samples.stride[0], unit[1] * samples.stride[1], unit[2] * samples.stride[2]};
  const auto at_once = [&](int axis, std::int64_t item) {
    return steps[axis] - item > widest_gap ? 1 : std::clamp<std::int64_t>(buffer_bytes / steps[axis], 1, count[axis]);
  };
  const std::int64_t columns = at_once(0, sample);
  const std::int64_t rows = columns == count[0] ? at_once(1, (columns - 1) * steps[0] + sample) : 1;
  std::uint64_t first = offset;
  for (int axis = 0; axis < 3; ++axis) first += (samples.first[axis] - box.lo[axis]) * unit[axis];

  std::vector<std::byte> buffer;
  for (std::int64_t z = 0; z < count[2]; ++z) {
    for (std::int64_t y = 0; y < count[1]; y += rows) {
      for (std::int64_t x = 0; x < count[0]; x += columns) {
        const Index3 part{std::min(columns, count[0] - x), std::min(rows, count[1] - y), 1};
        const std::size_t spanned = (part[1] - 1) * steps[1] + (part[0] - 1) * steps[0] + sample;
        const std::span<std::byte> wanted = bytes.first(part[0] * part[1] * sample);
        const bool has_gaps = spanned > wanted.size();
        if (has_gaps && buffer.size() < spanned) buffer.resize(spanned);
        read_exactly(*file, path, first + z * steps[2] + y * steps[1] + x * steps[0],
                     has_gaps ? std::span(buffer).first(spanned) : wanted);
        if (has_gaps) gather(buffer.data(), steps, part, sample_bytes, wanted.data(), sample_bytes);
        bytes = bytes.subspan(wanted.size());
      }
    }
  }
}

}  // namespace idx::cli
