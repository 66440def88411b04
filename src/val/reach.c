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

typedef Vec(Function *) FunctionList;

/* Marks a function as seen by the current visit, and lists it if it is new. */
static void visit_function(Validator *v, Function *function, FunctionList *list) {
  if (function->visit == v->visit) return;
  function->visit = v->visit;
  vec_push(v->arena, *list, function);
}

static void visit_callees(Validator *v, const Function *caller, FunctionList *list) {
  for (uint32_t call = 0; call < caller->call_count; call++) visit_function(v, callee_of(v, caller, call), list);
}

static void start_tree(Validator *v, const EntryPoint *entry, FunctionList *tree) {
  tree->count = 0;
  visit_function(v, &v->functions.items[entry->function - v->functions.items], tree);
}

/* Lists the functions of a call tree that the current visit has not yet seen. */
static void visit_tree(Validator *v, const EntryPoint *entry, FunctionList *tree) {
  start_tree(v, entry, tree);
  for (uint32_t i = 0; i < tree->count; i++) visit_callees(v, tree->items[i], tree);
}

static void spread_model(Validator *v, uint32_t model, FunctionList *tree) {
  v->visit++;
  vec_each (const EntryPoint, entry, v->entry_points) {
    if (entry->model != model) continue;
    visit_tree(v, entry, tree);
    vec_each (Function *, reached, *tree) (*reached)->models |= model;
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
  FunctionList tree = {0};
  val_start_vec(v, tree, MIN(v->functions.count, 8));
  for (uint32_t models = v->models; models; models &= models - 1) spread_model(v, models & -models, &tree);
  vec_each (const Function, function, v->functions) {
    for (uint32_t i = 0; i < function->use_count; i++)
      v->globals.items[v->global_uses.items[function->first_use + i].global].models |= function->models;
    for (uint32_t call = 0; call < function->call_count; call++) callee_of(v, function, call)->is_called = true;
  }
}

/* ---- The variables of a call tree ----
 * A walk for each entry point would cost their number times the size of the tree that they share. So where there are
 * many, each function first gets a summary, callees before callers: the variables of its own whole tree. A walk stops
 * at a summary. Summaries can be quadratic in their turn, so they are made only while a budget lasts. */

enum { FEW_ENTRY_POINTS = 4, SUMMARY_STEPS_PER_WORD = 8 };

typedef struct Reach {
  const Words **summaries; /* by function; NULL where there is none */
  const Function *root;
  FunctionList tree;
  Words globals; /* those whose mark is that of the current visit */
} Reach;

static bool concerns_interface(const Validator *v, const Global *global) {
  return v->version >= 0x14 || global->storage == StorageClassInput || global->storage == StorageClassOutput ||
         (global->storage == StorageClassPushConstant && val_limits_push_constants(v));
}

/* A variable may be initialized with the address of an earlier one, which is then used too. */
static inline void add_reached(Validator *v, uint32_t number) {
  Global *global = &v->globals.items[number];
  while (global && global->visit != v->visit && concerns_interface(v, global)) {
    global->visit = v->visit;
    vec_push(v->arena, v->reach->globals, (uint32_t)(global - v->globals.items));
    const Inst *variable = global->inst;
    uint32_t initializer_at = variable->opcode == OpVariable ? 4 : 5;
    global = variable->word_count > initializer_at ? val_global(v, variable->words[initializer_at]) : NULL;
  }
}

static void add_own_uses(Validator *v, const Function *function) {
  for (uint32_t i = 0; i < function->use_count; i++)
    add_reached(v, v->global_uses.items[function->first_use + i].global);
}

/* Returns the steps that it took. */
static uint32_t add_summary(Validator *v, const Words *summary) {
  vec_each (const uint32_t, number, *summary) add_reached(v, *number);
  return summary->count;
}

static void forget_reached(Validator *v) {
  v->visit++;
  v->reach->globals.count = 0;
}

/* It leaves out what recursion reaches. */
static FunctionList callers_first(Validator *v) {
  uint32_t *callers = arena_zeroed_array(v->arena, uint32_t, v->functions.count);
  FunctionList order = {0};
  vec_each (const Function, caller, v->functions)
    for (uint32_t call = 0; call < caller->call_count; call++)
      callers[callee_of(v, caller, call) - v->functions.items]++;
  vec_each (Function, function, v->functions)
    if (!function->is_called) vec_push(v->arena, order, function);
  for (uint32_t i = 0; i < order.count; i++) {
    for (uint32_t call = 0; call < order.items[i]->call_count; call++) {
      Function *callee = callee_of(v, order.items[i], call);
      if (!--callers[callee - v->functions.items]) vec_push(v->arena, order, callee);
    }
  }
  return order;
}

static const Words *callee_summary(const Validator *v, const Function *caller, uint32_t call) {
  return v->reach->summaries[callee_of(v, caller, call) - v->functions.items];
}

/* NULL if a callee has no summary. */
static const Words *largest_callee_summary(const Validator *v, const Function *function) {
  static const Words empty = {0};
  const Words *largest = &empty;
  for (uint32_t call = 0; call < function->call_count; call++) {
    const Words *summary = callee_summary(v, function, call);
    if (!summary) return NULL;
    if (summary->count > largest->count) largest = summary;
  }
  return largest;
}

/* A function that adds nothing to a callee's summary shares it, and pays nothing if that one is still marked. */
static void summarize_functions(Validator *v) {
  Reach *reach = v->reach;
  reach->summaries = arena_zeroed_array(v->arena, const Words *, v->functions.count);
  FunctionList order = callers_first(v);
  const Words *marked = NULL;
  int64_t budget = (int64_t)v->index.word_count * SUMMARY_STEPS_PER_WORD;
  while (order.count) {
    const Function *function = vec_pop(order);
    const Words *base = function->models ? largest_callee_summary(v, function) : NULL;
    if (!base) continue;
    if (base != marked) {
      forget_reached(v);
      budget -= add_summary(v, base);
    }
    for (uint32_t call = 0; call < function->call_count && budget >= 0; call++)
      if (callee_summary(v, function, call) != base) budget -= add_summary(v, callee_summary(v, function, call));
    if (budget < 0) return;
    add_own_uses(v, function);
    marked = base;
    if (reach->globals.count != base->count) {
      Words *larger = arena_new(v->arena, Words);
      words_append(v->arena, larger, reach->globals.items, reach->globals.count);
      budget -= (int64_t)larger->count * SUMMARY_STEPS_PER_WORD;
      marked = larger;
    }
    reach->summaries[function - v->functions.items] = marked;
  }
}

const Words *val_reached_globals(Validator *v, const EntryPoint *entry) {
  if (!v->reach) {
    v->reach = arena_new(v->arena, Reach);
    val_start_vec(v, v->reach->tree, MIN(v->functions.count, 8));
    val_start_vec(v, v->reach->globals, v->globals.count);
    if (v->entry_points.count > FEW_ENTRY_POINTS) summarize_functions(v);
  }
  Reach *reach = v->reach;
  if (reach->root == entry->function) return &reach->globals;
  reach->root = entry->function;
  forget_reached(v);
  start_tree(v, entry, &reach->tree);
  for (uint32_t i = 0; i < reach->tree.count; i++) {
    const Function *function = reach->tree.items[i];
    const Words *summary = reach->summaries ? reach->summaries[function - v->functions.items] : NULL;
    if (summary) {
      add_summary(v, summary);
    } else {
      add_own_uses(v, function);
      visit_callees(v, function, &reach->tree);
    }
  }
  return &reach->globals;
}

/* ---- The entry points of a function ---- */

const EntryPoint **val_first_entries(Validator *v, const EntryPoint *const *entries, uint32_t count) {
  const EntryPoint **by_function = arena_zeroed_array(v->arena, const EntryPoint *, v->functions.count);
  FunctionList tree = {0};
  v->visit++;
  for (uint32_t i = 0; i < count; i++) {
    visit_tree(v, entries[i], &tree);
    vec_each (Function *, reached, tree) by_function[*reached - v->functions.items] = entries[i];
  }
  return by_function;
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
    Vec(const EntryPoint *) entries = {0};
    vec_each (const EntryPoint, entry, v->entry_points)
      if (entry->model & models && (!test || test(v, entry))) vec_push(v->arena, entries, entry);
    answers = arena_new(v->arena, EntryAnswers);
    *answers = (EntryAnswers){v->entry_answers, test, models, val_first_entries(v, entries.items, entries.count)};
    v->entry_answers = answers;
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
  val_fail(val_about(v, SPRY_TOPIC_ID), v->inst, vuid,
           "%s needs the %s execution model, but the %s entry point %s reaches it",
           what ? what : opcode_name(v->inst->opcode), val_model_names(v, models), val_model_names(v, entry->model),
           val_name(v, entry->function->inst->id));
}
