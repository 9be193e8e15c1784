#include "config/programs.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <filesystem>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "core/text.hpp"
#include "idx/error.hpp"
#include "idx/storage.hpp"

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#endif

namespace idx {
namespace {

/// Programs that never end must not use up the user's processes.
constexpr int most_running = 256;

struct Inheritance {
  std::string_view prefix;
  bool passed_on;
};

/// The first match decides. With what a launcher sets, a program that uses MPI would take itself for rank 0 of the
/// job; the user's own MCA parameters stay. With IDX_CONFIG, one that writes a dataset would start itself without end.
constexpr auto inheritances = std::to_array<Inheritance>({
    {"IDX_CONFIG=", false},
    {"OMPI_MCA_ess", false},
    {"OMPI_MCA_orte_", false},
    {"OMPI_MCA_pmix=", false},
    {"OMPI_MCA_num_procs=", false},
    {"OMPI_MCA_initial_wdir=", false},
    {"OMPI_MCA_", true},
    {"OMPI_ALLOW_", true},
    {"OMPI_", false},
    {"PMIX_MCA_", true},
    {"PMIX_", false},
    {"PRTE_MCA_", true},
    {"PRTE_", false},
    {"PMI_", false},
    {"MPI_LOCAL", false},
    {"PALS_", false},
    {"SLURM_STEP", false},
    {"SLURM_PROCID=", false},
    {"SLURM_LOCALID=", false},
});

std::vector<std::string> environment_outside_the_job() {
  std::vector<std::string> kept;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto rule =
        std::ranges::find_if(inheritances, [&](const Inheritance& one) { return text.starts_with(one.prefix); });
    if (rule == inheritances.end() || rule->passed_on) kept.emplace_back(text);
  }
  return kept;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

void check(int error) {
  if (error != 0) throw Error(ErrorCode::io, std::generic_category().message(error));
}

/// posix_spawnp would read the PATH of the moment.
std::string find_program(const std::string& name, const std::vector<std::string>& environment) {
  if (name.find('/') != std::string::npos) return name;
  constexpr std::string_view key = "PATH=";
  const auto entry = std::ranges::find_if(environment, [&](const std::string& text) { return text.starts_with(key); });
  const std::string directories = entry == environment.end() ? "/usr/bin:/bin" : entry->substr(key.size());
  for (const std::string_view directory : split(directories, ':')) {
    const std::filesystem::path file = std::filesystem::path(directory) / name;
    std::error_code absent;
    if (std::filesystem::is_regular_file(file, absent) && ::access(file.c_str(), X_OK) == 0) return file.string();
  }
  throw Error(ErrorCode::io, std::generic_category().message(ENOENT));
}

/// posix_spawn, unlike fork, neither copies the simulation's page tables nor upsets the memory that MPI has pinned.
class Spawner {
 public:
  Spawner() {
    posix_spawn_file_actions_init(&actions_);
    posix_spawnattr_init(&attributes_);
  }
  ~Spawner() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&actions_);
  }
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;

  pid_t spawn(std::vector<std::string>& command, std::vector<std::string>& environment) {
    // In a process group of its own, it cannot signal the simulation by way of the group.
    const int flags = POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | keep_only_output();
    check(posix_spawnattr_setflags(&attributes_, static_cast<short>(flags)));
    sigset_t signals;
    sigemptyset(&signals);
    check(posix_spawnattr_setsigmask(&attributes_, &signals));
    sigfillset(&signals);
    check(posix_spawnattr_setsigdefault(&attributes_, &signals));
    const std::string program = find_program(command.front(), environment);
    pid_t process = 0;
    check(posix_spawn(&process, program.c_str(), &actions_, &attributes_, pointers_to(command).data(),
                      pointers_to(environment).data()));
    return process;
  }

 private:
  /// The simulation and MPI open files and sockets that would otherwise be inherited. Returns the flags that it needs.
  int keep_only_output() {
    check(posix_spawn_file_actions_addopen(&actions_, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
#ifdef __APPLE__
    check(posix_spawn_file_actions_addinherit_np(&actions_, STDOUT_FILENO));
    check(posix_spawn_file_actions_addinherit_np(&actions_, STDERR_FILENO));
    return POSIX_SPAWN_CLOEXEC_DEFAULT;
#else
    // The C libraries of many clusters are too old for posix_spawn_file_actions_addclosefrom_np.
    for (const DirectoryEntry& entry : posix_storage()->list("/proc/self/fd")) {
      const auto descriptor = static_cast<int>(parse_integer(entry.name).value_or(0));
      if (descriptor > STDERR_FILENO) check(posix_spawn_file_actions_addclose(&actions_, descriptor));
    }
    return 0;
#endif
  }

  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
};

/// What went wrong with the process, or nothing. Nothing is known if the simulation reaps all children itself.
std::string wait_for_end(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0) {
    if (errno != EINTR) return "";
  }
  if (WIFSIGNALED(status)) return "was ended by signal " + std::to_string(WTERMSIG(status));
  return WEXITSTATUS(status) == 0 ? "" : "ended with status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace

struct Programs::State {
  std::mutex mutex;
  std::condition_variable ended;
  int running = 0;
  std::vector<std::string> failures;

  void await(pid_t process, const std::string& purpose) {
    // The simulation's signals are for its own threads.
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    const std::string fault = wait_for_end(process);
    const std::scoped_lock lock(mutex);
    if (!fault.empty()) failures.push_back(purpose + " " + fault);
    --running;
    ended.notify_all();
  }
};

Programs::Programs() : state_(std::make_shared<State>()), environment_(environment_outside_the_job()) {}

void Programs::start(std::vector<std::string> command, const std::string& purpose) {
  const std::scoped_lock lock(state_->mutex);
  try {
    if (state_->running >= most_running) {
      throw Error(ErrorCode::busy, "those of " + std::to_string(most_running) + " earlier steps are still running");
    }
    std::thread(&State::await, state_, Spawner().spawn(command, environment_), purpose).detach();
    ++state_->running;
  } catch (...) {
    throw current_error().in(purpose + " could not be started");
  }
}

std::vector<std::string> Programs::take_failures(std::chrono::milliseconds patience) {
  std::unique_lock lock(state_->mutex);
  state_->ended.wait_for(lock, patience, [&] { return state_->running == 0; });
  return std::exchange(state_->failures, {});
}

}  // namespace idx
