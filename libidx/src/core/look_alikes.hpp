#pragma once

// Characters that look like others, or like nothing. Names are compared byte for byte, so a message must point them
// out.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace idx {

enum class CharacterKind : std::uint8_t {
  ordinary,
  odd_space,        ///< Blank or invisible, but no separator.
  odd_sign,         ///< A typographer's quote or dash.
  separate_accent,  ///< It belongs to the letter before it. macOS writes the names of files so.
  not_utf8,         ///< One byte, most likely of Latin-1.
};

struct Character {
  std::size_t bytes = 1;
  CharacterKind kind = CharacterKind::ordinary;
  std::string_view name{};  ///< Of a look-alike, such as "no-break space".
};

/// `text` must not be empty.
Character first_character(std::string_view text);

/// With each look-alike spelt out, as in "64<no-break space>MiB".
std::string revealed(std::string_view text);

/// Whether two names have accents in the same places and are otherwise equal, but store them in different ways: as
/// part of the letter, apart from it, or in Latin-1.
bool differ_in_accent_form(std::string_view a, std::string_view b);

}  // namespace idx
