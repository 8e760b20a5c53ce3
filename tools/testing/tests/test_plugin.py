# SPDX-License-Identifier: GPL-2.0
"""The plugin's counts, in user space. test_exact_kernel.py has it in a kernel."""

import json
import os
import re
from collections import Counter

import pytest

import arcs
from captures import plugin_flags
from fixtures import line_of
from harness import TOP, lcov_capture, once, read_lcov, run, scratch
from outputs import json_report
from program import FLAGS
from tally import DRIVER, branches_of, write_tallied
from tiers import in_tier, tier

BUILD_PLUGIN = 'sh', TOP / 'scripts/build-plugin.sh'
# Debian has no compiler-rt 15, and any takes the pass's calls.
LINKER = 'clang-22'
each_clang = pytest.mark.parametrize(
    'clang', ['22', *in_tier('ci', '14', '19'), *in_tier('all', '15', '16', '18', '23')])


def file_in(folder, name):
    """What the JSON report has of that unit's own source."""
    notes, data = ((folder / name).with_suffix(kind) for kind in ('.gcno', '.gcda'))
    # This finds each count by adding only, or fails.
    arcs.read_unit(notes.read_bytes(), data.read_bytes())
    [file] = [file for file in json_report(data)['files'] if file['path'].endswith(name)]
    return file


def by_line(file, key):
    return {line['line']: line[key] for line in file['lines'] if key in line}


@once
def tallied(seed):
    folder = scratch()
    run('gcc', '-c', DRIVER, cwd=folder)
    return folder, write_tallied(folder, seed, 5)


@once
def measured(clang, seed, *flags):
    """The folder in which that program has run."""
    (source, tally), folder = tallied(seed), scratch()
    run(f'clang-{clang}', '-w', *flags, *plugin_flags(clang), '-c', source / 'tallied.c',
        cwd=folder)
    run(LINKER, '--coverage', 'tallied.o', source / 'tally-driver.o', cwd=folder)
    run('./a.out', str(tally.runs), cwd=folder)
    return folder


def check_tally(clang, seed, *flags):
    tally = tallied(seed)[1]
    assert 0 in tally.lines.values() and len(tally.stops) > 2
    assert not tally.differences(file_in(measured(clang, seed, *flags), 'tallied.c'))


@each_clang
def test_lines_branches_regions_and_stops_are_those_of_the_tally(clang):
    check_tally(clang, 1, '-O2')


@each_clang
def test_a_raw_profile_beside_the_arcs_changes_none(clang):
    check_tally(clang, 1, '-O2', *FLAGS['mcdc' if int(clang) >= 18 else 'source'])


@tier('ci')
@each_clang
@pytest.mark.parametrize('seed, flags', [
    (2, '-O0 -g'), (3, '-Os -fsanitize=shift -fsanitize-trap=shift'),
    (4, '-O2 -g -mllvm -kerncov-counters=one-cpu'),
    *(pytest.param(seed, '-O2', marks=tier('all')) for seed in range(5, 15))])
def test_other_programs_and_flags_agree_with_their_tally(clang, seed, flags):
    check_tally(clang, seed, *flags.split())


def test_the_tally_finds_what_is_wrong_with_clangs_own_counts():
    (source, tally), folder = tallied(1), scratch()
    run('clang-22', '-w', '--coverage', '-c', source / 'tallied.c', cwd=folder)
    run(LINKER, '--coverage', 'tallied.o', source / 'tally-driver.o', cwd=folder)
    run('./a.out', str(tally.runs), cwd=folder)
    [file] = [file for file in json_report(folder / 'tallied.gcda')['files']
              if file['path'].endswith('tallied.c')]
    assert tally.compare('runs', by_line(file, 'count'), tally.lines)


def assert_same_lines_ran(lines, tally):
    assert {number: lines[number] > 0 for number in tally.lines} == \
        {number: count > 0 for number, count in tally.lines.items()}


@pytest.mark.parametrize('clang', ['22', *in_tier('ci', '14', '19')])
def test_lcov_shows_the_same_lines_as_run_and_has_each_branch_of_a_condition(clang):
    source, tally = tallied(1)
    counts = read_lcov(lcov_capture(measured(clang, 1, '-O2'), clang))[f'{source}/tallied.c']
    assert_same_lines_ran(counts.lines, tally)
    assert not tally.compare('is', dict.fromkeys(counts.lines, 'code'),
                             dict.fromkeys(tally.lines, 'code'))
    for number, branches in tally.branches.items():
        assert 'switch' in tally.text[number - 1] or \
            Counter(count for *_, count in branches) <= Counter(branches_of(counts)[number])


@tier('test')
def test_gcovr_shows_the_same_lines_as_run():
    (source, tally), folder = tallied(1), measured('22', 1, '-O2')
    text = run('gcovr', '--gcov-executable', 'llvm-cov-22 gcov', '--json', '-r', source, folder,
               cwd=scratch()).stdout
    [lines] = [file['lines'] for file in json.loads(text)['files'] if file['file'] == 'tallied.c']
    assert_same_lines_ran({line['line_number']: line['count'] for line in lines}, tally)


def compiled(clang, text, *flags):
    """The folder with case.c and its object."""
    folder = scratch()
    (folder / 'case.c').write_text(text)
    run(f'clang-{clang}', '-O2', *flags, '-c', 'case.c', cwd=folder)
    return folder


def check_stated_counts(clang, text, *flags):
    """Run a program whose lines state their counts, as in /* 3 */."""
    folder = compiled(clang, text, *flags, '-fno-delete-null-pointer-checks', *plugin_flags(clang))
    run(LINKER, '--coverage', 'case.o', cwd=folder)
    run('./a.out', cwd=folder)
    file = file_in(folder, 'case.c')
    stated = {number: int(found[1]) for number, line in enumerate(text.splitlines(), 1)
              if (found := re.search(r'/\* (\d+) \*/', line))}
    assert stated and stated.items() <= by_line(file, 'count').items()
    return folder, file


@each_clang
def test_a_fault_in_a_loop_loses_no_count_and_makes_no_later_line_look_run(clang):
    folder, file = check_stated_counts(clang, '''#include <signal.h>
        #include <stdlib.h>
        int cell, *volatile cells[9] = { &cell, &cell, &cell, &cell, &cell }, sum;
        static void leave(int signal) { exit(0); }
        int main(void) {
            signal(SIGSEGV, leave);
            for (int i = 0; i < 9; i++) {   /* 6 */
                if (i)                      /* 6 */
                    *cells[i] = i;          /* 5 */
                sum++;                      /* 5 */
            }
            return 1;                       /* 0 */
        }''')
    assert by_line(file, 'stops')[line_of(folder / 'case.c', '*cells[i]')] == 1


@each_clang
@pytest.mark.parametrize('end', ['return 1;', 'if (sum) sum = 0;', 'exit(1);'])
def test_a_fault_gives_no_credit_to_the_rest_of_its_straight_run(clang, end):
    folder, file = check_stated_counts(clang, f'''#include <signal.h>
        #include <stdlib.h>
        volatile int *volatile nowhere, sum;
        static void leave(int signal) {{ exit(0); }}
        int main(void) {{
            signal(SIGSEGV, leave);
            sum = 1;            /* 1 */
            sum = *nowhere;     /* 1 */
            sum = 3;            /* 0 */
            {end}               /* 0 */
        }}''')
    assert by_line(file, 'stops') == {4: 1, line_of(folder / 'case.c', '= *nowhere'): 1}


@each_clang
@pytest.mark.parametrize('level', ['-O0', '-O2'])
def test_each_statement_is_counted_on_its_own_line(clang, level):
    file = check_stated_counts(clang, '''int sum;
        static int pick(int v) { return v; }
        static int f(int v) {                   /* 3 */
            int later;
            switch (v) {                        /* 3 */
            case 0x100 ... 0x1ff:
                return 7;                       /* 0 */
            case 1:
                break;                          /* 1 */
            case 2:
                break;                          /* 0 */
            default: {
                int own = v;                    /* 2 */
                sum += own;                     /* 2 */
                goto out;                       /* 2 */
            }
            }
            sum += _Generic(v,                  /* 1 */
                long: pick(1),
                int: pick(v));                  /* 1 */
            if (v && sizeof(v) == 3)            /* 1 */
                sum = 0;
        out:
            return 0;                           /* 3 */
        }
        int main(void) { return f(1) + f(7) + f(9); }''', level)[1]
    assert by_line(file, 'count').keys() == {2, 3, 5, 7, 9, 11, 13, 14, 15, 18, 20, 21, 24, 26}


@each_clang
@pytest.mark.parametrize('level', ['-O0', '-O2'])
def test_nothing_behind_a_constant_is_code_though_clang_compiles_it(clang, level):
    folder, file = check_stated_counts(clang, '''#define OFF 0
        #define WARN_ON(c) ({ int bad = !!(c); if (bad) sum++; __builtin_expect(!!bad, 0); })
        #define guard for (int s __attribute__((cleanup(leave))) = 1; s || 1; ({ goto l; })) \\
            if (0) { l: break; } else
        int sum;
        void leave(int *scope) {}                   /* 1 */
        static int dead(int v) { return v; }
        int f(int v) {                              /* 1 */
            for (int i = 0; i < 2; i++) {           /* 3 */
                int own = sum;                      /* 2 */
                if (own && OFF)                     /* 2 */
                    goto error;
            }
            if (({ sum++; 0; }) || v & OFF)         /* 1 */
                dead(v);
            if (WARN_ON(sizeof(v) > 9))             /* 1 */
                return 2;
            guard                                   /* 1 */
                return 0;                           /* 1 */
            return 3;
        error:
            return 4;
        }
        int main(void) { return f(1) + sum - 1; }   /* 1 */''', level)
    assert 0 not in by_line(file, 'count').values()


@each_clang
def test_a_macro_of_the_users_is_one_statement_with_all_its_regions(clang):
    folder, file = check_stated_counts(clang, '''
        #define SET(v, c) do { if (c) v = 1; else v = 2; } while (0)
        #define DRAIN(n) do { int k = n; while (k--) id(k); } while (0)
        int id(int v) { return v; }                 /* 102 */
        int main(int argc, char **argv) {
            struct { int a, b; } pair = {
                .b = id(1),                         /* 1 */
                .a = id(2),                         /* 1 */
            };
            DRAIN(100);                             /* 1 */
            SET(pair.a, argc);                      /* 1 */
        }''')
    assert sorted(region['count'] for region in file['regions']
                  if region['line'] == line_of(folder / 'case.c', 'SET(pair')) == [0, 1]


def test_a_declaration_straight_after_a_label_is_code():
    check_stated_counts('22', '''int main(int argc, char **argv) {
        switch (argc) {
        case 7:
            int own = argc;                         /* 0 */
        }
    }''', '-w')


@each_clang
def test_the_argument_of_builtin_constant_p_does_not_run(clang):
    check_stated_counts(clang, '''int *nowhere;
        int main(int argc, char **argv) {
            return __builtin_constant_p(*nowhere ? 1 : 2) +     /* 1 */
                   __builtin_constant_p(argc && *nowhere);
        }''')


@each_clang
def test_what_cannot_run_has_no_line_and_no_branch(clang):
    folder, file = check_stated_counts(clang, '''
        void refuse(void) __attribute__((error("too large")));
        int main(int argc, char **argv) {
            int size = 4;                   /* 1 */
            if (size > 8)                   /* 1 */
                refuse();
            if (argc > 1)                   /* 1 */
                __builtin_unreachable();
            return __builtin_constant_p(argc) && argc > 0;  /* 1 */
        }''')
    assert not by_line(file, 'branches')
    assert line_of(folder / 'case.c', '  refuse();') not in by_line(file, 'count')


NOINSTR = '''int cell;
static inline int inner(int a) { return a > 3 && cell ? a : 7; }
static inline __attribute__((always_inline)) int shared(int a) { return inner(a) + 1; }
static inline __attribute__((always_inline)) int private(int a) { return a ? cell : 2; }
__attribute__((no_profile_instrument_function, section(".noinstr.text")))
int entry(int a) { return shared(a) + private(a); }
int main(int argc, char **argv) { return shared(argc) - entry(argc); }
'''


@each_clang
@pytest.mark.parametrize('mode', ['gcov', 'source'])
def test_noinstr_code_touches_no_counter_through_its_helpers(clang, mode):
    def references(folder):
        listing = run('llvm-objdump-19', '-dr', '-j', '.noinstr.text', folder / 'case.o').stdout
        return set(re.findall(r'R_X86_64_\w+\s+([\w.]+)', listing))

    assert references(compiled(clang, NOINSTR, *FLAGS[mode])) > {'cell'}
    folder = compiled(clang, NOINSTR, *FLAGS[mode], *plugin_flags(clang))
    assert references(folder) == {'cell'}

    run(LINKER, '--coverage', 'case.o', cwd=folder)
    run('./a.out', cwd=folder)
    assert by_line(file_in(folder, 'case.c'), 'count') == {2: 1, 3: 1, 7: 1}


def instructions(clang, way, text='void f(void) {}', *flags):
    folder = compiled(clang, text, '-fno-pic', *flags, *plugin_flags(clang), '-mllvm',
                      f'-kerncov-counters={way}')
    listing = run('llvm-objdump-19', '--disassemble-symbols=f', '--no-show-raw-insn',
                  folder / 'case.o').stdout
    return ' '.join(re.findall(r':\s+\t(\w+(?:\s+%gs)?)', listing)) \
        .replace('\t', ' ').replace('lock addq', 'lock incq')


@each_clang
@pytest.mark.parametrize('way, code', [
    ('atomic', 'lock incq'), ('one-cpu', 'incq'), ('per-cpu', 'movq incq %gs'),
    ('per-cpu-later', 'movq lock incq'), ('continuous', 'leaq addq lock incq')])
def test_an_increment_is_one_instruction(clang, way, code):
    assert instructions(clang, way) == f'{code} retq'


@each_clang
@pytest.mark.parametrize('code', ['swapgs', 'wrgsbase %rax', 'mov %ax, %gs'])
def test_a_function_that_changes_gs_does_not_count_through_it(clang, code):
    found = instructions(clang, 'per-cpu', f'void f(void) {{ asm("{code}"); }}')
    assert found.count('lock incq') == 2 and 'incq %gs' not in found


@each_clang
def test_arm64_adds_atomically_to_the_copy_that_the_runtime_names(clang):
    found = instructions(clang, 'per-cpu', 'void f(void) {}', '--target=aarch64-linux-gnu',
                         '-mno-outline-atomics')
    assert re.search(r'\bbl ldxr add stxr cbnz', found)


@pytest.mark.parametrize('clang', ['22', *in_tier('all', '18')])
def test_a_bit_of_clangs_own_mcdc_is_set_atomically(clang):
    assert 'lock orb' in instructions(clang, 'atomic', 'int f(int a, int b) { return a && b; }',
                                      *FLAGS['mcdc'])


@tier('ci')
def test_half_of_the_plugin_is_refused():
    """Since clang 22, one flag loads both."""
    done = run('clang-19', '--coverage', plugin_flags('19')[2], '-c', '-x', 'c', '-', input='',
               cwd=scratch(), status=1)
    assert 'needs -fplugin as well' in done.stderr


def wrapped_clang(script):
    """A clang-22 that runs those lines of shell first."""
    path = scratch() / 'clang'
    path.write_text(f'#!/bin/sh\n{script}\nexec clang-22 "$@"\n')
    path.chmod(0o755)
    return path


def test_the_plugin_is_compiled_only_once():
    refusing = wrapped_clang('case $* in *-shared*) exit 1 ;; esac')
    assert plugin_flags('22')[1] == f'-fplugin={run(*BUILD_PLUGIN, refusing).stdout.strip()}'


@pytest.mark.parametrize('script, cache, cure', [
    ('[ "$1" != -dumpversion ] || exec echo 22.99.0', 'cache', 'llvm-22-dev'),
    ('case $* in *-fplugin*) exit 1 ;; esac', 'cache', "kernel.org's"),
    ('case $* in *c++*) exit 1 ;; esac', 'cache', 'install g++'),
    ('exec gcc "$@"', 'cache', 'use clang 14 to 23'),
    ('', 'a space', 'set XDG_CACHE_HOME'),
], ids=['other-headers', 'no-plugins', 'no-c++', 'gcc', 'odd-cache'])
def test_a_toolchain_that_cannot_have_the_plugin_is_told_the_cure(script, cache, cure):
    done = run(*BUILD_PLUGIN, wrapped_clang(script), status=1,
               env={**os.environ, 'XDG_CACHE_HOME': str(scratch() / cache), 'CXX': 'false'})
    assert not done.stdout and cure in done.stderr and done.stderr.count('\n') == 1
