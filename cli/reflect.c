#include <stdlib.h>

#include "reflection.h"

typedef struct Reflecting {
  const Invocation *invocation;
  Buffer text;
} Reflecting;

static void add_reflection(void *user, const Report *report, const SpryResult *result) {
  Reflecting *reflecting = user;
  Buffer *text = &reflecting->text;
  if (reflecting->invocation->json_output) {
    append_reflection_json(text, spry_result_reflection(result), report->names_file ? report->path : NULL);
    return;
  }
  if (report->names_file) {
    buffer_printf(text, "%s", text->size ? "\n" : "");
    append_name(text, report->path);
    buffer_printf(text, ": ");
  }
  append_reflection_tables(text, spry_result_reflection(result));
}

static int run(Invocation *invocation) {
  Reflecting reflecting = {invocation};
  bool ok = survey_inputs(invocation, spry_reflect, add_reflection, &reflecting);
  return finish_survey(invocation, &reflecting.text, ok);
}

const Command reflect_command = {
    .name = "reflect",
    .summary = "show descriptors, inputs, outputs and all else that a pipeline needs",
    .usage = "[options] [FILE or FOLDER]...",
    .details =
        "Reads standard input if FILE is - or absent. A folder stands for every .spv file under it.\n"
        "Writes to standard output, unless -o says otherwise. The module is not validated.",
    .flags = {output_flags, output_format_flags},
    .run = run,
};
