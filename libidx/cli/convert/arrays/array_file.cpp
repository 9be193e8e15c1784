#include "convert/arrays/array_file.hpp"

#include "convert/plain_file.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

class OneArray final : public Container {
 public:
  OneArray(const ArrayFile& stored, std::unique_ptr<File> file)
      : file_(std::move(file)), path_(stored.path), offset_(stored.offset), big_endian_(stored.big_endian) {
    add(stored.array);
  }

  void read(std::size_t /*array*/, const Slab& slab, std::span<std::byte> bytes) override {
    const std::vector<Dimension>& dimensions = arrays_.front().dimensions;
    const std::size_t value_bytes = size_of(arrays_.front().type);
    // A run takes the fastest dimensions that the slab spans, and one more.
    std::size_t outer = dimensions.size() - 1;
    std::int64_t length = slab.count[outer];
    while (outer > 0 && slab.count[outer] == dimensions[outer].length) length *= slab.count[--outer];
    const std::size_t run_bytes = length * value_bytes;
    std::vector<std::int64_t> at = slab.start;
    for (std::size_t done = 0; done < bytes.size(); done += run_bytes) {
      std::int64_t index = 0;
      for (std::size_t i = 0; i < at.size(); ++i) index = index * dimensions[i].length + at[i];
      read_exactly(*file_, path_, offset_ + index * value_bytes, bytes.subspan(done, run_bytes));
      for (std::size_t i = outer; i-- > 0;) {
        if (++at[i] < slab.start[i] + slab.count[i]) break;
        at[i] = slab.start[i];
      }
    }
    if (big_endian_) reverse_byte_order(arrays_.front().type, bytes);
  }

  std::optional<std::uint64_t> offset(std::size_t /*array*/) const override {
    return big_endian_ ? std::nullopt : std::optional(offset_);
  }

 private:
  std::unique_ptr<File> file_;
  std::string path_;
  std::uint64_t offset_;
  bool big_endian_;
};

}  // namespace

std::unique_ptr<Container> open_array_file(const ArrayFile& file, const std::string& shape, const std::string& remedy) {
  std::uint64_t needed = size_of(file.array.type);
  bool overflow = false;
  for (const Dimension& dimension : file.array.dimensions) {
    overflow |= __builtin_mul_overflow(needed, dimension.length, &needed);
  }
  auto opened = posix_storage()->open(file.path, FileMode::read);
  const std::uint64_t present = opened->size() - file.offset;
  if (overflow || present != needed) {
    throw Error(ErrorCode::invalid_argument, "it has " + std::to_string(present) + " bytes of samples, but " + shape +
                                                 " takes " + (overflow ? "over 2^64" : std::to_string(needed)) + "; " +
                                                 remedy);
  }
  return std::make_unique<OneArray>(file, std::move(opened));
}

}  // namespace idx::cli
