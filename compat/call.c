/* Carries a call over to spry.h, and its output and messages back. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compat.h"

/* Callers also destroy objects that they made themselves, as spirv-tools-rs does. So each object here has the shape
 * that they would give it: the bare struct, and a second block for its contents. */
void spvBinaryDestroy(spv_binary binary) {
  if (binary) free(binary->code);
  free(binary);
}

void spvTextDestroy(spv_text text) {
  if (text) free((char *)text->str);
  free(text);
}

void spvDiagnosticDestroy(spv_diagnostic diagnostic) {
  if (diagnostic) free(diagnostic->error);
  free(diagnostic);
}

/* Makes both blocks, or neither. */
static void *allocate_object(size_t size, size_t contents_size, void **contents) {
  void *object = malloc(size);
  *contents = object ? malloc(contents_size) : NULL;
  if (*contents) return object;
  free(object);
  return NULL;
}

static spv_binary copy_words(const SpryResult *result) {
  size_t count;
  const uint32_t *words = spry_result_words(result, &count);
  void *code;
  spv_binary binary = allocate_object(sizeof *binary, count * sizeof *words, &code);
  if (binary) *binary = (spv_binary_t){memcpy(code, words, count * sizeof *words), count};
  return binary;
}

static spv_text copy_text(const SpryResult *result) {
  size_t length;
  const char *characters = spry_result_text(result, &length);
  void *copy;
  spv_text text = allocate_object(sizeof *text, length + 1, &copy);
  if (text) *text = (spv_text_t){memcpy(copy, characters, length + 1), length};
  return text;
}

static spv_diagnostic join_diagnostic(spv_position_t position, const char *const *pieces, size_t count) {
  size_t size = 1;
  for (size_t i = 0; i < count; i++) size += strlen(pieces[i]);
  void *text;
  spv_diagnostic diagnostic = allocate_object(sizeof *diagnostic, size, &text);
  if (!diagnostic) return NULL;
  char *end = text;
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

spv_result_t spvSpryEnd(Call *call, spv_binary *binary, spv_text *text) {
  if (!call->context) return SPV_ERROR_INVALID_POINTER;
  spry_options_destroy(call->options);
  for (size_t i = 0; i < spry_result_message_count(call->result); i++)
    spvSpryDeliver(call, spry_result_message(call->result, i));
  if (call->status == SPRY_OK && binary) *binary = copy_words(call->result);
  if (call->status == SPRY_OK && text) *text = copy_text(call->result);
  if (call->status == SPRY_OK && ((binary && !*binary) || (text && !*text))) call->status = SPRY_ERROR_MEMORY;
  if (call->status == SPRY_ERROR_MEMORY) spvSpryDeliver(call, &(SpryMessage){.text = "out of memory"});
  spv_result_t code = spvSpryResultCode(call);
  spry_result_destroy(call->result);
  return code;
}
