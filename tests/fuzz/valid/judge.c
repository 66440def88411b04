/* Every call into the library: those that a case stands for, and those that make and reduce one. */
#include <ctype.h>

#include "case.h"
#include "run/compare.h"
#include "val/validate.h"

enum { MEMORY_CAP = 1 << 29, VERIFY_STEPS = 20000 };

const Switch case_switches[SWITCH_COUNT] = {
    {"--scalar-block-layout", SPRY_OPTION_SCALAR_BLOCK_LAYOUT},
    {"--validate-after-all", SPRY_OPTION_VALIDATE_AFTER_ALL},
    {"--preserve-bindings", SPRY_OPTION_PRESERVE_BINDINGS},
    {"--preserve-interface", SPRY_OPTION_PRESERVE_INTERFACE},
    {"--preserve-spec-constants", SPRY_OPTION_PRESERVE_SPEC_CONSTANTS},
    {"--create-library", SPRY_OPTION_LINK_CREATE_LIBRARY},
    {"--allow-partial-linkage", SPRY_OPTION_LINK_ALLOW_PARTIAL},
    {"--allow-pointer-mismatch", SPRY_OPTION_LINK_ALLOW_POINTER_MISMATCH},
    {"--use-highest-version", SPRY_OPTION_LINK_USE_HIGHEST_VERSION},
};

typedef struct Call {
  Ledger ledger;
  SpryContext *context;
  SpryOptions *options;
  SpryResult *result;
} Call;

static void *allocate_within_cap(void *ledger, size_t size) {
  return size > MEMORY_CAP - ((Ledger *)ledger)->live_bytes ? NULL : ledger_allocate(ledger, size);
}

static void begin_call(Call *call, const Case *subject) {
  *call = (Call){{0}};
  call->context = spry_context_create(&(SpryAllocator){allocate_within_cap, ledger_release, &call->ledger});
  call->options = spry_options_create(call->context);
  spry_options_set(call->options, SPRY_OPTION_TARGET, subject->target);
  spry_options_set(call->options, SPRY_OPTION_MAX_ERRORS, 1);
  call->options->verify_steps = VERIFY_STEPS;
  for (uint32_t bit = 0; bit < SWITCH_COUNT; bit++)
    spry_options_set(call->options, case_switches[bit].option, subject->switches >> bit & 1);
}

static void end_call(Call *call) {
  spry_result_destroy(call->result);
  spry_options_destroy(call->options);
  spry_context_destroy(call->context);
  CHECK(!call->ledger.live_bytes);
}

static bool take_output(const Call *call, Module *module) {
  size_t count;
  const uint32_t *words = spry_result_words(call->result, &count);
  return set_module(module, words, count);
}

/* ---- Making and reducing ---- */

static void allow_what_legalizing_repairs(Call *call, const Case *subject) {
  if (!subject->flag_count || strcmp(subject->flags[0], "--legalize-hlsl") != 0) return;
  call->options->will_legalize = true;
  spry_options_set(call->options, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION, 1);
  spry_options_set(call->options, SPRY_OPTION_RELAX_LOGICAL_POINTER, 1);
}

typedef struct Visit {
  const Module *module;
  void (*body)(Job *, const Index *, void *);
  void *argument;
} Visit;

static void visit_module(Job *job, void *argument) {
  const Visit *visit = argument;
  visit->body(job, index_read(job, &job->arena, visit->module->words, visit->module->count, 0), visit->argument);
}

bool with_module(const Case *subject, const Module *module, void (*body)(Job *, const Index *, void *),
                 void *argument) {
  Call call;
  Job job;
  begin_call(&call, subject);
  allow_what_legalizing_repairs(&call, subject);
  job_begin(&job, &call.options->allocator, call.options);
  SpryStatus status = job_run(&job, visit_module, &(Visit){module, body, argument});
  job_end(&job);
  end_call(&call);
  return status == SPRY_OK;
}

static void require_validity(Job *job, const Index *index, void *unused) {
  (void)unused;
  if (!validate_module(job, index)) job_abandon(job, SPRY_ERROR_INVALID);
}

bool is_valid(const Case *subject, const Module *module) {
  return with_module(subject, module, require_validity, NULL);
}

static SpryStatus make_variant(Call *call, const Case *subject) {
  SpryPrepared *prepared;
  const Module *module = &subject->modules[0];
  SpryStatus status =
      spry_prepare(call->context, call->options, module->words, module->count, &prepared, &call->result);
  if (status != SPRY_OK) return status;
  spry_result_destroy(call->result);
  status = spry_specialize_prepared_by_name(prepared, subject->variant, &call->result);
  spry_prepared_destroy(prepared);
  return status;
}

static SpryStatus optimize(Call *call, const Case *subject) {
  for (uint32_t i = 0; i < subject->flag_count; i++)
    CHECK(spry_options_add_pass(call->options, subject->flags[i]) == SPRY_OK);
  if (*subject->variant) return make_variant(call, subject);
  return spry_optimize(call->context, call->options, subject->modules[0].words, subject->modules[0].count,
                       &call->result);
}

bool apply_flags(Case *subject) {
  Call call;
  begin_call(&call, subject);
  bool succeeded = optimize(&call, subject) == SPRY_OK && take_output(&call, &subject->modules[0]);
  end_call(&call);
  return succeeded;
}

bool next_smaller(Case *subject, uint32_t which, uint64_t *number) {
  Module *module = &subject->modules[which];
  Call call;
  begin_call(&call, subject);
  allow_what_legalizing_repairs(&call, subject);
  spry_reduce(call.context, call.options, module->words, module->count, number, &call.result);
  bool found = take_output(&call, module);
  end_call(&call);
  return found;
}

/* ---- Judging ---- */

/* Failures look alike if their texts have the same words up to a colon, leaving out ids and numbers. */
static void add_to_fault(Judgement *judgement, const char *text) {
  size_t length = strlen(judgement->text);
  snprintf(judgement->text + length, sizeof judgement->text - length, "%s\n", text);
  for (const char *at = text; *at && *at != ':'; at++) {
    if (*at == '%')
      at += strcspn(at, " ") - 1;
    else if (isalpha((unsigned char)*at))
      judgement->fault = (judgement->fault * 31 + (unsigned char)*at) | 1u << 31;
  }
}

static void blame(Judgement *judgement, const SpryResult *result) {
  if (!result) add_to_fault(judgement, "a small input took all the memory");
  for (size_t i = 0; i < spry_result_message_count(result); i++) {
    const SpryMessage *message = spry_result_message(result, i);
    if (message->severity == SPRY_SEVERITY_ERROR) add_to_fault(judgement, message->text);
  }
}

static bool is_spry_at_fault(SpryStatus status) { return status == SPRY_ERROR_INTERNAL || status == SPRY_ERROR_MEMORY; }

static void judge_optimizer(Call *call, const Case *subject, Judgement *judgement) {
  spry_options_set(call->options, SPRY_OPTION_VERIFY, 1);
  if (is_spry_at_fault(optimize(call, subject))) blame(judgement, call->result);
  for (size_t i = 0; i < spry_result_message_count(call->result); i++)
    judgement->is_verified |= !strncmp(spry_result_message(call->result, i)->text, "verified", strlen("verified"));
}

typedef struct Linked {
  Span words;
  Judgement *judgement;
} Linked;

static void compare_with_linked(Job *job, const Index *input, void *argument) {
  const Linked *linked = argument;
  Comparison comparison =
      run_compare(job, input, index_read(job, &job->arena, linked->words.items, linked->words.count, 0));
  linked->judgement->is_verified |= comparison.verdict == VERDICT_SAME;
  if (comparison.verdict == VERDICT_DIFFERENT)
    add_to_fault(linked->judgement, arena_printf(&job->arena, "the linker changed a result: %s", comparison.text));
}

static bool has_linkage(const Module *module) {
  for (uint32_t at = HEADER_WORDS; (uint16_t)module->words[at] == OpCapability; at += 2)
    if (module->words[at + 1] == CapabilityLinkage) return true;
  return false;
}

/* The linker refuses an invalid output as a clash of its inputs, which could hide a bug. One input cannot clash. */
static void link_alone(const Case *subject, const SpryLinkInput *input, Judgement *judgement) {
  Call call;
  begin_call(&call, subject);
  spry_options_set(call.options, SPRY_OPTION_LINK_CREATE_LIBRARY, 1);
  spry_options_set(call.options, SPRY_OPTION_LINK_ALLOW_PARTIAL, 1);
  if (spry_link(call.context, call.options, input, 1, &call.result) != SPRY_OK &&
      (!call.result || strstr(spry_result_message(call.result, 0)->text, "the inputs are valid")))
    blame(judgement, call.result);
  end_call(&call);
}

static void judge_linker(Call *call, const Case *subject, Judgement *judgement) {
  const Module *modules = subject->modules;
  SpryLinkInput inputs[] = {{modules[0].words, modules[0].count}, {modules[1].words, modules[1].count}};
  SpryStatus status = spry_link(call->context, call->options, inputs, COUNT_OF(inputs), &call->result);
  if (is_spry_at_fault(status)) blame(judgement, call->result);
  for (uint32_t i = 0; i < COUNT_OF(inputs) && status == SPRY_ERROR_REFUSED && !judgement->fault; i++)
    link_alone(subject, &inputs[i], judgement);
  if (status != SPRY_OK) return;
  size_t count;
  const uint32_t *words = spry_result_words(call->result, &count);
  SpryResult *verdict;
  if (spry_validate(call->context, call->options, words, count, &verdict) != SPRY_OK) {
    add_to_fault(judgement, "the linker made an invalid module");
    blame(judgement, verdict);
  }
  spry_result_destroy(verdict);
  /* An entry point that calls into the other module had no result of its own. */
  for (uint32_t i = 0; i < COUNT_OF(inputs) && !judgement->fault; i++)
    if (!has_linkage(&modules[i]))
      with_module(subject, &modules[i], compare_with_linked, &(Linked){{words, (uint32_t)count}, judgement});
}

void judge_case(const Case *subject, Judgement *judgement) {
  Call call;
  begin_call(&call, subject);
  (case_links(subject) ? judge_linker : judge_optimizer)(&call, subject, judgement);
  end_call(&call);
}
