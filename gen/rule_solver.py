"""Decides a formula about a rule, by ever more costly means."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import z3  # type: ignore
from rule_model import Formula

Core = Callable[..., Formula]
Split = tuple[Formula, Sequence[int]]


def flipped(condition: Formula, value: Formula) -> Formula:
    return z3.If(condition, z3.fpNeg(value), value)


def signs_differ(x: Formula, y: Formula) -> Formula:
    return z3.Xor(*sorted(map(z3.fpIsNegative, (x, y)), key=z3.AstRef.get_id))


def magnitude(x: Formula) -> Formula:
    return magnitude(x.arg(0)) if z3.is_app_of(x, z3.Z3_OP_FPA_NEG) else z3.fpAbs(x)


def by_size(x: Formula, y: Formula) -> tuple[Formula, Formula]:
    """The one of larger magnitude first. A NaN is the largest."""
    swaps = z3.Or(z3.fpAbs(x) < z3.fpAbs(y), z3.fpIsNaN(y))
    return z3.If(swaps, y, x), z3.If(swaps, x, y)


def magnitudes(x: Formula, y: Formula) -> tuple[Formula, Formula]:
    """The larger first, and as the same terms whichever is given first."""
    return by_size(*sorted((magnitude(x), magnitude(y)), key=z3.AstRef.get_id))


def sketch_sum(core: Core, x: Formula, y: Formula) -> Formula:
    larger, smaller = by_size(x, y)
    size = core(z3.fpAbs(larger), flipped(signs_differ(x, y), z3.fpAbs(smaller)))
    size = z3.If(z3.fpIsZero(smaller), z3.fpAbs(larger), size)
    cancels = z3.And(x == z3.fpNeg(y), z3.Not(z3.fpIsInf(x)), z3.Not(z3.fpIsNaN(x)))
    infinities_cancel = z3.And(x == z3.fpNeg(y), z3.fpIsInf(x))
    total = z3.If(infinities_cancel, z3.fpNaN(x.sort()), flipped(z3.fpIsNegative(larger), size))
    return z3.If(cancels, z3.fpPlusZero(x.sort()), total)


def sketch_product(core: Core, x: Formula, y: Formula) -> Formula:
    larger, smaller = magnitudes(x, y)
    one, vanishes = z3.FPVal(1, x.sort()), z3.And(z3.fpIsZero(smaller), larger < z3.fpPlusInfinity(x.sort()))
    size = z3.If(smaller == one, larger, z3.If(z3.Or(larger == one, vanishes), smaller, core(larger, smaller)))
    return flipped(signs_differ(x, y), size)


def sketch_fused(core: Core, x: Formula, y: Formula, z: Formula) -> Formula:
    larger, smaller = magnitudes(x, y)
    return core(flipped(signs_differ(x, y), larger), smaller, z)


def sketch_remainder(core: Core, x: Formula, y: Formula) -> Formula:
    rest = core(x, y)
    return z3.If(z3.Or(y == 0, z3.ULT(x, y)), x, z3.If(z3.And(z3.ULT(rest, y), x != y), rest, 0))


# Each equals its operation if `core` is that operation. A proof that holds for any core needs no circuit for it, and so
# is cheap at every width. The sketches say only how IEEE 754 sets signs and treats 0 and 1, that sums and products
# commute, and that a remainder is less than the divisor.
SKETCHES: dict[int, Callable[..., Formula]] = {
    z3.Z3_OP_FPA_ADD: sketch_sum,
    z3.Z3_OP_FPA_MUL: sketch_product,
    z3.Z3_OP_FPA_FMA: sketch_fused,
    z3.Z3_OP_FPA_DIV: lambda core, x, y: flipped(signs_differ(x, y), core(z3.fpAbs(x), z3.fpAbs(y))),
    z3.Z3_OP_BUREM: sketch_remainder,
}
UNARY = (
    z3.Z3_OP_FPA_SQRT,
    z3.Z3_OP_FPA_ROUND_TO_INTEGRAL,
    z3.Z3_OP_FPA_TO_FP,
    z3.Z3_OP_FPA_TO_FP_UNSIGNED,
    z3.Z3_OP_FPA_TO_SBV,
    z3.Z3_OP_FPA_TO_UBV,
)


class UnknownFunction:
    """All that is known of it is that equal operands give equal results, and that a NaN gives a NaN."""

    def __init__(self, sort: Formula) -> None:
        self.sort = sort
        self.calls: list[tuple[Sequence[Formula], Formula]] = []
        self.facts: list[Formula] = []

    def __call__(self, *operands: Formula) -> Formula:
        result = z3.FreshConst(self.sort)
        for others, other in self.calls:
            if all(map(z3.eq, operands, others)):
                result = other
                break
            self.facts.append(z3.Implies(z3.And(*(x == y for x, y in zip(operands, others))), result == other))
        self.calls.append((operands, result))
        nans = [z3.fpIsNaN(each) for each in operands if z3.is_fp(each) and z3.is_fp(result)]
        return z3.If(z3.Or(*nans), z3.fpNaN(self.sort), result) if nans else result


def parts_of(formula: Formula) -> Iterator[Formula]:
    seen, pending = set(), [formula]
    while pending:
        part = pending.pop()
        if part.get_id() not in seen:
            seen.add(part.get_id())
            pending += part.children()
            yield part


def sketched(formula: Formula) -> Formula | None:
    """The formula with sketches for its costly operations, or None if it has none."""
    stand_ins, facts = [], []
    cores: dict[tuple[int, int], UnknownFunction] = {}
    for part in parts_of(formula):
        kind, args = part.decl().kind(), part.children()
        if kind in SKETCHES or (kind in UNARY and len(args) == 2):  # without a rounding mode, to_fp only reads bits
            mode = args.pop(0).get_id() if z3.is_fprm(args[0]) else 0
            core = cores.setdefault((part.decl().get_id(), mode), UnknownFunction(part.sort()))
            stand_ins.append((part, z3.FreshConst(part.sort())))
            facts.append(stand_ins[-1][1] == (SKETCHES[kind](core, *args) if kind in SKETCHES else core(*args)))
    facts += [fact for core in cores.values() for fact in core.facts]
    return z3.substitute(z3.And(formula, *facts), *stand_ins) if stand_ins else None


class Solver:
    """The limit is on all of its work, in Z3's own units, so that no verdict depends on the machine or its load."""

    def __init__(self, limit: int, has_reals: bool = False) -> None:
        self.left = limit
        # Polynomials are hard as circuits, and easy once multiplied out.
        steps = z3.With("simplify", som=True, bv_sort_ac=True), "fpa2bv", "simplify", "bit-blast", "sat"
        self.solver = z3.Solver() if has_reals else z3.Then(*steps).solver()

    def spent(self) -> int:
        counts = dict(list(self.solver.statistics()))
        return int(counts.get("rlimit count", 0))

    def check(self, formula: Formula) -> Formula:
        if z3.is_false(z3.simplify(formula)):
            return z3.unsat
        if self.left <= 0:
            return z3.unknown
        self.solver.reset()
        self.solver.set("rlimit", self.left)
        self.solver.add(formula)
        before = self.spent()
        verdict = self.solver.check()
        self.left -= self.spent() - before
        return verdict

    def check_cases(self, formula: Formula, splits: Sequence[Split]) -> Formula:
        """Tries the listed values of each unknown one by one, and then all its other values at once."""
        if not splits:
            return self.check(formula)
        (unknown, numbers), *others = splits
        values = [unknown.sort().cast(each) for each in numbers]
        for value in values:
            if self.check_cases(z3.simplify(z3.substitute(formula, (unknown, value))), others) != z3.unsat:
                return self.check(z3.And(formula, unknown == value))
        if isinstance(numbers, range):
            return self.check(z3.And(formula, z3.UGE(unknown, len(numbers))))
        return self.check(z3.And(formula, *(unknown != value for value in values)))

    def is_impossible_in_sketch(self, formula: Formula) -> bool:
        sketch = sketched(formula)
        return sketch is not None and self.check(sketch) == z3.unsat

    def model(self) -> Formula:
        return self.solver.model()
