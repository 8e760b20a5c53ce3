# SPDX-License-Identifier: GPL-2.0
"""What "kerncov build" takes after a one-line edit, beside plain make with the kernel's own GCC."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from benchmarks.common import judge, typical
from dkms_survey import source_of
from fixtures import STOCK, STOCK_NEW
from harness import Kernel, Word, get_kernel, kerncov, run, scratch


def compare(name: str, kernel: Kernel, source: Path, edited: str) -> None:
    def rebuild(build: Callable[[Path], str]) -> Callable[[], None]:
        folder = Path(shutil.copytree(source, scratch() / 'driver'))

        def edit_and_build() -> None:
            with (folder / edited).open('a') as file:
                file.write('/* one more line */\n')
            assert f'/{edited[:-1]}o\n' in build(folder)
        edit_and_build()
        return edit_and_build

    work = scratch() / 'work'
    # Neither has BTF, which needs the kernel's vmlinux.
    make: list[Word] = ['make', f'-j{len(os.sched_getaffinity(0))}', '-C', kernel.dir(),
                        'CONFIG_DEBUG_INFO_BTF_MODULES=', 'modules']
    ours, plain = typical(
        rebuild(lambda folder: kerncov('build', '-w', work, '--kdir', kernel.dir(), folder).stderr),
        rebuild(lambda folder: run(*make, f'M={folder}',
                                   env={**os.environ, 'PWD': str(folder)}).stdout))
    judge(f'After a one-line edit of {name}, build takes {ours:.2f} s, which is '
          f'{ours / plain:.2f} times what plain make takes (target 1.3).', ours <= 1.3 * plain)


def main() -> None:
    compare('fs/minix', STOCK_NEW, get_kernel('source', '6.12') / 'fs/minix', 'namei.c')
    compare('gost-crypto, which has a dkms.conf and six modules', STOCK,
            source_of('gost-crypto-dkms'), 'magma_generic.c')
