# SPDX-License-Identifier: GPL-2.0
"""The fully measured kernel that most benchmarks use, and ways to measure."""

import re
import statistics
import sys
import tarfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from fixtures import MODULES, gather_script
from harness import (HERE, KERNELS, TOP, Guest, Kernel, Word, bare_qemu, boot, kerncov,
                     once, report, run, scratch)

Result = TypeVar('Result')
ICOUNT = '-icount', 'shift=0,sleep=off'
KERNEL = KERNELS['whole']
missed: list[str] = []


@dataclass
class Build:
    """A kernel with one of the two runtimes."""
    work: Path
    symbols: dict[str, int]
    initcall: str


def note(text: str) -> None:
    print(f'bench: {text}', file=sys.stderr)


@once
def build(row: Kernel, own_runtime: bool = False) -> Build:
    work = scratch() / 'work'
    kerncov('build', '-w', work, row.dir(), *['--inexact', '--', 'CONFIG_KERNCOV='] * own_runtime,
            timeout=4 * 3600)
    lines = (row.dir() / 'System.map').read_text().splitlines()
    symbols = {line.split()[2]: int(line.split()[0], 16) for line in lines}
    assert ('kerncov_init' in symbols) != own_runtime
    return Build(work, symbols, 'gcov_fs_init' if own_runtime else 'kerncov_init')


@once
def guest_files() -> dict[str, Path | str]:
    folder = scratch()
    programs = 'stopwatch', 'empty-window'
    for name in programs:
        run('cc', '-O2', '-static', '-o', folder / name, HERE / f'{name}.c')
    return {**{f'bin/{name}': folder / name for name in programs},
            'bin/kerncov': TOP / 'build/kerncov-static', 'gather': gather_script()}


@once
def fake_module() -> Path:
    """With one shared copy of its counters, either runtime can load it."""
    work = scratch() / 'work'
    kerncov('build', '-w', work, '--kdir', KERNEL.dir(), '--atomic', MODULES, '--', 'NAMES=fake')
    return work / 'modules/fake.ko'


def qemu(kernel: Build, cases: list[str], append: str = '', units: int = 0,
         cpus: int = 1) -> list[Word]:
    files = dict(guest_files())
    if units:
        files.update({'modules/fake.ko': fake_module(), 'units': str(units)})
    return [*bare_qemu('x86_64', kernel.work / 'kernel/image', HERE / 'guest/bench.sh', cases,
                       files, f'nokaslr maxcpus=1 {append}', cpus),
            *ICOUNT, *['-m', '3G'] * (cpus > 8)]


def measure(kernel: Build, cases: list[str], append: str = '', units: int = 0,
            cpus: int = 1) -> Guest:
    """Of these possible CPUs, one runs."""
    guest = boot(qemu(kernel, cases, append, units, cpus), timeout=3600)
    for case in cases:
        guest.check(case)
    return guest


def figure(guest: Guest, name: str) -> int:
    return int((guest.out / name).read_text())


def covered(kernel: Build, capture: Path) -> int:
    """The lines that ran, with those of headers."""
    return sum(count > 0 for counts in report(kernel.work, '--headers', capture).values()
               for count in counts.lines.values())


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    start = time.monotonic()
    output = work()
    return time.monotonic() - start, output


def typical(*works: Callable[[], object]) -> list[float]:
    """The median seconds of five runs of each, in turn."""
    rounds = [[timed(work)[0] for work in works] for _ in range(5)]
    return [statistics.median(times) for times in zip(*rounds)]


class Metered:
    """A command to call, and the most bytes of memory that one of its processes has held."""

    def __init__(self, *argv: Word) -> None:
        self.argv, self.peak, self.log = argv, 0, scratch() / 'peak'

    def __call__(self) -> None:
        run('time', '-f', '%M', '-o', self.log, *self.argv)
        self.peak = max(self.peak, 1024 * int(self.log.read_text()))


def more_tests(captures: list[Path], numbers: range) -> Path:
    """A folder with a copy of these in turn for each number, each as a run of its own."""
    folder, originals = scratch(), []
    for capture in captures:
        with tarfile.open(capture) as tar:
            last, data = tar.getmembers()[-1], capture.read_bytes()
        assert last.name.endswith('kerncov/manifest')
        originals.append((data[:last.offset], last, data[last.offset_data:][:last.size]))

    for number in numbers:
        start, last, manifest = originals[number % len(originals)]
        manifest = re.sub(rb'(?m)^(test|window) .*', rb'\1 %d' % (number + 1), manifest)
        if b'\nwindow ' not in manifest:
            manifest = re.sub(rb'(?m)^boot .*', b'boot %d' % (number + 1), manifest)
        last.size = len(manifest)
        padding = bytes(-len(manifest) % tarfile.BLOCKSIZE + 2 * tarfile.BLOCKSIZE)
        (folder / f'{number}.tar').write_bytes(start + last.tobuf() + manifest + padding)
    return folder


def judge(text: str, met: bool) -> None:
    print(text, '' if met else 'MISSED', flush=True)
    if not met:
        missed.append(text)
