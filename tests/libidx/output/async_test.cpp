// What asynchronous commits store and report. Gates in the storage hold the writing back, so what has happened by then
// does not depend on speed.

#include <cmath>
#include <fstream>

#include "async_scene.hpp"

using namespace idx;
using namespace idx::test;

namespace {

/// On the last rank alone.
void fail_step(Scene& scene, int step) {
  scene.storage->set_hook([name = "time00000000" + std::to_string(step),
                           last = scene.ranks->rank() == all - 1](const Operation& operation) {
    if (last && writes_blocks(operation) && operation.path.find(name) != std::string::npos)
      throw Error(ErrorCode::io, "the disk is full");
  });
}

Steps steps_of(const std::vector<CommitReport>& reports) {
  Steps steps;
  for (const CommitReport& report : reports) steps.push_back(report.published ? report.step : -1);
  return steps;
}

}  // namespace

class AsyncTest : public QObject {
  Q_OBJECT

 private slots:
  void commits_return_before_anything_is_written() {
    for (const int ranks : {1, all}) {
      IDX_VERIFY_NO_PROBLEM(in_async_scene(
          [](Scene& scene) {
            Gate gate(*scene.storage);
            Writer writer = scene.open();
            for (const int step : {0, 1, 2}) {
              const CommitReport report = scene.commit(writer, step);
              expect(report.step == step && !report.published, "a report that says that the commit goes on");
            }
            expect(writer.steps().empty(), "no step in the writer's list yet");
            scene.expect_steps({});
            gate.open();
            const std::vector<CommitReport> reports = writer.wait();
            expect(steps_of(reports) == Steps{0, 1, 2} && writer.steps().size() == 3, "the steps in order");
            for (const CommitReport& report : reports) {
              expect(report.seconds.blocked > 0 && report.seconds.blocked < report.seconds.total, "the times");
              scene.expect_values(report.step, report.step);
            }
            expect(writer.wait().empty(), "each report once");
            scene.expect_steps({0, 1, 2});
          },
          ranks));
    }
  }

  void a_step_is_published_only_when_all_ranks_have_written() {
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      const bool last = scene.ranks->rank() == all - 1;
      Gate gate(*scene.storage, [=](const Operation& operation) {
        return last && operation.kind == Operation::Kind::close && operation.path.ends_with(".bin");
      });
      scene.setup.options.blocks_per_file = 32;
      Writer writer = scene.open();
      scene.commit(writer, 0);
      for (int call = 0; call < 50; ++call) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        writer.begin_step(1);
      }
      scene.expect_steps({});
      gate.open();
      writer.close();
      scene.expect_steps({0});
    }));
  }

  void publishing_needs_a_collective_call_only_below_multiple() {
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      Steps told;
      scene.setup.on_commit = [&](const std::string& path, const CommitReport& report) {
        expect(std::this_thread::get_id() == main_thread && path == scene.path, "the caller's thread, and the path");
        scene.expect_values(report.step, report.step);
        told.push_back(report.step);
        throw std::runtime_error("no answer");
      };
      Writer writer = scene.open();
      scene.storage->reset_counts();
      scene.commit(writer, 7);
      if (all_behind()) {
        expect(eventually([&] { return scene.published() == Steps{7}; }), "the step, without another call");
      } else {
        expect(eventually([&] { return scene.storage->count(Operation::Kind::close).calls > 0; }), "writing behind");
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        scene.expect_steps({});
      }
      expect(told.empty(), "no callback between the writer's calls");
      const auto seen_by_begin_step = [&] {
        writer.begin_step(8);
        return writer.steps().size() == 1;
      };
      expect(eventually(seen_by_begin_step), "begin_step to bring the step in");
      expect(told == (scene.ranks->rank() == 0 ? Steps{7} : Steps{}), "one callback, on rank 0");
      expect(writer.close().at(0).warnings == std::vector<std::string>{"step 7: the commit callback failed: no answer"},
             "its failure as a warning on all ranks");
    }));
  }

  void a_full_budget_waits() {
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      // Room for two steps: of a rank's slab, or of the one aggregator's blocks.
      scene.setup.options.aggregators = 1;
      scene.setup.options.staging_limit = 2 * sizeof(float) * 32 * 32 * (all_behind() ? 16 : 64);
      Gate gate(*scene.storage);
      Writer writer = scene.open();
      scene.commit(writer, 0);
      scene.commit(writer, 1);
      gate.open_soon();
      scene.commit(writer, 2);
      expect(scene.on_any_rank(gate.is_open()), "the third commit to wait");
      for (int step = 3; step < 8; ++step) scene.commit(writer, step);
      expect(writer.close().size() == 8, "all reports");
      for (int step = scene.ranks->rank(); step < 8; step += all) scene.expect_values(step, step);
    }));
  }

  void a_step_may_be_larger_than_the_budget() {
    for (const std::uint64_t limit : {0, 20'000}) {
      IDX_VERIFY_NO_PROBLEM(in_async_scene([=](Scene& scene) {
        scene.setup.options.staging_limit = limit;
        Writer writer = scene.open();
        const CommitReport report = scene.commit(writer, 0);
        expect(report.published == all_behind(), "a commit that waits for the end, or for its last rounds");
        expect(report.warnings.size() == (all_behind() ? 1 : 0), "a warning if it waited for the end");
        scene.commit(writer, 1);
        expect(writer.close().size() == (all_behind() ? 0 : 2), "each report once");
        for (const int step : {0, 1}) scene.expect_values(step, step);
      }));
    }
  }

  void an_error_surfaces_on_every_rank_in_the_next_commit_wait_or_close() {
    const std::vector<std::pair<std::function<void(Scene&, Writer&)>, Steps>> calls{
        {[](Scene&, Writer& writer) { writer.wait(); }, {1, 3}},
        {[](Scene&, Writer& writer) { writer.close(); }, {1, 3}},
        {[](Scene&, Writer& writer) { writer.remove_steps(0, 9); }, {1, 3}},
        {[](Scene& scene, Writer& writer) {
           // It waits for the pending steps, and keeps their errors.
           writer.add_field({"g"});
           scene.commit(writer, 4);
         },
         {1, 3, 4}}};
    for (const auto& call : calls) {
      IDX_VERIFY_NO_PROBLEM(in_async_scene([&](Scene& scene) {
        Gate gate(*scene.storage);
        Writer writer = scene.open();
        for (const int step : {1, 2, 3}) scene.commit(writer, step);
        fail_step(scene, 2);
        gate.open();
        expect_error(ErrorCode::io, "step 2: the disk is full", [&] { call.first(scene, writer); });
        scene.expect_steps(call.second);
        expect(steps_of(writer.wait()) == call.second, "the error once, and the other steps' reports");
        writer.close();
        scene.expect_values(3, 3);
        scene.setup.existing = OnExisting::append;
        writer = scene.open();
      }));
    }
  }

  void a_run_that_only_commits_learns_of_errors() {
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      fail_step(scene, 0);
      Writer writer = scene.open();
      int step = 0;
      expect_error(ErrorCode::io, " itself is published", [&] {
        for (; step < 99; ++step) scene.commit(writer, step);
      });
      expect(std::ssize(writer.steps()) == step, "all steps but the first");
      scene.storage->set_hook({});
      scene.commit(writer, 0);
      writer.close();
      scene.expect_values(0, 0);
    }));
  }

  void mistakes_in_puts_belong_to_their_own_commit() {
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      Writer writer = scene.open();
      scene.commit(writer, 0);
      Step unknown = writer.begin_step(1);
      unknown.put(scene.ranks->rank() == 1 ? "g" : "f", scene.slab(), scene.values(1));
      expect_error(ErrorCode::invalid_argument, "step 1: field 'g'", [&] { unknown.commit(); });
      scene.expect_steps({0});
      Step failing = writer.begin_step(1);
      failing.put_from("f", scene.slab(), [&](const Lattice& /*samples*/, std::span<std::byte> bytes) {
        if (scene.ranks->rank() == 2) throw Error(ErrorCode::damaged, "the input is cut");
        std::ranges::fill(bytes, std::byte{});
      });
      expect_error(ErrorCode::damaged, "step 1: the input is cut", [&] { failing.commit(); });
      // Only planning finds a gap, and under MULTIPLE that runs behind.
      Step gap = writer.begin_step(1);
      if (scene.ranks->rank() != 0) gap.put("f", scene.slab(), scene.values(1));
      expect_error(ErrorCode::invalid_argument, "no rank put the box", [&] {
        gap.commit();
        writer.wait();
      });
      scene.commit(writer, 1);
      writer.close();
      scene.expect_steps({0, 1});
    }));
  }

  void owned_vectors_and_suppliers_need_nothing_after_the_commit() {
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      Gate gate(*scene.storage);
      Writer writer = scene.open();
      Step owning = writer.begin_step(0);
      Box lower = scene.slab();
      Box upper = lower;
      lower.hi[1] = upper.lo[1] = 5;
      std::vector<float> borrowed = Scene::values_in(lattice_in(lower), 0);
      owning.put("f", upper, Scene::values_in(lattice_in(upper), 0));
      owning.put("f", lower, borrowed);
      owning.put("f", Box{}, std::vector<float>{});
      owning.commit();
      std::ranges::fill(borrowed, -1.0F);
      bool committing = true;
      Step supplied = writer.begin_step(1);
      supplied.put_from("f", scene.slab(), [&](const Lattice& samples, std::span<std::byte> bytes) {
        expect(std::this_thread::get_id() == main_thread && committing, "calls inside commit");
        const std::vector<float> values = Scene::values_in(samples, 1);
        std::ranges::copy(std::as_bytes(std::span(values)), bytes.begin());
      });
      supplied.commit();
      committing = false;
      gate.open();
      writer.close();
      for (const int step : {0, 1}) scene.expect_values(step, step);
    }));
  }

  void an_owned_vector_is_not_copied() {
    if (!all_behind()) return;
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      Writer writer = scene.open();
      Gate gate(*scene.storage,
                [](const Operation& operation) { return operation.kind == Operation::Kind::make_directory; });
      std::vector<float> values = scene.values(0);
      float* const samples = values.data();
      Step step = writer.begin_step(0);
      step.put("f", scene.slab(), std::move(values));
      step.commit();
      std::ranges::copy(scene.values(4), samples);
      scene.on_first_rank([&] { gate.open(); });
      gate.open();
      writer.close();
      scene.expect_values(0, 4);
    }));
  }

  void pending_steps_can_be_overwritten_and_removed_and_gain_fields() {
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      Gate gate(*scene.storage);
      Writer writer = scene.open();
      scene.commit(writer, 0);
      scene.commit(writer, 0, 5);
      writer.add_field({"f"});
      gate.open_soon();
      expect_error(ErrorCode::already_exists, "has step 0 already", [&] { writer.begin_step(0); });
      scene.on_first_rank([&] { scene.expect_values(0, 5); });
      scene.commit(writer, 1);
      writer.add_field({"g"});
      Step step = writer.begin_step(2);
      step.put("g", scene.slab(), scene.values(2));
      step.put("f", scene.slab(), scene.values(2));
      step.commit();
      scene.commit(writer, 3);
      expect(writer.remove_steps(1, 3, 2) == Steps{1, 3}, "a pending step to be removed");
      Step late = writer.begin_step(4);
      expect(steps_of(writer.close()) == Steps{0, 0, 1, 2, 3}, "all reports");
      expect_error(ErrorCode::invalid_argument, "has been closed", [&] { late.commit(); });
      scene.expect_steps({0, 2});
      scene.expect_values(2, 2);
    }));
  }

  void the_file_can_switch_it_between_steps() {
    IDX_VERIFY_NO_PROBLEM(in_scene(all, [](Scene& scene) {
      write_config(scene, "async = true\n");
      Writer writer = scene.open();
      expect(!scene.commit(writer, 0).published, "an asynchronous commit");
      write_config(scene, "async = true\naggregators = 1\nstaging_limit = '1MiB'\nlog = '" + scene.root + "log'\n");
      expect(!scene.commit(writer, 1).published, "another");
      write_config(scene, "async = false\n");
      expect(scene.commit(writer, 2).published && writer.steps().size() == 3, "a synchronous one");
      const std::vector<CommitReport> reports = writer.close();
      expect(reports.size() == 2 && reports[0].aggregators == all && reports[1].aggregators == 1,
             "each step's options");
      std::ifstream log(scene.root + "log");
      expect(std::count(std::istreambuf_iterator(log), {}, '\n') == 1, "a line for the one step that had a log");
      scene.expect_steps({0, 1, 2});
    }));
  }

  void every_mode_stores_the_same() {
    IDX_VERIFY_NO_PROBLEM(same_in_every_mode(all, [](Scene& scene) {
      scene.setup.options.async = true;
      return [gate = std::make_shared<Gate>(*scene.storage)] { gate->open(); };
    }));
  }

  void the_logged_speed_leaves_out_the_waiting() {
    IDX_VERIFY_NO_PROBLEM(in_async_scene([](Scene& scene) {
      scene.setup.options.log = scene.root + "log";
      Gate gate(*scene.storage);
      Writer writer = scene.open();
      for (const int step : {0, 1}) scene.commit(writer, step);
      gate.open_soon();
      const CommitReport report = writer.close().at(1);
      std::ifstream log(scene.setup.options.log);
      const std::string text(std::istreambuf_iterator<char>(log), {});
      const std::string key = "\"bytes_per_second\":";
      const double seconds =
          static_cast<double>(report.sample_bytes) / std::stod(text.substr(text.rfind(key) + key.size()));
      const CommitTimes& times = report.seconds;
      const double phases =
          times.plan + times.restructure + times.exchange + times.encode + times.write + times.merge + times.publish;
      expect(std::abs(seconds - std::min(phases, times.total)) < 1e-6, "the time of the phases");
    }));
  }
};

int main(int argc, char** argv) {
  start_mpi(argc, argv);
  AsyncTest test;
  const int failures = QTest::qExec(&test, argc, argv);
  MPI_Finalize();
  return failures;
}

#include "async_test.moc"
