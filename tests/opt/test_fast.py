"""-Ofast: what it rearranges, what it leaves exact, and that the interpreter finds the results the same."""

import random
import re
import unittest
from collections import Counter

from support import assemble, disassemble, run

SCALARS, VECTORS, MATRICES = "stu", "vw", "ABC"
INPUTS = dict.fromkeys(SCALARS, "float") | dict.fromkeys(VECTORS, "vec4") | dict.fromkeys(MATRICES, "mat4")
EXTENDED = {"Pow", "Length", "Distance", "Normalize", "Reflect", "FAbs", "Sqrt"}


class Shader:
    """A vertex shader whose inputs are in a uniform block. Each result goes to an output of its own."""

    def __init__(self, head="", modes=""):
        self.head, self.modes, self.decorations, self.globals, self.code = head, modes, [], {}, []
        self.types, self.outputs = {}, []
        for member, (name, kind) in enumerate(INPUTS.items()):
            self.globals[f"%at{member}"] = f"OpConstant %int {member}"
            self.code.append(f"%{name}_at = OpAccessChain %uniform_{kind} %block %at{member}")
            self.code.append(f"%{name} = OpLoad %{kind} %{name}_at")
            self.types[f"%{name}"] = kind
            self.decorations.append(f"OpMemberDecorate %Block {member} Offset {64 * member}")
            if kind == "mat4":
                self.decorations += [
                    f"OpMemberDecorate %Block {member} {each}" for each in ("ColMajor", "MatrixStride 16")
                ]

    def constant(self, value):
        name = "%k" + re.sub(r"\W", "_", str(value))
        self.globals[name] = f"OpConstant %float {value}"
        self.types[name] = "float"
        return name

    def __call__(self, op, kind, *args, decorate=None):
        name = f"%r{len(self.code)}"
        words = [self.constant(each) if isinstance(each, float) else str(each) for each in args]
        start = f"OpExtInst %{kind} %glsl {op}" if op in EXTENDED else f"Op{op} %{kind}"
        self.code.append(f"{name} = {start} {' '.join(words)}")
        self.types[name] = kind
        if decorate:
            self.decorations.append(f"OpDecorate {name} {decorate}")
        return name

    def output(self, value, decorate=None):
        if self.types[value] == "bool":
            value = self("Select", "float", value, "%s", "%t")
        name = f"%out{len(self.outputs)}"
        self.decorations.append(f"OpDecorate {name} Location {4 * len(self.outputs)}")
        if decorate:
            self.decorations.append(f"OpDecorate {name} {decorate}")
        self.globals[f"{name}_pointer"] = f"OpTypePointer Output %{self.types[value]}"
        self.globals[name] = f"OpVariable {name}_pointer Output"
        self.code.append(f"OpStore {name} {value}")
        self.outputs.append(name)

    def chain(self, decorate=None):
        product = self("MatrixTimesMatrix", "mat4", "%A", "%B", decorate=decorate)
        return self("MatrixTimesMatrix", "mat4", product, "%C", decorate=decorate)

    def corner(self, matrix):
        columns = [self("CompositeExtract", "vec4", matrix, at) for at in range(3)]
        return self("CompositeConstruct", "mat3", *(self.top(each) for each in columns))

    def top(self, vector):
        return self("VectorShuffle", "vec3", vector, vector, 0, 1, 2)

    def text(self):
        lines = "\n".join
        return f"""OpCapability Shader
            {self.head}
            %glsl = OpExtInstImport "GLSL.std.450"
            OpMemoryModel Logical GLSL450
            OpEntryPoint Vertex %main "main" %block {" ".join(self.outputs)}
            {self.modes}
            {lines(self.decorations)}
            OpDecorate %Block Block
            OpDecorate %block DescriptorSet 0
            OpDecorate %block Binding 0
            %void = OpTypeVoid
            %action = OpTypeFunction %void
            %bool = OpTypeBool
            %int = OpTypeInt 32 1
            %float = OpTypeFloat 32
            %vec3 = OpTypeVector %float 3
            %vec4 = OpTypeVector %float 4
            %mat3 = OpTypeMatrix %vec3 3
            %mat4 = OpTypeMatrix %vec4 4
            %narrow = OpTypeMatrix %vec4 2
            %Block = OpTypeStruct {" ".join("%" + each for each in INPUTS.values())}
            {lines(f"%uniform_{each} = OpTypePointer Uniform %{each}" for each in ("float", "vec4", "mat4", "Block"))}
            %block = OpVariable %uniform_Block Uniform
            {lines(f"{name} = {text}" for name, text in self.globals.items())}
            %main = OpFunction %void None %action
            %entry = OpLabel
            {lines(self.code)}
            OpReturn
            OpFunctionEnd"""


def optimized(shader, *flags):
    module = assemble(shader.text(), "--target-env", "vulkan1.2")
    done = run("spry", "opt", "--target-env=vulkan1.2", *flags, "-", "-o", "-", stdin=module)
    assert done.returncode == 0, done.stderr.decode() + shader.text()
    return done


def arithmetic(shader):
    """What -Ofast leaves, by operation and type."""
    done = optimized(shader, "-Ofast", "--verify")
    assert b"note: verified" in done.stderr, done.stderr
    found = re.findall(r"= Op(\w+) %(\w+)(?: %\w+ ([A-Z]\w+))?", disassemble(done.stdout).partition("OpLabel")[2])
    plumbing = re.compile("Load|AccessChain|Composite.*|VectorShuffle|Select")
    return Counter(f"{name or op} {kind}" for op, kind, name in found if not plumbing.fullmatch(op))


class Matrices(unittest.TestCase):
    def test_chain_ends_in_a_vector(self):
        shader = Shader()
        shader.output(shader("MatrixTimesVector", "vec4", shader.chain(), "%v"))
        self.assertEqual(arithmetic(shader), {"MatrixTimesVector v4float": 3})

    def test_chain_starts_with_a_vector(self):
        shader = Shader()
        scaled = shader("MatrixTimesScalar", "mat4", shader.chain(), "%s")
        shader.output(shader("VectorTimesMatrix", "vec4", "%v", scaled))
        self.assertEqual(arithmetic(shader), {"VectorTimesMatrix v4float": 3, "VectorTimesScalar v4float": 1})

    def test_product_with_many_users_stays(self):
        for users, expected in (
            (3, {"MatrixTimesVector v4float": 6}),
            (4, {"MatrixTimesVector v4float": 4, "MatrixTimesMatrix mat4v4float": 1}),
        ):
            shader = Shader()
            product, vector = shader("MatrixTimesMatrix", "mat4", "%A", "%B"), "%v"
            for _ in range(users):
                vector = shader("MatrixTimesVector", "vec4", product, vector)
            shader.output(vector)
            self.assertEqual(arithmetic(shader), expected)

    def test_product_that_is_needed_whole_stays(self):
        shader = Shader()
        product = shader("MatrixTimesMatrix", "mat4", "%A", "%B")
        shader.output(product)
        shader.output(shader("MatrixTimesVector", "vec4", product, "%v"))
        self.assertEqual(arithmetic(shader), {"MatrixTimesMatrix mat4v4float": 1, "MatrixTimesVector v4float": 1})

    def test_product_behind_a_transpose(self):
        shader = Shader()
        turned = shader("Transpose", "mat4", shader("MatrixTimesMatrix", "mat4", "%A", "%B"))
        shader.output(shader("MatrixTimesVector", "vec4", shader("MatrixTimesMatrix", "mat4", turned, "%C"), "%v"))
        self.assertEqual(arithmetic(shader), {"MatrixTimesVector v4float": 1, "VectorTimesMatrix v4float": 2})

    def test_narrow_matrix_first(self):
        shader = Shader()
        narrow = shader("CompositeConstruct", "narrow", "%v", "%w")
        shader.output(shader("MatrixTimesMatrix", "narrow", shader.chain(), narrow))
        self.assertEqual(arithmetic(shader), {"MatrixTimesMatrix mat2v4float": 3})

    def test_one_column(self):
        shader = Shader()
        shader.output(shader("CompositeExtract", "vec4", shader.chain(), 3))
        self.assertEqual(arithmetic(shader), {"MatrixTimesVector v4float": 2})

    def test_corner(self):
        shader = Shader()
        product = shader("MatrixTimesMatrix", "mat4", "%A", "%B")
        shader.output(shader("MatrixTimesVector", "vec4", product, "%v"))
        shader.output(shader("MatrixTimesVector", "vec3", shader.corner(product), shader.top("%w")))
        self.assertEqual(arithmetic(shader), {"MatrixTimesVector v4float": 3, "MatrixTimesVector v3float": 1})


class Arithmetic(unittest.TestCase):
    def test_scalars_and_constants_first(self):
        shader, vector = Shader(), "%v"
        for factor in ("%s", 3.0, "%t", 0.1):
            vector = shader("VectorTimesScalar", "vec4", vector, factor)
        shader.output(shader("FDiv", "vec4", vector, shader("CompositeConstruct", "vec4", *["%u"] * 4)))
        self.assertEqual(arithmetic(shader), {"VectorTimesScalar v4float": 1, "FMul float": 3, "FDiv float": 1})

    def test_constants_that_would_overflow_stay_apart(self):
        shader = Shader()
        shader.output(shader("FMul", "float", shader("FMul", "float", "%s", 1e30), 1e30))
        self.assertEqual(arithmetic(shader), {"FMul float": 2})

    def test_sums(self):
        shader = Shader()
        first, second = (shader("VectorTimesScalar", "vec4", "%v", each) for each in ("%s", "%t"))
        shader.output(shader("FSub", "vec4", shader("FAdd", "vec4", first, "%w"), second))
        shader.output(shader("FSub", "float", shader("FSub", "float", 5.0, "%u"), 3.0))
        self.assertEqual(arithmetic(shader), {"VectorTimesScalar v4float": 1, "FAdd v4float": 1, "FSub float": 2})

    def test_shared_reciprocal(self):
        shader = Shader()
        for dividend in ("%s", "%t", 0.0):
            shader.output(shader("FDiv", "float", dividend, "%u"))
        self.assertEqual(arithmetic(shader), {"FDiv float": 2, "FMul float": 2})

    def test_powers(self):
        for exponent, expected in ((5.0, {"FMul float": 3}), (7.0, {"Pow float": 1}), (-0.5, {"InverseSqrt float": 1})):
            shader = Shader()
            shader.output(shader("Pow", "float", shader("FAbs", "float", "%s"), exponent))
            self.assertEqual(arithmetic(shader), {"FAbs float": 1, **expected})

    def test_lengths(self):
        shader = Shader()
        shader.output(shader("FOrdLessThan", "bool", shader("Distance", "float", "%v", "%w"), 3.0))
        shader.output(shader("FOrdLessThan", "bool", shader("Length", "float", "%v"), -3.0))
        shader.output(shader("Normalize", "vec4", shader("FNegate", "vec4", shader("Normalize", "vec4", "%w"))))
        left = arithmetic(shader)
        self.assertEqual(
            [left[each] for each in ("Distance float", "Dot float", "Length float", "Normalize v4float")], [0, 1, 1, 1]
        )

    def test_normalizations(self):
        shader = Shader()
        turned = shader("MatrixTimesVector", "vec4", "%A", shader("Normalize", "vec4", "%v"))
        shader.output(shader("Normalize", "vec4", turned))
        shader.output(shader("Normalize", "vec4", shader("VectorTimesScalar", "vec4", "%w", -2.0)))
        expected = {"MatrixTimesVector v4float": 1, "VectorTimesScalar v4float": 1, "Normalize v4float": 2}
        self.assertEqual(arithmetic(shader), expected)

    def test_normalization_after_a_dot_product(self):
        shader = Shader()
        shader.output(shader("Dot", "float", shader("Normalize", "vec4", "%v"), "%w"))
        self.assertEqual(arithmetic(shader), {"Dot float": 2, "InverseSqrt float": 1, "FMul float": 1})


class Exactness(unittest.TestCase):
    def assert_exact(self, shader, product_decoration=None, output_decoration=None):
        position = shader("MatrixTimesVector", "vec4", shader.chain(product_decoration), "%v")
        shader.output(position, output_decoration)
        self.assertEqual(optimized(shader, "-Ofast").stdout, optimized(shader, "-O").stdout)

    def test_no_contraction(self):
        self.assert_exact(Shader(), product_decoration="NoContraction")

    def test_invariant(self):
        self.assert_exact(Shader(), output_decoration="Invariant")

    def test_float_controls(self):
        for mode in (
            "SignedZeroInfNanPreserve",
            "DenormPreserve",
            "DenormFlushToZero",
            "RoundingModeRTE",
            "RoundingModeRTZ",
        ):
            self.assert_exact(Shader(f"OpCapability {mode}", f"OpExecutionMode %main {mode} 32"))

    def test_fast_math_mode(self):
        head = 'OpCapability FloatControls2\nOpExtension "SPV_KHR_float_controls2"'
        self.assert_exact(Shader(head), product_decoration="FPFastMathMode NotNaN|NotInf|NSZ|AllowContract")

    def test_only_what_feeds_an_invariant_output(self):
        shader = Shader()
        shader.output(
            shader("MatrixTimesVector", "vec4", shader("MatrixTimesMatrix", "mat4", "%A", "%B"), "%v"), "Invariant"
        )
        shader.output(shader("MatrixTimesVector", "vec4", shader("MatrixTimesMatrix", "mat4", "%B", "%C"), "%v"))
        self.assertEqual(arithmetic(shader), {"MatrixTimesMatrix mat4v4float": 1, "MatrixTimesVector v4float": 3})


RECIPES = {
    "float": ["FAdd ff", "FSub ff", "FMul ff", "FMul fk", "FAdd fk", "FDiv ff", "FDiv fk", "Dot vv"],
    "vec4": [
        "FAdd vv",
        "FSub vv",
        "FMul vv",
        "VectorTimesScalar vf",
        "VectorTimesScalar vk",
        "MatrixTimesVector mv",
        "VectorTimesMatrix vm",
    ],
    "mat4": ["MatrixTimesMatrix mm", "MatrixTimesScalar mf", "Transpose m"],
}


def random_value(shader, rng, kind, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice([name for name, each in shader.types.items() if each == kind and name[1] != "k"])
    op, letters = rng.choice(RECIPES[kind]).split()
    kinds = {"f": "float", "v": "vec4", "m": "mat4"}
    args = [
        rng.choice([3.0, -0.7, 10.0]) if each == "k" else random_value(shader, rng, kinds[each], depth - 1)
        for each in letters
    ]
    return shader(op, kind, *args)


class RandomExpressions(unittest.TestCase):
    def test_results_agree(self):
        changed = 0
        for seed in range(12):
            shader, rng = Shader(), random.Random(seed)
            for kind in ("float", "vec4", "vec4"):
                shader.output(random_value(shader, rng, kind, 4))
            done = optimized(shader, "-Ofast", "--verify")
            self.assertIn(b"note: verified", done.stderr)
            changed += done.stdout != optimized(shader, "-O").stdout
        self.assertGreater(changed, 8)


class Ranges(unittest.TestCase):
    def test_constants_that_would_overflow_or_vanish_together_stay_apart(self):
        for factor in (1e30, 1e-30):
            shader = Shader()
            once = shader("VectorTimesScalar", "vec4", "%v", factor)
            shader.output(shader("VectorTimesScalar", "vec4", once, factor))
            self.assertEqual(arithmetic(shader), {"VectorTimesScalar v4float": 2})
