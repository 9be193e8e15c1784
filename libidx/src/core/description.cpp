#include "idx/description.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"
#include "idx/read.hpp"

namespace idx {
namespace {

constexpr std::size_t most_listed = 12;

/// "a, b, c", with the middle of a long list left out.
std::string listing(const auto& items, const auto& text_of) {
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), most_listed); ++i) text += (i > 0 ? ", " : "") + text_of(items[i]);
  if (items.size() > most_listed) text += ", ... " + text_of(items.back());
  return text;
}

void check_inside(const Lattice& samples, const Box& data) {
  if (std::ranges::min(samples.stride) < 1) refuse("the stride " + to_string(samples.stride) + " must be positive");
  if (samples.empty()) refuse("the box holds no sample at this stride; choose a larger box or a finer level");
  for (int axis = 0; axis < 3; ++axis) {
    std::int64_t end = 0;
    if (__builtin_mul_overflow(samples.count[axis] - 1, samples.stride[axis], &end) ||
        __builtin_add_overflow(end, samples.first[axis], &end) || __builtin_add_overflow(end, 1, &end)) {
      refuse("the box is too large; choose one inside " + to_string(data));
    }
  }
  if (!data.contains(samples.bounds())) {
    refuse("the box " + to_string(samples.bounds()) + " reaches outside the data; choose one inside " +
           to_string(data));
  }
}

void check_rate(const Description& description, double rate) {
  if (rate >= 0 && rate <= description.rate) return;
  throw Error(ErrorCode::invalid_argument,
              description.rate == 0 ? "only data that was written with zfp:rate can be read at a rate"
                                    : "choose a rate above 0 and up to the stored " + real_text(description.rate));
}

}  // namespace

const Field& Description::field(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &Field::name);
  if (found != fields.end()) return *found;
  throw Error(ErrorCode::not_found, "there is no field " + in_quotes(name) + "; choose one of " +
                                        listing(fields, [](const Field& known) { return in_quotes(known.name); }));
}

const StepEntry& Description::step(std::int64_t number) const {
  const auto found = std::ranges::lower_bound(steps, number, {}, &StepEntry::number);
  if (found != steps.end() && found->number == number) return *found;
  const std::string known = listing(steps, [](const StepEntry& entry) { return std::to_string(entry.number); });
  throw Error(ErrorCode::not_found, "there is no step " + std::to_string(number) +
                                        (steps.empty() ? "; the dataset has none" : "; choose one of " + known));
}

void StepSummary::check_online() const {
  if (state == StepState::online) return;
  throw Error(state == StepState::offline ? ErrorCode::offline : ErrorCode::damaged, problem);
}

const FieldSummary* StepSummary::field(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &FieldSummary::name);
  return found == fields.end() ? nullptr : &*found;
}

std::size_t result_bytes(const Description& description, const ReadRequest& request) {
  const Field field = resolve_field(description, request.field);
  description.step(request.step);
  check_inside(request.samples, description.box);
  check_rate(description, request.rate);
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(request.samples.volume(), field.sample_bytes(), &bytes)) {
    throw Error(ErrorCode::invalid_argument, "the result is too large; choose a smaller box or a coarser level");
  }
  return static_cast<std::size_t>(bytes);
}

}  // namespace idx
