# SPDX-License-Identifier: GPL-2.0
"""Raw profiles on every kernel: the cases of guest/profiles.sh, and the files that they leave."""

import itertools
import os
import re
import struct

from fixtures import (BUILTIN, BUILT_IN, COLLECT, MODULES, PROFILES, RELOADING, STOCK, STOCK_NEW,
                      TESTED, build_id, line_of, profiles_guest, raw_tree, raw_work, stated_counts)
from harness import KERNELS, bare_qemu, boot, entry_counts, kerncov, members, report, run, scratch
from outputs import html_data, html_text
from tiers import on, on_cases, tier

pytestmark = tier('ci', STOCK)

WITH_MCDC = [kernel for kernel in TESTED if kernel.clang != '14']


def calls(kernel, name):
    return entry_counts((profiles_guest(kernel).out / name).read_bytes(), kernel.clang)


def shown(kernel, path):
    return run(f'llvm-profdata-{kernel.clang}', 'show', '--all-functions', '--counts',
               '--ic-targets', '--binary-ids', path).stdout


@on_cases(PROFILES, COLLECT)
def test_in_the_guest(kernel, case):
    profiles_guest(kernel).check(case)


@on(*TESTED)
def test_counts_are_exact(kernel):
    assert calls(kernel, 'calls-3')['hit'] == calls(kernel, 'no-region')['hit'] == 3
    assert set(calls(kernel, 'zeroed').values()) == {0}
    assert calls(kernel, 'shared-one')['hit'] == calls(kernel, 'shared-two')['hit'] == 5


@on(*RELOADING)
def test_counts_of_reloads_add_up_exactly(kernel):
    wide = calls(kernel, 'wide.profraw')
    assert all(wide[f'f{n}'] == 100 * (1 + n % 2) for n in range(100, 300))


@on(*TESTED)
def test_build_id_and_no_address(kernel):
    out = profiles_guest(kernel).out
    assert build_id(raw_work(kernel) / 'modules/one.ko') in shown(kernel, out / 'calls-3')
    # Distances from a record to its counters are small negative numbers.
    for name in 'calls-3', 'pgo-twice', 'no-region':
        words = [word for word, in struct.iter_unpack('<q', (out / name).read_bytes())]
        assert not [hex(word) for word in words if -(1 << 48) <= word < -(1 << 20)], name


@on(*TESTED)
def test_error_path_is_counted(kernel):
    out = profiles_guest(kernel).out
    stated = stated_counts(int((out / 'attempts').read_text()))
    lines = report(raw_work(kernel), out / 'failing.tar')[str(MODULES / 'failing.c')].lines
    assert {number: lines[number] for number in stated} == stated


@on(*TESTED)
def test_report_sums_modules_and_keeps_builds_apart(kernel):
    work, out, hit = raw_work(kernel), profiles_guest(kernel).out, str(MODULES / 'hit.c')
    old = build_id(work / 'other/old-one.ko')
    assert report(work, out / 'shared.tar')[hit].functions == {'hit': 5}
    assert report(work, out / 'conflicts.tar', status=1)[hit].functions == {'hit': 3}
    assert report(work, out / 'conflicts.tar', '--build', old)[hit].functions == {'hit': 2}
    done = kerncov('report', '-w', work, out / 'conflicts.tar', status=1)
    assert f'skipping build {old}' in done.stderr


@on(*TESTED)
def test_modes_side_by_side_and_values(kernel):
    """wide.c has two indirect calls, with 200 and 100 targets. A site has room for 24."""
    out, profdata = profiles_guest(kernel).out, scratch() / 'profdata'
    counts = report(raw_work(kernel), out / 'modes.tar', status=1)
    assert counts[str(MODULES / 'hit.c')].functions == {'hit': 3 + 4}
    assert int((out / 'values-dropped').read_text()) == (200 - 24) + (100 - 24)
    assert 'differ in mode' in kerncov('report', '-w', raw_work(kernel), out / 'modes.tar',
                                       '--profdata', profdata, status=1).stderr

    targets = re.findall(r'\[ *(\d), \S*f(\d+), +(\d+) \]', shown(kernel, out / 'pgo-twice'))
    assert sorted(targets) == [*(('0', str(n), '2') for n in range(100, 124)),
                               *(('1', str(n), '2') for n in range(101, 148, 2))]


def conditions_shown(vectors):
    """For a && (b || c): the conditions that some two vectors show to decide the outcome alone."""
    def evaluated(a, b, c):
        return (a, b if a else None, c if a and not b else None), a and (b or c)

    runs = [evaluated(*(digit == '1' for digit in vector)) for vector in vectors]
    differences = [[i for i in range(3) if None not in (x[i], y[i]) and x[i] != y[i]]
                   for (x, x_outcome), (y, y_outcome) in itertools.combinations(runs, 2)
                   if x_outcome != y_outcome]
    return len({differing[0] for differing in differences if len(differing) == 1})


@on(*WITH_MCDC)
def test_mcdc_follows_the_truth_table(kernel):
    work, seen = raw_work(kernel), []
    for path in profiles_guest(kernel).out.glob('*decide-*.profraw'):
        table = kerncov('report', '-w', work, path).stdout
        seen.append(conditions_shown(re.findall('[01]{3}', path.name)))
        assert re.search(rf'^decide.c .* {seen[-1]}/3 +\S+$', table, re.M), (path.name, table)
    assert set(seen) == {0, 1, 2, 3} and len(seen) == (20 if kernel.config == 'stock' else 10)


@on(STOCK, STOCK_NEW)
def test_both_linkers_were_used(kernel):
    commands = [(raw_work(kernel) / f'other/{name}-decide.cmd').read_text()
                for name in ('continuous', 'linker')]
    assert sorted('lld' in command.split()[2] for command in commands) == [False, True]


@on(STOCK)
def test_lines_after_a_sleep_look_covered_as_the_manual_says(kernel):
    path = MODULES / 'quirks.c'
    lines = report(raw_work(kernel), profiles_guest(kernel).out / 'sleeping.tar')[str(path)].lines
    assert [lines[line_of(path, text)] for text in ('naps % 2', '+= 3', '+= 2')] == [1, 0, 1]


@on(STOCK)
def test_pools_of_bare_profiles_add_up(kernel):
    [pool] = (profiles_guest(kernel).out / 'pool').glob('*.profraw')
    assert calls(kernel, pool)['hit'] == 3 + 4


@on(STOCK)
def test_window_reports_the_untouched_as_never_run(kernel):
    counts = report(raw_work(kernel), profiles_guest(kernel).out / 'command.tar')
    assert counts[str(MODULES / 'hit.c')].functions == {'hit': 2}
    assert set(counts[str(MODULES / 'decide.c')].lines.values()) == {0}


def read_cmdline(kernel, image):
    """A capture after three readings of /proc/cmdline."""
    script = '''case_read() {
        for _ in 1 2 3; do read -r _ </proc/cmdline; done
        cp "$SNAPSHOT" /out/capture.tar
    }'''
    guest = boot(bare_qemu(kernel.arch, image, script, ['read'], {}, 'kunit.enable=0'))
    guest.check('read')
    return guest.out / 'capture.tar'


def readings(work, capture):
    [counts] = [counts for path, counts in report(work, capture).items()
                if path.endswith('/fs/proc/cmdline.c')]
    return {name.split(':')[-1]: count for name, count in counts.functions.items()}


@on(*BUILT_IN)
def test_vmlinux_gives_source_coverage(kernel):
    work = raw_tree(kernel, 'mcdc' if kernel in WITH_MCDC else 'source')
    capture, html = read_cmdline(kernel, work / 'image'), scratch()
    assert readings(work, capture)['cmdline_proc_show'] == 3
    table = kerncov('report', '-w', work, '--html', html, capture).stdout
    assert ('MC/DC' in table) == (kernel in WITH_MCDC) and 'Not measured' in table
    assert 'kernel/fork.c: left out by' in '\n'.join(html_data(html)['not_measured'])
    assert 'saved_command_line' in html_text(html, 'proc/cmdline.c')


@tier('all')
@on(BUILTIN, KERNELS['lto'])
def test_vmlinux_gives_a_profile_for_the_optimiser(kernel):
    """A site keeps 24 targets. Each initcall runs once, and has no name unless it is measured."""
    work, path = raw_tree(kernel, 'pgo'), scratch() / 'profraw'
    [data] = members(read_cmdline(kernel, work / 'image'), 'vmlinux.profraw').values()
    path.write_bytes(data)
    text = shown(kernel, path)
    assert re.search(r'cmdline_proc_show:\n(.*\n){,4}.*Block counts: \[3(, 0)*\]', text)
    assert re.search(r'do_one_initcall:\n(.*\n){5}\s*\[ *0, , +24 \]', text)


@on(KERNELS['whole-mcdc'])
def test_whole_kernel_gives_mcdc(kernel):
    work = scratch() / 'work'
    kerncov('build', '-w', work, kernel.dir())
    assert 'CONFIG_FORTIFY_SOURCE=y' in (work / 'kernel/config').read_text()
    kerncov('run', '-w', work, '--', 'sh', '-c', 'echo >/sys/kernel/debug/llvm-cov/reset; '
            'for i in 1 2 3; do read -r line </proc/cmdline; done')
    assert readings(work, work)['cmdline_proc_show'] == 3
    table = kerncov('report', '-w', work, env={**os.environ, 'COLUMNS': '200'}).stdout
    covered, conditions = re.search(r'^Total .* (\d+)/(\d+) +\S+$', table, re.M).groups()
    assert 0 < int(covered) < int(conditions) and int(conditions) > 10000
    assert not re.search(r'^arch/x86/(boot|purgatory|entry/vdso/vclock)', table, re.M)
