#include "runtime/steps/binding.h"

#include <algorithm>
#include <cstring>

#include "spool/base/spelling.h"
#include "spool/base/text.h"

namespace booth {
namespace {

constexpr uint64_t shared_alignment = 128;  // That of double16, OpenCL's widest type.

const Parameter* parameter_named(const Signature& kernel, std::string_view name) {
  const auto found = std::ranges::find(kernel.parameters, name, &Parameter::name);
  return found == kernel.parameters.end() ? nullptr : &*found;
}

/// Why the argument cannot be for this parameter; empty if it can.
std::string kind_mistake(const Argument& argument, const Parameter& parameter) {
  const auto* data = std::get_if<DataDescription>(&argument.value);
  const char* wanted = nullptr;
  if (parameter.kind == ParameterKind::buffer) {
    if (data == nullptr) wanted = "a buffer, such as {shape: 64} or {values: [1, 2, 3]}";
  } else if (parameter.kind == ParameterKind::shared) {
    if (data == nullptr || !std::holds_alternative<OutputData>(data->source) ||
        !data->save.empty()) {
      wanted = "only its size, such as {shape: 256}";
    } else if (!parameter.type && !data->type) {
      wanted = "a type with its size, such as {shape: 256, type: u8}";
    }
  } else if (data != nullptr) {
    wanted =
        parameter.components > 1 ? "a list of numbers, not a buffer" : "a number, not a buffer";
  }
  if (wanted == nullptr) return {};
  return fmt::format("BTH0524E `{}` is `{}`: give it {}\n", parameter.name, parameter.spelling,
                     wanted);
}

std::string mistakes_in(std::span<const Argument> arguments, const Signature& kernel) {
  std::vector<std::string> missing;
  for (const Parameter& parameter : kernel.parameters) {
    if (std::ranges::count(arguments, parameter.name, &Argument::name) == 0) {
      missing.push_back(parameter.name);
    }
  }
  std::string mistakes;
  for (const Argument& argument : arguments) {
    if (const Parameter* parameter = parameter_named(kernel, argument.name)) {
      mistakes += kind_mistake(argument, *parameter);
      continue;
    }
    const auto nearest = nearest_spelling(argument.name, missing);
    mistakes += fmt::format("BTH0523E {} has no parameter `{}`{}\n", kernel.name, argument.name,
                            nearest ? fmt::format("; did you mean `{}`?", *nearest) : "");
  }
  for (const std::string& name : missing) {
    mistakes += fmt::format("BTH0522E `args` gives no value for `{}`\n", name);
  }
  return mistakes;
}

Error with_signature(std::string_view mistakes, const Signature& kernel) {
  return error("{}\nthe kernel is {}, at {}:{}", chomp(mistakes), declaration_of(kernel),
               kernel.file, kernel.line);
}

std::string array_text(ScalarType type, const Shape& shape) {
  std::string sizes;
  for (const uint64_t size : shape) sizes += (sizes.empty() ? "" : ", ") + std::to_string(size);
  return fmt::format("{}[{}]", name_of(type), sizes);
}

std::string scalar_text(std::span<const std::byte> bytes, ScalarType type) {
  std::string text;
  for (size_t offset = 0; offset + bytes_of(type) <= bytes.size(); offset += bytes_of(type)) {
    text += (offset > 0 ? ", " : "") + number_text(load_number(type, &bytes[offset]), type);
  }
  return bytes.size() > bytes_of(type) ? "[" + text + "]" : text;
}

std::string extent_text(Extent extent) {
  if (extent.z > 1) return fmt::format("{}x{}x{}", extent.x, extent.y, extent.z);
  return extent.y > 1 ? fmt::format("{}x{}", extent.x, extent.y) : std::to_string(extent.x);
}

class Binder {
 public:
  Binder(const Signature& kernel, const Workspace& work)
      : kernel_(kernel), work_(work), context_(work.data_context()) {
    binding_.block.resize(kernel.argument_bytes);
    binding_.descriptions.resize(kernel.parameters.size());
    context_.length = [this](const std::string& name) {
      const auto found = lengths_.find(name);
      return found == lengths_.end() ? std::nullopt : std::optional(found->second);
    };
  }

  Status bind(const Argument& argument) {
    const Parameter& parameter = *parameter_named(kernel_, argument.name);
    const size_t index = &parameter - kernel_.parameters.data();
    const auto* data = std::get_if<DataDescription>(&argument.value);
    std::string& description = binding_.descriptions[index];
    if (data == nullptr) {
      description =
          BOOTH_TRY(bind_scalar(std::get<std::vector<Formula>>(argument.value), parameter));
    } else if (parameter.kind == ParameterKind::shared) {
      description = BOOTH_TRY(bind_shared(*data, parameter));
    } else {
      const SharedBuffer buffer = BOOTH_TRY(buffer_for(*data, parameter));
      lengths_[parameter.name] = buffer->count();
      binding_.buffers.push_back({index, parameter.name, data->save, buffer});
      description = array_text(buffer->type(), buffer->shape());
    }
    return {};
  }

  Result<Binding> finish(const RunStep& step) {
    binding_.shape = BOOTH_TRY(launch_shape(step, context_));
    binding_.shape.shared_bytes += shared_bytes_;
    return std::move(binding_);
  }

 private:
  Result<std::string> bind_scalar(const std::vector<Formula>& values, const Parameter& parameter) {
    const std::vector<std::byte> bytes = BOOTH_TRY(scalar_bytes(values, parameter, context_));
    std::ranges::copy(bytes, binding_.block.begin() + parameter.offset);
    return scalar_text(bytes, parameter.type.value_or(ScalarType::u8));
  }

  Result<std::string> bind_shared(const DataDescription& data, const Parameter& parameter) {
    const ScalarType type = parameter.type ? *parameter.type : *data.type;
    const Shape shape = BOOTH_TRY(evaluate_shape(data.shape, context_));
    const uint64_t count = lengths_[parameter.name] = BOOTH_TRY(element_count(shape));
    const uint64_t offset = (shared_bytes_ + shared_alignment - 1) & ~(shared_alignment - 1);
    std::memcpy(&binding_.block[parameter.offset], &offset, sizeof offset);
    shared_bytes_ = offset + count * bytes_of(type);
    return array_text(type, shape) + " in shared memory";
  }

  Result<SharedBuffer> buffer_for(const DataDescription& data, const Parameter& parameter) {
    // The kernel works on the device's copy, so an earlier buffer that fits as it is can be lent.
    const auto* from = std::get_if<BufferName>(&data.source);
    const auto earlier = from != nullptr ? work_.buffers.find(*from) : work_.buffers.end();
    if (earlier != work_.buffers.end() && data.shape.empty() && !data.type &&
        earlier->second->type() == parameter.type) {
      return earlier->second;
    }
    // Its own `expr` may ask for this. Too large a shape is make_buffer's to report.
    const Shape shape = BOOTH_TRY(evaluate_shape(data.shape, context_));
    if (const auto count = element_count(shape); count && !shape.empty()) {
      lengths_[parameter.name] = *count;
    }
    return SharedBuffer(std::make_shared<Buffer>(
        BOOTH_TRY(make_buffer(data, parameter.type, parameter.name, context_))));
  }

  const Signature& kernel_;
  const Workspace& work_;
  DataContext context_;
  Binding binding_;
  std::map<std::string, uint64_t> lengths_;
  uint64_t shared_bytes_ = 0;
};

}  // namespace

Result<Binding> bind_arguments(const RunStep& step, const Signature& kernel,
                               const Workspace& work) {
  const std::vector<Argument> arguments = BOOTH_TRY(arguments_for(step, kernel));
  const std::string mistakes = mistakes_in(arguments, kernel);
  if (!mistakes.empty()) return with_signature(mistakes, kernel);
  Binder binder(kernel, work);
  for (const Argument& argument : arguments) {
    const Status bound = binder.bind(argument);
    if (!bound) return with_signature(bound.error().message, kernel);
  }
  return binder.finish(step);
}

std::string launch_text(const LaunchShape& shape) {
  std::string text =
      fmt::format("grid {}, block {}", extent_text(shape.grid), extent_text(shape.block));
  if (shape.shared_bytes > 0) text += ", " + counted(shape.shared_bytes, "shared byte");
  return text;
}

}  // namespace booth
