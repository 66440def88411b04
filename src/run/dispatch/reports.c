/* Messages about a run, with their places in the source. */
#include "run/dispatch/dispatcher.h"

bool begin_error(Dispatcher *dispatcher) {
  uint32_t most = job_option(dispatcher->job, SPRY_OPTION_MAX_ERRORS);
  dispatcher->has_failed = true;
  if (dispatcher->errors == most)
    job_report(dispatcher->job, SPRY_SEVERITY_NOTE, "only the first %u errors are shown", most);
  if (dispatcher->errors <= most) dispatcher->errors++;
  return dispatcher->errors <= most;
}

SpryMessage *report_at(Dispatcher *dispatcher, SprySeverity severity, const Inst *inst, const char *format, ...) {
  Job *job = dispatcher->job;
  va_list arguments;
  va_start(arguments, format);
  SpryMessage *message = job_vreport(job, severity, format, arguments);
  va_end(arguments);
  if (!inst) return message;
  if (!dispatcher->friendly_names && !job_option(job, SPRY_OPTION_RAW_IDS))
    dispatcher->friendly_names = names_build(&job->arena, dispatcher->machine.index);
  places_fill_message(job, &dispatcher->places, dispatcher->friendly_names, inst, message);
  /* The source line says more, and the number of the instruction would look like another. */
  if (message->source_file) message->line = 0;
  return message;
}

const char *invocation_name(Dispatcher *dispatcher, uint32_t serial) {
  const Machine *machine = &dispatcher->machine;
  Text text = {.arena = &dispatcher->job->arena};
  text_add(&text, stage_of(machine) == ExecutionModelFragment ? "fragment " : "invocation ");
  PositionSuffix suffix = position_suffix(dispatcher, position_of(dispatcher, serial));
  text_add(&text, suffix.text + 1);
  if (stage_has_workgroups(stage_of(machine)) && dispatcher->batches > 1)
    text_printf(&text, " (workgroup %u)", serial / machine->launch.batch_size);
  return text_string(&text);
}
