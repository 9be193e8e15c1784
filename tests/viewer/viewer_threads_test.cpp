// The engine's threads around the scheduler and both caches, while the user never stops moving. There is no gRPC here.

#include <QDeadlineTimer>
#include <QTemporaryDir>
#include <QTest>
#include <algorithm>
#include <thread>

#include "idx/dataset.hpp"
#include "model/engine.hpp"
#include "model/mailbox.hpp"
#include "support/datasets.hpp"
#include "support/dice.hpp"
#include "support/threads.hpp"

using namespace idx;
using namespace idx::viewer;
using namespace idx::test;

namespace {

constexpr Index3 size{70, 66, 40};
constexpr std::int64_t first_steps = 3;
constexpr std::int64_t all_steps = 6;
/// Step s is s + 1 everywhere, and is shown on this fixed scale.
constexpr int top = 10;

void write_constant(const std::string& path, std::int64_t step) {
  write_step(path, {.size = size, .fields = {{"f"}}, .options = {.bits_per_block = 12}}, step,
             [&](const Index3&, int) { return static_cast<double>(step + 1); });
}

void check_slice(const Picture& picture) {
  if (!picture.sheet) return;
  const auto wanted = static_cast<Texel>((picture.request.state.step + 1) * (texel::full / top));
  const std::vector<Texel>& texels = picture.sheet->channels.at(0);
  require(std::ranges::all_of(texels, [&](Texel found) { return found == wanted || found == texel::nothing; }) &&
              std::ranges::count(texels, wanted) > 0,
          "a slice with the value of its own step");
}

/// An engine on files that it takes for a server's, so that it also keeps their bricks on disk.
class Viewer {
 public:
  Viewer(const std::string& path, const std::string& cache)
      : dataset_(path, {.threads = 2, .cache_bytes = 200'000}),
        address_{.dataset = path, .connection_file = "server.json"},
        budgets_{.disk_bytes = 1'000'000, .disk_folder = cache},
        screen_{first_state(dataset_.describe(), address_, {.layout = Layout::linked})} {
    screen_.state.colours().colouring = {.range = RangeMode::fixed, .fixed = {0, top}};
    screen_.state.frames_per_second = State::most_rate;
    for (const Pane pane : screen_.state.panes()) screen_.viewports[pane] = {96, 96};
    engine_ = std::thread([this] { run_engine(mailbox_, dataset_, address_, budgets_); });
  }

  ~Viewer() {
    mailbox_.close();
    engine_.join();
  }

  void move(Dice& dice) {
    screen_.state.step = dice.between(0, first_steps - 1);
    screen_.state.slices = dice.triple(0, size[2] - 1);
    screen_.playing = dice.between(0, 3) == 0;
    mailbox_.show(screen_);
  }

  /// Checks each picture on the way, and returns at the latest once all are final.
  void watch(int pictures) {
    for (const QDeadlineTimer deadline(120'000); pictures > 0; QTest::qSleep(1)) {
      const News news = mailbox_.take_news(false);
      if (news.error) throw Error(*news.error);
      require(!deadline.hasExpired(), "a picture in time");
      require(news.activity.disk_bytes <= budgets_.disk_bytes, "a disk cache within its budget");
      disk_bytes_ = std::max(disk_bytes_, news.activity.disk_bytes);
      for (const auto& [pane, picture] : news.pictures) check_slice(*(shown_[pane] = picture));
      pictures = news.activity.loading || screen_.playing ? pictures - static_cast<int>(news.pictures.size()) : 0;
    }
  }

  void come_to_rest() {
    screen_.playing = false;
    mailbox_.show(screen_);
    watch(INT_MAX);
    for (const Pane pane : screen_.state.panes()) {
      const Picture& picture = *shown_.at(pane);
      require(picture.status.final && picture.request.state.step == screen_.state.step, "the last screen's pictures");
    }
    require(disk_bytes_ > 0, "bricks on disk");
  }

 private:
  Dataset dataset_;
  SourceAddress address_;
  Budgets budgets_;
  Screen screen_;
  Pictures shown_;
  std::uint64_t disk_bytes_ = 0;
  Mailbox mailbox_{[] {}};
  std::thread engine_;
};

/// The second viewer finds the first one's bricks on disk.
void browse_twice(const std::string& path, const std::string& cache) {
  for (int session = 0; session < 2; ++session) {
    Viewer viewer(path, cache);
    Dice dice(1);
    for (int move = 0; move < 15; ++move) {
      viewer.move(dice);
      viewer.watch(static_cast<int>(dice.between(0, 6)));
    }
    viewer.come_to_rest();
  }
}

}  // namespace

class ViewerThreadsTest : public QObject {
  Q_OBJECT

 private slots:
  void every_picture_is_right_while_the_view_and_the_run_keep_changing() {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("data.idx").toStdString();
    for (std::int64_t step = 0; step < first_steps; ++step) write_constant(path, step);
    const std::string problem = on_threads(2, [&](int thread) {
      if (thread == 0) return browse_twice(path, folder.filePath("cache").toStdString());
      for (std::int64_t step = first_steps; step < all_steps; ++step) write_constant(path, step);
    });
    QCOMPARE(problem.c_str(), "");
  }
};

QTEST_GUILESS_MAIN(ViewerThreadsTest)
#include "viewer_threads_test.moc"
