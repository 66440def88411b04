/* Runs the phases that validator.h describes. */
#include "val/validate.h"

#include "val/core.h"

/* Goes on from the instruction in hand. */
static void check_instructions(Validator *v, const void *end) {
  for (const Inst *inst = v->inst; inst != end; v->inst = ++inst) {
    v->block = val_block_of(v, inst);
    v->function = val_function_of(v, inst);
    val_operations_instruction(v, inst);
    val_interface_instruction(v, inst);
  }
}

static void check_operations(Validator *v, const void *unused) {
  (void)unused;
  val_operations_module(v);
}

static void check_interface(Validator *v, const void *unused) {
  (void)unused;
  val_interface_module(v);
}

static void run_phases(Job *job, void *argument) {
  (void)job;
  Validator *v = argument;
  val_scan(v);
  if (v->unsound) return;
  v->inst = v->index.insts;
  while (!val_attempt(v, check_instructions, v->index.insts + v->index.inst_count)) v->inst++;
  if (v->error_count) return;
  v->inst = NULL;
  v->function = NULL;
  v->block = 0;
  val_attempt(v, check_interface, NULL);
  val_attempt(v, check_operations, NULL);
}

bool validate_module(Job *job, const Index *index) {
  const Target *target = job_target(job);
  Validator v = {
      .index = *index,
      .job = job,
      .arena = job_new_arena(job),
      .target = target,
      .version = version_from_word(index->version),
      .vulkan = target->client == CLIENT_VULKAN,
      .opencl = target->client == CLIENT_OPENCL,
      .opengl = target->client == CLIENT_OPENGL,
  };
  v.no_shape =
      (Shape){.inst = index->insts - 1, .element = &v.no_shape, .encoding = NO_ENCODING, .storage = NO_STORAGE};
  v.facts = arena_array(v.arena, Facts, index->inst_count + 1) + 1;
  for (Facts *facts = v.facts - 1; facts != v.facts + index->inst_count; facts++) *facts = (Facts){&v.no_shape};
  job_attempt(job, run_phases, &v);
  arena_clear(v.arena);
  return !v.error_count;
}
