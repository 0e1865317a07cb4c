#!/usr/bin/env python3
"""Solves string problems from every other example, and gives each solver's accuracy on the rest.

  holdout.py FILE...

It takes the SyGuS 2 files that have ten or more distinct examples, one a line. `cyanea` and `cvc5` must be on PATH.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

SECONDS = 5
FEWEST_EXAMPLES = 10
SOLVERS = {"cyanea": ["cyanea", "solve", "--time", str(SECONDS)], "cvc5": ["cvc5", "--lang=sygus2"]}


def problem(head: list[str], examples: list[str]) -> str:
    return "\n".join([*head, *examples, "(check-synth)\n"])


def answer(command: list[str], text: str) -> str | None:
    try:
        output = subprocess.run(command, input=text, capture_output=True, text=True, timeout=SECONDS).stdout
    except subprocess.TimeoutExpired:
        return None
    return output if "define-fun" in output else None


def holds(text: str, definition: str) -> bool:
    with tempfile.NamedTemporaryFile("w") as file:
        print(text, file=file, flush=True)
        check = ["cyanea", "check", "--time", str(SECONDS), "--set", "grammar=ignore", file.name, "-"]
        return subprocess.run(check, input=definition, capture_output=True, text=True).returncode == 0


def main() -> None:
    rows: dict[tuple[str, ...], dict[str, float]] = {}
    for name in sys.argv[1:]:
        lines = Path(name).read_text().splitlines()
        examples = list(dict.fromkeys(line for line in lines if line.startswith("(constraint")))
        head = [line for line in lines if not line.startswith(("(constraint", "(check-synth"))]
        if len(examples) < FEWEST_EXAMPLES or tuple(examples) in rows:
            continue
        row = rows[tuple(examples)] = {}
        for solver, command in SOLVERS.items():
            if found := answer(command, problem(head, examples[::2])):
                row[solver] = sum(holds(problem(head, [it]), found) for it in examples[1::2]) / len(examples[1::2])
    shared = [row for row in rows.values() if len(row) == len(SOLVERS)]
    for solver in SOLVERS:
        own = [row[solver] for row in rows.values() if solver in row]
        print(f"{solver}: {len(own)} of {len(rows)} solved, accuracy {sum(own) / len(own):.3f};",
              f"on the {len(shared)} that both solve, {sum(row[solver] for row in shared) / len(shared):.3f}")


main()
