/* Runs one job on a list of modules through libspirv.h, from whichever libraries are in a folder.
 *
 *   measure FOLDER check|time JOB [PASS...] < LIST
 *
 * JOB is as, dis, val, opt or opt-unvalidated. Each line of the list has, between tabs: a file, its environment, 1 for
 * the scalar block layout or 0, and optionally a pass to run first. "check" prints a line for each file: ok or failed,
 * and the peak of the heap if heap.c is preloaded. "time" prints the CPU seconds for each file, in one round. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "spirv-tools/libspirv.h"

/* A round repeats the list until it has taken this long, so that the clock's step does not show. */
static const double shortest_round = 0.1;

/* clang-format off */
#define FUNCTIONS(X) \
  X(spvParseTargetEnv) X(spvContextCreate) X(spvContextDestroy) X(spvTextToBinary) X(spvBinaryToText) \
  X(spvBinaryDestroy) X(spvTextDestroy) X(spvValidateWithOptions) X(spvValidatorOptionsCreate) \
  X(spvValidatorOptionsSetScalarBlockLayout) X(spvOptimizerOptionsCreate) X(spvOptimizerOptionsSetRunValidator) \
  X(spvOptimizerOptionsSetValidatorOptions) X(spvOptimizerCreate) X(spvOptimizerDestroy) \
  X(spvOptimizerRegisterPassFromFlag) X(spvOptimizerRun)
/* clang-format on */

#define FIELD(name) __typeof__(name) *(name);
static struct { FUNCTIONS(FIELD) } library;

typedef struct Input {
  void *bytes;
  size_t size;
  spv_target_env env;
  spv_context context;
  spv_validator_options validator;
  spv_optimizer_options optimizer;
  char *first_pass;
  double seconds;
} Input;

typedef bool Job(const Input *input);

static Input *inputs;
static size_t input_count;
static char **passes; /* ends with NULL */

static void require(bool holds, const char *what, const char *detail) {
  if (holds) return;
  fprintf(stderr, "measure: %s %s\n", what, detail);
  exit(2);
}

static bool assemble(const Input *input) {
  spv_binary binary = NULL;
  bool ok = !library.spvTextToBinary(input->context, input->bytes, input->size, &binary, NULL);
  library.spvBinaryDestroy(binary);
  return ok;
}

static bool disassemble(const Input *input) {
  uint32_t as_the_program = SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
  spv_text text = NULL;
  bool ok = !library.spvBinaryToText(input->context, input->bytes, input->size / 4, as_the_program, &text, NULL);
  library.spvTextDestroy(text);
  return ok;
}

static bool validate(const Input *input) {
  spv_const_binary_t binary = {input->bytes, input->size / 4};
  return !library.spvValidateWithOptions(input->context, input->validator, &binary, NULL);
}

static bool optimize(const Input *input) {
  spv_optimizer_t *optimizer = library.spvOptimizerCreate(input->env);
  bool ok = !input->first_pass || library.spvOptimizerRegisterPassFromFlag(optimizer, input->first_pass);
  for (char **pass = passes; ok && *pass; pass++) ok = library.spvOptimizerRegisterPassFromFlag(optimizer, *pass);
  spv_binary binary = NULL;
  ok = ok && !library.spvOptimizerRun(optimizer, input->bytes, input->size / 4, &binary, input->optimizer);
  library.spvBinaryDestroy(binary);
  library.spvOptimizerDestroy(optimizer);
  return ok;
}

static void load_library(const char *folder) {
  void *handle = NULL;
  for (int i = 0; i < 2; i++) {
    char path[4096];
    snprintf(path, sizeof path, "%s/libSPIRV-Tools%s.so", folder, i ? "-opt" : "");
    handle = dlopen(path, RTLD_NOW);
    require(handle, "cannot load", path);
  }
#define LOAD(name) require((*(void **)&library.name = dlsym(handle, #name)), "cannot find", #name);
  FUNCTIONS(LOAD)
}

static void read_input(char *line, bool validates) {
  static spv_context contexts[SPV_ENV_MAX];
  const char *path = strtok(line, "\t\n"), *env = strtok(NULL, "\t\n"), *scalar = strtok(NULL, "\t\n");
  const char *first_pass = strtok(NULL, "\n");
  require(scalar, "found a line with too few fields:", line);
  Input input = {.first_pass = first_pass ? strdup(first_pass) : NULL};
  FILE *file = fopen(path, "rb");
  require(file && !fseek(file, 0, SEEK_END), "cannot read", path);
  input.size = (size_t)ftell(file);
  input.bytes = malloc(input.size + 1);
  rewind(file);
  require(input.bytes && fread(input.bytes, 1, input.size, file) == input.size, "cannot read", path);
  fclose(file);
  require(library.spvParseTargetEnv(env, &input.env), "does not know the environment", env);
  if (!contexts[input.env]) contexts[input.env] = library.spvContextCreate(input.env);
  input.context = contexts[input.env];
  input.validator = library.spvValidatorOptionsCreate();
  library.spvValidatorOptionsSetScalarBlockLayout(input.validator, *scalar == '1');
  input.optimizer = library.spvOptimizerOptionsCreate();
  library.spvOptimizerOptionsSetValidatorOptions(input.optimizer, input.validator);
  library.spvOptimizerOptionsSetRunValidator(input.optimizer, validates);
  Input *more = realloc(inputs, (input_count + 1) * sizeof *inputs);
  require(more, "ran out of memory at", path);
  inputs = more;
  inputs[input_count++] = input;
}

static void check(Job *job) {
  size_t (*take_peak)(void);
  *(void **)&take_peak = dlsym(RTLD_DEFAULT, "heap_take_peak");
  setvbuf(stdout, NULL, _IONBF, 0); /* after a crash, the lines so far say which file it was */
  for (size_t i = 0; i < input_count; i++) {
    if (take_peak) take_peak();
    bool ok = job(&inputs[i]);
    printf("%s %zu\n", ok ? "ok" : "failed", take_peak ? take_peak() : 0);
  }
}

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void time_job(Job *job) {
  double start = cpu_seconds(), last = start;
  int repeats = 0;
  for (; input_count && last - start < shortest_round; repeats++) {
    for (size_t i = 0; i < input_count; i++) {
      require(job(&inputs[i]), "will not time", "a job that fails");
      double now = cpu_seconds();
      inputs[i].seconds += now - last;
      last = now;
    }
  }
  for (size_t i = 0; i < input_count; i++) printf("%.9f\n", inputs[i].seconds / repeats);
}

int main(int count, char **arguments) {
  static const struct {
    const char *name;
    Job *job;
  } jobs[] = {
      {"as", assemble}, {"dis", disassemble}, {"val", validate}, {"opt", optimize}, {"opt-unvalidated", optimize}};
  require(count >= 4, "usage:", "measure FOLDER check|time JOB [PASS...] < LIST");
  Job *job = NULL;
  for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
    if (!strcmp(arguments[3], jobs[i].name)) job = jobs[i].job;
  }
  require(job, "does not know the job", arguments[3]);
  passes = arguments + 4;
  load_library(arguments[1]);
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) read_input(line, !strcmp(arguments[3], "opt"));
  free(line);
  (strcmp(arguments[2], "time") ? check : time_job)(job);
  return 0;
}
