# SPDX-License-Identifier: GPL-2.0
"""What each mode costs in instructions, size and compile time, with GCC's --coverage beside it."""

import re
import resource
import shutil
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import ICOUNT, judge
from fixtures import MODULES, STOCK_NEW, compiled_copy, compiler
from harness import HERE, bare_qemu, boot, get_kernel, kerncov, run, scratch

MODES = ['gcov', 'gcov --inexact', 'gcov --atomic', 'gcov --continuous', 'gcov --faults',
         'source', 'source --inexact', 'mcdc', 'mcdc --inexact', 'pgo']
ZLIB, SORT = ['deflate', 'deftree'], ['sort', 'compare']
INSTRUCTION_TARGET, SIZE_TARGET = 1.45, 2.2

COMPARE = '''#include <linux/types.h>
int workload_compare(const void *a, const void *b);
int workload_compare(const void *a, const void *b)
{
    if (*(const u32 *)a < *(const u32 *)b)
        return -1;
    return *(const u32 *)a > *(const u32 *)b;
}
'''
# GCC's code refers to these, and a stock kernel never calls them.
GCC_RUNTIME = ''.join(f'void __gcov_{name}(void); void __gcov_{name}(void) {{}}\n'
                      for name in ('init', 'exit', 'merge_add'))


@dataclass
class Variant:
    module: Path
    size: int
    compile_seconds: float


def sources() -> Path:
    """The kernel's deflate, and its sort(), which makes a call for each comparison."""
    folder, lib = scratch(), get_kernel('source', '6.12') / 'lib'
    for name in 'deflate.c', 'deftree.c', 'defutil.h':
        shutil.copy(lib / 'zlib_deflate' / name, folder)
    shutil.copy(MODULES / 'workload.c', folder / 'main.c')
    (folder / 'sort.c').write_text(re.sub('EXPORT_SYMBOL.*', '', (lib / 'sort.c').read_text()))
    (folder / 'compare.c').write_text(COMPARE)
    (folder / 'runtime.c').write_text(GCC_RUNTIME)
    (folder / 'Makefile').write_text(
        f'obj-m := workload.o\nmeasured := {" ".join(name + ".o" for name in ZLIB + SORT)}\n'
        'workload-y := main.o runtime.o $(measured)\n'
        '$(foreach object,$(measured),$(eval CFLAGS_$(object) := $(COVERAGE)))\n')
    return folder


def compile_seconds(objects: Path) -> float:
    """The processor's time for compiling zlib again as Kbuild did, at best of three."""
    commands = [(objects / f'.{name}.o.cmd').read_text().split(' := ')[1].splitlines()[0]
                .split(' ; ')[0] for name in ZLIB]
    times = []
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        run('sh', '-ec', '\n'.join(commands), cwd=STOCK_NEW.dir())
        times.append(resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before)
    return min(times)


def variant(objects: Path) -> Variant:
    sizes = run('llvm-size-19', '--totals', *(objects / f'{name}.o' for name in ZLIB)).stdout
    return Variant(Path(shutil.copy(objects / 'workload.ko', scratch())),
                   int(sizes.splitlines()[-1].split()[3]), compile_seconds(objects))


def with_clang(work: Path, source: Path, *options: str) -> Variant:
    kerncov('build', '-w', work, '--kdir', STOCK_NEW.dir(), *options, source, '--',
            compiler(STOCK_NEW))
    return variant(shutil.copytree(source, compiled_copy(work, source), dirs_exist_ok=True))


def with_gcc(flags: str) -> Variant:
    source = sources()
    run('make', '-C', STOCK_NEW.dir(), f'M={source}', f'COVERAGE={flags}',
        'CONFIG_DEBUG_INFO_BTF_MODULES=', 'modules')
    return variant(source)


def main() -> None:
    source, work = sources(), scratch() / 'work'
    variants = {
        # A build must measure something, so the plain one has a file that does not run.
        'clang': with_clang(work, source, '--only', 'runtime.c'),
        **{mode: with_clang(work, source, '--skip', 'main.c', '--mode', *mode.split())
           for mode in MODES},
        'GCC': with_gcc(''),
        # The second flag is the kernel's.
        'GCC --coverage': with_gcc('--coverage -fno-tree-loop-im'),
    }
    files: dict[str, Path | str] = {f'modules/mode-{number}.ko': one.module
                                    for number, one in enumerate(variants.values())}
    files['modules/kerncov.ko'] = work / 'modules/kerncov.ko'
    guest = boot([*bare_qemu('x86_64', STOCK_NEW.image(), HERE / 'guest/bench.sh', ['modes'], files,
                             cpus=1), *ICOUNT])
    guest.check('modes')

    costs = {name: [*map(int, (guest.out / f'mode-{number}').read_text().split(',')), one.size,
                    one.compile_seconds] for number, (name, one) in enumerate(variants.items())}
    for name in 'clang', 'GCC':
        zlib, sort, size, seconds = costs[name]
        print(f'{name}, not measured: zlib {zlib / 1e6:.1f} M instructions,',
              f'sort {sort / 1e6:.1f} M; zlib has {size} bytes, and compiles in {seconds:.2f} s.')
    ratios = {name: [cost / plain for cost, plain in
                     zip(costs[name], costs['clang' if name in MODES else 'GCC'])]
              for name in [*MODES, 'GCC --coverage']}
    print(f'{"":20}{"zlib":>8}{"sort":>8}{"size":>8}{"compile":>8}')
    for name, row in ratios.items():
        print(f'{name:20}{"".join(f"{ratio:8.2f}" for ratio in row)}')
    zlib, _, size, _ = ratios['gcov']
    judge(f'Exact zlib takes {zlib:.2f} times the instructions (target {INSTRUCTION_TARGET}).',
          zlib <= INSTRUCTION_TARGET)
    more = 100 * (ratios['gcov --faults'][0] / zlib - 1)
    judge(f'With switches that are off, it takes {more:.2f}% more (target 2).', more < 2)
    judge(f'It has {size:.2f} times the size (target {SIZE_TARGET}).', size <= SIZE_TARGET)
