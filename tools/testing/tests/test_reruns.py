# SPDX-License-Identifier: GPL-2.0
"""What a run of some tests does to the results that a work folder has."""

import os

from fixtures import copy_of, files_in, sample
from harness import kerncov, once, report, scratch
from tiers import tier

# Each applies its operator as often as a bit of its own says.
ADD, MULTIPLY, DIVIDE = (f"@name={name} echo '8 {f'1 {sign} ' * times}' >/dev/rpn\n" for
                         name, sign, times in [('add', '+', 1), ('mul', '*', 2), ('div', '/', 4)])


def run_list(work, text, *words):
    return kerncov('run', '-w', work, '--cpus', '1', '--each',
                   files_in(scratch(), {'list': text}) / 'list', *words)


def applied(work, *inputs):
    return report(work, *inputs)[f'{sample()[0]}/eval.c'].functions['apply']


def results_of(work):
    return {path.relative_to(work): path.read_bytes()
            for pattern in ('capture.tar*', 'console.log', 'tests*/*', 'test-logs/*')
            for path in work.glob(pattern)}


@once
def after_all_tests():
    work = copy_of(sample()[1])
    run_list(work, ADD + MULTIPLY + DIVIDE)
    return work


@tier('test')
def test_list_that_which_printed_keeps_the_captures_of_the_other_tests():
    work = copy_of(after_all_tests())
    before = results_of(work)
    chosen = kerncov('which', '-w', work, '--list', 'eval.c:17').stdout
    assert chosen == '# Chosen by kerncov which\n' + MULTIPLY
    assert 'beside 2 from earlier runs' in run_list(work, chosen).stderr
    assert applied(work) == applied(work, work / 'tests') == 7
    assert applied(work, work / 'capture.tar') == applied(work, work / 'tests.old') == 2
    assert [path.name for path, data in results_of(work).items()
            if path.parent.name == 'tests' and data != before[path]] == ['0002-mul.tar']
    assert kerncov('which', '-w', work, 'apply').stdout == '4\tdiv\n2\tmul\n1\tadd\n'


@tier('ci')
def test_test_that_has_left_the_users_own_list_no_longer_counts():
    work = copy_of(after_all_tests())
    run_list(work, DIVIDE + ADD)
    assert applied(work) == 5 and len(os.listdir(work / 'tests')) == 2


@tier('ci')
def test_shard_keeps_the_captures_of_the_other_shards_of_its_list():
    work = copy_of(after_all_tests())
    run_list(work, DIVIDE + ADD, '--shard', '1/2')
    assert applied(work) == 5 and applied(work, work / 'capture.tar') == 4


@tier('ci')
def test_run_with_an_output_leaves_the_results_of_the_work_folder_alone():
    work, side = copy_of(after_all_tests()), scratch()
    before = results_of(work)
    run_list(work, MULTIPLY, '-o', side / 'tests')
    kerncov('run', '-w', work, '-o', side / 'one.tar', '--', 'sh', '-c', ADD.split(' ', 1)[1])
    assert results_of(work) == before
    assert (applied(work), applied(work, side)) == (7, 3)


@tier('test')
def test_results_replace_no_file_of_another_kind():
    work, folder = copy_of(sample()[1]), files_in(scratch(), {'Makefile': 'all:\n', 'list': ADD})
    for words in ['-o', 'Makefile', '--', 'true'], ['--each', 'list', '--junit', 'Makefile']:
        done = kerncov('run', '-w', work, *words, cwd=folder, status=1)
        assert 'would replace Makefile' in done.stderr
    assert (folder / 'Makefile').read_text() == 'all:\n' and (work / 'capture.tar').exists()
