#include "model/open.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "idx/dataset.hpp"

namespace idx::viewer {

Opened open_source(Opening opening) {
  SourceAddress& address = opening.address;
  if (!opening.client) {
    const int threads = std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 8);
    const DatasetOptions options{.threads = threads, .cache_bytes = opening.block_bytes};
    return {address, std::make_shared<Dataset>(address.dataset, options)};
  }
  if (address.dataset.empty()) {
    std::vector<std::string> names = opening.client->list();
    if (names.empty()) {
      throw Error(ErrorCode::not_found, "the server has no dataset; start it on a folder that holds an .idx file");
    }
    if (names.size() > 1) return {.address = address, .choices = std::move(names)};
    address.dataset = names.front();
  }
  return {address, opening.client->open(address.dataset)};
}

}  // namespace idx::viewer
