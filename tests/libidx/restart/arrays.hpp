#pragma once

#include <string>

#include "idx/parallel_read.hpp"

namespace idx::test {

/// Whole numbers from 1 to 126, which every type holds, with no pattern that a wrong address could match.
double scrambled(const Index3& at, int component);

/// A caller's array for a parallel read, which knows what it should hold afterwards.
class Array {
 public:
  /// `values` are as a serial read gives them.
  Array(Field field, const Lattice& samples, const MemoryLayout& layout, const Bytes& values);
  /// Expects scrambled values.
  Array(const Field& field, const Lattice& samples, const MemoryLayout& layout = {});

  void ask(ParallelRead& read) { read.get_sample_bytes(field_.name, samples_, field_.type, bytes_, layout_); }
  /// Empty if the samples are right and the ghost cells untouched.
  std::string problem() const;

 private:
  Field field_;
  Lattice samples_;
  MemoryLayout layout_;
  Bytes bytes_;
  Bytes expected_;
};

/// Collective. Writes step 0 with scrambled values. This rank puts `box`.
CommitReport write_scrambled(const std::string& path, WriterSetup setup, const Box& box,
                             const std::shared_ptr<Communicator>& ranks);

}  // namespace idx::test
