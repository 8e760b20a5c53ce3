# SPDX-License-Identifier: GPL-2.0
"""Drivers that bring a build of their own: dkms.conf, --command, and flags meant for GCC."""

import os
import re

import dkms_survey
from fixtures import (NEWEST_CLANG, STOCK, TINY_MODULE, build_module, compiled_copy, files_in,
                      work_for)
from harness import HERE, TOP, kerncov, report, run, scratch
from tiers import tier


def modules_in(work):
    return sorted(path.stem for path in work.glob('modules/*.ko') if path.stem != 'kerncov')


def listing(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob('*')]}


@tier('ci')
def test_debian_packages_of_three_kinds_build_and_count():
    """Makefiles that look in /lib/modules, one that needs its $(PWD), and a configure script."""
    work = work_for(STOCK)
    ddcci, ovpn, netflow = sources = [dkms_survey.source_of(f'{name}-dkms')
                                      for name in ('ddcci', 'openvpn-dco', 'iptables-netflow')]
    for source in sources:
        before = listing(source)
        assert 'dkms.conf' not in build_module(work, source).stderr
        assert listing(source) == before
    assert modules_in(work) == ['ddcci', 'ddcci-backlight', 'ipt_NETFLOW', 'ovpn-dco-v2']

    kerncov('run', '-w', work, '--', 'sh', '-c', 'for i in 1 2 3; do cat $0; done',
            '/proc/net/stat/ipt_netflow')
    counts = report(work)
    assert counts[f'{ddcci}/ddcci/ddcci.c'].functions['ddcci_module_init'] == 1
    assert counts[f'{ovpn}/drivers/net/ovpn-dco/main.c'].functions['ovpn_cleanup'] == 1
    assert counts[f'{netflow}/ipt_NETFLOW.c'].functions['nf_seq_show'] == 3


@tier('all')
def test_each_debian_package_builds_if_dkms_and_clang_can():
    assert 'built: ' in run(HERE / 'dkms_survey.py', timeout=4 * 3600).stdout.splitlines()[-1]


@tier('ci')
def test_dkms_conf_is_followed_as_a_windows_editor_saved_it():
    def patch(name):
        return f'--- a/{name}.h\n+++ b/{name}.h\n@@ -0,0 +1 @@\n+#define {name.upper()} 1\n'

    conf = r"""PACKAGE_NAME=pair
PACKAGE_VERSION=#VERSION#
BUILT_MODULE_NAME=(left right)
PATCH=(always.patch old.patch)
PATCH_MATCH[1]='^5\.'
PRE_BUILD="prepare.sh $kernelver"
MAKE=(false "cd /usr/src/$module-$module_version/src && make -k -C $kernel_source_dir \
    M=$dkms_tree/$module/$module_version/build/src RIGHT=m; mv *.ko .." false)
MAKE_MATCH=('' '^6\.' '^7\.')
"""
    source, work = files_in(scratch() / 'my driver', {
        'dkms.conf': '\ufeff' + conf.replace('\n', '\r\n'),
        'patches/always.patch': patch('always'), 'patches/old.patch': 'not a patch\n',
        'prepare.sh': '#!/bin/sh\necho "#define RELEASE \\"$1\\"" >release.h\n',
        'src/Kbuild': 'obj-m := left.o\nobj-$(RIGHT) += right.o\n',
        'src/left.c': '#include "../always.h"\n#include "../release.h"\n' + TINY_MODULE +
                      'MODULE_DESCRIPTION("for " RELEASE);\n',
        'src/right.c': TINY_MODULE,
    }), work_for(STOCK)
    before = listing(source)
    build_module(work, source, '--mode', 'source')
    assert modules_in(work) == ['left', 'right'] and listing(source) == before
    release = STOCK.image().name.removeprefix('vmlinuz-')
    assert f'description=for {release}\0'.encode() in (work / 'modules/left.ko').read_bytes()

    # The command's status is that of its "mv".
    (source / 'src/right.c').write_text('void f(void) { void nested(void) {} }\n')
    said = build_module(work, source, '--mode', 'source', status=1).stderr.splitlines()[-1]
    assert f'clang-{NEWEST_CLANG} cannot compile' in said and f'{source}/src/right.c:1:' in said
    assert modules_in(work) == ['left', 'right']


@tier('ci')
def test_folder_whose_dkms_conf_leads_nowhere_builds_as_without_it():
    source, work = files_in(scratch(), {'a.c': TINY_MODULE}), work_for(STOCK)
    for conf, cause in [('BUILD_EXCLUSIVE_CONFIG="CONFIG_PCI !CONFIG_USB"', 'rules out kernel'),
                        ('BUILD_EXCLUSIVE_KERNEL_MIN=6.10', 'rules out kernel'),
                        ('MAKE="make', 'not a valid shell script'),
                        ('PATCH=absent', 'patches/absent, which cannot be applied'),
                        ('exit', 'exits before its end'), ('MAKE=@MAKE@', '@MAKE@')]:
        (source / 'dkms.conf').write_text(f'PACKAGE_NAME=a\n{conf}\n')
        said = build_module(work, source, status=1).stderr
        assert cause in said and 'give the build as --command' in said
    (source / 'Makefile').write_text('obj-m := a.o\n')
    assert 'trying Kbuild alone' in build_module(work, source).stderr
    assert modules_in(work) == ['a']
    assert 'dkms' not in build_module(work, source, '--no-dkms').stderr


@tier('ci')
def test_command_gets_kerncovs_kernel_and_each_module_is_measured():
    top, work, elsewhere = scratch(), work_for(STOCK), scratch()
    source = files_in(top / 'driver', {
        'configure': """#!/bin/sh -e
            mkdir out
            for name in printk absent; do
                trial=$(mktemp -d)
                echo 'obj-m := t.o' >$trial/Makefile
                echo "#include <linux/printk.h>\nvoid t(void) { $name(\\"x\\"); }" >$trial/t.c
                ! make -C /lib/modules/$(uname -r)/build M=$trial t.o >/dev/null 2>&1 ||
                    echo "#define HAS_$name" >>config.h
                rm -r $trial
            done""",
        'Makefile': f"""all:
\t$(MAKE) -C /lib/modules/1.0/build M={top}/driver/a MO={elsewhere} modules
\tcd $(KDIR) && $(MAKE) CC=gcc M=$(CURDIR)/../next modules
\tcp a/a.ko out/renamed.ko
\t$(CC) -c tool.c
""",
        'tool.c': '#if defined(__clang__) || defined(MODULE)\n#error\n#endif\n',
        'a/Kbuild': 'obj-m := a.o\n',
        'a/a.c': '#include "../config.h"\n#if !defined(HAS_printk) || defined(HAS_absent) || !GIVEN'
                 '\n#error\n#endif\n' + TINY_MODULE,
    })
    files_in(top / 'next', {'Kbuild': 'obj-m := b.o\n', 'b.c': TINY_MODULE})
    before = listing(top)

    def build(command, **expected):
        return build_module(work, source, '--command', command, args=['KCFLAGS=-DGIVEN'],
                            **expected)

    done = build('./configure && make')
    assert done.stdout.count('1 file measured') == 2 and modules_in(work) == ['a', 'b']
    assert listing(top) == before and not [*elsewhere.iterdir()]
    # Its mkdir fails on what the last build left.
    assert 'starting again' in build('./configure && make').stderr
    (source / 'a/a.c').write_text('void f(void) { void nested(void) {} }\n')
    hidden = build('make -C $KDIR M=$PWD/a a.o 2>/dev/null', status=1).stderr
    assert 'only GCC accepts' in hidden and 'only GCC accepts' not in done.stderr
    assert 'never called Kbuild' in build('true', status=1).stderr
    assert 'failed' in build('exit 3', status=1).stderr
    assert modules_in(work) == ['a', 'b']


def test_scripts_find_gccs_words_for_what_is_missing():
    for code, words in [
            ('struct absent s;', "storage size of .* isn't known"),
            ('void f(void) { struct absent s; }', "storage size of .* isn't known"),
            ('struct s { int a; } s;\nint *p = &s.b;', "'struct s' has no member named 'b'"),
            ('struct s { int a; } s = { .b = 1 };', "'struct s' has no member named 'b'"),
            ('int f(void) { return g(); }', "implicit declaration of function 'g'"),
            ('#include <absent.h>', 'absent.h: No such file or directory')]:
        gcc, clang = (run(compiler, '-Werror', '-fsyntax-only', '-xc', '-', input=code, status=1,
                          env={**os.environ, 'LC_ALL': 'C'}).stderr
                      for compiler in ('gcc', 'clang-22'))
        both = run('sed', '-f', TOP / 'scripts/shims/wording.sed', input=clang).stdout
        assert re.search(words, gcc) and re.search(words, both) and not re.search(words, clang)
        assert re.sub("(?m)^in GCC's words: .*\n", '', both) == clang


@tier('ci')
def test_warning_is_an_error_only_where_it_is_one_for_gcc():
    codes = [
        'int f(int x) { x = x; return x; }',
        'int f(int x) { return x && 4; }',
        'void f(void);\nvoid f() {}',
        'char *f(const char *p) { return p; }',
        'long f(char *p) { return p; }',
        'void f(int x) { asm("" : "=r"((unsigned int)x)); }',
        'int *f(char *p) { return p; }',
        'void g(int);\nvoid (*p)(void *) = g;',
        'int f(void) { return undeclared(); }',
        'struct { int a; } s = { 1, 2 };',
        'void f(struct unknown *p);',
    ]
    flags = ['', '-Werror', '-Werror=all -Wno-stringop-overflow -finline-limit=9',
             '-Werror -Wno-discarded-qualifiers -Wno-error=incompatible-pointer-types']
    files = {f'c{i}f{j}.c': code + '\n' for i, code in enumerate(codes) for j in range(len(flags))}
    files['Kbuild'] = ''.join(f'obj-m += {name[:-1]}o\nCFLAGS_{name[:-1]}o := '
                              f'{flags[int(name[-3])]}\n' for name in files)
    ours, theirs, work = files_in(scratch(), files), files_in(scratch(), files), work_for(STOCK)
    build_module(work, ours, args=['-k'], status=1)
    run('make', '-k', '-j2', '-C', STOCK.dir(), f'M={theirs}', status=2)
    compiled = {path.name for path in theirs.glob('*.o')}
    assert {path.name for path in compiled_copy(work, ours).glob('*.o')} == compiled
    assert len(codes) < len(compiled) < len(files) - len(codes)
