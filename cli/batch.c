/* Runs a tool on one file or on many. Reports come out in the order of the files, however many threads there are. */
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "cli.h"

#ifdef _WIN32
#define lstat stat
#endif

/* Listing is the part that threads cannot share, so it saves a system call for each file where it can. */
#ifdef DT_REG
#define is_known_regular(entry) ((entry)->d_type == DT_REG)
#else
#define is_known_regular(entry) false
#endif

enum { MOST_THREADS = 256 };

typedef struct Task {
  Report report;
  bool finished;
} Task;

typedef struct Batch {
  const Invocation *invocation;
  ModuleTool *tool;
  Strings inputs, outputs; /* in step; no outputs without -o */
  bool unreadable_folder;
  Task *tasks;
  pthread_mutex_t lock; /* guards what follows, and the tasks' finished flags */
  size_t started, printed, failures;
  bool shows_progress;
  time_t progress_time;
} Batch;

static bool process(Report *report, ModuleTool *tool, const char *output, bool make_folders) {
  Module module;
  if (!read_module(report, report->path, &module)) return false;
  SpryResult *result;
  SpryStatus status =
      tool(report->invocation->context, report->invocation->options, module.words, module.word_count, &result);
  bool ok = report_result(report, status, result);
  if (ok && output) ok = (!make_folders || make_parent_folders(report, output)) && write_result(report, output, result);
  spry_result_destroy(result);
  free(module.words);
  return ok;
}

bool process_module(Report *report, ModuleTool *tool, const char *output) {
  return process(report, tool, output, false);
}

static char *join_path(const char *folder, const char *name) {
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

static bool is_same_file(const char *path, const struct stat *other) {
  struct stat status;
  return path && !stat(path, &status) && status.st_ino && status.st_ino == other->st_ino &&
         status.st_dev == other->st_dev;
}

/* Adds the modules under a folder, but not those behind a link to a folder nor those in the output folder. */
static void find_modules(Batch *batch, const char *root) {
  Strings folders = {0};
  strings_add(&folders, new_string("%s", root));
  for (size_t i = 0; i < folders.count; i++) {
    DIR *folder = opendir(folders.items[i]);
    if (!folder) {
      fail("cannot read the folder '%s': %s", folders.items[i], strerror(errno));
      batch->unreadable_folder = true;
      continue;
    }
    for (struct dirent *entry; (entry = readdir(folder));) {
      if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
      char *path = join_path(folders.items[i], entry->d_name);
      struct stat status;
      bool regular = is_known_regular(entry);
      if (!regular && !lstat(path, &status) && S_ISDIR(status.st_mode) &&
          !is_same_file(batch->invocation->output, &status)) {
        strings_add(&folders, path);
      } else if (has_module_suffix(path) && (regular || stat(path, &status) || S_ISREG(status.st_mode))) {
        strings_add(&batch->inputs, path);
      } else {
        free(path);
      }
    }
    closedir(folder);
  }
  strings_free(&folders);
}

/* A file's output takes its name; the outputs of a folder's files take their paths within it. */
static void add_input(Batch *batch, const char *path) {
  size_t first = batch->inputs.count, name_at = (size_t)(base_name(path) - path);
  if (is_folder(path)) {
    find_modules(batch, path);
    if (batch->inputs.count) sort_strings(batch->inputs.items + first, batch->inputs.count - first);
    name_at = strlen(path) + (path[name_at] != '\0');
  } else {
    strings_add(&batch->inputs, new_string("%s", path));
  }
  for (size_t i = first; batch->invocation->output && i < batch->inputs.count; i++) {
    strings_add(&batch->outputs, join_path(batch->invocation->output, batch->inputs.items[i] + name_at));
  }
}

static bool outputs_differ(const Strings *outputs) {
  if (!outputs->count) return true;
  char **sorted = must_have(malloc(outputs->count * sizeof *sorted));
  sort_strings(memcpy(sorted, outputs->items, outputs->count * sizeof *sorted), outputs->count);
  bool ok = true;
  for (size_t i = 1; ok && i < outputs->count; i++) {
    if (!strcmp(sorted[i - 1], sorted[i])) ok = fail("two inputs would be written to '%s'", sorted[i]);
  }
  free(sorted);
  return ok;
}

static void clear_progress(const Batch *batch) {
  if (batch->shows_progress) fputs("\r\033[K", stderr);
}

static void print_finished(Batch *batch) {
  for (; batch->printed < batch->inputs.count && batch->tasks[batch->printed].finished; batch->printed++) {
    Report *report = &batch->tasks[batch->printed].report;
    if (report->text.size || batch->invocation->json) {
      clear_progress(batch);
      batch->progress_time = 0;
    }
    batch->failures += report_finish(report) != 0;
  }
  if (batch->shows_progress && batch->progress_time != time(NULL)) {
    batch->progress_time = time(NULL);
    fprintf(stderr, "\r%zu of %zu files", batch->printed, batch->inputs.count);
  }
}

static void *work(void *argument) {
  Batch *batch = argument;
  pthread_mutex_lock(&batch->lock);
  while (batch->started < batch->inputs.count) {
    size_t number = batch->started++;
    pthread_mutex_unlock(&batch->lock);
    Task *task = &batch->tasks[number];
    task->report = (Report){batch->invocation, batch->inputs.items[number], .names_file = true};
    process(&task->report, batch->tool, batch->outputs.count ? batch->outputs.items[number] : NULL, true);
    pthread_mutex_lock(&batch->lock);
    task->finished = true;
    print_finished(batch);
  }
  pthread_mutex_unlock(&batch->lock);
  return NULL;
}

/* This thread works too, so the batch is done even if no other can be started. */
static void run_tasks(Batch *batch) {
  pthread_t helpers[MOST_THREADS - 1];
  size_t count = 0;
  batch->tasks = must_have(calloc(batch->inputs.count + 1, sizeof(Task)));
  pthread_mutex_init(&batch->lock, NULL);
  while (count < COUNT_OF(helpers) && count + 1 < batch->invocation->threads && count + 1 < batch->inputs.count &&
         !pthread_create(&helpers[count], NULL, work, batch)) {
    count++;
  }
  work(batch);
  while (count) pthread_join(helpers[--count], NULL);
  pthread_mutex_destroy(&batch->lock);
  free(batch->tasks);
  clear_progress(batch);
}

static bool process_many(const Invocation *invocation, ModuleTool *tool, const char *success) {
  const char *output = invocation->output;
  if (output && !strcmp(output, "-")) return fail("with many inputs, -o names a folder, not standard output");
  Batch batch = {invocation, tool, .shows_progress = !invocation->as_peer && is_terminal(stderr)};
  for (size_t i = 0; i < invocation->inputs.count; i++) add_input(&batch, invocation->inputs.items[i]);
  size_t count = batch.inputs.count;
  bool ok = outputs_differ(&batch.outputs);
  if (!count && !invocation->as_peer) ok = fail("there is no .spv file in '%s'", invocation->inputs.items[0]);
  if (ok) run_tasks(&batch);
  if (ok && !invocation->as_peer && !invocation->json) {
    fprintf(stderr, "%zu file%s: %zu %s, %zu failed\n", count, count == 1 ? "" : "s", count - batch.failures, success,
            batch.failures);
  }
  strings_free(&batch.inputs);
  strings_free(&batch.outputs);
  return ok && !batch.failures && !batch.unreadable_folder;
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
