/* Assembling, disassembling, validating and optimizing. */
#include <stdio.h>
#include <string.h>

#include "compat.h"

spv_result_t spvTextToBinary(spv_const_context context, const char *text, size_t length, spv_binary *binary,
                             spv_diagnostic *diagnostic) {
  return spvTextToBinaryWithOptions(context, text, length, SPV_TEXT_TO_BINARY_OPTION_NONE, binary, diagnostic);
}

spv_result_t spvTextToBinaryWithOptions(spv_const_context context, const char *text, size_t length, uint32_t options,
                                        spv_binary *binary, spv_diagnostic *diagnostic) {
  Call call = {context, diagnostic, .text_input = true};
  if (!spvSpryBegin(&call, NULL) || !binary) {
    spv_result_t code = spvSpryEnd(&call, NULL, NULL);
    return binary ? code : SPV_ERROR_INVALID_POINTER;
  }
  if (!text) {
    spvSpryDeliver(&call, &(SpryMessage){.text = "there is no text to assemble"});
    call.status = SPRY_ERROR_TEXT;
    return spvSpryEnd(&call, NULL, NULL);
  }
  /* Callers often count the terminating zero. */
  while (length && !text[length - 1]) length--;
  spry_options_set(call.options, SPRY_OPTION_PRESERVE_NUMERIC_IDS,
                   !!(options & SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS));
  call.status = spry_assemble(context->spry, call.options, text, length, &call.result);
  return spvSpryEnd(&call, binary, NULL);
}

spv_result_t spvBinaryToText(spv_const_context context, const uint32_t *words, size_t word_count, uint32_t options,
                             spv_text *text, spv_diagnostic *diagnostic) {
  static const struct {
    uint32_t bit;
    SpryOption option;
    bool inverted;
  } switches[] = {
      {SPV_BINARY_TO_TEXT_OPTION_COLOR, SPRY_OPTION_COLOR},
      {SPV_BINARY_TO_TEXT_OPTION_INDENT, SPRY_OPTION_NO_INDENT, true},
      {SPV_BINARY_TO_TEXT_OPTION_SHOW_BYTE_OFFSET, SPRY_OPTION_OFFSETS},
      {SPV_BINARY_TO_TEXT_OPTION_NO_HEADER, SPRY_OPTION_NO_HEADER},
      {SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES, SPRY_OPTION_RAW_IDS, true},
      {SPV_BINARY_TO_TEXT_OPTION_COMMENT, SPRY_OPTION_COMMENTS},
      {SPV_BINARY_TO_TEXT_OPTION_NESTED_INDENT, SPRY_OPTION_NESTED_INDENT},
      {SPV_BINARY_TO_TEXT_OPTION_REORDER_BLOCKS, SPRY_OPTION_REORDER_BLOCKS},
      {SPV_BINARY_TO_TEXT_OPTION_HANDLE_UNKNOWN_OPCODES, SPRY_OPTION_UNKNOWN_OPCODES},
  };
  Call call = {context, diagnostic};
  if (spvSpryBegin(&call, NULL)) {
    for (size_t i = 0; i < COUNT_OF(switches); i++)
      spry_options_set(call.options, switches[i].option, !(options & switches[i].bit) == switches[i].inverted);
    call.status = spry_disassemble(context->spry, call.options, words, word_count, &call.result);
  }
  if (!(options & SPV_BINARY_TO_TEXT_OPTION_PRINT)) return spvSpryEnd(&call, NULL, text);
  if (call.status == SPRY_OK) fputs(spry_result_text(call.result, NULL), stdout);
  return spvSpryEnd(&call, NULL, NULL);
}

spv_result_t spvValidateWithOptions(spv_const_context context, spv_const_validator_options options,
                                    spv_const_binary binary, spv_diagnostic *diagnostic) {
  if (!binary) return SPV_ERROR_INVALID_POINTER;
  Call call = {context, diagnostic};
  if (spvSpryBegin(&call, options ? &options->settings : NULL)) {
    call.status = spry_validate(context->spry, call.options, binary->code, binary->wordCount, &call.result);
  }
  return spvSpryEnd(&call, NULL, NULL);
}

spv_result_t spvValidate(spv_const_context context, spv_const_binary binary, spv_diagnostic *diagnostic) {
  return spvValidateWithOptions(context, NULL, binary, diagnostic);
}

spv_result_t spvValidateBinary(spv_const_context context, const uint32_t *words, size_t word_count,
                               spv_diagnostic *diagnostic) {
  return spvValidate(context, &(spv_const_binary_t){words, word_count}, diagnostic);
}

static void add_pass(Call *call, const char *flag) {
  call->status = spry_options_add_pass(call->options, flag);
  if (call->status != SPRY_ERROR_ARGUMENT) return;
  char text[200];
  snprintf(text, sizeof text, "Unknown flag '%.150s', or a wrong value for it", flag ? flag : "");
  spvSpryDeliver(call, &(SpryMessage){.text = text});
}

bool spvSpryCheckPass(spv_const_context context, const char *flag) {
  Call call = {context};
  if (spvSpryBegin(&call, NULL)) add_pass(&call, flag);
  return spvSpryEnd(&call, NULL, NULL) == SPV_SUCCESS;
}

spv_result_t spvSpryOptimize(spv_const_context context, const char *const *flags, size_t flag_count, uint32_t switches,
                             spv_const_optimizer_options options, const uint32_t *words, size_t word_count,
                             spv_binary *optimized) {
  Call call = {context, .wants_notes = true};
  if (spvSpryBegin(&call, options ? &options->validator : NULL)) {
    spvSpryApply(&call, options ? &options->settings : NULL);
    spry_options_set(call.options, SPRY_OPTION_PRESERVE_INTERFACE, !!(switches & SPV_SPRY_PRESERVE_INTERFACE));
    spry_options_set(call.options, SPRY_OPTION_VALIDATE_AFTER_ALL, !!(switches & SPV_SPRY_VALIDATE_AFTER_ALL));
    spry_options_set(call.options, SPRY_OPTION_PRINT_ALL, !!(switches & SPV_SPRY_PRINT_ALL));
    spry_options_set(call.options, SPRY_OPTION_TIME_REPORT, !!(switches & SPV_SPRY_TIME_REPORT));
  }
  for (size_t i = 0; i < flag_count && call.status == SPRY_OK; i++) add_pass(&call, flags[i]);
  if (call.status == SPRY_OK) call.status = spry_optimize(context->spry, call.options, words, word_count, &call.result);
  spv_result_t code = spvSpryEnd(&call, optimized, NULL);
  /* SPIRV-Tools has one code for every way in which its optimizer fails. */
  return code == SPV_SUCCESS || code == SPV_ERROR_OUT_OF_MEMORY ? code : SPV_ERROR_INTERNAL;
}
