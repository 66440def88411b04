/* Turns a file into words: a binary module, a dump of one in hex, or assembly text. Anything else is named for what it
 * is. */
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

static size_t hex_prefix_length(const char *at) {
  size_t zero = at[0] == '0';
  return tolower((unsigned char)at[zero]) == 'x' ? zero + 1 : 0;
}

typedef struct HexNumber {
  char digits[9];
  size_t count;
  const char *end;
} HexNumber;

/* Takes up to `width` digits. With `across_lines`, a line break may stand between two of them. */
static HexNumber read_hex_digits(const char *at, size_t width, bool across_lines) {
  HexNumber number = {.end = at};
  while (number.count < width && isxdigit((unsigned char)*at) && !hex_prefix_length(at)) {
    number.digits[number.count++] = *at++;
    number.end = at;
    if (across_lines) at += strspn(at, "\r\n");
  }
  return number;
}

/* Decodes numbers that are all bytes or all words, as the first one is, and returns where it stopped. Without a
 * prefix, numbers may run together. Where the first word has all its eight digits, a word may be split over lines. */
static const char *decode_hex(const char *at, Buffer *bytes) {
  at = skip_separators(at);
  const char *first = at + hex_prefix_length(at);
  size_t first_count = read_hex_digits(first, 8, false).count;
  bool is_padded = read_hex_digits(first, 8, true).count == 8 && *first == '0';
  size_t width = !is_padded && first_count <= 4 && (first != at || first_count != 3) ? 2 : 8;
  for (; *at; at = skip_separators(at)) {
    size_t prefix = hex_prefix_length(at);
    HexNumber number = read_hex_digits(at + prefix, width, is_padded);
    if (number.count < width) number = read_hex_digits(at + prefix, width, false);
    if (!number.count || (prefix && isxdigit((unsigned char)*number.end))) break;
    uint32_t value = (uint32_t)strtoul(number.digits, NULL, 16);
    buffer_append(bytes, &value, width / 2);
    at = number.end + (prefix ? strspn(number.end, "uUlL") : 0);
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

/* The report keeps the text, so that later messages can speak of it. */
static bool assemble_contents(Report *report, const char *path, Buffer *contents) {
  const Invocation *invocation = report->invocation;
  SpryResult *result;
  SpryStatus status = spry_assemble(invocation->context, invocation->options, contents->data, contents->size, &result);
  free(report->assembly.data);
  report->assembly = (Buffer){0};
  if (status == SPRY_OK) {
    size_t count;
    const uint32_t *words = spry_result_words(result, &count);
    report->assembly = *contents;
    *contents = (Buffer){0};
    buffer_append(contents, words, count * sizeof *words);
  } else {
    if (report->spans_files || !strstr(contents->data, "Op"))
      report_error(report, "'%s' is text, but neither SPIR-V assembly nor a hex dump", path);
    report->text_input = true;
    report_result(report, status, result);
  }
  spry_result_destroy(result);
  return status == SPRY_OK;
}

/* Replaces a hex dump or assembly by its bytes. Words without the magic number are left for the library to describe. */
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
  if (!report->invocation->as_peer) return assemble_contents(report, path, contents);
  return report_error(
      report, "'%s' is text, not a SPIR-V binary\nhint: if it is assembly, 'spirv-as' makes a binary of it", path);
}

static bool read_words(Report *report, const char *path, Module *module, bool may_be_truncated) {
  Buffer contents;
  *module = (Module){0};
  if (!read_file(report, path, &contents)) return false;
  bool ok = starts_with_magic(&contents) || decode_foreign_file(report, path, &contents);
  if (ok && contents.size % sizeof(uint32_t)) {
    report_error(report, "'%s' is %s: its %zu bytes are not a whole number of words", path,
                 starts_with_magic(&contents) ? "truncated" : "not a SPIR-V binary", contents.size);
    ok = may_be_truncated && starts_with_magic(&contents);
  }
  if (ok) {
    *module = (Module){(uint32_t *)(void *)contents.data, contents.size / sizeof(uint32_t)};
  } else {
    free(contents.data);
  }
  return ok;
}

bool read_module(Report *report, const char *path, Module *module) { return read_words(report, path, module, false); }

bool read_damaged_module(Report *report, const char *path, Module *module) {
  return read_words(report, path, module, true);
}
