#include <set>

#include "runtime/steps/module_files.h"
#include "spool/base/text.h"

namespace booth {
namespace {

/// What the compiler has said in one step.
struct Build {
  std::vector<SharedModule> units;
  uint32_t warnings = 0;
  bool refused = false;
  bool from_cache = true;

  /// Only the step's last module has its kernels listed, since it holds those of the others.
  void add(BuiltModule reply, bool is_last, StepReport& report) {
    const std::string kernels = reply.module && !is_last ? list_kernels(*reply.module) : "";
    if (reply.listing.ends_with(kernels)) {
      reply.listing.resize(reply.listing.size() - kernels.size());
    }
    report.print(reply.listing);
    warnings += reply.warnings;
    from_cache = from_cache && reply.from_cache;
    refused = refused || !reply.module;
    if (reply.module) units.push_back(std::move(reply.module));
    std::ranges::move(reply.inputs, std::back_inserter(report.inputs));
  }
};

/// Goes on after a source with errors, so that one run shows them all.
Status compile_and_link(std::span<const CompileRequest> sources, Build& build, Workspace& work,
                        StepReport& report) {
  for (const CompileRequest& source : sources) {
    build.add(BOOTH_TRY(work.facilities.compiler.compile(source)), false, report);
  }
  if (build.refused) return {};
  build.add(BOOTH_TRY(work.facilities.compiler.link(std::exchange(build.units, {}))), true, report);
  return {};
}

/// The compiler knows an instance of a template only by its name.
void name_steps_of_refused_instances(const Job& job, StepReport& report) {
  const std::string listing = report.sysprint();
  std::set<std::string_view> named;
  for (const Step& step : job.steps) {
    const auto* const run = std::get_if<RunStep>(&step.action);
    if (run == nullptr || !named.insert(run->kernel).second ||
        listing.find("run: " + run->kernel + ":") == std::string::npos) {
      continue;
    }
    report.print_message(
        fmt::format("{}:{}: note: step {} runs {}", step.file, step.line, step.name, run->kernel));
  }
}

void conclude(Build& build, std::string inputs, const Step& step, Workspace& work,
              StepReport& report) {
  if (build.refused) {
    name_steps_of_refused_instances(work.job, report);
    report.end_with(rc_error, report.sysprint());
    return;
  }
  std::string summary =
      std::move(inputs) + ": " + counted(build.units[0]->kernels.size(), "kernel");
  if (build.warnings > 0) {
    report.end_with(rc_warning, report.sysprint());
    summary += ", " + counted(build.warnings, "warning");
  }
  report.end.summary = summary + (build.from_cache ? " (cached)" : "");
  work.modules[step.name] = std::move(build.units[0]);
}

std::string names_of(std::span<const std::string> steps, std::span<const StoredModule> modules,
                     std::span<const CompileRequest> sources) {
  std::string text;
  for (const std::string& step : steps) text += ", " + step;
  for (const StoredModule& stored : modules) text += ", " + short_name_of(stored);
  for (const CompileRequest& source : sources) {
    text += ", " + (source.inline_source ? "inline source" : Path(source.path).filename().string());
  }
  return text.substr(2);
}

}  // namespace

Result<SharedModule> module_of(const std::string& step, const Workspace& work) {
  const auto found = work.modules.find(step);
  if (found == work.modules.end()) return error("BTH0520E step {} made no load module", step);
  return found->second;
}

Status perform(const CompileStep& action, const Step& step, Workspace& work, StepReport& report) {
  Build build;
  if (action.units.size() == 1) {
    build.add(BOOTH_TRY(work.facilities.compiler.compile(action.units[0])), true, report);
  } else {
    BOOTH_TRY(compile_and_link(action.units, build, work, report));
  }
  if (!build.refused) BOOTH_TRY(store_module(*build.units[0], action.save, {}, step, work, report));
  conclude(build, names_of({}, {}, action.units), step, work, report);
  return {};
}

Status perform(const LinkStep& action, const Step& step, Workspace& work, StepReport& report) {
  Build build;
  for (const std::string& name : action.steps) {
    build.units.push_back(BOOTH_TRY(module_of(name, work)));
  }
  for (const StoredModule& stored : action.modules) {
    build.units.push_back(BOOTH_TRY(read_module(stored, step, work, report)));
  }
  BOOTH_TRY(compile_and_link(action.sources, build, work, report));
  if (!build.refused) {
    BOOTH_TRY(store_module(*build.units[0], action.save, action.dataset, step, work, report));
  }
  conclude(build, names_of(action.steps, action.modules, action.sources), step, work, report);
  return {};
}

}  // namespace booth
