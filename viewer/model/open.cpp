#include "model/open.hpp"

#include <algorithm>
#include <thread>

#include "idx/client.hpp"
#include "idx/dataset.hpp"

namespace idx::viewer {

Opened open_source(const SourceAddress& address) {
  if (address.connection_file.empty()) {
    const int threads = std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 8);
    return {address, std::make_shared<Dataset>(address.dataset, DatasetOptions{.threads = threads})};
  }
  Client client(address.connection_file);
  if (!address.dataset.empty()) return {address, client.open(address.dataset)};
  std::vector<std::string> names = client.list();
  if (names.empty()) {
    throw Error(ErrorCode::not_found, "the server has no dataset; start it on a folder that holds an .idx file");
  }
  if (names.size() > 1) return {.address = address, .choices = std::move(names)};
  return {{names.front(), address.connection_file}, client.open(names.front())};
}

}  // namespace idx::viewer
