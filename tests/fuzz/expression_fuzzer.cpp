#include <cmath>

#include "runtime/data/expression.h"
#include "runtime/data/value_stream.h"
#include "tests/fuzz/fuzzer.h"

namespace booth {

// Evaluating a block at a time agrees with evaluating one element at a time.
void fuzz(std::string_view input) {
  auto parsed = parse_expression(std::string(input));
  if (const auto* const mistake = std::get_if<SyntaxError>(&parsed)) {
    BOOTH_ASSERT(mistake->offset <= input.size());
    return;
  }
  auto& expression = std::get<Expression>(parsed);
  for (Term& term : expression.terms) {
    if (term.kind == Term::Kind::quoted) term.kind = Term::Kind::index;
    if (term.kind == Term::Kind::name) term.kind = Term::Kind::current;
    if (term.kind > Term::Kind::index) term.buffer = {"GO", "x"};
  }
  static const Buffer x =
      *make_buffer({ListedData{{0, -1, 2, 0x1p62L + 1}}}, ScalarType::i64, "x", {});
  const DataContext context{.earlier = [](const BufferName&) { return &x; }};
  ValueBlock block{.count = x.count()};
  if (!(*computed_stream(expression, true, context))(block)) return;
  for (size_t i = 0; i < block.count; ++i) {
    const Number alone =
        *evaluate_element(expression, *find_operands(expression, context), i, context);
    BOOTH_ASSERT(static_cast<double>(alone) == block.values[i] ||
                 (std::isnan(alone) && std::isnan(block.values[i])));
  }
}

}  // namespace booth
