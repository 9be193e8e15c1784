// The calls of idx.v1.Query, apart from gRPC. Each throws idx::Error if it fails.
#pragma once

#include "serve/call.hpp"

namespace idx::server {

// descriptions.cpp
void answer(Call& call, const v1::ListDatasetsRequest& message, const Respond<v1::ListDatasetsResponse>& respond);
void answer(Call& call, const v1::DescribeRequest& message, const Respond<v1::Description>& respond);
void answer(Call& call, const v1::DescribeStepRequest& message, const Respond<v1::StepSummary>& respond);
void answer(Call& call, const v1::WatchRequest& message, const Respond<v1::StepChanges>& respond);
void answer(Call& call, const v1::StatsRequest& message, const Respond<v1::Stats>& respond);

// queries.cpp
/// A serialized ReadResponse in two parts, so that raw samples go out from where they lie.
struct ReadBytes {
  std::string head;
  SharedBytes samples{};
};
void answer(Call& call, const v1::ReadRequest& message, const Respond<ReadBytes>& respond);
void answer(Call& call, const v1::HistogramRequest& message, const Respond<v1::Histogram>& respond);
void answer(Call& call, const v1::FindRequest& message, const Respond<v1::FindResponse>& respond);
void answer(Call& call, const v1::ProbeRequest& message, const Respond<v1::ProbeResponse>& respond);

// views.cpp
/// Waits for a request, and gives false when no more can come.
using ReceiveView = std::function<bool(v1::ViewRequest&)>;
void answer(Call& call, const ReceiveView& receive, const Respond<v1::ViewResponse>& respond);

}  // namespace idx::server
