#include <algorithm>

#include "wire/messages.hpp"
#include "wire/text.hpp"

namespace idx::wire {
namespace {

template <class Message>
Message triple(const auto& values) {
  Message message;
  message.set_x(values[0]);
  message.set_y(values[1]);
  message.set_z(values[2]);
  return message;
}

}  // namespace

void refuse(const std::string& reason) { throw Error(ErrorCode::invalid_argument, reason); }

v1::Index3 to_wire(const Index3& index) { return triple<v1::Index3>(index); }

Index3 from_wire(const v1::Index3& message) { return {message.x(), message.y(), message.z()}; }

v1::Vector3 to_wire(const Vector3& vector) { return triple<v1::Vector3>(vector); }

Vector3 from_wire(const v1::Vector3& message) { return {message.x(), message.y(), message.z()}; }

v1::Box to_wire(const Box& box) {
  v1::Box message;
  *message.mutable_lo() = to_wire(box.lo);
  *message.mutable_hi() = to_wire(box.hi);
  return message;
}

Box from_wire(const v1::Box& message) { return {from_wire(message.lo()), from_wire(message.hi())}; }

v1::Lattice to_wire(const Lattice& lattice) {
  v1::Lattice message;
  *message.mutable_first() = to_wire(lattice.first);
  *message.mutable_stride() = to_wire(lattice.stride);
  *message.mutable_count() = to_wire(lattice.count);
  return message;
}

Lattice from_wire(const v1::Lattice& message) {
  Lattice lattice{.first = from_wire(message.first()), .count = from_wire(message.count())};
  if (message.has_stride()) lattice.stride = from_wire(message.stride());
  return lattice;
}

v1::Range to_wire(const Range& range) {
  v1::Range message;
  message.set_min(range.min);
  message.set_max(range.max);
  return message;
}

Range from_wire(const v1::Range& message) { return {message.min(), message.max()}; }

v1::Field to_wire(const Field& field) {
  v1::Field message;
  message.set_name(as_utf8(field.name));
  message.set_type(enum_to_wire<v1::ScalarType>(field.type));
  message.set_components(field.components);
  message.set_units(as_utf8(field.units));
  return message;
}

Field from_wire(const v1::Field& message) {
  if (message.components() < 1) refuse("a field needs at least one component");
  return {.name = message.name(),
          .type = enum_from_wire(message.type(), ScalarType::float64, "scalar type"),
          .components = message.components(),
          .units = message.units()};
}

v1::Error to_wire(const Error& error) {
  v1::Error message;
  message.set_code(static_cast<v1::ErrorCode>(error.code()));
  message.set_message(as_utf8(error.what()));
  return message;
}

Error from_wire(const v1::Error& message) { return {error_code_from_wire(message.code()), message.message()}; }

ErrorCode error_code_from_wire(int number) {
  const bool known = number != v1::ERROR_CODE_UNSPECIFIED && v1::ErrorCode_IsValid(number);
  return known ? static_cast<ErrorCode>(number) : ErrorCode::internal;
}

std::string states_to_wire(std::span<const SampleState> states) {
  std::string bytes(states.size(), '\0');
  std::ranges::transform(states, bytes.begin(), enum_to_wire<char, SampleState>);
  return bytes;
}

std::vector<SampleState> states_from_wire(const std::string& bytes) {
  std::vector<SampleState> states(bytes.size());
  std::ranges::transform(bytes, states.begin(), [](unsigned char number) {
    return enum_from_wire(number, SampleState::damaged, "state of a sample");
  });
  return states;
}

}  // namespace idx::wire
