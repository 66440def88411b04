"""Reads src/opt/algebra.rules: terms, conditions and their types. docs/rules.md describes the language."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE = ROOT / "src/opt/algebra.rules"

VARIABLES, CONSTANTS = tuple("xyzpq"), tuple("abc")
SLOTS = VARIABLES + CONSTANTS
FAST_MATH = {
    "nnan": "FAST_NOT_NAN",
    "ninf": "FAST_NOT_INF",
    "nsz": "FAST_NSZ",
    "reassoc": "FAST_REASSOC",
    "transform": "FAST_TRANSFORM",
}
NO_WRAP = {"nsw": "RULE_NO_SIGNED_WRAP", "nuw": "RULE_NO_UNSIGNED_WRAP"}
WIDTHS = {"bool": (1,), "int": (8, 16, 32, 64), "float": (16, 32, 64)}
VECTOR_SIZES = (2, 3, 4)


class RuleError(Exception):
    pass


# ---- Operations ----


def listed(table: dict[str, str]) -> dict[str, str]:
    return {name: signature for signature, names in table.items() for name in names.split()}


ORDERINGS = ("LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual")
# The result's kind (? is any), then a letter for each operand, which has as many lanes as the result:
#   R  the result's type      1  the first operand's type      b i f  any type of that kind
#   I F  that kind at another width      n  a shift count      *  see crossing_operands
SIGNATURES = listed(
    {
        "iR": "SNegate Not BitReverse SAbs Resign",
        "iRR": "IAdd ISub IMul UDiv SDiv UMod SRem SMod BitwiseAnd BitwiseOr BitwiseXor UMin UMax SMin SMax",
        "iRRR": "UClamp SClamp",
        "iRn": "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic",
        "iI": "UConvert SConvert",
        "if": "ConvertFToU ConvertFToS",
        "bR": "LogicalNot",
        "bRR": "LogicalAnd LogicalOr LogicalEqual LogicalNotEqual",
        "bi1": " ".join(["IEqual", "INotEqual", *(sign + each for sign in "US" for each in ORDERINGS)]),
        "bf1": " ".join(f"F{nan}{each}" for nan in ("Ord", "Unord") for each in ("Equal", "NotEqual", *ORDERINGS)),
        "fR": "FNegate FAbs FSign Floor Ceil Trunc Round RoundEven QuantizeToF16 Exp2",
        "fRR": "FAdd FSub FMul FDiv VectorTimesScalar MatrixTimesScalar FMin FMax NMin NMax Pow",
        "fRRR": "FClamp NClamp FMix Fma",
        "fF": "FConvert",
        "fi": "ConvertUToF ConvertSToF",
        "?R": "Splat",
        "?bRR": "Select",
        "b*": "Any All",
        "i*": "UnpackDouble2x32",
        "f*": "Length Transpose PackDouble2x32",
        "f**": "Dot MatrixTimesVector VectorTimesMatrix",
        "?*": "Bitcast",
        "?**": "CompositeExtract",
    }
)
COMMUTATIVE = re.compile(
    r"[IF](Add|Mul)|Dot|Fma|(Bitwise|Logical)(And|Or|Xor)|(I|Logical|FOrd|FUnord)(Not)?Equal|.M(in|ax)"
)


def mirror(name: str) -> str | None:
    """The operation that gives the same with its first two operands swapped."""
    if COMMUTATIVE.fullmatch(name):
        return name
    swapped = re.sub("Less|Greater", lambda found: "Less" if found[0] == "Greater" else "Greater", name)
    return swapped if swapped != name else None


@dataclass(frozen=True)
class Type:
    kind: str
    width: int
    rows: int = 1
    columns: int = 1

    def __str__(self) -> str:
        scalar = self.kind if self.kind == "bool" else f"{self.kind}{self.width}"
        return scalar + "".join(f"x{count}" for count in (self.rows, self.columns) if count > 1)

    def scalar(self) -> Type:
        return Type(self.kind, self.width)


def types_of(letter: str, rows: int = 1) -> list[Type]:
    kinds = [kind for kind in WIDTHS if letter.lower() in (kind[0], "?")]
    return [Type(kind, width, rows) for kind in kinds for width in WIDTHS[kind]]


def crossing_operands(name: str, result: Type) -> list[tuple[Type, ...]]:
    """For the operations that do not work lane by lane."""
    is_scalar, is_vector = result.rows == 1, result.rows > 1 and result.columns == 1
    vectors = [replace(result, rows=rows) for rows in VECTOR_SIZES]
    if name in ("Any", "All", "Length", "Dot", "CompositeExtract"):
        pairs = [(each, each if name == "Dot" else Type("int", 64)) for each in vectors if is_scalar]
        return [pair[: len(SIGNATURES[name]) - 1] for pair in pairs]
    if name == "Transpose":
        return [(replace(result, rows=result.columns, columns=result.rows),)] if result.columns > 1 else []
    if name == "MatrixTimesVector":
        return [(replace(result, columns=each.rows), each) for each in vectors if is_vector]
    if name == "VectorTimesMatrix":
        return [(each, replace(each, columns=result.rows)) for each in vectors if is_vector]
    if name == "Bitcast":
        numbers = [each for rows in (1, *VECTOR_SIZES) for letter in "if" for each in types_of(letter, rows)]
        bits = result.width * result.rows
        return [(each,) for each in numbers if result in numbers and each.width * each.rows == bits]
    double, halves = Type("float", 64), Type("int", 32, 2)
    gives, takes = (double, halves) if name == "PackDouble2x32" else (halves, double)
    return [(takes,)] if result == gives else []


def operand_types(name: str, result: Type, in_pattern: bool = True) -> list[tuple[Type, ...]]:
    """Every way to type the operands. In a replacement, a conversion that changes nothing is its operand."""
    kind, letters = SIGNATURES[name][0], SIGNATURES[name][1:]
    if kind not in (result.kind[0], "?") or (name == "QuantizeToF16" and result.width != 32):
        return []
    if "*" in letters:
        return crossing_operands(name, result)
    if name == "Splat":
        return [(result.scalar(),)]

    def candidates(letter: str) -> list[Type]:
        if letter in "R1":
            return [result]
        found = types_of("i" if letter == "n" else letter, result.rows)
        if name == "Select" and result.rows > 1:
            found.append(Type("bool", 1))
        return [each for each in found if not (letter.isupper() and in_pattern and each == result)]

    choices = itertools.product(*map(candidates, letters))
    return [(each[0], each[0]) if "1" in letters else each for each in choices]


# ---- Conditions ----


@dataclass(frozen=True)
class Expression:
    """`name` is a slot, a numeral, an operator or a function."""

    name: str
    type: str
    args: tuple[Expression, ...] = ()

    def walk(self) -> Iterator[Expression]:
        yield self
        for arg in self.args:
            yield from arg.walk()


# A parameter is a number, or it names a slot: any value, an integer constant or a float constant.
FUNCTIONS = {
    "width": ("number", "value"),
    "ones": ("number", "value"),
    "result_width": ("number",),
    "operand_width": ("number",),
    "has_result_type": ("truth", "value"),
    "never_poison": ("truth", "value"),
    "never_undefined": ("truth", "value"),
    "signed": ("signed", "int"),
    "real": ("real", "float"),
    "scales_exactly": ("truth", "float"),
    "has_unit_lane": ("truth", "float"),
    "unit_lane": ("number", "float"),
    "power_of_two": ("truth", "number"),
    "log2": ("number", "number"),
    "low_bits": ("number", "number"),
    "min": ("number", "number", "number"),
}
ARITHMETIC = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.LShift: "<<",
    ast.RShift: ">>",
}
COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def checked(node: ast.expr, wanted: str) -> Expression:
    if wanted in ("value", "int", "float"):
        if not isinstance(node, ast.Name) or node.id not in (SLOTS if wanted == "value" else CONSTANTS):
            raise RuleError(
                f"'{ast.unparse(node)}' is not the name of a {'value' if wanted == 'value' else 'constant'}"
            )
        return Expression(node.id, wanted)
    found = expression_of(node)
    if found.name.isdigit() and wanted == "signed" and int(found.name) < 2**63:
        return replace(found, type=wanted)
    if found.type != wanted:
        raise RuleError(f"'{ast.unparse(node)}' has the type {found.type}, where {wanted} is needed")
    return found


def expression_of(node: ast.expr) -> Expression:
    if isinstance(node, ast.Constant) and type(node.value) is int and node.value < 2**64:
        return Expression(str(node.value), "number")
    if isinstance(node, ast.Name):
        return Expression("bits", "number", (checked(node, "int"),))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Invert):
        return Expression("~", "number", (checked(node.operand, "number"),))
    if isinstance(node, ast.BinOp) and type(node.op) in ARITHMETIC:
        args = checked(node.left, "number"), checked(node.right, "number")
        return Expression(ARITHMETIC[type(node.op)], "number", args)
    if isinstance(node, ast.BoolOp):
        name = "and" if isinstance(node.op, ast.And) else "or"
        return Expression(name, "truth", tuple(checked(each, "truth") for each in node.values))
    if isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in COMPARISONS:
        left = expression_of(node.left)
        if left.type != "truth":
            return Expression(COMPARISONS[type(node.ops[0])], "truth", (left, checked(node.comparators[0], left.type)))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in FUNCTIONS:
        result, *parameters = FUNCTIONS[node.func.id]
        if len(node.args) != len(parameters) or node.keywords:
            raise RuleError(f"{node.func.id} takes ({', '.join(parameters)})")
        return Expression(node.func.id, result, tuple(map(checked, node.args, parameters)))
    raise RuleError(f"'{ast.unparse(node)}' is not in the language of conditions")


def parse_expression(text: str, wanted: str) -> Expression:
    try:
        return checked(ast.parse(text.strip(), mode="eval").body, wanted)
    except SyntaxError:
        raise RuleError(f"'{text}' is not an expression") from None


# ---- Terms and rules ----


@dataclass(frozen=True)
class Term:
    head: str
    args: tuple[Term, ...] = ()
    computed: Expression | None = None
    type: Type = Type("unknown", 0)

    def walk(self) -> Iterator[Term]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def number(self) -> float | None:
        if re.fullmatch(r"-?\d+(\.\d+)?", self.head):
            return float(self.head)
        return {"true": 1.0, "false": 0.0}.get(self.head)

    def number_kind(self) -> str:
        return "bool" if self.head.isalpha() else "float" if "." in self.head else "int"

    def is_constant(self) -> bool:
        return all(each.head not in VARIABLES for each in self.walk())


@dataclass(frozen=True)
class Rule:
    line: int
    text: str
    pattern: Term
    replacement: Term
    freedoms: tuple[str, ...] = ()
    condition: Expression | None = None

    def terms(self) -> list[Term]:
        return [*self.pattern.walk(), *self.replacement.walk()]

    def expressions(self) -> list[Expression]:
        roots = [self.condition, *(each.computed for each in self.replacement.walk())]
        return [each for root in roots if root for each in root.walk()]

    def instances(self) -> Iterator[Rule]:
        """The rule with a type on every term, in each way that both sides allow.

        One lane stands for all, unless an operation crosses lanes."""
        shapes = [(1, 1)]
        if any("*" in SIGNATURES.get(each.head, "") for each in self.terms()):
            shapes += [(rows, 1) for rows in VECTOR_SIZES]
        if self.pattern.head == "Transpose":
            shapes = list(itertools.product(VECTOR_SIZES, VECTOR_SIZES))
        for (rows, columns), scalar in itertools.product(shapes, types_of("?")):
            result = replace(scalar, rows=rows, columns=columns)
            for pattern, slots in typed_patterns(self.pattern, result, {}):
                replacement = typed_replacement(self.replacement, result, slots)
                kinds_fit = all(
                    slots[each.name].kind == each.type for each in self.expressions() if each.type in WIDTHS
                )
                if replacement and replacement.type == result and kinds_fit:
                    yield replace(self, pattern=pattern, replacement=replacement)


Slots = dict[str, Type]


def typed_patterns(term: Term, wanted: Type, slots: Slots) -> Iterator[tuple[Term, Slots]]:
    if term.head in SLOTS:
        if slots.get(term.head, wanted) == wanted:
            yield replace(term, type=wanted), {**slots, term.head: wanted}
    elif not term.args:
        if term.number_kind() == wanted.kind and wanted.columns == 1:
            yield replace(term, type=wanted), slots
    else:
        for operands in operand_types(term.head, wanted):
            partial: list[tuple[tuple[Term, ...], Slots]] = [((), slots)]
            for arg, operand in zip(term.args, operands):
                partial = [
                    ((*args, typed), more)
                    for args, bound in partial
                    for typed, more in typed_patterns(arg, operand, bound)
                ]
            yield from ((replace(term, args=args, type=wanted), bound) for args, bound in partial)


def typed_replacement(term: Term, wanted: Type, slots: Slots) -> Term | None:
    """As in rules.c, a new constant takes the result's type, or in a comparison that of the other operand."""
    if term.head in SLOTS:
        return replace(term, type=slots[term.head])
    if not term.args:
        return replace(term, type=wanted) if wanted.kind == ("int" if term.computed else term.number_kind()) else None
    args: list[Term] = []
    for arg, letter in zip(term.args, SIGNATURES[term.head][1:]):
        own = args[0].type if letter == "1" else Type("int", 64) if term.head == "CompositeExtract" else wanted
        typed = typed_replacement(arg, own, slots)
        if not typed:
            return None
        args.append(typed)
    fits = tuple(each.type for each in args) in operand_types(term.head, wanted, in_pattern=False)
    return replace(term, args=tuple(args), type=wanted) if fits else None


def parse_leaf(token: str) -> Term:
    if token.startswith("["):
        return Term(token, computed=parse_expression(token[1:-1], "number"))
    return Term(token)


def parse_term(text: str) -> Term:
    stack: list[list[Term]] = [[]]
    for token in re.findall(r"\[[^]]*\]|[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        elif token != ")":
            stack[-1].append(parse_leaf(token))
        elif len(stack) > 1 and len(stack[-1]) > 1:
            head, *args = stack.pop()
            stack[-1].append(Term(head.head, tuple(args)))
        else:
            raise RuleError(f"'{text}' closes what is no operation")
    if len(stack) != 1 or len(stack[0]) != 1:
        raise RuleError(f"'{text}' is not one term")
    for each in stack[0][0].walk():
        if each.args and len(SIGNATURES.get(each.head, "")) != 1 + len(each.args):
            raise RuleError(f"no operation {each.head} takes {len(each.args)} operands")
        if not each.args and each.head not in SLOTS and each.number() is None and not each.computed:
            raise RuleError(f"{each.head} is no name or number")
    return stack[0][0]


def expand(line: str) -> list[str]:
    parts = re.split(r"\{(.*?)\}", line)
    lists = [(each or parts[1]).split(",") for each in parts[1::2]]
    if len({len(each) for each in lists}) > 1:
        raise RuleError("its lists differ in length")
    choices = zip(*lists) if lists else [()]
    return ["".join(text + pick for text, pick in zip(parts[::2], (*choice, ""))) for choice in choices]


def parse_rule(line: int, text: str) -> Rule:
    found = re.fullmatch(r"(.*?) -> (.*?)(?: with (.*?))?(?: if (.*))?", text)
    if not found:
        raise RuleError("it has no arrow")
    condition = parse_expression(found[4], "truth") if found[4] else None
    rule = Rule(line, text, parse_term(found[1]), parse_term(found[2]), tuple((found[3] or "").split()), condition)
    if not rule.pattern.args or any(each.computed for each in rule.pattern.walk()):
        raise RuleError("its pattern must be an operation, with nothing in brackets")
    if any(arg.args and not arg.is_constant() for arg in rule.replacement.args):
        raise RuleError("its replacement is more than one instruction")
    used = {each.head for each in rule.replacement.walk()} | {each.name for each in rule.expressions()}
    if unbound := used.intersection(SLOTS) - {each.head for each in rule.pattern.walk()}:
        raise RuleError(f"its pattern does not bind {min(unbound)}")
    if unknown := set(rule.freedoms) - set(FAST_MATH) - set(NO_WRAP):
        raise RuleError(f"{min(unknown)} is no freedom")
    if not any(rule.instances()):
        raise RuleError("no types fit it")
    return rule


def read_rules(path: Path) -> list[Rule]:
    rules = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        text = " ".join(line.split())
        try:
            if text and not text.startswith("#"):
                rules += [parse_rule(number, each) for each in expand(text)]
        except RuleError as error:
            raise RuleError(f"{path.name}:{number}: bad rule: {error}") from None
    return rules
