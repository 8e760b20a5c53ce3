# SPDX-License-Identifier: GPL-2.0
"""kerncov run --ssh, on guests that stand for real machines."""

import contextlib
import re
import shutil
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from fixtures import (BUILTIN, MODULES, STOCK, copy_of, files_in, image_of, linger_work,
                      module_work, static_tool, tree_work)
from harness import (AWKWARD, KERNCOV, SANITIZER_REPORT, TOP, get_kernel, kerncov, report, run,
                     scratch, wait_until)
from outputs import calls_by_test
from regions import REGION
from remote import serving, ssh_command, ssh_env
from test_faults import RIGHT, WORDS, built, results_in
from tiers import on, tier

pytestmark = tier('ci')
on_one_box = pytest.mark.xdist_group('ssh')
PANIC = 'echo c >/proc/sysrq-trigger'


def call(times):
    return f'echo {times} >/sys/module/one/parameters/calls'


def hits(work, **options):
    return report(work, **options)[f'{MODULES}/hit.c'].functions['hit']


@pytest.fixture(scope='module')
def booted_box():
    modules = linger_work() / 'modules'
    with serving(STOCK.image(), **{f'spare/{name}.ko': modules / f'{name}.ko'
                                   for name in ('kerncov', 'one')}) as box:
        yield box


@pytest.fixture
def box(booted_box):
    """No run may leave anything behind."""
    before = booted_box.state()
    yield booted_box
    assert booted_box.state() == before


@pytest.fixture
def work():
    return copy_of(linger_work())


def over_ssh(box, work, *words, env=None, **options):
    return kerncov('run', '-w', work, '--ssh', box.root, *words, env=env or ssh_env(), **options)


@contextlib.contextmanager
def started(work, *words, **options):
    """A run that goes on in the background. Its messages are in its attribute "said"."""
    said = scratch() / 'said'
    with said.open('w') as errors, subprocess.Popen(
            ['env', '--default-signal', KERNCOV, 'run', '-w', work, *words], env=ssh_env(),
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, text=True,
            **options) as tool:
        tool.said = said
        try:
            yield tool
        finally:
            tool.kill()
    assert not SANITIZER_REPORT.search(said.read_text()), said.read_text()


def list_of(*lines):
    return files_in(scratch(), {'tests': ''.join(f'{line}\n' for line in lines)}) / 'tests'


def await_output(tool, word):
    assert any(line == f'{word}\n' for line in tool.stdout), tool.said.read_text()


@on_one_box
def test_a_command_gets_its_words_files_and_input_and_nothing_else_of_the_host(box, work):
    folder = files_in(scratch(), {'my tests/run.sh': '#!/bin/sh\necho "$1"\n', 'secret': 'no'})
    (folder / 'my tests/link').symlink_to('run.sh')
    far = files_in(scratch(), {'a $b': 'far\n'}) / 'a $b'
    calls = scratch() / 'calls'
    script = f'''"./my tests/link" "$0"; find . | sort; cat 'a $b' -; echo "${{SECRET-unset}}"
        cut -d " " -f 1 /proc/modules | grep -E "crc[78_]|one" | sort | xargs
        ls "$KERNCOV_MODULES/one.ko" >/dev/null; {call(4)}; mkdir m; mount -o bind /home m
        sleep 999 & echo oops >&2; exit 3'''
    done = over_ssh(box, work, '--copy', 'my tests', '--copy', far, '--param', 'one.calls=2', '--',
                    'sh', '-ec', script, AWKWARD, cwd=folder, input='piped\n', status=3,
                    env=ssh_env(SECRET='1', KERNCOV_SSH=f'echo >>{calls}; {ssh_command()}'))
    assert done.stdout == f'{AWKWARD}\n.\n./a $b\n./my tests\n./my tests/link\n' \
        './my tests/run.sh\nfar\npiped\nunset\ncrc7 crc8 crc_itu_t one\n'
    assert 'oops\n' in done.stderr and calls.read_text() == '\n'
    assert hits(work) == 2 + 4
    assert report(work)[f'{MODULES}/driver.c'].functions['driver_exit'] == 1


@on_one_box
def test_a_list_has_results_time_limits_complaints_and_a_capture_for_each_test(box, work):
    junit = scratch() / 'junit.xml'
    done = over_ssh(box, work, '--junit', junit, '--each', list_of(
        f'@name=a {call(3)}', f'@name=slow @timeout=1 {call(5)}; sleep 99',
        '@name=warns echo loud >/sys/module/die/parameters/complain',
        f'@name=b test -f set-up && seq 400000 && {call(7)}'), '--', 'touch', 'set-up', status=1,
        crash='WARNING')
    assert re.findall(r'^((?:not )?ok) \d (\w+)(?: # (\w+))?', done.stdout, re.M) == [
        ('ok', 'a', ''), ('not ok', 'slow', 'TIMEOUT'), ('not ok', 'warns', 'made'),
        ('ok', 'b', '')]
    assert ''.join(f'{n}\n' for n in range(1, 400001)) in done.stdout
    assert 'WARNING' in ElementTree.parse(junit).findtext('.//failure')
    assert calls_by_test(work, 'hit') == {'a': 3, 'slow': 5, 'b': 7} and hits(work) == 15


@on_one_box
def test_a_user_who_is_not_root_needs_sudo(box, work):
    words = 'run', '-w', work, '--ssh', box.root.replace('root@', 'other@'), '--', 'id', '-u'
    assert kerncov(*words, env=ssh_env()).stdout == '0\n'
    box.machine.do('touch /tmp/password')
    said = kerncov(*words, env=ssh_env(), status=1).stderr
    box.machine.do('rm /tmp/password')
    assert 'a password is required' in said and "must be root or have 'sudo -n'" in said


@on_one_box
def test_another_kernel_and_modules_that_are_loaded_are_refused(box, work):
    box.machine.do('insmod /spare/kerncov.ko; insmod /spare/one.ko')
    assert "run 'rmmod one kerncov' there" in over_ssh(box, work, '--', 'true', status=1).stderr
    box.machine.do('rmmod one; rmmod kerncov')
    index = work / 'kerncov-work'
    index.write_text(index.read_text().replace('release 6.1', 'release 6.2'))
    assert re.search(r'runs kernel 6\.1\S+ on x86_64, but the build is for 6\.2',
                     over_ssh(box, work, '--', 'true', status=1).stderr)


@on_one_box
def test_a_dependency_that_the_host_lacks_comes_from_the_machine(box, work):
    index = work / 'kerncov-work'
    index.write_text(re.sub('kdir .*', 'kdir /nowhere', index.read_text()))
    assert 'crc_itu_t is needed' in over_ssh(box, work, '--', 'true', status=1).stderr
    module = next(STOCK.dir().parents[2].rglob('crc-itu-t.ko'))
    run(*ssh_command().split(), box.root, 'd=/lib/modules/$(uname -r); mkdir -p $d; '
        'cat >$d/crc-itu-t.ko; echo crc-itu-t.ko: >$d/modules.dep', stdin=module.open())
    over_ssh(box, work, '--', 'grep', 'crc_itu_t', '/proc/modules')
    box.machine.do('rm -r /lib/modules')


@on_one_box
def test_a_second_run_waits_and_ctrl_c_keeps_the_counts(box, work):
    other = copy_of(work)
    with started(work, '--ssh', box.root, '--', 'sh', '-c', f'{call(3)}; echo ready; sleep 999',
                 start_new_session=True) as first:
        await_output(first, 'ready')
        with started(other, '--ssh', box.root, '--', 'sh', '-c', call(5)) as second:
            wait_until(lambda: 'waiting for another run' in second.said.read_text(), 120)
            run('kill', '-INT', '--', f'-{first.pid}')
            assert (first.wait(), second.wait()) == (128 + signal.SIGINT, 0)
    assert (hits(work), hits(other)) == (3, 5)


@on_one_box
def test_a_dropped_connection_costs_only_the_running_test(box, work):
    drop = 'kill $(ps | awk "/[d]ropbear/ { last = \\$1 } END { print last }"); sleep 999'
    done = over_ssh(box, work, '--param', 'one.calls=1', '--each', list_of(
        f'@name=a {call(3)}', f'@name=drops {drop}', f'@name=b {call(7)}'), status=1)
    assert f'not ok 2 drops # ERROR was running when the connection to {box.root} was lost' in \
        done.stdout and 'has not rebooted' in done.stderr
    assert calls_by_test(work, 'hit', status=1) == {'a': 3, 'b': 7}
    assert hits(work, status=1) == 1 + 3 + 1 + 7


@on_one_box
def test_reserved_ram_has_the_counts_of_a_test_that_crashes_the_machine(box, work):
    done = over_ssh(box, work, '--param', f'kerncov.region={REGION}', '--param', 'one.calls=1',
                    '--each', list_of(f'@name=a {call(3)}', f'@name=dies {call(5)}; {PANIC}',
                                      f'@name=b {call(7)}'), status=1)
    box.machine.await_boot()
    assert f'not ok 2 dies # ERROR was running when {box.root} crashed or was rebooted' in \
        done.stdout and '\nok 3 b\n' in done.stdout
    assert calls_by_test(work, 'hit') == {'a': 3, 'dies': 5, 'b': 7}
    assert hits(work) == 1 + 3 + 5 + 1 + 7


@on_one_box
def test_machines_share_a_list_and_one_that_is_killed_leaves_the_rest_to_the_other(box, work):
    wait = 'echo ready; until [ -f /tmp/go ]; do sleep 0.2; done; rm /tmp/go'
    tests = list_of(f'@name=a {wait}', f'@name=b {wait}', f'@name=c {call(2)}',
                    f'@name=d {call(3)}')
    with serving(STOCK.image()) as doomed, started(
            work, '--ssh', box.root, '--ssh', doomed.root, '--wait', '3', '--each', tests) as tool:
        wait_until(lambda: len(list(work.glob('test-logs/000[12]*.out'))) == 2, 120)
        doomed.machine.kill()
        wait_until(lambda: f'giving up on {doomed.root}' in tool.said.read_text(), 120)
        box.machine.do('touch /tmp/go')
        results = re.findall(r'^((?:not )?ok) \d (\w)', tool.stdout.read(), re.M)
        assert tool.wait() == 1
    assert sorted(results[:2])[0][0] == 'not ok' and [ok for ok, _ in results].count('ok') == 3
    assert calls_by_test(work, 'hit', status=1) == {'c': 2, 'd': 3}


@on_one_box
def test_a_sweep_finds_a_leak_there(box):
    work, command = copy_of(built(STOCK)), ['--', 'sh', '-c', 'echo careless >/dev/planted']
    found = [result for result in results_in(over_ssh(box, work, '--faults', *command,
                                                      status=1).stdout) if not result.ok]
    assert len(found) == 2 and all('memory leaks' in result.reason for result in found)
    assert f'--ssh {box.root}' in found[0].replay
    assert 'Ran only after an injected fault' in kerncov('report', '-w', work).stdout


@tier('all')
@on_one_box
def test_a_sweep_of_the_right_twin_finds_nothing_there(box):
    script = f'for word in {WORDS}; do echo $word >/dev/planted || exit; done'
    over_ssh(box, copy_of(built(STOCK)), '--faults', *RIGHT, '--', 'sh', '-c', script)


@on(BUILTIN)
def test_a_kernel_with_the_runtime_built_in_gives_each_run_its_own_counts(kernel):
    work, modules = copy_of(tree_work(kernel)), copy_of(module_work(kernel))

    def readings():
        [counts] = [counts for name, counts in report(work).items() if 'proc/cmdline.c' in name]
        return counts.functions['cmdline_proc_show']
    with serving(image_of(kernel)) as box:
        over_ssh(box, work, '--', 'cat', '/proc/cmdline', '/proc/cmdline')
        assert readings() == 2
        over_ssh(box, work, '--each', list_of('cat /proc/cmdline', 'true'), '--', 'cat',
                 '/proc/cmdline', '/proc/cmdline')
        assert readings() == 3 and calls_by_test(work, 'cmdline_proc_show') == \
            {'cat /proc/cmdline': 1}
        over_ssh(box, modules, '--no-load', '--', 'sh', '-c',
                 'insmod $KERNCOV_MODULES/one.ko calls=4')
        assert hits(modules) == 4

        [latest] = work.glob('builds/*')
        shutil.copytree(latest, work / 'builds/abcd')
        index = work / 'kerncov-work'
        index.write_text(index.read_text().replace(latest.name, 'abcd'))
        assert 'another build of this kernel' in over_ssh(box, work, '--', 'true', status=1).stderr


@tier('all')
def test_an_arm64_machine_runs_a_list():
    work, headers = scratch() / 'work', get_kernel('stock', '6.1:arm64')
    static_tool('arm64')
    kerncov('build', '-w', work, '--kdir', headers, TOP / 'samples', '--',
            'CROSS_COMPILE=aarch64-linux-gnu-')
    with serving(next(headers.parents[2].glob('boot/vmlinuz-*')), 'arm64') as box:
        over_ssh(box, work, '--copy', TOP / 'samples/test.sh', '--each',
                 list_of('./test.sh', '[ $(uname -m) = aarch64 ]'), cwd=scratch())
    # test.sh writes three expressions.
    assert calls_by_test(work, 'rpn_write') == {'./test.sh': 3}


@pytest.mark.parametrize('words, message, status', [
    (['--ssh', '-oProxyCommand=x'], 'takes a destination', 2),
    (['--ssh', 'a', '--disk', '1M'], '--disk is for guests of QEMU', 2),
    (['--ssh', 'a', '--ssh', 'b'], 'need tests to share', 2), (['--copy', '.'], 'need --ssh', 2),
    (['--ssh', 'a', '--copy', 'absent'], '--copy absent', 1),
    (['--ssh', 'a', '--copy', '/etc/passwd', '--copy', '/usr/bin/passwd'], 'have one name', 1),
    (['--ssh', 'a'], 'cannot start on a: ssh has ended with status 255', 1)])
def test_what_cannot_work_is_named(work, words, message, status):
    assert message in kerncov('run', '-w', work, *words, '--', 'true', status=status,
                              cwd=scratch(), env=ssh_env(KERNCOV_SSH='exit 255;')).stderr
