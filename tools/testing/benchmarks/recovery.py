# SPDX-License-Identifier: GPL-2.0
"""Recovering the fully measured kernel's counts from 1 GiB of memory."""

from benchmarks.common import KERNEL, build, judge, typical
from harness import kerncov, run, scratch
from machine import booted


def main() -> None:
    folder = scratch()
    with booted(build(KERNEL).work / 'kernel/image', {}, folder / 'RAM file',
                size='1G') as machine:
        machine.monitor('dump-guest-memory', paging=False, protocol=f'file:{folder}/ELF core')
    for image in folder / 'RAM file', folder / 'ELF core':
        ours, floor = typical(lambda: kerncov('recover', '-o', folder / 'capture.tar', image),
                              lambda: run('dd', f'if={image}', 'of=/dev/null', 'bs=1M'))
        judge(f'Recovering from the {image.name} takes {ours:.3f} s, {ours / floor:.2f} times '
              'reading it (target 2).', ours <= 2 * floor)
