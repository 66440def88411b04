// SPIRV-Tools' optimizer class. A pass is a command-line flag of 'spry opt', whose help says what each one does.
#ifndef INCLUDE_SPIRV_TOOLS_OPTIMIZER_HPP_
#define INCLUDE_SPIRV_TOOLS_OPTIMIZER_HPP_

#include <locale>
#include <memory>
#include <ostream>
#include <sstream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "libspirv.hpp"

namespace spvtools {

namespace opt {
// The caller defines this, as DXC does, with the members `uint32_t descriptor_set` and `uint32_t binding`.
struct DescriptorSetAndBinding;
} // namespace opt

class Optimizer {
 public:
  // Made by the Create...Pass functions below.
  struct PassToken {
    explicit PassToken(std::string text = std::string(), bool keeps_interface = false)
        : flag(std::move(text)), preserve_interface(keeps_interface) {}

    std::string flag; // empty for a pass that does nothing
    bool preserve_interface;
    // The caller's sets, which a run fills or else appends to the flag.
    std::unordered_set<uint32_t> *live_locations = nullptr, *live_builtins = nullptr;
    bool fills_sets = false;
  };

  explicit Optimizer(spv_target_env env) : env_(env) {}
  Optimizer(const Optimizer &) = delete;
  Optimizer &operator=(const Optimizer &) = delete;

  void SetMessageConsumer(MessageConsumer consumer) { consumer_ = std::move(consumer); }
  const MessageConsumer &consumer() const { return consumer_; }
  void SetTargetEnv(spv_target_env env) { env_ = env; }
  Optimizer &SetPrintAll(std::ostream *out) {
    print_all_ = out;
    return *this;
  }
  Optimizer &SetTimeReport(std::ostream *out) {
    time_report_ = out;
    return *this;
  }
  Optimizer &SetValidateAfterAll(bool validate) {
    validate_after_all_ = validate;
    return *this;
  }

  // If any pass is to preserve the interface, all of them do.
  Optimizer &RegisterPass(PassToken &&pass) {
    if (!pass.flag.empty()) passes_.push_back(std::move(pass));
    return *this;
  }
  Optimizer &RegisterPerformancePasses(bool preserve_interface) {
    return RegisterPass(PassToken("-O", preserve_interface));
  }
  Optimizer &RegisterSizePasses(bool preserve_interface) { return RegisterPass(PassToken("-Os", preserve_interface)); }
  Optimizer &RegisterLegalizationPasses(bool preserve_interface) {
    return RegisterPass(PassToken("--legalize-hlsl", preserve_interface));
  }
  Optimizer &RegisterPerformancePasses() { return RegisterPerformancePasses(false); }
  Optimizer &RegisterSizePasses() { return RegisterSizePasses(false); }
  Optimizer &RegisterLegalizationPasses() { return RegisterLegalizationPasses(false); }

  bool RegisterPassFromFlag(const std::string &flag, bool preserve_interface = false) {
    Context context(env_);
    context.SetMessageConsumer(consumer_);
    if (!spvSpryCheckPass(context.CContext(), flag.c_str())) return false;
    RegisterPass(PassToken(flag, preserve_interface));
    return true;
  }
  bool RegisterPassesFromFlags(const std::vector<std::string> &flags, bool preserve_interface = false) {
    for (const std::string &flag : flags) {
      if (!RegisterPassFromFlag(flag, preserve_interface)) return false;
    }
    return true;
  }
  bool FlagHasValidForm(const std::string &flag) const {
    if (flag == "-O" || flag == "-Os" || flag == "-Ofast" || (flag.size() > 2 && flag.compare(0, 2, "--") == 0))
      return true;
    std::string message = "'" + flag + "' is not a flag: it should be --name, --name=value, -O, -Os or -Ofast";
    if (consumer_) consumer_(SPV_MSG_ERROR, "", spv_position_t(), message.c_str());
    return false;
  }

  // The flags, without their leading "--". They last until the next pass is registered.
  std::vector<const char *> GetPassNames() const {
    std::vector<const char *> names;
    names.reserve(passes_.size());
    for (const PassToken &pass : passes_) names.push_back(pass.flag.c_str() + (pass.flag[1] == '-' ? 2 : 0));
    return names;
  }

  // The output may be the vector that holds the input. It is left alone on failure.
  bool Run(const uint32_t *binary, size_t binary_size, std::vector<uint32_t> *optimized,
           spv_optimizer_options options) const {
    uint32_t switches = 0;
    if (validate_after_all_) switches |= SPV_SPRY_VALIDATE_AFTER_ALL;
    if (print_all_) switches |= SPV_SPRY_PRINT_ALL;
    if (time_report_) switches |= SPV_SPRY_TIME_REPORT;
    std::vector<std::string> texts(passes_.size());
    std::vector<const char *> flags(passes_.size());
    for (size_t i = 0; i < passes_.size(); i++) {
      if (passes_[i].preserve_interface) switches |= SPV_SPRY_PRESERVE_INTERFACE;
      texts[i] = FullFlag(passes_[i]);
      flags[i] = texts[i].c_str();
    }
    Context context(env_);
    Listener listener = {*this, 0};
    spvSprySetConsumer(context.CContext(), OnMessage, &listener);
    spv_binary output = nullptr;
    spv_result_t result = spvSpryOptimize(context.CContext(), flags.data(), flags.size(), switches, options, binary,
                                          binary_size, &output);
    return detail::TakeBinary(result, output, optimized) == SPV_SUCCESS;
  }
  bool Run(const uint32_t *binary, size_t binary_size, std::vector<uint32_t> *optimized) const {
    return Run(binary, binary_size, optimized, nullptr);
  }
  bool Run(const uint32_t *binary, size_t binary_size, std::vector<uint32_t> *optimized,
           const ValidatorOptions &validator, bool skip_validation) const {
    OptimizerOptions options;
    options.set_validator_options(validator);
    options.set_run_validator(!skip_validation);
    return Run(binary, binary_size, optimized, options);
  }

 private:
  struct Listener {
    const Optimizer &optimizer;
    size_t next_pass; // where to look for the pass that the next list of live inputs belongs to
  };

  // A list of live inputs reads "L0 L3 B1": locations and built-ins.
  static std::string FullFlag(const PassToken &pass) {
    std::string list;
    if (pass.fills_sets || !pass.live_locations || !pass.live_builtins) return pass.flag;
    for (uint32_t location : *pass.live_locations) list += " L" + std::to_string(location);
    for (uint32_t builtin : *pass.live_builtins) list += " B" + std::to_string(builtin);
    return pass.flag + list.erase(0, 1);
  }

  void FillSets(size_t *next_pass, const char *list) const {
    while (*next_pass < passes_.size() && !passes_[*next_pass].fills_sets) ++*next_pass;
    if (*next_pass == passes_.size()) return;
    const PassToken &pass = passes_[(*next_pass)++];
    std::istringstream stream(list);
    stream.imbue(std::locale::classic());
    char kind;
    for (uint32_t value; stream >> kind >> value;)
      (kind == 'L' ? pass.live_locations : pass.live_builtins)->insert(value);
  }

  static void OnMessage(void *user, spv_message_level_t level, const spv_position_t *position, const char *message) {
    Listener &listener = *static_cast<Listener *>(user);
    const Optimizer &self = listener.optimizer;
    const std::string text = message, live_inputs = "live inputs:";
    if (level != SPV_MSG_INFO) {
      if (self.consumer_) self.consumer_(level, "", *position, message);
    } else if (text.compare(0, live_inputs.size(), live_inputs) == 0) {
      self.FillSets(&listener.next_pass, message + live_inputs.size());
    } else if (self.print_all_ && (!self.time_report_ || text.find("OpMemoryModel") != std::string::npos)) {
      *self.print_all_ << text << '\n';
    } else if (self.time_report_) {
      *self.time_report_ << text << '\n';
    }
  }

  spv_target_env env_;
  MessageConsumer consumer_;
  std::vector<PassToken> passes_;
  std::ostream *print_all_ = nullptr, *time_report_ = nullptr;
  bool validate_after_all_ = false;
};

#define SPRY_FACTORY(Name, flag) \
  inline Optimizer::PassToken Create##Name##Pass() { return Optimizer::PassToken(flag); }

SPRY_FACTORY(AmdExtToKhr, "--amd-ext-to-khr")
SPRY_FACTORY(BlockMerge, "--merge-blocks")
SPRY_FACTORY(CCP, "--ccp")
SPRY_FACTORY(CFGCleanup, "--cfg-cleanup")
SPRY_FACTORY(CanonicalizeIds, "--canonicalize-ids")
SPRY_FACTORY(CodeSinking, "--code-sink")
SPRY_FACTORY(CombineAccessChains, "--combine-access-chains")
SPRY_FACTORY(CompactIds, "--compact-ids")
SPRY_FACTORY(ConvertRelaxedToHalf, "--convert-relaxed-to-half")
SPRY_FACTORY(ConvertToUntyped, "--convert-to-untyped")
SPRY_FACTORY(CopyPropagateArrays, "--copy-propagate-arrays")
SPRY_FACTORY(DeadBranchElim, "--eliminate-dead-branches")
SPRY_FACTORY(DeadInsertElim, "--eliminate-dead-inserts")
SPRY_FACTORY(DeadVariableElimination, "--eliminate-dead-variables")
SPRY_FACTORY(DescriptorArrayScalarReplacement, "--descriptor-array-scalar-replacement")
SPRY_FACTORY(DescriptorCompositeScalarReplacement, "--descriptor-composite-scalar-replacement")
SPRY_FACTORY(DescriptorScalarReplacement, "--descriptor-scalar-replacement")
SPRY_FACTORY(EliminateDeadConstant, "--eliminate-dead-const")
SPRY_FACTORY(EliminateDeadFunctions, "--eliminate-dead-functions")
SPRY_FACTORY(EliminateDeadInputComponents, "--eliminate-dead-input-components=all")
SPRY_FACTORY(EliminateDeadInputComponentsSafe, "--eliminate-dead-input-components")
SPRY_FACTORY(EliminateDeadMembers, "--eliminate-dead-members")
SPRY_FACTORY(EliminateDeadOutputComponents, "--eliminate-dead-output-components")
SPRY_FACTORY(FixFuncCallArguments, "--fix-func-call-param")
SPRY_FACTORY(FixStorageClass, "--fix-storage-class")
SPRY_FACTORY(FlattenDecoration, "--flatten-decorations")
SPRY_FACTORY(FoldSpecConstantOpAndComposite, "--fold-spec-const-op-composite")
SPRY_FACTORY(FreezeSpecConstantValue, "--freeze-spec-const")
SPRY_FACTORY(GraphicsRobustAccess, "--graphics-robust-access")
SPRY_FACTORY(IfConversion, "--if-conversion")
SPRY_FACTORY(InlineExhaustive, "--inline-entry-points-exhaustive")
SPRY_FACTORY(InlineOpaque, "--inline-entry-points-opaque")
SPRY_FACTORY(InsertExtractElim, "--eliminate-insert-extract")
SPRY_FACTORY(InterfaceVariableScalarReplacement, "--interface-variable-scalar-replacement")
SPRY_FACTORY(InterpolateFixup, "--interpolate-fixup")
SPRY_FACTORY(InvocationInterlockPlacement, "--invocation-interlock-placement")
SPRY_FACTORY(LegalizeMultidimArray, "--legalize-multidim-array")
SPRY_FACTORY(LocalAccessChainConvert, "--convert-local-access-chains")
SPRY_FACTORY(LocalMultiStoreElim, "--eliminate-local-multi-store")
SPRY_FACTORY(LocalRedundancyElimination, "--local-redundancy-elimination")
SPRY_FACTORY(LocalSingleBlockLoadStoreElim, "--eliminate-local-single-block")
SPRY_FACTORY(LocalSingleStoreElim, "--eliminate-local-single-store")
SPRY_FACTORY(LoopInvariantCodeMotion, "--loop-invariant-code-motion")
SPRY_FACTORY(LoopPeeling, "--loop-peeling")
SPRY_FACTORY(LoopUnswitch, "--loop-unswitch")
SPRY_FACTORY(MergeReturn, "--merge-return")
SPRY_FACTORY(OpExtInstWithForwardReferenceFixup, "--fix-opextinst-opcodes")
SPRY_FACTORY(PrivateToLocal, "--private-to-local")
SPRY_FACTORY(RedundancyElimination, "--redundancy-elimination")
SPRY_FACTORY(RelaxFloatOps, "--relax-float-ops")
SPRY_FACTORY(RemoveDontInline, "--remove-dont-inline")
SPRY_FACTORY(RemoveDuplicates, "--remove-duplicates")
SPRY_FACTORY(RemoveUnusedInterfaceVariables, "--remove-unused-interface-variables")
SPRY_FACTORY(ReplaceDescArrayAccessUsingVarIndex, "--replace-desc-array-access-using-var-index")
SPRY_FACTORY(ReplaceInvalidOpcode, "--replace-invalid-opcode")
SPRY_FACTORY(ResolveBindingConflicts, "--resolve-binding-conflicts")
SPRY_FACTORY(SSARewrite, "--ssa-rewrite")
SPRY_FACTORY(Simplification, "--simplify-instructions")
SPRY_FACTORY(SplitCombinedImageSampler, "--split-combined-image-sampler")
SPRY_FACTORY(SpreadVolatileSemantics, "--spread-volatile-semantics")
SPRY_FACTORY(StrengthReduction, "--strength-reduction")
SPRY_FACTORY(StripDebugInfo, "--strip-debug")
SPRY_FACTORY(StripNonSemanticInfo, "--strip-nonsemantic")
SPRY_FACTORY(StripReflectInfo, "--strip-reflect")
SPRY_FACTORY(TrimCapabilities, "--trim-capabilities")
SPRY_FACTORY(UnifyConstant, "--unify-const")
SPRY_FACTORY(UpgradeMemoryModel, "--upgrade-memory-model")
SPRY_FACTORY(VectorDCE, "--vector-dce")
SPRY_FACTORY(Workaround1209, "--workaround-1209")
SPRY_FACTORY(WrapOpKill, "--wrap-opkill")
// These three do nothing in SPIRV-Tools either.
SPRY_FACTORY(Null, "")
SPRY_FACTORY(PropagateLineInfo, "")
SPRY_FACTORY(RedundantLineInfoElim, "")

#undef SPRY_FACTORY

namespace detail {

// A flag with a value, whatever the program's locale is.
template <typename Value>
Optimizer::PassToken PassWith(const char *name, const Value &value) {
  std::ostringstream flag;
  flag.imbue(std::locale::classic());
  flag << name << '=' << std::fixed << value;
  return Optimizer::PassToken(flag.str());
}

inline Optimizer::PassToken PassWithSets(const char *flag, std::unordered_set<uint32_t> *locations,
                                         std::unordered_set<uint32_t> *builtins, bool fills_sets) {
  Optimizer::PassToken pass(flag);
  pass.live_locations = locations;
  pass.live_builtins = builtins;
  pass.fills_sets = fills_sets;
  return pass;
}

inline void AppendPair(std::string *list, uint32_t key, const std::string &value) {
  *list += (list->empty() ? "" : " ") + std::to_string(key) + ":" + value;
}

} // namespace detail

inline Optimizer::PassToken CreateAggressiveDCEPass(bool preserve_interface, bool remove_outputs) {
  return Optimizer::PassToken(
      remove_outputs ? "--eliminate-dead-code-aggressive=remove-outputs" : "--eliminate-dead-code-aggressive",
      preserve_interface);
}
inline Optimizer::PassToken CreateAggressiveDCEPass(bool preserve_interface) {
  return CreateAggressiveDCEPass(preserve_interface, false);
}
inline Optimizer::PassToken CreateAggressiveDCEPass() { return CreateAggressiveDCEPass(false, false); }

inline Optimizer::PassToken CreateAnalyzeLiveInputPass(std::unordered_set<uint32_t> *live_locations,
                                                       std::unordered_set<uint32_t> *live_builtins) {
  return detail::PassWithSets("--analyze-live-input", live_locations, live_builtins, true);
}

// The sets are read when Run starts.
inline Optimizer::PassToken CreateEliminateDeadOutputStoresPass(std::unordered_set<uint32_t> *live_locations,
                                                                std::unordered_set<uint32_t> *live_builtins) {
  return detail::PassWithSets("--eliminate-dead-output-stores=", live_locations, live_builtins, false);
}

// A template, so that the pair's type need be complete only where this is called.
template <typename Pair = opt::DescriptorSetAndBinding>
Optimizer::PassToken CreateConvertToSampledImagePass(const std::vector<Pair> &pairs) {
  std::string list;
  for (const Pair &pair : pairs) detail::AppendPair(&list, pair.descriptor_set, std::to_string(pair.binding));
  return list.empty() ? CreateNullPass() : detail::PassWith("--convert-to-sampled-image", list);
}

inline Optimizer::PassToken CreateLoopFissionPass(size_t threshold) {
  return detail::PassWith("--loop-fission", threshold);
}

inline Optimizer::PassToken CreateLoopFusionPass(size_t max_registers_per_loop) {
  return detail::PassWith("--loop-fusion", max_registers_per_loop);
}

inline Optimizer::PassToken CreateLoopUnrollPass(bool fully_unroll, int factor = 0) {
  if (fully_unroll) return Optimizer::PassToken("--loop-unroll");
  return factor > 1 ? detail::PassWith("--loop-unroll-partial", factor) : CreateNullPass();
}

inline Optimizer::PassToken CreateModifyMaximalReconvergencePass(bool add) {
  return detail::PassWith("--modify-maximal-reconvergence", add ? "add" : "remove");
}

inline Optimizer::PassToken CreateReduceLoadSizePass(double threshold = 0.9) {
  return detail::PassWith("--reduce-load-size", threshold);
}

inline Optimizer::PassToken CreateScalarReplacementPass(uint32_t size_limit = 0) {
  return detail::PassWith("--scalar-replacement", size_limit);
}

inline Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::string> &values) {
  std::string list;
  for (const auto &entry : values) detail::AppendPair(&list, entry.first, entry.second);
  return list.empty() ? CreateNullPass() : detail::PassWith("--set-spec-const-default-value", list);
}

// Each value is its bits, the low word first.
inline Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::vector<uint32_t>> &values) {
  std::string list;
  for (const auto &entry : values) {
    std::string bytes;
    for (uint32_t word : entry.second)
      for (int shift : {4, 0, 12, 8, 20, 16, 28, 24}) bytes += "0123456789abcdef"[word >> shift & 15];
    if (!bytes.empty()) detail::AppendPair(&list, entry.first, bytes);
  }
  return list.empty() ? CreateNullPass() : detail::PassWith("--set-spec-const-default-words", list);
}

inline Optimizer::PassToken CreateStructPackingPass(const char *name, const char *rule) {
  return detail::PassWith("--struct-packing", std::string(name) + ":" + rule);
}

inline Optimizer::PassToken CreateSwitchDescriptorSetPass(uint32_t from, uint32_t to) {
  return detail::PassWith("--switch-descriptorset", std::to_string(from) + ":" + std::to_string(to));
}

} // namespace spvtools

#endif
