/* The ids of an assembly text: from each name to its number, and to what the assembler has learnt of it. */
#ifndef SPRY_TEXT_SYMBOLS_H
#define SPRY_TEXT_SYMBOLS_H

#include "base/map.h"
#include "text/lexer.h"
#include "text/number.h"

typedef struct Symbol {
  uint64_t key;             /* a name of up to 8 characters is its own key; any name's last one is the top byte */
  uint32_t name_at, length; /* in the text */
  uint32_t id;
  NumberType number; /* that this type is, or that this value has */
  bool is_type;
  uint8_t set; /* the ExtSet of an import */
} Symbol;

/* A value has the number format of its type, which a later OpSwitch needs. */
static inline void symbol_take_type(Symbol *value, const Symbol *type) {
  if (type->number.format && type->is_type && !value->is_type && !value->number.format) value->number = type->number;
}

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

/* Names are numbered in order as a rule. Those that differ only in their last digit get neighbouring slots, so that a
 * large table stays in the cache; where such a run meets another, all of it steps aside by the same stride. */
static inline uint64_t symbols_stem_hash(uint64_t key) { return (key << 8 ^ key << 8 >> 32) * 0x9E3779B97F4A7C15u; }
static inline size_t symbols_first_slot(uint64_t key) { return (size_t)((symbols_stem_hash(key) >> 32) + (key >> 56)); }
static inline size_t symbols_stride(uint64_t key) { return (size_t)(symbols_stem_hash(key) >> 56) * 2 + 11; }

/* Makes the symbol for an empty slot. Returns its position, or 0 if an id cannot have that name. */
uint32_t symbols_add(Symbols *symbols, const char *name, size_t length, uint64_t key, uint32_t *slot);
uint64_t symbols_long_key(const char *name, size_t length);
uint32_t symbols_find_long(Symbols *symbols, const char *name, size_t length);

/* The position in `all` of the id with that name, which is in the text; 0 if no id can have it. A new name takes the
 * lowest free number. */
static ALWAYS_INLINE uint32_t symbols_find(Symbols *symbols, const char *name, size_t length) {
  if (length - 1 >= 8) return symbols_find_long(symbols, name, length);
  uint64_t key = load_bytes(name) << (64 - 8 * length);
  for (size_t at = symbols_first_slot(key);; at += symbols_stride(key)) {
    uint32_t *slot = &symbols->slots[at & symbols->slot_mask];
    if (!*slot) return symbols_add(symbols, name, length, key, slot);
    if (symbols->all.items[*slot].key == key && symbols->all.items[*slot].length == length) return *slot;
  }
}

/* The position of an id that was written as a number after !, or 0. */
uint32_t symbols_find_id(const Symbols *symbols, uint32_t id);

#endif
