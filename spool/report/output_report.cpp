#include "spool/report/output_report.h"

#include "spool/base/text.h"
#include "spool/report/formats.h"
#include "spool/report/job_report.h"

namespace booth {
namespace {

constexpr std::string_view json_opening = "{\"outputs\": ";

std::string header_line(const OutputRecord& output, const Style& style) {
  const OutputKey& key = output.key;
  const std::string header =
      fmt::format("--- {} {} {}{}{} class {} ---", job_label(output.job),
                  printable(job_title(output.job_name, output.member)), key.step,
                  key.step.empty() ? "" : ".", key.dd, key.output_class);
  return style.paint(header, Colour::bold) + '\n';
}

std::string line_text(const OutputLine& line, const Style& style) {
  std::string text;
  if (!line.tag.empty()) text = style.paint(printable(line.tag) + ": ", Colour::dim);
  return text.append(chomp(line.bytes)) += '\n';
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
      .text();
}

/// The object, left open for its records.
std::string output_json_opening(const OutputRecord& output) {
  std::string text = output_json(output);
  text.pop_back();
  return text + ", \"records\": ";
}

std::string line_json(const OutputLine& line) {
  return JsonObject()
      .add("line", line.number)
      .add("tag", Value::unless_empty(line.tag))
      .add("text", chomp(line.bytes))
      .text();
}

}  // namespace

Result<size_t> write_outputs(Database& database, std::span<const OutputRecord> outputs,
                             const LineFilter& filter, OutputForm form, const Style& style,
                             const TextSink& write) {
  size_t written = 0;
  JsonArray array;
  if (form == OutputForm::json) write(json_opening);
  for (const OutputRecord& output : outputs) {
    bool begun = false;
    JsonArray records;
    BOOTH_TRY(read_lines(database, output, filter, [&](const OutputLine& line) {
      const bool first = !std::exchange(begun, true);
      if (form == OutputForm::raw) {
        write(line.bytes);
      } else if (form == OutputForm::json) {
        if (first) write(array.element(output_json_opening(output)));
        write(records.element(line_json(line)));
      } else {
        if (first) write((written > 0 ? "\n" : "") + header_line(output, style));
        write(line_text(line, style));
      }
    }));
    if (begun && form == OutputForm::json) write(fmt::format("{}}}", records.end()));
    if (begun) ++written;
  }
  if (form == OutputForm::json) write(fmt::format("{}}}\n", array.end()));
  return written;
}

std::string output_list(std::span<const OutputRecord> outputs, OutputForm form,
                        const Style& style) {
  if (form == OutputForm::json) {
    return fmt::format("{}{}}}\n", json_opening, json_array(outputs, output_json));
  }
  Table table{
      .columns = {
          {"JOB"}, {"NAME"}, {"STEP"}, {"DD"}, {"CLASS"}, {"LINES", true}, {"BYTES", true}}};
  for (const OutputRecord& output : outputs) {
    table.rows.push_back({{job_label(output.job), Colour::dim},
                          {job_title(output.job_name, output.member)},
                          {output.key.step},
                          {output.key.dd},
                          {output.key.output_class},
                          {std::to_string(output.lines)},
                          {std::to_string(output.bytes)}});
  }
  return table.text(style);
}

}  // namespace booth
