# SPDX-License-Identifier: GPL-2.0
"""kerncov report."""

import gzip
import io
import json
import re
import shutil
import struct
import tarfile
from pathlib import Path

import pytest

from fixtures import MODULES, STOCK, installed, loose_files, module_work, runtime_guest, sample
from harness import AWKWARD, HERE, kerncov, lcov_capture, read_lcov, report, run, scratch, unpack
from oracle import disagreements
from outputs import html_data, html_text
from tiers import tier

ROOT = 'sys/kernel/debug/'


def repack(capture, change):
    """A copy of capture in which change(name, data) gives each file's bytes, or None to drop it."""
    path = scratch() / 'changed.tar'
    with tarfile.open(capture) as old, tarfile.open(path, 'w') as new:
        for member in old:
            data = change(member.name, old.extractfile(member).read()) if member.isfile() else b''
            if data is not None:
                member.size = len(data)
                new.addfile(member, io.BytesIO(data))
    return path


def refusal(*captures):
    done = kerncov('report', '-w', sample()[1], *captures, status=1, timeout=60)
    assert not done.stdout
    return done.stderr


@tier('test')
def test_llvm_cov_differs_only_where_it_doubles():
    work = sample()[1]
    assert not disagreements(report(work, '--headers'), loose_files(work), STOCK.dir())


def lines_that_ran(lines):
    return {number: count > 0 for number, count in lines.items()}


@tier('test')
def test_plain_lcov_agrees():
    """It has llvm-cov's counts of lines, some of which are doubled."""
    source, work = sample()
    ours = report(work)
    theirs = read_lcov(lcov_capture(unpack(work / 'capture.tar') / ROOT / 'gcov', '22'))
    assert sorted(ours) == [f'{source}/device.c', f'{source}/eval.c']
    for path, counts in ours.items():
        assert lines_that_ran(counts.lines) == lines_that_ran(theirs[path].lines)
        assert counts.functions == theirs[path].functions
        # The ways of a switch come in another order.
        assert sorted((line, count or 0) for (line, _), count in counts.branches.items()) == \
            sorted((line, count or 0) for (line, _), count in theirs[path].branches.items())


def run_program(files):
    """Compile and run these files with clang 22. Return their folder and that of the counts."""
    source, data = scratch(), scratch() / 'gcov'
    data.mkdir()
    for name, text in files.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(text)
    run('clang-22', '--coverage', '-c', *source.glob('*.c'), cwd=data)
    run('clang-22', '--coverage', *data.glob('*.o'), '-o', source / 'program')
    run(source / 'program', cwd=data)
    return source, data


@pytest.mark.parametrize('version', ['14', '19', '22'])
def test_file_included_in_a_function_has_its_own_lines(version):
    """With any llvm-cov. b.c has the same header in a function of its own, and the two add up."""
    source, data = run_program({
        'body.h': 'if (x > 1)\nx += 2;\n',
        'a.c': 'int f(int x) {\nx++;\n#include "body.h"\nreturn x; }\n'
               'int g(int); int main(void) { f(0); f(5); f(6); g(7); }\n',
        'b.c': 'int g(int x) {\nx++;\n#include "body.h"\nreturn x; }\n'})
    tools = scratch()
    (tools / 'llvm-cov').symlink_to(shutil.which(f'llvm-cov-{version}'))
    counts = read_lcov(kerncov('report', '--lcov', '-', data, env={'PATH': str(tools)}).stdout)
    outer, body = counts[f'{source}/a.c'], counts[f'{source}/body.h']
    assert outer.lines == {1: 3, 2: 3, 4: 3, 5: 1} and not outer.branches
    assert body.lines == {1: 4, 2: 3}
    assert sorted(body.branches) == [(1, 0), (1, 1)] and set(body.branches.values()) == {3, 1}


def test_kernel_header_included_in_a_function_is_hidden():
    source, data = run_program({
        'include/linux/kconfig.h': 'if (x > 1)\nx += 2;\n',
        'a.c': 'int f(int x) {\nx++;\n#include "include/linux/kconfig.h"\nreturn x; }\n'
               'int main(void) { f(0); f(5); }\n'})
    [(path, counts)] = read_lcov(kerncov('report', '--lcov', '-', data).stdout).items()
    assert path == f'{source}/a.c' and not counts.branches
    assert counts.lines == {1: 2, 2: 2, 4: 2, 5: 1}


def test_function_without_lines_is_listed():
    source, data = run_program({
        'a.c': 'static inline __attribute__((artificial)) int f(int x) { return x + 1; }\n'
               'int main(void) { f(1); f(2); }\n'})
    counts = read_lcov(kerncov('report', '--lcov', '-', data).stdout)
    assert counts[f'{source}/a.c'].functions == {'f': 2, 'main': 1}


@tier('test')
def test_gcovr_agrees():
    source, work = sample()
    folder = unpack(work / 'capture.tar')
    done = run('gcovr', '--gcov-executable', 'llvm-cov-22 gcov', '--root', source, '--json', '-',
               folder, cwd=folder)
    theirs = {f'{source}/{file["file"]}': {line['line_number']: line['count'] > 0
                                           for line in file['lines'] if not line['gcovr/noncode']}
              for file in json.loads(done.stdout)['files']}
    assert theirs == {path: lines_that_ran(counts.lines) for path, counts in report(work).items()}


@tier('test')
def test_table_and_html_show_the_same_totals():
    source, work = sample()
    html = scratch() / 'html'
    table = run(installed(), 'report', '--html', html, cwd=source).stdout
    lines = [count for counts in report(work).values() for count in counts.lines.values()]
    hit = sum(count > 0 for count in lines)
    assert re.search(rf'^Total +{hit}/{len(lines)} +{100 * hit / len(lines):.1f}%', table, re.M)
    assert f'{html}/index.html' in table
    assert html_data(html)['totals']['lines'] == {'hit': hit, 'all': len(lines)}
    assert 'return -EDOM' in html_text(html, 'eval.c')


@tier('test')
def test_kernel_headers_only_on_request():
    work = sample()[1]
    headers = set(report(work, '--headers')) - set(report(work))
    assert headers and all('/include/' in path and Path(path).is_file() for path in headers)


@tier('test')
@pytest.mark.parametrize('way', [
    'gzip', 'zstd', 'xz', 'busybox tar', 'leading ./', 'folder', 'gcov folder', 'CRLF', 'pipe'])
def test_capture_saved_in_another_way_gives_the_same_report(way):
    work = sample()[1]
    capture, folder, path = work / 'capture.tar', unpack(work / 'capture.tar'), scratch() / 'saved'
    if way == 'pipe':
        with capture.open() as stream:
            done = kerncov('report', '-w', work, '--lcov', '-', '-', stdin=stream)
        assert read_lcov(done.stdout) == report(work)
        return
    if way == 'busybox tar':
        run('busybox', 'tar', '-cf', path, 'sys', cwd=folder)
    elif way == 'leading ./':
        run('tar', '--format=pax', '-czf', path, '.', cwd=folder)
    elif way.endswith('folder'):
        path = folder / ROOT / 'gcov' if way == 'gcov folder' else folder
    elif way == 'CRLF':
        path = repack(capture, lambda name, data:
                      data.replace(b'\n', b'\r\n') if name.endswith('manifest') else data)
    else:
        run('sh', '-c', '"$0" <"$1" >"$2"', way, capture, path)
    assert report(work, path) == report(work)


@tier('test')
@pytest.mark.parametrize('fault', ['gone', 'from another build', 'cut short'])
def test_bad_notes_leave_out_one_unit(fault):
    work = Path(shutil.copytree(module_work(STOCK), scratch() / 'work', symlinks=True))
    captures = [runtime_guest(STOCK).out / name for name in ('shared.tar', 'wide.tar')]
    notes = next((work / 'builds').rglob('wide.gcno'))
    if fault == 'gone':
        notes.unlink()
    elif fault == 'cut short':
        notes.write_bytes(notes.read_bytes()[:1000])
    else:
        shutil.copy(next((work / 'builds').rglob('quirks.gcno')), notes)
    done = kerncov('report', '-w', work, '--lcov', '-', *captures, status=1)
    assert sorted(read_lcov(done.stdout)) == [str(MODULES / 'driver.c'), str(MODULES / 'hit.c')]
    assert 'wide.gcno' in done.stderr


def test_work_folder_reports_on_another_machine():
    """The stored sample was built in a folder that does not exist here."""
    work = unpack(HERE / 'formats/work-1.tar.gz') / 'work'
    source = shutil.copytree(next(work.glob('builds/*/source')), scratch() / 'moved')
    assert '--map' in kerncov('report', '-w', work).stderr
    done = kerncov('report', '-w', work, '--lcov', '-', '--html', scratch(), '--map',
                   f'/srv/rpn={source}')
    assert sorted(read_lcov(done.stdout)) == [f'{source}/device.c', f'{source}/eval.c']
    assert 'cannot find' not in done.stderr


@pytest.mark.parametrize('name', ['sub/a.gcda', '.'])
def test_relative_sources_are_found_beside_loose_files(name):
    folder = scratch()
    (folder / 'sub').mkdir()
    (folder / 'sub/a.c').write_text('int main(void)\n{\nreturn 0;\n}\n')
    run('clang-19', '--coverage', '-c', 'sub/a.c', '-o', 'sub/a.o', cwd=folder)
    run('clang-19', '--coverage', 'sub/a.o', cwd=folder)
    run('./a.out', cwd=folder)
    moved = folder.rename(scratch() / 'moved')
    done = kerncov('report', '--lcov', '-', moved / name, cwd='/')
    assert read_lcov(done.stdout)[f'{moved}/sub/a.c'].functions == {'main': 1}


def test_format_1_still_opens():
    work = unpack(HERE / 'formats/work-1.tar.gz') / 'work'
    counts = report(work)
    assert counts['/srv/rpn/eval.c'].functions == {'rpn_eval': 3, 'apply': 4}
    assert counts['/srv/rpn/device.c'].functions['rpn_write'] == 3


@tier('test')
def test_newer_formats_are_refused():
    work = sample()[1]
    assert 'newer kerncov' in refusal(repack(work / 'capture.tar', lambda name, data:
                                             data.replace(b'format 1\n', b'format 2\n')))
    assert report(work) == report(work, repack(work / 'capture.tar', lambda name, data:
                                               data.replace(b'runs 1\n', b'runs 1\nfuture a b\n')))


@pytest.mark.parametrize('value', [0, 1 << 63, (1 << 64) - 1])
def test_impossible_counts_are_flagged(value):
    """Each counter of eval.c is given the value in turn: a lost increment, or a wrapped one.

    The stored sample has clang's own counters, from which a lost increment gives a negative count.
    """
    source, work = '/srv/rpn', unpack(HERE / 'formats/work-1.tar.gz') / 'work'
    with tarfile.open(work / 'capture.tar') as tar:
        data = next(tar.extractfile(member).read() for member in tar if 'eval.gcda' in member.name)
    flagged = 0
    for index in range(struct.unpack_from('<I', data, 36)[0] // 2):
        at = 40 + 8 * index
        changed = data[:at] + struct.pack('<Q', value) + data[at + 8:]
        capture = repack(work / 'capture.tar', lambda name, old: changed if old == data else old)
        lcov = scratch() / 'info'
        table = kerncov('report', '-w', work, '--lcov', lcov, capture).stdout
        counts = read_lcov(lcov.read_text())[f'{source}/eval.c']
        assert all(0 <= (count or 0) < 100 for count in [
            *counts.lines.values(), *counts.functions.values(), *counts.branches.values()])
        assert ('eval.c: rpn_eval' in table) == ('Inexact: eval.c: rpn_eval' in lcov.read_text())
        flagged += 'eval.c: rpn_eval' in table
        assert flagged == index + 1 or not value
    assert flagged and 'Inexact' not in kerncov('report', '-w', work).stdout


@tier('test')
def test_gcov_mode_needs_no_other_program():
    work = sample()[1]
    done = kerncov('report', '-w', work, '--lcov', '-', '--html', scratch(), env={'PATH': '/none'})
    assert read_lcov(done.stdout) == report(work)


@pytest.mark.parametrize('kind', ['dots', 'link', 'hard link', 'length', 'bomb'])
def test_hostile_archive_is_refused(kind):
    outside, path = scratch(), scratch() / 'bad.tar'
    first = tarfile.TarInfo(f'{ROOT}gcov/a.gcda')
    if kind == 'dots':
        first.name = f'{ROOT}../../../../../../../..{outside}/a.gcda'
    elif kind.endswith('link'):
        first.type = tarfile.SYMTYPE if kind == 'link' else tarfile.LNKTYPE
        first.name, first.linkname = f'{ROOT}gcov', str(outside)
    else:
        first.size = 1 << (60 if kind == 'length' else 30)
    data = first.tobuf(tarfile.GNU_FORMAT) + tarfile.TarInfo(f'{ROOT}gcov/b.gcda').tobuf()
    path.write_bytes(gzip.compress(data + bytes(1 << 20)) if kind == 'bomb' else data + bytes(1024))
    cause = {'dots': 'leads outside', 'link': 'has the link', 'hard link': 'has the link'}
    assert cause.get(kind, 'larger than the limit') in kerncov('report', path, status=1).stderr
    assert not list(outside.iterdir())


def test_notes_link_is_never_written_through():
    victim, path = scratch() / 'victim', scratch() / 'bad.tar'
    victim.write_text('precious')
    with tarfile.open(path, 'w') as tar:
        link = tarfile.TarInfo(f'{ROOT}gcov/a.gcno')
        link.type, link.linkname = tarfile.SYMTYPE, str(victim)
        tar.addfile(link)
        file = tarfile.TarInfo(link.name)
        file.size = 4
        tar.addfile(file, io.BytesIO(b'evil'))
    assert 'twice' in kerncov('report', path, status=1).stderr
    assert victim.read_text() == 'precious'


@tier('test')
def test_damaged_captures_are_named():
    capture, cut = sample()[1] / 'capture.tar', scratch() / 'cut.tar'
    whole = capture.read_bytes()
    for size in range(512, len(whole.rstrip(b'\0')), 512):
        cut.write_bytes(whole[:size])
        assert 'cut short' in refusal(cut), size

    assert 'size 0' in refusal(repack(capture, lambda name, data:
                                      b'' if name.endswith('.gcda') else None))
    assert 'not a tar archive' in refusal(sample()[0] / 'eval.c')
    for size in 0, 8, 38, 44:
        cut = repack(capture, lambda name, data: data[:size] if 'eval.gcda' in name else data)
        done = kerncov('report', '-w', sample()[1], cut, status=1)
        assert 'eval.gcda' in done.stderr and 'eval.c' not in done.stdout
        assert 'device.c' in done.stdout


@tier('test')
def test_unknown_version_is_named():
    capture = repack(sample()[1] / 'capture.tar', lambda name, data: data.replace(b'*804', b'*22B'))
    assert 'unknown format version "B22*"' in refusal(capture)


@tier('test')
def test_name_of_a_test_stays_text():
    capture, html = runtime_guest(STOCK).out / 'named.tar', scratch()
    manifest = run('tar', '-xOf', capture, f'{ROOT}kerncov/manifest').stdout
    assert manifest.endswith('test ' + AWKWARD.replace('\\', '\\134').replace('\n', '\\012') + '\n')
    done = kerncov('report', '-w', module_work(STOCK), '--lcov', '-', '--html', html, capture)
    assert set(re.findall('^TN:(.*)\nSF:', done.stdout, re.M)) == {re.sub(r'\W', '_', AWKWARD)}
    assert read_lcov(done.stdout)[str(MODULES / 'hit.c')].functions == {'hit': 5}
    assert html_data(html)['tests'] == [AWKWARD] and not list(html.rglob('pwned'))
