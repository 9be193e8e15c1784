#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "data/open_datasets.hpp"
#include "schedule/dispatcher.hpp"
#include "work/tasks.pb.h"

namespace idx::server {

/// What answering one call takes, apart from gRPC.
struct Call {
  OpenDatasets& datasets;
  Dispatcher& dispatcher;
  std::string client;
  std::function<bool()> abandoned;
};

/// Sends one response of a stream. Throws ErrorCode::cancelled if the client has gone.
template <class Response>
using Respond = std::function<void(const Response&)>;

/// Unpacks one request's results as they come from the workers, and logs a line about them at the end.
class Results {
 public:
  Results(const Call& call, const std::string& kind, const std::string& dataset);
  ~Results();

  work::Result unpack(const std::string& bytes);

 private:
  std::string request_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::uint64_t count_ = 0;
  std::uint64_t bytes_ = 0;
  std::set<int> ranks_;
};

void log_failure(const Call& call, const Error& error);

void answer_read(const Call& call, const v1::ReadRequest& message, const Respond<v1::ReadResponse>& respond);
void answer_find(const Call& call, const v1::FindRequest& message, const Respond<v1::FindResponse>& respond);

/// `receive` waits for a request, and gives false when no more can come.
void answer_views(const Call& call, const std::function<bool(v1::ViewRequest&)>& receive,
                  const Respond<v1::ViewResponse>& respond);

}  // namespace idx::server
