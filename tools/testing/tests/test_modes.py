# SPDX-License-Identifier: GPL-2.0
"""kerncov build --mode, and reports from raw profiles."""

import os
import re
import shutil
import struct

import pytest

from fixtures import (STOCK, STOCK_NEW, copy_of, exercise_writeboost, line_of, raw_work, sample,
                      work_for, writeboost)
from harness import AWKWARD, kerncov, once, read_lcov, report, run, scratch
from outputs import html_data, html_source, html_text
from program import profile_text
from tiers import in_tier, on, tier

HEAD = '#include <linux/module.h>\nMODULE_LICENSE("GPL");\nMODULE_DESCRIPTION("made");\n'
CONDITIONS = ' && '.join(f'(v[{n}] || v[{n + 1}] || v[{n + 2}])' for n in range(0, 45, 3))


def many_functions(count):
    """A module that calls all but the last of its functions. Inlined, they take clang minutes."""
    functions = ''.join(f'int f{n}(int x);\n'
                        f'noinline int f{n}(int x) {{ return x > {n} && x < 5000; }}\n'
                        for n in range(count))
    calls = ''.join(f'f{n}(7);\n' for n in range(count - 1))
    return (f'{HEAD}{functions}static int start(void)\n{{\n{calls}return 0;\n}}\n'
            'module_init(start);\n')


@once
def made(kernel):
    """Three made-up modules, in a folder with an awkward name, after one run."""
    source, work = scratch() / AWKWARD, work_for(kernel)
    source.mkdir()
    files = {
        'Makefile': 'obj-m := ten.o thousand.o several.o\nseveral-y := a.o b.o c.o d.o\n'
                    'LLVM_COV_PROFILE_c.o := n\nccflags-y := -Werror\n',
        'ten.c': many_functions(10),
        'thousand.c': re.sub(r'f(\d)', r'g\1', many_functions(1000)),
        'both.h': 'static inline int twice(int x) { return 2 * x; }\n'
                  'int idle(void); int huge(void); int c(void); int d(void);\n',
        'a.c': f'{HEAD}#include "both.h"\nstatic int __maybe_unused dead(void) {{ return 1; }}\n'
               'static int start(void) { return twice(0) + huge(); }\nmodule_init(start);\n',
        'b.c': '#include "both.h"\nstatic volatile int v[45];\nint idle(void) { return 1; }\n'
               f'int huge(void)\n{{\ntwice(1);\nreturn {CONDITIONS};\n}}\n',
        'c.c': '#include "both.h"\nint c(void) { return 1; }\n',
        'd.c': '#include "both.h"\nint d(void) { return 1; }\n',
    }
    for name, text in files.items():
        (source / name).write_text(text)
    kerncov('build', '-w', work, '--kdir', kernel.dir(), '--mode', 'mcdc', '--skip', 'd.c', source,
            '--', 'CC=clang-19' if kernel == STOCK else 'LLVM=-22')
    kerncov('run', '-w', work, '--', 'true')
    return source, work


def functions_of(work, name):
    return {function.split(':')[-1]: count for path, counts in report(work).items()
            if path.endswith(f'/{name}') for function, count in counts.functions.items()}


def sections(module):
    return re.findall(r'^ +\d+ (\S+) +(\w+)', run('llvm-objdump-19', '-h', module).stdout, re.M)


@tier('ci')
@on(STOCK, STOCK_NEW)
def test_sections_do_not_grow_with_functions(kernel):
    work = made(kernel)[1]
    assert len(sections(work / 'modules/ten.ko')) == len(sections(work / 'modules/thousand.ko'))
    assert functions_of(work, 'thousand.c') == \
        {'start': 1, **{f'g{n}': int(n < 999) for n in range(1000)}}


@tier('ci')
@on(STOCK, STOCK_NEW)
def test_function_that_is_never_called_counts_zero(kernel):
    work = made(kernel)[1]
    assert functions_of(work, 'ten.c') == {'start': 1, **{f'f{n}': int(n < 9) for n in range(10)}}
    assert functions_of(work, 'b.c') == {'idle': 0, 'huge': 1}
    assert [counts.lines for path, counts in report(work).items() if 'both.h' in path] == [{1: 2}]


@tier('ci')
@on(STOCK, STOCK_NEW)
def test_what_was_not_measured_is_listed(kernel):
    (source, work), html = made(kernel), scratch()
    assert int(dict(sections(work / 'modules/several.ko')).get('__llvm_prf_bits', '0'), 16) <= 8
    table = kerncov('report', '-w', work, '--html', html, cwd=html).stdout
    page = '\n'.join(html_data(html)['not_measured'])
    for text in table, page:
        assert re.search(rf'b.c:{line_of(source / "b.c", "v[44]")}:8: .*conditions \(45\)', text)
        assert '/c.c: left out by' in text and '/d.c: left out by' in text
    assert html_source(html, 'ten.c')['decisions'] and not list(html.rglob('pwned'))


@tier('ci')
@on(STOCK)
def test_table_agrees_with_llvm_cov(kernel):
    work, profdata = made(kernel)[1], scratch() / 'profdata'
    table = kerncov('report', '-w', work, '--profdata', profdata).stdout
    theirs = run('llvm-cov-19', 'report', '-show-mcdc-summary', f'-instr-profile={profdata}',
                 work / 'modules/ten.ko').stdout
    cells = re.findall(r'(\d+) +(\d+) +[\d.]+%', re.search(r'^\S*ten.c .*', theirs, re.M)[0])
    _, functions, lines, branches, mcdc = [(int(a) - int(b), int(a)) for a, b in cells]
    ours = re.findall(r'(\d+)/(\d+)', re.search(r'^ten.c .*', table, re.M)[0])
    # llvm-cov takes the closing brace of start() for code.
    lines = lines[0] - 1, lines[1] - 1
    # Each function has a region, and each but start() one more after its &&, which 7 reached.
    assert [(int(a), int(b)) for a, b in ours] == [lines, functions, branches, (10 + 7, 21), mcdc]


@tier('ci')
@on(STOCK)
def test_moved_work_folder_reports_and_wrong_tools_are_named(kernel):
    (source, work), folder, html = made(kernel), scratch(), scratch()
    moved = copy_of(work).rename(scratch() / 'a, b')
    done = kerncov('report', '-w', moved, '--lcov', '-', '--html', html, '--map', f'{source}=/new')
    assert '/new/ten.c' in read_lcov(done.stdout)
    assert 'x < 5000' in html_text(html, 'ten.c')

    for name in 'llvm-cov', 'llvm-profdata':
        (folder / name).symlink_to(shutil.which(f'{name}-22'))
    export = 'report', '-w', work, '--profdata', folder / 'profdata'
    kerncov(*export, env={**os.environ, 'PATH': f'{folder}:{os.environ["PATH"]}'})
    done = kerncov(*export, env={**os.environ, 'PATH': str(folder)}, status=1)
    assert 'is version 22' in done.stderr and 'needs version 19' in done.stderr


@tier('ci')
def test_refusals_name_the_cause():
    def refused(*args, status=1):
        return kerncov('build', '-w', scratch() / 'work', '--kdir', kdir, sample()[0], *args,
                       status=status).stderr

    kdir, future = STOCK.dir(), scratch() / 'clang'
    assert 'clang 22 can' in refused('--mode', 'mcdc', '--continuous', '--', 'CC=clang-19')
    assert 'needs exact counts' in refused('--continuous', '--inexact')
    assert 'not an indexed' in refused('--profile-use', sample()[1] / 'capture.tar')
    assert 'unknown mode' in refused('--mode', 'mc/dc', status=2)

    # A compiler of a known release that writes a version of its own.
    future.write_text('#!/bin/sh\nclang-22 "$@" | sed "/raw_version =/s/i64 [0-9]*/i64 99/"\n')
    future.chmod(0o755)
    assert f'{future} writes raw profiles of version 99' in \
        refused('--mode', 'source', '--', f'CC={future}')

    kdir = scratch()
    run('cp', '-a', f'{STOCK.dir()}/.', kdir)
    (kdir / '.config').write_text(re.sub('CONFIG_(RETHUNK|SLS|ZERO_CALL_USED_REGS)=y', '',
                                         (kdir / '.config').read_text()))
    assert 'clang 18 or later' in refused('--mode', 'mcdc', '--inexact', '--', 'CC=clang-14')
    assert 'does not have its build' in kerncov('report', '-w', raw_work(STOCK), made(STOCK)[1],
                                                status=1).stderr


@tier('ci')
def test_mcdc_keeps_werror_but_not_for_a_skipped_decision():
    source, work = scratch(), work_for(STOCK)
    (source / 'Makefile').write_text('obj-m := a.o\nccflags-y := -Werror\n')

    def build(declaration, status):
        (source / 'a.c').write_text(f'{HEAD}int f(int *v);\n'
                                    f'int f(int *v) {{ {declaration} return {CONDITIONS}; }}\n')
        return kerncov('build', '-w', work, '--kdir', STOCK.dir(), '--mode', 'mcdc', source, '--',
                       'CC=clang-22', status=status).stderr

    assert re.search(r'warning: unsupported MC/DC.*\[-Wpgo-coverage]', build('', 0))
    assert 'error: excess elements' in build('int one[1] = { 1, 2 };', 1)


def test_profile_with_the_counters_of_a_gpu_is_refused():
    def merged(uniform, status):
        # The header of version 11 has 19 words, and the tenth is the number of those counters.
        words = [0xff6c70726f667281, 11, *[0] * 7, uniform, *[0] * 8, 2, *[7] * uniform]
        (folder / 'a.profraw').write_bytes(struct.pack(f'<{len(words)}Q', *words))
        return kerncov('merge', '-o', 'sum.profraw', 'a.profraw', cwd=folder, status=status).stderr

    folder = scratch()
    merged(0, 0)
    assert 'counters of a GPU' in merged(1, 1)
    assert len((folder / 'sum.profraw').read_bytes()) == 19 * 8


def test_vtables_of_a_cpp_program_are_kept():
    folder = scratch()
    (folder / 'a.cpp').write_text('''
        struct Shape { virtual int sides() = 0; };
        struct Triangle : Shape { int sides() override { return 3; } } triangle;
        struct Square : Shape { int sides() override { return 4; } } square;
        Shape *volatile shapes[] = { &triangle, &square, &square };
        extern "C" void __cxa_pure_virtual() {}
        int main() { for (int i = 0; i < 30; i++) shapes[i % 3]->sides(); }''')
    run('clang-19', '-fprofile-generate', '-mllvm', '-enable-vtable-value-profiling', '-fno-rtti',
        '-fno-exceptions', '-Wl,--build-id', 'a.cpp', cwd=folder)
    for name in 'a', 'b':
        run('./a.out', cwd=folder, env={'LLVM_PROFILE_FILE': f'{name}.profraw'})
    kerncov('merge', '-o', 'sum.profraw', 'a.profraw', 'b.profraw', cwd=folder)
    keep = '--keep-vtable-symbols'
    assert profile_text('19', keep, folder / 'sum.profraw') == \
        profile_text('19', keep, folder / 'a.profraw', folder / 'b.profraw')
    shown = run('llvm-profdata-19', 'show', '--all-functions', '--ic-targets', '--show-vtables',
                folder / 'sum.profraw').stdout
    assert re.search(r'_ZTV6Square, +40 ', shown) and re.search(r'_ZTV8Triangle, +20 ', shown)


@tier('ci')
def test_real_driver_gives_mcdc():
    work = work_for(STOCK)
    kerncov('build', '-w', work, '--kdir', STOCK.dir(), '--mode', 'mcdc', writeboost())
    exercise_writeboost(work)
    assert functions_of(work, 'dm-writeboost-target.c')['process_write'] == 256
    assert 'MC/DC' in kerncov('report', '-w', work, '--html', work / 'html').stdout
    decisions = html_source(work / 'html', 'dm-writeboost-target.c')['decisions']
    # Its test for a failed I/O ran, and was never true.
    [failed] = [each for each in decisions if each['conditions'][0]['text'] == 'err']
    assert {vector['outcome'] for vector in failed['vectors'] if vector['count']} == {False}
    assert not any(each['shown'] for each in failed['conditions'])


@tier('ci')
@pytest.mark.parametrize('clang', ['22', *in_tier('all', '23')])
def test_real_driver_is_rebuilt_with_its_profile(clang):
    work, profdata = work_for(STOCK), scratch() / 'a "b".profdata'
    build = ['build', '-w', work, '--kdir', STOCK.dir(), writeboost()]
    kerncov(*build, '--mode', 'pgo', '--', f'CC=clang-{clang}')
    exercise_writeboost(work)
    assert '--profdata saves it' in kerncov('report', '-w', work, status=1).stderr
    kerncov('report', '-w', work, '--profdata', profdata)

    # LLVM warns of a mismatch by default, and of a function with no profile only if asked.
    done = kerncov(*build, '--profile-use', profdata, '--', f'CC=clang-{clang}',
                   'KCFLAGS=-mllvm -pgo-warn-missing-function -Wbackend-plugin')
    assert not re.search('warning: .*(profile|mismatch)', done.stderr), done.stderr
    module = (work / 'modules/dm-writeboost.ko').read_bytes()
    assert b'__llvm_prf_cnts' not in module and b'kerncov_desc' not in module
    assert 'has been rebuilt' in kerncov('report', '-w', work, '--profdata', profdata).stderr
    assert b'.llvm.call-graph-profile' in next(work.rglob('dm-writeboost-target.o')).read_bytes()
    exercise_writeboost(work)
