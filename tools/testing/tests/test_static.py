# SPDX-License-Identifier: GPL-2.0
"""kerncov-static, which reads archives without the libraries of the full tool."""

import io
import random
import shutil
import subprocess
import tarfile
import zipfile

import pytest

from captures import ROOT, counted, counter_program, write_tar
from harness import TOP, first_count, members, run, scratch, unpack
from program import SEED

STATIC, SANITIZED = TOP / 'build/kerncov-static', TOP / 'build/kerncov-static-sanitized'


def file_of(data):
    path = scratch() / 'input'
    path.write_bytes(data)
    return path


def calls_in(capture):
    """counted() is the program's first function."""
    [gcda] = members(capture, 'counter.gcda').values()
    return first_count(gcda)


def merge(*inputs, **options):
    total = scratch() / 'total.tar'
    return total, run(SANITIZED, 'merge', '-o', total, *inputs, **options).stderr


def packed(program, data):
    return subprocess.run([program, '-c'], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize('program', ['gzip', 'bzip2', 'xz', 'zstd'])
def test_compressed_captures_are_unpacked_by_the_machines_program(program):
    data = packed(program, counted(3))
    with subprocess.Popen(['cat', file_of(packed(program, counted(4)))],
                          stdout=subprocess.PIPE) as pipe:
        assert calls_in(merge(file_of(data), '-', stdin=pipe.stdout)[0]) == 7
    assert f'its {program} data is cut short' in merge(file_of(data[:-4]), status=1)[1]
    assert f'needs the program {program}' in merge(file_of(data), status=1, env={'PATH': '/0'})[1]


@pytest.mark.parametrize('dialect, depth', [('ustar', 1), ('gnu', 5), ('pax', 5)])
def test_long_names_are_read_in_each_dialect(dialect, depth):
    top, archive = scratch(), scratch() / 'archive'
    shutil.copytree(unpack(file_of(counted(5))), top.joinpath(*['é' * 40] * depth))
    run('tar', f'--format={dialect}', '-cf', archive, '-C', top, '.')
    assert calls_in(merge(archive, file_of(counted(1)))[0]) == 6


@pytest.mark.parametrize('length', [99, 100, 101, 511, 512, 513])
def test_names_and_links_of_any_length_are_written_whole(length):
    files = members(file_of(counted(2)))
    name, link = f'{ROOT}gcov/'.ljust(length - 5, 'n'), '/'.ljust(length - 5, 't') + '.gcno'
    files[f'{name}.gcda'] = files.pop(f'{ROOT}gcov{counter_program()}/counter.gcda')
    capture = write_tar(scratch() / 'capture.tar', files)
    with tarfile.open(capture, 'a', format=tarfile.GNU_FORMAT) as tar:
        notes = tarfile.TarInfo(f'{name}.gcno')
        notes.type, notes.linkname = tarfile.SYMTYPE, link
        tar.addfile(notes)
    with tarfile.open(merge(capture)[0]) as tar:
        assert tar.getmember(f'{name}.gcno').linkname == link
        assert first_count(tar.extractfile(f'{name}.gcda').read()) == 2


def test_what_it_cannot_read_is_refused():
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, 'w') as archive:
        archive.writestr('a.tar', counted(1))
    for data, cause in ((zipped.getvalue(), 'only the full kerncov'),
                        (counted(1)[:1300], 'ends too early'),
                        (counted(1) + counted(2), 'twice'),
                        (counted(1).replace(b'counter.gcda', b'Counter.gcda', 1), 'bad header')):
        assert cause in merge(file_of(data), status=1)[1]


def test_damaged_pax_headers_do_no_harm():
    rng, archive = random.Random(SEED), scratch() / 'archive'
    run('tar', '--format=pax', '-cf', archive, '-C', unpack(file_of(counted(5))), '.')
    folder, whole = scratch(), archive.read_bytes()
    for number in range(300):
        data = bytearray(whole)
        for _ in range(3):
            data[tarfile.BLOCKSIZE + rng.randrange(60)] = rng.choice(b'0199- \n\0=')
        (folder / f'{number}.tar').write_bytes(data)
    assert 'bad pax header' in merge(folder, status=1)[1]


def test_other_commands_go_to_the_tool_beside_it():
    assert 'counter.c' in run(STATIC, 'report', file_of(counted(1))).stdout
    for name in 'kerncov-static', 'kerncov':
        alone = shutil.copy(STATIC, scratch() / name)
        assert "'report' needs the full kerncov" in run(alone, 'report', status=1).stderr
