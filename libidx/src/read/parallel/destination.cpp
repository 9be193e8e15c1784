#include "read/parallel/destination.hpp"

namespace idx::reading {

Destination::Destination(const Field& field, const Lattice& samples, const LaidOut<std::byte>& array)
    : samples_(samples), sample_bytes_(field.sample_bytes()), array_(array) {
  const Samples plain = dense(array.memory.data, samples.count, sample_bytes_);
  const auto fits = [&](int axis) { return samples.count[axis] == 1 || array.memory.step[axis] == plain.step[axis]; };
  if (array.run_bytes == sample_bytes_ && fits(0) && fits(1) && fits(2))
    plain_bytes_ = {plain.data, samples.volume() * sample_bytes_};
}

void Destination::store(const Lattice& part, const ConstSamples& values) const {
  const Samples to = array_.memory.select(samples_, part);
  for (std::size_t run = 0; run * array_.run_bytes < sample_bytes_; ++run) {
    copy_samples({values.data + run * array_.run_bytes, values.step}, {to.data + run * array_.run_step, to.step},
                 part.count, array_.run_bytes);
  }
}

}  // namespace idx::reading
