// The C++ interface of SPIRV-Tools, as inline wrappers around libspirv.h. It needs C++11, and neither exceptions nor
// RTTI.
#ifndef INCLUDE_SPIRV_TOOLS_LIBSPIRV_HPP_
#define INCLUDE_SPIRV_TOOLS_LIBSPIRV_HPP_

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "libspirv.h"
#include "spry_bridge.h"

namespace spvtools {

using MessageConsumer = std::function<void(spv_message_level_t level, const char *source,
                                           const spv_position_t &position, const char *message)>;
using HeaderParser = std::function<spv_result_t(spv_endianness_t endianness, const spv_parsed_header_t &header)>;
using InstructionParser = std::function<spv_result_t(const spv_parsed_instruction_t &instruction)>;

namespace detail {

// Copies and destroys the output of a call. The vector may hold that call's input.
inline spv_result_t TakeBinary(spv_result_t result, spv_binary binary, std::vector<uint32_t> *words) {
  if (result == SPV_SUCCESS) words->assign(binary->code, binary->code + binary->wordCount);
  spvBinaryDestroy(binary);
  return result;
}

} // namespace detail

class Context {
 public:
  explicit Context(spv_target_env env) : context_(spvContextCreate(env)) {}
  Context(Context &&other) noexcept : context_(nullptr) { *this = std::move(other); }
  Context &operator=(Context &&other) noexcept {
    std::swap(context_, other.context_);
    std::swap(consumer_, other.consumer_);
    return *this;
  }
  ~Context() { spvContextDestroy(context_); }

  void SetMessageConsumer(MessageConsumer consumer) {
    consumer_.reset(new MessageConsumer(std::move(consumer)));
    spvSprySetConsumer(context_, *consumer_ ? Forward : nullptr, consumer_.get());
  }
  spv_context &CContext() { return context_; }
  const spv_context &CContext() const { return context_; }

 private:
  static void Forward(void *consumer, spv_message_level_t level, const spv_position_t *position, const char *message) {
    (*static_cast<MessageConsumer *>(consumer))(level, "input", *position, message);
  }

  spv_context context_;
  std::unique_ptr<MessageConsumer> consumer_; // on the heap, so that it stays put when the context moves
};

class ValidatorOptions {
 public:
  ValidatorOptions() : options_(spvValidatorOptionsCreate()) {}
  ValidatorOptions(ValidatorOptions &&other) noexcept : options_(other.options_) { other.options_ = nullptr; }
  ValidatorOptions &operator=(ValidatorOptions &&other) noexcept {
    std::swap(options_, other.options_);
    return *this;
  }
  ~ValidatorOptions() { spvValidatorOptionsDestroy(options_); }
  operator spv_validator_options() const { return options_; }

  void SetUniversalLimit(spv_validator_limit limit, uint32_t value) {
    spvValidatorOptionsSetUniversalLimit(options_, limit, value);
  }
  void SetRelaxStructStore(bool value) { spvValidatorOptionsSetRelaxStoreStruct(options_, value); }
  void SetRelaxLogicalPointer(bool value) { spvValidatorOptionsSetRelaxLogicalPointer(options_, value); }
  void SetBeforeHlslLegalization(bool value) { spvValidatorOptionsSetBeforeHlslLegalization(options_, value); }
  void SetRelaxBlockLayout(bool value) { spvValidatorOptionsSetRelaxBlockLayout(options_, value); }
  void SetUniformBufferStandardLayout(bool value) {
    spvValidatorOptionsSetUniformBufferStandardLayout(options_, value);
  }
  void SetScalarBlockLayout(bool value) { spvValidatorOptionsSetScalarBlockLayout(options_, value); }
  void SetWorkgroupScalarBlockLayout(bool value) { spvValidatorOptionsSetWorkgroupScalarBlockLayout(options_, value); }
  void SetSkipBlockLayout(bool value) { spvValidatorOptionsSetSkipBlockLayout(options_, value); }
  void SetAllowLocalSizeId(bool value) { spvValidatorOptionsSetAllowLocalSizeId(options_, value); }
  void SetAllowOffsetTextureOperand(bool value) { spvValidatorOptionsSetAllowOffsetTextureOperand(options_, value); }
  void SetAllowVulkan32BitBitwise(bool value) { spvValidatorOptionsSetAllowVulkan32BitBitwise(options_, value); }
  void SetFriendlyNames(bool value) { spvValidatorOptionsSetFriendlyNames(options_, value); }
  void SetBufferDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetBufferDescriptorLayout(options_, size, alignment);
  }
  void SetImageDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetImageDescriptorLayout(options_, size, alignment);
  }
  void SetSamplerDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetSamplerDescriptorLayout(options_, size, alignment);
  }
  void SetTensorDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetTensorDescriptorLayout(options_, size, alignment);
  }

 private:
  spv_validator_options options_;
};

class OptimizerOptions {
 public:
  OptimizerOptions() : options_(spvOptimizerOptionsCreate()) {}
  OptimizerOptions(OptimizerOptions &&other) noexcept : options_(other.options_) { other.options_ = nullptr; }
  OptimizerOptions &operator=(OptimizerOptions &&other) noexcept {
    std::swap(options_, other.options_);
    return *this;
  }
  ~OptimizerOptions() { spvOptimizerOptionsDestroy(options_); }
  operator spv_optimizer_options() const { return options_; }

  void set_run_validator(bool value) { spvOptimizerOptionsSetRunValidator(options_, value); }
  void set_validator_options(const ValidatorOptions &validator) {
    spvOptimizerOptionsSetValidatorOptions(options_, validator);
  }
  void set_max_id_bound(uint32_t value) { spvOptimizerOptionsSetMaxIdBound(options_, value); }
  void set_preserve_bindings(bool value) { spvOptimizerOptionsSetPreserveBindings(options_, value); }
  void set_preserve_spec_constants(bool value) { spvOptimizerOptionsSetPreserveSpecConstants(options_, value); }

 private:
  spv_optimizer_options options_;
};

class ReducerOptions {
 public:
  ReducerOptions() : options_(spvReducerOptionsCreate()) {}
  ReducerOptions(ReducerOptions &&other) noexcept : options_(other.options_) { other.options_ = nullptr; }
  ReducerOptions &operator=(ReducerOptions &&other) noexcept {
    std::swap(options_, other.options_);
    return *this;
  }
  ~ReducerOptions() { spvReducerOptionsDestroy(options_); }
  operator spv_reducer_options() const { return options_; }

  void set_step_limit(uint32_t value) { spvReducerOptionsSetStepLimit(options_, value); }
  void set_fail_on_validation_error(bool value) { spvReducerOptionsSetFailOnValidationError(options_, value); }
  void set_target_function(uint32_t value) { spvReducerOptionsSetTargetFunction(options_, value); }

 private:
  spv_reducer_options options_;
};

class FuzzerOptions {
 public:
  FuzzerOptions() : options_(spvFuzzerOptionsCreate()) {}
  FuzzerOptions(FuzzerOptions &&other) noexcept : options_(other.options_) { other.options_ = nullptr; }
  FuzzerOptions &operator=(FuzzerOptions &&other) noexcept {
    std::swap(options_, other.options_);
    return *this;
  }
  ~FuzzerOptions() { spvFuzzerOptionsDestroy(options_); }
  operator spv_fuzzer_options() const { return options_; }

  void enable_replay_validation() { spvFuzzerOptionsEnableReplayValidation(options_); }
  void set_random_seed(uint32_t value) { spvFuzzerOptionsSetRandomSeed(options_, value); }
  void set_replay_range(int32_t value) { spvFuzzerOptionsSetReplayRange(options_, value); }
  void set_shrinker_step_limit(uint32_t value) { spvFuzzerOptionsSetShrinkerStepLimit(options_, value); }
  void enable_fuzzer_pass_validation() { spvFuzzerOptionsEnableFuzzerPassValidation(options_); }
  void enable_all_passes() { spvFuzzerOptionsEnableAllPasses(options_); }

 private:
  spv_fuzzer_options options_;
};

// Each call returns whether it succeeded, tells the consumer why not, and leaves its output alone on failure.
class SpirvTools {
 public:
  enum {
    kDefaultAssembleOption = SPV_TEXT_TO_BINARY_OPTION_NONE,
    kDefaultDisassembleOption = SPV_BINARY_TO_TEXT_OPTION_NO_HEADER | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES
  };

  explicit SpirvTools(spv_target_env env) : context_(env) {}

  void SetMessageConsumer(MessageConsumer consumer) { context_.SetMessageConsumer(std::move(consumer)); }
  bool IsValid() const { return context_.CContext() != nullptr; }

  bool Assemble(const char *text, size_t text_size, std::vector<uint32_t> *binary,
                uint32_t options = kDefaultAssembleOption) const {
    spv_binary output = nullptr;
    spv_result_t result = spvTextToBinaryWithOptions(context_.CContext(), text, text_size, options, &output, nullptr);
    return detail::TakeBinary(result, output, binary) == SPV_SUCCESS;
  }
  bool Assemble(const std::string &text, std::vector<uint32_t> *binary,
                uint32_t options = kDefaultAssembleOption) const {
    return Assemble(text.data(), text.size(), binary, options);
  }

  bool Disassemble(const uint32_t *binary, size_t binary_size, std::string *text,
                   uint32_t options = kDefaultDisassembleOption) const {
    spv_text output = nullptr;
    spv_result_t result = spvBinaryToText(context_.CContext(), binary, binary_size, options, &output, nullptr);
    if (output) text->assign(output->str, output->length);
    spvTextDestroy(output);
    return result == SPV_SUCCESS;
  }
  bool Disassemble(const std::vector<uint32_t> &binary, std::string *text,
                   uint32_t options = kDefaultDisassembleOption) const {
    return Disassemble(binary.data(), binary.size(), text, options);
  }

  bool Parse(const std::vector<uint32_t> &binary, const HeaderParser &header_parser,
             const InstructionParser &instruction_parser, spv_diagnostic *diagnostic = nullptr) {
    Parsers parsers = {header_parser, instruction_parser};
    return spvBinaryParse(context_.CContext(), &parsers, binary.data(), binary.size(),
                          header_parser ? OnHeader : nullptr, instruction_parser ? OnInstruction : nullptr,
                          diagnostic) == SPV_SUCCESS;
  }

  bool Validate(const uint32_t *binary, size_t binary_size, spv_validator_options options) const {
    spv_const_binary_t input = {binary, binary_size};
    return spvValidateWithOptions(context_.CContext(), options, &input, nullptr) == SPV_SUCCESS;
  }
  bool Validate(const uint32_t *binary, size_t binary_size) const { return Validate(binary, binary_size, nullptr); }
  bool Validate(const std::vector<uint32_t> &binary) const { return Validate(binary.data(), binary.size()); }

 private:
  struct Parsers {
    const HeaderParser &header;
    const InstructionParser &instruction;
  };

  static spv_result_t OnHeader(void *parsers, spv_endianness_t endianness, uint32_t magic, uint32_t version,
                               uint32_t generator, uint32_t bound, uint32_t reserved) {
    return static_cast<Parsers *>(parsers)->header(endianness,
                                                   spv_parsed_header_t{magic, version, generator, bound, reserved});
  }
  static spv_result_t OnInstruction(void *parsers, const spv_parsed_instruction_t *instruction) {
    return static_cast<Parsers *>(parsers)->instruction(*instruction);
  }

  Context context_;
};

} // namespace spvtools

#endif
