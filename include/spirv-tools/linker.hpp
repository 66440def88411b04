// The linker of SPIRV-Tools, as inline wrappers.
#ifndef INCLUDE_SPIRV_TOOLS_LINKER_HPP_
#define INCLUDE_SPIRV_TOOLS_LINKER_HPP_

#include <cstdint>
#include <string>
#include <vector>

#include "libspirv.hpp"

namespace spvtools {

class LinkerOptions {
 public:
  bool GetCreateLibrary() const { return (switches_ & SPV_SPRY_CREATE_LIBRARY) != 0; }
  void SetCreateLibrary(bool value) { Switch(SPV_SPRY_CREATE_LIBRARY, value); }
  bool GetVerifyIds() const { return (switches_ & SPV_SPRY_VERIFY_IDS) != 0; }
  void SetVerifyIds(bool value) { Switch(SPV_SPRY_VERIFY_IDS, value); }
  bool GetAllowPartialLinkage() const { return (switches_ & SPV_SPRY_ALLOW_PARTIAL_LINKAGE) != 0; }
  void SetAllowPartialLinkage(bool value) { Switch(SPV_SPRY_ALLOW_PARTIAL_LINKAGE, value); }
  bool GetUseHighestVersion() const { return (switches_ & SPV_SPRY_USE_HIGHEST_VERSION) != 0; }
  void SetUseHighestVersion(bool value) { Switch(SPV_SPRY_USE_HIGHEST_VERSION, value); }
  bool GetAllowPtrTypeMismatch() const { return (switches_ & SPV_SPRY_ALLOW_POINTER_MISMATCH) != 0; }
  void SetAllowPtrTypeMismatch(bool value) { Switch(SPV_SPRY_ALLOW_POINTER_MISMATCH, value); }
  // Messages use these names, if there is one for each module.
  std::vector<std::string> GetInFiles() const { return files_; }
  void SetInFiles(std::vector<std::string> files) { files_ = std::move(files); }

  // Link refuses function variants.
  bool GetHasFnVarCapabilities() const { return (switches_ & SPV_SPRY_FUNCTION_VARIANTS) != 0; }
  void SetHasFnVarCapabilities(bool value) { Switch(SPV_SPRY_FUNCTION_VARIANTS, value); }
  std::string GetFnVarTargetsCsv() const { return targets_; }
  void SetFnVarTargetsCsv(std::string csv) { targets_ = std::move(csv); }
  std::string GetFnVarArchitecturesCsv() const { return architectures_; }
  void SetFnVarArchitecturesCsv(std::string csv) { architectures_ = std::move(csv); }

  // Spry's own: the options as spvSpryLink takes them.
  uint32_t Switches() const {
    return targets_.empty() && architectures_.empty() ? switches_ : switches_ | SPV_SPRY_FUNCTION_VARIANTS;
  }

 private:
  void Switch(uint32_t bit, bool value) { switches_ = value ? switches_ | bit : switches_ & ~bit; }

  uint32_t switches_ = 0;
  std::vector<std::string> files_;
  std::string targets_, architectures_;
};

inline spv_result_t Link(const Context &context, const uint32_t *const *binaries, const size_t *binary_sizes,
                         size_t num_binaries, std::vector<uint32_t> *linked_binary,
                         const LinkerOptions &options = LinkerOptions()) {
  const std::vector<std::string> files = options.GetInFiles();
  std::vector<const char *> names(files.size());
  for (size_t i = 0; i < files.size(); i++) names[i] = files[i].c_str();
  spv_binary linked = nullptr;
  spv_result_t result =
      spvSpryLink(context.CContext(), binaries, binary_sizes, names.size() == num_binaries ? names.data() : nullptr,
                  num_binaries, options.Switches(), &linked);
  return detail::TakeBinary(result, linked, linked_binary);
}

inline spv_result_t Link(const Context &context, const std::vector<std::vector<uint32_t>> &binaries,
                         std::vector<uint32_t> *linked_binary, const LinkerOptions &options = LinkerOptions()) {
  std::vector<const uint32_t *> words(binaries.size());
  std::vector<size_t> sizes(binaries.size());
  for (size_t i = 0; i < binaries.size(); i++) {
    words[i] = binaries[i].data();
    sizes[i] = binaries[i].size();
  }
  return Link(context, words.data(), sizes.data(), binaries.size(), linked_binary, options);
}

} // namespace spvtools

#endif
