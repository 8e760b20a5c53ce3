# SPDX-License-Identifier: GPL-2.0
"""A user-space program with a coverage mapping, in a work folder as if it were a module."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from captures import ROOT, write_tar
from harness import TOP, Word, kerncov, once, run, scratch

MAPPING = ['-fprofile-instr-generate', '-fcoverage-mapping']
# As in scripts/Makefile.profraw, each object keeps its own records.
UNGROUP = ['--remove-section=.group', '--wildcard', '--localize-symbol=__prof*',
           '--localize-symbol=__covrec_*', '--weaken-symbol=__llvm_profile_*']
# Small things that are shaped as the kernel's are.
KERNEL_HEADERS = {
    'kconfig.h': '#define IS_ENABLED(option) option\n'
                 '#define CONFIG_SMP 1\n#define CONFIG_KASAN 0\n',
    'bug.h': '''#include <linux/kconfig.h>
extern int warnings;
#define noinline __attribute__((noinline))
#define noinstr __attribute__((no_profile_instrument_function))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define WARN_ON_ONCE(c) ({ int bad = !!(c); if (unlikely(bad)) warnings++; unlikely(bad); })
#define in_range(x, low, high) ((x) >= (low) && (x) <= (high))
#define wait_for(c) do { if (c) break; while (!(c)) ; } while (0)
static inline int is_digit(int c) { return c >= '0' && c <= '9'; }
''',
}
HEAD = '#include <linux/bug.h>\nint warnings, sink;\n'
MAIN = '''int f(int, int, int);
int main(int argc, char **argv)
{
    while (*++argv)
        f(argv[0][0] - '0', argv[0][1] - '0', argv[0][2] - '0');
}
'''


@dataclass
class Program:
    source: Path
    work: Path
    build_id: str

    @property
    def binary(self) -> Path:
        return self.work / 'builds' / self.build_id / 'binary'

    def profile(self, *args: Word) -> Path:
        """Run it, and return its raw profile."""
        raw = scratch() / 'program.profraw'
        run(self.binary, *args, env={'LLVM_PROFILE_FILE': str(raw)})
        return raw

    def capture(self, test: str, *args: Word) -> Path:
        """Run it, and return a capture of that one test."""
        return write_build_capture(self.build_id, f'test {test}\n', self.profile(*args))


def write_build_capture(build_id: str, more: str, raw: Path | None = None) -> Path:
    """A capture of one build. more is for its manifest."""
    member = f'{ROOT}llvm-cov/program.profraw'
    manifest = f'format 1\nrelease 6.12.0\nbinary {build_id} program\n{more}' + \
        (f'member {build_id} {member}\n' if raw else '')
    return write_tar(scratch() / 'capture.tar', {
        f'{ROOT}kerncov/capture': b'kerncov capture 1\n',
        **({member: raw.read_bytes()} if raw else {}),
        f'{ROOT}kerncov/manifest': manifest.encode()})


def mapped_program(files: Mapping[str, str], clang: str, mode: str, *flags: Word) -> Program:
    """Compile the .c files. Only main.c is not measured."""
    source, work, kernel = scratch(), scratch(), scratch()
    (kernel / 'include/linux').mkdir(parents=True)
    for name, text in KERNEL_HEADERS.items():
        (kernel / 'include/linux' / name).write_text(text)
    for name, text in files.items():
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text(text)
    measured = [source / name for name in files if name.endswith('.c') and name != 'main.c']
    objects = scratch()
    for number, path in enumerate(measured):
        run(f'clang-{clang}', '-w', '-I', kernel / 'include', *MAPPING, *flags, '-c', path,
            *(['-fcoverage-mcdc'] if mode == 'mcdc' else []), '-o', f'{number}.o', cwd=objects)
        run('llvm-objcopy-19', *UNGROUP, objects / f'{number}.o')
    run(f'clang-{clang}', '-w', '-c', source / 'main.c', cwd=objects)
    run(f'clang-{clang}', MAPPING[0], '-Wl,--build-id', *sorted(objects.glob('*.o')), cwd=objects)

    [build_id] = re.findall(r'Build ID: (\w+)', run('readelf', '-n', objects / 'a.out').stdout)
    build = work / 'builds' / build_id
    shutil.copytree(source, build / 'source')
    shutil.copy(objects / 'a.out', build / 'binary')
    (build / 'info').write_text(f'name program\nfile program.ko\nsource {source}\nmode {mode}\n'
                                f'alias {source}\nclang {clang}\nkernel {kernel}\n')
    (work / 'kerncov-work').write_text(f'format 1\nkdir {kernel}\nrelease 6.12.0\n'
                                       f'latest {build_id}\n')
    return Program(source, work, build_id)


@once
def plugin(clang: str) -> str:
    """The flag that loads the plugin for decisions."""
    built = run('sh', TOP / 'scripts/build-plugin.sh', TOP / 'scripts/decisions', f'clang-{clang}')
    return f'-fplugin={built.stdout.strip()}'


def function_of(body: str, before: str = '', clang: str = '22', **files: str) -> Program:
    """Each argument, such as 101, is a call of f(). Without before, body starts in line 4."""
    text = f'{HEAD}{before}int f(int a, int b, int c) {{\n{body}\nreturn 0;\n}}\n'
    return mapped_program({'f.c': text, 'main.c': MAIN, **files}, clang, 'mcdc', plugin(clang))


def table_row(table: str, name: str) -> list[tuple[int, int]]:
    [row] = re.findall(rf'^{re.escape(name)} .*', table, re.M)
    return [(int(hit), int(of)) for hit, of in re.findall(r'(\d+)/(\d+)', row)]


def assert_table_agrees_with_lcov(work: Path, *inputs: Path) -> None:
    lcov = scratch() / 'lcov'
    table = kerncov('report', '-w', work, '--lcov', lcov, *inputs).stdout
    done = run('lcov', '--summary', lcov, '--rc', 'lcov_branch_coverage=1')
    assert [(int(hit), int(of)) for hit, of in
            re.findall(r'\((\d+) of (\d+)', done.stdout + done.stderr)] == \
        table_row(table, 'Total')[:3]
