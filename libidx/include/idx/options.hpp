#pragma once

// A writer's options, as a plain value. Every call is local, and only configured_options touches a file. An unknown
// key or a bad value throws ErrorCode::invalid_argument.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "idx/resolution.hpp"

namespace idx {

enum class Codec : std::uint8_t {
  none,
  lz4,
  zip,
  zfp_tolerance,  ///< Lossy, on blocks, within a bound.
  zfp_rate,       ///< Lossy, on chunks of 4 x 4 x 4 neighbours, to a fixed size.
};

/// The codec of one field, where it is not that of the others. It cannot be Codec::zfp_rate.
struct FieldCodec {
  Codec codec = Codec::none;
  double tolerance = 0;

  bool operator==(const FieldCodec&) const = default;
};

/// The order of the samples inside a block.
enum class BlockLayout : std::uint8_t { row_major, hz };

/// How partitions number their blocks. See docs/scaling.md.
enum class PartitionIndex : std::uint8_t { hybrid, global, local };

/// Whether patches are first regrouped into boxes of their size rounded up to a power of two, or of twice that.
enum class Restructure : std::uint8_t { off, rounded, expanded };

/// Whether a file's aggregators are among the ranks that hold its samples, or spread over all ranks.
enum class Placement : std::uint8_t { localized, uniform };

/// Whether a file goes to the next target that is free, or to the one that its number picks.
enum class TargetChoice : std::uint8_t { adaptive, fixed };

/// How a writer works. The defaults need no tuning. All ranks must give the same options.
struct Options {
  Codec codec = Codec::none;
  BlockLayout layout = BlockLayout::row_major;
  /// These three are fixed by a dataset's first step. Empty or 0 chooses from the grid and the ranks.
  std::string bits{};
  int bits_per_block = 0;
  std::int64_t blocks_per_file = 0;
  /// How many ranks write. With more than there are files, they share files. 0 chooses from the ranks.
  int aggregators = 0;
  Placement placement = Placement::localized;
  Restructure restructure = Restructure::off;
  /// A power of two. 0 chooses from the ranks. A grid with fewer blocks gets a partition for each.
  std::int64_t partitions = 0;
  PartitionIndex index = PartitionIndex::hybrid;
  /// Whether a commit merges the partitions' first files. It never merges under the local index.
  bool merge = true;
  /// For the writer's buffers on each rank, in bytes.
  std::uint64_t memory_limit = std::uint64_t{64} << 20;
  /// Whether a commit waits until the step would survive a power cut.
  bool sync = true;
  /// For Codec::zfp_tolerance: the most by which a value may change. A field's first step fixes it.
  double tolerance = 0;
  /// For Codec::zfp_rate: the bits for each value. The dataset's first step fixes it.
  double rate = 0;
  std::map<std::string, FieldCodec> field_codecs{};  ///< By the field's name.
  /// For the steps that give none of their own.
  Resolution resolution{};
  /// Whether a commit returns once the caller's arrays may be changed, and the rest goes on behind the computation.
  bool async = false;
  /// For the copies that asynchronous commits hold on each rank, in bytes. When it is spent, a commit waits.
  std::uint64_t staging_limit = std::uint64_t{1} << 30;
  /// How many threads on each rank encode blocks. With 1, and without `async`, the writer starts none.
  int threads = 1;
  /// Directories that hold the files of blocks, to which a step's directory then links.
  std::vector<std::string> targets{};
  int writers_per_target = 1;
  TargetChoice target_choice = TargetChoice::adaptive;
  /// For the files of blocks, where the file system has stripes. 0 leaves the choice to it.
  int stripe_count = 0;
  std::uint64_t stripe_size = 0;
  /// A program that rank 0 starts for each published step, with the dataset and the step as its arguments.
  std::string after_commit{};
  /// A file to which rank 0 appends a line of JSON for each published step.
  std::string log{};

  /// Sets an option by the name that `--set KEY=VALUE` uses. Throws, naming the nearest key or the valid values.
  Options& set(std::string_view key, std::string_view value);
  /// The same for the text "KEY=VALUE".
  Options& set(std::string_view assignment);

  /// An option's value, as text that set takes.
  std::string get(std::string_view key) const;

  bool operator==(const Options&) const = default;
};

struct OptionHelp {
  std::string_view key;
  std::string_view values;
  std::string_view meaning;
  bool reread = false;  ///< Whether a change in the configuration file takes effect at a running writer's next step.
};

/// Every key that Options::set takes. The texts are static.
std::vector<OptionHelp> option_help();

/// The options with which a writer of the dataset `path` would start: `options`, under those of the TOML file
/// that IDX_CONFIG or else `config` names, under `overrides`. With an empty path, only the file's general keys count.
/// Throws also if the file cannot be read.
Options configured_options(const std::string& path, const Options& options, const std::string& config = {},
                           const std::vector<std::string>& overrides = {});

}  // namespace idx
