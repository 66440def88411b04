/* Runs a tool on one file or on many. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"

typedef struct Batch {
  const Invocation *invocation;
  ModuleTool *tool;
  Strings inputs, outputs; /* in step; no outputs without -o */

} Batch;

bool write_batch_result(Report *report, const char *path, const SpryResult *result) {
  size_t size;
  const void *bytes = result_bytes(result, &size);
  return make_parent_folders(report, path) && update_file(report, path, bytes, size);
}

static bool process(Report *report, ModuleTool *tool, const char *output, bool in_batch) {
  Module module;
  if (!read_module(report, report->path, &module)) return false;
  SpryResult *result;
  SpryStatus status =
      tool(report->invocation->context, report->invocation->options, module.words, module.word_count, &result);
  bool ok = report_result(report, status, result);
  if (ok && output) ok = (in_batch ? write_batch_result : write_result)(report, output, result);
  spry_result_destroy(result);
  free(module.words);
  return ok;
}

bool process_module(Report *report, ModuleTool *tool, const char *output) {
  return process(report, tool, output, false);
}

char *join_path(const char *folder, const char *name) {
  Buffer path = {0};
  size_t folder_length = strlen(folder), name_length = strlen(name);
  buffer_reserve(&path, folder_length + 1 + name_length);
  buffer_append(&path, folder, folder_length);
  buffer_append(&path, "/", *base_name(folder) != '\0');
  buffer_append(&path, name, name_length);
  return path.data;
}

static int compare_strings(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

static void sort_strings(char **strings, size_t count) {
  if (count) qsort(strings, count, sizeof *strings, compare_strings);
}

static bool has_module_suffix(const char *name) {
  const char *dot = strrchr(name, '.');
  return dot && !strcmp(dot, ".spv");
}

typedef struct Search {
  const char *output, *folder;
  Strings folders, *modules;
} Search;

/* Neither a link to a folder nor the output folder is entered. */
static void note_entry(void *user, const char *name, PathKind kind) {
  Search *search = user;
  char *path = join_path(search->folder, name);
  if (kind == PATH_FOLDER && !(search->output && is_same_folder(search->output, path))) {
    strings_add(&search->folders, path);
    return;
  }
  if (kind == PATH_OTHER) kind = path_kind_through_links(path);
  if (has_module_suffix(name) && (kind == PATH_FILE || kind == PATH_ABSENT)) { /* a broken link is then reported */
    strings_add(search->modules, path);
  } else {
    free(path);
  }
}

/* Adds the file, or the modules under the folder in order. Returns false after printing an error. */
static bool add_modules(const char *path, const char *output, Strings *modules) {
  Search search = {.output = output, .modules = modules};
  size_t first = modules->count;
  bool ok = true;
  strings_add(is_folder(path) ? &search.folders : modules, new_string("%s", path));
  for (size_t i = 0; i < search.folders.count; i++) {
    search.folder = search.folders.items[i];
    int error = list_folder(search.folder, note_entry, &search);
    if (error) ok = fail("cannot read the folder '%s': %s", search.folder, strerror(error));
  }
  strings_free(&search.folders);
  if (modules->count) sort_strings(modules->items + first, modules->count - first);
  return ok;
}

bool list_modules(const Invocation *invocation, Strings *paths) {
  bool ok = true;
  for (size_t i = 0; i < invocation->inputs.count; i++)
    ok &= add_modules(invocation->inputs.items[i], invocation->output, paths);
  return ok;
}

/* A file's output takes its name; the outputs of a folder's files take their paths within it. */
static bool add_input(Batch *batch, const char *path) {
  const char *output = batch->invocation->output;
  size_t first = batch->inputs.count, name_at = (size_t)(base_name(path) - path);
  if (is_folder(path)) name_at = strlen(path) + (path[name_at] != '\0');
  bool ok = add_modules(path, output, &batch->inputs);
  for (size_t i = first; output && i < batch->inputs.count; i++)
    strings_add(&batch->outputs, join_path(output, batch->inputs.items[i] + name_at));
  return ok;
}

bool outputs_differ(const Strings *outputs, const char *sources) {
  if (!outputs->count) return true;
  char **sorted = must_have(malloc(outputs->count * sizeof *sorted));
  sort_strings(memcpy(sorted, outputs->items, outputs->count * sizeof *sorted), outputs->count);
  bool ok = true;
  for (size_t i = 1; ok && i < outputs->count; i++) {
    if (!strcmp(sorted[i - 1], sorted[i])) ok = fail("two %s would be written to '%s'", sources, sorted[i]);
  }
  free(sorted);
  return ok;
}

static void process_in_batch(Report *report, size_t number, const void *argument) {
  const Batch *batch = argument;
  process(report, batch->tool, batch->outputs.count ? batch->outputs.items[number] : NULL, true);
}

static bool process_many(const Invocation *invocation, ModuleTool *tool, const char *success) {
  const char *output = invocation->output;
  if (output && !strcmp(output, "-")) return fail("with many inputs, -o names a folder, not standard output");
  Batch batch = {invocation, tool};
  bool listed_all = true;
  for (size_t i = 0; i < invocation->inputs.count; i++) listed_all &= add_input(&batch, invocation->inputs.items[i]);
  bool ok = outputs_differ(&batch.outputs, "inputs");
  if (!batch.inputs.count && !invocation->as_peer)
    ok = fail("there is no .spv file in '%s'", invocation->inputs.items[0]);
  ok = ok && run_tasks(&(Tasks){invocation, &batch.inputs, "file", success, process_in_batch, &batch});
  strings_free(&batch.inputs);
  strings_free(&batch.outputs);
  return ok && listed_all;
}

int process_inputs(const Invocation *invocation, ModuleTool *tool, const char *success) {
  const char *output = invocation->output;
  bool into_folder = output && !invocation->as_peer && (!*base_name(output) || is_folder(output));
  if (invocation->inputs.count <= 1 || invocation->as_peer) {
    Report report = {invocation, single_input(invocation)};
    if (!report.path) return EXIT_FAILURE;
    if (!strcmp(report.path, "-") || !(into_folder || is_folder(report.path))) {
      process_module(&report, tool, output);
      return report_finish(&report);
    }
  }
  return process_many(invocation, tool, success) ? 0 : EXIT_FAILURE;
}
