# SPDX-License-Identifier: GPL-2.0
"""No count is lost, with a default build, while several CPUs run the same code."""

import re
import shutil

import pytest

from dumps import recovered
from fixtures import (BUILTIN, MODULES, NEWEST_CLANG, STOCK, TESTED, build_module, build_tree,
                      files_in, image_of, module_work, static_tool, tree_work, work_for)
from harness import (HERE, bare_qemu, boot, entry_counts, manifest, members, once, report, run,
                     scratch, wait_until)
from machine import PATIENCE, booted
from outputs import json_report
from regions import MEMMAP, REGION, hard_reset, rebooting, use_region
from tiers import on, tier

RACE = '/sys/module/race/parameters'
RACE_BRIEFLY = f'load race; echo 1 >{RACE}/run; sleep 2; echo 0 >{RACE}/run; cat {RACE}/tally'
# Each task and each context that may interrupt it can have made a call, and not yet tallied it.
UNTALLIED = 12


def files_of(work, arch='x86_64'):
    return {'bin/kerncov': static_tool(arch),
            **{f'modules/{module.name}': module for module in work.glob('modules/*.ko')}}


@once
def built(*options):
    work = work_for(STOCK)
    build_module(work, MODULES, *options, args=['NAMES=race die'])
    return work


@once
def race(kernel, work):
    guest = boot(bare_qemu(kernel.arch, image_of(kernel), HERE / 'guest/race.sh', ['race'],
                           files_of(work, kernel.arch), 'kunit.enable=0'))
    guest.check('race')
    return guest.out


def numbers(text):
    return [int(word) for word in text.split()]


def calls(work, *captures):
    return report(work, *captures)[str(MODULES / 'raced.c')].functions['raced']


def assert_tallied(work, tally, *captures):
    """The function, its lines and its test vectors have the counts of racer.c's own tally."""
    neither, first, second, both, *_ = tally
    [file] = [file for file in json_report('-w', work, *captures)['files']
              if file['path'].endswith('/raced.c')]
    assert [line['count'] for line in file['lines']] == \
        [neither + first + second + both] * 2 + [both, neither + first + second]
    assert sorted(vector['count'] for vector in file['decisions'][0]['vectors']) == \
        sorted([neither + second, first, both])
    assert both > 10000


@on(*TESTED)
def test_captures_add_up_to_the_calls_of_every_context(kernel):
    out = race(kernel, module_work(kernel))
    tally = numbers((out / 'tally').read_text())
    assert_tallied(module_work(kernel), tally, *out.glob('part-*.tar'))
    assert tally[4] and (tally[5] or kernel.arch == 'arm64')
    assert 'unplugged' in (out / 'unplugged').read_text()
    stats = dict(line.split() for line in (out / 'stats').read_text().splitlines())
    assert stats['cpu_copies'] == '2' and int(stats['copy_bytes']) == 2 * 8 * int(stats['counters'])


@on(*TESTED)
@pytest.mark.parametrize('edge', ['window', 'reset'])
def test_nothing_from_before_an_edge_comes_back_and_nothing_after_it_is_lost(kernel, edge):
    out = race(kernel, module_work(kernel))
    for i in 1, 2, 3:
        before, start, end, after = numbers((out / f'{edge}-{i}').read_text())
        counted = calls(module_work(kernel), out / f'{edge}-{i}.tar')
        assert end - start - UNTALLIED <= counted <= after - before + UNTALLIED < before


@on(*[kernel for kernel in TESTED if kernel.runtime == 'builtin'])
def test_vmlinux_loses_no_count_either(kernel):
    out = race(kernel, module_work(kernel))
    tally = numbers((out / 'tally').read_text())
    files = report(tree_work(kernel), '-w', module_work(kernel), *out.glob('part-*.tar'))
    [counts] = [counts for path, counts in files.items() if path.endswith('fs/proc/generic.c')]
    assert counts.functions['proc_set_size'] == sum(tally[:4])


@tier('ci')
def test_a_raw_profile_loses_no_count():
    work = built('--mode', 'source')
    out = race(STOCK, work)
    tally, parts = numbers((out / 'tally').read_text()), list(out.glob('part-*.tar'))
    assert_tallied(work, tally, *parts)
    assert sum(entry_counts(raw, NEWEST_CLANG)['raced'] for part in parts
               for raw in members(part, 'race.profraw').values()) == sum(tally[:4])


@tier('ci')
def test_memory_and_reserved_ram_have_every_cpus_counts_after_a_panic():
    work, ram, copy = module_work(STOCK), scratch() / 'ram', scratch() / 'ram'
    with booted(STOCK.image(), files_of(work), ram, MEMMAP) as machine:
        use_region(machine, REGION)
        # One load's counts are saved when the kernel dies, and the other's are in the copies.
        tally = numbers(machine.do(RACE_BRIEFLY))
        machine.do('rmmod race')
        assert_tallied(work, tally, recovered(ram))
        tally = [a + b for a, b in zip(tally, numbers(machine.do(RACE_BRIEFLY)))]
        machine.monitor('set-action', reboot='shutdown', shutdown='pause')
        machine.start('load die how=panic')
        machine.await_stop()
        shutil.copy(ram, copy)
        machine.monitor('set-action', reboot='reset')
        machine.monitor('system_reset')
        wait_until(lambda: machine.monitor('query-status')['status'] != 'shutdown', PATIENCE)
        machine.monitor('cont')
        machine.await_boot()
        use_region(machine, REGION)
        assert_tallied(work, tally, machine.fetch('$PREVIOUS'))
    assert_tallied(work, tally, recovered(copy))
    for path in ram, copy:
        path.unlink()


@tier('ci')
def test_a_continuous_build_in_the_default_mode_is_exact_after_a_hard_reset():
    work = built('--continuous')
    with rebooting(STOCK.image(), files_of(work), MEMMAP) as machine:
        use_region(machine, REGION)
        first = numbers(machine.do(RACE_BRIEFLY))
        machine.do('kerncov collect --reset -o first%c.tar; rmmod race')
        assert_tallied(work, first, machine.fetch('first.tar'))
        second = numbers(machine.do(RACE_BRIEFLY))
        hard_reset(machine)
        use_region(machine, REGION)
        previous = machine.fetch('$PREVIOUS')
    assert 'partial 0' in manifest(previous)
    assert_tallied(work, second, previous)


def large_module(name):
    """It has 40 decisions of 1023 test vectors each. Loading it makes each true once."""
    decision = ' && '.join(f'(n & {1 << 2 * i} || n & {2 << 2 * i})' for i in range(9))
    return files_in(scratch(), {'Kbuild': f'obj-m := {name}.o\n', f'{name}.c': (
        '#include <linux/module.h>\nstatic volatile int n = -1, sum;\nMODULE_LICENSE("GPL");\n'
        'static int start(void)\n{\n' + 40 * f'if ({decision})\nsum++;\n' +
        'return 0;\n}\nmodule_init(start);\n')})


@tier('all')
def test_a_module_whose_copies_do_not_fit_is_refused_with_a_cure_that_works():
    work, sources = work_for(STOCK), {name: large_module(name) for name in ('large', 'shared')}
    build_module(work, sources['large'])
    build_module(work, sources['shared'], '--atomic')

    def counts(machine, name):
        machine.do(f'load {name}')
        lines = report(work, machine.fetch('$SNAPSHOT'))[f'{sources[name]}/{name}.c'].lines
        return len(lines), set(lines.values())

    with booted(STOCK.image(), files_of(work), scratch() / 'ram', 'maxcpus=1', size='256M',
                cpus=200) as machine:
        machine.do('not load large; dmesg | grep "large: no room.*kerncov build --atomic"')
        machine.do('[ "$(stat_of copy_bytes)" = 0 ]; [ "$(stat_of binaries)" = 0 ]')
        assert counts(machine, 'shared') == (82, {1})
    with booted(STOCK.image(), files_of(work), scratch() / 'ram', size='256M') as machine:
        assert counts(machine, 'large') == (82, {1})


@tier('ci')
@pytest.mark.parametrize('options, increment', [([], r'incq\s+%gs:'), (['--atomic'], r'lock')],
                         ids=['default', 'atomic'])
def test_only_on_request_does_an_increment_take_a_lock(options, increment):
    work = built(*options) if options else module_work(STOCK)
    code = run('llvm-objdump-19', '--disassemble-symbols=raced', work / 'modules/race.ko').stdout
    assert len(re.findall(increment, code)) == code.count('incq') > 2
    assert ('lock' in code) == bool(options)


@tier('ci')
@on(BUILTIN)
def test_a_measured_module_runs_though_the_runtime_could_not_start(kernel):
    with booted(image_of(kernel), files_of(module_work(kernel)), scratch() / 'ram',
                'debugfs=off') as machine:
        machine.do('dmesg | grep "kerncov: cannot start"; load one calls=3; rmmod one')


@tier('all')
@on(BUILTIN)
def test_kconfig_can_keep_one_shared_copy(kernel):
    config = kernel.dir() / '.config'
    before = config.read_text()
    config.write_text(re.sub('(CONFIG_KERNCOV_PER_CPU)=y', r'# \1 is not set', before))
    try:
        work = build_tree(kernel, '--only', 'fs/proc/cmdline.c')
    finally:
        config.write_text(before)
    with booted(work / 'image', {}, scratch() / 'ram') as machine:
        machine.do('[ "$(stat_of copy_bytes)" = 0 ]; read -r _ </proc/cmdline')
        files = report(work, machine.fetch('$SNAPSHOT'))
    [counts] = [counts for path, counts in files.items() if path.endswith('/cmdline.c')]
    assert counts.functions['cmdline_proc_show'] == 1
