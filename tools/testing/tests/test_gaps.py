# SPDX-License-Identifier: GPL-2.0
"""kerncov report --gaps, and --show for a part of the code."""

import os
import re
import shutil

import pytest

from calculator import number, patch
from fixtures import STOCK_NEW, files_in
from harness import HERE, KERNCOV, get_kernel, kerncov, once, report, run, scratch
from mapped import HEAD, MAIN, described_program, function_of
from outputs import json_report
from tiers import tier

DRIVER = HEAD + '''void *kmalloc(unsigned long size);
int elsewhere(int a);
static int leaf(void)
{
    return 1;
}
static int deep(int a)
{
    sink++;
    return a ? deep(a - 1) : leaf();
}
static int shared(void)
{
    sink += 2;
    sink += 3;
    return sink;
}
static int callback(void)
{
    return 5;
}
int (*hook)(void) = callback;
int f(int a, int b, int c)
{
    void *block = kmalloc(8);

    if (!block)
        return -12;
    if (a == 7) {
        if (b)
            sink = deep(c);
        sink += shared() + callback();
        return elsewhere(a);
    }
    switch (b) {
    case 1:
        break;
    case 2:
        sink = shared();
    }
    for_each(i, c)
        sink += i;
    if (a < 5 && sink < 1000)
        sink--;
    return 0;
}
'''
FILES = {'f.c': DRIVER, 'sub/other.c': 'int elsewhere(int a)\n{\n    return a + 1;\n}\n',
         'main.c': 'void *kmalloc(unsigned long size) { return ""; }\n' + MAIN}


@once
def driver():
    program = described_program(FILES)
    return program, ['-w', program.work, program.capture('once', '010'),
                     program.capture('twice', '000', '000')]


def at(words):
    line = number(words, DRIVER)
    return f'f.c:{line}:{DRIVER.splitlines()[line - 1].index(words) + 1}'


def gaps(*options, **more):
    program, inputs = driver()
    return kerncov('report', '--gaps', *options, *inputs, cwd=program.source,
                   **more).stdout.splitlines()


def test_each_gap_has_the_lines_that_only_it_keeps_from_running():
    # Four lines of f(), three of deep(), and two each of leaf() and elsewhere().
    assert [line.removesuffix('; nearest test: twice') for line in gaps()] == [
        f'{at("a == 7")}: `a == 7` was never true: 11 lines in 4 functions',
        f'{at("static int shared")}: `shared()` was never called: 4 lines; nearest test: once',
        f'{at("static int callback")}: `callback()` was never called: 2 lines; nearest test: once',
        f'{at("!block")}: `!block` was never true: 1 line; `kerncov run --faults` would reach it',
        f'f.c:{number("switch", DRIVER)}:13: no test took `case 2`: 1 line',
        f'{at("sink += i")}: no test got to this line of `f()`: 1 line',
        f'{at("a < 5")}: `a < 5` was never false',
        f'{at("sink < 1000")}: `sink < 1000` was never false']


def test_a_failure_is_followed_to_the_callers_that_it_is_handed_to():
    text = HEAD + '''void *kmalloc(unsigned long size);
static int hands_on(void)
{
    if (!kmalloc(8))
        return -12;
    return 0;
}
static int copes(void)
{
    if (!kmalloc(16))
        sink++;
    return 0;
}
int f(int a, int b, int c)
{
    if (hands_on())
        return -1;
    if (copes())
        return -2;
    return 0;
}
'''
    program = described_program({'f.c': text, 'main.c': FILES['main.c']})
    said = kerncov('report', '--gaps', '-w', program.work, program.counts('000')).stdout
    assert re.findall(r'`(.*?)` was .* would reach it', said) == \
        ['!kmalloc(8)', '!kmalloc(16)', 'hands_on()']


def test_a_test_for_a_gap_covers_the_lines_that_it_promised():
    program, inputs = driver()

    def ran(*more):
        return sum(count > 0 for counts in report(program.work, *inputs[2:], *more).values()
                   for count in counts.lines.values())
    # The gap itself, and those of the two functions that it shares with others.
    assert ran(program.capture('new', '711')) - ran() == 11 + 4 + 2


def test_the_json_and_the_markdown_have_the_same_gaps():
    program, inputs = driver()
    whole = json_report(*inputs)
    assert [f'{whole["files"][gap["file"]]["name"]}:{gap["line"]}:{gap["column"]}: {gap["text"]}'
            for gap in whole['gaps']] == gaps()
    lines = whole['totals']['lines']
    assert sum(gap['lines'] for gap in whole['gaps']) == lines['all'] - lines['hit']
    assert [gap['line'] for gap in whole['gaps'] if gap.get('failure')] == \
        [number('!block', DRIVER)]
    assert gaps()[0] in kerncov('report', '--markdown', '-', *inputs).stdout


def test_only_and_a_patch_narrow_the_gaps():
    assert gaps('--only', 'sub') == ['sub/other.c:1:1: `elsewhere()` was never called: 2 lines']
    assert '9 lines in 3 functions' in gaps('--skip', 'sub')[0]
    before = DRIVER.replace('    sink++;\n', '').replace(' && sink < 1000', '')
    assert [line.split('; ')[0] for line in
            gaps('--diff', '-', input=patch(before, DRIVER, 'a/f.c', 'b/f.c'))] == [
        f'{at("a == 7")}: `a == 7` was never true: 1 line of the patch',
        f'{at("a < 5")}: `a < 5` was never false',
        f'{at("sink < 1000")}: `sink < 1000` was never false']


def test_mcdc_adds_what_the_branches_do_not_say_and_excuses_take_gaps_away():
    program = function_of('if ((a || b) && c)\nsink++;\nif (a > 5) /* LCOV_EXCL_BR_LINE */\n'
                          'sink++; /* LCOV_EXCL_LINE */\n', mode='gcov')
    words = 'report', '--gaps', '-w', program.work, program.counts('100', '011', '000')
    assert not kerncov(*words).stdout
    assert re.findall(r'f.c:4:(\d+): `(\w)` needs a run', kerncov(*words, '--mcdc').stdout) == \
        [('6', 'a'), ('17', 'c')]


@tier('ci')
def test_vim_goes_to_each_gap():
    program, found = driver()[0], scratch()
    (found / 'gaps').write_text('\n'.join(gaps()) + '\n')
    run('vim', '-es', '-u', 'NONE', '-i', 'NONE', '-c', f'cgetfile {found}/gaps', '-c',
        "for i in range(len(getqflist())) | execute 'cc' i + 1 | "
        f"call writefile([getline('.')[col('.') - 1:]], '{found}/seen', 'a') | endfor",
        '-c', 'qa!', cwd=program.source)
    assert (found / 'seen').read_text().splitlines() == [
        'a == 7) {', 'static int shared(void)', 'static int callback(void)', '!block)', 'b) {',
        'sink += i;', 'a < 5 && sink < 1000)', 'sink < 1000)']


def shown(code, *options, **more):
    """The numbers of the lines, and the other lines that are no remarks."""
    text = kerncov('report', '--show', code, *options, *driver()[1], **more).stdout
    return [int(line[9:13]) if line[14:15] in ('|', '+') else line.strip()
            for line in text.splitlines() if '| ^ ' not in line]


def test_show_takes_a_function_a_range_and_a_folder():
    first = number('int deep', DRIVER)
    assert shown('f.c:deep') == [*range(first, first + 5)]
    assert shown('deep') == ['==> f.c <==', *range(first, first + 5)]
    assert shown('f.c:2-4') == [2, 3, 4]
    assert shown('sub/')[-4:] == [1, 2, 3, 4]
    assert [line for line in shown(driver()[0].source) if isinstance(line, str)] == \
        ['==> f.c <==', '==> sub/other.c <==']
    assert kerncov('which', driver()[0].source, *driver()[1]).stdout == '2\ttwice\n1\tonce\n'


@pytest.mark.parametrize('words, message, status', [
    (['--show', 'nothing'], 'no measured function', 1), (['--show', 'f.c:900'], 'has only', 1),
    (['--show', 'f.c:4-2'], 'name lines as', 2), (['--missed'], 'needs --show', 2),
    (['--show', 'f.c', '--missed', '--context', '-1'], 'a number of lines', 2)])
def test_show_says_what_is_wrong(words, message, status):
    assert message in kerncov('report', *words, *driver()[1], status=status).stderr


def test_show_keeps_to_what_was_missed_or_to_a_patch():
    loop, last = number('sink += i', DRIVER), number('a < 5', DRIVER)
    assert shown(f'f.c:{loop - 2}-{last + 3}', '--missed', '--context', '0') == [loop, last]
    assert shown(f'f.c:{loop - 3}-{last + 3}', '--missed', '--context', '1') == \
        [loop - 3, loop - 2, loop - 1, loop, last, last + 1]
    edit = patch(DRIVER.replace('    sink++;\n', '').replace('sink--', 'sink++'), DRIVER, 'a/f.c',
                 'b/f.c', context=1)
    added = number('sink++', DRIVER)
    assert shown('f.c', '--diff', '-', input=edit) == \
        [added - 1, added, added + 1, '...', last, last + 1, last + 2]
    assert shown('f.c', '--diff', '-', '--missed', '--context', '0', input=edit) == [added]


@pytest.mark.parametrize('no_color', ['', '1'])
def test_show_has_colour_on_a_terminal_unless_that_is_refused(no_color):
    main, terminal = os.openpty()
    run('sh', '-c', f'"$@" >/dev/fd/{terminal}', '-', KERNCOV, 'report', '--show', 'f.c:leaf',
        *driver()[1], pass_fds=[terminal], env={'NO_COLOR': no_color, 'TERM': 'xterm'})
    assert (b'\033[31m   #####' in os.read(main, 4096)) != bool(no_color)
    assert '\033' not in kerncov('report', '--show', 'f.c', *driver()[1]).stdout
    for end in main, terminal:
        os.close(end)


@tier('all')
def test_the_five_largest_gaps_of_exfat_are_about_as_large_as_they_say():
    """A test may gain more, since it passes through other gaps on its way."""
    folder, names = scratch(), ['base', 'fragments', 'ioctl', 'attributes', 'free', 'lookup']
    shutil.copytree(get_kernel('source', '6.12') / 'fs/exfat', folder / 'exfat')
    files_in(folder, {'tests': ''.join(f'{HERE}/guest/exfat-gaps.sh {name}\n' for name in names)})
    kerncov('build', '--kdir', STOCK_NEW.dir(), 'exfat', cwd=folder)
    kerncov('run', '--disk', '8M', '--each', 'tests', cwd=folder)
    base, *others = sorted(folder.glob('kerncov-out/tests/*'))
    before = json_report(base, cwd=folder)
    for gap, capture in zip(before['gaps'][:5], others, strict=True):
        after = json_report(base, capture, cwd=folder)
        gained = after['totals']['lines']['hit'] - before['totals']['lines']['hit']
        assert 0.7 < gained / gap['lines'] < 1.5, gap
        assert not [left for left in after['gaps']
                    if left['text'].split(': ')[0] == gap['text'].split(': ')[0] and
                    left['line'] == gap['line']]
