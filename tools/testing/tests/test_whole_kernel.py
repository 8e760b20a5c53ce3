# SPDX-License-Identifier: GPL-2.0
"""A fully measured kernel, also at the times when a CPU cannot reach its own counters."""

import re
from collections import Counter

import pytest

from dumps import kexec
from fixtures import whole_work
from harness import KERNELS, initramfs, report, run, scratch
from machine import OBEY, booted
from tiers import on

WHOLE = KERNELS['whole']


def started(cpus=2, files=None, **options):
    return booted(whole_work() / 'kernel/image', files or {}, scratch() / 'ram', cpus=cpus,
                  **options)


def calls(machine):
    """How often the functions of each name have been called."""
    found = Counter()
    for counts in report(whole_work(), '--headers', machine.fetch('$SNAPSHOT')).values():
        found.update({name.split(':')[-1]: count for name, count in counts.functions.items()})
    return found


def initcalls(kernel):
    """Those of vmlinux's table whose name no other function has."""
    symbols = run('llvm-nm-19', kernel.dir() / 'vmlinux').stdout
    listed = Counter(re.findall(r'__initcall__kmod_\w+?__\d+_\d+_(\w+?)(?:early|rootfs|con|\ds?)$',
                                symbols, re.M))
    functions = Counter(re.findall(r' [tT] (\w+)$', symbols, re.M))
    return {name for name in listed if listed[name] == functions[name] == 1}


def assert_booted_once(kernel, found, cpus):
    # A few are called by other code too, as the source shows. The runtime's are not measured.
    measured = {name for name in initcalls(kernel) if name in found} - CALLED_AGAIN
    assert len(measured) > 200
    assert {name: found[name] for name in measured if found[name] != 1} == {}
    assert (found['start_kernel'], found['start_secondary']) == (1, cpus - 1)


CALLED_AGAIN = set()


@on(WHOLE)
@pytest.mark.parametrize('cpus', [1, 2, 8])
def test_a_boot_counts_each_initcall_once(kernel, cpus):
    with started(cpus) as machine:
        machine.do(f'[ "$(stat_of cpu_copies)" = {cpus * (cpus > 1)} ]')
        copies = int(machine.do('stat_of copy_bytes'))
        assert_booted_once(kernel, calls(machine), cpus)
    assert (copies > cpus << 20) == (cpus > 1)


@on(WHOLE)
def test_it_boots_with_one_shared_copy_if_more_do_not_fit(kernel):
    with started(size='256M', more=['-smp', '2,sockets=64,maxcpus=64']) as machine:
        machine.do('dmesg | grep "vmlinux: no room.*CONFIG_KERNCOV_PER_CPU"')
        machine.do('[ "$(stat_of copy_bytes)" = 0 ]')
        assert_booted_once(kernel, calls(machine), 2)


@on(WHOLE)
def test_it_counts_through_suspend_to_ram_and_survives_kexec(kernel):
    files = {'bin/kexec': kexec(), 'image': whole_work() / 'kernel/image',
             'second': initramfs('x86_64', OBEY, ['obey'], {})}
    with started(files=files) as machine:
        machine.start('echo deep >/sys/power/mem_sleep; echo mem >/sys/power/state')
        machine.await_stop()
        machine.monitor('system_wakeup')
        assert machine.await_line(r'ENDED \d+')[1] == 'ENDED 0'
        found = calls(machine)
        assert (found['restore_processor_state'], found['start_secondary']) == (1, 2)

        machine.start("kexec /image /second 'console=ttyS0 loglevel=5 kunit.enable=0' now")
        machine.await_boot()
        assert_booted_once(kernel, calls(machine), 2)
