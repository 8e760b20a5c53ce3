# SPDX-License-Identifier: GPL-2.0
"""Ten thousand tests of the sample module, which has two files."""

import re
import shutil
from pathlib import Path

from benchmarks.common import judge, more_tests, typical
from fixtures import STOCK, line_of
from harness import TOP, kerncov, members, run, scratch

TESTS, TARGET = 10000, 5
# Every other one adds.
EXPRESSIONS = ['1 2 +', '2 3 *', '2 3 + 4 *', '8 2 /', '1 2 + 3 +', '5 1 /', '9 3 / 1 +', '7']


def reports(work: Path, captures: list[Path]) -> None:
    folder, lcov = more_tests(captures, range(TESTS)), scratch() / 'lcov'
    ask = 'which', '-w', work, f'eval.c:{line_of(TOP / "samples/eval.c", "check_add")}', folder
    report, which, floor = typical(lambda: kerncov('report', '-w', work, '--lcov', lcov, folder),
                                   lambda: kerncov(*ask),
                                   lambda: run('sh', '-c', 'cat * >/dev/null', cwd=folder))
    assert len({line for line in lcov.open() if re.match(r'TN:\w', line)}) == TESTS
    assert len(kerncov(*ask).stdout.splitlines()) == TESTS // 2
    for what, seconds in ('An lcov file with each test', report), ('"which"', which):
        judge(f'{what} over {TESTS} captures takes {seconds:.2f} s (target {TARGET}), '
              f'{seconds / floor:.1f} times reading them.', seconds < TARGET)


def adding(captures: list[Path], count: int) -> float:
    """The seconds that it takes to add count tests to a total of as many, all from one boot."""
    before, total = scratch() / 'before.tar', scratch() / 'total.tar'
    kerncov('merge', '-o', before, more_tests(captures, range(count)))
    added = more_tests(captures, range(count, 2 * count))
    [seconds] = typical(lambda: kerncov('merge', '--add', '-o', shutil.copy(before, total), added))
    [manifest] = members(total, 'manifest').values()
    assert manifest.count(b'\nwindow ') == 2 * count
    return seconds


def main() -> None:
    work, tests = scratch() / 'work', scratch() / 'tests'
    tests.write_text(''.join(f"echo '{text}' >/dev/rpn\n" for text in EXPRESSIONS))
    kerncov('build', '-w', work, '--kdir', STOCK.dir(), TOP / 'samples')
    kerncov('run', '-w', work, '--each', tests)
    captures = sorted(work.glob('tests/*'))

    few, many = adding(captures, TESTS // 5), adding(captures, TESTS)
    judge(f'"merge --add" takes {many:.2f} s for {TESTS} tests of one boot, {many / few:.1f} times '
          'as long as for a fifth of them (target 7.5; linear is 5, quadratic 25).',
          many <= 7.5 * few)
    reports(work, captures)
