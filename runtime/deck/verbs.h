#pragma once

#include "runtime/deck/member_reader.h"

namespace booth {

struct Verb {
  enum class Kind : uint8_t { compile, link, run, validate, host, copy, loop, call };
  std::string_view word;
  Kind kind;
  Keys keys;
};

/// The verb of a step. Reports one with none or with two, and returns null for it.
const Verb* find_verb(DeckValue step, MemberReader& reader);

}  // namespace booth
