#include "config/configuration.hpp"

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <thread>
#include <utility>

#include "config/config_file.hpp"
#include "config/option_table.hpp"
#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

constexpr std::uint64_t most_file_bytes = 1 << 20;
/// An editor that saves in place leaves the file cut short for a moment, and a file that lacks its last table may be
/// valid. So a new text counts once it has stayed the same for this long.
constexpr std::chrono::milliseconds settling_time{25};
constexpr int most_settling_reads = 4;

/// Absolute, so that a simulation may change its directory. Empty if there is none.
std::string chosen_file(const std::string& of_code) {
  const char* named = std::getenv("IDX_CONFIG");
  const std::string file = named != nullptr && *named != '\0' ? named : of_code;
  return file.empty() ? file : std::filesystem::absolute(file).string();
}

std::string read_file(const std::string& file) {
  try {
    const auto opened = posix_storage()->open(file, FileMode::read);
    // A directory may claim any size, and a pipe claims none.
    if (!std::filesystem::is_regular_file(file)) throw Error(ErrorCode::io, file + " is not a regular file");
    return read_text(*opened, most_file_bytes);
  } catch (const Error& error) {
    throw error.in("the configuration file");
  }
}

FileState state_of(const std::string& file) {
  try {
    return {.text = read_file(file)};
  } catch (...) {
    return {.fault = current_error().what()};
  }
}

/// `seen`, unless the file has come to rest in another state.
FileState settled_state(const std::string& file, const FileState& seen) {
  FileState state = state_of(file);
  for (int i = 0; i < most_settling_reads && state != seen; ++i) {
    std::this_thread::sleep_for(settling_time);
    const FileState before = std::exchange(state, state_of(file));
    if (state == before) return state;
  }
  return seen;
}

Options resolved(Options options, const std::string& dataset, const std::string& file, const std::string& text,
                 const std::vector<std::string>& overrides) {
  if (!file.empty()) apply_config_file(options, file, text, dataset);
  for (const std::string& assignment : overrides) options.set(assignment);
  check_options(options);
  return options;
}

/// Gives the keys that are not reread their old values back, and says so.
void keep_fixed_keys(const Options& old, Options& options, const std::string& file,
                     std::vector<std::string>& warnings) {
  for (const auto& [help, value] : option_table()) {
    const std::string kept = value.get(old);
    if (help.reread || value.get(options) == kept) continue;
    options.set(help.key, kept);
    warnings.push_back(file + ": " + std::string(help.key).append(" cannot change in a running job, and stays ") +=
                       kept);
  }
}

}  // namespace

Options configured_options(const std::string& path, const Options& options, const std::string& config,
                           const std::vector<std::string>& overrides) {
  const std::string file = chosen_file(config);
  return resolved(options, path, file, file.empty() ? "" : read_file(file), overrides);
}

Configuration::Configuration(const std::string& dataset, const WriterSetup& setup, Communicator& communicator)
    : dataset_(dataset), of_code_(setup.options), overrides_(setup.overrides) {
  Bytes given = describe_options(of_code_);
  for (const std::string& assignment : overrides_) append_list(given, assignment);
  append_list(given, setup.config);
  check_same(communicator, "the options", given);
  // Launchers do not give all ranks the same environment, so rank 0's counts.
  const Bytes message = from_rank_zero(communicator, [&] {
    const std::string file = chosen_file(setup.config);
    Bytes bytes;
    append_list(bytes, file);
    append_list(bytes, file.empty() ? "" : read_file(file));
    return bytes;
  });
  std::span rest(message);
  file_ = to_text(take_list(rest));
  seen_.text = to_text(take_list(rest));
  all_or_none(communicator, [&] { options_ = resolved(of_code_, dataset_, file_, seen_.text, overrides_); });
}

bool Configuration::has_changed(Communicator& communicator) {
  Bytes message;
  if (communicator.rank() == 0) {
    const FileState state = settled_state(file_, seen_);
    if (state != seen_) {
      append_list(message, state.text);
      append_list(message, state.fault);
    }
  }
  communicator.broadcast(message, 0);
  if (message.empty()) return false;
  std::span<const std::byte> rest(message);
  seen_.text = to_text(take_list(rest));
  seen_.fault = to_text(take_list(rest));
  return true;
}

void Configuration::reread(Communicator& communicator, const std::function<void(const Options&)>& vet,
                           std::vector<std::string>& warnings) {
  if (file_.empty() || !has_changed(communicator)) return;
  Options next;
  try {
    all_or_none(communicator, [&] {
      if (!seen_.fault.empty()) throw Error(ErrorCode::io, seen_.fault);
      // This is what a full disk, or an editor on a slow file system, leaves.
      if (seen_.text.empty()) throw Error(ErrorCode::io, file_ + " is empty");
      next = resolved(of_code_, dataset_, file_, seen_.text, overrides_);
      keep_fixed_keys(options_, next, file_, warnings);
    });
    if (next == options_) return;
    all_or_none(communicator, [&] {
      try {
        vet(next);
      } catch (const Error& error) {
        throw error.in(file_);
      }
    });
  } catch (const Error& error) {
    warnings.push_back(std::string(error.what()) + "; the options stay as they were");
    return;
  }
  options_ = std::move(next);
}

}  // namespace idx
