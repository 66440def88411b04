"""Rules on a module's structure, and the validator's messages.

A row is code with «right¦wrong» in it, then -> and a part of the message that the wrong form gets. Semicolons separate
statements, "name:" is a label, and each statement goes to the section where it belongs unless it starts with "!".
"""

import json
import re
import unittest

from support import assemble, run

CHOICE = re.compile("«(.*?)¦(.*?)»")
DECLARATIONS = """
%void = OpTypeVoid; %bool = OpTypeBool; %uint = OpTypeInt 32 0; %float = OpTypeFloat 32; %vec = OpTypeVector %float 2
%yes = OpConstantTrue %bool; %u0 = OpConstant %uint 0; %u1 = OpConstant %uint 1; %u2 = OpConstant %uint 2
%f1 = OpConstant %float 1; %local = OpTypePointer Function %uint; %entry = OpTypeFunction %void
"""
SECTIONS = [
    "OpCapability",
    "OpExtension",
    "OpExtInstImport",
    "OpMemoryModel",
    "OpEntryPoint",
    "OpExecutionMode",
    "OpString|OpSource",
    "OpName|OpMemberName",
    "OpDecorate",
    r"OpType|OpConstant|OpSpecConstant|OpGraphConstant|OpVariable \S+ (?!Function)"
    r"|OpExtInst %void %set Debug(?!Line|Scope|Declare|FunctionDefinition)",
]
DEFAULT_MODES = {"Fragment": "OriginUpperLeft", "GLCompute": "LocalSize 1 1 1"}


def statements(code):
    code = re.sub(r"(?<![\w\"])(\w+): ", r"%\1 = OpLabel; ", code)
    return [line.strip() for line in re.split(r"[;\n]", code) if line.strip()]


def module(code, model="GLCompute"):
    """What follows "|" comes after the entry point's function."""
    code, _, rest = code.partition(" | ")
    kernel = model == "Kernel"
    start = "OpCapability Kernel; OpCapability Addresses" if kernel else "OpCapability Shader"
    if "OpMemoryModel" not in code:
        start += f"; OpMemoryModel {'Physical32 OpenCL' if kernel else 'Logical GLSL450'}"
    start += f'; OpEntryPoint {model} %main "main"'
    if model in DEFAULT_MODES and "OpExecutionMode" not in code:
        start += f"; OpExecutionMode %main {DEFAULT_MODES[model]}"
    sections, body = [[] for _ in SECTIONS], []
    for line in statements(f"{start}; {DECLARATIONS}; {code}"):
        homes = (lines for lines, name in zip(sections, SECTIONS) if re.match(rf"(%\w+ = )?({name})", line))
        next(homes, body).append(line.lstrip("!"))
    function = ["%main = OpFunction %void None %entry", "%start = OpLabel", *body, "OpReturn", "OpFunctionEnd"]
    return "\n".join([*(line for lines in sections for line in lines), *function, *statements(rest)])


def validate(text, env, *flags, program=("spirv-val",)):
    target = ["--target-env", env] if env else []
    done = run(*program, *target, *flags, "-", stdin=assemble(text, *target))
    return done.returncode, (done.stderr + done.stdout).decode()


class Rules(unittest.TestCase):
    def check(self, rows, shared="", model="GLCompute", env="spv1.5", flags=()):
        for row in rows.strip().splitlines():
            code, message = (part.strip() for part in row.split("->"))
            code = f"{shared}; {code}"
            with self.subTest(row.strip()):
                self.assertEqual(validate(module(CHOICE.sub(r"\1", code), model), env, *flags), (0, ""))
                status, errors = validate(module(CHOICE.sub(r"\2", code), model), env, *flags)
                self.assertEqual(status, 1)
                self.assertIn(message, errors)

    def test_layout(self):
        self.check("""
            «¦!»%t = OpTypeInt 32 1 -> OpTypeInt cannot be in a function
            «OpNop¦» | «¦OpName %main "late"» -> must come before the function definitions
            OpNop | «¦OpNop» -> OpNop must be in a function
            OpMemoryModel Logical GLSL450; «¦OpMemoryModel Logical GLSL450» -> only one OpMemoryModel
            «OpBranch %a¦OpNop»; a: OpNop -> must end with a branch
            OpReturn; «a: ¦»OpNop -> must be in a block
            «¦OpNop»; %v = OpVariable %local Function -> variables must come first
            OpBranch %a; a: «¦OpNop»; %p = OpPhi %uint %u0 %start -> OpPhi must come first
            OpSelectionMerge %m None; «¦OpNop»; OpBranchConditional %yes %m %m; m: OpNop -> right before
            «OpSource GLSL 450¦»; OpSourceContinued "x" -> must follow OpSource
            OpNop | %f = OpFunction %void None %entry; «a: OpReturn;¦» OpFunctionEnd -> has no body
            OpNop | %f = OpFunction %void None %entry; a: OpReturn; «OpFunctionEnd¦» -> ends inside a function
        """)

    def test_ids(self):
        self.check("""
            OpName «%main¦%nowhere» "n" -> is never defined
            %a = OpIAdd %uint %u1 «%u1¦%b»; %b = OpCopyObject %uint %u1 -> used before its definition
            %a = OpIAdd %uint %u1 «%u1¦%uint» -> Operand 2 must be a value
            %a = OpCopyObject %uint «%u1¦%start» -> is the result of OpLabel
            %a = OpUndef «%uint¦%u1» -> is not a type
            %a = OpUndef «%uint¦%entry» -> is a function type
            %s = OpTypeStruct %uint; OpMemberName %s «0¦1» "m" -> has no member 1
            %s = OpString "a.hlsl"; OpLine «%s¦%u1» 1 1 -> is not an OpString
        """)
        other = "%f = OpFunction %void None %entry; a: %y = OpCopyObject %uint «%u1¦%x»; OpReturn; OpFunctionEnd"
        self.check(f"%x = OpUndef %uint | {other} -> used outside its function")
        self.check(
            """
            %n = OpExtInst %uint %set 7 %main; %a = OpCopyObject %uint «%u1¦%n» -> is a non-semantic instruction
            %n = «OpExtInstWithForwardRefsKHR¦OpExtInst» %void %set 7 %l; %l = OpUndef %uint -> before its definition
            %n = «OpExtInst¦OpExtInstWithForwardRefsKHR» %void %set 7 %u1 -> has no forward reference
            """,
            '%set = OpExtInstImport "NonSemantic.Own"; OpExtension "SPV_KHR_relaxed_extended_instruction"',
            env="spv1.6",
        )

    def test_capabilities_and_versions(self):
        self.check(
            """
            «OpCapability DerivativeControl¦»; %d = OpDPdxFine %float %f1 -> add 'OpCapability DerivativeControl'
            «OpCapability Image1D¦»; %i = OpTypeImage %float 1D 0 0 0 1 Unknown -> the Dim 1D needs the capability
            OpCapability DrawParameters; «OpExtension "SPV_KHR_shader_draw_parameters"¦» -> SPIR-V 1.3 or the extension
            «OpExtension "SPV_KHR_non_semantic_info"¦»; %s = OpExtInstImport "NonSemantic.A" -> needs SPIR-V 1.6
            OpExtension "«SPV_KHR_multiview¦SPV_EXT_mesh_shader»" -> needs SPIR-V 1.4
            """,
            model="Fragment",
            env="spv1.0",
        )
        self.check("""
            %s = OpTypeStruct %uint; OpDecorate %s «Block¦BufferBlock» -> was removed after SPIR-V 1.3
            OpCapability VulkanMemoryModel; OpMemoryModel Logical «Vulkan¦GLSL450» -> the memory model must be Vulkan
        """)
        self.check("OpCapability «Int64¦Linkage» -> vulkan1.3 does not take the capability Linkage", env="vulkan1.3")
        self.check("OpCapability «Int8¦Pipes» -> does not take the capability Pipes", model="Kernel", env="opencl1.2")
        done = run("spirv-val", "--target-env", "vulkan1.0", "-", stdin=assemble(module(""), "--target-env", "spv1.3"))
        self.assertIn(b"the module is SPIR-V 1.3, and vulkan1.0 takes up to 1.0", done.stderr)

    def test_types(self):
        self.check("""
            «OpCapability Int16¦»; %t = OpTypeInt 16 0 -> needs the capability Int16
            %t = OpTypeInt «32 1¦24 1» -> cannot have 24 bits
            OpCapability Int64; %t = OpTypeInt 64 «1¦2» -> Signedness must be 0 or 1
            OpCapability Float64; %t = OpTypeFloat «64¦8» -> without an encoding
            %t = OpTypeVector %uint «4¦5» -> cannot have 5 components
            %t = OpTypeVector «%bool¦%vec» 2 -> must be a scalar
            %t = OpTypeMatrix «%vec¦%float» 2 -> a vector of floats
            %t = OpTypeMatrix %vec «4¦5» -> 2, 3 or 4 columns
            %t = OpTypeArray %uint «%u1¦%u0» -> at least 1, not 0
            %i = OpTypeInt 32 1; %n = «OpSpecConstant¦OpConstant» %i -1; %t = OpTypeArray %uint %n -> not -1
            %t = OpTypeArray %uint «%u1¦%f1» -> Length must be an integer constant
            %t = OpTypeStruct «%uint¦%void» -> cannot hold the void type
            %t = OpTypeFunction %void «%uint¦%void» -> parameter 0 cannot be of the void type
            %t = «OpTypePointer Function %uint¦OpTypeBool» -> declared already
            %t = OpTypeStruct «%uint¦%t» -> used before its definition
        """)
        self.check(
            """
            %r = OpTypeRuntimeArray %uint; %t = OpTypeArray «%uint¦%r» %u1 -> OpTypeRuntimeArray-04680]
            %r = OpTypeRuntimeArray %uint; %t = OpTypeStruct %r; «OpDecorate %t Block¦» -> OpTypeRuntimeArray-04680]
            %s = OpTypeSampler; %t = OpTypeStruct «%uint¦%s» -> None-04667]
            %t = OpTypePointer «Private¦CrossWorkgroup» %uint -> None-04643]
            """,
            env="vulkan1.3",
        )
        self.check(
            """
            «OpTypeForwardPointer %p Workgroup¦»; %s = OpTypeStruct %p; %p = OpTypePointer Workgroup %s -> before its
            OpTypeForwardPointer %p «Workgroup¦Function»; %s = OpTypeStruct; %p = OpTypePointer Workgroup %s -> must be
            OpTypeForwardPointer %p Function; %s = OpTypeStruct; %p = OpTypePointer Function «%s¦%uint» -> to a struct
            %t = OpTypeInt «8 0¦8 1»; OpCapability Int8 -> with the Kernel capability
            """,
            model="Kernel",
        )
        self.check(
            """
            %t = OpTypeTensorViewNV %u2 %yes %u1 «%u0¦%u1» -> each number below 2 once
            %t = OpTypeTensorLayoutNV «%u1¦%u0» %u0 -> Dim must be from 1 to 5
            %t = OpTypeTensorARM %float «%u1¦%u0» -> rank must be at least 1
            """,
            "OpCapability TensorAddressingNV; OpCapability TensorsARM; "
            'OpExtension "SPV_NV_tensor_addressing"; OpExtension "SPV_ARM_tensors"',
            env="spv1.6",
        )

    def test_constants(self):
        self.check("""
            %c = OpConstantFalse «%bool¦%uint» -> not the Boolean type
            %c = OpConstantComposite %vec %f1 «%f1¦» -> needs 2 constituents, not 1
            %c = OpConstantComposite %vec %f1 «%f1¦%u1» -> must be of type %float
            %s = OpSpecConstant %float 1; %c = «OpSpec¦Op»ConstantComposite %vec %f1 %s -> is a specialization constant
            %s = OpTypeSampler; %t = OpTypeStruct «%uint¦%s»; %c = OpConstantNull %t -> has no null value
            %c = OpSpecConstantOp «%uint IAdd %u1 %u1¦%float FAdd %f1 %f1» -> OpFAdd needs the Kernel capability
            OpCapability Int16; %t = OpTypeInt 16 1; %c = OpConstant %t «!0xFFFF8000¦!0x8000» -> must repeat its sign
            OpCapability «Int16¦StorageInputOutput16»; %t = OpTypeInt 16 0; %c = OpConstant %t 1 -> only for storage
        """)

    def test_modes(self):
        self.check(
            """
            OpExecutionMode %main «OriginUpperLeft¦DepthLess» -> needs the execution mode OriginUpperLeft or
            OpExecutionMode %main «OriginUpperLeft¦OriginLowerLeft» -> OriginLowerLeft-04653]
            OpEntryPoint Fragment %main "«other¦main»" -> has the same name
            """,
            model="Fragment",
            env="vulkan1.3",
        )
        self.check(
            """
            OpExecutionMode %main «DepthReplacing¦DepthLess» -> has the mode DepthLess already
            OpExecutionMode %main «DepthReplacing¦DepthGreater» -> exclude each other
            OpExecutionMode %main «DepthReplacing¦LocalSize 1 1 1» -> not Fragment
            OpExecutionMode «%main¦%u1» DepthReplacing -> is not an entry point
            OpExecutionMode %main DenormPreserve 32; OpExecutionMode %main DenormFlushToZero «16¦32» -> exclude each
            """,
            "OpExecutionMode %main OriginUpperLeft; OpExecutionMode %main DepthLess; "
            "OpCapability DenormPreserve; OpCapability DenormFlushToZero",
            model="Fragment",
        )
        self.check(
            """
            OpExecutionMode %main LocalSize 1 «1¦0» 1 -> size in y is 0
            OpExecutionModeId %main LocalSizeId %u1 %u1 «%u1¦%f1» -> is not an integer
            «OpExecutionModeId¦OpExecutionMode» %main LocalSizeId %u1 %u1 %u1 -> must be set by OpExecutionModeId
            OpExecutionMode %main «LocalSize 1 1 1¦DerivativeGroupQuadsKHR» -> None-10685]
            OpExecutionMode %main DerivativeGroupQuadsKHR; OpExecutionMode %main LocalSize 2 «2¦1» 1 -> KHR-10151]
            OpExecutionMode %main LocalSize 1 1 1; «¦OpExecutionModeId %main LocalSizeId %u1 %u1 %u1» -> exclude each
            """,
            'OpCapability ComputeDerivativeGroupQuadsKHR; OpExtension "SPV_KHR_compute_shader_derivatives"',
            env="vulkan1.3",
        )
        self.check(
            """
            OpExecutionModeId %main FPFastMathDefault «%float¦%uint» %u0 -> scalar float type
            OpExecutionModeId %main FPFastMathDefault %float %u0; «¦OpDecorate %x NoContraction» -> NoContraction
            """,
            'OpCapability FloatControls2; OpExtension "SPV_KHR_float_controls2"; %x = OpFAdd %float %f1 %f1',
        )

    def test_functions(self):
        start = "%f = OpFunction %uint None %type"
        callee = f"{start}; %p = OpFunctionParameter %local; a: OpReturnValue %u1; OpFunctionEnd"
        array = "%a2 = OpTypeArray %uint %u2; %pa = OpTypePointer Function %a2; %w = OpVariable %pa Function"
        self.check(
            f"""
            %r = OpFunctionCall «%uint¦%float» %f %v | {callee} -> the result type must be %uint
            %r = OpFunctionCall %uint %f «%v¦» | {callee} -> takes 1 arguments, not 0
            %r = OpFunctionCall %uint %f «%v¦%u1» | {callee} -> must be of type %_ptr_Function_uint
            %r = OpFunctionCall %uint «%f¦%u1» %v | {callee} -> is not a function
            {array}; %e = OpAccessChain %local %w %u0; %r = OpFunctionCall %uint %f «%v¦%e» | {callee} -> a variable or
            OpNop | {callee.replace("a: ", "a: «¦%s = OpFunctionCall %void %main;»")} -> is an entry point
            OpNop | {callee.replace("%local", "«%local¦%uint»")} -> the parameter must be of type
            OpNop | {start}; «%p = OpFunctionParameter %local;¦» a: OpUnreachable; OpFunctionEnd -> has 0 parameters
            OpNop | {callee.replace("%u1", "«%u1¦%f1»")} -> the function returns %uint
            OpNop | {callee.replace("OpReturnValue %u1", "«OpUnreachable¦OpReturn»")} -> needs OpReturnValue
            %r = OpFunctionCall %uint %f %v | {callee.replace("a: ", "a: «¦%s = OpFunctionCall %uint %f %p;»")} -> 4634]
            «OpUnreachable¦OpKill»; b: OpNop -> OpKill needs the Fragment execution model
            """,
            "%type = OpTypeFunction %uint %local; %v = OpVariable %local Function",
            env="vulkan1.3",
        )

    def test_dominance_and_phis(self):
        self.check(
            """
            %y = OpCopyObject %uint «%u1¦%x» -> does not dominate its use
            %y = OpPhi %uint %x %a «%u1 %start¦» -> 1 incoming values, but its block has 2
            %y = OpPhi %uint %x %a %u1 «%start¦%a» -> named twice
            %y = OpPhi %uint %x %a %u1 «%start¦%m» -> not a predecessor
            %y = OpPhi %uint %x %a «%u1¦%x» %start -> does not dominate the predecessor
            %y = OpPhi %uint %x %a «%u1¦%f1» %start -> must be of the result type
            OpBranch «%b¦%start»; b: OpNop -> first block
            OpBranch «%b¦%u1»; b: OpNop -> is not a label
            OpBranch «%b¦%c»; b: «OpBranch %c¦OpBranch %d»; c: «OpBranch %d¦OpBranch %b»; d: OpNop -> which dominates it
            OpBranchConditional «%yes¦%u1» %b %b; b: OpNop -> not a Boolean scalar
            OpSwitch %u1 %b 1 %b «2¦1» %b; b: OpNop -> two cases have the value 1
            """,
            "OpBranchConditional %yes %a %m; a: %x = OpUndef %uint; OpBranch %m; m: ",
            model="Kernel",
        )

    def test_irreducible_flow_is_for_kernels(self):
        code = "OpBranchConditional %yes %a %b; a: OpBranch %b; b: OpBranchConditional %yes %a %c; c: OpNop"
        self.assertEqual(validate(module(code, "Kernel"), "spv1.5"), (0, ""))
        self.assertIn("not a loop header", validate(module(code), "spv1.5")[1])

    def test_selections(self):
        branch, merge = "OpBranchConditional %yes", "OpSelectionMerge %m None"
        inner = f"OpSelectionMerge %n None; {branch} %b %n"
        self.check(f"""
            «{merge}¦»; {branch} %a %m; a: OpBranch %m; m: OpNop -> needs an OpSelectionMerge
            {merge}; {branch} %a %m; a: {inner}; b: OpBranch «%n¦%m»; n: OpBranch %m; m: OpNop -> of the selection
            {merge}; {branch} %a %m; a: «¦{merge}»; {branch} %m %m; m: OpNop -> already the merge block
            {merge}; {branch} %a «%m¦%n»; a: {inner}; b: OpBranch %n; n: OpBranch %m; m: OpNop -> strictly dominate
        """)
        self.check(f"{merge}; {branch} «%a¦%m» %m; a: OpBranch %m; m: OpNop -> two labels must differ", env="spv1.6")
        self.check(
            f"{merge}; {branch} %a %b; a: OpBranch «%m¦%b»; b: OpBranch %m; m: OpNop -> several predecessors",
            'OpExtension "SPV_KHR_maximal_reconvergence"; OpExecutionMode %main MaximallyReconvergesKHR',
        )

    def test_loops(self):
        start, branch = "OpBranch %h; h: OpLoopMerge %m %c", "OpBranchConditional %yes"
        body = f"{start} None; OpBranch %b; b: "
        choice = f"OpSelectionMerge %e None; {branch} %d %e"
        self.check(f"""
            {body}OpBranch %c; c: OpBranch «%h¦%m»; m: OpNop -> has no back edge
            {body}{branch} %c «%m¦%h»; c: OpBranch %h; m: OpNop -> has a back edge already
            {body}OpBranch %c; c: {choice}; d: «OpBranch %e¦OpReturn»; e: OpBranch %h; m: OpNop -> lead to the back edge
            {body}OpBranch %c; c: {branch} %d «%d¦%m»; d: OpBranch %h; m: OpNop -> way out of the continue
            {body}OpBranch «%c¦%x»; c: OpBranch %h; m: OpBranch %x; x: OpNop -> not a structured way out
            {start} «Unroll¦Unroll|DontUnroll»; OpBranch %c; c: OpBranch %h; m: OpNop -> DontUnroll excludes Unroll
            OpBranch %h; h: OpLoopMerge %m «%h¦%m» None; {branch} %h %m; m: OpNop -> must differ
        """)

    def test_switches(self):
        cases = "a: OpBranch %b; b: OpBranch %m"
        self.check(
            f"""
            OpSwitch %u1 %m «1 %a 2 %b¦2 %b 1 %a»; {cases}; m: OpNop -> must come right before it
            OpSwitch %u1 %c 1 %a 2 %b; {cases}; c: OpBranch «%m¦%b»; m: OpNop -> fall through to the case
            OpSwitch %u1 %d «1 %c 2 %b¦2 %b 1 %c»; c: OpBranch %d; d: OpBranch %b; b: OpBranch %m; m: OpNop -> before
            """,
            "OpSelectionMerge %m None",
        )

    def test_limits(self):
        nest = "OpSelectionMerge %n None; OpBranchConditional %yes %n %n; n: "
        rows = {
            "struct-members": "%s = OpTypeStruct %uint «¦%uint»",
            "struct-depth": "%s = OpTypeStruct %uint; %a = OpTypeArray %s %u1; «¦%t = OpTypeStruct %a»",
            "function-args": "%t = OpTypeFunction %void %uint «¦%uint»",
            "local-variables": "%a = OpVariable %local Function; «¦%b = OpVariable %local Function»",
            "global-variables": "%p = OpTypePointer Private %uint; %a = OpVariable %p Private; "
            "«¦%b = OpVariable %p Private»",
            "switch-branches": "OpSelectionMerge %m None; OpSwitch %u1 %m 1 %m «¦2 %m»; m: OpNop",
            "control-flow-nesting-depth": "OpSelectionMerge %m None; OpBranchConditional %yes %a %m; "
            f"a: «¦{nest}»OpBranch %m; m: OpNop",
        }
        for limit, code in rows.items():
            self.check(f"{code} -> limit", flags=(f"--max-{limit}", "1"))

    def test_debug_information(self):
        debug = "OpExtInst %void %set"
        self.check(
            f"""
            %t = {debug} DebugTypeBasic «%name¦%u1» %u1 %u1 %u0 -> Name of DebugTypeBasic must be an OpString
            %t = {debug} DebugTypeVector %basic «%u2¦%u0» -> must be from 1 to 4
            %t = {debug} DebugTypePointer «%basic¦%unit» %u1 %u0 -> must be a debug type
            %t = {debug} DebugLexicalBlock %source %u1 %u1 «%unit¦%basic» -> must be a lexical scope
            %t = {debug} DebugLexicalBlock %source «%u1¦%u2» %u1 %unit -> line 2 is past the end of the source text
            %t = {debug} DebugLine %source %u1 %u1 «%u1 %u2¦%u2 %u1» -> before its start
            %t = {debug} DebugLine «%source¦%unit» %u1 %u1 %u0 %u0 -> must be a DebugSource
            «¦!»%t = {debug} DebugInfoNone -> must come before the functions
            OpNop | «¦%t = {debug} DebugNoScope» -> must be in a function
            """,
            f'%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"; %name = OpString "text"; '
            f"%source = {debug} DebugSource %name %name; %unit = {debug} DebugCompilationUnit %u1 %u1 %source %u1; "
            f"%basic = {debug} DebugTypeBasic %name %u1 %u1 %u0",
            env="spv1.6",
        )

    def test_graphs(self):
        graph = (
            'OpNop | OpGraphEntryPointARM %g "g" %v %v; %g = OpGraphARM %type; %in = OpGraphInputARM %tensor %u0; '
            "OpGraphSetOutputARM %in %u0; OpGraphEndARM"
        )
        changes = [
            ("%v %v", "%v", "lists 1 variables"),
            ("%tensor %u0", "%tensor %u1", "has no input 1"),
            ("%tensor %u0", "%tensor %u0 %u0", "is not an array"),
            ("%in %u0;", "%in %u0; OpGraphSetOutputARM %in %u0;", "output 0 is defined twice"),
            ("OpGraphSetOutputARM %in %u0;", "", "at least one output"),
            ("OpGraphEndARM", "OpNop", "cannot be in a graph"),
        ]
        self.check(
            "\n".join(f"{graph.replace(right, f'«{right}¦{wrong}»')} -> {text}" for right, wrong, text in changes),
            'OpCapability GraphARM; OpCapability TensorsARM; OpExtension "SPV_ARM_graph"; '
            'OpExtension "SPV_ARM_tensors"; %tensor = OpTypeTensorARM %float %u1; '
            "%type = OpTypeGraphARM 1 %tensor %tensor; %pointer = OpTypePointer UniformConstant %tensor; "
            "%v = OpVariable %pointer UniformConstant",
        )


class Messages(unittest.TestCase):
    def messages(self, code, *flags, env="vulkan1.3"):
        _, text = validate(module(code), env, "--format", "json", *flags, program=("spry", "val"))
        return json.loads(text)["messages"]

    def test_an_error_has_its_instruction_function_and_source_line(self):
        code = 'OpName %main "shade"; OpName %sum "sum"; %file = OpString "water.hlsl"; OpLine %file 41 2'
        (message,) = self.messages(f"{code}; %sum = OpFAdd %float %f1 %u1")
        self.assertEqual(message["instruction"], "%sum = OpFAdd %float %float_1 %uint_1")
        self.assertEqual(message["line"], module(code).splitlines().index("OpLine %file 41 2") + 2)
        self.assertEqual(
            [message[key] for key in ("function", "source_file", "source_line")], ["shade", "water.hlsl", 41]
        )

    def test_a_line_ends_with_its_block(self):
        (message,) = self.messages('%file = OpString "a"; OpLine %file 4 2; OpBranch %a; a: %x = OpNot %float %f1')
        self.assertNotIn("source_file", message)

    def test_debug_line_gives_the_place(self):
        (message,) = self.messages(
            '%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"; %file = OpString "sky.slang"; '
            "%source = OpExtInst %void %set DebugSource %file; "
            "%line = OpExtInst %void %set DebugLine %source %u2 %u2 %u0 %u0; %x = OpNot %float %f1"
        )
        self.assertEqual((message["source_file"], message["source_line"]), ("sky.slang", 2))

    def test_independent_errors_come_in_the_order_of_the_module(self):
        found = self.messages(
            "%a = OpNot %float %f1; %b = OpFNegate %uint %u1; %block = OpTypeStruct %uint; OpDecorate %block Block; "
            "%pointer = OpTypePointer PushConstant %block; %v = OpVariable %pointer PushConstant"
        )
        opcodes = [message["instruction"].split()[2] for message in found]
        self.assertEqual(opcodes, ["OpTypeStruct", "OpNot", "OpFNegate"])

    def test_consequences_are_left_out(self):
        for code in (
            "%a = OpFAdd %uint %f1 %f1; %b = OpFNegate %float %a; %c = OpNot %uint %b",
            "%t = OpTypeInt 24 0; %v = OpTypeVector %t 2; %c = OpConstantNull %v; %x = OpCopyObject %v %c",
            "%a = OpNot %uint %missing; %b = OpNot %uint %missing",
            "%a = OpImageQueryLevels %uint %i; %b = OpImageQueryLevels %uint %i; "
            "%t = OpTypeImage %float 2D 0 0 0 1 Unknown".replace("%a =", "%i = OpUndef %t; %a ="),
        ):
            with self.subTest(code):
                self.assertEqual([message["severity"] for message in self.messages(code)].count("error"), 1)

    def test_independent_mistakes_get_a_message_each(self):
        mistakes = [
            "%a = OpNot %uint %typo",
            "%t = OpTypeInt 24 0",
            "%b = OpFNegate %uint %u1",
            "OpStore %u0 %u1",
            "%k = OpConstantTrue %uint",
            "OpDecorate %u1 Block",
            'OpName %nobody "a"',
            "%s = OpTypeStruct %uint %vec; OpDecorate %s Block; %ps = OpTypePointer PushConstant %s; "
            "%push = OpVariable %ps PushConstant",
            "OpBranchConditional %yes %l %r; l: OpBranch %m; r: OpBranch %m; m: %c = OpCopyObject %uint %u0",
            "OpBranchConditional %yes %l2 %r2; l2: OpBranch %m2; r2: OpBranch %m2; m2: %d = OpCopyObject %uint %u0",
            "%pi = OpTypePointer Private %uint; %x = OpVariable %pi Private; %y = OpVariable %pi Private; "
            "OpStore %x %u0; OpStore %y %u0",
        ]
        found = self.messages("; ".join(mistakes))
        self.assertEqual([message["severity"] for message in found], ["error"] * (len(mistakes) + 1))

    def test_skipped_checks_are_said(self):
        for code, note in (
            ("%t = OpTypeInt 24 0; %c = OpConstantNull %t", "1 more instruction that uses"),
            ("OpBranch %u0; next: %x = OpNot %uint %u0", "the rest of the control flow"),
            ("OpReturn; %x = OpNot %uint %u0", "most rules"),
            ('%x = OpNot %uint %u0 | OpDecorate %u0 RelaxedPrecision; OpName %u0 "a"', "block layout"),
        ):
            with self.subTest(code):
                error, last = self.messages(code)
                self.assertEqual((error["severity"], last["severity"]), ("error", "note"))
                self.assertIn(note, last["text"])

    def test_a_layout_error_gives_the_right_offset(self):
        block = (
            "%v3 = OpTypeVector %float 3; %s = OpTypeStruct %vec %v3; OpDecorate %s Block; "
            "OpDecorate %u0 RelaxedPrecision; "
            "%p = OpTypePointer PushConstant %s; %v = OpVariable %p PushConstant"
        )
        for offset in (4, 8, 18, 24):
            offsets = f"OpMemberDecorate %s 0 Offset 0\nOpMemberDecorate %s 1 Offset {offset}"
            text = module(block).replace("OpDecorate %u0 RelaxedPrecision", offsets)
            self.assertIn("offset 16 would be right", validate(text, "vulkan1.3")[1])

    def test_assembly_is_spoken_of_in_its_own_names_and_lines(self):
        text = "; a comment\n\n" + module('OpName %f1 "one"; %sum = OpFAdd %float %f1 %vv; %7 = OpNot %float %f1')
        line = text.splitlines().index("%sum = OpFAdd %float %f1 %vv") + 1
        for command in (["val"], ["opt", "-O", "-o", "-"], ["run"]):
            errors = run("spry", *command, "-", stdin=text.replace("%7 =", "  %7 =")).stderr.decode()
            self.assertIn(f"error: {line}: 1: %vv is never defined\n  %sum = OpFAdd %float %f1 %vv\n", errors)
            self.assertRegex(errors, rf"error: {line + 1}: 3: .*\n  %7 = OpNot %float %f1\n  in function 'main'")
        twice = run("spry", "val", "-", stdin=module("%u1 = OpNot %uint %u0")).stderr
        self.assertIn(b"defines the id %u1 a second time", twice)
        self.assertEqual(run("spry", "val", "-", stdin=module("")).returncode, 0)
        self.assertIn(b"is text, not a SPIR-V binary", run("spirv-val", "-", stdin=module("")).stderr)

    def test_the_number_of_errors_is_limited(self):
        code = "; ".join(f"%x{at} = OpNot %float %f1" for at in range(30))
        self.assertEqual([message["severity"] for message in self.messages(code)], ["error"] * 20 + ["note"])
        self.assertEqual(len(self.messages(code, "--max-errors", "1")), 1)
        self.assertEqual(validate(module(code), "vulkan1.3")[1].count("error:"), 1)

    def test_a_vuid_is_only_for_vulkan(self):
        code = "%t = OpTypeVector %uint 5"
        self.assertEqual(self.messages(code)[0]["rule"], "VUID-StandaloneSpirv-None-12295")
        self.assertNotIn("rule", self.messages(code, env="spv1.6")[0])

    def test_a_stored_image_is_noted_when_no_target_is_named(self):
        code = (
            "%image = OpTypeImage %float 2D 0 0 0 1 Unknown; %pointer = OpTypePointer Function %image; "
            "%chosen = OpVariable %pointer Function; %albedo = OpUndef %image; OpStore %chosen %albedo"
        )
        status, text = validate(module(code), None, program=("spry", "val"))
        self.assertEqual(status, 0)
        self.assertRegex(text, r"^note: .*OpTypeImage-06924.*Vulkan refuses it")
        self.assertEqual(validate(module(code), None), (0, ""))
        self.assertEqual(self.messages(code, env="spv1.6"), [])
        (error,) = self.messages(code)
        self.assertEqual(error["rule"], "VUID-StandaloneSpirv-OpTypeImage-06924")
        self.assertIn("legaliz", error["hint"])


if __name__ == "__main__":
    unittest.main()
