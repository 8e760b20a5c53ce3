# SPDX-License-Identifier: GPL-2.0
"""kerncov run --changed."""

import random
import re
import shutil
from xml.etree import ElementTree

import pytest

from calculator import patch
from fixtures import STOCK, STOCK_NEW, files_in, stand_in
from harness import get_kernel, kerncov, once, report, scratch
from outputs import calls_by_test, html_data, html_of, json_report
from program import SEED
from tiers import tier

pytestmark = [tier('ci'), pytest.mark.xdist_group('changed')]
DRIVER = '''#include <linux/module.h>
#include "edit.h"

static const int steps[] = { 1, 2, 3 };
struct state { int sum, spare; } state = { 1 };
int outside(int a);

static int set_left(const char *text, const struct kernel_param *param)
{
	pr_debug("left\\n");
	state.sum += steps[min(*text & 1, 2)];
	return 0;
}

static int set_right(const char *text, const struct kernel_param *param)
{
	for (int i = 0; i < ROUNDS; i++)
		state.sum += twice(i);
	might_sleep();
	pr_debug("right at %d\\n", __LINE__);
	WARN_ON_ONCE(READ_ONCE(state.sum) <
		     0);
	BUG_ON(!text);
	memcpy(&state.spare, text, *text & 3);
	return 0;
}

static const struct kernel_param_ops left = { .set = set_left }, right = { .set = set_right };
module_param_cb(left, &left, NULL, 0200);
module_param_cb(right, &right, NULL, 0200);

static int __init start(void)
{
	return outside(0);
}
module_init(start);
MODULE_LICENSE("GPL");
'''
FILES = {
    'edit/main.c': DRIVER, 'edit/outside.c': 'int outside(int a) { return a; }\n',
    'edit/edit.h': '#define ROUNDS 2\nstatic inline int twice(int a) { return 2 * a; }\n',
    'edit/Kbuild': 'obj-m := edit.o\nedit-y := main.o outside.o\nGCOV_PROFILE_outside.o := n\n',
    'tests': ''.join(f'@name={name} echo 1 >/sys/module/edit/parameters/{name}\n'
                     for name in ('left', 'right')) + '@name=idle true\n'}
ALL = 'every test'


def build(folder, **edited):
    files_in(folder, {**FILES, **edited})
    kerncov('build', '--kdir', STOCK.dir(), 'edit', cwd=folder)


@once
def first_run():
    folder = scratch()
    build(folder)
    assert 'no earlier run' in kerncov('run', '--each', 'tests', '--changed', cwd=folder).stderr
    shutil.copytree(folder / 'kerncov-out/tests', folder / 'kept/tests')
    shutil.copy(folder / 'kerncov-out/capture.tar', folder / 'kept')
    kerncov('report', '--json', 'base.json', cwd=folder)
    return folder


@pytest.fixture
def folder():
    """As it was after its first run. A work folder's objects are known by their place."""
    shutil.rmtree(first_run() / 'kerncov-out/tests')
    shutil.copytree(first_run() / 'kept', first_run() / 'kerncov-out', dirs_exist_ok=True)
    return first_run()


def reasons(said):
    return dict(re.findall(r'^kerncov: (.*?) runs: (.*)', said, re.M))


def chosen(folder, *options):
    """The choice is made before a guest starts."""
    return reasons(kerncov('run', '--each', 'tests', '--changed', *options, cwd=folder, status=1,
                           env=stand_in('exit 1')[0]).stderr)


@pytest.mark.parametrize('name, old, new, expected', [
    ('edit/main.c', '#include "edit.h"\n', '#include "edit.h"\n/* Moves */' + 99 * '\n', {}),
    ('edit/main.c', 'int outside(int a);', 'int outside(int a);\nint spare(void) '
     '{ pr_debug("x"); return min(state.sum, READ_ONCE(state.spare)); }', {}),
    ('edit/main.c', '*text & 1', '*text & 2', {'left': '`set_left()` has changed'}),
    ('edit/main.c', '"left\\n"', '"gauche\\n"', {'left': '`set_left()`'}),
    ('edit/main.c', '{ 1, 2, 3 }', '{ 1, 5, 3 }', {'left': '`set_left()`'}),
    ('edit/edit.h', 'ROUNDS 2', 'ROUNDS 3', {'right': '`set_right()`'}),
    ('edit/edit.h', '2 * a', '3 * a', {'right': '`twice()`'}),
    ('edit/main.c', 'state = { 1 }', 'state = { 2 }', {ALL: '`state` in edit has changed'}),
    ('edit/main.c', 'outside(0)', 'outside(1) - 1', {ALL: '`start()` has changed'}),
    ('edit/main.c', 'module_init(start);', 'module_init(start);\nstatic int more;\n'
     'module_param(more, int, 0);', {ALL: 'in edit has changed'}),
    ('edit/outside.c', 'return a', 'return -a', {ALL: 'not measured has changed'}),
    ('edit/Kbuild', 'obj-m', 'CFLAGS_main.o := -O1\nobj-m', {ALL: 'flags'}),
    ('tests', 'idle true', 'idle :\n@name=new true', {'idle': 'line has changed', 'new': 'is new'}),
], ids=lambda value: re.sub(r'\W+', '-', str(value))[:20])
def test_an_edit_chooses_the_tests_that_it_can_affect(folder, name, old, new, expected):
    assert old in FILES[name]
    build(folder, **{name: FILES[name].replace(old, new)})
    found = chosen(folder)
    assert found.keys() == expected.keys()
    assert all(words in found[test] for test, words in expected.items()), found


def test_another_set_up_or_kernel_chooses_all(folder):
    build(folder)
    assert len(chosen(folder, '--', 'true')) == 3
    shutil.copy(folder / 'kept/capture.tar', folder / 'kerncov-out')
    (folder / 'image').write_bytes(STOCK.image().read_bytes() + b'\0')
    assert len(chosen(folder, '--kernel', 'image')) == 3


def test_carried_captures_make_every_output_whole_and_each_says_so(folder):
    edited = '\n\n' + DRIVER.replace('\tstate.sum += steps', '\tif (text)\n\t\tstate.sum += steps')
    tests = FILES['tests'] + '@name=fails false\n'
    build(folder, **{'edit/main.c': edited, 'tests': tests})
    work = folder / 'kerncov-out'
    done = kerncov('run', '--each', 'tests', '--changed', '--junit', 'junit.xml', cwd=folder,
                   status=1)
    assert re.findall(r'^ok \d (\w+) # carried over', done.stdout, re.M) == ['right', 'idle']
    assert 'carried over' in ElementTree.parse(folder / 'junit.xml').findtext('.//system-out')
    assert calls_by_test(work, 'twice') == {'right': 2}
    lines = report(work)[f'{folder}/edit/main.c'].lines
    assert [lines[edited[:edited.index(text)].count('\n') + 1]
            for text in ('if (text)', 'state.sum += twice', 'return outside')] == [1, 2, 1]
    kerncov('report', '--base', 'base.json', '--fail-on-loss', '--fail-under', '100', '--diff', '-',
            input=patch(DRIVER, edited, 'a/edit/main.c', 'b/edit/main.c'), cwd=folder)

    for output in [], ['--lcov', '-'], ['--cobertura', '-'], ['--markdown', '-']:
        assert re.search(r'Carried over from an earlier run\W+right',
                         kerncov('report', '-w', work, *output).stdout)
    assert json_report('-w', work)['carried'] == ['right', 'idle'] == \
        html_data(html_of('-w', work))['carried']
    assert 'earlier run: right' in kerncov('which', '-w', work, 'twice').stderr

    assert chosen(folder) == {'fails': 'it did not pass'}


def test_a_run_that_carries_every_test_still_has_them_in_its_report(folder):
    build(folder, **{'edit/main.c': '\n' + DRIVER})
    for _ in range(2):
        assert not reasons(kerncov('run', '--each', 'tests', '--changed', cwd=folder).stderr)
        assert calls_by_test(folder / 'kerncov-out', 'set_left') == {'left': 1}
        assert report(folder / 'kerncov-out')[f'{folder}/edit/main.c'].functions == \
            {'set_left': 1, 'set_right': 1, 'start': 1}


MINIX_TESTS = {
    'empty': ':', 'write': 'seq 3000 >a; cat a', 'folders': 'mkdir -p a/b; rmdir a/b',
    'links': ': >a; ln a b; ln -s a c; cat c', 'rename': ': >a; mv a b', 'remove': ': >a; rm a',
    'truncate': 'seq 9000 >a; truncate -s 10 a', 'list': 'ls -a', 'space': 'stat -f .'}


def edit_at_random(source, number, choose):
    """None of these edits breaks the driver, and most change its counts."""
    kind = choose.choice(['comment', 'function', 'macro', 'data', *['loop'] * 6, 'text'])
    path = source / 'minix.h' if kind == 'macro' else choose.choice(sorted(source.glob('*.c')))
    text = path.read_text()
    statements = [found.start() for found in re.finditer(r'(?<=;\n)\t+return\b', text)] or [None]
    at = choose.choice(statements)
    if kind == 'macro':
        text = re.sub(r'ROUNDS \d+', f'ROUNDS {number + 2}', text)
    elif kind == 'data':
        text += f'int minix_datum_{number} = 1;\nEXPORT_SYMBOL(minix_datum_{number});\n'
    elif kind == 'function' or at is None:
        text += f'int minix_new_{number}(void);\nint minix_new_{number}(void) {{ return 1; }}\n'
    else:
        text = text[:at] + {
            'comment': '\t/* A comment\n\t * of two lines. */\n',
            'text': f'\tpr_debug("edit {number}\\n");\n',
            'loop': f'\tfor (int n = 0; n < {choose.choice(["ROUNDS", 3])}; n++)\n\t\tbarrier();\n',
        }[kind] + text[at:]
    path.write_text(text)
    return kind


@tier('all')
def test_after_random_edits_of_minix_the_counts_equal_those_of_running_every_test():
    folder, choose = files_in(scratch(), {'tests': ''.join(
        f'@name={name} cp /tmp/empty /dev/vda; mount -t minix /dev/vda /mnt; '
        f'(cd /mnt; {command}) >/dev/null && umount /mnt\n'
        for name, command in MINIX_TESTS.items())}), random.Random(SEED)
    source, work = folder / 'minix', folder / 'kerncov-out'
    shutil.copytree(get_kernel('source', '6.12') / 'fs/minix', source)
    header = source / 'minix.h'
    header.write_text('#define ROUNDS 1\n' + header.read_text())
    # The slab calls this for whichever test is the first to need an inode.
    inodes = source / 'inode.c'
    inodes.write_text(re.sub(r'void init_once.*', r'\g<0> /* GCOVR_EXCL_FUNCTION */',
                             inodes.read_text()))

    def counts(*options):
        said = kerncov('run', '--cpus', '1', '--disk', '256K', '--each', 'tests', *options, '--',
                       'sh', '-ec', 'truncate -s 256K /tmp/empty; mkfs.minix /tmp/empty',
                       cwd=folder).stdout
        captures = sorted((folder / options[1] if '-o' in options else work / 'tests').iterdir())
        return [report(work, capture) for capture in captures], said.count('# carried')

    kerncov('build', '--kdir', STOCK_NEW.dir(), 'minix', cwd=folder)
    repeats = [a == b for a, b in zip(counts()[0], counts('-o', 'again')[0])]
    assert repeats.count(True) > len(MINIX_TESTS) / 2
    carried = 0
    for number in range(30):
        kind = edit_at_random(source, number, choose)
        kerncov('build', '--kdir', STOCK_NEW.dir(), 'minix', cwd=folder)
        (ours, more), (whole, _) = counts('--changed'), counts('-o', f'all-{number}')
        print(number, kind, more, flush=True)
        assert [name for name, steady, a, b in zip(MINIX_TESTS, repeats, ours, whole, strict=True)
                if steady and a != b] == []
        assert more == len(MINIX_TESTS) or kind not in ('comment', 'function')
        report(work)
        carried += more
    print(f'{repeats.count(True)} of {len(repeats)} tests repeat.',
          f'{30 * len(repeats) - carried} of {30 * len(repeats)} had to run.')
