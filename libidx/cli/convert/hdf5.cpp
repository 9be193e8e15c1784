#include "convert/hdf5.hpp"

#include <hdf5.h>

#include <utility>

#include "idx/error.hpp"

namespace idx::cli {
namespace {

/// Of the lists that are read whole.
constexpr hssize_t most_items = hssize_t{1} << 27;

template <class Result>
Result checked(Result result, const std::string& what) {
  if (result < 0) throw Error(ErrorCode::damaged, what + " is missing or cannot be read");
  return result;
}

}  // namespace

class Hdf5Id {
 public:
  Hdf5Id(hid_t id, const std::string& what) : id_(checked(id, what)) {}
  ~Hdf5Id() { H5Idec_ref(id_); }
  Hdf5Id(const Hdf5Id&) = delete;
  Hdf5Id& operator=(const Hdf5Id&) = delete;

  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

namespace {

hid_t open_file(const std::string& path) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS), path);
  // Many parallel file systems have no locks.
  H5Pset_file_locking(*access, true, true);
  const hid_t id = H5Fopen(path.c_str(), H5F_ACC_RDONLY, *access);
  if (id < 0) throw Error(ErrorCode::damaged, "HDF5 cannot open it: it is of another kind, cut short, or in use");
  return id;
}

/// `read` fills a buffer with items of the type that it is given.
std::vector<double> read_numbers(const Hdf5Id& stored, const Hdf5Id& space, const std::string& what, const auto& read) {
  const hssize_t items = H5Sget_simple_extent_npoints(*space);
  const bool is_compound = H5Tget_class(*stored) == H5T_COMPOUND;
  const int members = checked(is_compound ? H5Tget_nmembers(*stored) : 1, what);
  checked(items <= most_items / std::max(1, members) ? items : -1, what);
  const Hdf5Id type(is_compound ? H5Tcreate(H5T_COMPOUND, members * sizeof(double)) : H5Tcopy(H5T_NATIVE_DOUBLE), what);
  for (int member = 0; is_compound && member < members; ++member) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(*stored, member), H5free_memory);
    checked(H5Tinsert(*type, name.get(), member * sizeof(double), H5T_NATIVE_DOUBLE), what);
  }
  std::vector<double> numbers(items * members);
  if (!numbers.empty()) checked(read(*type, numbers.data()), what);
  return numbers;
}

}  // namespace

Hdf5Object::Hdf5Object(const std::string& path) : Hdf5Object(open_file(path), "") {}

Hdf5Object::Hdf5Object(std::int64_t id, std::string name)
    : id_(std::make_shared<Hdf5Id>(id, name)), name_(std::move(name)) {}

bool Hdf5Object::has(const std::string& child) const { return H5Lexists(**id_, child.c_str(), H5P_DEFAULT) > 0; }

Hdf5Object Hdf5Object::operator[](const std::string& child) const {
  return {H5Oopen(**id_, child.c_str(), H5P_DEFAULT), name_ + "/" + child};
}

bool Hdf5Object::has_attribute(const std::string& name) const { return H5Aexists(**id_, name.c_str()) > 0; }

std::vector<double> Hdf5Object::numbers(const std::string& attribute) const {
  const std::string what = "the attribute " + name_ + "/" + attribute;
  const Hdf5Id id(H5Aopen(**id_, attribute.c_str(), H5P_DEFAULT), what);
  std::vector<double> numbers = read_numbers({H5Aget_type(*id), what}, {H5Aget_space(*id), what}, what,
                                             [&](hid_t type, double* buffer) { return H5Aread(*id, type, buffer); });
  checked(std::ssize(numbers) - 1, what);
  return numbers;
}

std::string Hdf5Object::text(const std::string& attribute) const {
  const std::string what = "the attribute " + name_ + "/" + attribute;
  const Hdf5Id id(H5Aopen(**id_, attribute.c_str(), H5P_DEFAULT), what);
  const Hdf5Id type(H5Aget_type(*id), what);
  const Hdf5Id space(H5Aget_space(*id), what);
  checked(H5Tget_class(*type) == H5T_STRING && H5Sget_simple_extent_npoints(*space) == 1 ? 0 : -1, what);
  if (H5Tis_variable_str(*type) > 0) {
    char* text = nullptr;
    checked(H5Aread(*id, *type, static_cast<void*>(&text)), what);
    const std::unique_ptr<char, herr_t (*)(void*)> owner(text, H5free_memory);
    return text != nullptr ? text : "";
  }
  std::string text(H5Tget_size(*type), '\0');
  checked(H5Aread(*id, *type, text.data()), what);
  return text.substr(0, text.find('\0'));
}

std::vector<double> Hdf5Object::numbers() const {
  return read_numbers(
      {H5Dget_type(**id_), name_}, {H5Dget_space(**id_), name_}, name_,
      [&](hid_t type, double* buffer) { return H5Dread(**id_, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer); });
}

std::int64_t Hdf5Object::item_count() const {
  return H5Sget_simple_extent_npoints(*Hdf5Id(H5Dget_space(**id_), name_));
}

std::size_t Hdf5Object::item_bytes() const { return H5Tget_size(*Hdf5Id(H5Dget_type(**id_), name_)); }

void Hdf5Object::read(std::int64_t first, ScalarType type, std::span<std::byte> values) const {
  const auto start = static_cast<hsize_t>(first);
  const hsize_t count = values.size() / size_of(type);
  const Hdf5Id stored(H5Dget_space(**id_), name_);
  const Hdf5Id memory(H5Screate_simple(1, &count, nullptr), name_);
  checked(H5Sget_simple_extent_ndims(*stored) == 1 ? 0 : -1, name_);
  checked(H5Sselect_hyperslab(*stored, H5S_SELECT_SET, &start, nullptr, &count, nullptr), name_);
  checked(H5Dread(**id_, type == ScalarType::float32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE, *memory, *stored,
                  H5P_DEFAULT, values.data()),
          name_);
}

}  // namespace idx::cli
