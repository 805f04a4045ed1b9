#include "compiler/frontends/clang_arguments.h"

#include <algorithm>
#include <cctype>
#include <span>

#include "compiler/frontends/build_settings.h"
#include "compiler/module/compiler.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

using Words = std::vector<std::string>;

enum class Takers { all, cuda_and_hip, opencl };

struct Option {
  std::string_view name;
  Takers takers;
  std::string_view argument;  ///< For Clang; empty if booth already does what is asked or allowed.
};

constexpr Option known_options[] = {
    {"-w", Takers::all, "-w"},
    {"-O0", Takers::all},
    {"-O1", Takers::all},
    {"-O2", Takers::all},
    {"-O3", Takers::all},
    {"-g", Takers::all},
    {"-ffp-contract=off", Takers::all, "-ffp-contract=off"},
    {"-ffp-contract=on", Takers::all, "-ffp-contract=on"},
    {"-ffp-contract=fast", Takers::all, "-ffp-contract=fast-honor-pragmas"},
    {"-fno-strict-aliasing", Takers::all, "-relaxed-aliasing"},
    {"-fwrapv", Takers::all, "-fwrapv"},
    {"-ffast-math", Takers::all},
    {"--fmad=false", Takers::cuda_and_hip, "-ffp-contract=off"},
    {"--fmad=true", Takers::cuda_and_hip, "-ffp-contract=on"},
    {"--use_fast_math", Takers::cuda_and_hip},
    {"--expt-relaxed-constexpr", Takers::cuda_and_hip},
    {"--extended-lambda", Takers::cuda_and_hip},
    {"--expt-extended-lambda", Takers::cuda_and_hip},
    {"-lineinfo", Takers::cuda_and_hip},
    {"-rdc=true", Takers::cuda_and_hip},
    {"-fgpu-rdc", Takers::cuda_and_hip},
    {"-std=c++11", Takers::cuda_and_hip},
    {"-std=c++14", Takers::cuda_and_hip},
    {"-std=c++17", Takers::cuda_and_hip},
    {"-std=c++20", Takers::cuda_and_hip},
    {"-cl-std=CL1.1", Takers::opencl, "-cl-std=CL1.1"},
    {"-cl-std=CL1.2", Takers::opencl, "-cl-std=CL1.2"},
    {"-cl-std=CL2.0", Takers::opencl, "-cl-std=CL2.0"},
    {"-cl-std=CL3.0", Takers::opencl, "-cl-std=CL3.0"},
    {"-cl-single-precision-constant", Takers::opencl, "-cl-single-precision-constant"},
    {"-cl-fast-relaxed-math", Takers::opencl, "-D__FAST_RELAXED_MATH__"},
    {"-cl-mad-enable", Takers::opencl},
    {"-cl-no-signed-zeros", Takers::opencl},
    {"-cl-finite-math-only", Takers::opencl},
    {"-cl-unsafe-math-optimizations", Takers::opencl},
    {"-cl-denorms-are-zero", Takers::opencl},
    {"-cl-fp32-correctly-rounded-divide-sqrt", Takers::opencl},
    {"-cl-uniform-work-group-size", Takers::opencl},
    {"-cl-kernel-arg-info", Takers::opencl},
};

// Kernels written for other compilers would set these off without being wrong.
constexpr std::string_view warning_arguments[] = {"-Wno-cuda-compat",
                                                  "-Wno-register",
                                                  "-Wno-writable-strings",
                                                  "-Wno-pragma-once-outside-header",
                                                  "-Wno-ignored-pragmas",
                                                  "-Wno-invalid-source-encoding",
                                                  "-Wno-error=c++11-narrowing",
                                                  "-Wno-error=incompatible-pointer-types",
                                                  "-Wno-c++20-extensions",
                                                  "-Wno-deprecated-declarations",
                                                  "-Wno-undefined-internal",
                                                  "-Wno-undefined-inline",
                                                  "-Werror=unknown-warning-option"};

constexpr std::string_view opencl_extensions =
    "-cl-ext=-all,+cl_khr_fp64,+__opencl_c_fp64,+cl_khr_fp16,+__opencl_c_int64,"
    "+cl_khr_byte_addressable_store,+cl_khr_global_int32_base_atomics,"
    "+cl_khr_global_int32_extended_atomics,+cl_khr_local_int32_base_atomics,"
    "+cl_khr_local_int32_extended_atomics,+cl_khr_int64_base_atomics,"
    "+cl_khr_int64_extended_atomics,+__opencl_c_generic_address_space,"
    "+__opencl_c_program_scope_global_variables,+__opencl_c_atomic_order_acq_rel,"
    "+__opencl_c_atomic_order_seq_cst,+__opencl_c_atomic_scope_device,"
    "+__opencl_c_atomic_scope_all_devices,+__opencl_c_work_group_collective_functions,"
    "+cl_khr_subgroups,+__opencl_c_subgroups,+cl_khr_subgroup_shuffle,"
    "+cl_khr_subgroup_shuffle_relative,+cl_clang_storage_class_specifiers,"
    "+__cl_clang_variadic_functions";

void append(Words& words, std::span<const std::string_view> more) {
  words.insert(words.end(), more.begin(), more.end());
}

bool is_macro_definition(std::string_view text) {
  const std::string_view name = text.substr(0, text.find_first_of("=("));
  const auto in_name = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  return !name.empty() && !std::isdigit(static_cast<unsigned char>(name[0])) &&
         std::ranges::all_of(name, in_name) && text.find_first_of("\r\n") == std::string_view::npos;
}

void add_macro(Words& words, std::string_view flag, const std::string& text, Listing& listing) {
  if (is_macro_definition(text)) return words.push_back(std::string(flag) + text);
  listing.error(
      {}, MessageNumber::bad_option,
      fmt::format("cannot define '{}': a macro is NAME or NAME=VALUE, on one line", text));
}

bool takes(Language language, const Option& option) {
  return option.takers == Takers::all ||
         (option.takers == Takers::opencl) == (language == Language::opencl);
}

/// nvcc takes its options with one dash or two.
bool is_spelling_of(std::string_view word, std::string_view name) {
  const auto undashed = [](std::string_view text) { return text.substr(text.starts_with("--")); };
  return undashed(word) == undashed(name);
}

void refuse_option(const std::string& word, Language language, Listing& listing) {
  Words names;
  for (const Option& option : known_options) {
    if (takes(language, option)) names.emplace_back(option.name);
  }
  const auto nearest = nearest_spelling(word, names);
  const std::string advice = word.starts_with("-I") ? "name folders under `include`"
                             : nearest              ? fmt::format("did you mean {}?", *nearest)
                                                    : "docs/kernels.md lists those that are";
  listing.error({}, MessageNumber::bad_option,
                fmt::format("option {} is not supported for {}; {}", word,
                            language == Language::opencl ? "OpenCL C" : "CUDA and HIP", advice));
}

void add_options(Words& words, const CompileRequest& request, Listing& listing) {
  const Words& options = request.options;
  for (size_t i = 0; i < options.size(); ++i) {
    const std::string& word = options[i];
    const auto* known = std::ranges::find_if(known_options, [&](const Option& option) {
      return takes(request.language, option) && is_spelling_of(word, option.name);
    });
    if (known != std::end(known_options)) {
      if (!known->argument.empty()) words.emplace_back(known->argument);
    } else if (word.starts_with("-D") || word.starts_with("-U")) {
      const bool apart = word.size() == 2 && i + 1 < options.size();
      add_macro(words, word.substr(0, 2), apart ? options[++i] : word.substr(2), listing);
    } else if (word.starts_with("-W") && word.find(',') == std::string::npos) {
      words.push_back(word);
    } else {
      refuse_option(word, request.language, listing);
    }
  }
}

void add_cuda_arguments(Words& words, const CompileRequest& request, const Path& library) {
  const bool is_20 = std::ranges::any_of(
      request.options, [](const std::string& word) { return is_spelling_of(word, "-std=c++20"); });
  const std::string standard = is_20 ? "20" : "17";
  append(words, cuda_arguments);
  // The build makes the precompiled headers from the same arguments, so there is nothing to check.
  words.insert(words.end(), {"-std=gnu++" + standard, "-fno-validate-pch", "-include-pch",
                             library / ("cuda" + standard + ".pch")});
  if (request.language == Language::hip) {
    words.insert(words.end(), {"-D__HIPCC__", "-D__HIP_DEVICE_COMPILE__", "-include",
                               library / "include/hip/hip_runtime.h"});
  }
}

void add_opencl_arguments(Words& words, const Path& library) {
  append(words, opencl_arguments);
  words.insert(words.end(), {"-cl-std=CL3.0", std::string(opencl_extensions), "-include",
                             library / "include/booth_opencl.h"});
}

}  // namespace

Words clang_arguments(const CompileRequest& request, Listing& listing) {
  const Path library = library_folder(program_folder());
  Words words;
  append(words, shared_arguments);
  append(words, warning_arguments);
  if (request.language == Language::opencl) {
    add_opencl_arguments(words, library);
  } else {
    add_cuda_arguments(words, request, library);
  }
  // Ours come first, so that naming a vendor kit's folder under `include` changes nothing.
  words.insert(words.end(), {"-include", library / "include/assert.h", "-I", library / "include"});
  for (const std::string& folder : request.includes) words.insert(words.end(), {"-I", folder});
  for (const std::string& define : request.defines) add_macro(words, "-D", define, listing);
  add_options(words, request, listing);
  words.push_back(request.path);
  return words;
}

}  // namespace booth
