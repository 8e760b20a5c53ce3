# SPDX-License-Identifier: GPL-2.0
"""The formats of a report, its table, its exclusions, and what it may not overwrite."""

import json
import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from calculator import CALC, calculator, number, patch_of, stopped
from captures import build_program, capture_program, counter_program
from harness import (AWKWARD, gcov_wrapper, get_kernel, kerncov, lcov_capture, once, read_lcov, run,
                     scratch)
from mapped import mapped_program
from outputs import html_data, html_source, json_report
from tiers import in_tier, tier

FORMATS = 'lcov', 'cobertura', 'json', 'markdown', 'html'
MARKED = '''int f(int x)
{
    if (x == 1) /* LCOV_EXCL_BR_LINE */
        return 1; /* LCOV_EXCL_LINE: needs <hardware> -- `a` | @b */
    /* LCOV_EXCL_START a debugging aid */
    if (x == 2)
        x++;
    x += 2; /* LCOV_EXCL_STOP */
    /* LCOV_EXCL_BR_START */
    if (x == 3)
        x--;
    /* LCOV_EXCL_BR_STOP */
    if (x == 4)
        x = 0;
    return x;
}
int g(void) { return 5; } /* LCOV_EXCL_LINE */
int main(void) { return !f(0); }
'''


def write_all(*args, status=0):
    """Return the table, and the folder with every other output."""
    out = scratch()
    options = [word for name in FORMATS for word in (f'--{name}', out / name)]
    return kerncov('report', *options, *args, status=status).stdout, out


@once
def marked(text=MARKED):
    source = build_program({'marked.c': text})
    return source, capture_program(source)


@once
def awkward():
    """A report with a caveat of most kinds, in which every name means something to a format."""
    name = '/x/a <b>&"`c`|--]]>\udcff\x01.c'
    escaped = ''.join(f'\\{byte:03o}' for byte in os.fsencode(name))
    source = build_program({'marked.c': f'{MARKED}#line 1 "{escaped}"\nvoid h(void) {{}}\n'})
    test = AWKWARD.replace('\\', '\\134').replace('\n', '\\012')
    (source / 'bad.tar').write_text('no capture')
    return write_all(capture_program(source, test=test), source / 'bad.tar', status=1)


def ratios(text):
    return [(int(hit), int(total)) for hit, total in re.findall(r'(\d+)/(\d+)', text)]


def totals_of_each(table, out):
    """Lines, functions and branches, from each output."""
    def of_json(totals):
        return [(totals[key]['hit'], totals[key]['all'])
                for key in ('lines', 'functions', 'branches')]

    def ratio(counts):
        return sum(map(bool, counts)), len(counts)

    files = read_lcov((out / 'lcov').read_text(errors='replace')).values()
    xml = ElementTree.parse(out / 'cobertura').getroot()
    lines = xml.findall('.//class/lines/line')
    assert ratio([int(line.get('hits')) for line in lines]) == \
        (int(xml.get('lines-covered')), int(xml.get('lines-valid')))
    branches = ratios(' '.join(line.get('condition-coverage', '') for line in lines))
    assert tuple(map(sum, zip(*branches))) == \
        (int(xml.get('branches-covered')), int(xml.get('branches-valid')))
    return [
        ratios(re.search('^Total.*', table, re.M)[0]),
        [ratio([count for file in files for count in getattr(file, kind).values()])
         for kind in ('lines', 'functions', 'branches')],
        [ratio([int(line.get('hits')) for line in lines]),
         ratio([float(method.get('line-rate')) for method in xml.iter('method')]),
         tuple(map(sum, zip(*branches)))],
        of_json(json.loads((out / 'json').read_text())['totals']),
        ratios(re.search(r'.*\*\*Total.*', (out / 'markdown').read_text())[0]),
        of_json(html_data(out / 'html')['totals']),
    ]


def test_every_output_has_the_same_totals():
    """Left are the lines 1, 3, 8, 10, 11, 13, 14, 15, 16 and 18, and the branches of 13."""
    assert totals_of_each(*write_all(marked()[1])) == [[(8, 10), (2, 2), (1, 2)]] * 6


def test_every_output_names_the_caveats():
    table, out = awkward()
    texts = [table, *((out / name).read_text(errors='replace') for name in FORMATS[:-1]),
             json.dumps(html_data(out / 'html'))]
    for text in texts:
        assert 'bad.tar' in text and 'marked.c:4: needs <hardware>' in text
        assert 'marked.c:5-7: a debugging aid' in text and 'were inferred' in text
    assert totals_of_each(table, out) == [[(8, 11), (2, 3), (1, 2)]] * 6


def test_json_has_the_counts_and_the_tests():
    program = calculator()
    report = json_report(*program.captures)
    assert (report['format'], report['version']) == ('kerncov-report', 1)
    calc = report['files'][0]
    line = next(line for line in calc['lines'] if line['line'] == number('if (!b)'))
    assert line['count'] == 3
    assert {branch['to']: branch['count'] for branch in line['branches'][0]} == \
        {number('return -2'): 1, number('a < 0'): 2}
    assert {fn['name']: fn['count'] for fn in calc['functions']} == \
        {'add3': 4, 'add': 4, 'divide': 3, 'unused': 0}
    assert {report['tests'][test['test']] for test in calc['tests']
            if any(first <= number('a / b') <= last for first, last in test['ranges'])} == \
        {'halve', 'both'}


def test_root_makes_paths_relative_through_a_link_too():
    program, link = calculator(), scratch() / 'link'
    link.symlink_to(program.source.parent)
    for root in program.source.parent, link:
        out, name = write_all('--root', root, *program.captures)[1], f'{program.source.name}/calc.c'
        assert name in read_lcov((out / 'lcov').read_text())
        xml = ElementTree.parse(out / 'cobertura')
        assert Path(xml.findtext('.//source'), xml.find('.//class').get('filename')).is_file()
        assert xml.find('.//class').get('filename') == name
    assert 'no source is in --root' in kerncov('report', '--root', link / scratch().name,
                                               *program.captures).stderr


def test_markers_exclude_what_lcov_excludes():
    source = build_program({'marked.c': MARKED})
    run(source / 'a.out')
    done = run('lcov', '-q', '-c', '-d', source, '--gcov-tool', gcov_wrapper('19'), '--rc',
               'lcov_branch_coverage=1', '--rc', 'geninfo_intermediate=0')
    [theirs] = read_lcov(done.stdout).values()
    [ours] = read_lcov(kerncov('report', '--lcov', '-', source / 'marked.gcda').stdout).values()
    assert ours.lines.keys() == theirs.lines.keys() and ours.functions == {'f': 1, 'main': 1}
    assert {line for line, _ in ours.branches} == {line for line, _ in theirs.branches} == {13}
    [whole] = read_lcov(kerncov('report', '--no-markers', '--lcov', '-', source / 'marked.gcda')
                        .stdout).values()
    assert whole.lines.keys() == read_lcov(lcov_capture(source, '19')).popitem()[1].lines.keys()


@pytest.mark.parametrize('old, new', [('LCOV_', 'GCOVR_'), ('LCOV_', 'GCOV_'), ('\n', '\r\n')])
def test_markers_in_other_spellings_work_alike(old, new):
    assert json_report(marked(MARKED.replace(old, new))[1])['totals'] == \
        json_report(marked()[1])['totals']


def test_a_marker_that_is_amiss_excludes_nothing_and_is_named():
    capture = marked('int f(void) // GCOVR_EXCL_FUNCTION\n{\nreturn 1;\n}\n// LCOV_EXCL_BR_STOP\n'
                     'int g(void) { return 2; } // LCOV_EXCL_LIEN\n'
                     '// LCOV_EXCL_START\nint main(void) { return 0; }\n')[1]
    done = kerncov('report', '--lcov', '-', capture)
    assert read_lcov(done.stdout).popitem()[1].lines == {6: 0, 8: 1}
    for words in ':5: LCOV_EXCL_BR_STOP has no START', ':6: LCOV_EXCL_LIEN', ':7: LCOV_EXCL_START':
        assert words in done.stderr


def test_a_start_that_is_open_at_the_next_excludes_nothing_and_is_the_one_named():
    done = kerncov('report', '--lcov', '-', marked(
        '// LCOV_EXCL_START\nint f(void) { return 1; }\n// LCOV_EXCL_START\n'
        'int g(void) { return 2; }\n// LCOV_EXCL_STOP\nint main(void) { return 0; }\n')[1])
    assert read_lcov(done.stdout).popitem()[1].lines == {2: 0, 6: 1}
    assert re.findall(r':(\d+): LCOV_EXCL_START has no STOP', done.stderr) == ['1']


def test_a_marker_in_a_string_is_no_marker():
    report = json_report(marked(r'''const char *f(void) { return "/* LCOV_EXCL_LINE */"; }
const char *g(void) { return "\" \
LCOV_EXCL_START KERNCOV_JUSTIFY line: it is text"; }
int h(void) { return '"'; } /* LCOV_EXCL_LINE: it's "real" */
int main(void) { return 0; } // LCOV_EXCL_STOP
''')[1])
    assert report['excluded'] == ['marked.c:4: it\'s "real"']
    assert not report['justified'] and not report['unjustified']


@once
def tree():
    """Sixty files that are not there, in two far-apart folders."""
    deep = '/usr/src/' + 'long-name-' * 9 + '/include'
    paths = [f'/home/testing/{folder}/f{n}.c'
             for folder in ('a', 'a/tests', 'b') for n in range(15)]
    paths += [f'{deep}/h{n}.h' for n in range(15)]
    text = ''.join(f'#line 1 "{path}"\nvoid f{n}(void) {{}}\n' for n, path in enumerate(paths))
    source = build_program({'all.c': f'{text}int main(void) {{ return 0; }}\n'})
    return capture_program(source), paths


@pytest.mark.parametrize('options, count', [
    ('--only a', 30), ('--only a/ --skip tests', 15), ('--only f1*.c', 18), ('--skip *.c', 15),
    ('--only */tests/*', 15), ('--only /home/testing/b --only h0.h', 16),
    ('--root /home/testing --only *test*', 15)])
def test_globs_choose_files(options, count):
    report = json_report(*options.split(), tree()[0])
    assert sum('excluded' not in file for file in report['files']) == count
    assert report['totals']['lines']['all'] in (count, count + 1) and report['excluded']


def test_a_glob_that_matches_nothing_passes_no_gate():
    done = kerncov('report', '--only', 'typo', '--fail-under', '100', tree()[0], status=1)
    assert '--only typo matches no measured file' in done.stderr


@pytest.mark.parametrize('columns', [50, 80, 200])
def test_table_fits_the_width_and_keeps_whole_paths(columns):
    capture, paths = tree()
    table = kerncov('report', '--all', capture, env={'COLUMNS': str(columns)}).stdout
    rows = table.split('\n\n')[0].splitlines()
    assert max(map(len, rows)) <= columns
    found = []
    for row in rows[:-1]:
        if row.startswith('In '):
            folder = row[3:-1]
        elif not row.startswith('File'):
            found.append(f'{folder}/{row.split()[0]}')
    assert len(found) == len(paths) and all(path.startswith('/') for path in found)
    assert {path for path in found if '...' not in path} >= set(paths[:45])


def test_many_files_are_summed_up_by_folder():
    rows = kerncov('report', tree()[0]).stdout.split('\n\n')[0].splitlines()
    counts = [ratios(row)[0][1] for row in rows if '%' in row]
    assert len(counts) <= 41 and sum(counts[:-1]) == counts[-1] == 61 and 15 in counts


def test_show_prints_a_source_with_its_counts():
    text = kerncov('report', '--show', 'calc.c', *calculator().captures).stdout
    assert [line.split('| ', 1)[1] for line in text.splitlines() if '| ^' not in line] == \
        CALC.splitlines()
    assert re.search(r'^ +2 +\d+ \| +return a / b', text, re.M)
    missed = rf'to line {number("return -1")}\) was not taken'
    assert re.search(rf'4\* .*a > LIMIT.*\n.*{missed}\n +#####', text)
    assert 'no measured source' in kerncov('report', '--show', 'x.c', *calculator().captures,
                                           status=1).stderr


@pytest.mark.parametrize('option', [*FORMATS, 'profdata'])
def test_no_output_replaces_a_capture(option):
    first, second = (Path(shutil.copy(path, scratch())) for path in calculator().captures[:2])
    before, other = first.read_bytes(), scratch() / 'other'
    done = kerncov('report', '--json' if option != 'json' else '--lcov', other, f'--{option}',
                   first, second, status=1)
    assert 'name missing?' in done.stderr and first.read_bytes() == before and not other.exists()


def test_no_output_replaces_another_input():
    source, out = build_program({'a.c': '#include "body.inc"\n',
                                 'body.inc': 'int main(void) { return 0; }\n'}), scratch()
    capture = capture_program(source)
    (out / 'patch').write_text(patch_of('return 7'))
    (out / 'link').symlink_to(out / 'patch')
    kerncov('report', '--json', out / 'base', '--html', out, capture)
    shutil.copy(out / 'base', out / 'kerncov-data/base')

    def files():
        return {path: path.read_bytes() for path in [*source.iterdir(), *out.rglob('*')]
                if path.is_file()}

    before = files()
    for words in (['--lcov', source / 'a.c'], ['--lcov', source / 'body.inc'],
                  ['--json', source / 'a.gcno'], ['--diff', out / 'patch', '--lcov', out / 'link'],
                  ['--diff', '-', '--markdown', out / 'patch'],
                  ['--base', out / 'base', '--json', out / 'base'],
                  ['--base', out / 'kerncov-data/base', '--html', out],
                  ['--lcov', out / 'new', '--json', f'{out}/./new'],
                  ['--lcov', '-', '--json', '-']):
        with (out / 'patch').open() as stream:
            done = kerncov('report', *words, capture, stdin=stream, status=1)
        assert re.search('would replace|two outputs', done.stderr) and files() == before, words


@pytest.mark.parametrize('option, name, text', [
    ('lcov', 'tests.txt', '# My tests\n./basic.sh\n'), ('json', 'package.json', '{"name": "a"}'),
    ('cobertura', 'pom.xml', '<?xml version="1.0"?>\n<project/>'), ('markdown', 'README.md', '# A'),
    ('profdata', 'Makefile', 'obj-m := a.o\n'), ('html', 'index.html', '<title>Home</title>')])
def test_no_output_replaces_a_file_of_another_kind(option, name, text):
    path = scratch() / name
    path.write_text(text)
    done = kerncov('report', f'--{option}', path.parent if option == 'html' else path,
                   marked()[1], status=1)
    assert f'would replace {path}' in done.stderr
    assert path.read_text() == text and os.listdir(path.parent) == [name]


def test_an_output_replaces_an_earlier_one_or_a_blank_file():
    out = shutil.copytree(awkward()[1], scratch() / 'out')
    for blank in False, True:
        for name in FORMATS[:-1] if blank else []:
            (out / name).write_text('\n')
        table = kerncov('report', *(f'--{name}={out / name}' for name in FORMATS), marked()[1])
        assert totals_of_each(table.stdout, out) == [[(8, 10), (2, 2), (1, 2)]] * 6


def test_two_tests_never_have_one_name_in_the_lcov_file():
    names = ['a-b', 'a_b', 'a b', 'один', 'семь', 'x-y']
    captures = [capture_program(counter_program(), str(times), test=name)
                for times, name in enumerate(names, 1)]
    records = re.findall(r'^TN:(\w+)\n.*?^FNDA:(\d+),counted$',
                         kerncov('report', '--lcov', '-', *captures).stdout, re.M | re.S | re.A)
    assert sorted(int(times) for times in dict(records).values()) == [1, 2, 3, 4, 5, 6]
    assert {('a_b', '2'), ('x_y', '6')} < set(records)


def test_html_keeps_nothing_of_an_earlier_report():
    html = scratch()
    kerncov('report', '--html', html, *calculator().captures)
    kerncov('report', '--html', html, '--skip', 'calc.c', *calculator().captures)
    assert not any('add3' in path.read_text() for path in html.rglob('*.js'))


@once
def configuration(flag, limit=9):
    text = f'int f(int x)\n{{\n#ifdef NEW\nx++;\n#else\nx--;\n#endif\nreturn x > {limit};\n}}\n'
    program = mapped_program({'f.c': text, 'main.c': 'int f(int); int main(void) { f(1); }\n'},
                             '19', 'source', flag)
    shutil.copy(program.capture(flag), program.work / 'capture.tar')
    return program


def test_work_folders_with_one_text_add_up():
    old, new = configuration('-DOLD'), configuration('-DNEW')
    out = write_all('-w', old.work, '-w', new.work, '-w', old.work, '--fail-under', '100')[1]
    lines = {line['line']: line for line in html_source(out / 'html', 'f.c')['lines']}
    assert [(lines[n]['count'], lines[n]['ran_in']) for n in (4, 6, 8)] == \
        [(1, [1]), (1, [0]), (2, [0, 1])]


def test_work_folders_with_two_texts_never_add_up():
    old, new = configuration('-DOLD'), configuration('-DOLD', 10)
    table, out = write_all('-w', old.work, '-w', new.work, '--map', f'{old.source}={new.source}')
    files = read_lcov((out / 'lcov').read_text())
    assert [counts.lines[8] for counts in files.values()] == [1, 1]
    assert sorted(Path(path).read_text().split('>')[1][:3] for path in files) == [' 10', ' 9;']
    assert f'f.c [{old.work.name}]' in table and f'f.c [{new.work.name}]' in table


@once
def refused_by_lcov():
    """Its lcov file would have each thing that lcov 2.3 finds inconsistent."""
    odd = '''volatile int v;
        void idle(void) { v++; }
        void f(int x) /* LCOV_EXCL_LINE */
        {
            if (x) {
                v++;
            } else if (v) {
                v--;
            }
        }
        #include "twice.h"
        int main(void) { f(1); return g(); }
        '''
    source = build_program({
        'odd.c': odd, 'other.c': '#define OTHER\n#include "twice.h"\nint h(void) { return g(); }\n',
        'twice.h': '#ifdef OTHER\nstatic int g(void) { return 1; }\n#else\n'
                   'static int g(void) { return 0; }\n#endif\n'})
    return write_all(capture_program(source, test='one'), capture_program(source, test='two'))


@pytest.mark.parametrize('version', ['1.16', *in_tier('ci', '2.3')])
def test_lcov_and_genhtml_take_the_file(version):
    folder, (table, out) = get_kernel('lcov') if version == '2.3' else Path('/usr/bin'), \
        refused_by_lcov()
    text = (out / 'lcov').read_text()
    assert 'odd.c:7: its branches are on line 8' in text and 'FNDA:1,(running)@5' in text
    branches = ['--branch-coverage'] if version == '2.3' else ['--rc', 'lcov_branch_coverage=1']
    lines, functions, taken = ratios(re.search('^Total.*', table, re.M)[0])
    for done in (run(folder / 'lcov', *branches, '--summary', out / 'lcov'),
                 run(folder / 'genhtml', '--branch-coverage', '-o', scratch(), out / 'lcov')):
        found = re.findall(r'\((\d+) of (\d+) ', done.stdout + done.stderr)
        assert [(int(a), int(b)) for a, b in found] == \
            [lines, (functions[0] + 1, functions[1] + 1), taken]
    for _, out in awkward(), write_all(stopped()):
        run(folder / 'lcov', *branches, '--summary', out / 'lcov')


@tier('ci')
def test_cobertura_is_valid():
    for _, out in awkward(), refused_by_lcov(), write_all(tree()[0]):
        run('xmllint', '--nonet', '--noout', '--dtdvalid', get_kernel('cobertura'),
            out / 'cobertura')


@tier('ci')
def test_names_stay_text_in_markdown():
    from markdown_it import MarkdownIt
    page = MarkdownIt('commonmark').enable('table').render((awkward()[1] / 'markdown').read_text())
    root = ElementTree.fromstring(f'<page>{page}</page>')
    codes = [code.text for code in root.iter('code')]
    assert '/x/a <b>&"`c`|--]]>\\377\\001.c' in codes
    assert any(code.endswith('needs <hardware> -- `a` | @b') for code in codes)
    assert {len(row) for row in root.iter('tr')} == {4} and root.find('.//b') is None
