# SPDX-License-Identifier: GPL-2.0
"""Seeded random functions that keep their own tally of lines, branches and calls.

The text in [[ ]] keeps the tally. With it, GCC builds the functions, and running them gives what
is expected. Without it they are ordinary code on the same lines, and that is what is measured.
"""

import itertools
import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness import HERE, Counts, run, scratch

DRIVER = HERE / 'tally-driver.c'
TALLY = re.compile(r'\[\[(.*?)\]\]')
RUNS = 300

HEADER = r'''
#ifdef __KERNEL__
#include <linux/cleanup.h>
#include <linux/jump_label.h>
DEFINE_GUARD(held, unsigned int *, (*_T)++, (*_T)--)
static DEFINE_STATIC_KEY_TRUE(on);
static DEFINE_STATIC_KEY_FALSE(off);
#else
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define fallthrough __attribute__((fallthrough))
static inline unsigned int *hold(unsigned int *depth) { ++*depth; return depth; }
static inline void release(unsigned int **depth) { --**depth; }
#define guard(class) unsigned int *held __attribute__((cleanup(release))) = hold
#define scoped_guard(class, depth) for (guard(class)(depth), *done = 0; !done; done = held)
static const int on = 1, off;
static inline int enabled(const int *key) { if (*key) asm goto("jmp %l0" :::: yes); return 0;
                        yes: return 1; }
#define static_branch_likely(key) likely(enabled(key))
#define static_branch_unlikely(key) unlikely(enabled(key))
#endif
#ifdef __aarch64__
#define jump_if_odd(s, label) asm goto("tbnz %w0, 0, %l1" :: "r"(s) :: label)
#else
#define jump_if_odd(s, label) asm goto("testl $1, %0; jnz %l1" :: "r"(s) : "cc" : label)
#endif
#define OR_GOTO(failed, s, label) ({ if (failed) goto label; (s) >> 3; })

#define HIT tally_lines[__LINE__]++
#define TAKE(first, which) tally_branches[first + (which)]++
#define COND(first, x) ({ int v = !!(x); TAKE(first, v); v; })
#define CALL(x) ({ tally_stops[__LINE__]++; unsigned int r = (x); tally_stops[__LINE__]--; r; })
extern long tally_lines[], tally_branches[], tally_stops[];

unsigned int tally_stop(unsigned int s);
unsigned int tally_run(unsigned int run);
static unsigned int cells[2], depth, *volatile cell = cells;
'''


class Writer:
    """Writes one program. Every function works on a state s, which decides all that it does."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.nr_branches = 0
        self.callees = ['mix', 'may_stop']
        self.labels = itertools.count()

    def branches(self, count: int) -> str:
        """Room in the tally. The comment tells expect() how much."""
        self.nr_branches += count
        return f'{self.nr_branches - count} /* {count} ways */'

    def call(self) -> str:
        return f'[[CALL(]]{self.rng.choice(["may_stop", *self.callees[-4:]])}(s)[[)]]'

    def counted(self, text: str) -> str:
        return f'[[COND({self.branches(2)}, ]]{text}[[)]]'

    def operand(self) -> str:
        bit = self.rng.randrange(8, 28)
        return self.counted(self.rng.choice([
            f's & {1 << bit}', f's & {1 << bit}', f'!(s & {3 << bit})', f'(s >> {bit}) % 3 == 1',
            f'*cell & {1 << bit}', f'{self.call()} & {1 << bit}', f'likely(s & {7 << bit})',
            self.rng.choice(['static_branch_likely(&on)', 'static_branch_unlikely(&off)'])]))

    def logic(self, depth: int = 2) -> str:
        left, right = (f'({self.logic(depth - 1)})' if depth > 1 and self.rng.random() < 0.3 else
                       self.operand() for _ in range(2))
        return f'{left} {self.rng.choice(["&&", "||"])} {right}'

    def condition(self) -> str:
        """One that is on one line."""
        form = self.rng.choice(['', '', '{}', '{}', '!({})', 'unlikely({})'])
        return form.format(self.logic()) if form else self.operand()

    def long_condition(self) -> str:
        if self.rng.random() < 0.75:
            return self.condition()
        joint = self.rng.choice([' &&\n', '\n&& ', ' ||\n', '\n|| '])
        return joint.join([f'({self.condition()})', f'([[HIT, ]]{self.condition()})'])

    def simple(self) -> str:
        number = self.rng.randrange(1, 999)
        forms: list[Callable[[], str]] = [
            lambda: f's = s * 69069 + {number};',
            lambda: f's = s * 69069 + {number};',
            lambda: '*cell = s;',
            lambda: f's += {self.call()};',
            lambda: f'{self.call()};',
            lambda: f's += {self.logic()};',
            lambda: f's += ({self.condition()}) ? {number} : 1000;',
            lambda: f's += ({self.condition()}) ? {self.call()} : s >> 2;',
            lambda: f's += ({{ if ({self.operand()}) goto out; s >> 5; }});',
            lambda: f's += OR_GOTO({self.operand()}, s, out);',
        ]
        return f'[[HIT, ]]{self.rng.choice(forms)()}\n'

    def jump(self, jumps: Sequence[str]) -> str:
        return (f'if ([[HIT, ]]{self.counted(f"!(s & {3 << self.rng.randrange(8, 28)})")})\n'
                f'[[{{ HIT; ]]{self.rng.choice(jumps)};[[ }}]]\n')

    def switch(self, depth: int, jumps: Sequence[str]) -> str:
        labels = ['case 0:', 'case 1:\ncase 2:', 'case 3 ... 4:', 'default:']
        labels = labels[:self.rng.choice([3, 4])]
        target = '"\\0\\1\\1\\2\\2\\3"[(s >> 9) % 6]'
        ends = [self.rng.choice(['[[HIT; ]]break;', 'fallthrough;']) for _ in labels[1:]]
        cases = ''.join(f'{label}\n{self.simple()}{self.block(depth - 1, [*jumps, "break"])}{end}\n'
                        for label, end in zip(labels, [*ends, '']))
        return f'switch ([[HIT, TAKE({self.branches(4)}, {target}), ]](s >> 9) % 6) {{\n{cases}}}\n'

    def statement(self, depth: int, jumps: Sequence[str]) -> str:
        def body(*more: str) -> str:
            return self.block(depth - 1, [*jumps, *more])

        def loop_body() -> str:
            return body('break', 'continue')

        def fuelled() -> str:
            return f'[[HIT, ]]{self.counted("fuel-- > 0")} && ({self.long_condition()})'

        forms: list[Callable[[], str]] = [
            self.simple,
            self.simple,
            lambda: self.jump(jumps),
            lambda: f'if ([[HIT, ]]{self.long_condition()}) {{\n{body()}}}\n',
            lambda: f'if ([[HIT, ]]{self.condition()})\n{self.simple()}else\n{self.simple()}',
            lambda: f'if ([[HIT, ]]{self.condition()}) {{\n{body()}'
                    f'}} else if ([[HIT, ]]{self.condition()}) {{\n{body()}'
                    f'}} else {{\n{body()}}}\n',
            lambda: f'while ({fuelled()}) {{\n{loop_body()}}}\n',
            lambda: f'do {{\n{loop_body()}}} while ({fuelled()});\n',
            lambda: f'for (int i = 0; [[HIT, ]]{self.counted("i < 2")}; i++) {{\n{loop_body()}}}\n',
            lambda: f'for (int i = 0; [[HIT, ]]{self.counted("i < (s >> 30)")} && '
                    f'{self.counted("i < 2")}; i++)\n{self.jump([*jumps, "break"])}',
            lambda: self.switch(depth, jumps),
            lambda: f'{{\n[[HIT; ]]guard(held)(&depth);\n{body()}}}\n',
            lambda: f'scoped_guard(held, &depth) {{\n{body()}}}\n',
        ]
        return self.rng.choice(forms if depth > 0 else forms[:3])()

    def block(self, depth: int, jumps: Sequence[str]) -> str:
        return ''.join(self.statement(depth, jumps) for _ in range(self.rng.randrange(1, 3)))

    def top_statement(self) -> str:
        """clang lets neither kind of jump leave a scope that has a guard."""
        label, other = (f'label{next(self.labels)}' for _ in range(2))
        block = self.block(3, ['goto out', 'return s'])
        return self.rng.choice([
            block,
            f'{label}:\n{self.simple()}{block}if ([[HIT, ]]{self.counted("fuel-- > 7")})\n'
            f'[[{{ HIT; ]]goto {label};[[ }}]]\n',
            f'[[HIT; TAKE({self.branches(2)}, s & 1); ]]jump_if_odd(s, {label});\n'
            f'{block}{label}:\n{self.simple()}',
            f'[[HIT; ]]goto *({self.operand()} ? &&{label} : &&{other});\n'
            f'{label}:\n{self.simple()}{block}{other}:\n{self.simple()}',
        ])

    def function(self, name: str) -> str:
        body = ''.join(self.top_statement() for _ in range(2))
        self.callees.append(name)
        return (f'static unsigned int {name}(unsigned int s) {{[[ HIT;]]\n'
                f'[[HIT; ]]int fuel = 9;\n{body}[[HIT; ]]s ^= s >> 7;\n'
                'out:\n[[HIT; ]]return s + fuel;\n}\n')

    def program(self, size: int) -> str:
        names = [f'f{number}' for number in range(size)]
        return (
            '#include "tally.h"\n'
            'static inline unsigned int mix(unsigned int s) {[[ HIT;]]\n'
            '[[HIT; ]]return s * 2654435761u;\n}\n'
            'static unsigned int may_stop(unsigned int s) {[[ HIT;]]\n'
            f'if ([[HIT, ]]{self.counted("(s >> 4) % 29 == 0")})\n'
            '[[HIT, CALL(]]tally_stop(s)[[)]];\n'
            '[[HIT; ]]return [[CALL(]]mix(s + 1)[[)]];\n}\n'
            f'{"".join(map(self.function, names))}'
            f'static unsigned int (*const functions[])(unsigned int) = {{ {", ".join(names)} }};\n'
            'unsigned int tally_run(unsigned int run) {[[ HIT;]]\n'
            f'[[HIT; ]]return [[CALL(]]functions[run % {size}](mix(run))[[)]];\n}}\n')


@dataclass
class Tally:
    """What happened on each line of tallied.c. The last of the runs does not return."""
    text: list[str]
    runs: int
    lines: dict[int, int] = field(default_factory=dict)
    branches: dict[int, list[int]] = field(default_factory=dict)
    stops: dict[int, int] = field(default_factory=dict)

    def differences(self, lines: Mapping[int, int],
                    branches: Mapping[int, Sequence[int]]) -> list[str]:
        """A report may count these too: a closing brace, "do" and scoped_guard()'s own loop."""
        free = re.compile(r'\}$|do \{$|scoped_guard')
        found = [(number, (lines.get(number), sorted(branches.get(number, []))),
                  (self.lines.get(number), sorted(self.branches.get(number, []))))
                 for number, text in enumerate(self.text, 1) if not free.match(text)]
        return [f'{number}: {self.text[number - 1]}: {got}, not {wanted}'
                for number, got, wanted in found if got != wanted]


def branches_of(counts: Counts) -> dict[int, list[int]]:
    """Those of an lcov file, by line."""
    branches: dict[int, list[int]] = {}
    for (line, _), count in counts.branches.items():
        branches.setdefault(line, []).append(count or 0)
    return branches


def write_tallied(folder: Path, seed: int, size: int) -> Tally:
    """Write tallied.c with that many functions, and return what running it does."""
    marked, twin = Writer(seed).program(size), scratch()
    plain = TALLY.sub('', marked)
    (folder / 'tally.h').write_text(HEADER)
    (folder / 'tallied.c').write_text(plain)
    (twin / 'tallied.c').write_text(TALLY.sub(r'\1', marked))
    run('gcc', '-w', '-I', folder, '-o', 'twin', 'tallied.c', DRIVER, cwd=twin)
    runs = int(run(twin / 'twin', str(RUNS)).stdout.split()[0])
    lines, branches, stops = ([int(word) for word in row.split()] for row in
                              run(twin / 'twin', str(runs)).stdout.splitlines()[1:])

    tally = Tally(plain.splitlines(), runs,
                  stops={number: count for number, count in enumerate(stops) if count})
    for number, text in enumerate(marked.splitlines(), 1):
        if 'HIT' in text:
            tally.lines[number] = lines[number]
        for first, count in re.findall(r'(\d+) /\* (\d) ways', text):
            tally.branches.setdefault(number, []).extend(branches[int(first):][:int(count)])
    return tally
