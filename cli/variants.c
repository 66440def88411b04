/* spry specialize --variants: one module, and a file with a name and values on each line. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

typedef struct Variants {
  Strings names, settings, outputs; /* in step */
  SpryPrepared *prepared;
} Variants;

static const char line_blanks[] = " \t\v\f";

/* It must mean the same file, inside the output folder, on every platform. */
static bool is_plain_file_name(const char *name) {
  for (const char *at = name; *at; at++)
    if ((unsigned char)*at < ' ' || strchr("/\\:*?\"<>|=\x7F", *at)) return false;
  return *name != '.';
}

static bool add_variant(Report *report, Variants *variants, char *line, size_t number) {
  line[strcspn(line, "#")] = '\0';
  char *name = line + strspn(line, line_blanks), *settings = name + strcspn(name, line_blanks);
  if (!*name) return true;
  if (*settings) *settings++ = '\0';
  if (!is_plain_file_name(name))
    return report_error(report, "%s:%zu: a line starts with the variant's name, and '%s' is no plain file name",
                        report->path, number, name);
  const char *dot = strrchr(name, '.');
  char *file = new_string("%s%s", name, dot && !strcmp(dot, ".spv") ? "" : ".spv");
  strings_add(&variants->names, new_string("%s", name));
  strings_add(&variants->settings, new_string("%s", settings + strspn(settings, line_blanks)));
  strings_add(&variants->outputs, join_path(report->invocation->output, file));
  free(file);
  return true;
}

static bool read_variants(const Invocation *invocation, const char *path, Variants *variants) {
  Report report = {invocation, path};
  Buffer text = {0};
  char *line = read_text_file(&report, path, &text);
  for (size_t number = 1; line && *line; number++) {
    char *end = line + strcspn(line, "\r\n"), *next = end + (*end != '\0') + !strncmp(end, "\r\n", 2);
    *end = '\0';
    line = add_variant(&report, variants, line, number) ? next : NULL;
  }
  if (line && !variants->names.count) report_error(&report, "'%s' lists no variant", path);
  free(text.data);
  return !report_finish(&report) && outputs_differ(&variants->outputs, "variants");
}

/* A variant's own values then go over these. Preparing validates the result. */
static SpryStatus set_defaults(const SpryContext *context, const Strings *flags, const Module *module,
                               SpryResult **result) {
  SpryOptions *options = must_have(spry_options_create(context));
  SpryStatus status = spry_options_set(options, SPRY_OPTION_SKIP_VALIDATION, 1);
  for (size_t i = 0; !status && i < flags->count; i++) status = spry_options_add_pass(options, flags->items[i]);
  if (!status) status = spry_optimize(context, options, module->words, module->word_count, result);
  spry_options_destroy(options);
  return status;
}

static bool prepare_input(const Invocation *invocation, const Strings *default_flags, SpryPrepared **prepared) {
  Report report = {invocation, single_input(invocation)};
  if (!report.path) return false;
  Module module = {0};
  SpryResult *with_defaults = NULL, *result = NULL;
  if (read_module(&report, report.path, &module)) {
    SpryStatus status = set_defaults(invocation->context, default_flags, &module, &with_defaults);
    size_t count;
    const uint32_t *words = spry_result_words(with_defaults, &count);
    if (report_result(&report, status, with_defaults)) {
      status = spry_prepare(invocation->context, invocation->options, words, count, prepared, &result);
      report_result(&report, status, result);
    }
  }
  spry_result_destroy(with_defaults);
  spry_result_destroy(result);
  free(module.words);
  return !report_finish(&report);
}

static void make_one_variant(Report *report, size_t number, const void *argument) {
  const Variants *variants = argument;
  SpryResult *result;
  SpryStatus status = spry_specialize_prepared_by_name(variants->prepared, variants->settings.items[number], &result);
  if (report_result(report, status, result)) write_batch_result(report, variants->outputs.items[number], result);
  spry_result_destroy(result);
}

int make_variants(const Invocation *invocation, const char *list, const Strings *default_flags) {
  Variants variants = {0};
  bool ok = strcmp(invocation->output, "-") != 0 || fail("with --variants, -o names a folder, not standard output");
  ok = ok && read_variants(invocation, list, &variants) && prepare_input(invocation, default_flags, &variants.prepared);
  ok = ok && run_tasks(&(Tasks){invocation, &variants.names, "variant", "specialized", make_one_variant, &variants});
  spry_prepared_destroy(variants.prepared);
  strings_free(&variants.names);
  strings_free(&variants.settings);
  strings_free(&variants.outputs);
  return ok ? 0 : EXIT_FAILURE;
}
