# SPDX-License-Identifier: GPL-2.0
"""Decisions as the compiler plugin records them, and what reports say of them."""

import json
import re

import pytest

from captures import plugin_flags
from decisions import check_report, random_decisions, source_of
from fixtures import STOCK_NEW, work_for
from harness import kerncov, once, run, scratch
from mapped import (HEAD, MAIN, assert_table_agrees_with_lcov, described_program, function_of,
                    mapped_program)
from outputs import json_report
from tiers import in_tier, tier

pytestmark = tier('ci')
CLANGS = ['14', '19', '22', *in_tier('all', '18', '23')]


def as_json(work, *args):
    return json_report('-w', work, *args)


def file_of(report, name):
    [file] = [file for file in report['files'] if file['path'].endswith(f'/{name}')]
    return file


@pytest.mark.parametrize('clang', CLANGS)
@pytest.mark.parametrize('seed, level', [(1, '-O0'), (2, '-O2')])
def test_random_decisions_match_their_truth_tables(clang, seed, level):
    decisions = random_decisions(seed, 200)
    program = described_program(
        {'random.c': source_of(decisions), 'main.c': 'int warnings, decide_all(void);\n'
         'int main(void) { return decide_all(); }\n'}, clang, 'gcov', level)
    report = as_json(program.work, program.counts())
    check_report(decisions, file_of(report, 'random.c'))
    assert not report['not_measured'] and not report['left_out']


@pytest.mark.parametrize('clang', CLANGS)
def test_llvm_cov_sees_what_it_would_without_the_plugin(clang):
    def exported(*flags):
        program = mapped_program(files, clang, 'source' if clang == '14' else 'mcdc', *flags)
        profdata = scratch() / 'profdata'
        run(f'llvm-profdata-{clang}', 'merge', '-o', profdata, program.profile('110', '001'))
        text = run(f'llvm-cov-{clang}', 'export', program.binary, '-instr-profile', profdata).stdout
        # A macro that is all of a loop's body can get its own region twice.
        return [{**function, 'filenames': [], 'regions': set(map(tuple, function['regions']))}
                for function in json.loads(text)['data'][0]['functions']]

    files = {'main.c': MAIN, 'f.c': f'''{HEAD}int f(int a, int b, int c) {{
        if (a && !b)
            /* a comment */
            sink++;
        while (unlikely(a > 2 || (b ? c : 0)))
            break;
        switch (a + in_range(a, 2, 3)) {{
        case 0:
            break;
        default:
            for (int i = 0; i < 2; i++)
                wait_for(sink +
                         1);
        }}
        return WARN_ON_ONCE(a && c) || ({{ if (!a) return 0; b; }});\n}}\n'''}
    assert exported(*plugin_flags(clang)) == exported()


@pytest.mark.parametrize('clang', CLANGS)
def test_decision_that_was_never_true_earns_nothing(clang):
    program = function_of('if (a && !(b || c))\nsink++;', clang=clang, mode='gcov')
    table = kerncov('report', '-w', program.work, '--mcdc', program.counts('000', '110')).stdout
    assert re.search(r'^f\.c .* 0/3 +0\.0%$', table, re.M)
    assert 'f.c:4: `a` needs a run with `a` true, `b` false, `c` false\n' in table
    assert ('f.c:4: `c` needs a run with `a` true, `b` false, `c` false; '
            'and one with `a` true, `b` false, `c` true\n') in table


def test_shown_condition_names_its_vectors_and_their_tests():
    program = function_of('sink = a && b;')
    captures = [program.capture(*test) for test in
                [('both', '110'), ('first', '100'), ('again', '110', '110'), ('none',)]]
    report = as_json(program.work, *captures)
    [decision] = file_of(report, 'f.c')['decisions']
    assert [condition['shown'] for condition in decision['conditions']] == [False, True]
    assert [(decision['vectors'][n]['values'], decision['vectors'][n]['count'],
             decision['vectors'][n]['tests']) for n in decision['conditions'][1]['pair']] == \
        [('TF', 1, ['first']), ('TT', 3, ['again', 'both'])]


def test_conditions_have_their_own_text_and_place():
    program = function_of('if (WARN_ON_ONCE(!a ||\n  (b >\n 0)))\nsink++;\n'
                          'sink = ODD(c) && SMALL(b);',
                          '#include "own.h"\n', **{'own.h': '#define ODD(x) ((x) & 1)\n'
                                                   '#define SMALL(x) (x > 0 && \\\n x < 9)\n'})
    decisions = file_of(as_json(program.work, program.counts()), 'f.c')['decisions']
    assert [[(one['line'], one['text']) for one in decision['conditions']]
            for decision in decisions] == \
        [[(5, '!a'), (6, 'b > 0')],
         [(9, 'ODD(c)'), (9, 'x > 0 [in SMALL]'), (9, 'x < 9 [in SMALL]')]]


def test_a_conditions_text_keeps_its_backslashes():
    condition, out = r"b == '\0'", scratch()
    program = function_of(f'sink = a && {condition};')
    report = 'report', '-w', program.work, program.counts()
    patch = f'--- a/f.c\n+++ b/f.c\n@@ -3,0 +4 @@\n+sink = a && {condition};\n'
    assert f'`{condition}` needs' in kerncov(*report, '--markdown', out / 'md').stdout
    assert f'`{condition}` needs' in (out / 'md').read_text()
    assert f'`{condition}` needs' in kerncov(*report, '--show', 'f.c').stdout
    assert f'`{condition}` needs' in kerncov(*report, '--diff', '-', input=patch).stderr


def test_macros_decisions_belong_to_the_file_that_has_their_operators():
    program = function_of('sink = in_range(a, 0, 1) + is_digit(b);\n'
                          'wait_for(a || !b);\nTWICE(a, b);',
                          '#define ONCE(x) sink = x && c\n#define TWICE(x, y) ONCE(x); ONCE(y)\n')
    counts = program.counts('101')

    def vectors(*args):
        return [(one['line'], [vector['count'] for vector in one['vectors']])
                for one in file_of(as_json(program.work, counts, *args), 'f.c')['decisions']]

    # Added up, the two of TWICE would show x, which neither did.
    assert vectors() == [(7, [0, 0, 1]), (8, [0, 0, 1]), (8, [1, 0, 0])]
    assert vectors('--headers') == [(6, [0, 0, 1]), *vectors()]


def test_copies_of_a_decision_add_up():
    program = function_of('return both(a, b) + g(c);', '#include "own.h"\n', **{
        'own.h': 'int g(int c);\nstatic inline int both(int x, int y) { return x && y; }\n',
        'g.c': '#include "own.h"\nint g(int c) { return both(c, 1); }\n'})
    assert file_of(as_json(program.work, program.counts('110')), 'own.h')['totals']['conditions'] \
        == {'hit': 1, 'all': 2}


def test_what_a_constant_keeps_from_deciding_leaves_the_total():
    program = function_of('sink = a && IS_ENABLED(CONFIG_KASAN);\n'
                          'sink = IS_ENABLED(CONFIG_KASAN) && b;\n'
                          'sink = IS_ENABLED(CONFIG_SMP) && a;\nsink = (a && 0) || c;')
    report = as_json(program.work, program.counts('000', '100'))
    assert report['totals']['conditions'] == {'hit': 1, 'all': 2}
    assert report['constant'] == [
        'f.c:4: `a`, `IS_ENABLED(CONFIG_KASAN)`', 'f.c:5: `IS_ENABLED(CONFIG_KASAN)`, `b`',
        'f.c:6: `IS_ENABLED(CONFIG_SMP)`', 'f.c:7: `a`, `0`']


PAIRS = ' && '.join(f'(v[{n}] || v[{n + 20}])' for n in range(10))
UNMEASURED = {
    'static int idle(int a) { return a && sink; } int off(void) { return 0 ? idle(1) : 0; }':
        'no measured code uses',
    'noinstr int bare(int a) { return a && sink; }': 'must not be instrumented',
    'int dead(int a) { if (0) return a && sink; return 1; }': 'cannot be reached',
    'int size(int a) { return sizeof(a && sink); }': 'only the compiler',
    'int probe(int a) { return __builtin_constant_p(a && sink); }': 'only the compiler',
    'int type(int a) { typeof(a || sink) b = 0; return b; }': 'only the compiler',
    'int table[] = { [sizeof(struct { int : 1 || 0; })] = 1 };': 'only the compiler',
    '_Static_assert(1 && 2 && 3, "");': 'only the compiler',
    f'int huge(int *v) {{ return {PAIRS}; }}': 'conditions (20) have more than 1024',
}


@pytest.mark.parametrize('clang', CLANGS)
def test_decision_that_is_not_measured_is_listed(clang):
    program = function_of('static void *to = &&end;\ngoto *to;\nend:\n'
                          'return ' + ' || '.join(f'a == {n}' for n in range(100)) + ';',
                          ''.join(f'{line}\n' for line in UNMEASURED), clang, 'gcov')
    report = as_json(program.work, program.counts('000'))
    assert report['totals']['conditions']['all'] == 100
    listed = {int(re.search(r'f\.c:(\d+):\d+: ', text)[1]): text for text in report['not_measured']}
    assert len(report['not_measured']) == len(UNMEASURED)
    for number, reason in enumerate(UNMEASURED.values(), 3):
        assert reason in listed[number]


def test_unfinished_decision_counts_nothing_and_recursion_keeps_vectors_apart():
    program = function_of('if (c) return a && ({ if (c) return 0; b; });\n'
                          'return (a || b) && (a < 1 || !f(a - 1, 1, 0)) && b;')
    first, second = \
        file_of(as_json(program.work, program.counts('101', '100')), 'f.c')['decisions']
    assert not any(vector['count'] for vector in first['vectors'])
    assert {one['values']: one['count'] for one in second['vectors'] if one['count']} == \
        {'FTT-T': 1, 'T-FF-': 1}


def test_patch_lists_its_unshown_conditions_and_skipped_decisions():
    program = function_of('sink = a && c;\nsink = a &&\nb;\nsink = sizeof(a ||\nb);')
    patch = ('--- a/f.c\n+++ b/f.c\n@@ -4,5 +4,5 @@\n sink = a && c;\n sink = a &&\n-c;\n+b;\n'
             ' sink = sizeof(a ||\n-c);\n+b);\n')
    done = kerncov('report', '-w', program.work, '--diff', '-', program.counts('110', '000'),
                   input=patch)
    assert re.findall(r'f\.c:(\d+): .*MC/DC: (.*)', done.stderr) == [
        ('6', '`b` needs a run with `a` true, `b` false'),
        ('8', 'a decision is not measured: only the compiler evaluates it, '
              'as in sizeof or a static initialiser')]


GUARDED = '''#include <linux/cleanup.h>
#include <linux/spinlock.h>
static DEFINE_SPINLOCK(lock);
static volatile int sink;
int guarded(int v);
int guarded(int v)
{
    scoped_guard(spinlock, &lock) {
        if (v)
            return 1;
    }
    sink++;
    return 0;
}
'''


@once
def in_a_guest():
    """Random decisions in the kernel's own macros, in a default build."""
    source, work = scratch(), work_for(STOCK_NEW)
    (source / 'Kbuild').write_text(
        'obj-m := made.o\nmade-y := random.o guarded.o\nccflags-y := -w\n')
    (source / 'guarded.c').write_text(GUARDED)
    (source / 'random.c').write_text(
        f'{source_of(random_decisions(3, 120))}#include <linux/module.h>\nint guarded(int v);\n'
        'static int start(void) { return decide_all() + !guarded(1); }\nmodule_init(start);\n'
        'MODULE_LICENSE("GPL");\nMODULE_DESCRIPTION("Decisions");\n')
    kerncov('build', '-w', work, '--kdir', STOCK_NEW.dir(), source)
    kerncov('run', '-w', work, '--', 'true')
    return work


def test_kernels_own_macros_in_a_guest():
    report = as_json(in_a_guest())
    check_report(random_decisions(3, 120), file_of(report, 'random.c'))
    assert not report['not_measured'] and not report['derived'] and not report['left_out']


def test_region_does_not_run_on_a_line_that_never_did():
    regions = file_of(as_json(in_a_guest()), 'guarded.c')['regions']
    counts = {region['line']: region['count'] for region in regions if not region.get('in_macro')}
    assert counts[10] == 1 and counts[12] == 0


def test_table_agrees_with_lcov_summary():
    assert_table_agrees_with_lcov(in_a_guest())
