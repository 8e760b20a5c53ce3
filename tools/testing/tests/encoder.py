# SPDX-License-Identifier: GPL-2.0
"""Our .gcda files against compiler-rt's, byte for byte."""

import random
import tarfile

from fixtures import DEBUG, STOCK, STOCK_NEW
from harness import HERE, TOP, kerncov, run, scratch, test

SEED = 20240229
UNITS = 3


@test('14', '19', '22')
def random_tables(clang):
    folder = scratch()
    run(f'clang-{clang}', '-O1', '-I', TOP / 'include', '-c', HERE / 'encoder.c',
        TOP / 'kernel/gcov/gcda.c', '-fsanitize=address', cwd=folder)
    run(f'clang-{clang}', '--coverage', '-fsanitize=address', 'encoder.o', 'gcda.o', cwd=folder)
    run('./a.out', str(SEED + int(clang)), '300', cwd=folder)
    for unit in range(300):
        assert (folder / f'{unit}.ours').read_bytes() == (folder / f'{unit}.gcda').read_bytes()


def statement(rng, depth):
    number, kind = rng.randrange(2, 9), rng.randrange(6 if depth else 1)
    if kind == 0:
        return f'x = x * 31 + {number};\n'
    a, b = statement(rng, depth - 1), statement(rng, depth - 1)
    return [
        f'if (x % {number} && (x & 4 || x % 7 > 2)) {{\n{a}}} else {{\n{b}}}\n',
        f'for (int i = 0; i < {number}; i++) {{\n{a}if (x % 11 == 0)\nbreak;\n{b}}}\n',
        f'switch (x % {number}) {{\ncase 0:\n{a}break;\ncase 2:\n{b}break;\n}}\n',
        f'{a}if (x % 13 == {number})\nreturn x;\n{b}',
        f'x = x & {number} ? x / 3 : x + 1;\n{a}',
    ][kind - 1]


def write_program(folder):
    """Units with no header, which are the same program in the kernel and in user space."""
    rng = random.Random(SEED)
    for unit in range(UNITS):
        functions = ''.join(f'static unsigned f{i}(unsigned x)\n'
                            f'{{\n{statement(rng, 3)}return x;\n}}\n' for i in range(8))
        calls = ''.join(f'x = f{i}(x + n);\n' for i in range(7))
        (folder / f'unit{unit}.c').write_text(
            f'{functions}unsigned unit{unit}(unsigned x);\nunsigned unit{unit}(unsigned x)\n{{\n'
            f'for (unsigned n = 0; n < 100; n++) {{\n{calls}if (n > 100)\nx = f7(x);\n}}\n'
            'return x;\n}\n')
    (folder / 'data.c').write_text('extern int only_data;\nint only_data = 1;\n')

    declare = ''.join(f'unsigned unit{unit}(unsigned x);\n' for unit in range(UNITS))
    body = '(void)\n{\n' + ''.join(f'unit{unit}(1);\n' for unit in range(UNITS)) + 'return 0;\n}\n'
    (folder / 'user.c').write_text(f'{declare}int main{body}')
    (folder / 'module.c').write_text(
        f'#include <linux/module.h>\n{declare}static int start{body}module_init(start);\n'
        'MODULE_LICENSE("GPL");\nMODULE_DESCRIPTION("random");\n')
    names = ['data', *(f'unit{unit}' for unit in range(UNITS))]
    (folder / 'Makefile').write_text(
        f'obj-m := made.o\nmade-y := module.o {" ".join(f"{name}.o" for name in names)}\n')
    return names


@test('14', '19', '22')
def r12_module_and_user_space_give_the_same_bytes(clang):
    # Stock kernels have mitigations that clang 14 cannot generate.
    kernel = {'14': DEBUG, '19': STOCK, '22': STOCK_NEW}[clang]
    source, work, user = scratch(), scratch() / 'work', scratch()
    names = write_program(source)

    kerncov('build', '-w', work, '--kdir', kernel.dir(), source, '--', f'CC=clang-{clang}')
    kerncov('run', '-w', work, '--', 'true')

    # The kernel's optimisation level, because that changes the graph.
    level = '-O2' if kernel.config == 'stock' else '-Os'
    run(f'clang-{clang}', level, '--coverage', '-c', *(source / f'{name}.c' for name in names),
        cwd=user)
    run(f'clang-{clang}', '-c', source / 'user.c', cwd=user)
    run(f'clang-{clang}', '--coverage', *user.glob('*.o'), cwd=user)
    run('./a.out', cwd=user)

    with tarfile.open(work / 'capture.tar') as capture:
        for name in names:
            ours = capture.extractfile(f'sys/kernel/debug/gcov{work}/obj{source}/{name}.gcda')
            assert ours.read() == (user / f'{name}.gcda').read_bytes(), name
