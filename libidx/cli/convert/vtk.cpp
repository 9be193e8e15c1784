#include "convert/vtk.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include "idx/error.hpp"

namespace idx::cli {
namespace {

/// The name of the module's function for this kind of file, or null.
const char* entry_for(const std::string& path) {
  static const std::map<std::string, const char*> entries{
      {".vti", "idx_open_vtk_xml"},  {".vtr", "idx_open_vtk_xml"},    {".pvti", "idx_open_vtk_xml"},
      {".pvtr", "idx_open_vtk_xml"}, {".vtk", "idx_open_vtk_legacy"}, {".nrrd", "idx_open_nrrd"},
      {".nhdr", "idx_open_nrrd"},    {".mha", "idx_open_meta_image"}, {".mhd", "idx_open_meta_image"}};
  std::string extension = std::filesystem::path(path).extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const auto found = entries.find(extension);
  return found == entries.end() ? nullptr : found->second;
}

/// Beside the library, wherever that was installed or moved to.
std::filesystem::path module_path() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&current_error), &library);
  return std::filesystem::path(library.dli_fname).parent_path() / "libidx" / "idx-vtk.so";
}

}  // namespace

bool is_vtk_name(const std::string& path) { return entry_for(path) != nullptr; }

std::unique_ptr<GridFile> open_vtk(const std::string& path) {
  // It stays loaded, as VTK's singletons need.
  void* const module = dlopen(module_path().c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* const entry = module != nullptr ? dlsym(module, entry_for(path)) : nullptr;
  if (entry == nullptr) {
    throw Error(ErrorCode::unsupported,
                std::string("this format needs VTK and a build with IDX_WITH_VTK (") + dlerror() + ")");
  }
  return std::unique_ptr<GridFile>(reinterpret_cast<GridFile* (*)(const char*)>(entry)(path.c_str()));
}

}  // namespace idx::cli
