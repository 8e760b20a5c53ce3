# SPDX-License-Identifier: GPL-2.0
"""What the tests and the benchmark share: kernels, commands, guests and file formats."""

import atexit
import base64
import fcntl
import functools
import hashlib
import io
import os
import pickle
import re
import shutil
import subprocess
import tarfile
import tempfile
import time
import uuid
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
PLAIN_KERNCOV = TOP / 'build/kerncov'
KERNCOV = TOP / 'build/kerncov-sanitized'

# pytest's workers inherit both variables. A folder that the user names is kept, with its fixtures.
RUN = os.environ.setdefault('KERNCOV_TEST_RUN', uuid.uuid4().hex)
if 'KERNCOV_SCRATCH' not in os.environ:
    os.environ['KERNCOV_SCRATCH'] = tempfile.mkdtemp(prefix='kerncov-test-')
    atexit.register(shutil.rmtree, os.environ['KERNCOV_SCRATCH'])
SCRATCH = Path(os.environ['KERNCOV_SCRATCH']).resolve()
SCRATCH.mkdir(exist_ok=True)
SCRATCH.chmod(0o755)

# Neither the make that started this nor the user's choice of compiler may reach Kbuild.
for variable in 'MAKEFLAGS', 'MAKELEVEL', 'LLVM':
    os.environ.pop(variable, None)

# From the quickest to the slowest; see tiers.py. conftest.py narrows the second for each test.
TIERS = ['check', 'test', 'ci', 'all']
allowed_tiers = [*TIERS, 'bench']

# Text that means something to a shell, a page and a line-based file.
AWKWARD = 'a "b" <i>&\'$(touch pwned)`id`\\n\nend'

# Only a test can cause the two panics that are left out. Each text has a character that
# base64 lacks, since a guest prints its results in that.
FAULTS = re.compile(r'^.*(BUG:|BUG at|WARNING:|Oops[: ]|INFO: task|CFI failure|detected stall|'
                    r'suspected memory leak|'
                    r'Kernel panic(?! - not syncing: (as asked|sysrq triggered crash))).*$', re.M)
# Emulated guests now and then die as they patch their own code, and QEMU 7.2 may crash.
MOST_LAUNCHES = 3
PATCHING = re.compile(r'(\] |^ |RIP: 0010:) ?text_poke|int3: 0000 \[#', re.M)
OUR_CODE = re.compile(r'kerncov|gcov|llvm_|kunit')
SANITIZER_REPORT = re.compile(r'^.*(ERROR: \w+Sanitizer|: runtime error: )', re.M)

# The status of timeout(1).
TIMED_OUT = 124

# As in report/lcov.c.
MOVED_BLOCK = 1000000

Function = TypeVar('Function', bound=Callable[..., Any])
Word = str | Path


def once(function: Function) -> Function:
    """Compute a fixture once for each set of arguments, whichever worker asks first.

    pytest's own fixtures would be computed by each worker. A failure is kept too, for this run.
    """
    @functools.cache
    @functools.wraps(function)
    def wrapper(*args: object) -> Any:
        key = hashlib.sha1(repr((function.__module__, args)).encode()).hexdigest()
        result = SCRATCH / f'{function.__name__}-{key}'
        failure = result.with_suffix(f'.failed-{RUN}')
        with result.with_suffix('.lock').open('w') as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            assert not failure.exists(), \
                f'{function.__name__}() has failed before: {failure.read_text()}'
            if not result.exists():
                try:
                    result.write_bytes(pickle.dumps(function(*args)))
                except Exception as error:
                    failure.write_text(ascii(error)[:500])
                    raise
        return pickle.loads(result.read_bytes())
    return cast(Function, wrapper)


def scratch() -> Path:
    path = Path(tempfile.mkdtemp(dir=SCRATCH))
    path.chmod(0o755)
    return path


def wait_until(condition: Callable[[], object], seconds: int = 1200) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, 'it never happened'
        time.sleep(0.05)


def console_of_run(words: list[str], cwd: Word) -> Path | None:
    """Where the guest's console goes, if words are those of a "kerncov run"."""
    if not any(Path(word).name.startswith('kerncov') and command == 'run'
               for word, command in zip(words, words[1:])):
        return None
    work = words[words.index('-w') + 1] if '-w' in words else 'kerncov-out'
    logs = sorted(Path(cwd, work).glob('console*.log'), key=os.path.getmtime)
    return logs[-1] if logs else None


def run(*argv: Word, status: int | None = 0, timeout: int = 3600, crash: str | None = None,
        **options: Any) -> 'subprocess.CompletedProcess[str]':
    """Run a command, which must exit with status unless that is None.

    No sanitizer may report. If the command is "kerncov run", its kernel may not complain
    either, up to the line of the console that holds the text crash.
    """
    words = [str(word) for word in argv]
    if 'input' not in options:
        options.setdefault('stdin', subprocess.DEVNULL)
    done = subprocess.run(words, capture_output=True, timeout=timeout,
                          encoding='utf-8', errors='surrogateescape', **options)
    finding = SANITIZER_REPORT.search(done.stderr)
    assert not finding, f'{words}\n{done.stderr[finding.start():][:6000]}'
    assert status in (None, done.returncode), \
        f'{done.args} exited with {done.returncode}\n{done.stdout[-4000:]}{done.stderr[-6000:]}'
    if console := console_of_run(words, options.get('cwd', '.')):
        assert_no_faults(console.read_text(errors='replace'), crash)
    return done


def kerncov(*argv: Word, **options: Any) -> 'subprocess.CompletedProcess[str]':
    return run(KERNCOV, *argv, **options)


@once
def get_kernel(*what: str) -> Path:
    assert 'test' in allowed_tiers, "a test that fetches a package needs @tier('test')"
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
        assert self.tier in allowed_tiers, f"a test that uses {self} needs @tier('{self.tier}')"
        only_configure = ['--configure'] if self.runtime == 'builtin' else []
        return Path(run(HERE / 'kernel.sh', *only_configure, self.name).stdout.strip())

    def image(self) -> Path:
        if self.config == 'stock':
            return next(path for pattern in ('boot/vmlinuz-*', 'lib/modules/*/vmlinuz')
                        for path in self.dir().parents[2].glob(pattern))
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


def died_by_chance(console: str) -> bool:
    """Whether a bare guest that has ended did so before its first case, and not by our fault."""
    fault = FAULTS.search(console)
    last_words = console[fault.start():] if fault else ''
    if re.search(r'starting \w+ at [\d.]+ s|BEGIN-RESULTS', console) or \
            (OUR_CODE.search(last_words) and not PATCHING.search(last_words)):
        return False
    warnings.warn(f'a guest died while it was booting: {fault[0] if fault else "without a word"}')
    return True


def boot(argv: Sequence[Word], timeout: int = 1500) -> Guest:
    for _ in range(MOST_LAUNCHES):
        done = run('timeout', str(timeout), *argv, status=None)
        if done.returncode == TIMED_OUT or not died_by_chance(done.stdout):
            break
    assert_no_faults(done.stdout)
    return read_guest(done.stdout)


def assert_no_faults(console: str, crash: str | None = None) -> None:
    """The kernel's first complaint, if any, must be the crash that the test asks for."""
    fault = FAULTS.search(console)
    assert not fault or (crash and crash in fault[0]), console[fault.start():][:6000]


@dataclass
class Counts:
    """One source file of an lcov file. A branch that was never reached is None."""
    lines: dict[int, int] = field(default_factory=dict)
    functions: dict[str, int] = field(default_factory=dict)
    branches: dict[tuple[int, int], int | None] = field(default_factory=dict)


def read_lcov(text: str) -> dict[str, Counts]:
    """Parse an lcov file, adding up records of the same source. Undo what is only for lcov 2."""
    files: dict[str, Counts] = {}
    for line in text.split('\n'):
        key, _, value = line.partition(':')
        words = value.split(',')
        if key == 'SF':
            counts = files.setdefault(value, Counts())
        elif key == 'DA':
            counts.lines[int(words[0])] = counts.lines.get(int(words[0]), 0) + int(words[1])
        elif key == 'FNDA' and not words[1].startswith('(running)'):
            counts.functions[words[1]] = counts.functions.get(words[1], 0) + int(words[0])
        elif key == 'BRDA':
            where = int(words[1]) % MOVED_BLOCK if int(words[1]) > MOVED_BLOCK else int(words[0]), \
                int(words[2])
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


@functools.cache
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
