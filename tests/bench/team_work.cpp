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

Bytes load(const std::string& path, std::int64_t period, const Box& box, std::size_t sample_bytes) {
  const auto file = posix_storage()->open(path, FileMode::read);
  Bytes values(box.volume() * sample_bytes);
  std::byte* next = values.data();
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

double error_of_sample(const Field& field, const std::byte* found, const std::byte* expected) {
  double largest = 0;
  for (int component = 0; component < field.components; ++component) {
    const double error = std::abs(value_of(field, found, component) - value_of(field, expected, component));
    largest = std::isnan(error) ? std::numeric_limits<double>::infinity() : std::max(largest, error);
  }
  return largest;
}

}  // namespace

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
  if (variable.found.size() < bytes) variable.found.resize(bytes);
  std::memset(variable.found.data(), 0xff, bytes);
  return {variable.found.data(), bytes};
}

double largest_error(const Variable& variable, const Box& box, const Lattice& samples) {
  const std::size_t bytes = variable.field.sample_bytes();
  const auto [first, stride, count] = samples;
  const std::byte* found = variable.found.data();
  double largest = 0;
  for (std::int64_t k = 0; k < count[2]; ++k) {
    for (std::int64_t j = 0; j < count[1]; ++j, found += count[0] * bytes) {
      const std::int64_t row =
          (first[2] + k * stride[2] - box.lo[2]) * box.size()[1] + first[1] + j * stride[1] - box.lo[1];
      const std::byte* expected = &variable.values.at((row * box.size()[0] + first[0] - box.lo[0]) * bytes);
      if (stride[0] == 1 && std::memcmp(found, expected, count[0] * bytes) == 0) continue;
      for (std::int64_t i = 0; i < count[0]; ++i) {
        const double error = error_of_sample(variable.field, found + i * bytes, expected + i * stride[0] * bytes);
        largest = std::max(largest, error);
      }
    }
  }
  return largest;
}

}  // namespace idx::bench
