#include "text/symbols.h"

enum { TYPICAL_BYTES_PER_ID = 80 };

/* A name of up to 8 characters is its own key. Names are ASCII, which leaves high bits to mark the other keys. */
static uint64_t number_key(uint32_t number) { return (uint64_t)number << 8 | 0x80; }
static uint64_t long_name_key(uint64_t hash) { return hash | (uint64_t)1 << 63; }

static uint64_t load_bytes(const char *at) {
  uint64_t bytes;
  memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

static bool parse_numeric_id(const Token *token, uint32_t *id) {
  uint64_t bits = 0;
  bool is_numeric = !number_parse((NumberType){NUMBER_UNSIGNED, 32}, token->start + 1, token->length - 1, &bits);
  *id = (uint32_t)bits;
  return is_numeric;
}

static uint32_t add(Symbols *symbols, const Token *token, uint64_t key, uint32_t id) {
  map_put(symbols->arena, &symbols->by_name, key, symbols->all.count);
  vec_push(symbols->arena, symbols->all, (Symbol){.name = token->start + 1, .length = token->length - 1, .id = id});
  symbols->bound = MAX(symbols->bound, id + 1);
  return symbols->all.count - 1;
}

static void add_numeric_ids(Symbols *symbols, Lexer lexer) {
  for (; lexer.token.kind != TOKEN_END; lexer_advance(&lexer)) {
    uint32_t id;
    if (*lexer.token.start != '%' || !parse_numeric_id(&lexer.token, &id)) continue;
    if (id == UINT32_MAX) lexer_fail(&lexer, lexer.token.start, "the id %u leaves no room for the module's bound", id);
    if (!map_get(&symbols->by_name, number_key(id))) add(symbols, &lexer.token, number_key(id), id);
  }
}

void symbols_begin(Symbols *symbols, Arena *arena, const Lexer *lexer, bool keep_numbers) {
  *symbols = (Symbols){.arena = arena, .keeps_numbers = keep_numbers, .next_id = 1, .bound = 1};
  uint32_t expected = (uint32_t)(lexer->end - lexer->text) / TYPICAL_BYTES_PER_ID + 8;
  map_reserve(arena, &symbols->by_name, expected);
  vec_reserve(arena, symbols->all, expected);
  vec_push(arena, symbols->all, (Symbol){0});
  if (keep_numbers) add_numeric_ids(symbols, *lexer);
}

static uint32_t add_name(Symbols *symbols, const Token *token, uint64_t key) {
  while (symbols->keeps_numbers && map_get(&symbols->by_name, number_key(symbols->next_id))) symbols->next_id++;
  return add(symbols, token, key, symbols->next_id++);
}

static uint32_t find_long_name(Symbols *symbols, const Token *token) {
  const char *name = token->start + 1;
  uint32_t length = token->length - 1;
  uint64_t hash = hash_mix(length, load_bytes(name + length - 8));
  for (uint32_t at = 0; at + 8 < length; at += 8) hash = hash_mix(hash, load_bytes(name + at));
  for (;; hash++) {
    uint32_t found = map_get(&symbols->by_name, long_name_key(hash));
    if (!found) return add_name(symbols, token, long_name_key(hash));
    const Symbol *symbol = &symbols->all.items[found];
    if (symbol->length == length && memcmp(symbol->name, name, length) == 0) return found;
  }
}

uint32_t symbols_find(Symbols *symbols, const Token *token) {
  uint32_t length = token->length - 1, id;
  if (symbols->keeps_numbers && parse_numeric_id(token, &id)) return map_get(&symbols->by_name, number_key(id));
  if (length > 8) return find_long_name(symbols, token);
  uint64_t key = load_bytes(token->start + 1) & UINT64_MAX >> (64 - 8 * length);
  uint32_t found = map_find_slot(&symbols->by_name, key)->value;
  return found ? found : add_name(symbols, token, key);
}

uint32_t symbols_find_id(const Symbols *symbols, uint32_t id) {
  if (symbols->keeps_numbers) return map_get(&symbols->by_name, number_key(id));
  return id < symbols->all.count ? id : 0;
}
