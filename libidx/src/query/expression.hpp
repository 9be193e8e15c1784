#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "query/formula.hpp"

namespace mu {
class Parser;
}

namespace idx {

/// Arithmetic on the fields at one sample, in double precision. One thread at a time.
class Expression {
 public:
  /// Throws as resolve_field does.
  Expression(const Description& description, std::string_view text);
  ~Expression();
  Expression(const Expression&) = delete;
  Expression& operator=(const Expression&) = delete;

  const std::vector<Operand>& operands() const { return formula_.operands; }
  /// Whether its value is that of its one operand.
  bool is_plain() const;

  /// `values` has a list for each operand, as long as `results`.
  void evaluate(const std::vector<std::vector<double>>& values, std::span<double> results);

 private:
  Formula formula_;
  std::vector<double> variables_;
  std::unique_ptr<mu::Parser> parser_;
};

}  // namespace idx
