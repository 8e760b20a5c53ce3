# SPDX-License-Identifier: GPL-2.0
"""The commands of the manual's first page, and those with which each task's page begins."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from fixtures import BUILTIN, NEWEST_CLANG, STOCK, tree_work
from harness import TOP, report, run, scratch
from manual import examples, in_shell, recipe
from remote import serving, ssh_env
from tiers import on, tier

GIT = 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid'
PAGES = sorted((TOP / 'Documentation').glob('*.rst'))


@pytest.fixture
def project():
    """What index.rst says that the reader has."""
    folder = scratch()
    shutil.copytree(TOP / 'samples', folder / 'driver',
                    ignore=shutil.ignore_patterns('kerncov-out'))
    (folder / 'tests.txt').write_text('driver/test.sh\n')
    return folder


def begin(page, folder, **options):
    return in_shell(examples(page)[0], cwd=folder, **options)


def evaluations(folder):
    """The sample's test writes three expressions."""
    return report(folder / 'kerncov-out')[f'{folder}/driver/eval.c'].functions['rpn_eval']


def assert_shown(example, output):
    for line in example.splitlines():
        assert ' '.join(line.removesuffix('...').split()) in ' '.join(output.split())


def test_each_link_leads_somewhere_and_the_index_has_each_page():
    headings = {page.name: {re.sub(r'[^a-z0-9]+', '-', title.lower()).strip('-') for title in
                            re.findall(r'^(\S.*)\n[=-]{3,}$', page.read_text(), re.M)}
                for page in PAGES}
    for page in PAGES:
        for name, heading in re.findall(r'<([\w.]*)(?:#([\w-]+))?>`_', page.read_text()):
            assert heading in {'', *headings[name or page.name]}, (page.name, name)
    index = (TOP / 'Documentation/index.rst').read_text()
    assert {'index.rst', *re.findall(r'<(\w+\.rst)>', index)} == set(headings)
    for path in re.findall(r'\]\(([\w/.]+)', (TOP / 'README.md').read_text()):
        assert (TOP / path).is_file()


@tier('ci')
def test_the_first_page_prints_what_it_shows(project):
    """Its first three examples install, and choose the kernel."""
    outputs = []
    for example in examples('start')[3:]:
        if re.match('kerncov|echo', example):
            outputs.append(in_shell(example, cwd=project / 'driver').stdout)
        else:
            assert_shown(example, outputs[-1])
    assert ['`b <= 0` was never false' in output for output in outputs] == \
        [False, True, True, False, False]


@tier('ci')
def test_the_pages_on_tests_gaps_edits_and_patches(project):
    source = project / 'driver/eval.c'
    whole = source.read_text()
    source.write_text(re.sub(r".*case '\*':\n.*\n", '', whole))
    run(*GIT, 'init', '-b', 'main', cwd=project)
    run(*GIT, 'add', '.', cwd=project)
    run(*GIT, 'commit', '-m', 'Add it', cwd=project)
    source.write_text(whole)

    assert begin('tests', project).stdout.endswith('1\tdriver/test.sh\n')
    said = begin('gaps', project).stdout
    assert 'nearest test: driver/test.sh' in said and re.search(r'#####  +39 \|', said)
    in_shell(recipe('gaps', 'kerncov report --gaps >').replace(
        'vim', 'vim -es -u NONE +.w!\\ line +q'), cwd=project)
    assert 'if (b <= 0)' in (project / 'line').read_text()

    assert 'carried over' in begin('edits', project).stderr and evaluations(project) == 3
    source.write_text(whole.replace('-EDOM', '-ERANGE'))
    assert_shown(recipe('edits', 'kerncov: driver'), begin('edits', project).stderr)

    assert '.c:' not in begin('patch', project).stdout
    assert 'check_mul_overflow' in in_shell(examples('patch')[1], cwd=project).stdout


@tier('ci')
def test_the_pages_on_ci_safety_and_crashes(project):
    begin('ci', project)
    assert {each.get('filename') for each in ElementTree.parse(project / 'coverage.xml').iter(
        'class')} == {'driver/device.c', 'driver/eval.c'}

    assert '`word[1]` needs a run with' in begin('safety', project).stdout
    assert json.loads((project / 'evidence.json').read_text())['totals']['conditions']['hit']

    crash, then = examples('crashes')[0].splitlines()
    assert 'recovered' in in_shell(crash, cwd=project, status=1).stderr
    in_shell(then, cwd=project)
    assert evaluations(project) == 3


@tier('ci')
def test_the_page_on_faults(project):
    assert '# Totals: pass:3 fail:0 skip:0' in begin('faults', project).stdout


@tier('ci')
def test_the_page_on_pgo(project):
    begin('pgo', project)
    shown = run(f'llvm-profdata-{NEWEST_CLANG}', 'show', '--function=rpn_eval',
                '--counts', project / 'driver.profdata').stdout
    assert re.search(r'counts: \[.*[1-9]', shown)
    assert 'kerncov' not in run('llvm-nm-22', project / 'kerncov-out/modules/rpn.ko').stdout


@tier('ci')
def test_the_page_on_hardware(project):
    with serving(STOCK.image()) as box:
        in_shell(examples('hardware')[0].replace('root@board', box.root), cwd=project,
                 env=ssh_env())
    assert evaluations(project) == 3


@tier('ci')
@on(BUILTIN)
def test_the_page_on_kernels(kernel):
    """Its configuration would take half an hour to build, so a smaller one then takes its place."""
    folder = scratch()
    tree_work(kernel)
    source = (kernel.dir() / 'source').resolve()
    (folder / 'linux').symlink_to(source)
    begin('kernels', folder)
    page = (TOP / 'Documentation/kernels.rst').read_text()
    needed = re.search(r'(?s)``BLK_DEV_INITRD.*?\.\n', page)
    for option in 'KERNCOV_EXACT', *re.findall(r'``(\w+)``', needed[0]):
        assert f'CONFIG_{option}=y' in (folder / 'build/.config').read_text()

    shutil.rmtree(folder / 'build')
    (folder / 'build').symlink_to(kernel.dir())
    in_shell(examples('kernels')[1], cwd=folder)
    assert report(folder / 'kerncov-out')[f'{source}/fs/proc/cmdline.c'].functions[
        'cmdline_proc_show'] == 1
