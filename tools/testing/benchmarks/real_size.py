# SPDX-License-Identifier: GPL-2.0
"""x86-64 defconfig with every file measured, beside the small kernel: no cost may outgrow it."""

from dataclasses import dataclass

from benchmarks.common import Build, Metered, build, figure, judge, measure, note, typical
from benchmarks.report import lines_in
from benchmarks.runtime import registration
from harness import KERNELS, PLAIN_KERNCOV, Counts, Kernel, kerncov, report, scratch
from machine import booted

# How much faster than its input a cost may grow. Linear cost gives 1.
LIMIT = 1.5
READINGS = 100
WORKLOAD = f'''
for i in $(seq {READINGS}); do read -r line </proc/cmdline; done
cp -r /usr/include/linux /tmp && tar -cz /tmp/linux | sha1sum && ls -lR /sys/devices >/dev/null
echo c >/proc/sysrq-trigger
'''


@dataclass
class Figure:
    """A size, or a cost and the size that it should follow."""
    value: float
    unit: str
    follows: str = ''


def crash(kernel: Build) -> None:
    """Leave in the work folder the counts of a workload that ends in a panic, and check them."""
    def calls(files: dict[str, Counts], name: str) -> int:
        return sum(count for counts in files.values()
                   for function, count in counts.functions.items()
                   if function.split(':')[-1] == name)

    idle = scratch() / 'idle.tar'
    kerncov('run', '-w', kernel.work, '-o', idle, '--', 'true')
    kerncov('run', '-w', kernel.work, '--', 'sh', '-ec', WORKLOAD, status=1)
    crashed, quiet = report(kernel.work), report(kernel.work, idle)
    assert calls(crashed, 'cmdline_proc_show') - calls(quiet, 'cmdline_proc_show') == READINGS
    assert calls(crashed, 'sysrq_handle_crash') == 1


def in_the_guest(kernel: Build) -> dict[str, Figure]:
    guest = measure(kernel, ['memory', 'collect'])
    empty = measure(kernel, ['memory'], 'initcall_blacklist=kerncov_init')
    return {
        'Counts': Figure(figure(guest, 'collected') / 1e6, 'MB'),
        'Registration at boot': Figure(registration(kernel) / 1e6, 'M instr', 'Counts'),
        'Capture': Figure(figure(guest, 'collect') / 1e6, 'M instr', 'Counts'),
        'Memory held': Figure((figure(guest, 'memory') - figure(empty, 'memory')) / 1e6, 'MB',
                              'Counts')}


def on_the_host(kernel: Build) -> dict[str, Figure]:
    work, out = kernel.work, scratch()
    with booted(work / 'kernel/image', {}, out / 'ram', size='1G'):
        pass
    lcov = Metered(PLAIN_KERNCOV, 'report', '-w', work, '--headers', '--lcov', out / 'lcov')
    html = Metered(PLAIN_KERNCOV, 'report', '-w', work, '--headers', '--html', out / 'html')
    table = Metered(PLAIN_KERNCOV, 'report', '-w', work, '--mcdc')
    boot_time, recovery_time, lcov_time, html_time, table_time = typical(
        lambda: kerncov('run', '-w', work, '-o', out / 'booted.tar', '--', 'true'),
        lambda: kerncov('recover', '-o', out / 'recovered.tar', out / 'ram'), lcov, html, table)
    return {'Lines': Figure(lines_in(out / 'lcov') / 1e3, 'thousand'),
            'run -- true': Figure(boot_time, 's', 'Image'),
            'Recovery from 1 GiB': Figure(recovery_time, 's', 'Counts'),
            'lcov file': Figure(lcov_time, 's', 'Notes'),
            'Memory for it': Figure(lcov.peak / 1e6, 'MB', 'Notes'),
            'Table with MC/DC': Figure(table_time, 's', 'Notes'),
            'Memory for the table': Figure(table.peak / 1e6, 'MB', 'Notes'),
            'HTML': Figure(html_time, 's', 'Notes'),
            'Memory for that': Figure(html.peak / 1e6, 'MB', 'Notes')}


def figures(row: Kernel) -> dict[str, Figure]:
    note(f'building and running {row}')
    kernel = build(row)
    notes = sum(path.stat().st_size for path in kernel.work.glob('builds/**/*') if path.is_file())
    crash(kernel)
    return {'Image': Figure((kernel.work / 'kernel/image').stat().st_size / 1e6, 'MB'),
            'Notes': Figure(notes / 1e6, 'MB'),
            **in_the_guest(kernel), **on_the_host(kernel)}


def main() -> None:
    small_name, large_name = 'whole', 'defconfig'
    small, large = figures(KERNELS[small_name]), figures(KERNELS[large_name])
    growth = {name: large[name].value / small[name].value for name in small}
    print(f'{"":22} {small_name:>10} {large_name:>14} {"":8} {"ratio":>6}')
    for name, cost in large.items():
        text = f'{name:22} {small[name].value:10.2f} {cost.value:14.2f} {cost.unit:8} ' \
               f'{growth[name]:6.2f}'
        if cost.follows:
            limit = LIMIT * growth[cost.follows]
            judge(f'{text} (at most {limit:.2f})', growth[name] <= limit)
        else:
            print(text)
    seconds, megabytes = large['Table with MC/DC'].value, large['Memory for the table'].value
    judge(f"defconfig's table with MC/DC takes {seconds:.2f} s and {megabytes:.0f} MB "
          '(targets 3 and 1000).', seconds < 3 and megabytes < 1000)
