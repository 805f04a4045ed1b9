#include <algorithm>

#include "runtime/data/table.h"
#include "tests/fuzz/fuzzer.h"

namespace booth {

// Every value that is read has a line of its own.
void fuzz(std::string_view input) {
  for (const char* name : {"", "x", "value"}) {
    const Result<TableColumn> column = parse_column(input, "input.csv", name);
    if (!column) continue;
    const std::vector<uint32_t>& lines = column->origin->lines;
    BOOTH_ASSERT(lines.size() == column->values.size());
    BOOTH_ASSERT(std::ranges::adjacent_find(lines, std::greater_equal()) == lines.end());
  }
}

}  // namespace booth
