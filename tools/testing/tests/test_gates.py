# SPDX-License-Identifier: GPL-2.0
"""The coverage of a patch, gates, and the comparison with a base."""

import gzip
import json
import re

import pytest

from calculator import CALC, calculator, number, patch, patch_of
from captures import build_program, capture_program
from harness import HERE, kerncov, once, scratch
from mapped import mapped_program
from outputs import json_report


def review(text, *options, status=0):
    return kerncov('report', '--diff', '-', *options, *calculator().captures, input=text,
                   status=status)


def places(*words):
    return [f'calc.c:{number(each)}' for each in words]


def test_a_changed_argument_counts_as_its_call():
    done = review(patch_of(' 20,'), '--fail-under', '100', status=1)
    assert done.stdout.split() == places(' 20,')
    assert 'ran: 1/1' in review(patch_of(' 0,'), '--fail-under', '100').stderr
    assert 'none has code' in review(patch_of('caller checks'), '--fail-under', '100').stderr


def test_branches_and_lines_that_were_not_compiled_are_listed():
    done = review(patch('', CALC))
    assert re.findall(r'(\S+): not compiled', done.stderr) == places('b / 2', 'a++')
    assert re.findall(r'(\S+): branch .* not taken', done.stderr) == places('a > LIMIT', 'a < 0')
    assert f'(to line {number("(10,")})' in done.stderr


SHAPES = '''#define each(i) for (int i = 0; i < 2; i++)
struct pair { int a, b; };
static const char *const names[] = {
    "{",                                /* none */
};
static inline int never_called(int x)
{
    int y;                              /* none */
    return x + 1;                       /* not_compiled */
}
int add(int a, int b)
{
    static int calls = 1;               /* none */
    struct local {
        int (*call)(int);               /* none */
    };
    struct pair pair = {
        1,                              /* ran */
    };
#if 0
    if (a) {                            /* not_compiled */
#else
    if (b == '}' || b > 1000) {
#endif
        a = __builtin_abs(              /* never_ran */
            // a comment with ( and {      none
            5);                         /* never_ran */
    }
    each(i) {
        a = b > 1000 &&
            add(a,
                1) ?                    /* never_ran */
            a :
            9;                          /* ran */
    }
    switch (a) {
    case 77:                            /* none */
        break;
    }
    if (sizeof(int) == 1) {
        a = 3;                          /* not_compiled */
        b++;                            /* not_compiled */
    }
    return a + pair.a + calls;
}
int divide(int a, int b) { return 0; }
'''


def test_statements_are_found_in_all_shapes():
    report = json_report('--diff', '-', *calculator(SHAPES).captures, input=patch('', SHAPES))
    found = {line['text']: line.get('verdict', 'none')
             for line in report['patch']['files'][0]['lines']}
    expected = {line: match[1] for line in SHAPES.split('\n')
                if (match := re.search(r' (none|ran|never_ran|not_compiled)( \*/)?$', line))}
    assert len(expected) == 15 and {line: found[line] for line in expected} == expected


@pytest.mark.parametrize('header, before, after', [
    ('a/calc.c new/calc.c', 'a/calc.c', 'new/calc.c'),
    ('old/calc.c new/calc.c', '/dev/null', 'new/calc.c'),
    ('x/y/calc.c x/z/calc.c', '/dev/null', 'x/z/calc.c'),
    ('new/calc.c new/calc.c', 'new/calc.c', 'new/calc.c'),
    ('a/drivers/calc.c b/drivers/calc.c', 'a/drivers/calc.c', 'b/drivers/calc.c'),
    (None, '/dev/null', 'new/calc.c'), (None, '/elsewhere/calc.c', '/other/calc.c')])
def test_any_prefix_finds_the_source(header, before, after):
    old = '' if before == '/dev/null' else CALC.replace('return 7', 'return 6')
    text = (f'diff --git {header}\n' if header else '') + patch(old, CALC, before, after)
    assert f'calc.c:{number("return 7")}' in review(text, '--fail-under', '100', status=1).stdout


@pytest.mark.parametrize('name', ['calc.c', 'new/calc.c'])
def test_a_patch_that_was_not_built_is_refused(name):
    done = review(patch(CALC, CALC.replace('return 7', 'return 8'), name, name), status=1)
    assert 'build with the patch applied' in done.stderr and 'none has code' not in done.stderr


def test_a_series_is_one_change():
    first = CALC.replace('    return 7;\n', '').replace('        return -1;\n', '')
    second = '/* Gone again. */\n' + CALC.replace('        return -1;\n', '')
    report = json_report('--diff', '-', *calculator().captures,
                         input=patch(first, second) + patch(second, CALC))
    assert [(line['sign'], line['line']) for line in report['patch']['files'][0]['lines']
            if line['sign'] != ' '] == [('+', number('return -1')), ('+', number('return 7'))]


def test_strict_fails_for_a_file_that_was_not_measured():
    """One has the name of a measured file, but in another folder, and with other lines."""
    for name in 'new.c', 'lib/calc.c':
        text = patch('', 'int f(void) { return 1; }\n', '/dev/null', f'b/{name}')
        assert f'{name} has no measured code' in review(text, '--fail-under', '100').stderr
        assert f'{name} was changed but not measured' in review(text, '--strict', status=1).stderr
    review(patch('', 'int f;\n', '/dev/null', 'b/new.c'), '--strict', '--skip', 'new.c')
    review(patch('int f;\n', '', 'a/old.c', '/dev/null') +
           patch('a\n', 'b\n', 'a/Makefile', 'b/Makefile'), '--strict')
    kerncov('report', '--strict', status=2)


@pytest.mark.parametrize('gate, added, percent', [
    ('branches', [], 100 * 5 / 8), ('functions', [], 75),
    ('branches', ['a < 0', 'if (!b)'], 75), ('functions', ['return 7', 'b / 2'], 50)])
def test_gates_are_exact_for_all_code_and_for_a_patch(gate, added, percent):
    for least, status in (percent, 0), (percent + 0.01, 1):
        done = kerncov('report', '--only', 'calc.c', f'--fail-under-{gate}', str(least),
                       *(['--diff', '-'] if added else []), *calculator().captures,
                       input=patch_of(*added), status=status)
        assert (f'{gate} ' in done.stderr and 'is under' in done.stderr) == bool(status)


def test_the_gate_on_mcdc():
    """Both conditions of f() are shown, and neither of g()."""
    text = 'int f(int a, int b)\n{\nreturn a && b;\n}\nint g(int a, int b)\n{\nreturn a || b;\n}\n'
    program = mapped_program({
        'calc.c': text, 'main.c': 'int f(int, int); int main(void) { f(0, 0); f(1, 0); f(1, 1); }'},
        '19', 'mcdc')
    words = 'report', '-w', program.work, program.capture('one'), '--fail-under-mcdc'
    kerncov(*words, '50')
    assert '2 of 4 conditions' in kerncov(*words, '51', status=1).stderr
    kerncov(*words, '100', '--diff', '-', input=patch_of('&&', text=text))
    kerncov(*words, '1', '--diff', '-', input=patch_of('||', text=text), status=1)
    assert 'do not measure' in review('', '--fail-under-mcdc', '1', status=1).stderr


@once
def base():
    path = scratch() / 'base.json'
    kerncov('report', '--json', path, *calculator().captures)
    return path


def moved(function):
    """divide() is first, with this name; all is indented anew; and add() has a new line."""
    start, end = CALC.index('int divide'), CALC.index('int unused')
    text = 'static int add3(int, int, int);\n' + CALC[start:end] + CALC[:start] + CALC[end:]
    text = text.replace('    return add3(a,',
                        '    if (a == 99)\n        return -2;\n    return add3(a,')
    return text.replace('int divide', f'int {function}').replace('    ', '\t') + \
        'int divide(int a, int b) { return quotient(a, b); }\n' * (function == 'quotient')


@pytest.mark.parametrize('name, function', [('calc.c', 'quotient'), ('renamed.c', 'divide')])
def test_base_follows_lines_that_moved(name, function):
    text = moved(function)
    program, check = calculator(text, name), number('if (!b)', text)
    assert 'still is' in kerncov('report', '--base', base(), '--fail-on-loss',
                                 *program.captures).stdout
    others = [path for test, path in program.tests.items() if 'zero' not in test]
    done = kerncov('report', '--base', base(), *others)
    assert re.findall(r'(\S+): (no longer \w+)', done.stdout) == \
        [(f'{name}:{check}', 'no longer taken'), (f'{name}:{check + 1}', 'no longer runs')]
    kerncov('report', '--base', base(), '--fail-on-loss', *others, status=1)


def test_base_names_a_file_that_is_no_longer_measured():
    program = calculator(CALC + '/* Its own copy. */\n')
    kerncov('report', '--json', program.source / 'base', *program.captures)
    notes = (program.source / 'calc.gcno').rename(scratch() / 'notes')
    try:
        done = kerncov('report', '--base', program.source / 'base', *program.captures, status=1)
    finally:
        notes.rename(program.source / 'calc.gcno')
    assert 'calc.c: no longer measured' in done.stdout


def test_base_as_users_save_it_or_a_named_cause():
    good, path, capture = base().read_bytes(), scratch() / 'base', calculator().tests['halve']
    expected = kerncov('report', '--base', base(), capture).stdout
    for data in (gzip.compress(good), b'\xef\xbb\xbf' + good, good.replace(b'\n', b'\r\n'),
                 json.dumps(json.loads(good), indent=1, sort_keys=True).encode()):
        path.write_bytes(data)
        assert kerncov('report', '--base', path, capture).stdout == expected
    for data, cause in [(good[:-20], 'is not JSON'), (b'[]', 'is not from'),
                        (good.decode().encode('utf-16'), 'UTF-16'),
                        (good.replace(b'"version":1', b'"version":2'), 'newer kerncov'),
                        (good.replace(b'"count":', b'"count":-'), 'is damaged')]:
        path.write_bytes(data)
        assert cause in kerncov('report', '--base', path, capture, status=1).stderr


def test_json_of_version_1_still_is_a_base():
    """The stored sample is of calculator() with all its tests."""
    done = kerncov('report', '--base', HERE / 'formats/report-1.json.gz',
                   calculator().tests['both'])
    assert f'calc.c:{number("return -2")}: no longer runs' in done.stdout


def test_fail_on_loss_fails_for_a_base_of_other_code():
    other = capture_program(build_program({'other.c': 'int main(void)\n{\n    return 0;\n}\n'}))
    assert 'nothing in common' in kerncov('report', '--base', base(), other).stdout
    assert 'nothing in common' in kerncov('report', '--base', base(), '--fail-on-loss', other,
                                          status=1).stderr


def test_a_base_has_the_lines_of_a_file_that_it_excluded():
    path, capture = scratch() / 'base', calculator().tests['halve']
    kerncov('report', '--json', path, '--skip', 'calc.c', *calculator().captures)
    losses = re.findall(r'calc.c:(\d+): no longer runs',
                        kerncov('report', '--base', path, capture).stdout)
    assert {number('a + b + c'), number('a > LIMIT'), number('return -2')} <= set(map(int, losses))
