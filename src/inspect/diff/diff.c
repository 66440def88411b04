/* Renumbers the destination into the source's ids, and prints the two as one listing, in the source's order. */
#include "base/sort.h"
#include "inspect/diff/match.h"
#include "text/disassemble.h"
#include "text/instruction.h"

typedef struct Differ {
  Job *job;
  Text *text;
  Text lines; /* before they get their marks */
  Side source, destination;
  const Index *renumbered;
  uint32_t style;
} Differ;

typedef struct Renumbering {
  Map new_ids;
  uint32_t bound;
} Renumbering;

static uint32_t renumber_id(const Differ *differ, Renumbering *renumbering, uint32_t id) {
  const Index *source = differ->source.index;
  uint32_t place = place_of(differ->destination.index, index_def(differ->destination.index, id));
  if (differ->destination.partners[place]) return inst_at(source, differ->destination.partners[place])->id;
  if (!place && id < source->bound && !index_def(source, id)->id) return id;
  if (!map_get(&renumbering->new_ids, id)) {
    if (renumbering->bound == UINT32_MAX)
      job_fail(differ->job, SPRY_ERROR_LIMIT, "the first module leaves no ids free");
    map_put(&differ->job->arena, &renumbering->new_ids, id, renumbering->bound++);
  }
  return map_get(&renumbering->new_ids, id);
}

static const Index *renumber(const Differ *differ) {
  const Index *index = differ->destination.index;
  Arena *arena = &differ->job->arena;
  Renumbering renumbering = {.bound = MAX(differ->source.index->bound, 1)};
  uint32_t *words = arena_copy(arena, index->words, index->word_count * sizeof *words);
  for (uint32_t at = HEADER_WORDS; at < index->word_count; at++)
    if (kind_is_id(index->kinds[at])) words[at] = renumber_id(differ, &renumbering, words[at]);
  words[3] = renumbering.bound;
  return index_read(differ->job, arena, words, index->word_count, READ_ANY_IDS);
}

/* Every line of a string gets the mark, so that none can pass for an instruction that changed. */
static void print_marked(const Differ *differ, char mark, const char *lines, size_t length) {
  bool color = differ->style & STYLE_COLOR && mark != ' ';
  for (const char *end = lines + length, *line_end; lines <= end; lines = line_end + 1) {
    line_end = memchr(lines, '\n', (size_t)(end - lines));
    if (!line_end) line_end = end;
    if (color) text_add(differ->text, mark == '-' ? COLOR_RED : COLOR_GREEN);
    text_add_char(differ->text, mark);
    text_append(differ->text, lines, (size_t)(line_end - lines));
    text_add(differ->text, color ? COLOR_RESET "\n" : "\n");
  }
}

static void print_headers(Differ *differ) {
  Text old = {.arena = &differ->job->arena}, new = old;
  disassemble_header(&old, differ->source.index);
  disassemble_header(&new, differ->renumbered);
  for (const char *old_line = text_string(&old), *new_line = text_string(&new); *old_line;) {
    size_t old_length = strcspn(old_line, "\n"), new_length = strcspn(new_line, "\n");
    bool is_same = strncmp(old_line, new_line, old_length + 1) == 0;
    print_marked(differ, is_same ? ' ' : '-', old_line, old_length);
    if (!is_same) print_marked(differ, '+', new_line, new_length);
    old_line += old_length + 1;
    new_line += new_length + 1;
  }
}

static void print_places(Differ *differ, char mark, uint32_t first, uint32_t end) {
  Printer printer = {&differ->lines, mark == '+' ? differ->renumbered : differ->source.index};
  for (uint32_t place = first; place < end; place++) {
    differ->lines.count = 0;
    print_instruction(&printer, inst_at(printer.index, place), differ->style & STYLE_NO_INDENT ? 0 : OPCODE_COLUMN, 0);
    print_marked(differ, mark, text_string(&differ->lines), differ->lines.count);
  }
}

static void print_pair(Differ *differ, uint32_t place, uint32_t partner) {
  const Inst *old = inst_at(differ->source.index, place), *new = inst_at(differ->renumbered, partner);
  bool is_same =
      old->word_count == new->word_count &&memcmp(old->words, new->words, old->word_count * sizeof *old->words) == 0;
  print_places(differ, is_same ? ' ' : '-', place, place + 1);
  if (!is_same) print_places(differ, '+', partner, partner + 1);
}

static uint32_t following(const Side *side, uint32_t place) {
  return side->ends[place] ? side->ends[place] : place + 1;
}

/* Prints what the destination adds, from `place` on, up to what it pairs with the source's `limit` or a later one. */
static uint32_t print_additions(Differ *differ, uint32_t place, uint32_t end, uint32_t limit) {
  const Side *side = &differ->destination;
  for (; place < end && side->partners[place] < limit; place = following(side, place))
    if (!side->partners[place]) print_places(differ, '+', place, following(side, place));
  return place;
}

/* Prints the outline, and by one more level each function's body. */
static void print_ranges(Differ *differ, uint32_t place, uint32_t end, uint32_t added, uint32_t added_end) {
  for (uint32_t next; place < end; place = next) {
    uint32_t partner = differ->source.partners[place];
    next = following(&differ->source, place);
    if (!partner) {
      print_places(differ, '-', place, next);
      continue;
    }
    added = print_additions(differ, added, added_end, place);
    print_pair(differ, place, partner);
    if (differ->source.ends[place] && inst_at(differ->source.index, place)->opcode == OpFunction)
      print_ranges(differ, place + 1, next, partner + 1, following(&differ->destination, partner));
  }
  print_additions(differ, added, added_end, UINT32_MAX);
}

static void print_id_map(const Differ *differ) {
  const Index *source = differ->source.index;
  Words ids = {0};
  for (uint32_t place = 1; place <= source->inst_count; place++)
    if (inst_at(source, place)->id && differ->source.partners[place])
      vec_push(&differ->job->arena, ids, inst_at(source, place)->id);
  sort_words(&differ->job->scratch, ids.items, ids.count);
  text_add(differ->text, " Src ->  Dst\n");
  vec_each (uint32_t, id, ids) {
    const Inst *partner =
        inst_at(differ->destination.index, differ->source.partners[place_of(source, index_def(source, *id))]);
    text_printf(differ->text, "%4u -> %4u [%s]\n", *id, partner->id, opcode_name(partner->opcode) + strlen("Op"));
  }
}

static const char *next_listed_line(const char *line) { return strchr(line, '\n') + 1; }
/* A coloured line has its mark after the colour. */
static char mark_of_line(const char *line) { return *line == '\033' ? strchr(line, 'm')[1] : *line; }

/* Keeps the lines near a change. Each run starts with its first line's numbers in the listings of the two modules. */
static void cut_to_changes(Text *text, uint32_t context) {
  Text listing = *text;
  *text = (Text){.arena = text->arena};
  const char *line = text_string(&listing), *ahead = line;
  uint64_t number = 0, ahead_number = 0, shown_until = 0, last_shown = UINT64_MAX - 1, old_line = 1, new_line = 1;
  for (; *line; line = next_listed_line(line), number++) {
    for (; *ahead && ahead_number <= number + context; ahead = next_listed_line(ahead), ahead_number++)
      if (mark_of_line(ahead) != ' ') shown_until = ahead_number + context + 1;
    if (number < shown_until) {
      if (number != last_shown + 1)
        text_printf(text, "@@ -%llu +%llu @@\n", (unsigned long long)old_line, (unsigned long long)new_line);
      text_append(text, line, (size_t)(next_listed_line(line) - line));
      last_shown = number;
    }
    old_line += mark_of_line(line) != '+';
    new_line += mark_of_line(line) != '-';
  }
}

void inspect_diff(Job *job, Text *text, const Index *source, const Index *destination) {
  Differ differ = {job, text, {.arena = &job->arena}, {source, true}, {destination}, .style = disassemble_style(job)};
  match_modules(job, &differ.source, &differ.destination);
  differ.renumbered = renumber(&differ);
  if (!(differ.style & STYLE_NO_HEADER)) print_headers(&differ);
  print_ranges(&differ, 1, source->inst_count + 1, 1, destination->inst_count + 1);
  uint32_t context = job_option(job, SPRY_OPTION_DIFF_CONTEXT);
  if (context != UINT32_MAX) cut_to_changes(text, context);
  if (job_option(job, SPRY_OPTION_DIFF_ID_MAP)) print_id_map(&differ);
}
