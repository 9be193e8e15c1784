#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "format/header.hpp"
#include "format/range_pages.hpp"
#include "format/stored_blocks.hpp"
#include "idx/options.hpp"

namespace idx {

/// How a step was cut up for writing: by this many of the template's first digits.
struct Partitioning {
  int digits = 0;
  PartitionIndex index = PartitionIndex::hybrid;

  std::int64_t count() const { return std::int64_t{1} << digits; }
};

struct FieldRecord {
  int index = 0;  ///< In the header and the block tables.
  Field field;
  /// Exactly the blocks that hold any of these samples, and their ancestors, were stored.
  std::vector<Coverage> stored;
  /// Whether the patches left gaps. The boxes of `stored` are then disjoint, and exactly what was put.
  bool partial = false;
  /// Whether a resolution dropped cells of AMR data. A coarser sample is then not always the data.
  bool reduced = false;
  std::vector<Totals> channels;
  PageLocation pyramid;
  double tolerance = 0;  ///< As in the header, if this step has zfp blocks of the field.
  double error = 0;      ///< The most by which lossy compression changed a value.
  /// Those blocks, once the record is parsed. Fields with the same boxes share them.
  std::shared_ptr<const StoredBlocks> blocks{};
};

/// What a step's directory says about itself.
struct StepRecord {
  StepEntry step;
  /// The header's part in giving the blocks their meaning, repeated under a checksum.
  Box box;
  Template bits;
  int bits_per_block = 0;
  std::int64_t blocks_per_file = 0;
  double rate = 0;

  std::map<std::string, std::string> attributes;
  std::uint64_t stored_bytes = 0;
  Partitioning partitioning;
  std::uint64_t unmerged_bytes = 0;  ///< The part of `stored_bytes` that a merge rewrites.
  PyramidShape pyramid;
  std::vector<FieldRecord> fields;

  /// Null if the step does not hold the field.
  const FieldRecord* field(int index) const;
  /// The indices of the fields, in groups that have the same blocks.
  std::vector<std::vector<int>> field_groups() const;
};

std::string record_text(const StepRecord& record);
/// Throws ErrorCode::damaged if the text is unsound.
StepRecord parse_record(std::string_view text);
/// Throws ErrorCode::damaged if the header would misread the step.
void check_agreement(const StepRecord& record, const Header& header);

/// Throws ErrorCode::invalid_argument unless the text can go into a header or a record.
void check_utf8(const std::string& text);

}  // namespace idx
