#pragma once

#include "compiler/frontends/listing.h"

namespace clang {
class FunctionDecl;
class SourceLocation;
class SourceManager;
class VarDecl;
}  // namespace clang

namespace booth {

/// Where the user would look: within a macro, the place where it is used.
SourcePlace place_of(clang::SourceLocation location, const clang::SourceManager& sources);

/// All of a kernel's signature but its symbol. A parameter that no deck could give a value, such
/// as an image, is an error in `listing`.
Signature read_signature(const clang::FunctionDecl& kernel, Listing& listing);

/// None for a variable that is no launch's business: a function's own, a shared one, or a header's.
std::optional<Variable> read_variable(const clang::VarDecl& declaration);

}  // namespace booth
