#pragma once

// Restarting: reading on many ranks. Collective calls either succeed on all ranks or throw the same idx::Error on all,
// and the reader can then go on with another read. One thread at a time may use a reader and its reads. Any call on a
// read that was performed or moved away throws ErrorCode::invalid_argument, on that rank alone.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>

#include "idx/communicator.hpp"
#include "idx/dataset.hpp"
#include "idx/memory.hpp"
#include "idx/read.hpp"
#include "idx/writer.hpp"

namespace idx {

/// All ranks must give the same.
struct ReadSetup {
  OnMissing missing = OnMissing::automatic;
  OnDamage damaged = OnDamage::error;
  /// If not 0, the read fails with ErrorCode::stale unless the step still has this generation.
  Generation generation = 0;
  /// For the read's buffers on each rank, in bytes.
  std::uint64_t memory_limit = std::uint64_t{64} << 20;
  /// A restart must get back what was written, so fields that were stored with a lossy codec are refused without this.
  bool allow_lossy = false;
};

class ParallelRead;

/// Reads one dataset on many ranks, whichever ranks or program wrote it.
class ParallelReader {
 public:
  /// Collective. Opens the header at `path`, and throws as Dataset does.
  explicit ParallelReader(const std::string& path, std::shared_ptr<Communicator> communicator = single_process(),
                          const DatasetOptions& options = {});

  /// Local. The dataset as this rank found it on opening. This and the next last as long as the reader.
  const Description& description() const { return description_; }
  /// Local. For all else, such as a step's attributes. Its errors reach this rank alone.
  Dataset& dataset() const { return *dataset_; }

  /// Local. The read may outlive the reader.
  ParallelRead begin_read(std::int64_t step, const ReadSetup& setup = {}) const;

 private:
  std::shared_ptr<Communicator> communicator_;
  std::shared_ptr<Dataset> dataset_;
  Description description_;
};

/// What one rank wants of one step. Dropping it without a perform reads nothing.
class ParallelRead {
 public:
  ~ParallelRead();
  ParallelRead(ParallelRead&&) noexcept;
  ParallelRead& operator=(ParallelRead&&) noexcept;

  /// Local. Asks for the samples of `box`, any number of times. It may be empty, and may overlap what this or another
  /// rank asks for. `values` stays the caller's, and is borrowed until perform returns, which fills all but its ghost
  /// cells. A mistake does not throw here, where the other ranks would miss it, but in perform.
  template <std::ranges::contiguous_range Values>
    requires std::ranges::borrowed_range<Values>
  void get(const std::string& field, const Box& box, Values&& values, const MemoryLayout& layout = {}) {
    get_bytes(field, box, scalar_type_of<std::ranges::range_value_t<Values>>(),
              std::as_writable_bytes(std::span(values)), layout);
  }

  /// Local. The same at any resolution. Ghost layers count in samples of the lattice.
  template <std::ranges::contiguous_range Values>
    requires std::ranges::borrowed_range<Values>
  void get_samples(const std::string& field, const Lattice& samples, Values&& values, const MemoryLayout& layout = {}) {
    get_sample_bytes(field, samples, scalar_type_of<std::ranges::range_value_t<Values>>(),
                     std::as_writable_bytes(std::span(values)), layout);
  }

  /// Local. The same for a type that is known only at run time.
  void get_bytes(const std::string& field, const Box& box, ScalarType type, std::span<std::byte> bytes,
                 const MemoryLayout& layout = {});
  void get_sample_bytes(const std::string& field, const Lattice& samples, ScalarType type, std::span<std::byte> bytes,
                        const MemoryLayout& layout = {});

  /// Local. The same for an array with any strides. Only the samples are borrowed, and not `array` itself.
  void get_array(const std::string& field, const Lattice& samples, const StridedArray<std::byte>& array);

  /// Local. Makes perform throw `error` on all ranks, as after a mistake in a get.
  void fail(const Error& error);

  /// Collective, also for ranks that want nothing. Fills every rank's buffers from one generation of the step, and
  /// ends this read. All ranks get the same report, of all their work. Throws as Source::read does, and the buffers
  /// may then be partly filled.
  ReadReport perform();

 private:
  friend class ParallelReader;
  struct Impl;
  explicit ParallelRead(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace idx
