/* Compares Spry's verdicts with those of SPIRV-Tools, on modules as they are or with one word changed.
 *
 *   find modules -name '*.spv' | sort | val_parity libSPIRV-Tools-shared.so MUTATIONS [SEED [FOLDER]]
 *
 * With 0 mutations, each module is judged under every target below. Otherwise it is mutated that many times, under the
 * first target that SPIRV-Tools accepts it in. Each disagreement is printed and, given a folder, saved there. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spry.h"

enum { TARGET_COUNT = 5, PEER_SECONDS = 20, TEXT_BYTES = 300 };

static const char *const target_names[TARGET_COUNT] = {"vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.4", "spv1.6"};

typedef struct PeerDiagnostic {
  size_t position[3];
  const char *text;
} PeerDiagnostic;

typedef struct Judges {
  int (*peer_validate)(void *context, const uint32_t *words, size_t count, PeerDiagnostic **diagnostic);
  void (*peer_release)(PeerDiagnostic *diagnostic);
  void *peer_contexts[TARGET_COUNT];
  SpryContext *context;
  SpryOptions *options[TARGET_COUNT];
  const char *folder;
  unsigned long compared, invalid, disagreed, peer_failed;
} Judges;

typedef struct Module {
  const char *path;
  uint32_t *words;
  size_t count;
} Module;

typedef enum Verdict { VALID, INVALID, NO_VERDICT } Verdict;

static _Noreturn void die(const char *what, const char *detail) {
  fprintf(stderr, "error: %s: %s\n", what, detail);
  exit(2);
}

/* ISO C has no cast from an object pointer to a function pointer. */
static void load_function(void *library, const char *name, void *function) {
  void *address = dlsym(library, name);
  if (!address) die("the library lacks", name);
  memcpy(function, &address, sizeof address);
}

static void open_judges(Judges *judges, const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  if (!library) die("cannot load SPIRV-Tools", dlerror());
  bool (*parse_target)(const char *, int *);
  void *(*create_context)(int);
  load_function(library, "spvParseTargetEnv", &parse_target);
  load_function(library, "spvContextCreate", &create_context);
  load_function(library, "spvValidateBinary", &judges->peer_validate);
  load_function(library, "spvDiagnosticDestroy", &judges->peer_release);
  judges->context = spry_context_create(NULL);
  for (int i = 0; i < TARGET_COUNT; i++) {
    int peer_target;
    SpryTarget target;
    if (!parse_target(target_names[i], &peer_target) || spry_target_from_name(target_names[i], &target))
      die("unknown target", target_names[i]);
    judges->peer_contexts[i] = create_context(peer_target);
    judges->options[i] = spry_options_create(judges->context);
    spry_options_set(judges->options[i], SPRY_OPTION_TARGET, target);
  }
}

static sigjmp_buf peer_escape;

static void leave_peer(int signal_number) { siglongjmp(peer_escape, signal_number); }

/* SPIRV-Tools crashes or hangs on a few modules; those have no verdict. Spry's own crashes end the run. */
static Verdict ask_peer(const Judges *judges, int target, const Module *module, char *text) {
  static const int signals[] = {SIGSEGV, SIGABRT, SIGFPE, SIGBUS, SIGALRM};
  struct sigaction catcher = {.sa_handler = leave_peer}, before[sizeof signals / sizeof *signals];
  volatile Verdict verdict = NO_VERDICT;
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) sigaction(signals[i], &catcher, &before[i]);
  if (!sigsetjmp(peer_escape, 1)) {
    PeerDiagnostic *diagnostic = NULL;
    alarm(PEER_SECONDS);
    verdict = judges->peer_validate(judges->peer_contexts[target], module->words, module->count, &diagnostic) ? INVALID
                                                                                                              : VALID;
    snprintf(text, TEXT_BYTES, "%s", diagnostic ? diagnostic->text : "");
    judges->peer_release(diagnostic);
  }
  alarm(0);
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) sigaction(signals[i], &before[i], NULL);
  return verdict;
}

static Verdict ask_spry(const Judges *judges, int target, const Module *module, char *text) {
  SpryResult *result;
  SpryStatus status = spry_validate(judges->context, judges->options[target], module->words, module->count, &result);
  const SpryMessage *message = spry_result_message(result, 0);
  if (status != SPRY_OK && !message) die("a failure without a message", module->path);
  if (message) snprintf(text, TEXT_BYTES, "%s | %s", message->text, message->instruction ? message->instruction : "");
  spry_result_destroy(result);
  return status == SPRY_OK ? VALID : INVALID;
}

static void save(const Judges *judges, const Module *module) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%lu.spv", judges->folder, judges->disagreed);
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(module->words, sizeof *module->words, module->count, file) != module->count || fclose(file))
    die("cannot write", path);
}

static void compare(Judges *judges, int target, const Module *module) {
  char peer_text[TEXT_BYTES], own_text[TEXT_BYTES];
  Verdict own = ask_spry(judges, target, module, own_text), peer = ask_peer(judges, target, module, peer_text);
  judges->peer_failed += peer == NO_VERDICT;
  if (peer == NO_VERDICT) return;
  judges->compared++;
  judges->invalid += peer == INVALID;
  if (own == peer) return;
  judges->disagreed++;
  char *text = own == INVALID ? own_text : peer_text;
  for (char *at = text; (at = strchr(at, '\n'));) *at = '|';
  printf("%lu\t%s\t%s\t%s\t%s\n", judges->disagreed, module->path, target_names[target],
         own == INVALID ? "only Spry refuses" : "only Spry accepts", text);
  if (judges->folder) save(judges, module);
}

static uint32_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(*state >> 32);
}

/* A wholly random word seldom even decodes, so most changes are to something plausible. */
static uint32_t mutated_word(const Module *module, uint32_t word, uint64_t *state) {
  uint32_t random = next_random(state);
  switch (next_random(state) % 6) {
    case 0: return random;
    case 1: return word ^ 1u << random % 32;
    case 2: return random % 2 ? word + 1 : word - 1;
    case 3: return random % 16;
    case 4: return random % module->words[3];
    default: return module->words[random % module->count];
  }
}

static void compare_mutants(Judges *judges, Module *module, unsigned long count, uint64_t *state) {
  char text[TEXT_BYTES];
  int target = 0;
  while (target < TARGET_COUNT && ask_peer(judges, target, module, text) != VALID) target++;
  for (unsigned long done = 0; target < TARGET_COUNT && done < count;) {
    size_t at = next_random(state) % module->count;
    uint32_t original = module->words[at], changed = mutated_word(module, original, state);
    if (changed == original) continue;
    module->words[at] = changed;
    compare(judges, target, module);
    module->words[at] = original;
    done++;
  }
}

static Module read_module(const char *path) {
  FILE *file = fopen(path, "rb");
  long size = file && !fseek(file, 0, SEEK_END) ? ftell(file) : -1;
  if (size < 0 || fseek(file, 0, SEEK_SET)) die("cannot read", path);
  Module module = {path, malloc(size ? (size_t)size : 1), (size_t)size / sizeof(uint32_t)};
  if (!module.words || fread(module.words, sizeof(uint32_t), module.count, file) != module.count)
    die("cannot read", path);
  fclose(file);
  return module;
}

int main(int argc, char **argv) {
  if (argc < 3) die("usage", "val_parity LIBRARY MUTATIONS [SEED [FOLDER]] < PATHS");
  static Judges judges;
  open_judges(&judges, argv[1]);
  unsigned long mutations = strtoul(argv[2], NULL, 10);
  uint64_t state = argc > 3 ? strtoull(argv[3], NULL, 10) : 1;
  judges.folder = argc > 4 ? argv[4] : NULL;
  for (char path[4096]; fgets(path, sizeof path, stdin);) {
    path[strcspn(path, "\r\n")] = '\0';
    Module module = read_module(path);
    if (mutations) compare_mutants(&judges, &module, mutations, &state);
    for (int target = 0; !mutations && target < TARGET_COUNT; target++) compare(&judges, target, &module);
    free(module.words);
  }
  printf("%lu verdicts, %lu of them invalid; %lu disagree; SPIRV-Tools gave none on %lu more\n", judges.compared,
         judges.invalid, judges.disagreed, judges.peer_failed);
  /* The goal is agreement on 99.8%. */
  return !judges.compared || judges.disagreed * 500 > judges.compared;
}
