# SPDX-License-Identifier: GPL-2.0
"""Builds and runs that several tests look at. Each is made once."""

import os
import re
import shutil
import subprocess
import textwrap
from collections.abc import Sequence
from pathlib import Path

from harness import (AWKWARD, HERE, KERNELS, TOP, Guest, Kernel, bare_qemu, boot,
                     get_kernel, kerncov, once, run, scratch, unpack)

MODULES = HERE / 'modules'
SCRIPT, PROFILES, COLLECT = (HERE / f'guest/{name}.sh'
                             for name in ('runtime', 'profiles', 'collect'))
STOCK, STOCK_NEW, DEBUG = KERNELS['stock-6.1'], KERNELS['stock-6.12'], KERNELS['debug']
STOCK_7_3, BUILTIN = KERNELS['stock-7.3'], KERNELS['builtin']
TESTED = [kernel for kernel in KERNELS.values()
          if not kernel.name.startswith(('whole', 'defconfig'))]
BUILT_IN = [kernel for kernel in TESTED if kernel.runtime == 'builtin']
RELOADING = [kernel for kernel in TESTED if kernel != BUILTIN]
# What a build gets if it names no compiler. Only make test-all has clang 23.
NEWEST_CLANG = '23' if shutil.which('clang-23') else '22'
TINY_MODULE = '#include <linux/module.h>\nstatic int __used one(void) { return 1; }\n' \
              'MODULE_LICENSE("GPL");\n'
MEASURED = ['--only', 'fs/proc/*', '--only', 'kernel/sys.c', '--skip', 'fs/proc/meminfo.c']


def compiler(kernel: Kernel) -> str:
    """Stock 6.1 links with GNU ld, and all others with lld."""
    return f'CC=clang-{kernel.clang}' if kernel == STOCK else f'LLVM=-{kernel.clang}'


def build_id(binary: Path) -> str:
    return run('llvm-readelf-19', '-n', binary).stdout.split('Build ID: ')[1].split()[0]


def build_tree(kernel: Kernel, *options: str) -> Path:
    """All builds of a kernel share its folder, so each work folder keeps its own image."""
    work = scratch() / 'work'
    kerncov('build', '-w', work, kernel.dir(), *options)
    shutil.copy(kernel.image(), work / 'image')
    return work


@once
def tree_work(kernel: Kernel) -> Path:
    """A built-in kernel with a few folders measured."""
    return build_tree(kernel, *MEASURED)


@once
def whole_work() -> Path:
    return build_tree(KERNELS['whole'])


def restore_notes(kernel: Kernel, unit: str) -> None:
    """Put back what the .gcno links of tree_work()'s captures lead to, after another build."""
    [kept] = tree_work(kernel).glob(f'builds/*/gcov/**/{unit}.gcno')
    shutil.copy(kept, kernel.dir() / f'{unit}.gcno')
    # Or the next build might keep the object, and take these for its notes.
    (kernel.dir() / f'{unit}.o').unlink(missing_ok=True)


def image_of(kernel: Kernel) -> Path:
    return tree_work(kernel) / 'image' if kernel.runtime == 'builtin' else kernel.image()


@once
def module_work(kernel: Kernel) -> Path:
    """The test modules, with the KUnit suites in any kerncov.ko whose kernel has KUnit."""
    if kernel.runtime == 'builtin':
        tree_work(kernel)
    work = work_for(kernel)
    kunit = [] if kernel.config == 'stock' else ['CONFIG_KERNCOV_KUNIT_TEST=y']
    kerncov('build', '-w', work, '--kdir', kernel.dir(), MODULES, '--', compiler(kernel), *kunit)
    return work


@once
def raw_work(kernel: Kernel) -> Path:
    """The test modules for MC/DC if the compiler has it. other/ has single ones in other builds."""
    if kernel.runtime == 'builtin':
        tree_work(kernel)
    work = work_for(kernel)
    best = 'source' if kernel.clang == '14' else 'mcdc'
    others = {
        'gcov-two': ['gcov', '--'],
        'pgo-wide': ['pgo', '--'],
        'old-one': [best, '--', 'KCFLAGS=-O1'],
        'continuous-one': ['source', '--continuous', '--'],
    }
    if kernel.config == 'stock':
        others['continuous-decide'] = [best, '--continuous', '--']
        others['linker-decide'] = [best, '--', 'LD=ld.lld-22' if kernel == STOCK else 'LD=ld']
    # With no arcs beside them, what a test reads can only have come by the raw profile.
    build = 'build', '-w', work, '--kdir', kernel.dir(), '--inexact', MODULES, '--mode'
    for name, words in others.items():
        module = name.split('-')[1]
        kerncov(*build, *words, compiler(kernel), f'NAMES={module}')
        (work / 'other').mkdir(exist_ok=True)
        shutil.copy(work / f'modules/{module}.ko', work / f'other/{name}.ko')
        shutil.copy(f'{work}/obj{MODULES}/.{module}.ko.cmd', work / f'other/{name}.cmd')
    kerncov(*build, best, '--', compiler(kernel))
    return work


def raw_files(kernel: Kernel) -> dict[str, Path | str]:
    """What a bare guest needs for the modules of raw_work()."""
    work = raw_work(kernel)
    return {**{f'modules/{module.name}': module
               for module in [*work.glob('modules/*.ko'), *work.glob('other/*.ko')]},
            'objects': f'{work}/obj{MODULES}', 'bin/kerncov': static_tool(kernel.arch)}


@once
def raw_tree(kernel: Kernel, *mode: str) -> Path:
    """A built-in kernel with two files measured in a raw-profile mode."""
    tree_work(kernel)
    work = build_tree(kernel, '--mode', *mode, '--only', 'fs/proc/cmdline.c', '--only',
                      'init/main.c')
    restore_notes(kernel, 'fs/proc/cmdline')
    return work


def copy_of(work: Path, *left_out: str) -> Path:
    copy = scratch() / 'work'
    shutil.copytree(work, copy, symlinks=True, ignore=lambda folder, names:
                    left_out if Path(folder) == work else ())
    return copy


def work_for(kernel: Kernel) -> Path:
    """A work folder with no build."""
    work = scratch() / 'work'
    work.mkdir()
    (work / 'kerncov-work').write_text('format 1\n')
    return work


def files_in(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755 if text.startswith('#!') else 0o644)
    return folder


def build_module(work: Path, source: Path, *options: str, args: Sequence[str] = (),
                 status: int = 0) -> 'subprocess.CompletedProcess[str]':
    return kerncov('build', '-w', work, '--kdir', STOCK.dir(), *options, source, '--', *args,
                   status=status)


def compiled_copy(work: Path, source: Path) -> Path:
    """Where Kbuild compiled a module's folder. The sources are there only during a build."""
    return Path(f'{(work / "compiled-in").read_text().strip()}/obj{source}')


def runtime_folder(work: Path) -> Path:
    """The entry of the cache in which the kerncov.ko of a work folder was compiled."""
    cache = Path(os.environ.get('XDG_CACHE_HOME') or Path.home() / '.cache', 'kerncov/runtimes')
    return next(module.parent for module in cache.glob('*/kerncov.ko')
                if module.read_bytes() == (work / 'modules/kerncov.ko').read_bytes())


def loose_files(work: Path) -> Path:
    """The counts of the last run, each beside its notes, as other programs want them."""
    folder = unpack(work / 'capture.tar') / 'sys/kernel/debug/gcov'
    for link in list(folder.rglob('*.gcno')):
        [notes] = work.glob(f'builds/*/gcov/{link.relative_to(folder)}')
        link.unlink()
        shutil.copy(notes, link)
    return folder


def renamed(module: Path, *pairs: str) -> Path:
    """A copy of a module in which symbols have other names, given as OLD=NEW."""
    copy = scratch() / module.name
    run('llvm-objcopy-19', *(f'--redefine-sym={pair}' for pair in pairs), module, copy)
    return copy


@once
def atomic_work(kernel: Kernel) -> Path:
    """Two modules that need no descriptor."""
    work = work_for(kernel)
    kerncov('build', '-w', work, '--kdir', kernel.dir(), '--atomic', MODULES, '--',
            compiler(kernel), 'NAMES=one failing')
    return work


@once
def linger_work() -> Path:
    work = work_for(STOCK)
    build_module(work, MODULES, args=['NAMES=one die linger'])
    return work


def module_without_descriptor(kernel: Kernel) -> tuple[Path, str]:
    """one.ko as a user's own make would build it, and the folder of its objects."""
    work, folder = module_work(kernel), scratch()
    if kernel.config == 'stock':
        # Plain make cannot build for these headers with clang, so hide the descriptor.
        work = atomic_work(kernel)
        return renamed(work / 'modules/one.ko', '__kerncov_desc=hidden'), f'{work}/obj{MODULES}'

    for name in 'driver.c', 'hit.c', 'hit.h':
        shutil.copy(MODULES / name, folder)
    (folder / 'Makefile').write_text('obj-m := one.o\none-y := driver.o hit.o\n'
                                     'CFLAGS_hit.o := -fprofile-arcs -ftest-coverage\n')
    symbols = work / 'runtime/Module.symvers'
    run('make', '-C', kernel.dir(), f'M={folder}', f'ARCH={kernel.arch}', compiler(kernel),
        f'KBUILD_EXTRA_SYMBOLS={symbols if symbols.exists() else ""}', 'modules')
    return folder / 'one.ko', str(folder)


@once
def static_tool(arch: str) -> Path:
    if arch != 'arm64':
        return TOP / 'build/kerncov-static'
    run('env', '-u', 'MAKEFLAGS', 'make', '-s', '-C', TOP, 'arm64')
    return TOP / 'build/kerncov-static-arm64'


def cases_for(kernel: Kernel, *scripts: Path) -> list[str]:
    def applies(case: str) -> bool:
        # Under KASAN these take minutes, which "make test" does not have.
        if case.startswith(('each_allocation_', 'loads_reads_', 'reloads_')) and kernel == BUILTIN:
            return False
        if case.startswith(('each_allocation_', 'nothing_leaks')):
            return 'debug' in kernel.config
        if case.startswith(('collect_', 'stripped_', 'other_linker')):
            return kernel.config == 'stock'
        return not case.startswith('vmlinux_' if kernel.runtime == 'loadable' else 'persistence_')
    return [case for script in scripts
            for case in re.findall(r'^case_(\w+)', script.read_text(), re.M) if applies(case)]


@once
def runtime_guest(kernel: Kernel, *cases: str) -> Guest:
    """One boot for these cases of guest/runtime.sh, or for all."""
    work = module_work(kernel)
    plain, plain_objects = module_without_descriptor(kernel)
    no_constructors = '__kerncov_desc=hidden', '__llvm_gcov_init=gone'
    # Header, one function with one counter, summary and end, in words.
    hit_words = 3 + 7 + 2 + 5 + 2
    files: dict[str, Path | str] = {
        **{f'modules/{module.name}': module for module in work.glob('modules/*.ko')},
        'modules/plain.ko': plain, 'plain-objects': plain_objects, 'plain-id': build_id(plain),
        'objects': f'{work}/obj{MODULES}', 'hit-size': str(4 * hit_words),
        'bin/kerncov': static_tool(kernel.arch), 'awkward': AWKWARD,
        # It no longer depends on kerncov.ko.
        'modules/unmeasured.ko': renamed(work / 'modules/die.ko',
                                         'kerncov_desc_v2=param_ops_charp'),
    }
    if kernel.config == 'stock':
        for name, module in [('stripped', plain), ('stripped-per-cpu', work / 'modules/one.ko'),
                             ('stripped-failing', atomic_work(kernel) / 'modules/failing.ko')]:
            files[f'modules/{name}.ko'] = renamed(module, *no_constructors)
    return boot(bare_qemu(kernel.arch, image_of(kernel), SCRIPT,
                          cases or cases_for(kernel, SCRIPT), files))


@once
def profiles_guest(kernel: Kernel, *cases: str) -> Guest:
    """Likewise for guest/profiles.sh and guest/collect.sh."""
    files = raw_files(kernel)
    return boot(bare_qemu(kernel.arch, image_of(kernel),
                          ''.join(script.read_text() for script in (PROFILES, COLLECT)),
                          cases or cases_for(kernel, PROFILES, COLLECT), files, 'kunit.enable=0'))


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


def writeboost() -> Path:
    return next(get_kernel('package', 'dm-writeboost-dkms').glob('usr/src/dm-writeboost-*'))


def exercise_writeboost(work: Path) -> None:
    """Write 256 blocks through the driver, and read them back."""
    kerncov('run', '-w', work, '--', 'sh', '-ec', '''
        modprobe brd rd_nr=2 rd_size=32768
        dmsetup create --noudevsync wb --table '0 65536 writeboost /dev/ram0 /dev/ram1'
        dmsetup mknodes
        head -c 1M /dev/urandom >/tmp/data
        dd if=/tmp/data of=/dev/mapper/wb bs=4k oflag=direct
        dd if=/dev/mapper/wb bs=4k count=256 iflag=direct | cmp - /tmp/data
        dmsetup remove --noudevsync wb''')


def stand_in(script: str) -> tuple[dict[str, str], Path]:
    """An environment whose QEMU is this script, and the folder that the script has as $dir."""
    folder = scratch()
    (folder / 'qemu-system-x86_64').write_text(f'#!/bin/sh\ndir={folder}\n{script}\n')
    (folder / 'qemu-system-x86_64').chmod(0o755)
    return {**os.environ, 'PATH': f'{folder}:{os.environ["PATH"]}', 'TMPDIR': str(folder)}, folder


def line_of(path: Path, text: str) -> int:
    """The number of the only line that holds text."""
    [number] = [n for n, line in enumerate(path.read_text().splitlines(True), 1) if text in line]
    return number


def stated_counts(attempts: int) -> dict[int, int]:
    """The lines of failing.c whose comments give their counts."""
    stated = {number: attempts * int(found[1])
              for number, line in enumerate((MODULES / 'failing.c').read_text().split('\n'), 1)
              if (found := re.search(r'runs (\d+)', line))}
    assert len(stated) == 11 and attempts
    return stated


def kunit_cases() -> set[str]:
    names = {name for path in TOP.glob('kernel/**/*_test.c')
             for name in re.findall(r'KUNIT_CASE\((\w+)', path.read_text())}
    assert names
    return names


def gather_script() -> Path:
    """The script for a test machine, from the kernel's manual."""
    manual = (get_kernel('source', '6.12') / 'Documentation/dev-tools/gcov.rst').read_text()
    path = scratch() / 'gather_on_test.sh'
    path.write_text(textwrap.dedent(manual.split('Appendix B')[-1].split('code-block:: sh\n\n')[1]))
    return path
