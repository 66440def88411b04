/* The ids of an assembly text: from each name to its number, and to what the assembler has learnt of it. */
#ifndef SPRY_TEXT_SYMBOLS_H
#define SPRY_TEXT_SYMBOLS_H

#include "base/map.h"
#include "text/lexer.h"
#include "text/number.h"

typedef struct Symbol {
  const char *name;
  uint32_t length;
  uint32_t id;
  NumberType number; /* that this type is, or that this value has */
  bool is_type;
  uint8_t set; /* the ExtSet of an import */
} Symbol;

typedef struct Symbols {
  Arena *arena;
  Vec(Symbol) all; /* the first is a blank, which stands for none */
  Map by_name;
  bool keeps_numbers;
  uint32_t next_id, bound;
} Symbols;

/* To keep the numbers of numeric ids it looks through the text, which leaves the lexer where it was. */
void symbols_begin(Symbols *symbols, Arena *arena, const Lexer *lexer, bool keep_numbers);

/* The position in `all` of the id that a token names. A new name takes the lowest free number. */
uint32_t symbols_find(Symbols *symbols, const Token *token);
/* The position of an id that was written as a number after !, or 0. */
uint32_t symbols_find_id(const Symbols *symbols, uint32_t id);

#endif
