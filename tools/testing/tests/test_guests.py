# SPDX-License-Identifier: GPL-2.0
"""kerncov run."""

import fcntl
import gzip
import hashlib
import json
import os
import pty
import random
import re
import select
import shutil
import struct
import subprocess
import termios
import time

import pytest

from fixtures import (MODULES, STOCK, STOCK_NEW, compiler, copy_of, exercise_writeboost, installed,
                      line_of, module_work, sample, static_tool, work_for, writeboost)
from harness import (AWKWARD, KERNCOV, TOP, get_kernel, kerncov, manifest, once, report, run,
                     scratch)
from manual import in_shell, recipe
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


@tier('ci')
@pytest.mark.parametrize('error, status', [('ENODEV', 0), ('EIO', 1)])
def test_kernels_own_module_is_left_out_only_if_it_finds_no_device(error, status):
    source, work = scratch(), scratch() / 'work'
    for name, rest in {'absent': f'int probe(void) {{ return -{error}; }}\nEXPORT_SYMBOL(probe);',
                       'needy': 'static int start(void) { return probe(); }',
                       'other': 'static int start(void) { return 0; }'}.items():
        (source / f'{name}.c').write_text(
            f'#include <linux/module.h>\nint probe(void);\n{rest}\n'
            f'module_init({"probe" if name == "absent" else "start"});\n'
            'MODULE_LICENSE("GPL");\nMODULE_INFO(intree, "Y");\n')
    (source / 'Kbuild').write_text('obj-m := absent.o needy.o other.o\n')
    kerncov('build', '-w', work, '--kdir', STOCK.dir(), source, '--', compiler(STOCK))
    done = kerncov('run', '-w', work, '--', 'grep', '-oE', '^(absent|needy|other)', '/proc/modules',
                   status=status)
    assert done.stdout == ('' if status else 'other\n')
    assert re.findall(r'going on without (\w+)', done.stderr) == \
        ([] if status else ['absent', 'needy'])
    assert ('--no-load' in done.stderr) == bool(status)
    assert report(work)[str(source / 'absent.c')].functions == {'probe': 1}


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


def contents_of(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes()
            for path in folder.rglob('*')}


def folder_to_change():
    folder = scratch() / 'a, b:c'
    (folder / 'old').mkdir(parents=True)
    for name in 'edited', 'removed', 'old/moved':
        (folder / name).write_text('host\n')
    (folder / 'link').symlink_to('edited')
    return folder


def answers(done):
    """What a guest's script has printed after each "== NAME"."""
    parts = re.split(r'^== (.*)\n', done.stdout, flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


# Its argument is a shared folder.
WRITING = """
echo == folder
echo guest >>link; rm removed; mv old new; echo made >new/made
grep -r . | sort
echo == owner
setpriv --reuid=1234 --regid=567 --clear-groups sh -ec '
    cd "$0"; umask 027; mkdir own; echo one >own/log; echo two >>own/log; ln -s log own/link
    cat own/link; stat -c "%u %g %a" own own/log' "$1"
setpriv --reuid=1235 --regid=567 --clear-groups test -w "$1/own/log" || echo refused
"""
INPUT = random.Random(0).randbytes(1_200_000)


@once
def usual_boot():
    """One boot with disks and input, as whoever runs the tests."""
    folder, share, disk = folder_to_change(), scratch(), scratch() / 'a, b.img'
    share.chmod(0o777)
    disk.write_bytes(b'from the host\n'.ljust(1 << 20, b'\0'))
    (share / 'input').write_bytes(INPUT + b'line\nleft over')
    listed = STOCK.dir().parents[2].glob('lib/modules/*/kernel/**/*.ko')
    names = [path.stem for path in sorted(listed)[::200]]
    done = run('sh', '-c', 'cat "$0" | { "$@" && echo == rest && cat; }', share / 'input',
               KERNCOV, 'run', '-w', copy_of(sample()[1]), '--share', share, '--disk', '1.5M',
               '--disk', disk, '--disk', '3G', '--', 'sh', '-ec', WRITING + f"""
        echo == disks; cat /sys/block/vd[abc]/size; head -n 1 /dev/vdb
        cmp -n 1572864 /dev/vda /dev/zero; printf FROM >/dev/vdb
        echo == input; head -c {len(INPUT)} | sha1sum; read -r line; echo "$line"
        echo == index; modprobe -C /dev/null -a --show-depends {' '.join(names)}
        echo == reload; modprobe -r rpn; test ! -e /dev/rpn; modprobe rpn; modinfo -F name rpn
        """, 'sh', share, cwd=folder)
    return answers(done), folder, share, disk, names


@once
def unusual_boot():
    """One by a user who is not root, with words for QEMU, and as if the kernel had no overlays."""
    folder, share, work = folder_to_change(), scratch(), copy_of(sample()[1])
    config = work / 'kernel/config'
    config.write_text(config.read_text().replace('CONFIG_OVERLAY_FS=m\n', ''))
    share.chmod(0o777)
    user = []
    if not os.getuid():
        # Nobody else may be able to read root's cache.
        shutil.copy(STOCK.image(), work / 'kernel/image')
        shutil.copytree(STOCK.dir().parents[2] / 'lib/modules', work / 'kernel/lib/modules',
                        symlinks=True, ignore=shutil.ignore_patterns('gpu', 'media', 'sound'))
        run('chown', '-R', 'nobody', work, share)
        user = ['setpriv', '--reuid=nobody', '--regid=nogroup', '--clear-groups']
    words = '-accel', 'tcg,thread=single', '-m', '400M', '-smp', '3', '-cpu', 'Nehalem'
    done = run(*user, installed(), 'run', '-w', work, '--share', share,
               *(word for arg in words for word in ('--qemu-arg', arg)), '--', 'sh', '-ec',
               WRITING + """
        echo == machine; grep -c Nehalem /proc/cpuinfo; grep 'System RAM' /proc/iomem | tail -n 1
        echo == filesystems; cat /proc/filesystems""", 'sh', share, cwd=folder)
    assert 'overlay' not in answers(done)['filesystems']
    return answers(done), folder, share


@tier('ci')
@pytest.mark.parametrize('boot', [usual_boot, unusual_boot], ids=['overlay', 'copy'])
def test_current_folder_is_writable_and_the_hosts_is_untouched(boot):
    said, folder, *_ = boot()
    assert said['folder'].split() == ['edited:guest', 'edited:host', 'new/made:made',
                                      'new/moved:host']
    assert contents_of(folder) == contents_of(folder_to_change())


@tier('ci')
@pytest.mark.parametrize('boot', [usual_boot, unusual_boot], ids=['as-we-are', 'not-root'])
def test_any_user_owns_the_files_that_it_makes_in_a_share(boot):
    said, _, share, *_ = boot()
    assert said['owner'] == 'one\ntwo\n1234 567 750\n1234 567 640\nrefused\n'
    log = share / 'own/log'
    assert log.read_text() == 'one\ntwo\n' and log.stat().st_mode & 0o777 == 0o640
    assert os.readlink(share / 'own/link') == 'log'
    assert not [name for name in os.listxattr(log) + os.listxattr(share) if 'user.' in name]


@tier('ci')
def test_disks_come_in_order_and_a_file_keeps_what_was_written():
    said, _, _, disk, _ = usual_boot()
    assert said['disks'] == f'{3 << 10}\n{2 << 10}\n{3 << 21}\nfrom the host\n'
    assert disk.read_bytes() == b'FROM the host\n'.ljust(1 << 20, b'\0')


@tier('ci')
def test_command_takes_only_the_input_that_it_reads():
    said, *_ = usual_boot()
    assert said['input'] == f'{hashlib.sha1(INPUT).hexdigest()}  -\nline\n'
    assert said['rest'] == 'left over'


@tier('ci')
def test_modprobe_finds_our_modules_and_what_depmod_found():
    said, *_, names = usual_boot()
    root = STOCK.dir().parents[2]
    [release] = os.listdir(root / 'lib/modules')
    wanted = run('/sbin/modprobe', '-C', '/dev/null', '-d', root, '-S', release, '-a',
                 '--show-depends', *names).stdout
    assert said['index'] == wanted.replace(str(root), '') and wanted.count('\n') > len(names) > 10
    assert said['reload'] == 'rpn\n'


@tier('ci')
def test_words_for_qemu_override_the_defaults():
    cpus, last_byte = re.match(r'(\d+)\n\w+-(\w+)', unusual_boot()[0]['machine']).groups()
    # The firmware keeps a little.
    assert cpus == '3' and int(last_byte, 16) >> 20 == 399


@pytest.mark.parametrize('name, content, cause', [
    ('64X', None, 'neither a size'), ('0', None, 'from 512 bytes'), ('.', None, 'nor a block'),
    ('a.img', b'', 'it is empty'), ('a.img.gz', gzip.compress(b'disk'), 'unpack it'),
    ('a.img', b'QFI\xfb', 'ends in .qcow2')], ids='unit zero folder empty gzip qcow2'.split())
def test_unusable_disk_is_refused(name, content, cause):
    folder = scratch()
    if content is not None:
        (folder / name).write_bytes(content)
    assert cause in kerncov('run', '--disk', name, '--', 'true', cwd=folder, status=1).stderr


@tier('ci')
def test_results_do_not_replace_a_disk():
    disk = scratch() / 'disk'
    disk.write_text('precious')
    done = kerncov('run', '-w', sample()[1], '--disk', disk, '-o', disk, '--', 'true', status=2)
    assert str(disk) in done.stderr and disk.read_text() == 'precious'


class Terminal:
    """A program on a terminal of its own."""

    def __init__(self, *argv):
        self.fd, self.theirs = pty.openpty()
        self.settings, self.unread = termios.tcgetattr(self.theirs), ''
        self.resize(31, 111)
        self.process = subprocess.Popen(
            ['setsid', '--ctty', 'env', '--default-signal', 'TERM=xterm', *argv],
            stdin=self.theirs, stdout=self.theirs, stderr=self.theirs)

    def resize(self, rows, columns):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack('4H', rows, columns, 0, 0))

    def expect(self, keys, text):
        os.write(self.fd, keys.encode())
        while text not in self.unread:
            assert select.select([self.fd], [], [], 300)[0], f'no {text!r} in {self.unread!r}'
            self.unread += os.read(self.fd, 4096).decode(errors='replace')
        self.unread = self.unread.partition(text)[2]


@tier('ci')
@pytest.mark.parametrize('keys, status', [('exit 5\r', 5), ('\x1d', 130)], ids=['exit', 'stop'])
def test_shell_has_a_terminal_with_job_control(keys, status):
    work = copy_of(sample()[1])
    terminal = Terminal(KERNCOV, 'run', '-w', work, '--', 'bash', '--norc')
    try:
        terminal.expect('', '# ')
        terminal.expect('stty size\r', '31 111')
        terminal.resize(40, 90)
        terminal.expect('stty size\r', '40 90')
        terminal.expect('sh -c "echo $((6 * 7)); exec tr a-z A-Z"\r', '42\r\n')
        terminal.expect('\x1a', 'Stopped')
        terminal.expect('', '# ')
        terminal.expect('fg\r', 'A-Z"\r\n')
        terminal.expect('back\r', 'BACK')
        terminal.expect('\x03', '# ')
        terminal.expect('echo $?\r', '130')
        terminal.expect('echo 1 >/dev/rp\t; echo $((7 * 8))\r', '56\r\n')
        terminal.expect(keys, 'kerncov: saved')
        assert terminal.process.wait() == status
    finally:
        terminal.process.kill()
    assert termios.tcgetattr(terminal.theirs) == terminal.settings
    assert report(work)[f'{sample()[0]}/device.c'].functions['rpn_write'] == 1


@on(STOCK_NEW)
def test_postmark_on_a_disk_reaches_our_minix_and_not_the_kernels(kernel):
    folder = scratch()
    shutil.copytree(get_kernel('source', '6.12') / 'fs/minix', folder / 'linux/fs/minix')
    assert list(kernel.dir().parents[2].glob('**/kernel/fs/minix/minix.ko*'))
    script = recipe('guests', 'kerncov build --kdir "$KDIR" linux/fs/minix')
    done = in_shell(script, cwd=folder, env={'KDIR': str(kernel.dir())})
    created, deleted = (int(re.search(rf'(\d+) {word} \(', done.stdout)[1])
                        for word in ('created', 'deleted'))
    functions = report(folder / 'kerncov-out')[f'{folder}/linux/fs/minix/namei.c'].functions
    assert (functions['minix_create'], functions['minix_unlink']) == (created, deleted)
    assert created > 100


@tier('all')
def test_arm64_kernel_boots_with_a_root_folder():
    source, work, root = TOP / 'samples', scratch() / 'work', get_kernel('root', 'arm64')
    static_tool('arm64')
    kerncov('build', '-w', work, '--kdir', get_kernel('stock', '6.1:arm64'), source, '--',
            'CROSS_COMPILE=aarch64-linux-gnu-')
    assert 'with --root' in kerncov('run', '-w', work, '--', 'true', status=1).stderr
    script = 'read -r word; echo $word $(uname -m) /dev/vd* >file; cat file; ./test.sh >/dev/null'
    for more, crash in ('', None), ('; echo c >/proc/sysrq-trigger', 'sysrq'):
        done = kerncov('run', '-w', work, '--root', root, '--disk', '1M', '--no-load', '--', 'sh',
                       '-ec', f'modprobe rpn; {script}{more}', cwd=source, input='on\n',
                       status=int(bool(crash)), crash=crash)
        assert done.stdout == 'on aarch64 /dev/vda\n'
        # test.sh writes three expressions.
        functions = report(work)[f'{source}/device.c'].functions
        assert (functions['rpn_write'], functions['rpn_exit']) == (3, int(not crash))
