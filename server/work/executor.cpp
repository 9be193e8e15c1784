#include "work/executor.hpp"

#include <unistd.h>

#include <chrono>
#include <utility>

#include "host/machine.hpp"
#include "wire/messages.hpp"
#include "wire/text.hpp"
#include "work/dataset_tasks.hpp"
#include "work/results.hpp"

namespace idx::server {

Executor::Executor(Root root, int rank, const Allowance& allowance)
    : datasets_(std::move(root), allowance.cache_bytes), rank_(rank), allowance_(allowance) {}

std::string Executor::execute(const std::string& bytes) {
  const auto start = std::chrono::steady_clock::now();
  work::Request request;
  work::Result result;
  result.set_rank(rank_);
  std::string packed;
  try {
    if (!request.ParseFromString(bytes)) throw Error(ErrorCode::internal, "a worker cannot read its task");
    answer(request, result);
    packed = pack_result(result);
  } catch (...) {
    result.clear_samples();
    *result.mutable_error() = wire::to_wire(current_error());
    packed = pack_result(result);
  }
  if (!request.has_stats()) {
    ++tasks_;
    bricks_ += result.has_brick() ? 1 : 0;
    busy_ns_ += std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
    result_bytes_ += packed.size();
  }
  return packed;
}

void Executor::answer(const work::Request& request, work::Result& result) {
  if (request.has_stats()) {
    *result.mutable_stats() = stats();
  } else if (request.has_list()) {
    v1::ListDatasetsResponse& list = *result.mutable_list();
    for (const std::string& name : root().list()) {
      // The protocol cannot spell any other name.
      if (wire::as_utf8(name) == name) list.add_datasets()->set_name(name);
    }
  } else {
    do_task(*datasets_.get(request.dataset()), request, result);
  }
}

v1::RankStats Executor::stats() const {
  const CacheStatistics cache = datasets_.cache().statistics();
  const Usage usage = process_usage();
  v1::RankStats stats;
  stats.set_rank(rank_);
  stats.set_host(wire::as_utf8(host_name()));
  stats.set_pid(getpid());
  stats.set_threads(allowance_.threads);
  stats.set_tasks(tasks_);
  stats.set_bricks(bricks_);
  stats.set_busy_seconds(1e-9 * static_cast<double>(busy_ns_));
  stats.set_cpu_seconds(usage.cpu_seconds);
  stats.set_read_bytes(root().storage()->read_bytes());
  stats.set_result_bytes(result_bytes_);
  stats.set_cache_hits(cache.hits);
  stats.set_cache_misses(cache.misses);
  stats.set_cache_bytes(cache.held_bytes);
  stats.set_cache_budget(allowance_.cache_bytes);
  stats.set_fetched_bytes(cache.fetched_bytes);
  stats.set_peak_memory(usage.peak_memory);
  return stats;
}

}  // namespace idx::server
