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

/* The length of the well-formed UTF-8 sequence that starts here, or 0. */
static size_t utf8_length(const unsigned char *at) {
  if (at[0] < 0x80) return 1;
  if (at[0] < 0xC2 || at[0] > 0xF4) return 0;
  unsigned lowest = at[0] == 0xE0 ? 0xA0 : at[0] == 0xF0 ? 0x90 : 0x80;
  unsigned highest = at[0] == 0xED ? 0x9F : at[0] == 0xF4 ? 0x8F : 0xBF;
  if (at[1] < lowest || at[1] > highest) return 0;
  size_t length = at[0] < 0xE0 ? 2 : at[0] < 0xF0 ? 3 : 4;
  for (size_t i = 2; i < length; i++) {
    if ((at[i] & 0xC0) != 0x80) return 0;
  }
  return length;
}

void append_json_string(Buffer *buffer, const char *text) {
  buffer_append(buffer, "\"", 1);
  for (const unsigned char *at = (const unsigned char *)text; *at;) {
    size_t length = utf8_length(at);
    if (!length || *at < ' ') {
      buffer_printf(buffer, "\\u%04x", length ? *at : 0xFFFD);
    } else {
      if (*at == '"' || *at == '\\') buffer_append(buffer, "\\", 1);
      buffer_append(buffer, at, length);
    }
    at += length ? length : 1;
  }
  buffer_append(buffer, "\"", 1);
}

static void append_json_field(Buffer *buffer, const char *name, const char *value) {
  if (!value) return;
  buffer_printf(buffer, ", \"%s\": ", name);
  append_json_string(buffer, value);
}

static void append_json_message(Buffer *buffer, const SpryMessage *message) {
  buffer_printf(buffer, "%s{\"severity\": \"%s\"", buffer->size ? ", " : "", severity_names[message->severity]);
  append_json_field(buffer, "text", message->text);
  append_json_field(buffer, "rule", message->rule);
  if (message->line) buffer_printf(buffer, ", \"line\": %zu, \"offset\": %zu", message->line, message->offset);
  if (message->column) buffer_printf(buffer, ", \"column\": %zu", message->column);
  append_json_field(buffer, "instruction", message->instruction);
  append_json_field(buffer, "function", message->function);
  append_json_field(buffer, "source_file", message->source_file);
  if (message->source_line) buffer_printf(buffer, ", \"source_line\": %zu", message->source_line);
  append_json_field(buffer, "hint", message->hint);
  buffer_printf(buffer, "}");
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
  if (report->invocation->json) {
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
    append_message(report, message, true);
  }
  spry_result_destroy(restated);
  if (status == SPRY_OK) return true;
  report->failed = true;
  if (status == SPRY_ERROR_MEMORY) return report_error(report, "out of memory on '%s'", report->path);
  if (!explained) report_error(report, "failed on '%s' with status %d", report->path, (int)status);
  return false;
}

int report_finish(Report *report) {
  const char *messages = report->text.data ? report->text.data : "";
  if (report->invocation->json) {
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
