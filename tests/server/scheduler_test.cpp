#include "schedule/scheduler.hpp"

#include <QTest>
#include <algorithm>
#include <atomic>
#include <future>
#include <random>
#include <set>
#include <thread>

#include "schedule/dispatcher.hpp"
#include "serve/watches.hpp"
#include "support/checks.hpp"
#include "work/queue.hpp"
#include "work/worker.hpp"

using namespace idx::server;

namespace {

/// Tasks whose requests are `name` and their index, and that are otherwise like `model`.
Job job_of(const std::string& name, std::int64_t tasks, const Task& model = {.bytes = 100, .affinity = 0}) {
  return {tasks, [=](std::int64_t i) {
            Task task = model;
            task.request = name + std::to_string(i);
            return task;
          }};
}

FlowId start_flow(Scheduler& scheduler, const std::string& client, Job job) {
  const FlowId flow = scheduler.open(client);
  scheduler.start(flow, std::move(job));
  return flow;
}

std::vector<Assignment> assign_all(Scheduler& scheduler) {
  std::vector<Assignment> assignments;
  while (auto assignment = scheduler.assign()) assignments.push_back(*assignment);
  return assignments;
}

/// The result is the request.
void finish(Scheduler& scheduler, const Assignment& task) { scheduler.finish(task.parcel.ticket, task.parcel.bytes); }

/// Does all the work there is, and counts the tasks.
int work_all(Scheduler& scheduler) {
  int count = 0;
  for (; const auto assignment = scheduler.assign(); ++count) finish(scheduler, *assignment);
  return count;
}

std::vector<std::string> take_all(Scheduler& scheduler, FlowId flow) {
  std::vector<std::string> results;
  while (const ResultBytes result = scheduler.take(flow)) results.push_back(*result);
  return results;
}

}  // namespace

class SchedulerTest : public QObject {
  Q_OBJECT

 private slots:
  void clients_take_turns_however_many_flows_they_have() {
    Scheduler scheduler({});
    for (const char* name : {"a", "b", "c"}) start_flow(scheduler, "greedy", job_of(name, 100));
    start_flow(scheduler, "modest", job_of("m", 100));
    std::map<char, int> counts;
    for (int i = 0; i < 60; ++i) {
      const Assignment task = scheduler.assign().value();
      ++counts[task.parcel.bytes.front()];
      finish(scheduler, task);
    }
    QVERIFY((counts == std::map<char, int>{{'a', 10}, {'b', 10}, {'c', 10}, {'m', 30}}));
  }

  void a_newcomer_gets_the_first_free_place() {
    Scheduler scheduler({.threads = {1, 1}});
    start_flow(scheduler, "reader", job_of("r", 1000));
    const auto running = assign_all(scheduler);
    start_flow(scheduler, "viewer", job_of("v", 1, {.affinity = running[0].worker}));
    finish(scheduler, running[0]);
    QCOMPARE(scheduler.assign().value().parcel.bytes, "v0");
  }

  void tasks_stay_at_home_while_workers_keep_up() {
    Scheduler scheduler({.threads = {1, 1, 1}});
    const auto home_of = [](std::int64_t i) { return static_cast<std::uint64_t>(i / 5 % 3); };
    start_flow(scheduler, "",
               {60, [&](std::int64_t i) { return Task{std::to_string(i), Lane::prompt, 1, home_of(i)}; }});
    int count = 0;
    for (auto round = assign_all(scheduler); !round.empty(); round = assign_all(scheduler)) {
      for (const Assignment& task : round) {
        QCOMPARE(static_cast<std::uint64_t>(task.worker), home_of(std::stoi(task.parcel.bytes)));
        finish(scheduler, task);
        ++count;
      }
    }
    QCOMPARE(count, 60);
  }

  void idle_workers_help_one_that_is_behind() {
    Scheduler scheduler({.threads = {1, 1, 1}});
    start_flow(scheduler, "", job_of("t", 10, {.affinity = 1}));
    std::vector<int> workers;
    for (const Assignment& task : assign_all(scheduler)) workers.push_back(task.worker);
    std::ranges::sort(workers);
    QCOMPARE(workers, (std::vector{0, 1, 1, 2}));
  }

  void later_tasks_move_only_with_their_whole_region() {
    Scheduler scheduler({.threads = {1, 1}});
    const auto region_of = [](std::int64_t i) { return static_cast<std::uint64_t>(i < 300 ? 0 : 2); };
    const FlowId flow =
        start_flow(scheduler, "", {400, [&](std::int64_t i) { return Task{std::to_string(i), {}, 1, region_of(i)}; }});
    while (!scheduler.done(flow)) {
      for (const Assignment& task : assign_all(scheduler)) {
        const int index = std::stoi(task.parcel.bytes);
        if (index >= 100) QCOMPARE(task.worker, index < 300 ? 0 : 1);
        finish(scheduler, task);
      }
      take_all(scheduler, flow);
    }
  }

  void nobody_helps_while_the_client_is_behind() {
    Scheduler scheduler({.threads = {1, 1}});
    const FlowId flow = start_flow(scheduler, "", job_of("t", 10));
    for (const Assignment& task : assign_all(scheduler)) finish(scheduler, task);
    QCOMPARE(assign_all(scheduler).size(), 2U);
    take_all(scheduler, flow);
    QCOMPARE(scheduler.assign().value().worker, 1);
  }

  void every_result_comes_once_and_after_its_parent() {
    std::mt19937 random(1);
    for (int trial = 0; trial < 200; ++trial) {
      std::vector<Task> tasks;
      tasks.reserve(80);
      for (int i = 0; i < 80; ++i) {
        tasks.push_back(
            {std::to_string(i), Lane::prompt, 1 + random() % 50, random(), static_cast<int>(random() % (i + 1)) - 1});
      }
      Scheduler scheduler({.threads = std::vector(1 + trial % 5, 1 + trial % 2), .ahead_bytes = 1 + random() % 400});
      const FlowId flow = start_flow(scheduler, "", {80, [&](std::int64_t i) { return tasks[i]; }});
      std::vector<Assignment> running;
      std::set<std::int64_t> delivered{-1};
      while (!scheduler.done(flow)) {
        std::ranges::copy(assign_all(scheduler), std::back_inserter(running));
        QVERIFY2(!running.empty(), "the flow is stuck");
        std::ranges::shuffle(running, random);
        finish(scheduler, running.back());
        running.pop_back();
        while (const auto result = scheduler.take(flow)) {
          QVERIFY(delivered.contains(tasks[std::stoi(*result)].after));
          QVERIFY(delivered.insert(std::stoi(*result)).second);
        }
      }
      QCOMPARE(delivered.size(), 81U);
    }
  }

  void a_new_job_drops_the_old_at_once() {
    Scheduler scheduler({});
    const FlowId flow = start_flow(scheduler, "", job_of("old", 100));
    const auto running = assign_all(scheduler);
    finish(scheduler, running[0]);
    scheduler.start(flow, job_of("new", 2));
    finish(scheduler, running[1]);
    QVERIFY(!scheduler.take(flow));
    for (const char* expected : {"new0", "new1"}) {
      const Assignment task = scheduler.assign().value();
      finish(scheduler, task);
      QCOMPARE(*scheduler.take(flow), expected);
    }
    QVERIFY(scheduler.done(flow) && !scheduler.assign());
  }

  void clients_that_stop_reading_hold_bounded_bytes_and_no_worker() {
    Scheduler scheduler({.ahead_bytes = 1000, .queue_bytes = 3000});
    const FlowId slow = start_flow(scheduler, "slow", job_of("s", 1'000'000'000));
    QCOMPARE(work_all(scheduler), 10);
    QCOMPARE(take_all(scheduler, slow).size(), 10U);
    QCOMPARE(work_all(scheduler), 10);
    int stuck = 1;
    for (; !scheduler.statistics().is_overfull; ++stuck) {
      start_flow(scheduler, "stuck", job_of(std::to_string(stuck) + "-", 1'000'000'000));
      QVERIFY(work_all(scheduler) > 0);
      QVERIFY(scheduler.statistics().pending_bytes <= 3000U + 100 * stuck);
    }
    QVERIFY(stuck > 30);

    const FlowId quick = start_flow(scheduler, "quick", job_of("q", 7));
    for (int i = 0; i < 7; ++i) QVERIFY(work_all(scheduler) == 1 && scheduler.take(quick));
    QVERIFY(scheduler.done(quick));
  }

  void identical_tasks_are_done_once() {
    Scheduler scheduler({});
    const FlowId first = start_flow(scheduler, "first", job_of("t", 4));
    const auto running = assign_all(scheduler);
    finish(scheduler, running[0]);
    // One of its tasks is finished, one is running, and two have not begun.
    const FlowId second = start_flow(scheduler, "second", job_of("t", 5));
    scheduler.close(first);
    finish(scheduler, running[1]);
    QCOMPARE(work_all(scheduler), 3);
    QCOMPARE(take_all(scheduler, second), (std::vector<std::string>{"t0", "t1", "t2", "t3", "t4"}));
    QCOMPARE(scheduler.statistics().shared_tasks, 4U);
    QCOMPARE(scheduler.statistics().pending_bytes, 0U);
  }

  void old_answers_are_not_shared() {
    Scheduler scheduler({});
    const Job now = job_of("now", 1, {.fresh = true});
    start_flow(scheduler, "a", now);
    start_flow(scheduler, "b", now);
    const auto running = assign_all(scheduler);
    QCOMPARE(running.size(), 1U);
    const FlowId late = start_flow(scheduler, "c", now);
    finish(scheduler, running[0]);
    QVERIFY(!scheduler.take(late));
    QCOMPARE(work_all(scheduler), 1);

    start_flow(scheduler, "stuck", job_of("t", 3));
    QCOMPARE(work_all(scheduler), 3);
    scheduler.stop_sharing_results();
    start_flow(scheduler, "later", job_of("t", 3));
    QCOMPARE(work_all(scheduler), 3);
  }

  void a_picture_is_assigned_while_reads_and_searches_fill_the_workers() {
    Scheduler scheduler({.threads = {1, 2}});
    start_flow(scheduler, "reader", job_of("r", 1000, {.lane = Lane::bulk}));
    start_flow(scheduler, "searcher", job_of("s", 1000, {.lane = Lane::lengthy}));
    QCOMPARE(assign_all(scheduler).size(), 6U);
    QVERIFY(scheduler.statistics().has_long_task);
    start_flow(scheduler, "viewer", job_of("v", 1));
    QCOMPARE(scheduler.assign().value().parcel.bytes, "v0");
  }

  void a_worker_does_a_picture_while_its_threads_are_held() {
    std::promise<void> release;
    const std::shared_future<void> released = release.get_future().share();
    std::atomic<int> held = 0;
    Queue<Parcel> results;
    const auto execute = [&](const std::string& request) {
      if (request == "held") {
        ++held;
        released.wait();
      }
      return request;
    };
    Worker worker(2, execute, [&](Parcel result) { results.push(std::move(result)); });
    for (const Lane lane : {Lane::bulk, Lane::bulk, Lane::bulk, Lane::lengthy}) worker.submit({0, lane, "held"});
    worker.submit({0, Lane::prompt, "picture"});
    const auto first = results.pop(std::chrono::minutes(1));
    while (held < 3) std::this_thread::yield();
    const int most_held = held;
    release.set_value();
    QCOMPARE(first.value().bytes, "picture");
    QCOMPARE(most_held, 3);
    for (int i = 0; i < 4; ++i) QVERIFY(results.pop(std::chrono::minutes(1)));
  }

  void a_pinned_task_waits_for_its_worker() {
    Scheduler scheduler({.threads = {1, 1}});
    start_flow(scheduler, "", job_of("p", 3, {.affinity = 1, .pinned = true}));
    const auto running = assign_all(scheduler);
    QVERIFY(running.size() == 2 && running[0].worker == 1 && running[1].worker == 1);
  }

  void watchers_share_a_look_that_began_after_they_came() {
    Watches watches(std::chrono::hours(1));
    std::uint64_t digest = 0;
    const Watches::Look look = [&](const SharedSteps&) { return std::make_shared<const StepList>(StepList{++digest}); };
    Watches::Watcher first(watches, "run.idx");
    Watches::Watcher second(watches, "./run.idx");
    IDX_VERIFY_ERROR(cancelled, "gone", first.next([](const SharedSteps&) -> SharedSteps {
      throw idx::Error(idx::ErrorCode::cancelled, "gone");
    }));
    QCOMPARE(second.next(look)->digest, 1U);
    QCOMPARE(first.next(look)->digest, 1U);
    Watches::Watcher late(watches, "run.idx");
    for (Watches::Watcher* watcher : {&late, &first, &second}) QCOMPARE(watcher->next(look)->digest, 2U);
  }

  void a_closed_flow_frees_its_workers() {
    Scheduler scheduler({});
    const FlowId flow = start_flow(scheduler, "gone", job_of("g", 100, {.lane = Lane::lengthy}));
    const auto running = assign_all(scheduler);
    QVERIFY(scheduler.statistics().has_long_task);
    scheduler.close(flow);
    QVERIFY(!scheduler.statistics().has_long_task);
    for (const Assignment& task : running) finish(scheduler, task);
    start_flow(scheduler, "next", job_of("n", 100, {.lane = Lane::lengthy}));
    QCOMPARE(assign_all(scheduler).size(), running.size());
  }

  void the_dispatcher_ends_waits() {
    Dispatcher dispatcher({}, [](const Assignment&) {});
    Flow flow(dispatcher, "");
    flow.start(job_of("never finished", 1));
    IDX_VERIFY_ERROR(cancelled, "has gone", flow.next([] { return true; }));
    dispatcher.stop();
    IDX_VERIFY_ERROR(unavailable, "stopping", flow.next([] { return false; }));
  }
};

QTEST_GUILESS_MAIN(SchedulerTest)
#include "scheduler_test.moc"
