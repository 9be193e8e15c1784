#pragma once

#include <functional>
#include <string>
#include <vector>

#include "idx/writer.hpp"

namespace idx {

/// What a file held, or why it could not be read.
struct FileState {
  std::string text{};
  std::string fault{};

  bool operator==(const FileState&) const = default;
};

/// A writer's options: those of the code, under those of the configuration file, under the overrides. Rank 0 alone
/// reads the file.
class Configuration {
 public:
  /// Collective. Throws on all ranks if they gave different options, or if the options or the file are not valid.
  Configuration(const std::string& dataset, const WriterSetup& setup, Communicator& communicator);

  const Options& options() const { return options_; }

  /// Collective. Takes over what has changed in the file. `vet` runs on every
  /// rank, must not communicate, and throws for options with which the writer could not go on. No fault of the file
  /// throws here: the options stay, and a warning, the same on all ranks, is added once for each state of the file.
  void reread(Communicator& communicator, const std::function<void(const Options&)>& vet,
              std::vector<std::string>& warnings);

 private:
  /// Collective. Brings `seen_` up to date.
  bool has_changed(Communicator& communicator);

  std::string dataset_;
  Options of_code_;
  std::vector<std::string> overrides_;
  std::string file_;  ///< Absolute, or empty.
  FileState seen_;
  Options options_;
};

}  // namespace idx
