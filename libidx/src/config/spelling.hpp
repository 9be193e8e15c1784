#pragma once

// The values of options, as text and back. Each set_ and add_ returns false for a text that is not valid, and then
// changes nothing.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "idx/options.hpp"

namespace idx::spelling {

/// Stands for an empty list, no file, and no limit.
inline constexpr std::string_view none = "none";

/// A positive size, with or without a unit, in any case.
bool set_bytes(std::uint64_t& bytes, std::string_view text);
std::string bytes_text(std::uint64_t bytes);

bool set_codec(Options& options, std::string_view text);
std::optional<FieldCodec> parse_field_codec(std::string_view text);
std::string codec_text(const FieldCodec& codec, double rate);

bool set_drop_levels(int& drop_levels, std::string_view text);

/// X0,Y0,Z0,X1,Y1,Z1[:N], or several with semicolons between them. "none" takes all away.
bool add_regions(Resolution& resolution, std::string_view text);
std::string regions_text(const Resolution& resolution);

enum class Side : std::uint8_t { above, below };

/// The same for VALUE[:N[:FIELD]]. Rules with two bounds, or for one component, have no text and are left alone.
bool add_rules(Resolution& resolution, Side side, std::string_view text);
std::string rules_text(const Resolution& resolution, Side side);

/// "none" for no items.
std::string list_text(const std::vector<std::string>& items, char separator);

}  // namespace idx::spelling
