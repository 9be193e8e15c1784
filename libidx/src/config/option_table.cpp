#include "config/option_table.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <type_traits>

#include "config/spelling.hpp"
#include "core/text.hpp"
#include "format/limits.hpp"
#include "idx/template.hpp"

namespace idx {
namespace {

using spelling::none;
using spelling::Side;

constexpr std::string_view automatic = "auto";
constexpr int any_int = std::numeric_limits<int>::max();
constexpr int most_threads = 1024;
constexpr std::uint64_t stripe_unit = 64 << 10;
/// Lustre takes no more.
constexpr int most_stripes = 2000;
constexpr std::uint64_t most_stripe_bytes = (std::uint64_t{4} << 30) - stripe_unit;

template <auto member>
using TypeOf = std::remove_reference_t<decltype(Options{}.*member)>;

/// In the order of the enumerators.
constexpr std::array<std::string_view, 2> layouts{"row-major", "hz"};
constexpr std::array<std::string_view, 2> placements{"localized", "uniform"};
constexpr std::array<std::string_view, 3> restructurings{"off", "default", "expanded"};
constexpr std::array<std::string_view, 3> indexes{"hybrid", "global", "local"};
constexpr std::array<std::string_view, 2> target_choices{"adaptive", "fixed"};

template <auto member, const auto& names>
constexpr Spelling choice{[](Options& options, std::string_view text) {
                            const auto found = std::ranges::find(names, text);
                            if (found == names.end()) return false;
                            options.*member = static_cast<TypeOf<member>>(found - names.begin());
                            return true;
                          },
                          [](const Options& options) {
                            const auto index = static_cast<std::size_t>(options.*member);
                            return index < names.size() ? std::string(names[index]) : std::to_string(index);
                          }};

template <auto member>
constexpr Spelling on_or_off{[](Options& options, std::string_view text) {
                               const bool on = text == "on" || text == "true";
                               if (!on && text != "off" && text != "false") return false;
                               options.*member = on;
                               return true;
                             },
                             [](const Options& options) { return std::string(options.*member ? "on" : "off"); }};

/// The last two may also be "auto", which is 0.
enum class Counts : std::uint8_t { positive, any, powers_of_two };

template <auto member, Counts counts, std::int64_t most>
constexpr Spelling count{[](Options& options, std::string_view text) {
                           const std::int64_t value = parse_integer(text).value_or(0);
                           const bool chosen = text == automatic && counts != Counts::positive;
                           if (!chosen && (value < 1 || value > most)) return false;
                           if (counts == Counts::powers_of_two && (value & (value - 1)) != 0) return false;
                           options.*member = static_cast<TypeOf<member>>(value);
                           return true;
                         },
                         [](const Options& options) {
                           const bool chosen = options.*member == 0 && counts != Counts::positive;
                           return chosen ? std::string(automatic) : std::to_string(options.*member);
                         }};

template <auto member>
constexpr Spelling size{
    [](Options& options, std::string_view text) { return spelling::set_bytes(options.*member, text); },
    [](const Options& options) { return spelling::bytes_text(options.*member); }};

/// For sizes that have a word for 0.
bool set_size_or(std::string_view zero, std::uint64_t& bytes, std::string_view text) {
  if (text == zero) bytes = 0;
  return text == zero || spelling::set_bytes(bytes, text);
}

std::string size_or(std::string_view zero, std::uint64_t bytes) {
  return bytes == 0 ? std::string(zero) : spelling::bytes_text(bytes);
}

bool is_path(std::string_view text) { return !text.empty() && text.find('\0') == std::string_view::npos; }

template <auto member, ValueKind kind>
constexpr Spelling path{
    [](Options& options, std::string_view text) {
      if (is_path(text)) options.*member = text == none ? std::string_view() : text;
      return is_path(text);
    },
    [](const Options& options) { return (options.*member).empty() ? std::string(none) : options.*member; }, kind};

template <Side side>
constexpr Spelling rules{
    [](Options& options, std::string_view text) { return spelling::add_rules(options.resolution, side, text); },
    [](const Options& options) { return spelling::rules_text(options.resolution, side); }, ValueKind::additions};

constexpr Spelling codec{spelling::set_codec, [](const Options& options) {
                           return spelling::codec_text({options.codec, options.tolerance}, options.rate);
                         }};

constexpr Spelling bits{
    [](Options& options, std::string_view text) {
      options.bits = text == automatic ? "" : Template(text).text();
      return true;
    },
    [](const Options& options) { return options.bits.empty() ? std::string(automatic) : options.bits; }};

constexpr Spelling drop_levels{[](Options& options, std::string_view text) {
                                 return spelling::set_drop_levels(options.resolution.drop_levels, text);
                               },
                               [](const Options& options) { return std::to_string(options.resolution.drop_levels); }};

constexpr Spelling regions{
    [](Options& options, std::string_view text) { return spelling::add_regions(options.resolution, text); },
    [](const Options& options) { return spelling::regions_text(options.resolution); }, ValueKind::additions};

constexpr Spelling quota{
    [](Options& options, std::string_view text) { return set_size_or(none, options.resolution.quota, text); },
    [](const Options& options) { return size_or(none, options.resolution.quota); }};

constexpr Spelling staging_limit{
    [](Options& options, std::string_view text) { return set_size_or("0", options.staging_limit, text); },
    size<&Options::staging_limit>.get};

constexpr Spelling some_stripes = count<&Options::stripe_count, Counts::any, most_stripes>;

/// Lustre's -1 asks for a stripe on every target.
constexpr Spelling stripe_count{[](Options& options, std::string_view text) {
                                  if (text == "-1") options.stripe_count = -1;
                                  return text == "-1" || some_stripes.set(options, text);
                                },
                                some_stripes.get};

constexpr Spelling stripe_size{[](Options& options, std::string_view text) {
                                 std::uint64_t bytes = 0;
                                 if (!set_size_or(automatic, bytes, text) || bytes % stripe_unit != 0) return false;
                                 if (bytes > most_stripe_bytes) return false;
                                 options.stripe_size = bytes;
                                 return true;
                               },
                               [](const Options& options) { return size_or(automatic, options.stripe_size); }};

constexpr Spelling targets{[](Options& options, std::string_view text) {
                             std::vector<std::string> paths;
                             for (const std::string_view item : split(text, ',')) paths.emplace_back(trim(item));
                             if (!std::ranges::all_of(paths, is_path)) return false;
                             options.targets = text == none ? std::vector<std::string>() : paths;
                             return true;
                           },
                           [](const Options& options) { return spelling::list_text(options.targets, ','); },
                           ValueKind::directories};

constexpr bool reread = true;
constexpr bool fixed = false;

constexpr auto table = std::to_array<OptionDefinition>({
    {{"codec", "none, lz4, zip, zfp:tolerance=X with X > 0, or zfp:rate=R with R from 0.25 to 64 in steps of 0.125",
      "Compression. zfp is lossy: within X, or to R bits for each value. Default: none.", reread},
     codec},
    {{"layout", "row-major or hz", "The order of the samples in a block. Default: row-major, which is faster.", fixed},
     choice<&Options::layout, layouts>},
    {{"template", "auto, or a template such as V012012", "The order in which the axes are halved. Default: auto.",
      fixed},
     bits},
    {{"bits_per_block", "auto, or 1 to 26", "A block has 2^N samples. Default: auto, normally 15.", fixed},
     count<&Options::bits_per_block, Counts::any, limits::bits_per_block>},
    {{"blocks_per_file", "auto, or a power of two",
      "How many blocks of each field a file holds. Default: auto, for at most 8 files to an aggregator.", fixed},
     count<&Options::blocks_per_file, Counts::powers_of_two, limits::blocks_per_file>},
    {{"aggregators", "auto, or a positive number", "How many ranks write. Default: auto, up to 64, then 1 in 64.",
      reread},
     count<&Options::aggregators, Counts::any, any_int>},
    {{"placement", "localized or uniform", "Where aggregators are. Default: localized, where the samples are.", reread},
     choice<&Options::placement, placements>},
    {{"restructure", "off, default or expanded", "Regroups small patches into power-of-two boxes. Default: off.",
      reread},
     choice<&Options::restructure, restructurings>},
    {{"partitions", "auto, or a power of two", "Subdomains that write alone. Default: auto, by the size of the job.",
      reread},
     count<&Options::partitions, Counts::powers_of_two, limits::partitions>},
    {{"index", "hybrid, global or local", "How partitions number their blocks. Default: hybrid.", reread},
     choice<&Options::index, indexes>},
    {{"merge", "on or off", "Whether a commit merges partitions, or idx merge does later. Default: on.", reread},
     on_or_off<&Options::merge>},
    {{"memory_limit", "a size such as 64MiB or 1GB", "For the writer's buffers on each rank. Default: 64MiB.", reread},
     size<&Options::memory_limit>},
    {{"threads", "1 to 1024", "How many threads on each rank encode blocks. Default: 1.", reread},
     count<&Options::threads, Counts::positive, most_threads>},
    {{"sync", "on or off", "Whether a commit waits until the step would survive a power cut. Default: on.", reread},
     on_or_off<&Options::sync>},
    {{"drop_levels", "0 to 60", "Stores 1/2^N of the samples, where no keep_ option asks for more. Default: 0.",
      reread},
     drop_levels},
    {{"keep_box", "X0,Y0,Z0,X1,Y1,Z1[:N], or none", "Adds a region in which only N levels are dropped, or none.",
      reread},
     regions},
    {{"keep_above", "VALUE[:N[:FIELD]], or none", "The same wherever a field, or else FIELD, is above VALUE.", reread},
     rules<Side::above>},
    {{"keep_below", "VALUE[:N[:FIELD]], or none", "The same wherever it is below VALUE.", reread}, rules<Side::below>},
    {{"quota", "a size such as 10GB, or none", "The most that a step stores. Detail goes where values vary least.",
      reread},
     quota},
    {{"async", "on or off", "Whether a commit returns at once, and writes behind the computation. Default: off.",
      reread},
     on_or_off<&Options::async>},
    {{"staging_limit", "a size such as 512MiB or 4GB, or 0",
      "For the copies that asynchronous commits hold on each rank. Default: 1GiB.", reread},
     staging_limit},
    {{"targets", "DIRECTORY[,DIRECTORY]..., or none",
      "Storage targets or burst buffers that hold the files of blocks. Default: none.", reread},
     targets},
    {{"writers_per_target", "a positive number", "How many files are written to a target at once. Default: 1.", reread},
     count<&Options::writers_per_target, Counts::positive, any_int>},
    {{"target_choice", "adaptive or fixed", "Which target a file goes to. Default: adaptive, the next that is free.",
      reread},
     choice<&Options::target_choice, target_choices>},
    {{"stripe_count", "auto, 1 to 2000, or -1 for all",
      "The stripes of each file of blocks, where the file system has them. Default: auto.", reread},
     stripe_count},
    {{"stripe_size", "auto, or a multiple of 64KiB below 4GiB", "The size of those stripes. Default: auto.", reread},
     stripe_size},
    {{"after_commit", "a program, or none",
      "Rank 0 starts it for each published step, with the dataset and the step as arguments. Default: none.", reread},
     path<&Options::after_commit, ValueKind::program>},
    {{"log", "a file, or none", "Rank 0 appends a line of JSON to it for each published step. Default: none.", reread},
     path<&Options::log, ValueKind::file>},
});

}  // namespace

std::span<const OptionDefinition> option_table() { return table; }

}  // namespace idx
