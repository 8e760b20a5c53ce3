#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Measure kerncov against the kernel's own runtime. Documentation/speed.rst has the method."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from fixtures import MODULES, gather_script
from harness import (HERE, KERNELS, TOP, Guest, Word, assert_no_faults, bare_qemu, boot, kerncov,
                     lcov_capture, once, read_lcov, run, scratch)

KERNEL = KERNELS['whole']


@dataclass
class Build:
    """The kernel with one of the two runtimes."""
    work: Path
    symbols: dict[str, int]
    initcall: str


def note(text: str) -> None:
    print(f'bench: {text}', file=sys.stderr)


def build(initcall: str, *make_args: str) -> Build:
    work = scratch() / 'work'
    kerncov('build', '-w', work, KERNEL.dir(), '--', *make_args)
    lines = (KERNEL.dir() / 'System.map').read_text().splitlines()
    symbols = {line.split()[2]: int(line.split()[0], 16) for line in lines}
    assert ('kerncov_init' in symbols) == (initcall == 'kerncov_init')
    return Build(work, symbols, initcall)


@once
def guest_files() -> dict[str, Path | str]:
    folder = scratch()
    run('cc', '-O2', '-static', '-o', folder / 'stopwatch', HERE / 'stopwatch.c')
    kerncov('build', '-w', folder / 'work', '--kdir', KERNEL.dir(), MODULES)
    return {'bin/stopwatch': folder / 'stopwatch', 'bin/kerncov': TOP / 'build/kerncov-static',
            'modules/fake.ko': folder / 'work/modules/fake.ko', 'gather': gather_script()}


def qemu(kernel: Build, cases: list[str], append: str = '', units: int = 0) -> list[Word]:
    return [*bare_qemu('x86_64', kernel.work / 'kernel/image', HERE / 'guest/bench.sh', cases,
                       {**guest_files(), 'units': str(units)}, append, cpus=1),
            '-icount', 'shift=0,sleep=off']


def measure(kernel: Build, cases: list[str], append: str = '', units: int = 0) -> Guest:
    guest = boot(qemu(kernel, cases, append, units), timeout=3600)
    assert_no_faults(guest.console)
    for case in cases:
        guest.check(case)
    return guest


def figure(guest: Guest, name: str) -> int:
    return int((guest.out / name).read_text())


def registration(kernel: Build) -> int:
    """Instructions in the constructors and in the runtime's initcall, between breakpoints."""
    (gdb, gdb_end), (qmp, qmp_end) = socket.socketpair(), socket.socketpair()
    gdb.settimeout(600)
    replies = qmp.makefile()

    def ask_gdb(text: str) -> None:
        gdb.sendall(f'${text}#{sum(text.encode()) % 256:02x}'.encode())
        reply = b''
        while reply[-3:-2] != b'#':
            reply += gdb.recv(1) or sys.exit('QEMU ended before a breakpoint')
        gdb.sendall(b'+')

    def ask_qmp(command: str) -> Mapping[str, int]:
        qmp.sendall(json.dumps({'execute': command}).encode())
        answer: Mapping[str, int] = next(reply['return'] for reply in map(json.loads, replies)
                                         if 'return' in reply)
        return answer

    def run_to(symbol: str) -> int:
        for text in f'Z1,{kernel.symbols[symbol]:x},1', 'c', f'z1,{kernel.symbols[symbol]:x},1':
            ask_gdb(text)
        return ask_qmp('query-replay')['icount']

    with subprocess.Popen([*qemu(kernel, []), '-S',
                           '-chardev', f'socket,id=gdb,fd={gdb_end.fileno()}',
                           '-gdb', 'chardev:gdb',
                           '-chardev', f'socket,id=qmp,fd={qmp_end.fileno()}',
                           '-mon', 'chardev=qmp,mode=control'],
                          pass_fds=[gdb_end.fileno(), qmp_end.fileno()], stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL) as guest:
        try:
            ask_qmp('qmp_capabilities')
            return sum(-run_to(start) + run_to('do_one_initcall')
                       for start in ('llvm_gcov_init', kernel.initcall))
        finally:
            guest.kill()


def timed(work: Callable[[], str]) -> tuple[float, str]:
    start = time.monotonic()
    output = work()
    return time.monotonic() - start, output


def compare_reports(work: Path, capture: Path) -> tuple[float, float, str]:
    """The seconds that lcov and we take, and how the results differ."""
    folder = scratch()
    run('tar', '-xf', capture, '-C', folder)
    base = '--base-directory', KERNEL.dir()
    their_time, _ = timed(lambda: lcov_capture(folder, KERNEL.clang, *base, counts=False))
    our_time, text = timed(lambda: kerncov('report', '-w', work, '--headers', '--lcov', '-',
                                           capture).stdout)
    ours, theirs = read_lcov(text), read_lcov(lcov_capture(folder, KERNEL.clang, *base))

    def flat(files: Mapping[str, object], kind: str) -> dict[object, object]:
        return {(path, where): count for path, counts in files.items()
                for where, count in getattr(counts, kind).items()}

    verdicts = []
    for kind in 'lines', 'branches':
        a, b = flat(ours, kind), flat(theirs, kind)
        differing = [key for key in a.keys() | b.keys() if a.get(key, '') != b.get(key, '')]
        verdicts.append(f'{len(differing)} of {len(b)} {kind} differ')
        for key in sorted(differing, key=str)[:10]:
            note(f'{key}: lcov has {b.get(key, "nothing")}, kerncov {a.get(key, "nothing")}')
    return their_time, our_time, ', '.join(verdicts)


def row(what: str, theirs: float, ours: float, unit: str, target: float) -> None:
    ratio = theirs / ours
    print(f'{what:42} {theirs:9.2f} {ours:8.2f} {unit:8} {ratio:7.2f} {target:7.2f}',
          '' if ratio >= target else 'MISSED', flush=True)


def main() -> None:
    os.environ.pop('MAKEFLAGS', None)
    note('building the kernel with each runtime')
    own = build('gcov_fs_init', 'CONFIG_KERNCOV=')
    ours = build('kerncov_init')

    note('running the guests')
    a, b = (measure(kernel, ['memory', 'capture']) for kernel in (own, ours))
    empty = figure(measure(ours, ['memory'], 'initcall_blacklist=kerncov_init'), 'memory')
    collect, floor = figure(b, 'collect') / 1e6, figure(b, 'floor') / 1e6

    print(', '.join((b.out / 'stats').read_text().splitlines()[1:5]))
    print(f'{"":42} {"kernel":>9} {"kerncov":>8} {"":8} {"ratio":>7} {"target":>7}')
    row('Capture, against the gather script', figure(a, 'gather') / 1e6, collect, 'M instr', 150)
    row('Capture, against cp -r', figure(a, 'copy') / 1e6, collect, 'M instr', 10)
    row('Registration at boot', registration(own) / 1e6, registration(ours) / 1e6, 'M instr', 4)
    row('Memory held', (figure(a, 'memory') - empty) / 1e6, (figure(b, 'memory') - empty) / 1e6,
        'MB', 1 / 0.6)
    row('Reset', figure(a, 'reset') / 1e6, figure(b, 'reset') / 1e6, 'M instr', 1)
    lcov_time, our_time, verdict = compare_reports(ours.work, b.out / 'capture.tar')
    row('Capture to lcov file, against lcov', lcov_time, our_time, 's', 10)
    print(f'Against lcov, {verdict}.')
    print(f'One copy of the {figure(b, "bytes") / 1e6:.1f} MB of data takes {floor:.2f} M',
          f'instructions; a capture takes {collect / floor:.2f} times that.')

    for name, kernel in ('kernel', own), ('kerncov', ours):
        few, many = (figure(measure(kernel, ['units'], units=n), 'units') for n in (1000, 10000))
        print(f'{name}: 10,000 units cost {many / few:.1f} times as much as 1,000',
              f'({many / 1e6:.0f} M and {few / 1e6:.0f} M instructions).',
              'The target is 12.' if kernel is ours else '', flush=True)

    html = scratch()
    seconds, _ = timed(lambda: kerncov('report', '-w', ours.work, '--html', html,
                                       b.out / 'capture.tar').stdout)
    print(f'HTML for {len(list(html.rglob("*.gcov.html")))} files takes {seconds:.0f} s.')


if __name__ == '__main__':
    main()
