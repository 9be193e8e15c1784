#include "scene/fonts.hpp"

#include <fontconfig/fontconfig.h>

#include <memory>

namespace idx::viewer {

std::string font_file_for(const std::string& text, bool bold) {
  using Pattern = std::unique_ptr<FcPattern, decltype(&FcPatternDestroy)>;
  const std::unique_ptr<FcCharSet, decltype(&FcCharSetDestroy)> letters(FcCharSetCreate(), FcCharSetDestroy);
  const auto* bytes = reinterpret_cast<const FcChar8*>(text.data());
  for (int at = 0, length = 0; at < std::ssize(text); at += length) {
    FcChar32 letter = 0;
    length = FcUtf8ToUcs4(bytes + at, &letter, static_cast<int>(text.size()) - at);
    if (length <= 0) break;
    if (letter > 0xff) FcCharSetAddChar(letters.get(), letter);
  }
  if (FcCharSetCount(letters.get()) == 0) return "";

  const Pattern wanted(FcNameParse(reinterpret_cast<const FcChar8*>(bold ? "sans-serif:bold" : "sans-serif")),
                       FcPatternDestroy);
  FcPatternAddCharSet(wanted.get(), FC_CHARSET, letters.get());
  FcConfigSubstitute(nullptr, wanted.get(), FcMatchPattern);
  FcDefaultSubstitute(wanted.get());
  FcResult result{};
  const Pattern found(FcFontMatch(nullptr, wanted.get(), &result), FcPatternDestroy);
  FcChar8* file = nullptr;
  if (!found || FcPatternGetString(found.get(), FC_FILE, 0, &file) != FcResultMatch) return "";
  return reinterpret_cast<const char*>(file);
}

}  // namespace idx::viewer
