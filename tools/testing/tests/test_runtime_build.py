# SPDX-License-Identifier: GPL-2.0
"""How the runtime is built: its symbols, its options, and the machines that it is offered for."""

import re
import shutil
import struct
from pathlib import Path

import pytest

from fixtures import (BUILTIN, MODULES, STOCK, TESTED, compiler, copy_of, module_work, raw_files,
                      raw_work, runtime_folder, tree_work)
from harness import (TOP, bare_qemu, boot, entry_counts, first_count, kerncov, members, once, run,
                     scratch)
from tiers import on, tier

EXPORTS = {'llvm_gcov_init', 'llvm_gcda_start_file', 'llvm_gcda_emit_function',
           'llvm_gcda_emit_arcs', 'llvm_gcda_summary_info', 'llvm_gcda_end_file',
           '__llvm_profile_instrument_target', '__llvm_profile_instrument_memop',
           'kerncov_desc_v2', 'kerncov_gcda_pieces'}
# A tree has these only if it is configured for faults.
FAULT_EXPORTS = {'kerncov_faults_on', 'kerncov_fault_due', 'kerncov_fault_allocated',
                 'kerncov_fault_frees_later'}
KERNEL_PARAM_FL_HWPARAM = 2


def runtime_objects(kernel):
    """The folder in which the runtime was compiled."""
    if kernel.runtime == 'loadable':
        return runtime_folder(module_work(kernel))
    tree_work(kernel)
    return kernel.dir() / 'kernel/kerncov'


def symbols(option, *objects):
    """With LTO the objects are bitcode, which only the same or a later LLVM reads."""
    return set(run('llvm-nm-22', '--extern-only', '--format=just-symbols', option,
                   *objects).stdout.split()) - {f'{path}:' for path in objects}


def objects_in(folder, *subfolders):
    """Only those that have a source: a cached tree keeps the objects of files that have gone."""
    compiled = [folder / source.relative_to(TOP / 'kernel').with_suffix('.o')
                for name in subfolders for source in (TOP / 'kernel' / name).rglob('*.c')]
    return [path for path in compiled if path.exists()]


@on(*TESTED)
def test_every_global_symbol_has_the_prefix(kernel):
    """kCFI defines a type's number for others' functions too, and LTO a stub for an initcall."""
    defined = {re.sub('^__(pfx|cfi)_', '', name) for name in
               symbols('--defined-only', *objects_in(runtime_objects(kernel), '.'))
               if not name.startswith(('__kcfi_typeid_', '__initstub__kmod_kerncov_'))}
    assert defined > EXPORTS
    assert {name for name in defined if not re.match('(__)?kerncov_', name)} <= EXPORTS | {
        'init_module', 'cleanup_module', '__llvm_profile_counter_bias',
        '__llvm_profile_bitmap_bias'}


@on(STOCK)
def test_nothing_else_is_exported(kernel):
    rows = [line.split() for line in
            (runtime_objects(kernel) / 'Module.symvers').read_text().splitlines()]
    assert {(row[1], row[3]) for row in rows} == \
        {(name, 'EXPORT_SYMBOL') for name in EXPORTS | FAULT_EXPORTS}


@on(STOCK, BUILTIN)
def test_core_uses_no_symbol_of_a_format(kernel):
    folder = runtime_objects(kernel)
    of_formats = symbols('--defined-only', *objects_in(folder, 'gcov', 'llvm-cov'))
    used = symbols('--undefined-only', *objects_in(folder, 'kerncov'))
    assert 'kerncov_formats' in used and 'kerncov_gcov_format' in of_formats
    assert not used & of_formats


@on(STOCK)
def test_region_is_a_parameter_that_lockdown_refuses(kernel):
    """Lockdown would refuse the unsigned module first, so look at the flag that it goes by."""
    section = scratch() / 'params'
    run('llvm-objcopy-19', f'--dump-section=__param={section}',
        runtime_objects(kernel) / 'kerncov/crash/reserved.o', '/dev/null')
    assert struct.unpack('<27xB12x', section.read_bytes()) == (KERNEL_PARAM_FL_HWPARAM,)


@tier('ci')
@on(STOCK)
def test_runtime_works_without_the_crash_option(kernel):
    work = scratch() / 'work'
    kerncov('build', '-w', work, '--kdir', kernel.dir(), '--mode', 'source', '--continuous',
            MODULES, '--', compiler(kernel), 'CONFIG_KERNCOV_CRASH=n', 'NAMES=one')
    assert not objects_in(runtime_folder(work), 'kerncov/crash')
    files = {**raw_files(kernel), **{f'modules/{name}': work / 'modules' / name
                                     for name in ('kerncov.ko', 'one.ko')}}
    guest = boot(bare_qemu(kernel.arch, kernel.image(), """
        case_counts() {
            not grep map_bytes /sys/kernel/debug/kerncov/stats
            load gcov-two calls=2
            rmmod two
            load one calls=100
            kerncov collect --reset -o first.tar
            load gcov-two calls=3
            in_window call one 4
            rmmod one two
            cp "$SNAPSHOT" window.tar /out
            rmmod kerncov
        }""", ['counts'], files))
    guest.check('counts')
    for capture in 'snapshot.tar', 'window.tar':
        [profile] = members(guest.out / capture, 'one.profraw').values()
        assert entry_counts(profile, kernel.clang)['hit'] == 4
    assert 3 in map(first_count, members(guest.out / 'snapshot.tar', 'hit.gcda').values())


@once
def kconfig_folder():
    return scratch()


@tier('ci')
@on(BUILTIN)
@pytest.mark.parametrize('arch, option, offered', [
    ('x86_64', '64BIT', True), ('arm64', 'CPU_LITTLE_ENDIAN', True), ('i386', 'X86_32', False),
    ('arm64', 'CPU_BIG_ENDIAN', False), ('um', '64BIT', False)])
def test_other_machines_keep_the_kernels_own_runtime(kernel, arch, option, offered):
    out = kconfig_folder()
    (out / 'wanted').write_text(''.join(
        f'CONFIG_{name}=y\n' for name in (option, 'DEBUG_FS', 'GCOV_KERNEL', 'LLVM_COV_KERNEL')))
    run('make', '-s', '-C', kernel.dir() / 'source', f'O={out}', f'ARCH={arch}', compiler(kernel),
        f'KCONFIG_ALLCONFIG={out}/wanted', 'allnoconfig')
    chosen = set(re.findall(r'^CONFIG_(\w+)=y', (out / '.config').read_text(), re.M))
    assert {option, 'GCOV_KERNEL'} <= chosen
    assert ('KERNCOV' in chosen, 'LLVM_COV_KERNEL' in chosen) == (offered, offered)


@tier('ci')
@on(STOCK)
def test_variant_flags_reach_the_version_word(kernel):
    """compiler-rt gives the word for the same flags. What cannot be served is named."""
    entry_first = '-mllvm -pgo-instrument-entry'
    work, files = copy_of(raw_work(kernel)), raw_files(kernel)
    for name, word in [('entry', f'KCFLAGS={entry_first}'),
                       ('mixed', f'CFLAGS_hit.o={entry_first}'),
                       ('bytes', 'KCFLAGS=-mllvm -pgo-block-coverage')]:
        kerncov('build', '-w', work, '--kdir', kernel.dir(), '--mode', 'pgo', MODULES, '--',
                compiler(kernel), 'NAMES=one', word)
        files[f'modules/{name}.ko'] = Path(shutil.copy(work / 'modules/one.ko', scratch()))
    guest = boot(bare_qemu(kernel.arch, kernel.image(), """
        case_variants() {
            for module in mixed bytes; do
                load $module calls=3
                [ ! -e "$PROFILES/one.profraw" ]
                dmesg -c | grep "one: dropped the profile: the compiler's flags"
                rmmod one
            done
            manifest | grep -x 'partial 1'
            load entry calls=3
            cp "$PROFILES/one.profraw" /out
        }""", ['variants'], files))
    guest.check('variants')

    folder = scratch()
    (folder / 'main.c').write_text('int main(void) { return 0; }\n')
    run(f'clang-{kernel.clang}', '-fprofile-generate', *entry_first.split(), 'main.c', cwd=folder)
    run('./a.out', cwd=folder)
    [theirs] = folder.glob('*.profraw')
    assert (guest.out / 'one.profraw').read_bytes()[:16] == theirs.read_bytes()[:16]
