# SPDX-License-Identifier: GPL-2.0
"""Lists of tests: their results, crashes among them, and several guests at once."""

import json
import re
import shlex
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from fixtures import (BUILTIN, DEBUG, MODULES, STOCK, copy_of, files_in, line_of, tree_work,
                      work_for)
from harness import get_kernel, kerncov, manifest, once, report, run, scratch
from outputs import listed
from tiers import in_tier, on, tier

ODD = 'a <b> & "c" #1'
NOISE = r'ok 1 inner\nnot ok 2 inner\n1..2\n]]>\033\000\377 end'


def call(times):
    return f'echo {times} >/sys/module/one/parameters/calls'


def die(how):
    return f'rmmod die; insmod $KERNCOV_MODULES/die.ko how={how}'


# A line, and the test's name, result and calls of hit(). Each guest's set-up makes 100 more.
EVENTS = [
    (f"@name='{ODD}' {call(1)}; printf '{NOISE}'; echo complaint >&2", ODD, 'passed', 1),
    (f'@name=fails {call(2)}; sleep 1; exit 3', 'fails', 'failed', 2),
    ('@skip=4\t@name=skips exit 4', 'skips', 'skipped', 0),
    (f'@name=slow @timeout=3 {call(4)}; sleep 1000', 'slow', 'timed out', 4),
    (f'@name=panics {call(5)}; rmmod one; insmod $KERNCOV_MODULES/one.ko calls=3; '
     f'echo last words; sleep 1; {die("panic")}', 'panics', 'crashed', 5 + 3),
    (call(16), call(16), 'passed', 16),
    (f'@name=hangs @timeout=15 {call(32)}; {die("hang")}', 'hangs', 'hung', 32),
    (f'@name=last {call(64)}', 'last', 'passed', 64),
]


@once
def one_and_die(mode):
    work = work_for(STOCK)
    kerncov('build', '-w', work, '--kdir', STOCK.dir(), '--mode', mode, MODULES, '--',
            'NAMES=one die')
    return work


def run_list(work, lines, *words, **options):
    tests = scratch() / 'tests'
    tests.write_text('\n'.join(lines))
    return kerncov('run', '-w', work, '--each', tests, *words, **options)


@once
def eventful(mode):
    work, junit = copy_of(one_and_die(mode)), scratch() / 'junit.xml'
    done = run_list(work, [line for line, *_ in EVENTS], '--junit', junit, '--', 'sh', '-c',
                    call(100), status=3)
    return SimpleNamespace(work=work, out=done.stdout, junit=junit)


def hits(work, *captures):
    counts = report(work, *captures).get(str(MODULES / 'hit.c'))
    return counts.functions['hit'] if counts else 0


def facts(capture):
    return dict(line.split(' ', 1) for line in manifest(capture))


def as_kunit_reads(ktap):
    """The kernel's own parser gives each test's name and status."""
    folder = scratch()
    (folder / 'ktap').write_text(ktap, errors='replace')
    run(get_kernel('source', '6.12') / 'tools/testing/kunit/kunit.py', 'parse',
        f'--json={folder}/json', folder / 'ktap', status=None)
    return [(case['name'], case['status'])
            for case in json.loads((folder / 'json').read_text())['test_cases']]


@tier('ci')
@pytest.mark.parametrize('mode', ['gcov', *in_tier('all', 'source')])
def test_each_test_has_just_its_own_counts_even_if_it_kills_the_kernel(mode):
    work = eventful(mode).work
    captures = sorted(work.glob('tests/*'))
    assert [(facts(capture)['test'], facts(capture)['result'], hits(work, capture))
            for capture in captures] == [event[1:] for event in EVENTS]
    assert [facts(capture)['test'] for capture in captures
            if 'recovered 1' in manifest(capture)] == ['panics', 'hangs']
    total = sum(calls for *_, calls in EVENTS)
    assert hits(work, work / 'tests') == total
    assert hits(work, work / 'capture.tar') == hits(work) == total + 3 * 100
    assert hits(work, work / 'capture.tar', *captures) == total + 3 * 100


@tier('ci')
def test_capture_has_the_status_and_the_duration():
    fails, slow = (facts(next(eventful('gcov').work.glob(f'tests/*-{name}.tar')))
                   for name in ('fails', 'slow'))
    assert fails['status'] == '3' and int(fails['milliseconds']) >= 1000
    assert 'status' not in slow and int(slow['milliseconds']) >= 3000


@tier('ci')
def test_results_are_ktap_whatever_the_tests_print():
    out = eventful('gcov').out
    assert [status for _, status in as_kunit_reads(out)] == \
        [{'passed': 'PASS', 'skipped': 'SKIP'}.get(result, 'FAIL') for _, _, result, _ in EVENTS]
    assert re.search(r'^last words\nnot ok 5 panics # ERROR crashed', out, re.M)
    assert out.endswith('# Totals: pass:3 fail:4 skip:1 total:8\n')


@tier('ci')
def test_each_test_has_its_own_logs():
    logs = eventful('gcov').work / 'test-logs'
    assert next(logs.glob('0001-*.out')).read_bytes() == \
        run('printf', NOISE).stdout.encode(errors='surrogateescape')
    assert next(logs.glob('0001-*.err')).read_text() == 'complaint\n'
    assert [log.name for log in logs.iterdir() if b'as asked' in log.read_bytes()] == \
        ['0005-panics.console']


@tier('ci')
def test_junit_file_has_each_result_and_its_output():
    [suite] = ElementTree.parse(eventful('gcov').junit).getroot()
    assert [suite.get(key) for key in ('tests', 'failures', 'errors', 'skipped')] == list('8131')
    assert [case.get('name') for case in suite] == [name for _, name, *_ in EVENTS]
    assert ']]>' in suite[0].findtext('system-out') and suite[2].find('skipped') is not None
    assert 'status 3' in suite[1].find('failure').get('message')
    assert float(suite[1].get('time')) >= 1
    assert 'as asked' in suite[4].findtext('error')
    assert suite[1].findtext('failure').startswith('failed with status 3\n')
    assert 'last words' in suite[4].findtext('error')


@tier('ci')
def test_which_lists_a_named_test_by_its_line():
    done = kerncov('which', '-w', eventful('gcov').work, '--list', 'hit')
    assert sorted(listed(done.stdout)) == sorted(line for line, *_, calls in EVENTS if calls)


@tier('ci')
def test_jobs_and_shards_add_up_to_the_list():
    """The first test of a shard ends only once the second has begun, so in another guest."""
    work, shared, folders = copy_of(one_and_die('gcov')), scratch(), [scratch(), scratch()]
    lines = [f'echo start; until [ -e {shared}/go ]; do sleep 1; done; echo end; {call(1)}',
             call(2), f'echo between; touch {shared}/go; {call(4)}', call(8), call(16)]
    done = run_list(work, lines, '--shard', '1/2', '--jobs', '2', '--share', shared,
                    '-o', folders[0])
    assert re.match(r'KTAP version 1\n1..3\nstart\nend\nok 1 .*\nbetween\nok 2 ', done.stdout)
    assert hits(work, folders[0]) == hits(work, work / 'capture-1.tar') == 1 + 4 + 16
    run_list(work, lines, '--shard', '2/2', '-o', folders[1])
    assert sorted(path.name[:4] for folder in folders for path in folder.iterdir()) == \
        [f'000{number}' for number in range(1, 6)]
    kerncov('merge', '-o', shared / 'sum.tar', *folders)
    assert hits(work, shared / 'sum.tar') == 31
    assert 'has no capture.tar' in kerncov('report', '-w', work, status=1).stderr


@tier('ci')
def test_failed_set_up_shows_in_every_result():
    work, junit = copy_of(one_and_die('gcov')), scratch() / 'junit.xml'
    done = run_list(work, ['true', ': more'], '--junit', junit, '--', 'sh', '-c', 'exit 7',
                    status=7)
    assert as_kunit_reads(done.stdout) == [('true', 'FAIL'), (': more', 'FAIL')]
    assert [error.get('message') for error in ElementTree.parse(junit).iter('error')] == \
        ['did not run'] * 2


@pytest.mark.parametrize('line, name', [('true \t ', 'true'), ('echo a\\   ', 'echo a\\ ')])
def test_blanks_that_end_a_line_are_no_part_of_its_name(line, name):
    refusal = run_list(scratch(), [line, f'@name="{name}" false'], status=1).stderr
    assert refusal.endswith(f'two different tests have the name {name}\n')


def test_bad_settings_and_options_are_refused_before_any_boot():
    for lines, cause in [
            (['true', '@timeout=soon true'], ':2: @timeout takes a whole number'),
            (['@nmae=a true'], 'is not @name'), (['@name= true'], 'is empty'),
            (['@expect=" " true'], '@expect is empty'),
            (['@name="a true'], 'quotes'), (['@name=a'], 'command is missing'),
            (['@name=a true', '@name=a false'], 'two different tests')]:
        assert cause in run_list(scratch(), lines, status=1).stderr
    assert '--expect is empty' in run_list(scratch(), ['true'], '--expect', ' ', status=2).stderr
    for words in '--shard 0/2', '--shard 3/2', '--shard 1', '--jobs 0', '--junit -':
        assert words.split()[0] in run_list(scratch(), ['true'], *words.split(), status=2).stderr
    (disk := scratch() / 'disk').write_bytes(bytes(1 << 20))
    assert 'cannot share' in run_list(scratch(), ['true'], '-j2', '--disk', disk, status=2).stderr
    assert 'need tests' in kerncov('run', '--jobs', '2', '--', 'true', status=2).stderr


@once
def troubled_suites(kernel):
    work = copy_of(tree_work(kernel)) if kernel == BUILTIN else work_for(kernel)
    kerncov('build', '-w', work, '--kdir', kernel.dir(), MODULES, '--', 'NAMES=suites')
    return work


def run_suites(work, trouble, *words, **options):
    """Return each suite's status, and its calls of square()."""
    done = kerncov('run', '-w', work, '--kunit', '--append', 'kunit.filter_glob=square_*',
                   '--param', f'suites.trouble={trouble}', *words, **options)
    print(done.stderr)
    assert 'passed over' not in kerncov('report', '-w', work, status=None).stderr
    place = f'suites.c:{line_of(MODULES / "suites.c", "shared")}'
    counts = dict(reversed(shlex.split(line))
                  for line in kerncov('which', '-w', work, place).stdout.splitlines())
    return {name: (status, int(counts[name])) for name, status in as_kunit_reads(done.stdout)}


@tier('ci')
@on(BUILTIN, DEBUG)
def test_suite_that_panics_has_its_capture_and_the_others_run(kernel):
    assert run_suites(copy_of(troubled_suites(kernel)), 'panic', status=1) == \
        {'square_small': ('FAIL', 2), 'square_large': ('PASS', 3)}


@tier('ci')
@on(DEBUG)
def test_file_that_leaves_the_current_folder_does_not_stop_later_boots(kernel):
    """This kernel has no overlay, so the folder is copied, and it boots for each suite."""
    folder = files_in(scratch(), {'shared/draft': ''})
    assert run_suites(copy_of(troubled_suites(kernel)), 'none', '--share', 'shared', '--', 'rm',
                      '-f', 'shared/draft', cwd=folder) == \
        {'square_small': ('PASS', 2), 'square_large': ('PASS', 3)}
    assert not (folder / 'shared/draft').exists()


@tier('ci')
@on(BUILTIN)
def test_kunit_judges_an_oops_itself_in_a_kernel_with_fault_tests(kernel):
    """This kernel has none, so the module faults, and the configuration says that it may."""
    work, junit = copy_of(troubled_suites(kernel)), scratch() / 'junit.xml'
    with (work / 'kernel/config').open('a') as config:
        config.write('CONFIG_KUNIT_FAULT_TEST=y\n')
    assert run_suites(work, 'oops', '--junit', junit, status=1, crash='BUG') == \
        {'square_small': ('FAIL', 2), 'square_large': ('PASS', 3)}
    assert 'Kernel panic' not in (work / 'console.log').read_text()
    [failure] = ElementTree.parse(junit).iter('failure')
    assert 'small_numbers: try faulted' in failure.text
