# SPDX-License-Identifier: GPL-2.0
"""Seeded random functions that keep their own tally of lines, branches, regions and calls.

The text in [[ ]] keeps the tally. With it, GCC builds the functions, and running them gives what
is expected. Without it they are ordinary code on the same lines, and that is what is measured.
"""

import itertools
import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import HERE, Counts, run, scratch

DRIVER = HERE / 'tally-driver.c'
TALLY = re.compile(r'\[\[(.*?)\]\]')
RUNS = 300

HEADER = r'''
#ifdef __KERNEL__
#include <linux/cleanup.h>
#include <linux/jiffies.h>
#include <linux/jump_label.h>
#include <linux/minmax.h>
DEFINE_GUARD(held, unsigned int *, (*_T)++, (*_T)--)
static DEFINE_STATIC_KEY_TRUE(on);
static DEFINE_STATIC_KEY_FALSE(off);
#else
#include "kernel/include/linux/kconfig.h"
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
#define AT(index) TAKE(index, 0)
extern long tally_lines[], tally_branches[], tally_stops[];

unsigned int tally_stop(unsigned int s);
unsigned int tally_run(unsigned int run);
static unsigned int cells[2], depth, *volatile cell = cells;
'''

# In user space, these stand for the kernel's macros, whose branches are not the user's.
KERNEL_HEADER = '''
#define min(a, b) ({ typeof(a) x_ = (a), y_ = (b); x_ < y_ ? x_ : y_; })
#define time_in_range(a, low, high) ((a) >= (low) && (a) <= (high))
'''
# Each is a switch's labels, with the one that each of its six values leads to.
LABELS = [['case 0', 'case 100:\ncase 200', 'case 300 ... 400'],
          ['case 0', 'case 100 ... 200', 'case 300 ... 301:\ncase 400']]
TARGETS = '"\\0\\1\\1\\2\\2\\3"'


class Writer:
    """Writes one program. Every function works on a state s, which decides all that it does."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.nr_branches = 0
        self.callees = ['mix', 'may_stop']
        self.labels = itertools.count()
        self.forks: dict[int, tuple[str, list[str]]] = {}   # text and outcomes, by first branch
        self.regions: set[int] = set()                      # places where one must start

    def room(self, count: int) -> int:
        self.nr_branches += count
        return self.nr_branches - count

    def fork(self, text: str, outcomes: list[str]) -> str:
        """Room in the tally. The comment tells write_tallied() of it."""
        first = self.room(len(outcomes))
        self.forks[first] = TALLY.sub('', text), outcomes
        return f'{first} /* fork */'

    def place(self, is_region: bool = False) -> tuple[str, str]:
        """What marks a place in the text, and what counts its runs."""
        index = self.room(1)
        if is_region:
            self.regions.add(index)
        return f'[[/* place {index} */]]', f'AT({index})'

    def at(self, end: str, is_region: bool = False) -> str:
        """Both, before a statement if end is ";", or before an expression if it is ","."""
        mark, count = self.place(is_region)
        return f'{mark}[[{count}{end} ]]'

    def arm(self, text: str) -> str:
        return f'[[(]]{self.at(",", True)}{text}[[)]]'

    def braces(self, text: str) -> str:
        mark, count = self.place(True)
        return f'{mark}{{[[ {count};]]\n{text}}}'

    def alone(self, text: str) -> str:
        """A statement that is all of what an "if" or a loop decides on."""
        return f'[[{{ ]]{self.at(";", True)}{text.rstrip()}[[ }}]]\n'

    def label(self, text: str) -> str:
        mark, count = self.place(True)
        return f'{mark}{text}:[[ {count};]]\n'

    def call(self) -> str:
        return f'[[CALL(]]{self.rng.choice(["may_stop", *self.callees[-4:]])}(s)[[)]]'

    def counted(self, text: str) -> str:
        return f'[[COND({self.fork(text, ["false", "true"])}, (]]{self.at(",")}{text}[[))]]'

    def operand(self) -> str:
        bit = self.rng.randrange(8, 28)
        forms: list[Callable[[], str]] = [
            lambda: f's & {1 << bit}', lambda: f's & {1 << bit}', lambda: f'!(s & {3 << bit})',
            lambda: f'(s >> {bit}) % 3 == 1', lambda: f'*cell & {1 << bit}',
            lambda: f'{self.call()} & {1 << bit}', lambda: f'likely(s & {7 << bit})',
            lambda: self.rng.choice(['static_branch_likely(&on)', 'static_branch_unlikely(&off)']),
            lambda: f'min(s >> {bit} & 7, 5u) > 3',
            lambda: f'time_in_range(s >> {bit} & 7ul, 2ul, 5ul)',
            lambda: f'({self.counted(f"s & {2 << bit}")} ? {self.arm("s")} : '
                    f'{self.arm("~s")}) & 64',
        ]
        return self.counted(self.rng.choice(forms)())

    def logic(self, depth: int = 2) -> str:
        left, right = (f'({self.logic(depth - 1)})' if depth > 1 and self.rng.random() < 0.3 else
                       self.operand() for _ in range(2))
        return f'{left} {self.rng.choice(["&&", "||"])} {right}'

    def condition(self) -> str:
        """One that is on one line."""
        form = self.rng.choice(['', '', '', '{}', '{}', '!({})', 'unlikely({})',
                                '({}) && sizeof(s) == 4', 'sizeof(s) == 3 || {}'])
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
            lambda: f's += ({self.condition()}) ? {self.arm(str(number))} : {self.arm("1000")};',
            lambda: f's += ({self.condition()}) ? {self.arm(self.call())} : {self.arm("s >> 2")};',
            lambda: f's += ({{ if ({self.operand()}) {self.alone("goto out;").rstrip()} '
                    f'{self.at(";", True)}s >> 5; }});',
            lambda: f's += OR_GOTO({self.operand()}, s, out);',
            lambda: f's += min(s >> 29, {number % 8}u);',
        ]
        return f'[[HIT, ]]{self.rng.choice(forms)()}\n'

    def jump(self, jumps: Sequence[str]) -> str:
        jump = f'[[HIT; ]]{self.rng.choice(jumps)};\n'
        return f'if ([[HIT, ]]{self.counted(f"!(s & {3 << self.rng.randrange(8, 28)})")})' + (
            f'\n{self.alone(jump)}' if self.rng.random() < 0.7 else
            ' ' + self.braces(f'[[HIT; ]]unsigned int own = s >> 3;\n[[HIT, ]]s += own;\n{jump}') +
            '\n')

    def switch(self, depth: int, jumps: Sequence[str]) -> str:
        def case(label: str) -> str:
            end = self.rng.choice(['[[HIT; ]]break;\n', 'fallthrough;\n'])
            if self.rng.random() < 0.3:
                return f'{self.label(label)}[[HIT; ]]break;\n'
            return f'{self.label(label)}{self.simple()}{self.block(depth - 1, [*jumps, "break"])}' \
                   f'{"" if label == labels[-1] else self.at(";") + end}'

        labels, value = [*self.rng.choice(LABELS), 'default'][:self.rng.choice([3, 4])], \
            '(s >> 9) % 6'
        outcomes = [label.replace('\n', ' ') for label in [*labels, 'unmatched'][:4]]
        fork = self.fork(f'{value} * 100', outcomes)
        return (f'switch ([[HIT, TAKE({fork}, {TARGETS}[{value}]), ]]'
                f'{value} * 100) {{\n{"".join(map(case, labels))}}}\n')

    def statement(self, depth: int, jumps: Sequence[str]) -> str:
        def body(*more: str) -> str:
            return self.braces(self.block(depth - 1, [*jumps, *more]))

        def loop_body() -> str:
            return body('break', 'continue')

        def fuelled() -> str:
            return f'[[HIT, ]]{self.counted("fuel-- > 0")} && ({self.long_condition()})'

        forms: list[Callable[[], str]] = [
            self.simple,
            self.simple,
            lambda: self.jump(jumps),
            lambda: f'if ([[HIT, ]]{self.long_condition()}) {body()}\n',
            lambda: f'if ([[HIT, ]]{self.condition()})\n{self.alone(self.simple())}'
                    f'else\n{self.alone(self.simple())}',
            lambda: f'if ([[HIT, ]]{self.condition()}) {body()} else ' + self.alone(
                f'if ([[HIT, ]]{self.condition()}) {body()} else {body()}'),
            lambda: 'if ([[HIT, ]]sizeof(s) == 3 && s)\ns = s & 1 ? 2 : 3;\n',
            lambda: f'while ({fuelled()}) {loop_body()}\n',
            lambda: f'[[HIT; ]]do {loop_body()} while ({fuelled()});\n',
            lambda: f'for (int i = 0; [[HIT, ]]{self.counted("i < 2")}; i++) {loop_body()}\n',
            lambda: f'for (int i = 0; [[HIT, ]]{self.counted("i < (s >> 30)")} && '
                    f'{self.counted("i < 2")}; i++)\n{self.alone(self.jump([*jumps, "break"]))}',
            lambda: self.switch(depth, jumps),
            lambda: f'{{\n[[HIT; ]]guard(held)(&depth);\n{self.block(depth - 1, jumps)}}}\n',
            lambda: f'scoped_guard(held, &depth) {body()}\n',
        ]
        return self.at(';') + self.rng.choice(forms if depth > 0 else forms[:3])()

    def block(self, depth: int, jumps: Sequence[str]) -> str:
        return ''.join(self.statement(depth, jumps) for _ in range(self.rng.randrange(1, 3)))

    def top_statement(self) -> str:
        """clang lets neither kind of jump leave a scope that has a guard."""
        label, other = (f'label{next(self.labels)}' for _ in range(2))
        block = self.block(3, ['goto out', 'return s'])
        forms: list[Callable[[], str]] = [
            lambda: block,
            lambda: f'{self.label(label)}{self.simple()}{block}{self.at(";")}'
                    f'if ([[HIT, ]]{self.counted("fuel-- > 7")})\n'
                    f'{self.alone(f"[[HIT; ]]goto {label};")}',
            lambda: f'{self.at(";")}[[HIT; ]]jump_if_odd(s, {label});\n'
                    f'{block}{self.label(label)}{self.simple()}',
            lambda: f'{self.at(";")}[[HIT; ]]goto *({self.operand()} ? {self.arm(f"&&{label}")} : '
                    f'{self.arm(f"&&{other}")});\n'
                    f'{self.label(label)}{self.simple()}{block}{self.label(other)}{self.simple()}',
        ]
        return self.rng.choice(forms)()

    def definition(self, head: str, body: str) -> str:
        return f'{head} ' + self.braces(body).replace('{', '{[[ HIT;]]', 1) + '\n'

    def function(self, name: str) -> str:
        body = ''.join(self.top_statement() for _ in range(2))
        self.callees.append(name)
        return self.definition(
            f'static unsigned int {name}(unsigned int s)',
            f'[[HIT; ]]int fuel = 9;\n{body}{self.at(";")}[[HIT; ]]s ^= s >> 7;\n'
            f'{self.label("out")}[[HIT; ]]return s + fuel;\n')

    def program(self, size: int) -> str:
        names = [f'f{number}' for number in range(size)]
        return ''.join([
            '#include "tally.h"\n',
            self.definition('static inline unsigned int mix(unsigned int s)',
                            '[[HIT; ]]return s * 2654435761u;\n'),
            self.definition('static unsigned int may_stop(unsigned int s)',
                            f'if ([[HIT, ]]{self.counted("(s >> 4) % 29 == 0")})\n'
                            f'{self.alone("[[HIT, CALL(]]tally_stop(s)[[)]];")}'
                            '[[HIT; ]]return [[CALL(]]mix(s + 1)[[)]];\n'),
            *map(self.function, names),
            f'static unsigned int (*const functions[])(unsigned int) = {{ {", ".join(names)} }};\n',
            self.definition('unsigned int tally_run(unsigned int run)',
                            f'[[HIT; ]]return [[CALL(]]functions[run % {size}](mix(run))[[)]];\n')])


@dataclass
class Tally:
    """What happened on each line of tallied.c. The last of the runs does not return."""
    text: list[str]
    runs: int
    lines: dict[int, int] = field(default_factory=dict)
    # Each has its condition's text, its outcome, and its count.
    branches: dict[int, list[tuple[str, str, int]]] = field(default_factory=dict)
    stops: dict[int, int] = field(default_factory=dict)
    places: dict[tuple[int, int], int] = field(default_factory=dict)
    regions: set[tuple[int, int]] = field(default_factory=set)

    def place(self, line: int, column: int) -> tuple[int, int]:
        """An operand may start at any of its parentheses."""
        text = self.text[line - 1]
        return line, len(text) - len(text[column - 1:].lstrip('('))

    def compare(self, what: str, found: Mapping[int, object],
                wanted: Mapping[int, object]) -> list[str]:
        """scoped_guard() has a loop of its own, which differs between kernels."""
        return [f'{number}: {text}: {what} {found.get(number)}, not {wanted.get(number)}'
                for number, text in enumerate(self.text, 1)
                if found.get(number) != wanted.get(number) and 'scoped_guard' not in text]

    def differences(self, file: dict[str, Any]) -> list[str]:
        """file is what a JSON report has of tallied.c."""
        lines = {line['line']: line for line in file['lines']}
        branches = {number: sorted((one['condition'], one['outcome'], one['count'])
                                   for fork in line['branches'] for one in fork)
                    for number, line in lines.items() if 'branches' in line}
        regions = [(self.place(region['line'], region['column']), region['count'])
                   for region in file['regions'] if not region.get('in_macro')]
        return [
            *self.compare('runs', {n: line['count'] for n, line in lines.items()}, self.lines),
            *self.compare('has', branches, {n: sorted(all) for n, all in self.branches.items()}),
            *self.compare('stops', {n: line.get('stops') for n, line in lines.items()}, self.stops),
            *(f'{place}: its region runs {count}, not {self.places.get(place)}'
              for place, count in regions if count != self.places.get(place)),
            *(f'{place}: no region starts here' for place in self.regions - dict(regions).keys())]


def branches_of(counts: Counts) -> dict[int, list[int]]:
    """Those of an lcov file, by line."""
    branches: dict[int, list[int]] = {}
    for (line, _), count in counts.branches.items():
        branches.setdefault(line, []).append(count or 0)
    return branches


def write_tallied(folder: Path, seed: int, size: int) -> Tally:
    """Write tallied.c with that many functions, and return what running it does."""
    writer, twin = Writer(seed), scratch()
    marked = writer.program(size)
    plain = TALLY.sub('', marked)
    (folder / 'tally.h').write_text(HEADER)
    (folder / 'kernel/include/linux').mkdir(parents=True)
    (folder / 'kernel/include/linux/kconfig.h').write_text(KERNEL_HEADER)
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
        for first in map(int, re.findall(r'(\d+) /\* fork', text)):
            condition, outcomes = writer.forks[first]
            tally.branches.setdefault(number, []).extend(
                (condition, outcome, count) for outcome, count in zip(outcomes, branches[first:]))
        for found in re.finditer(r'\[\[/\* place (\d+)', text):
            place = tally.place(number, len(TALLY.sub('', text[:found.start()])) + 1)
            tally.places[place] = branches[int(found[1])]
            if int(found[1]) in writer.regions:
                tally.regions.add(place)
    return tally
