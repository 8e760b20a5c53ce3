# SPDX-License-Identifier: GPL-2.0
"""Which programs a build uses, and when it compiles kerncov.ko again."""

import os
import re
import shutil
from pathlib import Path

import pytest

from fixtures import STOCK, TINY_MODULE, files_in, work_for
from harness import TOP, kerncov, read_lcov, run, scratch
from tiers import tier

# It stands for Kbuild: it tells its variables, and builds kerncov.ko but nothing else.
MAKEFILE = '''VERSION = 6
NAMES = LLVM CC LD OBJCOPY MO KBUILD_EXTMOD_OUTPUT
modules:
\t$(foreach name,$(NAMES),$(info $(KERNCOV_STEP):$(name)=$($(name))|))
\t@[ $(KERNCOV_STEP) = runtime ] && : >$(M)/kerncov.ko && : >$(M)/Module.symvers
'''


def clang(version):
    return f'#!/bin/sh\necho clang version {version}.0.0\n'


class Machine:
    """A kernel that clang 19 and lld have built, and a PATH with only some programs."""

    def __init__(self, *programs, release='6.12.0'):
        self.top = files_in(scratch(), {
            'linux/Makefile': MAKEFILE, 'driver/Makefile': '',
            'linux/include/generated/utsrelease.h': f'#define UTS_RELEASE "{release}"\n',
            'linux/.config': 'CONFIG_CLANG_VERSION=190000\n' + ''.join(
                f'CONFIG_{name}=y\n'
                for name in ('X86_64', 'MODULES', 'DEBUG_FS', 'KALLSYMS', 'LD_IS_LLD')),
            **{f'bin/{name}': clang(name[6:] or 19) if name.startswith('clang') else
               '#!/bin/sh\nexec "$@"\n' for name in programs}})
        for name in 'make', 'sh':
            (self.top / 'bin' / name).symlink_to(shutil.which(name))

    def build(self, *args, work=None, **environment):
        return kerncov('build', '-w', work or scratch() / 'work', '--inexact', '--kdir',
                       self.top / 'linux', self.top / 'driver', '--', *args, status=1,
                       env={'PATH': f'{self.top}/bin', 'XDG_CACHE_HOME': f'{self.top}/cache',
                            **environment}).stderr

    def variables(self, *args, **environment):
        return dict(re.findall(r'module:(\w+)=(.*?)\|', self.build(*args, **environment)))


@pytest.mark.parametrize('programs, args, wanted', [
    ('clang-19 ld.lld-19 llvm-objcopy-19', [], {'LLVM': '-19', 'LD': 'ld', 'OBJCOPY': ''}),
    ('clang-19 ld.lld', [], {'LLVM': '-19', 'LD': 'ld.lld', 'OBJCOPY': 'objcopy'}),
    ('clang-19 ld.lld', ['LLVM=-19', 'LD=mine'], {'LLVM': '-19', 'LD': 'mine'}),
    ('clang ld.lld-14 ld.lld-19', [], {'LLVM': '1', 'CC': 'clang', 'LD': 'ld.lld-19'}),
    ('ccache clang-19 clang-22 ld.lld ld.lld-19', ['CC=ccache clang-19'],
     {'LLVM': '-19', 'CC': 'ccache clang-19', 'LD': 'ld'}),
    ('clang-22 clang-77 ld.lld', [], {'CC': 'clang-22'}),
])
def test_kbuild_is_given_only_programs_that_are_installed(programs, args, wanted):
    """Where kerncov leaves LD to Kbuild, this Makefile shows make's default."""
    assert wanted.items() <= Machine(*programs.split()).variables(*args).items()


def test_missing_linker_is_named_before_anything_is_compiled():
    assert Machine('clang-19').build() == \
        'kerncov: ld.lld is not installed; on Debian, install the package lld-19\n'


def test_objects_stay_in_the_work_folder():
    variables = Machine('clang', 'ld.lld').variables('MO=/a', KBUILD_EXTMOD_OUTPUT='/b')
    assert variables['MO'] == variables['KBUILD_EXTMOD_OUTPUT'] == ''


def test_a_stored_work_folder_loses_its_copies_at_the_next_build():
    machine = Machine('clang', 'ld.lld')
    work = files_in(work_for(STOCK), dict.fromkeys([
        'runtime/scripts/select.sh', 'aside/files/.env', 'obj/a/.env', 'obj/a/keys/id_key',
        'obj/a/a.gcno', 'obj/a/Module.symvers'], ''))
    (work / 'obj/neighbour').symlink_to(machine.top)
    machine.build(work=work)
    assert {str(path.relative_to(work)) for path in work.glob('*/**/*')} == \
        {'obj/a', 'obj/a/a.gcno', 'obj/a/Module.symvers'}
    assert (machine.top / 'driver/Makefile').exists()


def test_a_private_folder_is_the_users_alone_and_goes_with_its_work_folder():
    machine, works = Machine('clang', 'ld.lld'), [scratch() / 'work' for _ in range(3)]
    top = machine.top / 'cache/kerncov/private'

    def build(work):
        machine.build(work=work)
        return Path((work / 'compiled-in').read_text().strip())

    gone, kept = build(works[0]), build(works[1])
    assert gone.parent == top and top.stat().st_mode & 0o777 == 0o700
    shutil.rmtree(works[0])
    assert {build(works[2]), kept} == set(top.iterdir())
    top.chmod(0o755)
    assert build(works[1]).parent != top


def test_a_trees_modules_reach_the_work_folder_and_its_links_never_do():
    """This Makefile stands for Kbuild's "make" and "make modules_install"."""
    work = scratch() / 'work'
    version = '{}{:0>2}{:0>2}'.format(*run('clang-22', '-dumpversion').stdout.strip().split('.'))
    tree = files_in(scratch(), {
        'Kconfig': '', 'init/main.c': '', 'kernel/Makefile': '', 'modules.order': 'm.o\n',
        'include/generated/utsrelease.h': '#define UTS_RELEASE "6.12.0"\n',
        '.config': f'CONFIG_CLANG_VERSION={version}\nCONFIG_X86_64=y\nCONFIG_MODULES=y\n'
                   'CONFIG_GCOV_KERNEL=y\n',
        'vmlinux.c': 'int f(void) { return 0; }\n',
        'm.c': 'const char name[] __attribute__((section(".modinfo"))) = "name=m";\n',
        'Makefile': f'''VERSION = 6
MODLIB = $(INSTALL_MOD_PATH)/lib/modules/6.12.0
all:
\tclang-22 --coverage -c vmlinux.c m.c
\tld -r --build-id vmlinux.o -o vmlinux && ld -r --build-id m.o -o m.ko
modules_install:
\tinstall -D -t $(MODLIB)/kernel m.ko && ln -s $(CURDIR) $(MODLIB)/build
\tfind {work} -type l >links
'''})
    kerncov('build', '-w', work, tree, '--', 'CC=clang-22')
    assert not (tree / 'links').read_text()
    assert [path.name for path in work.glob('kernel/lib/modules/6.12.0/**/*')] == ['kernel', 'm.ko']


def test_newer_clang_and_kernel_get_a_notice_and_a_try():
    said = Machine('clang-77', 'ld.lld', release='12.0.0').build()
    assert re.search('clang-77 is clang 77, .* trying it', said) and 'module:CC=clang-77|' in said
    assert re.search('is Linux 12.0.0, .* trying it', said)
    assert 'trying it' not in Machine('clang', 'ld.lld', release='7.3.9').build()
    assert 'module:' not in Machine('clang-13', 'ld.lld').build('LLVM=-13')


def test_runtime_is_built_once_for_a_kernel_and_a_compiler():
    """Each of these builds has a work folder of its own."""
    machine = Machine('clang-19', 'clang-22', 'ld.lld')

    def builds_it(*args):
        said = machine.build(*args)
        assert 'module:CC' in said
        return 'runtime:CC' in said

    assert [builds_it(), builds_it(), builds_it('LLVM=-22'), builds_it('FOO=1')] == \
        [True, False, True, False]
    for upgraded in 'linux/.config', 'bin/clang-19', 'bin/ld.lld':
        os.utime(machine.top / upgraded, (1, 1))
        assert [builds_it(), builds_it()] == [True, False]


@tier('all')
def test_report_finds_the_llvm_that_the_build_was_given():
    folder, work = scratch(), work_for(STOCK)
    for program in Path('/usr/lib/llvm-19/bin').iterdir():
        (folder / program.name).symlink_to(program)
    kerncov('build', '-w', work, '--kdir', STOCK.dir(), '--mode', 'source', '--inexact',
            TOP / 'samples', '--', f'LLVM={folder}/')
    kerncov('run', '-w', work, '--', TOP / 'samples/test.sh')

    def report(status=0, **environment):
        return kerncov('report', '-w', work, '--lcov', '-', status=status,
                       env={'PATH': '/nonexistent', **environment}).stdout

    counts = report()
    assert read_lcov(counts)[f'{TOP}/samples/eval.c'].functions['rpn_eval'] == 3
    moved = folder.rename(scratch() / 'my llvm')
    report(status=1)
    assert report(LLVM=f'{moved}/') == counts


@tier('all')
def test_ccache_gives_the_same_module_and_notes():
    source, work = files_in(scratch(), {'Kbuild': 'obj-m := a.o\n', 'a.c': TINY_MODULE}), \
        work_for(STOCK)
    environment = {**os.environ, 'CCACHE_DIR': str(scratch()), 'CCACHE_BASEDIR': '/'}

    def build():
        kerncov('build', '-w', work, '--kdir', STOCK.dir(), '--clean', source, '--',
                'CC=ccache clang-19', env=environment)
        statistics = run('ccache', '--print-stats', env=environment).stdout
        return sum(map(int, re.findall(r'cache_hit\t(\d+)', statistics))), \
            [path.read_bytes() for path in [work / 'modules/a.ko', *work.glob('builds/**/*.gcno')]]

    hits, first = build()
    more_hits, second = build()
    assert more_hits > hits and first == second and len(first) == 2
