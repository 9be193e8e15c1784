#include "handles.hpp"

#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "calls.hpp"

namespace idx::c {
namespace {

struct Table {
  std::mutex mutex;
  std::uintptr_t last = 0;
  std::unordered_map<const void*, std::shared_ptr<Object>> objects;
};

/// It is never destroyed, so that exit neither waits for a forgotten writer nor calls MPI on its behalf.
Table& table() {
  static Table& only = *new Table;
  return only;
}

}  // namespace

void* new_handle(std::shared_ptr<Object> object) {
  const std::lock_guard lock(table().mutex);
  void* handle = reinterpret_cast<void*>(++table().last);  // NOLINT(performance-no-int-to-ptr)
  table().objects.emplace(handle, std::move(object));
  return handle;
}

std::shared_ptr<Object> object_of(const void* handle) {
  const std::lock_guard lock(table().mutex);
  const auto found = table().objects.find(handle);
  return found == table().objects.end() ? nullptr : found->second;
}

void end_handle(const void* handle) {
  // An object's destructor may wait for other ranks, so it must run after the lock is gone.
  const std::shared_ptr<Object> last_owner = object_of(handle);
  const std::lock_guard lock(table().mutex);
  table().objects.erase(handle);
}

void refuse_handle(const void* handle, const char* kind) {
  const std::string name = kind;
  if (handle == nullptr) refuse("the " + name + " is null: it was never made, or has been closed or freed");
  refuse("the " + name + " has been closed or freed, or this is no " + name);
}

}  // namespace idx::c
