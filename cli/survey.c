/* For the commands that take many modules to make one thing. */
#include <stdlib.h>

#include "cli.h"

SpryLinkInput *read_all_modules(Report *report) {
  const Strings *paths = &report->invocation->inputs;
  SpryLinkInput *modules = must_have(calloc(paths->count + 1, sizeof *modules));
  for (size_t i = 0; i < paths->count; i++) {
    Module module;
    if (!read_module(report, paths->items[i], &module)) {
      free_all_modules(report->invocation, modules);
      return NULL;
    }
    modules[i] = (SpryLinkInput){module.words, module.word_count, paths->items[i]};
  }
  return modules;
}

void free_all_modules(const Invocation *invocation, SpryLinkInput *modules) {
  for (size_t i = 0; modules && i < invocation->inputs.count; i++) free((void *)modules[i].words);
  free(modules);
}

static bool survey_module(Report *report, ModuleTool *tool, SurveyStep *step, void *user) {
  Module module;
  if (read_module(report, report->path, &module)) {
    SpryResult *result;
    SpryStatus status =
        tool(report->invocation->context, report->invocation->options, module.words, module.word_count, &result);
    if (report_result(report, status, result)) step(user, report, result);
    spry_result_destroy(result);
    free(module.words);
  }
  return !report_finish(report);
}

bool survey_inputs(const Invocation *invocation, ModuleTool *tool, SurveyStep *step, void *user) {
  const Strings *inputs = &invocation->inputs;
  if (!inputs->count || (inputs->count == 1 && !is_folder(inputs->items[0])))
    return survey_module(&(Report){invocation, single_input(invocation)}, tool, step, user);
  Strings paths = {0};
  bool ok = list_modules(invocation, &paths);
  for (size_t i = 0; i < paths.count; i++)
    ok &= survey_module(&(Report){invocation, paths.items[i], .names_file = true}, tool, step, user);
  strings_free(&paths);
  return ok;
}

int finish_survey(const Invocation *invocation, Buffer *text, bool ok) {
  Report report = {invocation, invocation->output ? invocation->output : "-", .failed = !ok};
  if (ok || !invocation->output) write_file(&report, report.path, text->data, text->size);
  free(text->data);
  return report_finish(&report);
}
