# SPDX-License-Identifier: GPL-2.0
"""A guest that is steered while it runs, with its memory in a file."""

import base64
import contextlib
import json
import re
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness import (HERE, MOST_LAUNCHES, Word, assert_no_faults, bare_qemu, died_by_chance,
                     scratch, wait_until)

PATIENCE = 600
INTERRUPT = '\x03'
OBEY = HERE / 'guest/obey.sh'


class Machine:
    """QEMU with its monitor, its debugger stub and a second serial port on sockets."""

    def __init__(self, argv: Sequence[Word]) -> None:
        self.log = scratch() / 'console'
        pairs = {name: socket.socketpair() for name in ('gdb', 'qmp', 'talk')}
        words = [word for name, (_, end) in pairs.items()
                 for word in ('-chardev', f'socket,id={name},fd={end.fileno()}')]
        with self.log.open('w') as log:
            self.qemu = subprocess.Popen(
                [*argv, *words, '-gdb', 'chardev:gdb', '-mon', 'chardev=qmp,mode=control',
                 '-serial', 'chardev:talk'], pass_fds=[end.fileno() for _, end in pairs.values()],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        for ours, theirs in pairs.values():
            ours.settimeout(PATIENCE)
            theirs.close()
        self.gdb, self.qmp, self.talk = (ours.makefile('rwb') for ours, _ in pairs.values())
        self.monitor('qmp_capabilities')

    def kill(self) -> None:
        self.qemu.kill()
        self.qemu.wait()

    def console(self) -> str:
        return self.log.read_text(errors='replace')

    def await_console(self, text: str, times: int = 1) -> None:
        for _ in range(10 * PATIENCE):
            if self.console().count(text) >= times:
                return
            time.sleep(0.1)
        raise AssertionError(f'no "{text}" on the console:\n{self.console()[-4000:]}')

    def await_stop(self) -> None:
        wait_until(lambda: not self.monitor('query-status')['running'], PATIENCE)

    def monitor(self, command: str, **arguments: object) -> Any:
        self.qmp.write(json.dumps({'execute': command, 'arguments': arguments}).encode())
        self.qmp.flush()
        for reply in map(json.loads, self.qmp):
            assert 'error' not in reply, reply
            if 'return' in reply:
                return reply['return']
        raise AssertionError(f'QEMU has ended:\n{self.console()[-4000:]}')

    def debugger(self, packet: str) -> bool:
        """Send a packet of GDB's protocol. Return false if QEMU ends before it answers."""
        framed = f'+${packet}#{sum(packet.encode()) % 256:02x}'
        self.gdb.write((packet if packet == INTERRUPT else framed).encode())
        self.gdb.flush()
        reply = b''
        while reply[-3:-2] != b'#' and (byte := self.gdb.read(1)):
            reply += byte
        return b'#' in reply and b'$W' not in reply

    def await_line(self, pattern: str) -> tuple[str, str]:
        """Read the guest's answer up to a line that ends in pattern. Return it, and that end."""
        text = ''
        for line in self.talk:
            text += line.decode(errors='replace')
            if found := re.search(f'{pattern}\n', line.decode(errors='replace')):
                return text[:-len(found[0])], found[0].strip()
        raise AssertionError(f'QEMU has ended:\n{text}{self.console()[-4000:]}')

    def await_boot(self) -> None:
        self.await_line('READY')

    def start(self, command: str) -> None:
        self.talk.write(f'{command}\n'.encode())
        self.talk.flush()

    def do(self, command: str) -> str:
        """Run a command of the guest's shell, which must succeed, and return its output."""
        self.start(command)
        output, end = self.await_line(r'ENDED \d+')
        assert end == 'ENDED 0', f'{command}: {end}\n{output}{self.console()[-2000:]}'
        return output

    def fetch(self, name: str) -> Path:
        path = scratch() / 'fetched'
        path.write_bytes(base64.b64decode(self.do(f'base64 {name}')))
        return path


def boot_machine(argv: Sequence[Word], launches: int = MOST_LAUNCHES) -> Machine:
    machine = Machine(argv)
    try:
        machine.await_boot()
        return machine
    except BaseException as error:
        machine.kill()
        ended = isinstance(error, (AssertionError, ConnectionError))
        if not ended or launches == 1 or not died_by_chance(machine.console()):
            raise
    return boot_machine(argv, launches - 1)


@contextlib.contextmanager
def running(argv: Sequence[Word], await_boot: bool = False) -> Iterator[Machine]:
    """A guest whose kernel may not complain."""
    machine = boot_machine(argv) if await_boot else Machine(argv)
    try:
        yield machine
    finally:
        machine.kill()
    assert_no_faults(machine.console())


@contextlib.contextmanager
def booted(image: Path, files: Mapping[str, Path | str], ram: Path, append: str = '',
           size: str = '512M', cpus: int = 2, more: Sequence[Word] = ()) -> Iterator[Machine]:
    """A bare guest that waits for commands. The file ram is its memory, and may exist."""
    # "quiet" would hide warnings too.
    argv = bare_qemu('x86_64', image, OBEY, ['obey'], files,
                     f'loglevel=5 kunit.enable=0 {append}', cpus)
    argv += [*more, '-m', size, '-machine', 'memory-backend=ram', '-object',
             f'memory-backend-file,id=ram,size={size},mem-path={ram},share=on']
    with running(argv, await_boot=True) as machine:
        yield machine
