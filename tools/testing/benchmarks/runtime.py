# SPDX-License-Identifier: GPL-2.0
"""kerncov against the kernel's own runtime."""

from collections.abc import Mapping
from pathlib import Path

from benchmarks.common import (KERNEL, Build, build, covered, figure, judge, measure, note, qemu,
                               timed)
from harness import kerncov, lcov_capture, read_lcov, scratch, unpack
from machine import running


def registration(kernel: Build) -> int:
    """Instructions in the constructors and in the runtime's initcall, between breakpoints."""
    def run_to(symbol: str) -> int:
        for text in f'Z1,{kernel.symbols[symbol]:x},1', 'c', f'z1,{kernel.symbols[symbol]:x},1':
            assert machine.debugger(text), 'QEMU ended before a breakpoint'
        return int(machine.monitor('query-replay')['icount'])

    with running([*qemu(kernel, []), '-S']) as machine:
        return sum(-run_to(start) + run_to('do_one_initcall')
                   for start in ('llvm_gcov_init', kernel.initcall))


def compare_reports(work: Path, capture: Path) -> tuple[float, float, str]:
    """The seconds that lcov and we take, and how the results differ."""
    folder = unpack(capture)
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
    judge(f'{what:42} {theirs:9.2f} {ours:8.2f} {unit:8} {ratio:7.2f} {target:7.2f}',
          ratio >= target)


def main() -> None:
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
    print(f'After a reset, the gather script itself covers {covered(own, a.out / "gathered.tgz")}',
          'lines.')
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
