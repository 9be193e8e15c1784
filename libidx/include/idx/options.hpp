#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace idx {

enum class Codec : std::uint8_t { none, lz4, zip };

/// The order of the samples inside a block.
enum class BlockLayout : std::uint8_t { row_major, hz };

/// How a writer works. The defaults need no tuning. All ranks must give the same options.
struct Options {
  Codec codec = Codec::none;
  BlockLayout layout = BlockLayout::row_major;
  /// These three are fixed by a dataset's first step. Empty or 0 chooses from the grid and the ranks.
  std::string bits{};
  int bits_per_block = 0;
  std::int64_t blocks_per_file = 0;
  /// The most ranks that write files. 0 allows all.
  int aggregators = 0;
  /// For the writer's buffers on each rank, in bytes.
  std::uint64_t memory_limit = std::uint64_t{64} << 20;
  /// Whether a commit waits until the step would survive a power cut.
  bool sync = true;

  /// Sets an option by the name that `--set KEY=VALUE` uses. Throws, naming the valid keys or values.
  Options& set(std::string_view key, std::string_view value);
  /// The same for the text "KEY=VALUE".
  Options& set(std::string_view assignment);

  bool operator==(const Options&) const = default;
};

struct OptionHelp {
  std::string_view key;
  std::string_view values;
  std::string_view meaning;
};

/// Every key that Options::set takes.
std::vector<OptionHelp> option_help();

}  // namespace idx
