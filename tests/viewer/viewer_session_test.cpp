#include <QTemporaryDir>
#include <QTest>
#include <set>

#include "gated_source.hpp"
#include "model/session.hpp"
#include "support/checks.hpp"
#include "support/datasets.hpp"

using namespace idx;
using namespace idx::viewer;
using namespace std::chrono_literals;

namespace {

constexpr Index3 grid{300, 300, 2};

void write_constant(const std::string& path, std::int64_t step, double middle) {
  // The corners fix the range, so that a texel in the middle tells which writing it came from.
  test::write_step(path, {.size = grid, .fields = {{"f"}}}, step, [&](const Index3& at, int) {
    return at == Index3{} ? 0 : (at == Index3{299, 299, 0} ? 10 : middle);
  });
}

std::set<Texel> texels_of(const Picture& picture) {
  const std::vector<Texel>& texels = picture.details.at(0).texels;
  return {texels.begin(), texels.end()};
}

Texel texel_for(int value) { return static_cast<Texel>(texel::full / 10 * value); }

}  // namespace

class ViewerSessionTest : public QObject {
  Q_OBJECT

  std::unique_ptr<QTemporaryDir> folder_;
  std::string path_;
  Workers workers_;
  std::shared_ptr<test::Gate> gate_;
  std::unique_ptr<Session> session_;
  Request request_;

  /// Throws the session's error.
  Picture wait_for(const std::function<bool(const Picture&)>& wanted) {
    while (true) {
      const News news = session_->wait_for_news();
      if (news.error) throw Error(*news.error);
      if (news.picture && news.picture->request == request_ && wanted(*news.picture)) return *news.picture;
    }
  }

  Picture final_picture() {
    session_->show(request_);
    return wait_for([](const Picture& picture) { return picture.status.final; });
  }

 private slots:
  void init() {
    folder_ = std::make_unique<QTemporaryDir>();
    path_ = folder_->filePath("data.idx").toStdString();
    write_constant(path_, 0, 2);
    write_constant(path_, 1, 7);
    gate_ = std::make_shared<test::Gate>();
    session_ = std::make_unique<Session>(workers_, gate_->opener(), SourceAddress{path_}, [] {});
    const News news = session_->wait_for_news();
    QVERIFY(news.description);
    request_ = {first_layer(*news.description, news.address), {400, 400}};
  }

  void cleanup() {
    session_.reset();
    gate_->block_steps(false);
    QVERIFY(workers_.finish(60s));
  }

  void the_first_brick_gives_a_picture_with_the_true_range() {
    gate_->allow_bricks(1);
    session_->show(request_);
    const Picture coarse = wait_for([](const Picture&) { return true; });
    QVERIFY(!coarse.status.final && coarse.status.stride > 1);
    QVERIFY(coarse.status.bytes < coarse.status.planned_bytes);
    QVERIFY((coarse.values.scale.range == Range{0, 10}));
    gate_->allow_bricks(test::Gate::all);
    const Picture fine = wait_for([](const Picture& picture) { return picture.status.final; });
    QCOMPARE(fine.status.stride, 1);
    QCOMPARE(fine.status.bytes, fine.status.planned_bytes);
  }

  void bricks_that_are_held_are_not_sent_again() {
    final_picture();
    request_.layer.step = 0;
    QCOMPARE(texels_of(final_picture()), std::set({texel_for(2)}));
    QVERIFY(gate_->log().bricks.size() > 2);
    gate_->clear_log();
    request_.layer.step = 1;
    QCOMPARE(texels_of(final_picture()), std::set({texel_for(7)}));
    QVERIFY(gate_->log().bricks.empty());
  }

  void a_late_brick_is_dropped() {
    gate_->allow_bricks(0);
    session_->show(request_);
    QTRY_VERIFY(gate_->log().views.size() == 1 && gate_->log().waiting == 1);
    request_.layer.step = 0;
    session_->show(request_);
    QTRY_COMPARE(gate_->log().views.size(), 2U);
    // Step 1's root passes, and then step 0's, which has the same samples.
    gate_->allow_bricks(2);
    const News news = session_->wait_for_news();
    QVERIFY(news.picture && news.picture->request == request_);
    QVERIFY(texels_of(*news.picture).contains(texel_for(2)));
    QVERIFY(!texels_of(*news.picture).contains(texel_for(7)));
  }

  void a_rewritten_step_is_never_shown_stale() {
    const Picture before = final_picture();
    write_constant(path_, 1, 4);
    request_.viewport.width += 2;
    const Picture after = final_picture();
    QVERIFY(after.values.generation != before.values.generation);
    QCOMPARE(texels_of(after), std::set({texel_for(4)}));
  }

  void an_error_ends_only_its_own_request() {
    request_.layer.step = 5;
    IDX_VERIFY_ERROR(not_found, "no step 5", final_picture());
    request_.layer.step = 0;
    QCOMPARE(texels_of(final_picture()), std::set({texel_for(2)}));
  }

  void closing_does_not_wait_for_a_source_that_hangs() {
    gate_->block_steps(true);
    session_->show(request_);
    QTRY_COMPARE(gate_->log().waiting, 1);
    session_.reset();
    QVERIFY(!workers_.finish(0s));
  }
};

QTEST_GUILESS_MAIN(ViewerSessionTest)
#include "viewer_session_test.moc"
