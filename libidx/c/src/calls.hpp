#pragma once

// What every call does at the boundary: check its arguments, give its results, and turn exceptions into a status.

#include <cstdint>
#include <iterator>
#include <string>
#include <type_traits>
#include <vector>

#include "idx/box.hpp"
#include "idx/description.hpp"
#include "idx/error.hpp"
#include "idx/idx.h"

namespace idx::c {

/// The status of the exception being handled, whose message becomes this thread's.
idx_status current_status() noexcept;

template <class Work>
idx_status guarded(const Work& work) noexcept {
  try {
    work();
    return IDX_OK;
  } catch (...) {
    return current_status();
  }
}

[[noreturn]] void refuse(const std::string& reason);

template <class T>
T* required(T* pointer, const char* what) {
  if (pointer == nullptr) refuse(std::string(what) + " is a null pointer");
  return pointer;
}

template <class T>
void give(T* result, const std::type_identity_t<T>& value) {
  if (result != nullptr) *result = value;
}

template <class T, class Values>
void give_all(T* result, const Values& values) {
  if (result == nullptr) return;
  for (const T& value : values) *result++ = value;
}

/// Throws ErrorCode::invalid_argument unless 0 <= index < count.
void check_index(std::int64_t index, std::int64_t count, const char* what);

template <class T>
const T& at(const std::vector<T>& list, std::int64_t index, const char* what) {
  check_index(index, std::ssize(list), what);
  return list[index];
}

void check_flags(int flags, int allowed);
Index3 index_from(const std::int64_t* values, const char* what);
ScalarType type_from(idx_type type);
idx_type type_for(ScalarType type);
void give_step(const std::vector<StepEntry>& steps, std::int64_t index, std::int64_t* number, double* time);

}  // namespace idx::c
