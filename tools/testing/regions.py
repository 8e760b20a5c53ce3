# SPDX-License-Identifier: GPL-2.0
"""Guests with reserved RAM that outlives a reboot."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from harness import scratch
from machine import Machine, booted

ADDRESS, SIZE = 256 << 20, 1 << 20
MEMMAP, REGION = f'memmap={SIZE}${ADDRESS}', f'{SIZE}@{ADDRESS}'


@contextlib.contextmanager
def rebooting(image: Path, files: Mapping[str, Path | str], append: str,
              content: bytes = b'') -> Iterator[Machine]:
    """A guest that may reboot, and whose region starts with content."""
    ram = scratch() / 'ram'
    with ram.open('wb') as file:
        file.seek(ADDRESS)
        file.write(content)
        file.truncate(512 << 20)
    with booted(image, files, ram, append) as machine:
        machine.monitor('set-action', reboot='reset')
        yield machine
    ram.unlink()


def use_region(machine: Machine, region: str) -> None:
    machine.do(f'rmmod kerncov; load kerncov region={region}')


def hard_reset(machine: Machine) -> None:
    hangs = machine.console().count('die: hanging')
    machine.start('load die how=hang')
    machine.await_console('die: hanging', hangs + 1)
    machine.monitor('system_reset')
    machine.await_boot()
