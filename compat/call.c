/* Carries a call over to spry.h, and its output and messages back. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compat.h"

/* An output lends the caller the bytes of the result that it holds. */
typedef struct Output {
  union {
    spv_binary_t binary;
    spv_text_t text;
  } view;
  SpryResult *result;
} Output;

static void destroy_output(void *view) {
  if (view) spry_result_destroy(((Output *)view)->result);
  free(view);
}

void spvBinaryDestroy(spv_binary binary) { destroy_output(binary); }
void spvTextDestroy(spv_text text) { destroy_output(text); }

/* A diagnostic and its text, the pieces joined, are one block. */
static spv_diagnostic join_diagnostic(spv_position_t position, const char *const *pieces, size_t count) {
  size_t size = 1;
  for (size_t i = 0; i < count; i++) size += strlen(pieces[i]);
  spv_diagnostic diagnostic = malloc(sizeof *diagnostic + size);
  if (!diagnostic) return NULL;
  char *end = (char *)(diagnostic + 1);
  *diagnostic = (spv_diagnostic_t){position, end, false};
  for (size_t i = 0; i < count; i++) {
    size_t length = strlen(pieces[i]);
    memcpy(end, pieces[i], length + 1);
    end += length;
  }
  return diagnostic;
}

spv_diagnostic spvDiagnosticCreate(spv_position position, const char *message) {
  return position && message ? join_diagnostic(*position, &message, 1) : NULL;
}

void spvDiagnosticDestroy(spv_diagnostic diagnostic) { free(diagnostic); }

spv_result_t spvDiagnosticPrint(spv_diagnostic diagnostic) {
  if (!diagnostic) return SPV_ERROR_INVALID_DIAGNOSTIC;
  const spv_position_t *at = &diagnostic->position;
  if (diagnostic->isTextSource) {
    fprintf(stderr, "error: %zu: %zu: %s\n", at->line + 1, at->column + 1, diagnostic->error);
  } else if (at->index) {
    fprintf(stderr, "error: %zu: %s\n", at->index, diagnostic->error);
  } else {
    fprintf(stderr, "error: %s\n", diagnostic->error);
  }
  return SPV_SUCCESS;
}

static spv_diagnostic describe(const SpryMessage *message, bool text_input) {
  char source_line[24] = "";
  if (message->source_line) snprintf(source_line, sizeof source_line, ":%zu", message->source_line);
  const char *const parts[][3] = {
      {"[", message->rule, "] "},
      {"", message->text, ""},
      {"\n  ", message->instruction, ""},
      {"\n  at ", message->source_file, source_line},
      {message->source_file ? ", in function '" : "\n  in function '", message->function, "'"},
      {"\n  hint: ", message->hint, ""},
  };
  const char *pieces[3 * COUNT_OF(parts)];
  size_t count = 0;
  for (size_t i = 0; i < COUNT_OF(parts); i++) {
    for (size_t j = 0; j < 3 && parts[i][1]; j++) pieces[count++] = parts[i][j];
  }
  spv_position_t position = {0, 0, message->line};
  if (text_input)
    position = (spv_position_t){message->line - !!message->line, message->column - !!message->column, message->offset};
  spv_diagnostic diagnostic = join_diagnostic(position, pieces, count);
  if (diagnostic) diagnostic->isTextSource = text_input;
  return diagnostic;
}

void spvSpryDeliver(const Call *call, const SpryMessage *message) {
  static const spv_message_level_t levels[] = {SPV_MSG_ERROR, SPV_MSG_WARNING, SPV_MSG_INFO};
  if (call->diagnostic) {
    if (message->severity == SPRY_SEVERITY_ERROR && !*call->diagnostic)
      *call->diagnostic = describe(message, call->text_input);
    return;
  }
  if (!call->context->consumer || (message->severity == SPRY_SEVERITY_NOTE && !call->wants_notes)) return;
  spv_diagnostic diagnostic = describe(message, call->text_input);
  call->context->consumer(call->context->user, levels[message->severity],
                          diagnostic ? &diagnostic->position : &(spv_position_t){0},
                          diagnostic ? diagnostic->error : message->text);
  spvDiagnosticDestroy(diagnostic);
}

void spvSpryApply(Call *call, const Settings *settings) {
  uint64_t chosen = settings ? settings->chosen : 0;
  for (uint32_t option = 0; chosen && call->status == SPRY_OK; option++, chosen >>= 1) {
    if (chosen & 1) call->status = spry_options_set(call->options, (SpryOption)option, settings->values[option]);
  }
}

bool spvSpryBegin(Call *call, const Settings *settings) {
  if (call->diagnostic) *call->diagnostic = NULL;
  call->options = call->context ? spry_options_create(call->context->spry) : NULL;
  call->status = call->options ? SPRY_OK : SPRY_ERROR_MEMORY;
  if (!call->options) return false;
  spry_options_set(call->options, SPRY_OPTION_TARGET, call->context->target);
  spry_options_set(call->options, SPRY_OPTION_MAX_ERRORS, 1);
  spvSpryApply(call, settings);
  return call->status == SPRY_OK;
}

static spv_result_t result_code(const Call *call) {
  switch (call->status) {
    case SPRY_OK: return SPV_SUCCESS;
    case SPRY_ERROR_MEMORY: return SPV_ERROR_OUT_OF_MEMORY;
    case SPRY_ERROR_ARGUMENT: return SPV_ERROR_INVALID_VALUE;
    case SPRY_ERROR_INVALID: return SPV_ERROR_INVALID_DATA;
    case SPRY_ERROR_INTERNAL: return SPV_ERROR_INTERNAL;
    default: return call->text_input ? SPV_ERROR_INVALID_TEXT : SPV_ERROR_INVALID_BINARY;
  }
}

spv_result_t spvSpryEnd(Call *call, spv_binary *binary, spv_text *text) {
  if (!call->context) return SPV_ERROR_INVALID_POINTER;
  spry_options_destroy(call->options);
  for (size_t i = 0; i < spry_result_message_count(call->result); i++)
    spvSpryDeliver(call, spry_result_message(call->result, i));
  if (call->status == SPRY_OK && (binary || text)) {
    Output *output = malloc(sizeof *output);
    if (output) {
      output->result = call->result;
      if (binary) {
        *binary = &output->view.binary;
        (*binary)->code = (uint32_t *)spry_result_words(call->result, &(*binary)->wordCount);
      } else {
        *text = &output->view.text;
        (*text)->str = spry_result_text(call->result, &(*text)->length);
      }
      return SPV_SUCCESS;
    }
    call->status = SPRY_ERROR_MEMORY;
  }
  if (call->status == SPRY_ERROR_MEMORY) spvSpryDeliver(call, &(SpryMessage){.text = "out of memory"});
  spry_result_destroy(call->result);
  return result_code(call);
}
