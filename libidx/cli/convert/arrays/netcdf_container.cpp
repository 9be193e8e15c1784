#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "convert/arrays/container.hpp"
#include "formats/netcdf.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

using Name = std::array<char, NC_MAX_NAME + 1>;

void check(int status) { netcdf::check(status, "it is damaged, cut short or still being written"); }

/// For the calls that give a count, and then the identifiers.
std::vector<int> listed(int (*list)(int, int*, int*), int group) {
  int count = 0;
  check(list(group, &count, nullptr));
  std::vector<int> ids(count);
  check(list(group, nullptr, ids.data()));
  return ids;
}

Attribute attribute_of(int group, int variable, const char* name) {
  nc_type type = NC_NAT;
  std::size_t count = 0;
  check(nc_inq_att(group, variable, name, &type, &count));
  Attribute attribute;
  if (count == 0) return attribute;
  if (type == NC_CHAR) {
    std::string text(count, '\0');
    check(nc_get_att_text(group, variable, name, text.data()));
    attribute.texts = {text.substr(0, text.find('\0'))};
  } else if (type == NC_STRING) {
    std::vector<char*> texts(count);
    check(nc_get_att_string(group, variable, name, texts.data()));
    for (const char* text : texts) attribute.texts.emplace_back(text != nullptr ? text : "");
    nc_free_string(count, texts.data());
  } else if (const auto scalar = netcdf::scalar_type(type)) {
    attribute = {.numbers = std::vector<double>(count), .type = *scalar};
    check(nc_get_att_double(group, variable, name, attribute.numbers.data()));
  }
  return attribute;
}

/// An enumeration counts as its integers.
std::optional<ScalarType> numbers_type(int group, nc_type type) {
  int kind = 0;
  nc_type base = NC_NAT;
  if (type > NC_MAX_ATOMIC_TYPE) check(nc_inq_user_type(group, type, nullptr, nullptr, &base, nullptr, &kind));
  return netcdf::scalar_type(kind == NC_ENUM ? base : type);
}

std::optional<double> unwritten_value(int group, int variable, ScalarType type) {
  int no_fill = 0;
  alignas(double) std::array<std::byte, sizeof(double)> fill{};
  // Bytes have no number to spare.
  if (size_of(type) == 1 || nc_inq_var_fill(group, variable, &no_fill, fill.data()) != NC_NOERR || no_fill != 0)
    return {};
  return value_of({.type = type}, fill.data());
}

class NetcdfContainer final : public Container {
 public:
  /// With an absolute path, the library never takes the name for a URL.
  explicit NetcdfContainer(const std::string& path) : file_(std::filesystem::canonical(path)) {
    add_group(file_.id, "");
    check_length(std::filesystem::file_size(path));
    for (Array& array : arrays_) {
      for (Dimension& dimension : array.dimensions) {
        const auto found = find(dimension.name, group_of(array.path));
        const std::vector<Dimension>& its = arrays_[found.value_or(0)].dimensions;
        if (found && its.size() == 1 && its.front().name == dimension.name) dimension.coordinates = found;
      }
    }
  }

  void read(std::size_t array, const Slab& slab, std::span<std::byte> bytes) override {
    const std::vector<std::size_t> start(slab.start.begin(), slab.start.end());
    const std::vector<std::size_t> count(slab.count.begin(), slab.count.end());
    Item& item = items_[array];
    // Each chunk is read once, and every variable would keep a cache of its own.
    if (std::exchange(item.caches, false)) check(nc_set_var_chunk_cache(item.group, item.variable, 1, 1, 1));
    netcdf::check(nc_get_vara(item.group, item.variable, start.data(), count.data(), bytes.data()),
                  "'" + arrays_[array].name() + "' cannot be read");
  }

 private:
  struct OpenFile {
    explicit OpenFile(const std::string& path) { check(nc_open(path.c_str(), NC_NOWRITE, &id)); }
    ~OpenFile() { nc_close(id); }
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;

    int id = 0;
  };

  struct Item {
    int group = 0;
    int variable = 0;
    bool caches = false;
  };

  /// In a classic file, each thing has a name, padded to four bytes, and so many words of four.
  void count_entry(const std::string& name, std::size_t words, std::size_t bytes = 0) {
    const std::size_t all_words = (name.size() + 3) / 4 + words + (bytes + 3) / 4;
    least_bytes_ += static_cast<double>(4 * all_words);
  }

  /// The library gives zeros for what lies past the end of a classic file.
  void check_length(std::uintmax_t length) const {
    int format = 0;
    check(nc_inq_format_extended(file_.id, &format, nullptr));
    if (format != NC_FORMATX_NC3 || static_cast<double>(length) >= least_bytes_) return;
    throw Error(ErrorCode::damaged, "it is cut short, to " + std::to_string(length) + " bytes; write or copy it again");
  }

  Attributes read_attributes(int group, int variable) {
    int count = 0;
    check(nc_inq_varnatts(group, variable, &count));
    Attributes all;
    for (int i = 0; i < count; ++i) {
      Name name{};
      check(nc_inq_attname(group, variable, i, name.data()));
      const Attribute& added = all.by_name[name.data()] = attribute_of(group, variable, name.data());
      count_entry(name.data(), 3,
                  added.texts.empty() ? added.numbers.size() * size_of(added.type) : added.texts[0].size());
    }
    return all;
  }

  void add_group(int group, const std::string& path) {
    groups_[path] = read_attributes(group, NC_GLOBAL);
    std::ranges::copy(listed(nc_inq_unlimdims, group), std::back_inserter(record_dimensions_));
    for (const int dimension :
         listed([](int id, int* count, int* ids) { return nc_inq_dimids(id, count, ids, 0); }, group)) {
      count_entry(dimension_of(group, dimension).name, 2);
    }
    for (const int variable : listed(nc_inq_varids, group)) add_variable(group, variable, path);
    for (const int child : listed(nc_inq_grps, group)) {
      Name name{};
      check(nc_inq_grpname(child, name.data()));
      add_group(child, path + "/" + name.data());
    }
  }

  Dimension dimension_of(int group, int id) const {
    Name name{};
    std::size_t length = 0;
    check(nc_inq_dim(group, id, name.data(), &length));
    // The library makes names up for the dimensions of plain HDF5 data sets.
    return {.name = std::string_view(name.data()).starts_with("phony_dim_") ? "" : name.data(),
            .length = static_cast<std::int64_t>(length),
            .is_record = std::ranges::count(record_dimensions_, id) > 0};
  }

  void add_variable(int group, int variable, const std::string& path) {
    Name name{};
    nc_type stored = NC_NAT;
    int rank = 0;
    // The library no longer holds classic files to NC_MAX_VAR_DIMS.
    check(nc_inq_varndims(group, variable, &rank));
    std::vector<int> ids(rank);
    check(nc_inq_var(group, variable, name.data(), &stored, nullptr, ids.data(), nullptr));
    Array array{.path = path + "/" + name.data(), .attributes = read_attributes(group, variable)};
    int layout = NC_CONTIGUOUS;
    std::vector<std::size_t> chunk(rank + 1);
    const bool is_chunked =
        nc_inq_var_chunking(group, variable, &layout, chunk.data()) == NC_NOERR && layout == NC_CHUNKED;
    for (int i = 0; i < rank; ++i) {
      array.dimensions.push_back(dimension_of(group, ids.at(i)));
      if (is_chunked) array.dimensions.back().chunk = std::max<std::int64_t>(1, static_cast<std::int64_t>(chunk[i]));
    }
    const std::optional<ScalarType> type = numbers_type(group, stored);
    count_entry(name.data(), 7 + rank);
    least_bytes_ += array.count() * static_cast<double>(size_of(type.value_or(ScalarType::uint8)));
    if (!type && (rank < 2 || stored == NC_CHAR || stored == NC_STRING)) return;
    if (type) {
      array.type = *type;
      array.unwritten = unwritten_value(group, variable, *type);
    } else {
      array.obstacle = "holds something other than integers or real numbers";
    }
    add(std::move(array));
    items_.push_back({group, variable, is_chunked});
  }

  OpenFile file_;
  std::vector<Item> items_;  ///< One for each array.
  std::vector<int> record_dimensions_;
  /// What the contents take in the classic format, whose header begins with eight words of its own.
  double least_bytes_ = 32;
};

}  // namespace

std::unique_ptr<Container> open_netcdf(const std::string& path) { return std::make_unique<NetcdfContainer>(path); }

}  // namespace idx::cli
