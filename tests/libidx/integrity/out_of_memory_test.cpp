// Memory that runs out on one rank among several. Each of its large allocations fails in turn.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <new>

#include "history.hpp"
#include "idx/parallel_read.hpp"
#include "support/dice.hpp"
#include "support/ranks.hpp"

using namespace idx;
using namespace idx::test;

namespace {

constexpr std::size_t large_bytes = std::size_t{64} << 10;
/// How many large allocations succeed before one fails. Negative once it has, or if none is to.
std::atomic<std::int64_t> allocations_left = -1;

void* allocate(std::size_t size, std::size_t alignment = alignof(std::max_align_t)) noexcept {
  if (size >= large_bytes && allocations_left-- == 0) return nullptr;
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, std::max<std::size_t>(size, 1)) == 0 ? memory : nullptr;
}

}  // namespace

// gcc takes the calls of free for mistakes if it inlines them.
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return allocate(size); }
void* operator new(std::size_t size) {
  if (void* memory = allocate(size)) return memory;
  throw std::bad_alloc();
}
#ifdef __linux__
extern "C" void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept { return allocate(size, alignment); }
#endif

namespace {

using Ranks = std::shared_ptr<Communicator>;

constexpr int rank_count = 3;
/// The ranks' slabs end inside zfp's chunks, so they also lend each other large layers.
constexpr Index3 size{120, 100, 15};

std::vector<float> values_in(const Box& box, std::int64_t step) {
  std::vector<float> values;
  for (auto z = box.lo[2]; z < box.hi[2]; ++z) values.insert(values.end(), size[0] * size[1], float(z + 100 * step));
  return values;
}

/// Collective. Runs `work` again and again, with one more of the victim's allocations succeeding each time, until none
/// fails. Returns how many did.
std::int64_t fail_each_allocation(Communicator& ranks, int victim, const std::function<void()>& work) {
  for (std::int64_t succeeding = 0;; ++succeeding) {
    const bool is_victim = ranks.rank() == victim;
    allocations_left = is_victim ? succeeding : -1;
    const auto error = error_of(work);
    const bool struck = ranks.minimum(allocations_left.exchange(-1) < 0 && is_victim ? 0 : 1) == 0;
    const std::string outcome = error ? error->what() : "no error";
    all_or_none(ranks, [&] {
      require(struck ? outcome.find("out of memory") != std::string::npos : !error,
              "allocation " + std::to_string(succeeding) + " of rank " + std::to_string(victim) + ": " + outcome);
    });
    if (!struck) return succeeding;
  }
}

/// Collective. Writes step `victim`, and reads it back in other slabs.
void write_and_restart(const std::string& path, const std::string& settings, int victim, const Ranks& ranks) {
  WriterSetup setup = small_setup("bits_per_block=15 " + settings);
  setup.size = size;
  Writer writer(path, setup, ranks);
  const Box own = box_of(ranks->rank(), {1, 1, rank_count}, size);
  const std::vector<float> values = values_in(own, victim);
  const std::int64_t failed_writes = fail_each_allocation(*ranks, victim, [&] {
    require(std::ssize(writer.steps()) == victim, "a commit that failed left its step");
    Step step = writer.begin_step(victim);
    step.put("u", own, values);
    step.commit();
    writer.wait();
  });

  const Box other = box_of(rank_count - 1 - ranks->rank(), {1, 1, rank_count}, size);
  std::vector<float> found(other.volume());
  const ParallelReader reader(path, ranks);
  const std::int64_t failed_reads = fail_each_allocation(*ranks, victim, [&] {
    ParallelRead read = reader.begin_read(victim, {.allow_lossy = true});
    read.get("u", other, found);
    read.perform();
  });
  all_or_none(*ranks, [&] {
    require(failed_writes > 0 && failed_reads > 0, "the rank had nothing to fail");
    require(
        std::ranges::equal(found, values_in(other, victim), [](float a, float b) { return std::abs(a - b) < 0.01; }),
        "the step has other values");
    if (ranks->rank() == 0) check_tidy(path);
  });
}

}  // namespace

class OutOfMemoryTest : public QObject {
  Q_OBJECT

 private slots:
  void a_write_or_a_restart_fails_on_all_ranks_and_can_be_repeated_data() {
    QTest::addColumn<QString>("settings");
    for (const char* settings : {"codec=none", "codec=lz4 layout=hz", "restructure=default", "partitions=2",
                                 "codec=zfp:tolerance=0.001", "codec=zfp:rate=24 bits_per_block=9"}) {
      QTest::newRow(settings) << settings;
    }
  }

  void a_write_or_a_restart_fails_on_all_ranks_and_can_be_repeated() {
    QFETCH(QString, settings);
    const SharedDirectory directory;
    IDX_VERIFY_NO_PROBLEM(on_ranks(rank_count, [&](const Ranks& ranks) {
      for (int victim = 0; victim < rank_count; ++victim)
        write_and_restart(directory / "run.idx", settings.toStdString(), victim, ranks);
      return "";
    }));
  }

  void so_does_a_rank_that_has_no_room_for_a_message() {
    IDX_VERIFY_NO_PROBLEM(on_ranks(rank_count, [&](const Ranks& ranks) {
      const Bytes own(large_bytes, static_cast<std::byte>(ranks->rank()));
      const std::map<int, Bytes> for_rank_1{{1, own}};
      Bytes of_rank_0 = ranks->rank() == 0 ? own : Bytes();
      std::vector<Bytes> of_all;
      int delivered = 0;
      const auto count = [&](const Bytes& bytes) { delivered += bytes.size() == large_bytes ? 1 : 0; };
      const std::int64_t fewest =
          std::min({fail_each_allocation(*ranks, 1, [&] { ranks->broadcast(of_rank_0, 0); }),
                    fail_each_allocation(*ranks, 1, [&] { of_all = ranks->all_gather(own); }),
                    fail_each_allocation(*ranks, 1, [&] { ranks->deliver(for_rank_1, count); })});
      require(fewest > 0, "a call had nothing to fail");
      require(of_rank_0 == Bytes(large_bytes) && of_all.at(ranks->rank()) == own, "other bytes have come");
      return delivered == (ranks->rank() == 1 ? rank_count : 0) ? "" : "a message came twice, or not at all";
    }));
  }
};

int main(int argc, char** argv) { return run_on_all_ranks<OutOfMemoryTest>(argc, argv); }
#include "out_of_memory_test.moc"
