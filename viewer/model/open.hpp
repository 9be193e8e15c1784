#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "idx/client.hpp"
#include "model/state/state.hpp"

namespace idx::viewer {

struct Opening {
  SourceAddress address{};
  std::optional<Client> client{};                        ///< For a remote address.
  std::uint64_t block_bytes = std::uint64_t{256} << 20;  ///< What local files may keep in memory.
};

/// A source, or else the datasets among which the user has to choose.
struct Opened {
  SourceAddress address{};  ///< With the dataset's name filled in, if the server has just one.
  std::shared_ptr<Source> source{};
  std::vector<std::string> choices{};
};

/// Waits for the disk or the server, and throws idx::Error.
Opened open_source(Opening opening);

/// open_source, or something that wraps it.
using Opener = std::function<Opened(Opening)>;

}  // namespace idx::viewer
