/* Which entry points reach a function or a global variable. */
#include "val/core.h"

/* In the order of the MODEL_ bits. */
static const uint16_t execution_models[] = {
    ExecutionModelVertex,
    ExecutionModelTessellationControl,
    ExecutionModelTessellationEvaluation,
    ExecutionModelGeometry,
    ExecutionModelFragment,
    ExecutionModelGLCompute,
    ExecutionModelKernel,
    ExecutionModelTaskNV,
    ExecutionModelMeshNV,
    ExecutionModelRayGenerationKHR,
    ExecutionModelIntersectionKHR,
    ExecutionModelAnyHitKHR,
    ExecutionModelClosestHitKHR,
    ExecutionModelMissKHR,
    ExecutionModelCallableKHR,
    ExecutionModelTaskEXT,
    ExecutionModelMeshEXT,
};

uint32_t val_model_bit(uint32_t execution_model) {
  for (uint32_t i = 0; i < COUNT_OF(execution_models); i++)
    if (execution_models[i] == execution_model) return 1u << i;
  return 0;
}

const char *val_model_names(Validator *v, uint32_t models) {
  Text text = {.arena = v->arena};
  for (models &= MODEL_ALL; models; models &= models - 1) {
    if (text.count) text_add(&text, models & (models - 1) ? ", " : " or ");
    text_add(&text, grammar_name(KindExecutionModel, execution_models[floor_log2(models & -models)]));
  }
  return text_string(&text);
}

const Inst *val_mode(const EntryPoint *entry, uint32_t mode) {
  vec_each (const Inst *, inst, entry->function->modes)
    if ((*inst)->words[2] == mode) return *inst;
  return NULL;
}

static Function *callee_of(const Validator *v, const Function *caller, uint32_t call) {
  return val_function_of(v, val_def(v, v->calls.items[caller->first_call + call]->words[3]));
}

/* Lists the functions of a call tree that the current visit has not yet seen. */
static void visit_tree(Validator *v, const Function *root, Reach *reach) {
  reach->functions.count = 0;
  if (root->visit == v->visit) return;
  v->functions.items[root - v->functions.items].visit = v->visit;
  vec_push(v->arena, reach->functions, root);
  for (uint32_t i = 0; i < reach->functions.count; i++) {
    const Function *caller = reach->functions.items[i];
    for (uint32_t call = 0; call < caller->call_count; call++) {
      Function *callee = callee_of(v, caller, call);
      if (callee->visit == v->visit) continue;
      callee->visit = v->visit;
      vec_push(v->arena, reach->functions, callee);
    }
  }
}

static void spread_model(Validator *v, uint32_t model) {
  v->visit++;
  vec_each (const EntryPoint, entry, v->entry_points) {
    if (entry->model != model) continue;
    visit_tree(v, entry->function, &v->reach);
    vec_each (const Function *, reached, v->reach.functions)
      v->functions.items[*reached - v->functions.items].models |= model;
  }
}

void val_link_entry_points(Validator *v) {
  vec_each (EntryPoint, entry, v->entry_points) {
    Function *function = val_function_of(v, val_def(v, entry_function_id(entry)));
    function->is_entry_point = true;
    function->entry_models |= entry->model;
    entry->function = function;
    v->models |= entry->model;
    for (uint32_t i = 0; i < entry->interface_count; i++) {
      Global *global = val_global(v, entry->interface[i]);
      if (global) global->listed_models |= entry->model;
    }
  }
  for (uint32_t models = v->models; models; models &= models - 1) spread_model(v, models & -models);
  vec_each (Global, global, v->globals) global->visit = 0;
  vec_each (const Function, function, v->functions) {
    for (uint32_t i = 0; i < function->use_count; i++)
      v->globals.items[v->global_uses.items[function->first_use + i].global].models |= function->models;
    for (uint32_t call = 0; call < function->call_count; call++) callee_of(v, function, call)->is_called = true;
  }
}

const Reach *val_reach(Validator *v, const EntryPoint *entry) {
  Reach *reach = &v->reach;
  if (v->reach_root == entry->function) return reach;
  v->reach_root = entry->function;
  v->visit++;
  visit_tree(v, entry->function, reach);
  reach->globals.count = 0;
  vec_each (const Function *, function, reach->functions) {
    for (uint32_t i = 0; i < (*function)->use_count; i++) {
      GlobalUse use = v->global_uses.items[(*function)->first_use + i];
      if (v->globals.items[use.global].visit == v->visit) continue;
      v->globals.items[use.global].visit = v->visit;
      vec_push(v->arena, reach->globals, use);
    }
  }
  return reach;
}

typedef struct EntryAnswers {
  struct EntryAnswers *next;
  EntryTest *test;
  uint32_t models;
  const EntryPoint **by_function;
} EntryAnswers;

static const EntryPoint *find_entry(Validator *v, const Function *function, EntryTest *test, uint32_t models) {
  if (!function || !(function->models & models)) return NULL;
  EntryAnswers *answers = v->entry_answers;
  while (answers && (answers->test != test || answers->models != models)) answers = answers->next;
  if (!answers) {
    answers = arena_new(v->arena, EntryAnswers);
    *answers = (EntryAnswers){v->entry_answers, test, models,
                              arena_zeroed_array(v->arena, const EntryPoint *, v->functions.count)};
    v->entry_answers = answers;
    v->visit++;
    Reach tree = {0};
    vec_each (const EntryPoint, entry, v->entry_points) {
      if (!(entry->model & models) || (test && !test(v, entry))) continue;
      visit_tree(v, entry->function, &tree);
      vec_each (const Function *, reached, tree.functions) answers->by_function[*reached - v->functions.items] = entry;
    }
  }
  return answers->by_function[function - v->functions.items];
}

const EntryPoint *val_find_entry(Validator *v, const Function *function, EntryTest *test) {
  return find_entry(v, function, test, MODEL_ALL);
}

const EntryPoint *val_entry_of_model(Validator *v, const Function *function, uint32_t models) {
  return find_entry(v, function, NULL, models);
}

void val_fail_on_model(Validator *v, uint32_t models, const char *vuid, const char *what) {
  const EntryPoint *entry = val_entry_of_model(v, v->function, MODEL_ALL & ~models);
  val_fail(v, v->inst, vuid, "%s needs the %s execution model, but the %s entry point %s reaches it",
           what ? what : opcode_name(v->inst->opcode), val_model_names(v, models), val_model_names(v, entry->model),
           val_name(v, entry->function->inst->id));
}
