/* Every tool writes an id as % and its friendly name or number, and those are unique. So messages can be translated
 * afterwards, word by word, and no tool needs to know of the text. */
#include "text/restate.h"

#include "text/assemble.h"
#include "text/names.h"
#include "text/number.h"

typedef struct Restater {
  Job *job;
  Origin origin;
  Words words;
  const Index *index; /* NULL if the words do not decode */
  const Names *names;
  Map by_id, by_name; /* to 1 + a place in origin.names; the second from the hash of a friendly name */
} Restater;

static void decode_for_restating(Job *job, void *argument) {
  Restater *restater = argument;
  restater->index = index_read(job, &job->arena, restater->words.items, restater->words.count, READ_ANY_IDS);
  if (!job_option(job, SPRY_OPTION_RAW_IDS)) restater->names = names_build(&job->arena, restater->index);
}

static void gather_written_names(Restater *restater) {
  Arena *arena = &restater->job->arena;
  for (uint32_t i = 0; i < restater->origin.names.count; i++) {
    uint32_t id = restater->origin.names.items[i].id;
    map_put(arena, &restater->by_id, id, i + 1);
    if (!names_find(restater->names, id)) continue;
    const char *name = names_lookup(arena, restater->names, id);
    map_put(arena, &restater->by_name, hash_bytes(name, strlen(name)), i + 1);
  }
}

/* NULL where the text has no name of its own for the id. */
static const char *written_name(const Restater *restater, const char *name, size_t length) {
  uint32_t place = map_get(&restater->by_name, hash_bytes(name, length));
  uint64_t id = 0;
  if (!place && !number_parse((NumberType){NUMBER_UNSIGNED, 32}, name, length, &id))
    place = map_get(&restater->by_id, id);
  return place ? restater->origin.names.items[place - 1].name : NULL;
}

static size_t id_name_length(const char *name) {
  return strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
}

/* A string in double quotes stays as it is. */
static const char *with_written_names(const Restater *restater, const char *said) {
  if (!said) return NULL;
  Text text = {.arena = &restater->job->arena};
  bool in_string = false;
  while (*said) {
    char character = *said++;
    text_add_char(&text, character);
    in_string ^= character == '"';
    if (in_string && character == '\\' && *said) text_add_char(&text, *said++);
    const char *name = character == '%' && !in_string ? written_name(restater, said, id_name_length(said)) : NULL;
    if (!name) continue;
    text_add(&text, name);
    said += id_name_length(said);
  }
  return text_string(&text);
}

static const char *written_function_name(const Restater *restater, const char *function) {
  const char *bare = function + (*function == '%'), *name = written_name(restater, bare, strlen(bare));
  if (!name) return function;
  return *name <= '9' ? arena_printf(&restater->job->arena, "%%%s", name) : name;
}

/* NULL for a position that is not in this module, such as one in the optimizer's output. */
static const Statement *statement_of(const Restater *restater, const SpryMessage *message) {
  const Index *index = restater->index;
  if (!message->line || message->offset < HEADER_WORDS) return NULL;
  if (index &&
      (message->line > index->inst_count || index_offset(index, &index->insts[message->line - 1]) != message->offset))
    return NULL;
  const Statement *statements = restater->origin.statements.items;
  uint32_t low = 0, high = restater->origin.statements.count;
  while (high - low > 1) {
    uint32_t middle = (low + high) / 2;
    *(statements[middle].word <= message->offset ? &low : &high) = middle;
  }
  return high ? &statements[low] : NULL;
}

void restate_messages(Job *job, const char *text, size_t length) {
  Restater restater = {job};
  restater.words = assemble_with_origin(job, text, length, &restater.origin);
  uint32_t count = job->messages.count;
  job_attempt(job, decode_for_restating, &restater);
  job->messages.count = count;
  gather_written_names(&restater);
  vec_each (SpryMessage, message, job->messages) {
    const Statement *statement = statement_of(&restater, message);
    message->line = statement ? statement->line : 0;
    message->column = statement ? statement->column : 0;
    message->offset = statement ? statement->byte : 0;
    message->text = with_written_names(&restater, message->text);
    message->instruction = with_written_names(&restater, message->instruction);
    message->hint = with_written_names(&restater, message->hint);
    if (message->function) message->function = written_function_name(&restater, message->function);
  }
}
