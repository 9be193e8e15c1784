#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "data/open_datasets.hpp"
#include "host/allowance.hpp"

namespace idx::v1 {
class RankStats;
}

namespace idx::server {

namespace work {
class Request;
class Result;
}  // namespace work

/// Does a rank's tasks, and keeps count of them. Any thread may use it.
class Executor {
 public:
  Executor(Root root, int rank, const Allowance& allowance);

  const Root& root() const { return datasets_.root(); }

  /// From a serialized work::Request to a packed work::Result. A task that fails has the error as its result.
  std::string execute(const std::string& bytes);

  v1::RankStats stats() const;

 private:
  void answer(const work::Request& request, work::Result& result);

  OpenDatasets datasets_;
  int rank_;
  Allowance allowance_;
  std::atomic<std::uint64_t> tasks_ = 0;
  std::atomic<std::uint64_t> bricks_ = 0;
  std::atomic<std::uint64_t> busy_ns_ = 0;
  std::atomic<std::uint64_t> result_bytes_ = 0;
};

}  // namespace idx::server
