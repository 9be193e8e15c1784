#include "convert/arrays/hdf5_object.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <utility>

#include "idx/error.hpp"

namespace idx::cli {
namespace {

using hdf5::checked;
using hdf5::Id;
using LibraryText = std::unique_ptr<char, herr_t (*)(void*)>;

/// Of the lists that are read whole.
constexpr hssize_t most_items = hssize_t{1} << 27;

std::string unreadable(const std::string& name) { return name + " is missing or cannot be read"; }

hid_t open_file(const std::string& path) {
  const Id access = hdf5::file_access();
  const hid_t id = H5Fopen(path.c_str(), H5F_ACC_RDONLY, *access);
  if (id < 0) hdf5::fail("it is damaged, cut short or still being written");
  return id;
}

/// `read` fills a buffer with items of the type that it is given.
std::vector<double> read_numbers(const Id& stored, const Id& space, const std::string& what, const auto& read) {
  const hssize_t items = checked(H5Sget_simple_extent_npoints(*space), what);
  const bool is_compound = H5Tget_class(*stored) == H5T_COMPOUND;
  const int members = checked(is_compound ? H5Tget_nmembers(*stored) : 1, what);
  checked(items <= most_items / std::max(1, members) ? items : -1, what);
  const Id type(is_compound ? H5Tcreate(H5T_COMPOUND, members * sizeof(double)) : H5Tcopy(H5T_NATIVE_DOUBLE), what);
  for (int member = 0; is_compound && member < members; ++member) {
    checked(H5Tinsert(*type, member_name(*stored, member).c_str(), member * sizeof(double), H5T_NATIVE_DOUBLE), what);
  }
  std::vector<double> numbers(items * members);
  if (!numbers.empty()) checked(read(*type, numbers.data()), what);
  return numbers;
}

std::vector<double> numbers_in(const Id& attribute, const std::string& what) {
  return read_numbers({H5Aget_type(*attribute), what}, {H5Aget_space(*attribute), what}, what,
                      [&](hid_t type, double* buffer) { return H5Aread(*attribute, type, buffer); });
}

std::vector<std::string> texts_in(const Id& attribute, const std::string& what) {
  const Id type(H5Aget_type(*attribute), what);
  const hssize_t count = H5Sget_simple_extent_npoints(*Id(H5Aget_space(*attribute), what));
  std::vector<std::string> texts;
  if (H5Tget_class(*type) != H5T_STRING || count < 1 || count > most_items) return texts;
  if (H5Tis_variable_str(*type) > 0) {
    std::vector<char*> pointers(count);
    checked(H5Aread(*attribute, *type, static_cast<void*>(pointers.data())), what);
    for (char* pointer : pointers) {
      const LibraryText owner(pointer, H5free_memory);
      texts.emplace_back(owner ? owner.get() : "");
    }
    return texts;
  }
  const std::size_t size = H5Tget_size(*type);
  std::string all(size * count, '\0');
  checked(H5Aread(*attribute, *type, all.data()), what);
  for (std::size_t at = 0; at < all.size(); at += size) {
    texts.push_back(all.substr(at, std::min(size, all.find('\0', at) - at)));
  }
  return texts;
}

}  // namespace

std::optional<ScalarType> scalar_type_for(hid_t type) {
  using enum ScalarType;
  const std::size_t size = H5Tget_size(type);
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_FLOAT) return size <= sizeof(float) ? float32 : float64;
  if (kind == H5T_ENUM) return scalar_type_for(*Id(H5Tget_super(type), unreadable("a type")));
  if (kind != H5T_INTEGER || size < 1 || size > 8) return std::nullopt;
  const auto widths = H5Tget_sign(type) == H5T_SGN_NONE ? std::array{uint8, uint16, uint32, uint64}
                                                        : std::array{int8, int16, int32, int64};
  return widths.at(std::bit_width(size - 1));
}

std::string member_name(hid_t compound, int member) {
  const LibraryText name(H5Tget_member_name(compound, member), H5free_memory);
  if (!name) hdf5::fail(unreadable("a type"));
  return name.get();
}

Hdf5Object::Hdf5Object(const std::string& path) : Hdf5Object(open_file(path), "") {}

Hdf5Object::Hdf5Object(hid_t id, std::string path) : id_(id, unreadable(path)), path_(std::move(path)) {}

bool Hdf5Object::has(const std::string& child) const { return H5Lexists(id(), child.c_str(), H5P_DEFAULT) > 0; }

Hdf5Object Hdf5Object::operator[](const std::string& child) const {
  return {H5Oopen(id(), child.c_str(), H5P_DEFAULT), path_ + "/" + child};
}

bool Hdf5Object::has_attribute(const std::string& name) const { return H5Aexists(id(), name.c_str()) > 0; }

std::vector<double> Hdf5Object::numbers(const std::string& attribute) const {
  const std::string what = unreadable("the attribute " + path_ + "/" + attribute);
  std::vector<double> numbers = numbers_in({H5Aopen(id(), attribute.c_str(), H5P_DEFAULT), what}, what);
  checked(std::ssize(numbers) - 1, what);
  return numbers;
}

std::string Hdf5Object::text(const std::string& attribute) const {
  const std::string what = unreadable("the attribute " + path_ + "/" + attribute);
  const std::vector<std::string> texts = texts_in({H5Aopen(id(), attribute.c_str(), H5P_DEFAULT), what}, what);
  checked(std::ssize(texts) - 1, what);
  return texts.front();
}

Attributes Hdf5Object::attributes() const {
  const std::string what = unreadable("an attribute of " + path_ + "/");
  std::vector<std::string> names;
  const auto keep = [](hid_t /*object*/, const char* name, const H5A_info_t* /*info*/, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  checked(H5Aiterate_by_name(id(), ".", H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, keep, &names, H5P_DEFAULT), what);
  Attributes all;
  for (const std::string& name : names) {
    const Id attribute(H5Aopen(id(), name.c_str(), H5P_DEFAULT), what);
    const auto type = scalar_type_for(*Id(H5Aget_type(*attribute), what));
    all.by_name[name] = type ? Attribute{.numbers = numbers_in(attribute, what), .type = *type}
                             : Attribute{.texts = texts_in(attribute, what)};
  }
  return all;
}

std::vector<double> Hdf5Object::numbers() const {
  const std::string what = unreadable(path_);
  return read_numbers({H5Dget_type(id()), what}, {H5Dget_space(id()), what}, what, [&](hid_t type, double* buffer) {
    return H5Dread(id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer);
  });
}

std::int64_t Hdf5Object::item_count() const {
  return H5Sget_simple_extent_npoints(*Id(H5Dget_space(id()), unreadable(path_)));
}

std::size_t Hdf5Object::item_bytes() const { return H5Tget_size(*Id(H5Dget_type(id()), unreadable(path_))); }

void Hdf5Object::read(const Slab& slab, hid_t type, std::span<std::byte> values) const {
  const std::string what = path_ + " cannot be read";
  const Id stored(H5Dget_space(id()), what);
  const int rank = checked(H5Sget_simple_extent_ndims(*stored), what);
  checked(std::ssize(slab.count) - rank, what);
  const std::vector<hsize_t> start(slab.start.begin(), slab.start.end());
  const std::vector<hsize_t> count(slab.count.begin(), slab.count.end());
  // With the shape of the selection, the library copies rows and not single items.
  const Id memory(H5Screate_simple(rank, count.data(), nullptr), what);
  checked(H5Sget_simple_extent_npoints(*memory) * H5Tget_size(type) == values.size() ? 0 : -1, what);
  if (rank > 0)
    checked(H5Sselect_hyperslab(*stored, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr), what);
  checked(H5Dread(id(), type, *memory, *stored, H5P_DEFAULT, values.data()), what);
}

}  // namespace idx::cli
