# SPDX-License-Identifier: GPL-2.0
"""A user-space program with a coverage mapping, in a work folder as if it were a module."""

import io
import re
import shutil
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness import Word, run, scratch

MAPPING = ['-fprofile-instr-generate', '-fcoverage-mapping']
# Small things that are shaped as the kernel's are.
KERNEL_HEADERS = {
    'kconfig.h': '#define IS_ENABLED(option) option\n#define CONFIG_SMP 1\n#define CONFIG_KASAN 0\n',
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
        member, path = 'llvm-cov/program.profraw', scratch() / 'capture.tar'
        manifest = (f'format 1\nrelease 6.12.0\nbinary {self.build_id} program\n'
                    f'member {self.build_id} sys/kernel/debug/{member}\ntest {test}\n')
        files = {'kerncov/capture': b'kerncov capture 1\n', member: self.profile(*args).read_bytes(),
                 'kerncov/manifest': manifest.encode()}
        with tarfile.open(path, 'w') as tar:
            for name, data in files.items():
                info = tarfile.TarInfo(f'sys/kernel/debug/{name}')
                info.size = len(data)
                tar.addfile(info, io.BytesIO(data))
        return path


def mapped_program(files: Mapping[str, str], clang: str, mode: str, *flags: Word) -> Program:
    """Compile the .c files. Only main.c is not measured."""
    source, work, kernel = scratch(), scratch(), scratch()
    (kernel / 'include/linux').mkdir(parents=True)
    for name, text in KERNEL_HEADERS.items():
        (kernel / 'include/linux' / name).write_text(text)
    for name, text in files.items():
        (source / name).write_text(text)
    measured = [source / name for name in files if name.endswith('.c') and name != 'main.c']
    objects = scratch()
    run(f'clang-{clang}', '-w', '-I', kernel / 'include', *MAPPING, *flags,
        *(['-fcoverage-mcdc'] if mode == 'mcdc' else []), '-c', *measured, cwd=objects)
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
