#include "convert/array_file.hpp"

#include <algorithm>
#include <utility>

#include "command/pieces.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

class ArrayInput final : public Input {
 public:
  explicit ArrayInput(ArrayFile array) : array_(std::move(array)) {}

  const InputShape& shape() const override { return array_.shape; }

  void read(const Box& box, std::span<std::byte> destination) const override {
    const Field& field = shape().field;
    const Index3 count = fastest_first(shape().size);
    const Box piece{fastest_first(box.lo), fastest_first(box.hi)};
    const int arrays = shape().layout.separate_components ? field.components : 1;
    const std::size_t item_bytes = field.sample_bytes() / arrays;
    const auto file = posix_storage()->open(array_.path, FileMode::read);
    for (int array = 0; array < arrays; ++array) {
      const std::uint64_t offset = array_.offset + array * Box{{}, count}.volume() * item_bytes;
      const auto part = destination.subspan(array * piece.volume() * item_bytes);
      command::for_each_run(count, piece, [&](std::int64_t in_file, std::int64_t in_piece, std::int64_t length) {
        read_exactly(*file, array_.path, offset + in_file * item_bytes,
                     part.subspan(in_piece * item_bytes, length * item_bytes));
      });
    }
    if (array_.big_endian) reverse_byte_order(field.type, destination);
  }

 private:
  Index3 fastest_first(Index3 index) const {
    if (shape().layout.z_fastest) std::ranges::reverse(index);
    return index;
  }

  ArrayFile array_;
};

}  // namespace

std::unique_ptr<Input> open_array_file(const ArrayFile& array, const std::string& remedy) {
  std::uint64_t needed = array.shape.field.sample_bytes();
  bool overflow = false;
  for (const std::int64_t length : array.shape.size) overflow |= __builtin_mul_overflow(needed, length, &needed);
  const std::uint64_t present = posix_storage()->open(array.path, FileMode::read)->size() - array.offset;
  if (overflow || present != needed) {
    throw Error(ErrorCode::invalid_argument, array.path + " has " + std::to_string(present) +
                                                 " bytes of samples, but " + to_string(array.shape) + " takes " +
                                                 (overflow ? "over 2^64" : std::to_string(needed)) + "; " + remedy);
  }
  return std::make_unique<ArrayInput>(array);
}

void reverse_byte_order(ScalarType type, std::span<std::byte> bytes) {
  with_scalar_type(type, [&]<class T>(T) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) std::ranges::reverse(bytes.subspan(at, sizeof(T)));
  });
}

void read_exactly(File& file, const std::string& path, std::uint64_t offset, std::span<std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const std::size_t count = file.read(offset + done, bytes.subspan(done));
    if (count == 0) throw Error(ErrorCode::damaged, path + " is cut short; write or copy it again");
    done += count;
  }
}

}  // namespace idx::cli
