# SPDX-License-Identifier: GPL-2.0
"""The HTML report, in Chromium."""

import pytest

from calculator import CALC, calculator, number, patch, stopped
from captures import build_program, capture_program
from harness import kerncov, once, scratch
from mapped import function_of, mapped_program
from outputs import html_of
from tiers import tier

pytestmark = [tier('ci'), pytest.mark.xdist_group('browser')]
MARKUP = '</script><img src=x onerror=alert(1)>&amp;#?%'


@once
def plain():
    return html_of(*calculator().captures)


def test_files_can_be_sorted_searched_and_opened(browser):
    browser.open(plain())
    assert browser.texts('.card .quiet')[1] == '4 of 5'
    assert browser.texts('tbody a') == ['calc.c', 'main.c']
    browser.click('th button', 'Functions')
    browser.click('th button', 'Functions')
    assert browser.texts('tbody a') == ['main.c', 'calc.c']
    browser.click('h1')
    browser.type('/')
    browser.type('CALC')
    assert browser.texts('tbody a') == ['calc.c']
    browser.type('\n')
    assert browser.texts('.line .text') == CALC.splitlines()
    assert 'return' in browser.texts('.keyword')
    assert browser.texts('.comment') == ['/* The caller checks. */']


def test_functions_are_listed_by_lines_not_run(browser):
    browser.open(plain(), '#functions')
    assert browser.texts('tbody td:nth-child(2)') == ['2', '2', '1', '0', '0']
    browser.click('tbody a', 'unused')
    assert browser.texts('.chosen .text') == ['int unused(void)']


def test_a_line_has_a_link_its_branches_and_its_tests(browser):
    browser.open(plain(), f'#/calc.c:{number("a < 0")}')
    assert browser.texts('.chosen .count, .chosen .sign') == ['2', '◐']
    assert browser.texts('.chosen .remark .missed') == [f'to line {number("(10,")}: not taken']
    assert set(browser.texts('.chosen .details code')) == {'halve', 'both'}


def test_keys_go_to_the_lines_that_did_not_run_in_full(browser):
    browser.open(plain(), '#/calc.c')
    for key, words, sign in [('n', 'a > LIMIT', '◐'), ('n', 'return -1', '✗'),
                             ('p', 'a > LIMIT', '◐'), ('p', 'return 7', '✗')]:
        browser.type(key)
        assert browser.value('location.hash') == f'#/calc.c:{number(words)}'
        assert browser.texts('.chosen .sign') == [sign]


def test_a_patch_and_a_base_have_their_pages(browser):
    base = scratch() / 'base'
    kerncov('report', '--json', base, *calculator().captures)
    browser.open(html_of('--diff', '-', '--base', base, '--fail-under', '100',
                         calculator().tests['both'], input=patch('gone\n', CALC), status=1))
    assert 'under 100%' in browser.texts('.banner.failed')[0]
    assert browser.texts('.removed .text') == ['gone']
    assert str(number(' 20,')) in browser.texts('.line.never a')
    assert browser.texts('.line.absent a') == [str(number('b / 2')), str(number('a++'))]
    browser.click('nav a', 'Lost')
    browser.click('main li a', f'calc.c:{number("return -2")}')
    assert browser.texts('.chosen .sign') == ['✗']


def test_builds_regions_and_decisions_are_shown(browser):
    text = ('int f(int x, int y)\n{\n#ifdef NEW\nx++;\n#endif\n'
            'if (x > 5)\ny++;\nreturn /* ä */ x && y ? 11 : 22;\n}\n')
    programs = [mapped_program({'f.c': text, 'main.c': 'int f(); int main(void) { f(5, 0); }'},
                               '19', 'mcdc', flag) for flag in ('-DOLD', '-DNEW')]
    html = html_of(*(word for each in programs for word in ('-w', each.work, each.capture('t'))))
    old, new = (each.work.name for each in programs)
    browser.open(html, '#/f.c:4')
    assert browser.texts('.chosen .details .chip')[:2] == [f'{old}: not compiled', f'{new}: ran']
    assert browser.texts('#L7 .remark .chip') == [f'{old}: never ran', f'{new}: 1×']
    assert any('MC/DC' in remark for remark in browser.texts('#L8 .remark'))
    browser.open(html_of('-w', programs[0].work, programs[0].capture('t')), '#/f.c')
    assert browser.texts('#L8 .unrun') == ['11']
    browser.click('nav a', 'About')
    assert all(words in browser.texts('main')[0]
               for words in ('6.12.0', 'mcdc', programs[0].build_id))


def test_where_a_task_stopped_is_shown(browser):
    browser.open(html_of(stopped()), '#/stop.c')
    assert 'A task stopped further in: 1 call did not return' in browser.texts('#L5 .remark')
    assert 'A task stopped here, 1 time' in browser.texts('#L1 .remark')
    assert not browser.texts('.banner')


def test_names_and_source_stay_text(browser):
    name = MARKUP.replace('/', '') + ':1.c'
    text = (f'int main(void) {{ return 0; }} // {MARKUP}\n'
            f'void f(void) {{}} // LCOV_EXCL_LINE {MARKUP}\n')
    source = build_program({name: text})
    html = html_of('--diff', '-', capture_program(source, test=MARKUP),
                   input=patch('', text, '/dev/null', f'b/{name}'))
    browser.open(html, '#/')
    browser.click('tbody a', name)
    browser.click('#L1 a')
    assert browser.texts('.line .text') == text.splitlines()
    assert browser.texts('.chosen code')[-1] == MARKUP
    for page in 'Functions', 'Patch', 'About':
        browser.click('nav a', page)
        assert name in browser.texts('main')[0] and not browser.texts('img')
    browser.open(html, '#/%3Cimg%3E')
    assert browser.texts('main') == ['This report has no file <img>.']


CONTRAST = '''(() => {
    const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((value) => value / 255)
        .map((value) => value < 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
        .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0.05);
    const behind = (node) => getComputedStyle(node).backgroundColor === "rgba(0, 0, 0, 0)"
        ? behind(node.parentElement) : light(getComputedStyle(node).backgroundColor);
    return [behind(document.body), Math.min(...[...document.querySelectorAll("body *")]
        .filter((node) => node.firstChild instanceof Text && node.firstChild.data.trim())
        .map((node) => light(getComputedStyle(node).color) / behind(node))
        .map((ratio) => Math.max(ratio, 1 / ratio)))];
})()'''


@pytest.mark.parametrize('scheme', ['light', 'dark'])
def test_pages_are_readable_on_a_narrow_screen(browser, scheme):
    browser.screen(360, 700, scheme)
    try:
        for place in '#/', '#functions', '#about', f'#/calc.c:{number("a > LIMIT")}':
            browser.open(plain(), place)
            assert browser.value('document.documentElement.scrollWidth') <= 360
            background, contrast = browser.value(CONTRAST)
            assert (background < 0.5) == (scheme == 'dark') and contrast >= 4.5
    finally:
        browser.screen()


def test_conditions_give_their_advice_vectors_tests_and_reasons(browser):
    program = function_of('sink = a < 1 && b;\nif (c)\nsink++; /* KERNCOV_JUSTIFY line: <b>no */')
    html = html_of('-w', program.work, program.capture('both', '010'),
                   program.capture('one', '000'))
    browser.open(html, '#/f.c:4')
    assert 'a < 1 needs a run with a < 1 false' in browser.texts('#L4 .remark')
    assert 'T T → true ran 1 time, in both' in browser.texts('#L4 .details')[0]
    assert browser.texts('#L6 .remark') == ['Justified line: <b>no']
    browser.open(html, '#about')
    assert 'Unique-cause MC/DC' in browser.texts('main')[0]
