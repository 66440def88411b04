/* Holds the library to its promises about memory, threads and the host. test_guarantees.py runs it as:
 *
 *   host WORKLOAD MODE (TEXT BINARY)...
 *
 * It makes each call on each sample in the mode's conditions, and prints the outcomes, which no mode may change. Pass
 * flags are tried on the first sample alone. */
#include <dlfcn.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "workload.h"

/* Sanitizers make frames several times larger, and own malloc. */
#ifdef SANITIZED
enum { STACK_BYTES = 2048 * 1024 };
static size_t heap_take_peak(void) { return 0; }
#else
enum { STACK_BYTES = 256 * 1024 };
size_t heap_take_peak(void);
#endif

enum { MOST_SAMPLES = 64, MOST_CALLS = 256, THREADS = 4, POOL_BYTES = 1 << 29 };

typedef Outcome Outcomes[MOST_SAMPLES][MOST_CALLS];

static void *module;
static const Workload *workload;
static Sample samples[MOST_SAMPLES];
static size_t sample_count;
static Outcomes outcomes;

#define REQUIRE(condition) require(condition, #condition, "")

static void require(bool holds, const char *condition, const char *call) {
  if (holds) return;
  fprintf(stderr, "failed: %s %s\n", condition, call);
  exit(1);
}

static size_t calls_on(size_t sample) { return sample ? workload->tool_count : workload->call_count(); }

static void run_all(const SpryContext *context, Outcomes into) {
  for (size_t sample = 0; sample < sample_count; sample++) {
    for (size_t call = 0, count = calls_on(sample); call < count; call++)
      into[sample][call] = workload->call(call, context, &samples[sample]);
  }
}

static void plain(void) {
  SpryContext *context = workload->create_context(NULL);
  run_all(context, outcomes);
  workload->destroy_context(context);
}

/* ---- The Nth allocation fails ---- */

typedef struct Ledger {
  size_t live_bytes, allocations, fail_at;
} Ledger;

/* Fresh memory is filled with a pattern, so that a read of it shows in the outcome. */
static void *ledger_allocate(void *user, size_t size) {
  Ledger *ledger = user;
  if (++ledger->allocations == ledger->fail_at) return NULL;
  ledger->live_bytes += size;
  void *block = malloc(size);
  return block ? memset(block, 0xA5, size) : NULL;
}

static void ledger_release(void *user, void *block, size_t size) {
  ((Ledger *)user)->live_bytes -= size;
  free(block);
}

static void fail_each_allocation(void) {
  Ledger ledger = {.fail_at = 1};
  SpryAllocator allocator = {ledger_allocate, ledger_release, &ledger};
  REQUIRE(!workload->create_context(&allocator));
  SpryContext *context = workload->create_context(&allocator);
  size_t idle_bytes = ledger.live_bytes;
  for (size_t sample = 0; sample < sample_count; sample++) {
    for (size_t call = 0, count = calls_on(sample); call < count; call++) {
      /* The last round has nothing left to fail, and shows that the context still works. */
      for (ledger.fail_at = 1;; ledger.fail_at++) {
        ledger.allocations = 0;
        outcomes[sample][call] = workload->call(call, context, &samples[sample]);
        require(ledger.live_bytes == idle_bytes, "no leak in", workload->call_name(call));
        if (ledger.allocations < ledger.fail_at) break;
        require(outcomes[sample][call].status == SPRY_ERROR_MEMORY, "an error from", workload->call_name(call));
      }
      REQUIRE(ledger.fail_at > 1);
    }
  }
  workload->destroy_context(context);
  REQUIRE(ledger.live_bytes == 0);
}

/* ---- An engine removes its allocator, unloads the library and exits ---- */

static struct {
  char *memory;
  size_t used, live_bytes;
  bool poisoned;
} pool;

static void *pool_allocate(void *user, size_t size) {
  (void)user;
  REQUIRE(!pool.poisoned && size < POOL_BYTES - pool.used);
  void *block = pool.memory + pool.used;
  pool.used += (size + 15) & ~(size_t)15;
  pool.live_bytes += size;
  return block;
}

static void pool_release(void *user, void *block, size_t size) {
  (void)user;
  REQUIRE(!pool.poisoned && (char *)block >= pool.memory && (char *)block < pool.memory + pool.used);
  pool.live_bytes -= size;
  if (!pool.live_bytes) pool.used = 0;
}

static void use_own_allocator(void) {
  pool.memory = mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(pool.memory != MAP_FAILED);
  heap_take_peak();
  for (size_t sample = 0; sample < sample_count; sample++) {
    for (size_t call = 0, count = calls_on(sample); call < count; call++) {
      SpryContext *context = workload->create_context(&(SpryAllocator){pool_allocate, pool_release});
      outcomes[sample][call] = workload->call(call, context, &samples[sample]);
      workload->destroy_context(context);
      require(pool.live_bytes == 0, "every byte back from", workload->call_name(call));
      require(heap_take_peak() == 0, "no malloc in", workload->call_name(call));
    }
  }
  pool.poisoned = true;
  REQUIRE(!mprotect(pool.memory, POOL_BYTES, PROT_NONE));
}

/* ---- Threads, a small stack, and the host's settings ---- */

static SpryContext *shared_context;
static Outcomes thread_outcomes[THREADS];

/* Half of the threads share a context. */
static void *work(void *argument) {
  Outcomes *into = argument;
  SpryContext *own = workload->create_context(NULL);
  run_all((into - thread_outcomes) % 2 ? shared_context : own, *into);
  workload->destroy_context(own);
  return NULL;
}

static void run_threads(size_t count) {
  pthread_t threads[THREADS];
  pthread_attr_t attributes;
  REQUIRE(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, STACK_BYTES));
  shared_context = workload->create_context(NULL);
  for (size_t i = 0; i < count; i++) REQUIRE(!pthread_create(&threads[i], &attributes, work, &thread_outcomes[i]));
  for (size_t i = 0; i < count; i++) pthread_join(threads[i], NULL);
  workload->destroy_context(shared_context);
  memcpy(outcomes, thread_outcomes[0], sizeof outcomes);
  for (size_t i = 1; i < count; i++) {
    for (size_t sample = 0; sample < sample_count; sample++) {
      for (size_t call = 0; call < MOST_CALLS; call++)
        REQUIRE(thread_outcomes[i][sample][call].digest == outcomes[sample][call].digest);
    }
  }
}

static void many_threads(void) { run_threads(THREADS); }
static void small_stack(void) { run_threads(1); }

static void decimal_comma(void) {
  REQUIRE(setlocale(LC_ALL, "") && !strcmp(localeconv()->decimal_point, ","));
  plain();
}

static void round_upward(void) {
  REQUIRE(!fesetround(FE_UPWARD));
  plain();
  REQUIRE(fegetround() == FE_UPWARD);
}

static void *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  REQUIRE(file && !fseek(file, 0, SEEK_END));
  *size = (size_t)ftell(file);
  rewind(file);
  void *bytes = malloc(*size);
  REQUIRE(bytes && fread(bytes, 1, *size, file) == *size && !fclose(file));
  return bytes;
}

int main(int count, char **arguments) {
  static const struct {
    const char *name;
    void (*run)(void);
  } modes[] = {{"plain", plain},
               {"allocation", fail_each_allocation},
               {"unload", use_own_allocator},
               {"threads", many_threads},
               {"stack", small_stack},
               {"locale", decimal_comma},
               {"rounding", round_upward}};
  REQUIRE(count >= 5 && count < 3 + 2 * MOST_SAMPLES);
  for (int i = 3; i + 1 < count; i += 2) {
    Sample *sample = &samples[sample_count++];
    sample->text = read_file(arguments[i], &sample->length);
    sample->words = read_file(arguments[i + 1], &sample->word_count);
    sample->word_count /= sizeof(uint32_t);
  }
  module = dlopen(arguments[1], RTLD_NOW);
  workload = module ? dlsym(module, "workload") : NULL;
  REQUIRE(workload && workload->call_count() <= MOST_CALLS);
  size_t mode = 0;
  while (strcmp(modes[mode].name, arguments[2]) != 0) REQUIRE(++mode < sizeof modes / sizeof *modes);
  modes[mode].run();
  for (size_t sample = 0; sample < sample_count; sample++) {
    for (size_t call = 0, calls = calls_on(sample); call < calls; call++) {
      Outcome outcome = outcomes[sample][call];
      printf("%zu\t%s\t%d\t%llx\n", sample, workload->call_name(call), (int)outcome.status,
             (unsigned long long)outcome.digest);
    }
  }
  REQUIRE(!dlclose(module) && !dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_NOLOAD));
  return 0;
}
