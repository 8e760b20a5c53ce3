# SPDX-License-Identifier: GPL-2.0
"""Windows, merging and "which", on the fully measured kernel."""

import shutil
from pathlib import Path
from statistics import median

from benchmarks.common import (KERNEL, Build, Metered, build, covered, figure, judge, measure,
                               more_tests, note, typical)
from fixtures import line_of
from harness import PLAIN_KERNCOV, kerncov, run, scratch

COMMANDS = ['true', 'read x </proc/stat', 'read x </proc/meminfo', 'echo >/tmp/file', 'kill -0 1',
            'cd /sys/kernel', 'echo | read x', 'read x </proc/self/maps', 'echo /proc/*', 'umask']


def merging(what: str, captures: list[Path], count: int) -> None:
    folder = more_tests(captures, range(count))
    merge = Metered(PLAIN_KERNCOV, 'merge', '-o', scratch() / 'sum.tar', folder)
    ours, floor = typical(merge, lambda: run('sh', '-c', 'cat * | sha1sum', cwd=folder))
    judge(f'Merging {count} {what} takes {ours:.2f} s, {ours / floor:.2f} times cat and sha1sum '
          f'(target 3), in {merge.peak / 1e6:.0f} MB.', ours < 3 * floor)
    shutil.rmtree(folder)


def windows(kernel: Build) -> None:
    """One window is not enough: a timer tick lands in some of them."""
    guest = measure(kernel, ['windows'])
    lines = [covered(kernel, capture) for capture in guest.out.glob('nothing-*.tar')]
    print(f'An empty window covers {median(lines)} lines in the median of {len(lines)}, and',
          f'{max(lines)} at worst.')
    print(f'An empty command covers {covered(kernel, guest.out / "true.tar")} lines, and its',
          f'capture takes {figure(guest, "per-test") / 1e6:.2f} M instructions.')


def main() -> None:
    kernel = build(KERNEL)
    windows(kernel)

    note('running 200 tests')
    tests = scratch() / 'tests'
    tests.write_text(''.join(f'{COMMANDS[n % len(COMMANDS)]}; : {n}\n' for n in range(200)))
    kerncov('run', '-w', kernel.work, '--timeout', '3000', '--each', tests)
    for count in 200, 2000:
        merging("tests' captures", sorted(kernel.work.glob('tests/*')), count)
    merging('whole captures', [kernel.work / 'capture.tar'], 200)

    path = KERNEL.dir() / 'source/kernel/fork.c'
    ask = 'which', '-w', kernel.work, f'kernel/fork.c:{line_of(path, "trace_sched_process_fork(")}'
    assert len(kerncov(*ask).stdout.splitlines()) == 200
    which, report = typical(lambda: kerncov(*ask), lambda: kerncov(
        'report', '-w', kernel.work, '--lcov', tests.with_suffix('.info'),
        kernel.work / 'capture.tar'))
    print(f'"which" over 200 captures takes {which:.2f} s, {which / report:.2f} times',
          '"report --lcov" of one.')
