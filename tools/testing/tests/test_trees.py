# SPDX-License-Identifier: GPL-2.0
"""kerncov install-tree, and kernels with the runtime built in."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from fixtures import (BUILT_IN, BUILTIN, MEASURED, build_tree, copy_of, gather_script, installed,
                      kunit_cases, loose_files, runtime_guest, tree_work)
from harness import (KERNELS, get_kernel, kerncov, lcov_capture, members, once, read_lcov,
                     report, run, scratch, unpack)
from manual import in_shell, recipe
from oracle import compiled_lines, disagreements
from tiers import on, tier


def small_tree():
    """The files of a real tree that install-tree looks at."""
    tree = scratch()
    run('cp', '--parents', 'Makefile', 'Kconfig', 'init/main.c', 'kernel/Makefile',
        'arch/Kconfig', 'kernel/gcov/Kconfig', 'scripts/Makefile.lib', 'scripts/mod/modpost.c',
        'arch/x86/kernel/vmlinux.lds.S', 'arch/arm64/kernel/vmlinux.lds.S', tree,
        cwd=get_kernel('source', '6.12'))
    return tree


def contents(tree):
    return {path.relative_to(tree): path.is_file() and (path.stat().st_mode, path.read_bytes())
            for path in tree.rglob('*')}


@tier('test')
def test_install_twice_and_remove():
    tree = small_tree()
    before = contents(tree)
    run(installed(), 'install-tree', tree)
    for path, content in contents(tree).items():
        if path in before and content != before[path]:
            block = rb'(?s)\n(#|/\*) BEGIN kerncov.* END kerncov( \*/)?\n| \|\| KERNCOV #[^\n]*'
            assert re.sub(block, b'', content[1]) == before[path][1]
        assert path in before or path.parts[:2] == ('kernel', 'kerncov')

    times = {path: path.stat().st_mtime_ns for path in tree.rglob('*')}
    kerncov('install-tree', tree)
    assert times == {path: path.stat().st_mtime_ns for path in tree.rglob('*')}
    assert (tree / 'kernel/kerncov/Kbuild').is_file()
    kerncov('install-tree', '--remove', tree)
    assert contents(tree) == before


@tier('test')
@pytest.mark.parametrize('name', [
    'Makefile', 'kernel/Makefile', 'kernel/gcov/Kconfig', 'arch/x86/kernel/vmlinux.lds.S',
    'kernel/kerncov/theirs.c'])
def test_unknown_tree_is_left_alone(name):
    tree = small_tree()
    (tree / name).parent.mkdir(exist_ok=True)
    (tree / name).write_text('\nVERSION = 5\nPATCHLEVEL = 15\n')
    before = contents(tree)
    assert str(tree) in kerncov('install-tree', tree, status=1).stderr
    assert contents(tree) == before


# /proc/cmdline is shown once for each reading of it.
SCRIPT = '''echo >/sys/kernel/debug/gcov/reset
for i in 1 2 3; do read -r line </proc/cmdline; done
cat /sys/module/kernel/parameters/gcov_persist 2>/dev/null || :
'''
GATHER = '''bash "$0" "$1/gathered.tar.gz"
cp -r /sys/kernel/debug/gcov /tmp && tar -cf "$1/copied.tar" -C /tmp gcov'''


def run_script(work, script, *before):
    share = scratch()
    share.chmod(0o777)
    done = run(*before, installed(), 'run', '-w', work, '--share', share, '--cpus', '1',
               '--timeout', '1800', '--append', 'kunit.enable=0 gcov_persist=0', '--', 'sh', '-ec',
               script, gather_script(), share, cwd='/')
    return share, done.stdout


@once
def moved_run(kernel):
    """A run by a user who is not root, in a work folder that has been moved."""
    work = copy_of(tree_work(kernel))
    if os.getuid():
        return work, run_script(work, SCRIPT)[1]
    run('chown', '-R', 'nobody', work)
    return work, run_script(work, SCRIPT, 'setpriv', '--reuid=nobody', '--regid=nogroup',
                            '--clear-groups')[1]


def readings(counts):
    [path] = [path for path in counts if path.endswith('/fs/proc/cmdline.c')]
    assert Path(path).is_file()
    return counts[path].functions['cmdline_proc_show']


@on(*BUILT_IN)
def test_vmlinux_counts_are_exact(kernel):
    assert readings(report(tree_work(kernel), runtime_guest(kernel).out / 'vmlinux.tar')) == 3


def proc_counters(capture):
    """Each counter of fs/proc that is not zero."""
    found = Counter()
    for name, data in members(capture, '.gcda').items():
        words, at = memoryview(data).cast('I'), 3
        while '/fs/proc/' in name and words[at]:
            tag, end = words[at], at + 2 + words[at + 1]
            for low in range(at + 2, end, 2) if tag == 0x01a10000 else ():
                found[name, low] = words[low] | words[low + 1] << 32
            at = end
    return +found


@on(*BUILT_IN)
def test_vmlinux_window_is_the_difference_of_snapshots(kernel):
    out = runtime_guest(kernel).out
    before, window, after, reset_window, after_reset = (
        proc_counters(out / f'{name}.tar') for name in
        ('before-window', 'window', 'after-window', 'reset-window', 'after-reset'))
    assert window == after - before and len(window) > 50
    assert reset_window == after_reset
    assert readings(report(tree_work(kernel), out / 'window.tar')) == 2
    assert readings(report(tree_work(kernel), out / 'reset-window.tar')) == 1


@on(BUILTIN)
def test_build_run_and_report(kernel):
    work, output = moved_run(kernel)
    counts = report(work)
    assert readings(counts) == 3 and output.endswith('N\n')
    measured = {'/'.join(Path(path).parts[-2:]) for path in counts if path.endswith('.c')}
    assert {'kernel/sys.c', 'proc/base.c'} < measured and 'proc/meminfo.c' not in measured
    assert all(name == 'kernel/sys.c' or name.startswith('proc/') for name in measured)


@tier('ci')
@on(BUILTIN)
def test_gather_script_and_copies_still_work(kernel):
    work = copy_of(tree_work(kernel))
    share, _ = run_script(work, SCRIPT + GATHER)
    run('tar', '-xf', 'copied.tar', cwd=share)
    assert readings(report(work, share / 'gathered.tar.gz')) == 3
    # With no work folder, the links lead to the notes.
    assert readings(read_lcov(kerncov('report', '--lcov', '-', 'gcov', cwd=share).stdout)) == 3


@on(BUILTIN)
def test_llvm_cov_differs_only_where_it_doubles(kernel):
    work = moved_run(kernel)[0]
    assert not disagreements(compiled_lines(work), loose_files(work), kernel.dir())


@on(BUILTIN)
def test_plain_lcov_finds_the_same_lines_run(kernel):
    work = moved_run(kernel)[0]
    theirs = read_lcov(lcov_capture(unpack(work / 'capture.tar'), kernel.clang, '--base-directory',
                                    kernel.dir()))

    def ran(files):
        return {(path, number): count > 0 for path, counts in files.items()
                for number, count in counts.lines.items()}

    assert ran(compiled_lines(work)) == ran(theirs)


@on(KERNELS['whole'])
def test_llvm_cov_differs_only_where_it_doubles_in_a_whole_kernel(kernel):
    work = build_tree(kernel)
    kerncov('run', '-w', work, '--append', 'kunit.enable=0', '--', 'true')
    assert header_functions(report(work)) == [True, True]
    ours = compiled_lines(work)
    assert sum(len(counts.lines) for counts in ours.values()) > 300000
    # syscall_64.c includes its table inside a function, and llvm-cov takes that for its own lines.
    left = [line for line in disagreements(ours, loose_files(work), kernel.dir())
            if 'syscall' not in line.path]
    # It also counts each turn of a loop inside a macro, whose call is one statement for us.
    assert [line for line in left if not 0 < (line.ours or 0) < (line.theirs or 0)] == []
    assert len(left) < 50


@on(*BUILT_IN)
def test_runtime_is_ours_and_not_instrumented(kernel):
    tree_work(kernel)
    objects = list((kernel.dir() / 'kernel/kerncov').rglob('*.o'))
    assert objects and '__llvm_gcov' not in run('llvm-nm-19', *objects).stdout
    assert ' kerncov_lock\n' in (kernel.dir() / 'System.map').read_text()


def header_functions(files):
    """Whether the report has a function that nothing uses, and one that measured files use."""
    [counts] = [counts for path, counts in files.items() if path.endswith('/fs/proc/internal.h')]
    return [name in counts.functions for name in ('pde_has_proc_compat_ioctl', 'PDE')]


@on(BUILTIN)
def test_no_function_is_called_unused_if_an_unmeasured_neighbour_includes_its_header(kernel):
    files = report(tree_work(kernel), runtime_guest(kernel).out / 'vmlinux.tar')
    assert header_functions(files) == [False, True]


@on(KERNELS['lto'])
def test_files_that_are_not_measured_keep_lto(kernel):
    build_tree(kernel, *MEASURED)
    assert (kernel.dir() / 'fs/proc/meminfo.o').read_bytes().startswith(b'BC')
    assert (kernel.dir() / 'fs/proc/cmdline.o').read_bytes().startswith(b'\x7fELF')


def make_in(out, *args):
    run('make', '-s', '-j2', '-C', BUILTIN.dir() / 'source', f'O={out}', *args)


@tier('ci')
@on(BUILTIN)
def test_plain_make_keeps_the_choice_of_files(kernel):
    build_tree(kernel, *MEASURED)
    objects = [kernel.dir() / name
               for name in ('fs/proc/cmdline.o', 'fs/proc/meminfo.o', 'init/version.o')]

    def make(*args):
        """Compile the objects again, and return their commands and what make said."""
        for path in objects:
            path.unlink()
        said = run('make', '-C', kernel.dir(), f'LLVM=-{kernel.clang}', *args,
                   *(path.relative_to(kernel.dir()) for path in objects))
        return commands(), said.stdout + said.stderr

    def commands():
        return [path.with_name(f'.{path.name}.cmd').read_text().split('\n')[0] for path in objects]

    def measured():
        return [path for path in objects if '__llvm_gcov_ctr' in run('llvm-nm-19', path).stdout]

    before = commands()
    after, said = make('CONFIG_LLVM_COV_KERNEL_MCDC=y')
    assert 'no longer holds, as now CONFIG_LLVM_COV_KERNEL_MCDC=y' in said and not measured()
    after, said = make()
    assert "Measuring the files that 'kerncov build' chose" in said
    assert after == before and measured() == objects[:1]


@on(KERNELS['whole'], KERNELS['whole-mcdc'])
def test_plain_make_after_build_compiles_nothing_again_and_modpost_is_quiet(kernel):
    build_tree(kernel)
    (kernel.dir() / 'Module.symvers').unlink()
    done = run('make', '-j2', '-C', kernel.dir(), f'LLVM=-{kernel.clang}', 'vmlinux')
    assert not re.findall(r'(?m)^ +CC +(?:fs|kernel|lib|mm)/.*', done.stdout)
    assert 'MODPOST' in done.stdout and 'non-allocatable' not in done.stderr


@tier('all')
@on(BUILTIN)
def test_gcc_keeps_the_kernels_own_runtime(kernel):
    out = scratch()
    shutil.copy(kernel.dir() / '.config', out)
    make_in(out, 'olddefconfig')
    assert 'CONFIG_GCOV_KERNEL=y' in (out / '.config').read_text()
    make_in(out, 'kernel/gcov/')
    assert list(out.glob('kernel/gcov/*.o')) and 'KERNCOV=' not in (out / '.config').read_text()
    assert not list(out.glob('kernel/kerncov/**/*.o'))


@tier('all')
@on(BUILTIN)
def test_kernels_own_runtime_works_too(kernel):
    """This is the kernel's last test: it leaves the folder without our exports."""
    work = build_tree(kernel, *MEASURED, '--', 'CONFIG_KERNCOV=', 'CONFIG_LLVM_COV_KERNEL=')
    assert ' kerncov_lock\n' not in (kernel.dir() / 'System.map').read_text()
    share, _ = run_script(work, SCRIPT + GATHER)
    assert readings(report(work)) == readings(report(work, share / 'gathered.tar.gz')) == 3


@tier('all')
@on(BUILTIN)
def test_kunit_py_runs_the_suites_and_its_memory_gives_coverage(kernel):
    """The manual's recipe, for our suites only, and with its files outside the tree."""
    source, out = (kernel.dir() / 'source').resolve(), scratch()
    script = re.sub(r'(?:/tmp/)?\b(kunit.tar|coverage|(?<=/tmp/)ram)\b', rf'{out}/\1',
                    recipe('kunit', 'rm -f /tmp/ram'))
    done = in_shell(script.replace(' run ', f' run "kerncov*" --build_dir={source.parent}/kunit '),
                    cwd=source)
    assert set(re.findall(r'\[PASSED\] (\w+)', done.stdout)) >= kunit_cases()
    assert (out / 'coverage/index.html').is_file()
    counts = read_lcov(kerncov('report', '--lcov', '-', out / 'kunit.tar').stdout)
    functions = counts[f'{source}/lib/kunit/test.c'].functions
    assert functions['kunit_run_case_catch_errors'] == len(kunit_cases())

    run('tools/testing/kunit/kunit.py', 'config', '--arch=x86_64', '--kunitconfig=kernel/kerncov',
        f'--make_options=LLVM=-{kernel.clang}', f'--build_dir={out}/small', cwd=source)
    assert 'CONFIG_KERNCOV_KUNIT_TEST=y' in (out / 'small/.config').read_text()
    assert 'CONFIG_KERNCOV_EXACT=y' in (out / 'small/.config').read_text()
