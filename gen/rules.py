#!/usr/bin/env python3
"""Compiles src/opt/algebra.rules into the tables of src/opt/generated/rules.c."""

from __future__ import annotations

import argparse
import re
import sys

from rule_language import (
    CONSTANTS,
    FAST_MATH,
    NO_WRAP,
    ROOT,
    SLOTS,
    SOURCE,
    Expression,
    Rule,
    RuleError,
    Term,
    mirror,
    read_rules,
)

OUTPUT = ROOT / "src/opt/generated/rules.c"
NAMES = set(re.findall(r"\b(?:Op|Glsl)\w+", (ROOT / "src/grammar/generated/spirv.h").read_text(encoding="utf-8")))

SHAPES = {"Resign": "Bitcast", "Splat": "CompositeConstruct"}
# Those that round, or that may flush a denormal result.
FLOAT_ARITHMETIC = re.compile(r"F(?!Ord|Unord).*|N(Min|Max|Clamp)|.*Times.*|Dot|Pow|Length|Ceil|Trunc|Round.*|.*ToF.*")
LITERAL_FEATURES = {0: "FEATURE_ZERO", 1: "FEATURE_ONE", -1: "FEATURE_MINUS_ONE"}
# The functions that read one component of a constant, and so need all to be equal.
READ_SPLATS = ("bits", "signed", "real")
# C's own /, << and >> are not defined for all numbers.
C_FUNCTIONS = {
    "/": "rule_quotient",
    "<<": "rule_shifted_left",
    ">>": "rule_shifted_right",
    "low_bits": "rule_low_bits",
    "power_of_two": "is_power_of_two",
    "log2": "(uint64_t)floor_log2",
    "min": "MIN",
}


def operation(name: str) -> str:
    name = SHAPES.get(name, name)
    return f"Op{name}" if f"Op{name}" in NAMES else f"OP_GLSL + Glsl{name}"


def spellings(name: str) -> list[str]:
    return sorted({operation(name), operation(mirror(name) or name)})


def in_c(expression: Expression) -> str:
    name, args = expression.name, [in_c(each) for each in expression.args]
    if name in SLOTS:
        return f"SLOT_{name.upper()}"
    if name.isdigit():
        return f"{'INT' if expression.type == 'signed' else 'UINT'}64_C({name})"
    if name in C_FUNCTIONS:
        return f"{C_FUNCTIONS[name]}({', '.join(args)})"
    if name == "~":
        return f"~{args[0]}"
    if name in ("and", "or") or not name.isidentifier():
        return "(" + {"and": " && ", "or": " || "}.get(name, f" {name} ").join(args) + ")"
    return f"match_{name}({', '.join(['match', *args])})"


class Tables:
    def __init__(self) -> None:
        self.terms: dict[str, int] = {}
        self.expressions: dict[str, int] = {}
        self.feature_bits: dict[str, int] = {}

    def expression(self, expression: Expression) -> int:
        return self.expressions.setdefault(in_c(expression), len(self.expressions) + 1)

    def term(self, term: Term) -> int:
        if term.args:
            kind = term.head.upper() if term.head in SHAPES else "OPERATION"
            args = ", ".join(str(self.term(arg)) for arg in term.args)
            other = mirror(term.head)
            row = (
                f"TERM_{kind}, {len(term.args)}, {operation(term.head)}, {operation(other) if other else 0}, {{{args}}}"
            )
        elif term.computed:
            row = f"TERM_COMPUTED, .code = {self.expression(term.computed)}"
        elif term.number() is not None:
            kind = {"bool": "BOOLEAN", "float": "FLOAT", "int": "INTEGER"}[term.number_kind()]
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
        splats = {each.args[0].name for each in rule.expressions() if each.name in READ_SPLATS}
        fields = [
            " | ".join(self.features(rule.pattern)),
            " | ".join(FAST_MATH[each] for each in rule.freedoms if each in FAST_MATH) or 0,
            " | ".join(NO_WRAP[each] for each in rule.freedoms if each in NO_WRAP) or 0,
            rule.line,
            self.term(rule.pattern),
            self.term(rule.replacement),
            self.expression(rule.condition) if rule.condition else 0,
            sum(1 << SLOTS.index(each) for each in splats),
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
    try:
        text = Tables().source(read_rules(SOURCE))
    except RuleError as error:
        sys.exit(str(error))
    if not parser.parse_args().check:
        OUTPUT.write_text(text, encoding="utf-8")
    elif OUTPUT.read_text(encoding="utf-8") != text:
        print("src/opt/generated/rules.c is stale: run gen/rules.py", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
