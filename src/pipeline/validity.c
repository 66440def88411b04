#include "pipeline/validity.h"

#include "ir/module.h"
#include "opt/fold.h"
#include "pipeline/flags.h"
#include "val/validate.h"

/* Departures from the caller's options. */
enum { BEFORE_LEGALIZATION = 1, WITHOUT_BLOCK_LAYOUT = 2, WITH_GROUPS = 4, MIXING_BUFFERS = 8, WITHOUT_LIMITS = 16 };

static bool validate(Job *job, const Index *index, uint32_t departures) {
  const SpryOptions *given = job->options;
  if (departures) {
    SpryOptions *options = arena_copy(&job->arena, given, sizeof *given);
    options->will_legalize = departures & BEFORE_LEGALIZATION;
    options->values[SPRY_OPTION_BEFORE_HLSL_LEGALIZATION] |= options->will_legalize;
    options->values[SPRY_OPTION_RELAX_LOGICAL_POINTER] |= options->will_legalize;
    options->values[SPRY_OPTION_SKIP_BLOCK_LAYOUT] |= departures & WITHOUT_BLOCK_LAYOUT;
    options->checks_groups = departures & WITH_GROUPS;
    options->mixes_buffers = departures & MIXING_BUFFERS;
    for (int limit = SPRY_OPTION_MAX_STRUCT_MEMBERS; departures & WITHOUT_LIMITS && limit < SPRY_OPTION_MAX_ID_BOUND;
         limit++)
      options->values[limit] = UINT32_MAX;
    job->options = options;
  }
  bool is_valid = validate_module(job, index);
  job->options = given;
  return is_valid;
}

static uint32_t departures_for_input(uint32_t traits) { return traits & FLAG_LEGALIZES ? BEFORE_LEGALIZATION : 0; }

bool validate_input(Job *job, const Index *index, uint32_t traits) {
  return validate(job, index, departures_for_input(traits));
}

/* Leaves the validator's messages only if the words are invalid. */
static bool validate_words(Job *job, Span words, uint32_t departures) {
  Arena *arena = job_new_arena(job);
  uint32_t count = job->messages.count;
  bool is_valid = validate(job, index_read(job, arena, words.items, words.count, 0), departures);
  if (is_valid) job->messages.count = count;
  arena_clear(arena);
  return is_valid;
}

static bool validate_in_silence(Job *job, Span words, uint32_t departures) {
  uint32_t count = job->messages.count;
  bool is_valid = validate_words(job, words, departures);
  job->messages.count = count;
  return is_valid;
}

/* ---- Whose fault it is ---- */

/* Whether only the rules that hold before legalization let the input in. */
static bool input_was_illegal(Job *job, Origin origin) {
  return origin.traits & FLAG_LEGALIZES && origin.input.count && !validate_in_silence(job, origin.input, 0);
}

/* The validator lets a group be misapplied, as SPIRV-Tools does, but that shows once the group is flattened. */
static void refuse_misapplied_groups(Job *job, Origin origin, uint32_t first_message) {
  uint32_t count = job->messages.count;
  if (!origin.input.count || validate_words(job, origin.input, departures_for_input(origin.traits) | WITH_GROUPS))
    return;
  job_drop_messages(job, first_message, count);
  job_abandon(job, SPRY_ERROR_INVALID);
}

/* Only integer scalars, and in place: a fault of the pass that folds everything must not pass for the input's. */
static bool compute_integers(Ir *ir) {
  bool changed = false;
  ir_each (ir, global, ir->globals) {
    Ref type = ir_type(ir, global);
    if (ir_op(ir, global) != OpSpecConstantOp || ir_op(ir, type) != OpTypeInt) continue;
    Ref value = fold_operation(ir, float_controls(ir), spec_op_opcode(ir, global), type, spec_op_operands(ir, global));
    if (ir_op(ir, value) != OpConstant && ir_op(ir, value) != OpConstantNull) continue;
    ir_rewrite(ir, global, ir_op(ir, value), NONE, ir_literals(ir, value));
    changed = true;
  }
  return changed;
}

/* The validator does not compute an OpSpecConstantOp, though one of plain constants can have only one value. */
static bool input_hides_bad_constant(Job *job, Origin origin) {
  if (!origin.input.count) return false;
  const Index *index = index_read(job, &job->arena, origin.input.items, origin.input.count, 0);
  Ir *ir = ir_create(job, index->inst_count);
  ir_read(ir, index);
  uint32_t departures = departures_for_input(origin.traits);
  if (!validate_in_silence(job, span_of(ir_write(ir, &job->arena)), departures)) return false;
  return compute_integers(ir) && !validate_in_silence(job, span_of(ir_write(ir, &job->arena)), departures);
}

typedef struct Blame {
  SpryStatus status;
  const char *text;
} Blame;

static Blame find_blame(Job *job, Origin origin, Words words, uint32_t departures, const char *maker) {
  if (origin.traits & FLAG_SPECIALIZES)
    return (Blame){SPRY_ERROR_ARGUMENT, "with these specialization values the module is invalid"};
  /* Pointers that go through memory hide from the validator which buffers a choice spans. No pass makes such a choice.
   */
  if (input_was_illegal(job, origin) || validate_in_silence(job, span_of(words), departures | MIXING_BUFFERS))
    return (Blame){SPRY_ERROR_REFUSED, "the module cannot be made legal: it still breaks this rule"};
  if (validate_in_silence(job, span_of(words), departures | WITHOUT_LIMITS))
    return (Blame){SPRY_ERROR_LIMIT, "after these passes the module would be past a limit"};
  if (input_hides_bad_constant(job, origin))
    return (Blame){SPRY_ERROR_INVALID, "once its constant expressions are computed, the module is invalid"};
  return (Blame){SPRY_ERROR_INTERNAL,
                 arena_printf(&job->arena, "%s made an invalid module; this is a bug in Spry", maker)};
}

static void check_words(Job *job, Origin origin, Words words, const char *maker, uint32_t departures) {
  uint32_t first = job->messages.count;
  if (origin.traits & FLAG_SETS_LAYOUT) departures |= WITHOUT_BLOCK_LAYOUT;
  if (validate_words(job, span_of(words), departures)) return;
  /* Between two steps of a legalization, what was illegal may break any rule. */
  if (departures & BEFORE_LEGALIZATION && input_was_illegal(job, origin)) {
    job->messages.count = first;
    return;
  }
  refuse_misapplied_groups(job, origin, first);
  Blame blame = find_blame(job, origin, words, departures, maker);
  SpryMessage message = *job_report(job, SPRY_SEVERITY_ERROR, "%s", blame.text);
  SpryMessage *messages = job->messages.items;
  memmove(messages + first + 1, messages + first, (job->messages.count - first - 1) * sizeof message);
  messages[first] = message;
  job_abandon(job, blame.status);
}

void check_output(Job *job, Origin origin, Words words) { check_words(job, origin, words, "the optimizer", 0); }

void check_between_passes(Job *job, Origin origin, Words words, const char *last_pass) {
  check_words(job, origin, words, last_pass, departures_for_input(origin.traits));
}
