#include "team_work.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <sstream>
#include <stdexcept>

#include "idx/storage.hpp"

namespace idx::bench {
namespace {

constexpr std::size_t page_bytes = 4096;

PageBuffer load(const std::string& path, std::int64_t period, const Box& box, std::size_t sample_bytes) {
  const auto file = posix_storage()->open(path, FileMode::read);
  PageBuffer values(box.volume() * sample_bytes);
  std::byte* next = values.bytes().data();
  for (auto z = box.lo[2]; z < box.hi[2]; ++z) {
    for (auto y = box.lo[1]; y < box.hi[1]; ++y) {
      for (auto x = box.lo[0]; x < box.hi[0];) {
        const std::int64_t count = std::min(box.hi[0] - x, period - x % period);
        const std::size_t bytes = count * sample_bytes;
        const std::int64_t sample = (z % period * period + y % period) * period + x % period;
        if (file->read(sample * sample_bytes, {next, bytes}) != bytes) throw std::runtime_error(path + " is too short");
        next += bytes;
        x += count;
      }
    }
  }
  return values;
}

/// Of `count` samples, which lie side by side in `found` and `stride` samples apart in `expected`.
template <class T>
double error_in_row(const T* found, const T* expected, std::int64_t count, std::int64_t stride, int components) {
  double largest = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    for (int component = 0; component < components; ++component) {
      const double error =
          std::abs(double{found[i * components + component]} - expected[i * stride * components + component]);
      if (std::isnan(error)) return std::numeric_limits<double>::infinity();
      largest = std::max(largest, error);
    }
  }
  return largest;
}

}  // namespace

PageBuffer::PageBuffer(std::size_t size)
    : size_(size),
      memory_(static_cast<std::byte*>(std::aligned_alloc(page_bytes, (size / page_bytes + 1) * page_bytes)),
              &std::free) {
  if (!memory_) throw std::bad_alloc();
}

Index3 parse_index(const std::string& text) {
  Index3 index{};
  char comma = 0;
  if (!(std::istringstream(text) >> index[0] >> comma >> index[1] >> comma >> index[2])) {
    throw std::runtime_error("expected X,Y,Z, not " + text);
  }
  return index;
}

Work load_work(std::span<const std::string> words, int rank) {
  if (words.size() < 7 || words.size() % 4 != 3) throw std::runtime_error("./run bench starts this program");
  const std::int64_t edge = std::stoll(words[0]);
  const Index3 ranks = parse_index(words[1]);
  const Index3 place{rank % ranks[0], rank / ranks[0] % ranks[1], rank / ranks[0] / ranks[1]};
  Work work{.size = {edge, edge, edge}};
  for (int axis = 0; axis < 3; ++axis) {
    work.box.lo[axis] = edge * place[axis] / ranks[axis];
    work.box.hi[axis] = edge * (place[axis] + 1) / ranks[axis];
  }
  for (std::size_t i = 3; i < words.size(); i += 4) {
    const Field field{words[i], parse_scalar_type(words[i + 1]), std::stoi(words[i + 2])};
    work.variables.push_back({field, load(words[i + 3], std::stoll(words[2]), work.box, field.sample_bytes())});
  }
  return work;
}

std::span<std::byte> blank(Variable& variable, std::int64_t samples) {
  const std::size_t bytes = samples * variable.field.sample_bytes();
  if (variable.found.bytes().size() < bytes) variable.found = PageBuffer(bytes);
  std::memset(variable.found.bytes().data(), 0xff, bytes);
  return {variable.found.bytes().data(), bytes};
}

double largest_error(const Variable& variable, const Box& box, const Lattice& samples) {
  const std::size_t bytes = variable.field.sample_bytes();
  const auto [first, stride, count] = samples;
  const std::byte* found = variable.found.bytes().data();
  double largest = 0;
  for (std::int64_t k = 0; k < count[2]; ++k) {
    for (std::int64_t j = 0; j < count[1]; ++j, found += count[0] * bytes) {
      const std::int64_t row =
          (first[2] + k * stride[2] - box.lo[2]) * box.size()[1] + first[1] + j * stride[1] - box.lo[1];
      const std::byte* expected = &variable.values.bytes()[(row * box.size()[0] + first[0] - box.lo[0]) * bytes];
      if (stride[0] == 1 && std::memcmp(found, expected, count[0] * bytes) == 0) continue;
      const auto error_as = [&]<class T>(T) {
        return error_in_row(reinterpret_cast<const T*>(found), reinterpret_cast<const T*>(expected), count[0],
                            stride[0], variable.field.components);
      };
      largest = std::max(largest, variable.field.type == ScalarType::float32 ? error_as(0.0F) : error_as(0.0));
    }
  }
  return largest;
}

}  // namespace idx::bench
