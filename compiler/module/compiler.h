#pragma once

#include <memory>

#include "compiler/module/requests.h"
#include "spool/base/files.h"

namespace booth {

/// booth's side of booth-cc. Answers from the cache where it can; otherwise booth-cc is started,
/// stays warm, and forks for each request, so that a compiler crash costs that request only.
///
/// Open it before starting threads. Processes forked afterwards share the one booth-cc, which
/// ends when the last of them does. An Error means that the compiler could not be asked, or died.
class Compiler {
 public:
  static Result<std::unique_ptr<Compiler>> open(const Path& program, const Path& cache_folder);
  virtual ~Compiler() = default;

  virtual Result<ModuleReply> compile(const CompileRequest& request) = 0;
  virtual Result<ModuleReply> link(const LinkRequest& request) = 0;
  virtual Result<VariantReply> variant(const VariantRequest& request) = 0;
};

/// Where the booth-cc in `program_folder` has its device headers and libraries.
Path library_folder(const Path& program_folder);

}  // namespace booth
