#pragma once

#include <string>

#include "idx/dataset.hpp"

namespace idx::server {

/// The protocol spells a name that is not UTF-8 with U+FFFD. This gives a field or an expression with the dataset's
/// own names back in it. Throws if two of them are spelt alike.
std::string with_stored_names(Dataset& dataset, std::string text);

/// The same for the field of a request.
template <class Request>
Request for_stored_field(Dataset& dataset, Request request) {
  request.field = with_stored_names(dataset, std::move(request.field));
  return request;
}

}  // namespace idx::server
