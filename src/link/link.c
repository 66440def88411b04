/* Reads the inputs into one IR, checks that they can share a module, and writes it. */
#include "link/link.h"

#include "grammar/target.h"
#include "ir/module.h"
#include "ir/uses.h"
#include "link/linker.h"

uint32_t linker_unit_of(const Linker *linker, Ref ref) {
  uint32_t low = 0;
  for (uint32_t high = linker->units.count; high - low > 1;) {
    uint32_t middle = (low + high) / 2;
    *(linker->units.items[middle].first <= ref ? &low : &high) = middle;
  }
  return low;
}

const char *linker_origin(const Linker *linker, Ref ref) {
  return linker->units.items[linker_unit_of(linker, ref)].name;
}

void linker_error(Linker *linker, const char *hint, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  job_vreport(linker->job, SPRY_SEVERITY_ERROR, format, arguments)->hint = hint;
  va_end(arguments);
  if (++linker->error_count >= job_option(linker->job, SPRY_OPTION_MAX_ERRORS))
    job_abandon(linker->job, SPRY_ERROR_REFUSED);
}

/* ---- Reading ---- */

typedef struct Reading {
  Ir *ir;
  const SpryLinkInput *input;
  Arena *arena;
} Reading;

/* An invalid input is taken: compilers of kernels often break a rule that no driver minds. */
static void read_input(Job *job, void *argument) {
  const Reading *reading = argument;
  Ir *ir = reading->ir;
  const Index *index = index_read(job, reading->arena, reading->input->words, reading->input->word_count, 0);
  const char *obstacle = ir_cannot_read(index);
  if (obstacle) job_fail(job, SPRY_ERROR_REFUSED, "the linker cannot handle %s", obstacle);
  if (version_from_word(index->version) > job_target(job)->spirv_version)
    job_fail(job, SPRY_ERROR_INVALID, "its version of SPIR-V is too new for the target environment");
  uint32_t earlier = ir->functions.count;
  ir->memory_model = UINT32_MAX;
  ir_read(ir, index);
  if (ir->memory_model == UINT32_MAX) job_fail(job, SPRY_ERROR_INVALID, "the module has no OpMemoryModel");
  Words all = ir->functions;
  if (all.count == earlier) return;
  ir->functions = (Words){all.items + earlier, all.count - earlier};
  const char *problem = ir_verify_code(ir);
  ir->functions = all;
  if (problem) job_fail(job, SPRY_ERROR_INVALID, "the module is invalid: %s", problem);
}

static void add_unit(Linker *linker, Reading *reading) {
  Job *job = linker->job;
  const char *name = reading->input->name ? arena_printf(&job->arena, "'%s'", reading->input->name)
                                          : arena_printf(&job->arena, "module %u", linker->units.count + 1);
  vec_push(&job->arena, linker->units, (Unit){name, linker->ir->node_count});
  SpryStatus status = job_attempt(job, read_input, reading);
  arena_clear(reading->arena);
  if (status == SPRY_OK) return;
  vec_last(job->messages).text = arena_printf(&job->arena, "in %s: %s", name, vec_last(job->messages).text);
  job_abandon(job, status);
}

static void match_model(Linker *linker, uint32_t kind, const char *what, uint32_t first, uint32_t latest) {
  if (first != latest)
    linker_error(linker, NULL, "%s has the %s model %s, but %s has %s", linker->units.items[0].name, what,
                 entry_name(grammar_find(kind, first)), vec_last(linker->units).name,
                 entry_name(grammar_find(kind, latest)));
}

static void read_inputs(Linker *linker, const SpryLinkInput *inputs, size_t count) {
  Ir *ir = linker->ir;
  Reading reading = {ir, inputs, job_new_arena(linker->job)};
  add_unit(linker, &reading);
  uint32_t version = ir->version, generator = ir->generator;
  uint32_t addressing_model = ir->addressing_model, memory_model = ir->memory_model;
  while (++reading.input != inputs + count) {
    add_unit(linker, &reading);
    match_model(linker, KindAddressingModel, "addressing", addressing_model, ir->addressing_model);
    match_model(linker, KindMemoryModel, "memory", memory_model, ir->memory_model);
    if (job_option(linker->job, SPRY_OPTION_LINK_USE_HIGHEST_VERSION)) {
      linker->mixes_versions |= ir->version != version;
      version = MAX(version, ir->version);
    } else if (ir->version != version) {
      linker_error(linker, "--use-highest-version allows this", "%s is SPIR-V %u.%u, but %s is %u.%u",
                   linker->units.items[0].name, version >> 16, version >> 8 & 255, vec_last(linker->units).name,
                   ir->version >> 16, ir->version >> 8 & 255);
    }
  }
  ir->version = version;
  ir->generator = generator;
}

/* ---- Writing ---- */

/* Decoding shows that no id has two definitions. Initializers that lead to each other leave one used too early. */
static void check_order_of_globals(Job *job, Words words) {
  const Index *index = index_read(job, &job->arena, words.items, words.count, 0);
  for (const Inst *inst = index->insts; inst < index->insts + index->inst_count; inst++) {
    if (inst->opcode == OpFunction) break;
    if (!inst->type || inst_is_extended(inst)) continue;
    for (uint32_t at = 3; at < inst->word_count; at++) {
      const Inst *used = kind_is_id(index_kinds(index, inst)[at]) ? index_def(index, inst->words[at]) : NULL;
      if (used && used >= inst && used->opcode != OpFunction)
        job_fail(job, SPRY_ERROR_REFUSED,
                 "the initializers of linked variables form a cycle, which SPIR-V cannot hold");
    }
  }
}

enum { TYPICAL_INSTRUCTION_WORDS = 4 };

Words link_modules(Job *job, const SpryLinkInput *inputs, size_t count) {
  if (!inputs || !count) job_fail(job, SPRY_ERROR_ARGUMENT, "there is no module to link");
  uint64_t word_count = 0;
  for (size_t i = 0; i < count; i++) word_count += inputs[i].words ? MIN(inputs[i].word_count, MAX_MODULE_WORDS) : 0;
  Ir *ir = ir_create(job, word_count / TYPICAL_INSTRUCTION_WORDS);
  Linker linker = {job, ir};
  Scratch scratch = begin_scratch(ir);
  read_inputs(&linker, inputs, count);
  if (linker.error_count) job_abandon(job, SPRY_ERROR_REFUSED);
  linker.has_shaders = ir_has_capability(ir, CapabilityShader);
  if (linker.mixes_versions) modernize_inputs(ir);
  remove_duplicates(ir);
  end_scratch(ir, scratch);
  check_entry_point_names(&linker);
  resolve_symbols(&linker);
  if (linker.error_count) job_abandon(job, SPRY_ERROR_REFUSED);
  /* A kernel's built-ins are symbols, and have been joined by name. */
  if (linker.has_shaders && linker.joined_functions) join_shared_variables(&linker);
  keep_workgroup_sizes(&linker);
  if (linker.error_count) job_abandon(job, SPRY_ERROR_REFUSED);
  if (linker.joined_functions || linker.joined_variables || linker.mixes_versions)
    ir_update_interfaces(ir, LIST_ALL_UNUSED);
  end_scratch(ir, scratch);
  ir->compact_ids = true;
  Words words = ir_write(ir, &job->arena);
  arena_clear(ir->arena);
  if (linker.joined_variables || job_option(job, SPRY_OPTION_LINK_VERIFY_IDS)) check_order_of_globals(job, words);
  check_linked_module(&linker, inputs, words);
  return words;
}
