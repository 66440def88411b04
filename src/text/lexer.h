/* Splits assembly text into tokens. */
#ifndef SPRY_TEXT_LEXER_H
#define SPRY_TEXT_LEXER_H

#include "base/bits.h"
#include "base/job.h"

enum { MAX_TEXT_BYTES = 1 << 30, LEXER_PADDING = 16 };

typedef enum TokenKind {
  TOKEN_END,
  TOKEN_OPCODE,
  TOKEN_RESULT, /* an id with the = that follows it; the token's text is the id's */
  TOKEN_ID,
  TOKEN_IMMEDIATE,
  TOKEN_STRING,
  TOKEN_WORD,
} TokenKind;

/* LEXER_PADDING bytes can be read past its end. */
typedef struct Token {
  const char *start;
  uint32_t length;
  TokenKind kind;
} Token;

typedef enum LineEnding { LINE_ENDING_NOT_SOUGHT, LINE_ENDING_LF, LINE_ENDING_CRLF } LineEnding;

typedef struct Lexer {
  Token token;
  const char *next; /* where to look for the following token */
  const char *text, *end;
  size_t mark_length; /* of the byte-order mark before the text */
  LineEnding line_ending;
  Job *job;
} Lexer;

/* Reads the first token, or fails the job if this is not assembly text at all. */
void lexer_begin(Lexer *lexer, Job *job, Arena *arena, const char *text, size_t length);
void lexer_advance_slowly(Lexer *lexer);

static inline uint64_t load_bytes(const char *at) {
  uint64_t bytes;
  memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

#define EACH_BYTE(byte) (0x0101010101010101u * (uint8_t)(byte))

/* Finds the first semicolon or character below '0', which all that can end a word are, 8 bytes at a time. */
static inline const char *find_punctuation(const char *at) {
  for (;; at += 8) {
    uint64_t bytes = load_bytes(at);
    uint64_t found = ((bytes - EACH_BYTE('0')) | ((bytes ^ EACH_BYTE(';')) - EACH_BYTE(1))) & EACH_BYTE(0x80);
    if (found) return at + trailing_zeros(found) / 8;
  }
}

static inline const char *skip_spaces(const char *at) {
  while (load_bytes(at) == EACH_BYTE(' ')) at += 8;
  return at + trailing_zeros(load_bytes(at) ^ EACH_BYTE(' ')) / 8;
}

static inline TokenKind word_kind(const char *word) {
  return memcmp(word, "Op", 2) == 0 && word[2] >= 'A' && word[2] <= 'Z' ? TOKEN_OPCODE : TOKEN_WORD;
}

/* Takes a word that is followed as a disassembler would follow it, by one space or by a line's indent. */
static ALWAYS_INLINE bool lexer_take_plain(Lexer *lexer, const char *start, TokenKind kind) {
  const char *end = find_punctuation(start + 1), *next = end + 1;
  if (kind == TOKEN_ID && memcmp(end, " = O", 4) == 0) {
    kind = TOKEN_RESULT;
    next += 2;
  } else {
    if (*end == '\n') {
      next = skip_spaces(next);
    } else if (*end != ' ') {
      return false;
    }
    /* Only an id must be sure of what follows it, which may be an = further on. */
    if (kind == TOKEN_ID && *next != '%' && *next < 'A' && (*next < '!' || *next > '9')) return false;
  }
  lexer->token = (Token){start, (uint32_t)(end - start), kind};
  lexer->next = next;
  return true;
}

/* The characters of an id are not checked here, but once, when it becomes a symbol. */
static ALWAYS_INLINE void lexer_advance(Lexer *lexer) {
  const char *start = lexer->next;
  if (*start == '%') {
    if (lexer_take_plain(lexer, start, TOKEN_ID)) return;
  } else if (*start >= 'A' || (*start >= '0' && *start <= '9')) {
    if (lexer_take_plain(lexer, start, word_kind(start))) return;
  }
  lexer_advance_slowly(lexer);
}

/* The version in a "; Version: 1.3" line among the leading comments, as 0x13; 0 if there is none. */
uint8_t lexer_stated_version(const Lexer *lexer);

/* Writes what the current token, a string, stands for, which is shorter than the token. Returns its length. */
size_t lexer_unquote(Lexer *lexer, char *out);

/* Whether the current token can only come after an instruction's last operand. */
static inline bool lexer_between_instructions(const Lexer *lexer) { return lexer->token.kind <= TOKEN_RESULT; }

/* For messages: the token in quotes, cut to a line's length, or "the end of the text". */
const char *lexer_describe(const Lexer *lexer, Token token);
COLD PRINTF_LIKE(3, 4) _Noreturn void lexer_fail(const Lexer *lexer, const char *at, const char *format, ...);

#endif
