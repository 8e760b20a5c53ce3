# SPDX-License-Identifier: GPL-2.0
"""What a test sets off counts for that test, and for no later one."""

import shutil

from fixtures import STOCK_NEW, copy_of, files_in, linger_work
from harness import get_kernel, kerncov, once, scratch
from outputs import calls_by_test
from tiers import tier

pytestmark = tier('ci')
WORK, RCU = (f'>/sys/module/linger/parameters/{name}' for name in ('work', 'rcu'))


@once
def lingering():
    work = copy_of(linger_work())
    tests = files_in(scratch(), {'tests': f'''
        @name=first cut -d " " -f 1 /proc/modules | grep -E "crc[78]|linger" | xargs
        @name=work echo 700 {WORK}
        @name=rcu echo 1 {RCU}
        @name=hasty @settle=0 echo 2000 {WORK}
        @name=heir true
        @name=endless @settle=1 echo 6000 {WORK}
        @name=next true
        @name=last @settle=0 sleep 7
        '''}) / 'tests'
    return work, kerncov('run', '-w', work, '--each', tests, '--', 'sh', '-c', f'echo 700 {WORK}')


def test_work_and_callbacks_end_within_their_test_unless_it_opts_out_or_the_time_is_up():
    work, done = lingering()
    assert calls_by_test(work, 'called_back') == {'rcu': 1}
    assert calls_by_test(work, 'worked') == {'work': 1, 'heir': 1, 'last': 1}
    assert done.stderr.count('did not finish') == 1
    assert 'what endless has set off did not finish within 1 s' in done.stderr


def test_soft_dependencies_are_loaded_before_and_after_their_module():
    assert '\ncrc8 linger crc7\n' in lingering()[1].stdout


def test_write_back_counts_for_the_test_that_wrote():
    folder = files_in(scratch(), {'tests': '@name=writes seq 9999 >/mnt/a\n@name=syncs sync\n'})
    shutil.copytree(get_kernel('source', '6.12') / 'fs/minix', folder / 'minix')
    kerncov('build', '--kdir', STOCK_NEW.dir(), 'minix', cwd=folder)
    kerncov('run', '--disk', '2M', '--each', 'tests', '--', 'sh', '-ec',
            'mkfs.minix /dev/vda; mount /dev/vda /mnt; seq 9999 >/mnt/b', cwd=folder)
    assert list(calls_by_test(folder / 'kerncov-out', 'minix_writepages')) == ['writes']
