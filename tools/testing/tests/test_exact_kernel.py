# SPDX-License-Identifier: GPL-2.0
"""Exact counts in a kernel, from "kerncov build" to the report."""

import os
import re
import shutil
from pathlib import Path

import pytest

import arcs
from fixtures import BUILTIN, DEBUG, MODULES, STOCK, build_tree, line_of, whole_work, work_for
from harness import KERNELS, TOP, bare_qemu, boot, kerncov, members, once, report, scratch
from outputs import json_report
from tally import write_tallied
from tiers import in_tier, on, tier

WHOLE = KERNELS['whole']
CLANGS = ['22', *in_tier('all', '14', '15', '16', '18', '19', '23')]
MODES = 'gcov', 'source', 'mcdc'


def module_folder(folder, *names):
    """A module, named as the folder is, of what the folder has and those of the test modules."""
    folder.mkdir(exist_ok=True)
    for name in names:
        shutil.copy(MODULES / name, folder)
    objects = ' '.join(f'{path.stem}.o' for path in folder.glob('*.c'))
    (folder / 'Kbuild').write_text(f'obj-m := {folder.name}.o\n{folder.name}-y := {objects}\n'
                                   'GCOV_PROFILE_tally-driver.o := n\nCFLAGS_tallied.o := -w\n')
    return folder


@once
def tallied_run(clang):
    """A module in each mode and one with --inexact, in one boot that ends with a crash."""
    # Debian's kernels have return thunks, which clang 14 cannot make.
    kernel = DEBUG if clang == '14' else STOCK
    work, top, tallies, script = work_for(kernel), scratch(), {}, ''

    def build(*options):
        said = kerncov('build', '-w', work, '--kdir', kernel.dir(), *options, '--',
                       f'CC=clang-{clang}').stderr
        # Without retpolines, objtool takes the generated code's "goto *" for a call.
        said = re.sub('.*objtool.*sibling call.*', '', said) if kernel == DEBUG else said
        assert 'objtool' not in said and 'derived' not in said, said

    build('--inexact', module_folder(top / 'inexact', 'nap.c'))
    for seed, mode in enumerate(MODES, 10 * int(clang)):
        (top / mode).mkdir()
        tallies[mode] = write_tallied(top / mode, seed, 6)
        module_folder(top / mode, 'tally-driver.c', 'tally-driver.h', 'nap.c')
        build('--mode', mode, top / mode)
        script += f'''
            cd /sys/module/{mode}/parameters
            kerncov collect --name wake -o {top}/{mode}.tar -- sh -c 'echo >wake'
            echo {int(mode == MODES[-1])} >crash
            echo {tallies[mode].runs} >runs'''
    done = kerncov('run', '-w', work, '--share', top, '--', 'sh', '-ec', script, status=1,
                   env={**os.environ, 'PATH': f'{TOP}/build:{os.environ["PATH"]}'})
    assert 'as asked' in done.stderr, done.stderr
    return work, top, tallies


@tier('ci')
@pytest.mark.parametrize('clang', CLANGS)
def test_nothing_differs_from_the_tally_after_sleeps_exits_and_a_crash(clang):
    """With no PATH, the report cannot start another program."""
    work, top, tallies = tallied_run(clang)
    files = {file['path']: file for file in json_report('-w', work, env={'PATH': ''})['files']}
    for mode, tally in tallies.items():
        file = files[f'{top}/{mode}/tallied.c']
        assert not tally.differences(file), mode
        assert file['functions'][-1]['count'] == tally.runs
    assert [path for path in files if files[path].get('derived')] == [f'{top}/inexact/nap.c']


@tier('ci')
@pytest.mark.parametrize('clang', CLANGS)
def test_a_window_is_exact_though_a_thread_sleeps_across_its_edges(clang):
    work, top, tallies = tallied_run(clang)
    stated = {number: int(found[1])
              for number, line in enumerate((MODULES / 'nap.c').read_text().splitlines(), 1)
              if (found := re.search(r'runs (\d+)', line))}
    for mode in tallies:
        lines = report(work, top / f'{mode}.tar')[f'{top}/{mode}/nap.c'].lines
        assert stated and {number: lines[number] for number in stated} == stated, mode


def built_nap(*options, status=0, **environment):
    """What building nap.c says, and its object."""
    work, source = work_for(STOCK), module_folder(scratch() / 'napper', 'nap.c')
    done = kerncov('build', '-w', work, '--kdir', STOCK.dir(), source, *options, status=status,
                   env={**os.environ, **environment})
    return done.stderr, Path(f'{work}/obj{source}/nap.o')


@tier('ci')
def test_a_build_that_cannot_be_exact_stops_and_names_the_cure():
    cache = str(scratch() / 'a space')
    assert re.search('set XDG_CACHE_HOME.*--inexact', built_nap(status=1, XDG_CACHE_HOME=cache)[0])
    built = built_nap('--inexact', XDG_CACHE_HOME=cache)[1]
    assert not arcs.is_exact(built.with_suffix('.gcno').read_bytes())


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
    work = whole_work()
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
