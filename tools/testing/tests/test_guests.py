# SPDX-License-Identifier: GPL-2.0
"""kerncov run."""

import json
import os
import subprocess
import time

import pytest

from fixtures import (MODULES, STOCK, STOCK_NEW, copy_of, exercise_writeboost, line_of, module_work,
                      sample, work_for, writeboost)
from harness import AWKWARD, KERNCOV, kerncov, manifest, report, run, scratch
from tiers import in_tier, on, tier

SURROUNDINGS = '''
import json, os, sys
def writes(path):
    try:
        open(path, "w").close()
    except OSError:
        return False
    return True
json.dump([sys.argv[2:], os.getcwd(), os.environ["GREETING"], os.cpu_count(),
           "quiet_word" in open("/proc/cmdline").read(), open("input").read(),
           [writes(path) for path in ("new", "/etc/new", "/tmp/new", sys.argv[1] + "/new")]],
          sys.stdout)
print("to stderr", file=sys.stderr)
sys.exit(7)
'''


def processes_using(folder):
    found = run('pgrep', '-f', str(folder), status=None)
    assert found.returncode in (0, 1)
    return found.stdout.split()


@tier('test')
def test_command_gets_its_surroundings():
    folder, share, capture = scratch() / AWKWARD, scratch() / 'a, b', scratch() / 'c.tar'
    folder.mkdir()
    share.mkdir()
    (folder / 'input').write_text('from the host')
    done = kerncov('run', '-w', copy_of(sample()[1]), '-o', capture, '--share', share,
                   '--cpus', '3', '--memory', '512M', '--append', 'quiet_word', '--',
                   '/usr/bin/python3', '-S', '-c', SURROUNDINGS, share, AWKWARD, '', cwd=folder,
                   status=7, env={**os.environ, 'GREETING': AWKWARD})
    assert json.loads(done.stdout) == [[AWKWARD, ''], str(folder), AWKWARD, 3, True,
                                       'from the host', [True, False, True, True]]
    assert done.stderr.startswith('to stderr\n')
    assert (share / 'new').exists() and os.listdir(folder) == ['input']
    functions = report(sample()[1], capture)[f'{sample()[0]}/device.c'].functions
    assert functions == {'rpn_init': 1, 'rpn_exit': 1, 'rpn_read': 0, 'rpn_write': 0}


@tier('test')
def test_parameters_reach_modules_and_gnu_tools_copy_counts():
    work = copy_of(module_work(STOCK))
    for name in 'failing', 'fake':
        (work / f'modules/{name}.ko').unlink()
    next(work.glob('builds/*/source/wide.c')).write_text('as if edited since')
    done = kerncov('run', '-w', work, '--param', 'one.calls=2', '--param', 'two.calls=30',
                   '--param', 'two.tpyo=1', '--', 'sh', '-ec', '''
        cd /tmp; file=$(find /sys/kernel/debug/gcov -name hit.gcda)
        cat "$file" >a; cp "$file" b; tar -cf - "$file" | tar -xOf - >c
        [ -s a ]; cmp a b; cmp a c; [ "$(stat -c %s "$file")" = "$(wc -c <a)" ]
        echo equal''', status=1)
    assert done.stdout == 'equal\n'
    assert 'two.tpyo=1: the module has no such' in done.stderr and 'calls' not in done.stderr
    assert 'the source of wide has changed' in done.stderr
    assert report(work, work)[str(MODULES / 'hit.c')].functions == {'hit': 32}


@tier('ci')
def test_module_that_fails_to_load_fails_the_run():
    work = copy_of(module_work(STOCK))
    (work / 'modules/fake.ko').unlink()
    (work / 'capture.tar').write_text('precious')
    done = kerncov('run', '-w', work, '--', 'echo', 'ran', status=1)
    assert (work / 'capture.tar.old').read_text() == 'precious'
    assert 'cannot load failing.ko' in done.stderr and 'failing: attempt' in done.stderr
    assert not done.stdout
    error_line = line_of(MODULES / 'failing.c', 'ENODEV')
    assert report(work)[str(MODULES / 'failing.c')].lines[error_line] == 1


@tier('test')
@pytest.mark.parametrize('kind', ['oops', *in_tier('ci', 'panic')])
def test_crash_fails_shows_the_console_and_leaves_the_counts(kind):
    work = copy_of(module_work(STOCK))
    (work / 'capture.tar').write_text('stale')
    command, sign = {
        'oops': ('insmod $KERNCOV_MODULES/quirks.ko; echo >/sys/module/quirks/parameters/oops',
                 'NULL pointer dereference'),
        'panic': ('echo c >/proc/sysrq-trigger', 'sysrq triggered crash'),
    }[kind]
    done = kerncov('run', '-w', work, '--no-load', '--', 'sh', '-c',
                   f'insmod $KERNCOV_MODULES/one.ko calls=7; {command}', status=1, crash=sign)
    assert 'crashed' in done.stderr and sign in done.stderr
    assert (work / 'capture.tar.old').read_text() == 'stale'
    assert 'recovered 1' in manifest(work / 'capture.tar')
    assert report(work)[str(MODULES / 'hit.c')].functions == {'hit': 7}
    assert 'approximate' not in kerncov('report', '-w', work).stderr


@tier('ci')
def test_hang_times_out_and_leaves_only_the_counts():
    temp, work = scratch(), copy_of(module_work(STOCK))
    # On a slow machine, the first limit runs out during the boot.
    for seconds in 15, 60, 240:
        done = kerncov('run', '-w', work, '--no-load', '--timeout', str(seconds), '--', 'sh', '-c',
                       'cd $KERNCOV_MODULES; insmod one.ko calls=7; insmod die.ko how=hang',
                       status=1, env={**os.environ, 'TMPDIR': str(temp)})
        if 'die: hanging' in (work / 'console.log').read_text():
            break
    assert f'timed out after {seconds} s' in done.stderr and "console's last lines" in done.stderr
    assert not processes_using(temp) and not list(temp.iterdir())
    assert 'recovered 1' in manifest(work / 'capture.tar')
    assert report(work)[str(MODULES / 'hit.c')].functions == {'hit': 7}


@tier('test')
def test_output_streams_and_a_killed_run_leaves_no_process():
    temp = scratch()
    with subprocess.Popen([KERNCOV, 'run', '-w', copy_of(sample()[1]), '--', 'sh', '-c',
                           'echo early; sleep 1000'], stdout=subprocess.PIPE,
                          env={**os.environ, 'TMPDIR': str(temp)}) as tool:
        first, running = tool.stdout.readline(), processes_using(temp)
        tool.kill()
    assert first == b'early\n' and running
    for _ in range(600):
        if not processes_using(temp):
            return
        time.sleep(0.1)
    raise AssertionError('QEMU outlived the tool')


@tier('test')
def test_refusals_name_the_cause():
    work = copy_of(sample()[1])
    assert 'kerncov build' in kerncov('run', '-w', scratch(), '--', 'true', status=1).stderr
    assert 'no such module' in kerncov('run', '-w', work, '--param', 'a.b=1', '--', 'true',
                                       status=2).stderr
    config = work / 'kernel/config'
    config.write_text(config.read_text().replace('CONFIG_9P_FS=m\n', ''))
    assert 'lacks CONFIG_9P_FS' in kerncov('run', '-w', work, '--', 'true', status=1).stderr


@on(STOCK_NEW)
def test_kernel_of_another_release_is_refused(kernel):
    done = kerncov('run', '-w', copy_of(sample()[1]), '--kernel', kernel.image(), '--', 'true',
                   status=1)
    assert 'the build is for 6.1.' in done.stderr


@tier('ci')
def test_real_driver_covers_its_write_path():
    source, work = writeboost(), work_for(STOCK)
    kerncov('build', '-w', work, '--kdir', STOCK.dir(), source)
    exercise_writeboost(work)
    functions = report(work)[f'{source}/dm-writeboost-target.c'].functions
    assert functions['process_write'] == 1024 * 1024 // 4096
    assert functions['writeboost_ctr'] == functions['writeboost_dtr'] == 1
