# SPDX-License-Identifier: GPL-2.0
"""Builds and runs that several tests look at. Each is made once."""

import re
import shutil
import textwrap
from pathlib import Path

from harness import (AWKWARD, HERE, KERNELS, TOP, Guest, Kernel, bare_qemu, boot, get_kernel,
                     kerncov, once, run, scratch)

MODULES = HERE / 'modules'
SCRIPT = HERE / 'guest/runtime.sh'
STOCK, STOCK_NEW, DEBUG = KERNELS['stock-6.1'], KERNELS['stock-6.12'], KERNELS['debug']
TESTED = [kernel for kernel in KERNELS.values() if kernel.name != 'whole']
BUILT_IN = [kernel for kernel in TESTED if kernel.runtime == 'builtin']
MEASURED = ['--only', 'fs/proc/*', '--only', 'kernel/sys.c', '--skip', 'fs/proc/meminfo.c']


def compiler(kernel: Kernel) -> str:
    """Stock 6.1 links with GNU ld, and all others with lld."""
    return f'CC=clang-{kernel.clang}' if kernel is STOCK else f'LLVM=-{kernel.clang}'


def build_id(binary: Path) -> str:
    return run('llvm-readelf-19', '-n', binary).stdout.split('Build ID: ')[1].split()[0]


@once
def tree_work(kernel: Kernel) -> Path:
    """A built-in kernel with a few folders measured."""
    work = scratch() / 'work'
    kerncov('build', '-w', work, '--atomic', *MEASURED, kernel.dir())
    return work


@once
def module_work(kernel: Kernel) -> Path:
    """The test modules, with the KUnit suites in any kerncov.ko whose kernel has KUnit."""
    if kernel.runtime == 'builtin':
        tree_work(kernel)
    work = scratch() / 'work'
    kunit = [] if kernel.config == 'stock' else ['CONFIG_KERNCOV_KUNIT_TEST=y']
    kerncov('build', '-w', work, '--kdir', kernel.dir(), '--atomic', MODULES, '--',
            compiler(kernel), *kunit)
    return work


def module_without_descriptor(kernel: Kernel) -> tuple[Path, str]:
    """one.ko as a user's own make would build it, and the folder of its objects."""
    work, folder = module_work(kernel), scratch()
    if kernel.config == 'stock':
        # Plain make cannot build for these headers with clang, so hide the descriptor.
        run('llvm-objcopy-19', '--redefine-sym', '__kerncov_desc=hidden', work / 'modules/one.ko',
            folder / 'one.ko')
        return folder / 'one.ko', f'{work}/obj{MODULES}'

    for name in 'driver.c', 'hit.c', 'hit.h':
        shutil.copy(MODULES / name, folder)
    (folder / 'Makefile').write_text('obj-m := one.o\none-y := driver.o hit.o\n'
                                     'CFLAGS_hit.o := -fprofile-arcs -ftest-coverage\n')
    symbols = work / 'runtime/Module.symvers'
    run('make', '-C', kernel.dir(), f'M={folder}', f'ARCH={kernel.arch}', compiler(kernel),
        f'KBUILD_EXTRA_SYMBOLS={symbols if symbols.exists() else ""}', 'modules')
    return folder / 'one.ko', str(folder)


def cases_for(kernel: Kernel) -> list[str]:
    def applies(case: str) -> bool:
        if case.startswith(('r4_', 'nothing_leaks')):
            return kernel is DEBUG
        if case.startswith(('collect_', 'stripped_')):
            return kernel.config == 'stock'
        return not case.startswith('vmlinux_' if kernel.runtime == 'loadable' else 'persistence_')
    return list(filter(applies, re.findall(r'^case_(\w+)', SCRIPT.read_text(), re.M)))


@once
def runtime_guest(kernel: Kernel) -> Guest:
    """One boot for all cases of guest/runtime.sh."""
    work = module_work(kernel)
    plain, plain_objects = module_without_descriptor(kernel)
    stripped = scratch() / 'stripped.ko'
    run('llvm-objcopy-19', '--redefine-sym', '__llvm_gcov_init=gone', plain, stripped)
    # Header, one function with one counter, summary and end, in words.
    hit_words = 3 + 7 + 2 + (4 if kernel.clang == '22' else 5) + 2
    files: dict[str, Path | str] = {
        **{f'modules/{module.name}': module for module in work.glob('modules/*.ko')},
        'modules/plain.ko': plain, 'plain-objects': plain_objects, 'plain-id': build_id(plain),
        'objects': f'{work}/obj{MODULES}', 'hit-size': str(4 * hit_words),
        'bin/kerncov': TOP / 'build/kerncov-static', 'awkward': AWKWARD,
        'modules/stripped.ko': stripped,
    }
    return boot(bare_qemu(kernel.arch, kernel.image(), SCRIPT, cases_for(kernel), files))


@once
def installed() -> Path:
    """The tool, installed from a checkout that is then deleted."""
    checkout, dest = scratch() / 'checkout', scratch()
    shutil.copytree(TOP, checkout, ignore=shutil.ignore_patterns('.git', 'demo', 'kerncov-out'))
    run('make', '-C', checkout, 'install', 'PREFIX=/opt/kc', f'DESTDIR={dest}')
    shutil.rmtree(checkout)
    return dest / 'opt/kc/bin/kerncov'


@once
def sample() -> tuple[Path, Path]:
    """A copy of samples/ and its work folder, after the installed tool has built and run it."""
    source = scratch() / 'driver'
    shutil.copytree(TOP / 'samples', source, ignore=shutil.ignore_patterns('kerncov-out'))
    run(installed(), 'build', '--kdir', STOCK.dir(), '.', cwd=source)
    run(installed(), 'run', '--', './test.sh', cwd=source)
    return source, source / 'kerncov-out'


def line_of(path: Path, text: str) -> int:
    """The number of the only line that holds text."""
    [number] = [n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line]
    return number


def kunit_cases() -> set[str]:
    names = {name for path in TOP.glob('kernel/*/*_test.c')
             for name in re.findall(r'KUNIT_CASE\((\w+)', path.read_text())}
    assert names
    return names


def gather_script() -> Path:
    """The script for a test machine, from the kernel's manual."""
    manual = (get_kernel('source', '6.12') / 'Documentation/dev-tools/gcov.rst').read_text()
    path = scratch() / 'gather_on_test.sh'
    path.write_text(textwrap.dedent(manual.split('Appendix B')[-1].split('code-block:: sh\n\n')[1]))
    return path
