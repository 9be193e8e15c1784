#include "read/own_step.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>
#include <mutex>

#include "core/checksum.hpp"
#include "core/text.hpp"
#include "format/catalogue.hpp"
#include "format/layout.hpp"
#include "format/limits.hpp"
#include "read/block_reader.hpp"
#include "read/range_pyramid.hpp"
#include "read/table_store.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

constexpr int first_file_digits = 6;
constexpr std::uint64_t cached_pages = 256;

class OwnStep final : public StepReader, private TableStore {
 public:
  OwnStep(std::shared_ptr<const Header> header, Storage& storage, const std::string& header_path, const StepEntry& step)
      : TableStore(*header, storage, header_path, step.number),
        header_(std::move(header)),
        storage_(storage),
        folder_(header_path, folder_name_in(*header_)),
        step_(step),
        blocking_(header_->blocking()),
        reader_(*header_, *this, step.number, step.generation),
        foreign_fields_(header_->fields.size()) {
    try {
      find_file(std::string(record_name), [&](File& file) { load_record(file); });
    } catch (const Error& error) {
      if (error.code() != ErrorCode::damaged) throw;
      record_problem_ = error.what();
    }
    // The blocks' checksums would pass, and their samples land in the wrong places, so nothing can be salvaged.
    try {
      if (record_) check_agreement(*record_, *header_);
    } catch (const Error& error) {
      throw error.in(header_path + " does not fit its step " + std::to_string(step.number));
    }
  }

  Generation generation() const override { return step_.generation; }

  void read(ReadJob& job, const Target& target) override {
    if (!record_) {
      const std::string& field = header_->fields[job.policy().field].field.name;
      job.damaged(0, place_text(field, step_.number, target.samples.bounds(), path_of(record_name)), record_problem_);
      job.warn(record_damage() + "; the step's blocks were read without it");
    }
    reader_.read(job, target);
  }

  void verify(Verification& verification) override {
    if (verification.is_mine()) verify_summaries(verification.report);
    reader_.verify(verification);
  }

  std::uint64_t stored_bytes() override { return record()->stored_bytes; }

  const StepRecord* record() const override {
    if (!record_) throw Error(ErrorCode::damaged, record_damage());
    return &*record_;
  }

  bool ranges_hold(int field, Search search) override {
    if (!record_ || record_->field(field) == nullptr) return false;
    const std::scoped_lock lock(search_mutex_);
    if (const auto done = searched_.find(field); done == searched_.end() || done->second < search) {
      if (has_foreign_blocks(field, search)) foreign_fields_[field] = true;
      searched_[field] = search;
    }
    return !foreign_fields_[field];
  }

  std::unique_ptr<RangePyramid> pyramid(int field, int component) override {
    const FieldRecord& stored = *record_->field(field);
    return std::make_unique<RangePyramid>(
        RangePyramid::Setup{.bits = header_->bits,
                            .shape = record_->pyramid,
                            .root = stored.pyramid,
                            .channels = channel_count(stored.field),
                            .channel = channel_of(stored.field, component),
                            .read_page = [this](const PageLocation& location) { return read_page(location); },
                            .cache = &pages_});
  }

 private:
  std::string path_of(std::string_view name) const {
    return folder_.step_directory(step_.number) + "/" + std::string(name);
  }

  std::string record_damage() const {
    return "the record of step " + std::to_string(step_.number) + ", " + path_of(record_name) +
           ", is damaged: " + record_problem_;
  }

  /// Opens the first file of this name, in either of the step's directories, that `accept` does not throw damage on.
  std::unique_ptr<File> find_file(const std::string& name, const std::function<void(File&)>& accept) const {
    const std::string usual = folder_.step_directory(step_.number);
    const std::string passing = folder_.generation_directory(step_.number, step_.generation);
    std::string problem = "the file is missing";
    // A writer may move the directory between two tries, in either direction.
    for (const std::string& directory : {usual, passing, usual}) {
      try {
        std::unique_ptr<File> file = open_if_present(storage_, std::string(directory).append("/").append(name));
        if (!file) continue;
        accept(*file);
        return file;
      } catch (const Error& error) {
        if (error.code() != ErrorCode::damaged) throw;
        problem = error.what();
      }
    }
    const bool offline =
        storage_.status(usual).kind == FileKind::absent && storage_.status(passing).kind == FileKind::absent;
    const std::string step = "step " + std::to_string(step_.number);
    if (is_superseded(storage_, folder_.catalogue(), step_)) {
      throw Error(ErrorCode::stale, step + " was replaced or removed while it was being read; read it again");
    }
    if (offline)
      throw Error(ErrorCode::offline,
                  step + " is offline: its directory " + usual + " is gone; put it back to read it");
    throw Error(ErrorCode::damaged, problem);
  }

  void load_record(File& file) {
    StepRecord found = parse_record(read_text(file, limits::document_bytes));
    if (found.step.generation != step_.generation)
      throw Error(ErrorCode::damaged, "it belongs to another writing of the step");
    record_ = std::move(found);
  }

  std::optional<bool> expected(int field, BlockNumber block) const override {
    // Without the record, a blank entry may as well be damage.
    if (!record_) return true;
    const FieldRecord* stored = record_->field(field);
    return stored != nullptr && is_stored(*stored, blocking_, block);
  }

  OpenFile open(BlockNumber first_block) override {
    OpenFile opened;
    opened.file = find_file(file_name(first_block), [&](File& file) {
      EntryBytes bytes{};
      read_fully(file, 0, bytes);
      const std::optional<FileLabel> label = decode_label(bytes);
      if (!label) throw Error(ErrorCode::damaged, "the file's first bytes are cut or wrong");
      if (label->generation != step_.generation || label->first_block != first_block) {
        throw Error(ErrorCode::damaged, "the file belongs to another place or another writing of the step");
      }
      opened.table_fields = label->table_fields;
      opened.size = file.size();
    });
    return opened;
  }

  bool check(int field, BlockNumber block, const EntryBytes& entry, std::span<const std::byte> payload) override {
    if (!is_sealed(entry)) {
      foreign_fields_[field] = true;
      return false;
    }
    if (seal_matches(entry, {step_.generation, block, static_cast<std::uint64_t>(field)}, payload)) return true;
    throw Error(ErrorCode::damaged, "its checksum does not match");
  }

  bool has_foreign_blocks(int field, Search search) {
    const auto slots = header_->blocks_per_file;
    const Blocking files(header_->bits, header_->bits_per_block + std::countr_zero(static_cast<std::uint64_t>(slots)));
    const int finest = header_->bits.finest_level();
    const int level =
        search == Search::all_files ? finest : std::min(finest, files.bits_per_block() + first_file_digits);
    for (const BlockNumber file : files.blocks_holding(lattice_in(header_->box, header_->bits.stride(level)))) {
      try {
        for (const EntryBytes& entry : read_entries(*file_of(file * slots), field, 0, slots - 1)) {
          if (!is_sealed(entry) && decode_entry(entry).stored()) return true;
        }
      } catch (const Error& error) {
        // Damage leaves the ranges true of what was written. Whoever reads those blocks is told.
        if (error.code() != ErrorCode::damaged) throw;
      }
    }
    return false;
  }

  Bytes read_page(const PageLocation& location) const {
    Bytes bytes;
    try {
      find_file(std::string(ranges_name), [&](File& file) {
        bytes.resize(std::min(location.size, file.size()));
        bytes.resize(read_fully(file, location.offset, bytes));
        if (checksum(bytes) != location.checksum) throw Error(ErrorCode::damaged, "its checksum does not match");
      });
    } catch (const Error& error) {
      if (error.code() != ErrorCode::damaged) throw;
      throw error.in("the ranges of step " + std::to_string(step_.number) + ", " + path_of(ranges_name) +
                     ", are damaged");
    }
    return bytes;
  }

  void verify_summaries(VerifyReport& report) {
    try {
      for (const FieldRecord& field : record()->fields) {
        const auto ranges = pyramid(field.index, 0);
        for (std::vector pending{ranges->root()}; !pending.empty();) {
          const RangePyramid::Node node = pending.back();
          pending.pop_back();
          if (!ranges->is_cell(node)) std::ranges::move(ranges->children(node), std::back_inserter(pending));
        }
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::damaged) throw;
      report.damage.emplace_back(error.what());
    }
  }

  std::shared_ptr<const Header> header_;
  Storage& storage_;
  Folder folder_;
  StepEntry step_;
  Blocking blocking_;
  BlockReader reader_;
  std::optional<StepRecord> record_;
  std::string record_problem_;
  PageCache pages_{cached_pages};
  std::vector<std::atomic<bool>> foreign_fields_;  ///< Those that another program has rewritten blocks of.
  std::mutex search_mutex_;
  std::map<int, Search> searched_;
};

}  // namespace

std::shared_ptr<StepReader> open_own_step(std::shared_ptr<const Header> header, Storage& storage,
                                          const std::string& header_path, const StepEntry& step) {
  return std::make_shared<OwnStep>(std::move(header), storage, header_path, step);
}

}  // namespace idx
