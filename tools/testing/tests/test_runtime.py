# SPDX-License-Identifier: GPL-2.0
"""The runtime on every kernel: the cases of guest/runtime.sh, and the captures that they leave."""

import re
import struct
import tarfile

import pytest

from fixtures import (BUILTIN, MODULES, RELOADING, SCRIPT, STOCK, TESTED, kunit_cases, line_of,
                      module_work, profiles_guest, runtime_guest, stated_counts)
from harness import kerncov, read_lcov, report, run
from tiers import on, on_cases, tier


def counts_of(kernel, capture, name):
    return report(module_work(kernel), runtime_guest(kernel).out / capture)[str(MODULES / name)]


@on_cases(SCRIPT)
def test_in_the_guest(kernel, case):
    runtime_guest(kernel).check(case)


@tier('all')
@on(BUILTIN)
@pytest.mark.parametrize('guest', [runtime_guest, profiles_guest], ids=['gcov', 'profiles'])
def test_each_allocation_may_fail_and_nothing_leaks(kernel, guest):
    cases = 'each_allocation_fails_in_turn', 'nothing_leaks'
    for case in cases:
        guest(kernel, *cases).check(case)


@on(*[kernel for kernel in TESTED if kernel.config != 'stock'])
def test_kunit_suites_pass(kernel):
    console = runtime_guest(kernel).console
    assert not re.search(r'not ok \d', console), console[console.find('KTAP'):][:6000]
    assert set(re.findall(r'ok \d+ (?:- )?(\w+)$', console, re.M)) >= kunit_cases()


@on(*RELOADING)
def test_counts_of_reloads_add_up_exactly(kernel):
    functions = counts_of(kernel, 'wide.tar', 'wide.c').functions
    assert functions == {'wide_init': 100, 'wide_exit': 100,
                         **{f'f{n}': 100 * (1 + n % 2) for n in range(100, 300)}}


@on(*TESTED)
def test_error_path_is_counted(kernel):
    stated = stated_counts(int((runtime_guest(kernel).out / 'attempts').read_text()))
    lines = counts_of(kernel, 'failing.tar', 'failing.c').lines
    assert {number: lines[number] for number in stated} == stated


@on(STOCK)
def test_captures_of_one_boot_count_each_call_once_or_are_refused(kernel):
    def hits(names, status=0):
        captures = (runtime_guest(kernel).out / f'overlap-{name}.tar' for name in names.split())
        counts = report(module_work(kernel), *captures, status=status)
        return counts[str(MODULES / 'hit.c')].functions['hit']

    assert hits('first window') == 1 + 2
    assert hits('first midway window') == 1 + 2 + 4 + 8
    assert hits('first window cut') == 1 + 2 + 8 + 16
    assert hits('first window midway cut last') == hits('last cut midway window first') == 31
    assert hits('last reset first') == 31 + 64
    assert hits('midway cut', status=1) in (15, 8 + 16)
    assert hits('last erased', status=1) in (31, 32)


@on(*TESTED)
def test_object_in_two_modules_is_summed(kernel):
    assert counts_of(kernel, 'shared.tar', 'hit.c').functions == {'hit': 5}
    exit_line = line_of(MODULES / 'driver.c', '/* exit */')
    assert counts_of(kernel, 'shared.tar', 'driver.c').lines[exit_line] == 2


@on(*TESTED)
def test_one_entry_for_each_name(kernel):
    long_part = '0123456789' * 7
    names = ['dots/1', 'slashes/2', 'with space/3 ', 'grüß/\udcff4', 'relative/5', '6',
             f'{long_part}/{long_part}/7', f'{long_part}{long_part}8', '"<b>$(x)\n\'/9']
    for archive in 'names.tar', 'names-tree.tar':
        with tarfile.open(runtime_guest(kernel).out / archive, encoding='utf-8') as tar:
            members = [member for member in tar if '/fake/' in member.name]
            found = [(member.name, struct.unpack_from('<Q', tar.extractfile(member).read(), 40)[0])
                     for member in members if member.isfile()]
        assert sorted(found) == sorted((f'sys/kernel/debug/gcov/fake/{name}.gcda', count)
                                       for count, name in enumerate(names, 1))
        assert sum(member.issym() for member in members) == len(names)

    manifest = run('tar', '-xOf', runtime_guest(kernel).out / 'names.tar',
                   'sys/kernel/debug/kerncov/manifest').stdout
    assert '/fake/"<b>$(x)\\012\'/9.gcda\n' in manifest


@on(STOCK)
def test_refused_unit_is_never_reported(kernel):
    done = kerncov('report', '-w', module_work(kernel), runtime_guest(kernel).out / 'partial.tar',
                   status=1)
    assert 'is partial' in done.stderr and '%' not in done.stdout


@on(*TESTED)
def test_noinstr_calls_nothing(kernel):
    code = run('llvm-objdump-19', '-dr', '-j', '.noinstr.text',
               module_work(kernel) / 'modules/quirks.ko').stdout
    assert '<uninstrumented>:' in code
    assert not re.search(r'llvm_gc(da|ov)_(?!ctr)|kerncov_', code.split('<uninstrumented>:')[1])


@on(STOCK)
def test_lines_after_a_sleep_have_not_run(kernel):
    lines = counts_of(kernel, 'sleeping.tar', 'quirks.c').lines
    assert [lines[line_of(MODULES / 'quirks.c', text)]
            for text in ('schedule_timeout', 'naps % 2', '+= 3', '+= 2')] == [1, 0, 0, 0]


@on(STOCK)
def test_resetting_captures_add_up(kernel):
    out = runtime_guest(kernel).out
    done = kerncov('report', '-w', module_work(kernel), '--lcov', '-', out / 'first.tar',
                   out / 'second.tar')
    assert read_lcov(done.stdout)[str(MODULES / 'hit.c')].functions == {'hit': 7}
    assert 'twice' not in done.stderr
