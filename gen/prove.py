#!/usr/bin/python3
"""Proves the rules of src/opt/algebra.rules with Z3, or prints a counterexample. See docs/rules.md."""

from __future__ import annotations

import argparse
import multiprocessing
import re
import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import z3  # type: ignore
from rule_language import ROOT, SIGNATURES, SLOTS, SOURCE, Rule, RuleError, Type, mirror, parse_rule, read_rules
from rule_model import Claim, Formula, Lane, NotModelled, as_bits
from rule_solver import Solver, Split

PAGE = ROOT / "docs/rules.md"
LIMIT = 12_000_000


def swaps_in(rules: list[Rule]) -> list[Rule]:
    """The matcher also takes operands swapped, which is a rule too."""
    swaps = []
    for name in sorted(
        {each.head for rule in rules for each in rule.pattern.walk() if each.args and mirror(each.head)}
    ):
        rest = " z" * (len(SIGNATURES[name]) - 3)
        swaps.append(parse_rule(0, f"({mirror(name)} y x{rest}) -> ({name} x y{rest})"))
    return swaps


def counts_in(rule: Rule) -> list[str]:
    return [each.args[1].head for each in rule.terms() if SIGNATURES.get(each.head) == "iRn"]


def instances_to_prove(rule: Rule) -> Iterator[Rule]:
    """A narrow shift count is a 64-bit one with leading zeros, as long as the rule has no other use for it."""
    uses = [each.head for each in rule.terms()]
    uses += [each.args[0].name for each in rule.expressions() if each.args and each.name != "bits"]
    counts = counts_in(rule)
    only_counts = {name for name in counts if name in SLOTS and uses.count(name) == counts.count(name)}
    for instance in rule.instances():
        if all(each.type.width == 64 for each in instance.pattern.walk() if each.head in only_counts):
            yield instance


def width_of(instance: Rule) -> int:
    return max(instance.pattern.type.width, instance.pattern.args[0].type.width)


def splits_of(claim: Claim) -> list[Split]:
    """Shifts and quotients are easy once the constant in them is known, and a product once its choice is."""
    rule, width = claim.rule, claim.rule.pattern.type.width
    if rule.condition and any(each.name == "power_of_two" for each in rule.condition.walk()) and "a" in claim.slots:
        return [(claim.slots["a"][0].value, [1 << at for at in range(width)])]
    if {"a", "b"} <= set(counts_in(rule)) and rule.replacement.args and rule.replacement.args[-1].computed:
        return [(claim.slots[name][0].value, range(width)) for name in "ab"]
    if rule.pattern.head == "IMul" and "p" in claim.slots and claim.types["p"].kind == "bool":
        return [(claim.slots["p"][0].value, [False, True])]
    return []


def states_a_sketch(rule: Rule) -> bool:
    """What the sketches say of 0 and 1 is proved without them."""
    return rule.pattern.head in ("FAdd", "FMul") and any(each.number() is not None for each in rule.pattern.args)


def shown(model: Formula, lanes: list[Lane], type_: Type) -> str:
    def lane_text(lane: Lane) -> str:
        if z3.is_true(model.eval(z3.Or(lane.poison, False), model_completion=True)):
            return "poison"
        value = model.eval(lane.value, model_completion=True)
        if z3.is_fp(value) and value.isNaN():
            return "nan"
        if z3.is_bool(value) or z3.is_real(value):
            return str(value).lower()
        bits = z3.simplify(as_bits(value)).as_long()
        if type_.kind == "int":
            return str(bits) if bits < 10 else hex(bits)
        return repr(struct.unpack("<" + "efd"[type_.width // 32], bits.to_bytes(type_.width // 8, "little"))[0])

    text = ", ".join(map(lane_text, lanes))
    return f"({text})" if len(lanes) > 1 else text


def counterexample(claim: Claim, model: Formula) -> str:
    lines = []
    for name, lanes in claim.slots.items():
        other = f" or {shown(model, claim.other_uses[name], claim.types[name])}" if name in claim.other_uses else ""
        lines.append(f"{name}: {claim.types[name]} = {shown(model, lanes, claim.types[name])}{other}")
    lines += [f"{name} is on" for name, setting in claim.settings.items() if z3.is_true(model.eval(setting))]
    result = claim.rule.pattern.type
    misbehaves = z3.is_true(model.eval(claim.misbehaves, model_completion=True))
    lines.append(f"the pattern gives {shown(model, claim.before, result)}")
    lines.append(
        f"the replacement {'is undefined behaviour' if misbehaves else 'gives ' + shown(model, claim.after, result)}"
    )
    return "".join(f"\n  {line}" for line in lines)


@dataclass
class Report:
    proved: int = 0
    unproved_widths: set[int] = field(default_factory=set)
    fault: str = ""


def prove(rule: Rule, skipped_widths: set[int], limit: int) -> Report:
    report, can_apply = Report(), False
    for instance in instances_to_prove(rule):
        width = width_of(instance)
        if width in skipped_widths or any(each <= width for each in report.unproved_widths - skipped_widths):
            report.unproved_widths.add(width)
            continue
        try:
            claim = Claim(instance)
        except NotModelled:
            report.unproved_widths.add(width)
            continue
        solver, formula = Solver(limit, claim.is_real), z3.And(claim.applies, claim.fails)
        # A rule that never applies, or only to poison, would be proved for nothing.
        can_apply = can_apply or solver.check(z3.And(claim.applies, claim.matters)) == z3.sat
        may_sketch = not claim.is_real and not states_a_sketch(rule)
        is_proved = may_sketch and solver.is_impossible_in_sketch(formula)
        verdict = z3.unsat if is_proved else solver.check_cases(formula, splits_of(claim))
        if verdict == z3.sat:
            return Report(fault="is wrong:" + counterexample(claim, solver.model()))
        if verdict == z3.unsat:
            report.proved += 1
        else:
            report.unproved_widths.add(width)
    return Report(fault="never applies") if report.proved and not can_apply else report


def excused_widths(page: Path) -> dict[str, set[int]]:
    """The rows of the page's table of what is not proved."""
    rows = re.findall(r"^\| `(\(.* -> .*)` \| ([\d, ]+) \|", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {text: set(map(int, widths.split(","))) for text, widths in rows}


def gist(rule: Rule) -> str:
    return re.split(" with | if ", rule.text)[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", nargs="?", type=Path, default=SOURCE, help="a file of rules (default: algebra.rules)")
    parser.add_argument("--only", metavar="TEXT", default="", help="only the rules that contain this text")
    parser.add_argument("--all", action="store_true", help="also try what docs/rules.md lists as not proved")
    parser.add_argument("--limit", type=int, default=LIMIT, help="Z3's resource limit, for one rule at one type")
    options = parser.parse_args()
    try:
        rules = read_rules(options.rules)
    except (RuleError, OSError) as error:
        sys.exit(str(error))
    excused = excused_widths(PAGE) if options.rules == SOURCE else {}
    swaps = swaps_in(rules)
    complaints = [f"{PAGE.name}: no such rule: {text}" for text in sorted(set(excused) - set(map(gist, rules + swaps)))]
    chosen = [rule for rule in rules + swaps if options.only in rule.text]
    tasks = [(rule, set() if options.all else excused.get(gist(rule), set()), options.limit) for rule in chosen]
    # Z3's work depends on the terms that it has seen, so each rule gets a process of its own.
    z3.main_ctx()
    with multiprocessing.get_context("fork").Pool(maxtasksperchild=1) as pool:
        reports = pool.starmap(prove, tasks, chunksize=1)
    for rule, report in zip(chosen, reports):
        place, listed = f"{options.rules.name}:{rule.line}: {rule.text}", excused.get(gist(rule), set())
        if report.fault:
            complaints.append(f"{place} {report.fault}")
        elif report.unproved_widths - listed:
            complaints.append(f"{place} is not proved at the widths {sorted(report.unproved_widths - listed)}")
        elif listed - report.unproved_widths:
            complaints.append(
                f"{place} is listed as not proved at the widths {sorted(listed - report.unproved_widths)}"
            )
    for complaint in complaints:
        print(complaint)
    whole = [rule for rule, report in zip(chosen, reports) if not report.fault and not report.unproved_widths]
    for name, part in (("rules", rules), ("swaps of operands", swaps)):
        proved, tried = (sum(each in part for each in some) for some in (whole, chosen))
        print(f"{proved} of {tried} {name} are proved at every width.")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
