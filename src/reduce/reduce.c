/* Numbers the candidates, and makes them. A cut is applied at all of its sites, then at each half of them, and so on
 * down to single sites. A number holds the cut, the size of those runs and the run, so it keeps its meaning when the
 * module shrinks: after a success, the same number leads to the sites that came next. */
#include "reduce/reduce.h"

#include "ir/module.h"
#include "reduce/cuts.h"
#include "val/validate.h"

enum { CUT_SHIFT = 40, LEVEL_SHIFT = 32, LEVEL_MASK = 0xFF, LAST_LEVEL = 31 };

typedef struct Search {
  Job *job;
  const Index *index;
  uint32_t target; /* a function's id, or 0 */
  uint64_t size;
  uint64_t number;
  const Cut *cut;
  bool has_run; /* the number names sites of the cut */
  Ir *ir;
  Arena *arena; /* the candidate's */
  Words candidate;
} Search;

/* Code counts before all else, so that a cut may trade an instruction for a constant. */
static uint64_t size_of(const Index *index) {
  const Inst *inst = index->insts, *end = index->insts + index->inst_count;
  while (inst < end && inst->opcode != OpFunction) inst++;
  return map_key(inst < end ? index->word_count - index_offset(index, inst) : 0, index->word_count);
}

static void find_uses(Cutter *cutter, const Index *index, Ref base) {
  Ir *ir = cutter->ir;
  cutter->is_used = arena_zeroed_array(ir->scratch, bool, ir->node_count);
  for (const Inst *inst = index->insts; inst < index->insts + index->inst_count; inst++) {
    uint32_t op = inst->opcode, end = op == OpEntryPoint ? 3 : inst->word_count;
    bool has_target = op == OpName || op == OpMemberName || opcode_class_of(op) == CLASS_ANNOTATION;
    for (uint32_t at = 1 + has_target; at < end; at++) {
      uint32_t kind = index_kinds(index, inst)[at];
      if (kind_is_id(kind) && kind != KindIdResult)
        cutter->is_used[ir_resolve(ir, base + index_number(index, index_def(index, inst->words[at])))] = true;
    }
  }
}

static Cutter begin_cutting(Search *search) {
  Ir *ir = search->ir = ir_create(search->job, search->index->inst_count);
  Cutter cutter = {ir};
  find_uses(&cutter, search->index, ir_read(ir, search->index));
  ir_each (ir, function, ir->functions)
    if (ir_function(ir, function)->blocks.count && (!search->target || ir_node(ir, function)->id == search->target))
      vec_push(ir->scratch, cutter.functions, function);
  return cutter;
}

static void tidy(const Cutter *cutter) {
  ir_each (cutter->ir, function, cutter->functions) run_on(cutter->ir, ir_function(cutter->ir, function), tidy_cfg);
}

/* Moves the number on to the first that names a run of these sites. False if none is left. */
static bool find_run(uint64_t *number, uint32_t site_count, uint32_t *first, uint32_t *length) {
  uint32_t level = *number >> LEVEL_SHIFT & LEVEL_MASK;
  for (uint64_t run = (uint32_t)*number; level <= LAST_LEVEL; level++, run = 0) {
    *length = 1u << (LAST_LEVEL - level);
    if (*length / 2 >= site_count || run * *length >= site_count) continue;
    *number = (*number >> CUT_SHIFT << CUT_SHIFT) | (uint64_t)level << LEVEL_SHIFT | run;
    *first = (uint32_t)run * *length;
    *length = MIN(*length, site_count - *first);
    return true;
  }
  return false;
}

static void make_candidate(Job *job, void *argument) {
  Search *search = argument;
  const Cut *cut = search->cut;
  Cutter cutter = begin_cutting(search);
  if (cut->find) cut->find(&cutter);
  uint32_t total = cut->pass ? 1 : cutter.sites.count, first, length;
  search->has_run = find_run(&search->number, total, &first, &length);
  if (!search->has_run) return;
  if (cut->pass) {
    tidy(&cutter);
    run_pass(cutter.ir, "reduce", cut->pass);
  } else {
    /* From the end, where the users are. */
    for (uint32_t i = 0; i < length; i++) cut->apply(&cutter, cutter.sites.items[total - 1 - first - i]);
    if (cut->is_local) tidy(&cutter);
  }
  const char *problem = ir_verify_code(cutter.ir);
  if (problem) job_fail(job, SPRY_ERROR_INVALID, "%s", problem);
  search->candidate = ir_write(cutter.ir, search->arena);
  const Index *index = index_read(job, search->arena, search->candidate.items, search->candidate.count, 0);
  if (size_of(index) >= search->size) job_abandon(job, SPRY_ERROR_REFUSED);
  if (!validate_module(job, index)) job_abandon(job, SPRY_ERROR_INVALID);
}

static SpryStatus try_candidate(Search *search) {
  Job *job = search->job;
  ArenaMark mark = arena_mark(&job->scratch);
  arena_clear(search->arena);
  SpryStatus status = job_attempt(job, make_candidate, search);
  arena_clear(search->ir->arena);
  arena_rewind(&job->scratch, mark);
  if (status != SPRY_OK && !search->has_run) job_abandon(job, status);
  if (status == SPRY_ERROR_INVALID && search->cut->is_sure && job_option(job, SPRY_OPTION_REDUCE_FAIL_ON_INVALID))
    job_fail(job, SPRY_ERROR_INTERNAL, "a step of the reduction made an invalid module; this is a bug in Spry");
  job->messages.count = 0;
  return status;
}

Words reduce_module(Job *job, const uint32_t *words, size_t word_count, uint64_t *number) {
  const Index *index = index_read(job, &job->arena, words, word_count, 0);
  if (!validate_module(job, index)) job_abandon(job, SPRY_ERROR_INVALID);
  const char *obstacle = ir_cannot_read(index);
  if (obstacle) job_fail(job, SPRY_ERROR_REFUSED, "the reducer cannot handle %s", obstacle);
  uint32_t target = job_option(job, SPRY_OPTION_REDUCE_FUNCTION);
  if (target && index_def(index, target)->opcode != OpFunction)
    job_fail(job, SPRY_ERROR_ARGUMENT, "the module has no function with the id %u", target);
  Search search = {job, index, target, size_of(index), *number, .arena = job_new_arena(job)};
  while ((search.cut = cut_at(search.number >> CUT_SHIFT))) {
    search.has_run = false;
    if ((search.cut->is_local || !target) && try_candidate(&search) != SPRY_OK) {
      search.number++;
    } else if (search.has_run) {
      *number = search.number;
      return search.candidate;
    } else {
      search.number = ((search.number >> CUT_SHIFT) + 1) << CUT_SHIFT;
    }
  }
  return (Words){0};
}
