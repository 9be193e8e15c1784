#include "config/spelling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/text.hpp"
#include "format/chunks.hpp"
#include "idx/template.hpp"

namespace idx::spelling {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t bytes;
};

/// In falling order.
constexpr std::array<Unit, 9> units{{{"TiB", std::uint64_t{1} << 40},
                                     {"TB", 1'000'000'000'000},
                                     {"GiB", 1 << 30},
                                     {"GB", 1'000'000'000},
                                     {"MiB", 1 << 20},
                                     {"MB", 1'000'000},
                                     {"KiB", 1 << 10},
                                     {"kB", 1'000},
                                     {"B", 1}}};

constexpr std::string_view tolerance_prefix = "zfp:tolerance=";
constexpr std::string_view rate_prefix = "zfp:rate=";

char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// 0 if there is none.
double number_after(std::string_view prefix, std::string_view text) {
  return text.starts_with(prefix) ? parse_real(text.substr(prefix.size())).value_or(0) : 0;
}

/// Takes the text up to the next colon off the front.
std::string_view take_item(std::string_view& text) {
  const std::string_view item = text.substr(0, text.find(':'));
  text.remove_prefix(std::min(text.size(), item.size() + 1));
  return trim(item);
}

template <class T, class Parse>
bool add_all(std::vector<T>& list, std::string_view text, const Parse& parse) {
  std::vector<T> longer = list;
  for (const std::string_view part : split(text, ';')) {
    const std::optional<T> item = parse(trim(part));
    if (!item) return false;
    longer.push_back(*item);
  }
  list = std::move(longer);
  return true;
}

std::optional<Region> parse_region(std::string_view text) {
  const std::vector<std::string_view> numbers = split(take_item(text), ',');
  Region region;
  if (numbers.size() != 6 || (!text.empty() && !set_drop_levels(region.drop_levels, trim(text)))) return std::nullopt;
  for (int i = 0; i < 6; ++i) {
    const std::optional<std::int64_t> number = parse_integer(trim(numbers[i]));
    if (!number) return std::nullopt;
    (i < 3 ? region.box.lo : region.box.hi)[i % 3] = *number;
  }
  return region.box.empty() ? std::nullopt : std::optional(region);
}

double open_end(Side side) { return (side == Side::above ? 1 : -1) * std::numeric_limits<double>::infinity(); }

std::optional<ValueRule> parse_rule(std::string_view text, Side side) {
  const std::optional<double> bound = parse_real(take_item(text));
  const std::string_view levels = take_item(text);
  ValueRule rule{.field = std::string(text)};
  if (!bound || !std::isfinite(*bound)) return std::nullopt;
  if (!levels.empty() && !set_drop_levels(rule.drop_levels, levels)) return std::nullopt;
  const double first = std::nextafter(*bound, open_end(side));
  rule.values = {std::min(first, open_end(side)), std::max(first, open_end(side))};
  return rule;
}

/// The VALUE of a rule that parse_rule could have made.
std::optional<double> bound_of(const ValueRule& rule, Side side) {
  const bool above = side == Side::above;
  const double bound = std::nextafter(above ? rule.values.min : rule.values.max, -open_end(side));
  const bool open = (above ? rule.values.max : rule.values.min) == open_end(side);
  return open && std::isfinite(bound) && rule.component == value_or_magnitude ? std::optional(bound) : std::nullopt;
}

}  // namespace

bool set_bytes(std::uint64_t& bytes, std::string_view text) {
  const std::size_t number_end = text.find_last_of("0123456789") + 1;
  const std::string_view name = number_end == text.size() ? "B" : trim(text.substr(number_end));
  const auto unit = std::ranges::find_if(
      units, [&](const Unit& known) { return std::ranges::equal(known.name, name, {}, lower_case, lower_case); });
  if (unit == units.end()) return false;
  const double size = parse_real(text.substr(0, number_end)).value_or(0) * static_cast<double>(unit->bytes);
  if (!(size >= 1)) return false;
  // Callers say "no limit" with the largest number that they have.
  bytes = size < 0x1p64 ? static_cast<std::uint64_t>(size) : std::numeric_limits<std::uint64_t>::max();
  return true;
}

std::string bytes_text(std::uint64_t bytes) {
  const auto unit = std::ranges::find_if(units, [&](const Unit& known) { return bytes % known.bytes == 0; });
  return bytes == 0 ? "0" : std::to_string(bytes / unit->bytes).append(unit->name);
}

bool set_codec(Options& options, std::string_view text) {
  const double rate = number_after(rate_prefix, text);
  const auto codec = is_storable_rate(rate) ? FieldCodec{Codec::zfp_rate} : parse_field_codec(text);
  if (!codec) return false;
  options.codec = codec->codec;
  options.tolerance = codec->tolerance;
  options.rate = rate;
  return true;
}

std::optional<FieldCodec> parse_field_codec(std::string_view text) {
  for (const Codec codec : {Codec::none, Codec::lz4, Codec::zip}) {
    if (text == codec_text({codec}, 0)) return FieldCodec{codec};
  }
  const double tolerance = number_after(tolerance_prefix, text);
  if (!(tolerance > 0 && std::isfinite(tolerance))) return std::nullopt;
  return FieldCodec{Codec::zfp_tolerance, tolerance};
}

std::string codec_text(const FieldCodec& codec, double rate) {
  switch (codec.codec) {
    case Codec::none: return "none";
    case Codec::lz4: return "lz4";
    case Codec::zip: return "zip";
    case Codec::zfp_tolerance: return std::string(tolerance_prefix) + real_text(codec.tolerance);
    case Codec::zfp_rate: return std::string(rate_prefix) + real_text(rate);
  }
  return std::to_string(static_cast<int>(codec.codec));
}

bool set_drop_levels(int& drop_levels, std::string_view text) {
  const std::int64_t levels = parse_integer(text).value_or(-1);
  if (levels < 0 || levels > Template::most_digits) return false;
  drop_levels = static_cast<int>(levels);
  return true;
}

bool add_regions(Resolution& resolution, std::string_view text) {
  if (text != none) return add_all(resolution.regions, text, parse_region);
  resolution.regions.clear();
  return true;
}

std::string regions_text(const Resolution& resolution) {
  std::vector<std::string> items;
  for (const Region& region : resolution.regions) {
    std::vector<std::string> numbers;
    for (const Index3& corner : {region.box.lo, region.box.hi}) {
      for (const std::int64_t number : corner) numbers.push_back(std::to_string(number));
    }
    items.push_back(list_text(numbers, ',') + ":" + std::to_string(region.drop_levels));
  }
  return list_text(items, ';');
}

bool add_rules(Resolution& resolution, Side side, std::string_view text) {
  if (text != none) {
    return add_all(resolution.rules, text, [&](std::string_view item) { return parse_rule(item, side); });
  }
  std::erase_if(resolution.rules, [&](const ValueRule& rule) { return bound_of(rule, side).has_value(); });
  return true;
}

std::string rules_text(const Resolution& resolution, Side side) {
  std::vector<std::string> items;
  for (const ValueRule& rule : resolution.rules) {
    const std::optional<double> bound = bound_of(rule, side);
    if (!bound) continue;
    // Adding 0 turns -0 into 0.
    items.push_back(real_text(*bound + 0) + ":" + std::to_string(rule.drop_levels));
    if (!rule.field.empty()) items.back().append(":").append(rule.field);
  }
  return list_text(items, ';');
}

std::string list_text(const std::vector<std::string>& items, char separator) {
  if (items.empty()) return std::string(none);
  std::string text;
  for (const std::string& item : items) text.append(item).push_back(separator);
  text.pop_back();
  return text;
}

}  // namespace idx::spelling
