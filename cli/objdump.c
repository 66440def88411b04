#include <stdlib.h>
#include <string.h>

#include "cli.h"

static struct {
  bool source, entry_point, command, list, force;
  char *folder;
} wanted;

typedef struct Dump {
  Buffer output;
  Strings paths, contents; /* in step: the files to write */
} Dump;

static bool set_wanted(Invocation *invocation, const Flag *flag, const char *value) {
  (void)invocation;
  if (value) {
    free(wanted.folder);
    wanted.folder = strcmp(value, "-") != 0 ? new_string("%s", value) : NULL;
    return *value || fail("--outdir needs the name of a folder");
  }
  wanted.source |= !strcmp(flag->name, "--source");
  wanted.entry_point |= !strcmp(flag->name, "--entrypoint");
  wanted.command |= !strcmp(flag->name, "--compiler-cmd");
  wanted.list |= !strcmp(flag->name, "--list");
  wanted.force |= !strcmp(flag->name, "--force") || !strcmp(flag->name, "-f");
  return true;
}

static void append_line(Buffer *buffer, const char *text, const char *ending) {
  append_name(buffer, text);
  buffer_printf(buffer, "%s\n", ending);
}

static void add_source(Dump *dump, const SpryEmbedded *source) {
  if (wanted.list) {
    append_line(&dump->output, source->name, "");
  } else if (!wanted.folder) {
    append_line(&dump->output, source->name, ":");
    buffer_printf(&dump->output, "%s\n\n", source->text);
  } else if (!*source->text) {
    append_line(&dump->output, source->name, ": skipped, since the module does not hold its text");
  } else {
    strings_add(&dump->paths,
                new_string("%s%s%s", wanted.folder, *base_name(wanted.folder) ? "/" : "", source->file_name));
    strings_add(&dump->contents, new_string("%s", source->text));
    buffer_printf(&dump->output, "Exporting \"%s\"\n", dump->paths.items[dump->paths.count - 1]);
  }
}

static int visit(void *user, const SpryEmbedded *item) {
  Dump *dump = user;
  if (item->kind == SPRY_EMBEDDED_SOURCE && wanted.source) add_source(dump, item);
  if (item->kind == SPRY_EMBEDDED_ENTRY_POINT && wanted.entry_point) append_line(&dump->output, item->name, "");
  if (item->kind == SPRY_EMBEDDED_COMMAND && wanted.command) append_line(&dump->output, item->text, "");
  return 0;
}

static bool write_dump(Report *report, const Dump *dump) {
  for (size_t i = 0; i < dump->paths.count; i++) {
    const char *path = dump->paths.items[i];
    PathKind kind = path_kind(path);
    if (kind == PATH_ABSENT) continue;
    /* A link could lead out of the folder. */
    if (kind != PATH_FILE) return report_error(report, "'%s' exists, and is not a regular file", path);
    if (!wanted.force) return report_error(report, "'%s' exists; --force overwrites it", path);
  }
  for (size_t i = 0; i < dump->paths.count; i++) {
    const char *path = dump->paths.items[i], *text = dump->contents.items[i];
    if (!make_parent_folders(report, path) || !write_file(report, path, text, strlen(text))) return false;
  }
  return write_file(report, "-", dump->output.data, dump->output.size);
}

static int run(Invocation *invocation) {
  Report report = {invocation, single_input(invocation)};
  if (!report.path) return EXIT_FAILURE;
  Module module;
  if (!wanted.source && !wanted.entry_point && !wanted.command) {
    report_error(&report, "say what to show: --source, --entrypoint or --compiler-cmd");
  } else if (read_module(&report, report.path, &module)) {
    Dump dump = {0};
    SpryResult *result;
    SpryStatus status = spry_extract(invocation->context, module.words, module.word_count, visit, &dump, &result);
    if (report_result(&report, status, result)) write_dump(&report, &dump);
    spry_result_destroy(result);
    strings_free(&dump.paths);
    strings_free(&dump.contents);
    free(dump.output.data);
    free(module.words);
  }
  free(wanted.folder);
  return report_finish(&report);
}

static const Flag flags[] = {
    {"--source", NULL, "Show the source files that the debug information holds.", .action = set_wanted},
    {"--entrypoint", NULL, "Show the names of the entry points.", .action = set_wanted},
    {"--compiler-cmd", NULL, "Show the compiler's options, as far as it recorded them.", .action = set_wanted},
    {"--list", NULL, "With --source, show only the files' names.", .action = set_wanted},
    {"--outdir", "FOLDER", "With --source, write the files there; - is standard output.", .action = set_wanted},
    {"--force", NULL, "Overwrite files that exist.", .action = set_wanted},
    {"-f", NULL, "The same as --force.", .action = set_wanted},
    {0},
};

const Command objdump_command = {
    .name = "objdump",
    .summary = "extract a module's source files, entry points or compiler options",
    .usage = "[options] [FILE]",
    .details = "Reads standard input if FILE is - or absent.",
    .flags = {flags},
    .run = run,
};
