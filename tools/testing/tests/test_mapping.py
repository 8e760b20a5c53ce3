# SPDX-License-Identifier: GPL-2.0
"""Reports from a raw profile alone, where llvm-cov's export is all that there is to read."""

import json
import os
import re
import shlex
import shutil

import pytest

from harness import kerncov, once, read_lcov, report, run, scratch
from mapped import HEAD, MAIN, assert_table_agrees_with_lcov, mapped_program, table_row
from tiers import in_tier

CLANGS = ['14', '19', '22', *in_tier('all', '18', '23')]
WITH_MCDC = CLANGS[1:]

# A comment gives the count of its line, and after "b=" those of its branches.
COUNTED = '''#include <linux/bug.h>
#include "shared.h"
int warnings;
static int choose(int v)
{
    switch (v) {
    case 0: {
        v += 2;         /* =1 */
        break;          /* =1 */
    }
#ifdef __clang__            /* =none */
    case 1:
        v += 3;         /* =1 */
#endif
    }
    if (v > 2 && v < 4)     /* =5 b=3,2,1,2 */
        return half(v);     /* =1 */
    if (unlikely(v > 50))       /* =4 b=0,4 */
        return 0;       /* =0 */
    return is_digit(v);     /* =4 */
}
int one(int rounds)
{
    int sum = 0;            /* =1 */

    for (int i = 0; i < rounds; i++)    /* =6 b=5,1 */
        sum += choose(i);   /* =5 */
    return sum;         /* =1 */
}
'''
FILES = {
    'one.c': COUNTED,
    'two.c': '#include "shared.h"\nint two(void) { return half(1) + half(1); }\n',
    'shared.h': 'static inline int half(int v)\n{\nreturn v > 1 ? v / 2 : v;\n}\n',
    'main.c': 'int one(int), two(void), atoi(const char *);\n'
              'int main(int argc, char **argv) { one(atoi(argv[1])); return !two(); }\n',
}


@once
def counted(clang, mode='source'):
    return mapped_program(FILES, clang, mode)


@pytest.mark.parametrize('clang', CLANGS)
def test_lines_and_branches_come_from_regions(clang):
    program = counted(clang)
    files = report(program.work, program.profile('5'))
    assert sorted(files) == [f'{program.source}/{name}' for name in ('one.c', 'shared.h', 'two.c')]
    one = files[f'{program.source}/one.c']
    assert one.functions == {'choose': 5, 'one': 1}
    for number, text in enumerate(COUNTED.split('\n'), 1):
        for count in re.findall(r' =(\w+)', re.sub(r'.*/\*|.*', '', text, 1)):
            assert one.lines.get(number) == (None if count == 'none' else int(count)), text
        for taken in re.findall(r'b=([\d,]+)', text):
            assert ','.join(str(count) for (line, _), count in one.branches.items()
                            if line == number) == taken


@pytest.mark.parametrize('clang', CLANGS)
def test_copies_of_a_function_add_up(clang):
    program = counted(clang)
    raw = program.profile('5')
    assert report(program.work, raw)[f'{program.source}/shared.h'].functions == {'half': 3}
    # The body, the condition and its two sides, each of which only one unit ran.
    assert table_row(kerncov('report', '-w', program.work, raw).stdout, 'shared.h')[3] == (4, 4)


@pytest.mark.parametrize('mode', ['source', 'mcdc'])
def test_table_agrees_with_lcov_summary(mode):
    program = counted('22', mode)
    assert_table_agrees_with_lcov(program.work, program.profile('5'))


def test_each_test_has_its_own_counts():
    program = counted('19')
    text = kerncov('report', '-w', program.work, '--lcov', '-', program.capture('few', '2'),
                   program.capture('many', '5')).stdout
    records = [record for record in text.split('end_of_record') if 'one.c' in record]
    assert {re.search('TN:(.*)\nSF:', record)[1]: next(iter(read_lcov(record).values()))
            .functions['choose'] for record in records} == {'few': 2, 'many': 5}


def drop(key):
    return lambda export: export['data'][0]['functions'][0].pop(key)


def shorten(key):
    def change(export):
        function = next(one for one in export['data'][0]['functions'] if one[key])
        del function[key][0][5:]
    return change


DAMAGE = {
    'data': lambda export: export.pop('data'),
    'functions': lambda export: export['data'][0].pop('functions'),
    **{key: drop(key) for key in
       ('name', 'count', 'filenames', 'regions', 'branches', 'mcdc_records')},
    **{f'"{key}" of': shorten(key) for key in ('regions', 'branches', 'mcdc_records')},
}


@pytest.mark.parametrize('missing', [*DAMAGE, 'cut short'])
def test_what_the_export_lacks_is_an_error(missing):
    program, folder = counted('19', 'mcdc'), scratch()
    raw, real = program.profile('5'), shutil.which('llvm-cov-19')
    run('llvm-profdata-19', 'merge', '-o', folder / 'profdata', raw)
    export = json.loads(run(real, 'export', program.binary, '-instr-profile', folder / 'profdata')
                        .stdout)
    DAMAGE.get(missing, len)(export)
    (folder / 'json').write_text(json.dumps(export)[:None if missing in DAMAGE else -900])
    (folder / 'llvm-cov-19').write_text(
        f'#!/bin/sh\n[ "$1" = export ] || exec {real} "$@"\ncat {shlex.quote(str(folder))}/json\n')
    (folder / 'llvm-cov-19').chmod(0o755)
    done = kerncov('report', '-w', program.work, raw, status=1,
                   env={**os.environ, 'PATH': f'{folder}:{os.environ["PATH"]}'})
    assert "cannot understand llvm-cov's output" in done.stderr and missing in done.stderr
    assert not done.stdout


def clangs_own(clang, body, calls):
    """The table and messages for f(a, b, c) in a build that has only clang's own MC/DC."""
    source = f'{HEAD}int f(int a, int b, int c)\n{{\n{body}\n}}\n'
    program = mapped_program({'f.c': source, 'main.c': MAIN}, clang, 'mcdc')
    return kerncov('report', '-w', program.work, program.profile(*calls.split()))


@pytest.mark.parametrize('clang', WITH_MCDC)
def test_clangs_own_decisions_in_macros_count(clang):
    done = clangs_own(clang, 'if (unlikely(a && b))\nreturn 1;\nreturn WARN_ON_ONCE(a || c);',
                      '110 100 010')
    assert table_row(done.stdout, 'f.c')[4] == (3, 4)
    assert "only clang's own MC/DC" in done.stderr


@pytest.mark.parametrize('clang', WITH_MCDC)
@pytest.mark.parametrize('decision', ['a && !(b || c)', 'unlikely(a && !(b || c))',
                                      'a && !\n(b || c)', 'a && !in_range(b, 1, 2)'])
def test_clangs_own_negated_group_earns_nothing(clang, decision):
    done = clangs_own(clang, f'if ({decision})\nreturn 1;\nreturn 0;', '000 110')
    assert all(not hit for hit, _ in table_row(done.stdout, 'f.c')[4:])
    assert clang != '22' or 'negated group' in done.stdout


@pytest.mark.parametrize('clang', WITH_MCDC)
def test_clangs_own_constant_is_in_no_total(clang):
    done = clangs_own(clang, 'return IS_ENABLED(CONFIG_SMP) && a;', '000 100')
    assert table_row(done.stdout, 'f.c')[4] == (1, 1)


def test_version_1_of_the_description_of_decisions_opens():
    program, section = mapped_program(FILES, '19', 'mcdc'), scratch() / 'section'
    one = program.source / 'one.c'
    section.write_text(f'unit 1|77|decision|{one}|16|9|16|23|16:15 |v > 2 && v < 4||0|1|{one}|2|'
                       '16|9|v > 2|F|1|16|18|v < 4|F|T|'
                       f'decision|{one}|18|9|18|15|18:11 |a && b|the reason|0|1|{one}|0|'
                       .replace('|', '\0'))
    run('llvm-objcopy-19', f'--add-section=.comment.kerncov={section}', program.binary)
    table = kerncov('report', '-w', program.work, program.profile('0')).stdout
    assert 'one.c:16: `v < 4` needs a run with `v > 2` true, `v < 4` false; and one with' in table
    assert 'one.c:18:9: the reason' in table
