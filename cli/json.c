/* Writes JSON on one line. */
#include <string.h>

#include "cli.h"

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

void json_put(Buffer *buffer, const char *key, const char *literal) {
  if (buffer->size && !strchr("{[\n", buffer->data[buffer->size - 1])) buffer_append(buffer, ", ", 2);
  if (key) buffer_printf(buffer, "\"%s\": ", key);
  buffer_append(buffer, literal, strlen(literal));
}

void json_string(Buffer *buffer, const char *key, const char *value) {
  if (!value) return;
  json_put(buffer, key, "");
  append_json_string(buffer, value);
}

void json_number(Buffer *buffer, const char *key, unsigned long long value) {
  json_put(buffer, key, "");
  buffer_printf(buffer, "%llu", value);
}

void json_bool(Buffer *buffer, const char *key, bool value) { json_put(buffer, key, value ? "true" : "false"); }
