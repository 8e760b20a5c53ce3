# SPDX-License-Identifier: GPL-2.0
"""A default build's branches are the user's own conditions, and reports give them in words."""

import re

import pytest

from harness import kerncov, scratch
from mapped import MAIN, described_program, function_of, table_row
from outputs import json_report


def default_build(body, before='', **files):
    return function_of(body, before, mode='gcov', **files)


def report(program, runs, *options, **more):
    return kerncov('report', '-w', program.work, program.counts(*runs.split()), *options, **more)


def findings(program, runs):
    return re.findall(r'\| \^ (.*)', report(program, runs, '--show', 'f.c').stdout)


def file_of(program, runs, name='f.c', *options):
    files = json_report('-w', program.work, program.counts(*runs.split()), *options)['files']
    return next(file for file in files if file['path'].endswith(f'/{name}'))


def test_a_finding_has_the_conditions_text_and_the_outcome_that_no_test_gave():
    program = default_build('''if (!a) sink++;
        if (a >
            0) sink++;
        if (b && c) sink++;
        switch (a) { case ONE: case 3: break; case 2: break; }
        CHECK(c);''', 'enum { ONE = 1 };\n#define CHECK(r) if (r < 0) return r\n')
    assert findings(program, '100') == [
        '`!a` was never true', '`a > 0` was never false',
        '`b` was never true; `c` was never evaluated',
        'no test took `case 2`; `a` always matched a case', '`r < 0` in `CHECK` was never true']


def test_no_output_numbers_a_branch():
    program, out = default_build('if (a) sink++;'), scratch()
    patch = '--- a/f.c\n+++ b/f.c\n@@ -3,0 +4 @@\n+if (a) sink++;\n'
    report(program, '000 100', '--json', out / 'base')
    done = report(program, '000', '--diff', '-', '--markdown', '-', '--base', out / 'base',
                  input=patch)
    for text in done.stdout, done.stderr:
        assert '`a` was never true' in text and 'branch `a` true' in text
        assert not re.search(r'branch \d', text)


NOISY = '''WARN_ON_ONCE(a > 5);
    if (in_range(a, 1, 9))
        sink++;
    for_each(i, 2)
        wait_for(b || c || 1 + sink);
    debug(a,
          b + 1);'''


def test_tests_that_take_every_way_through_the_users_code_reach_all():
    program = default_build(NOISY.replace('b || c || 1 + sink', 'sink >= 0'))
    assert all(hit == of for hit, of in table_row(report(program, '000 100', '--mcdc').stdout,
                                                  'Total'))
    with_headers = table_row(report(program, '000 100', '--mcdc', '--headers').stdout, 'f.c')
    assert [hit < of for hit, of in with_headers] == [False, False, True, True, True]


def test_the_users_operators_in_an_argument_stay_the_users():
    file = file_of(default_build(NOISY), '000')
    assert [fork[0]['condition'] for line in file['lines']
            for fork in line.get('branches', [])] == ['in_range(a, 1, 9)', 'b', 'c', '1 + sink']


def test_an_argument_that_a_macro_passes_over_is_no_line_that_never_ran():
    program = default_build('debug(a,\nb + 1,\nc ? 1 : 2);')
    assert [line['line'] for line in file_of(program, '000')['lines']] == [3, 4, 7]
    assert findings(program, '000') == ['`c` was never evaluated']


def test_a_lone_condition_is_a_decision_that_is_listed_once():
    program = default_build('if (a) sink++;')
    done = report(program, '000', '--fail-under-mcdc', '100', '--show', 'f.c', status=1)
    assert '0 of 1 conditions' in done.stderr and done.stdout.count('| ^') == 1
    assert not file_of(program, '000')['decisions']
    report(program, '000 100', '--fail-under-mcdc', '100')


@pytest.mark.parametrize('mode, options, columns', [
    ('gcov', '', 3), ('gcov', '--html=html', 3), ('gcov', '--fail-under-mcdc=1', 4),
    ('gcov', '--mcdc', 5), ('source', '', 4), ('mcdc', '', 5)])
def test_the_table_has_more_than_three_columns_only_on_request(mode, options, columns):
    done = report(function_of('sink = a && b && sizeof(a || b);', mode=mode), '000 100 110',
                  *options.split(), cwd=scratch(), env={'PATH': ''})
    assert len(table_row(done.stdout, 'Total')) == columns
    assert ('Not measured' in done.stdout) == ('mcdc' in mode + options)


def test_each_mode_gives_the_figures_of_the_default():
    files = [file_of(function_of(NOISY, mode=mode), '000 110')
             for mode in ('gcov', 'source', 'mcdc')]
    for key in 'lines', 'regions', 'decisions', 'totals':
        assert files[0][key] == files[1][key] == files[2][key] and files[0][key]


HELPERS = '''static inline int inner(int v) { return v; }
static inline int unused(int v)
{
    return v ? inner(v) : 2;
}
static inline int elsewhere(int v) { return v; }
static inline int switched_off(int v) { return v; }
static __attribute__((unused)) int for_another_configuration(void) { return 0; }
'''


def test_a_function_that_nothing_uses_never_ran():
    program = described_program({
        'own.h': HELPERS, 'main.c': MAIN,
        'f.c': '#include "own.h"\nint g(void);\nint f(void) { return g(); }\n',
        'g.c': '#include <linux/bug.h>\n#include "own.h"\n'
               'int g(void) { return 0 ? switched_off(1) : elsewhere(1); }\n'})
    file = file_of(program, '000', 'own.h')
    assert {one['name']: one['count'] for one in file['functions']} == \
        {'inner': 0, 'unused': 0, 'elsewhere': 1}
    assert file['totals']['lines'] == {'hit': 1, 'all': 4}
    assert file['totals']['branches'] == {'hit': 0, 'all': 2}
    assert 'bug.h' not in report(program, '000', '--headers').stdout


def test_damaged_description_is_refused():
    program = default_build('sink = a && b;')
    [notes] = program.work.rglob('*.gcno')
    whole = notes.read_bytes().rpartition(b'\3\0CK')[0]     # without the fingerprints
    at = whole.index(b'\2\0CK') + 8
    for data, message in [(whole[:at] + b'\2' + whole[at + 1:], 'newer kerncov'),
                          (whole[:at - 8], 'cut short'), (whole[:-4], 'cut short'),
                          (whole[:-4] + b'\xff' * 4, 'damaged')]:
        notes.write_bytes(data)
        assert message in report(program, '110', '--mcdc', status=1).stderr
