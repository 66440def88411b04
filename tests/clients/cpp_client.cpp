// A client of the C++ interface, built as C++11 without exceptions or RTTI.
#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/linker.hpp>
#include <spirv-tools/optimizer.hpp>
#include <sstream>

#include "client.h"

// DXC defines this itself, and after the header.
struct spvtools::opt::DescriptorSetAndBinding {
  uint32_t descriptor_set;
  uint32_t binding;
};

namespace {

using Words = std::vector<uint32_t>;

const spv_target_env kEnv = SPV_ENV_VULKAN_1_3;
std::string messages;

void Collect(spv_message_level_t, const char *, const spv_position_t &, const char *message) { messages += message; }

Words Assemble(const std::string &text) {
  Words words;
  CHECK(spvtools::SpirvTools(kEnv).Assemble(text, &words));
  return words;
}

bool Shows(const Words &words, const char *part) {
  std::string text;
  CHECK(spvtools::SpirvTools(kEnv).Disassemble(words, &text));
  return text.find(part) != std::string::npos;
}

void TryTools(const Words &shader) {
  spvtools::SpirvTools tools(kEnv);
  tools.SetMessageConsumer(Collect);
  CHECK(tools.IsValid() && tools.Validate(shader) && messages.empty());
  CHECK(!tools.Validate(shader.data(), shader.size() - 1) && !messages.empty());
  Words kept = shader;
  CHECK(!tools.Assemble("OpNone", &kept) && kept == shader);
  size_t words = 5;
  uint32_t bound = 0;
  auto on_header = [&](spv_endianness_t, const spv_parsed_header_t &header) {
    bound = header.bound;
    return SPV_SUCCESS;
  };
  auto on_instruction = [&](const spv_parsed_instruction_t &instruction) {
    words += instruction.num_words;
    return SPV_SUCCESS;
  };
  CHECK(tools.Parse(shader, on_header, on_instruction) && bound == shader[3] && words == shader.size());
}

void TryMovedContext() {
  spvtools::Context first(kEnv);
  first.SetMessageConsumer(Collect);
  spvtools::Context second(std::move(first));
  messages.clear();
  CHECK(spvValidateBinary(second.CContext(), nullptr, 0, nullptr) != SPV_SUCCESS && !messages.empty());
}

void TryOptimizer(Words words) {
  spvtools::Optimizer optimizer(kEnv);
  optimizer.SetMessageConsumer(Collect);
  std::ostringstream printed;
  optimizer.RegisterPerformancePasses().RegisterPass(spvtools::CreateCompactIdsPass()).SetPrintAll(&printed);
  CHECK(!optimizer.RegisterPassFromFlag("--no-such-pass") && messages.find("--no-such-pass") != std::string::npos);
  messages.clear();
  CHECK(optimizer.Run(words.data(), words.size(), &words) && messages.empty());
  CHECK(!Shows(words, "OpFunctionCall") && words[3] < 30 && spvtools::SpirvTools(kEnv).Validate(words));
  CHECK(printed.str().find("OpFunctionCall") != std::string::npos);
  Words kept = words;
  CHECK(!optimizer.Run(words.data(), 7, &words, spvtools::ValidatorOptions(), false) && words == kept);
}

void TryLinker(const Words &shader) {
  spvtools::Context context(kEnv);
  context.SetMessageConsumer(Collect);
  Words linked;
  CHECK(spvtools::Link(context, {shader}, &linked) == SPV_SUCCESS && spvtools::SpirvTools(kEnv).Validate(linked));
  spvtools::Context older(SPV_ENV_UNIVERSAL_1_5);
  CHECK(spvtools::Link(older, {shader}, &linked) == SPV_SUCCESS && linked[1] == 0x10600);
  spvtools::LinkerOptions options;
  options.SetInFiles({"first", "second"});
  CHECK(spvtools::Link(context, {shader, shader}, &linked, options) == SPV_ERROR_INVALID_BINARY);
  CHECK(messages.find("in both 'first' and 'second'") != std::string::npos);
}

bool Apply(spvtools::Optimizer::PassToken pass, Words *words) {
  spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
  return optimizer.RegisterPass(std::move(pass)).Run(words->data(), words->size(), words);
}

void TrySpecConstants() {
  Words words = Assemble(
      "OpCapability Shader OpCapability Linkage OpCapability Int64 OpMemoryModel Logical GLSL450 "
      "OpDecorate %a SpecId 1 OpDecorate %b SpecId 2 %float = OpTypeFloat 32 %long = OpTypeInt 64 0 "
      "%a = OpSpecConstant %float 0 %b = OpSpecConstant %long 0");
  std::unordered_map<uint32_t, Words> bits = {{1, {0x3FC00000}}, {2, {1, 1}}};
  CHECK(Apply(spvtools::CreateSetSpecConstantDefaultValuePass(bits), &words));
  CHECK(Shows(words, "%float 1.5") && Shows(words, "%ulong 4294967297"));
  std::unordered_map<uint32_t, std::string> texts = {{1, "2.5"}, {2, "7"}};
  CHECK(Apply(spvtools::CreateSetSpecConstantDefaultValuePass(texts), &words));
  CHECK(Shows(words, "%float 2.5") && Shows(words, "%ulong 7"));
}

// The validation layers pass on whatever size the application gave, and expect the run to go on.
void TryLayersValues() {
  Words words = Assemble(
      "OpCapability Shader OpCapability Linkage OpCapability Int16 OpCapability ConstantDataKHR "
      "OpExtension \"SPV_KHR_constant_data\" OpMemoryModel Logical GLSL450 "
      "OpDecorate %wide SpecId 0 OpDecorate %narrow SpecId 1 OpDecorate %length SpecId 2 OpDecorate %data SpecId 3 "
      "%uint = OpTypeInt 32 0 %short = OpTypeInt 16 1 %wide = OpSpecConstant %uint 70 %narrow = OpSpecConstant %short "
      "0 "
      "%length = OpSpecConstant %uint 1 %array = OpTypeArray %uint %length %data = OpSpecConstantDataKHR %array 1");
  std::unordered_map<uint32_t, Words> bits = {{0, {1, 2}}, {1, {0x1FFFE}}, {2, {3}}, {3, {9, 0x12345678, 7}}};
  CHECK(Apply(spvtools::CreateSetSpecConstantDefaultValuePass(bits), &words));
  CHECK(Apply(spvtools::CreateFreezeSpecConstantValuePass(), &words) && !Shows(words, "Spec"));
  CHECK(Shows(words, "%uint 70") && Shows(words, "%short -2") && Shows(words, "_uint_3 9 305419896 7"));
}

void TryCombinedSamplers() {
  Words words = Assemble(
      "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 "
      "OpDecorate %texture DescriptorSet 2 OpDecorate %texture Binding 5 %float = OpTypeFloat 32 "
      "%image = OpTypeImage %float 2D 0 0 0 1 Unknown %pointer = OpTypePointer UniformConstant %image "
      "%texture = OpVariable %pointer UniformConstant");
  CHECK(Apply(spvtools::CreateConvertToSampledImagePass({{5, 2}}), &words) && !Shows(words, "OpTypeSampledImage"));
  CHECK(Apply(spvtools::CreateConvertToSampledImagePass({{2, 5}}), &words) && Shows(words, "OpTypeSampledImage"));
}

// Both stages have the locations 0 and 3 as %a and %b.
Words Stage(const std::string &model, const std::string &mode, const std::string &storage, const std::string &body) {
  return Assemble(
      "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint " + model + " %main \"main\" %a %b " + mode +
      " OpName %a \"a\" OpName %b \"b\" OpDecorate %a Location 0 OpDecorate %b Location 3 "
      "%void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32 %one = OpConstant %float 1 "
      "%pointer = OpTypePointer " +
      storage + " %float %a = OpVariable %pointer " + storage + " %b = OpVariable %pointer " + storage +
      " %main = OpFunction %void None %action %start = OpLabel " + body + " OpReturn OpFunctionEnd");
}

void TryLiveInputs() {
  Words fragment = Stage("Fragment", "OpExecutionMode %main OriginUpperLeft", "Input", "%x = OpLoad %float %b");
  Words vertex = Stage("Vertex", "", "Output", "OpStore %a %one OpStore %b %one");
  std::unordered_set<uint32_t> locations, builtins;
  CHECK(Apply(spvtools::CreateAnalyzeLiveInputPass(&locations, &builtins), &fragment));
  CHECK(locations == std::unordered_set<uint32_t>{3} && builtins.count(1)); // PointSize is for the rasterizer
  CHECK(Apply(spvtools::CreateEliminateDeadOutputStoresPass(&locations, &builtins), &vertex));
  CHECK(!Shows(vertex, "OpStore %a") && Shows(vertex, "OpStore %b"));
}

} // namespace

int main(int count, char **arguments) {
  Words shader = Assemble(read_shader(count, arguments));
  TryTools(shader);
  TryMovedContext();
  TryOptimizer(shader);
  TrySpecConstants();
  TryLayersValues();
  TryCombinedSamplers();
  TryLiveInputs();
  TryLinker(shader);
  return 0;
}
