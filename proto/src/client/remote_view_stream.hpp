#pragma once

#include <memory>
#include <string>

#include "client/connection.hpp"
#include "idx/source.hpp"

namespace idx::client {

using namespace wire;

std::unique_ptr<ViewStream> open_remote_view_stream(std::shared_ptr<Connection> connection, std::string dataset);

}  // namespace idx::client
