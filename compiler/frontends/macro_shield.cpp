#include "compiler/frontends/macro_shield.h"

#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/MapVector.h>

#include "compiler/module/compiler.h"

namespace booth {
namespace {

class MacroShield final : public clang::PPCallbacks {
 public:
  explicit MacroShield(clang::Preprocessor& preprocessor)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()) {}

  void MacroDefined(const clang::Token& name, const clang::MacroDirective*) override {
    clang::IdentifierInfo* identifier = name.getIdentifierInfo();
    if (depth_ == 0 && !sources_.isInSystemHeader(name.getLocation()) &&
        !identifier->getName().starts_with("_") && !identifier->isStr("NDEBUG") &&
        !identifier->isStr("assert")) {
      users_macros_.insert({identifier, nullptr});
    }
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID,
                        clang::SourceLocation place) override {
    if (reason == LexedFileChangeReason::ExitFile) {
      if (depth_ == 1) restore(place);
      if (depth_ > 0) --depth_;
    } else if (depth_ > 0) {
      ++depth_;
    } else if (const auto entry = sources_.getFileEntryRefForID(file);
               entry && entry->getName().starts_with(our_folder_)) {
      depth_ = 1;
      hide(sources_.getLocForStartOfFile(file));
    }
  }

 private:
  void hide(clang::SourceLocation place) {
    for (auto& [name, definition] : users_macros_) {
      definition = preprocessor_.getMacroInfo(name);
      if (!definition) continue;
      preprocessor_.appendMacroDirective(
          name, new (preprocessor_.getPreprocessorAllocator()) clang::UndefMacroDirective(place));
    }
  }

  void restore(clang::SourceLocation place) {
    for (const auto& [name, definition] : users_macros_) {
      if (definition) preprocessor_.appendDefMacroDirective(name, definition, place);
    }
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  std::string our_folder_ = library_folder(program_folder()) / "include" / "";
  /// With the definition that each had when it was last hidden.
  llvm::MapVector<clang::IdentifierInfo*, clang::MacroInfo*> users_macros_;
  unsigned depth_ = 0;  ///< Of includes, counting from the outermost of our headers.
};

}  // namespace

void shield_our_headers(clang::Preprocessor& preprocessor) {
  preprocessor.addPPCallbacks(std::make_unique<MacroShield>(preprocessor));
}

}  // namespace booth
