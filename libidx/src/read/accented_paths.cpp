#include "read/accented_paths.hpp"

#include <algorithm>

#include "core/look_alikes.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"
#include "storage/files.hpp"

namespace idx {

void check_accents(Storage& storage, std::string path) {
  const auto is_ascii = [](const std::string& text) {
    return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  };
  std::string absent;
  while (!is_ascii(path) && storage.status(path).kind == FileKind::absent) {
    absent = name_of(path);
    path = parent_of(path);
  }
  if (is_ascii(absent) || storage.status(path).kind != FileKind::directory) return;
  for (const DirectoryEntry& entry : storage.list(path)) {
    if (!differ_in_accent_form(entry.name, absent)) continue;
    throw Error(ErrorCode::not_found, path.append(" has no ") + in_quotes(absent) + " but " + in_quotes(entry.name) +
                                          ", whose accents are stored in another way; rename that");
  }
}

}  // namespace idx
