#include "read/own_step.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "core/arithmetic.hpp"
#include "core/checksum.hpp"
#include "format/chunks.hpp"
#include "read/block_reader.hpp"
#include "read/chunk_reader.hpp"
#include "read/joined_store.hpp"
#include "read/range_pyramid.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

constexpr int first_file_digits = 6;
constexpr std::uint64_t cached_pages = 256;
constexpr std::int64_t blocks_verified_at_once = 64;

class OwnStep final : public StepReader {
 public:
  OwnStep(std::shared_ptr<const Header> header, Storage& storage, const std::string& header_path, const StepEntry& step)
      : header_(std::move(header)),
        block_header_(header_->rate > 0 ? std::make_shared<const Header>(block_header(*header_)) : header_),
        directory_(storage, header_path, *header_, step),
        foreign_fields_(header_->fields.size()) {
    try {
      record_ = std::make_shared<StepRecord>(directory_.read_record());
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
    OwnFiles files{directory_, record_, [this](int field) { foreign_fields_[field] = true; }};
    if (record_ && record_->rate > 0) files.record = std::make_shared<StepRecord>(block_record(*record_));
    block_record_ = files.record;
    whole_.emplace(files, std::make_shared<Partition>(*block_header_, Partitioning{}, 0));
    if (record_ && !record_->step.merged) joined_.emplace(*block_header_, files);
    merged_ = !joined_;
  }

  Generation generation() const override { return directory_.step().generation; }

  void read(ReadJob& job, const Target& target) override {
    if (!record_) {
      const std::string& field = header_->fields[job.policy().field].field.name;
      job.damaged(0, place_text(field, number(), target.samples.bounds(), directory_.path_of(record_name)),
                  record_problem_);
      job.warn(record_damage() + "; the step's blocks were read without it");
    }
    const auto read_blocks = [&](ReadJob& block_job, const Target& samples) {
      with_reader([&](BlockReader& reader) { reader.read(block_job, samples); });
    };
    if (header_->rate == 0) return read_blocks(job, target);
    read_chunked(job, target, header_->fields[job.policy().field].field, {.rate = header_->rate}, read_blocks);
  }

  void read_parts(ReadJob& job, const Target& target, std::span<const Lattice> parts) override {
    if (!record_ || header_->rate > 0) return StepReader::read_parts(job, target, parts);
    with_reader([&](BlockReader& reader) { reader.read(job, target, parts); });
  }

  void for_each_stored(int field, const Box& box, const LatticeVisit& visit) override {
    if (!record_) return visit(lattice_in(box));
    const FieldRecord* stored = record_->field(field);
    if (stored == nullptr) return;
    stored->blocks->for_each_zone(box, [&](const Zone& zone) {
      for (const Box& given : stored->blocks->given_in(intersect(zone.box, box))) {
        if (const Lattice samples = lattice_in(given, header_->bits.stride(zone.level)); !samples.empty())
          visit(samples);
      }
    });
  }

  void verify(Verification& verification) override {
    if (verification.is_mine()) verify_summaries(verification.report);
    // Only the record tells which files an unmerged step should have.
    if (!record_ && !directory_.step().merged) return;
    // The ranks share out the work by counting, so one that a merge overtakes cannot start again. It reports that.
    BlockStore& store = merged_ ? static_cast<BlockStore&>(*whole_) : *joined_;
    BlockReader reader = reader_of(store);
    if (record_) return verify_stored(reader, verification);
    reader.verify(verification);
  }

  std::uint64_t stored_bytes() override { return record()->stored_bytes; }

  const StepRecord* record() const override {
    if (!record_) throw Error(ErrorCode::damaged, record_damage());
    return record_.get();
  }

  bool ranges_hold(int field, Search search) override {
    if (!record_ || record_->field(field) == nullptr) return false;
    const std::scoped_lock lock(search_mutex_);
    const auto done = searched_.find(field);
    // Other programs do not see a step before it is merged.
    if (merged_ && (done == searched_.end() || done->second < search)) {
      const int finest = block_header_->bits.finest_level();
      const int first_files = block_header_->bits_per_block + log2_down(header_->blocks_per_file) + first_file_digits;
      if (whole_->has_foreign_blocks(field, search == Search::all_files ? finest : std::min(finest, first_files))) {
        foreign_fields_[field] = true;
      }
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
  std::int64_t number() const { return directory_.step().number; }

  std::string record_damage() const {
    return "the record of step " + std::to_string(number()) + ", " + directory_.path_of(record_name) +
           ", is damaged: " + record_problem_;
  }

  BlockReader reader_of(BlockStore& store) const {
    BlockReader reader(*block_header_, store, number(), generation());
    if (header_->rate > 0) reader.set_frame({}, chunk_edge);
    return reader;
  }

  /// A merge that ends meanwhile takes the partitions' files away, and leaves the same samples in global ones.
  void with_reader(const std::function<void(BlockReader&)>& work) {
    if (!merged_) {
      try {
        BlockReader reader = reader_of(*joined_);
        return work(reader);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::stale || !directory_.read_record().step.merged) throw;
        merged_ = true;
      }
    }
    BlockReader reader = reader_of(*whole_);
    work(reader);
  }

  Bytes read_page(const PageLocation& location) const {
    Bytes bytes;
    try {
      directory_.open({ranges_name(location.file)}, [&](File& file) {
        bytes.resize(std::min(location.size, file.size()));
        bytes.resize(read_fully(file, location.offset, bytes));
        if (checksum(bytes) != location.checksum) throw Error(ErrorCode::damaged, "its checksum does not match");
      });
    } catch (const Error& error) {
      if (error.code() != ErrorCode::damaged) throw;
      throw error.in("the ranges of step " + std::to_string(number()) + ", " +
                     directory_.path_of(ranges_name(location.file)) + ", are damaged");
    }
    return bytes;
  }

  /// Goes through the blocks that the record lists, so that a sparse step takes time in proportion to them.
  void verify_stored(BlockReader& reader, Verification& verification) const {
    const Partition& whole = whole_->partition();
    const auto groups = block_record_->field_groups();
    double done = 0;
    for (const std::vector<int>& fields : groups) {
      const auto files = whole.stored_by_file(*block_record_->field(fields.front())->blocks);
      for (const auto& [file, boxes] : files) {
        std::vector<BlockNumber> blocks;
        for (const BlockBox& box : boxes)
          std::ranges::copy(whole.blocking().blocks_holding(box.samples), std::back_inserter(blocks));
        std::ranges::sort(blocks);
        for (auto first = blocks.begin(), end = first; first != blocks.end(); first = end) {
          end += std::min<std::int64_t>(blocks_verified_at_once, blocks.end() - first);
          for (const int field : fields) {
            if (verification.is_mine()) reader.verify_blocks(field, {first, end}, verification);
          }
          done += static_cast<double>(end - first) / static_cast<double>(blocks.size() * files.size() * groups.size());
          verification.progress(std::min(done, 1.0));
        }
      }
    }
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
  std::shared_ptr<const Header> block_header_;
  StepDirectory directory_;
  std::shared_ptr<const StepRecord> record_;
  std::shared_ptr<const StepRecord> block_record_;
  std::string record_problem_;
  std::optional<OwnStore> whole_;
  std::optional<JoinedStore> joined_;
  std::atomic<bool> merged_ = true;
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
