# SPDX-License-Identifier: GPL-2.0
"""What a test that does nothing costs: over ssh, and in a guest with and without settling."""

import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.common import judge
from fixtures import STOCK
from harness import PLAIN_KERNCOV, TOP, Word, kerncov, scratch
from remote import serving, ssh_command, ssh_env

TESTS, ROUNDS, SSH_TARGET, SETTLE_TARGET = 40, 5, 0.1, 1.1


def costs(work: Path, lines: Sequence[str], *options: Word) -> list[float]:
    """From each result to the next is all of a test, with its capture."""
    tests = scratch() / 'tests'
    tests.write_text(''.join(f'{line}\n' for line in ['true', *lines]))
    with subprocess.Popen([PLAIN_KERNCOV, 'run', '-w', work, '--each', tests, *options],
                          env=ssh_env(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          text=True) as tool:
        times = [time.monotonic() for line in tool.stdout or [] if line.startswith('ok')]
    assert not tool.returncode
    return [end - start for start, end in zip(times, times[1:])]


def bare_cost(destination: str) -> float:
    """Of "sh -c true", sent to a shell on a connection that is open."""
    with subprocess.Popen([*ssh_command().split(), destination, 'sh'], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True, bufsize=1) as shell:
        assert shell.stdin and shell.stdout
        times = []
        for _ in range(TESTS + 1):
            shell.stdin.write('sh -c true; echo\n')
            shell.stdout.readline()
            times.append(time.monotonic())
    return (times[-1] - times[0]) / TESTS


def main() -> None:
    work = scratch() / 'work'
    kerncov('build', '-w', work, '--kdir', STOCK.dir(), TOP / 'samples')
    with serving(STOCK.image()) as box:
        bare = bare_cost(box.root)
        ours = statistics.mean(costs(work, TESTS * ['true'], '--ssh', box.root))
    judge(f'Over ssh, a test of true takes {ours:.3f} s, and the bare command {bare:.3f} s. That '
          f'is {ours - bare:.3f} s more (target {SSH_TARGET}).', ours - bare < SSH_TARGET)

    every = costs(work, ROUNDS * (TESTS * ['true'] + TESTS * ['@settle=0 true']))
    settled, hasty = (statistics.mean(cost for index, cost in enumerate(every)
                                      if index // TESTS % 2 == half) for half in (0, 1))
    judge(f'In a guest it takes {settled:.3f} s, which is {settled / hasty:.2f} times as long as '
          f'without settling (target {SETTLE_TARGET}).', settled <= SETTLE_TARGET * hasty)
