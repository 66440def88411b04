/* Shows that the fuzzer mutates, repeats itself, and finds, reduces and saves what goes wrong. Arguments: seeds. */
#include <signal.h>

#include "case.h"

static Case one, other;

static void test_every_mutation_succeeds(const Seeds *seeds) {
  Random random = 1;
  for (uint32_t number = 0; mutation_at(number); number++) {
    uint32_t tries = 0;
    do {
      make_case(&one, seeds, next_random(&random));
    } while (!try_mutation(&one, 0, mutation_at(number)->apply, &random) && ++tries < 500);
    check_that(tries < 500, mutation_at(number)->name, __FILE__, __LINE__);
  }
}

static void test_cases_are_valid_and_repeat(const Seeds *seeds) {
  uint32_t links = 0;
  for (Random random = 0; random < 100; random++) {
    make_case(&one, seeds, random);
    make_case(&other, seeds, random);
    CHECK(one.flag_count == other.flag_count && one.switches == other.switches);
    for (uint32_t i = 0; i < one.flag_count; i++) CHECK(!strcmp(one.flags[i], other.flags[i]));
    for (uint32_t i = 0; i <= case_links(&one); i++) {
      CHECK(is_valid(&one, &one.modules[i]));
      CHECK(span_equal((Span){one.modules[i].words, one.modules[i].count},
                       (Span){other.modules[i].words, other.modules[i].count}));
    }
    links += case_links(&one);
  }
  CHECK(links && links < 50);
}

/* No seed has a switch, so only a mutation leads to these planted faults. */
static uint32_t count_switches(const Module *module) {
  uint32_t count = 0;
  for (uint32_t at = HEADER_WORDS; at < module->count; at += module->words[at] >> 16)
    count += (uint16_t)module->words[at] == OpSwitch;
  return count;
}

static bool has_switch(const Module *module) { return count_switches(module); }

static void fail_on_switch(const Case *subject, Judgement *judgement) {
  judgement->fault = has_switch(subject->modules);
}

static void crash_on_switch(const Case *subject, Judgement *judgement) {
  (void)judgement;
  if (has_switch(subject->modules)) _Exit(3);
}

static void test_finding_is_reduced(const Seeds *seeds, Judge *judge) {
  Hunt hunt = {seeds, judge, "self-test-findings", .runs = 1, .seconds = UINT64_MAX};
  CHECK(!has_switch(set_module(one.modules, seeds->items[0].items, seeds->items[0].count) ? one.modules : NULL));
  while (!hunt_for_faults(&hunt)) CHECK(++hunt.first_run < 100);
  char path[64];
  snprintf(path, sizeof path, "%s/0-%u.spv", hunt.folder, (unsigned)hunt.first_run);
  Seeds saved = {0};
  CHECK(seeds_add(&saved, path) && saved.count == 1 && !remove(path));
  set_module(one.modules, saved.items[0].items, saved.items[0].count);
  CHECK(has_switch(one.modules) && saved.items[0].count < seeds->items[0].count / 2);
  seeds_free(&saved);
}

enum { MANY_SWITCHES = 12 };
static uint8_t planted_counters[MANY_SWITCHES];

static void fail_on_many_switches(const Case *subject, Judgement *judgement) {
  uint32_t count = count_switches(subject->modules);
  if (count >= MANY_SWITCHES) judgement->fault = SIGALRM; /* like a hang, it is not reduced */
  if (count < MANY_SWITCHES) planted_counters[count] = 1;
}

static void test_guidance_reaches_further(const Seeds *seeds) {
  Hunt hunt = {seeds, fail_on_many_switches, "self-test-findings", .runs = 600, .seconds = UINT64_MAX};
  CHECK(!hunt_for_faults(&hunt));
  hunt.counters = (Counters){planted_counters, COUNT_OF(planted_counters)};
  CHECK(hunt_for_faults(&hunt));
}

int main(int count, char **arguments) {
  Seeds seeds = {0};
  CHECK(count == 2 && seeds_add(&seeds, arguments[1]) && seeds.count == 1);
  test_every_mutation_succeeds(&seeds);
  test_cases_are_valid_and_repeat(&seeds);
  test_finding_is_reduced(&seeds, fail_on_switch);
  test_finding_is_reduced(&seeds, crash_on_switch);
  test_guidance_reaches_further(&seeds);
  seeds_free(&seeds);
  return 0;
}
