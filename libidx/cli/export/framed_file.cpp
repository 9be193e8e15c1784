// Files that hold the samples as they lie in memory.

#include <bit>
#include <utility>

#include "command/pieces.hpp"
#include "export/sample_file.hpp"

namespace idx::command {
namespace {

static_assert(std::endian::native == std::endian::little, "the formats are little-endian");

class FramedFile final : public SampleFile {
 public:
  FramedFile(const Extract& extract, PendingFile& file, Frame frame)
      : file_(file), frame_(std::move(frame)), count_(extract.count), sample_bytes_(extract.field.sample_bytes()) {
    file_.write(0, std::as_bytes(std::span(frame_.head)));
  }

  void write(const Box& piece, std::span<const std::byte> samples) override {
    for_each_run(count_, piece, [&](std::int64_t in_whole, std::int64_t in_piece, std::int64_t length) {
      file_.write(offset_of(in_whole), samples.subspan(in_piece * sample_bytes_, length * sample_bytes_));
    });
  }

  std::vector<std::string> finish() override {
    file_.write(offset_of(Box{{}, count_}.volume()), std::as_bytes(std::span(frame_.tail)));
    return frame_.warnings;
  }

 private:
  std::uint64_t offset_of(std::int64_t sample) const { return frame_.head.size() + sample * sample_bytes_; }

  PendingFile& file_;
  Frame frame_;
  Index3 count_;
  std::size_t sample_bytes_;
};

/// In version 1.0 of numpy's format.
std::string npy_head(const Field& field, const Index3& count) {
  const char kind = to_string(field.type).front();
  std::string text = std::string("{'descr': '<") + kind + std::to_string(size_of(field.type)) +
                     "', 'fortran_order': False, 'shape': (" + to_string(Index3{count[2], count[1], count[0]}) +
                     (field.components > 1 ? "," + std::to_string(field.components) : "") + ")}";
  const std::string magic("\x93NUMPY\x01\x00", 8);
  // The samples start at a multiple of 64 bytes.
  text.append(63 - (magic.size() + 2 + text.size()) % 64, ' ').append("\n");
  return magic + static_cast<char>(text.size() % 256) + static_cast<char>(text.size() / 256) + text;
}

}  // namespace

std::unique_ptr<SampleFile> create_framed(const Extract& extract, PendingFile& file, Frame frame) {
  return std::make_unique<FramedFile>(extract, file, std::move(frame));
}

std::unique_ptr<SampleFile> create_raw(const Extract& extract, PendingFile& file) {
  return create_framed(extract, file, {});
}

std::unique_ptr<SampleFile> create_npy(const Extract& extract, PendingFile& file) {
  return create_framed(extract, file, {.head = npy_head(extract.field, extract.count)});
}

}  // namespace idx::command
