# SPDX-License-Identifier: GPL-2.0
"""Counts of an earlier build, or of other modules, never speak for a build that has not run."""

import difflib
import json
import shutil

import pytest

from fixtures import copy_of
from harness import kerncov, once, scratch
from mapped import mapped_program, write_build_capture
from outputs import html_data

OLD = 'int f(int x)\n{\n\treturn x + 1;\n}\n'
NEW = OLD.replace('+', '-')
REBUILT = 'program has been rebuilt, and its latest build never ran'


@once
def program(name, text):
    return mapped_program({name: text, 'main.c': 'int f(int); int main(void) { f(1); }\n'}, '19',
                          'source')


def work_with(other, name):
    """The work folder of the first program after its run, and after a build of other as name."""
    first = program('f.c', OLD)
    work = copy_of(first.work)
    shutil.copy(first.capture('all'), work / 'capture.tar')
    info = shutil.copytree(other.binary.parent, work / 'builds' / other.build_id) / 'info'
    info.write_text(info.read_text().replace('name program', f'name {name}') +
                    f'unit /obj{other.source}/{next(other.source.glob("?.c")).stem}.gcda\n')
    index = (work / 'kerncov-work').read_text()
    (work / 'kerncov-work').write_text(
        index.replace(first.build_id, other.build_id) if name == 'program' else
        f'{index}latest {other.build_id}\n')
    return work


def patch(name, text):
    return ''.join(difflib.unified_diff([], text.splitlines(True), '/dev/null', f'b/{name}'))


@pytest.mark.parametrize('gate', ['--fail-under=1', '--fail-under-functions=1',
                                  '--diff=- --strict', '--diff=- --fail-under=1',
                                  '--base=base.json --fail-on-loss'])
def test_no_gate_passes_after_a_rebuild_until_that_has_run(gate):
    first, folder = program('f.c', OLD), scratch()
    options = {'cwd': folder, 'input': patch('f.c', OLD)}
    kerncov('report', '-w', first.work, '--json', 'base.json', first.capture('all'), **options)
    kerncov('report', '-w', first.work, *gate.split(), first.capture('all'), **options)
    done = kerncov('report', '-w', work_with(program('f.c', NEW), 'program'), *gate.split(),
                   status=1, **options)
    assert 'the latest build of program never ran, so no gate passes' in done.stderr


def test_every_output_says_that_the_latest_build_never_ran():
    work, out = work_with(program('f.c', NEW), 'program'), scratch()
    names = 'lcov', 'cobertura', 'json', 'markdown'
    table = kerncov('report', '-w', work, *(f'--{name}={out / name}' for name in (*names, 'html')))
    for text in (table.stdout, *((out / name).read_text() for name in names),
                 json.dumps(html_data(out / 'html'))):
        assert REBUILT in text


def test_module_that_was_never_loaded_fails_the_gates_that_it_bears_on():
    report = 'report', '-w', work_with(program('g.c', NEW), 'other'), '--fail-under', '100'
    assert 'the latest build of other never ran' in kerncov(*report, status=1).stderr
    kerncov(*report, '--diff', '-', input=patch('g.c', NEW), status=1)
    kerncov(*report, '--diff', '-', input=patch('f.c', OLD))
    kerncov(*report, '--skip', 'g.c')
    kerncov(*report, '--only', 'f.c')


def test_test_that_has_not_run_since_a_rebuild_covers_nothing_and_is_always_chosen():
    old, new = program('f.c', OLD), program('f.c', NEW)
    work = work_with(new, 'program')
    (work / 'tests').mkdir()
    for path, which, facts in [('capture.tar', new, 'boot b\ngeneration 0\n'),
                               ('tests/1.tar', new, 'boot b\nwindow 1\ngeneration 0\ntest new\n'),
                               ('tests/2.tar', old, 'boot a\nwindow 2\ngeneration 0\ntest old\n')]:
        shutil.copy(write_build_capture(which.build_id, facts, which.profile()), work / path)
    info = work / 'builds' / new.build_id / 'info'
    info.write_text(info.read_text().split('unit ')[0])
    for inputs in [], [work / 'tests']:
        done = kerncov('report', '-w', work, '--lcov', '-', '--fail-under', '100', *inputs)
        assert 'TN:old' not in done.stdout and 'some tests have not run since' in done.stderr
    done = kerncov('which', '-w', work, 'f')
    assert done.stdout == '1\tnew\n0\told\n' and 'earlier build' in done.stderr
