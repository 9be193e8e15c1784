// Whatever goes wrong on one rank of a parallel read, all ranks get the same error or the same report.

#include <algorithm>
#include <filesystem>

#include "arrays.hpp"
#include "support/checks.hpp"
#include "support/datasets.hpp"
#include "support/dice.hpp"
#include "support/faulty_storage.hpp"
#include "support/ranks.hpp"

using namespace idx;
using namespace idx::test;

namespace {

using Ranks = std::shared_ptr<Communicator>;

constexpr Index3 grid{32, 32, 32};
/// Two blocks fill a round.
constexpr std::uint64_t small_limit = 3 * 2 * 1024 * 4;

WriterSetup setup() {
  return {.size = grid, .fields = {{"u"}}, .existing = OnExisting::append, .options = {.bits_per_block = 10}};
}

Lattice slab(const Ranks& ranks) { return lattice_in(box_of(ranks->rank(), {1, 1, ranks->size()}, grid)); }

/// Collective.
std::string difference(const Ranks& ranks, const std::string& text) {
  const std::vector<Bytes> all = ranks->all_gather(std::as_bytes(std::span(text)));
  return std::ranges::count(all, all[0]) == ranks->size() ? "" : "the ranks differ; one has: " + text;
}

/// Collective. Empty if `work` throws the same fitting error on all ranks.
std::string fails(const Ranks& ranks, ErrorCode code, const std::string& text, const std::function<void()>& work) {
  const auto error = error_of(work);
  return difference(ranks, error ? error->what() : "") + mismatch(error, code, text);
}

ReadReport read_array(const ParallelReader& reader, Array& array, const ReadSetup& how = {}) {
  ParallelRead read = reader.begin_read(0, how);
  array.ask(read);
  return read.perform();
}

}  // namespace

class ParallelReadErrorsTest : public QObject {
  Q_OBJECT

  std::optional<SharedDirectory> directory_;
  std::string path_;
  Generation generation_ = 0;

  /// Rank 1 alone makes the mistake. The reader must still work afterwards.
  std::string mistake(ErrorCode code, const std::string& text, const std::function<void(ParallelRead&)>& make) {
    return on_ranks(3, [&](const Ranks& ranks) {
      const ParallelReader reader(path_, ranks);
      Array array({"u"}, slab(ranks));
      ParallelRead read = reader.begin_read(0);
      array.ask(read);
      if (ranks->rank() == 1) make(read);
      const std::string problem = fails(ranks, code, text, [&] { read.perform(); });
      read_array(reader, array);
      return problem + array.problem();
    });
  }

  /// Flips a bit of the stored sample 1,1,1, which is the only one with this value.
  void damage_one_block() {
    if (world_rank() != 0) return meet();
    constexpr float marker = 12345.678F;
    write_step(path_, setup(), 0,
               [](const Index3& at, int) { return at == Index3{1, 1, 1} ? marker : scrambled(at, 0); });
    const auto pattern = std::as_bytes(std::span(&marker, 1));
    for (const auto& entry : std::filesystem::recursive_directory_iterator(*directory_ / "run")) {
      if (entry.path().extension() != ".bin") continue;
      const auto file = posix_storage()->open(entry.path(), FileMode::update);
      Bytes bytes(file->size());
      file->read(0, bytes);
      const auto found = std::ranges::search(bytes, pattern);
      if (found.empty()) continue;
      found[0] ^= std::byte{1};
      file->write(0, bytes);
    }
    meet();
  }

 private slots:
  void init() {
    path_ = directory_.emplace() / "run.idx";
    const Ranks ranks = mpi_communicator(MPI_COMM_WORLD);
    generation_ = write_scrambled(path_, setup(), slab(ranks).bounds(), ranks).generation;
  }

  void cleanup() {
    meet();
    directory_.reset();
  }

  void one_ranks_mistake_reaches_all() {
    using enum ErrorCode;
    std::vector<float> floats(8);
    std::vector<double> doubles(8);
    const Box box{{}, {2, 2, 2}};
    IDX_VERIFY_NO_PROBLEM(mistake(not_found, "rank 1: there is no field 'w'; choose one of 'u'",
                                  [&](ParallelRead& read) { read.get("w", box, floats); }));
    IDX_VERIFY_NO_PROBLEM(mistake(invalid_argument, "box 0,0,0,2,2,2 of rank 1: its values are float64",
                                  [&](ParallelRead& read) { read.get("u", box, doubles); }));
    IDX_VERIFY_NO_PROBLEM(mistake(invalid_argument, "its buffer has 8 values, but 4,4,4 samples",
                                  [&](ParallelRead& read) { read.get("u", box, floats, with_ghosts(1)); }));
    IDX_VERIFY_NO_PROBLEM(mistake(invalid_argument, "reaches outside the data",
                                  [&](ParallelRead& read) { read.get("u", {{31, 0, 0}, {33, 2, 2}}, floats); }));
    IDX_VERIFY_NO_PROBLEM(
        mistake(invalid_argument, "reversed", [&](ParallelRead& read) { read.get("u", {box.hi, box.lo}, floats); }));
    IDX_VERIFY_NO_PROBLEM(mistake(invalid_argument, "must be positive", [&](ParallelRead& read) {
      read.get_samples("u", {{}, {0, 1, 1}, {2, 2, 2}}, floats);
    }));
  }

  void ranks_must_agree() {
    IDX_VERIFY_NO_PROBLEM(on_ranks(3, [&](const Ranks& ranks) {
      using enum ErrorCode;
      const bool odd = ranks->rank() == 2;
      const ParallelReader reader(path_, ranks);
      Array array({"u"}, slab(ranks));
      std::string problem = fails(ranks, invalid_argument, "rank 2 disagrees with rank 0 about the step",
                                  [&] { reader.begin_read(odd ? 1 : 0).perform(); });
      problem += fails(ranks, invalid_argument, "about the read's setup",
                       [&] { read_array(reader, array, {.missing = odd ? OnMissing::fill : OnMissing::error}); });
      problem += fails(ranks, invalid_argument, "about the dataset's path",
                       [&] { const ParallelReader other(odd ? "other.idx" : path_, ranks); });
      problem += fails(ranks, not_found, "there is no step 7", [&] { reader.begin_read(7).perform(); });
      problem += fails(ranks, invalid_argument, "give at least 12288",
                       [&] { read_array(reader, array, {.memory_limit = 100}); });
      ParallelRead nothing = reader.begin_read(0);
      if (nothing.perform().stored_bytes != 0) problem += "an empty read fetched blocks";
      return problem + fails(ranks, invalid_argument, "has been performed", [&] { nothing.perform(); });
    }));
  }

  void any_failing_operation_reaches_all() {
    IDX_VERIFY_NO_PROBLEM(on_ranks(2, [&](const Ranks& ranks) {
      for (std::int64_t after = 0;; ++after) {
        const auto storage = std::make_shared<FaultyStorage>();
        Failure failure{.after = after, .lasting = true};
        if (ranks->rank() == 1) storage->set_hook(std::ref(failure));
        Array array({"u"}, slab(ranks));
        const auto error = error_of([&] {
          read_array(ParallelReader(path_, ranks, {.storage = storage}), array, {.memory_limit = small_limit});
        });
        const bool struck = ranks->minimum(failure.struck.empty() ? 1 : 0) == 0;
        if (!struck) return error || after < 20 ? std::string("the faults ended early") : array.problem();
        const std::string problem = difference(ranks, error ? error->what() : "") + mismatch(error, ErrorCode::io, "");
        if (ranks->minimum(problem.empty() ? 1 : 0) == 0) return "after " + std::to_string(after) + ": " + problem;
      }
    }));
  }

  void damage_is_an_error_or_is_filled() {
    damage_one_block();
    IDX_VERIFY_NO_PROBLEM(on_ranks(3, [&](const Ranks& ranks) {
      const ParallelReader reader(path_, ranks);
      Bytes values(slab(ranks).volume() * 4);
      reader.dataset().read({.field = "u", .samples = slab(ranks), .damaged = OnDamage::fill}, values);
      Array array({"u"}, slab(ranks), {}, values);
      std::string problem = fails(ranks, ErrorCode::damaged, "is damaged", [&] { read_array(reader, array); });
      const ReadReport report = read_array(reader, array, {.damaged = OnDamage::fill});
      if (report.damaged_samples != 1024 || report.warnings.size() != 1) problem += "the report is wrong";
      problem += difference(ranks, report.warnings.empty() ? "" : report.warnings[0]) + array.problem();

      // The damaged block lies between these, and is none of their business.
      Array beside({"u"}, ranks->rank() == 0 ? lattice_in({{16, 0, 0}, grid}) : lattice_in({{0, 16, 0}, grid}));
      read_array(reader, beside);
      return problem + beside.problem();
    }));
  }

  void a_field_that_was_never_written_is_an_error_or_is_filled() {
    IDX_VERIFY_NO_PROBLEM(on_ranks(3, [&](const Ranks& ranks) {
      Writer writer(path_, setup(), ranks);
      writer.add_field({"late"});
      Step step = writer.begin_step(1);
      step.put("late", slab(ranks).bounds(), std::vector<float>(slab(ranks).volume(), 1));
      step.commit();

      const ParallelReader reader(path_, ranks);
      Array array({"late"}, slab(ranks), {}, Bytes(slab(ranks).volume() * 4));
      std::string problem = fails(ranks, ErrorCode::never_written, "'late'", [&] { read_array(reader, array); });
      const ReadReport report = read_array(reader, array, {.missing = OnMissing::fill});
      if (report.filled_samples != 32 * 32 * 32 || report.warnings.size() != 1) problem += "the report is wrong";
      return problem + array.problem();
    }));
  }

  void all_ranks_read_one_generation() {
    IDX_VERIFY_NO_PROBLEM(on_ranks(3, [&](const Ranks& ranks) {
      const auto storage = std::make_shared<FaultyStorage>();
      const ParallelReader reader(path_, ranks, {.storage = storage});
      Array array({"u"}, slab(ranks));
      std::string problem = read_array(reader, array).generation == generation_ ? "" : "the generation is wrong";

      int opened = 0;
      storage->set_hook([&](const Operation& operation) {
        if (ranks->rank() == 1 && operation.kind == Operation::Kind::open && operation.path.ends_with(".bin") &&
            ++opened == 2)
          write_step(path_, setup(), 0, scrambled);
      });
      problem +=
          fails(ranks, ErrorCode::stale, "replaced", [&] { read_array(reader, array, {.memory_limit = small_limit}); });
      problem +=
          fails(ranks, ErrorCode::stale, "replaced", [&] { read_array(reader, array, {.generation = generation_}); });
      if (read_array(reader, array).generation == generation_) problem += "the new generation is not read";
      return problem + array.problem();
    }));
  }
};

int main(int argc, char** argv) { return run_on_all_ranks<ParallelReadErrorsTest>(argc, argv); }
#include "parallel_read_errors_test.moc"
