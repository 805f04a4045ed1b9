#include "runtime/steps/workspace.h"
#include "spool/base/text.h"

namespace booth {
namespace {

/// What the compiler has said in one step.
struct Build {
  std::vector<LoadModule> units;
  uint32_t warnings = 0;
  bool refused = false;
  bool from_cache = true;

  void add(ModuleReply reply, StepReport& report) {
    report.print(reply.listing);
    warnings += reply.warnings;
    from_cache = from_cache && reply.from_cache;
    refused = refused || !reply.module;
    if (reply.module) units.push_back(*std::move(reply.module));
  }
};

/// Goes on after a source with errors, so that one run shows them all.
Status compile_all(std::span<const CompileRequest> sources, Build& build, Workspace& work,
                   StepReport& report) {
  for (const CompileRequest& source : sources) {
    build.add(BOOTH_TRY(work.compiler.compile(source)), report);
  }
  return {};
}

Status link_all(Build& build, Workspace& work, StepReport& report) {
  if (build.refused) return {};
  build.add(BOOTH_TRY(work.compiler.link({std::exchange(build.units, {})})), report);
  return {};
}

void conclude(Build& build, std::string inputs, const Step& step, Workspace& work,
              StepReport& report) {
  if (build.refused) {
    report.end_with(rc_error, report.sysprint());
    return;
  }
  std::string summary = std::move(inputs) + ": " + counted(build.units[0].kernels.size(), "kernel");
  if (build.warnings > 0) {
    report.end_with(rc_warning, report.sysprint());
    summary += ", " + counted(build.warnings, "warning");
  }
  report.end.summary = summary + (build.from_cache ? " (cached)" : "");
  work.modules[step.name] = std::move(build.units[0]);
}

std::string names_of(std::span<const std::string> steps, std::span<const CompileRequest> sources) {
  std::string text;
  for (const std::string& step : steps) text += ", " + step;
  for (const CompileRequest& source : sources) {
    text += ", " + (source.inline_source ? "inline source" : Path(source.path).filename().string());
  }
  return text.substr(2);
}

}  // namespace

Result<const LoadModule*> module_of(const std::string& step, const Workspace& work) {
  const auto found = work.modules.find(step);
  if (found == work.modules.end()) return error("BTH0520E step {} made no load module", step);
  return &found->second;
}

Status perform(const CompileStep& action, const Step& step, Workspace& work, StepReport& report) {
  Build build;
  BOOTH_TRY(compile_all(action.units, build, work, report));
  if (action.units.size() > 1) BOOTH_TRY(link_all(build, work, report));
  conclude(build, names_of({}, action.units), step, work, report);
  return {};
}

Status perform(const LinkStep& action, const Step& step, Workspace& work, StepReport& report) {
  Build build;
  for (const std::string& name : action.steps) {
    build.units.push_back(*BOOTH_TRY(module_of(name, work)));
  }
  BOOTH_TRY(compile_all(action.sources, build, work, report));
  BOOTH_TRY(link_all(build, work, report));
  conclude(build, names_of(action.steps, action.sources), step, work, report);
  return {};
}

}  // namespace booth
