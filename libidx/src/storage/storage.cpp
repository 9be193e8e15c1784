#include "idx/storage.hpp"

#include "idx/error.hpp"

namespace idx {
namespace {

[[noreturn]] void refuse_link(const std::string& path) {
  throw Error(ErrorCode::unsupported, path + ": this storage has no symbolic links");
}

}  // namespace

void Storage::make_link(const std::string& path, const std::string& /*destination*/) { refuse_link(path); }
std::string Storage::read_link(const std::string& path) { refuse_link(path); }
bool Storage::set_striping(const std::string& /*directory*/, const Striping& /*striping*/) { return false; }

}  // namespace idx
