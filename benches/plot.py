#!/usr/bin/env python3
"""Draws problems answered against time, as SVG on stdout, from tab-separated runs.

  plot.py LABEL=RUNS.tsv... > answered.svg

A table has the columns `problem`, `verdict`, `seconds` and `limit`. A problem with several rows takes its fastest.
The first table is cyanea's, whose `claimed` proofs count only if a peer has one too. In the others, an answer that the
judge could not decide counts as right.
"""

import csv
import math
import sys
from html import escape

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 720, 380, 56, 540, 16, 332
SHORTEST = 0.001
COLOURS = ["#0b6fb8", "#555555", "#c8600a", "#3a8a3a"]


def answer_times(rows: list[dict[str, str]], verdicts: set[str]) -> list[float]:
    fastest: dict[str, float] = {}
    for row in rows:
        if row["verdict"] in verdicts and float(row["seconds"]) <= float(row["limit"]):
            fastest[row["problem"]] = min(float(row["seconds"]), fastest.get(row["problem"], math.inf))
    return sorted(fastest.values())


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#333333") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def main() -> None:
    named = [argument.split("=", 1) for argument in sys.argv[1:]]
    tables = [(label, list(csv.DictReader(open(path), dialect="excel-tab"))) for label, path in named]
    problems, limit = {row["problem"] for row in tables[0][1]}, float(tables[0][1][0]["limit"])

    def across(seconds: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(max(seconds, SHORTEST) / SHORTEST, limit / SHORTEST)

    def down(count: int) -> float:
        return BOTTOM - (BOTTOM - TOP) * count / len(problems)

    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="14">')
    print(f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>')
    for count in (len(problems) * step // 6 for step in range(7)):
        print(f'<path d="M{LEFT} {down(count):.0f}H{RIGHT}" stroke="#e2e2e2"/>', text(LEFT - 8, down(count) + 5, str(count), "end"))
    for seconds in (SHORTEST * 10**power for power in range(round(math.log10(limit / SHORTEST)) + 1)):
        print(text(across(seconds), BOTTOM + 20, f"{seconds:g}"))
    print(text((LEFT + RIGHT) / 2, HEIGHT - 8, f"Seconds for one problem, and how many of {len(problems)} are answered in that time"))
    seconded = {row["problem"] for _, rows in tables[1:] for row in rows if row["verdict"] in ("claimed", "infeasible")}
    for at, (label, rows) in enumerate(tables):
        verdicts = {"solved", "infeasible", "claimed"} | ({"unchecked"} if at else set())
        counted = [row for row in rows if at or row["verdict"] != "claimed" or row["problem"] in seconded]
        times = answer_times([row for row in counted if row["problem"] in problems], verdicts)
        steps = "".join(f"H{across(seconds):.0f}V{down(count):.0f}" for count, seconds in enumerate(times, 1))
        print(f'<path d="M{LEFT} {BOTTOM}{steps}H{RIGHT}" fill="none" stroke="{COLOURS[at]}" stroke-width="2"/>')
        print(text(RIGHT + 8, down(len(times)) + 5, f"{label}: {len(times)}", "start", COLOURS[at]))
    print("</svg>")


main()
