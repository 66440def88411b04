/* The harness of the unit tests. */
#ifndef SPRY_TESTS_CHECK_H
#define SPRY_TESTS_CHECK_H

#include <stdio.h>
#include <stdlib.h>

#include "base/job.h"

static inline void check_that(bool holds, const char *condition, const char *file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
  exit(1);
}

#define CHECK(condition) check_that(condition, #condition, __FILE__, __LINE__)

/* An allocator that counts, and can be told to fail. */
typedef struct Ledger {
  size_t live_bytes, peak_bytes, allocations;
  size_t fail_at; /* the number of the allocation to refuse, from 1; 0 for none */
} Ledger;

static inline void *ledger_allocate(void *user, size_t size) {
  Ledger *ledger = user;
  if (++ledger->allocations == ledger->fail_at) return NULL;
  ledger->live_bytes += size;
  ledger->peak_bytes = MAX(ledger->peak_bytes, ledger->live_bytes);
  return malloc(size);
}

static inline void ledger_release(void *user, void *block, size_t size) {
  ((Ledger *)user)->live_bytes -= size;
  free(block);
}

static inline SpryAllocator ledger_allocator(Ledger *ledger) {
  return (SpryAllocator){ledger_allocate, ledger_release, ledger};
}

/* Runs the body in a job of its own, which must succeed and return every byte. */
static inline void check_job(JobBody *body, void *argument) {
  Ledger ledger = {0};
  SpryAllocator allocator = ledger_allocator(&ledger);
  Job job;
  job_begin(&job, &allocator, NULL);
  SpryStatus status = job_run(&job, body, argument);
  if (status != SPRY_OK)
    vec_each (SpryMessage, message, job.messages) fprintf(stderr, "%s\n", message->text);
  job_end(&job);
  CHECK(status == SPRY_OK);
  CHECK(ledger.live_bytes == 0);
}

/* Seeded, for property tests. */
static inline uint64_t next_random(uint64_t *state) {
  uint64_t mixed = *state += 0x9E3779B97F4A7C15u;
  mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9u;
  mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBu;
  return mixed ^ mixed >> 31;
}

#endif
