#include "compiler/frontends/read_signature.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>

#include <bit>

namespace booth {
namespace {

// How our headers mark a struct as a number or a short vector, and as the bits of a bfloat16.
constexpr llvm::StringRef number_mark = "booth.number";
constexpr llvm::StringRef bfloat16_mark = "booth.bf16";

/// Far above the 32 KiB that CUDA allows.
constexpr uint64_t most_argument_bytes = 1 << 20;

bool has_mark(const clang::RecordDecl& record, llvm::StringRef mark) {
  const auto* annotation = record.getAttr<clang::AnnotateAttr>();
  return annotation && annotation->getAnnotation() == mark;
}

std::optional<ScalarType> number_type(clang::QualType type, const clang::ASTContext& context) {
  if (type->isHalfType() || type->isFloat16Type()) return ScalarType::f16;
  if (type->isBFloat16Type()) return ScalarType::bf16;
  const uint64_t bits = context.getTypeSize(type);
  if (bits > 64) return std::nullopt;
  if (type->isRealFloatingType()) return bits == 32 ? ScalarType::f32 : ScalarType::f64;
  if (!type->isIntegralOrEnumerationType()) return std::nullopt;
  const ScalarType smallest =
      type->isSignedIntegerOrEnumerationType() ? ScalarType::i8 : ScalarType::u8;
  return static_cast<ScalarType>(static_cast<int>(smallest) + std::countr_zero(bits / 8));
}

std::optional<ScalarType> element_type(clang::QualType type, const clang::ASTContext& context);

std::optional<ScalarType> member_type(const clang::RecordDecl& record) {
  if (has_mark(record, bfloat16_mark)) return ScalarType::bf16;
  std::vector<clang::QualType> members;
  if (const auto* with_bases = llvm::dyn_cast<clang::CXXRecordDecl>(&record)) {
    // A functor or a tag is one byte, which nothing reads.
    if (with_bases->isEmpty()) return ScalarType::u8;
    for (const clang::CXXBaseSpecifier& base : with_bases->bases()) {
      if (!base.getType()->getAsCXXRecordDecl()->isEmpty()) members.push_back(base.getType());
    }
  }
  for (const clang::FieldDecl* field : record.fields()) {
    if (field->isBitField()) return std::nullopt;
    members.push_back(field->getType());
  }
  std::optional<ScalarType> shared;
  for (const clang::QualType member : members) {
    const std::optional<ScalarType> type = element_type(member, record.getASTContext());
    if (!type || (shared && shared != type)) return std::nullopt;
    shared = type;
  }
  return shared;
}

/// The one scalar type that `type` is made of, if there is one.
std::optional<ScalarType> element_type(clang::QualType type, const clang::ASTContext& context) {
  type = context.getBaseElementType(type).getAtomicUnqualifiedType();
  if (type->isIncompleteType() || type->isFunctionType()) return std::nullopt;
  if (const auto* vector = type->getAs<clang::VectorType>()) type = vector->getElementType();
  if (const auto* complex = type->getAs<clang::ComplexType>()) type = complex->getElementType();
  if (const clang::RecordDecl* record = type->getAsRecordDecl()) return member_type(*record);
  return number_type(type, context);
}

ParameterKind kind_of(clang::QualType type, bool has_element_type) {
  if (type->isPointerType() || type->isReferenceType()) {
    const bool is_local = type->getPointeeType().getAddressSpace() == clang::LangAS::opencl_local;
    return is_local ? ParameterKind::shared : ParameterKind::buffer;
  }
  if (type->isArrayType()) return ParameterKind::array;
  if (type->isBooleanType()) return ParameterKind::boolean;
  const clang::RecordDecl* record = type->getAsRecordDecl();
  const bool is_number = has_element_type && (!record || has_mark(*record, number_mark));
  return is_number ? ParameterKind::scalar : ParameterKind::structure;
}

clang::PrintingPolicy printing_policy(const clang::ASTContext& context) {
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.SuppressDefaultTemplateArgs = false;
  return policy;
}

Parameter read_parameter(std::string name, clang::QualType type, const clang::ASTContext& context);

Parameter read_field(const clang::FieldDecl& declaration, uint64_t first_bit) {
  Parameter field = read_parameter(declaration.getNameAsString(), declaration.getType(),
                                   declaration.getASTContext());
  field.offset = first_bit / 8;
  if (declaration.isBitField()) {
    field.first_bit = first_bit % 8;
    field.bits = std::min({declaration.getBitWidthValue(), 8 * field.bytes, 64U});
    field.bytes = llvm::divideCeil(field.first_bit + field.bits, 8);
  }
  return field;
}

/// Adds the fields of a record that starts at `first_bit`, but for those that hold nothing.
void add_fields(const clang::RecordDecl& record, uint64_t first_bit,
                std::vector<Parameter>& fields) {
  const clang::ASTContext& context = record.getASTContext();
  const clang::ASTRecordLayout& layout = context.getASTRecordLayout(&record);
  if (const auto* with_bases = llvm::dyn_cast<clang::CXXRecordDecl>(&record)) {
    for (const clang::CXXBaseSpecifier& base : with_bases->bases()) {
      const clang::CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl();
      if (base.isVirtual()) continue;
      add_fields(*part, first_bit + context.toBits(layout.getBaseClassOffset(part)), fields);
    }
  }
  for (const clang::FieldDecl* field : record.fields()) {
    const uint64_t start = first_bit + layout.getFieldOffset(field->getFieldIndex());
    const clang::CXXRecordDecl* inner = field->getType()->getAsCXXRecordDecl();
    if (field->isAnonymousStructOrUnion()) {
      add_fields(*field->getType()->getAsRecordDecl(), start, fields);
    } else if (!field->isUnnamedBitField() && context.getTypeSize(field->getType()) > 0 &&
               !(inner && inner->isEmpty())) {
      fields.push_back(read_field(*field, start));
    }
  }
}

std::vector<Parameter> members_of(clang::QualType type, const clang::ASTContext& context) {
  std::vector<Parameter> members;
  if (const clang::ArrayType* array = context.getAsArrayType(type)) {
    members.push_back(read_parameter("", array->getElementType(), context));
  } else if (const clang::RecordDecl* record = type->getAsRecordDecl()) {
    add_fields(*record, 0, members);
  }
  return members;
}

Parameter read_parameter(std::string name, clang::QualType type, const clang::ASTContext& context) {
  type = context.removeAddrSpaceQualType(type);
  const bool is_pointer = type->isPointerType() || type->isReferenceType();
  const clang::QualType content = is_pointer ? type->getPointeeType() : type;
  Parameter parameter{.name = std::move(name),
                      .spelling = type.getUnqualifiedType().getAsString(printing_policy(context)),
                      .type = element_type(content, context)};
  parameter.kind = kind_of(type, parameter.type.has_value());
  parameter.bytes = is_pointer ? 8 : context.getTypeSizeInChars(type).getQuantity();
  if (parameter.type) {
    const size_t bytes = context.getTypeSizeInChars(content).getQuantity();
    parameter.components = std::max<size_t>(bytes / bytes_of(*parameter.type), 1);
  }
  // A half is a struct too, but its bits are not for decks to give.
  if (parameter.kind != ParameterKind::scalar || parameter.components > 1) {
    parameter.members = members_of(type, context);
  }
  return parameter;
}

uint32_t constant_value(const clang::Expr& expression, const clang::ASTContext& context) {
  const std::optional<llvm::APSInt> value = expression.getIntegerConstantExpr(context);
  return value && !value->isNegative() ? value->getLimitedValue(UINT32_MAX) : 0;
}

void read_block_limits(const clang::FunctionDecl& kernel, Signature& signature) {
  const clang::ASTContext& context = kernel.getASTContext();
  if (const auto* bounds = kernel.getAttr<clang::CUDALaunchBoundsAttr>()) {
    signature.most_threads = constant_value(*bounds->getMaxThreads(), context);
  }
  if (const auto* size = kernel.getAttr<clang::ReqdWorkGroupSizeAttr>()) {
    for (const clang::Expr* side : {size->getXDim(), size->getYDim(), size->getZDim()}) {
      signature.required_block.push_back(constant_value(*side, context));
    }
  }
}

/// The parameters of a pack all have the pack's name; a deck needs to tell them apart.
void number_repeated_names(std::vector<Parameter>& parameters) {
  std::map<std::string, unsigned> counts;
  std::map<std::string, unsigned> seen;
  for (const Parameter& parameter : parameters) ++counts[parameter.name];
  for (size_t i = 0; i < parameters.size(); ++i) {
    std::string& name = parameters[i].name;
    if (name.empty()) {
      name = fmt::format("_{}", i + 1);
    } else if (counts[name] > 1) {
      name += fmt::format("_{}", ++seen[name]);
    }
  }
}

}  // namespace

SourcePlace place_of(clang::SourceLocation location, const clang::SourceManager& sources) {
  const clang::PresumedLoc place = sources.getPresumedLoc(sources.getFileLoc(location));
  if (place.isInvalid()) return {};
  return {place.getFilename(), place.getLine(), place.getColumn()};
}

Signature read_signature(const clang::FunctionDecl& kernel, Listing& listing) {
  const clang::ASTContext& context = kernel.getASTContext();
  const clang::SourceManager& sources = context.getSourceManager();
  const SourcePlace place = place_of(kernel.getLocation(), sources);
  Signature signature{.file = place.file, .line = place.line};
  llvm::raw_string_ostream name(signature.name);
  kernel.getNameForDiagnostic(name, printing_policy(context), /*Qualified=*/true);

  uint64_t bytes = 0;
  for (const clang::ParmVarDecl* declaration : kernel.parameters()) {
    const clang::QualType type = declaration->getType();
    Parameter& parameter = signature.parameters.emplace_back(
        read_parameter(declaration->getNameAsString(), type, context));
    const uint64_t alignment =
        type->isReferenceType() ? 8 : context.getTypeAlignInChars(type).getQuantity();
    parameter.offset = llvm::alignTo(bytes, alignment);
    bytes = uint64_t{parameter.offset} + parameter.bytes;
    const auto refuse = [&](std::string_view cause) {
      listing.error(place_of(declaration->getLocation(), sources), MessageNumber::bad_parameter,
                    fmt::format("parameter {} of {} {}", parameter.name, signature.name, cause));
    };
    if (type->isOpenCLSpecificType()) {
      refuse(fmt::format("has type {}, which booth does not provide", parameter.spelling));
    } else if (bytes > most_argument_bytes) {
      refuse("takes the arguments past their limit of 1 MiB");
    }
  }
  signature.argument_bytes = bytes;
  number_repeated_names(signature.parameters);
  read_block_limits(kernel, signature);
  return signature;
}

std::optional<Variable> read_variable(const clang::VarDecl& declaration) {
  const clang::ASTContext& context = declaration.getASTContext();
  const clang::QualType type = declaration.getType();
  if (!declaration.isFileVarDecl() || declaration.hasAttr<clang::CUDASharedAttr>() ||
      context.getSourceManager().isInSystemHeader(declaration.getLocation()) ||
      type->isIncompleteType() || context.getTypeSizeInChars(type).getQuantity() > UINT32_MAX) {
    return std::nullopt;
  }
  std::string name;
  llvm::raw_string_ostream stream(name);
  declaration.getNameForDiagnostic(stream, printing_policy(context), /*Qualified=*/true);
  const bool is_fixed = type.isConstant(context) || type->isReferenceType();
  return Variable{read_parameter(name, type, context),
                  is_fixed                                         ? Variable::Access::fixed
                  : declaration.hasAttr<clang::CUDAConstantAttr>() ? Variable::Access::read_only
                                                                   : Variable::Access::writable};
}

}  // namespace booth
