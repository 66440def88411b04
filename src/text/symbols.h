/* The ids of an assembly text: from each name to its number, and to what the assembler has learnt of it. */
#ifndef SPRY_TEXT_SYMBOLS_H
#define SPRY_TEXT_SYMBOLS_H

#include "base/map.h"
#include "text/lexer.h"
#include "text/number.h"

typedef struct Symbol {
  uint64_t key;             /* a name of up to 8 characters is its own key; any name's last two are the top bytes */
  uint32_t name_at, length; /* in the text */
  uint32_t id;
  NumberType number; /* that this type is, or that this value has */
  bool is_type;
  uint8_t set; /* the ExtSet of an import */
} Symbol;

typedef struct Symbols {
  Arena *arena;
  const Lexer *lexer;
  Vec(Symbol) all; /* the first is a blank, which stands for none */
  uint32_t *slots; /* a hash table of positions in `all` */
  uint32_t slot_mask;
  Map kept; /* from each id whose number is kept, to a position */
  uint32_t next_id, bound;
} Symbols;

/* To keep the numbers of numeric ids it looks through the text, which leaves the lexer where it was. */
void symbols_begin(Symbols *symbols, Arena *arena, const Lexer *lexer, bool keep_numbers);

/* Names are numbered in order as a rule. Those that differ only in their last two digits get neighbouring slots, so
 * that a large table stays in the cache; where such a run meets another, all of it steps aside by the same stride. */
typedef struct Probe {
  uint32_t at, stride;
} Probe;

static inline Probe symbols_probe(uint64_t key) {
  uint64_t stem = key & (UINT64_MAX >> 16), hash = (stem ^ stem >> 24) * 0x9E3779B97F4A7C15u;
  return (Probe){(uint32_t)(hash >> 32) + 10 * (uint8_t)(key >> 48) + (uint8_t)(key >> 56),
                 (uint32_t)(hash >> 48) * 2 + 101};
}

uint32_t symbols_add(Symbols *symbols, const Token *token, uint64_t key, uint32_t *slot);
uint32_t symbols_find_long(Symbols *symbols, const Token *token);

/* The position in `all` of the id that a token names. A new name takes the lowest free number. */
static ALWAYS_INLINE uint32_t symbols_find(Symbols *symbols, const Token *token) {
  uint32_t length = token->length - 1;
  if (length - 1 >= 8) return symbols_find_long(symbols, token);
  uint64_t key = load_bytes(token->start + 1) << (64 - 8 * length);
  for (Probe probe = symbols_probe(key);; probe.at += probe.stride) {
    uint32_t *slot = &symbols->slots[probe.at & symbols->slot_mask];
    if (!*slot) return symbols_add(symbols, token, key, slot);
    const Symbol *symbol = &symbols->all.items[*slot];
    if (symbol->key == key && symbol->length == length) return *slot;
  }
}

/* The position of an id that was written as a number after !, or 0. */
uint32_t symbols_find_id(const Symbols *symbols, uint32_t id);

#endif
