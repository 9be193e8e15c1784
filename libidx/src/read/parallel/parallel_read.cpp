#include "idx/parallel_read.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <variant>

#include "core/bytes.hpp"
#include "core/checks.hpp"
#include "core/collectives.hpp"
#include "core/parts.hpp"
#include "core/text.hpp"
#include "read/direct_read.hpp"
#include "read/parallel/exchange.hpp"
#include "read/parallel/report.hpp"

namespace idx {
namespace {

using namespace reading;

/// A call of get, not yet checked.
struct Get {
  std::string field;
  std::variant<Box, Lattice> where;
  ScalarType type;
  std::function<LaidOut<std::byte>(const Field& field, const Index3& count)> array;
};

auto plain_array(std::span<std::byte> bytes, const MemoryLayout& layout) {
  return [=](const Field& field, const Index3& count) { return lay_out(field, count, bytes, layout); };
}

Lattice samples_of(const Get& get) {
  const Box* box = std::get_if<Box>(&get.where);
  if (box == nullptr) {
    const auto& samples = std::get<Lattice>(get.where);
    if (std::ranges::min(samples.count) < 0) refuse("its count of samples is negative");
    return samples;
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (box->hi[axis] < box->lo[axis]) refuse("it is reversed; give the lower corner first");
  }
  return lattice_in(*box);
}

std::string describe(const Get& get, int rank) {
  const Box* box = std::get_if<Box>(&get.where);
  return "field " + in_quotes(get.field) + ", the " +
         (box != nullptr ? "box " + to_string(*box) : "lattice from " + to_string(std::get<Lattice>(get.where).first)) +
         " of rank " + std::to_string(rank);
}

/// All that the ranks' plans take from the dataset.
Bytes signature(const Description& description) {
  std::string text =
      to_string(description.box) + description.bits.text() + " " + std::to_string(description.bits_per_block);
  for (const Field& field : description.fields) text += " " + field.name + " " + std::to_string(field.sample_bytes());
  return to_bytes(text);
}

Bytes signature(const ReadSetup& setup) {
  return to_bytes(std::array<std::uint64_t, 5>{static_cast<std::uint64_t>(setup.missing),
                                               static_cast<std::uint64_t>(setup.damaged), setup.generation,
                                               setup.memory_limit, static_cast<std::uint64_t>(setup.allow_lossy)});
}

/// The collective part of a read.
class CollectiveRead {
 public:
  /// Collective. Makes sure that all ranks read the same thing.
  CollectiveRead(Dataset& dataset, Communicator& communicator, std::int64_t step, const ReadSetup& setup)
      : dataset_(dataset), communicator_(communicator), step_(step), setup_(setup) {
    check_same(communicator_, "the step to read", to_bytes(std::array{step}));
    check_same(communicator_, "the read's setup", signature(setup));
    all_or_none(communicator_, [&] {
      description_ = dataset_.describe();
      description_.step(step);
    });
    check_same(communicator_, "the dataset", signature(description_));
    // Other writers' steps have no generation until they are read. There, a rank keeps to the first that it meets, and
    // combining the reports compares them.
    report_.generation = number_from_rank_zero(
        communicator_, [&] { return setup.generation != 0 ? setup.generation : description_.step(step).generation; });
    if (!setup.allow_lossy) lossy_ = take_all<bool>(from_rank_zero(communicator_, [&] { return find_lossy(); }));
  }

  /// Collective.
  ReadReport run(const std::vector<Get>& gets, const std::optional<Error>& mistake) {
    all_or_none(communicator_, [&] {
      if (mistake) throw Error(*mistake);
      for (const Get& get : gets) add(get);
    });
    if (description_.rate > 0) {
      all_or_none(communicator_, [&] { read_own_wants(); });
      return combine_reports(communicator_, report_);
    }
    if (communicator_.size() == 1) read_lone_wants();
    const std::vector<Bytes> all_wants = communicator_.all_gather(to_bytes(wants_));
    std::optional<Exchange> exchange;
    all_or_none(communicator_,
                [&] { exchange.emplace(plan_input(all_wants), communicator_, std::move(destinations_)); });
    exchange->run(std::bind_front(&CollectiveRead::read, this));
    return combine_reports(communicator_, report_);
  }

 private:
  /// A flag for each field. Other writers record no errors, but zfp's chunks are always lossy.
  Bytes find_lossy() {
    const StepSummary summary = description_.format_version > 0 ? dataset_.describe_step(step_, "") : StepSummary{};
    Bytes flags;
    for (const Field& field : description_.fields) {
      const FieldSummary* held = summary.field(field.name);
      append(flags, description_.rate > 0 || (held != nullptr && held->error > 0));
    }
    return flags;
  }

  void add(const Get& get) {
    try {
      const Field& field = description_.field(get.field);
      if (get.type != field.type) {
        refuse("its values are " + std::string(to_string(get.type)) + ", but the field is " +
               std::string(to_string(field.type)));
      }
      const Lattice samples = samples_of(get);
      if (samples.empty()) return;
      result_bytes(description_, {get.field, step_, samples});
      const auto index = static_cast<int>(&field - description_.fields.data());
      if (!lossy_.empty() && lossy_[index]) {
        refuse("it was stored with a lossy codec; to restart from it anyway, set allow_lossy");
      }
      destinations_.emplace_back(field, samples, get.array(field, samples.count));
      wants_.push_back({communicator_.rank(), index, samples, destinations_.back().takes_reads() ? 1 : 0});
    } catch (const Error& error) {
      throw error.in(describe(get, communicator_.rank()));
    }
  }

  /// With no other rank to share the work, and no other want to share the blocks, there is nothing to plan.
  void read_lone_wants() {
    std::vector<int> wants_of_field(description_.fields.size());
    for (const Want& want : wants_) ++wants_of_field[want.field];
    for (std::size_t i = wants_.size(); i-- > 0;) {
      if (wants_of_field[wants_[i].field] > 1 || !read_in_place(i)) continue;
      wants_.erase(wants_.begin() + i);
      destinations_.erase(destinations_.begin() + i);
    }
  }

  /// A zfp chunk holds samples of six levels, so sharing out the levels' blocks would decode it many times. And
  /// decoding takes longer than fetching, so it is best done where the samples are wanted.
  void read_own_wants() {
    Bytes buffer;
    for (std::size_t i = 0; i < wants_.size(); ++i) {
      if (read_in_place(i)) continue;
      const Destination& destination = destinations_[i];
      const auto most = static_cast<std::int64_t>(setup_.memory_limit / 2 / destination.sample_bytes());
      for_each_part(wants_[i].samples, most, [&](const Lattice& part) {
        buffer.resize(part.volume() * destination.sample_bytes());
        read(wants_[i].field, part, dense(buffer.data(), part.count, destination.sample_bytes()));
        destination.store(part, dense<const std::byte>(buffer.data(), part.count, destination.sample_bytes()));
      });
    }
  }

  PlanInput plan_input(const std::vector<Bytes>& all_wants) const {
    PlanInput input{
        {description_.bits, description_.bits_per_block}, {}, {}, communicator_.size(), setup_.memory_limit};
    for (const Field& field : description_.fields) input.sample_bytes.push_back(field.sample_bytes());
    for (const Bytes& bytes : all_wants) std::ranges::copy(take_all<Want>(bytes), std::back_inserter(input.wants));
    return input;
  }

  bool read_in_place(std::size_t want) {
    if (!destinations_[want].takes_reads()) return false;
    read(wants_[want].field, wants_[want].samples, destinations_[want].place_of(wants_[want].samples));
    return true;
  }

  void read(int index, const Lattice& samples, const Samples& place, std::span<const Lattice> parts = {}) {
    const Field& field = description_.fields[index];
    const ReadRequest request{field.name, step_, samples, setup_.missing, setup_.damaged, report_.generation};
    add_report(report_, DirectRead::into(dataset_, request, place, field.sample_bytes(), parts));
  }

  Dataset& dataset_;
  Communicator& communicator_;
  std::int64_t step_;
  ReadSetup setup_;
  Description description_;
  std::vector<bool> lossy_;  ///< For each field, unless lossy ones are allowed.
  std::vector<Want> wants_;
  std::vector<Destination> destinations_;  ///< Of each want.
  ReadReport report_;
};

template <class Impl>
Impl& open_or_throw(const std::unique_ptr<Impl>& impl) {
  if (!impl) refuse("this read has been performed or moved away; begin another");
  return *impl;
}

}  // namespace

struct ParallelRead::Impl {
  std::shared_ptr<Dataset> dataset;
  std::shared_ptr<Communicator> communicator;
  std::int64_t step = 0;
  ReadSetup setup;
  std::vector<Get> gets{};
  std::optional<Error> mistake{};
};

ParallelReader::ParallelReader(const std::string& path, std::shared_ptr<Communicator> communicator,
                               const DatasetOptions& options)
    : communicator_(std::move(communicator)) {
  if (!communicator_) refuse("the communicator is null");
  check_same(*communicator_, "the dataset's path", to_bytes(path));
  all_or_none(*communicator_, [&] {
    dataset_ = std::make_shared<Dataset>(path, options);
    description_ = dataset_->describe();
  });
}

ParallelRead ParallelReader::begin_read(std::int64_t step, const ReadSetup& setup) const {
  if (!dataset_) refuse("this reader has been moved away");
  return ParallelRead(std::make_unique<ParallelRead::Impl>(ParallelRead::Impl{dataset_, communicator_, step, setup}));
}

ParallelRead::ParallelRead(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
ParallelRead::~ParallelRead() = default;
ParallelRead::ParallelRead(ParallelRead&&) noexcept = default;
ParallelRead& ParallelRead::operator=(ParallelRead&&) noexcept = default;

void ParallelRead::get_bytes(const std::string& field, const Box& box, ScalarType type, std::span<std::byte> bytes,
                             const MemoryLayout& layout) {
  open_or_throw(impl_).gets.push_back({field, box, type, plain_array(bytes, layout)});
}

void ParallelRead::get_sample_bytes(const std::string& field, const Lattice& samples, ScalarType type,
                                    std::span<std::byte> bytes, const MemoryLayout& layout) {
  open_or_throw(impl_).gets.push_back({field, samples, type, plain_array(bytes, layout)});
}

void ParallelRead::get_array(const std::string& field, const Lattice& samples, const StridedArray<std::byte>& array) {
  const auto laid_out = [=](const Field& stored, const Index3& count) { return lay_out(stored, count, array); };
  open_or_throw(impl_).gets.push_back({field, samples, array.type, laid_out});
}

void ParallelRead::fail(const Error& error) {
  std::optional<Error>& mistake = open_or_throw(impl_).mistake;
  if (!mistake) mistake = error;
}

ReadReport ParallelRead::perform() {
  const std::unique_ptr<Impl> ended = std::move(impl_);
  const Impl& read = open_or_throw(ended);
  return CollectiveRead(*read.dataset, *read.communicator, read.step, read.setup).run(read.gets, read.mistake);
}

}  // namespace idx
