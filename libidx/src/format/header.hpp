#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/blocking.hpp"
#include "idx/description.hpp"
#include "idx/storage.hpp"

namespace idx {

/// The version of libidx's additions to IDX that this release writes, and the newest that it reads.
inline constexpr int format_version = 1;

/// 2 or 3, as other readers count them.
inline int axes_of(const Template& bits) { return bits.extent()[2] > 1 ? 3 : 2; }

struct StoredField {
  Field field;
  /// Its name in (fields), where few characters are safe. Empty for a field that other readers do not see.
  std::string alias;
  /// Each block's flags give its codec and layout. These defaults matter only for zfp and ARCO.
  std::string compression{};
  bool hz_layout = false;
  std::byte fill{};  ///< OpenVisus fills absent samples byte by byte.
  std::string filter{};
  /// What libidx keeps its zfp blocks within, or 0 if no step has asked for any.
  double tolerance = 0;
};

/// What the (libidx) key adds, besides the geometry and the fields' true names.
struct Extension {
  std::uint64_t dataset_id = 0;  ///< Ties the header to its catalogue.
  /// Every block table has room for this many fields, so that many can be shown to other readers.
  std::int64_t field_room = 0;
};

/// The text header, NAME.idx.
struct Header {
  Box box;
  Template bits;
  int bits_per_block = 0;
  std::int64_t blocks_per_file = 1;
  std::int64_t interleave = 1;
  bool arco = false;
  std::string file_template;
  std::string time_template;
  /// In rising order. Nothing if the header leaves them open. For our datasets, the catalogue has the last word.
  std::optional<std::vector<std::int64_t>> steps;
  Geometry geometry;
  std::vector<StoredField> fields;
  std::optional<Extension> extension;
  /// For AMR data: how much finer each refinement level is than the one before.
  std::vector<Index3> refinement_ratios;
  /// The bits for each value if libidx stored zfp chunks, and otherwise 0. See format/chunks.hpp.
  double rate = 0;
  /// Only in what block_header makes of such a header.
  bool samples_are_chunks = false;
  /// The keys that are not represented above, such as PIDX's, with their brackets.
  std::map<std::string, std::string, std::less<>> other_keys;
  /// What keeps OpenVisus from reading the text as it was saved. Empty if nothing does.
  std::string openvisus_obstacle;

  Blocking blocking() const { return {bits, bits_per_block}; }
  int axes() const { return axes_of(bits); }
  /// Empty if it is absent.
  std::string_view other_key(std::string_view key) const;
  /// -1 if there is none.
  int field_index(std::string_view name) const;

  std::int64_t slot(BlockNumber block) const { return static_cast<std::int64_t>(block / interleave % blocks_per_file); }
  /// A file is named after its first block.
  BlockNumber file_of(BlockNumber block) const { return block - interleave * slot(block); }
};

/// Throws ErrorCode::damaged for nonsense, and ErrorCode::unsupported for what libidx does not read.
Header parse_header(std::string_view text);
/// The same from a file, whose path the errors name.
Header read_header(Storage& storage, const std::string& path);

/// For a header that libidx made. Other writers' headers say more than it can write.
std::string header_text(const Header& header);

/// Throws ErrorCode::unsupported if the header's blocks or counts are past the limits.
void check_limits(const Header& header);

/// These throw ErrorCode::unsupported: "`what`, which libidx does not support", and "`what` is past the limit of N".
[[noreturn]] void unsupported(const std::string& what);
[[noreturn]] void past_limit(const std::string& what, std::int64_t limit);

}  // namespace idx
