#include "read/foreign/listed_store.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "core/text.hpp"
#include "idx/error.hpp"
#include "read/foreign/stored_files.hpp"
#include "read/table_store.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

constexpr std::int64_t slots_at_once = 4096;
constexpr std::uint64_t pidx_file_bytes = std::uint64_t{1} << 32;

class ListedTables final : public ListedStore, private TableStore {
 public:
  ListedTables(const ForeignDataset& dataset, std::int64_t step)
      : TableStore(*dataset.header, *dataset.storage, dataset.path, step),
        header_(*dataset.header),
        storage_(*dataset.storage),
        names_(header_.file_template, parent_of(dataset.path)),
        start_(names_.prefix() + TimeTemplate(header_.time_template).expand(step)) {}

  BlockStore& blocks() override { return *this; }

  std::vector<BlockNumber> files(int /*field*/) override {
    auto numbers = stored_files(storage_, start_, names_, last_block(header_));
    std::erase_if(numbers, [&](BlockNumber number) { return header_.slot(number) != 0; });
    return numbers;
  }

  std::vector<BlockNumber> blocks_in(int field, BlockNumber file) override {
    std::vector<BlockNumber> present;
    const auto opened = file_of(file);
    if (!opened->file) return present;
    const auto slots = static_cast<std::int64_t>(
        std::min<BlockNumber>(header_.blocks_per_file, (last_block(header_) - file) / header_.interleave + 1));
    for (std::int64_t first = 0; first < slots; first += slots_at_once) {
      const auto entries = read_entries(*opened, field, first, std::min(first + slots_at_once, slots) - 1);
      for (std::int64_t i = 0; i < std::ssize(entries); ++i) {
        const BlockEntry entry = decode_entry(entries[i]);
        if (entry.stored()) present.push_back(file + (first + i) * header_.interleave);
      }
    }
    return present;
  }

 private:
  /// PIDX writes only the low halves of offsets, so in a file that its blocks take past 4 GiB they point anywhere.
  OpenFile open(BlockNumber first_block) override {
    OpenFile opened = TableStore::open(first_block);
    if (opened.size <= pidx_file_bytes || !is_from_pidx(header_)) return opened;
    std::uint64_t slot_bytes = 0;
    for (const StoredField& stored : header_.fields) {
      slot_bytes += entry_bytes + (stored.field.sample_bytes() << header_.bits_per_block);
    }
    if (header_.blocks_per_file < static_cast<std::int64_t>(pidx_file_bytes / slot_bytes)) return opened;
    throw Error(ErrorCode::unsupported,
                path(0, first_block) + " is a PIDX file past 4 GiB, whose offsets libidx cannot trust");
  }

  const Header& header_;
  Storage& storage_;
  FileTemplate names_;
  std::string start_;
};

/// A file for each block, holding the bare payload. A step's directory has _ for a minus sign.
class ArcoStore final : public ListedStore, private BlockStore {
 public:
  ArcoStore(const ForeignDataset& dataset, std::int64_t step)
      : header_(*dataset.header),
        storage_(*dataset.storage),
        step_directory_(data_prefix(dataset) + (step < 0 ? "_" : "") + std::to_string(std::abs(step)) + "/"),
        decoder_(header_) {}

  BlockStore& blocks() override { return *this; }

  std::vector<BlockNumber> files(int field) override {
    return stored_files(storage_, directory(field), names_, last_block(header_));
  }

  std::vector<BlockNumber> blocks_in(int /*field*/, BlockNumber file) override { return {file}; }

 private:
  void fetch(int field, std::span<const BlockNumber> blocks, Scratch& scratch, const Sink& sink) override {
    for (const BlockNumber block : blocks) sink(fetch_one(field, block, scratch));
  }

  bool has(int field, BlockNumber block) override {
    return storage_.status(path(field, block)).kind != FileKind::absent;
  }

  std::string path(int field, BlockNumber block) const override { return directory(field) + names_.name(block); }
  std::string directory(int field) const { return step_directory_ + header_.fields[field].alias + "/"; }

  static CodecId codec_of(const StoredField& stored) {
    std::string name = stored.compression;
    for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (name.empty() || name == "raw") return CodecId::raw;
    if (name == "zip") return CodecId::zip;
    if (name == "lz4") return CodecId::lz4;
    if (name.starts_with("zfp")) return CodecId::zfp;
    unsupported("field " + in_quotes(stored.field.name) + " is stored as " + in_quotes(stored.compression));
  }

  FetchedBlock fetch_one(int field, BlockNumber block, Scratch& scratch) {
    const StoredField& stored = header_.fields[field];
    const BlockEntry entry{.codec = codec_of(stored), .row_major = !stored.hz_layout};
    const auto file = open_if_present(storage_, path(field, block));
    if (!file) return {.number = block, .state = FetchedBlock::State::missing};
    try {
      const std::uint64_t size = file->size();
      if (size > decoder_.most_stored_bytes(field)) {
        throw Error(ErrorCode::damaged, "the file is too large for a block");
      }
      const auto bytes = scratch.stored.take(size);
      const auto payload = bytes.first(read_fully(*file, 0, bytes));
      return {.number = block, .samples = decoder_.decode(field, block, entry, payload, scratch), .stored_bytes = size};
    } catch (const Error& error) {
      if (error.code() != ErrorCode::damaged) throw;
      return {.number = block, .state = FetchedBlock::State::damaged, .problem = error.what()};
    }
  }

  const Header& header_;
  Storage& storage_;
  std::string step_directory_;
  FileTemplate names_{"%04x/%04x/%04x/%04x.bin", ""};
  BlockDecoder decoder_;
};

}  // namespace

std::unique_ptr<ListedStore> open_store(const ForeignDataset& dataset, std::int64_t step) {
  if (dataset.header->arco) return std::make_unique<ArcoStore>(dataset, step);
  return std::make_unique<ListedTables>(dataset, step);
}

}  // namespace idx
