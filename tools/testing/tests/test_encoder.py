# SPDX-License-Identifier: GPL-2.0
"""Our .gcda files and raw profiles against compiler-rt's."""

import re
from pathlib import Path

import pytest

from fixtures import DEBUG, STOCK, STOCK_NEW, work_for
from harness import HERE, TOP, kerncov, members, once, read_lcov, report, run, scratch
from program import FLAGS, SEED, compile_program, profile_text, write_program
from tiers import in_tier, tier


@pytest.mark.parametrize('clang', ['14', '19', '22', *in_tier('all', '23')])
def test_random_tables_encode_as_in_compiler_rt(clang):
    folder = scratch()
    run(f'clang-{clang}', '-O1', '-I', TOP / 'include', '-c', HERE / 'encoder.c',
        TOP / 'kernel/gcov/gcda.c', '-fsanitize=address', cwd=folder)
    run(f'clang-{clang}', '--coverage', '-fsanitize=address', 'encoder.o', 'gcda.o', cwd=folder)
    run('./a.out', str(SEED + int(clang)), '300', cwd=folder)
    for unit in range(300):
        assert (folder / f'{unit}.ours').read_bytes() == (folder / f'{unit}.gcda').read_bytes()


@once
def module_run(clang):
    """One boot with the program as a module in each mode."""
    # Stock kernels have mitigations that clang 14 cannot generate.
    kernel = {'14': DEBUG, '18': STOCK, '19': STOCK, '22': STOCK_NEW, '23': STOCK}[clang]
    work, sources = work_for(kernel), {mode: scratch() for mode in modes_of(clang)}
    for mode, source in sources.items():
        names = write_program(source)
        (source / 'module.c').write_text(
            '#include <linux/module.h>\n#include "program.h"\n'
            'static int start(void) { return program(1, 0); }\nmodule_init(start);\n'
            'MODULE_LICENSE("GPL");\nMODULE_DESCRIPTION("random");\n')
        (source / 'Makefile').write_text(
            f'obj-m := made_{mode}.o\nGCOV_PROFILE_module.o := n\n'
            f'made_{mode}-y := module.o {" ".join(f"{name}.o" for name in names)}\n')
        kerncov('build', '-w', work, '--kdir', kernel.dir(), '--mode', mode, '--inexact', source,
                '--', f'CC=clang-{clang}')
    kerncov('run', '-w', work, '--', 'true')
    return kernel, work, sources


def modes_of(clang):
    return ['gcov', 'source', 'pgo'] + ['mcdc'] * (clang != '14')


@once
def user_run(clang, mode):
    """The same under compiler-rt, with those of the kernel's flags that change the graph."""
    kernel, _, sources = module_run(clang)
    user = compile_program(sources[mode], clang, *FLAGS[mode], '-fno-strict-overflow',
                           '-O2' if kernel.config == 'stock' else '-Os')
    run('./program', '1', '0', cwd=user, env={'LLVM_PROFILE_FILE': 'default.profraw'})
    return user


@tier('ci')
@pytest.mark.parametrize('clang', ['22', *in_tier('all', '14', '18', '19', '23')])
def test_module_and_user_space_give_the_same_bytes(clang):
    def unstamped(data):
        return data[:8] + data[12:]

    theirs = {path.name: unstamped(path.read_bytes())
              for path in user_run(clang, 'gcov').glob('*.gcda')}
    ours = members(module_run(clang)[1] / 'capture.tar', '.gcda')
    assert {name.split('/')[-1]: unstamped(data) for name, data in ours.items()} == theirs != {}


@tier('ci')
@pytest.mark.parametrize('variant', [
    '19 source', '19 pgo', '19 mcdc', '22 source', '22 pgo', '22 mcdc',
    *in_tier('all', '14 source', '14 pgo', '18 source', '18 pgo', '18 mcdc',
             '23 source', '23 pgo', '23 mcdc')])
def test_module_and_user_space_give_the_same_profile(variant):
    clang, mode = variant.split()
    ours, theirs = scratch() / 'profraw', user_run(clang, mode) / 'default.profraw'
    [data] = members(module_run(clang)[1] / 'capture.tar', f'made_{mode}.profraw').values()
    ours.write_bytes(data)

    def shown(path):
        return run(f'llvm-profdata-{clang}', 'show', '--all-functions', '--counts', '--ic-targets',
                   '--memop-sizes', path).stdout

    assert shown(ours) == shown(theirs)
    assert profile_text(clang, ours) == profile_text(clang, theirs)
    assert len(re.findall(r'\[ *0, +(\S*f\d|\d+), +\d+ \]', shown(ours))) >= 10 * (mode == 'pgo')
    assert ('Bitmap Byte' in ''.join(map(str, profile_text(clang, ours)))) == (mode == 'mcdc')


@tier('ci')
@pytest.mark.parametrize('variant', ['19 mcdc', '22 mcdc',
                                     *in_tier('all', '14 source', '18 mcdc', '23 mcdc')])
def test_module_and_user_space_give_the_same_report(variant):
    clang, mode = variant.split()
    (_, work, sources), user = module_run(clang), user_run(clang, mode)
    run(f'llvm-profdata-{clang}', 'merge', '-o', 'profdata', 'default.profraw', cwd=user)
    theirs = read_lcov(run(f'llvm-cov-{clang}', 'export', '--format=lcov', 'program',
                           '--instr-profile=profdata', cwd=user).stdout)
    path = scratch() / 'one.profraw'
    [data] = members(work / 'capture.tar', f'made_{mode}.profraw').values()
    path.write_bytes(data)
    ours = report(work, path)
    for name, counts in theirs.items():
        # llvm-cov can give a label the count of the case above it. Its own first line is right.
        for number, text in enumerate(Path(name).read_text().splitlines(), 1):
            if text.startswith('case ') and ours[name].lines[number] != counts.lines[number]:
                counts.lines[number] = counts.lines[number + 1]
        assert ours[name].lines == counts.lines, name
        assert [*ours[name].branches.values()] == [*counts.branches.values()], name
    assert len(theirs[f'{sources[mode]}/unit0.c'].branches) > 50
