// The lossy codecs on real MPI ranks. Chunks must read exactly as the bare zfp library leaves the whole array.

#include <zfp.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "idx/dataset.hpp"
#include "idx/parallel_read.hpp"
#include "support/checks.hpp"
#include "support/cut_up.hpp"
#include "support/datasets.hpp"
#include "support/dice.hpp"
#include "support/ranks.hpp"

using namespace idx;
using namespace idx::test;

namespace {

using Ranks = std::shared_ptr<Communicator>;
constexpr int all_ranks = 4;

void require(bool condition, const std::string& problem) {
  if (!condition) throw Error(ErrorCode::internal, problem);
}

double waves(const Index3& at, int component) {
  const auto [x, y, z] = std::array{double(at[0]), double(at[1]), double(at[2])};
  return 100 * std::sin(0.11 * x + component) * std::cos(0.07 * y) + 0.5 * z + std::sin(x * y + z);
}

/// Waves, with what zfp cannot hold in one corner.
double awkward(const Index3& at, int component) {
  constexpr std::array odd{std::numeric_limits<double>::quiet_NaN(), -std::numeric_limits<double>::infinity(), 9.97e36,
                           3.4e38, 1e-42};
  const auto pick = static_cast<std::size_t>(at[0] * 7 + at[1] * 13 + at[2] * 29 + component) % 41;
  return at[0] < 9 && at[1] < 12 && pick < odd.size() ? odd[pick] : waves(at, component);
}

struct Case {
  int ranks = 1;
  int patches = 1;
  unsigned seed = 1;
  WriterSetup setup{};
};

Case draw(unsigned seed) {
  Dice dice(seed);
  Case drawn{static_cast<int>(dice.between(1, all_ranks)), static_cast<int>(dice.between(1, 14)), seed};
  WriterSetup& setup = drawn.setup;
  setup.size = dice.triple(1, 44);
  if (seed % 5 == 0) setup.size[dice.between(0, 2)] = dice.between(1, 2);
  setup.fields = {{"a", dice.coin() ? ScalarType::float32 : ScalarType::float64},
                  {"b", dice.coin() ? ScalarType::float32 : ScalarType::float64, static_cast<int>(dice.between(1, 3))}};
  Options& options = setup.options;
  options.sync = options.merge = false;
  options.bits_per_block = static_cast<int>(dice.between(5, 11));
  options.blocks_per_file = std::int64_t{1} << dice.between(0, 4);
  options.partitions = std::int64_t{1} << dice.between(0, 3);
  options.index = static_cast<PartitionIndex>(dice.between(0, 2));
  options.restructure = static_cast<Restructure>(dice.between(0, 2));
  options.aggregators = static_cast<int>(dice.between(0, 3));
  options.layout = dice.between(0, 3) == 0 ? BlockLayout::hz : BlockLayout::row_major;
  if (dice.coin()) options.bits = dice.bits(setup.size).text();
  options.threads = static_cast<int>(dice.between(1, 3));
  return drawn;
}

/// Each field is cut up in its own way, and the patches have ghost cells.
CommitReport commit(Writer& writer, std::int64_t number, const Case& drawn, const Formula& formula, int rank) {
  Step step = writer.begin_step(number);
  std::vector<Bytes> memory;
  Dice dice(drawn.seed);
  for (const Field& field : drawn.setup.fields) {
    for (const Box& box : cut_up(drawn.setup.size, drawn.patches, dice)) {
      if (dice.between(0, drawn.ranks - 1) != rank) continue;
      const Lattice with_ghosts{.first = box.lo, .count = {box.size()[0] + 1, box.size()[1] + 2, box.size()[2]}};
      memory.push_back(evaluate(field, with_ghosts, [&](const Index3& at, int component) {
        return box.contains(at) ? formula(at, component) : std::nan("");
      }));
      step.put_bytes(field.name, box, field.type, memory.back(), {.ghosts_above = {1, 2, 0}});
    }
  }
  return step.commit();
}

Bytes read(Dataset& dataset, const ReadRequest& request) {
  Bytes values(result_bytes(dataset.describe(), request));
  dataset.read(request, values);
  return values;
}

Bytes select(const Field& field, const Bytes& whole, const Index3& size, const Lattice& samples) {
  return evaluate(field, samples, [&](const Index3& at, int component) {
    return value_of(field, &whole[((at[2] * size[1] + at[1]) * size[0] + at[0]) * field.sample_bytes()], component);
  });
}

/// Infinite unless what is not finite stays as it is.
double largest_error(const Field& field, const Bytes& given, const Bytes& got) {
  const Field one{"", field.type};
  double largest = 0;
  for (std::size_t at = 0; at < given.size(); at += one.sample_bytes()) {
    if (std::memcmp(&given[at], &got[at], one.sample_bytes()) == 0) continue;
    const double error = std::abs(value_of(one, &given[at]) - value_of(one, &got[at]));
    largest = std::isnan(error) ? HUGE_VAL : std::max(largest, error);
  }
  return largest;
}

Bytes through_bare_zfp(const Field& field, Bytes values, const Index3& size, double rate) {
  const zfp_type type = field.type == ScalarType::float32 ? zfp_type_float : zfp_type_double;
  for (int component = 0; component < field.components; ++component) {
    zfp_field* array = zfp_field_3d(&values[component * size_of(field.type)], type, size[0], size[1], size[2]);
    zfp_field_set_stride_3d(array, field.components, field.components * size[0], field.components * size[0] * size[1]);
    zfp_stream* zfp = zfp_stream_open(nullptr);
    zfp_stream_set_rate(zfp, rate, type, 3, zfp_false);
    Bytes stream(zfp_stream_maximum_size(zfp, array));
    bitstream* bits = stream_open(stream.data(), stream.size());
    zfp_stream_set_bit_stream(zfp, bits);
    zfp_compress(zfp, array);
    zfp_stream_rewind(zfp);
    zfp_decompress(zfp, array);
    stream_close(bits);
    zfp_stream_close(zfp);
    zfp_field_free(array);
  }
  return values;
}

void check_ranges(Dataset& dataset, std::int64_t step, const Field& field, const Bytes& got) {
  const FieldSummary summary = dataset.describe_step(step, field.name).fields.at(0);
  for (int component = value_or_magnitude; component < field.components; ++component) {
    Totals expected;
    double largest = -HUGE_VAL;
    double sum_of_sizes = 0;
    for (std::size_t at = 0; at < got.size(); at += field.sample_bytes()) {
      const double value = value_of(field, &got[at], component);
      largest = std::fmax(largest, value);
      expected.nans += std::isnan(value) ? 1 : 0;
      if (!std::isfinite(value)) continue;
      expected.range.include({value, value});
      expected.sum += value;
      sum_of_sizes += std::abs(value);
    }
    const Totals& found = component < 0 ? summary.value_or_magnitude : summary.components[component];
    require(!summary.estimated && found.range == expected.range && found.nans == expected.nans &&
                std::abs(found.sum - expected.sum) <= 1e-9 * sum_of_sizes,
            "the totals are not those of what is read");
    const FindResult result = dataset.find({.field = field.name, .step = step, .component = component});
    require(result.matches.empty() ? expected.range.empty() : std::get<double>(result.matches[0].value) == largest,
            "find misses the largest value");
  }
}

/// Checks what holds for any codec, and returns all samples.
Bytes check_field(Dataset& dataset, std::int64_t step, const Field& field, const Case& drawn, const Formula& formula,
                  const CommitReport& report) {
  const Box box{{}, drawn.setup.size};
  Bytes got = read(dataset, {field.name, step, lattice_in(box)});
  const double error = largest_error(field, evaluate(field, lattice_in(box), formula), got);
  require(error == report.largest_errors.at(field.name), "the commit reported another error");
  require(error == dataset.describe_step(step, field.name).fields.at(0).error, "the step records another error");
  check_ranges(dataset, step, field, got);
  Dice dice(drawn.seed);
  const Template bits = dataset.describe().bits;
  for (int i = 0; i < 4; ++i) {
    const auto level = static_cast<int>(dice.between(0, bits.finest_level()));
    const Lattice samples = i % 2 == 0 ? dice.lattice(box) : lattice_in(box, bits.stride(level));
    const Bytes expected = select(field, got, box.hi, samples);
    require(largest_error(field, expected, read(dataset, {field.name, step, samples})) == 0, "a lattice differs");
  }
  View view{.field = field.name, .step = step};
  if (dice.coin()) view.slice = AxisSlice{2, dice.between(0, box.hi[2] - 1)};
  view.camera = default_camera(dataset.describe(), view.slice, 1);
  const ViewPlan plan = dataset.plan(view);
  require(!plan.bricks.empty() && !plan.held_by_budget, "the view is not final");
  for (const PlannedBrick& brick : plan.bricks) {
    const Bytes data = dataset.read_brick(field.name, step, plan.generation, brick.samples).data;
    require(largest_error(field, select(field, got, box.hi, brick.samples), data) == 0, "a brick differs");
  }
  return got;
}

using CheckValues = std::function<void(Dataset&, const Field&, const Bytes& got)>;

/// Writes two steps with one plan, and checks the second before and after a merge.
std::string write_and_check(const std::string& path, const Case& drawn, const Formula& formula,
                            const CheckValues& check_values) {
  const std::string problem = on_ranks(drawn.ranks, [&](const Ranks& ranks) {
    CommitReport report;
    {
      Writer writer(path, drawn.setup, ranks);
      commit(writer, 0, drawn, [](const Index3&, int) { return 1.0; }, ranks->rank());
      report = commit(writer, 1, drawn, formula, ranks->rank());
    }
    if (ranks->rank() != 0) return "";
    Dataset dataset(path, {.threads = 1 + static_cast<int>(drawn.seed % 2)});
    std::vector<Bytes> before;
    for (const Field& field : drawn.setup.fields) {
      before.push_back(check_field(dataset, 1, field, drawn, formula, report));
      check_values(dataset, field, before.back());
    }
    require(dataset.verify(*single_process()).damage.empty(), "verify finds damage");
    if (merge_steps(path, *single_process()).empty()) return "";
    for (std::size_t i = 0; i < before.size(); ++i) {
      require(check_field(dataset, 1, drawn.setup.fields[i], drawn, formula, report) == before[i],
              "the merge changed values");
    }
    require(dataset.verify(*single_process()).damage.empty(), "verify finds damage after the merge");
    return "";
  });
  return problem.empty() ? "" : "seed " + std::to_string(drawn.seed) + ": " + problem;
}

WriterSetup small_setup(std::initializer_list<const char*> settings) {
  WriterSetup setup{
      .size = {30, 20, 18}, .fields = {{"a"}}, .existing = OnExisting::append, .options = {.sync = false}};
  for (const char* setting : settings) setup.options.set(setting);
  return setup;
}

}  // namespace

class ZfpTest : public QObject {
  Q_OBJECT

  SharedDirectory directory_;

  std::string own_path(const std::string& name) const {
    return directory_ / (name + std::to_string(world_rank()) + ".idx");
  }

 private slots:
  void tolerance_holds_for_any_layout_and_values() {
    for (unsigned seed = 1; seed <= 30; ++seed) {
      Case drawn = draw(seed);
      const std::array<double, 2> tolerances{std::pow(10.0, -static_cast<int>(seed % 8)), 0.3};
      drawn.setup.options.codec = Codec::zfp_tolerance;
      drawn.setup.options.tolerance = tolerances[0];
      drawn.setup.options.set("codec.b=zfp:tolerance=0.3");
      const Formula formula = seed % 3 == 0 ? awkward : waves;
      const auto check = [&](Dataset&, const Field& field, const Bytes& got) {
        const Bytes given = evaluate(field, lattice_in({{}, drawn.setup.size}), formula);
        require(largest_error(field, given, got) <= tolerances[field.name == "b" ? 1 : 0], "the bound is broken");
      };
      IDX_VERIFY_NO_PROBLEM(write_and_check(directory_ / ("t" + std::to_string(seed) + ".idx"), drawn, formula, check));
    }
  }

  void chunks_equal_the_bare_library_at_each_rate() {
    for (unsigned seed = 101; seed <= 135; ++seed) {
      Case drawn = draw(seed);
      Options& options = drawn.setup.options;
      options.codec = Codec::zfp_rate;
      options.rate = std::array{0.25, 1.0, 2.375, 8.0, 16.0, 32.0}[seed % 6];
      // Only a part of a rank's chunks then fits its buffer.
      if (seed % 2 == 0) options.memory_limit = static_cast<std::uint64_t>(options.rate * 8 * 3 * 6) << 9;
      const auto check = [&](Dataset& dataset, const Field& field, const Bytes& got) {
        const Lattice all = lattice_in({{}, drawn.setup.size});
        const Bytes given = evaluate(field, all, waves);
        require(dataset.describe().rate == options.rate, "the description has another rate");
        require(got == through_bare_zfp(field, given, all.count, options.rate), "the values are not zfp's");
        const double lower = std::max(0.25, options.rate * 0.3);
        require(read(dataset, {.field = field.name, .step = 1, .samples = all, .rate = lower}) ==
                    through_bare_zfp(field, given, all.count, lower),
                "the values at a lower rate are not zfp's");
      };
      IDX_VERIFY_NO_PROBLEM(write_and_check(directory_ / ("r" + std::to_string(seed) + ".idx"), drawn, waves, check));
    }
  }

  void chunks_cross_the_network_compressed_and_read_in_parallel() {
    IDX_VERIFY_NO_PROBLEM(on_ranks(all_ranks, [&](const Ranks& ranks) {
      const Field field{"a"};
      const Index3 size{62, 66, 64};
      const Box own = box_of(ranks->rank(), {2, 2, 1}, size);
      const Bytes values = evaluate(field, lattice_in(own), waves);
      const auto bytes_sent = [&](const char* name, const char* codec) {
        Writer writer(directory_ / name, {size, {field}, {}, {}, Options{.aggregators = 1}.set("codec", codec)}, ranks);
        Step step = writer.begin_step(0);
        step.put_bytes("a", own, field.type, values);
        return step.commit().message_bytes;
      };
      // A sixteenth, and the layers at the two cuts.
      require(bytes_sent("sent.idx", "zfp:rate=2") * 5 < bytes_sent("plain.idx", "none"), "too much was sent");

      const Lattice wanted = lattice_in(box_of(ranks->rank(), {1, 1, all_ranks}, size, 1));
      Bytes got(wanted.volume() * field.sample_bytes());
      ParallelRead restart = ParallelReader(directory_ / "sent.idx", ranks).begin_read(0, {.allow_lossy = true});
      restart.get_sample_bytes("a", wanted, field.type, got);
      restart.perform();
      const Bytes whole = through_bare_zfp(field, evaluate(field, lattice_in({{}, size}), waves), size, 2);
      return got == select(field, whole, size, wanted) ? "" : "the parallel read differs";
    }));
  }

  void chunks_refuse_what_they_cannot_hold_on_all_ranks() {
    IDX_VERIFY_NO_PROBLEM(on_ranks(3, [&](const Ranks& ranks) {
      Case drawn{3, 9, 7, small_setup({"codec=zfp:rate=4"})};
      drawn.setup.fields.push_back({"wind", ScalarType::float32, 3});
      Writer writer(directory_ / "refused.idx", drawn.setup, ranks);
      std::string problems;
      for (const auto& [value, text] : {std::pair{std::nan(""), "'wind' has nan in component 2 at 29,7,13"},
                                        {-HUGE_VAL, "'wind' has -inf in component 2 at 29,7,13"},
                                        {1e30, "at 29,7,13, beside which"}}) {
        const auto formula = [&, odd = value](const Index3& at, int component) {
          return at == Index3{29, 7, 13} && component == 2 ? odd : waves(at, component);
        };
        problems += mismatch(error_of([&] { commit(writer, 0, drawn, formula, ranks->rank()); }),
                             ErrorCode::invalid_argument, text);
      }
      require(writer.steps().empty(), "a refused step was published");
      // Large values are no fill values, unless tiny ones lie beside them.
      commit(writer, 0, drawn, [](const Index3& at, int c) { return 1e30 * waves(at, c); }, ranks->rank());
      return problems;
    }));
  }

  void a_tolerance_is_fixed_but_lossless_steps_may_come_between() {
    const std::string path = own_path("fixed");
    write_step(path, small_setup({"codec=lz4"}), 0, waves);
    write_step(path, small_setup({"codec=zfp:tolerance=0.5"}), 1, waves);
    write_step(path, small_setup({}), 2, waves);
    IDX_VERIFY_ERROR(invalid_argument, "'a' is stored with zfp:tolerance=0.5, which cannot change",
                     write_step(path, small_setup({"codec=zfp:tolerance=0.25"}), 3, waves));
    IDX_VERIFY_ERROR(invalid_argument, "created without zfp:rate", Writer(path, small_setup({"codec=zfp:rate=8"})));
    Dataset dataset(path);
    const Lattice all = lattice_in(dataset.describe().box);
    for (const std::int64_t step : {0, 1, 2}) {
      const double error = largest_error({"a"}, evaluate({"a"}, all, waves), read(dataset, {"a", step, all}));
      QCOMPARE(error > 0, step == 1);
      QCOMPARE(dataset.describe_step(step, "a").fields.at(0).error, error);
    }
    const auto restart = [&](std::int64_t step) {
      std::vector<float> values(all.volume());
      ParallelRead reading = ParallelReader(path).begin_read(step);
      reading.get_samples("a", all, values);
      reading.perform();
    };
    restart(2);
    IDX_VERIFY_ERROR(invalid_argument, "allow_lossy", restart(1));
  }

  void a_tolerance_holds_in_sparse_steps() {
    const Box fine{{8, 4, 6}, {22, 14, 12}};
    const auto write = [&](const std::string& name, const char* codec, bool amr) {
      WriterSetup setup = small_setup({codec, "bits_per_block=8", "partitions=2"});
      if (amr) setup.refinement_ratios = {{2, 2, 2}};
      if (!amr) setup.options.resolution = {.drop_levels = 3, .regions = {{fine}}};
      const Box coarse{{}, amr ? Index3{15, 10, 9} : setup.size};
      const std::array values{evaluate({"a"}, lattice_in(coarse), waves), evaluate({"a"}, lattice_in(fine), waves)};
      const std::string path = own_path(name + (amr ? "-amr" : "-region"));
      Writer writer(path, setup);
      Step step = writer.begin_step(0);
      step.put_bytes("a", 0, coarse, ScalarType::float32, values[0]);
      if (amr) step.put_bytes("a", 1, fine, ScalarType::float32, values[1]);
      step.commit();
      Dataset dataset(path);
      Bytes got = read(dataset, {"a", 0, lattice_in({{}, setup.size}), OnMissing::coarser});
      check_ranges(dataset, 0, {"a"}, got);
      return got;
    };
    for (const bool amr : {false, true}) {
      const double error =
          largest_error({"a"}, write("exact", "codec=none", amr), write("lossy", "codec=zfp:tolerance=0.5", amr));
      QVERIFY(error > 0 && error <= 0.5);
    }
  }

  void a_rate_is_fixed() {
    const std::string path = own_path("rate");
    for (const std::int64_t step : {0, 1})
      write_step(path, small_setup({"codec=zfp:rate=8", "template=V222220000011111", "bits_per_block=3"}), step, waves);
    for (const char* codec : {"codec=zfp:rate=4", "codec=none", "codec=zfp:tolerance=1"})
      IDX_VERIFY_ERROR(invalid_argument, "created with codec=zfp:rate=8", Writer(path, small_setup({codec})));
    Dataset dataset(path);
    QCOMPARE(dataset.describe().steps.size(), 2U);
    for (const double rate : {8.5, 0.1}) {
      IDX_VERIFY_ERROR(invalid_argument, "rate",
                       read(dataset, {.field = "a", .samples = lattice_in({{}, {2, 2, 2}}), .rate = rate}));
    }
  }

  void codecs_that_make_no_sense_are_refused() {
    const std::string path = own_path("nonsense");
    for (const char* setting : {"codec=zfp", "codec=zfp:tolerance=0", "codec=zfp:tolerance=inf", "codec=zfp:rate=3.3",
                                "codec=zfp:rate=65", "codec=zfp:rate=nan", "codec.a=zfp:rate=8"}) {
      IDX_VERIFY_ERROR(invalid_argument, "zfp:tolerance=X", Options{}.set(setting));
    }
    WriterSetup setup = small_setup({});
    setup.options.codec = Codec::zfp_tolerance;
    IDX_VERIFY_ERROR(invalid_argument, "cannot be 'zfp:tolerance=0'", Writer(path, setup));
    IDX_VERIFY_ERROR(invalid_argument, "whole dataset", Writer(path, small_setup({"codec=zfp:rate=8", "codec.a=zip"})));
    IDX_VERIFY_ERROR(invalid_argument, "'b', which is not declared",
                     write_step(path, small_setup({"codec.b=zip"}), 0, waves));
    IDX_VERIFY_ERROR(invalid_argument, "use zfp:tolerance",
                     write_step(path, small_setup({"codec=zfp:rate=8", "drop_levels=3"}), 0, waves));
    setup = small_setup({"codec=zfp:rate=8"});
    setup.refinement_ratios = {{2, 2, 2}};
    IDX_VERIFY_ERROR(invalid_argument, "use zfp:tolerance", write_step(path, setup, 0, waves));
    for (const char* codec : {"codec=zfp:rate=8", "codec=zfp:tolerance=1"}) {
      setup = small_setup({codec});
      setup.fields.push_back({"mask", ScalarType::int32});
      IDX_VERIFY_ERROR(invalid_argument, "field 'mask' is int32", Writer(path, setup));
    }
    setup.options.set("codec.mask=zip");
    write_step(path, setup, 0, waves);
    QCOMPARE(Dataset(path).describe_step(0, "mask").fields.at(0).error, 0.0);
  }

  void ranks_must_agree_on_the_tolerance() {
    IDX_VERIFY_NO_PROBLEM(on_ranks(2, [&](const Ranks& ranks) {
      const WriterSetup setup = small_setup({ranks->rank() == 0 ? "codec=zfp:tolerance=1" : "codec=zfp:tolerance=2"});
      return mismatch(error_of([&] { Writer(directory_ / "differ.idx", setup, ranks); }), ErrorCode::invalid_argument,
                      "disagrees");
    }));
  }
};

int main(int argc, char** argv) { return run_on_all_ranks<ZfpTest>(argc, argv); }

#include "zfp_test.moc"
