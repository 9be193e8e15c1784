#include "serve/call.hpp"

#include "log.hpp"

namespace idx::server {

Results::Results(const Call& call, const std::string& kind, const std::string& dataset)
    : request_(call.client + " " + kind + " " + dataset) {}

Results::~Results() {
  const auto time = std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start_);
  std::string ranks;
  for (const int rank : ranks_) ranks += (ranks.empty() ? ", ranks " : ",") + std::to_string(rank);
  log_info(request_ + ": " + std::to_string(count_) + " tasks, " + std::to_string(bytes_) + " bytes, " +
           std::to_string(time.count()) + " ms" + ranks);
}

work::Result Results::unpack(const std::string& bytes) {
  work::Result result;
  if (!result.ParseFromString(bytes)) throw Error(ErrorCode::internal, "a worker's result cannot be read");
  ++count_;
  bytes_ += bytes.size();
  ranks_.insert(result.rank());
  return result;
}

void log_failure(const Call& call, const Error& error) {
  if (error.code() != ErrorCode::cancelled) log_warning(call.client + ": " + error.what());
}

}  // namespace idx::server
