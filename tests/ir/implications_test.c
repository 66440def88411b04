/* Every decoration, storage class and execution mode of the grammar has been looked at. */
#include "ir/implications.h"

#include "check.h"

static void check_all_listed(uint32_t kind, uint32_t implies(uint32_t)) {
  const GrammarTable *table = &grammar_tables[kind];
  for (const GrammarEntry *entry = &grammar_entries[table->first];
       entry < &grammar_entries[table->first + table->count]; entry++) {
    if (implies(entry->value) & IMPLIES_UNLISTED) fprintf(stderr, "%s has no row\n", entry_name(entry));
    CHECK(!(implies(entry->value) & IMPLIES_UNLISTED));
  }
  CHECK(implies(0x7FFFFFF) == IMPLIES_EVERYTHING);
}

int main(void) {
  check_all_listed(KindDecoration, decoration_implies);
  check_all_listed(KindStorageClass, storage_class_implies);
  check_all_listed(KindExecutionMode, mode_implies);
  return 0;
}
