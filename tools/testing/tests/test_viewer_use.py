# SPDX-License-Identifier: GPL-2.0
"""What a reader does in the HTML report, in windows of three widths."""

import json
import re

import pytest

from calculator import number, patch
from harness import once
from mapped import HEAD, MAIN, described_program, mapped_program, write_build_capture
from outputs import html_data, html_of
from tiers import tier

pytestmark = [tier('ci'), pytest.mark.xdist_group('browser')]
WIDTHS = 360, 800, 1280
LONG = 'a_rather_long_name_for_a_variable_that_a_condition_tests'
FILLER = ''.join(f'sink += {n};\nif (sink == -{n + 1})\nsink = 0;\n' for n in range(40))
TEXT = HEAD + f'''void exit(int);
int {LONG};
#define PAIR(name) int name##_used(void) {{ return 1; }} int name##_idle(void) {{ return 2; }}
PAIR(both)
int vfs_readv(void) {{ return 3; }}
int vfs_read(void) {{ return 4; }}
static void die(void)
{{
exit(0);
}}
int f(int a, int b, int c)
{{
both_used();
if (!(a || b))
sink++; /* neither */
if (a < 9 && b < 9 && c < 9 && {LONG} == 0)
sink++; /* four */
if (c == 5)
die();
if (c == 6) {{
sink = a && b; /* never */
}}
{FILLER}return 0;
}}
'''
FILES = {'top/f.c': TEXT, 'main.c': MAIN, 'small/none.c': 'int none(void)\n{\nreturn 0;\n}\n',
         'small/more.c': 'int more(int a)\n{\na++;\na++;\nreturn a;\n}\n'}


def line(words):
    return number(words, TEXT)


@once
def inputs():
    program = described_program(FILES)
    return ['-w', program.work, *(
        write_build_capture(program.build_id, f'test {name}\nresult {result}\n',
                            program.profile(argument))
        for name, result, argument in [('zeros', 'passed', '000'), ('one', 'passed', '100'),
                                       ('a & b', 'crashed', '105')])]


@once
def plain():
    return html_of(*inputs())


@once
def of_patch():
    before = re.sub(r'.*(never \*/|c == 6|^}\nsink \+= 0).*\n', '', TEXT)
    return html_of('--diff', '-', *inputs(), input=patch(before, TEXT, 'a/top/f.c', 'b/top/f.c') +
                   patch('', 'int unseen;\n', '/dev/null', 'b/unseen.c'), status=None)


@pytest.fixture(params=WIDTHS)
def page(browser, request):
    browser.screen(request.param, 700)
    yield browser
    browser.screen()


# Texts that pass the window's edge, or lie over one another.
MISPLACED = '''(() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), boxes = [];
    while (walker.nextNode()) {
        const range = new Range(), node = walker.currentNode;
        range.selectNodeContents(node);
        if (!node.data.trim() || !node.parentElement.checkVisibility() ||
            node.parentElement.closest("#subject, option")) continue;
        for (const box of range.getClientRects())
            if (box.width) boxes.push([box, node, !!node.parentElement.closest(".toolbar")]);
    }
    const over = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
        Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
    return boxes.filter(([box, node, fixed]) => box.right > innerWidth || box.left < 0 ||
        boxes.some((other) => other[1] !== node && other[2] === fixed && over(box, other[0])))
        .map(([, node]) => node.data);
})()'''


def box(page, selector):
    return page.value(f'document.querySelector("{selector}").getBoundingClientRect().toJSON()')


def test_nothing_overlaps_or_passes_the_edge(page):
    for html, place in [(plain(), place) for place in (
            '#/', '#/?test=one', '#/?q=vfs', '#files', '#functions', '#about',
            f'#/top/f.c:{line("a < 9")}')] + [(of_patch(), '#patch')]:
        page.open(html, place)
        assert not page.value(MISPLACED), place
        assert page.value('document.documentElement.scrollWidth <= innerWidth'), place


def test_the_first_page_has_the_crash_each_result_and_the_gaps(page):
    page.open(plain(), '#/')
    assert page.texts('.banner.failed') == \
        [f'✗ Test a & b crashed the kernel at top/f.c:{line("exit(0)")}.']
    assert page.texts('[data-slot=after] .chip') == ['crashed', 'passed', 'passed']
    assert 'more() was never called: 4 lines' in page.texts('[data-slot=before] li')[0]
    page.click('.banner.failed a', f'top/f.c:{line("exit(0)")}')
    assert page.texts('.chosen .sign') == ['■'] == page.texts('.stopped > .sign')
    assert 'stopped further in' in ''.join(page.texts(f'#L{line("die();")}.part .remark'))


def test_one_tests_view_holds_on_every_page_and_in_the_address(page):
    page.open(plain(), f'#/top/f.c:{line("neither")}')
    assert page.texts('.chosen .details a') == ['zeros']
    page.click(f'#L{line("both_used();")} a')
    page.click('.chosen .details a', 'one')
    assert page.texts(f'#L{line("neither")} .sign') == ['✗']
    assert page.texts('.chosen .count') == ['1']
    page.click('nav a', 'Functions')
    page.reload()
    assert page.value('location.hash') == '#functions?test=one' and 'one' in page.texts('#view')[0]
    assert page.cells('die')[1:] == ['2', '0.0%0/2', '0']
    page.click('#view a')
    assert page.cells('die')[1:] == ['0', '100.0%2/2', '1']
    page.click('nav a', 'About')
    page.click('main a', 'zeros')
    assert page.texts('.card .quiet')[1] == '2 of 8'


def test_the_flat_list_has_the_worst_files_of_all_folders_first(page):
    page.open(plain(), '#files')
    assert page.texts('tbody a') == ['top/f.c', 'small/more.c', 'small/none.c']
    page.click('th button', 'Lines')
    assert page.texts('tbody a') == ['small/more.c', 'small/none.c', 'top/f.c']
    assert box(page, 'td.number')['width']
    page.click('nav a', 'Functions')
    assert box(page, 'td.number')['width'] and box(page, 'td .place')['width']


def test_stepping_goes_on_from_what_is_in_view(page):
    page.open(plain(), '#/top/f.c')
    seen = []
    for _ in range(5):
        page.type('n')
        seen.append(int(page.value('location.hash').split(':')[1]))
    assert seen == [line(words) for words in
                    ('PAIR(both', 'vfs_readv', 'vfs_read(', '!(a || b)', 'a < 9')]
    # Those five, the two lines of "c == 6", and two in each three of the filler.
    assert page.texts('[data-slot=position]') == ['5 of 87']
    page.type('\t')
    assert box(page, '.chosen')['top'] < 700 and \
        page.value('!!document.activeElement.closest(".chosen, .chosen + .line")')
    page.value(f'document.getElementById("L{line("sink += 30;")}").scrollIntoView()')
    page.click('.toolbar button')
    assert abs(int(page.value('location.hash').split(':')[1]) - line('sink += 30;')) < 4
    assert 0 <= box(page, '.toolbar button')['top'] < 50


def test_details_are_all_in_view_and_the_page_stays(page):
    page.open(plain(), '#/top/f.c')
    page.click('#L2 .text')
    assert page.value('scrollY') == 0
    page.screen(page.value('innerWidth'), 800)
    page.click(f'#L{line("a < 9")} a')
    details = box(page, '.chosen .details')
    assert box(page, '.toolbar')['bottom'] <= details['top'] + 1 and details['bottom'] <= 800
    assert page.value('[...document.querySelectorAll(".details *")].every((node) => '
                      '!node.clientHeight || node.scrollHeight <= node.clientHeight + 1)')
    page.type('\ue00c')
    assert not page.texts('.details')
    page.value('document.querySelector("select").focus()')
    before = page.value('[location.hash, scrollY]')
    page.type('nv')
    assert page.value('[location.hash, scrollY]') == before
    assert page.value('document.activeElement.tagName') == 'SELECT'


def test_a_decision_has_a_key_its_tests_outcome_and_each_missing_run_once(page):
    page.open(plain(), f'#/top/f.c:{line("!(a || b)")}')
    details = page.texts('.chosen .details')[0]
    assert 'One letter for each of a, b' in details and 'After → is !(a || b)' in details
    assert 'F F → true ran 1 time, in zeros' in details
    assert [text for text in page.texts(f'#L{line("never */")} .remark') if 'a run' in text] == [
        'a needs a run with a false', 'a and b need a run with a true, b true',
        'b needs a run with a true, b false']


def test_of_two_functions_on_one_line_only_the_one_that_was_called_ran(page):
    page.open(plain(), '#functions')
    assert (page.cells('both_idle')[2], page.cells('both_used')[2]) == ('0.0%0/1', '100.0%1/1')


def test_a_search_finds_exact_names_first_and_outlasts_a_visit(page):
    for search, place in [('vfs_read', line('vfs_read(')), ('vfs_readv()', line('vfs_readv')),
                          ('f.c:12', 12)]:
        page.open(plain(), '#/')
        page.type('/')
        page.type(f'{search}\n')
        assert page.value('location.hash') == f'#/top/f.c:{place}'
    page.open(plain(), '#functions')
    page.click('th button', 'Function')
    page.click('input')
    page.type('vfs_re')
    for leave in lambda: (page.click('tbody a'), page.back()), page.reload:
        leave()
        assert page.value('document.querySelector("input").value') == 'vfs_re'
        assert page.texts('[aria-sort] button') == ['Function']
        assert page.texts('tbody a') == ['vfs_read', 'vfs_readv']


def test_more_rows_are_added_to_those_that_are_there_and_the_place_is_kept(browser):
    html = html_of(*inputs())
    functions = html_data(html, 'functions')
    functions['files'][0]['functions'] += [
        {**functions['files'][0]['functions'][0], 'name': f'copy{n}'} for n in range(30000)]
    (html / 'kerncov-data/functions.js').write_text(f'loaded("functions",{json.dumps(functions)});')
    browser.open(html, '#functions')
    browser.value('document.querySelector("tbody tr").id = "kept"')
    for _ in range(4):
        browser.click('.more')
    assert browser.value('[kept.rowIndex, kept.parentNode.rows.length]') == [1, 1500]
    browser.click('tbody tr:nth-child(1200) a')
    browser.back()
    assert 0 < box(browser, 'tbody tr:nth-child(1200)')['top'] < 800


def test_copied_lines_are_only_the_source(page):
    page.open(plain(), f'#/top/f.c:{line("!(a || b)")}')
    first, last = line('both_used();'), line('c == 5')
    assert page.value(f'''(() => {{
        const [from, to] = [L{first}, L{last}].map((row) => row.querySelector(".text"));
        const event = new ClipboardEvent("copy", {{ clipboardData: new DataTransfer() }});
        getSelection().setBaseAndExtent(from, 0, to, to.childNodes.length);
        dispatchEvent(event);
        return event.clipboardData.getData("text/plain");
    }})()''').split('\n') == TEXT.split('\n')[first - 1:last]


def test_the_patch_page_has_what_a_source_has_and_lists_its_files(page):
    page.open(of_patch(), '#patch')
    assert page.texts('li .unmeasured') == ['✗ not measured']
    assert 'a needs a run with a false' in page.texts('.line.never .remark')
    page.type('n')
    assert page.texts('.chosen .text') == ['if (c == 6) {']
    assert 'zeros' in page.texts('.chosen .details a') and box(page, '.legend .never')['width']


def test_about_names_the_inputs_and_folds_the_hashes(page):
    page.open(plain(), '#about')
    text = page.texts('main')[0]
    assert str(inputs()[-1]) in text and "kernel's headers are left out" in text
    assert page.texts('.panel > h2')[-1] == 'SHA-256 of the sources' and '  top/f.c' not in text
    page.click('.panel:last-child summary')
    assert re.search('[0-9a-f]{64}  top/f.c', page.texts('main')[0])


@pytest.mark.parametrize('place, message', [
    ('#/%zz', "This address is not one of the report's."), ('#/?test=x', 'has no test x.'),
    ('#/top/f.c:9999', 'This page has no line 9999.')])
def test_a_wrong_address_gets_a_plain_message(browser, place, message):
    browser.open(plain(), place)
    assert message in browser.texts('main')[0]


def test_slow_data_has_a_sign_of_loading(browser):
    html = html_of(*inputs())
    data = html / 'kerncov-data/summary.js'
    data.write_text('window.meanwhile = [document.querySelector("main").textContent, '
                    'getComputedStyle(document.querySelector("main"), "::before").content];' +
                    data.read_text())
    browser.open(html)
    assert browser.value('meanwhile') == ['', '"Loading…"']


@pytest.mark.parametrize('build, branches', [
    (described_program, ['true: 1×', 'false: not taken', 'true: 2×', 'false: not taken']),
    (lambda files, *flags: mapped_program(files, '19', *flags[1:], '--coverage'),
     ['to line 9: not taken', 'to line 7: 1×', 'to line 9: not taken', 'to line 5: 2×'])],
    ids=['exact', 'inexact'])
def test_each_kernel_has_its_own_counts_and_targets(browser, build, branches):
    text = 'int f(int err, int b, int c)\n{\nif (err)\n#ifdef NEW\nb++;\n#else\nb--;\n#endif\n' \
           'return b;\n}\n'
    old, new = (build({'f.c': text, 'main.c': MAIN}, '22', 'gcov', flag)
                for flag in ('-DOLD', '-DNEW'))
    browser.open(html_of('-w', old.work, '-w', new.work, old.counts('100'),
                         new.counts('100', '100')), '#/f.c')
    assert browser.texts('#L5 .remark .chip') == \
        [f'{old.work.name}: not compiled', f'{new.work.name}: ran']
    browser.click('#L3 a')
    assert [text for text in browser.texts('#L3 .chip') if 'tmp' not in text] == branches
