#pragma once

// What readers and writers of HDF5 files share.

#include <hdf5.h>

#include <string>
#include <utility>

#include "idx/error.hpp"
#include "idx/field.hpp"

namespace idx::hdf5 {

/// Throws `what`, and the cause that the library gives for its latest failure.
[[noreturn]] void fail(const std::string& what);

/// Passes on the result of a call, unless that tells of a failure.
template <class Result>
Result checked(Result result, const std::string& what) {
  if (result < 0) fail(what);
  return result;
}

/// Owns any kind of identifier. Copies share it.
class Id {
 public:
  /// Throws `what` if `id` tells of a failure.
  Id(hid_t id, const std::string& what) : id_(checked(id, what)) {}
  Id(const Id& other) : id_(other.id_) { H5Iinc_ref(id_); }
  Id& operator=(Id other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id() { H5Idec_ref(id_); }

  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

/// The properties for opening or creating a file. Call it first: it also stops the library from printing its errors.
Id file_access();

hid_t native_type(ScalarType type);

}  // namespace idx::hdf5
