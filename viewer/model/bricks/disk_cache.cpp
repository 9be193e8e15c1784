#include "model/bricks/disk_cache.hpp"

#include <xxhash.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <limits>
#include <sstream>
#include <tuple>

#include "idx/error.hpp"

namespace idx::viewer {
namespace {

namespace fs = std::filesystem;

/// Part of every name, so that files of another layout are never read, and age out.
constexpr int layout_version = 1;
constexpr std::size_t hash_digits = 32;
constexpr std::uint64_t disk_block = 4096;

/// The samples, their states and the problem follow, in this machine's byte order.
struct FileHead {
  std::uint64_t checksum;
  std::uint64_t state;
  double error;
  std::uint64_t data_bytes;
  std::uint64_t state_bytes;
  std::uint64_t problem_bytes;
};

std::uint64_t on_disk(std::uint64_t bytes) { return (bytes + disk_block - 1) / disk_block * disk_block; }

std::uint64_t checksum_of(const std::string& name, const Brick& brick) {
  std::uint64_t sum = XXH3_64bits_withSeed(name.data(), name.size(), static_cast<std::uint64_t>(brick.state));
  sum = XXH3_64bits_withSeed(&brick.error, sizeof brick.error, sum);
  sum = XXH3_64bits_withSeed(brick.data.data(), brick.data.size(), sum);
  sum = XXH3_64bits_withSeed(brick.sample_states.data(), brick.sample_states.size(), sum);
  return XXH3_64bits_withSeed(brick.problem.data(), brick.problem.size(), sum);
}

bool write_brick(const fs::path& path, const Brick& brick) {
  const FileHead head{checksum_of(path.filename(), brick),
                      static_cast<std::uint64_t>(brick.state),
                      brick.error,
                      brick.data.size(),
                      brick.sample_states.size(),
                      brick.problem.size()};
  std::ofstream file(path, std::ios::binary);
  const auto put = [&](const void* bytes, std::size_t count) { file.write(static_cast<const char*>(bytes), count); };
  put(&head, sizeof head);
  put(brick.data.data(), head.data_bytes);
  put(brick.sample_states.data(), head.state_bytes);
  put(brick.problem.data(), head.problem_bytes);
  file.close();
  return file.good();
}

/// The file takes at most `most_bytes`, whatever its head says.
std::optional<Brick> read_brick(const fs::path& path, std::uint64_t most_bytes) {
  std::ifstream file(path, std::ios::binary);
  const auto get = [&](void* bytes, std::size_t count) { file.read(static_cast<char*>(bytes), count); };
  FileHead head{};
  get(&head, sizeof head);
  if (std::max({head.data_bytes, head.state_bytes, head.problem_bytes}) > most_bytes) return std::nullopt;
  Brick brick{.state = static_cast<BrickState>(head.state), .error = head.error};
  brick.data.resize(head.data_bytes);
  brick.sample_states.resize(head.state_bytes);
  brick.problem.resize(head.problem_bytes);
  get(brick.data.data(), head.data_bytes);
  get(brick.sample_states.data(), head.state_bytes);
  get(brick.problem.data(), head.problem_bytes);
  if (!file || checksum_of(path.filename(), brick) != head.checksum) return std::nullopt;
  return brick;
}

Lattice samples_in_name(std::string numbers) {
  std::ranges::replace(numbers, '_', ' ');
  std::istringstream words(numbers);
  Lattice samples;
  for (Index3* part : {&samples.first, &samples.stride, &samples.count}) {
    for (std::int64_t& number : *part) words >> number;
  }
  return samples;
}

}  // namespace

DiskCache::DiskCache(const std::string& folder, std::uint64_t budget, std::string dataset)
    : folder_(folder), budget_(budget), dataset_(std::move(dataset)) {
  // The bricks are the user's data, which others on this machine may have no right to.
  if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
  lock_ = posix_storage()->open(folder_ / "lock", FileMode::update);
  if (!lock_->try_lock()) throw Error(ErrorCode::busy, "another viewer uses the cache in " + folder);
  scan();
  shrink_to(budget_);
}

void DiskCache::scan() {
  std::vector<std::tuple<std::int64_t, Name, std::uint64_t>> found;
  const std::shared_ptr<Storage> storage = posix_storage();
  for (const auto& [file, kind] : storage->list(folder_)) {
    if (kind != FileKind::file || file.size() <= hash_digits) continue;
    Name name{file.substr(0, hash_digits), samples_in_name(file.substr(hash_digits))};
    if (path_of(name).filename() != file) continue;  // Not ours to count, nor to remove.
    const FileStatus status = storage->status(path_of(name));
    found.emplace_back(status.modified_ns, std::move(name), on_disk(status.size));
  }
  std::ranges::sort(found);
  for (const auto& [time, name, bytes] : found) add(name, bytes);
}

std::string DiskCache::hash_of(const Series& series) const {
  std::ostringstream key;
  key << layout_version << ' ' << std::quoted(dataset_) << std::quoted(series.field) << series.step << ' '
      << series.generation << ' ' << std::hexfloat << series.tolerance;
  const std::string text = key.str();
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  std::ostringstream digits;
  digits << std::hex << std::setfill('0');
  for (const std::uint64_t half : {hash.high64, hash.low64}) digits << std::setw(hash_digits / 2) << half;
  return digits.str();
}

fs::path DiskCache::path_of(const Name& name) const {
  std::string file = name.first;
  for (const Index3& part : {name.second.first, name.second.stride, name.second.count}) {
    for (const std::int64_t number : part) file.append("_").append(std::to_string(number));
  }
  return folder_ / (file + ".brick");
}

std::vector<Lattice> DiskCache::held(const Series& series) const {
  const Name lowest{hash_of(series), {.first = {std::numeric_limits<std::int64_t>::min(), 0, 0}}};
  std::vector<Lattice> bricks;
  const std::scoped_lock lock(mutex_);
  for (auto at = places_.lower_bound(lowest); at != places_.end() && at->first.first == lowest.first; ++at) {
    bricks.push_back(at->first.second);
  }
  return bricks;
}

bool DiskCache::holds(const BrickKey& key) const {
  const Name name{hash_of(key.first), key.second};
  const std::scoped_lock lock(mutex_);
  return places_.contains(name);
}

std::uint64_t DiskCache::bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

void DiskCache::add(const Name& name, std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  places_.emplace(name, entries_.insert(entries_.end(), {name, bytes}));
  bytes_ += bytes;
}

void DiskCache::remove(const Name& name) {
  std::error_code gone;
  fs::remove(path_of(name), gone);
  const std::scoped_lock lock(mutex_);
  if (const auto place = places_.extract(name)) {
    bytes_ -= place.mapped()->bytes;
    entries_.erase(place.mapped());
  }
}

void DiskCache::shrink_to(std::uint64_t most) {
  const auto oldest = [&] {
    const std::scoped_lock lock(mutex_);
    return entries_.front().name;
  };
  while (bytes() > most) remove(oldest());
}

void DiskCache::store(const BrickKey& key, const Brick& brick) {
  const std::uint64_t size =
      on_disk(sizeof(FileHead) + brick.data.size() + brick.sample_states.size() + brick.problem.size());
  const std::scoped_lock files(files_mutex_);
  if (brick.state == BrickState::damaged || size > budget_ || holds(key)) return;
  shrink_to(budget_ - size);
  const Name name{hash_of(key.first), key.second};
  if (write_brick(path_of(name), brick)) {
    add(name, size);
  } else {
    remove(name);
  }
}

std::optional<Brick> DiskCache::load(const BrickKey& key) {
  const Name name{hash_of(key.first), key.second};
  const std::scoped_lock files(files_mutex_);
  std::uint64_t size = 0;
  {
    const std::scoped_lock lock(mutex_);
    const auto place = places_.find(name);
    if (place == places_.end()) return std::nullopt;
    entries_.splice(entries_.end(), entries_, place->second);
    size = place->second->bytes;
  }
  std::optional<Brick> brick = read_brick(path_of(name), size);
  if (!brick) {
    remove(name);
    return std::nullopt;
  }
  std::error_code ignored;
  fs::last_write_time(path_of(name), fs::file_time_type::clock::now(), ignored);  // The next run's order of use.
  brick->samples = key.second;
  brick->generation = key.first.generation;
  return brick;
}

}  // namespace idx::viewer
