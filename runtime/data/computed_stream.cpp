#include <algorithm>

#include "runtime/data/element.h"
#include "runtime/data/expression.h"
#include "runtime/data/poison.h"
#include "runtime/data/value_stream.h"

namespace booth {
namespace {

// Works out one term at a time for a whole block, in doubles. The few elements for which that will
// not do (poison, an index out of range, a 64-bit integer) are done again by evaluate_element.
class BlockEvaluator {
 public:
  BlockEvaluator(const Expression& expression, std::vector<const Buffer*> buffers,
                 bool exact_integers, const DataContext& context)
      : expression_(expression),
        buffers_(std::move(buffers)),
        exact_integers_(exact_integers),
        context_(context),
        rows_(expression.terms.size()) {}

  Status fill_constant_rows() {
    for (size_t at = 0; at < rows_.size(); ++at) {
      const Term& term = expression_.terms[at];
      const Number value = term.kind == Term::Kind::length
                               ? BOOTH_TRY(length_of(term, buffers_[at], context_))
                               : term.number;
      rows_[at].fill(static_cast<double>(value));
    }
    return {};
  }

  Status operator()(ValueBlock& block) {
    doubtful_.fill(false);
    for (size_t at = 0; at < rows_.size(); ++at) {
      fill_row(at, block);
      if (exact_integers_) {
        doubt(rows_[at], block.count,
              [](double value) { return std::abs(value) >= exact_double_limit; });
      }
    }
    block.values = rows_.back();
    block.has_exact = false;
    if (std::memchr(doubtful_.data(), 1, block.count) == nullptr) return {};
    for (size_t at = 0; at < block.count; ++at) {
      if (!doubtful_[at]) continue;
      const Result<Number> value =
          evaluate_element(expression_, buffers_, block.first + at, context_);
      if (!value) return error("at i = {}, {}", block.first + at, value.error().message);
      block.set_exact(at, *value);
    }
    return {};
  }

 private:
  using Row = std::array<double, ValueBlock::capacity>;

  void fill_row(size_t at, ValueBlock& block) {
    const Term& term = expression_.terms[at];
    Row& row = rows_[at];
    if (term.kind == Term::Kind::operation) {
      const auto [first, second, third] = term.operands;
      term.operation->apply({rows_[first].data(), rows_[second].data(), rows_[third].data()},
                            row.data(), block.count);
    } else if (term.kind == Term::Kind::index) {
      const auto first = static_cast<double>(block.first);
      for (int lane = 0; lane < static_cast<int>(row.size()); ++lane) row[lane] = first + lane;
    } else if (term.kind == Term::Kind::current) {
      read_block(*buffers_[at], block);
      row = block.values;
      doubt(row, block.count, [](double value) { return std::isnan(value); });
    } else if (term.kind == Term::Kind::element) {
      gather(*buffers_[at], rows_[term.operands[0]], row, block.count);
      doubt(row, block.count, [](double value) { return std::isnan(value); });
    }
  }

  static void gather(const Buffer& buffer, const Row& indices, Row& row, size_t count) {
    with_element_type(buffer.type(), [&]<class Element>(Element) {
      for (size_t lane = 0; lane < count; ++lane) {
        const bool inside =
            indices[lane] >= 0 && indices[lane] < static_cast<double>(buffer.count());
        const int64_t index = inside ? static_cast<int64_t>(indices[lane]) : 0;
        const bool readable = inside && static_cast<double>(index) == indices[lane] &&
                              (buffer.unwritten.empty() || !buffer.unwritten[index]);
        row[lane] = readable
                        ? static_cast<double>(load_element<Element>(buffer.bytes().data(), index))
                        : poison_value();
      }
    });
  }

  template <class Test>
  void doubt(const Row& row, size_t count, Test test) {
    for (size_t lane = 0; lane < count; ++lane) doubtful_[lane] |= test(row[lane]);
  }

  const Expression& expression_;
  std::vector<const Buffer*> buffers_;
  bool exact_integers_;
  const DataContext& context_;
  std::vector<Row> rows_;  // One for each term.
  std::array<bool, ValueBlock::capacity> doubtful_{};
};

}  // namespace

Result<ValueStream> computed_stream(const Expression& expression, bool exact_integers,
                                    const DataContext& context) {
  BlockEvaluator evaluator(expression, BOOTH_TRY(find_operands(expression, context)),
                           exact_integers, context);
  BOOTH_TRY(evaluator.fill_constant_rows());
  return ValueStream(std::move(evaluator));
}

}  // namespace booth
