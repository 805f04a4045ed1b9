#pragma once

#include "runtime/deck/member_reader.h"

namespace booth {

enum class DataRole : uint8_t {
  argument,
  variable,  ///< A global or a field, which may be an array and so have a shape of its own.
  file,      ///< A `dd` entry.
  reference,
};

/// Reads the map that describes a buffer. After a mistake, what it returns is incomplete.
DataDescription read_data(DeckValue map, DataRole role, const std::string& name,
                          const FormulaNames& names, MemberReader& reader);

/// A whole number from `least` up, or a list of at most `most` of them.
std::vector<Formula> read_extents(DeckValue value, std::string_view what, uint64_t least,
                                  size_t most, const FormulaNames& names, MemberReader& reader);

/// A number, or a list of them; lists within it are read in order.
std::vector<Formula> read_components(DeckValue value, const FormulaNames& names,
                                     MemberReader& reader);

/// A file with one of the extensions that hold buffers.
std::optional<std::string> read_data_path(DeckValue value, std::string_view what,
                                          MemberReader& reader);

/// The numbers of a list. Lists within it are read in order, and must be equally long.
ListedData read_listed(DeckValue list, MemberReader& reader);

}  // namespace booth
