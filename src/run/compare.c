/* Two runs are first compared bit for bit. Outputs that differ are suspects: both modules then run loosely several
 * times, and a suspect is cleared only if the two spreads of its values meet. So the tolerance is that of each output's
 * own computation, and is zero where no float was rounded on the way. */
#include "run/compare.h"

#include <math.h>

#include "base/bits.h"
#include "run/debug_values.h"
#include "run/order.h"

enum { BEFORE, AFTER, LOOSE_ROUNDS = 24, SEEDS = SEED_STYLES, SPARE_SEEDS = 3 * SEED_STYLES, ENOUGH_RUNS = 2 };

typedef struct Suspect {
  HostPlace place;
  Scalar exact[2];
  double low[2], high[2];
  bool cleared;
} Suspect;

typedef struct Judge {
  Job *job;
  Arena *arena; /* lasts for one seed */
  const Index *modules[2];
  const Inst *entries[2];
  Trial trial;
  bool has_debug_values;
  Vec(Suspect) suspects;
  uint64_t equal, sharpened;
  const Output *coarsened; /* the first output of this seed that has come to depend on RelaxedPrecision */
  Comparison comparison;
} Judge;

static const Output *output_at(const Outcome *outcome, HostPlace place) {
  uint32_t low = 0, high = outcome->outputs.count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    int order = compare_places(&outcome->outputs.items[middle].place, &place);
    if (!order) return &outcome->outputs.items[middle];
    if (order < 0) low = middle + 1;
    if (order > 0) high = middle;
  }
  return NULL;
}

/* Memory that was not written has its seeded value, an act that is not listed was not done, and an output variable that
 * is gone has no value. */
static Scalar value_at(const Judge *judge, const Outcome *outcome, HostPlace place, Scalar like) {
  const Output *output = output_at(outcome, place);
  if (output) return output->value;
  if (place.space == SPACE_ACT && !place.offset) return (Scalar){0, EVAL_BOOL, 1};
  if (place.space >= SPACE_BUFFER && place.space != SPACE_ACT)
    return seeded_scalar(&judge->trial, place, like.kind, like.width);
  return (Scalar){0, like.kind, like.width, true};
}

static double number_of(Scalar value) {
  return value.kind == EVAL_FLOAT ? eval_float_value(value.bits, value.width)
                                  : (double)sign_extend(value.bits, value.width);
}

static bool are_equal(Scalar a, Scalar b) {
  if (a.undefined || b.undefined || a.width != b.width) return false;
  return a.bits == b.bits || (isnan(number_of(a)) && isnan(number_of(b)));
}

static void widen_spread(Suspect *suspect, int side, Scalar value) {
  suspect->cleared |= value.undefined ? side == BEFORE : are_equal(value, suspect->exact[!side]);
  double number = number_of(value);
  if (value.undefined || !isfinite(number)) return;
  suspect->low[side] = MIN(suspect->low[side], number);
  suspect->high[side] = MAX(suspect->high[side], number);
  if (suspect->low[!side] > suspect->high[!side]) return;
  double slack = suspect->high[BEFORE] - suspect->low[BEFORE] + (suspect->high[AFTER] - suspect->low[AFTER]);
  double gap = MAX(suspect->low[BEFORE] - suspect->high[AFTER], suspect->low[AFTER] - suspect->high[BEFORE]);
  suspect->cleared |= slack > 0 && gap <= slack;
}

static void count_if_equal(Judge *judge, const Output *output, const Scalar values[2]) {
  if (!are_equal(values[BEFORE], values[AFTER])) return;
  judge->equal += output->place.space != SPACE_DISCARD || values[BEFORE].bits; /* going on is no output */
  judge->sharpened += values[BEFORE].marks & MARK_COARSE && !(values[AFTER].marks & MARK_RELAXED);
  if (values[AFTER].marks & MARK_COARSE && !(values[BEFORE].marks & MARK_RELAXED) && !judge->coarsened)
    judge->coarsened = output;
}

/* Whether the run broke a rule, and went on. */
static bool has_strayed(const Outcome *outcome) { return outcome->misbehaviour.phrase || outcome->divergence.phrase; }

static void find_suspects(Judge *judge, const Outcome outcomes[2]) {
  for (int side = BEFORE; side <= AFTER; side++) {
    vec_each (Output, output, outcomes[side].outputs) {
      if (side == AFTER && output_at(&outcomes[BEFORE], output->place)) continue;
      Suspect suspect = {output->place, .low = {INFINITY, INFINITY}, .high = {-INFINITY, -INFINITY}};
      suspect.exact[side] = output->value;
      suspect.exact[!side] = value_at(judge, &outcomes[!side], output->place, output->value);
      count_if_equal(judge, output, suspect.exact);
      suspect.cleared = has_strayed(&outcomes[BEFORE]) && suspect.exact[AFTER].undefined;
      for (int i = BEFORE; i <= AFTER; i++) widen_spread(&suspect, i, suspect.exact[i]);
      if (!suspect.cleared) vec_push(judge->arena, judge->suspects, suspect);
    }
  }
}

static const Suspect *first_uncleared(const Judge *judge) {
  vec_each (Suspect, suspect, judge->suspects)
    if (!suspect->cleared) return suspect;
  return NULL;
}

static Outcome run_side(Judge *judge, int side, uint32_t looseness) {
  Trial trial = judge->trial;
  trial.looseness = looseness;
  trial.is_reference = side == BEFORE;
  return run_entry_point(judge->job, judge->arena, judge->modules[side], judge->entries[side], trial);
}

/* How a run broke a rule that the exact run of the first module kept, if it did. */
static Lapse new_lapse(const Outcome *outcome, const Outcome *reference) {
  if (outcome->ending != RUN_FINISHED) return (Lapse){outcome->reason};
  if (outcome->misbehaviour.phrase && !reference->misbehaviour.phrase) return outcome->misbehaviour;
  /* An access through an undefined index shows no divergence. */
  return has_strayed(reference) ? (Lapse){0} : outcome->divergence;
}

/* Returns false if the seed proves nothing, because floats decide whether a module keeps to the rules. */
static bool run_loosely(Judge *judge, const Outcome *reference, bool after_lapsed) {
  for (uint32_t round = 1; round <= LOOSE_ROUNDS && (after_lapsed || first_uncleared(judge)); round++) {
    for (int side = BEFORE; side <= AFTER; side++) {
      ArenaMark mark = arena_mark(judge->arena);
      Outcome outcome = run_side(judge, side, round);
      bool finished = outcome.ending == RUN_FINISHED, lapsed = new_lapse(&outcome, reference).phrase;
      if (side == BEFORE ? !finished || (lapsed && after_lapsed) : after_lapsed && (!lapsed || outcome.left_range))
        return false;
      vec_each (Suspect, suspect, judge->suspects) {
        Scalar value = value_at(judge, &outcome, suspect->place, suspect->exact[side]);
        if (finished) widen_spread(suspect, side, value);
        /* Another order may overflow or underflow where the first did not. */
        suspect->cleared |= outcome.left_range && (!finished || value.undefined);
      }
      arena_rewind(judge->arena, mark);
    }
  }
  return true;
}

/* A pass may move or remove a place where invocations wait for each other, and so change the order of their effects. */
static bool order_may_differ(Judge *judge, const Outcome outcomes[2]) {
  if (!outcomes[BEFORE].interleaved && !outcomes[AFTER].interleaved) return false;
  Trial trial = judge->trial;
  trial.is_reference = true;
  return depends_on_order(judge->job, judge->arena, judge->modules[BEFORE], judge->entries[BEFORE], trial);
}

/* Starts the text of a verdict. */
static Text about_entry(Judge *judge) {
  Text text = {.arena = &judge->job->arena};
  describe_entry_point(&text, judge->entries[BEFORE]);
  return text;
}

static void conclude(Judge *judge, Verdict verdict, Text *text) {
  if (judge->comparison.verdict == verdict || judge->comparison.verdict == VERDICT_DIFFERENT) return;
  judge->comparison.verdict = verdict;
  judge->comparison.text = text_string(text);
}

static void conclude_that(Judge *judge, Verdict verdict, const char *subject, const char *phrase) {
  Text text = about_entry(judge);
  text_printf(&text, "%s %s", subject, phrase);
  conclude(judge, verdict, &text);
}

static Text about_seed(Judge *judge) {
  Text text = about_entry(judge);
  text_printf(&text, ", seed %u: ", judge->trial.seed);
  return text;
}

static void accuse(Judge *judge, const Suspect *suspect) {
  Text text = about_seed(judge);
  describe_place(&text, suspect->place);
  text_add(&text, " was ");
  describe_scalar(&text, suspect->exact[BEFORE]);
  text_add(&text, " and is now ");
  describe_scalar(&text, suspect->exact[AFTER]);
  conclude(judge, VERDICT_DIFFERENT, &text);
}

static void accuse_of_lapse(Judge *judge, Lapse lapse) {
  Text text = about_seed(judge);
  text_printf(&text, "it now %s", lapse.phrase);
  if (lapse.instruction) text_printf(&text, " (instruction %u)", lapse.instruction);
  conclude(judge, VERDICT_DIFFERENT, &text);
}

static void accuse_of_coarsening(Judge *judge) {
  Text text = about_seed(judge);
  describe_place(&text, judge->coarsened->place);
  text_add(&text, " had full precision, and now depends on RelaxedPrecision");
  conclude(judge, VERDICT_DIFFERENT, &text);
}

/* Only runs that went exactly alike can be held to the same values along the way. Returns whether it made an
 * accusation. */
static bool accuse_debug_information(Judge *judge, const Outcome outcomes[2]) {
  if (!judge->has_debug_values || judge->suspects.count || outcomes[BEFORE].misbehaviour.phrase) return false;
  const char *falsehood =
      find_false_debug_value(judge->job, judge->arena, judge->modules, judge->entries, judge->trial);
  if (!falsehood || order_may_differ(judge, outcomes)) return false;
  Text text = about_seed(judge);
  text_add(&text, falsehood);
  conclude(judge, VERDICT_DIFFERENT, &text);
  return true;
}

/* Returns how the run of the first module ended. */
static Outcome try_seed(Judge *judge) {
  uint64_t budget = judge->trial.step_budget;
  Outcome outcomes[2] = {run_side(judge, BEFORE, 0)};
  if (outcomes[BEFORE].ending != RUN_FINISHED) return outcomes[BEFORE];
  /* So that only a loop that has become endless runs out. A small budget must not count: setting up constants and
   * variables takes steps too, and a link may have brought large ones. */
  judge->trial.step_budget = 8 * outcomes[BEFORE].steps + MAX(budget, DEFAULT_STEP_BUDGET);
  outcomes[AFTER] = run_side(judge, AFTER, 0);
  judge->trial.step_budget = MIN(4 * budget, 8 * outcomes[BEFORE].steps + DEFAULT_STEP_BUDGET / 32);
  if (outcomes[AFTER].ending == RUN_UNSUPPORTED)
    return (Outcome){RUN_UNSUPPORTED, arena_printf(&judge->job->arena, "now %s", outcomes[AFTER].reason)};
  if (outcomes[AFTER].ending != RUN_FINISHED && has_strayed(&outcomes[BEFORE])) {
    const char *misbehaviour = outcomes[BEFORE].misbehaviour.phrase;
    return (Outcome){RUN_UNDEFINED_BEHAVIOUR, misbehaviour ? misbehaviour : outcomes[BEFORE].divergence.phrase};
  }
  Lapse lapse = new_lapse(&outcomes[AFTER], &outcomes[BEFORE]);
  if (!lapse.phrase) find_suspects(judge, outcomes);
  if ((lapse.phrase || judge->suspects.count || judge->coarsened) && order_may_differ(judge, outcomes))
    return (Outcome){RUN_UNDEFINED_BEHAVIOUR, "depends on the order in which its invocations run"};
  if (!run_loosely(judge, &outcomes[BEFORE], lapse.phrase))
    return (Outcome){RUN_UNDEFINED_BEHAVIOUR, "depends for its course on floats that are not exactly defined"};
  if (lapse.phrase) {
    accuse_of_lapse(judge, lapse);
  } else if (first_uncleared(judge)) {
    accuse(judge, first_uncleared(judge));
  } else if (judge->coarsened && !judge->suspects.count && !outcomes[BEFORE].is_swayed) {
    accuse_of_coarsening(judge);
  } else if (!accuse_debug_information(judge, outcomes)) {
    judge->comparison.runs++;
    judge->comparison.values += judge->equal;
    judge->comparison.tolerated += judge->suspects.count;
    judge->comparison.sharpened += judge->sharpened;
  }
  return outcomes[BEFORE];
}

static void compare_entry_point(Judge *judge) {
  const Comparison *total = &judge->comparison, start = *total;
  uint32_t exhausted = 0, budget = judge->job->options->verify_steps;
  const char *obstacle = NULL;
  for (uint32_t seed = 0; seed < SEEDS + SPARE_SEEDS && exhausted < SEEDS && total->verdict != VERDICT_DIFFERENT;
       seed++) {
    if (seed >= SEEDS && total->runs - start.runs >= ENOUGH_RUNS) break;
    judge->trial = (Trial){
        seed, 0, budget ? budget : DEFAULT_STEP_BUDGET, seed % 2 == 1, .is_strict = true, .watches_indexes = true};
    Outcome outcome = try_seed(judge);
    arena_clear(judge->arena);
    memset(&judge->suspects, 0, sizeof judge->suspects);
    judge->equal = judge->sharpened = 0;
    judge->coarsened = NULL;
    exhausted += outcome.ending == RUN_OUT_OF_STEPS || outcome.ending == RUN_UNSUPPORTED;
    if (!obstacle) obstacle = outcome.reason;
    /* Other seeds may avoid what is not modelled, and may still show a difference, but leave that part unchecked. */
    if (outcome.ending == RUN_UNSUPPORTED && !judge->trial.varies_spec_constants)
      conclude_that(judge, VERDICT_NOT_RUN, "", outcome.reason);
  }
  if (total->runs == start.runs && obstacle)
    conclude_that(judge, VERDICT_NOT_RUN, " finishes on no seed: it", obstacle);
  else if (total->values + total->tolerated == start.values + start.tolerated)
    conclude_that(judge, VERDICT_NOT_RUN, "", "has no defined output to compare");
}

/* ---- Matching the two modules ---- */

static uint64_t entry_key(const Inst *entry) {
  const char *name = inst_string(entry, 3);
  return hash_mix(hash_bytes(name, strlen(name)), entry->words[1]);
}

static void compare_modules(Job *job, void *argument) {
  Judge *judge = argument;
  const Index *before = judge->modules[BEFORE], *after = judge->modules[AFTER];
  Map namesakes = {0};
  for (uint32_t i = 0; i < after->inst_count; i++)
    if (after->insts[i].opcode == OpEntryPoint) map_put(&job->arena, &namesakes, entry_key(&after->insts[i]), i + 1);
  uint32_t entries = 0;
  for (const Inst *entry = before->insts; entry < before->insts + before->inst_count; entry++) {
    if (entry->opcode != OpEntryPoint) continue;
    uint32_t namesake = map_get(&namesakes, entry_key(entry));
    judge->entries[BEFORE] = entry;
    judge->entries[AFTER] = after->insts + namesake - 1;
    if (!namesake)
      conclude_that(judge, VERDICT_DIFFERENT, "", "is gone");
    else if (++entries > MAX_ENTRY_POINTS)
      conclude_that(judge, VERDICT_NOT_RUN, "", "is past the limit on entry points");
    else
      compare_entry_point(judge);
  }
  if (!judge->entries[BEFORE]) judge->comparison = (Comparison){VERDICT_NOT_RUN, "the module has no entry point"};
}

Comparison run_compare(Job *job, const Index *before, const Index *after) {
  Judge judge = {job, job_new_arena(job), {before, after}, .has_debug_values = has_debug_values(after)};
  SpryStatus status = attempt_with_default_floats(job, compare_modules, &judge);
  if (status != SPRY_OK) job_abandon(job, status);
  arena_clear(judge.arena);
  return judge.comparison;
}
