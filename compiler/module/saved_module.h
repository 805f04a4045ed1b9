#pragma once

#include <string>
#include <string_view>

#include "compiler/module/load_module.h"

// A load module as a file holds it. docs/kernels.md describes the format.
namespace booth {

/// Raise it only for a change that an older release must not pass over.
inline constexpr uint32_t saved_module_version = 1;

std::string encode_module(const LoadModule& module);

/// Whether the bytes begin as a saved module does.
bool is_saved_module(std::string_view bytes);

/// Reads what this or any earlier release has written. Refuses what is foreign, cut short, damaged
/// or of a newer version; `name` stands for the file in the error.
Result<LoadModule> decode_module(std::string_view bytes, std::string_view name);

}  // namespace booth
