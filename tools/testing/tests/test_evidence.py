# SPDX-License-Identifier: GPL-2.0
"""Justifications, what a report says that it rests on, and MC/DC in the other outputs."""

import hashlib
import re

import pytest

from fixtures import NEWEST_CLANG, STOCK, sample, work_for
from harness import get_kernel, kerncov, once, run, scratch
from mapped import function_of
from outputs import html_data, html_source, json_report
from tiers import tier

pytestmark = tier('ci')

BODY = '''if (a && b)
    sink++;
if (c > 5)
    return a || b;
if (c > 6)
    return a || b;'''


@once
def plain():
    """f() after two calls, which show only b, and leave both returns unrun."""
    program = function_of(BODY)
    return program, program.counts('110', '100')


def justified_beside(text, *args, **options):
    program, counts = plain()
    moved = scratch()
    (moved / 'f.c').write_bytes((program.source / 'f.c').read_bytes())
    (moved / 'f.c.justify').write_bytes(text.encode())
    return json_report('-w', program.work, '--map', f'{program.source}={moved}', counts, *args,
                       **options)


def justified(report):
    return {key: ratio['hit'] for key, ratio in report['justifications']['totals'].items()
            if ratio['hit']}


WHOLE = '''# The tests cannot do better.
f condition `a` in `if (a && b)`: callers check a
f branch `a` false in `if (a&&b)`: callers check a

f branch `c>5` true in `if (c > 5)`: c is small
f branch `c > 6` true in `if (c > 6)`: c is small
f+4 line in `return a || b;`: c is small
f+6 line in `return a || b;`: c is small
f+6 condition `b` in `return a || b;`: said twice
'''


@pytest.mark.parametrize('text', [WHOLE, '\ufeff' + WHOLE.replace('\n', '\r\n'),
                                  WHOLE.replace('\n', '\r')], ids=['lf', 'crlf', 'cr'])
def test_justified_is_counted_apart_from_covered(text):
    report = justified_beside(text)
    assert report['totals'] == justified_beside('')['totals']
    assert justified(report) == {'lines': 2, 'branches': 11, 'conditions': 7}
    assert 'f.c:4: condition `a`: callers check a' in report['justified']
    assert not report['unjustified']
    assert report['files'][0]['justify_sha256'] == hashlib.sha256(text.encode()).hexdigest()


def test_gates_take_justifications_only_if_asked_and_all_hold():
    gates = [f'--fail-under{kind}=100' for kind in ('', '-branches', '-mcdc')]
    assert len(justified_beside(WHOLE, *gates, status=1)['failed_gates']) == 3
    justified_beside(WHOLE, *gates, '--accept-justified')
    stale = justified_beside(f'{WHOLE}f line in `gone;`: old\n', *gates, '--accept-justified',
                             status=1)
    assert stale['failed_gates'] == \
        ['a justification does not hold, which --accept-justified forbids']


@pytest.mark.parametrize('text, why', [
    ('f line in `return a && b;`: r', 'its code has changed'),
    ('f+3 line in `return a || b;`: r', 'f+6 has the same text'),
    ('f line in `return a || b;`: r', '2 lines have its code'),
    ('g line in `sink++;`: r', 'no measured function g'),
    ('f line in `sink++;`: r', 'covered now'),
    ('f condition `b` in `if (a && b)`: r', 'covered now'),
    ('f branch `c > 5` false in `if (c > 5)`: r', 'covered now'),
    ('f branch 2 of condition 1 in `if (a && b)`: r', 'no number; write branch `a` false'),
    ('f condition `c` in `if (a && b)`: r', 'no measured condition `c`'),
    ('f branch `c` true in `if (c > 5)`: r', 'no measured branch `c` true'),
    *((text, 'it is not FUNCTION') for text in
      ('f', 'f line: r', 'f+4 line in `return a || b;`:', 'f lines in `sink++;`: r',
       'f `', 'f line in `')),
    ('f\0 \0l\0', 'not UTF-8'),
])
def test_justification_that_does_not_hold_is_reported(text, why):
    report = justified_beside(text)
    [found] = report['unjustified']
    assert found.startswith('f.c.justify:1: ') and why in found
    assert not justified(report) and not report['justified']


def test_comments_justify_their_line_or_the_next():
    program = function_of('''if (a && b) /* KERNCOV_JUSTIFY condition `a`: always set */
        sink++; // KERNCOV_JUSTIFY line: rare
    if (c)
        /*
         * KERNCOV_JUSTIFY line in `sink--;`: <b>never</b>
         */
        sink--;
    if (c)
        sink = 2; /* KERNCOV_JUSTIFY line in `sink = 1;`: never */''')
    html = scratch()
    table = kerncov('report', '-w', program.work, '--html', html,
                    program.counts('110', '100')).stdout
    assert re.search(r'^Justified +1/\d+ .* 1/4 +25\.0%$', table, re.M)
    assert 'Not shown' not in table
    assert html_data(html)['unjustified'] == \
        ['f.c:5: it is covered now', 'f.c:12: its code has changed']
    assert html_source(html, 'f.c')['justifications'] == [
        {'line': 4, 'text': 'condition `a`: always set'},
        {'line': 10, 'text': 'line: <b>never</b>'}]


@pytest.mark.parametrize('tests', [1, 2])
def test_lcov_2_3_takes_the_conditions(tests):
    program, lcov = plain()[0], scratch() / 'lcov'
    captures = [program.capture('one', '110', '100'), program.capture('two', '000')][:tests]
    kerncov('report', '-w', program.work, '--lcov', lcov, *captures)
    assert 'MCDC:' not in lcov.read_text()
    report = json_report('-w', program.work, '--lcov', lcov, '--lcov-mcdc', *captures)
    done = run(get_kernel('lcov') / 'lcov', '--summary', lcov, '--branch-coverage',
               '--mcdc-coverage')
    assert f'({2 * tests} of 16 conditions' in done.stdout
    assert '({hit} of {all} lines)'.format(**report['totals']['lines']) in done.stdout


def test_same_inputs_give_the_same_bytes():
    program, outputs = plain()[0], []
    captures = [program.capture('one', '110', '100'), program.capture('two', '110', '007')]
    for _ in range(2):
        out = scratch()
        kerncov('report', '-w', program.work, '--html', out, '--json', out / 'json', '--lcov',
                out / 'lcov', '--lcov-mcdc', '--markdown', out / 'markdown', *captures)
        outputs.append({path.name: path.read_bytes() for path in out.rglob('*') if path.is_file()})
    assert outputs[0] == outputs[1]
    assert b'"mcdc_definition":"Unique-cause' in outputs[0]['json']


def test_report_names_what_it_rests_on():
    def sha256(path):
        return run('sha256sum', input=path.read_text()).stdout.split()[0]

    source, work = sample()
    report = json_report('-w', work)
    [build] = report['builds']
    assert build['compiler'] == run(f'clang-{NEWEST_CLANG}', '--version').stdout.split('\n')[0]
    assert build['config_sha256'] == sha256(STOCK.dir() / '.config')
    assert [file['sha256'] for file in report['files'] if file['name'] == 'eval.c'] == \
        [sha256(source / 'eval.c')]


def test_build_names_its_revision_and_whether_that_had_changed():
    def revision():
        kerncov('build', '-w', work, '--kdir', STOCK.dir(), source)
        [info] = work.glob('builds/*/info')
        return re.findall('^revision (.*)', info.read_text(), re.M)

    top, work = scratch(), work_for(STOCK)
    source, git = top / 'driver', ['git', '-C', top, '-c', 'user.name=t', '-c', 'user.email=t']
    source.mkdir()
    (source / 'Kbuild').write_text('obj-m := one.o\n')
    (source / 'one.c').write_text('#include <linux/module.h>\nMODULE_LICENSE("GPL");\n'
                                  'int one(void);\nint one(void) { return 1; }\n')
    run(*git, 'init')
    run(*git, 'commit', '--allow-empty', '-m', 'Without the driver')
    assert revision() == []
    run(*git, 'add', '.')
    run(*git, 'commit', '-m', 'With it')
    commit = run(*git, 'rev-parse', 'HEAD').stdout.strip()
    assert revision() == [commit]
    (source / 'Kbuild').write_text('obj-m += one.o\n')
    assert revision() == [f'{commit}-dirty']
