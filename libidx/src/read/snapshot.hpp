#pragma once

#include <functional>
#include <memory>
#include <string>

#include "format/header.hpp"
#include "read/step_reader.hpp"

namespace idx {

/// A dataset as it was at one moment.
struct Snapshot {
  std::shared_ptr<const Header> header;
  Description description;
  /// The storage that the snapshot was loaded from must outlive the readers.
  std::function<std::shared_ptr<StepReader>(const StepEntry&)> open_step;
  std::string stamp;
  /// What is wrong with the catalogue, if the steps had to be listed without it.
  std::string damage{};
  /// Another header may be moved into the place of ours, and leave its catalogue as it was.
  std::string header_stamp{};
};

std::shared_ptr<const Snapshot> load_snapshot(Storage& storage, const std::string& path);

/// Costs one small read, and a look at the header's size and time.
bool is_current(const Snapshot& snapshot, Storage& storage, const std::string& path);

}  // namespace idx
