#include "idx/communicator.hpp"

#include <deque>
#include <optional>

#include "core/bytes.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

class SingleProcess final : public Communicator {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  void broadcast(Bytes& /*bytes*/, int /*root*/) override {}
  std::vector<Bytes> all_gather(std::span<const std::byte> bytes) override { return {to_bytes(bytes)}; }
  void reduce(std::span<std::int64_t> /*values*/, Reduction /*reduction*/) override {}
  void deliver(const std::map<int, Bytes>& messages, const std::function<void(const Bytes&)>& receive) override {
    for (const auto& [to, bytes] : messages) {
      if (to != 0) refuse(to);
      receive(bytes);
    }
  }
  void start_send(std::span<const std::byte> /*bytes*/, int to) override { refuse(to); }
  void start_receive(std::span<std::byte> /*bytes*/, int from) override { refuse(from); }
  void finish_sends() override {}
  void finish_receives() override {}

  ThreadLevel thread_level() const override { return ThreadLevel::multiple; }
  std::shared_ptr<Communicator> duplicate(bool /*patient*/) override { return single_process(); }
  void send_note(std::span<const std::byte> bytes, int to) override {
    if (to != 0) refuse(to);
    notes_.push_back({0, to_bytes(bytes)});
  }
  std::optional<Note> take_note() override {
    if (notes_.empty()) return std::nullopt;
    Note note = std::move(notes_.front());
    notes_.pop_front();
    return note;
  }
  void while_waiting(const std::function<void()>& /*work*/) override {}

 private:
  static void refuse(int other) {
    throw Error(ErrorCode::invalid_argument, "a single process cannot exchange with rank " + std::to_string(other));
  }

  std::deque<Note> notes_;
};

[[noreturn]] void refuse_call() {
  throw Error(ErrorCode::unsupported, "this communicator lacks the calls that the options async and targets need");
}

}  // namespace

ThreadLevel Communicator::thread_level() const { return ThreadLevel::single; }
std::shared_ptr<Communicator> Communicator::duplicate(bool /*patient*/) { refuse_call(); }
void Communicator::send_note(std::span<const std::byte> /*bytes*/, int /*to*/) { refuse_call(); }
std::optional<Communicator::Note> Communicator::take_note() { refuse_call(); }
void Communicator::while_waiting(const std::function<void()>& /*work*/) { refuse_call(); }

std::shared_ptr<Communicator> single_process() { return std::make_shared<SingleProcess>(); }

void all_or_none(Communicator& communicator, const std::function<void()>& work) {
  Bytes failure;
  try {
    work();
  } catch (...) {
    const Error error = current_error();
    failure = to_bytes(std::string_view(error.what()));
    failure.push_back(static_cast<std::byte>(error.code()));
  }
  const auto first = communicator.minimum(failure.empty() ? communicator.size() : communicator.rank());
  if (first == communicator.size()) return;
  communicator.broadcast(failure, static_cast<int>(first));
  const auto code = static_cast<ErrorCode>(failure.back());
  failure.pop_back();
  throw Error(code, to_text(failure));
}

}  // namespace idx
