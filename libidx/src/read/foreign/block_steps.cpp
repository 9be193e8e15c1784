#include <set>

#include "core/checksum.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"
#include "read/block_reader.hpp"
#include "read/foreign/foreign.hpp"
#include "read/table_store.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

/// A file for each block, holding the bare payload.
class ArcoStore final : public BlockStore {
 public:
  ArcoStore(const ForeignDataset& dataset, std::int64_t step)
      : header_(*dataset.header),
        storage_(*dataset.storage),
        directory_(dataset.path.substr(0, dataset.path.rfind('.')) + "/" + std::to_string(step) + "/"),
        decoder_(header_) {}

  void fetch(int field, std::span<const BlockNumber> blocks, Scratch& scratch, const Sink& sink) override {
    for (const BlockNumber block : blocks) sink(fetch_one(field, block, scratch));
  }

  bool has(int field, BlockNumber block) override {
    return storage_.status(path(field, block)).kind != FileKind::absent;
  }

  std::string path(int field, BlockNumber block) const override {
    std::string digits = hex_text(block);
    for (const std::size_t at : {12, 8, 4, 0}) digits.insert(at, "/");
    return directory_ + header_.fields[field].alias + digits + ".bin";
  }

 private:
  static CodecId codec_of(const StoredField& stored) {
    const std::string& name = stored.compression;
    if (name.empty() || name == "raw") return CodecId::raw;
    if (name == "zip") return CodecId::zip;
    if (name == "lz4") return CodecId::lz4;
    if (name.starts_with("zfp")) return CodecId::zfp;
    throw Error(ErrorCode::unsupported, "field " + in_quotes(stored.field.name) + " is stored as " + in_quotes(name) +
                                            ", which libidx does not support");
  }

  FetchedBlock fetch_one(int field, BlockNumber block, Scratch& scratch) {
    const StoredField& stored = header_.fields[field];
    const BlockEntry entry{.codec = codec_of(stored), .row_major = !stored.hz_layout};
    const auto file = open_if_present(storage_, path(field, block));
    if (!file) return {.number = block, .state = FetchedBlock::State::missing};
    try {
      const std::uint64_t size = file->size();
      if (size > decoder_.most_stored_bytes(field))
        throw Error(ErrorCode::damaged, "the file is too large for a block");
      const auto bytes = room_in(scratch.stored, size);
      const auto payload = bytes.first(read_fully(*file, 0, bytes));
      return {.number = block, .samples = decoder_.decode(field, block, entry, payload, scratch), .stored_bytes = size};
    } catch (const Error& error) {
      if (error.code() != ErrorCode::damaged) throw;
      return {.number = block, .state = FetchedBlock::State::damaged, .problem = error.what()};
    }
  }

  const Header& header_;
  Storage& storage_;
  std::string directory_;
  BlockDecoder decoder_;
};

std::unique_ptr<BlockStore> store_for(const ForeignDataset& dataset, std::int64_t step) {
  if (dataset.header->arco) return std::make_unique<ArcoStore>(dataset, step);
  return std::make_unique<TableStore>(*dataset.header, *dataset.storage, dataset.path, step);
}

class BlockStep final : public StepReader {
 public:
  BlockStep(ForeignDataset dataset, std::int64_t step)
      : dataset_(std::move(dataset)),
        store_(store_for(dataset_, step)),
        generation_(derived_generation(*dataset_.storage, store_->path(0, 0), step)),
        reader_(*dataset_.header, *store_, step, generation_ ^ checksum(dataset_.path)) {
    reader_.set_frame(dataset_.offset, dataset_.scale);
  }

  Generation generation() const override { return generation_; }

  void read(ReadJob& job, const Target& target) override {
    const StoredField& stored = dataset_.header->fields[job.policy().field];
    if (!stored.filter.empty()) {
      throw Error(ErrorCode::unsupported, "field " + in_quotes(stored.field.name) + " is stored through the filter " +
                                              in_quotes(stored.filter) + ", which libidx does not support");
    }
    reader_.read(job, target);
  }

  void verify(Verification& verification) override { reader_.verify(verification); }

  std::uint64_t stored_bytes() override {
    const Header& header = *dataset_.header;
    std::set<BlockNumber> seen;
    std::uint64_t bytes = 0;
    reader_.for_each_group([&](const std::vector<BlockNumber>& blocks, double /*done*/) {
      for (const BlockNumber block : blocks) {
        if (!header.arco && !seen.insert(header.file_of(block)).second) continue;
        for (int field = 0; field < (header.arco ? std::ssize(header.fields) : 1); ++field) {
          bytes += dataset_.storage->status(store_->path(field, block)).size;
        }
      }
    });
    return bytes;
  }

 private:
  ForeignDataset dataset_;
  std::unique_ptr<BlockStore> store_;
  Generation generation_;
  BlockReader reader_;
};

}  // namespace

StepOpener block_steps(const ForeignDataset& dataset) {
  return [dataset](std::int64_t step) { return std::make_shared<BlockStep>(dataset, step); };
}

}  // namespace idx
