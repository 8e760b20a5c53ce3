# SPDX-License-Identifier: GPL-2.0
"""What "kerncov run -- true" costs beyond the boot of its kernel."""

import re
from pathlib import Path

from benchmarks.common import judge, typical
from fixtures import STOCK, copy_of, sample
from harness import get_kernel, kerncov, run, scratch


def main() -> None:
    work, root = copy_of(sample()[1]), scratch()
    run('install', '-D', get_kernel('package', 'busybox-static') / 'bin/busybox', root / 'bin/true')
    run('sh', '-c', 'find bin | cpio -o -H newc >initramfs', cwd=root)
    has_kvm = re.search(' (vmx|svm) ', Path('/proc/cpuinfo').read_text())
    accel = 'accel=kvm:tcg' if has_kvm else 'accel=tcg'

    # The kernel panics when its init ends, and QEMU then exits.
    def bare() -> None:
        console = run('qemu-system-x86_64', '-machine', accel, '-nodefaults', '-display', 'none',
                      '-no-reboot', '-m', '1G', '-smp', '2,sockets=2', '-serial', 'stdio',
                      '-kernel', STOCK.image(), '-initrd', root / 'initramfs', '-append',
                      'console=ttyS0 loglevel=5 panic=-1 no_timer_check rdinit=/bin/true').stdout
        assert 'Attempted to kill init! exitcode=0x00000000' in console

    ours, floor = typical(lambda: kerncov('run', '-w', work, '--', 'true', cwd=sample()[0]), bare)
    judge(f'"run -- true" takes {ours:.2f} s, and a bare boot {floor:.2f} s. That is '
          f'{ours / floor:.2f} times as long (target 1.2).', ours <= 1.2 * floor)
