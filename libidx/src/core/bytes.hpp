#pragma once

// Plain values to bytes and back, in the machine's (little-endian) order.

#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "idx/communicator.hpp"
#include "idx/error.hpp"

namespace idx {

template <class T>
  requires std::is_trivially_copyable_v<T>
void append(Bytes& bytes, const T& value) {
  const std::size_t end = bytes.size();
  bytes.resize(end + sizeof(T));
  std::memcpy(bytes.data() + end, &value, sizeof(T));
}

/// Takes one value off the front of `bytes`.
template <class T>
  requires std::is_trivially_copyable_v<T>
T take(std::span<const std::byte>& bytes) {
  if (bytes.size() < sizeof(T)) throw Error(ErrorCode::damaged, "the data ends early");
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  bytes = bytes.subspan(sizeof(T));
  return value;
}

template <class T>
std::vector<T> take_all(std::span<const std::byte> bytes) {
  std::vector<T> values;
  values.reserve(bytes.size() / sizeof(T));
  while (!bytes.empty()) values.push_back(take<T>(bytes));
  return values;
}

/// A list, with its length in front.
template <class Values>
void append_list(Bytes& bytes, const Values& values) {
  const auto list = std::as_bytes(std::span(values));
  append(bytes, std::uint64_t{list.size()});
  bytes.insert(bytes.end(), list.begin(), list.end());
}

/// Takes the bytes of such a list off the front.
inline std::span<const std::byte> take_list(std::span<const std::byte>& bytes) {
  const auto size = take<std::uint64_t>(bytes);
  if (bytes.size() < size) throw Error(ErrorCode::damaged, "the data ends early");
  return std::exchange(bytes, bytes.subspan(size)).first(size);
}

template <class Values>
Bytes to_bytes(const Values& values) {
  const auto bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

inline std::string to_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace idx
