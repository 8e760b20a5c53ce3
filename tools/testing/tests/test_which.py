# SPDX-License-Identifier: GPL-2.0
"""Which tests to run."""

import itertools
import random
import re

import pytest

from calculator import CALC, calculator, number, patch
from captures import build_program, capture_program
from harness import kerncov, once
from mapped import HEAD, MAIN, function_of, mapped_program, table_row
from outputs import listed

ZERO = "by 'zero' \\"
ADDING, DIVIDING = {'add twice', 'add once', 'both'}, {'halve', 'both'}


def which(*words):
    lines = kerncov('which', *words, *calculator().captures).stdout.splitlines()
    return [(int(count), name) for count, name in (line.split('\t') for line in lines)]


def test_a_file_a_range_or_a_function_can_be_named():
    for code in 'add', 'calc.c:add', f'calc.c:{number("LIMIT 100")}-{number("return -1")}':
        assert which(code) == [(2, 'add twice'), (1, 'add once'), (1, 'both')]
    assert len(which('calc.c')) == 5 and not which('unused')
    # A function's count is its calls, and not the rounds of its loop.
    assert {count for count, _ in which('main')} == {1}
    for code, cause in [('calc.c:1-2', 'have no code'), ('absent', 'no measured function'),
                        ('main.c:add', 'no measured function'), ('x/calc.c', 'no measured source')]:
        assert cause in kerncov('which', code, *calculator().captures, status=1).stderr
    for code in 'calc.c:5-4', 'calc.c:', 'calc.c:5x', ':5':
        kerncov('which', code, status=2)


CHANGES = {
    'a line': ('return -2', 'return -3', {ZERO}),
    'an argument': ('                0,', '                1,', ADDING),
    'an argument that no test reaches': (' 20,', ' 21,', set()),
    'an insertion': ('    return a / b', '    a *= 2;\n    return a / b', DIVIDING),
    'a comment': ('caller checks', 'caller has checked', set()),
    'a macro': ('LIMIT 100', 'LIMIT 99', {ZERO, *ADDING, *DIVIDING}),
}


@pytest.mark.parametrize('change', CHANGES)
def test_a_patch_finds_its_tests_whether_applied_or_not(change):
    old, new, tests = CHANGES[change]
    other, lead = CALC.replace(old, new), '/* Lines that the measured text lacks. */\n' * 5
    moved = [patch(lead + other, lead + CALC), patch(lead + CALC, lead + other)]
    # A hunk at the very top has the lines before it as context.
    moved *= change != 'a macro'
    for text in (patch(CALC, other), patch(other, CALC), patch(CALC, other, context=0),
                 patch(other, CALC, context=0), *moved):
        done = kerncov('which', '--list', '--diff', '-', *calculator().captures, input=text)
        assert set(listed(done.stdout)) == tests, text


SHAPES = '''#include "shapes.h"
#define __init
#define module_init(name) int (*init)(void) = name
#define CASE(x) case x: seen = x; break
int atoi(const char *), seen;
static const int table[] = { 1, 2 };

static int __init early(void)
{
    return 11;
}

static int start(void)
{
    return 12;
}
module_init(start);

static int pick(int a)
{
    int sum = 0;

    if (a == 1)
        sum += 10;
    sum += 20;
    if (a == 2 &&
        table[a & 1])
        sum += 30;
    else
        sum += 40;
    switch (a) {
    case 1:
        sum += 50;
        break;
    CASE(7);
    }
    if (a == 3) {
        sum += 60;
        seen = "a b"[a];
    }
    return sum;
}

int never(void)
{
    return 13;
}

int main(int argc, char **argv)
{
    if (argc == 1)
        return 0;
    if (*argv[1] == 'i')
        return !early() + !init();
    return !pick(atoi(argv[1]));
}
'''
HEADER = '/* A remark. */\n#define ONE 1\nstatic inline int unused(void)\n{\n    return 1;\n}\n'
PICKS, ALL = {'1', '2', '3'}, {'1', '2', '3', 'idle', 'init'}


@once
def shapes():
    source = build_program({'shapes.c': SHAPES, 'shapes.h': HEADER})
    return [capture_program(source, *[test] * (test != 'idle'), test=test) for test in ALL]


def chosen_for(text, *options):
    done = kerncov('which', '--list', '--diff', '-', *options, *shapes(), input=text)
    return set(listed(done.stdout)), done.stderr


def both_ways(old, new):
    name, text = ('shapes.c', SHAPES) if old in SHAPES else ('shapes.h', HEADER)
    assert text.count(old) == 1
    return [patch(*sides, f'a/{name}', f'b/{name}')
            for sides in itertools.permutations([text, text.replace(old, new)])]


@pytest.mark.parametrize('old, new, tests', [
    ('sum += 10', 'sum += 11', {'1'}),
    ('        sum += 60;\n', '', {'3'}),
    ('        sum += 60;\n', '        if (seen) {\n  seen++;\n  }\n        sum += 60;\n', {'3'}),
    ('"a b"', '"a  b"', {'3'}),
    # These affect tests that never ran the changed line.
    ('        sum += 10;\n', '', PICKS),
    ('        sum += 40;\n', '        seen++;\n        sum += 40;\n', PICKS),
    ('table[a & 1])', 'table[a & 1] || a)', PICKS),
    ('case 1:', 'case 2:', PICKS),
    ('CASE(7)', 'CASE(3)', PICKS),
    ('    CASE(7);\n', '    CASE(7);\n    default:\n        sum++;\n', PICKS),
    ('        seen = "a b"[a];\n    }\n', '    }\n        seen = "a b"[a];\n', PICKS),
    ('pick(int a)', 'pick(char a)', PICKS),
    ('int never(void)', 'static int helper(int a)\n{\n    return a;\n}\n\nint never(void)', set()),
    ('sum += 20;', 'sum += 20; /* A remark\n     * on two lines. */', set()),
    ('A remark', 'A\n * longer remark', set())])
def test_a_change_to_a_function_chooses_each_test_that_it_can_affect(old, new, tests):
    for text in both_ways(old, new):
        assert chosen_for(text)[0] == tests, text


@pytest.mark.parametrize('old, new, cause', [
    ('ONE 1', 'ONE 2', 'a macro'),
    ('    sum += 20;\n', '#if 0\n    sum += 20;\n#endif\n', 'directive'),
    ('        sum += 60;\n', '/*\n        sum += 60;\n*/\n', 'comment'),
    ('        sum += 60;\n', '// \\\n        sum += 60;\n', 'comment'),
    ('{ 1, 2 }', '{ 1, 3 }', 'outside the functions'),
    ('int never(void)', 'int strlen(void)\n{\n    return 0;\n}\n\nint never(void)', 'outside'),
    ('return 11', 'return 0', 'is loaded'),
    ('return 12', 'return 0', 'is loaded'),
    ('return 13', 'return 0', 'may run at load'),
    ('return 1;', 'return 0;', 'not measured')])
def test_a_change_without_bounds_chooses_every_test_and_says_why(old, new, cause):
    for text in both_ways(old, new):
        tests, said = chosen_for(text, '--minimal')
        assert tests == ALL and re.search(f'every test is chosen: .*{cause}', said), text


@pytest.mark.parametrize('text, cause', [
    (patch('a\n', 'b\n', 'a/Makefile', 'b/Makefile'), 'Makefile changes'),
    (patch('int a;\n', 'int b;\n', 'a/other.c', 'b/other.c'), 'no measured code'),
    (patch('', 'int a;\n', '/dev/null', 'b/new.h'), 'new.h is new'),
    (patch(SHAPES, '', 'a/shapes.c', '/dev/null'), 'is removed'),
    (patch('int a;\n', 'int b;\n', 'a/shapes.c', 'b/shapes.c'), 'neither applies'),
    ('diff --git a/shapes.c b/x.c\nsimilarity index 100%\nrename from shapes.c\nrename to x.c\n',
     'is renamed'),
    ('diff --git a/t.sh b/t.sh\nold mode 100755\nnew mode 100644\n', 't.sh changes'),
    ('Binary files a/firmware and b/firmware differ\n', 'does not show')], ids=range(8))
def test_a_file_without_measured_code_chooses_every_test(text, cause):
    tests, said = chosen_for(text)
    assert tests == ALL and cause in said


def test_documentation_chooses_no_test():
    tests, said = chosen_for(patch('a\n', 'b\n', 'a/README.md', 'b/README.md'))
    assert not tests and 'is documentation' in said


def test_a_capture_without_a_name_is_no_command():
    capture = capture_program(calculator().source, '+', '1')
    done = kerncov('which', '--list', 'add', capture, *calculator().captures, status=1)
    assert set(listed(done.stdout)) == ADDING and str(capture) in done.stderr


def test_minimal_covers_all_with_no_test_to_spare():
    """Each test runs the functions that its arguments name. In the first set, greed picks badly."""
    source = build_program({'many.c': ''.join(f'void f{n}(void) {{}}\n' for n in range(70)) + (
        'void (*all[])(void) = {' + ''.join(f'f{n},' for n in range(70)) + '};\n'
        'int atoi(const char *);\n'
        'int main(int argc, char **argv) { while (--argc) all[atoi(argv[argc])](); }\n')})
    rng = random.Random(1)
    many = [set(rng.sample(range(70), 20)) for _ in range(25)]
    for sets in [{0, 1, 2, 3}, {0, 1, 4}, {2, 3, 5}], many:
        captures = [capture_program(source, *map(str, each), test=str(n))
                    for n, each in enumerate(sets)]
        names = listed(kerncov('which', '--minimal', '--list', *captures).stdout)
        chosen = [sets[int(name)] for name in names]
        assert set().union(*chosen) == set().union(*sets)
        assert all(each - set().union(*(other for other in chosen if other is not each))
                   for each in chosen)


def test_minimal_can_be_for_some_code():
    assert {name for _, name in which('--minimal')} == {'both', "by 'zero' \\134"}
    assert len(which('--minimal', 'add')) == 1


@pytest.mark.parametrize('plugin', [True, False])
def test_minimal_keeps_mcdc(plugin):
    """Three of the five vectors take every branch, and four show the three conditions."""
    body = 'if ((a || b) && c) sink++;'
    program = function_of(body) if plugin else mapped_program(
        {'f.c': f'{HEAD}int f(int a, int b, int c) {{\n{body}\nreturn 0;\n}}\n', 'main.c': MAIN},
        '19', 'mcdc')
    captures = {name: program.capture(name, name) for name in '000 001 010 011 100 101 111'.split()}
    for code in [], ['f']:
        names = listed(kerncov('which', '-w', program.work, '--minimal', '--list', *code,
                               *captures.values()).stdout)
        table = kerncov('report', '-w', program.work, *map(captures.get, names)).stdout
        assert table_row(table, 'Total')[-1] == (3, 3) and len(names) == (4 if plugin else 5)
