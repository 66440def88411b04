#include "text/symbols.h"

enum { TYPICAL_BYTES_PER_ID = 48 };

static uint32_t *free_slot(const Symbols *symbols, uint64_t key) {
  size_t at = symbols_first_slot(key);
  while (symbols->slots[at & symbols->slot_mask]) at += symbols_stride(key);
  return &symbols->slots[at & symbols->slot_mask];
}

/* The table has at least twice as many slots as `all` has room. */
static void make_room(Symbols *symbols, uint32_t extra) {
  vec_reserve(symbols->arena, symbols->all, extra);
  uint32_t slot_count = 4u << floor_log2(symbols->all.capacity);
  if (symbols->slots) arena_discard(symbols->arena, symbols->slots, (symbols->slot_mask + 1) * sizeof *symbols->slots);
  symbols->slots = arena_zeroed_array(symbols->arena, uint32_t, slot_count);
  symbols->slot_mask = slot_count - 1;
  for (uint32_t i = 1; i < symbols->all.count; i++)
    if (symbols->all.items[i].length) *free_slot(symbols, symbols->all.items[i].key) = i;
}

/* Returns the position of the last symbol. */
NOINLINE static uint32_t grow_after_append(Symbols *symbols) {
  make_room(symbols, 1);
  return symbols->all.count - 1;
}

static inline uint32_t append(Symbols *symbols, Symbol symbol) {
  uint32_t position = symbols->all.count++;
  symbols->all.items[position] = symbol;
  symbols->bound = MAX(symbols->bound, symbol.id + 1);
  return UNLIKELY(symbols->all.count == symbols->all.capacity) ? grow_after_append(symbols) : position;
}

static bool parse_numeric_id(const Token *token, uint32_t *id) {
  uint64_t bits = 0;
  if (token->start[1] < '0' || token->start[1] > '9') return false;
  bool is_numeric = !number_parse((NumberType){NUMBER_UNSIGNED, 32}, token->start + 1, token->length - 1, &bits);
  *id = (uint32_t)bits;
  return is_numeric;
}

static void keep_numeric_ids(Symbols *symbols, Lexer lexer) {
  for (; lexer.token.kind != TOKEN_END; lexer_advance(&lexer)) {
    uint32_t id;
    if (*lexer.token.start != '%' || !parse_numeric_id(&lexer.token, &id) || map_get(&symbols->kept, id)) continue;
    if (id == UINT32_MAX) lexer_fail(&lexer, lexer.token.start, "the id %u leaves no room for the module's bound", id);
    map_put(symbols->arena, &symbols->kept, id, append(symbols, (Symbol){.id = id}));
  }
}

void symbols_begin(Symbols *symbols, Arena *arena, const Lexer *lexer, bool keep_numbers) {
  *symbols = (Symbols){.arena = arena, .lexer = lexer, .next_id = 1};
  make_room(symbols, (uint32_t)(lexer->end - lexer->text) / TYPICAL_BYTES_PER_ID + 8);
  append(symbols, (Symbol){0});
  if (keep_numbers) keep_numeric_ids(symbols, *lexer);
}

static inline bool is_short_numeral(const char *name, size_t length) {
  uint64_t digits = load_bytes(name) ^ EACH_BYTE('0');
  return length <= 8 && !(((digits | (digits + EACH_BYTE(0x80 - 10))) & EACH_BYTE(0x80)) << (64 - 8 * length));
}

static ALWAYS_INLINE uint32_t add_named(Symbols *symbols, const char *name, size_t length, uint64_t key,
                                        uint32_t *slot) {
  if (!is_short_numeral(name, length) && !is_id_name(name, length)) return 0;
  *slot = symbols->all.count;
  return append(symbols, (Symbol){key, (uint32_t)(name - symbols->lexer->text), (uint32_t)length, symbols->next_id++});
}

/* A number is the id that keeps it, and a name takes the next that none keeps. */
NOINLINE static uint32_t add_among_kept(Symbols *symbols, const char *name, size_t length, uint64_t key,
                                        uint32_t *slot) {
  uint32_t id;
  if (parse_numeric_id(&(Token){name - 1, (uint32_t)length + 1}, &id)) return map_get(&symbols->kept, id);
  while (map_get(&symbols->kept, symbols->next_id)) symbols->next_id++;
  return add_named(symbols, name, length, key, slot);
}

uint32_t symbols_add(Symbols *symbols, const char *name, size_t length, uint64_t key, uint32_t *slot) {
  return UNLIKELY(symbols->kept.count) ? add_among_kept(symbols, name, length, key, slot)
                                       : add_named(symbols, name, length, key, slot);
}

uint64_t symbols_long_key(const char *name, size_t length) {
  /* The last bytes are mixed before the first meet them: in a name of nine they are the same, and would cancel. */
  uint64_t last = load_bytes(name + length - 8), key = hash_mix(0, last << 8);
  for (size_t at = 0; at + 8 < length; at += 8) key = hash_mix(key, load_bytes(name + at));
  return key >> 8 | last >> 56 << 56;
}

static inline bool long_names_agree(const char *a, const char *b, size_t length) {
  for (size_t at = 0; at + 8 < length; at += 8)
    if (load_bytes(a + at) != load_bytes(b + at)) return false;
  return load_bytes(a + length - 8) == load_bytes(b + length - 8);
}

uint32_t symbols_find_long(Symbols *symbols, const char *name, size_t length) {
  if (!length) return 0;
  uint64_t key = symbols_long_key(name, length);
  for (size_t at = symbols_first_slot(key);; at += symbols_stride(key)) {
    uint32_t *slot = &symbols->slots[at & symbols->slot_mask];
    if (!*slot) return symbols_add(symbols, name, length, key, slot);
    const Symbol *symbol = &symbols->all.items[*slot];
    if (symbol->key == key && symbol->length == length &&
        long_names_agree(symbols->lexer->text + symbol->name_at, name, length))
      return *slot;
  }
}

uint32_t symbols_find_id(const Symbols *symbols, uint32_t id) {
  if (symbols->kept.count) return map_get(&symbols->kept, id);
  return id < symbols->all.count ? id : 0;
}
