#include "read/parallel/destination.hpp"

namespace idx::reading {

Destination::Destination(const Field& field, const Lattice& samples, std::span<std::byte> bytes,
                         const MemoryLayout& layout)
    : samples_(samples), sample_bytes_(field.sample_bytes()), array_(lay_out(field, samples.count, bytes, layout)) {
  const bool has_ghosts = bytes.size() != samples.volume() * sample_bytes_;
  if (!has_ghosts && !layout.z_fastest && array_.run_bytes == sample_bytes_) plain_bytes_ = bytes;
}

void Destination::store(const Lattice& part, const ConstSamples& values) const {
  const Samples to = array_.memory.select(samples_, part);
  for (std::size_t run = 0; run * array_.run_bytes < sample_bytes_; ++run) {
    copy_samples({values.data + run * array_.run_bytes, values.step}, {to.data + run * array_.run_step, to.step},
                 part.count, array_.run_bytes);
  }
}

}  // namespace idx::reading
