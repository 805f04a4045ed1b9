#include "compiler/module/compiler.h"

#include <sys/stat.h>

#include <algorithm>

#include "compiler/module/cache.h"
#include "compiler/module/channel.h"
#include "compiler/module/keeper.h"
#include "spool/base/hash.h"

namespace booth {
namespace {

/// Changes whenever the compiler or one of its libraries is replaced. They are too large to hash
/// at each start, and nobody can set a file's change time back. Headers are ordinary dependencies.
std::string build_of(const Path& program) {
  std::vector<Path> files{program};
  std::error_code failure;
  for (std::filesystem::directory_iterator file(library_folder(program.parent_path()), failure),
       end;
       !failure && file != end; file.increment(failure)) {
    files.push_back(*file);
  }
  std::ranges::sort(files);
  std::string build = encode(channel_version);
  for (const Path& file : files) {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    build += fmt::format("{} {} {} {}.{}\n", file.string(), status.st_ino, status.st_size,
                         status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return content_hash(build);
}

class CachingCompiler final : public Compiler {
 public:
  CachingCompiler(Descriptor control, std::string build, const Path& cache_folder)
      : control_(std::move(control)), build_(std::move(build)), cache_(cache_folder) {}

  Result<ModuleReply> compile(const CompileRequest& request) override {
    return reply_to<ModuleReply>(request);
  }

  Result<ModuleReply> link(const LinkRequest& request) override {
    if (request.units.size() == 1 && request.units[0].resolved) {
      return ModuleReply{.module = request.units[0], .listing = list_kernels(request.units[0])};
    }
    return reply_to<ModuleReply>(request);
  }

  Result<VariantReply> variant(const VariantRequest& request) override {
    return reply_to<VariantReply>(request);
  }

 private:
  std::optional<Answer> cached(const std::string& key) const {
    const std::optional<std::string> entry = cache_.find(key);
    if (!entry) return std::nullopt;
    Result<Answer> answer = decode<Answer>(*entry, "a cache entry");
    if (!answer || !std::ranges::all_of(answer->dependencies, still_holds)) return std::nullopt;
    return *std::move(answer);
  }

  template <class Reply>
  Result<Reply> reply_to(const Request& request) {
    const std::string question = encode(request);
    const std::string key = content_hash(build_ + content_hash(question));
    std::optional<Answer> answer = cached(key);
    Descriptor turn;
    if (!answer) {
      // Whoever held the key before us may have been compiling the same thing.
      turn = cache_.hold(key);
      answer = cached(key);
    }
    const bool from_cache = answer.has_value();
    if (!answer) {
      answer = BOOTH_TRY(ask(control_.get(), question));
      if (answer->lasting) cache_.store(key, encode(*answer));
    }
    Reply reply = BOOTH_TRY(decode<Reply>(answer->reply, "booth-cc's reply"));
    if constexpr (std::is_same_v<Reply, ModuleReply>) reply.from_cache = from_cache;
    return reply;
  }

  Descriptor control_;
  std::string build_;
  Cache cache_;
};

}  // namespace

Path library_folder(const Path& program_folder) {
  return program_folder.parent_path() / "lib" / "booth";
}

Result<std::unique_ptr<Compiler>> Compiler::open(const Path& program, const Path& cache_folder) {
  // A missing compiler is an error only for the request that needs it.
  std::error_code missing;
  Path real_program = std::filesystem::canonical(program, missing);
  if (missing) real_program = program;
  Descriptor control = BOOTH_TRY(start_keeper(real_program));
  return std::unique_ptr<Compiler>(
      std::make_unique<CachingCompiler>(std::move(control), build_of(real_program), cache_folder));
}

}  // namespace booth
