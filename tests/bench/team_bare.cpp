#include "team_bare.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zfp.h>

#include <future>
#include <memory>
#include <stdexcept>

namespace idx::bench {
namespace {

/// With pread or pwrite, which move at most 2 GiB at a time.
template <class Byte>
void move_all(const auto& call, int file, std::span<Byte> bytes, std::size_t offset) {
  for (std::size_t done = 0; done < bytes.size();) {
    const auto part = call(file, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    if (part <= 0) throw std::runtime_error("cannot read or write a raw file");
    done += part;
  }
}

}  // namespace

void write_raw(const std::string& path, const Work& work, bool sync) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  std::size_t offset = 0;
  for (const Variable& variable : work.variables) {
    move_all(::pwrite, file, variable.values.bytes(), offset);
    offset += variable.values.bytes().size();
  }
  if ((sync && ::fsync(file) != 0) || ::close(file) != 0) throw std::runtime_error("cannot finish " + path);
}

void read_raw(const std::string& path, const std::vector<std::span<std::byte>>& parts, int threads) {
  const int file = ::open(path.c_str(), O_RDONLY);
  const auto read_share = [&](int thread) {
    std::size_t offset = 0;
    for (const std::span<std::byte> part : parts) {
      const std::size_t begin = part.size() * thread / threads;
      const std::size_t end = part.size() * (thread + 1) / threads;
      move_all(::pread, file, part.subspan(begin, end - begin), offset + begin);
      offset += part.size();
    }
  };
  std::vector<std::future<void>> others;
  for (int thread = 1; thread < threads; ++thread) others.push_back(std::async(std::launch::async, read_share, thread));
  read_share(0);
  for (auto& other : others) other.get();
  ::close(file);
}

std::size_t BareZfp::compress(std::span<std::byte> values, const Index3& size, const Options& options) {
  return code(true, values, size, options);
}

void BareZfp::decompress(std::span<std::byte> values, const Index3& size, const Options& options) {
  code(false, values, size, options);
}

std::size_t BareZfp::code(bool compressing, std::span<std::byte> values, const Index3& size, const Options& options) {
  const std::unique_ptr<zfp_field, decltype(&zfp_field_free)> array(
      zfp_field_3d(values.data(), zfp_type_float, size[0], size[1], size[2]), zfp_field_free);
  const std::unique_ptr<zfp_stream, decltype(&zfp_stream_close)> zfp(zfp_stream_open(nullptr), zfp_stream_close);
  if (options.codec == Codec::zfp_rate) {
    zfp_stream_set_rate(zfp.get(), options.rate, zfp_type_float, 3, zfp_false);
  } else {
    zfp_stream_set_accuracy(zfp.get(), options.tolerance);
  }
  stream_.resize(zfp_stream_maximum_size(zfp.get(), array.get()));
  const std::unique_ptr<bitstream, decltype(&stream_close)> bits(stream_open(stream_.data(), stream_.size()),
                                                                 stream_close);
  zfp_stream_set_bit_stream(zfp.get(), bits.get());
  return compressing ? zfp_compress(zfp.get(), array.get()) : zfp_decompress(zfp.get(), array.get());
}

}  // namespace idx::bench
