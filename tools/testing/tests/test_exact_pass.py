# SPDX-License-Identifier: GPL-2.0
"""The pass that makes counts exact, in user space. test_exact_kernel.py has it in a kernel."""

import json
import os
import re

import pytest

import arcs
from fixtures import line_of
from harness import TOP, lcov_capture, once, read_lcov, run, scratch
from program import FLAGS
from tally import DRIVER, branches_of, write_tallied
from tiers import in_tier, tier

BUILD_PLUGIN = 'sh', TOP / 'scripts/build-plugin.sh', TOP / 'scripts/exact'
# Debian has no compiler-rt 15, and any takes the pass's calls.
LINKER = 'clang-22'
each_clang = pytest.mark.parametrize(
    'clang', ['22', *in_tier('ci', '14', '19'), *in_tier('all', '15', '16', '18', '23')])


@once
def exact_flags(clang):
    return ['--coverage', f'-fpass-plugin={run(*BUILD_PLUGIN, f"clang-{clang}").stdout.strip()}']


def counts_in(folder, name):
    notes, data = ((folder / name).with_suffix(kind).read_bytes() for kind in ('.gcno', '.gcda'))
    return arcs.source_of(arcs.read_unit(notes, data), name)


@once
def tallied(seed):
    folder = scratch()
    run('gcc', '-c', DRIVER, cwd=folder)
    return folder, write_tallied(folder, seed, 5)


@once
def measured(clang, seed, *flags):
    """The folder in which that program has run."""
    (source, tally), folder = tallied(seed), scratch()
    run(f'clang-{clang}', '-w', *flags, *exact_flags(clang), '-c', source / 'tallied.c', cwd=folder)
    run(LINKER, '--coverage', 'tallied.o', source / 'tally-driver.o', cwd=folder)
    run('./a.out', str(tally.runs), cwd=folder)
    return folder


def check_tally(clang, seed, *flags):
    tally, counts = tallied(seed)[1], counts_in(measured(clang, seed, *flags), 'tallied.c')
    assert 0 in tally.lines.values() and len(tally.stops) > 2
    assert not tally.differences(counts.lines, counts.branches)
    assert counts.stops == tally.stops


@each_clang
def test_lines_branches_and_stops_are_those_of_the_tally(clang):
    check_tally(clang, 1, '-O2')


@each_clang
def test_a_raw_profile_beside_the_arcs_changes_none(clang):
    check_tally(clang, 1, '-O2', *FLAGS['mcdc' if int(clang) >= 18 else 'source'])


@tier('ci')
@each_clang
@pytest.mark.parametrize('seed, flags', [
    (2, '-O0 -g'), (3, '-Os -fsanitize=shift -fsanitize-trap=shift'),
    (4, '-O2 -g -mllvm -gcov-atomic-counter'),
    *(pytest.param(seed, '-O2', marks=tier('all')) for seed in range(5, 15))])
def test_other_programs_and_flags_agree_with_their_tally(clang, seed, flags):
    check_tally(clang, seed, *flags.split())


def test_the_tally_finds_what_is_wrong_with_clangs_own_counts():
    (source, tally), folder = tallied(1), scratch()
    run('clang-22', '-w', '--coverage', '-c', source / 'tallied.c', cwd=folder)
    run(LINKER, '--coverage', 'tallied.o', source / 'tally-driver.o', cwd=folder)
    run('./a.out', str(tally.runs), cwd=folder)
    branches = branches_of(read_lcov(lcov_capture(folder, '22'))[f'{source}/tallied.c'])
    assert tally.differences(tally.lines, branches)


def assert_same_lines_ran(lines, tally):
    assert {number: lines[number] > 0 for number in tally.lines} == \
        {number: count > 0 for number, count in tally.lines.items()}


@pytest.mark.parametrize('clang', ['22', *in_tier('ci', '14', '19')])
def test_lcov_shows_the_same_lines_as_run_and_the_same_branches(clang):
    source, tally = tallied(1)
    counts = read_lcov(lcov_capture(measured(clang, 1, '-O2'), clang))[f'{source}/tallied.c']
    assert_same_lines_ran(counts.lines, tally)
    assert not tally.differences(tally.lines, branches_of(counts))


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


def check_stated_counts(clang, text):
    """Run a program whose lines state their counts, as in /* 3 */."""
    folder = compiled(clang, text, '-fno-delete-null-pointer-checks', *exact_flags(clang))
    run(LINKER, '--coverage', 'case.o', cwd=folder)
    run('./a.out', cwd=folder)
    counts = counts_in(folder, 'case.c')
    stated = {number: int(found[1]) for number, line in enumerate(text.splitlines(), 1)
              if (found := re.search(r'/\* (\d+) \*/', line))}
    assert stated and {number: counts.lines.get(number) for number in stated} == stated
    return folder, counts


@each_clang
def test_a_fault_in_a_loop_loses_no_count_and_makes_no_later_line_look_run(clang):
    folder, counts = check_stated_counts(clang, '''#include <signal.h>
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
    assert counts.stops[line_of(folder / 'case.c', '*cells[i]')] == 1


@each_clang
def test_the_argument_of_builtin_constant_p_does_not_run(clang):
    check_stated_counts(clang, '''int *nowhere;
        int main(int argc, char **argv) {
            return __builtin_constant_p(*nowhere ? 1 : 2) +     /* 1 */
                   __builtin_constant_p(argc && *nowhere);
        }''')


@each_clang
def test_what_cannot_run_has_no_line_and_no_branch(clang):
    folder, counts = check_stated_counts(clang, '''
        void refuse(void) __attribute__((error("too large")));
        int main(int argc, char **argv) {
            int size = 4;                   /* 1 */
            if (size > 8)                   /* 1 */
                refuse();
            if (argc > 1)                   /* 1 */
                __builtin_unreachable();
            return __builtin_constant_p(argc) && argc > 0;  /* 1 */
        }''')
    assert not counts.branches and line_of(folder / 'case.c', '  refuse();') not in counts.lines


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
    folder = compiled(clang, NOINSTR, *FLAGS[mode], *exact_flags(clang))
    assert references(folder) == {'cell'}

    run(LINKER, '--coverage', 'case.o', cwd=folder)
    run('./a.out', cwd=folder)
    assert counts_in(folder, 'case.c').lines == {2: 1, 3: 1, 7: 1}


@each_clang
@pytest.mark.parametrize('flags, prefix', [([], ''), (['-mllvm', '-gcov-atomic-counter'], 'lock ')],
                         ids=['plain', 'atomic'])
def test_an_increment_is_one_instruction(clang, flags, prefix):
    folder = compiled(clang, 'void f(void) {}', *flags, *exact_flags(clang))
    listing = run('llvm-objdump-19', '--disassemble-symbols=f', '--no-show-raw-insn',
                  folder / 'case.o').stdout
    assert re.fullmatch(f'{prefix}(inc|add)q retq', ' '.join(re.findall(r':\s+\t(\w+)', listing)))


def wrapped_clang(script):
    """A clang-22 that runs those lines of shell first."""
    path = scratch() / 'clang'
    path.write_text(f'#!/bin/sh\n{script}\nexec clang-22 "$@"\n')
    path.chmod(0o755)
    return path


def test_the_pass_is_compiled_only_once():
    refusing = wrapped_clang('case $* in *-shared*) exit 1 ;; esac')
    assert exact_flags('22')[1] == f'-fpass-plugin={run(*BUILD_PLUGIN, refusing).stdout.strip()}'


@pytest.mark.parametrize('script, cache, cure', [
    ('[ "$1" != -print-resource-dir ] || exec echo /none', 'cache', 'llvm-22-dev'),
    ('case $* in *-shared*) exit 1 ;; esac', 'cache', 'install g++'),
    ('exec gcc "$@"', 'cache', 'use clang 14 to 23'),
    ('', 'a space', 'set XDG_CACHE_HOME'),
], ids=['no-headers', 'no-c++', 'gcc', 'odd-cache'])
def test_a_toolchain_that_cannot_have_the_pass_is_told_the_cure(script, cache, cure):
    done = run(*BUILD_PLUGIN, wrapped_clang(script), status=1,
               env={**os.environ, 'XDG_CACHE_HOME': str(scratch() / cache), 'CXX': 'false'})
    assert not done.stdout and cure in done.stderr and done.stderr.count('\n') == 1
