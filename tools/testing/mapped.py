# SPDX-License-Identifier: GPL-2.0
"""A user-space program in a work folder, as if it were a module."""

import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from captures import ROOT, plugin_flags, write_tar
from harness import Word, kerncov, run, scratch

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
#define debug(...) do { if (warnings > 9) (void)(__VA_ARGS__); } while (0)
#define for_each(i, count) for (int i = 0; i < (count); i++)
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
        """Run it, and return its raw profile. Any .gcda files are below that one's folder."""
        raw = scratch() / 'program.profraw'
        run(self.binary, *args, env={'LLVM_PROFILE_FILE': str(raw), 'GCOV_PREFIX': str(raw.parent)})
        return raw

    def capture(self, test: str | None, *args: Word) -> Path:
        """Run it, and return a capture of that one test."""
        return write_build_capture(self.build_id, f'test {test}\n' if test else '',
                                   self.profile(*args))

    def counts(self, *args: Word) -> Path:
        """Likewise, but of no test."""
        return self.capture(None, *args)


def write_build_capture(build_id: str, more: str, raw: Path | None = None) -> Path:
    """A capture of one build, with what Program.profile() has left. more is for its manifest."""
    files = {f'{ROOT}llvm-cov/{path.name}' if path == raw else
             f'{ROOT}gcov/{path.relative_to(raw.parent)}': path.read_bytes()
             for path in raw.parent.rglob('*.*') if path.is_file()} if raw else {}
    manifest = f'format 1\nrelease 6.12.0\nbinary {build_id} program\n{more}' + \
        ''.join(f'member {build_id} {name}\n' for name in files)
    return write_tar(scratch() / 'capture.tar', {
        f'{ROOT}kerncov/capture': b'kerncov capture 1\n', **files,
        f'{ROOT}kerncov/manifest': manifest.encode()})


def mapped_program(files: Mapping[str, str], clang: str, mode: str, *flags: Word) -> Program:
    """Compile the .c files as for that mode. Only main.c is not measured."""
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
        run(f'clang-{clang}', '-w', '-I', kernel / 'include', *MAPPING * (mode != 'gcov'), *flags,
            *['-fcoverage-mcdc'] * (mode == 'mcdc'), '-c', path, '-o', f'{number}.o', cwd=objects)
        if mode != 'gcov':
            run('llvm-objcopy-19', *UNGROUP, objects / f'{number}.o')
    run(f'clang-{clang}', '-w', '-c', source / 'main.c', cwd=objects)
    run(f'clang-{clang}', '--coverage' if mode == 'gcov' else MAPPING[0], '-Wl,--build-id',
        *sorted(objects.glob('*.o')), cwd=objects)

    [build_id] = re.findall(r'Build ID: (\w+)', run('readelf', '-n', objects / 'a.out').stdout)
    build = work / 'builds' / build_id
    shutil.copytree(source, build / 'source')
    shutil.copy(objects / 'a.out', build / 'binary')
    shutil.copytree(objects, f'{build}/gcov{objects}', ignore=shutil.ignore_patterns('*.o*'))
    (build / 'info').write_text(
        f'name program\nfile program.ko\nsource {source}\nmode {mode}\nalias {source}\n'
        f'clang {clang}\nkernel {kernel}\n' +
        ''.join(f'unit {notes.with_suffix(".gcda")}\n' for notes in objects.glob('*.gcno')))
    (work / 'kerncov-work').write_text(f'format 1\nkdir {kernel}\nrelease 6.12.0\n'
                                       f'latest {build_id}\n')
    return Program(source, work, build_id)


def described_program(files: Mapping[str, str], clang: str = '22', mode: str = 'gcov',
                      *flags: Word) -> Program:
    """Likewise with the plugin, as "kerncov build" has it."""
    return mapped_program(files, clang, mode, *plugin_flags(clang), *flags)


def function_of(body: str, before: str = '', clang: str = '22', mode: str = 'mcdc',
                **files: str) -> Program:
    """Each argument, such as 101, is a call of f(). Without before, body starts in line 4."""
    text = f'{HEAD}{before}int f(int a, int b, int c) {{\n{body}\nreturn 0;\n}}\n'
    return described_program({'f.c': text, 'main.c': MAIN, **files}, clang, mode)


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
