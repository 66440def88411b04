/* Where a branch goes one way on the first trips and the other way on the rest, gives those first trips a loop of their
 * own, so that neither loop needs the branch.
 *
 * Needs: CFG.
 * The branch and the loop's test depend on counters alone. Nothing runs in another order, or with other invocations. */
#include "transform/loops/editor.h"
#include "transform/loops/loops.h"

enum { DEFAULT_THRESHOLD = 1000, MAX_ROUNDS = 4 };

static const char threshold_flag[] = "--loop-peeling-threshold";

/* A branch on the loop's counters. */
typedef struct Choice {
  Ref block;
  Comparison comparison;
  int64_t end; /* the first trip that does not come to it */
} Choice;

typedef struct Peeler {
  LoopEditor *editor;
  LoopTest test;
  Vec(Choice) choices;
  Ref counter;
  Line line; /* of the counter */
} Peeler;

static void find_choices(Peeler *peeler) {
  Ir *ir = peeler->editor->ir;
  const Loop *loop = &peeler->editor->loop;
  for (uint32_t i = 0; i < loop->blocks.count; i++) {
    Choice choice = {loop->blocks.items[i]};
    Ref branch = ir_terminator(ir, choice.block);
    if (choice.block == peeler->test.block || !ir_block(ir, choice.block)->merge || ir_is_loop(ir, choice.block) ||
        ir_op(ir, branch) != OpBranchConditional ||
        !comparison_of(ir, loop, conditional_condition(ir, branch), &choice.comparison))
      continue;
    choice.end = peeler->test.last_trip + !ir_dominates(ir, peeler->test.block, choice.block);
    vec_push(ir->scratch, peeler->choices, choice);
  }
}

/* The number of trips to peel, or 0. */
static int64_t find_split(const Peeler *peeler) {
  vec_each (const Choice, choice, peeler->choices) {
    int64_t change = comparison_steady_until(&choice->comparison, 0);
    if (change < choice->end && comparison_steady_until(&choice->comparison, change) >= choice->end) return change;
  }
  return 0;
}

/* A counter that has another value on each of so many trips. */
static bool find_counter(Peeler *peeler, int64_t trips) {
  const Ir *ir = peeler->editor->ir;
  ir_each_phi (ir, phi, peeler->editor->loop.header) {
    peeler->counter = phi;
    if (line_of(ir, &peeler->editor->loop, phi, &peeler->line) && peeler->line.step &&
        trips <= UINT32_MAX / MIN(peeler->line.step, -peeler->line.step))
      return true;
  }
  return false;
}

/* In the marked copy, which runs the trips from `first` up to `end`. */
static void resolve_choices(const Peeler *peeler, int64_t first, int64_t end) {
  const LoopEditor *editor = peeler->editor;
  Ir *ir = editor->ir;
  vec_each (const Choice, choice, peeler->choices) {
    if (first > choice->comparison.last_exact ||
        comparison_steady_until(&choice->comparison, first) < MIN(end, choice->end))
      continue;
    Ref block = copy_of(editor, choice->block);
    ir_set_branch(ir, block,
                  ir_arg(ir, ir_terminator(ir, block),
                         comparison_holds(&choice->comparison, first) ? CONDITIONAL_IF_TRUE : CONDITIONAL_IF_FALSE));
  }
}

static Ref value_on_trip(Ir *ir, Ref phi, Line line, int64_t trip) {
  return ir_constant(ir, ir_type(ir, phi), line.start + line.step * (uint32_t)trip);
}

/* The copy never takes the loop's own test. It leaves from its back edge instead. */
static void end_copy_after(const Peeler *peeler, int64_t trips) {
  const LoopEditor *editor = peeler->editor;
  Ir *ir = editor->ir;
  const Loop *loop = &editor->loop;
  ir_set_branch(ir, copy_of(editor, peeler->test.block), copy_of(editor, peeler->test.onward));
  ir_each_phi (ir, phi, copy_of(editor, loop->merge)) ir_remove(ir, phi);
  Ref branch = ir_terminator(ir, copy_of(editor, loop->latch)), repeats = ir_bool(ir, false);
  if (trips > 1) {
    Cursor cursor = ir_before(ir, branch);
    Ref next = copy_of(editor, ir_phi_value(ir, peeler->counter, loop->latch));
    Ref bound = value_on_trip(ir, peeler->counter, peeler->line, trips);
    repeats = ir_emit(&cursor, OpINotEqual, ir_bool_type(ir), LIST(next, bound), NONE);
  }
  ir_rewrite(ir, branch, OpBranchConditional,
             LIST(repeats, copy_of(editor, loop->header), copy_of(editor, loop->merge)), NONE);
}

static void peel(Peeler *peeler, int64_t trips) {
  LoopEditor *editor = peeler->editor;
  Ir *ir = editor->ir;
  const Loop *loop = &editor->loop;
  keep_unroll_hints(ir, loop->header);
  copy_region_ahead(editor);
  end_copy_after(peeler, trips);
  resolve_choices(peeler, 0, trips);
  ir_each_phi (ir, phi, loop->header) {
    Line line;
    Ref carried = ir_phi_value(ir, phi, loop->latch);
    Ref start = line_of(ir, loop, phi, &line) ? value_on_trip(ir, phi, line, trips) : copy_of(editor, carried);
    ir_rewrite(ir, phi, OpPhi, LIST(start, copy_of(editor, loop->merge), carried, loop->latch), NONE);
  }
  clear_marks(ir, &editor->copies);
  resolve_choices(peeler, trips, INT64_MAX);
}

static Ref peel_loop(LoopEditor *editor) {
  const Loop *loop = &editor->loop;
  Peeler peeler = {editor};
  if (loop->size > editor->setting || !find_loop_test(editor->ir, loop, &peeler.test) ||
      peeler.test.last_trip == UNKNOWN_TRIP)
    return 0;
  find_choices(&peeler);
  int64_t trips = find_split(&peeler);
  Ref merge = loop->merge;
  if (!trips || !find_counter(&peeler, trips) || !isolate_loop(editor, 1)) return 0;
  peel(&peeler, trips);
  return merge;
}

bool peel_loops(Ir *ir) {
  uint32_t threshold = DEFAULT_THRESHOLD;
  for (const PassFlag *flag = ir->job->options->first_pass; flag; flag = flag->next)
    if (strncmp(flag->text, threshold_flag, strlen(threshold_flag)) == 0)
      threshold = positive_setting(ir, threshold_flag, flag->text + sizeof threshold_flag);
  return edit_loops(ir, peel_loop, threshold, MAX_ROUNDS);
}

void check_peeling_threshold(Ir *ir, const char *threshold) { positive_setting(ir, threshold_flag, threshold); }
