# SPDX-License-Identifier: GPL-2.0
"""A seeded random program, which is the same in the kernel and in user space."""

import random
from pathlib import Path

from harness import Word, run, scratch

SEED = 20240229
UNITS = 3
SOURCE = ['-fprofile-instr-generate', '-fcoverage-mapping']
FLAGS = {
    'gcov': ['--coverage'],
    'source': SOURCE,
    'mcdc': [*SOURCE, '-fcoverage-mcdc'],
    'pgo': ['-fprofile-generate', '-mllvm', '-static-func-full-module-prefix=false',
            '-mllvm', '-vp-counters-per-site=24'],
}


def statement(rng: random.Random, depth: int) -> str:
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


def write_program(folder: Path) -> list[str]:
    """Write program(x, rounds), with indirect calls and copies of many sizes. Name its units."""
    rng, units = random.Random(SEED), [f'unit{unit}' for unit in range(UNITS)]
    (folder / 'program.h').write_text(
        ''.join(f'unsigned {unit}(unsigned x, unsigned rounds);\n' for unit in units) +
        'int program(unsigned x, unsigned rounds);\nextern char from[1024], to[1024];\n')
    for unit in units:
        functions = ''.join(f'static unsigned f{i}(unsigned x)\n'
                            f'{{\n{statement(rng, 3)}return x;\n}}\n' for i in range(8))
        calls = ''.join(f'x = f{i}(x + n);\n' for i in range(7))
        (folder / f'{unit}.c').write_text(
            f'#include "program.h"\n{functions}'
            'static unsigned (*volatile table[])(unsigned) = { f0, f1, f2, f3, f4 };\n'
            f'unsigned {unit}(unsigned x, unsigned rounds)\n{{\n'
            f'for (unsigned n = 0; n < (rounds ?: 100); n++) {{\n{calls}x = table[x % 5](x);\n'
            '__builtin_memcpy(to, from, x % 1024 >> x % 7);\n'
            'if (n > 100)\nx = f7(x);\n}\nreturn x;\n}\n')
    (folder / 'top.c').write_text(
        '#include "program.h"\nint program(unsigned x, unsigned rounds)\n{\n' +
        ''.join(f'{unit}(x, rounds);\n' for unit in units) + 'return 0;\n}\n')
    (folder / 'data.c').write_text('#include "program.h"\nchar from[1024], to[1024];\n')
    return ['data', 'top', *units]


def compile_program(source: Path, clang: str, *flags: str) -> Path:
    """Return a folder with "program", which takes the two arguments. main() is not measured."""
    folder = scratch()
    (folder / 'main.c').write_text('#include <stdlib.h>\n#include "program.h"\n'
                                   'int main(int argc, char **argv)\n'
                                   '{ return program(atoi(argv[1]), atoi(argv[2])); }\n')
    units = ['data.c', 'top.c', *(f'unit{unit}.c' for unit in range(UNITS))]
    run(f'clang-{clang}', *flags, '-c', *(source / unit for unit in units), cwd=folder)
    run(f'clang-{clang}', '-I', source, '-c', 'main.c', cwd=folder)
    run(f'clang-{clang}', *flags, '-Wl,--build-id', '-o', 'program', 'main.o',
        *(unit[:-1] + 'o' for unit in units), cwd=folder)
    return folder


def profile_text(clang: str, *inputs: Word) -> list[list[str]]:
    """llvm-profdata's sum of the inputs, by function. A site's values have no fixed order."""
    text = run(f'llvm-profdata-{clang}', 'merge', '--text', '-o', '-', *inputs).stdout
    functions = []
    for block in text.strip().split('\n\n'):
        counts, _, values = block.partition('# Num Value Kinds')
        functions.append([counts, *sorted(values.split('\n'))])
    assert len(functions) > 1
    return sorted(functions)
