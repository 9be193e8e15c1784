#include "idx/version.hpp"

namespace idx {

std::string_view version() { return IDX_VERSION; }

}  // namespace idx
