"""What a rule means, as a formula for Z3. docs/rules.md gives the model in words, with its sources."""

from __future__ import annotations

import functools
import itertools
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import z3  # type: ignore
from rule_language import CONSTANTS, SIGNATURES, SLOTS, Expression, Rule, Term, Type

Formula = Any
RELATIONS = {
    "Equal": "==",
    "NotEqual": "!=",
    "LessThan": "<",
    "LessThanEqual": "<=",
    "GreaterThan": ">",
    "GreaterThanEqual": ">=",
}
SIGNED: dict[str, Callable[..., Formula]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
UNSIGNED = {**SIGNED, "<": z3.ULT, "<=": z3.ULE, ">": z3.UGT, ">=": z3.UGE}
ORDERED = {**SIGNED, "==": z3.fpEQ, "!=": lambda x, y: z3.Or(x < y, x > y)}
FLOAT_FIELDS = {16: (5, 11), 32: (8, 24), 64: (11, 53)}


class NotModelled(Exception):
    pass


@dataclass(frozen=True)
class Lane:
    """A float is held as its bits until arithmetic touches it, so that a NaN that is only moved keeps its payload."""

    value: Formula
    poison: Formula = False


def any_of(formulas: Sequence[Formula]) -> Formula:
    return z3.Or(*formulas, z3.BoolVal(False))


def float_sort(width: int) -> Formula:
    return z3.FPSort(*FLOAT_FIELDS[width])


def as_float(value: Formula) -> Formula:
    return z3.fpBVToFP(value, float_sort(value.size())) if z3.is_bv(value) else value


def as_bits(value: Formula) -> Formula:
    return value if z3.is_bv(value) else z3.fpToIEEEBV(value)


def resized(value: Formula, width: int, is_signed: bool = False) -> Formula:
    if width <= value.size():
        return z3.Extract(width - 1, 0, value)
    return (z3.SignExt if is_signed else z3.ZeroExt)(width - value.size(), value)


def pick(condition: Formula, first: Formula, second: Formula) -> Formula:
    if first.sort() != second.sort():
        first, second = as_float(first), as_float(second)
    return z3.If(condition, first, second)


# ---- Integers and booleans ----


def lesser(sign: str, x: Formula, y: Formula) -> Formula:
    return z3.If((SIGNED if sign == "S" else UNSIGNED)["<"](y, x), y, x)


def greater(sign: str, x: Formula, y: Formula) -> Formula:
    return z3.If((SIGNED if sign == "S" else UNSIGNED)["<"](x, y), y, x)


def size_of(x: Formula) -> Formula:
    return z3.If(x < 0, -x, x)


def signed_remainder(x: Formula, y: Formula) -> Formula:
    rest = z3.URem(size_of(x), size_of(y))
    return z3.If(x < 0, -rest, rest)


def signed_modulus(x: Formula, y: Formula) -> Formula:
    rest = signed_remainder(x, y)
    return z3.If(z3.And(rest != 0, z3.Xor(x < 0, y < 0)), rest + y, rest)


INTEGER: dict[str, Callable[..., Formula]] = {
    "SNegate": operator.neg,
    "IAdd": operator.add,
    "ISub": operator.sub,
    "IMul": operator.mul,
    "UDiv": z3.UDiv,
    "SDiv": operator.truediv,
    "UMod": z3.URem,
    "SRem": signed_remainder,
    "SMod": signed_modulus,
    "SAbs": size_of,
    "Not": operator.invert,
    "BitwiseAnd": operator.and_,
    "BitwiseOr": operator.or_,
    "BitwiseXor": operator.xor,
    "BitReverse": lambda x: z3.Concat(*(z3.Extract(at, at, x) for at in range(x.size()))),
    "ShiftLeftLogical": operator.lshift,
    "ShiftRightLogical": z3.LShR,
    "ShiftRightArithmetic": operator.rshift,
    "Resign": lambda x: x,
    "UMin": functools.partial(lesser, "U"),
    "SMin": functools.partial(lesser, "S"),
    "UMax": functools.partial(greater, "U"),
    "SMax": functools.partial(greater, "S"),
    "UClamp": lambda x, low, high: lesser("U", greater("U", x, low), high),
    "SClamp": lambda x, low, high: lesser("S", greater("S", x, low), high),
    "LogicalNot": z3.Not,
    "LogicalAnd": z3.And,
    "LogicalOr": z3.Or,
    "LogicalEqual": operator.eq,
    "LogicalNotEqual": z3.Xor,
}
# The operations that may carry each decoration.
MAY_WRAP = {
    "nsw": ("IAdd", "ISub", "IMul", "ShiftLeftLogical", "SNegate", "SAbs"),
    "nuw": ("IAdd", "ISub", "IMul", "ShiftLeftLogical"),
}


def wraps(name: str, args: Sequence[Formula], is_signed: bool) -> Formula:
    wide = 2 * args[0].size()
    exact = INTEGER[name](*(resized(each, wide, is_signed) for each in args))
    return exact != resized(INTEGER[name](*args), wide, is_signed)


# ---- Floats ----


def is_finite(x: Formula) -> Formula:
    return z3.Not(z3.Or(z3.fpIsNaN(x), z3.fpIsInf(x)))


def whole(mode: Callable[[], Formula]) -> Callable[..., Formula]:
    return lambda x: z3.fpRoundToIntegral(mode(), x)


def rounded(function: Callable[..., Formula]) -> Callable[..., Formula]:
    return lambda *args: function(z3.RNE(), *args)


add, multiply = rounded(z3.fpAdd), rounded(z3.fpMul)


def subtract(x: Formula, y: Formula) -> Formula:
    return add(x, z3.fpNeg(y))


def dot(first: Sequence[Formula], second: Sequence[Formula]) -> Formula:
    return functools.reduce(add, map(multiply, first, second))


FLOAT: dict[str, Callable[..., Formula]] = {
    "FNegate": z3.fpNeg,
    "FAbs": z3.fpAbs,
    "FAdd": add,
    "FSub": subtract,
    "FMul": multiply,
    "VectorTimesScalar": multiply,
    "MatrixTimesScalar": multiply,
    "FDiv": rounded(z3.fpDiv),
    "FMix": lambda x, y, a: add(multiply(x, subtract(z3.FPVal(1, a.sort()), a)), multiply(y, a)),
    "Floor": whole(z3.RTN),
    "Ceil": whole(z3.RTP),
    "Trunc": whole(z3.RTZ),
    "RoundEven": whole(z3.RNE),
}
# What may be regrouped as in the real numbers under reassoc. Under transform, so may a quotient.
REAL: dict[str, Callable[..., Formula]] = {
    "FNegate": operator.neg,
    "FAdd": operator.add,
    "FSub": operator.sub,
    "FMul": operator.mul,
    "VectorTimesScalar": operator.mul,
}


class Side:
    """Evaluates a rule's pattern or its replacement."""

    def __init__(self, claim: Claim, is_pattern: bool) -> None:
        self.claim, self.is_pattern = claim, is_pattern
        self.choices: list[Formula] = []
        self.misbehaves: list[Formula] = []

    def choice(self) -> Formula:
        """Something that the specification leaves to the device."""
        self.choices.append(z3.FreshBool("choice"))
        return self.choices[-1]

    def fault(self, happens: Formula) -> Formula:
        """Undefined behaviour, or poison under ArithmeticPoisonKHR. Returns when the result is poison."""
        self.misbehaves.append(z3.And(happens, z3.Not(self.claim.setting("ArithmeticPoisonKHR"))))
        return happens

    def evaluate(self, term: Term) -> list[Lane]:
        if not term.args:
            return self.leaf(term)
        operands = [self.operand(each) for each in term.args]
        if term.head == "Select":
            return self.select(*operands)
        if term.head == "Splat":
            return operands[0] * term.type.rows
        if "*" in SIGNATURES[term.head]:
            results = self.across_lanes(term, operands)
        else:
            results = [self.in_lane(term, lanes) for lanes in zip(*operands)]
        if "f" not in SIGNATURES[term.head].lower() or self.claim.is_real:
            return results
        floats = [lanes for arg, lanes in zip(term.args, operands) if arg.type.kind == "float"]
        floats += [results] if term.type.kind == "float" else []
        breaks_promise = any_of([self.is_ruled_out(lane.value) for lanes in floats for lane in lanes])
        return [Lane(each.value, z3.Or(each.poison, breaks_promise)) for each in results]

    def operand(self, term: Term) -> list[Lane]:
        """What is nested in a replacement is folded: without fast math, and only if the result is defined."""
        if self.is_pattern or not term.args:
            return self.evaluate(term)
        folder = Folder(self.claim, is_pattern=False)
        lanes = folder.evaluate(term)
        self.claim.assumptions += [z3.Not(any_of([*folder.misbehaves, *(each.poison for each in lanes)]))]
        return [Lane(each.value) for each in lanes]

    def is_ruled_out(self, value: Formula) -> Formula:
        value = as_float(value)
        return z3.Or(
            z3.And(self.claim.setting("nnan"), z3.fpIsNaN(value)), z3.And(self.claim.setting("ninf"), z3.fpIsInf(value))
        )

    def leaf(self, term: Term) -> list[Lane]:
        claim, kind = self.claim, term.type.kind
        if term.head in claim.other_uses:
            pairs = zip(claim.slots[term.head], claim.other_uses[term.head])
            return [Lane(z3.If(self.choice(), one.value, other.value), one.poison) for one, other in pairs]
        if term.head in SLOTS:
            return claim.slots[term.head]
        number = term.number() or 0.0
        if term.computed:
            value = resized(claim.expression(term.computed), term.type.width)
        elif kind != "float":
            value = z3.BoolVal(bool(number)) if kind == "bool" else z3.BitVecVal(int(number), term.type.width)
        elif claim.is_real:
            value = z3.RealVal(number)
        elif number:
            value = z3.FPVal(number, float_sort(term.type.width))
        else:
            either = self.is_pattern and term.head == "0.0" and "nsz" in claim.rule.freedoms
            zeros = [z3.fpZero(float_sort(term.type.width), is_negative) for is_negative in (True, False)]
            value = z3.If(z3.FreshBool("negative") if either else term.head.startswith("-"), *zeros)
        return [Lane(value)] * term.type.rows

    def select(self, conditions: list[Lane], firsts: list[Lane], seconds: list[Lane]) -> list[Lane]:
        return [
            Lane(pick(p.value, x.value, y.value), z3.Or(p.poison, z3.If(p.value, x.poison, y.poison)))
            for p, x, y in zip(itertools.cycle(conditions), firsts, seconds)
        ]

    def in_lane(self, term: Term, lanes: Sequence[Lane]) -> Lane:
        args = [each.value for each in lanes]
        if self.claim.is_real:
            result = self.on_reals(term.head, args)
        elif term.args[0].type.kind == "float":
            result = self.on_floats(term, lanes)
        else:
            result = self.on_integers(term, lanes)
        return Lane(result.value, any_of([result.poison, *(each.poison for each in lanes)]))

    def on_integers(self, term: Term, lanes: Sequence[Lane]) -> Lane:
        name, width, args = term.head, term.type.width, [each.value for each in lanes]
        if name in ("UConvert", "SConvert"):
            return Lane(resized(args[0], width, name == "SConvert"))
        if name in ("ConvertUToF", "ConvertSToF"):
            convert = z3.fpSignedToFP if name == "ConvertSToF" else z3.fpUnsignedToFP
            return Lane(convert(z3.RNE(), args[0], float_sort(width)))
        if name not in INTEGER:
            return Lane((SIGNED if name[0] == "S" else UNSIGNED)[RELATIONS[name[1:]]](*args))
        poison = []
        if name.startswith("Shift"):
            poison.append(z3.UGE(args[1], width))
            args[1] = resized(args[1], width)
        if name.endswith("Clamp"):
            poison.append((SIGNED if name[0] == "S" else UNSIGNED)[">"](args[1], args[2]))
        if name in ("UDiv", "UMod", "SDiv", "SRem", "SMod"):
            is_least = z3.Or(lanes[0].poison, args[0] == 1 << width - 1)
            overflows = z3.And(name[0] == "S", is_least, args[1] == -1)
            poison.append(self.fault(z3.Or(lanes[1].poison, args[1] == 0, overflows)))
        if name in ("SRem", "SMod"):
            poison.append(z3.And(z3.Not(self.claim.setting("maintenance8")), z3.Or(args[0] < 0, args[1] < 0)))
        for freedom, names in MAY_WRAP.items():
            if self.is_pattern and freedom in self.claim.rule.freedoms and name in names:
                poison.append(self.fault(wraps(name, args, freedom == "nsw")))
        if name == "ShiftLeftLogical" and any(each.head == "IMul" for each in self.claim.rule.terms()):
            return Lane(args[0] * (1 << args[1]), any_of(poison))  # the same, in a form that the solver can regroup
        return Lane(INTEGER[name](*args), any_of(poison))

    def on_reals(self, name: str, args: Sequence[Formula]) -> Lane:
        if name in REAL:
            return Lane(REAL[name](*args))
        if name == "FDiv" and "transform" in self.claim.rule.freedoms:
            return Lane(args[0] / args[1], args[1] == 0)
        return Lane(z3.Function(name, *[z3.RealSort()] * (len(args) + 1))(*args))

    def extreme(self, name: str, x: Formula, y: Formula) -> Formula:
        """-0 is less than +0. Given one NaN, NMin and NMax return the other operand, and FMin and FMax either."""
        x_is_less = z3.Or(x < y, z3.And(z3.fpIsNegative(x), z3.fpIsPositive(y)))
        takes_y = z3.fpIsNaN(x) if name[0] == "N" else self.choice()
        ordered = x_is_less if name.endswith("Max") else z3.Not(x_is_less)
        return z3.If(z3.If(z3.Or(z3.fpIsNaN(x), z3.fpIsNaN(y)), takes_y, ordered), y, x)

    def on_floats(self, term: Term, lanes: Sequence[Lane]) -> Lane:
        name, args = term.head, [as_float(each.value) for each in lanes]
        x, sort = args[0], args[0].sort()
        if name in FLOAT:
            return Lane(FLOAT[name](*args))
        if found := re.fullmatch("F(Ord|Unord)(.*)", name):
            is_unordered = z3.And(found[1] == "Unord", any_of([z3.fpIsNaN(each) for each in args]))
            return Lane(z3.Or(is_unordered, ORDERED[RELATIONS[found[2]]](*args)))
        if name[1:] in ("Min", "Max"):
            return Lane(self.extreme(name, *args))
        if name[1:] == "Clamp":
            raised = self.extreme(name[0] + "Max", x, args[1])
            return Lane(self.extreme(name[0] + "Min", raised, args[2]), args[1] > args[2])
        # One allowed result will do for a pattern, unless the replacement may give the other.
        is_open = not self.is_pattern or any(each.head == name for each in self.claim.rule.replacement.walk())
        if name == "Fma":
            unfused = add(multiply(x, args[1]), args[2])
            return Lane(z3.If(self.choice(), unfused, z3.fpFMA(z3.RNE(), *args)) if is_open else unfused)
        if name == "Round" and not is_open:
            return Lane(FLOAT["RoundEven"](x))
        if name == "Round":
            down, up = FLOAT["Floor"](x), FLOAT["Ceil"](x)
            is_tie = z3.And(down != up, subtract(x, down) == subtract(up, x))
            return Lane(z3.If(is_tie, z3.If(self.choice(), down, up), FLOAT["RoundEven"](x)))
        if name == "FSign":
            is_nan = z3.fpIsNaN(x)
            size = z3.If(z3.If(is_nan, self.choice(), z3.fpIsZero(x)), z3.fpPlusZero(sort), z3.FPVal(1, sort))
            is_open = z3.Or(is_nan, x == z3.fpMinusZero(sort))
            return Lane(z3.If(z3.If(is_open, self.choice(), z3.fpIsNegative(x)), z3.fpNeg(size), size))
        if name == "FConvert":
            return Lane(z3.fpFPToFP(z3.RNE(), x, float_sort(term.type.width)))
        if name == "QuantizeToF16":
            half = z3.fpFPToFP(z3.RNE(), z3.fpFPToFP(z3.RNE(), x, float_sort(16)), sort)
            zero = z3.If(self.choice(), z3.fpPlusZero(sort), z3.fpMinusZero(sort))
            return Lane(z3.If(z3.fpAbs(x) < z3.FPVal(2.0**-14, sort), zero, half))
        if name in ("ConvertFToU", "ConvertFToS"):
            is_signed, width = name == "ConvertFToS", term.type.width
            exact = z3.fpFPToFP(z3.RNE(), FLOAT["Trunc"](x), float_sort(64))
            limit = z3.FPVal(2.0 ** (width - is_signed), exact.sort())
            fits = z3.And(exact < limit, exact >= (-limit if is_signed else z3.fpPlusZero(exact.sort())))
            value = (z3.fpToSBV if is_signed else z3.fpToUBV)(z3.RTZ(), x, z3.BitVecSort(width))
            return Lane(value, self.fault(z3.Or(lanes[0].poison, z3.Not(fits))))
        raise NotModelled(name)

    def across_lanes(self, term: Term, operands: list[list[Lane]]) -> list[Lane]:
        """A matrix is a list of its columns' lanes."""
        name, first, rows = term.head, operands[0], term.args[0].type.rows

        def of_all(value: Formula, lanes: Sequence[Lane]) -> Lane:
            return Lane(value, any_of([each.poison for each in lanes]))

        def product(left: Sequence[Lane], right: Sequence[Lane]) -> Lane:
            return of_all(dot(*([as_float(each.value) for each in side] for side in (left, right))), [*left, *right])

        if name in ("Any", "All"):
            return [of_all((z3.Or if name == "Any" else z3.And)(*(each.value for each in first)), first)]
        if name == "Dot":
            return [product(*operands)]
        if name == "Length":
            return [of_all(z3.fpSqrt(z3.RNE(), product(first, first).value), first)]
        if name == "Transpose":
            return [lane for row in range(rows) for lane in first[row::rows]]
        if name == "MatrixTimesVector":
            return [product(first[row::rows], operands[1]) for row in range(rows)]
        if name == "VectorTimesMatrix":
            return [product(operands[1][at : at + rows], first) for at in range(0, len(operands[1]), rows)]
        if name == "CompositeExtract":
            found = Lane(first[0].value, True)
            for at, lane in enumerate(first):
                found = self.select([Lane(operands[1][0].value == at)], [lane], [found])[0]
            return [found]
        # The rest reinterpret bits, the first lane lowest.
        bits, old = (
            functools.reduce(z3.Concat, [as_bits(each.value) for each in reversed(first)]),
            term.args[0].type.width,
        )
        spans = [(at * term.type.width, (at + 1) * term.type.width - 1) for at in range(term.type.rows)]
        return [of_all(z3.Extract(high, low, bits), first[low // old : high // old + 1]) for low, high in spans]


class Folder(Side):
    def is_ruled_out(self, value: Formula) -> Formula:
        return False


def log2(number: Formula) -> Formula:
    found = z3.BitVecVal(0, 64)
    for at in range(1, 64):
        found = z3.If(z3.Extract(at, at, number) == 1, z3.BitVecVal(at, 64), found)
    return found


ON_NUMBERS: dict[str, Callable[..., Formula]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": z3.UDiv,
    "&": operator.and_,
    "|": operator.or_,
    "~": operator.invert,
    "<<": operator.lshift,
    ">>": z3.LShR,
    "and": z3.And,
    "or": z3.Or,
    "power_of_two": lambda number: z3.And(number != 0, number & number - 1 == 0),
    "log2": log2,
    "low_bits": lambda count: (1 << count) - 1,
    "min": functools.partial(lesser, "U"),
}


class Claim:
    """That one typed instance of a rule refines its pattern. `applies` and `fails` together are a counterexample."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.is_real = "reassoc" in rule.freedoms or "transform" in rule.freedoms
        self.settings: dict[str, Formula] = {}
        self.assumptions: list[Formula] = []
        self.types = {each.head: each.type for each in rule.pattern.walk() if each.head in SLOTS}
        self.slots = {name: self.unknown(name, each) for name, each in self.types.items()}
        # Each use of an undefined value may see another. That can matter only if the replacement has two uses.
        uses = [each.head for each in rule.replacement.walk()]
        twice = [name for name in self.slots if uses.count(name) > 1 and name not in CONSTANTS]
        self.other_uses = {name: self.unknown(name + "'", self.types[name]) for name in twice}

        source, target = Side(self, is_pattern=True), Side(self, is_pattern=False)
        self.before, self.after = source.evaluate(rule.pattern), target.evaluate(rule.replacement)
        if rule.condition:
            self.assumptions.append(self.expression(rule.condition))
        self.applies = z3.And(*self.assumptions, z3.BoolVal(True))
        self.matters = z3.Not(any_of([*source.misbehaves, self.before[0].poison]))
        self.misbehaves = any_of(target.misbehaves)
        differs = any_of([self.differs(*pair) for pair in zip(self.before, self.after)])
        fails = z3.And(z3.Not(any_of(source.misbehaves)), z3.Or(self.misbehaves, differs))
        # Whatever the replacement may do, some choice in the pattern must do too.
        for choice in source.choices:
            fails = z3.And(*(z3.substitute(fails, (choice, z3.BoolVal(way))) for way in (False, True)))
        self.fails = fails

    def setting(self, name: str) -> Formula:
        """Something that holds for both sides or for neither. The proof covers both, unless the rule names it."""
        return z3.BoolVal(True) if name in self.rule.freedoms else self.settings.setdefault(name, z3.Bool(name))

    def unknown(self, name: str, type_: Type) -> list[Lane]:
        sort = z3.BoolSort() if type_.kind == "bool" else z3.BitVecSort(type_.width)
        sort = z3.RealSort() if self.is_real and type_.kind == "float" else sort
        names = [f"{name}{at}" for at in range(type_.rows * type_.columns)]
        return [Lane(z3.Const(each, sort), z3.Bool(f"{each} is poison")) for each in names]

    def differs(self, before: Lane, after: Lane) -> Formula:
        old, new = before.value, after.value
        if z3.is_fp(old) or z3.is_fp(new):
            old, new = as_float(old), as_float(new)
        same = old == new
        if z3.is_fp(old) and "nsz" in self.rule.freedoms:
            same = z3.Or(same, z3.fpEQ(old, new))
        return z3.And(z3.Not(before.poison), z3.Or(after.poison, z3.Not(same)))

    def expression(self, expression: Expression) -> Formula:
        name, args = expression.name, expression.args
        if name.isdigit():
            return z3.BitVecVal(int(name), 64)
        if name in ("result_width", "operand_width"):
            pattern = self.rule.pattern
            return z3.BitVecVal((pattern if name == "result_width" else pattern.args[0]).type.width, 64)
        if name in SIGNED:
            relations = {"number": UNSIGNED, "signed": SIGNED, "real": SIGNED if self.is_real else ORDERED}
            left, right = map(self.expression, args)
            if name == "!=" and z3.is_fp(left):
                return z3.fpNEQ(left, right)
            return relations[args[0].type][name](left, right)
        if name in ON_NUMBERS:
            return ON_NUMBERS[name](*map(self.expression, args))
        return (
            self.about_value(name, args[0].name) if args[0].type == "value" else self.about_constant(name, args[0].name)
        )

    def about_value(self, name: str, slot: str) -> Formula:
        type_, lanes = self.types[slot], self.slots[slot]
        if name in ("width", "ones"):
            return z3.BitVecVal(type_.width if name == "width" else 2**type_.width - 1, 64)
        if name == "has_result_type":
            return z3.BoolVal(type_ == self.rule.pattern.type)
        if name == "never_poison":
            return z3.Not(any_of([each.poison for each in lanes]))
        return z3.And(*(one.value == other.value for one, other in zip(lanes, self.other_uses.get(slot, lanes))))

    def about_constant(self, name: str, slot: str) -> Formula:
        """A constant with a part that is poison or undefined cannot be read."""
        lanes, width = self.slots[slot], self.types[slot].width
        values = [each.value for each in lanes]
        self.assumptions.append(z3.Not(any_of([each.poison for each in lanes])))
        if name in ("bits", "signed", "real"):
            self.assumptions += [each == values[0] for each in values[1:]]
            return as_float(values[0]) if name == "real" else resized(values[0], 64, name == "signed")
        if name == "scales_exactly" and self.is_real:
            return z3.And(*(each != 0 for each in values))
        if name == "scales_exactly":
            fraction = FLOAT_FIELDS[width][1] - 1
            return z3.And(*(z3.And(z3.fpIsNormal(as_float(each)), resized(each, fraction) == 0) for each in values))
        floats, one = [as_float(each) for each in values], z3.FPVal(1, float_sort(width))
        is_unit = [
            z3.And(*(each == one if at == unit else z3.fpIsZero(each) for at, each in enumerate(floats)))
            for unit in range(len(floats))
        ]
        if name == "has_unit_lane":
            return any_of(is_unit)
        found = z3.BitVecVal(16, 64)
        for at, holds in enumerate(is_unit):
            found = z3.If(holds, z3.BitVecVal(at, 64), found)
        return found
