# SPDX-License-Identifier: GPL-2.0
"""What the tests and the benchmark share: kernels, commands, guests and file formats."""

import atexit
import base64
import functools
import io
import re
import shutil
import subprocess
import tarfile
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
KERNCOV = TOP / 'build/kerncov'
SCRATCH = Path(tempfile.mkdtemp(prefix='kerncov-test-')).resolve()
SCRATCH.chmod(0o755)
atexit.register(shutil.rmtree, SCRATCH)

# Text that means something to a shell, a page and a line-based file.
AWKWARD = 'a "b" <i>&\'$(touch pwned)`id`\\n\nend'

FAULTS = re.compile(r'^.*(BUG:|BUG at|WARNING:|Oops|Kernel panic|INFO: task|CFI failure|'
                    r'detected stall|suspected memory leak).*$', re.M)

Function = TypeVar('Function', bound=Callable[..., Any])
Word = str | Path


def once(function: Function) -> Function:
    """Compute a fixture once for each set of arguments; a failure is kept too."""
    locks: dict[object, threading.Lock] = {}
    results: dict[object, Any] = {}

    @functools.wraps(function)
    def wrapper(*args: object) -> Any:
        with locks.setdefault(args, threading.Lock()):
            if args not in results:
                try:
                    results[args] = function(*args)
                except Exception as error:
                    results[args] = error
        if isinstance(results[args], Exception):
            raise results[args]
        return results[args]
    return cast(Function, wrapper)


def scratch() -> Path:
    path = Path(tempfile.mkdtemp(dir=SCRATCH))
    path.chmod(0o755)
    return path


def run(*argv: Word, status: int | None = 0, timeout: int = 3600,
        **options: Any) -> 'subprocess.CompletedProcess[str]':
    """Run a command, which must exit with status unless that is None."""
    if 'input' not in options:
        options.setdefault('stdin', subprocess.DEVNULL)
    done = subprocess.run([str(word) for word in argv], capture_output=True, timeout=timeout,
                          encoding='utf-8', errors='surrogateescape', **options)
    assert status in (None, done.returncode), \
        f'{done.args} exited with {done.returncode}\n{done.stdout[-4000:]}{done.stderr[-6000:]}'
    return done


def kerncov(*argv: Word, **options: Any) -> 'subprocess.CompletedProcess[str]':
    return run(KERNCOV, *argv, **options)


def get_kernel(*what: str) -> Path:
    return Path(run(TOP / 'scripts/get-kernel.sh', *what).stdout.strip())


@dataclass(frozen=True)
class Kernel:
    """A row of kernels.list."""
    name: str
    tier: str
    linux: str
    arch: str
    clang: str
    runtime: str
    config: str

    def __str__(self) -> str:
        return self.name

    @once
    def dir(self) -> Path:
        """A loadable kernel is built. A built-in one is left for "kerncov build"."""
        only_configure = ['--configure'] if self.runtime == 'builtin' else []
        return Path(run(HERE / 'kernel.sh', *only_configure, self.name).stdout.strip())

    def image(self) -> Path:
        if self.config == 'stock':
            return next(self.dir().parents[2].glob('boot/vmlinuz-*'))
        return self.dir() / ('arch/arm64/boot/Image' if self.arch == 'arm64' else
                             'arch/x86/boot/bzImage')


KERNELS = {line.split()[0]: Kernel(*line.split(None, 6))
           for line in (HERE / 'kernels.list').read_text().splitlines() if line[0] != '#'}


@dataclass
class Guest:
    """How a bare guest ended."""
    console: str
    out: Path

    def check(self, case: str) -> None:
        status = (self.out / f'{case}.status').read_text().strip()
        assert status == '0', (self.out / f'{case}.log').read_text(errors='replace')[-3000:]


def initramfs(arch: str, script: Path | str, cases: Sequence[str],
              files: Mapping[str, Path | str]) -> Path:
    """One that runs cases of script under guest/init.sh, with only busybox and files."""
    root = scratch()
    package = 'busybox-static:arm64' if arch == 'arm64' else 'busybox-static'
    files = {'bin/busybox': get_kernel('package', package) / 'bin/busybox',
             'init': HERE / 'guest/init.sh', 'common': HERE / 'guest/common.sh',
             'script': script, 'etc/passwd': '',
             'cases': ''.join(f'{case}\n' for case in cases), **files}
    for name, content in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        if isinstance(content, Path):
            shutil.copy(content, root / name)
        else:
            (root / name).write_text(content)
    (root / 'bin/sh').symlink_to('busybox')
    archive = scratch() / 'initramfs'
    run('sh', '-c', 'find . | cpio -o -H newc -R 0:0 >"$0"', archive, cwd=root)
    return archive


def bare_qemu(arch: str, image: Path, script: Path | str, cases: Sequence[str],
              files: Mapping[str, Path | str], append: str = '', cpus: int = 2) -> list[Word]:
    """The command that boots such an initramfs."""
    if arch == 'arm64':
        machine = ['qemu-system-aarch64', '-machine', 'virt', '-cpu', 'cortex-a57']
    else:
        machine = ['qemu-system-x86_64', '-cpu', 'qemu64']
    console = 'ttyAMA0' if arch == 'arm64' else 'ttyS0'
    return [*machine, '-nodefaults', '-display', 'none', '-no-reboot', '-m', '1G',
            '-smp', f'{cpus},sockets={cpus}', '-serial', 'stdio', '-kernel', image,
            '-initrd', initramfs(arch, script, cases, files),
            '-append', f'console={console} oops=panic panic=-1 no_timer_check {append}']


def read_guest(console: str) -> Guest:
    """Only a guest that reached its end prints its results."""
    found = re.search(r'BEGIN-RESULTS(.*)END-RESULTS', console, re.S)
    assert found, f'the guest did not finish:\n{console[-8000:]}'
    guest = Guest(console[:found.start()], scratch())
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(found[1]))) as results:
        results.extractall(guest.out)
    return guest


def boot(argv: Sequence[Word], timeout: int = 1500) -> Guest:
    return read_guest(run('timeout', str(timeout), *argv, status=None).stdout)


def assert_no_faults(console: str) -> None:
    fault = FAULTS.search(console)
    assert not fault, console[fault.start():][:6000]


@dataclass
class Counts:
    """One source file of an lcov tracefile. A branch that was never reached is None."""
    lines: dict[int, int] = field(default_factory=dict)
    functions: dict[str, int] = field(default_factory=dict)
    branches: dict[tuple[int, int], int | None] = field(default_factory=dict)


def read_lcov(text: str) -> dict[str, Counts]:
    """Parse a tracefile, adding up records of the same source."""
    files: dict[str, Counts] = {}
    for line in text.split('\n'):
        key, _, value = line.partition(':')
        words = value.split(',')
        if key == 'SF':
            counts = files.setdefault(value, Counts())
        elif key == 'DA':
            counts.lines[int(words[0])] = counts.lines.get(int(words[0]), 0) + int(words[1])
        elif key == 'FNDA':
            counts.functions[words[1]] = counts.functions.get(words[1], 0) + int(words[0])
        elif key == 'BRDA':
            where = int(words[0]), int(words[2])
            before = counts.branches.get(where)
            counts.branches[where] = before if words[3] == '-' else (before or 0) + int(words[3])
    return files


def report(work: Path, *args: Word, status: int = 0) -> dict[str, Counts]:
    return read_lcov(kerncov('report', '-w', work, '--lcov', '-', *args, status=status).stdout)


def unpack(archive: Path) -> Path:
    folder = scratch()
    run('tar', '-xf', archive, '-C', folder)
    return folder


def members(capture: Path, suffix: str = '') -> dict[str, bytes]:
    """The files of a capture whose names end in suffix."""
    with tarfile.open(capture) as tar:
        return {member.name: file.read() for member in tar
                if member.isfile() and member.name.endswith(suffix)
                and (file := tar.extractfile(member))}


def manifest(capture: Path) -> list[str]:
    [text] = members(capture, 'kerncov/manifest').values()
    return text.decode(errors='surrogateescape').splitlines()


def first_count(gcda: bytes) -> int:
    return int.from_bytes(gcda[40:48], 'little')


@once
def entry_counts(profraw: bytes, clang: str) -> dict[str, int]:
    """How often each function of a source-based profile was entered, as llvm-profdata reads it."""
    path = scratch() / 'profraw'
    path.write_bytes(profraw)
    text = run(f'llvm-profdata-{clang}', 'merge', '--text', path, '-o', '-').stdout
    return {re.split('[:;]', name)[-1]: int(count) for name, count in
            re.findall(r'(.*)\n# Func Hash:\n.*\n# Num Counters:\n.*\n.*\n(\d+)', text)}


def gcov_wrapper(clang: str) -> Path:
    """lcov takes a program, not a command."""
    path = scratch() / 'llvm-gcov'
    path.write_text(f'#!/bin/sh\nexec llvm-cov-{clang} gcov "$@"\n')
    path.chmod(0o755)
    return path


def lcov_capture(folder: Path, clang: str, *args: Word, counts: bool = True) -> str:
    """Without counts, lcov works in its default way, which gives each branch as 0 or 1."""
    return run('lcov', '--quiet', '--capture', '--directory', folder, '--gcov-tool',
               gcov_wrapper(clang), '--rc', 'lcov_branch_coverage=1', '--no-markers',
               *(['--rc', 'geninfo_intermediate=0'] if counts else []), *args,
               cwd=scratch()).stdout


@dataclass
class Test:
    """Tests of one lane share fixtures, so they run in turn."""
    name: str
    body: Callable[[], None]
    lane: str
    only_in_all: bool


TESTS: list[Test] = []
# The kernels of "make test", slowest first. "make test-all" adds the others.
EVERYDAY = ('debug', 'builtin', 'stock-6.12', 'stock-6.1')


def add_test(module: str, name: str, body: Callable[..., None], variant: object,
             only_in_all: bool = False) -> None:
    module = module.split('.')[-1]
    kernel = variant.name if isinstance(variant, Kernel) else None
    TESTS.append(Test(f'{module}.{name}' + ('' if variant is None else f' [{variant}]'),
                      functools.partial(body, *([] if variant is None else [variant])),
                      kernel or module, only_in_all or kernel not in (None, *EVERYDAY)))


def test(*variants: object, only_in_all: bool = False) -> Callable[[Function], Function]:
    """Register a test: once, or once for each variant, which it gets as its argument."""
    def register(body: Function) -> Function:
        for variant in variants or [None]:
            add_test(body.__module__, body.__name__, body, variant, only_in_all)
        return body
    return register
