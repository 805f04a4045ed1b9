#pragma once

#include "runtime/deck/member_reader.h"

namespace booth {

enum class DataRole : uint8_t { argument, reference };

/// Reads the map that describes a buffer. After a mistake, what it returns is incomplete.
DataDescription read_data(Value map, DataRole role, const FormulaNames& names,
                          MemberReader& reader);

/// A whole number from `least` up, or a list of at most `most` of them.
std::vector<Formula> read_extents(Value value, std::string_view what, uint64_t least, size_t most,
                                  const FormulaNames& names, MemberReader& reader);

/// The numbers of a list. Lists within it are read in order, and must be equally long.
ListedData read_listed(Value list, MemberReader& reader);

}  // namespace booth
