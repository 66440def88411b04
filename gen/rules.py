#!/usr/bin/env python3
"""Compiles src/opt/algebra.rules into the tables of src/opt/generated/rules.c."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE = ROOT / "src/opt/algebra.rules"
OUTPUT = ROOT / "src/opt/generated/rules.c"
NAMES = set(re.findall(r"\b(?:Op|Glsl)\w+", (ROOT / "src/grammar/generated/spirv.h").read_text(encoding="utf-8")))

VARIABLES, CONSTANTS = "xyzpq", "abc"
SLOTS = VARIABLES + CONSTANTS
FAST_MATH = {"nnan": "NotNaN", "ninf": "NotInf", "nsz": "NSZ", "reassoc": "AllowReassoc"}
SHAPES = {"Resign": "Bitcast", "Splat": "CompositeConstruct"}
COMMUTATIVE = re.compile(
    r"[IF](Add|Mul)|Dot|Fma|(Bitwise|Logical)(And|Or|Xor)|(I|Logical|FOrd|FUnord)(Not)?Equal|.M(in|ax)"
)
# Those that round, or that may flush a denormal result.
FLOAT_ARITHMETIC = re.compile(r"F(?!Ord|Unord).*|N(Min|Max|Clamp)|.*Times.*|Dot|Pow|Length|Ceil|Trunc|Round.*|.*ToF.*")
LITERAL_FEATURES = {0: "FEATURE_ZERO", 1: "FEATURE_ONE", -1: "FEATURE_MINUS_ONE"}
FUNCTIONS_OF_SPLATS = "integer|real"
FUNCTIONS = FUNCTIONS_OF_SPLATS + "|width|ones|scales_exactly|unit_lane|has_result_type|operand_width|result_width"


@dataclass(frozen=True)
class Term:
    head: str
    args: tuple[Term, ...] = ()

    def walk(self) -> Iterator[Term]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def number(self) -> float | None:
        if re.fullmatch(r"-?[\d.]+", self.head):
            return float(self.head)
        return {"true": 1.0, "false": 0.0}.get(self.head)

    def is_constant(self) -> bool:
        return all(each.head not in set(VARIABLES) for each in self.walk())


@dataclass(frozen=True)
class Rule:
    line: int
    text: str
    pattern: Term
    replacement: Term
    fast_math: list[str]
    condition: str


def parse_term(text: str) -> Term:
    stack: list[list[Term]] = [[]]
    for token in re.findall(r"\[[^]]*\]|[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        elif token == ")":
            head, *args = stack.pop()
            stack[-1].append(Term(head.head, tuple(args)))
        else:
            stack[-1].append(Term(token))
    if len(stack) != 1 or len(stack[0]) != 1:
        raise ValueError(f"'{text}' is not one term")
    return stack[0][0]


def expand(line: str) -> list[str]:
    parts = re.split(r"\{(.*?)\}", line)
    lists = [(each or parts[1]).split(",") for each in parts[1::2]]
    if len({len(each) for each in lists}) > 1:
        raise ValueError("its lists differ in length")
    choices = zip(*lists) if lists else [()]
    return ["".join(text + pick for text, pick in zip(parts[::2], (*choice, ""))) for choice in choices]


def parse_rule(line: int, text: str) -> Rule:
    found = re.fullmatch(r"(.*?) -> (.*?)(?: with (.*?))?(?: if (.*))?", text)
    if not found:
        raise ValueError("it has no arrow")
    rule = Rule(line, text, parse_term(found[1]), parse_term(found[2]), (found[3] or "").split(), found[4] or "")
    if any(arg.args and not arg.is_constant() for arg in rule.replacement.args):
        raise ValueError("its replacement is more than one instruction")
    bound = {each.head for each in rule.pattern.walk()}
    if unbound := set(re.findall(rf"\b[{SLOTS}]\b", text)) - bound:
        raise ValueError(f"its pattern does not bind {min(unbound)}")
    for each in (*rule.pattern.walk(), *rule.replacement.walk()):
        if each.args:
            operation(each.head)
    if unknown := set(rule.fast_math) - set(FAST_MATH):
        raise ValueError(f"{min(unknown)} is no fast-math bit")
    return rule


def parse_rules(text: str) -> list[Rule]:
    rules = []
    for number, line in enumerate(text.splitlines(), 1):
        try:
            if line.strip() and not line.startswith("#"):
                rules += [parse_rule(number, each) for each in expand(" ".join(line.split()))]
        except (ValueError, IndexError) as error:
            sys.exit(f"{SOURCE.name}:{number}: bad rule: {error}")
    return rules


def operation(name: str) -> str:
    name = SHAPES.get(name, name)
    if f"Op{name}" in NAMES:
        return f"Op{name}"
    if f"Glsl{name}" in NAMES:
        return f"OP_GLSL + Glsl{name}"
    raise ValueError(f"{name} is no operation")


def mirror(name: str) -> str | None:
    """The operation that gives the same with its first two operands swapped."""
    if COMMUTATIVE.fullmatch(name):
        return name
    swapped = re.sub("Less|Greater", lambda found: "Less" if found[0] == "Greater" else "Greater", name)
    return swapped if swapped != name else None


def spellings(name: str) -> list[str]:
    return sorted({operation(name), operation(mirror(name) or name)})


class Tables:
    def __init__(self) -> None:
        self.terms: dict[str, int] = {}
        self.expressions: dict[str, int] = {}
        self.feature_bits: dict[str, int] = {}

    def expression(self, text: str) -> int:
        code = re.sub(
            rf"\b({FUNCTIONS})\((\w?)\)", lambda m: f"match_{m[1]}(match{m[2] and ', SLOT_' + m[2].upper()})", text
        )
        code = re.sub(rf"\b[{CONSTANTS}]\b", lambda m: f"match->bits[SLOT_{m[0].upper()}]", code)
        return self.expressions.setdefault(code, len(self.expressions) + 1)

    def term(self, term: Term) -> int:
        if term.args:
            kind = term.head.upper() if term.head in SHAPES else "OPERATION"
            args = ", ".join(str(self.term(arg)) for arg in term.args)
            other = mirror(term.head)
            row = (
                f"TERM_{kind}, {len(term.args)}, {operation(term.head)}, {operation(other) if other else 0}, {{{args}}}"
            )
        elif term.head.startswith("["):
            row = f"TERM_COMPUTED, .code = {self.expression(term.head[1:-1])}"
        elif term.number() is not None:
            kind = "BOOLEAN" if term.head.isalpha() else "FLOAT" if "." in term.head else "INTEGER"
            row = f"TERM_{kind}, .number = {term.number()}f"
        else:
            row = f"TERM_{'CONSTANT' if term.head in CONSTANTS else 'VARIABLE'}, .code = SLOT_{term.head.upper()}"
        return self.terms.setdefault(row, len(self.terms))

    def features(self, pattern: Term) -> list[str]:
        """What an instruction's operands must show for the pattern to match, the rarest first."""
        found = []
        for arg in pattern.args:
            number = arg.number()
            if arg.args:
                bit = self.feature_bits.get(operation(arg.head), len(set(self.feature_bits.values())))
                self.feature_bits.update(dict.fromkeys(spellings(arg.head), bit))
                found.append((0, f"FEATURE_OF({bit})"))
            elif number in LITERAL_FEATURES:
                found.append((1, LITERAL_FEATURES[int(number or 0)]))
            elif arg.is_constant():
                found.append((2, "FEATURE_CONSTANT"))
            elif pattern.args.count(arg) > 1:
                found.append((1, "FEATURE_TWINS"))
        return [name for _, name in sorted(set(found))] or ["FEATURE_ANY"]

    def rule(self, rule: Rule) -> str:
        operations = [each.head for each in rule.pattern.walk() if each.args]
        code = " ".join([rule.condition, *re.findall(r"\[.*?\]", rule.text)])
        code = re.sub(rf"\b(?!{FUNCTIONS_OF_SPLATS})({FUNCTIONS})\(\w\)", "", code)
        fields = [
            " | ".join(self.features(rule.pattern)),
            " | ".join(f"FPFastMathMode{FAST_MATH[each]}" for each in rule.fast_math) or 0,
            rule.line,
            self.term(rule.pattern),
            self.term(rule.replacement),
            self.expression(rule.condition) if rule.condition else 0,
            sum(1 << SLOTS.index(each) for each in CONSTANTS if re.search(rf"\b{each}\b", code)),
            sum(mirror(each) is not None for each in operations),
            str(any(FLOAT_ARITHMETIC.fullmatch(each) for each in operations)).lower(),
        ]
        return f"{{{', '.join(map(str, fields))}}}, /* {rule.text} */"

    def source(self, rules: list[Rule]) -> str:
        by_root: dict[str, list[Rule]] = {}
        for rule in rules:
            for name in spellings(rule.pattern.head):
                by_root.setdefault(name, []).append(rule)
        rows: list[str] = []
        groups: dict[str, list[str]] = {}
        for name, members in by_root.items():
            triggers = " | ".join(sorted({self.features(each.pattern)[0] for each in members}))
            groups[name] = [f".triggers = {triggers}", f".first = {len(rows)}", f".count = {len(members)}"]
            rows += map(self.rule, members)
        for name, bit in self.feature_bits.items():
            groups.setdefault(name, []).append(f".feature = FEATURE_BIT({bit})")
        group_rows = [f"[RULE_GROUP({name})] = {{{', '.join(fields)}}}," for name, fields in groups.items()]
        cases = [f"  case {number}: return {code};" for code, number in self.expressions.items()]
        sections = [
            '/* Generated by gen/rules.py from algebra.rules. Do not edit. */\n#include "opt/rules.h"\n',
            braced("const Term rule_terms[] =", [f"{{{row}}}," for row in self.terms], ";"),
            braced("const Rule algebra_rules[] =", rows, ";"),
            f"const uint32_t algebra_rule_count = {len(rows)};\n",
            braced("const RuleGroup rule_groups[RULE_GROUP_COUNT] =", group_rows, ";"),
            braced(
                "uint64_t rule_expression(const Match *match, uint32_t number)",
                ["switch (number) {", *cases, "  default: return true;", "}"],
                "",
            ),
        ]
        return "\n".join(sections)


def braced(opening: str, rows: list[str], closing: str) -> str:
    return "".join([opening, " {\n", *(f"  {row}\n" for row in rows), "}", closing, "\n"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if the committed tables are stale")
    text = Tables().source(parse_rules(SOURCE.read_text(encoding="utf-8")))
    if not parser.parse_args().check:
        OUTPUT.write_text(text, encoding="utf-8")
    elif OUTPUT.read_text(encoding="utf-8") != text:
        print("src/opt/generated/rules.c is stale: run gen/rules.py", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
