#!/usr/bin/env python3
"""Writes example problems made from random target programs, as FOLDER/problems/KIND-SIZE/N.sl.

  random_examples.py FOLDER [SEED [COUNT]]

`bits` targets mix arithmetic and bitwise operators over two to four inputs, as deobfuscation does; SIZE counts nodes.
`text` targets join pieces cut from records such as names, dates and logs; SIZE counts the cuts and literals.
"""

import random
import sys
from collections.abc import Callable
from pathlib import Path

Bits = Callable[[list[int]], int]
Text = Callable[[str], str]

BINARY: dict[str, Callable[[int, int], int]] = {
    "bvadd": int.__add__, "bvsub": int.__sub__, "bvmul": int.__mul__,
    "bvand": int.__and__, "bvor": int.__or__, "bvxor": int.__xor__,
}
UNARY: dict[str, Callable[[int], int]] = {"bvnot": int.__invert__, "bvneg": int.__neg__}
DISTRACTORS = ["bvshl", "bvlshr", "bvashr", "bvudiv", "bvurem"]

FIRST = "Ana Bjørn Chloé Dmitri Eve Farouk Grace Hiroshi Inès José Kwame Li Małgorzata Noor Oscar Zoë".split()
LAST = "Abara Berg Costa Dubois Evans Fischer García Haddad Ito Jones Kowalski Müller Nguyễn Okafor Петров".split()
WORDS = "alpha cache disk fetch index login mount network parse query retry socket timeout upload".split()


def bits_target(rng: random.Random, size: int, inputs: int) -> tuple[str, Bits]:
    if size == 1:
        index = rng.randrange(inputs)
        return "abcd"[index], lambda row: row[index]
    if size == 2 or rng.random() < 0.15:
        op, (text, inner) = rng.choice(list(UNARY)), bits_target(rng, size - 1, inputs)
        return f"({op} {text})", lambda row: UNARY[op](inner(row))
    split = rng.randint(1, size - 2)
    (first, left), (second, right) = bits_target(rng, split, inputs), bits_target(rng, size - 1 - split, inputs)
    op = rng.choice(list(BINARY))
    return f"({op} {first} {second})", lambda row: BINARY[op](left(row), right(row))


def bits_problem(rng: random.Random, size: int) -> str:
    width, names = rng.choice([32, 64, 64]), list("abcd"[:rng.choice([2, 3, 3, 4])])
    sort, (text, target) = f"(_ BitVec {width})", bits_target(rng, size, len(names))

    def literal(number: int) -> str:
        return f"#x{number % (1 << width):0{width // 4}x}"

    binary = [*BINARY, *rng.sample(DISTRACTORS, rng.choice([0, 2, 5]))]
    rules = [*names, *map(literal, range(rng.choice([0, 2]))), *(f"({op} S)" for op in UNARY), *(f"({op} S S)" for op in binary)]
    lines = [f"; {text}", "(set-logic BV)", f"(synth-fun f ({' '.join(f'({name} {sort})' for name in names)}) {sort}",
             f"  ((S {sort})) ((S {sort} ({' '.join(rules)}))))"]
    for _ in range(20):
        row = [rng.getrandbits(width) for _ in names]
        lines.append(f"(constraint (= (f {' '.join(map(literal, row))}) {literal(target(row))}))")
    return "\n".join([*lines, "(check-synth)\n"])


def records(rng: random.Random) -> list[tuple[str, Callable[[], str]]]:
    """Each kind of record, with its delimiters."""
    number, pick = rng.randint, rng.choice
    return [
        (" ", lambda: f"{pick(FIRST)} {pick(FIRST)} {pick(LAST)}"),
        ("/: ", lambda: f"{number(1, 28)}/{number(1, 12)}/{number(1950, 2030)} {number(0, 23)}:{number(0, 59):02}"),
        ("+- ", lambda: f"+{number(1, 358)} {number(100, 999)}-{number(100, 999)}-{number(1000, 9999)}"),
        (", ", lambda: f"{number(1, 9999)} {pick(LAST)} Street, {pick(LAST)}, {number(10000, 99999)}"),
        ("[]= ", lambda: f"[{pick(['INFO', 'WARN', 'ERROR'])}] {pick(WORDS)} user={pick(FIRST)} ms={number(1, 5000)}"),
        (".@", lambda: f"{pick(FIRST)}.{pick(LAST)}@{pick(WORDS)}.example"),
        ("/._", lambda: f"/{pick(WORDS)}/{pick(WORDS)}/{pick(WORDS)}_{number(1, 300)}.{pick(['c', 'txt', 'json'])}"),
    ]


def cut(rng: random.Random, marks: str) -> Text:
    mark, count = rng.choice(marks), rng.randint(1, 3)
    return rng.choice([
        lambda text: text.partition(mark)[0] if mark in text else "",
        lambda text: text[text.find(mark) + 1:],
        lambda text: text[text.find(mark) + 1:],
        lambda text: text[:count],
        lambda text: text[-count:] if len(text) >= count else "",
        lambda text: text.replace(mark, "", 1),
    ])


def piece(rng: random.Random, marks: str, cuts: int, samples: list[str]) -> Text:
    """A chain of cuts, each of which changes every sample and leaves something."""
    steps: list[Text] = []
    for _ in range(50 * cuts):
        step = cut(rng, marks)
        if len(steps) < cuts and all(step(text) not in ("", text) for text in samples):
            steps, samples = [*steps, step], list(map(step, samples))

    def run(text: str) -> str:
        for step in steps:
            text = step(text)
        return text

    return run


def quoted(text: str) -> str:
    return '"' + "".join(c if " " <= c <= "~" else f"\\u{{{ord(c):x}}}" for c in text) + '"'


def text_problem(rng: random.Random, size: int) -> str:
    marks, record = rng.choice(records(rng))
    inputs = [record() for _ in range(rng.choice([8, 20, 200]))]
    glue = rng.choice([" ", "-", ", ", "."])
    pieces: list[Text] = []
    while size > 0:
        cuts = min(size, rng.randint(1, 4))
        pieces.append(piece(rng, marks, cuts, inputs))
        size -= cuts + 1
    literals = " ".join(map(quoted, dict.fromkeys(["", glue, *marks])))
    numbers = rng.choice(["0 1", "0 1 2 3", "(- 1) 0 1 2 3 4 5"])
    conditional = rng.random() < 0.5
    lines = ["(set-logic SLIA)", "(synth-fun f ((x String)) String ((S String) (I Int) (B Bool))",
             f"  ((S String (x {literals} (str.++ S S) (str.substr S I I) (str.replace S S S) (str.at S I){' (ite B S S)' * conditional}))",
             f"   (I Int ({numbers} (+ I I) (- I I) (str.len S) (str.indexof S S I)))",
             "   (B Bool ((= I I) (str.contains S S) (str.prefixof S S)))))"]
    lines += [f"(constraint (= (f {quoted(text)}) {quoted(glue.join(part(text) for part in pieces))}))" for text in inputs]
    return "\n".join([*lines, "(check-synth)\n"])


def main() -> None:
    folder, seed, count = Path(sys.argv[1]), int((sys.argv[2:] or ["1"])[0]), int((sys.argv[3:] or ["20"])[0])
    kinds = [("bits", bits_problem, [10, 15, 20, 25, 30]), ("text", text_problem, [2, 4, 8, 12])]
    names = []
    for kind, problem, sizes in kinds:
        for size in sizes:
            (folder / "problems" / f"{kind}-{size}").mkdir(parents=True, exist_ok=True)
            for index in range(count):
                names.append(f"{kind}-{size}/{index}.sl")
                (folder / "problems" / names[-1]).write_text(problem(random.Random(f"{seed} {names[-1]}"), size))
    (folder / "suite.txt").write_text("\n".join(names) + "\n")


main()
