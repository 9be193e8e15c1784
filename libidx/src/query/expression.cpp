#include "query/expression.hpp"

#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/text.hpp"

namespace idx {
namespace {

using Unary = double (*)(double);
using Binary = double (*)(double, double);

/// These replace the library's own, which differ between its versions and include random numbers.
const std::map<std::string, Unary>& unary_functions() {
  static const std::map<std::string, Unary> functions{
      {"abs", [](double x) { return std::abs(x); }},   {"sqrt", [](double x) { return std::sqrt(x); }},
      {"exp", [](double x) { return std::exp(x); }},   {"log", [](double x) { return std::log(x); }},
      {"log2", [](double x) { return std::log2(x); }}, {"log10", [](double x) { return std::log10(x); }},
      {"sin", [](double x) { return std::sin(x); }},   {"cos", [](double x) { return std::cos(x); }},
      {"tan", [](double x) { return std::tan(x); }},   {"asin", [](double x) { return std::asin(x); }},
      {"acos", [](double x) { return std::acos(x); }}, {"atan", [](double x) { return std::atan(x); }},
      {"sinh", [](double x) { return std::sinh(x); }}, {"cosh", [](double x) { return std::cosh(x); }},
      {"tanh", [](double x) { return std::tanh(x); }}, {"floor", [](double x) { return std::floor(x); }},
      {"ceil", [](double x) { return std::ceil(x); }}, {"isnan", [](double x) { return std::isnan(x) ? 1.0 : 0.0; }}};
  return functions;
}

/// As in numpy, min and max pass a NaN on, and do not hide it.
const std::map<std::string, Binary>& binary_functions() {
  static const std::map<std::string, Binary> functions{
      {"min", [](double x, double y) { return std::isnan(y) ? y : std::min(x, y); }},
      {"max", [](double x, double y) { return std::isnan(y) ? y : std::max(x, y); }},
      {"atan2", [](double y, double x) { return std::atan2(y, x); }},
      {"hypot", [](double x, double y) { return std::hypot(x, y); }},
      {"pow", [](double x, double y) { return std::pow(x, y); }}};
  return functions;
}

std::string function_names() {
  std::string names = "mag";
  for (const auto& [name, function] : unary_functions()) names += ", " + name;
  for (const auto& [name, function] : binary_functions()) names += ", " + name;
  return names;
}

/// The library's own messages speak of the formula's variables and positions, which the user has not seen.
std::string reason_for(const mu::ParserError& error) {
  switch (error.GetCode()) {
    case mu::ecUNASSIGNABLE_TOKEN: return "it calls an unknown function; choose one of " + function_names();
    case mu::ecMISSING_PARENS:
    case mu::ecUNEXPECTED_PARENS: return "a parenthesis is missing or out of place";
    case mu::ecTOO_FEW_PARAMS:
    case mu::ecTOO_MANY_PARAMS: return in_quotes(error.GetToken()) + " has the wrong number of arguments";
    case mu::ecMISSING_ELSE_CLAUSE:
    case mu::ecMISPLACED_COLON: return "a choice is written CONDITION ? A : B";
    case mu::ecUNEXPECTED_EOF: return "it ends early";
    default: return "an operator or a value is missing";
  }
}

}  // namespace

Expression::Expression(const Description& description, std::string_view text)
    : formula_(bind_fields(description, text)),
      variables_(formula_.operands.size()),
      parser_(std::make_unique<mu::Parser>()) {
  try {
    parser_->ClearFun();
    parser_->ClearConst();
    // The optimizer regroups terms, which changes their rounding.
    parser_->EnableOptimizer(false);
    for (const auto& [name, function] : unary_functions()) parser_->DefineFun(name, function);
    for (const auto& [name, function] : binary_functions()) parser_->DefineFun(name, function);
    for (std::size_t i = 0; i < variables_.size(); ++i) parser_->DefineVar(Formula::variable(i), &variables_[i]);
    parser_->SetExpr(formula_.text);
    parser_->Eval();
  } catch (const mu::ParserError& error) {
    refuse_expression(text, reason_for(error));
  }
  if (parser_->GetNumResults() != 1) refuse_expression(text, "it gives several values; write decimals with a point");
}

Expression::~Expression() = default;

bool Expression::is_plain() const { return trim(formula_.text) == Formula::variable(0); }

void Expression::evaluate(const std::vector<std::vector<double>>& values, std::span<double> results) {
  // The library's call for whole arrays would start threads of its own.
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (std::size_t operand = 0; operand < variables_.size(); ++operand) variables_[operand] = values[operand][i];
    results[i] = parser_->Eval();
  }
}

Field resolve_field(const Description& description, std::string_view text) {
  const auto stored = std::ranges::find(description.fields, text, &Field::name);
  if (stored != description.fields.end()) return *stored;
  const Expression expression(description, text);
  return {.name = std::string(text),
          .type = ScalarType::float64,
          .units = expression.is_plain() ? description.fields[expression.operands().front().field].units : ""};
}

}  // namespace idx
