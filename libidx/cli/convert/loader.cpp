#include "convert/loader.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <random>
#include <utility>

#include "command/pieces.hpp"
#include "convert/input.hpp"
#include "convert/piece.hpp"
#include "convert/plain_file.hpp"
#include "convert/unpacker.hpp"

namespace idx::cli {
namespace {

constexpr std::uint64_t most_memory_bytes = 64 << 20;
constexpr std::int64_t piece_bytes = 16 << 20;
constexpr std::size_t shortest_write = 1024;

/// The file's slowest axis gives the fewest and longest reads. Another is cut only if that one would give some rank
/// over a quarter more than its even share.
int axis_to_cut(const Variable& variable, std::int64_t ranks) {
  for (auto axis = variable.order.rbegin(); axis != variable.order.rend(); ++axis) {
    if (*axis == component_axis) continue;
    const std::int64_t thickest = (variable.size[*axis] + ranks - 1) / ranks;
    if (4 * thickest * ranks <= 5 * variable.size[*axis]) return *axis;
  }
  return static_cast<int>(std::ranges::max_element(variable.size) - variable.size.begin());
}

/// It may be empty.
Box slab_of(const Variable& variable, const Share& share) {
  const int axis = axis_to_cut(variable, share.ranks);
  Box box{{}, variable.size};
  box.lo[axis] = variable.size[axis] * share.rank / share.ranks;
  box.hi[axis] = variable.size[axis] * (share.rank + 1) / share.ranks;
  return box;
}

bool has_moment(const Variable& variable, const Provenance& from) {
  if (from.moment >= variable.moments.size()) return from.moment == 0 && !from.time && !from.number;
  const Moment& moment = variable.moments[from.moment];
  // A time that is NaN has not changed either.
  const bool has_moved = moment.time < from.time || moment.time > from.time;
  return !has_moved && moment.number == from.number;
}

/// `each` is the fraction of the step's work that reading one sample is.
void put_file(const std::string& field, const Box& box, const PlainFile& samples, double each, Share& share) {
  const auto supplier = [samples, each, advance = share.advance](const Lattice& wanted, std::span<std::byte> bytes) {
    samples.read(wanted, bytes);
    advance(each * static_cast<double>(wanted.volume()));
  };
  share.puts.emplace_back([field, box, supplier](Step& step) { step.put_from(field, box, supplier); });
}

}  // namespace

struct Loader::Task {
  GridFile& file;
  const Variable& variable;
  const Field& field;
  Unpacker unpacker;
  Flips flips;
  Box box;  ///< In the dataset.

  /// In bytes from the start of the slot.
  std::uint64_t start_of(std::size_t moment, const Box& column) const {
    const Box before{box.lo, {column.lo[0], box.hi[1], box.hi[2]}};
    return (moment * box.volume() + before.volume()) * field.sample_bytes();
  }
};

GridFile& Loader::file_for(std::size_t input) {
  std::unique_ptr<GridFile>& file = files_[input];
  if (!file) file = open_grid_file(job_.inputs[input], job_);
  return *file;
}

void Loader::load(const std::map<std::string, Provenance>& fields, Share& share) {
  // There may be thousands of inputs.
  std::erase_if(files_, [&](const auto& file) {
    return std::ranges::none_of(fields, [&](const auto& field) { return field.second.input == file.first; });
  });
  for (const Field& field : grid_.fields) {
    const auto from = fields.find(field.name);
    if (from != fields.end()) load_field(field, from->second, 1 / static_cast<double>(fields.size()), share);
  }
}

void Loader::load_field(const Field& field, const Provenance& from, double weight, Share& share) {
  const std::string& path = job_.inputs[from.input];
  GridFile& file = file_for(from.input);
  const Variable* variable = from.variable < file.variables().size() ? &file.variables()[from.variable] : nullptr;
  if (variable == nullptr || variable->size != grid_.size || variable->field.components != field.components ||
      !has_moment(*variable, from) || Unpacker(*variable, job_).type() != field.type) {
    throw Error(ErrorCode::stale, path + " has changed meanwhile; convert it again");
  }
  const Flips flips = variable->geometry ? flips_for(*variable->geometry, job_) : grid_.flips;
  const Task task{file, *variable, field, {*variable, job_}, flips, slab_of(*variable, share)};
  const Box& box = task.box;
  if (box.empty()) return;
  const double each = weight / static_cast<double>(box.volume());

  const Box whole{{}, grid_.size};
  const auto offset = file.offset(from.variable, from.moment);
  if (offset && !task.unpacker.has_work() && Piece(*variable, whole, flips).is_plain()) {
    const PlainFile samples{posix_storage()->open(path, FileMode::read), path, *offset, whole, field.sample_bytes()};
    return put_file(field.name, box, samples, each, share);
  }

  const std::size_t within = from.moment % variable->moments_per_chunk;
  const Provenance first{from.input, from.variable, from.moment - within};
  const std::uint64_t bytes = box.volume() * field.sample_bytes();
  Slot& slot = slots_[field.name];
  if (slot.first != first) {
    slot.first = first;
    slot.tallies.assign(
        std::clamp<std::size_t>(variable->moments.size() - first.moment, 1, variable->moments_per_chunk), {});
    make_room(slot, bytes * slot.tallies.size());
    fill(slot, task, [&](double fraction) { share.advance(fraction * weight / 2); });
  }
  for (const auto& [fate, count] : slot.tallies[within]) share.tally[fate] += count;
  for (const Box& column : slot.columns) {
    const std::uint64_t start = task.start_of(within, column);
    if (slot.memory.empty()) {
      const PlainFile samples{scratch_, scratch_path_, slot.scratch_offset + start, column, field.sample_bytes()};
      put_file(field.name, column, samples, each / 2, share);
    } else {
      share.puts.emplace_back([field, column, values = std::span(slot.memory).subspan(start, bytes)](Step& step) {
        step.put_bytes(field.name, column, field.type, values);
      });
    }
  }
}

void Loader::make_room(Slot& slot, std::uint64_t bytes) {
  if (bytes <= slot.capacity) return;
  slot.capacity = bytes;
  memory_bytes_ -= std::exchange(slot.memory, {}).size();
  if (memory_bytes_ + bytes <= most_memory_bytes) {
    slot.memory.resize(bytes);
    memory_bytes_ += bytes;
    return;
  }
  slot.scratch_offset = std::exchange(scratch_bytes_, scratch_bytes_ + bytes);
  if (scratch_) return;
  // Beside the output there is room for data of this size, which the folder for temporary files may not have.
  const std::string name = ".idx-scratch-" + std::to_string(std::random_device()());
  scratch_path_ = std::filesystem::path(job_.output).replace_filename(name);
  scratch_ = posix_storage()->open(scratch_path_, FileMode::update);
  posix_storage()->remove(scratch_path_);
}

void Loader::store(Slot& slot, const Task& task, std::size_t moment, const Box& box,
                   std::span<const std::byte> values) {
  const Box& column = *std::ranges::find_if(slot.columns, [&](const Box& one) { return one.contains(box); });
  Box place = box;
  for (int axis = 0; axis < 3; ++axis) {
    place.lo[axis] -= column.lo[axis];
    place.hi[axis] -= column.lo[axis];
  }
  const std::size_t sample_bytes = task.field.sample_bytes();
  const std::uint64_t start = task.start_of(moment, column);
  command::for_each_run(column.size(), place, [&](std::int64_t in_column, std::int64_t in_box, std::int64_t length) {
    const std::uint64_t offset = start + in_column * sample_bytes;
    const auto run = values.subspan(in_box * sample_bytes, length * sample_bytes);
    if (!slot.memory.empty()) std::memcpy(&slot.memory[offset], run.data(), run.size());
    for (std::size_t done = 0; slot.memory.empty() && done < run.size();) {
      done += scratch_->write(slot.scratch_offset + offset + done, run.subspan(done));
    }
  });
}

void Loader::fill(Slot& slot, const Task& task, const std::function<void(double)>& advance) {
  const Variable& variable = task.variable;
  const Provenance& first = *slot.first;
  const std::size_t moments = slot.tallies.size();
  const std::size_t stored_bytes = variable.field.sample_bytes();
  const std::size_t sample_bytes = task.field.sample_bytes();
  const std::int64_t most_samples = piece_bytes / static_cast<std::int64_t>(std::max(stored_bytes, sample_bytes));
  const Index3 shape = piece_shape(variable, variable.chunk, most_samples / static_cast<std::int64_t>(moments));
  const auto turned = [&](const Box& box) { return flipped(box, variable.size, task.flips); };
  // Pieces that are thin in x, as the planes of an array [x, y, z] are, would write a few bytes of every row.
  Index3 column_shape = variable.size;
  if (slot.memory.empty() && shape[0] * sample_bytes < shortest_write) column_shape[0] = shape[0];
  slot.columns.clear();
  command::for_each_cut(turned(task.box), column_shape,
                        [&](const Box& column) { slot.columns.push_back(turned(column)); });

  Bytes stored;
  Bytes ordered;
  Bytes values;
  command::for_each_cut(turned(task.box), shape, [&](const Box& box) {
    const std::size_t moment_bytes = box.volume() * stored_bytes;
    stored.resize(moments * moment_bytes);
    in_file(job_.inputs[first.input],
            [&] { task.file.read_moments(first.variable, first.moment, moments, box, stored); });
    for (const auto& [fate, count] : task.file.take_tally()) slot.tallies.front()[fate] += count;
    // A single chunk may be larger than a piece should be.
    const Index3 part_shape =
        box.volume() <= most_samples ? variable.size : piece_shape(variable, {1, 1, 1}, most_samples);
    const Piece piece(variable, box, task.flips);
    for (std::size_t moment = 0; moment < moments; ++moment) {
      command::for_each_cut(box, part_shape, [&](const Box& part) {
        std::span<const std::byte> result = piece.in_plain_order(&stored[moment * moment_bytes], part, ordered);
        if (task.unpacker.has_work()) {
          values.resize(part.volume() * sample_bytes);
          task.unpacker.unpack(result, values, task.field.name, slot.tallies[moment]);
          result = values;
        }
        store(slot, task, moment, turned(part), result);
      });
    }
    advance(static_cast<double>(box.volume()) / static_cast<double>(task.box.volume()));
  });
}

}  // namespace idx::cli
