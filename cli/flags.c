/* Reads the arguments against the command's tables of flags. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* The passes whose value the peer takes from the next argument. */
static const char *const passes_with_separate_value[] = {
    "--convert-to-sampled-image", "--loop-fission",        "--loop-fusion",
    "--loop-peeling-threshold",   "--loop-unroll-partial", "--set-spec-const-default-value",
};

size_t flag_name_length(const char *flag) { return strcspn(flag, "=[ "); }

static bool same_name(const char *flag, const char *other) {
  size_t length = flag_name_length(flag);
  return length == flag_name_length(other) && !memcmp(flag, other, length);
}

const Flag *command_flag(const Command *command, size_t number) {
  for (size_t table = 0; table <= COUNT_OF(command->flags); table++) {
    const Flag *flag = table < COUNT_OF(command->flags) ? command->flags[table] : general_flags;
    for (; flag && flag->name; flag++) {
      if (!number--) return flag;
    }
  }
  return NULL;
}

/* Finds the flag, and the value that is attached to it as in "--name=value" or "-j4". */
static const Flag *find_flag(const Command *command, const char *argument, const char **value) {
  const Flag *flag;
  for (size_t i = 0; (flag = command_flag(command, i)); i++) {
    size_t length = strlen(flag->name);
    if (strncmp(argument, flag->name, length) != 0) continue;
    const char *rest = argument + length;
    bool short_with_number = length == 2 && flag->value && isdigit((unsigned char)*rest);
    if (*rest && *rest != '=' && !short_with_number) continue;
    *value = *rest ? rest + (*rest == '=') : NULL;
    return flag;
  }
  return NULL;
}

static bool refuse_flag(const Invocation *invocation, const char *argument) {
  Nearest nearest = {.word = argument};
  const Flag *flag;
  const char *pass, *summary;
  for (size_t i = 0; (flag = command_flag(invocation->command, i)); i++) consider_candidate(&nearest, flag->name);
  for (size_t i = 0; invocation->command->takes_passes && (pass = spry_pass_flag(i, &summary)); i++) {
    if (same_name(pass, argument)) return fail("wrong or missing value in '%s'\n  %s: %s", argument, pass, summary);
    consider_candidate(&nearest, pass);
  }
  if (!nearest.best) return fail("unknown flag '%s'; --help lists the flags", argument);
  return fail("unknown flag '%s'; did you mean '%.*s'?", argument, (int)flag_name_length(nearest.best), nearest.best);
}

bool add_pass(Invocation *invocation, const char *flag) {
  SpryStatus status = spry_options_add_pass(invocation->options, flag);
  if (status == SPRY_ERROR_MEMORY) must_have(NULL);
  return status == SPRY_OK || refuse_flag(invocation, flag);
}

bool set_option(Invocation *invocation, SpryOption option, uint32_t value) {
  return spry_options_set(invocation->options, option, value) == SPRY_OK ||
         fail("%lu is out of range for its flag", (unsigned long)value);
}

bool parse_number(const Flag *flag, const char *text, uint32_t *number) {
  char *end;
  errno = 0;
  unsigned long long value = strtoull(text, &end, text[0] == '0' && tolower((unsigned char)text[1]) == 'x' ? 16 : 10);
  *number = (uint32_t)value;
  if (isdigit((unsigned char)*text) && !*end && !errno && value <= UINT32_MAX) return true;
  return fail("%s needs a number from 0 to 4294967295, not '%s'", flag->name, text);
}

static bool apply_flag(Invocation *invocation, const Flag *flag, const char *value) {
  if (flag->value && !value) return fail("%s needs a value: %s %s", flag->name, flag->name, flag->value);
  if (!flag->value && value) return fail("%s takes no value", flag->name);
  if (flag->action) return flag->action(invocation, flag, value);
  uint32_t number = 1;
  return (!value || parse_number(flag, value, &number)) && set_option(invocation, flag->option, number);
}

static bool takes_separate_value(const char *pass) {
  for (size_t i = 0; i < COUNT_OF(passes_with_separate_value); i++) {
    if (!strcmp(pass, passes_with_separate_value[i])) return true;
  }
  return false;
}

static bool take_pass(Invocation *invocation, const char *flag) {
  if (!invocation->command->defers_passes) return add_pass(invocation, flag);
  strings_add(&invocation->passes, new_string("%s", flag));
  return true;
}

bool parse_arguments(Invocation *invocation, char *const *arguments, size_t count) {
  bool flags_ended = false, ok = true;
  for (size_t i = 0; ok && i < count && !invocation->done; i++) {
    const char *argument = arguments[i], *value = NULL;
    const Flag *flag = find_flag(invocation->command, argument, &value);
    if (flags_ended || argument[0] != '-' || !argument[1]) {
      strings_add(&invocation->inputs, new_string("%s", argument));
    } else if (!strcmp(argument, "--")) {
      flags_ended = true;
    } else if (flag) {
      if (flag->value && !value && i + 1 < count) value = arguments[++i];
      ok = apply_flag(invocation, flag, value);
    } else if (!invocation->command->takes_passes) {
      ok = refuse_flag(invocation, argument);
    } else if (takes_separate_value(argument) && i + 1 < count) {
      char *joined = new_string("%s=%s", argument, arguments[++i]);
      ok = take_pass(invocation, joined);
      free(joined);
    } else {
      ok = take_pass(invocation, argument);
    }
  }
  return ok;
}

const char *single_input(const Invocation *invocation) {
  const Strings *inputs = &invocation->inputs;
  if (inputs->count <= 1) return inputs->count ? inputs->items[0] : "-";
  fail("more than one input file: '%s' and '%s'", inputs->items[0], inputs->items[1]);
  return NULL;
}
