# SPDX-License-Identifier: GPL-2.0
"""Which tests to run."""

import random

import pytest

from calculator import CALC, calculator, number, patch
from captures import build_program, capture_program
from harness import kerncov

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
        assert set(done.stdout.splitlines()) == tests, text


def test_a_patch_to_another_text_is_refused():
    text = patch(CALC.replace('return -2', 'return -3'), CALC.replace('return -2', 'return -4'))
    done = kerncov('which', '--diff', '-', *calculator().captures, input=text, status=1)
    assert 'neither applies' in done.stderr


def test_a_capture_without_a_name_is_no_command():
    capture = capture_program(calculator().source, '+', '1')
    done = kerncov('which', '--list', 'add', capture, *calculator().captures, status=1)
    assert set(done.stdout.splitlines()) == ADDING and str(capture) in done.stderr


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
        names = kerncov('which', '--minimal', '--list', *captures).stdout.split()
        chosen = [sets[int(name)] for name in names]
        assert set().union(*chosen) == set().union(*sets)
        assert all(each - set().union(*(other for other in chosen if other is not each))
                   for each in chosen)


def test_minimal_can_be_for_some_code():
    assert {name for _, name in which('--minimal')} == {'both', "by 'zero' \\134"}
    assert len(which('--minimal', 'add')) == 1
