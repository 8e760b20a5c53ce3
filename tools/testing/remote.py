# SPDX-License-Identifier: GPL-2.0
"""Guests that stand for real machines: busybox and dropbear, which ssh reaches on loopback."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import HERE, Word, bare_qemu, get_kernel, once, run, scratch
from machine import OBEY, Machine, boot_machine
from regions import MEMMAP

PACKAGES = 'dropbear-bin', 'libc6', 'libcrypt1', 'libgmp10', 'libtomcrypt1', 'libtommath1', 'zlib1g'
LIBRARIES = r'(ld-linux.*|lib(c|crypt|gmp|tomcrypt|tommath|z))\.so\.\d+'


@once
def key() -> Path:
    path = scratch() / 'key'
    run('ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-f', path)
    return path


@once
def server_files(arch: str) -> dict[str, Path | str]:
    roots = [get_kernel('package', f'{name}:arm64' if arch == 'arm64' else name)
             for name in PACKAGES]
    libraries = {f'lib/{path.name}': path for root in roots for path in root.rglob('*.so.*')
                 if re.fullmatch(LIBRARIES, path.name) and path.parent.name != 'lib64'
                 and path.resolve().is_relative_to(root)}
    sudo = scratch() / 'sudo'
    run('aarch64-linux-gnu-gcc' if arch == 'arm64' else 'cc', '-static', '-s', '-o', sudo,
        HERE / 'sudo.c')
    return {**libraries, **{f'lib64/{path.name}': path for path in libraries.values()
                            if path.name.startswith('ld-')},
            'bin/dropbear': roots[0] / 'usr/sbin/dropbear', 'bin/sudo': sudo,
            'etc/dropbear/none': '', 'etc/key.pub': key().with_suffix('.pub'),
            'etc/passwd': 'root::0:0::/home:/bin/sh\nother::1000:1000::/other:/bin/sh\n'}


def network_modules(image: Path) -> dict[str, Path]:
    """Those of Debian's kernel, with names in the order of their loading."""
    if not image.name.startswith('vmlinuz-'):
        return {}
    lines = run('/sbin/modprobe', '-d', image.parents[1], '-S', image.name[len('vmlinuz-'):],
                '--show-depends', '-a', 'virtio_pci', 'virtio_net').stdout
    paths = dict.fromkeys(re.findall(r'^insmod (\S+)', lines, re.M))
    return {f'network/{number:02}.ko': Path(path) for number, path in enumerate(paths)}


@dataclass
class Box:
    """A machine. Its console is also a shell, with which a test can look behind the tool's back."""
    machine: Machine
    port: int

    @property
    def root(self) -> str:
        return f'ssh://root@127.0.0.1:{self.port}'

    def state(self) -> str:
        """All that a run could leave behind. A tmpfs has another size after each boot."""
        return self.machine.do('cut -d " " -f 1 /proc/modules; ls -A /tmp /home; '
                               'sed -E "s/,(size|nr_inodes)=[0-9]+k?//g" /proc/mounts; '
                               'ps | grep -E "[k]erncov|[s]leep" || :')


def ssh_command() -> str:
    return (f'ssh -F /dev/null -i {key()} -o BatchMode=yes -o StrictHostKeyChecking=no '
            '-o UserKnownHostsFile=/dev/null -o LogLevel=ERROR')


def ssh_env(**more: str) -> dict[str, str]:
    return {**os.environ, 'KERNCOV_SSH': ssh_command(), **more}


def await_ssh(box: Box) -> None:
    for _ in range(120):
        if not run(*ssh_command().split(), box.root, 'true', status=None).returncode:
            return
        time.sleep(1)
    raise AssertionError(f'no ssh server:\n{box.machine.console()[-4000:]}')


@contextlib.contextmanager
def serving(image: Path, arch: str = 'x86_64', **files: Path) -> Iterator[Box]:
    """A machine with reserved RAM, which reboots after a panic."""
    # QEMU's arm64 board has one serial port, so that machine has no shell on another.
    script = (HERE / 'guest/sshd.sh').read_text() + (
        'case_obey() { sleep 9999; }\n' if arch == 'arm64' else OBEY.read_text())
    argv: list[Word] = [
        *bare_qemu(arch, image, script, ['obey'],
                   {**server_files(arch), **network_modules(image), **files},
                   f'loglevel=5 kunit.enable=0 {MEMMAP * (arch != "arm64")}'),
        '-netdev', 'user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:0-:22',
        '-device', 'virtio-net-pci,netdev=net,romfile=', '-device', 'virtio-rng-pci']
    machine = Machine(argv) if arch == 'arm64' else boot_machine(argv)
    try:
        machine.monitor('set-action', reboot='reset')
        table = machine.monitor('human-monitor-command', **{'command-line': 'info usernet'})
        box = Box(machine, int(re.findall(r'HOST_FORWARD\] +\d+ +127.0.0.1 +(\d+)', table)[0]))
        await_ssh(box)
        yield box
    finally:
        machine.kill()
