#include "read/parallel/destination.hpp"

namespace idx::reading {

Destination::Destination(const Field& field, const Lattice& samples, const LaidOut<std::byte>& array)
    : samples_(samples), sample_bytes_(field.sample_bytes()), array_(array) {}

bool Destination::takes_reads() const {
  return array_.run_bytes == sample_bytes_ && array_.memory.step[0] == static_cast<std::int64_t>(sample_bytes_);
}

void Destination::store(const Lattice& part, const ConstSamples& values) const {
  const Samples to = array_.memory.select(samples_, part);
  for (std::size_t run = 0; run * array_.run_bytes < sample_bytes_; ++run) {
    copy_samples({values.data + run * array_.run_bytes, values.step}, {to.data + run * array_.run_step, to.step},
                 part.count, array_.run_bytes);
  }
}

}  // namespace idx::reading
