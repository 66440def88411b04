/* Splits assembly text into tokens. */
#ifndef SPRY_TEXT_LEXER_H
#define SPRY_TEXT_LEXER_H

#include "base/job.h"
#include "text/characters.h"

enum { MAX_TEXT_BYTES = 1 << 30 };

typedef enum TokenKind {
  TOKEN_END,
  TOKEN_OPCODE,
  TOKEN_RESULT, /* an id with the = that follows it; the token's text is the id's */
  TOKEN_ID,
  TOKEN_IMMEDIATE,
  TOKEN_STRING,
  TOKEN_WORD,
} TokenKind;

/* TEXT_PADDING bytes can be read past its end. */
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
/* The characters of an id are not checked here, but once, when it becomes a symbol. */
void lexer_advance(Lexer *lexer);
/* Skips blanks and comments. */
const char *lexer_skip_blanks(const Lexer *lexer, const char *at);

static inline bool starts_like_opcode(const char *word) {
  return memcmp(word, "Op", 2) == 0 && word[2] >= 'A' && word[2] <= 'Z';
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
