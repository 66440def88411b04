#include "base/bits.h"
#include "base/map.h"
#include "base/sort.h"
#include "check.h"
#include "grammar/grammar.h"
#include "pipeline/flags.h"

static void map_keeps_every_key(Job *job, void *unused) {
  (void)unused;
  Map map = {0};
  for (uint32_t i = 1; i <= 20000; i++) map_put(&job->arena, &map, map_key(i % 7, i), i);
  for (uint32_t i = 1; i <= 20000; i++) CHECK(map_get(&map, map_key(i % 7, i)) == i);
  CHECK(!map_get(&map, map_key(8, 1)));
  CHECK(map.count == 20000);
}

static bool high_half_before(const void *unused, const void *a, const void *b) {
  (void)unused;
  return *(const uint32_t *)a >> 16 < *(const uint32_t *)b >> 16;
}

static void sort_is_stable(Job *job, void *unused) {
  (void)unused;
  uint64_t seed = 1;
  Words words = {0};
  for (uint32_t i = 0; i < 9001; i++) vec_push(&job->arena, words, (uint32_t)(next_random(&seed) % 50) << 16 | i);
  sort_stable(&job->scratch, words.items, words.count, sizeof(uint32_t), high_half_before, NULL);
  for (uint32_t i = 1; i < words.count; i++) CHECK(words.items[i - 1] < words.items[i]);
}

static void rewinding_reuses_memory(Job *job, void *unused) {
  (void)unused;
  for (int round = 0; round < 100; round++) {
    ArenaMark mark = arena_mark(&job->scratch);
    Words words = {0};
    for (uint32_t i = 0; i < 50000; i++) vec_push(&job->scratch, words, i);
    CHECK(words.items[49999] == 49999);
    arena_rewind(&job->scratch, mark);
  }
  CHECK(((Ledger *)job->allocator.user)->peak_bytes < 1 << 20);
}

static void every_grammar_entry_is_found(void) {
  for (uint32_t table = 0; table < grammar_set_table(SET_COUNT); table++) {
    for (uint32_t i = 0; i < grammar_tables[table].count; i++) {
      const GrammarEntry *entry = &grammar_entries[grammar_tables[table].first + i];
      CHECK(grammar_find(table, entry->value) == entry);
      CHECK(grammar_find_name(table, entry_name(entry), strlen(entry_name(entry))) == entry);
    }
  }
  CHECK(grammar_set_from_import("GLSL.std.450") == SET_GLSL);
  CHECK(grammar_set_from_import("GLSL.std.4500") == SET_NONE);
  CHECK(grammar_set_from_import("NonSemantic.Mine") == SET_NON_SEMANTIC_OTHER);
}

static void every_flag_is_found(Job *job, void *unused) {
  (void)unused;
  const PassFlagRow *row;
  for (size_t i = 0; (row = pass_flag_row(i)); i++) {
    const char *text = arena_printf(&job->arena, "%s%s", row->name, row->traits & FLAG_NEEDS_VALUE ? "=1" : "");
    CHECK(pass_flag_prepend(&job->arena, text, NULL)->row == row);
  }
  static const char *const unknown[] = {"", "-", "--", "-Oz", "--cc", "--ccpx", "=", "--ccp=1"};
  for (size_t i = 0; i < COUNT_OF(unknown); i++) CHECK(!pass_flag_prepend(&job->arena, unknown[i], NULL)->row);
}

int main(void) {
  check_job(every_flag_is_found, NULL);
  check_job(map_keeps_every_key, NULL);
  check_job(sort_is_stable, NULL);
  check_job(rewinding_reuses_memory, NULL);
  every_grammar_entry_is_found();
  CHECK(sign_extend(0x80, 8) == -128 && floor_log2(UINT64_MAX) == 63 && count_ones(0xF0F) == 8);
  return 0;
}
