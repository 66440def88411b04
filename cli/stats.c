#include <stdlib.h>
#include <string.h>

#include "cli.h"

enum { HASH_DIGITS = 2 * sizeof((SpryStats *)0)->hash };

typedef struct Total {
  const char *name;
  unsigned long long instructions, bytes;
} Total;

typedef struct Totals {
  Total *items;
  size_t count;
} Totals;

typedef struct Census {
  Totals sections, opcodes;
  Strings files; /* each is a hash's digits, and then a path */
  bool has_many;
} Census;

static void add_tallies(Totals *totals, const SpryTally *tallies, size_t count) {
  totals->items = must_have(realloc(totals->items, (totals->count + count + 1) * sizeof(Total)));
  for (const SpryTally *tally = tallies; tally != tallies + count; tally++) {
    Total *total = totals->items;
    while (total != totals->items + totals->count && total->name != tally->name) total++;
    if (total == totals->items + totals->count) totals->items[totals->count++] = (Total){tally->name};
    total->instructions += tally->instructions;
    total->bytes += 4ull * tally->words;
  }
}

static void add_stats(void *user, const Report *report, const SpryResult *result) {
  Census *census = user;
  const SpryStats *stats = spry_result_stats(result);
  add_tallies(&census->sections, stats->sections, stats->section_count);
  add_tallies(&census->opcodes, stats->opcodes, stats->opcode_count);
  Buffer file = {0};
  for (size_t i = 0; i < sizeof stats->hash; i++) buffer_printf(&file, "%02x", stats->hash[i]);
  buffer_printf(&file, "%s", report->path);
  strings_add(&census->files, file.data);
  census->has_many = report->names_file;
}

static int compare_totals(const void *a, const void *b) {
  const Total *first = a, *second = b;
  if (first->instructions != second->instructions) return first->instructions > second->instructions ? -1 : 1;
  return strcmp(first->name, second->name);
}

static int compare_files(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

static Total sum_of(const Totals *totals) {
  Total sum = {0};
  for (size_t i = 0; i < totals->count; i++) {
    sum.instructions += totals->items[i].instructions;
    sum.bytes += totals->items[i].bytes;
  }
  return sum;
}

/* The files are sorted, so that equal hashes stand together. */
static size_t end_of_equals(const Strings *files, size_t first) {
  size_t end = first + 1;
  while (end < files->count && !strncmp(files->items[first], files->items[end], HASH_DIGITS)) end++;
  return end;
}

static void put_totals(Buffer *out, const char *key, const Totals *totals) {
  json_put(out, key, "{");
  for (size_t i = 0; i < totals->count; i++) {
    json_put(out, totals->items[i].name, "{");
    json_number(out, "instructions", totals->items[i].instructions);
    json_number(out, "bytes", totals->items[i].bytes);
    json_close(out, "}");
  }
  json_close(out, "}");
}

static void put_hash(Buffer *out, const char *file) {
  json_put(out, "hash", "");
  buffer_printf(out, "\"%.*s\"", HASH_DIGITS, file);
}

static void append_census_json(Buffer *out, const Census *census) {
  const Strings *files = &census->files;
  json_put(out, NULL, "{");
  if (!census->has_many) put_hash(out, files->items[0]);
  json_number(out, "bytes", sum_of(&census->sections).bytes);
  json_number(out, "instructions", sum_of(&census->sections).instructions);
  put_totals(out, "sections", &census->sections);
  put_totals(out, "opcodes", &census->opcodes);
  json_put(out, "files", "[");
  for (size_t i = 0; i < files->count; i++) {
    json_put(out, NULL, "{");
    json_string(out, "file", files->items[i] + HASH_DIGITS);
    put_hash(out, files->items[i]);
    json_close(out, "}");
  }
  json_close(out, "]");
  json_put(out, "duplicates", "[");
  for (size_t first = 0, end; first < files->count; first = end) {
    end = end_of_equals(files, first);
    if (end == first + 1) continue;
    json_put(out, NULL, "[");
    for (size_t i = first; i < end; i++) json_string(out, NULL, files->items[i] + HASH_DIGITS);
    json_close(out, "]");
  }
  json_close(out, "]}\n");
}

static void append_totals(Buffer *out, const char *heading, const Totals *totals, unsigned long long all_bytes) {
  Buffer rows = {0};
  buffer_printf(&rows, "%s\t%12s\t%10s\t%6s\n", heading, "instructions", "bytes", "share");
  for (const Total *total = totals->items; total != totals->items + totals->count; total++) {
    buffer_printf(&rows, "%s\t%12llu\t%10llu\t%5.1f%%\n", total->name, total->instructions, total->bytes,
                  100.0 * (double)total->bytes / (double)all_bytes);
  }
  buffer_printf(out, "\n");
  append_table(out, &rows);
}

static void append_census_tables(Buffer *out, const Census *census) {
  const Strings *files = &census->files;
  Total sum = sum_of(&census->sections);
  if (census->has_many) buffer_printf(out, "%zu file%s, ", files->count, files->count == 1 ? "" : "s");
  buffer_printf(out, "%llu bytes, %llu instructions\n", sum.bytes, sum.instructions);
  if (!census->has_many) buffer_printf(out, "content hash %.*s\n", HASH_DIGITS, files->items[0]);
  append_totals(out, "section", &census->sections, sum.bytes);
  append_totals(out, "opcode", &census->opcodes, sum.bytes);
  size_t duplicates = 0;
  for (size_t first = 0, end; first < files->count; first = end) {
    end = end_of_equals(files, first);
    if (end == first + 1) continue;
    duplicates += end - first - 1;
    buffer_printf(out, "\n%zu files have the content hash %.*s\n", end - first, HASH_DIGITS, files->items[first]);
    for (size_t i = first; i < end; i++) {
      buffer_printf(out, "  ");
      append_name(out, files->items[i] + HASH_DIGITS);
      buffer_printf(out, "\n");
    }
  }
  if (census->has_many) buffer_printf(out, "\n%zu duplicate%s\n", duplicates, duplicates == 1 ? "" : "s");
}

static int run(Invocation *invocation) {
  Census census = {0};
  Buffer text = {0};
  bool ok = survey_inputs(invocation, spry_stats, add_stats, &census);
  if (census.files.count) {
    qsort(census.files.items, census.files.count, sizeof(char *), compare_files);
    qsort(census.opcodes.items, census.opcodes.count, sizeof(Total), compare_totals);
    (invocation->json_output ? append_census_json : append_census_tables)(&text, &census);
  }
  free(census.sections.items);
  free(census.opcodes.items);
  strings_free(&census.files);
  return finish_survey(invocation, &text, ok);
}

const Command stats_command = {
    .name = "stats",
    .summary = "show sizes, opcodes and a content hash, and find duplicates",
    .usage = "[options] [FILE or FOLDER]...",
    .details =
        "Reads standard input if FILE is - or absent. A folder stands for every .spv file under it.\n"
        "Of many files it shows the totals, and those that differ only in ids and debug information.",
    .flags = {output_flags, output_format_flags},
    .run = run,
};
