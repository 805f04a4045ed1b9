#pragma once

#include "runtime/deck/member_reader.h"

// Each reads the keys of one verb. After a mistake, what it returns is incomplete.
namespace booth {

CompileStep read_compile(const Fields& fields, MemberReader& reader);
LinkStep read_link(const Fields& fields, MemberReader& reader);
ValidateStep read_validate(const Fields& fields, MemberReader& reader);

/// Also adds a template instance to the steps that must compile it.
RunStep read_run(const Fields& fields, MemberReader& reader);

/// The name of the compile or link step that `value` names.
std::optional<std::string> read_module_step(Value value, MemberReader& reader);

inline constexpr Keys device_words = {"the device", "cpu", "cuda hip opencl auto all"};

}  // namespace booth
