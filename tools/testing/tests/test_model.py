# SPDX-License-Identifier: GPL-2.0
"""What the model makes of notes and counters. The true counts are arithmetic, or a tally."""

import random
import re
import struct
from collections import Counter

import pytest

from captures import build_program, capture_program, write_capture
from harness import kerncov, read_lcov, run, scratch
from program import SEED
from tiers import in_tier

CLANGS = ['14', '19', '22', *in_tier('all', '23')]


def report_of(*captures):
    """No other program is within reach."""
    return read_lcov(kerncov('report', '--lcov', '-', *captures, env={'PATH': ''}).stdout)


def check_comments(sources, clang):
    """A comment "=N" is its line's count, and "b=X,Y" its branches in any order."""
    folder = build_program(sources, clang)
    files = report_of(capture_program(folder))
    for name, text in sources.items():
        for number, line in enumerate(text.split('\n'), 1):
            for count in re.findall(r'// =(\d+)', line):
                assert files[f'{folder}/{name}'].lines[number] == int(count), line
            for counts in re.findall(r' b=([\d,]+)', line):
                taken = [count or 0 for (at, _), count in files[f'{folder}/{name}'].branches.items()
                         if at == number]
                assert sorted(taken) == sorted(map(int, counts.split(','))), line
    return {path.removeprefix(f'{folder}/'): counts for path, counts in files.items()}


@pytest.mark.parametrize('clang', CLANGS)
def test_line_that_is_entered_twice_in_one_pass_counts_once(clang):
    check_comments({'a.c': '''#define least(a, b) ({ int x = (a), y = (b); x < y ? x : y; })
        volatile int sink;
        static void drop(int *p) { sink = *p; }
        static int f(int v) {
            int held __attribute__((cleanup(drop))) = v;
            sink = least(v & 3,         // =5 b=1,4
                         v - 1);
            if (v > 2)                  // =5 b=2,3
                return v;               // =2
            return least(v, 1);         // =3
        }
        int main(void) {
            for (int i = 0; i < 5; i++) // =6 b=5,1
                f(i);                   // =5
        }'''}, clang)


@pytest.mark.parametrize('clang', CLANGS)
def test_copies_add_up_and_two_forms_stay_two_functions(clang):
    files = check_comments({'both.h': '''extern volatile int sink;
        #ifdef BIG
        static int size(void) { return 8; }     // =4
        #else
        static int size(void) { return 4; }     // =0
        #endif
        static void note(int v) {
        #ifdef BIG
            if (v == 1)                         // =4 b=1,3
                sink = 1;                       // =1
        #endif
            if (v > 2)                          // =7 b=4,3
                sink = 2;                       // =4
        }''', 'big.c': '''#define BIG
        #include "both.h"
        volatile int sink;
        void small(int v);
        int main(void) {
            for (int i = 0; i < 4; i++)
                note(i), size();
            small(5), small(6), small(7);
        }''', 'small.c': '''#include "both.h"
        void small(int v) { note(v > 9 ? size() : v); }'''}, clang)
    assert sorted(files['both.h'].functions.values()) == [0, 4, 7]


def test_line_of_several_functions_ran_as_often_as_the_busiest():
    """As the three functions that SYSCALL_DEFINE1() makes do."""
    check_comments({'a.c': '''
        #define CALL(name) static int inner(void) { return 0; } int name(void) { return inner(); }
        CALL(outer)     // =2
        int main(void) { return outer() + outer(); }'''}, '19')


def test_functions_made_by_including_a_file_twice_add_up():
    check_comments({'template.h': '''static int NAME(int v) {
            return v + 1;   // =5
        }''', 'a.c': '''#define NAME first
        #include "template.h"
        #undef NAME
        #define NAME second
        #include "template.h"
        int main(void) { return first(first(-2)) + second(second(second(-3))); }'''}, '19')


def words(*values):
    return struct.pack(f'<{len(values)}I', *values)


def text(name):
    size = len(name) // 4 + 1
    return words(size) + name.encode().ljust(4 * size, b'\0')


def record(tag, body):
    return words(tag, len(body) // 4) + body


class Function:
    """A random graph with a counter on every arc. Each block has a few lines of one file."""

    def __init__(self, rng, source, name, first):
        self.source, self.name, self.first = source, name, first
        blocks = range(2, 2 + rng.randint(1, 8))
        self.ways = {0: [2]} | {block: [block + 1 if block + 1 in blocks else 1,
                                        *rng.choices([1, *blocks], k=rng.choice([0, 0, 1, 2]))]
                                for block in blocks}
        self.lines = {block: rng.sample(range(first, first + 9), rng.randint(1, 3))
                      for block in blocks}

    def notes(self, ident):
        return b''.join([
            record(0x01000000, words(ident, 0, 0) + text(self.name) + text(self.source) +
                   words(self.first)),
            record(0x01410000, bytes(4 * (len(self.ways) + 1))),
            *(record(0x01430000, words(block, *(word for to in ways for word in (to, 0))))
              for block, ways in self.ways.items()),
            *(record(0x01450000, words(block, 0) + text(self.source) + words(*lines, 0, 0))
              for block, lines in self.lines.items())])

    def counts(self, ident, taken):
        counters = [taken[block, way] for block, ways in self.ways.items()
                    for way in range(len(ways))]
        return record(0x01000000, words(ident, 0, 0)) + \
            record(0x01a10000, struct.pack(f'<{len(counters)}Q', *counters))

    def walk(self, rng):
        """The arcs of one call, which may stop in any block."""
        taken, block = Counter(), 0
        while block != 1 and (not block or rng.random() > 0.05):
            way = rng.randrange(len(self.ways[block])) if rng.random() < 0.5 else 0
            taken[block, way] += 1
            block = self.ways[block][way]
        return taken

    def tally(self, taken):
        """What one copy adds: lines by number, branches by line, block and way, and its calls."""
        entered = Counter()
        for (block, way), count in taken.items():
            entered[self.ways[block][way]] += count
        lines = Counter()
        for block, numbers in self.lines.items():
            for number in numbers:
                lines[number] = max(lines[number], entered[block])
        return {**{('line', number): count for number, count in lines.items()},
                **{('branch', self.lines[block][-1], block, way): taken[block, way]
                   for block, ways in self.ways.items() if len(ways) > 1
                   for way in range(len(ways))},
                ('function', self.name): taken[0, 0]}


def expected_of(units, runs):
    """The model, by source, of runs: the arcs taken, by unit and function."""
    files = {}
    for unit, functions in units.items():
        for function in functions:
            taken = sum((one[unit, function] for one in runs), Counter())
            files.setdefault(function.source, Counter()).update(function.tally(taken))
    return files


def assert_same(counts, tally):
    assert counts.lines == {key[1]: count for key, count in tally.items() if key[0] == 'line'}
    assert counts.functions == {key[1]: n for key, n in tally.items() if key[0] == 'function'}
    assert [(line, count or 0) for (line, _), count in sorted(counts.branches.items())] == \
        [(key[1], count) for key, count in sorted(item for item in tally.items()
                                                  if item[0][0] == 'branch')]


@pytest.mark.parametrize('seed', range(4))
def test_random_graphs_give_their_tally_in_all_and_for_each_test(seed):
    rng, folder = random.Random(SEED + seed), scratch()
    pool = [Function(rng, f'{folder}/{rng.choice("abc")}.c', f'f{i}', 10 * i + 1)
            for i in range(20)]
    units = {folder / f'unit{i}': rng.sample(pool, 8) for i in range(5)}
    header = words(0x3430382a, 1)
    for unit, functions in units.items():
        unit.with_suffix('.gcno').write_bytes(b''.join([
            b'oncg', header, record(0x4b430000, b''),
            *(function.notes(i) for i, function in enumerate(functions)), bytes(8)]))
    for function in pool:
        open(function.source, 'w').write('\n' * 300)

    tests, captures = {}, scratch()
    for index in range(9):
        taken = {(unit, function): sum((function.walk(rng) for _ in range(rng.choice([0, 0, 3]))),
                                       Counter())
                 for unit, functions in units.items() for function in functions}
        # Some tests have several captures.
        tests.setdefault(f't{index % 6}', []).append(taken)
        write_capture(captures / f'{index}.tar', {unit.with_suffix('.gcda'): b''.join([
            b'adcg', header, *(function.counts(i, taken[unit, function])
                               for i, function in enumerate(functions))])
            for unit, functions in units.items()}, f't{index % 6}')

    kerncov('merge', '-o', folder / 'sum.tar', captures)
    total = expected_of(units, [one for runs in tests.values() for one in runs])
    files = report_of(folder / 'sum.tar')
    assert files.keys() == total.keys()
    for source, counts in files.items():
        assert_same(counts, total[source])

    table = kerncov('report', '--lcov', folder / 'tests.info', captures).stdout
    records = (folder / 'tests.info').read_text().split('TN:')
    for test, runs in tests.items():
        files = read_lcov(''.join(one for one in records if one.startswith(f'{test}\n')))
        reached = {source: tally for source, tally in expected_of(units, runs).items()
                   if any(tally.values())}
        assert files.keys() == reached.keys()
        for source, counts in files.items():
            assert_same(counts, reached[source])

    summary = run('lcov', '--summary', folder / 'tests.info', '--rc', 'lcov_branch_coverage=1')
    [row] = re.findall(r'^Total.*', table, re.M)
    assert re.findall(r'\((\d+) of (\d+) ', summary.stdout + summary.stderr) == \
        re.findall(r'(\d+)/(\d+)', row)
