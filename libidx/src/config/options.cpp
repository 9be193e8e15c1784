#include "idx/options.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <limits>
#include <optional>

#include "core/text.hpp"
#include "format/chunks.hpp"
#include "format/limits.hpp"
#include "idx/error.hpp"
#include "idx/template.hpp"
#include "write/demands.hpp"

namespace idx {
namespace {

template <class T>
bool set_choice(T& option, std::string_view text, std::initializer_list<std::pair<std::string_view, T>> choices) {
  const auto* const found = std::ranges::find(choices, text, &std::pair<std::string_view, T>::first);
  if (found != choices.end()) option = found->second;
  return found != choices.end();
}

/// "auto" is 0.
template <class T>
bool set_count(T& option, std::string_view text, std::int64_t most) {
  const std::int64_t value = parse_integer(text).value_or(0);
  if (text != "auto" && (value < 1 || value > most)) return false;
  option = static_cast<T>(value);
  return true;
}

bool set_power_of_two(std::int64_t& option, std::string_view text, std::int64_t most) {
  const std::int64_t value = parse_integer(text).value_or(0);
  return value >= 0 && (value & (value - 1)) == 0 && set_count(option, text, most);
}

bool set_switch(bool& option, std::string_view text) {
  return set_choice(option, text, {{"on", true}, {"off", false}});
}

bool set_bytes(std::uint64_t& option, std::string_view text) {
  const auto unit_start = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string unit(trim(text.substr(unit_start)));
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  double scale = 0;
  set_choice<double>(
      scale, unit,
      {{"", 1}, {"b", 1}, {"kb", 1e3}, {"mb", 1e6}, {"gb", 1e9}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}});
  const double bytes = parse_real(text.substr(0, unit_start)).value_or(0) * scale;
  if (bytes < 1 || bytes > 0x1p62) return false;
  option = static_cast<std::uint64_t>(bytes);
  return true;
}

std::optional<double> number_after(std::string_view prefix, std::string_view text) {
  return text.starts_with(prefix) ? parse_real(text.substr(prefix.size())) : std::nullopt;
}

std::optional<FieldCodec> parse_field_codec(std::string_view text) {
  Codec codec{};
  if (set_choice(codec, text, {{"none", Codec::none}, {"lz4", Codec::lz4}, {"zip", Codec::zip}})) {
    return FieldCodec{codec};
  }
  const double tolerance = number_after("zfp:tolerance=", text).value_or(0);
  if (!(tolerance > 0 && std::isfinite(tolerance))) return std::nullopt;
  return FieldCodec{Codec::zfp_tolerance, tolerance};
}

bool set_codec(Options& options, std::string_view text) {
  const double rate = number_after("zfp:rate=", text).value_or(0);
  const auto codec = is_storable_rate(rate) ? FieldCodec{Codec::zfp_rate} : parse_field_codec(text);
  if (!codec) return false;
  options.codec = codec->codec;
  options.tolerance = codec->tolerance;
  options.rate = rate;
  return true;
}

/// The one key that holds a name.
constexpr std::string_view field_codec_prefix = "codec.";
constexpr OptionHelp field_codec_help{"codec.FIELD", "none, lz4, zip, or zfp:tolerance=X with X > 0",
                                      "The codec of one field, in place of that of the others."};

[[noreturn]] void refuse_value(std::string_view key, std::string_view value, const OptionHelp& help) {
  throw Error(ErrorCode::invalid_argument, "the option " + std::string(key) + " cannot be " + in_quotes(value) +
                                               "; use " + std::string(help.values));
}

struct Definition {
  OptionHelp help;
  bool (*set)(Options&, std::string_view);  ///< False for a value that is not valid.
};

constexpr std::array definitions{
    Definition{
        {"codec", "none, lz4, zip, zfp:tolerance=X with X > 0, or zfp:rate=R with R from 0.25 to 64 in steps of 0.125",
         "Compression. zfp is lossy: within X, or to R bits for each value. Default: none."},
        set_codec},
    Definition{
        {"layout", "row-major or hz", "The order of the samples in a block. Default: row-major, which is faster."},
        [](Options& options, std::string_view text) {
          return set_choice(options.layout, text, {{"row-major", BlockLayout::row_major}, {"hz", BlockLayout::hz}});
        }},
    Definition{
        {"template", "auto, or a template such as V012012", "The order in which the axes are halved. Default: auto."},
        [](Options& options, std::string_view text) {
          options.bits = text == "auto" ? "" : Template(text).text();
          return true;
        }},
    Definition{{"bits_per_block", "auto, or 1 to 26", "A block has 2^N samples. Default: auto, normally 15."},
               [](Options& options, std::string_view text) {
                 return set_count(options.bits_per_block, text, limits::bits_per_block);
               }},
    Definition{{"blocks_per_file", "auto, or a power of two", "Default: auto, for at most 8 files to an aggregator."},
               [](Options& options, std::string_view text) {
                 return set_power_of_two(options.blocks_per_file, text, limits::blocks_per_file);
               }},
    Definition{
        {"aggregators", "auto, or a positive number", "How many ranks write. Default: auto, up to 64, then 1 in 64."},
        [](Options& options, std::string_view text) {
          return set_count(options.aggregators, text, std::numeric_limits<int>::max());
        }},
    Definition{
        {"placement", "localized or uniform", "Where aggregators are. Default: localized, where the samples are."},
        [](Options& options, std::string_view text) {
          return set_choice(options.placement, text,
                            {{"localized", Placement::localized}, {"uniform", Placement::uniform}});
        }},
    Definition{
        {"restructure", "off, default or expanded", "Regroups small patches into power-of-two boxes. Default: off."},
        [](Options& options, std::string_view text) {
          return set_choice(
              options.restructure, text,
              {{"off", Restructure::off}, {"default", Restructure::rounded}, {"expanded", Restructure::expanded}});
        }},
    Definition{{"partitions", "auto, or a power of two",
                "Subdomains that write alone. Default: auto, by the size of the job."},
               [](Options& options, std::string_view text) {
                 return set_power_of_two(options.partitions, text, limits::partitions);
               }},
    Definition{{"index", "hybrid, global or local", "How partitions number their blocks. Default: hybrid."},
               [](Options& options, std::string_view text) {
                 return set_choice(options.index, text,
                                   {{"hybrid", PartitionIndex::hybrid},
                                    {"global", PartitionIndex::global},
                                    {"local", PartitionIndex::local}});
               }},
    Definition{{"merge", "on or off", "Whether a commit merges partitions, or idx merge does later. Default: on."},
               [](Options& options, std::string_view text) { return set_switch(options.merge, text); }},
    Definition{
        {"memory_limit", "a size such as 64MiB or 1GB", "For the writer's buffers on each rank. Default: 64MiB."},
        [](Options& options, std::string_view text) { return set_bytes(options.memory_limit, text); }},
    Definition{{"sync", "on or off", "Whether a commit waits until the step would survive a power cut. Default: on."},
               [](Options& options, std::string_view text) { return set_switch(options.sync, text); }},
    Definition{
        {"drop_levels", "0 to 60", "Stores 1/2^N of the samples, where no keep_ option asks for more. Default: 0."},
        [](Options& options, std::string_view text) { return set_drop_levels(options.resolution.drop_levels, text); }},
    Definition{
        {"keep_box", "X0,Y0,Z0,X1,Y1,Z1[:N], or none", "Adds a region in which only N levels are dropped, or none."},
        [](Options& options, std::string_view text) { return add_region(options.resolution, text); }},
    Definition{
        {"keep_above", "VALUE[:N[:FIELD]], or none", "The same wherever a field, or else FIELD, is above VALUE."},
        [](Options& options, std::string_view text) { return add_rule_above(options.resolution, text); }},
    Definition{{"keep_below", "VALUE[:N[:FIELD]], or none", "The same wherever it is below VALUE."},
               [](Options& options, std::string_view text) { return add_rule_below(options.resolution, text); }},
    Definition{
        {"quota", "a size such as 10GB, or none", "The most that a step stores. Detail goes where values vary least."},
        [](Options& options, std::string_view text) {
          if (text == "none") options.resolution.quota = 0;
          return text == "none" || set_bytes(options.resolution.quota, text);
        }},
};

}  // namespace

Options& Options::set(std::string_view key, std::string_view value) {
  if (key.starts_with(field_codec_prefix) && key != field_codec_prefix) {
    const std::optional<FieldCodec> chosen = parse_field_codec(trim(value));
    if (!chosen) refuse_value(in_quotes(key), value, field_codec_help);
    field_codecs[std::string(key.substr(field_codec_prefix.size()))] = *chosen;
    return *this;
  }
  for (const Definition& definition : definitions) {
    if (definition.help.key != trim(key)) continue;
    if (!definition.set(*this, trim(value))) refuse_value(definition.help.key, value, definition.help);
    return *this;
  }
  std::string keys;
  for (const OptionHelp& help : option_help()) keys.append(keys.empty() ? "" : ", ").append(help.key);
  throw Error(ErrorCode::invalid_argument, "there is no option " + in_quotes(key) + "; choose one of " + keys);
}

Options& Options::set(std::string_view assignment) {
  const auto equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw Error(ErrorCode::invalid_argument, "the option " + in_quotes(assignment) + " must be of the form KEY=VALUE");
  }
  return set(assignment.substr(0, equals), assignment.substr(equals + 1));
}

std::vector<OptionHelp> option_help() {
  std::vector<OptionHelp> help(definitions.size());
  std::ranges::transform(definitions, help.begin(), &Definition::help);
  help.insert(help.begin() + 1, field_codec_help);
  return help;
}

}  // namespace idx
