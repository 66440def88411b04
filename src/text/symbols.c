#include "text/symbols.h"

enum { TYPICAL_BYTES_PER_ID = 48 };

static uint32_t *free_slot(const Symbols *symbols, uint64_t key) {
  Probe probe = symbols_probe(key);
  while (symbols->slots[probe.at & symbols->slot_mask]) probe.at += probe.stride;
  return &symbols->slots[probe.at & symbols->slot_mask];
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

static inline uint32_t append(Symbols *symbols, Symbol symbol) {
  uint32_t position = symbols->all.count++;
  symbols->all.items[position] = symbol;
  symbols->bound = MAX(symbols->bound, symbol.id + 1);
  if (UNLIKELY(symbols->all.count == symbols->all.capacity)) make_room(symbols, 1);
  return position;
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

COLD static _Noreturn void fail_on_name(const Symbols *symbols, const Token *token) {
  lexer_fail(symbols->lexer, token->start, "%s is not an id: after the %% come letters, digits and underscores",
             lexer_describe(symbols->lexer, *token));
}

/* clang-format off */
static const bool name_characters[256] = {
    ['0'] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, ['_'] = 1,
    ['A'] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
    ['a'] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
};
/* clang-format on */

static inline void check_name(const Symbols *symbols, const Token *token) {
  const char *at = token->start + 1;
  while (name_characters[(unsigned char)*at]) at++;
  if (at != token->start + token->length) fail_on_name(symbols, token);
}

uint32_t symbols_add(Symbols *symbols, const Token *token, uint64_t key, uint32_t *slot) {
  if (UNLIKELY(symbols->kept.count)) {
    uint32_t id;
    if (parse_numeric_id(token, &id)) return map_get(&symbols->kept, id);
    while (map_get(&symbols->kept, symbols->next_id)) symbols->next_id++;
  }
  check_name(symbols, token);
  *slot = symbols->all.count;
  return append(symbols, (Symbol){key, (uint32_t)(token->start + 1 - symbols->lexer->text), token->length - 1,
                                  symbols->next_id++});
}

uint32_t symbols_find_long(Symbols *symbols, const Token *token) {
  const char *name = token->start + 1;
  uint32_t length = token->length - 1;
  if (!length) fail_on_name(symbols, token);
  uint32_t stem = length - 2;
  uint64_t key = hash_mix(0, stem < 8 ? load_bytes(name) << 8 : load_bytes(name + stem - 8));
  for (uint32_t at = 0; at + 8 < stem; at += 8) key = hash_mix(key, load_bytes(name + at));
  key = key >> 16 | load_bytes(name + length - 8) >> 48 << 48;
  for (Probe probe = symbols_probe(key);; probe.at += probe.stride) {
    uint32_t *slot = &symbols->slots[probe.at & symbols->slot_mask];
    if (!*slot) return symbols_add(symbols, token, key, slot);
    const Symbol *symbol = &symbols->all.items[*slot];
    if (symbol->key == key && symbol->length == length &&
        memcmp(symbols->lexer->text + symbol->name_at, name, length) == 0)
      return *slot;
  }
}

uint32_t symbols_find_id(const Symbols *symbols, uint32_t id) {
  if (symbols->kept.count) return map_get(&symbols->kept, id);
  return id < symbols->all.count ? id : 0;
}
