/* Messages as a log in SARIF 2.1.0, which code review tools and editors show beside the source. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static bool has_printed_result; /* a batch prints one report at a time */

void print_sarif_start(const Invocation *invocation) {
  printf(
      "{\"version\": \"2.1.0\", \"runs\": [{\"tool\": {\"driver\": {\"name\": \"spry %s\", \"version\": \"%s\"}}, "
      "\"results\": [",
      invocation->command->name, spry_version());
}

void print_sarif_results(const char *results) {
  if (!*results) return;
  printf("%s\n%s", has_printed_result ? "," : "", results);
  has_printed_result = true;
}

void print_sarif_end(void) { puts("\n]}]}"); }

/* A path becomes a URI: an absolute one of the file scheme, any other a relative reference. */
static void put_artifact(Buffer *out, const char *path) {
  bool has_drive = isalpha((unsigned char)path[0]) && path[1] == ':' && path[2] && strchr("/\\", path[2]);
  json_put(out, "artifactLocation", "{");
  json_put(out, "uri", has_drive ? "\"file:///" : *path == '/' ? "\"file://" : "\"");
  for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
    bool is_plain = isalnum(*at) || strchr("/\\-._~", *at) || (has_drive && at == (const unsigned char *)path + 1);
    buffer_printf(out, is_plain ? "%c" : "%%%02X", *at == '\\' ? '/' : *at);
  }
  json_close(out, "\"}");
}

static void put_location(Buffer *out, const char *key, const char *path, const char *region) {
  json_put(out, key, "[{");
  json_put(out, "physicalLocation", "{");
  put_artifact(out, path);
  if (region) json_put(out, "region", region);
  json_close(out, "}}]");
}

static char *region_in_module(const SpryMessage *message) {
  if (message->column) return new_string("{\"startLine\": %zu, \"startColumn\": %zu}", message->line, message->column);
  return message->line ? new_string("{\"byteOffset\": %zu}", 4 * message->offset) : NULL;
}

void append_sarif_result(Report *report, const SpryMessage *message) {
  static const char *const levels[] = {"error", "warning", "note"};
  Buffer *out = &report->text, text = {0};
  json_put(out, NULL, "{");
  json_string(out, "ruleId", message->rule ? message->rule : report->invocation->command->name);
  json_string(out, "level", levels[message->severity]);
  buffer_printf(&text, "%s", message->text);
  if (message->instruction) buffer_printf(&text, "\n%s", message->instruction);
  if (message->hint) buffer_printf(&text, "\nhint: %s", message->hint);
  json_put(out, "message", "{");
  json_string(out, "text", text.data);
  json_close(out, "}");
  free(text.data);
  char *region = region_in_module(message);
  bool has_source = message->source_file && message->source_line && !message->column;
  if (has_source) {
    char *line = new_string("{\"startLine\": %zu}", message->source_line);
    put_location(out, "locations", message->source_file, line);
    free(line);
  }
  put_location(out, has_source ? "relatedLocations" : "locations", report->path, region);
  free(region);
  json_close(out, "}");
}
