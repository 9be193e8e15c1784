#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "format/header.hpp"
#include "format/range_pages.hpp"

namespace idx {

/// The samples of a box on the levels up to `level`.
struct Coverage {
  Box box;
  int level = 0;
};

struct FieldRecord {
  int index = 0;  ///< In the header and the block tables.
  Field field;
  /// Exactly the blocks that hold any of these samples were stored.
  std::vector<Coverage> stored;
  std::vector<Totals> channels;
  PageLocation pyramid;
};

/// What a step's directory says about itself.
struct StepRecord {
  StepEntry step;
  /// The header's part in giving the blocks their meaning, repeated under a checksum.
  Box box;
  Template bits;
  int bits_per_block = 0;
  std::int64_t blocks_per_file = 0;

  std::map<std::string, std::string> attributes;
  std::uint64_t stored_bytes = 0;
  PyramidShape pyramid;
  std::vector<FieldRecord> fields;

  /// Null if the step does not hold the field.
  const FieldRecord* field(int index) const;
};

bool is_stored(const FieldRecord& field, const Blocking& blocking, BlockNumber block);

std::string record_text(const StepRecord& record);
/// Throws ErrorCode::damaged if the text is unsound.
StepRecord parse_record(std::string_view text);
/// Throws ErrorCode::damaged if the header would misread the step.
void check_agreement(const StepRecord& record, const Header& header);

/// Throws ErrorCode::invalid_argument unless the text can go into a header or a record.
void check_utf8(const std::string& text);

}  // namespace idx
