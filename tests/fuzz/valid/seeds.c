#include <dirent.h>

#include "case.h"

static void add_module(Seeds *seeds, const uint32_t *words, size_t count) {
  static Case probe;
  if (count > MOST_SEED_WORDS || count <= HEADER_WORDS || words[0] != SPIRV_MAGIC) return;
  set_module(&probe.modules[0], words, count);
  if (!choose_target(&probe, 0)) return;
  Span *items = realloc(seeds->items, (seeds->count + 1) * sizeof *items);
  uint32_t *copy = malloc(count * sizeof *words);
  CHECK(items && copy);
  seeds->items = items;
  items[seeds->count++] = (Span){memcpy(copy, words, count * sizeof *words), (uint32_t)count};
}

/* A line "; Env: NAME" gives the version, as in the tests. */
static void add_text(Seeds *seeds, const char *text) {
  SpryContext *context = spry_context_create(NULL);
  SpryOptions *options = spry_options_create(context);
  const char *line = strstr(text, "; Env: ");
  char name[32] = "spv1.3";
  SpryTarget target;
  if (line && sscanf(line, "; Env: %31s", name) != 1) name[0] = '\0';
  if (spry_target_from_name(name, &target) == SPRY_OK) spry_options_set(options, SPRY_OPTION_TARGET, target);
  SpryResult *result;
  size_t count;
  spry_assemble(context, options, text, strlen(text), &result);
  const uint32_t *words = spry_result_words(result, &count);
  if (words) add_module(seeds, words, count);
  spry_result_destroy(result);
  spry_options_destroy(options);
  spry_context_destroy(context);
}

static bool add_file(Seeds *seeds, const char *path) {
  static uint32_t words[1 << 16];
  FILE *file = fopen(path, "rb");
  if (!file) return false;
  size_t size = fread(words, 1, sizeof words - 1, file);
  fclose(file);
  ((char *)words)[size] = '\0';
  const char *suffix = strrchr(path, '.');
  if (suffix && !strcmp(suffix, ".spvasm")) {
    add_text(seeds, (const char *)words);
  } else {
    add_module(seeds, words, size / sizeof *words);
  }
  return true;
}

bool seeds_add(Seeds *seeds, const char *path) {
  struct dirent **entries;
  int count = scandir(path, &entries, NULL, alphasort);
  if (count < 0) return add_file(seeds, path);
  bool ok = true;
  for (int i = 0; i < count; i++) {
    char inner[4096];
    snprintf(inner, sizeof inner, "%s/%s", path, entries[i]->d_name);
    if (entries[i]->d_name[0] != '.') ok &= seeds_add(seeds, inner);
    free(entries[i]);
  }
  free((void *)entries);
  return ok;
}

void seeds_free(Seeds *seeds) {
  for (uint32_t i = 0; i < seeds->count; i++) free((void *)seeds->items[i].items);
  free(seeds->items);
}
