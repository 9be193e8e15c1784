#pragma once

// How values cross into Python and back. Results are plain dicts, which the package turns into its own types.

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <future>
#include <string>

/// In place of nanobind's own, which refuses bytes that are not UTF-8. Paths and other writers' names may have them.
template <>
struct nanobind::detail::type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle source, std::uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const object encoded = steal(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"));
    if (!encoded.is_valid()) {
      PyErr_Clear();
      return false;
    }
    value.assign(PyBytes_AsString(encoded.ptr()), PyBytes_Size(encoded.ptr()));
    return true;
  }

  static handle from_cpp(const std::string& text, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
  }
};

namespace idx::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

/// Starts `work` on a thread, unless `pending` has it already, and waits a moment. True once it has ended. Python
/// calls it in a loop, and so stays able to take an interrupt.
template <class Result, class Work>
bool ends_soon(std::future<Result>& pending, Work work) {
  if (!pending.valid()) pending = std::async(std::launch::async, std::move(work));
  return without_gil([&] { return pending.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready; });
}

inline nb::dict record() { return {}; }

/// A dict of keys and values in turn.
template <class Value, class... Rest>
nb::dict record(const char* key, const Value& value, const Rest&... rest) {
  nb::dict result = record(rest...);
  result[key] = value;
  return result;
}

template <class Items, class Convert>
nb::list list_of(const Items& items, const Convert& convert) {
  nb::list result;
  for (const auto& item : items) result.append(convert(item));
  return result;
}

}  // namespace idx::python
