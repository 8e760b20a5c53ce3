# SPDX-License-Identifier: GPL-2.0
"""kerncov run, when it meets signals, other runs, floods of output or a lack of memory."""

import gzip
import hashlib
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

from fixtures import STOCK, copy_of, line_of, sample, stand_in
from harness import (HERE, KERNCOV, SANITIZER_REPORT, assert_no_faults, kerncov, manifest, once,
                     report, run, scratch, wait_until)
from tiers import tier

ADD = "echo '1 2 +' >/dev/rpn"
NUMBERS = 2000000

# It leaves a daemon that prints, and that forks into a new session only once a test asks.
SET_UP = '''mkfifo /tmp/ask /tmp/answer
(while read -r word </tmp/ask; do
    echo "the daemon heard $word"; setsid -f sh -c 'echo $$ >/tmp/answer; exec sleep 1000'
done) &'''
TESTS = [
    'echo one >/tmp/ask; cat /tmp/answer >/tmp/worker',
    "setsid -f sh -c 'echo $$ >/tmp/answer; exec sleep 1000'; cat /tmp/answer >/tmp/left",
    '[ ! -e /proc/$(cat /tmp/left) ] && echo the leftover is gone',
    # This has the kernel choose a process and kill it, as it does when memory runs out.
    f'{ADD}; echo $$ >/tmp/shell; echo f >/proc/sysrq-trigger; sleep 1000',
    '[ ! -e /proc/$(cat /tmp/shell) ] && echo the shell is gone',
    'echo two >/tmp/ask; cat /tmp/answer >/dev/null; kill $(cat /tmp/worker) && echo it lived',
    f'seq {NUMBERS}',
    f'{ADD}; {ADD}; echo waiting; sleep 1000',
    'echo never',
]


@contextmanager
def started(*words, **options):
    """A run in the background. Its standard error is in the file tool.errors."""
    errors = scratch() / 'errors'
    with errors.open('w') as file, subprocess.Popen([KERNCOV, 'run', *words], stderr=file,
                                                    stdout=subprocess.PIPE, **options) as tool:
        tool.errors = errors
        try:
            yield tool
        finally:
            tool.kill()
    assert not SANITIZER_REPORT.search(errors.read_text()), errors.read_text()


@once
def cancelled():
    """TESTS, up to a SIGTERM in the last but one."""
    work, temp, tests = copy_of(sample()[1]), scratch(), scratch() / 'tests'
    tests.write_text('\n'.join(TESTS))
    lines, numbers = [], hashlib.sha256()
    with started('-w', work, '--timeout', '3000', '--each', tests, '--', 'sh', '-c', SET_UP,
                 env={**os.environ, 'TMPDIR': str(temp)}) as tool:
        for line in iter(tool.stdout.readline, b''):
            if line[:-1].isdigit():
                numbers.update(line)
                continue
            lines.append(line.decode().strip())
            if line == b'waiting\n':
                held = int(run('du', '-sb', temp, status=None).stdout.split()[0])
                tool.terminate()
        status = tool.wait()
    assert 'waiting' in lines, tool.errors.read_text()
    assert_no_faults((work / 'console.log').read_text())
    return SimpleNamespace(work=work, lines=lines, numbers=numbers.digest(), held=held,
                           status=status, errors=tool.errors.read_text(), left=os.listdir(temp))


def additions(work, capture):
    path = sample()[0] / 'eval.c'
    return report(work, capture)[str(path)].lines[line_of(path, 'check_add')]


@tier('ci')
def test_sigterm_keeps_finished_tests_and_recovers_the_rest():
    done = cancelled()
    assert done.status == 128 + signal.SIGTERM and not done.left and 'never' not in done.lines
    names = [line[len('test '):] for capture in sorted(done.work.glob('tests/*'))
             for line in manifest(capture) if line.startswith('test ')]
    assert names == TESTS[:-1]
    assert f'{TESTS[-2]} was running when the run was ended' in done.errors
    assert additions(done.work, next(done.work.glob('tests/0008-*'))) == 2
    assert 'recovered 1' in manifest(done.work / 'capture.tar')
    assert additions(done.work, done.work / 'capture.tar') == 1 + 2


@tier('ci')
def test_daemons_of_the_set_up_stay_and_those_of_a_test_go():
    assert {'the daemon heard one', 'the daemon heard two', 'it lived',
            'the leftover is gone'} <= set(cancelled().lines)


@tier('ci')
def test_lack_of_memory_kills_the_test_and_keeps_its_capture():
    done = cancelled()
    assert f'{TESTS[3]} failed with status 137' in done.errors and 'the shell is gone' in done.lines
    assert additions(done.work, next(done.work.glob('tests/0004-*'))) == 1


@tier('ci')
def test_output_arrives_whole_and_does_not_pile_up():
    text = ''.join(f'{number + 1}\n' for number in range(NUMBERS)).encode()
    assert cancelled().numbers == hashlib.sha256(text).digest()
    assert cancelled().held < 5 << 20 < len(text) / 2


@tier('ci')
def test_reader_that_leaves_ends_the_command_and_the_capture_is_saved():
    work = copy_of(sample()[1])
    with started('-w', work, '--', 'sh', '-c', f'{ADD}; yes; {ADD}') as tool:
        assert tool.stdout.readline() == b'y\n'
        tool.stdout.close()
        assert tool.wait() == 128 + signal.SIGPIPE
    assert 'recovered 1' not in manifest(work / 'capture.tar')
    assert additions(work, work / 'capture.tar') == 2


def lives(pid):
    return run('ps', '-o', 'stat=', '-p', pid, status=None).stdout.strip()[:1] not in ('', 'Z')


@tier('test')
def test_killed_run_leaves_no_child_of_qemu_and_the_next_clears_its_files():
    work = copy_of(sample()[1])
    env, folder = stand_in('[ -e $dir/pid ] && exit 3\n'
                           'sleep 1000 & echo $! >$dir/new; mv $dir/new $dir/pid; wait')
    with started('-w', work, '--', 'true', env=env):
        wait_until((folder / 'pid').exists)
    wait_until(lambda: not lives((folder / 'pid').read_text().strip()))
    assert list(folder.glob('kerncov-*')) and list(work.glob('.kerncov-*'))

    done = kerncov('run', '-w', work, '--', 'true', env=env, status=1)
    assert 'QEMU failed with status 3' in done.stderr
    assert not list(folder.glob('kerncov-*')) and not list(work.glob('.kerncov-*'))


@tier('test')
def test_crash_of_qemu_at_boot_fails_no_test_and_leaves_nothing_behind():
    work, tests = copy_of(sample()[1]), scratch() / 'tests'
    tests.write_text(f'{ADD}\n')
    env, folder = stand_in(f'''ram=$(echo "$*" | grep -o 'mem-path=[^,]*' | cut -d= -f2)
        stat -Lc %s $ram >>$dir/sizes
        [ $(wc -l <$dir/sizes) = 3 ] && exec {shutil.which('qemu-system-x86_64')} "$@"
        yes 'Kernel panic - not syncing' | head -c 1M | tee $ram >$(ls $dir/*/console.out)
        kill -SEGV $$''')
    done = kerncov('run', '-w', work, '--each', tests, env=env)
    assert done.stderr.count('starting it again') == 2
    assert (folder / 'sizes').read_text().split() == ['0', '0', '0']
    assert additions(work, work / 'capture.tar') == 1


@tier('test')
def test_qemu_that_always_crashes_is_given_up():
    env, folder = stand_in('echo >>$dir/tries; kill -SEGV $$')
    done = kerncov('run', '-w', copy_of(sample()[1]), '--', 'true', env=env, status=1)
    assert 'QEMU itself died of a signal: Segmentation fault' in done.stderr
    assert (folder / 'tries').read_text() == '\n' * 3


@tier('test')
def test_crash_of_qemu_during_the_command_is_recovered_and_repeats_nothing():
    work = copy_of(sample()[1])
    env, folder = stand_in(f'echo $$ >>$dir/pids; exec {shutil.which("qemu-system-x86_64")} "$@"')
    with started('-w', work, '--', 'sh', '-c', f'{ADD}; echo added; sleep 1000', env=env) as tool:
        assert tool.stdout.readline().strip() == b'added'
        os.kill(int((folder / 'pids').read_text()), signal.SIGSEGV)
        assert tool.wait() == 1
    assert len((folder / 'pids').read_text().split()) == 1
    assert additions(work, work / 'capture.tar') == 1


@tier('test')
def test_full_tmpdir_stops_the_run_and_keeps_the_counts():
    """The disk is a file in $TMPDIR. The tests' captures go to that file system too."""
    work, small, tests = copy_of(sample()[1]), scratch(), scratch() / 'tests'
    tests.write_text(f'@name=first {ADD}\n@name=fills {ADD}; {ADD}; yes >/dev/vda; sleep 1000\n'
                     '@name=later true\n')
    done = run('unshare', '--map-root-user', '--mount', 'sh', '-c', """
        mount -t tmpfs -o size=8m small "$TMPDIR" && "$@" -o "$TMPDIR/tests"
        status=$?; cp -r "$TMPDIR/tests" "$0"; exit $status""", work / 'kept',
               KERNCOV, 'run', '-w', work, '--disk', '16M', '--each', tests, status=1,
               env={**os.environ, 'TMPDIR': str(small)})
    assert f'$TMPDIR ({small}) is full' in done.stderr and 'hung' not in done.stderr
    assert 'not ok 2 fills # ERROR was running when $TMPDIR filled up\n' \
           'not ok 3 later # ERROR did not run\n' in done.stdout
    assert [additions(work, capture) for capture in sorted(work.glob('kept/000*'))] == [1, 2]


@tier('test')
def test_runs_in_one_work_folder_keep_apart():
    work, tests, shard = copy_of(sample()[1]), scratch() / 'tests', scratch() / 'shard'
    tests.write_text('true\n')
    waiting, folder = stand_in('touch $dir/started; exec sleep 1000')
    # This one asks for a test, and ends as a guest does that has saved its captures.
    ending, _ = stand_in(f'''cd $dir/kerncov-*/exchange && : >request-0
        until [ -e order-0 ]; do sleep 0.1; done
        cp {sample()[1]}/capture.tar test.tar; echo status 0 >new; mv new request-1
        until [ -e order-1 ]; do sleep 0.1; done
        echo 0 >status; echo second | tee ../console.out >capture.tar''')

    def second(*words, status):
        return kerncov('run', '-w', work, *words, env=ending, status=status).stderr

    with started('-w', work, '--each', tests, env=waiting):
        wait_until((folder / 'started').exists)
        before = (work / 'capture.tar.old').read_bytes(), (work / 'console.log').read_bytes()
        assert 'another run' in second('--each', tests, status=1)
        assert 'another run' in second('--', 'true', status=1)
        assert 'another run' in second('--each', tests, '-o', work / 'tests', status=1)
        assert 'capture-2.tar' in second('--each', tests, '-o', shard, status=0)
    assert 'test true' in manifest(shard / '0001-true.tar')
    for path in work / 'capture-2.tar', work / 'console-2.log':
        assert path.read_text() == 'second\n'
    assert before == ((work / 'capture.tar.old').read_bytes(), (work / 'console.log').read_bytes())
    assert not os.listdir(work / 'tests') and not (work / 'capture.tar').exists()


@tier('test')
def test_results_replace_no_input():
    work, folder = copy_of(sample()[1]), scratch()
    (work / 'tests.old').mkdir()
    for path in folder / 'list', folder / 'test.sh', work / 'tests.old/list':
        path.write_text('true\n')
    shutil.copy(STOCK.image(), folder / 'kernel')
    (folder / 'link').symlink_to('kernel')
    for words in [['-o', 'list', '--each', 'list'], ['--each', work / 'tests.old/list'],
                  ['-o', 'link', '--kernel', 'kernel', '--', 'true'],
                  ['-o', 'test.sh', '--', 'sh', '-c', 'cd .; sh ./test.sh'],
                  ['-o', work / 'modules/rpn.ko', '--', 'true'],
                  ['-o', work / 'kerncov-work', '--', 'true']]:
        assert 'would replace' in kerncov('run', '-w', work, *words, cwd=folder, status=2).stderr
    assert (work / 'capture.tar').exists()


def test_recovered_capture_does_not_replace_the_dump():
    dump, data = scratch() / 'dump', gzip.decompress((HERE / 'formats/map-1.core.gz').read_bytes())
    dump.write_bytes(data)
    dump.with_name('link').symlink_to(dump)
    for script in '"$0" recover -o link dump', '"$0" recover -o - dump >>dump':
        assert 'would replace' in run('sh', '-c', script, KERNCOV, cwd=dump.parent, status=2).stderr
    assert dump.read_bytes() == data
