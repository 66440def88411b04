/* Keeps one entry point of many, or renames one. */
#include "ir/operations.h"
#include "transform/edits/edits.h"

static const char *entry_point_name(const Ir *ir, Ref entry_point) {
  return ir_string(ir, entry_point, ENTRY_POINT_MODEL + 1);
}

static const char *qualified_name(Ir *ir, Ref entry_point) {
  return arena_printf(ir->scratch, "%s:%s", entry_point_name(ir, entry_point),
                      grammar_name(KindExecutionModel, entry_point_model(ir, entry_point)));
}

/* The name is NAME or NAME:MODEL; NULL stands for the only entry point. */
static Ref find_entry_point(Ir *ir, const char *name) {
  if (ir->imports[SET_CLSPV])
    job_fail(ir->job, SPRY_ERROR_REFUSED, "the entry points cannot change, since clspv's reflection describes them");
  Text all = {.arena = &ir->job->arena};
  Ref found = 0;
  uint32_t count = 0;
  ir_each (ir, entry_point, ir->entry_points) {
    const char *qualified = qualified_name(ir, entry_point);
    text_printf(&all, "%s%s", all.count ? ", " : "the module has ", qualified);
    if (name && strcmp(name, qualified) != 0 && strcmp(name, entry_point_name(ir, entry_point)) != 0) continue;
    found = entry_point;
    count++;
  }
  if (count == 1) return found;
  SpryMessage *message =
      name ? job_report(ir->job, SPRY_SEVERITY_ERROR, "%s entry point is named '%s'", count ? "more than one" : "no",
                        name)
           : job_report(ir->job, SPRY_SEVERITY_ERROR, "the module has %u entry points; say which one is meant", count);
  if (all.count) message->hint = text_string(&all);
  job_abandon(ir->job, SPRY_ERROR_ARGUMENT);
}

void keep_entry_point(Ir *ir, const char *value) {
  Ref kept = find_entry_point(ir, value);
  ir_each (ir, entry_point, ir->entry_points)
    if (entry_point != kept) ir_remove(ir, entry_point);
  ir_each (ir, mode, ir->modes)
    if (mode_function(ir, mode) != entry_point_function(ir, kept)) ir_remove(ir, mode);
  ir->float_controls_stamp = 0;
  prune_functions(ir);
  prune_variables(ir);
}

void rename_entry_point(Ir *ir, const char *value) {
  const char *colon = strrchr(value, ':'), *name = colon ? colon + 1 : value;
  if (!*name || strlen(name) > MAX_INSTRUCTION_WORDS)
    job_fail(ir->job, SPRY_ERROR_ARGUMENT, "--rename-entry-point takes NEW or OLD:NEW, not '%.80s'", value);
  Ref renamed = find_entry_point(ir, colon ? arena_printf(ir->scratch, "%.*s", (int)(colon - value), value) : NULL);
  uint32_t model = entry_point_model(ir, renamed);
  ir_each (ir, other, ir->entry_points)
    if (other != renamed && entry_point_model(ir, other) == model && !strcmp(entry_point_name(ir, other), name))
      job_fail(ir->job, SPRY_ERROR_ARGUMENT, "the module already has the entry point %s", qualified_name(ir, other));
  Words literals = {0};
  vec_push(ir->scratch, literals, model);
  words_append_string(ir->scratch, &literals, name, strlen(name));
  ir_rewrite(ir, renamed, OpEntryPoint, ir_args(ir, renamed), span_of(literals));
}
