// Conversions between libidx's types and the protocol's messages. The other side is not trusted: each from_wire
// throws ErrorCode::invalid_argument for a message that no valid value gives.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "idx/source.hpp"
#include "idx/v1/idx.pb.h"

namespace idx::wire {

[[noreturn]] void refuse(const std::string& reason);

/// For enums whose values are in the same order on both sides, behind the message's UNSPECIFIED.
template <class Message, class Enum>
Message enum_to_wire(Enum value) {
  return static_cast<Message>(static_cast<int>(value) + 1);
}

template <class Enum>
Enum enum_from_wire(int number, Enum last, const char* what) {
  if (number < 1 || number - 1 > static_cast<int>(last)) refuse(std::to_string(number) + " is no known " + what);
  return static_cast<Enum>(number - 1);
}

// common_messages.cpp
v1::Index3 to_wire(const Index3& index);
Index3 from_wire(const v1::Index3& message);
v1::Vector3 to_wire(const Vector3& vector);
Vector3 from_wire(const v1::Vector3& message);
v1::Box to_wire(const Box& box);
Box from_wire(const v1::Box& message);
v1::Lattice to_wire(const Lattice& lattice);
Lattice from_wire(const v1::Lattice& message);
v1::Range to_wire(const Range& range);
Range from_wire(const v1::Range& message);
v1::Field to_wire(const Field& field);
Field from_wire(const v1::Field& message);
v1::Error to_wire(const Error& error);
Error from_wire(const v1::Error& message);
/// A code from a later release becomes ErrorCode::internal.
ErrorCode error_code_from_wire(int number);
std::string states_to_wire(std::span<const SampleState> states);
std::vector<SampleState> states_from_wire(const std::string& bytes);

// dataset_messages.cpp
v1::Step to_wire(const StepEntry& step);
StepEntry from_wire(const v1::Step& message);
v1::StepChanges to_wire(const StepChanges& changes);
StepChanges from_wire(const v1::StepChanges& message);
v1::Description to_wire(const Description& description);
Description from_wire(const v1::Description& message);
v1::StepSummary to_wire(const StepSummary& summary);
StepSummary from_wire(const v1::StepSummary& message);

// query_messages.cpp. The caller adds a request's dataset and encoding.
v1::ReadRequest to_wire(const ReadRequest& request);
ReadRequest from_wire(const v1::ReadRequest& message);
/// A report's states travel in the chunks.
v1::ReadReport to_wire(const ReadReport& report);
ReadReport from_wire(const v1::ReadReport& message);
v1::FindRequest to_wire(const FindRequest& request);
FindRequest from_wire(const v1::FindRequest& message);
v1::FindResponse to_wire(const FindResult& result);
FindResult from_wire(const v1::FindResponse& message);
v1::HistogramRequest to_wire(const HistogramRequest& request);
HistogramRequest from_wire(const v1::HistogramRequest& message);
v1::Histogram to_wire(const Histogram& histogram);
Histogram from_wire(const v1::Histogram& message);

// probe_messages.cpp
v1::ProbeRequest to_wire(const ProbeRequest& request);
/// Without the points of a line.
ProbeRequest from_wire(const v1::ProbeRequest& message);
v1::ProbeResponse to_wire(const ProbeResult& result);
/// Of all parts, merged.
ProbeResult from_wire(const v1::ProbeResponse& message);

// view_messages.cpp
v1::View to_wire(const View& view);
View from_wire(const v1::View& message);
v1::HeldBricks to_wire(const HeldBricks& held);
HeldBricks from_wire(const v1::HeldBricks& message);
v1::ViewPlan to_wire(const ViewPlan& plan, const Field& field, const v1::Encoding& encoding = {});
ViewPlan from_wire(const v1::ViewPlan& message);
v1::Brick to_wire(const Brick& brick, const Field& field, const v1::Encoding& encoding, double tolerance = 0);
Brick from_wire(const v1::Brick& message, const Field& field);

}  // namespace idx::wire
