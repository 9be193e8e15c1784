#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/connection.hpp"
#include "idx/source.hpp"

namespace idx::client {

std::unique_ptr<ViewStream> open_remote_view_stream(std::shared_ptr<Connection> connection, std::string dataset);

std::unique_ptr<Watch> open_remote_watch(std::shared_ptr<Connection> connection, std::string dataset,
                                         const std::vector<StepEntry>& known);

}  // namespace idx::client
