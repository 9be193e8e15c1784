#include "convert/unpacker.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "command/output.hpp"

namespace idx::cli {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Rounds the marks and the limits as the samples were rounded, and drops those that no sample can meet.
template <class Stored>
void fit(Packing& packing) {
  const auto least = static_cast<double>(std::numeric_limits<Stored>::lowest());
  const auto most = static_cast<double>(std::numeric_limits<Stored>::max());
  const auto round = [](double& number) {
    if (std::is_same_v<Stored, float>) number = static_cast<float>(number);
  };
  std::ranges::for_each(packing.missing, round);
  std::erase_if(packing.missing, [&](double mark) {
    return std::isnan(mark) ||
           (std::is_integral_v<Stored> && (mark < least || mark > most || mark != std::floor(mark)));
  });
  if (packing.doubtful && std::ranges::count(packing.missing, *packing.doubtful) > 0) packing.doubtful.reset();
  if (!packing.valid) return;
  round(packing.valid->min);
  round(packing.valid->max);
  if (packing.valid->min <= least && packing.valid->max >= most) packing.valid.reset();
}

struct Counts {
  std::int64_t invalid = 0;
  std::int64_t doubtful = 0;
  std::int64_t rounded = 0;
};

template <class Stored, class Value>
Counts unpack_as(const Packing& packing, std::span<const std::byte> stored, std::byte* values) {
  const bool scales = packing.scale != 1 || packing.offset != 0;
  const auto [least, most] = packing.valid.value_or(Range{-infinity, infinity});
  const double doubtful = packing.doubtful.value_or(std::numeric_limits<double>::quiet_NaN());
  const double scale = packing.scale;
  const double offset = packing.offset;
  const std::span<const double> marks = packing.missing;
  Counts counts;
  for (std::size_t i = 0; i < stored.size() / sizeof(Stored); ++i) {
    Stored number{};
    std::memcpy(&number, &stored[i * sizeof(Stored)], sizeof(Stored));
    const auto exact = static_cast<double>(number);
    bool is_marked = false;
    for (const double mark : marks) is_marked |= exact == mark;
    const bool is_invalid = !is_marked && (exact < least || exact > most);
    counts.invalid += is_invalid;
    counts.doubtful += !is_invalid && exact == doubtful;
    auto value = static_cast<Value>(number);
    if constexpr (std::is_floating_point_v<Value>) {
      if (std::is_integral_v<Stored>) counts.rounded += !is_marked && std::abs(exact) > 0x1p53;
      if (scales) value = static_cast<Value>(exact * scale + offset);
      if (is_marked || is_invalid) value = std::numeric_limits<Value>::quiet_NaN();
    }
    std::memcpy(values + i * sizeof(Value), &value, sizeof(Value));
  }
  return counts;
}

}  // namespace

Unpacker::Unpacker(const Variable& variable, const Job& job)
    : stored_(variable.field.type), packing_(job.as_stored ? Packing{} : variable.packing), type_(stored_) {
  std::ranges::copy(job.fills, std::back_inserter(packing_.missing));
  with_scalar_type(stored_, [&]<class Stored>(Stored) { fit<Stored>(packing_); });
  if (scales()) {
    type_ = packing_.type.value_or(ScalarType::float64);
  } else if (changes() && stored_ != ScalarType::float32) {
    type_ = size_of(stored_) <= 2 ? ScalarType::float32 : ScalarType::float64;
  }
}

void Unpacker::unpack(std::span<const std::byte> stored, std::span<std::byte> values, const std::string& field,
                      Tally& tally) const {
  const Counts counts = with_scalar_type(stored_, [&]<class Stored>(Stored) {
    if (type_ == stored_) return unpack_as<Stored, Stored>(packing_, stored, values.data());
    if (type_ == ScalarType::float32) return unpack_as<Stored, float>(packing_, stored, values.data());
    return unpack_as<Stored, double>(packing_, stored, values.data());
  });
  const std::string whose = "of '" + field + "' ";
  if (counts.invalid > 0)
    tally[whose + "lay outside its valid range, and are NaN; --as-stored keeps them"] += counts.invalid;
  if (counts.rounded > 0) tally[whose + "were rounded to float64; --as-stored keeps the integers"] += counts.rounded;
  if (counts.doubtful > 0) {
    const std::string mark = command::number_text(*packing_.doubtful);
    tally[whose + "are " + mark + ", as the file's unwritten ones would be; --fill " + mark + " makes them NaN"] +=
        counts.doubtful;
  }
}

}  // namespace idx::cli
