# SPDX-License-Identifier: GPL-2.0
"""A list of tests that keep the processor busy, in one guest and in two."""

from benchmarks.common import judge, timed
from fixtures import STOCK
from harness import TOP, kerncov, report, scratch

TESTS, TARGET = 24, 0.6
BUSY = "awk 'BEGIN { while (i < 5000000) i++ }'; echo '1 2 +' >/dev/rpn"


def main() -> None:
    work, tests = scratch() / 'work', scratch() / 'tests'
    tests.write_text(''.join(f'@name={number} {BUSY}\n' for number in range(TESTS)))
    kerncov('build', '-w', work, '--kdir', STOCK.dir(), TOP / 'samples')
    run = 'run', '-w', work, '--cpus', '1', '--each', tests
    one, _ = timed(lambda: kerncov(*run))
    counts = report(work, work / 'tests')
    two, _ = timed(lambda: kerncov(*run, '--jobs', '2'))
    assert report(work, work / 'tests') == counts
    judge(f'{TESTS} busy tests take {one:.0f} s in one guest, and {two / one:.2f} of that in two '
          f'(target {TARGET}).', two <= TARGET * one)
