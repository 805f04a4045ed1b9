#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/data/buffer.h"

namespace booth {

/// The header must end within this many bytes.
inline constexpr size_t table_header_bytes = 4 << 20;

struct TableColumn {
  std::vector<Number> values;
  std::shared_ptr<const TableOrigin> origin;
};

/// Whether the extension is that of a table or of an archive of arrays.
bool has_columns(std::string_view path);

/// Reads one column of a `.csv` or `.tsv` file; `column` may be empty if there is only one. Only
/// empty rows, comments and what stands above the header are skipped: any other row without a
/// number in the column is an error that names it.
Result<TableColumn> read_column(const std::string& path, const std::string& column);

/// The same from text, which messages call `path`.
Result<TableColumn> parse_column(std::string_view text, const std::string& path,
                                 const std::string& column);

/// Whether read_column would find the column, or read_npz the array. Reads little of the file.
Status check_column(const std::string& path, const std::string& column);

/// The same from text.
Status find_column(std::string_view text, const std::string& path, const std::string& column);

/// For a message: the first few names.
std::string name_list(const std::vector<std::string>& names);

}  // namespace booth
