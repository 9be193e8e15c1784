#include "c_arrays.hpp"

#include <algorithm>

#include "c_calls.hpp"
#include "idx/dataset.hpp"
#include "support/datasets.hpp"
#include "support/dice.hpp"

namespace idx::test {
namespace {

double formula(const Index3& at, int component) {
  return static_cast<double>((at[0] + 7 * at[1] + 31 * at[2] + 53 * component) % 127);
}

constexpr std::byte untouched{0xee};

/// A caller's array. A plain one has no gaps, and a shaped one lies in memory in any order and direction.
struct Array {
  Array(const Field& of, const Lattice& wanted, Dice& dice) : field(of), samples(wanted), shaped(dice.coin()) {
    for (std::int64_t& layers : ghosts) layers = dice.between(0, 2);
    flags = (dice.coin() ? IDX_SEPARATE_COMPONENTS : 0) | (!shaped && dice.coin() ? IDX_Z_FASTEST : 0);
    for (int axis = 0; axis < 3; ++axis) extents[axis] = ghosts[axis] + samples.count[axis] + ghosts[axis + 3];
    extents[3] = field.components;

    std::array order{0, 1, 2, 3};
    if ((flags & IDX_Z_FASTEST) != 0) std::swap(order[0], order[2]);
    if ((flags & IDX_SEPARATE_COMPONENTS) == 0) std::ranges::rotate(order, order.begin() + 3);
    for (int i = 0; i < 4; ++i) listed[i] = order[i];
    for (int i = 3; shaped && i > 0; --i) std::swap(order[i], order[dice.between(0, i)]);
    auto bytes = static_cast<std::int64_t>(size_of(field.type));
    for (const int dimension : order) {
      if (shaped && dice.between(0, 3) == 0) bytes *= 2;
      const bool backwards = shaped && dice.between(0, 3) == 0;
      strides[dimension] = backwards ? -bytes : bytes;
      if (backwards) first += (extents[dimension] - 1) * bytes;
      bytes *= extents[dimension];
    }
    memory.assign(bytes, untouched);
  }

  /// The memory with the formula's values in all but the ghost cells and the gaps.
  Bytes filled() const {
    Bytes result(memory.size(), untouched);
    const Bytes values = evaluate(field, samples, formula);
    const std::size_t size = size_of(field.type);
    for (std::size_t i = 0; i < values.size() / size; ++i) {
      auto rest = static_cast<std::int64_t>(i);
      std::int64_t offset = first + rest % field.components * strides[3];
      rest /= field.components;
      for (int axis = 0; axis < 3; rest /= samples.count[axis++]) {
        offset += (ghosts[axis] + rest % samples.count[axis]) * strides[axis];
      }
      std::copy_n(&values[i * size], size, &result[offset]);
    }
    return result;
  }

  std::array<std::int64_t, 4> in_order(const std::array<std::int64_t, 4>& values) const {
    return {values[listed[0]], values[listed[1]], values[listed[2]], values[listed[3]]};
  }
  idx_type type() const { return IDX_INT8 + static_cast<int>(field.type); }
  std::int64_t length() const { return static_cast<std::int64_t>(memory.size() / size_of(field.type)); }

  idx_status put(idx_writer* writer, int copy) const {
    const auto box = corners(samples.bounds());
    if (!shaped) {
      return idx_writer_put(writer, "f", box.data(), type(), memory.data(), length(), ghosts.data(), flags | copy);
    }
    return idx_writer_put_array(writer, "f", IDX_FINEST, box.data(), type(), &memory[first], 4,
                                in_order(extents).data(), in_order(strides).data(), ghosts.data(), flags | copy);
  }

  idx_status get(idx_reader* reader) {
    const auto box = corners(samples.bounds());
    const std::int64_t* stride = samples.stride.data();
    if (!shaped) {
      return idx_reader_get(reader, "f", box.data(), stride, type(), memory.data(), length(), ghosts.data(), flags);
    }
    return idx_reader_get_array(reader, "f", box.data(), stride, type(), &memory[first], 4, in_order(extents).data(),
                                in_order(strides).data(), ghosts.data(), flags);
  }

  Field field;
  Lattice samples;
  bool shaped;
  int flags = 0;
  std::array<std::int64_t, 6> ghosts{};
  std::array<std::int64_t, 4> extents{};  ///< These two are for x, y, z and the components.
  std::array<std::int64_t, 4> strides{};
  std::array<int, 4> listed{};  ///< The order in which the calls take those.
  std::int64_t first = 0;
  Bytes memory;
};

}  // namespace

void round_trip_of_arrays(const std::string& path, unsigned seed) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  Dice shared(seed);
  Dice own(1000 * seed + rank);
  const Index3 size{shared.between(3, 14), shared.between(1, 9), shared.between(1, 5)};
  const Field field{"f", static_cast<ScalarType>(seed % 10), static_cast<int>(shared.between(1, 3))};

  Array source(field, lattice_in(box_of(rank, {3, 1, 1}, size)), own);
  source.memory = source.filled();
  idx_writer* writer = idx_writer_create(path.c_str(), size.data(), IDX_EXISTING_ERROR);
  WORKS(idx_writer_add_field(writer, "f", source.type(), field.components, nullptr));
  WORKS(idx_writer_set_option(writer, "sync", "off"));
  WORKS(idx_writer_open_mpi(writer, MPI_COMM_WORLD));
  WORKS(idx_writer_begin_step(writer, 0, 0));
  const bool copy = own.coin();
  WORKS(source.put(writer, copy ? IDX_COPY : 0));
  if (copy) std::ranges::fill(source.memory, untouched);
  WORKS(idx_writer_commit(writer, nullptr));
  WORKS(idx_writer_close(writer, nullptr));

  const Lattice all = lattice_in({{}, size});
  Bytes stored(all.volume() * field.sample_bytes());
  Dataset(path).read({"f", 0, all}, stored);
  HOLDS(stored == evaluate(field, all, formula));

  Array destination(field, own.lattice({{}, size}), own);
  idx_reader* reader = nullptr;
  WORKS(idx_reader_open_mpi(path.c_str(), MPI_COMM_WORLD, &reader));
  WORKS(destination.get(reader));
  WORKS(idx_reader_perform(reader, 0, nullptr));
  WORKS(idx_reader_close(reader));
  HOLDS(destination.memory == destination.filled());
}

}  // namespace idx::test
