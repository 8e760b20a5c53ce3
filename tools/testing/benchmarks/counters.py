# SPDX-License-Identifier: GPL-2.0
"""What counting costs in wall time on real cores, with the plugin in user space."""

import shutil
from pathlib import Path
from statistics import median

from benchmarks.common import judge
from captures import plugin_flags
from fixtures import files_in
from harness import HERE, TOP, get_kernel, run, scratch

TARGET, GOAL, AGAINST_CLANG = 1.3, 1.15, 1.5
ROUNDS = 7
# What the kernel's zlib needs of its other headers.
HEADERS = {
    'linux/module.h': '', 'linux/string.h': '#include <string.h>\n',
    'linux/kernel.h': '#define BUG_ON(c) do { if (c) __builtin_trap(); } while (0)\n'
                      '#define max(a, b) ((a) > (b) ? (a) : (b))\ntypedef unsigned int u32;\n',
    'linux/bitrev.h': 'unsigned int bitrev32(unsigned int x);\n',
    'rest.c': 'unsigned int bitrev32(unsigned int x) { return __builtin_bitreverse32(x); }\n' +
              ''.join(f'void {name}(void) {{}}\n' for name in (
                  'llvm_gcda_start_file', 'llvm_gcda_emit_function', 'llvm_gcda_summary_info',
                  '__gcov_init', '__gcov_exit', '__gcov_merge_add')),
}


def program(compiler: str, *flags: str) -> Path:
    """The flags are the kernel's, as far as they shape the code."""
    linux, folder = get_kernel('source', '6.12'), files_in(scratch(), HEADERS)
    for name in 'zlib.h', 'zutil.h', 'zconf.h':
        shutil.copy(linux / 'include/linux' / name, folder / 'linux')
    run(compiler, '-O2', '-fno-pie', '-mno-sse', '-mno-red-zone', '-fno-strict-aliasing',
        '-fno-strict-overflow', '-w', '-I.', *flags, '-c', linux / 'lib/zlib_deflate/deflate.c',
        linux / 'lib/zlib_deflate/deftree.c', cwd=folder)
    run('clang-22', '-O2', '-no-pie', '-I.', '-I', TOP / 'include', '-pthread', '-o', 'program',
        HERE / 'modules/user/deflate-threads.c', 'rest.c', 'deflate.o', 'deftree.o', cwd=folder)
    return folder / 'program'


def main() -> None:
    plugin = plugin_flags('22')
    programs = {
        'clang': program('clang-22'),
        'kerncov': program('clang-22', *plugin, '-mllvm', '-kerncov-counters=per-cpu'),
        'kerncov --atomic': program('clang-22', *plugin),
        "clang's own": program('clang-22', '--coverage'),
        'GCC': program('gcc'),
        'GCC --coverage': program('gcc', '--coverage', '-fno-tree-loop-im'),
    }
    runs = [(name, threads) for name in programs for threads in (1, 2)]
    rounds = [[[int(word) for word in run(programs[name], str(threads)).stdout.split()]
               for name, threads in runs] for _ in range(ROUNDS)]
    times = {key: median(row[i][0] for row in rounds) for i, key in enumerate(runs)}
    sums = {key: {row[i][1] for row in rounds} for i, key in enumerate(runs)}

    [one], [two] = sums['kerncov --atomic', 1], sums['kerncov --atomic', 2]
    assert (sums['kerncov', 1], sums['kerncov', 2]) == ({one}, {two}) and two > one
    ratios = {(name, threads): times[name, threads] /
              times['GCC' if 'GCC' in name else 'clang', threads] for name, threads in runs}
    print(f'{"":20}{"1 thread":>10}{"2 threads":>10}')
    for name in programs:
        print(f'{name:20}{ratios[name, 1]:10.2f}{ratios[name, 2]:10.2f}')
    worst = max(ratios['kerncov', 1], ratios['kerncov', 2])
    judge(f'zlib takes at most {worst:.2f} times as long (target {TARGET}, goal {GOAL}).',
          worst <= TARGET)
    faster = times["clang's own", 2] / times['kerncov', 2]
    judge(f"On two threads that is {faster:.2f} times as fast as with clang's own counters "
          f'(target {AGAINST_CLANG}).', faster >= AGAINST_CLANG)
