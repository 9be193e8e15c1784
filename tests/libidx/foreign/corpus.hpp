#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <vector>

namespace idx::test {

/// The top headers of the shared corpus's datasets, in order. Empty if the corpus is absent.
inline std::vector<std::filesystem::path> corpus_headers() {
  namespace fs = std::filesystem;
  const char* shared = std::getenv("IDX_SHARED_DIR");
  std::vector<fs::path> headers;
  if (shared == nullptr || !fs::is_directory(fs::path(shared) / "corpus")) return headers;
  for (const auto& entry : fs::recursive_directory_iterator(fs::path(shared) / "corpus")) {
    const bool partition = entry.path().stem().string().find('_') != std::string::npos;
    if (entry.path().extension() == ".idx" && !partition) headers.push_back(entry.path());
  }
  std::ranges::sort(headers);
  return headers;
}

}  // namespace idx::test
