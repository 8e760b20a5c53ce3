# SPDX-License-Identifier: GPL-2.0
"""One capture for each test, kerncov which, and the coverage of a patch."""

import gzip
import re
import shutil

import pytest

from calculator import git, patch as patch_between
from fixtures import BUILTIN, DEBUG, MODULES, STOCK, copy_of, line_of, sample, tree_work, work_for
from harness import TOP, kerncov, manifest, once, read_lcov, report, run, scratch
from outputs import listed
from tiers import in_tier, on, tier

ADD, BOTH, BAD = (f"echo '{text}' >/dev/rpn" for text in ('1 2 + 3 +', '2 3 + 4 *', '1 0 /'))
ODD = ': \'a "b" <i>& $(touch pwned) `id` \\n\''


@once
def each(mode):
    """The sample driver after a run with four tests, one of which fails."""
    (source, work), tests = sample(), scratch() / 'tests'
    work = copy_of(work)
    if mode != 'gcov':
        kerncov('build', '-w', work, '--mode', mode, source)
    tests.write_text(f'\ufeff# A comment\n{ADD}\n\n{BAD}\n{BOTH}\n{ODD}\n', newline='\r\n')
    done = kerncov('run', '-w', work, '--each', tests, '--', 'sh', '-c', ADD, status=1, cwd='/tmp')
    assert f'{BAD} failed' in done.stderr and 'saved 4 tests' in done.stderr
    return source, work


def which(work, place, *captures):
    lines = kerncov('which', '-w', work, place, *captures).stdout.splitlines()
    return [(int(count), name) for count, name in (line.split('\t') for line in lines)]


@tier('test')
@pytest.mark.parametrize('mode', ['gcov', *in_tier('ci', 'mcdc')])
def test_which_names_the_tests_with_counts(mode):
    source, work = each(mode)

    def line(text):
        return f'eval.c:{line_of(source / "eval.c", text)}'

    assert which(work, line('check_add')) == [(2, ADD), (1, BOTH)]
    assert which(work, f'{source}/{line("-EDOM")}', *work.glob('tests/*')) == [(1, BAD)]
    assert which(work, line('-ENOSPC')) == []
    # The whole run has the command before the tests too.
    assert which(work, line('check_add'), work / 'capture.tar') == [(5, f'{work}/capture.tar')]
    for place, cause in ('eval.c:1', 'has no code'), ('absent.c:1', 'no measured source'):
        assert cause in kerncov('which', '-w', work, place, status=1).stderr
    kerncov('which', '-w', work, 'eval.c:0', status=2)


@tier('test')
def test_what_ran_outside_the_tests_chooses_them_all():
    """The set-up adds, and only one test multiplies."""
    source, work = each('gcov')
    text = (source / 'eval.c').read_text()
    for old, tests in ('check_add', {ADD, BAD, BOTH, ODD}), ('check_mul', {BOTH}):
        done = kerncov('which', '-w', work, '--list', '--diff', '-', input=patch_between(
            text, text.replace(old, 'check_sub'), 'a/eval.c', 'b/eval.c'))
        assert set(listed(done.stdout)) == tests
        assert ('runs outside the tests' in done.stderr) == (len(tests) > 1)


@tier('test')
@pytest.mark.parametrize('mode', ['gcov', *in_tier('ci', 'mcdc')])
def test_lcov_file_carries_the_names(mode):
    source, work = each(mode)
    names = [line for capture in sorted(work.glob('tests/*')) for line in manifest(capture)
             if line.startswith('test ')]
    assert names == ['test ' + name.replace('\\', '\\134') for name in (ADD, BAD, BOTH, ODD)]
    done = kerncov('report', '-w', work, '--lcov', '-', work / 'tests')
    number = line_of(source / 'eval.c', 'check_add')
    counts = {record.split('\n')[0]: read_lcov(record)[f'{source}/eval.c'].lines[number]
              for record in done.stdout.split('TN:') if 'SF:' + f'{source}/eval.c' in record}
    assert {name: count for name, count in counts.items() if count} == \
        {re.sub(r'\W', '_', ADD): 2, re.sub(r'\W', '_', BOTH): 1}


@tier('ci')
@on(BUILTIN, DEBUG)
def test_one_capture_for_each_kunit_suite(kernel):
    """The first kernel reruns suites through debugfs. The second cannot."""
    work = copy_of(tree_work(kernel)) if kernel == BUILTIN else work_for(kernel)
    kerncov('build', '-w', work, '--kdir', kernel.dir(), MODULES, '--', 'NAMES=suites')
    done = kerncov('run', '-w', work, '--kunit', '--append', 'kunit.filter_glob=square_*')
    assert done.stderr.count('booting again') == (0 if kernel == BUILTIN else 2)
    assert which(work, f'suites.c:{line_of(MODULES / "suites.c", "shared")}') == \
        [(3, 'square_large'), (2, 'square_small')]


@tier('test')
def test_bad_lists_are_refused():
    tests = scratch() / 'tests'
    for content, cause in [(b'# none\n', 'has no command'), ('true'.encode('utf-16'), 'UTF-16'),
                           (gzip.compress(b'true\n' * 1000000), 'limit of 1 MiB')]:
        tests.write_bytes(content)
        assert cause in kerncov('run', '-w', sample()[1], '--each', tests, status=1).stderr


@once
def history():
    """Commits that rename old.c to eval.c, and add its division and then its check of depth."""
    folder, lines = scratch(), (TOP / 'samples/eval.c').read_text().splitlines(keepends=True)
    division = range(line_of(TOP / 'samples/eval.c', "'/'") - 1,
                     line_of(TOP / 'samples/eval.c', 'default') - 1)
    depth = range(line_of(TOP / 'samples/eval.c', 'ENOSPC') - 2,
                  line_of(TOP / 'samples/eval.c', 'ENOSPC'))
    git(folder, 'init')
    for name, absent in ('old.c', [*division, *depth]), ('eval.c', division), ('eval.c', []):
        (folder / 'old.c').unlink(missing_ok=True)
        (folder / name).write_text(''.join(line for n, line in enumerate(lines) if n not in absent))
        git(folder, 'add', '-A')
        git(folder, 'commit', '-m', 'Change it')
    return folder


def untested():
    """The sample's test divides only by zero, and never fills the stack."""
    first = line_of(TOP / 'samples/eval.c', 'a / b')
    return [f'eval.c:{n}' for n in (first, first + 1, line_of(TOP / 'samples/eval.c', 'ENOSPC'))]


@tier('test')
@pytest.mark.parametrize('way', [
    'git diff', 'CRLF', 'format-patch', 'gzip', 'no prefix', 'no context', 'diff -u', 'BOM',
    'padded'])
def test_patch_lists_the_lines_that_never_ran(way):
    patch, folder = scratch() / 'patch', history()
    words = {'format-patch': ['format-patch', '--stdout', '-2'],
             'no prefix': ['diff', '--no-prefix', 'HEAD~2'],
             'no context': ['diff', '-U0', 'HEAD~2']}
    data = git(folder, *words.get(way, ['diff', 'HEAD~2'])).encode()
    assert b'rename from old.c' in data
    if way == 'diff -u':
        (patch.parent / 'eval.c.orig').write_text(git(folder, 'show', 'HEAD~2:old.c'))
        shutil.copy(folder / 'eval.c', patch.parent)
        data = run('diff', '-u', 'eval.c.orig', 'eval.c', cwd=patch.parent,
                   status=1).stdout.encode()
    patch.write_bytes({'CRLF': data.replace(b'\n', b'\r\n'), 'gzip': gzip.compress(data),
                       'BOM': b'\xef\xbb\xbf' + data,
                       'padded': data.replace(b'\n', b'  \n')}.get(way, data))
    with patch.open() as stream:
        for name in patch, '-':
            done = kerncov('report', '-w', sample()[1], '--diff', name, stdin=stream)
            assert done.stdout.split() == untested()


@tier('ci')
def test_patch_on_a_raw_profile():
    """These tests never divide either, nor fill the stack."""
    done = kerncov('report', '-w', each('mcdc')[1], '--diff', '-',
                   input=git(history(), 'diff', 'HEAD~2'))
    assert done.stdout.split() == untested()


@tier('test')
def test_fail_under_gates_the_patch_or_the_total():
    work, patch = sample()[1], git(history(), 'diff', 'HEAD~2')
    # Three added lines ran: two conditions and "return -EDOM". gcov gives "case" no code.
    for least, status in ('50', 0), ('50.1%', 1):
        kerncov('report', '-w', work, '--diff', '-', '--fail-under', least, input=patch,
                status=status)
    assert 'is empty' in kerncov('report', '-w', work, '--diff', '-', '--fail-under', '100',
                                 input='').stderr

    lines = [count > 0 for counts in report(work).values() for count in counts.lines.values()]
    percent = 100 * sum(lines) / len(lines)
    kerncov('report', '-w', work, '--fail-under', str(percent))
    assert 'is under' in kerncov('report', '-w', work, '--fail-under', str(percent + 0.01),
                                 status=1).stderr
    kerncov('report', '-w', work, '--fail-under', 'most', status=2)


@tier('test')
def test_strict_knows_the_headers_that_kbuild_listed():
    """No source of the sample names the kernel's kconfig.h, and none includes its udplite.h."""
    source, work = sample()
    [include] = STOCK.dir().parent.glob('*-common/include')
    for path, status in [(source / 'eval.h', 0), (include / 'linux/kconfig.h', 0),
                         (include / 'net/udplite.h', 1)]:
        text, name = path.read_text(), '/'.join(path.parts[-1 if path.parent == source else -3:])
        kerncov('report', '-w', work, '--diff', '-', '--strict', status=status,
                input=patch_between(f'/* Gone. */{text}', text, f'a/{name}', f'b/{name}'))


@tier('test')
def test_bad_patches_get_a_named_cause():
    good, patch = git(history(), 'diff', 'HEAD~2').encode(), scratch() / 'patch'
    for content, cause in [
            (git(history(), 'diff', '--color', 'HEAD~2').encode(), 'has colours'),
            (git(history(), 'diff', 'HEAD~2', 'HEAD~1').encode(), 'build with the patch applied'),
            (good.decode().encode('utf-16'), 'UTF-16'), (good[:-30], 'cut short'),
            (good.replace(b'b <= 0', b'b\n<= 0'), 'wrap'), (b'hello\n', 'not a unified diff'),
            (good.replace(b'\n', b'\r'), 'only CR'),
            (gzip.compress(b' \n' * (40 << 20), 1), 'limit of 64 MiB')]:
        patch.write_bytes(content)
        done = kerncov('report', '-w', sample()[1], '--diff', patch, status=1, timeout=60)
        assert cause in done.stderr and not done.stdout, cause
