#pragma once

#include <memory>
#include <string>
#include <vector>

#include "idx/source.hpp"

namespace idx {

namespace wire {
class Connection;
}

/// A connection to an idx-server. Calls may come from several threads at once, and throw idx::Error:
/// ErrorCode::unauthenticated for a wrong token, and ErrorCode::unavailable within a few seconds for a server that
/// cannot be reached. Link idx::client.
class Client {
 public:
  /// Reads the file that the server wrote when it became ready. The first call after this one connects.
  explicit Client(const std::string& connection_file);

  /// The datasets that the server has now, as paths of headers below its root, in alphabetical order.
  std::vector<std::string> list();

  /// Throws if the server cannot open the dataset. The source keeps the connection alive.
  std::shared_ptr<Source> open(const std::string& name);

 private:
  std::shared_ptr<wire::Connection> connection_;
};

}  // namespace idx
