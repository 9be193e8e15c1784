// Searches and the range pyramid, against going through every sample.

#include <QElapsedTimer>
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <random>
#include <set>

#include "history.hpp"
#include "read/range_pyramid.hpp"
#include "read/snapshot.hpp"

using namespace idx;
using namespace idx::test;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// Several cells of the pyramid, all of which overhang.
constexpr Box uneven{{}, {67, 35, 17}};

using Value = decltype(Match::value);

Index3 position_of(std::int64_t index, const Box& box) {
  return {index % box.hi[0], index / box.hi[0] % box.hi[1], index / box.hi[0] / box.hi[1]};
}

template <class T>
void write_values(const std::string& path, const Box& box, int components, std::int64_t number,
                  const std::vector<T>& values, Options options = {}) {
  options.sync = false;
  Writer writer(path, {box.hi, {{"f", scalar_type_of<T>(), components}}, {}, OnExisting::append, options});
  Step step = writer.begin_step(number);
  step.put("f", box, values);
  step.commit();
}

/// Small numbers with many ties, and a few at the ends of the type.
template <class T>
std::vector<T> random_values(std::size_t count, std::mt19937& random) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> rare{0, 9, 9};
  if constexpr (std::is_integral_v<T>) {
    for (T i = 0; i < 3; ++i) rare.insert(rare.end(), {T(Limits::max() - i), T(Limits::min() + i)});
    if constexpr (sizeof(T) == 8) rare.insert(rare.end(), {T{1} << 53, (T{1} << 53) + 1, (T{1} << 53) - 1});
  } else {
    rare.insert(rare.end(),
                {Limits::quiet_NaN(), Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), T(-0.5)});
  }
  std::vector<T> values(count);
  std::ranges::generate(values, [&] { return static_cast<T>(1 + random() % 4); });
  for (int i = 0; i < 14; ++i) {
    const T value = rare[random() % rare.size()];
    values[random() % count] = value;
  }
  return values;
}

template <class T>
Value value_at(const std::vector<T>& values, int components, std::int64_t sample, int component) {
  if (component == value_or_magnitude && components > 1) {
    const Field field{"f", scalar_type_of<T>(), components};
    return value_of(field, std::as_bytes(std::span(values).subspan(sample * components)).data());
  }
  const T value = values[sample * components + std::max(0, component)];
  if constexpr (std::is_floating_point_v<T>)
    return double{value};
  else if constexpr (std::is_signed_v<T>)
    return std::int64_t{value};
  else
    return std::uint64_t{value};
}

/// Integers are compared in 128 bits, with finite thresholds that are multiples of a half.
std::partial_ordering compare(const Value& value, double threshold) {
  return std::visit(
      [&]<class V>(V number) -> std::partial_ordering {
        if (std::is_floating_point_v<V> || std::isinf(threshold)) return static_cast<double>(number) <=> threshold;
        return 2 * static_cast<__int128>(number) <=> static_cast<__int128>(2 * threshold);
      },
      value);
}

bool is_nan(const Value& value) { return compare(value, 0) == std::partial_ordering::unordered; }

/// `steps` has the searched value of each sample of each step.
FindResult brute_force(const std::vector<std::vector<Value>>& steps, const FindRequest& request) {
  const bool extremes = request.kind == FindKind::max || request.kind == FindKind::min;
  const auto better = [&](const Match& a, const Match& b) {
    return request.kind == FindKind::max ? a.value > b.value : a.value < b.value;
  };
  FindResult result;
  for (std::int64_t step = 0; step < std::ssize(steps); ++step) {
    if (request.step.value_or(step) != step) continue;
    std::optional<Match> best;
    for (std::int64_t i = 0; i < uneven.volume() && !result.truncated; ++i) {
      const Match match{step, position_of(i, uneven), steps[step][i]};
      if (extremes && !is_nan(match.value) && (!best || better(match, *best))) best = match;
      if ((request.kind == FindKind::nan && is_nan(match.value)) ||
          (request.kind == FindKind::above && compare(match.value, request.threshold) > 0) ||
          (request.kind == FindKind::below && compare(match.value, request.threshold) < 0)) {
        result.truncated = std::ssize(result.matches) == request.limit;
        if (!result.truncated) result.matches.push_back(match);
      }
    }
    if (best) result.matches.push_back(*best);
  }
  if (extremes) std::ranges::stable_sort(result.matches, better);
  return result;
}

bool same(const Match& a, const Match& b) {
  return a.step == b.step && a.position == b.position && (a.value == b.value || (is_nan(a.value) && is_nan(b.value)));
}

void check_searches(Dataset& dataset, const std::vector<std::vector<Value>>& steps, int component,
                    std::mt19937& random) {
  std::vector<FindRequest> requests{{"f", FindKind::max}, {"f", FindKind::min}, {"f", FindKind::nan}};
  for (const double threshold : {-infinity, -0x1p63, -0.5, 1.0, 3.5, 4.0, 0x1p53, 0x1p63, 0x1p64, infinity}) {
    for (const FindKind kind : {FindKind::above, FindKind::below}) requests.push_back({"f", kind, threshold});
  }
  for (FindRequest& request : requests) {
    request.component = component;
    request.limit = std::array{1, 3, 300}[random() % 3];
    if (random() % 4 == 0) request.step = random() % steps.size();
    const FindResult found = dataset.find(request);
    const FindResult expected = brute_force(steps, request);
    require(std::ranges::equal(found.matches, expected.matches, same) && found.truncated == expected.truncated,
            "kind " + std::to_string(static_cast<int>(request.kind)) + ", threshold " +
                std::to_string(request.threshold) + ", component " + std::to_string(component) + " differs");
  }
}

void check_bounds(const std::string& path, const std::vector<Value>& values, int component, std::mt19937& random) {
  const auto storage = posix_storage();
  const auto snapshot = load_snapshot(*storage, path);
  const auto reader = snapshot->open_step(snapshot->description.step(0));
  require(reader->ranges_hold(0, Search::all_files), "there is no pyramid");
  const auto pyramid = reader->pyramid(0, component);
  for (int i = 0; i < 10; ++i) {
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
      box.lo[axis] = static_cast<std::int64_t>(random() % uneven.hi[axis]) / 2;
      box.hi[axis] = box.lo[axis] + 1 + static_cast<std::int64_t>(random() % (uneven.hi[axis] - box.lo[axis]));
    }
    const RegionRange bounds = pyramid->bounds(box);
    for (std::int64_t at = 0; at < uneven.volume(); ++at) {
      if (!box.contains(position_of(at, uneven))) continue;
      const double value = std::visit([](auto number) { return static_cast<double>(number); }, values[at]);
      if (std::isnan(value) ? bounds.has_nan : bounds.range.overlaps({value, value})) continue;
      throw Error(ErrorCode::internal, "the bounds of " + to_string(box) + " leave out " + std::to_string(value));
    }
  }
}

void check_against_model(ScalarType type, int components, std::mt19937& random) {
  constexpr int step_count = 3;
  const Scene scene;
  std::map<int, std::vector<std::vector<Value>>> channels;
  with_scalar_type(type, [&]<class T>(T) {
    for (int step = 0; step < step_count; ++step) {
      const auto values = random_values<T>(uneven.volume() * components, random);
      write_values(scene.path, uneven, components, step, values, {.bits_per_block = 11});
      for (const int component : std::set{value_or_magnitude, components > 1 ? 1 : value_or_magnitude}) {
        auto& channel = channels[component].emplace_back(uneven.volume());
        for (std::int64_t i = 0; i < uneven.volume(); ++i) channel[i] = value_at(values, components, i, component);
      }
    }
  });
  // The last step is scanned.
  std::filesystem::remove(scene.step_directory(step_count - 1) + "/ranges.libidx");
  Dataset dataset(scene.path);
  for (const auto& [component, steps] : channels) {
    check_searches(dataset, steps, component, random);
    check_bounds(scene.path, steps.front(), component, random);
  }
}

}  // namespace

class FindTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() {
    constexpr Box cube{{}, {512, 512, 512}};
    std::vector<std::uint8_t> values(cube.volume());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<std::uint8_t>(i * 2654435761U >> 13 & 63);
    values[(spike[2] * 512 + spike[1]) * 512 + spike[0]] = 200;
    write_values(large_.path, cube, 1, 0, values);
  }

  void searches_and_bounds_agree_with_the_model() {
    std::mt19937 random(3);
    for (int type = 0; type <= static_cast<int>(ScalarType::float64); ++type) {
      for (const int components : {1, 3}) {
        const auto error = error_of([&] { check_against_model(static_cast<ScalarType>(type), components, random); });
        const std::string name = std::to_string(components) + " x " + std::string(to_string(ScalarType(type)));
        QVERIFY2(!error, error ? error->in(name).what() : "");
      }
    }
  }

  void a_step_of_nans_has_no_extreme() {
    const Scene scene;
    write_values(scene.path, grid, 1, 0, std::vector<float>(grid.volume(), std::nanf("")));
    Dataset dataset(scene.path);
    QVERIFY(dataset.find({"f", FindKind::max}).matches.empty());
    const FindResult nans = dataset.find({.field = "f", .kind = FindKind::nan, .limit = grid.volume()});
    QCOMPARE(std::ssize(nans.matches), grid.volume());
    QVERIFY(!nans.truncated);
    IDX_VERIFY_ERROR(invalid_argument, "component", dataset.find({.field = "f", .component = 1}));
    IDX_VERIFY_ERROR(invalid_argument, "limit", dataset.find({.field = "f", .limit = 0}));
    IDX_VERIFY_ERROR(not_found, "step 4", dataset.find({.field = "f", .step = 4}));
  }

  void one_spike_costs_under_two_percent() {
    for (const FindKind kind : {FindKind::max, FindKind::above}) {
      const auto storage = std::make_shared<FaultyStorage>();
      const FindResult found = Dataset(large_.path, {.storage = storage}).find({"f", kind, 100});
      QVERIFY(found.matches == (std::vector<Match>{{0, spike, std::uint64_t{200}}}));
      const double share = static_cast<double>(storage->count(Operation::Kind::read).bytes) / (512 * 512 * 512);
      qInfo("read %.2f%% of the bytes", 100 * share);
      QVERIFY(share < 0.02);
    }
  }

  void a_view_drops_what_is_transparent() {
    Dataset dataset(large_.path);
    View view{.field = "f", .camera = default_camera(dataset.describe(), {}, 1), .width = 1024, .height = 1024};
    const auto shown_samples = [&] {
      std::int64_t samples = 0;
      bool has_spike = false;
      for (const PlannedBrick& brick : dataset.plan(view).bricks) {
        samples += brick.leaf ? brick.region.volume() : 0;
        has_spike = has_spike || (brick.leaf && brick.region.contains(spike));
      }
      return has_spike ? samples : -samples;
    };
    const std::int64_t all = shown_samples();
    QCOMPARE(all, 512 * 512 * 512);
    view.visible_values = Range{100, 255};
    QVERIFY(shown_samples() > 0 && shown_samples() < all / 20);
    view.visible_values = Range{201, 255};
    QCOMPARE(shown_samples(), 0);
  }

  void without_a_pyramid_it_scans() {
    const std::string ranges = large_.step_directory(0) + "/ranges.libidx";
    std::filesystem::rename(ranges, large_.root + "/ranges");
    QElapsedTimer timer;
    timer.start();
    const FindResult found = Dataset(large_.path).find({"f", FindKind::max});
    qInfo("scanned 512^3 samples in %d ms", static_cast<int>(timer.elapsed()));
    std::filesystem::rename(large_.root + "/ranges", ranges);
    QVERIFY(found.matches == (std::vector<Match>{{0, spike, std::uint64_t{200}}}));
    QVERIFY(found.stored_bytes >= 512 * 512 * 512);
    QVERIFY(found.warnings.at(0).find(ranges) != std::string::npos);
  }

 private:
  /// On the finest level, which no overview shows.
  static constexpr Index3 spike{301, 77, 443};
  Scene large_;
};

QTEST_APPLESS_MAIN(FindTest)
#include "find_test.moc"
