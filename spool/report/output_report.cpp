#include "spool/report/output_report.h"

#include "spool/base/text.h"
#include "spool/report/job_text.h"

namespace booth {
namespace {

constexpr std::string_view json_opening = "{\"outputs\": ";

std::string header_line(const OutputRecord& output, const Style& style) {
  const OutputKey& key = output.key;
  const std::string header = fmt::format("--- {} {} {}{}{} class {} ---", job_label(output.job),
                                         job_title(output.job_name, output.member), key.step,
                                         key.step.empty() ? "" : ".", key.dd, key.output_class);
  return style.paint(printable(header), Colour::bold) + '\n';
}

std::string output_json(const OutputRecord& output) {
  return JsonObject()
      .add("job", output.job)
      .add("name", output.job_name)
      .add("member", Value::unless_empty(output.member))
      .add("step", Value::unless_empty(output.key.step))
      .add("dd", output.key.dd)
      .add("class", output.key.output_class)
      .add("lines", output.lines)
      .add("bytes", output.bytes)
      .add("overflow_bytes", output.overflow_bytes)
      .add("overflow_file", Value::unless_empty(output.overflow_file))
      .text();
}

/// The object, left open for its records.
std::string output_json_opening(const OutputRecord& output) {
  std::string text = output_json(output);
  text.pop_back();
  return text + ", \"records\": ";
}

std::vector<Cell> list_row(const OutputRecord& output) {
  return {{job_label(output.job), Colour::dim},
          {job_title(output.job_name, output.member)},
          {output.key.step},
          {output.key.dd},
          {output.key.output_class},
          {std::to_string(output.lines)},
          {std::to_string(output.bytes)}};
}

}  // namespace

OutputPrinter::OutputPrinter(Store& store, OutputForm form, const Style& style, TextSink write)
    : store_(store), form_(form), style_(style), write_(std::move(write)) {
  if (form_ == OutputForm::json) write_(json_opening);
}

Status OutputPrinter::print(const OutputRecord& output, const LineFilter& filter) {
  return read_lines(store_, output, filter, [&](const OutputLines& lines) {
    if (latest_ != std::pair(output.job, output.id)) begin(output);
    print_lines(lines);
  });
}

void OutputPrinter::finish() {
  if (form_ != OutputForm::json) return;
  end_records();
  write_(fmt::format("{}}}\n", outputs_.end()));
}

void OutputPrinter::begin(const OutputRecord& output) {
  if (form_ == OutputForm::text) write_((latest_ ? "\n" : "") + header_line(output, style_));
  if (form_ == OutputForm::json) {
    end_records();
    write_(outputs_.element(output_json_opening(output)));
  }
  latest_ = {output.job, output.id};
}

void OutputPrinter::end_records() {
  if (latest_) write_(fmt::format("{}}}", std::exchange(records_, {}).end()));
}

void OutputPrinter::print_lines(OutputLines lines) {
  if (form_ == OutputForm::json) {
    const std::string tag = json_text(Value::unless_empty(lines.tag));
    for (; !lines.bytes.empty(); ++lines.first) {
      write_(records_.element(fmt::format(R"({{"line": {}, "tag": {}, "text": {}}})", lines.first,
                                          tag, json_text(chomp(take_line(lines.bytes))))));
    }
    return;
  }
  const bool lacks_newline = !lines.bytes.ends_with('\n');
  if (form_ == OutputForm::raw || lines.tag.empty()) {
    write_(lines.bytes);
  } else {
    const std::string tag = style_.paint(printable(lines.tag) + ": ", Colour::dim);
    while (!lines.bytes.empty()) write_(std::string(tag).append(take_line(lines.bytes)));
  }
  if (form_ == OutputForm::text && lacks_newline) write_("\n");
}

Result<bool> write_output_list(Database& database, const JobSelection& jobs,
                               const OutputFilter& filter, OutputForm form, const Style& style,
                               const TextSink& write) {
  bool any = false;
  const auto for_each = [&](const std::function<void(const OutputRecord&)>& visit) {
    return visit_outputs(database, jobs, filter, [&](const OutputRecord& output) {
      any = true;
      visit(output);
      return Status();
    });
  };
  if (form == OutputForm::json) {
    JsonArray array;
    write(json_opening);
    BOOTH_TRY(
        for_each([&](const OutputRecord& output) { write(array.element(output_json(output))); }));
    write(fmt::format("{}}}\n", array.end()));
    return any;
  }
  Table table{
      .columns = {
          {"JOB"}, {"NAME"}, {"STEP"}, {"DD"}, {"CLASS"}, {"LINES", true}, {"BYTES", true}}};
  BOOTH_TRY(for_each([&](const OutputRecord& output) { table.measure(list_row(output)); }));
  if (!any) return false;
  write(table.heading_line(style));
  BOOTH_TRY(for_each([&](const OutputRecord& output) {
    const std::vector<Cell> row = list_row(output);
    table.measure(row);  // It may have grown since.
    write(table.line(row, style));
  }));
  return true;
}

}  // namespace booth
