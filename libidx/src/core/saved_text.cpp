#include "idx/saved_text.hpp"

#include "core/look_alikes.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

/// Without its mark, every other byte of Latin text is zero.
bool is_utf16(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) return true;
  constexpr std::size_t examined = 16;
  if (bytes.size() < examined) return false;
  const std::size_t first_letter = bytes.front() == '\0' ? 1 : 0;
  for (std::size_t at = 0; at < examined; ++at) {
    const auto byte = static_cast<unsigned char>(bytes[at]);
    if (at % 2 == first_letter ? byte < '\t' : byte != 0) return false;
  }
  return true;
}

}  // namespace

std::string saved_text(std::string_view bytes) {
  if (is_utf16(bytes)) throw Error(ErrorCode::unsupported, "it is saved as UTF-16; save it as UTF-8");
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (bytes.starts_with(byte_order_mark)) bytes.remove_prefix(byte_order_mark.size());
  std::string text;
  text.reserve(bytes.size());
  char last = 0;
  for (const char next : bytes) {
    if (next != '\n' || last != '\r') text += next == '\r' ? '\n' : next;
    last = next;
  }
  return text;
}

std::string retyping_advice(std::string_view text, std::size_t offset) {
  // Where there is no line end before it, npos + 1 is 0.
  text.remove_prefix(text.substr(0, offset).rfind('\n') + 1);
  for (text = text.substr(0, text.find('\n')); !text.empty();) {
    const Character character = first_character(text);
    if (character.kind == CharacterKind::not_utf8) return "; save it as UTF-8";
    if (character.kind == CharacterKind::odd_space || character.kind == CharacterKind::odd_sign) {
      return "; retype the " + std::string(character.name) + " there";
    }
    text.remove_prefix(character.bytes);
  }
  return {};
}

}  // namespace idx
