#include <hdf5_hl.h>

#include <optional>

#include "export/sample_file.hpp"
#include "export/schema.hpp"
#include "formats/hdf5.hpp"

namespace idx::command {
namespace {

using hdf5::checked;
using hdf5::Id;

/// HDF5 crashes after it has failed to write a data set's buffer on closing it.
Id unbuffered_access() {
  Id access = hdf5::file_access();
  H5Pset_sieve_buf_size(*access, 0);
  return access;
}

class Hdf5File final : public SampleFile {
 public:
  Hdf5File(const Schema& schema, const PendingFile& file)
      : failure_("cannot write " + file.path()),
        array_(schema.samples),
        file_(H5Fcreate(file.temporary_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *unbuffered_access()), failure_) {
    for (const auto& [name, value] : schema.attributes) set_attribute(file_, name, value);
    for (const NamedArray& array : schema.coordinates) {
      check(H5Dwrite(*create(array), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.values.data()));
    }
    samples_ = create(array_);
    for (unsigned i = 0; i < array_.dimensions.size(); ++i) attach_scale(i);
  }

  void write(const Box& piece, std::span<const std::byte> samples) override {
    const Slab slab = slab_of(array_, piece);
    const std::vector<hsize_t> start(slab.start.begin(), slab.start.end());
    const std::vector<hsize_t> count(slab.count.begin(), slab.count.end());
    const Id place(H5Dget_space(**samples_), failure_);
    check(H5Sselect_hyperslab(*place, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    check(H5Dwrite(**samples_, hdf5::native_type(array_.type), *space_of(count), *place, H5P_DEFAULT, samples.data()));
  }

  /// Closing cannot tell of a failure, so nothing is left for it to write.
  std::vector<std::string> finish() override {
    check(H5Fflush(*file_, H5F_SCOPE_LOCAL));
    return {};
  }

 private:
  void check(herr_t status) const { checked(status, failure_); }

  /// A scalar, if there are no lengths.
  Id space_of(const std::vector<hsize_t>& lengths) const {
    return {H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr), failure_};
  }

  void set_attribute(const Id& owner, const std::string& name, const Attribute& value) const {
    const auto store = [&](hid_t type, std::size_t count, const void* data) {
      const Id space = space_of(count == 1 ? std::vector<hsize_t>() : std::vector<hsize_t>{count});
      const Id attribute(H5Acreate2(*owner, name.c_str(), type, *space, H5P_DEFAULT, H5P_DEFAULT), failure_);
      check(H5Awrite(*attribute, type, data));
    };
    if (const auto* number = std::get_if<std::int64_t>(&value)) store(H5T_NATIVE_INT64, 1, number);
    if (const auto* list = std::get_if<std::vector<double>>(&value)) {
      store(H5T_NATIVE_DOUBLE, list->size(), list->data());
    }
    if (const auto* text = std::get_if<std::string>(&value)) {
      const Id type(H5Tcopy(H5T_C_S1), failure_);
      check(H5Tset_size(*type, H5T_VARIABLE));
      check(H5Tset_cset(*type, H5T_CSET_UTF8));
      const char* letters = text->c_str();
      store(*type, 1, static_cast<const void*>(&letters));
    }
  }

  Id create(const NamedArray& array) const {
    std::vector<hsize_t> lengths(array.dimensions.size());
    for (std::size_t i = 0; i < lengths.size(); ++i) lengths[i] = array.dimensions[i].length;
    const Id link(H5Pcreate(H5P_LINK_CREATE), failure_);
    check(H5Pset_char_encoding(*link, H5T_CSET_UTF8));
    Id created(H5Dcreate2(*file_, array.name.c_str(), hdf5::native_type(array.type), *space_of(lengths), *link,
                          H5P_DEFAULT, H5P_DEFAULT),
               failure_);
    for (const auto& [name, value] : array.attributes) set_attribute(created, name, value);
    return created;
  }

  void attach_scale(unsigned dimension) const {
    const char* name = array_.dimensions[dimension].name.c_str();
    check(H5DSset_label(**samples_, dimension, name));
    if (checked(H5Lexists(*file_, name, H5P_DEFAULT), failure_) == 0) return;
    const Id scale(H5Dopen2(*file_, name, H5P_DEFAULT), failure_);
    check(H5DSset_scale(*scale, name));
    check(H5DSattach_scale(**samples_, *scale, dimension));
  }

  std::string failure_;
  NamedArray array_;
  Id file_;
  std::optional<Id> samples_;
};

}  // namespace

std::unique_ptr<SampleFile> create_hdf5(const Extract& extract, PendingFile& file) {
  return std::make_unique<Hdf5File>(schema_of(extract, TimeAs::array), file);
}

}  // namespace idx::command
