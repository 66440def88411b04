/* Turns a file into words: a binary module, or a dump of one in hex. Anything else is named for what it is. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static bool starts_with_magic(const Buffer *bytes) {
  return bytes->size >= 4 &&
         (!memcmp(bytes->data, "\x03\x02\x23\x07", 4) || !memcmp(bytes->data, "\x07\x23\x02\x03", 4));
}

/* Skips what stands between the numbers of a dump, be it plain or the initializer of a C array. */
static const char *skip_separators(const char *at) {
  for (;;) {
    at += strspn(at, " \t\r\n\v\f,{};");
    if (at[0] != '/' || at[1] != '/') return at;
    at += strcspn(at, "\n");
  }
}

/* Decodes numbers that are all bytes or all words, as the first one is, and returns where it stopped. Without a
 * prefix, numbers may run together. */
static const char *decode_hex(const char *at, Buffer *bytes) {
  size_t width = 0;
  for (at = skip_separators(at); *at; at = skip_separators(at)) {
    size_t prefix = tolower((unsigned char)at[0]) == 'x'                   ? 1
                    : at[0] == '0' && tolower((unsigned char)at[1]) == 'x' ? 2
                                                                           : 0;
    char digits[9] = {0};
    size_t count = 0;
    for (; count < (width ? width : 8) && isxdigit((unsigned char)at[prefix + count]); count++)
      digits[count] = at[prefix + count];
    if (!count || (prefix && isxdigit((unsigned char)at[prefix + count]))) break;
    if (!width) width = count <= 4 && (prefix || count != 3) ? 2 : 8;
    if (count > width) continue; /* the first number was two bytes run together */
    uint32_t value = (uint32_t)strtoul(digits, NULL, 16);
    buffer_append(bytes, &value, width / 2);
    at += prefix + count;
  }
  return at;
}

static size_t line_of(const char *text, const char *place) {
  size_t line = 1;
  for (; text < place; text++) line += *text == '\n';
  return line;
}

static bool is_text(const Buffer *contents) {
  for (size_t i = 0; i < contents->size; i++) {
    unsigned char byte = (unsigned char)contents->data[i];
    if (byte < ' ' && !isspace(byte)) return false;
  }
  return true;
}

/* Replaces a hex dump by its bytes. Words without the magic number are left for the library to describe. */
static bool decode_foreign_file(Report *report, const char *path, Buffer *contents) {
  const char *text = contents->data;
  if (!contents->size) return report_error(report, "'%s' is empty", path);
  if (!strncmp(text, "\xFF\xFE", 2) || !strncmp(text, "\xFE\xFF", 2)) {
    return report_error(report, "'%s' is UTF-16 text, not a SPIR-V binary\nhint: PowerShell's > writes UTF-16; use -o",
                        path);
  }
  Buffer bytes = {0};
  const char *stop = decode_hex(text + (strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3), &bytes);
  bool is_dump = starts_with_magic(&bytes);
  if (is_dump && stop == text + contents->size) {
    free(contents->data);
    *contents = bytes;
    return true;
  }
  free(bytes.data);
  if (is_dump)
    return report_error(report,
                        "line %zu of the hex dump '%s' has something other than a number of the first one's size",
                        line_of(text, stop), path);
  if (!is_text(contents)) return true;
  return report_error(report, "'%s' is text, not a SPIR-V binary\nhint: if it is assembly, '%sas' makes a binary of it",
                      path, report->invocation->as_peer ? "spirv-" : "spry ");
}

bool read_module(Report *report, const char *path, Module *module) {
  Buffer contents;
  *module = (Module){0};
  if (!read_file(report, path, &contents)) return false;
  bool ok = starts_with_magic(&contents) || decode_foreign_file(report, path, &contents);
  if (ok && contents.size % sizeof(uint32_t)) {
    ok = report_error(report, "'%s' is %s: its %zu bytes are not a whole number of words", path,
                      starts_with_magic(&contents) ? "truncated" : "not a SPIR-V binary", contents.size);
  }
  if (ok) {
    *module = (Module){(uint32_t *)(void *)contents.data, contents.size / sizeof(uint32_t)};
  } else {
    free(contents.data);
  }
  return ok;
}
