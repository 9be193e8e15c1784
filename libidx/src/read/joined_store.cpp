#include "read/joined_store.hpp"

#include <map>
#include <utility>

#include "core/strided.hpp"

namespace idx {

JoinedStore::JoinedStore(const Header& header, OwnFiles files)
    : header_(header),
      blocking_(header.blocking()),
      files_(std::move(files)),
      partitioning_(files_.record->partitioning) {}

std::shared_ptr<OwnStore> JoinedStore::store(std::int64_t partition) const {
  return stores_.find_or_make(partition, [&] {
    return std::make_shared<OwnStore>(files_, std::make_shared<Partition>(header_, partitioning_, partition));
  });
}

std::pair<std::int64_t, BlockNumber> JoinedStore::home_of(BlockNumber block) const {
  const auto [partition, local] = local_block(partitioning_.digits, block);
  return {partition, partitioning_.index == PartitionIndex::global ? block : local};
}

bool JoinedStore::has(int field, BlockNumber block) {
  const FieldRecord* stored = files_.record->field(field);
  return stored != nullptr && stored->blocks->has(blocking_.samples(block), block == 0 ? 0 : blocking_.level(block));
}

bool JoinedStore::in_joined_file(BlockNumber block) const {
  return block / header_.blocks_per_file >> partitioning_.digits == 0;
}

std::string JoinedStore::path(int field, BlockNumber block) const {
  if (in_joined_file(block)) return files_.directory.path_of("p*.bin");
  const auto [partition, number] = home_of(block);
  return store(partition)->path(field, number);
}

void JoinedStore::fetch_mixed(int field, BlockNumber block, Scratch& scratch, const Sink& sink) {
  const Lattice samples = blocking_.samples(block);
  const std::size_t sample_bytes = header_.fields[field].field.sample_bytes();
  Bytes values(samples.volume() * sample_bytes);
  FetchedBlock joined{.number = block, .samples = values, .checked = true};
  for (const std::int64_t p :
       partitions_meeting(header_.bits, partitioning_.digits, intersect(blocking_.region(block), header_.box))) {
    const Box box = partition_box(header_, partitioning_.digits, p);
    const Lattice part = intersect(samples, box);
    // A partition that lies in a gap of a partial step wrote nothing.
    if (part.empty() || files_.record->field(field)->blocks->given_in(box).empty()) continue;
    const auto source = store(p);
    const std::array number{source->partition().block_of(part.first)};
    source->fetch(field, number, scratch, [&](const FetchedBlock& mixed) {
      joined.stored_bytes += mixed.stored_bytes;
      joined.checked = joined.checked && mixed.checked;
      if (mixed.state != FetchedBlock::State::stored) {
        joined.state = FetchedBlock::State::damaged;
        joined.problem = source->path(field, number[0]) + ": " + mixed.problem;
        return;
      }
      const Lattice held = source->partition().samples(number[0]);
      copy_samples(dense(mixed.samples.data(), held.count, sample_bytes).select(held, part),
                   dense(values.data(), samples.count, sample_bytes).select(samples, part), part.count, sample_bytes);
    });
  }
  sink(joined);
}

void JoinedStore::fetch(int field, std::span<const BlockNumber> blocks, Scratch& scratch, const Sink& sink) {
  // By partition and file there.
  std::map<std::pair<std::int64_t, BlockNumber>, std::vector<BlockNumber>> batches;
  for (const BlockNumber block : blocks) {
    if (!has(field, block)) {
      sink({.number = block, .state = FetchedBlock::State::missing});
    } else if (block >> partitioning_.digits == 0) {
      fetch_mixed(field, block, scratch, sink);
    } else {
      const auto [partition, number] = home_of(block);
      batches[{partition, header_.file_of(number)}].push_back(number);
    }
  }
  for (const auto& [place, numbers] : batches) {
    const auto source = store(place.first);
    source->fetch(field, numbers, scratch, [&](FetchedBlock block) {
      const BlockNumber own = std::exchange(block.number, source->partition().identity(block.number));
      if (block.state == FetchedBlock::State::damaged && in_joined_file(block.number))
        block.problem = source->path(field, own) + ": " + block.problem;
      sink(block);
    });
  }
}

}  // namespace idx
