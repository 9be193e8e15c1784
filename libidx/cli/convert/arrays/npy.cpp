#include "convert/arrays/npy.hpp"

#include <algorithm>
#include <map>
#include <sstream>
#include <vector>

#include "convert/arrays/array_file.hpp"
#include "convert/arrays/axes.hpp"
#include "convert/plain_file.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

/// A plain array takes about 128 bytes, and numpy itself refuses more than 10000.
constexpr std::size_t most_header_bytes = 16384;

[[noreturn]] void refuse_header() {
  throw Error(ErrorCode::damaged, "its header is not that of a .npy file; write it with numpy.save");
}

/// The Python dictionary that describes the array, without spaces and with one kind of quote.
class Dictionary {
 public:
  explicit Dictionary(std::string text) : text_(std::move(text)) {
    std::erase(text_, ' ');
    std::ranges::replace(text_, '"', '\'');
  }

  bool has(const std::string& key, const std::string& value_start) const {
    return text_.find("'" + key + "':" + value_start) != std::string::npos;
  }

  /// What stands between the brackets or quotes of the key's value.
  std::string inside(const std::string& key, char open, char close) const {
    const std::string lead = "'" + key + "':" + open;
    const std::size_t start = text_.find(lead);
    const std::size_t end = start == std::string::npos ? start : text_.find(close, start + lead.size());
    if (end == std::string::npos) refuse_header();
    return text_.substr(start + lead.size(), end - start - lead.size());
  }

 private:
  std::string text_;
};

[[noreturn]] void refuse_type(const std::string& kind, const std::string& remedy) {
  throw Error(ErrorCode::unsupported, "IDX has no type for its " + kind + " values; " + remedy);
}

/// `code` is such as "<f4": the byte order, the kind and the size.
ScalarType scalar_type_for(const std::string& code) {
  using enum ScalarType;
  const std::map<std::string, ScalarType> types{{"i1", int8},    {"u1", uint8},  {"i2", int16}, {"u2", uint16},
                                                {"i4", int32},   {"u4", uint32}, {"i8", int64}, {"u8", uint64},
                                                {"f4", float32}, {"f8", float64}};
  if (code.size() < 2 || code.find_first_of("<>|=") != 0) refuse_header();
  if (const auto found = types.find(code.substr(1)); found != types.end()) return found->second;
  if (code[1] == 'b') refuse_type("bool", "save array.astype('uint8')");
  if (code[1] == 'c') refuse_type("complex", "save array.real and array.imag as two fields");
  refuse_type(code[1] == 'O' ? "object" : "'" + code + "'", "save integers, float32 or float64");
}

std::vector<std::int64_t> lengths_in(const std::string& tuple) {
  std::vector<std::int64_t> lengths;
  std::istringstream items(tuple);
  for (std::string item; std::getline(items, item, ',');) {
    // Python 2 ends long integers with an L.
    if (item.ends_with('L')) item.pop_back();
    if (item.empty() || item.size() > 18 || item.find_first_not_of("0123456789") != std::string::npos) refuse_header();
    lengths.push_back(std::stoll(item));
  }
  return lengths;
}

Array array_of(const Dictionary& dictionary, std::vector<std::string> axes) {
  if (dictionary.has("descr", "[")) refuse_type("structured", "save each member as a field of its own");
  Array array{.type = scalar_type_for(dictionary.inside("descr", '\'', '\''))};
  const bool fortran = dictionary.has("fortran_order", "True");
  if (!fortran && !dictionary.has("fortran_order", "False")) refuse_header();

  const std::string tuple = dictionary.inside("shape", '(', ')');
  const std::vector<std::int64_t> lengths = lengths_in(tuple);
  axes.insert(axes.end(), {"yx", "zyx", "zyxc"});
  const auto letters = std::ranges::find(axes, lengths.size(), &std::string::size);
  if (letters == axes.end() || std::ranges::min(lengths) < 1) {
    throw Error(ErrorCode::unsupported,
                "its shape is (" + tuple +
                    "); save samples as [y, x], [z, y, x] or [z, y, x, component], or name the indices with --axes");
  }
  for (std::size_t i = 0; i < lengths.size(); ++i)
    array.dimensions.push_back({name_of_role((*letters)[i]), lengths[i]});
  if (fortran) std::ranges::reverse(array.dimensions);
  return array;
}

}  // namespace

std::unique_ptr<Container> open_npy(const std::string& path, const std::vector<std::string>& axes) {
  const std::string start = start_of(path, most_header_bytes);
  if (start.size() < 12 || !start.starts_with("\x93NUMPY")) refuse_header();
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3) {
    throw Error(ErrorCode::unsupported, "it has version " + std::to_string(version) + " of .npy; save it as 1, 2 or 3");
  }
  const std::size_t text_offset = version == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t at = text_offset; at > 8; --at) length = length << 8 | static_cast<unsigned char>(start[at - 1]);
  if (length > start.size() - text_offset) refuse_header();
  const Dictionary dictionary(start.substr(text_offset, length));
  const ArrayFile file{path, array_of(dictionary, axes), text_offset + length, dictionary.has("descr", "'>")};
  return open_array_file(file, "its shape (" + dictionary.inside("shape", '(', ')') + ")", "write or copy it again");
}

}  // namespace idx::cli
