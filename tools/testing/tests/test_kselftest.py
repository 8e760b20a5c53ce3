# SPDX-License-Identifier: GPL-2.0
"""The manual's recipe for a kselftest collection, as it stands there."""

import re
from xml.etree import ElementTree

from harness import assert_no_faults, get_kernel, read_lcov, run, scratch
from manual import in_shell, recipe
from tiers import tier


@tier('all')
def test_zram_collection_runs_unedited_on_the_stock_kernel():
    folder, source = scratch(), get_kernel('source', '6.1')
    (folder / 'linux').mkdir()
    run('cp', '-r', '--parents', 'tools/testing/selftests', 'tools/scripts', 'scripts',
        'drivers/block/zram', folder / 'linux', cwd=source)
    in_shell(recipe('tests', 'make -C linux'), cwd=folder)
    assert_no_faults((folder / 'kerncov-out/console.log').read_text())

    [case] = ElementTree.parse(folder / 'results.xml').iter('testcase')
    assert case.get('name') == 'zram:zram.sh'
    assert re.findall(r'(\w+) : \[(\w+)]', case.findtext('system-out')) == \
        [('zram01', 'PASS'), ('zram02', 'PASS')]
    # Each of the two scripts loads the module, sizes one device, and removes the module.
    calls = read_lcov((folder / 'zram.info').read_text())[
        f'{folder}/linux/drivers/block/zram/zram_drv.c'].functions
    assert [calls[name] for name in ('zram_init', 'disksize_store', 'zram_exit')] == [2, 2, 2]
