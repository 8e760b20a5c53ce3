# SPDX-License-Identifier: GPL-2.0
"""Captures as users and CI systems store them: all are found, and nothing else is silent."""

import bz2
import gzip
import io
import lzma
import os
import random
import signal
import subprocess
import tarfile
import zipfile

import pytest

from captures import calls_in, counted, counter_program, folder_of, write_tar
from harness import KERNCOV, PLAIN_KERNCOV, kerncov, read_lcov, run, scratch, wait_until
from program import SEED


def zstd(data):
    return subprocess.run(['zstd', '-c'], input=data, capture_output=True, check=True).stdout


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, 'w', method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files):
    return write_tar(scratch() / 'tar', files).read_bytes()


def unpacked(capture, prefix):
    with tarfile.open(fileobj=io.BytesIO(capture)) as tar:
        return {prefix + member.name: tar.extractfile(member).read() for member in tar}


def file_of(data, name='input'):
    return folder_of({name: data}) / name


APPLE_DOUBLE = b'\0\5\26\7\0\2\0\0Mac OS X        ' + bytes(50)


def results():
    """Each capture has one bit of the sum, which is 255."""
    return {'a.tar': counted(1), 'b.txz': lzma.compress(counted(2)),
            'c.gz': gzip.compress(counted(4)), 'D.TAR.GZ': gzip.compress(counted(8)),
            'e.tar.gz.1': gzip.compress(gzip.compress(counted(16))),
            'deep/no suffix': bz2.compress(counted(32)), '.hidden': zstd(counted(64)),
            **unpacked(counted(128), 'unpacked/'),
            '._a.tar': APPLE_DOUBLE, 'unpacked/sys/kernel/debug/gcov/._x.gcda': APPLE_DOUBLE,
            '__MACOSX/._b.txz': APPLE_DOUBLE, '.DS_Store': bytes(100),
            'console.log': b'booting\n', 'logs.tar.xz.sha256': b'00\n',
            'config.gz': gzip.compress(b'CONFIG_X=y\n'), 'a.tar.old': counted(1000)}


@pytest.mark.parametrize('form', ['folder', 'tar', 'tar.gz', 'zip', 'stored zip', 'tar in zip'])
def test_captures_are_known_by_their_content(form):
    files = results()
    where = {'folder': lambda: folder_of(files), 'tar': lambda: file_of(tarred(files)),
             'tar.gz': lambda: file_of(gzip.compress(tarred(files))),
             'zip': lambda: file_of(zipped(files)),
             'stored zip': lambda: file_of(zipped(files, zipfile.ZIP_STORED)),
             'tar in zip': lambda: file_of(zipped({'results.tar': tarred(files)}))}[form]()
    calls, messages = calls_in(where)
    assert calls == 255
    for name in 'console.log', 'logs.tar.xz.sha256', 'config.gz', 'a.tar.old is passed over':
        assert name in messages
    assert '._' not in messages


def test_zip_written_to_a_pipe_is_read_from_one():
    folder = folder_of({'a.tar': counted(1), **unpacked(counted(2), 'b/')})
    script = '''import pathlib, sys, zipfile
with zipfile.ZipFile(sys.stdout.buffer, 'w', zipfile.ZIP_DEFLATED) as archive:
    for path in pathlib.Path().rglob('*'):
        archive.write(path)'''
    done = run('sh', '-c', 'python3 -c "$1" | "$0" report --lcov - -', KERNCOV, script, cwd=folder)
    assert read_lcov(done.stdout)[f'{counter_program()}/counter.c'].functions['counted'] == 3


def test_work_folder_in_an_artifact_counts_once():
    files = {'out/kerncov-work': b'format 1\n', 'out/capture.tar': counted(3),
             'out/capture.tar.old': counted(8), 'out/tests/1.tar': counted(1),
             'out/tests/2.tar': counted(2)}
    assert calls_in(file_of(zipped(files)))[0] == calls_in(folder_of(files))[0] == 3


def test_links_are_followed_and_count_once():
    folder = folder_of({'run-1/a.tar': counted(1)})
    (folder / 'elsewhere').symlink_to(folder_of({'b.tar': counted(2)}))
    (folder / 'latest').symlink_to('run-1')
    (folder / 'latest.tar').symlink_to('run-1/a.tar')
    (folder / 'run-1/loop').symlink_to('..')
    (folder / 'up').symlink_to('/')
    os.mkfifo(folder / 'pipe')
    calls, messages = calls_in(folder)
    assert calls == 3 and 'pipe, up' in messages
    (folder / 'gone.tar').symlink_to('nowhere')
    assert 'gone.tar cannot be read' in calls_in(folder, status=1)[1]


@pytest.mark.parametrize('name', ['b.tar', 'b.gz', 'b.zip', 'b.1'])
def test_damaged_capture_in_a_folder_fails_whatever_its_name(name):
    whole = {'b.gz': gzip.compress(counted(2)), 'b.zip': zipped({'b.tar': counted(2)})}
    cut = whole[name][:150] if name in whole else counted(2)[:1500]
    calls, messages = calls_in(folder_of({'a.tar': counted(1), name: cut}), status=1)
    assert calls == 1 and f'{name} is cut short' in messages


@pytest.mark.parametrize('pack', [gzip.compress, lzma.compress, bz2.compress, zstd,
                                  lambda data: zipped({'a.tar': data})],
                         ids=['gzip', 'xz', 'bzip2', 'zstd', 'zip'])
def test_flipped_bit_never_changes_the_counts(pack):
    rng, packed, folder = random.Random(SEED), pack(counted(1)), scratch()
    for index in range(250):
        flipped = bytearray(packed)
        flipped[rng.randrange(len(flipped))] ^= 1 << rng.randrange(8)
        (folder / f'{index}.tar').write_bytes(flipped)
    (folder / 'whole.tar').write_bytes(packed)
    inputs = list(folder.iterdir())
    done = kerncov('report', '--lcov', '-', *inputs, status=1)
    accepted = sum(f'{path} ' not in done.stderr and f'{path}/' not in done.stderr
                   for path in inputs)
    lines = read_lcov(done.stdout)[f'{counter_program()}/counter.c'].lines
    # Some bits, as those of gzip's time, do not matter. The loop's test runs twice.
    assert 1 <= accepted < 125 and lines == {2: accepted, 3: 2 * accepted}


def test_what_follows_gzip_data_is_not_dropped():
    first = gzip.compress(counted(1))
    assert calls_in(file_of(first + bytes(5000)))[0] == 1
    for rest in counted(2), gzip.compress(counted(2)):
        kerncov('report', file_of(first + rest), status=1)


@pytest.mark.parametrize('start', ['true', 'cat "$1"', 'gzip <"$1"'])
def test_endless_zeros_are_refused(start):
    done = run('sh', '-c', f'{{ {start}; cat /dev/zero; }} | "$0" report -', PLAIN_KERNCOV,
               file_of(counted(1)), status=1, timeout=600)
    assert 'damaged' in done.stderr


def test_archives_nested_without_end_are_refused():
    data = counted(1)
    for _ in range(12):
        data = gzip.compress(tarred({'inner': data}))
    assert 'too many other archives' in kerncov('report', file_of(data), status=1).stderr


@pytest.mark.parametrize('number', [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize('command', [['report'], ['merge', '-o', 'sum.tar']], ids=lambda c: c[0])
def test_signal_ends_a_command_that_waits_for_input(command, number):
    folder = scratch()
    os.mkfifo(folder / 'pipe')
    with subprocess.Popen(['env', '--default-signal', KERNCOV, *command, 'pipe'], cwd=folder) \
            as tool, open(folder / 'pipe', 'wb'):
        tool.send_signal(number)
        assert tool.wait(timeout=300) == -number
    assert os.listdir(folder) == ['pipe']


def test_ignored_sigchld_does_not_hide_a_programs_end():
    folder = folder_of({'a.c': b'int main(void) {}'})
    run('sh', '-ec', 'clang-22 -fprofile-generate a.c; LLVM_PROFILE_FILE=odd ./a.out; gzip odd',
        cwd=folder)
    run('env', '--ignore-signal=CHLD', KERNCOV, 'report', '--profdata', 'out', 'odd.gz', cwd=folder,
        timeout=600)
    assert 'Total functions: 1' in run('llvm-profdata-22', 'show', folder / 'out').stdout


def killed_at(call, name, *words):
    run('strace', '-o', '/dev/null', '-e', f'inject={call}:signal={name}', PLAIN_KERNCOV, *words,
        status=None)


def test_next_command_clears_what_a_killed_one_left():
    folder = scratch()
    merge = 'merge', '-o', folder / 'sum.tar', file_of(counted(1))
    killed_at('fsync', 'TERM', *merge)
    assert not list(folder.glob('.kerncov-*'))
    killed_at('fsync', 'KILL', *merge)
    assert list(folder.glob('.kerncov-*'))
    kerncov(*merge)
    assert not list(folder.glob('.kerncov-*'))


def test_file_of_a_command_that_still_runs_is_not_cleared():
    folder, capture = scratch(), file_of(counted(1))
    with subprocess.Popen(['strace', '-o', '/dev/null', '-e', 'inject=fsync:signal=STOP:when=1',
                           PLAIN_KERNCOV, 'merge', '-o', folder / 'slow.tar', capture],
                          start_new_session=True) as slow:
        try:
            wait_until(lambda: any(path.stat().st_size for path in folder.glob('.kerncov-*')),
                       seconds=300)
            kerncov('merge', '-o', folder / 'quick.tar', file_of(counted(2)))
        finally:
            wait_until(lambda: os.killpg(slow.pid, signal.SIGCONT) or slow.poll() is not None,
                       seconds=300)
    assert slow.returncode == 0 and calls_in(folder)[0] == 3


def test_add_loses_nothing_when_a_look_up_wrongly_fails():
    """NFS may answer from its cache that another machine's new file does not exist."""
    total = file_of(counted(1), 'total.tar')
    done = run('strace', '-o', '/dev/null', '-P', total, '-e',
               'inject=newfstatat,statx,access,openat:error=ENOENT', PLAIN_KERNCOV, 'merge',
               '--add', '-o', total, file_of(counted(2)))
    assert 'give the folder as the input' in done.stderr
    assert calls_in(total.parent)[0] == 3
