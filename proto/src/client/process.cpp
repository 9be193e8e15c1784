#include "client/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <string_view>
#include <system_error>
#include <thread>

#include "idx/error.hpp"

extern "C" char** environ;

namespace idx::client {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> environment_with(std::vector<std::string> settings) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('=') + 1);
    if (std::ranges::none_of(settings, [&](const std::string& other) { return other.starts_with(name); })) {
      settings.emplace_back(text);
    }
  }
  return settings;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1, nullptr);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// Returns an error number. The program that uses this library may block or ignore signals, and its children must not.
int spawn(pid_t& id, const Command& command) {
  std::vector<std::string> words = command.words;
  std::vector<std::string> environment = environment_with(command.environment);
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> variables = pointers_to(environment);

  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  for (int stream = 0; const int source : {command.input, command.output, command.errors}) {
    if (source < 0) {
      posix_spawn_file_actions_addopen(&streams, stream++, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&streams, source, stream++);
    }
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  for (const int signal : {SIGTERM, SIGPIPE, SIGCHLD}) sigaddset(&signals, signal);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(
      &attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | (command.on_terminal ? 0 : POSIX_SPAWN_SETSID));

  const int failure = posix_spawnp(&id, arguments[0], &streams, &attributes, arguments.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  return failure;
}

}  // namespace

bool wait_for(const std::function<bool()>& done, const StopFlag& stop, std::optional<Clock::duration> limit) {
  const Clock::time_point start = Clock::now();
  while (!done()) {
    if (stop) throw Error(ErrorCode::cancelled, "the connection was closed");
    if (limit && Clock::now() - start > *limit) return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

int check_system(int result, const std::string& action) {
  if (result < 0) throw Error(ErrorCode::io, "cannot " + action + ": " + std::generic_category().message(errno));
  return result;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Descriptor Descriptor::open(const std::string& path, int flags) {
  const std::string action = "open " + path;
  return Descriptor(check_system(::open(path.c_str(), flags | O_CLOEXEC, 0600), action));
}

std::string Descriptor::read_available() const {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = ::read(number_, buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), count);
  }
  return text;
}

bool Descriptor::write(const std::string& text) const {
  return ::write(number_, text.data(), text.size()) == std::ssize(text);
}

Process::Process(const Command& command) : leads_group_(!command.on_terminal) {
  if (const int failure = spawn(id_, command)) {
    throw Error(ErrorCode::io, "cannot start " + command.words.front() + ": " +
                                   std::generic_category().message(failure) + "; check that it is on the PATH");
  }
}

Process::~Process() {
  if (has_ended()) return;
  kill(target(), SIGTERM);
  for (int tick = 0; tick < 100 && !has_ended(); ++tick) std::this_thread::sleep_for(5ms);
  if (has_ended()) return;
  kill(target(), SIGKILL);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

bool Process::has_ended() {
  // A failure means that the program ignores SIGCHLD, and that the child is gone along with its status.
  if (int status = 0; !status_ && waitpid(id_, &status, WNOHANG) != 0) status_ = status;
  return status_.has_value();
}

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + "'";
}

}  // namespace idx::client
