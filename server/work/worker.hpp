#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "data/open_datasets.hpp"
#include "schedule/queue.hpp"

namespace idx::server {

/// A task's request or its result: a serialized work::Request or work::Result.
struct Parcel {
  std::uint64_t ticket = 0;
  std::string bytes;
};

/// One rank's threads that read, decode, assemble and encode. A task that fails has the error as its result.
class Worker {
 public:
  /// `report` gets each result, on the thread that made it.
  Worker(OpenDatasets& datasets, int rank, int threads, std::function<void(Parcel)> report);
  /// Waits for the tasks that have begun, and drops the others.
  ~Worker();

  void submit(Parcel request) { requests_.push(std::move(request)); }

 private:
  void work();

  OpenDatasets& datasets_;
  int rank_;
  std::function<void(Parcel)> report_;
  Queue<Parcel> requests_;
  std::vector<std::thread> threads_;
};

}  // namespace idx::server
