#include "query/formula.hpp"

#include <algorithm>
#include <numbers>
#include <optional>

#include "core/text.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

constexpr std::size_t most_characters = 2000;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_quote(char c) { return c == '"' || c == '\''; }

/// Bytes past ASCII count as letters, so that names such as λ need no quotes.
bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

class Binder {
 public:
  Binder(const Description& description, std::string_view expression)
      : description_(description), expression_(expression), rest_(expression) {}

  Formula bind() {
    for (rest_ = trim(rest_); !rest_.empty(); rest_ = trim(rest_)) formula_.text += next_token() + " ";
    // Text that names no field at all is more likely a mistyped name than an expression.
    if (formula_.operands.empty()) description_.field(expression_);
    if (unknown_name_) description_.field(*unknown_name_);
    if (!problem_.empty()) refuse_expression(expression_, problem_);
    return formula_;
  }

 private:
  std::string next_token() {
    const char first = rest_.front();
    if (is_digit(first) || first == '.') return number();
    if (is_quote(first)) return reference(name());
    if (!is_letter(first)) return sign();
    std::string word = name();
    if (!accept("(")) {
      return word == "pi" && !index_of(word) ? real_text(std::numbers::pi) : reference(word);
    }
    return word == "mag" ? magnitude() : word + "(";
  }

  std::string take(std::size_t count) {
    std::string taken(rest_.substr(0, count));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string take_while(const auto& belongs) { return take(std::ranges::find_if_not(rest_, belongs) - rest_.begin()); }

  bool accept(std::string_view text) {
    rest_ = trim(rest_);
    return rest_.starts_with(text) && !take(text.size()).empty();
  }

  std::string complain(const std::string& problem) {
    if (problem_.empty()) problem_ = problem;
    return {};
  }

  std::string number() {
    std::string text = take_while([](char c) { return is_digit(c) || c == '.'; });
    if (rest_.starts_with('e') || rest_.starts_with('E')) {
      text += take(rest_.substr(1).starts_with('-') || rest_.substr(1).starts_with('+') ? 2 : 1);
      text += take_while(is_digit);
    }
    return parse_real(text) ? text : complain(in_quotes(text) + " is no number");
  }

  /// Only these get through, so there is no assignment.
  std::string sign() {
    if (accept("**")) return "^";
    for (const char* sign :
         {"<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "^", "<", ">", "?", ":", "(", ")", ","}) {
      if (accept(sign)) return sign;
    }
    return complain(in_quotes(take(1)) + " is no operator; put a name that has it in quotes");
  }

  std::string name() {
    rest_ = trim(rest_);
    if (rest_.empty() || !is_quote(rest_.front()))
      return take_while([](char c) { return is_letter(c) || is_digit(c); });
    const std::string quote = take(1);
    std::string text = take_while([&](char c) { return c != quote.front(); });
    if (!accept(quote)) complain("a quote is not closed");
    return text;
  }

  std::optional<int> index_of(const std::string& name) const {
    const auto found = std::ranges::find(description_.fields, name, &Field::name);
    if (found == description_.fields.end()) return std::nullopt;
    return static_cast<int>(found - description_.fields.begin());
  }

  std::optional<int> look_up(const std::string& name) {
    const std::optional<int> field = index_of(name);
    if (!field && !unknown_name_) unknown_name_ = name;
    return field;
  }

  std::string reference(const std::string& name) {
    const std::optional<int> field = look_up(name);
    if (!field) return {};
    const int components = description_.fields[*field].components;
    if (!accept("[")) {
      if (components > 1) complain(in_quotes(name) + " is a vector; write mag(NAME), or NAME[0] for a component");
      return variable({*field, 0});
    }
    const auto component = parse_integer(trim(take_while([](char c) { return c != ']'; })));
    if (!accept("]") || !component || *component < 0 || *component >= components) {
      complain(in_quotes(name) + " has the components [0] to [" + std::to_string(components - 1) + "]");
    }
    return variable({*field, static_cast<int>(component.value_or(0))});
  }

  std::string magnitude() {
    const std::optional<int> field = look_up(name());
    if (!accept(")")) complain("mag takes the name of one field");
    if (!field) return {};
    return description_.fields[*field].components > 1 ? variable({*field, value_or_magnitude})
                                                      : "abs(" + variable({*field, 0}) + ")";
  }

  std::string variable(const Operand& operand) {
    std::vector<Operand>& operands = formula_.operands;
    const std::size_t index = std::ranges::find(operands, operand) - operands.begin();
    if (index == operands.size()) operands.push_back(operand);
    return Formula::variable(index);
  }

  const Description& description_;
  std::string_view expression_;
  std::string_view rest_;
  Formula formula_;
  std::optional<std::string> unknown_name_;
  std::string problem_;
};

}  // namespace

void refuse_expression(std::string_view expression, const std::string& reason) {
  throw Error(ErrorCode::invalid_argument, "the expression " + in_quotes(expression) + " is not valid: " + reason);
}

Formula bind_fields(const Description& description, std::string_view expression) {
  if (expression.size() > most_characters) {
    refuse_expression(expression, "it has more than " + std::to_string(most_characters) + " characters");
  }
  return Binder(description, expression).bind();
}

}  // namespace idx
