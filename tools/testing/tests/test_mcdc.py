# SPDX-License-Identifier: GPL-2.0
"""Decisions as the compiler plugin records them, and what reports say of them."""

import json
import re
import shutil

import pytest

from decisions import check_report, random_decisions, source_of
from fixtures import STOCK_NEW, compiled_copy, work_for
from harness import get_kernel, kerncov, once, run, scratch
from mapped import (HEAD, MAIN, assert_table_agrees_with_lcov, function_of, mapped_program, plugin,
                    write_build_capture)
from operators import account, assert_accounted_for, parsed
from outputs import json_report
from tiers import in_tier, tier

pytestmark = tier('ci')
CLANGS = ['19', '22', *in_tier('all', '18', '23')]


def as_json(work, *args):
    return json_report('-w', work, *args)


def file_of(report, name):
    [file] = [file for file in report['files'] if file['path'].endswith(f'/{name}')]
    return file


@pytest.mark.parametrize('clang', CLANGS)
@pytest.mark.parametrize('seed, level', [(1, '-O0'), (2, '-O2')])
def test_random_decisions_match_their_truth_tables(clang, seed, level):
    decisions = random_decisions(seed, 200)
    program = mapped_program(
        {'random.c': source_of(decisions), 'main.c': 'int warnings, decide_all(void);\n'
         'int main(void) { return decide_all(); }\n'}, clang, 'mcdc', plugin(clang), level)
    report = as_json(program.work, program.profile())
    check_report(decisions, file_of(report, 'random.c'))
    assert not report['not_measured'] and not report['left_out']


@pytest.mark.parametrize('clang', CLANGS)
def test_llvm_cov_sees_what_it_would_without_the_plugin(clang):
    def exported(*flags):
        program, profdata = mapped_program(files, clang, 'mcdc', *flags), scratch() / 'profdata'
        run(f'llvm-profdata-{clang}', 'merge', '-o', profdata, program.profile('110', '001'))
        text = run(f'llvm-cov-{clang}', 'export', program.binary, '-instr-profile', profdata).stdout
        return [{**function, 'filenames': []}
                for function in json.loads(text)['data'][0]['functions']]

    files = {'main.c': MAIN, 'f.c': f'''{HEAD}int f(int a, int b, int c) {{
        if (a && !b)
            /* a comment */
            sink++;
        while (unlikely(in_range(a, 2, 3) || (b ? c : 0)))
            break;
        return WARN_ON_ONCE(a && c) || ({{ if (!a) return 0; b; }});\n}}\n'''}
    assert exported(plugin(clang)) == exported()


@pytest.mark.parametrize('clang', CLANGS)
def test_decision_that_was_never_true_earns_nothing(clang):
    program = function_of('if (a && !(b || c))\nsink++;', clang=clang)
    table = kerncov('report', '-w', program.work, program.profile('000', '110')).stdout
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
    decisions = file_of(as_json(program.work, program.profile()), 'f.c')['decisions']
    assert [[(one['line'], one['text']) for one in decision['conditions']]
            for decision in decisions] == \
        [[(5, '!a'), (6, 'b > 0')],
         [(9, 'ODD(c)'), (9, 'x > 0 [in SMALL]'), (9, 'x < 9 [in SMALL]')]]


def test_a_conditions_text_keeps_its_backslashes():
    condition, out = r"b == '\0'", scratch()
    program = function_of(f'sink = a && {condition};')
    report = 'report', '-w', program.work, program.profile()
    patch = f'--- a/f.c\n+++ b/f.c\n@@ -3,0 +4 @@\n+sink = a && {condition};\n'
    assert f'`{condition}` needs' in kerncov(*report, '--markdown', out / 'md').stdout
    assert f'`{condition}` needs' in (out / 'md').read_text()
    assert f'`{condition}` needs' in kerncov(*report, '--show', 'f.c').stdout
    assert f'`{condition}` needs' in kerncov(*report, '--diff', '-', input=patch).stderr


def test_macros_decisions_belong_to_the_file_that_has_their_operators():
    program = function_of('sink = in_range(a, 0, 1) + is_digit(b);\n'
                          'wait_for(a || !b);\nTWICE(a, b);',
                          '#define ONCE(x) sink = x && c\n#define TWICE(x, y) ONCE(x); ONCE(y)\n')
    raw = program.profile('101')

    def vectors(*args):
        return [(one['line'], [vector['count'] for vector in one['vectors']])
                for one in file_of(as_json(program.work, raw, *args), 'f.c')['decisions']]

    # Added up, the two of TWICE would show x, which neither did.
    assert vectors() == [(7, [0, 0, 1]), (8, [0, 0, 1]), (8, [1, 0, 0])]
    assert vectors('--headers') == [(6, [0, 0, 1]), *vectors()]


def test_copies_of_a_decision_add_up():
    program = function_of('return both(a, b) + g(c);', '#include "own.h"\n', **{
        'own.h': 'int g(int c);\nstatic inline int both(int x, int y) { return x && y; }\n',
        'g.c': '#include "own.h"\nint g(int c) { return both(c, 1); }\n'})
    assert file_of(as_json(program.work, program.profile('110')), 'own.h')['totals']['conditions'] \
        == {'hit': 1, 'all': 2}


def test_what_a_constant_keeps_from_deciding_leaves_the_total():
    program = function_of('sink = a && IS_ENABLED(CONFIG_KASAN);\n'
                          'sink = IS_ENABLED(CONFIG_KASAN) && b;\n'
                          'sink = IS_ENABLED(CONFIG_SMP) && a;\nsink = (a && 0) || c;')
    report = as_json(program.work, program.profile('000', '100'))
    assert report['totals']['conditions'] == {'hit': 1, 'all': 2}
    assert report['constant'] == [
        'f.c:4: `a`, `IS_ENABLED(CONFIG_KASAN)`', 'f.c:5: `IS_ENABLED(CONFIG_KASAN)`, `b`',
        'f.c:6: `IS_ENABLED(CONFIG_SMP)`', 'f.c:7: `a`, `0`']


PAIRS = ' && '.join(f'(v[{n}] || v[{n + 20}])' for n in range(10))
UNMEASURED = {
    'static int unused(int a) { return a && sink; }': 'no measured code uses',
    'noinstr int bare(int a) { return a && sink; }': 'must not be instrumented',
    'int dead(int a) { if (0) return a && sink; return 1; }': 'cannot be reached',
    'int size(int a) { return sizeof(a && sink); }': 'only the compiler',
    'int probe(int a) { return __builtin_constant_p(a && sink); }': 'only the compiler',
    'int type(int a) { typeof(a || sink) b = 0; return b; }': 'only the compiler',
    '_Static_assert(1 && 2 && 3, "");': 'only the compiler',
    f'int huge(int *v) {{ return {PAIRS}; }}': 'conditions (20) have more than 1024',
}


@pytest.mark.parametrize('clang', CLANGS)
def test_decision_that_is_not_measured_is_listed(clang):
    program = function_of('static void *to = &&end;\ngoto *to;\nend:\n'
                          'return ' + ' || '.join(f'a == {n}' for n in range(100)) + ';',
                          ''.join(f'{line}\n' for line in UNMEASURED), clang)
    report = as_json(program.work, program.profile('000'))
    assert report['totals']['conditions']['all'] == 100
    listed = {int(re.search(r'f\.c:(\d+):\d+: ', text)[1]): text for text in report['not_measured']}
    assert len(report['not_measured']) == len(UNMEASURED)
    for number, reason in enumerate(UNMEASURED.values(), 3):
        assert reason in listed[number]


def test_unfinished_decision_counts_nothing_and_recursion_keeps_vectors_apart():
    program = function_of('if (c) return a && ({ return 0; b; });\n'
                          'return (a || b) && (a < 1 || !f(a - 1, 1, 0)) && b;')
    first, second = \
        file_of(as_json(program.work, program.profile('101', '100')), 'f.c')['decisions']
    assert not any(vector['count'] for vector in first['vectors'])
    assert {one['values']: one['count'] for one in second['vectors'] if one['count']} == \
        {'FTT-T': 1, 'T-FF-': 1}


def test_patch_lists_its_unshown_conditions_and_skipped_decisions():
    program = function_of('sink = a && c;\nsink = a &&\nb;\nsink = sizeof(a ||\nb);')
    patch = ('--- a/f.c\n+++ b/f.c\n@@ -4,5 +4,5 @@\n sink = a && c;\n sink = a &&\n-c;\n+b;\n'
             ' sink = sizeof(a ||\n-c);\n+b);\n')
    done = kerncov('report', '-w', program.work, '--diff', '-', program.profile('110', '000'),
                   input=patch)
    assert re.findall(r'f\.c:(\d+): .*MC/DC: (.*)', done.stderr) == [
        ('6', '`b` needs a run with `a` true, `b` false'),
        ('8', 'a decision is not measured: only the compiler evaluates it, '
              'as in sizeof or a static initialiser')]


def test_damaged_description_is_refused():
    program = function_of('sink = a && b;')
    raw, whole = program.profile('110'), program.binary.read_bytes()
    for old, new, message in [(b'unit 1\0', b'unit 2\0', 'newer kerncov'),
                              (b'a\0F\0' b'1\0', b'a\0F\0' b'0\0', 'damaged'),
                              (b'b\0F\0T\0', b'b\0F\0TT', 'damaged')]:
        assert old in whole
        program.binary.write_bytes(whole.replace(old, new))
        assert message in kerncov('report', '-w', program.work, raw, status=1).stderr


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
    """Random decisions in the kernel's own macros, with exact arcs beside them."""
    source, work = scratch(), work_for(STOCK_NEW)
    (source / 'Kbuild').write_text(
        'obj-m := made.o\nmade-y := random.o guarded.o\nccflags-y := -w\n')
    (source / 'guarded.c').write_text(GUARDED)
    (source / 'random.c').write_text(
        f'{source_of(random_decisions(3, 120))}#include <linux/module.h>\nint guarded(int v);\n'
        'static int start(void) { return decide_all() + !guarded(1); }\nmodule_init(start);\n'
        'MODULE_LICENSE("GPL");\nMODULE_DESCRIPTION("Decisions");\n')
    kerncov('build', '-w', work, '--kdir', STOCK_NEW.dir(), '--mode', 'mcdc', source)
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


def test_table_agrees_with_lcov_summary_beside_exact_arcs():
    assert_table_agrees_with_lcov(in_a_guest())


@pytest.mark.parametrize('folder, names', [
    ('fs/minix', 'bitmap dir file inode itree_v1 itree_v2 namei'.split()),
    ('lib', 'glob kstrtox rbtree string_helpers'.split())], ids=['minix', 'lib'])
@pytest.mark.parametrize('clang', ['22', *in_tier('all', '23')])
def test_each_operator_of_real_code_is_accounted_for(folder, names, clang):
    source, work = scratch() / 'real', work_for(STOCK_NEW)
    shutil.copytree(get_kernel('source', '6.12') / folder, source)
    (source / 'Makefile').write_text(
        f'obj-m := real.o\nreal-y := real-info.o {" ".join(f"{name}.o" for name in names)}\n'
        'ccflags-y := -w -D__DISABLE_EXPORTS\n')
    (source / 'real-info.c').write_text('#include <linux/module.h>\nMODULE_LICENSE("GPL");\n')
    built = kerncov('build', '-w', work, '--kdir', STOCK_NEW.dir(), '--mode', 'mcdc', source, '--',
                    f'LLVM=-{clang}', 'KBUILD_MODPOST_WARN=1').stdout
    # A window in which nothing ran.
    report = as_json(work, write_build_capture(re.search(r'build ID (\w+)', built)[1],
                                               'boot 1\ngeneration 0\nwindow 1\n'))

    copy = shutil.copytree(source, compiled_copy(work, source), dirs_exist_ok=True)
    operators = parsed(copy, [copy / f'.{name}.o.cmd' for name in names], STOCK_NEW.dir())
    assert_accounted_for(report, source, operators)

    # The check can fail.
    next(file for file in report['files'] if file['decisions'])['decisions'].pop()
    assert 'absent' in account(report, source, operators)
