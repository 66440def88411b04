/* Messages, as text for people and as JSON for tools. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static const char *const severity_names[] = {"error", "warning", "note"};
static const char *const severity_colors[] = {"\033[1;31m", "\033[1;33m", "\033[1;36m"};

bool fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("error: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  return false;
}

static void append_json_message(Buffer *buffer, const SpryMessage *message) {
  json_put(buffer, NULL, "{");
  json_string(buffer, "severity", severity_names[message->severity]);
  json_string(buffer, "text", message->text);
  json_string(buffer, "rule", message->rule);
  if (message->line) buffer_printf(buffer, ", \"line\": %zu, \"offset\": %zu", message->line, message->offset);
  if (message->column) json_number(buffer, "column", message->column);
  json_string(buffer, "instruction", message->instruction);
  json_string(buffer, "function", message->function);
  json_string(buffer, "source_file", message->source_file);
  if (message->source_line) json_number(buffer, "source_line", message->source_line);
  json_string(buffer, "hint", message->hint);
  json_close(buffer, "}");
}

/* Appends the lead and then text that may come from a module, which must neither steer the terminal nor start a line
 * that looks like a message. A newline becomes the line break given. */
static void append_plain(Buffer *buffer, const char *lead, const char *text, const char *line_break) {
  buffer_printf(buffer, "%s", lead);
  for (const char *at = text; *at; at++) {
    if (*at == '\n') {
      if (at[1]) buffer_printf(buffer, "%s", line_break);
    } else if (((unsigned char)*at < ' ' && *at != '\t') || *at == 0x7F) {
      buffer_printf(buffer, "\\x%02x", *at);
    } else {
      buffer_append(buffer, at, 1);
    }
  }
}

static void append_position(Report *report, const SpryMessage *message, bool from_library) {
  Buffer *text = &report->text;
  if (report->names_file && from_library) {
    append_plain(text, "", report->path, "\\n");
    buffer_printf(text, ":%zu: ", message->line);
  } else if (report->text_input && message->line) {
    buffer_printf(text, "%zu: %zu: ", message->line, message->column);
  } else if (message->line || (from_library && !report->text_input && !report->spans_files &&
                               message->severity == SPRY_SEVERITY_ERROR)) {
    buffer_printf(text, "line %zu: ", message->line);
  }
}

static void append_text_message(Report *report, const SpryMessage *message, bool from_library) {
  Buffer *text = &report->text;
  bool color = wants_color(stderr);
  buffer_printf(text, "%s%s:%s ", color ? severity_colors[message->severity] : "", severity_names[message->severity],
                color ? "\033[0m" : "");
  append_position(report, message, from_library);
  if (message->rule) buffer_printf(text, "[%s] ", message->rule);
  append_plain(text, "", message->text, "\n  ");
  if (message->instruction) append_plain(text, "\n  ", message->instruction, "\n  ");
  if (message->source_file) append_plain(text, "\n  at ", message->source_file, "\\n");
  if (message->source_file && message->source_line) buffer_printf(text, ":%zu", message->source_line);
  if (message->function) {
    append_plain(text, message->source_file ? ", in function '" : "\n  in function '", message->function, "\\n");
    buffer_printf(text, "'");
  }
  if (message->hint) append_plain(text, "\n  hint: ", message->hint, "\n  ");
  buffer_printf(text, "\n");
}

static void append_message(Report *report, const SpryMessage *message, bool from_library) {
  if (report->invocation->sarif) {
    append_sarif_result(report, message);
  } else if (report->invocation->json) {
    append_json_message(&report->text, message);
  } else {
    append_text_message(report, message, from_library);
  }
}

bool report_error(Report *report, const char *format, ...) {
  Buffer text = {0};
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  append_message(report, &(SpryMessage){.severity = SPRY_SEVERITY_ERROR, .text = text.data}, false);
  free(text.data);
  report->failed = true;
  return false;
}

bool report_result(Report *report, SpryStatus status, const SpryResult *result) {
  const Invocation *invocation = report->invocation;
  SpryResult *restated = NULL;
  if (report->assembly.data && !report->spans_files && spry_result_message_count(result) &&
      spry_restate_messages(invocation->context, invocation->options, report->assembly.data, report->assembly.size,
                            result, &restated) == SPRY_OK) {
    result = restated;
    report->text_input = true;
  }
  bool explained = false;
  for (size_t i = 0; i < spry_result_message_count(result); i++) {
    const SpryMessage *message = spry_result_message(result, i);
    if (message->severity == SPRY_SEVERITY_NOTE && !report->invocation->show_notes) continue;
    explained |= message->severity == SPRY_SEVERITY_ERROR;
    report->failed |= message->severity == SPRY_SEVERITY_WARNING && report->invocation->warnings_fail;
    append_message(report, message, true);
  }
  spry_result_destroy(restated);
  if (status == SPRY_OK) return true;
  report->failed = true;
  if (status == SPRY_ERROR_MEMORY) return report_error(report, "out of memory on '%s'", report->path);
  if (!explained) report_error(report, "failed on '%s' with %s", report->path, spry_status_name(status));
  return false;
}

int report_finish(Report *report) {
  const char *messages = report->text.data ? report->text.data : "";
  if (report->invocation->sarif) {
    print_sarif_results(messages);
  } else if (report->invocation->json) {
    Buffer path = {0};
    append_json_string(&path, report->path);
    printf("{\"file\": %s, \"ok\": %s, \"messages\": [%s]}\n", path.data, report->failed ? "false" : "true", messages);
    free(path.data);
  } else {
    fputs(messages, stderr);
  }
  free(report->text.data);
  free(report->assembly.data);
  report->text = report->assembly = (Buffer){0};
  return report->failed ? EXIT_FAILURE : 0;
}
