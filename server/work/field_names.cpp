#include "work/field_names.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "idx/error.hpp"
#include "wire/text.hpp"

namespace idx::server {

std::string with_stored_names(Dataset& dataset, std::string text) {
  if (text.find("\xEF\xBF\xBD") == std::string::npos) return text;
  const auto spelling = [](const Field& field) { return wire::as_utf8(field.name); };
  std::vector<Field> fields = dataset.describe().fields;
  // One name may be the beginning of another.
  std::ranges::sort(fields, std::greater(), [&](const Field& field) { return spelling(field).size(); });
  for (const Field& field : fields) {
    const std::string spelt = spelling(field);
    if (spelt == field.name || text.find(spelt) == std::string::npos) continue;
    if (std::ranges::count(fields, spelt, spelling) > 1) {
      throw Error(ErrorCode::unsupported, "several fields are spelt '" + spelt +
                                              "', since their names are not UTF-8; save the header as UTF-8");
    }
    for (auto at = text.find(spelt); at != std::string::npos; at = text.find(spelt, at + field.name.size())) {
      text.replace(at, spelt.size(), field.name);
    }
  }
  return text;
}

}  // namespace idx::server
