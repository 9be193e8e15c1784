#pragma once

// The one table of options. Options::set and get, configuration files, help texts, docs/options.md and the writer's
// checks all go through it.

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "idx/communicator.hpp"
#include "idx/options.hpp"

namespace idx {

/// What a configuration file must know about a value, beyond its text.
enum class ValueKind : std::uint8_t {
  plain,
  additions,    ///< Each set adds to a list, with semicolons between the items, and "none" empties it.
  directories,  ///< Paths with commas between them.
  file,
  program,  ///< A path, or a bare name that is looked up in PATH.
};

struct Spelling {
  bool (*set)(Options&, std::string_view);  ///< False for a value that is not valid.
  std::string (*get)(const Options&);
  ValueKind kind = ValueKind::plain;
};

struct OptionDefinition {
  OptionHelp help;
  Spelling value;
};

/// All keys but the one that holds a name, which follows.
std::span<const OptionDefinition> option_table();

inline constexpr std::string_view field_codec_prefix = "codec.";
inline constexpr OptionHelp field_codec_help{"codec.FIELD", "none, lz4, zip, or zfp:tolerance=X with X > 0",
                                             "The codec of one field, in place of that of the others.", true};

/// The valid key that is most like `key`.
std::string nearest_key(std::string_view key);

/// Throws, naming the nearest key, if there is no such option.
ValueKind value_kind(std::string_view key);

/// Every key with its value.
std::vector<std::pair<std::string, std::string>> settings_of(const Options& options);

/// The same bytes for the same options.
Bytes describe_options(const Options& options);

/// Throws for members that were assigned directly and that Options::set would have refused, and for options that do
/// not go together.
void check_options(const Options& options);

}  // namespace idx
