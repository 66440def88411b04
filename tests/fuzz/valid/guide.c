/* Steers the hunt towards the code that few cases reach.
 *
 * A feature is an edge of the library's code, taken once or more often. Each remembers one case that had it, and the
 * effort that has gone into such cases. The next case is a variation of the one whose feature has had the least, among
 * a few. Effort is time, or else slow cases would take over. */
#include <sys/mman.h>
#include <time.h>

#include "case.h"

enum { FEATURES_OF_AN_EDGE = 2, CONTENDERS = 48, TICKS_OF_EFFORT = CLOCKS_PER_SEC / 2000, WORDS_OF_EFFORT = 200 };

typedef struct Feature {
  uint64_t effort;
  uint32_t cost; /* of its case */
} Feature;

struct Guide {
  Counters counters;
  uint32_t known_count;
  uint32_t *known;
  clock_t start;
  Feature *recalled; /* for this run; or NULL */
  Feature *features;
  Case *cases; /* of each feature; only the pages that are written take memory */
};

static size_t feature_count(Counters counters) { return counters.count * FEATURES_OF_AN_EDGE; }

Guide *guide_create(Counters counters) {
  Guide *guide = share_memory(sizeof *guide);
  size_t count = feature_count(counters);
  *guide = (Guide){counters, .known = share_memory(count * sizeof(uint32_t)),
                   .features = share_memory(count * sizeof(Feature)), .cases = share_memory(count * sizeof(Case))};
  return guide;
}

void guide_destroy(Guide *guide) {
  size_t count = feature_count(guide->counters);
  munmap(guide->known, count * sizeof(uint32_t));
  munmap(guide->features, count * sizeof(Feature));
  munmap(guide->cases, count * sizeof(Case));
  munmap(guide, sizeof *guide);
}

uint32_t guide_feature_count(const Guide *guide) { return guide->known_count; }

static void copy_case(Case *to, const Case *from) {
  for (size_t i = 0; i < COUNT_OF(to->modules); i++)
    set_module(&to->modules[i], from->modules[i].words, from->modules[i].count);
  memcpy(&to->target, &from->target, sizeof *to - offsetof(Case, target));
}

bool guide_recall(Guide *guide, Case *subject, Random *random) {
  if (!guide->known_count) return false;
  uint32_t rarest = guide->known[below(random, guide->known_count)];
  for (uint32_t rounds = below(random, CONTENDERS); rounds; rounds--) {
    uint32_t other = guide->known[below(random, guide->known_count)];
    if (guide->features[other].effort < guide->features[rarest].effort) rarest = other;
  }
  guide->recalled = &guide->features[rarest];
  copy_case(subject, &guide->cases[rarest]);
  return true;
}

void guide_begin_run(Guide *guide) {
  memset(guide->counters.items, 0, guide->counters.count);
  guide->start = clock();
}

/* A cheaper case takes the place of a dearer one. So does any other now and then, for the variations to wander. */
static void note_feature(Guide *guide, uint32_t number, const Case *subject, uint32_t effort, Random *random) {
  Feature *feature = &guide->features[number];
  uint32_t cost = subject->modules[0].count + subject->modules[1].count + effort * WORDS_OF_EFFORT;
  bool is_new = !feature->effort;
  if (is_new) guide->known[guide->known_count++] = number;
  feature->effort += effort;
  if (!is_new && cost >= feature->cost && !one_in(random, (feature->effort / 16 + 8) * effort)) return;
  feature->cost = cost;
  copy_case(&guide->cases[number], subject);
}

void guide_end_run(Guide *guide, const Case *subject, Random *random) {
  uint32_t effort = 1 + (uint32_t)((clock() - guide->start) / TICKS_OF_EFFORT);
  /* A feature that its variations lose must not stay the rarest. */
  if (guide->recalled) guide->recalled->effort += effort;
  guide->recalled = NULL;
  for (uint32_t edge = 0; edge < guide->counters.count; edge++) {
    uint8_t times = guide->counters.items[edge];
    if (times) note_feature(guide, edge * FEATURES_OF_AN_EDGE + (times > 1), subject, effort, random);
  }
}
