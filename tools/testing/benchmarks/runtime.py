# SPDX-License-Identifier: GPL-2.0
"""kerncov against the kernel's own runtime with clang's own counters."""

from benchmarks.common import KERNEL, Build, build, covered, figure, judge, measure, note, qemu
from machine import running


def registration(kernel: Build) -> int:
    """Instructions in the constructors and in the runtime's initcall, between breakpoints."""
    def run_to(symbol: str) -> int:
        for text in f'Z1,{kernel.symbols[symbol]:x},1', 'c', f'z1,{kernel.symbols[symbol]:x},1':
            assert machine.debugger(text), 'QEMU ended before a breakpoint'
        return int(machine.monitor('query-replay')['icount'])

    with running([*qemu(kernel, []), '-S']) as machine:
        return sum(-run_to(start) + run_to('do_one_initcall')
                   for start in ('llvm_gcov_init', kernel.initcall) if start in kernel.symbols)


def row(what: str, theirs: float, ours: float, unit: str, target: float) -> None:
    ratio = theirs / ours
    judge(f'{what:42} {theirs:9.2f} {ours:8.2f} {unit:8} {ratio:7.2f} {target:7.2f}',
          ratio >= target)


def more_cpus(kernel: Build) -> None:
    """A reading is a load, an addition and a store for each counter, and the loop's own share."""
    guests = {cpus: measure(kernel, ['collect'], cpus=cpus) for cpus in (1, 2, 8, 64)}
    stats = {cpus: dict(line.split() for line in (guest.out / 'stats').read_text().splitlines())
             for cpus, guest in guests.items()}
    costs, counters = {cpus: figure(guests[cpus], 'collect') for cpus in guests}, \
        int(stats[1]['counters'])
    for cpus in guests:
        assert cpus == 1 or int(stats[cpus]['cpu_copies']) == cpus, 'the copies did not fit'
        memory = 8 * counters + int(stats[cpus]['copy_bytes'])
        print(f'With {cpus} possible CPUs, the counters take {memory / 1e6:.1f} MB, and a capture',
              f'{costs[cpus] / 1e6:.1f} M instructions.')
    each = (costs[64] - costs[2]) / 62 / counters
    judge(f'Each further CPU adds {each:.2f} instructions for each counter (target 4).', each <= 4)


def main() -> None:
    note('building the kernel with each runtime')
    own = build(KERNEL, True)
    ours = build(KERNEL)

    note('running the guests')
    a, b = (measure(kernel, ['memory', 'capture']) for kernel in (own, ours))
    empty = figure(measure(ours, ['memory'], 'initcall_blacklist=kerncov_init'), 'memory')
    collect, floor = figure(b, 'collect') / 1e6, figure(b, 'floor') / 1e6

    print(', '.join((b.out / 'stats').read_text().splitlines()[1:5]))
    print(f'{"":42} {"kernel":>9} {"kerncov":>8} {"":8} {"ratio":>7} {"target":>7}')
    row('Capture, against cp -r', figure(a, 'copy') / 1e6, collect, 'M instr', 10)
    row('Registration at boot', registration(own) / 1e6, registration(ours) / 1e6, 'M instr', 4)
    row('Memory held', (figure(a, 'memory') - empty) / 1e6, (figure(b, 'memory') - empty) / 1e6,
        'MB', 1.5)
    row('Reset', figure(a, 'reset') / 1e6, figure(b, 'reset') / 1e6, 'M instr', 1)
    print(f'After a reset, the gather script itself covers {covered(own, a.out / "gathered.tgz")}',
          'lines.')
    print(f'One copy of the {figure(b, "bytes") / 1e6:.1f} MB of data takes {floor:.2f} M',
          f'instructions; a capture takes {collect / floor:.2f} times that.')
    more_cpus(ours)

    for name, kernel in ('kernel', own), ('kerncov', ours):
        few, many = (figure(measure(kernel, ['units'], units=n), 'units') for n in (1000, 10000))
        judge(f'{name}: 10,000 units cost {many / few:.1f} times as much as 1,000 '
              f'({many / 1e6:.0f} M and {few / 1e6:.0f} M instructions).' +
              ' The target is 12.' * (kernel is ours), kernel is own or many <= 12 * few)
