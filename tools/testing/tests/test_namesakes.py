# SPDX-License-Identifier: GPL-2.0
"""Functions of one binary that LLVM knows by the same name each have their own counts."""

import pytest

from fixtures import STOCK, STOCK_NEW, files_in, work_for
from harness import kerncov, once, read_lcov, run, scratch
from mapped import mapped_program
from outputs import json_report
from tiers import in_tier, on, tier


def core(name, body):
    return (f'static int probe(int v) {{ {body} }}\n'
            f'int {name}(int v);\nint {name}(int v) {{ return probe(v); }}\n')


# a and b differ in nothing that LLVM looks at, and neither do the two of hook().
FILES = {
    'a/core.c': core('a', 'return v;'),
    'b/core.c': core('b', 'return v;'),
    'c/core.c': core('c', 'if (v > 0 && v < 9) return 1; return 0;'),
    'default.c': '__attribute__((weak)) int hook(void) { return 0; }\n',
    'override.c': 'int hook(void) { return 1; }\n',
}
CALLS = '''int a(int), b(int), c(int), hook(void);
static int calls(int rounds)
{
    while (rounds--)
        a(0), b(0), b(0), c(0), c(1), c(2), hook(), hook(), hook(), hook();
    return 0;
}
'''
MAIN = CALLS + 'int main(int argc, char **argv) { return calls(argc); }\n'
# In one round, the regions of each file's first line.
REGIONS = {'a/core.c': [1], 'b/core.c': [2], 'c/core.c': [3, 3, 3, 2, 2, 1],
           'default.c': [0], 'override.c': [4]}


def first_regions(report):
    return {name: [region['count'] for region in file['regions'] if region['line'] == 1]
            for file in report['files'] for name in FILES if file['path'].endswith(f'/{name}')}


@once
def program_of(clang):
    return mapped_program({**FILES, 'main.c': MAIN}, clang, 'source')


@pytest.mark.parametrize('clang', ['14', '19', '22', *in_tier('all', '18', '23')])
def test_each_has_its_own_regions(clang):
    program = program_of(clang)
    report = json_report('-w', program.work, program.profile())
    assert first_regions(report) == REGIONS and not report['left_out']


def test_each_has_its_own_lines_in_each_test():
    program = program_of('19')
    text = kerncov('report', '-w', program.work, '--lcov', '-', program.capture('once'),
                   program.capture('twice'), program.capture('twice')).stdout
    found = {(record.split('TN:')[-1].split()[0], path): counts.lines[1]
             for record in text.split('end_of_record')[:-1]
             for path, counts in read_lcov(record).items() if counts.lines[1]}
    assert found == {(test, f'{program.source}/{name}'): rounds * regions[0]
                     for test, rounds in [('once', 1), ('twice', 2)]
                     for name, regions in REGIONS.items() if regions[0]}


def test_counts_that_cannot_be_told_apart_are_named():
    """clang 14 counts a system header's function, and gives it no mapping."""
    files = {**FILES, 'main.c': MAIN, 'd/core.c': '# 1 "system.h" 3\n' + core('d', 'return v;')}
    program = mapped_program(files, '14', 'source')
    assert 'may have the counts of others of the same name' in \
        kerncov('report', '-w', program.work, program.profile()).stderr


@pytest.mark.parametrize('section, size', [('__llvm_covfun', 20), ('__llvm_covfun', 30),
                                           ('__llvm_prf_names', 1), ('__llvm_prf_names', 5)])
def test_mapping_that_is_cut_short_is_an_error(section, size):
    program, part = mapped_program({**FILES, 'main.c': MAIN}, '19', 'source'), scratch() / 'part'
    raw = program.profile()
    run('llvm-objcopy-19', f'--dump-section={section}={part}', program.binary)
    part.write_bytes(part.read_bytes()[:size])
    run('llvm-objcopy-19', f'--update-section={section}={part}', program.binary)
    assert f'the coverage mapping of {program.binary} has' in \
        kerncov('report', '-w', program.work, raw, status=1).stderr


@tier('ci')
@on(STOCK, STOCK_NEW)
def test_each_has_its_own_regions_in_a_module(kernel):
    work = work_for(kernel)
    source = files_in(scratch(), {
        **FILES,
        'main.c': f'#include <linux/module.h>\n{CALLS}static int start(void) {{ return calls(1); }}'
                  '\nmodule_init(start);\nMODULE_LICENSE("GPL");\n',
        'Makefile': f'obj-m := alike.o\nalike-y := main.o {" ".join(FILES).replace(".c", ".o")}\n'})
    kerncov('build', '-w', work, '--kdir', kernel.dir(), '--mode', 'mcdc', source,
            '--', 'CC=clang-19' if kernel == STOCK else 'LLVM=-22')
    kerncov('run', '-w', work, '--', 'true')
    report = json_report('-w', work)
    # The plugin gives a first condition no region of its own.
    assert first_regions(report) == {**REGIONS, 'c/core.c': [3, 2, 2, 1]} and not report['left_out']
