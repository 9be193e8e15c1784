// The yardsticks: system calls and the zfp library, with nothing around them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "idx/communicator.hpp"
#include "idx/options.hpp"
#include "team_work.hpp"

namespace idx::bench {

/// Puts all variables into one new file, each with one pwrite.
void write_raw(const std::string& path, const Work& work, bool sync);

/// Fills `parts` from consecutive bytes of a file. Each thread takes a share of each part, with one pread.
void read_raw(const std::string& path, const std::vector<std::span<std::byte>>& parts, int threads);

/// Codes an array of float32 in memory, at the rate or the tolerance of `options`.
class BareZfp {
 public:
  /// Returns the size of the stream, which is kept for `decompress`.
  std::size_t compress(std::span<std::byte> values, const Index3& size, const Options& options);
  void decompress(std::span<std::byte> values, const Index3& size, const Options& options);

 private:
  std::size_t code(bool compressing, std::span<std::byte> values, const Index3& size, const Options& options);

  Bytes stream_;
};

}  // namespace idx::bench
