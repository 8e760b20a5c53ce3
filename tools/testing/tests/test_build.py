# SPDX-License-Identifier: GPL-2.0
"""kerncov build on module folders, and the command line."""

import os
import re
import shutil

import pytest

from fixtures import MODULES, STOCK, STOCK_NEW, build_id, module_work, sample, work_for
from harness import AWKWARD, TOP, kerncov, read_lcov, report, run, scratch
from outputs import html_text
from tiers import in_tier, on, tier

MODULE = '''#include <linux/module.h>
static int x = 2, result;
module_param(x, int, 0);
static int start(void)
{
    if (x > %d)
        result = 1;
    return 0;
}
static void stop(void) {}
module_init(start);
module_exit(stop);
MODULE_LICENSE("GPL");
'''


def listing(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns)
            for path in folder.rglob('*') if path.is_file()}


@pytest.mark.parametrize('command', [
    'build', 'run', 'collect', 'recover', 'merge', 'report', 'which', 'install-tree'])
def test_each_command_has_help_and_refuses_wrong_usage(command):
    assert command in kerncov('--help').stdout
    assert kerncov(command, '--help').stdout.startswith(f'usage: kerncov {command}')
    done = kerncov(command, '--nonsense', status=2)
    assert '--nonsense' in done.stderr and not done.stdout
    assert '--html needs a value' in kerncov('report', '--html', '--lcov', 'x', status=2).stderr


@tier('ci')
def test_flags_arguments_and_choice_of_files_reach_the_build():
    top, work = scratch(), work_for(STOCK)
    source = top / 'my driver'
    (source / 'sub').mkdir(parents=True)
    (top / 'common').mkdir()
    (top / 'common/near.h').write_text('#define NEAR 1\n')
    (top / 'common/util.c').write_text('void util(void);\nvoid util(void) {}\n')
    (source / 'main.c').write_text(
        '#include "near.h"\n#if !NEAR || !FROM_MAKEFILE || !FROM_COMMAND || !FOR_MODULES\n'
        '#error a flag was lost\n#endif\n' + MODULE % 1)
    for name in 'a', 'b', 'c':
        (source / f'sub/{name}.c').write_text(f'void {name}(void);\nvoid {name}(void) {{}}\n')
    (source / 'Makefile').write_text(
        'obj-$(CONFIG_MINE) := mine.o\nmine-y := main.o sub/a.o sub/b.o sub/c.o ../common/util.o\n'
        'ccflags-y := -DFROM_MAKEFILE -I$(src)/../common -Wno-stringop-truncation\n')
    before = listing(top)

    def build(*options, **expected):
        done = kerncov('build', '-w', work, '--kdir', STOCK.dir(), *options, source, '--',
                       'CONFIG_MINE=m', 'KCFLAGS=-DFROM_COMMAND', 'CFLAGS_MODULE=-DFOR_MODULES',
                       **expected)
        return done, sorted(path.stem for path in (work / 'obj').rglob('*.gcno'))

    done, measured = build('--only', 'sub', '--only', 'util.c', '--skip', 'b.c', '--skip', 'tpyo')
    assert measured == ['a', 'c', 'util']
    assert re.findall("'(.*)' matches no", done.stderr) == ['tpyo']
    assert 'no file' in build('--only', 'absent/*', status=1)[0].stderr
    assert listing(top) == before

    (top / 'common/near.h').write_text('#error the neighbour has changed\n')
    assert 'the neighbour has changed' in build(status=1)[0].stderr
    (top / 'common/near.h').write_text('#define NEAR 1\n')
    (source / 'sub/a.c').write_text('int a(void) { return undeclared; }\n')
    assert f'{source}/sub/a.c:1:' in build(status=1)[0].stderr


@on(STOCK, STOCK_NEW)
def test_mitigations_are_kept(kernel):
    for module in 'wide.ko', 'kerncov.ko':
        symbols = run('llvm-nm-19', module_work(kernel) / 'modules' / module).stdout
        for name in '__x86_return_thunk', '__x86_indirect_thunk_', '__fentry__':
            assert f'U {name}' in symbols, (module, name)


@tier('test')
def test_refusals_name_the_cause():
    def refused(*args, kdir=STOCK.dir()):
        return kerncov('build', '-w', scratch() / 'work', '--kdir', kdir, *args, status=1).stderr

    def configured(extra):
        folder = scratch()
        shutil.copy(STOCK.dir() / 'Makefile', folder)
        (folder / '.config').write_text((STOCK.dir() / '.config').read_text() + extra)
        return folder

    assert 'has no Makefile' in refused(scratch())
    assert 'not a configured kernel' in refused(MODULES, kdir=scratch())
    assert 'not an installed clang' in refused(MODULES, '--', 'CC=gcc')
    assert 'CONFIG_RETHUNK' in refused(MODULES, '--', 'LLVM=-14')
    assert 'GCC plugin' in refused(MODULES, kdir=configured('CONFIG_GCC_PLUGIN_RANDSTRUCT=y\n'))
    assert "GCC's gcov runtime" in refused(MODULES, kdir=configured('CONFIG_GCOV_KERNEL=y\n'))

    taken = scratch()
    (taken / 'precious').touch()
    assert 'not a work folder' in refused('-w', taken, MODULES)
    assert [path.name for path in taken.iterdir()] == ['precious']


@tier('test')
def test_installed_tool_goes_from_source_to_html():
    source, work = sample()
    assert {path.name for path in source.iterdir()} == \
        {'kerncov-out', *(path.name for path in (TOP / 'samples').iterdir())}
    # "2 3 +", "2 3 + 4 *" and "1 0 /" have four operators.
    assert report(work)[f'{source}/eval.c'].functions == {'rpn_eval': 3, 'apply': 4}


@tier('ci')
@pytest.mark.parametrize('stamp', ['ours', *in_tier('all', 'clangs')])
def test_shared_object_from_two_builds_is_not_summed(stamp):
    """The runtime tells the two apart by their stamps. With clang's, only the report can."""
    source, work, old = scratch(), work_for(STOCK), scratch()
    no_pass = {} if stamp == 'ours' else {'XDG_CACHE_HOME': str(scratch() / 'a space')}
    (source / 'Makefile').write_text('obj-m := a.o b.o\na-y := shared.o\nb-y := shared.o\n')
    for limit in 1, 2:
        (source / 'shared.c').write_text(MODULE % limit)
        kerncov('build', '-w', work, '--kdir', STOCK.dir(), *['--inexact'] * bool(no_pass), source,
                env={**os.environ, **no_pass})
        if limit == 1:
            shutil.copy(work / 'modules/a.ko', old)
    kerncov('run', '-w', work, '--no-load', '--', 'sh', '-ec',
            'insmod "$0"; insmod "$KERNCOV_MODULES/b.ko"', old / 'a.ko')
    if no_pass:
        assert "summed with another build's" in kerncov('report', '-w', work, status=1).stderr
    else:
        assert sorted((file.lines[6], file.lines[7]) for file in report(work).values()) == \
            [(1, 0), (1, 1)]


@tier('ci')
def test_rebuild_and_twin_stay_apart():
    """Both modules and both builds have one shape, and the path is awkward."""
    source, work, old = scratch() / AWKWARD, work_for(STOCK), scratch()
    source.mkdir()
    (source / 'Makefile').write_text('obj-m := left.o right.o\n')
    (source / 'right.c').write_text(MODULE % 1)
    for limit in 1, 2:
        (source / 'left.c').write_text(MODULE % limit)
        kerncov('build', '-w', work, '--kdir', STOCK.dir(), source)
        if limit == 1:
            shutil.copy(work / 'modules/left.ko', old)
    old_id, new_id = build_id(old / 'left.ko'), build_id(work / 'modules/left.ko')

    done = kerncov('run', '-w', work, '--no-load', '--', 'sh', '-ec', '''
        cycle() { insmod "$1"; rmmod "${1##*/}"; }
        cycle "$0"; cycle "$0"
        cycle "$KERNCOV_MODULES/left.ko"
        for i in 1 2 3; do cycle "$KERNCOV_MODULES/right.ko"; done
        dmesg; cat /sys/kernel/debug/kerncov/stats''', old / 'left.ko')
    assert 'is from a new build' in done.stdout and 'rival_builds 1\n' in done.stdout
    members = run('tar', '-tf', work / 'capture.tar').stdout.split()
    assert sorted(name.split('/')[5] for name in members if name.endswith('left.gcda')) == \
        sorted([old_id, new_id])

    def runs(*options):
        done = kerncov('report', '-w', work, '--lcov', '-', *options, status=int(not options))
        return done.stderr, {path.split('/')[-1]: (counts.lines[6], counts.lines[7])
                             for path, counts in read_lcov(done.stdout).items()}

    messages, counts = runs()
    assert counts == {'left.c': (1, 0), 'right.c': (3, 3)}
    assert f'reporting build {new_id} and skipping build {old_id}' in messages
    assert runs('--build', old_id[:8])[1] == {'left.c': (2, 2), 'right.c': (3, 3)}

    html = scratch()
    kerncov('report', '-w', work, '--html', html, cwd=html, status=1)
    assert 'result = 1' in html_text(html, 'left.c')
    assert not [*html.rglob('pwned'), *work.rglob('pwned'), *STOCK.dir().glob('pwned')]
