# SPDX-License-Identifier: GPL-2.0
"""Exact counts in a kernel, from "kerncov build" to the report."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

import arcs
from fixtures import BUILTIN, MODULES, STOCK, build_tree, line_of
from harness import (KERNELS, TOP, bare_qemu, boot, kerncov, members, once, report, run, scratch)
from tally import branches_of, write_tallied
from tiers import in_tier, on, tier

WHOLE = KERNELS['whole']
CLANGS = ['22', *in_tier('all', '14', '15', '16', '18', '19')]


def modes_of(clang):
    return ['gcov', 'source', 'mcdc'] if int(clang) >= 18 else ['gcov', 'source']


def kernel_for(clang):
    """Debian's kernels have return thunks, which clang 14 cannot make."""
    return KERNELS['oldest'] if clang == '14' else STOCK


def build_module(work, clang, source, *options):
    """Build what source holds. Neither the compiler nor objtool may complain."""
    done = kerncov('build', '-w', work, '--kdir', kernel_for(clang).dir(), *options, source, '--',
                   f'CC=clang-{clang}')
    assert 'warning' not in done.stderr and 'derived' not in done.stderr, done.stderr


@once
def tallied_run(clang):
    """A module in each mode, in one boot that ends with a crash. The tallies are by mode."""
    kernel, top, tallies, script = kernel_for(clang), scratch(), {}, ''
    if kernel.runtime == 'builtin':
        shutil.copytree(build_tree(kernel, '--only', 'kernel/sys.c'), top / 'work')
    for seed, mode in enumerate(modes_of(clang), 10 * int(clang)):
        (source := top / mode).mkdir()
        tallies[mode] = write_tallied(source, seed, 6)
        for name in 'tally-driver.c', 'nap.c':
            shutil.copy(MODULES / name, source)
        (source / 'Kbuild').write_text(
            f'obj-m := tally_{mode}.o\ntally_{mode}-y := tally-driver.o tallied.o nap.o\n'
            'GCOV_PROFILE_tally-driver.o := n\nCFLAGS_tallied.o := -w\n')
        build_module(top / 'work', clang, source, '--mode', mode)
        script += f'''
            cd /sys/module/tally_{mode}/parameters
            kerncov collect --name wake -o {top}/{mode}.tar -- sh -c 'echo >wake'
            echo {int(mode == modes_of(clang)[-1])} >crash
            echo {tallies[mode].runs} >runs'''
    done = kerncov('run', '-w', top / 'work', '--share', top, '--', 'sh', '-ec', script, status=1,
                   crash='as asked', env={**os.environ, 'PATH': f'{TOP}/build:{os.environ["PATH"]}'})
    assert 'as asked' in done.stderr, done.stderr
    return top, tallies


@tier('ci')
@pytest.mark.parametrize('clang', CLANGS)
def test_no_line_or_branch_differs_from_the_tally_after_sleeps_exits_and_a_crash(clang):
    top, tallies = tallied_run(clang)
    files = report(top / 'work')
    for mode, tally in tallies.items():
        counts = files[f'{top}/{mode}/tallied.c']
        assert not tally.differences(counts.lines, branches_of(counts)), mode
        assert counts.functions['tally_run'] == tally.runs


@tier('ci')
@pytest.mark.parametrize('clang', CLANGS)
def test_a_window_is_exact_though_a_thread_sleeps_across_its_edges(clang):
    top, tallies = tallied_run(clang)
    stated = {number: int(found[1])
              for number, line in enumerate((MODULES / 'nap.c').read_text().splitlines(), 1)
              if (found := re.search(r'runs (\d+)', line))}
    for mode in tallies:
        lines = report(top / 'work', top / f'{mode}.tar')[f'{top}/{mode}/nap.c'].lines
        assert stated and {number: lines[number] for number in stated} == stated, mode


def exit_path_of_workers(files):
    """No worker ends in the first seconds of a boot, though several sleep."""
    [(path, counts)] = [item for item in files.items() if item[0].endswith('/kernel/workqueue.c')]
    start = line_of(Path(path), 'static int worker_thread(void *__worker)\n')
    assert counts.functions['worker_thread'] > 1
    return counts.lines[Path(path).read_text().splitlines().index('\t\treturn 0;', start) + 1]


@tier('all')
@on(BUILTIN)
@pytest.mark.parametrize('mode', ['gcov', 'source', 'mcdc'])
def test_sleeping_workers_have_not_taken_their_exit_path(kernel, mode):
    work = build_tree(kernel, '--mode', mode, '--only', 'kernel/workqueue.c')
    guest = boot(bare_qemu('x86_64', work / 'kernel/image',
                           'case_save() { cp "$SNAPSHOT" /out/capture.tar; }', ['save'], {},
                           'kunit.enable=0'))
    assert exit_path_of_workers(report(work, guest.out / 'capture.tar')) == 0


@once
def whole_boot():
    """One CPU's whole boot. It ends in a panic, so no counter moves while they are read."""
    work = build_tree(WHOLE)
    kerncov('run', '-w', work, '--cpus', '1', '--append', 'kunit.enable=0', '--', 'sh', '-c',
            'ls -lR /proc/1 /sys/kernel >/dev/null; echo c >/proc/sysrq-trigger', status=1)
    return work


@on(WHOLE)
def test_whole_kernel_is_exact_by_its_configuration(kernel):
    assert 'CONFIG_KERNCOV_EXACT=y' in (kernel.dir() / '.config').read_text()
    assert exit_path_of_workers(report(whole_boot())) == 0


@on(WHOLE)
def test_whole_kernel_misses_no_arc_and_leaves_no_block_more_often_than_it_enters(kernel):
    units, wrong, ran = members(whole_boot() / 'capture.tar', '.gcda'), [], 0
    for name, data in units.items():
        notes = Path(name[name.index(str(kernel.dir())):]).with_suffix('.gcno').read_bytes()
        for function in arcs.read_unit(notes, data):
            ran += function.left(arcs.ENTRY) > 0
            stopped = {block: function.entered(block) - function.left(block)
                       for block in list(function.ways_in) if block > arcs.EXIT}
            # No task stops at a branch, so what is short there went by an arc that is missing.
            if function.entered(arcs.EXIT) > function.left(arcs.ENTRY) or any(
                    count < 0 or (count and len(function.ways_out[block]) > 1)
                    for block, count in stopped.items()):
                wrong.append(f'{name}: {function.name}')
    assert len(units) > 900 and ran > 10000 and not wrong
