#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace idx::server {

/// A piece of work. To the scheduler, its request and its result are only bytes.
struct Task {
  std::string request;
  std::uint64_t bytes = 0;     ///< About the most that its result can take.
  std::uint64_t affinity = 0;  ///< Equal for tasks that read the same blocks.
  std::int64_t after = -1;     ///< An earlier task of the job whose result must be delivered first, or -1.
};

/// Tasks, the most urgent first. They are made as they are needed, so a job's length costs no memory.
struct Job {
  std::int64_t tasks = 0;
  std::function<Task(std::int64_t)> task{};
};

struct Assignment {
  std::uint64_t ticket = 0;
  int worker = 0;
  std::string request;
};

struct Capacity {
  int workers = 1;
  int threads = 1;  ///< Of each worker.
  /// How far a flow's work may run ahead of its deliveries. It is passed by at most one task.
  std::uint64_t ahead_bytes = std::uint64_t{32} << 20;
  /// The most credit that a flow can hold.
  std::uint64_t most_credit = std::uint64_t{64} << 20;
};

using FlowId = std::uint64_t;

/// Decides which worker does which task, and when a result may go to its client. A flow is one call of a client,
/// and has one job at a time. This is a plain state machine, with no threads and no communication.
class Scheduler {
 public:
  explicit Scheduler(const Capacity& capacity);

  /// The flow has no job and no credit yet.
  FlowId open(const std::string& client);
  void close(FlowId flow);
  std::size_t flows() const { return flows_.size(); }

  /// Replaces the flow's job. The old one's waiting tasks and its results are dropped.
  void start(FlowId flow, Job job);
  /// Whether all of the job's results have been taken.
  bool done(FlowId flow) const;

  void grant(FlowId flow, std::uint64_t credit);
  /// For a flow that something else holds back.
  void waive_credit(FlowId flow);

  /// The next task that a worker has room for. Clients take turns, and so do each client's flows.
  std::optional<Assignment> assign();
  void finish(std::uint64_t ticket, std::string result);

  /// The most urgent result that may be delivered, if the flow's credit is above zero. Its size is the cost.
  std::optional<std::string> take(FlowId flow);

 private:
  /// A task from when it is made until it is delivered.
  struct Entry {
    Task task;
    std::optional<std::uint64_t> ticket{};
    std::optional<std::string> result{};
  };

  struct Flow {
    Job job{};
    std::int64_t made = 0;
    std::map<std::int64_t, Entry> entries{};
    std::uint64_t ahead_bytes = 0;
    std::optional<std::int64_t> credit = 0;  ///< Absent if waived.
  };

  struct Client {
    std::string name;
    std::list<FlowId> flows{};  ///< Whose turn is next comes first.
  };

  struct Running {
    int worker = 0;
    FlowId flow = 0;
    std::int64_t index = 0;
  };

  void make_tasks(Flow& flow) const;
  std::optional<Assignment> assign_from(FlowId id);
  Assignment hand_over(const Running& place, Entry& entry);

  Capacity capacity_;
  std::map<FlowId, Flow> flows_;
  std::list<Client> clients_;  ///< Whose turn is next comes first.
  std::map<std::uint64_t, Running> running_;
  std::vector<int> load_;  ///< Each worker's unfinished tasks.
  FlowId last_flow_ = 0;
  std::uint64_t last_ticket_ = 0;
};

}  // namespace idx::server
