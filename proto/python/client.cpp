// The module libidx_client, which libidx.connect finds through an entry point.

#include "idx/client.hpp"

#include <deque>
#include <mutex>

#include "casts.hpp"

namespace idx::python {
namespace {

/// Keeps ssh's questions until a thread of Python's comes for them: a notebook can ask only during a cell's call.
class PythonClient {
 public:
  PythonClient(const std::string& connection_file, const std::string& ssh, const std::string& ssh_config,
               bool takes_questions)
      : client_(options(connection_file, {ssh, ssh_config}, takes_questions)) {}
  ~PythonClient() { client_.close(); }
  PythonClient(const PythonClient&) = delete;
  PythonClient& operator=(const PythonClient&) = delete;

  Client& client() { return client_; }

  /// Tries for a moment. True if the server has answered by then; throws if it will not.
  bool try_to_connect() {
    if (!greeting_.valid() && client_.status().state == ConnectionState::connected) return true;
    if (!ends_soon(greeting_, [this] { client_.stats(); })) return false;
    greeting_.get();
    return true;
  }

  /// Passes the next question to `ask`, and its answer to ssh. False if there is none.
  bool answer(const nb::callable& ask) {
    std::unique_lock lock(mutex_);
    if (questions_.empty()) return false;
    const SshQuestion question = std::move(questions_.front());
    questions_.pop_front();
    lock.unlock();
    constexpr std::array kinds{"secret", "confirmation", "notice"};
    try {
      const nb::object reply = ask(kinds.at(static_cast<std::size_t>(question.kind)), question.text);
      question.answer(nb::cast<std::optional<std::string>>(reply));
    } catch (...) {
      question.answer(std::nullopt);
      throw;
    }
    return true;
  }

 private:
  ClientOptions options(const std::string& connection_file, SshOptions ssh, bool takes_questions) {
    if (takes_questions) {
      ssh.ask = [this](SshQuestion question) {
        const std::scoped_lock lock(mutex_);
        questions_.push_back(std::move(question));
      };
    }
    const auto forget_questions = [this](const ConnectionStatus& /*status*/) {
      const std::scoped_lock lock(mutex_);
      questions_.clear();
    };
    return {connection_file, std::move(ssh), forget_questions};
  }

  std::mutex mutex_;
  std::deque<SshQuestion> questions_;
  Client client_;
  std::future<void> greeting_;
};

void bind_client(nb::module_& module) {
  using Self = PythonClient&;
  const auto open = [](Self self, const std::string& name) { return self.client().open(name); };
  const auto list = [](Self self) { return self.client().list(); };
  const auto stats = [](Self self) { return self.client().stats(); };
  const auto close = [](Self self) { self.client().close(); };
  nb::class_<PythonClient>(module, "Client")
      .def(nb::init<const std::string&, const std::string&, const std::string&, bool>())
      .def("try_to_connect", &PythonClient::try_to_connect)
      .def("answer", &PythonClient::answer)
      .def("open", open, WithoutGil())
      .def("list", list, WithoutGil())
      .def("stats", stats, WithoutGil())
      .def("close", close, WithoutGil());
}

}  // namespace
}  // namespace idx::python

NB_MODULE(libidx_client, module) {  // NOLINT(performance-unnecessary-value-param): the macro's.
  // It has the type of what `open` gives, and turns errors into Python's.
  nanobind::module_::import_("libidx._core");
  idx::python::bind_client(module);
}
