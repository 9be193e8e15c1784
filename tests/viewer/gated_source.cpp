#include "gated_source.hpp"

#include <utility>

namespace idx::test {

class Gate::GatedStream final : public ViewStream {
 public:
  GatedStream(Gate& gate, std::unique_ptr<ViewStream> real) : gate_(gate), real_(std::move(real)) {
    const std::lock_guard lock(gate_.mutex_);
    ++gate_.log_.streams;
  }

  ~GatedStream() override {
    const std::lock_guard lock(gate_.mutex_);
    --gate_.log_.streams;
  }

  std::uint64_t update(const View& view, const HeldBricks& held) override {
    const std::lock_guard lock(gate_.mutex_);
    gate_.log_.views.push_back(view);
    return real_->update(view, held);
  }

  /// A brick that waits here while the view is replaced arrives late, as one in a socket would.
  std::optional<ViewEvent> next() override {
    std::optional<ViewEvent> event = real_->next();
    if (!event || !std::holds_alternative<Brick>(event->content)) return event;
    std::unique_lock lock(gate_.mutex_);
    ++gate_.log_.waiting;
    gate_.changed_.wait(lock, [&] { return closed_ || gate_.allowed_ > 0; });
    --gate_.log_.waiting;
    if (closed_) return std::nullopt;
    --gate_.allowed_;
    gate_.log_.bricks.push_back(std::get<Brick>(event->content).samples);
    return event;
  }

  void close() override {
    real_->close();
    const std::lock_guard lock(gate_.mutex_);
    closed_ = true;
    gate_.changed_.notify_all();
  }

 private:
  Gate& gate_;
  std::unique_ptr<ViewStream> real_;
  bool closed_ = false;
};

class Gate::GatedSource final : public Source {
 public:
  GatedSource(std::shared_ptr<Gate> gate, std::shared_ptr<Source> real)
      : gate_(std::move(gate)), real_(std::move(real)) {}

  Description describe() override { return real_->describe(); }

  StepSummary describe_step(std::int64_t step, const std::string& field) override {
    {
      std::unique_lock lock(gate_->mutex_);
      ++gate_->log_.waiting;
      gate_->changed_.wait(lock, [&] { return !gate_->steps_blocked_; });
      --gate_->log_.waiting;
    }
    return real_->describe_step(step, field);
  }

  ReadReport read(const ReadRequest& request, std::span<std::byte> destination) override {
    return real_->read(request, destination);
  }

  FindResult find(const FindRequest& request) override { return real_->find(request); }

  ProbeResult probe(const ProbeRequest& request) override { return real_->probe(request); }

  Histogram histogram(const HistogramRequest& request) override { return real_->histogram(request); }

  std::unique_ptr<Watch> watch(const std::vector<StepEntry>& known) override { return real_->watch(known); }

  std::unique_ptr<ViewStream> open_view_stream() override {
    return std::make_unique<GatedStream>(*gate_, real_->open_view_stream());
  }

 private:
  std::shared_ptr<Gate> gate_;
  std::shared_ptr<Source> real_;
};

viewer::Opener Gate::opener(viewer::Opener real) {
  return [gate = shared_from_this(), real = std::move(real)](viewer::Opening opening) {
    viewer::Opened opened = real(std::move(opening));
    if (opened.source) opened.source = std::make_shared<GatedSource>(gate, opened.source);
    return opened;
  };
}

void Gate::allow_bricks(std::int64_t count) {
  const std::lock_guard lock(mutex_);
  allowed_ = count;
  changed_.notify_all();
}

void Gate::block_steps(bool blocked) {
  const std::lock_guard lock(mutex_);
  steps_blocked_ = blocked;
  changed_.notify_all();
}

Gate::Log Gate::log() {
  const std::lock_guard lock(mutex_);
  return log_;
}

void Gate::clear_log() {
  const std::lock_guard lock(mutex_);
  log_ = {.waiting = log_.waiting, .streams = log_.streams};
}

}  // namespace idx::test
