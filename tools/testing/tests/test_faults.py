# SPDX-License-Identifier: GPL-2.0
"""kerncov run --faults, on a driver with planted bugs and on its twin that has none."""

import gzip
import re
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest

from calculator import patch
from fixtures import (BUILTIN, MODULES, STOCK, STOCK_NEW, build_module, build_tree, compiler,
                      copy_of, files_in, line_of, restore_notes, tree_work, work_for)
from harness import (HERE, KERNCOV, TOP, get_kernel, kerncov, once, report, scratch,
                     wait_until)
from manual import in_shell, recipe
from outputs import html_source, json_report
from tiers import on, tier

pytestmark = tier('ci')
PLANTED = MODULES / 'planted/planted.c'
WORDS = 'oops twice stale careful careless busy lock work timer subtle'
RIGHT = '--param', 'planted.right=1'


def line(mark):
    return line_of(PLANTED, f'/* {mark} */')


# What the result of each marked call must say.
BUGS = {
    'init': f'memory leaks: 1 block from vzalloc() at planted.c:{line("leaked in init")}',
    'oops': 'the kernel crashes in the test: BUG: kernel NULL pointer dereference',
    'double free': 'BUG kmalloc-256',
    'write after free': 'BUG kmalloc-4k',
    'one caller': f'1 block from kmalloc() at planted.c:{line("leaked by the caller")}',
    'broken': 'the driver is left broken',
    'held lock': 'the test that follows hangs in do_lock()',
    'hang': 'the test hangs in do_work()',
    'warning': 'the kernel complains in the test: WARNING: ',
}


@dataclass
class Result:
    ok: bool
    name: str
    line: int
    reason: str
    replay: str


def results_in(ktap):
    results = [Result(not failed, name, int(number), reason, replay)
               for replay, failed, name, number, reason in re.findall(
                   r'^(?:# replay: (.*)\n)?(not )?ok \d+ ([^:]*:(\d+): [^#\n]*?)(?: # (.*))?$',
                   ktap, re.M)]
    assert f'\n1..{len(results)}\n' in ktap
    return results


@once
def built(kernel):
    work = work_for(kernel)
    kerncov('build', '-w', work, '--kdir', kernel.dir(), '--faults', PLANTED.parent, '--',
            compiler(kernel))
    return work


def prepared(kernel=STOCK):
    """A folder with a work folder, and a list whose second test is the quicker."""
    folder = files_in(scratch(), {'my tests': (
        f'@name=all sleep 0.2; for word in {WORDS}; do echo $word >/dev/planted || exit; done\n'
        '@name=quick echo oops >/dev/planted\n')})
    copy_of(built(kernel)).rename(folder / 'kerncov-out')
    return folder


@dataclass
class Sweep:
    folder: Path
    results: list[Result]
    messages: str

    @property
    def work(self):
        return self.folder / 'kerncov-out'


def sweep(folder, *options, status=0):
    done = in_shell('kerncov run --faults "$@"', *options, cwd=folder, status=status)
    return Sweep(folder, results_in(done.stdout), done.stderr)


@once
def of_bugs(kernel=STOCK):
    return sweep(prepared(kernel), '--each', 'my tests', '--junit', 'junit.xml', status=1)


@once
def of_twin(kernel=STOCK):
    return sweep(prepared(kernel), '--each', 'my tests', *RIGHT)


def with_bugs(test):
    """One worker has them all, or the other would only wait for the sweep."""
    return pytest.mark.xdist_group('planted')(test)


@with_bugs
@on(STOCK, STOCK_NEW)
def test_each_planted_bug_is_found_at_its_line_and_nothing_else_is(kernel):
    found = [result for result in of_bugs(kernel).results if not result.ok]
    assert sorted(result.line for result in found) == sorted(map(line, BUGS))
    by_line = {result.line: result for result in found}
    for mark, words in BUGS.items():
        assert words in by_line[line(mark)].reason
    assert f'in helper(), from do_careless() at planted.c:{line("the caller")}, from ' in \
        by_line[line('one caller')].name
    assert not [result for result in of_bugs(kernel).results if result.ok and result.reason]


@on(STOCK, STOCK_NEW)
def test_the_right_twin_has_no_finding_and_no_call_fails_that_cannot(kernel):
    twin = of_twin(kernel)
    assert all(result.ok and not result.reason for result in twin.results)
    text = PLANTED.read_text().split('\n')
    can_fail = [number for number, code in enumerate(text, 1) if 'cannot fail' not in code and
                re.search(r'(alloc|strdup|free_page|_reset|_user|ible|_register)\([^p]|c\(PA',
                          code)]
    assert sorted(result.line for result in twin.results) == sorted([*can_fail, line('one caller')])
    assert f'even when no call fails, and that much is no finding: kmalloc() at planted.c:' \
           f'{line("handed on")}\n' in twin.messages


@with_bugs
@pytest.mark.parametrize('mark', [
    mark if mark == 'oops' else pytest.param(mark, marks=tier('all')) for mark in BUGS])
def test_a_replay_shows_the_finding_again_and_leaves_the_sweeps_results(mark):
    bugs = of_bugs(STOCK)
    [found] = [result for result in bugs.results if not result.ok and result.line == line(mark)]
    before = (bugs.work / 'capture.tar').read_bytes()
    [again] = results_in(in_shell(found.replay, cwd=bugs.folder, status=1).stdout)
    assert (again.name, again.ok) == (found.name, False) and BUGS[mark] in again.reason
    assert (bugs.work / 'capture.tar').read_bytes() == before
    assert found.replay.startswith(f'kerncov run --fault {1 + (mark in ("oops", "init"))}:')


@with_bugs
def test_junit_has_each_result_and_the_replay():
    bugs = of_bugs(STOCK)
    cases = list(ElementTree.parse(bugs.folder / 'junit.xml').iter('testcase'))
    assert [(case.get('name'), case.find('failure') is None) for case in cases] == \
        [(result.name, result.ok) for result in bugs.results]
    assert all(result.replay in ''.join(case.itertext())
               for case, result in zip(cases, bugs.results))


@with_bugs
def test_every_output_tells_what_ran_only_after_a_fault_and_what_was_found():
    work, html, only = of_bugs(STOCK).work, scratch(), line('only after a fault')
    [file] = json_report('-w', work)['files']
    [without] = report(work, '--no-faults').values()
    marked = {each['line'] for each in file['lines'] if each.get('needs_fault')}
    assert only in marked
    assert marked == {each['line'] for each in file['lines']
                      if each['count'] and not without.lines[each['line']]}
    # Each of the two tests has run twice.
    assert without.functions['do_oops'] == 4 and without.functions['do_busy'] == 2
    assert sorted(each['line'] for each in file['findings']) == sorted(map(line, BUGS))

    for output in [], ['--lcov', '-'], ['--cobertura', '-'], ['--markdown', '-']:
        text = kerncov('report', '-w', work, '--all', '--html', html, *output).stdout
        assert re.search(rf'only after an injected fault\W.*planted.c: \d+ lines: [-\d, ]* {only},',
                         text, re.S) and 'left broken' in text
    assert html_source(html, 'planted.c')['findings'] == file['findings']
    assert 'only after a fault */\n              | ^ only after an injected fault\n' in \
        kerncov('report', '-w', work, '--show', 'planted.c').stdout
    assert not kerncov('which', '-w', work, f'planted.c:{only}').stdout


def test_a_sum_by_itself_has_the_faults_and_says_that_it_cannot_tell_them_apart():
    work, merged = of_twin(STOCK).work, scratch() / 'merged.tar'
    kerncov('merge', '-o', merged, work)
    for capture in work / 'capture.tar', merged:
        assert report(work, capture) == report(work)
        assert 'can tell which' in kerncov('report', '-w', work, capture).stdout
        assert 'cannot be taken out' in \
            kerncov('report', '-w', work, '--no-faults', capture, status=1).stderr


def test_with_no_fault_on_a_build_counts_as_any_other():
    folder, plain = prepared(), work_for(STOCK)
    build_module(plain, PLANTED.parent, args=[compiler(STOCK)])
    for work in plain, folder / 'kerncov-out':
        kerncov('run', '-w', work, '--', 'sh', '-c',
                f'for word in {WORDS}; do echo $word >/dev/planted; done')
    assert report(plain) == report(folder / 'kerncov-out')
    assert b'kerncov_fault' not in re.sub(rb'kerncov_faults\.h', b'',
                                          (plain / 'modules/planted.ko').read_bytes())


def test_a_patch_chooses_its_calls_and_shards_add_up():
    folder, text = prepared(), PLANTED.read_text()
    before = re.sub(r'.*/\* double free \*/\n|.*/\* only after a fault \*/\n', '', text)
    (folder / 'patch').write_text(patch(before, text, 'a/planted.c', 'b/planted.c'))
    names = [result.name for shard in ('1/2', '2/2') for result in sweep(
        folder, *RIGHT, '--diff', 'patch', '--shard', shard, '--', 'sh', '-ec',
        'for word in twice careful careless; do echo $word >/dev/planted; done').results]
    assert sorted(re.findall(r'(\d+): kmalloc.. in (\w+).., from (\w+)', '\n'.join(names))) == [
        (str(line('double free')), 'do_twice', 'planted_write'),
        (str(line('one caller')), 'helper', 'do_careful')] and len(names) == 2
    [counts] = report(folder / 'kerncov-out').values()
    assert counts.lines[line('only after a fault')] == 1


def test_a_test_that_does_not_pass_by_itself_stops_the_sweep():
    done = in_shell('kerncov run --faults -- mkdir /tmp/once', cwd=prepared(), status=1)
    assert 'the test fails with status 1 when it runs a second time' in done.stderr
    assert 'File exists' in done.stderr and 'ok ' not in done.stdout


@tier('all')
def test_leftovers_of_a_failed_test_are_no_finding():
    test = 'mount -t tmpfs none /mnt; mkdir /mnt/a /tmp/a; echo careful >/dev/planted; rmdir /tmp/a'
    results = sweep(prepared(), *RIGHT, '--', 'sh', '-ec', test).results
    [skipped] = [result for result in results if result.line == line('one caller')]
    assert re.match('SKIP .*has not cleaned up', skipped.reason) and '--fault 1:' in skipped.replay


@tier('all')
def test_a_call_that_is_not_reached_again_is_a_skip():
    folder = prepared()
    results = sweep(folder, *RIGHT, '--share', folder, '--', 'sh', '-c',
                    'mkdir first 2>/dev/null && echo careful >/dev/planted; :').results
    assert [result.reason for result in results if result.line == line('one caller')] == \
        ['SKIP the call was not reached again']


@tier('all')
def test_a_sweep_that_is_stopped_keeps_what_it_found():
    folder = prepared()
    with (folder / 'out').open('w') as out, subprocess.Popen(
            [KERNCOV, 'run', '--faults', '--each', 'my tests', '--jobs', '2'], cwd=folder,
            stdout=out, stderr=subprocess.DEVNULL) as tool:
        wait_until(lambda: 'not ok' in (folder / 'out').read_text())
        tool.send_signal(signal.SIGTERM)
    assert tool.returncode and 'did not run' in results_in((folder / 'out').read_text())[-1].reason
    [file] = json_report('-w', folder / 'kerncov-out', status=None)['files']
    assert line('init') in [each['line'] for each in file['findings']]


def test_the_manual_leads_from_the_sample_to_its_bugs():
    folder = scratch() / 'sample'
    shutil.copytree(TOP / 'samples', folder, ignore=shutil.ignore_patterns('kerncov-out'))
    said = in_shell(recipe('faults', 'sed -i'), cwd=folder, status=1).stdout
    for shown in recipe('faults', 'ok 1 ').splitlines():
        assert f'\n{shown.removesuffix("...")}' in said


OWN = '''#include <linux/module.h>
static int zs_malloc(void) { return 0; }
static int probe(void) { return 0; }
static int number;
static int start(void)
{
    int err = kstrtoint("1", 0, &number);
    if (err)
        return err;
    return zs_malloc() ?: probe();
}
static void end(void) {}
module_init(start);
module_exit(end);
MODULE_LICENSE("GPL");
'''


def test_users_add_to_the_catalogue_and_learn_what_it_lacks():
    folder = files_in(scratch(), {'src/Kbuild': 'obj-m := own.o\n', 'src/own.c': OWN})
    (folder / 'list').write_bytes(gzip.compress(b'\xef\xbb\xbf# Mine\r\nprobe\t-EIO  # why\r\n'))
    build_module(folder / 'kerncov-out', folder / 'src', '--faults', '--catalogue', folder / 'list')
    done = sweep(folder, '--', 'true')
    assert [result.name for result in done.results] == \
        [f'own.c:{line_of(folder / "src/own.c", "?: probe")}: probe() in start()']
    assert 'are not in the catalogue: kstrtoint() at own.c:7\n' in done.messages


@pytest.mark.parametrize('text, words', [
    ('f', 'say what f fails with'), ('f -ENOSUCH', 'say what f fails with'),
    ('f() NULL', "not a function's name"), ('f NULL size=0', 'size=0 is not a setting'),
    ('f NULL first=g(1,2,3)', 'is not a setting'), ('f NULL old=1 state=2', 'state=2 is not')])
def test_a_wrong_line_of_a_catalogue_is_named(text, words):
    folder = files_in(scratch(), {'list': f'g NULL\n{text}\n'})
    said = build_module(work_for(STOCK), PLANTED.parent, '--faults', '--catalogue', folder / 'list',
                        status=1).stderr
    assert re.search(f'list:2: .*{re.escape(words)}', said)


@tier('all')
@on(BUILTIN)
def test_a_folder_of_a_whole_kernel_can_be_swept(kernel):
    tree_work(kernel)
    folder = scratch()
    build_tree(kernel, '--faults', '--only', 'fs/proc/fd.c', '--only', 'fs/proc/self.c').rename(
        folder / 'kerncov-out')
    restore_notes(kernel, 'fs/proc/cmdline')
    done = sweep(folder, '--append', 'kunit.enable=0', '--', 'readlink', '/proc/self')
    assert [result.ok for result in done.results if 'in proc_self_get_link()' in result.name]
    assert 'built into the kernel, leaks are not seen' in done.messages
    assert json_report('-w', done.work)['after_faults']


SWEPT = HERE / 'guest/swept'
DRIVERS = {
    'fs/minix': ['--disk', '2M', '--', SWEPT / 'files.sh', 'minix'],
    'fs/exfat': ['--disk', '8M', '--', SWEPT / 'files.sh', 'exfat'],
    'drivers/block/zram': ['--', SWEPT / 'zram.sh'],
    'drivers/block/null_blk': ['--', SWEPT / 'null_blk.sh'],
    'drivers/net/ethernet/intel/e1000': [
        '--qemu-arg', '-device', '--qemu-arg', 'e1000,romfile=', '--', SWEPT / 'e1000.sh'],
}


@tier('all')
@pytest.mark.parametrize('driver', DRIVERS)
def test_the_error_branch_after_each_call_of_a_real_driver_is_taken(driver):
    """Such a branch is the "if" that has the call, or that is the next statement."""
    folder = scratch()
    shutil.copytree(get_kernel('source', '6.12') / driver, folder / 'driver')
    kerncov('build', '--kdir', STOCK_NEW.dir(), '--faults', 'driver', cwd=folder)
    results = sweep(folder, *DRIVERS[driver], status=None).results
    taken, following = error_branches(json_report('-w', folder / 'kerncov-out'), results)
    print(f'{driver}: {taken} of {following}', *(each for each in results if each.reason), sep='\n')
    assert taken >= 0.95 * following > 5


def error_branches(coverage, results):
    taken = {}
    for result in results:
        [file] = [file for file in coverage['files'] if result.name.startswith(f'{file["name"]}:')]
        text = Path(file['path']).read_text().split('\n')
        rest = '\n'.join(text[result.line - 1:])
        found = re.match(r'[^;{]*?\bif \(|[^;{]*;\s*if \(', rest)
        number = result.line + rest[:found.end()].count('\n') if found else 0
        for each in file['lines']:
            if each['line'] == number and each.get('branches'):
                taken[file['name'], number] = all(way['count'] for way in each['branches'][0])
    return sum(taken.values()), len(taken)
