#include "base/job.h"

typedef struct ExtraArena {
  Arena arena;
  struct ExtraArena *next;
} ExtraArena;

void job_begin(Job *job, const SpryAllocator *allocator, const SpryOptions *options) {
  *job = (Job){.allocator = *allocator, .options = options ? options : &default_options};
  job->arena.job = job->scratch.job = job;
}

void job_end(Job *job) {
  for (ExtraArena *extra = job->extra_arenas; extra; extra = extra->next) arena_clear(&extra->arena);
  arena_clear(&job->scratch);
  arena_clear(&job->arena);
  arena_release_spares(job);
}

SpryStatus job_attempt(Job *job, JobBody *body, void *argument) {
  jmp_buf escape, *outer = job->escape;
  ArenaMark mark = arena_mark(&job->scratch);
  job->escape = &escape;
  if (setjmp(escape)) {
    job->escape = outer;
    arena_rewind(&job->scratch, mark);
    if (outer && job->status == SPRY_ERROR_MEMORY) job_abandon(job, SPRY_ERROR_MEMORY);
    return job->status;
  }
  body(job, argument);
  job->escape = outer;
  return SPRY_OK;
}

SpryStatus job_run(Job *job, JobBody *body, void *argument) {
  for (const Job start = *job;;) {
    SpryStatus status = job_attempt(job, body, argument);
    if (!job->wants_restart) return status;
    uint32_t restarts = job->restarts + 1, outgrown_room = job->outgrown_room;
    job_end(job);
    *job = start;
    job->restarts = restarts;
    job->outgrown_room = outgrown_room;
  }
}

void job_start_over(Job *job) {
  job->wants_restart = true;
  job_abandon(job, SPRY_ERROR_MEMORY);
}

void job_abandon(Job *job, SpryStatus status) {
  job->status = status;
  longjmp(*job->escape, 1);
}

SpryMessage *job_vreport(Job *job, SprySeverity severity, const char *format, va_list arguments) {
  Text text = {.arena = &job->arena};
  text_vprintf(&text, format, arguments);
  vec_push(&job->arena, job->messages, (SpryMessage){.severity = severity, .text = text_string(&text)});
  return &vec_last(job->messages);
}

SpryMessage *job_report(Job *job, SprySeverity severity, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  SpryMessage *message = job_vreport(job, severity, format, arguments);
  va_end(arguments);
  return message;
}

void job_drop_messages(Job *job, uint32_t first, uint32_t end) {
  SpryMessage *messages = job->messages.items;
  memmove(messages + first, messages + end, (job->messages.count - end) * sizeof *messages);
  job->messages.count -= end - first;
}

void job_fail(Job *job, SpryStatus status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  job_vreport(job, SPRY_SEVERITY_ERROR, format, arguments);
  va_end(arguments);
  job_abandon(job, status);
}

Arena *job_new_arena(Job *job) {
  ExtraArena *extra = arena_new(&job->arena, ExtraArena);
  extra->arena.job = job;
  extra->next = job->extra_arenas;
  job->extra_arenas = extra;
  return &extra->arena;
}

void job_output_words(Job *job, const uint32_t *words, size_t count) {
  job->output_kind = OUTPUT_WORDS;
  job->output = words;
  job->output_bytes = count * sizeof *words;
}

void job_output_text(Job *job, const char *text, size_t length) {
  job->output_kind = OUTPUT_TEXT;
  job->output = text;
  job->output_bytes = length;
}
