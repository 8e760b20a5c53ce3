# SPDX-License-Identifier: GPL-2.0
"""kerncov kunit, on the suites of Linux's own lib/."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from fixtures import BUILTIN
from harness import HERE, kerncov, once, read_lcov, run, scratch
from manual import examples, in_shell
from operators import assert_accounted_for, parsed
from outputs import json_report
from tiers import on, tier


def tree():
    return (BUILTIN.dir() / 'source').resolve()


def build_dir():
    return tree().parent / 'kunit-lib'


@once
def suites_run():
    here = scratch()
    shutil.copy(HERE / 'configs/lib.kunitconfig', here)
    # The macros of these three expand to millions of regions.
    skips = [f'--skip=lib/{name}_kunit.c' for name in ('bitfield', 'fortify', 'overflow')]
    (here / 'linux').symlink_to(tree())
    in_shell(examples('kunit')[0].replace(' linux ', ' "$@" linux '), '--kunitconfig',
             'lib.kunitconfig', '--build-dir', build_dir(), '--mode', 'mcdc', '--only',
             'fs/minix/*', *skips, '--junit', 'junit.xml', cwd=here, timeout=7200, status=None)
    return here / 'kerncov-out'


def calls(suite, source, function):
    [lcov] = suites_run().glob(f'suites/*{suite.replace("_", "-")}.info')
    counts = read_lcov(lcov.read_text()).get(f'{tree()}/{source}')
    return counts.functions[function] if counts else 0


@tier('all')
@on(BUILTIN)
def test_each_suite_has_a_report_of_its_own(kernel):
    work = suites_run()
    assert len(list(work.glob('suites/*.txt'))) == len(list(work.glob('tests/*.tar'))) > 25
    assert (work / 'suites/html/index.html').is_file()
    # clang 19 gets __counted_by() wrong there. bitfields and iov_iter fail if they are rerun.
    cases = ElementTree.parse(work.parent / 'junit.xml').iter('testcase')
    assert {case.get('name') for case in cases
            if case.find('failure') is not None or case.find('error') is not None} <= {'overflow'}
    # This suite makes one call for each row of its table.
    rows = re.findall(r'^\t\{ \w+, ', (tree() / 'lib/math/tests/int_pow_kunit.c').read_text(), re.M)
    assert calls('int_pow', 'lib/math/int_pow.c', 'int_pow') == len(rows) > 5
    assert calls('list_sort', 'lib/math/int_pow.c', 'int_pow') == 0
    assert calls('list_sort', 'lib/list_sort.c', 'list_sort') == 1


@tier('all')
@on(BUILTIN)
def test_kunit_py_keeps_the_choice_of_files(kernel):
    def compiled():
        return {path: path.stat().st_mtime_ns for folder in ('lib', 'mm')
                for path in (build_dir() / folder).rglob('*.o')}

    suites_run()
    before = compiled()
    run('tools/testing/kunit/kunit.py', 'run', '--arch=x86_64', f'--build_dir={build_dir()}',
        f'--kunitconfig={build_dir()}/last_used_kunitconfig',
        f'--make_options=LLVM=-{kernel.clang}', 'list_sort', cwd=tree())
    assert compiled() == before and len(before) > 100


@tier('all')
@on(BUILTIN)
@pytest.mark.parametrize('folder', ['lib', 'fs/minix'])
def test_each_operator_of_a_kernels_folder_is_accounted_for(kernel, folder):
    report = json_report('-w', suites_run())
    # The linker leaves out the members of lib.a that nothing uses.
    linked = re.findall(rf'{re.escape(str(build_dir() / folder))}/\S*\.gcda',
                        run('strings', build_dir() / 'vmlinux').stdout)
    commands = [path.with_name(f'.{path.stem}.o.cmd') for path in map(Path, linked)]
    print(len(commands), 'units')
    assert_accounted_for(report, tree() / folder, parsed(tree() / folder, commands, build_dir()))


def test_a_tree_without_a_kunitconfig_is_left_alone():
    top = scratch()
    for name in 'Kconfig', 'Makefile', 'init/main.c', 'kernel/Makefile':
        (top / name).parent.mkdir(exist_ok=True)
        (top / name).touch()
    assert 'has no .kunitconfig' in kerncov('kunit', top, cwd=scratch(), status=1).stderr
    assert not (top / 'kernel/kerncov').exists() and not (top / '.kerncov').exists()
