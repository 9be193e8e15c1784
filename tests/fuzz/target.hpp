#pragma once

// A target hands any bytes to one parser and checks what comes of them. libFuzzer drives it in search of faults, and
// fuzz_replay_test with the inputs that once showed one.

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace idx::fuzz {

struct Target {
  /// Returns whether the product took the input. Throws for a fault, and never because the input is bad.
  bool (*run)(std::string_view input);
  /// Inputs that the product takes, from which the search starts.
  std::vector<std::string> (*seeds)();
};

Target blocks_target();
Target connection_file_target();
Target header_target();
Target npy_target();
Target nrrd_target();
Target options_target();
Target requests_target();
Target step_record_target();
Target templates_target();
Target viewer_state_target();
Target zfp_target();

/// Throws std::logic_error, which nothing here catches.
void require(bool holds, const char* property);

/// False if `work` throws an idx::Error that blames the input. Any other exception is a fault, and goes on.
bool accepts(const std::function<void()>& work);
/// The message of the error for which `accepts` last gave false.
std::string& last_refusal();

/// Takes the text up to `separator`, and that too, off the front.
std::string_view take_until(std::string_view& input, char separator);

/// Replaces the first `from`, which must be there.
std::string replaced(std::string text, std::string_view from, std::string_view to);

std::string content_of(const std::filesystem::path& file);

/// The project's folder tests/.
std::filesystem::path tests_folder();

/// A folder that lasts as long as the process, for the parsers that take a path.
const std::filesystem::path& scratch_folder();
/// Writes a file there, and returns its path.
std::string scratch_file(const std::string& name, std::string_view content);

}  // namespace idx::fuzz
