#include "core/look_alikes.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace idx {
namespace {

using enum CharacterKind;

struct LookAlikes {
  char32_t first;
  char32_t last;
  CharacterKind kind;
  std::string_view name;
};

constexpr std::array<LookAlikes, 11> look_alikes{{{0x00a0, 0x00a0, odd_space, "no-break space"},
                                                  {0x0300, 0x036f, separate_accent, "separate accent"},
                                                  {0x2000, 0x200a, odd_space, "typographic space"},
                                                  {0x200b, 0x200f, odd_space, "invisible character"},
                                                  {0x2010, 0x2015, odd_sign, "typographic dash"},
                                                  {0x2018, 0x201f, odd_sign, "typographic quote"},
                                                  {0x202f, 0x202f, odd_space, "no-break space"},
                                                  {0x2212, 0x2212, odd_sign, "typographic minus"},
                                                  {0x3000, 0x3000, odd_space, "typographic space"},
                                                  {0x3099, 0x309a, separate_accent, "separate accent"},
                                                  {0xfeff, 0xfeff, odd_space, "byte-order mark"}}};

struct Outline {
  std::string letters;  ///< With one mark for each letter beyond ASCII.
  CharacterKind form = ordinary;
};

Outline outline_of(std::string_view name) {
  constexpr char mark = '\0';
  Outline outline;
  while (!name.empty()) {
    const Character character = first_character(name);
    if (character.kind == separate_accent && !outline.letters.empty()) outline.letters.pop_back();
    if (character.kind == separate_accent || character.kind == not_utf8) outline.form = character.kind;
    outline.letters += character.bytes == 1 && character.kind == ordinary ? name.front() : mark;
    name.remove_prefix(character.bytes);
  }
  return outline;
}

}  // namespace

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return {};
  if (bytes == 1 || bytes > std::min<std::size_t>(4, text.size())) return {.kind = not_utf8};
  char32_t code = lead & (0x7fU >> bytes);
  for (const unsigned char next : text.substr(1, bytes - 1)) {
    if (std::countl_one(next) != 1) return {.kind = not_utf8};
    code = code << 6 | (next & 0x3fU);
  }
  for (const auto& [first, last, kind, name] : look_alikes) {
    if (code >= first && code <= last) return {bytes, kind, name};
  }
  return {.bytes = bytes};
}

std::string revealed(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.name.empty()) {
      shown += text.substr(0, character.bytes);
    } else {
      shown.append("<").append(character.name).append(">");
    }
    text.remove_prefix(character.bytes);
  }
  return shown;
}

bool differ_in_accent_form(std::string_view a, std::string_view b) {
  const Outline first = outline_of(a);
  const Outline second = outline_of(b);
  return first.letters == second.letters && first.form != second.form;
}

}  // namespace idx
