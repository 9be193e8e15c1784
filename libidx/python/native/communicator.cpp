// The Communicator that calls libidx._mpi.Ranks, which says why MPI is reached through Python.

#include "module.hpp"

namespace idx::python {
namespace {

nb::object view_of(const std::byte* first, std::size_t size, int access) {
  static constexpr std::byte nothing{};
  auto* memory = reinterpret_cast<char*>(const_cast<std::byte*>(size == 0 ? &nothing : first));
  return nb::steal(PyMemoryView_FromMemory(memory, static_cast<Py_ssize_t>(size), access));
}

nb::object view_of(std::span<const std::byte> bytes) { return view_of(bytes.data(), bytes.size(), PyBUF_READ); }
nb::object room_of(std::span<std::byte> bytes) { return view_of(bytes.data(), bytes.size(), PyBUF_WRITE); }

Bytes bytes_of(const nb::handle& object) {
  const auto array = nb::cast<nb::bytearray>(object);
  const auto* first = static_cast<const std::byte*>(array.data());
  return {first, first + array.size()};
}

class PythonCommunicator final : public Communicator {
 public:
  /// With the GIL.
  explicit PythonCommunicator(const nb::object& ranks)
      : ranks_(share(ranks)),
        rank_(nb::cast<int>(ranks.attr("rank"))),
        size_(nb::cast<int>(ranks.attr("size"))),
        thread_level_(static_cast<ThreadLevel>(nb::cast<int>(ranks.attr("thread_level")))) {}

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  ThreadLevel thread_level() const override { return thread_level_; }

  void broadcast(Bytes& bytes, int root) override {
    bytes = with_gil([&] { return bytes_of(ranks_->attr("broadcast")(view_of(bytes), root)); });
  }

  std::vector<Bytes> all_gather(std::span<const std::byte> bytes) override {
    return with_gil([&] {
      std::vector<Bytes> parts;
      const nb::object gathered = ranks_->attr("all_gather")(view_of(bytes));
      for (const nb::handle part : gathered) parts.push_back(bytes_of(part));
      return parts;
    });
  }

  void reduce(std::span<std::int64_t> values, Reduction reduction) override {
    with_gil([&] { ranks_->attr("reduce")(room_of(std::as_writable_bytes(values)), static_cast<int>(reduction)); });
  }

  void deliver(const std::map<int, Bytes>& messages, const std::function<void(const Bytes&)>& receive) override {
    with_gil([&] {
      nb::dict views;
      for (const auto& [to, bytes] : messages) views[nb::int_(to)] = view_of(bytes);
      const auto take = [&receive](const nb::bytearray& message) {
        const Bytes bytes = bytes_of(message);
        without_gil([&] { receive(bytes); });
      };
      ranks_->attr("deliver")(views, nb::cpp_function(take));
    });
  }

  void start_send(std::span<const std::byte> bytes, int to) override {
    with_gil([&] { ranks_->attr("start_send")(view_of(bytes), to); });
  }

  void start_receive(std::span<std::byte> bytes, int from) override {
    with_gil([&] { ranks_->attr("start_receive")(room_of(bytes), from); });
  }

  void finish_sends() override {
    with_gil([&] { ranks_->attr("finish_sends")(); });
  }

  void finish_receives() override {
    with_gil([&] { ranks_->attr("finish_receives")(); });
  }

  std::shared_ptr<Communicator> duplicate(bool patient) override {
    return with_gil([&] { return communicator_of(ranks_->attr("duplicate")(patient)); });
  }

  void send_note(std::span<const std::byte> bytes, int to) override {
    with_gil([&] { ranks_->attr("send_note")(view_of(bytes), to); });
  }

  std::optional<Note> take_note() override {
    return with_gil([&]() -> std::optional<Note> {
      const nb::object note = ranks_->attr("take_note")();
      if (note.is_none()) return std::nullopt;
      return Note{nb::cast<int>(note[0]), bytes_of(nb::object(note[1]))};
    });
  }

  void while_waiting(const std::function<void()>& work) override {
    with_gil([&] { ranks_->attr("work") = work ? nb::cpp_function([work] { without_gil(work); }) : nb::none(); });
  }

  void before_finalize(const std::function<void()>& work) override {
    with_gil([&] {
      last_work_ = std::make_shared<const std::function<void()>>(work);
      // Python may keep its object longer than this one lasts.
      const auto call = [weak = std::weak_ptr(last_work_)] {
        if (const auto last = weak.lock(); last && *last) without_gil(*last);
      };
      ranks_->attr("before_finalize")(nb::cpp_function(call));
    });
  }

 private:
  SharedObject ranks_;
  std::shared_ptr<const std::function<void()>> last_work_;
  int rank_;
  int size_;
  ThreadLevel thread_level_;
};

}  // namespace

std::shared_ptr<Communicator> communicator_of(const nb::object& ranks) {
  if (ranks.is_none()) return single_process();
  return std::make_shared<PythonCommunicator>(ranks);
}

}  // namespace idx::python
