#pragma once

// A handle is a number that is never used twice, dressed as a pointer. An address would not do: once freed it is
// given out again, and a stale handle would then silently mean another object.

#include <memory>

namespace idx::c {

class Object {
 public:
  Object() = default;
  virtual ~Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
};

/// These three are safe for several threads.
void* new_handle(std::shared_ptr<Object> object);
/// Null if there is none.
std::shared_ptr<Object> object_of(const void* handle);
void end_handle(const void* handle);

[[noreturn]] void refuse_handle(const void* handle, const char* kind);

template <class T>
std::shared_ptr<T> find(const void* handle) {
  std::shared_ptr<T> object = std::dynamic_pointer_cast<T>(object_of(handle));
  if (!object) refuse_handle(handle, T::kind);
  return object;
}

}  // namespace idx::c
