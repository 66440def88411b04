/* Reads the stages, puts them in order, checks them, and optimizes each with what its neighbours read and write. */
#include "stages/stages.h"

#include "base/sort.h"
#include "ir/module.h"
#include "ir/uses.h"
#include "pipeline/pipeline.h"
#include "stages/boundary.h"
#include "stages/check.h"
#include "transform/variables.h"
#include "val/validate.h"

/* Each round carries a constant one stage forward, and may leave more outputs unread. */
enum { MAX_TRIMMING_ROUNDS = 8, MAX_PIPELINE_STAGES = 256 };

/* The graphics stages in their order, each with the models that may stand just before it. */
#define AFTER(model) (1u << RANK_##model)
enum { RANK_TASK, RANK_MESH, RANK_VERTEX, RANK_CONTROL, RANK_EVALUATION, RANK_GEOMETRY, RANK_FRAGMENT, RANK_OTHER };
static const uint8_t ranks_that_may_precede[] = {
    [RANK_MESH] = AFTER(TASK),
    [RANK_CONTROL] = AFTER(VERTEX),
    [RANK_EVALUATION] = AFTER(CONTROL),
    [RANK_GEOMETRY] = AFTER(VERTEX) | AFTER(EVALUATION),
    [RANK_FRAGMENT] = AFTER(MESH) | AFTER(VERTEX) | AFTER(EVALUATION) | AFTER(GEOMETRY),
    [RANK_OTHER] = AFTER(OTHER),
};

static uint32_t rank_of_stage(const PipelineStage *stage) {
  uint32_t model = stage->entry_inst->words[1];
  if (model <= ExecutionModelFragment) return RANK_VERTEX + model;
  if (model == ExecutionModelTaskEXT || model == ExecutionModelTaskNV) return RANK_TASK;
  return model == ExecutionModelMeshEXT || model == ExecutionModelMeshNV ? RANK_MESH : RANK_OTHER;
}

static bool stage_before(const void *context, const void *a, const void *b) {
  (void)context;
  return rank_of_stage(a) < rank_of_stage(b);
}

typedef struct StageWork {
  PipelineStage *stage;
  Keep *keep;
  const SpryLinkInput *input;
  Ir *ir;
  StageWords *output;
} StageWork;

/* Runs a step on one stage, and puts the stage's name before its messages. */
static void work_on_stage(Job *job, JobBody *step, StageWork *work) {
  uint32_t first = job->messages.count;
  SpryStatus status = job_attempt(job, step, work);
  for (uint32_t i = first; i < job->messages.count; i++) {
    const char *text = arena_printf(&job->arena, "in %s: %s", work->stage->name, job->messages.items[i].text);
    job->messages.items[i].text = text;
  }
  if (status != SPRY_OK) job_abandon(job, status);
}

static void read_stage(Job *job, void *argument) {
  const StageWork *work = argument;
  PipelineStage *stage = work->stage;
  const Index *index = stage->index = index_read(job, &job->arena, work->input->words, work->input->word_count, 0);
  uint32_t message_count = job->messages.count;
  if (!job_option(job, SPRY_OPTION_SKIP_VALIDATION) && !validate_module(job, index))
    job_abandon(job, SPRY_ERROR_INVALID);
  job->messages.count = message_count;
  stage->reflection = reflect_module(job, &job->arena, work->keep, index);
  if (stage->reflection->entry_point_count != 1) {
    SpryMessage *message = job_report(job, SPRY_SEVERITY_ERROR, "a stage needs one entry point, and the module has %u",
                                      stage->reflection->entry_point_count);
    if (stage->reflection->entry_point_count) message->hint = "the optimizer's --keep-entry-point picks one";
    job_abandon(job, SPRY_ERROR_REFUSED);
  }
  stage->entry = stage->reflection->entry_points[0];
  for (stage->entry_inst = index->insts; stage->entry_inst->opcode != OpEntryPoint;) stage->entry_inst++;
}

static void check_pipeline(Job *job, const PipelineStage *stages, size_t count) {
  for (const PipelineStage *stage = stages + 1; stage != stages + count; stage++) {
    if (ranks_that_may_precede[rank_of_stage(stage)] >> rank_of_stage(stage - 1) & 1) continue;
    job_fail(job, SPRY_ERROR_REFUSED, "no pipeline has a %s stage, as %s is, straight after a %s stage, as %s is",
             stage->entry->model, stage->name, stage[-1].entry->model, stage[-1].name);
  }
  StageCheck check = {job};
  for (const PipelineStage *later = stages + 1; later != stages + count; later++) {
    if (rank_of_stage(later) != RANK_OTHER) check_stage_interface(&check, later - 1, later);
    for (const PipelineStage *earlier = stages; earlier != later; earlier++) {
      ArenaMark mark = arena_mark(&job->scratch);
      check_shared_resources(&check, earlier, later);
      arena_rewind(&job->scratch, mark);
    }
  }
  if (check.counts[SPRY_SEVERITY_ERROR]) job_abandon(job, SPRY_ERROR_INVALID);
}

static bool has_locations(const Ir *ir, Ref variable) {
  return ir_has_decoration(ir, variable, DecorationLocation) ||
         ir_find_decoration(ir, innermost_element(ir, held_type(ir, variable)), 0, DecorationLocation);
}

/* What the application sees stays declared, used or not. The inputs of the first stage given are such. */
static void pin_visible_globals(Ir *ir, bool is_first) {
  ir_each (ir, global, ir->globals) {
    bool is_visible =
        ir_has_decoration(ir, global, DecorationBinding) || ir_has_decoration(ir, global, DecorationSpecId);
    if (op_has(ir_op(ir, global), OP_DECLARES)) {
      uint32_t storage_class = ir_storage_class(ir, global);
      is_visible |= storage_class == StorageClassPushConstant ||
                    (is_first && storage_class == StorageClassInput && has_locations(ir, global));
    }
    if (is_visible) vec_push(ir->arena, ir->pinned, global);
  }
}

static void open_stage(Job *job, void *argument) {
  StageWork *work = argument;
  const char *obstacle = ir_cannot_read(work->stage->index);
  if (obstacle) job_fail(job, SPRY_ERROR_REFUSED, "the optimizer cannot handle %s", obstacle);
  work->ir = pipeline_open(job, work->stage->index);
  ir_update_interfaces(work->ir, LIST_ALL_UNUSED); /* an old module may list a variable twice */
}

static void optimize_stage(Job *job, void *argument) {
  (void)job;
  optimize_for_speed(((StageWork *)argument)->ir);
}

static void close_stage(Job *job, void *argument) {
  const StageWork *work = argument;
  Span words = pipeline_close(work->ir, job->options->first_pass);
  *work->output = (StageWords){keep_copy(work->keep, words.items, words.count * sizeof *words.items), words.count};
}

static void trim_stages(Job *job, StageWork *works, size_t count) {
  bool changed = !job_option(job, SPRY_OPTION_PRESERVE_INTERFACE);
  for (int round = 0; changed && round < MAX_TRIMMING_ROUNDS; round++) {
    changed = false;
    for (StageWork *later = works + count - 1; later != works; later--) {
      if (rank_of_stage(later->stage) == RANK_MESH || rank_of_stage(later->stage) == RANK_OTHER) continue;
      uint32_t sides = trim_boundary(later[-1].ir, later->ir);
      if (sides & TRIMMED_READER) work_on_stage(job, optimize_stage, later);
      if (sides & TRIMMED_WRITER) work_on_stage(job, optimize_stage, later - 1);
      changed |= sides != 0;
    }
  }
}

const StageOutputs *build_pipeline(Job *job, Keep *keep, const SpryLinkInput *inputs, size_t count) {
  if (!inputs || !count) job_fail(job, SPRY_ERROR_ARGUMENT, "a pipeline needs at least one stage");
  if (count > MAX_PIPELINE_STAGES)
    job_fail(job, SPRY_ERROR_LIMIT, "a pipeline may have %d stages, not %zu", MAX_PIPELINE_STAGES, count);
  PipelineStage *stages = arena_array(&job->arena, PipelineStage, count);
  for (size_t i = 0; i < count; i++) {
    stages[i] = (PipelineStage){inputs[i].name ? inputs[i].name : arena_printf(&job->arena, "module %zu", i + 1), i};
    work_on_stage(job, read_stage, &(StageWork){&stages[i], keep, &inputs[i]});
  }
  sort_stable(&job->scratch, stages, count, sizeof *stages, stage_before, NULL);
  check_pipeline(job, stages, count);
  StageOutputs *outputs = keep_new(keep, StageOutputs);
  if (job_option(job, SPRY_OPTION_PIPELINE_CHECK_ONLY)) return outputs;

  StageWords *items = keep_array(keep, StageWords, count);
  StageWork *works = arena_array(&job->arena, StageWork, count);
  for (size_t i = 0; i < count; i++) {
    works[i] = (StageWork){&stages[i], keep, .output = &items[stages[i].position]};
    work_on_stage(job, open_stage, &works[i]);
    pin_visible_globals(works[i].ir, i == 0);
    if (i + 1 < count) store_output_initializers(works[i].ir);
    work_on_stage(job, optimize_stage, &works[i]);
  }
  trim_stages(job, works, count);
  for (size_t i = 0; i < count; i++) work_on_stage(job, close_stage, &works[i]);
  *outputs = (StageOutputs){count, items};
  return outputs;
}
