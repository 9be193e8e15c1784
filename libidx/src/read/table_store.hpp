#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/lru_cache.hpp"
#include "format/file_names.hpp"
#include "read/block_decoder.hpp"
#include "read/block_store.hpp"

namespace idx {

/// Blocks in files that start with a block table. By itself it reads other writers' files, in which an absent file
/// or entry is normal. The hooks let libidx's own steps be held to more.
class TableStore : public BlockStore {
 public:
  /// The header and the storage must outlive it. `axes` are the whole dataset's, if the header is a partition's.
  TableStore(const Header& header, Storage& storage, const std::string& header_path, std::int64_t step,
             std::optional<int> axes = std::nullopt);

  void fetch(int field, std::span<const BlockNumber> blocks, Scratch& scratch, const Sink& sink) override;
  bool has(int field, BlockNumber block) override;
  std::string path(int field, BlockNumber block) const override;

 protected:
  struct OpenFile {
    std::unique_ptr<File> file;  ///< Null if it is absent.
    std::uint64_t size = 0;
    std::optional<std::int64_t> table_fields{};  ///< If the file says.
  };

  /// Whether the block must be there, must not, or, if nothing, may be.
  virtual std::optional<bool> expected(int /*field*/, BlockNumber /*block*/) const { return std::nullopt; }
  /// May throw ErrorCode::damaged.
  virtual OpenFile open(BlockNumber first_block);
  /// Returns whether a checksum vouches for the payload, and throws ErrorCode::damaged if one speaks against it.
  virtual bool check(int /*field*/, BlockNumber /*block*/, const EntryBytes& /*entry*/,
                     std::span<const std::byte> /*payload*/) {
    return false;
  }

  std::shared_ptr<const OpenFile> file_of(BlockNumber block);
  /// The entries of the slots from `first` to `last`. Throws ErrorCode::damaged if the file ends before them.
  std::vector<EntryBytes> read_entries(const OpenFile& file, int field, std::int64_t first, std::int64_t last) const;
  std::string file_name(BlockNumber block) const { return names_.name(header_.file_of(block)); }

 private:
  struct Located {
    BlockNumber number;
    EntryBytes bytes;
    BlockEntry entry;
  };

  std::vector<Located> locate(int field, const OpenFile& file, std::span<const BlockNumber> blocks,
                              std::vector<FetchedBlock>& absent) const;
  void fetch_run(int field, const OpenFile& file, std::span<const Located> run, Scratch& scratch, const Sink& sink);

  const Header& header_;
  Storage& storage_;
  FileTemplate names_;
  std::string directory_;
  BlockDecoder decoder_;
  LruCache<BlockNumber, const OpenFile> files_{24};
};

}  // namespace idx
