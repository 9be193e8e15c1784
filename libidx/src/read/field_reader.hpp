#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "query/expression.hpp"
#include "read/step_reader.hpp"

namespace idx {

/// A stored field or an expression, in one step. One thread at a time.
class FieldReader {
 public:
  /// The description and the step must outlive it. Throws as resolve_field does.
  FieldReader(const Description& description, StepReader& step, std::string_view text);

  const Field& field() const { return field_; }
  /// The stored fields that it is made of, in rising order. A job's policy names the first.
  const std::vector<int>& inputs() const { return inputs_; }
  StepReader& step() const { return step_; }
  /// False if the step's record shows that an input was not written.
  bool is_held() const;
  /// The step's record. Null if it has none or a damaged one, which `read` then reports or salvages.
  const StepRecord* sound_record() const;
  /// Whether a sound record shows that a resolution dropped AMR cells of an input.
  bool is_reduced() const;

  void read(ReadJob& job, const Target& target);
  /// As StepReader::read_parts.
  void read_parts(ReadJob& job, const Target& target, std::span<const Lattice> parts);

  /// What the stored totals and ranges call `component`. Nothing for an expression that does any arithmetic.
  std::optional<Operand> stored_channel(int component) const;
  bool ranges_hold(Search search) const;
  /// Only where ranges_hold.
  std::unique_ptr<RangePyramid> pyramid(int component) const;

 private:
  /// Null unless the patches of this input left gaps.
  const FieldRecord* with_gaps(int input) const;
  void read_stored(ReadJob& job, const Target& target);
  void evaluate(ReadJob& job, const Target& target);

  const Description& description_;
  StepReader& step_;
  Field field_;
  std::vector<int> inputs_;
  std::unique_ptr<Expression> expression_;
};

}  // namespace idx
