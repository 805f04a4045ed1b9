#include <algorithm>
#include <unordered_set>

#include "runtime/deck/action_text.h"
#include "runtime/deck/deck.h"
#include "runtime/deck/read_control.h"
#include "spool/base/spelling.h"

namespace booth {
namespace {

using Kind = Outline::Kind;

std::string time_text(std::chrono::milliseconds time) {
  return time.count() % 1000 == 0 ? fmt::format("{}s", time.count() / 1000)
                                  : fmt::format("{}ms", time.count());
}

std::string size_text(uint64_t bytes) {
  size_t unit = 0;
  for (; unit < 4 && bytes % 1024 == 0; ++unit) bytes /= 1024;
  return fmt::format("{}{}", bytes, "BKMGT"[unit]);
}

// Of a job or a step.
void write_limits(Outline& out, const auto& owner) {
  if (owner.time) out.key("time").text(time_text(*owner.time));
  if (owner.region_bytes) out.key("region").text(size_text(*owner.region_bytes));
  if (owner.output_lines) write_number(out.key("outlim"), *owner.output_lines);
}

void write_control(Outline& out, const Control& control) {
  if (control.condition) out.key("if").text(control.condition->text);
  if (control.continues) out.key("continue").number("true");
  if (control.expected.rc) write_number(out.key("expect_rc"), *control.expected.rc);
  if (!control.expected.abend.empty()) out.key("expect_abend").text(control.expected.abend);
}

// A call that says nothing of its own is shown as its steps alone, under their full names. Any
// other is a group, and the names of its steps begin after its own.
class StepsText {
 public:
  StepsText(const Job& job, Outline& out)
      : job_(job),
        out_(out),
        actions_{out, [this](const std::string& step) { return is_hidden(step); }} {}

  void write_list(size_t end, const Inherited& inherited) {
    out_.key("steps").nest(Kind::rows, [&] {
      while (next_step_ < end) out_.nest(Kind::table, [&] { write_item(inherited); });
    });
  }

 private:
  // A call that begins where a loop does holds the loop, for a loop's first step is its own.
  void write_item(const Inherited& inherited) {
    while (next_call_ < job_.calls.size() && job_.calls[next_call_].steps.first == next_step_) {
      const Call& call = job_.calls[next_call_++];
      if (is_shown_as_group(call)) return write_group(call, inherited);
    }
    write_step(job_.steps[next_step_++], inherited);
  }

  void write_name(std::string_view name) {
    out_.key("name").text(name.substr(groups_.empty() ? 0 : groups_.back().size() + 1));
  }

  void write_group(const Call& call, const Inherited& inherited) {
    write_name(call.name);
    write_control(out_, call.control);
    if (call.kind == Call::Kind::plain) return write_body(call, inherited);
    out_.key("instances").nest(Kind::rows, [&] {
      while (next_step_ < call.steps.end) {
        const Call& instance = job_.calls[next_call_++];
        const std::string_view label = std::string_view(instance.name).substr(call.name.size() + 1);
        out_.nest(Kind::table, [&] {
          out_.key("name").text(label.substr(0, label.size() - 1));
          write_body(instance, inherited);
        });
      }
    });
  }

  void write_body(const Call& call, const Inherited& inherited) {
    groups_.emplace_back(call.name);
    write_list(call.steps.end, inherited);
    groups_.pop_back();
  }

  void write_step(const Step& step, Inherited inherited) {
    write_name(step.name);
    std::visit([&](const auto& action) { actions_.write(action); }, step.action);
    const bool is_host = std::holds_alternative<HostStep>(step.action);
    if (is_host) write_symbols(out_, "set", step.symbols);
    write_control(out_, step.control);
    write_limits(out_, step);
    if (step.sysout != inherited.sysout) out_.key("sysout").text({&step.sysout, 1});
    if (step.maxrc != inherited.maxrc_for(step.action)) {
      write_number(out_.key("maxrc"), step.maxrc);
      inherited.maxrc = step.maxrc;
    }
    if (step.retries > 0) write_number(out_.key("retry"), step.retries);
    if (const auto* const loop = std::get_if<LoopStep>(&step.action)) {
      inherited.sysout = step.sysout;
      groups_.emplace_back(step.name);
      write_list(loop->end, inherited);
      actions_.write_end(*loop);
      groups_.pop_back();
    }
  }

  bool is_hidden(const std::string& step) {
    if (groups_.empty()) return false;
    if (names_.empty()) {
      for (const Step& each : job_.steps) names_.insert(lower_case(each.name));
    }
    return std::ranges::any_of(groups_, [&](std::string_view group) {
      return names_.contains(lower_case(std::string(group) + "." + step));
    });
  }

  const Job& job_;
  Outline& out_;
  ActionText actions_;
  size_t next_step_ = 0;
  size_t next_call_ = 0;
  std::vector<std::string_view> groups_;  // And loops, that the next step stands in.
  std::unordered_set<std::string> names_;
};

void write_route(Outline& out, const Route& route) {
  const std::string_view output_class =
      route.output_class ? std::string_view(&*route.output_class, 1) : "";
  if (route.path.empty()) return out.text(route.discard ? "discard" : output_class);
  out.nest(Kind::map, [&] {
    if (route.output_class) out.key("class").text(output_class);
    out.key("path").text(route.path);
  });
}

void write_predecessor(Outline& out, const Predecessor& earlier) {
  if (!earlier.any_outcome) return out.text(earlier.job);
  out.nest(Kind::map, [&] {
    out.key("jobs").text(earlier.job);
    out.key("when").text("ended");
  });
}

void write_scheduling(Outline& out, const Job& job) {
  static const Job defaults;
  if (job.job_class != defaults.job_class) out.key("class").text({&job.job_class, 1});
  if (job.priority != defaults.priority) write_number(out.key("priority"), job.priority);
  if (job.cores != defaults.cores) write_number(out.key("cores"), job.cores);
  if (job.keep != defaults.keep) out.key("keep").text(job.keep == Keep::all ? "all" : "none");
  if (job.typrun != defaults.typrun) {
    out.key("typrun").text(job.typrun == Typrun::scan ? "scan" : "hold");
  }
  if (job.after.empty()) return;
  out.key("after").nest(Kind::list, [&] {
    for (const Predecessor& earlier : job.after) write_predecessor(out, earlier);
  });
}

std::string job_text(const Job& job, bool json) {
  Outline out(json);
  out.nest(Kind::table, [&] {
    out.key("job").text(job.name);
    write_symbols(out, "set", job.symbols);
    write_number(out.key("seed"), job.seed);
    out.key("msgclass").text({&job.msgclass, 1});
    write_scheduling(out, job);
    write_limits(out, job);
    write_symbols(out, "env", job.environment);
    if (!job.routes.empty()) {
      out.key("route").nest(Kind::table, [&] {
        for (const Route& route : job.routes) write_route(out.key(route.pattern), route);
      });
    }
    StepsText(job, out).write_list(job.steps.size(), {});
  });
  return out.take();
}

}  // namespace

std::string deck_text(const Job& job) { return job_text(job, false); }

std::string deck_json(const Job& job) { return job_text(job, true); }

}  // namespace booth
