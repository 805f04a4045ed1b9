#include "runtime/cli/terminal.h"
#include "runtime/cli/waiting.h"
#include "runtime/deck/deck.h"
#include "runtime/scheduler/submission_file.h"
#include "spool/base/text.h"
#include "spool/report/formats.h"
#include "spool/report/junit.h"

namespace booth {
namespace {

Decks read_decks(const DeckArguments& arguments, const Decks::Visit& visit = {}) {
  DeckOptions options{.device = arguments.device,
                      .installed_procedures = program_folder().parent_path() / "share/booth/procs"};
  std::error_code missing;
  const Path real = std::filesystem::canonical(options.installed_procedures, missing);
  if (!missing) options.installed_procedures = real;
  for (const std::string& setting : arguments.settings) {
    const size_t equals = setting.find('=');
    options.overrides.push_back({setting.substr(0, equals), setting.substr(equals + 1)});
  }
  return Decks::read({arguments.decks.begin(), arguments.decks.end()}, options, visit);
}

std::string diagnostic_json(const Diagnostic& diagnostic) {
  return JsonObject()
      .add("file", Value::unless_empty(diagnostic.file))
      .add("line", diagnostic.line)
      .add("column", diagnostic.column)
      .add("code", diagnostic.code)
      .add("message", diagnostic.message)
      .add("text", diagnostic.text)
      .add("hint", Value::unless_empty(diagnostic.hint))
      .text();
}

void put_json(std::string_view jobs, const Decks& decks) {
  put(JsonObject()
          .add_json("jobs", jobs)
          .add_json("errors", json_array(decks.diagnostics(), diagnostic_json))
          .text() +
      '\n');
}

Result<ExitStatus> report_deck_errors(const Decks& decks, const WaitArguments& arguments) {
  std::string text;
  for (const Diagnostic& diagnostic : decks.diagnostics()) text += render(diagnostic);
  put(text, stderr);
  put(counted(decks.diagnostics().size(), "deck error") + "; nothing was run\n", stderr);
  if (arguments.json) put_json("[]", decks);
  if (!arguments.junit.empty()) BOOTH_TRY(write_junit_error(text, arguments.junit));
  return ExitStatus::deck_error;
}

}  // namespace

Result<ExitStatus> submit_command(const DeckArguments& arguments) {
  WaitArguments wait = arguments.wait;
  wait.detach = wait.detach || arguments.hold;
  if (const auto refused = refuse_unusable(wait)) return *refused;
  const Home home = BOOTH_TRY(home_from_environment());
  SubmissionWriter writer(home);
  size_t held = 0;
  const Decks decks = read_decks(arguments, [&](const Job& job, uint64_t ordinal) {
    JobEntry entry = entry_of(job, ordinal);
    held += entry.held;
    entry.held = entry.held || arguments.hold;
    writer.add(entry);
  });
  if (!decks.diagnostics().empty()) return report_deck_errors(decks, wait);
  if (held > 0 && !wait.detach) {
    put(fmt::format("booth: waiting for {} that `typrun` holds; `booth release last` starts {}\n",
                    counted(held, "job"), held == 1 ? "it" : "them"),
        stderr);
  }
  return submit_and_report(home, BOOTH_TRY(writer.finish(decks.snapshot())), wait);
}

Result<ExitStatus> scan_command(const DeckArguments& arguments) {
  const Decks decks = read_decks(arguments);
  if (!decks.diagnostics().empty()) return report_deck_errors(decks, arguments.wait);
  JsonArray array;
  std::string jobs;
  for (size_t index = 0; index < decks.member_count(); ++index) {
    if (arguments.wait.json) {
      jobs += array.element(deck_json(decks.member(index)));
    } else if (!arguments.wait.quiet) {
      put((index > 0 ? "---\n" : "") + deck_text(decks.member(index)));
    }
  }
  if (arguments.wait.json) put_json(jobs.append(array.end()), decks);
  return ExitStatus::success;
}

}  // namespace booth
