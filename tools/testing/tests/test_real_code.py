# SPDX-License-Identifier: GPL-2.0
"""The plugin's branches and decisions in code that others wrote, against its text."""

import re
import shutil
from collections import Counter

import pytest

from conditions import conditions_in
from fixtures import STOCK, STOCK_NEW, compiled_copy, work_for, writeboost
from harness import get_kernel, kerncov, once, scratch
from mapped import write_build_capture
from operators import account, assert_accounted_for, compiled_texts, parsed
from outputs import json_report
from tiers import in_tier, tier

pytestmark = tier('ci')

UNITS = {
    'fs/minix': 'bitmap dir file inode itree_v1 itree_v2 namei',
    'fs/exfat': 'balloc cache dir fatent file inode misc namei nls super',
    'lib': 'glob kstrtox rbtree string_helpers',
    'writeboost': 'dm-writeboost-daemon dm-writeboost-metadata dm-writeboost-target',
}
each_clang = pytest.mark.parametrize('clang', ['22', *in_tier('all', '23')])


def kernel_for(folder):
    """Debian 12's dm-writeboost is too old for Linux 6.12."""
    return STOCK if folder == 'writeboost' else STOCK_NEW


@once
def built(folder, clang):
    """The source, a report in which nothing ran, the copy that was compiled, and its commands."""
    source, kernel, names = scratch() / 'real', kernel_for(folder), UNITS[folder].split()
    work = work_for(kernel)
    shutil.copytree(writeboost() if folder == 'writeboost' else
                    get_kernel('source', '6.12') / folder, source,
                    ignore=shutil.ignore_patterns('dkms.conf', 'Kbuild'))
    (source / 'Makefile').write_text(
        f'obj-m := real.o\nreal-y := real-info.o {" ".join(f"{name}.o" for name in names)}\n'
        'ccflags-y := -w -D__DISABLE_EXPORTS\n')
    (source / 'real-info.c').write_text('#include <linux/module.h>\nMODULE_LICENSE("GPL");\n')
    said = kerncov('build', '-w', work, '--kdir', kernel.dir(), source, '--', f'LLVM=-{clang}',
                   'KBUILD_MODPOST_WARN=1').stdout
    report = json_report('-w', work, write_build_capture(re.search(r'build ID (\w+)', said)[1],
                                                         'boot 1\ngeneration 0\nwindow 1\n'))
    copy = shutil.copytree(source, compiled_copy(work, source), dirs_exist_ok=True)
    return source, report, copy, [copy / f'.{name}.o.cmd' for name in names]


@pytest.mark.parametrize('folder', ['fs/minix', *in_tier('all', 'lib')])
@each_clang
def test_each_operator_is_accounted_for(folder, clang):
    source, report, copy, commands = built(folder, clang)
    operators = parsed(copy, commands, STOCK_NEW.dir())
    assert_accounted_for(report, source, operators)

    # The check can fail.
    files = [{**file, 'decisions': file['decisions'][1:]} for file in report['files']]
    assert 'absent' in account({**report, 'files': files}, source, operators)


@pytest.mark.parametrize('folder', ['fs/minix', *in_tier('all', 'fs/exfat', 'writeboost')])
@each_clang
def test_the_branches_are_the_conditions_that_the_author_wrote(folder, clang):
    """Those in the definition of a macro of their own are left out on both sides."""
    source, report, copy, commands = built(folder, clang)
    texts = compiled_texts(copy, commands, kernel_for(folder).dir())
    written = Counter((name, condition) for name, text in texts.items()
                      for condition in conditions_in(text))
    found = Counter((file['path'].removeprefix(f'{source}/'), fork[0]['condition'].replace(' ', ''))
                    for file in report['files'] for line in file['lines']
                    for fork in line.get('branches', [])
                    if fork[0]['outcome'] == 'true' and 'macro' not in fork[0])
    print(f'{folder}: {written.total()} conditions')
    assert (found - written, written - found) == ({}, {}) and written.total() > 100
