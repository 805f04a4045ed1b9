#include <map>

#include "runtime/data/input_file.h"
#include "runtime/data/npz.h"
#include "runtime/data/prefixed.h"
#include "runtime/data/rows.h"
#include "runtime/data/table.h"

// The members of a matrix often all read one table, and parsing it costs a hundred times as much as
// reading it. So what was parsed is remembered with the text, and used again if the file still has
// that text. A file's times would not show a change within one tick of its file system's clock.
namespace booth {
namespace {

constexpr uint64_t largest_table = uint64_t{2} << 30;
constexpr size_t most_remembered_bytes = 32 << 20;
constexpr size_t bytes_per_row = sizeof(Number) + sizeof(uint32_t);

class KnownTables {
 public:
  Result<TableColumn> column(const std::string& text, const std::string& path,
                             const std::string& name) {
    Table& table = table_for(text, path);
    if (const auto known = table.columns.find(name); known != table.columns.end()) {
      return known->second;
    }
    TableColumn column = BOOTH_TRY(parse_column(text, path, name));
    bytes_ += column.values.size() * bytes_per_row;
    table.columns[name] = column;
    return column;
  }

  Status check(const std::string& text, const std::string& path, const std::string& name) {
    const auto [known, is_new] = table_for(text, path).checks.try_emplace(name);
    if (is_new) known->second = find_column(text, path, name);
    return known->second;
  }

 private:
  struct Table {
    std::string text;
    std::map<std::string, TableColumn> columns;
    std::map<std::string, Status> checks;
  };

  Table& table_for(const std::string& text, const std::string& path) {
    if (bytes_ > most_remembered_bytes) *this = {};
    const auto [known, is_new] = tables_.try_emplace(path);
    if (is_new || known->second.text != text) {
      known->second = {text};
      bytes_ += sizeof(Table) + path.size() + text.size();
    }
    return known->second;
  }

  std::map<std::string, Table> tables_;
  size_t bytes_ = 0;  // Counts those that were replaced too.
};

thread_local KnownTables known_tables;

bool is_remembered(const std::string& text) { return text.size() <= most_remembered_bytes / 16; }

Result<MemoryClaim> claim_for(uint64_t bytes, const std::string& path) {
  Result<MemoryClaim> claim = MemoryClaim::make(bytes);
  if (!claim) return prefixed(claim.error(), "there is not enough memory to read {}", path);
  return claim;
}

}  // namespace

bool has_columns(std::string_view path) {
  return is_table(path) || data_format(path) == DataFormat::npz;
}

Result<TableColumn> read_column(const std::string& path, const std::string& column) {
  const InputFile file = BOOTH_TRY(InputFile::open(path));
  if (file.size() > largest_table) return error("{} is larger than 2 GiB; use .npy", path);
  const MemoryClaim for_text = BOOTH_TRY(claim_for(file.size(), path));
  const std::string text = BOOTH_TRY(file.beginning(largest_table));
  const MemoryClaim for_rows = BOOTH_TRY(claim_for(most_rows(text) * bytes_per_row, path));
  return is_remembered(text) ? known_tables.column(text, path, column)
                             : parse_column(text, path, column);
}

Status check_column(const std::string& path, const std::string& column) {
  if (data_format(path) == DataFormat::npz) return check_npz(path, column);
  const std::string top = BOOTH_TRY(BOOTH_TRY(InputFile::open(path)).beginning(table_header_bytes));
  return is_remembered(top) ? known_tables.check(top, path, column)
                            : find_column(top, path, column);
}

}  // namespace booth
