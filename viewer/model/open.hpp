#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "idx/source.hpp"
#include "model/state.hpp"

namespace idx::viewer {

/// A source, or else the datasets among which the user has to choose.
struct Opened {
  SourceAddress address{};  ///< With the dataset's name filled in, if the server has just one.
  std::shared_ptr<Source> source{};
  std::vector<std::string> choices{};
};

/// Waits for the disk or the server, and throws idx::Error.
Opened open_source(const SourceAddress& address);

/// open_source, or something that wraps it.
using Opener = std::function<Opened(const SourceAddress&)>;

}  // namespace idx::viewer
