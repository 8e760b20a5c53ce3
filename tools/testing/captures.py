# SPDX-License-Identifier: GPL-2.0
"""Captures of programs that run in user space, where compiler-rt writes the counts."""

import io
import tarfile
from collections.abc import Mapping
from pathlib import Path

from harness import TOP, Word, kerncov, once, read_lcov, run, scratch

ROOT = 'sys/kernel/debug/'


def write_tar(path: Path, files: Mapping[str, bytes]) -> Path:
    with tarfile.open(path, 'w', format=tarfile.GNU_FORMAT) as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return path


def write_capture(path: Path, files: Mapping[Path, bytes], test: str | None = None,
                  facts: str = '') -> Path:
    """A capture with these .gcda and .gcno files, by their paths on the build machine."""
    manifest = f'format 1\n{facts}runs 1\n' + (f'test {test}\n' if test else '')
    return write_tar(path, {f'{ROOT}kerncov/capture': b'kerncov capture 1\n',
                            **{f'{ROOT}gcov{name}': data for name, data in files.items()},
                            f'{ROOT}kerncov/manifest': manifest.encode()})


@once
def plugin_flags(clang: str) -> list[str]:
    plugin = run('sh', TOP / 'scripts/build-plugin.sh', f'clang-{clang}').stdout.strip()
    return ['--coverage', f'-fplugin={plugin}', f'-fpass-plugin={plugin}']


def build_program(sources: Mapping[str, str], clang: str = '19', *flags: str) -> Path:
    """Compile the .c files among sources with clang's own counters. Return their folder."""
    folder = scratch()
    for name, text in sources.items():
        (folder / name).write_text(text)
    units = [name for name in sources if name.endswith('.c')]
    # With optimisation, clang adds clean-up code for the ends of variables' lives.
    run(f'clang-{clang}', '-O1', '--coverage', *flags, '-c', *units, cwd=folder)
    run(f'clang-{clang}', '--coverage', *(name[:-1] + 'o' for name in units), cwd=folder)
    return folder


def capture_program(folder: Path, *arguments: Word, test: str | None = None) -> Path:
    """Run what build_program() made, once."""
    out = scratch()
    run(folder / 'a.out', *arguments, env={'GCOV_PREFIX': str(out)})
    return write_capture(out / 'capture.tar', {folder / path.name: path.read_bytes()
                                               for path in out.rglob('*.gcda')}, test)


@once
def counter_program() -> Path:
    """It calls counted() as often as its argument says."""
    return build_program({'counter.c': '''int atoi(const char *);
        void counted(void) {}
        int main(int argc, char **argv) { for (int n = atoi(argv[1]); n; n--) counted(); }'''})


@once
def counted(times: int) -> bytes:
    """A capture in which counted() ran so often."""
    return capture_program(counter_program(), str(times)).read_bytes()


def folder_of(files: Mapping[str, bytes]) -> Path:
    folder = scratch()
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def calls_in(*inputs: Word, status: int = 0) -> tuple[int, str]:
    """How often counted() ran, and the messages."""
    done = kerncov('report', '--lcov', '-', *inputs, status=status)
    source = read_lcov(done.stdout)[f'{counter_program()}/counter.c']
    return source.functions['counted'], done.stderr
