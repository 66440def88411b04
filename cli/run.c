/* spry run. With none of the flags that become settings, it prints the outputs of every entry point by their places. */
#include "run.h"

#include <stdlib.h>
#include <string.h>

#include "system.h"

static SprySetting *run_settings;
static size_t run_setting_count;
static Strings run_strings;

static const char *kept_for_run(const char *text, size_t length) {
  strings_add(&run_strings, new_string("%.*s", (int)length, text));
  return run_strings.items[run_strings.count - 1];
}

static void push_setting(SprySetting setting) {
  run_settings = must_have(realloc(run_settings, (run_setting_count + 1) * sizeof setting));
  run_settings[run_setting_count++] = setting;
}

static bool has_setting(SprySettingKind kind) {
  for (size_t i = 0; i < run_setting_count; i++)
    if (run_settings[i].kind == kind) return true;
  return false;
}

/* The flag's option is the kind of the setting. */
static bool add_setting(Invocation *invocation, const Flag *flag, const char *value) {
  (void)invocation;
  SprySetting setting = {(SprySettingKind)flag->option};
  if (value && strchr(flag->value, '=')) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value) return fail("%s takes %s, not '%s'", flag->name, flag->value, value);
    const char *start = value + strspn(value, " \t"), *end = equals;
    while (end > start && (end[-1] == ' ' || end[-1] == '\t')) end--;
    setting.target = kept_for_run(start, (size_t)(end - start));
    value = equals + 1;
  }
  if (value) setting.text = kept_for_run(value, strlen(value));
  if (value && setting.kind == SPRY_SETTING_SAVE && names_png(value)) setting.kind = SPRY_SETTING_PICTURE;
  push_setting(setting);
  return true;
}

#define SETTING(kind) (SpryOption) SPRY_SETTING_##kind, add_setting

static const Flag flags[] = {
    {"--entry", "NAME", "Run this entry point, by NAME or as in Fragment:main.", SETTING(ENTRY_POINT)},
    {"--groups", "X[,Y[,Z]]", "Launch this many workgroups or rays; 1 by default.", SETTING(GROUPS)},
    {"--invocations", "COUNT", "Run this many vertices or primitives, or give a kernel this workgroup size.",
     SETTING(INVOCATIONS)},
    {"--draw", "WxH", "Run a fragment shader over a rectangle; -o FILE.png gets location 0.", SETTING(DRAW)},
    {"--subgroup-size", "SIZE", "From 1 to 64; 32 by default.", SETTING(SUBGROUP_SIZE)},
    {"--set", "TARGET=VALUES", "Give a variable, a part of one or a constant its values, as in light.color=1,0.5,0.",
     SETTING(VALUES)},
    {"--file", "TARGET=FILE", "Give a buffer, an image or an input the raw bytes of a file.", SETTING(MEMORY)},
    {"--length", "TARGET=COUNT", "Give a runtime array its length.", SETTING(LENGTH)},
    {"--image", "TARGET=FORM", "Give an image its format and size, as in rgba8,64x64,levels=all.", SETTING(IMAGE)},
    {"--sampler", "TARGET=FORM", "Give a sampler its filter and addressing, as in linear,clamp.", SETTING(SAMPLER)},
    {"--seed", "NUMBER", "Pick the inputs that no flag gives; 0 by default.", SPRY_OPTION_SEED},
    {"--expect", "TARGET=VALUES", "Exit with 1 unless a result has these values; _ stands for any.", SETTING(EXPECT)},
    {"--tolerance", "NUMBER", "For the floats of --expect; 1e-6 by default, and relative above 1.", SETTING(TOLERANCE)},
    {"--save", "TARGET=FILE", "Write a result as raw bytes, or to FILE.png as a picture.", SETTING(SAVE)},
    {"--show-inputs", NULL, "Print the inputs that the shader reads.", SETTING(SHOW_INPUTS)},
    {"--show-outputs", NULL, "Print the results by name; the default without --expect, --save or --trace.",
     SETTING(SHOW_OUTPUTS)},
    {"--check", NULL, "Report data races, accesses out of bounds, undefined values and divergence.", SETTING(CHECK)},
    {"--trace", "X[,Y[,Z]]", "Print the source lines of one invocation, and the variables that each changes.",
     SETTING(TRACE)},
    {"--max-steps", "COUNT", "Stop a workgroup after about this many instructions; 100000000 by default.",
     SETTING(MAX_STEPS)},
    {0},
};

/* The text of a setting of memory is the name of its file. */
static bool read_memory_files(Report *report) {
  for (SprySetting *setting = run_settings; setting < run_settings + run_setting_count; setting++) {
    Buffer contents;
    if (setting->kind != SPRY_SETTING_MEMORY) continue;
    if (!read_file(report, setting->text, &contents)) return false;
    setting->data = contents.data;
    setting->size = contents.size;
  }
  return true;
}

/* Returns where the text goes. A tolerance that stands last is meant for the expectations before it too. */
static const char *add_implied_settings(const Invocation *invocation) {
  const char *output = invocation->output ? invocation->output : "-";
  if (names_png(output)) {
    push_setting((SprySetting){SPRY_SETTING_PICTURE, "out:0", output});
    output = "-";
  }
  if (!has_setting(SPRY_SETTING_EXPECT) && !has_setting(SPRY_SETTING_SAVE) && !has_setting(SPRY_SETTING_PICTURE) &&
      !has_setting(SPRY_SETTING_TRACE))
    push_setting((SprySetting){SPRY_SETTING_SHOW_OUTPUTS});
  size_t at = 0;
  while (at < run_setting_count && run_settings[at].kind != SPRY_SETTING_TOLERANCE) at++;
  if (at < run_setting_count) {
    SprySetting first = run_settings[at];
    memmove(run_settings + 1, run_settings, at * sizeof first);
    run_settings[0] = first;
  }
  return output;
}

static void dispatch(Report *report, const Module *module) {
  const Invocation *invocation = report->invocation;
  const char *output = add_implied_settings(invocation);
  bool is_standard = !strcmp(output, "-");
  RunPrinter printer = {invocation->json_output, is_standard, is_terminal(stderr)};
  SpryResult *result;
  SpryStatus status = spry_dispatch(invocation->context, invocation->options, module->words, module->word_count,
                                    run_settings, run_setting_count, print_run_event, &printer, &result);
  finish_run_text(&printer, status == SPRY_OK);
  fflush(stdout);
  /* A message about the run has a place in the source, or none. */
  report->spans_files = true;
  bool ok = report_result(report, status, result);
  if (is_standard ? printer.text.size : ok)
    ok = write_file(report, output, printer.text.size ? printer.text.data : "", printer.text.size) && ok;
  for (size_t i = 0; ok && i < printer.file_count; i++)
    ok = write_file(report, printer.files[i].path, printer.files[i].bytes.data, printer.files[i].bytes.size);
  spry_result_destroy(result);
  free_run_printer(&printer);
}

static int run(Invocation *invocation) {
  Report report = {invocation, single_input(invocation)};
  Module module = {0};
  if (!report.path) return EXIT_FAILURE;
  if (!run_setting_count && !invocation->json_output)
    process_module(&report, spry_run, invocation->output ? invocation->output : "-");
  else if (read_module(&report, report.path, &module) && read_memory_files(&report))
    dispatch(&report, &module);
  for (size_t i = 0; i < run_setting_count; i++) free(run_settings[i].data);
  free(run_settings);
  free(module.words);
  strings_free(&run_strings);
  return report_finish(&report);
}

const Command run_entry_command = {
    .name = "run",
    .summary = "run, test or debug a shader, with no GPU",
    .usage = "[options] [FILE]",
    .details =
        "What no flag gives comes from the seed. A TARGET is a name such as light.color or data[3], or a binding:\n"
        "SET:BINDING, push, in:LOCATION, out:LOCATION or spec:ID. With @N it is that invocation's alone.\n"
        "With no flag of the run but --seed, it runs every entry point, and prints outputs by location and offset.\n"
        "Reads standard input if FILE is - or absent. Writes to standard output, unless -o says otherwise.",
    .flags = {flags, output_flags, output_format_flags, target_flags, validator_flags},
    .run = run,
};
