#include "runtime/deck/read_control.h"

#include <algorithm>

#include "spool/base/spelling.h"

namespace booth {
namespace {

constexpr Number highest_code = 4095;
constexpr Number most_retries = 1000;

constexpr std::string_view abend_codes =
    "G0C1 G0C4 G0C5 G0C6 G0C7 G0C9 G0CB G0D1 G0D2 G0D3 G0FF G001 G002 G003 "
    "S0C1 S0C4 S0C9 S222 S2F3 S322 S722 S806 S878 SB37 SEC6";

bool is_user_abend(std::string_view code) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  return code.size() == 5 && code[0] == 'U' && std::ranges::all_of(code.substr(1), is_digit) &&
         code <= "U4095";
}

}  // namespace

bool is_shown_as_group(const Call& call) {
  const Control& control = call.control;
  return call.kind != Call::Kind::plain || control.condition || control.continues ||
         static_cast<bool>(control.expected);
}

int Inherited::maxrc_for(const Action& action) const {
  return maxrc.value_or(std::holds_alternative<HostStep>(action) ? 0 : 4);
}

void Inherited::apply_to(Step& step) const {
  step.time = time;
  step.region_bytes = region_bytes;
  step.output_lines = output_lines;
  step.sysout = sysout;
  step.maxrc = maxrc_for(step.action);
  step.retries = retries;
}

std::optional<uint64_t> read_output_limit(DeckValue value, MemberReader& reader) {
  return reader.whole_number(value, "`outlim`", 1, 1e15L);
}

Inherited read_inherited(const Fields& fields, Inherited outer, MemberReader& reader) {
  if (const DeckValue time = fields["time"]) outer.time = reader.duration(time);
  if (const DeckValue region = fields["region"]) {
    outer.region_bytes = reader.bytes(region, "`region`");
  }
  if (const DeckValue lines = fields["outlim"]) {
    outer.output_lines = read_output_limit(lines, reader);
  }
  if (const DeckValue sysout = fields["sysout"]) {
    outer.sysout = reader.class_name(sysout, "an output class").value_or(outer.sysout);
  }
  if (const DeckValue maxrc = fields["maxrc"]) {
    outer.maxrc = reader.whole_number(maxrc, "`maxrc`", 0, highest_code);
  }
  if (const DeckValue retry = fields["retry"]) {
    outer.retries =
        static_cast<uint32_t>(reader.whole_number(retry, "`retry`", 0, most_retries).value_or(0));
  }
  return outer;
}

bool check_abend_code(const std::string& code, DeckValue value, const Place& place,
                      Reporter& reporter) {
  const std::string upper = upper_case(code);
  if (has_word(abend_codes, upper) || is_user_abend(upper)) return true;
  value.scope->report(
      reporter, place, Mistake::bad_value, fmt::format("{:.40} is not an abend code", code),
      suggestion(upper, words_of(abend_codes), "write one such as G0C4, S322 or U0042"));
  return false;
}

Control read_control(const Fields& fields, MemberReader& reader) {
  Control control;
  if (const DeckValue condition = fields["if"]) {
    control.condition = read_step_condition(condition, reader);
  }
  if (const DeckValue continues = fields["continue"]) {
    control.continues = reader.truth(continues, "`continue`").value_or(false);
  }
  const std::string_view key = fields.one_of("expect_rc expect_abend");
  if (key.empty()) return control;
  const DeckValue expected = fields[key];
  if (key == "expect_rc") {
    control.expected.rc = reader.whole_number(expected, "`expect_rc`", 0, highest_code);
  } else if (const std::optional<std::string> code = reader.text(expected, "`expect_abend`")) {
    check_abend_code(*code, expected, place_of(*expected.node), reader.reporter);
    control.expected.abend = upper_case(*code);
  }
  return control;
}

}  // namespace booth
