# SPDX-License-Identifier: GPL-2.0
"""The time for a patch's coverage, as the patch grows. It needs no kernel."""

from benchmarks.common import judge, typical
from captures import build_program, capture_program
from harness import Word, kerncov, scratch
from mapped import MAIN, described_program

PATCHES, DECISIONS = 10000, 2000


def seconds(patch: str, expected: str, *inputs: Word) -> float:
    path = scratch() / 'patch'
    path.write_text(patch)
    assert expected in kerncov('report', '--diff', path, *inputs).stderr
    return typical(lambda: kerncov('report', '--diff', path, *inputs))[0]


def series(count: int) -> float:
    """Each patch puts a line at the file's top, so all lines of the earlier ones move."""
    lines = [f'/* {n} */\n' for n in range(count)]
    main = 'int main(void) { return 0; }\n'
    capture = capture_program(build_program({'a.c': ''.join(reversed(lines)) + main}))
    return seconds(''.join(f'--- a/a.c\n+++ b/a.c\n@@ -1 +1,2 @@\n+{line} {first}'
                           for line, first in zip(lines, [main, *lines])), 'none has code', capture)


def new_file(count: int) -> float:
    lines = ['int sink;', *(line for n in range(count) for line in (
        f'void f{n}(int a, int b)', '{', 'if (a && b)', 'sink++;', '}')),
        'int f(int a, int b, int c) { return 0; }']
    program = described_program({'f.c': '\n'.join(lines) + '\n', 'main.c': MAIN}, '22', 'mcdc')
    return seconds(f'--- /dev/null\n+++ b/f.c\n@@ -0,0 +1,{len(lines)} @@\n' +
                   ''.join(f'+{line}\n' for line in lines), f'decide: 0/{2 * count} ',
                   '-w', program.work, program.capture('one', '000'))


def main() -> None:
    for text, measure, count, factor in [('A series of {} patches to one file', series, PATCHES, 4),
                                         ('A new file of {} decisions', new_file, DECISIONS, 10)]:
        small, large = measure(count), measure(factor * count)
        judge(f'{text.format(factor * count)} takes {large:.2f} s, {large / small:.1f} times as '
              f'long as one of {count} (target {1.5 * factor:g}; linear is {factor}).',
              large <= 1.5 * factor * small)
