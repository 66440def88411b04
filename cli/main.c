/* Picks the command, by the first argument or by the name that the program was started under. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

extern const Command as_command;
extern const Command dis_command;
extern const Command val_command;
extern const Command opt_command;
extern const Command legalize_command;
extern const Command specialize_command;
extern const Command pipeline_command;
extern const Command reflect_command;
extern const Command stats_command;
extern const Command run_entry_command;
extern const Command link_command;
extern const Command cfg_command;
extern const Command lint_command;
extern const Command objdump_command;
extern const Command diff_command;
extern const Command reduce_command;

static const Command *const commands[] = {
    &as_command,       &dis_command,     &val_command,   &opt_command,       &legalize_command, &specialize_command,
    &pipeline_command, &reflect_command, &stats_command, &run_entry_command, &link_command,     &cfg_command,
    &lint_command,     &objdump_command, &diff_command,  &reduce_command,
};

static const Command *find_command(const char *name, size_t length) {
  for (size_t i = 0; i < COUNT_OF(commands); i++) {
    if (strlen(commands[i]->name) == length && !memcmp(commands[i]->name, name, length)) return commands[i];
  }
  return NULL;
}

/* Finds the command of a name such as "/usr/bin/spirv-opt" or "spirv-opt.exe". */
static const Command *command_of_program(const char *program) {
  static const char prefix[] = "spirv-";
  program = base_name(program);
  if (strncmp(program, prefix, strlen(prefix)) != 0) return NULL;
  const char *name = program + strlen(prefix);
  size_t length = 0;
  while (isalpha((unsigned char)name[length])) length++;
  return find_command(name, length);
}

static void list_commands(FILE *stream) {
  fputs("Spry: a SPIR-V toolchain\n\nUsage: spry COMMAND [options] [files]\n\nCommands:\n", stream);
  for (size_t i = 0; i < COUNT_OF(commands); i++)
    fprintf(stream, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
  fputs("\n'spry COMMAND --help' lists a command's options.\n", stream);
}

static int carry_out(Invocation *invocation) {
  if (invocation->sarif) print_sarif_start(invocation);
  int code = invocation->command->run(invocation);
  if (invocation->sarif) print_sarif_end();
  return code;
}

static int run_command(const Command *command, bool as_peer, char *const *arguments, int count) {
  Invocation invocation = {.command = command, .as_peer = as_peer, .show_notes = !as_peer};
  invocation.context = must_have(spry_context_create(NULL));
  invocation.options = must_have(spry_options_create(invocation.context));
  if (as_peer) set_option(&invocation, SPRY_OPTION_MAX_ERRORS, 1);
  int code = EXIT_FAILURE;
  if (parse_arguments(&invocation, arguments, (size_t)count)) code = invocation.done ? 0 : carry_out(&invocation);
  strings_free(&invocation.inputs);
  strings_free(&invocation.passes);
  free(invocation.output);
  spry_options_destroy(invocation.options);
  spry_context_destroy(invocation.context);
  return code;
}

static int dispatch(int count, char **arguments) {
  const Command *command = count ? command_of_program(arguments[0]) : NULL;
  if (command) return run_command(command, true, arguments + 1, count - 1);
  if (count < 2) {
    list_commands(stderr);
    return EXIT_FAILURE;
  }
  const char *name = arguments[1];
  command = find_command(name, strlen(name));
  if (command) return run_command(command, false, arguments + 2, count - 2);
  if (!strcmp(name, "--version")) {
    print_version(false);
    return 0;
  }
  if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help")) {
    command = count > 2 ? find_command(arguments[2], strlen(arguments[2])) : NULL;
    command ? print_help(&(Invocation){.command = command}) : list_commands(stdout);
    return 0;
  }
  Nearest nearest = {.word = name};
  for (size_t i = 0; i < COUNT_OF(commands); i++) consider_candidate(&nearest, commands[i]->name);
  if (nearest.best) {
    fail("unknown command '%s'; did you mean '%s'?", name, nearest.best);
  } else {
    fail("unknown command '%s'; 'spry --help' lists them", name);
  }
  return EXIT_FAILURE;
}

int run_program(int count, char **arguments) {
  int code = dispatch(count, arguments);
  if ((fflush(stdout) || ferror(stdout)) && !code) {
    fail("cannot write to standard output: %s", strerror(errno));
    return EXIT_FAILURE;
  }
  return code;
}
