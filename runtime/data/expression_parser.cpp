#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/data/expression.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

constexpr size_t most_terms = 4000;
constexpr int deepest_nesting = 100;
constexpr size_t longest_step_name = 4096;

struct Infix {
  std::string_view sign;
  std::string_view operation;
  int precedence;
};

constexpr int not_precedence = 3, comparison_precedence = 4, sign_precedence = 10;

// A sign stands before any that it begins with.
constexpr Infix infixes[] = {
    {"or", "or", 1}, {"||", "or", 1}, {"and", "and", 2}, {"&&", "and", 2}, {"|", "|", 5},
    {"&", "&", 6},   {"<<", "<<", 7}, {">>", ">>", 7},   {"<=", "<=", 4},  {">=", ">=", 4},
    {"==", "==", 4}, {"!=", "!=", 4}, {"<", "<", 4},     {">", ">", 4},    {"=", "==", 4},
    {"+", "+", 8},   {"-", "-", 8},   {"**", "**", 11},  {"^", "**", 11},  {"*", "*", 9},
    {"//", "//", 9}, {"/", "/", 9},   {"%", "%", 9},
};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_word(char letter) {
  return std::isalnum(letter & 0xFF) != 0 || letter == '_' || letter == '.';
}

// Of the `$`, `${N}` or `$(N)` that `text` begins with, or of the brackets in `CALL[N=1].STEP`;
// otherwise 0. An element's brackets are never followed by a dot.
size_t inner_width(std::string_view text) {
  if (text.starts_with("${") || text.starts_with("$(")) {
    return std::min(text.find(text[1] == '{' ? '}' : ')'), text.size() - 1) + 1;
  }
  if (!text.starts_with('[')) return text.starts_with('$') ? 1 : 0;
  const size_t end = text.find_first_of("[]", 1);
  return end != std::string_view::npos && text.substr(end).starts_with("].") ? end + 1 : 0;
}

// After the first mistake every function returns at once, and what it returns is not used.
class Parser {
 public:
  Parser(std::string text, const IsStep& is_step)
      : expression_{std::move(text)}, text_(expression_.text), is_step_(is_step) {}

  std::variant<Expression, SyntaxError> parse() {
    expression_.terms.reserve(8);
    conditional();
    if (!rest().empty()) fail("an operator is expected here");
    if (mistake_) return *mistake_;
    return std::move(expression_);
  }

 private:
  uint32_t conditional() {
    const uint32_t condition = binary(1);
    if (!accept("?")) return condition;
    const uint32_t chosen = nested([&] { return conditional(); });
    expect(":");
    return add("where", {condition, chosen, nested([&] { return conditional(); })});
  }

  uint32_t binary(int lowest) {
    uint32_t left = nested([&] { return unary(); });
    bool compared = false;
    while (const Infix* infix = next_infix(lowest)) {
      const bool compares = infix->precedence == comparison_precedence;
      if (compares && compared) return fail("comparisons do not chain; join them with `and`");
      compared = compares;
      accept(infix->sign);
      const bool from_right = infix->operation == "**";
      const int next = from_right ? sign_precedence : infix->precedence + 1;
      left = add(infix->operation, {left, nested([&] { return binary(next); })});
    }
    return left;
  }

  uint32_t unary() {
    if (const size_t width = buffer_width()) return named(width);
    if (accept("-")) return add("negate", {binary(sign_precedence)});
    if (accept("+")) return binary(sign_precedence);
    if (accept("!")) return add("not", {binary(sign_precedence)});
    if (accept("not")) return add("not", {binary(not_precedence)});
    if (accept("(")) {
      const uint32_t inner = conditional();
      expect(")");
      return inner;
    }
    const std::string_view next = rest();
    if (next.starts_with('"') || next.starts_with('\'')) return quoted();
    if (next.starts_with('$')) {
      return add(take(Term::Kind::name, std::max<size_t>(name_width(0), 1)));
    }
    if (next.empty() || !is_word(next[0])) return fail("a value is expected here");
    const bool numeric =
        is_digit(next[0]) || (next[0] == '.' && next.size() > 1 && is_digit(next[1]));
    return numeric ? number() : named(name_width(0));
  }

  uint32_t number() {
    const std::string_view next = rest();
    const bool hexadecimal = next.starts_with("0x") || next.starts_with("0X");
    const std::string_view exponent_letters = hexadecimal ? "pP" : "eEdD";
    size_t width = word_width(0);
    if (exponent_letters.find(next[width - 1]) != std::string_view::npos && width < next.size() &&
        (next[width] == '+' || next[width] == '-')) {
      width = word_width(width + 1);
    }
    std::string_view digits = next.substr(0, width);
    if (!hexadecimal && digits.ends_with('f') && digits.find('.') != std::string_view::npos) {
      digits.remove_suffix(1);
    }
    const std::optional<Number> value = parse_number(digits);
    if (!value) return fail(fmt::format("{} is not a number", next.substr(0, width)), width);
    Term term = take(Term::Kind::number, width);
    term.number = *value;
    return add(term);
  }

  uint32_t quoted() {
    const std::string_view next = rest();
    size_t end = next.find(next[0], 1);
    while (end != std::string_view::npos && next.substr(end + 1).starts_with(next[0])) {
      end = next.find(next[0], end + 2);
    }
    if (end == std::string_view::npos) return fail("this quote is never closed");
    ++at_;
    const Term term = take(Term::Kind::quoted, end - 1);
    ++at_;
    return add(term);
  }

  uint32_t named(size_t width) {
    Term term = take(Term::Kind::name, width);
    if (accept("(")) return call(term);
    if (accept("[")) {
      term.kind = Term::Kind::element;
      term.operands[0] = conditional();
      expect("]");
    }
    return add(term);
  }

  uint32_t call(const Term& function) {
    const std::string name = lower_case(expression_.spelling(function));
    if (name == "len") return length();
    if (name == "has" || name == "exists") return question(function);
    const Operation* const operation = find_operation(name);
    if (operation == nullptr) return unknown_function(function);
    std::vector<uint32_t> arguments;
    do {
      arguments.push_back(conditional());
    } while (accept(","));
    expect(")");
    while ((name == "min" || name == "max") && arguments.size() > 2) {
      const uint32_t last = arguments.back();
      arguments.pop_back();
      arguments.back() = add(name, {arguments.back(), last});
    }
    if (arguments.size() != operation->arity && !mistake_) {
      at_ = function.offset;
      return fail(fmt::format("{} takes {} argument{}, not {}", name, operation->arity,
                              operation->arity == 1 ? "" : "s", arguments.size()),
                  function.width);
    }
    arguments.resize(3);
    return add(name, {arguments[0], arguments[1], arguments[2]});
  }

  uint32_t length() {
    const size_t width = std::max(buffer_width(), name_width(0));
    if (width == 0) return fail("len needs the name of a buffer");
    const Term term = take(Term::Kind::length, width);
    expect(")");
    return add(term);
  }

  // What stands in its brackets is a name, such as A.B(-1), and no arithmetic.
  uint32_t question(Term function) {
    for (int open = 1; open > 0; ++at_) {
      if (at_ == text_.size()) return fail("`)` is expected here");
      open += int{text_[at_] == '('} - int{text_[at_] == ')'};
    }
    function.width = at_ - function.offset;
    return add(function);
  }

  uint32_t unknown_function(const Term& function) {
    const std::string name(expression_.spelling(function));
    std::vector<std::string> names = {"len", "has", "exists"};
    for (const Operation& operation : all_operations()) {
      if (is_word(operation.name[0])) names.emplace_back(operation.name);
    }
    // C's sinf is nearer to isinf than it is meant to be.
    const std::string stem = name.substr(0, name.size() - 1);
    const bool single = name.ends_with('f') && find_operation(stem) != nullptr;
    mistake_ = {function.offset, function.width, "there is no function " + name,
                single ? stem : nearest_spelling(name, names).value_or("")};
    return 0;
  }

  template <class Parse>
  uint32_t nested(Parse parse) {
    if (++depth_ > deepest_nesting) fail("the expression is nested too deeply");
    const uint32_t term = mistake_ ? 0 : parse();
    --depth_;
    return term;
  }

  const Infix* next_infix(int lowest) {
    const auto* const found =
        std::ranges::find_if(infixes, [&](const Infix& infix) { return sees(infix.sign); });
    return found != std::end(infixes) && found->precedence >= lowest ? found : nullptr;
  }

  // What is left, from its first character that is not a space.
  std::string_view rest() {
    while (at_ < text_.size() && std::isspace(text_[at_] & 0xFF) != 0) ++at_;
    return mistake_ ? std::string_view() : text_.substr(at_);
  }

  size_t word_width(size_t from) {
    const std::string_view next = rest();
    while (from < next.size() && is_word(next[from])) ++from;
    return from;
  }

  // Up to the end of a name, which may hold symbols and the brackets of instances.
  size_t name_width(size_t from) {
    const std::string_view next = rest();
    while (from < next.size()) {
      const size_t width = is_word(next[from]) ? 1 : inner_width(next.substr(from));
      if (width == 0) break;
      from += width;
    }
    return from;
  }

  // Of a STEP.ARG that comes next, if the step's name would otherwise be arithmetic; or 0.
  size_t buffer_width() {
    const std::string_view next = rest().substr(0, longest_step_name);
    if (!is_step_ || next.empty()) return 0;
    bool is_odd = is_digit(next[next[0] == '.' && next.size() > 1 ? 1 : 0]);
    size_t width = 0;
    for (size_t at = 0; at + 1 < next.size(); ++at) {
      if (next[at] == '-' || next[at] == '@' || next[at] == '#') {
        is_odd = true;
      } else if (!is_word(next[at])) {
        const size_t inner = inner_width(next.substr(at));
        if (inner == 0) break;
        at += inner - 1;
      } else if (is_odd && next[at] == '.' && !is_digit(next[at + 1]) && is_word(next[at + 1]) &&
                 is_step_(next.substr(0, at))) {
        width = name_width(at);
      }
    }
    return width;
  }

  bool sees(std::string_view sign) {
    const std::string_view next = rest();
    if (next.empty() || std::tolower(next[0] & 0xFF) != sign[0]) return false;
    if (!is_word(sign[0])) return next.starts_with(sign);
    return lower_case(next.substr(0, word_width(0))) == sign;
  }

  bool accept(std::string_view sign) {
    const bool seen = sees(sign);
    if (seen) at_ += sign.size();
    return seen;
  }

  void expect(std::string_view sign) {
    if (!accept(sign)) fail(fmt::format("`{}` is expected here", sign));
  }

  Term take(Term::Kind kind, size_t width) {
    at_ += width;
    return {kind, static_cast<uint32_t>(at_ - width), static_cast<uint32_t>(width)};
  }

  uint32_t add(std::string_view operation, std::array<uint32_t, 3> operands) {
    return add({.kind = Term::Kind::operation,
                .operands = operands,
                .operation = find_operation(operation)});
  }

  uint32_t add(const Term& term) {
    if (expression_.terms.size() == most_terms) {
      return fail(fmt::format("the expression has more than {} terms", most_terms));
    }
    expression_.terms.push_back(term);
    return expression_.terms.size() - 1;
  }

  uint32_t fail(std::string message, size_t width = 1) {
    if (!mistake_) mistake_ = {at_, width, std::move(message)};
    return 0;
  }

  Expression expression_;
  std::string_view text_;
  const IsStep& is_step_;
  size_t at_ = 0;
  int depth_ = 0;
  std::optional<SyntaxError> mistake_;
};

}  // namespace

std::variant<Expression, SyntaxError> parse_expression(std::string text, const IsStep& is_step) {
  return Parser(std::move(text), is_step).parse();
}

bool is_question(std::string_view name) {
  const std::string word = lower_case(name.substr(0, name.find_first_of("( \t\n\r\f\v")));
  return name.ends_with(')') && (word == "has" || word == "exists");
}

std::optional<Number> named_constant(std::string_view name) {
  // A capital E is more likely a symbol that has lost its dollar.
  if (name == "e") return std::numbers::e;
  const std::string word = lower_case(name);
  if (word == "pi" || word == "m_pi") return std::numbers::pi;
  if (word == "inf" || word == ".inf" || word == "infinity") return HUGE_VAL;
  if (word == "nan" || word == ".nan") return std::numeric_limits<double>::quiet_NaN();
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  return std::nullopt;
}

}  // namespace booth
