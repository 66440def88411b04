#include "text/lexer.h"

enum { BLANK = 1, ENDS_WORD = 2, DESCRIBED_BYTES = 60 };

static const uint8_t classes[256] = {
    [0] = ENDS_WORD,
    [';'] = ENDS_WORD,
    [','] = ENDS_WORD,
    ['('] = ENDS_WORD,
    [')'] = ENDS_WORD,
    [' '] = BLANK | ENDS_WORD,
    ['\t'] = BLANK | ENDS_WORD,
    ['\r'] = BLANK | ENDS_WORD,
    ['\n'] = BLANK | ENDS_WORD,
};

static inline uint8_t class_of(const char *at) { return classes[(unsigned char)*at]; }

void lexer_fail(const Lexer *lexer, const char *at, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  SpryMessage *message = job_vreport(lexer->job, SPRY_SEVERITY_ERROR, format, arguments);
  va_end(arguments);
  message->line = message->column = 1;
  for (const char *each = lexer->text; each != at; each++) {
    message->line += *each == '\n';
    message->column = *each == '\n' ? 1 : message->column + 1;
  }
  message->offset = lexer->mark_length + (size_t)(at - lexer->text);
  job_abandon(lexer->job, SPRY_ERROR_TEXT);
}

const char *lexer_describe(const Lexer *lexer, Token token) {
  if (token.kind == TOKEN_END) return "the end of the text";
  Text text = {.arena = &lexer->job->arena};
  text_add_char(&text, '\'');
  for (uint32_t i = 0; i < MIN(token.length, DESCRIBED_BYTES); i++) {
    unsigned char byte = (unsigned char)token.start[i];
    text_printf(&text, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
  }
  text_add(&text, token.length > DESCRIBED_BYTES ? "...'" : "'");
  return text_string(&text);
}

static const char *skip_comment(const Lexer *lexer, const char *at) {
  const char *newline = memchr(at, '\n', (size_t)(lexer->end - at));
  if (newline) return newline;
  /* Such a comment would swallow the rest of the text. */
  const char *carriage_return = strchr(at, '\r');
  if (carriage_return && carriage_return[1])
    lexer_fail(lexer, carriage_return, "lines end in CR alone; save the text with LF or CRLF");
  return lexer->end;
}

const char *lexer_skip_blanks(const Lexer *lexer, const char *at) {
  for (;; at = skip_comment(lexer, at)) {
    while (class_of(at) & BLANK) at = skip_spaces(at + 1);
    if (*at != ';') return at;
  }
}

/* Finishes a word that may hold quotes and backslashes. */
static const char *skip_word(const Lexer *lexer, const char *at) {
  at = skip_id_characters(at + (*at == '%'));
  for (const char *open_quote = NULL;; at++) {
    if (open_quote) at += strcspn(at, "\"\\");
    if (*at == '"') {
      open_quote = open_quote ? NULL : at;
    } else if (*at == '\\') {
      at += at[1] != '\0';
    } else if (open_quote) {
      lexer_fail(lexer, open_quote, "this string has no closing quote");
    } else if (class_of(at) & ENDS_WORD) {
      return at;
    }
  }
}

void lexer_advance(Lexer *lexer) {
  const char *start = lexer_skip_blanks(lexer, lexer->next);
  const char *end = class_of(start) & ENDS_WORD ? start + (start != lexer->end) : skip_word(lexer, start);
  TokenKind kind = start == end                ? TOKEN_END
                   : *start == '%'             ? TOKEN_ID
                   : starts_like_opcode(start) ? TOKEN_OPCODE
                                               : TOKEN_WORD;
  if (*start == '!') kind = TOKEN_IMMEDIATE;
  if (*start == '"' && end[-1] == '"') kind = TOKEN_STRING;
  lexer->next = lexer_skip_blanks(lexer, end);
  if (kind == TOKEN_ID && *lexer->next == '=' && class_of(lexer->next + 1) & ENDS_WORD) {
    kind = TOKEN_RESULT;
    lexer->next = lexer_skip_blanks(lexer, lexer->next + 1);
  }
  lexer->token = (Token){start, (uint32_t)(end - start), kind};
}

static bool starts_with(const char *text, size_t length, const char *prefix) {
  return length >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

static void refuse_other_formats(const Lexer *lexer) {
  const char *text = lexer->text;
  size_t length = (size_t)(lexer->end - text);
  if (!length) lexer_fail(lexer, text, "the text is empty");
  if (starts_with(text, length, "\x03\x02\x23\x07") || starts_with(text, length, "\x07\x23\x02\x03"))
    lexer_fail(lexer, text, "this is a binary SPIR-V module, not assembly text");
  bool every_other_is_zero = length >= 3 && !text[0] != !text[1] && !text[0] == !text[2] && !text[1] == !text[3];
  if (starts_with(text, length, "\xFF\xFE") || starts_with(text, length, "\xFE\xFF") || every_other_is_zero)
    lexer_fail(lexer, text, "the text is UTF-16, as PowerShell's > writes it; save it as UTF-8");
  const char *zero = memchr(text, 0, length);
  if (zero) lexer_fail(lexer, zero, "the text holds a zero byte");
}

void lexer_begin(Lexer *lexer, Job *job, Arena *arena, const char *text, size_t length) {
  if (length > MAX_TEXT_BYTES)
    job_fail(job, SPRY_ERROR_LIMIT, "the text has %zu bytes; the limit is %d", length, MAX_TEXT_BYTES);
  /* Callers often count their string's terminator. */
  while (length && !text[length - 1]) length--;
  /* A padded copy spares every loop a test for the end. */
  char *copy = arena_alloc(arena, length + TEXT_PADDING);
  if (length) memcpy(copy, text, length);
  memset(copy + length, 0, TEXT_PADDING);
  size_t mark_length = starts_with(copy, length, "\xEF\xBB\xBF") ? 3 : 0;
  *lexer = (Lexer){.text = copy + mark_length, .end = copy + length, .mark_length = mark_length, .job = job};
  refuse_other_formats(lexer);
  lexer->next = lexer->text;
  lexer_advance(lexer);
}

uint8_t lexer_stated_version(const Lexer *lexer) {
  static const char prefix[] = "; Version: 1.";
  for (const char *at = lexer->text;; at = skip_comment(lexer, at)) {
    while (class_of(at) & BLANK) at++;
    if (*at != ';') return 0;
    if (!starts_with(at, (size_t)(lexer->end - at), prefix)) continue;
    const char *minor = at + strlen(prefix);
    if (*minor >= '0' && *minor <= '6' && (minor[1] < '0' || minor[1] > '9')) return (uint8_t)(0x10 + *minor - '0');
  }
}

/* The text's own line ending is that of its first line break outside a string. */
static LineEnding find_line_ending(const Lexer *lexer) {
  for (const char *at = lexer->text; *at;) {
    if (*at == '\n') return at != lexer->text && at[-1] == '\r' ? LINE_ENDING_CRLF : LINE_ENDING_LF;
    at = *at == ';' ? skip_comment(lexer, at) : class_of(at) & ENDS_WORD ? at + 1 : skip_word(lexer, at);
  }
  return LINE_ENDING_LF;
}

size_t lexer_unquote(Lexer *lexer, char *out) {
  const char *at = lexer->token.start + 1, *end = lexer->token.start + lexer->token.length - 1;
  size_t length = MIN(strcspn(at, "\\\r\""), (size_t)(end - at));
  memcpy(out, at, length);
  for (at += length; at < end; at++) {
    if (*at == '\\' && ++at == end) break;
    if (UNLIKELY(*at == '\r') && at[1] == '\n') {
      /* In a text with CRLF throughout, the CR came from saving it, and is no part of the string. */
      if (!lexer->line_ending) lexer->line_ending = find_line_ending(lexer);
      at += lexer->line_ending == LINE_ENDING_CRLF;
    }
    out[length++] = *at;
  }
  return length;
}
