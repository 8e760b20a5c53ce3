# SPDX-License-Identifier: GPL-2.0
"""A fully measured kernel, also at the times when a CPU cannot reach its own counters."""

import contextlib
import re
from collections import Counter

import pytest

from dumps import kexec, recovered
from fixtures import whole_work
from harness import KERNELS, initramfs, report, run, scratch
from machine import OBEY, booted
from tiers import on

WHOLE = KERNELS['whole']
# start_kernel() and setup_arch() call it too.
CALLED_AGAIN = {'static_call_init': 3}


@contextlib.contextmanager
def started(cpus=2, files=None, **options):
    """A guest, and a function that tells how often the functions of each name have been called."""
    def calls():
        found = Counter()
        for counts in report(whole_work(), '--headers', recovered(ram)).values():
            found.update({name.split(':')[-1]: count for name, count in counts.functions.items()})
        return found

    ram = scratch() / 'ram'
    with booted(whole_work() / 'kernel/image', files or {}, ram, cpus=cpus, **options) as machine:
        yield machine, calls
    ram.unlink()


def initcalls(kernel):
    """Those of vmlinux's table whose name no other function has."""
    symbols = run('llvm-nm-19', kernel.dir() / 'vmlinux').stdout
    listed = Counter(re.findall(r'__initcall__kmod_\w+?__\d+_\d+_(\w+?)(?:early|rootfs|con|\ds?)$',
                                symbols, re.M))
    functions = Counter(re.findall(r' [tT] (\w+)$', symbols, re.M))
    return {name for name in listed if listed[name] == functions[name] == 1}


def assert_booted_once(kernel, found, cpus):
    """The runtime's own initcalls are not measured."""
    measured = initcalls(kernel) & found.keys()
    assert len(measured) > 200
    assert {name: found[name] for name in measured if found[name] != 1} == CALLED_AGAIN
    assert (found['start_kernel'], found['start_secondary']) == (1, cpus - 1)


@on(WHOLE)
@pytest.mark.parametrize('cpus', [1, 2, 8])
def test_a_boot_counts_each_initcall_once(kernel, cpus):
    with started(cpus) as (machine, calls):
        assert (int(machine.do('stat_of copy_bytes')) > cpus << 20) == (cpus > 1)
        assert_booted_once(kernel, calls(), cpus)


@on(WHOLE)
def test_it_boots_with_one_shared_copy_if_more_do_not_fit(kernel):
    with started(64, size='256M', append='maxcpus=2') as (machine, calls):
        machine.do('dmesg | grep "vmlinux: no room.*CONFIG_KERNCOV_PER_CPU"')
        machine.do('[ "$(stat_of copy_bytes)" = 0 ]')
        assert_booted_once(kernel, calls(), 2)


@on(WHOLE)
def test_it_counts_through_suspend_to_ram_and_survives_kexec(kernel):
    files = {'bin/kexec': kexec(), 'image': whole_work() / 'kernel/image',
             'second': initramfs('x86_64', OBEY, ['obey'], {})}
    with started(files=files) as (machine, calls):
        machine.start('echo deep >/sys/power/mem_sleep; echo mem >/sys/power/state')
        machine.await_stop()
        machine.monitor('system_wakeup')
        assert machine.await_line(r'ENDED \d+')[1] == 'ENDED 0'
        found = calls()
        assert (found['restore_processor_state'], found['start_secondary']) == (1, 2)

        machine.start("kexec /image /second 'console=ttyS0 loglevel=5 kunit.enable=0' now")
        machine.await_boot()
        machine.do('[ "$(stat_of copy_bytes)" -gt 0 ]; manifest | grep -x "partial 0"')
