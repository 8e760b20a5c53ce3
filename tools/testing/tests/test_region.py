# SPDX-License-Identifier: GPL-2.0
"""Continuous mode, and the region of memory that outlives a reboot."""

import gzip
import random
import re

import pytest

from fixtures import (BUILTIN, DEBUG, MODULES, STOCK, STOCK_NEW, line_of, module_work, raw_files,
                      raw_tree, raw_work, work_for)
from harness import (HERE, TOP, entry_counts, first_count, kerncov, manifest, members, report,
                     scratch)
from program import SEED
from regions import ADDRESS, MEMMAP, REGION, SIZE, hard_reset, rebooting, use_region
from tiers import on, tier

pytestmark = tier('ci')


def take_previous(machine, clang):
    """Discard the oldest boot's data. Return it, and its counts of hit() by module."""
    machine.do('[ "$(stat -c %s $PREVIOUS)" = "$(dd if=$PREVIOUS 2>/dev/null | wc -c)" ]')
    capture = machine.fetch('$PREVIOUS')
    machine.do('echo >$PREVIOUS')
    assert {'recovered 1', 'partial 0'} <= set(manifest(capture))
    return capture, {
        **{'two': first_count(data) for data in members(capture, 'hit.gcda').values()},
        **{'one': entry_counts(data, clang)['hit']
           for data in members(capture, 'one.profraw').values()}}


@on(STOCK, STOCK_NEW, DEBUG)
def test_counts_outlive_resets_panics_and_reboots(kernel):
    append, region = (f'nokaslr reserve_mem={SIZE}:4096:cov', 'cov') if kernel == STOCK_NEW else \
        (MEMMAP, REGION)
    with rebooting(kernel.image(), raw_files(kernel), append,
                   random.Random(SEED).randbytes(SIZE)) as machine:
        use_region(machine, region)
        machine.do('dmesg | grep "as after a cold boot"; [ ! -e $PREVIOUS ]')
        machine.do('load continuous-one calls=9; kerncov collect --reset -o first.tar; call one 3')
        machine.do('rmmod one; load continuous-one calls=4')
        if kernel != DEBUG:
            machine.do('load continuous-decide; decide 000 101; exec 3<>$WINDOW; decide 100; '
                       'sleep 1000 &')
        before = machine.fetch('$SNAPSHOT')
        hard_reset(machine)

        # The first boot's data stays unread.
        use_region(machine, region)
        machine.do('load one calls=2; load gcov-two calls=7')
        machine.start('load die how=panic')
        machine.await_boot()

        use_region(machine, region)
        machine.do('load gcov-two calls=5; rmmod two')
        machine.start('reboot -f')
        machine.await_boot()

        use_region(machine, region)
        first, counts = take_previous(machine, kernel.clang)
        assert counts == {'one': 7}
        assert members(first, '.profraw') == members(before, '.profraw')
        assert take_previous(machine, kernel.clang)[1] == {'one': 2, 'two': 7}
        assert take_previous(machine, kernel.clang)[1] == {'two': 5}
        machine.do('[ ! -e $PREVIOUS ]')
    table = kerncov('report', '-w', raw_work(kernel), first).stdout
    assert kernel == DEBUG or re.search(r'^decide.c .* 2/3 +\S+$', table, re.M)


@tier('all')
def test_decisions_of_clang_23_and_its_linker_outlive_a_reset():
    work = work_for(STOCK)
    kerncov('build', '-w', work, '--kdir', STOCK.dir(), '--mode', 'mcdc', '--continuous', MODULES,
            '--', 'LLVM=-23', 'NAMES=decide die')
    files = {f'modules/{module.name}': module for module in work.glob('modules/*.ko')}
    with rebooting(STOCK.image(), {**files, 'objects': f'{work}/obj{MODULES}',
                                   'bin/kerncov': TOP / 'build/kerncov-static'}, MEMMAP) as machine:
        use_region(machine, REGION)
        machine.do('load decide; decide 000 101 100')
        before = machine.fetch('$SNAPSHOT')
        hard_reset(machine)
        use_region(machine, REGION)
        after = take_previous(machine, '23')[0]
    assert members(after, 'decide.profraw') == members(before, 'decide.profraw')
    # a and c are shown to decide, but not b, nor the lone "!err".
    assert re.search(r'^decide.c .* 2/4 +\S+$', kerncov('report', '-w', work, after).stdout, re.M)


@on(STOCK)
def test_counts_are_exact_without_a_build_id(kernel):
    module, note = scratch() / 'module', b'\4\0\0\0\x14\0\0\0\3\0\0\0GNU\0'
    with_id = (raw_work(kernel) / 'other/continuous-one.ko').read_bytes()
    assert with_id.count(note) == 1
    module.write_bytes(with_id.replace(note, note.replace(b'GNU', b'XYZ')))
    with rebooting(kernel.image(), {**raw_files(kernel), 'modules/bare.ko': module},
                   MEMMAP) as machine:
        use_region(machine, REGION)
        machine.do('load bare calls=7')
        hard_reset(machine)
        use_region(machine, REGION)
        capture, counts = take_previous(machine, kernel.clang)
    assert counts == {'one': 7} and 'binary - one' in manifest(capture)


@on(STOCK)
def test_bad_regions_are_reported_and_counting_goes_on(kernel):
    with rebooting(kernel.image(), raw_files(kernel), MEMMAP) as machine:
        for region, cause in [('1M@64M', 'the kernel uses that memory'), ('junk@', 'SIZE@ADDR'),
                              ('absent', 'no reserve_mem= has'), (f'64@{ADDRESS}', 'too small'),
                              (f'2560@{ADDRESS}', 'too small for')]:
            machine.do('dmesg -c')
            use_region(machine, region)
            machine.do('load continuous-one calls=7; load continuous-decide; rmmod one decide')
            assert cause in machine.do('dmesg'), region
            profile = machine.fetch('$PROFILES/one.profraw').read_bytes()
            assert entry_counts(profile, kernel.clang)['hit'] == 7
        machine.do('[ "$(stat_of region_refused)" = 1 ]')
        hard_reset(machine)
        use_region(machine, REGION)
        machine.do('manifest $PREVIOUS | grep -x "partial 1"')


@on(STOCK)
def test_discarding_makes_room_and_a_reset_shows_what_it_lost(kernel):
    small = f'4608@{ADDRESS}'
    with rebooting(kernel.image(), raw_files(kernel), MEMMAP) as machine:
        use_region(machine, small)
        machine.do('load continuous-one calls=7; load gcov-two')
        hard_reset(machine)

        use_region(machine, small)
        machine.do('load gcov-two calls=7; dmesg | grep "may be too small"')
        machine.do('manifest $PREVIOUS | grep -x "partial 1"; echo >$PREVIOUS')
        machine.start('echo b >/proc/sysrq-trigger')
        machine.await_boot()

        use_region(machine, small)
        assert take_previous(machine, kernel.clang)[1] == {'two': 7}


@on(STOCK)
@pytest.mark.parametrize('version, counts', [(1, {'one': 7, 'two': 7}), (2, {'two': 7})])
def test_each_format_of_the_region_still_opens(kernel, version, counts):
    content = gzip.decompress((HERE / f'formats/region-{version}.gz').read_bytes())
    with rebooting(kernel.image(), raw_files(kernel), MEMMAP, content) as machine:
        use_region(machine, REGION)
        assert take_previous(machine, kernel.clang)[1] == counts


@on(BUILTIN)
def test_vmlinux_keeps_the_counts_from_before_the_switch(kernel):
    work = raw_tree(kernel, 'source', '--continuous')
    with rebooting(work / 'image', raw_files(kernel),
                   f'{MEMMAP} kerncov.region={REGION}') as machine:
        machine.do('for i in $(seq 7); do read -r _ </proc/cmdline; done')
        hard_reset(machine)
        previous = machine.fetch('$PREVIOUS')
    counts, [raw] = report(work, previous), members(previous, '.profraw').values()
    assert entry_counts(raw, kernel.clang)['cmdline_proc_show'] == 7
    functions = {name.split(':')[-1]: count for file in counts.values()
                 for name, count in file.functions.items()}
    assert functions['cmdline_proc_show'] == 7 and functions['start_kernel'] == 1
    # The first task was in this function at the switch, and called that one later.
    assert functions['do_one_initcall'] > 100 and functions['run_init_process'] == 1
    [main] = [file for path, file in counts.items() if path.endswith('/init/main.c')]
    assert main.lines[line_of(kernel.dir() / 'source/init/main.c', '\tfree_initmem();')] == 1


@on(STOCK)
def test_shared_object_has_one_file_after_a_panic(kernel):
    files = {f'modules/{module.name}': module
             for module in module_work(kernel).glob('modules/*.ko')}
    with rebooting(kernel.image(), files, MEMMAP) as machine:
        use_region(machine, REGION)
        machine.do('load one calls=2; load two calls=3; rmmod one')
        before = machine.fetch('$SNAPSHOT')
        machine.start('load die how=panic')
        machine.await_boot()
        use_region(machine, REGION)
        after = machine.fetch('$PREVIOUS')
    assert [first_count(data) for data in members(after, 'hit.gcda').values()] == [5]
    assert members(after, '.gcda') == members(before, '.gcda')
    assert report(module_work(kernel), after)[str(MODULES / 'hit.c')].functions == {'hit': 5}


@on(STOCK)
def test_memory_is_claimed_and_ramoops_is_left_alone(kernel):
    stock = kernel.dir().parents[2] / 'lib/modules'
    files = {**raw_files(kernel), **{f'modules/{name}': next(stock.rglob(name))
                                     for name in ('reed_solomon.ko', 'ramoops.ko')}}
    ramoops = f'load ramoops mem_address={ADDRESS} mem_size={SIZE} record_size={SIZE // 2}'

    def refused(region):
        machine.do('dmesg -c')
        use_region(machine, region)
        machine.do('dmesg | grep "cannot use region=.*\\(ramoops\\|has claimed\\)"; '
                   'not grep kerncov /proc/iomem')

    with rebooting(kernel.image(), files, MEMMAP) as machine:
        use_region(machine, REGION)
        machine.do(f'grep "{ADDRESS:x}-{ADDRESS + SIZE - 1:x} : kerncov" /proc/iomem')
        machine.do(f'rmmod kerncov; load kerncov; load reed_solomon; {ramoops}')
        refused(REGION)
        # Here is no header of a log, only the middle of one.
        refused(f'8K@{ADDRESS + 4096}')
        machine.start('load die how=panic')
        machine.await_boot()

        # ramoops has not started yet, and its log of the panic is still unread.
        refused(REGION)
        machine.do(f'load reed_solomon; {ramoops}; mount -t pstore none /sys/fs/pstore; '
                   'grep "as asked" /sys/fs/pstore/dmesg-ramoops-*')
