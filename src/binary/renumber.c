#include "binary/renumber.h"

#include "binary/index.h"

uint32_t renumber_ids(Job *job, uint32_t *words, size_t word_count) {
  ArenaMark mark = arena_mark(&job->scratch);
  const Index *index = index_read(job, &job->scratch, words, word_count, READ_ANY_IDS);
  Map numbers = {0};
  for (size_t at = HEADER_WORDS; at < word_count; at++) {
    if (!kind_is_id(index->kinds[at])) continue;
    if (!map_get(&numbers, words[at])) map_put(&job->scratch, &numbers, words[at], numbers.count + 1);
    words[at] = map_get(&numbers, words[at]);
  }
  arena_rewind(&job->scratch, mark);
  return words[3] = numbers.count + 1;
}
