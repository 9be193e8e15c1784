#include "read/own_store.hpp"

#include "idx/error.hpp"
#include "storage/files.hpp"

namespace idx {

OwnStore::OwnStore(OwnFiles files, std::shared_ptr<const Partition> partition)
    : TableStore(partition->header(), files.directory.storage(), files.directory.header_path(),
                 files.directory.step().number,
                 files.record ? axes_of(files.record->bits) : partition->header().axes()),
      files_(std::move(files)),
      partition_(std::move(partition)) {}

std::string OwnStore::path(int /*field*/, BlockNumber block) const {
  return files_.directory.path_of(partition_->file_name(partition_->header().file_of(block)));
}

std::optional<bool> OwnStore::expected(int field, BlockNumber block) const {
  // Without the record, a blank entry may as well be damage.
  if (!files_.record) return true;
  const FieldRecord* stored = files_.record->field(field);
  if (stored == nullptr) return false;
  const int skipped_digits = files_.record->bits.finest_level() - partition_->header().bits.finest_level();
  const int level = block == 0 ? 0 : partition_->blocking().level(block) + skipped_digits;
  return stored->blocks->has(intersect(partition_->samples(block), partition_->box()), level);
}

TableStore::OpenFile OwnStore::open(BlockNumber first_block) {
  try {
    return open_labelled(first_block);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::damaged || partition_->global_file(first_block) ||
        !files_.directory.read_record().step.merged)
      throw;
    throw Error(ErrorCode::stale, "the step was merged while it was being read; read it again");
  }
}

TableStore::OpenFile OwnStore::open_labelled(BlockNumber first_block) const {
  std::vector names{partition_->file_name(first_block)};
  // A merge under the local index gives finished files their global names.
  if (const auto global = partition_->global_file(first_block);
      global && partition_->global_name(*global) != names[0]) {
    names.push_back(partition_->global_name(*global));
  }
  OpenFile opened;
  opened.file = files_.directory.open(names, [&](File& file) {
    EntryBytes bytes{};
    read_fully(file, 0, bytes);
    const std::optional<FileLabel> label = decode_label(bytes);
    if (!label) throw Error(ErrorCode::damaged, "the file's first bytes are cut or wrong");
    if (label->generation != files_.directory.step().generation ||
        label->first_block != partition_->label(first_block)) {
      throw Error(ErrorCode::damaged, "the file belongs to another place or another writing of the step");
    }
    opened.table_fields = label->table_fields;
    opened.size = file.size();
  });
  return opened;
}

bool OwnStore::check(int field, BlockNumber block, const EntryBytes& entry, std::span<const std::byte> payload) {
  if (!is_sealed(entry)) {
    files_.note_foreign(field);
    return false;
  }
  const BlockIdentity identity{files_.directory.step().generation, partition_->identity(block),
                               static_cast<std::uint64_t>(field)};
  if (seal_matches(entry, identity, payload)) return true;
  throw Error(ErrorCode::damaged, "its checksum does not match");
}

bool OwnStore::has_foreign_blocks(int field, int level) {
  const Header& header = partition_->header();
  const std::int64_t slots = header.blocks_per_file;
  for (const auto& [file, boxes] : partition_->stored_by_file(*files_.record->field(field)->blocks, level)) {
    try {
      for (const EntryBytes& entry : read_entries(*file_of(file), field, 0, slots - 1)) {
        if (!is_sealed(entry) && decode_entry(entry).stored()) return true;
      }
    } catch (const Error& error) {
      // Damage leaves the ranges true of what was written. Whoever reads those blocks is told.
      if (error.code() != ErrorCode::damaged) throw;
    }
  }
  return false;
}

}  // namespace idx
