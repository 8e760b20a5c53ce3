# SPDX-License-Identifier: GPL-2.0
"""What kerncov assumes of kmod, DKMS, KVM, Kbuild, distributions and CI systems."""

import gzip
import os
import re
import shutil
import struct
from xml.etree import ElementTree

import pytest

from fixtures import (STOCK, STOCK_7_3, STOCK_NEW, TINY_MODULE, build_module, compiled_copy,
                      compiler, copy_of, files_in, linger_work, stand_in, static_tool, work_for)
from harness import KERNCOV, TOP, get_kernel, kerncov, report, run, scratch
from mapped import function_of
from tiers import on, tier

KEEP_ARGUMENTS = 'printf "%s\\n" "$@" >"$dir/arguments"; exit 1'


def run_with_file(name, text, *words, env):
    """Run the tool where a file of /proc has this text, and where /dev/kvm does not work."""
    fake = files_in(scratch(), {'fake': text}) / 'fake'
    return run('unshare', '--map-root-user', '--mount', 'sh', '-ec',
               f'mount --bind "$0" {name}; [ ! -e /dev/kvm ] || mount --bind /dev/null /dev/kvm; '
               'exec "$@"', fake, KERNCOV, *words, env=env, status=1).stderr


@tier('ci')
def test_options_on_the_hosts_command_line_are_no_part_of_a_modules_path():
    env, folder = stand_in(KEEP_ARGUMENTS)
    said = run_with_file('/proc/cmdline', 'quiet crc_itu_t.a=-1 9p.b="x.ko y"\n', 'run', '-w',
                         copy_of(linger_work()), '--', 'true', env=env)
    assert 'QEMU failed' in said and (folder / 'arguments').exists()


@tier('ci')
def test_a_guest_that_cannot_have_kvm_is_tuned_for_emulation_and_the_cure_is_named():
    env, folder = stand_in(KEEP_ARGUMENTS)
    said = run_with_file('/proc/cpuinfo', 'flags : fpu vmx sse\n', 'run', '-w',
                         copy_of(linger_work()), '--', 'true', env=env)
    assert said.count("start a container with '--device /dev/kvm'") == 1
    assert re.search(r'accel=tcg\n-cpu\n.*erms=off', (folder / 'arguments').read_text())


@tier('ci')
def test_a_kernel_without_9p_is_sent_to_ssh():
    work = copy_of(linger_work())
    config = work / 'kernel/config'
    config.write_text(re.sub('CONFIG_.*9P.*', '', config.read_text()))
    assert 'run the tests with --ssh' in kerncov('run', '-w', work, '--', 'true', status=1).stderr
    assert 'cannot start on a' in kerncov('run', '-w', work, '--ssh', 'a', '--', 'true', status=1,
                                          env={**os.environ, 'KERNCOV_SSH': 'exit 255;'}).stderr


def zboot(image):
    """As zboot-header.S has it."""
    payload = gzip.compress(image, 1)
    return struct.pack('<4s4sII8x32s', b'MZ', b'zimg', 4096, len(payload), b'gzip').ljust(
        4096, b'\0') + payload + b'more of the EFI program'


@tier('all')
def test_an_efi_zboot_image_boots():
    image = next(get_kernel('stock', '6.1:arm64').parents[2].glob('boot/vmlinuz-*'))
    work, wrapped = scratch() / 'work', scratch() / 'vmlinuz.efi'
    wrapped.write_bytes(zboot(image.read_bytes()))
    static_tool('arm64')
    kerncov('build', '-w', work, '--kdir', get_kernel('stock', '6.1:arm64'), TOP / 'samples', '--',
            'CROSS_COMPILE=aarch64-linux-gnu-')
    kerncov('run', '-w', work, '--kernel', wrapped, '--root', get_kernel('root', 'arm64'), '--',
            'test', '-c', '/dev/rpn')


def test_an_efi_zboot_image_is_read_unless_it_is_cut_short():
    folder, whole = scratch(), zboot(bytes(0x38) + b'ARM\x64Linux version 6.12.0 (a@b)')
    for content, message in (whole, 'an arm64 kernel cannot run'), (whole[:4100], 'is cut short'):
        (folder / 'vmlinuz').write_bytes(content)
        assert message in kerncov('run', '--kernel', 'vmlinuz', '--', 'true', cwd=folder,
                                  status=1).stderr


@on(STOCK_7_3)
def test_the_sample_runs_on_a_kernel_whose_image_is_among_its_modules(kernel):
    work = work_for(kernel)
    kerncov('build', '-w', work, '--kdir', kernel.dir(), TOP / 'samples')
    kerncov('run', '-w', work, '--', TOP / 'samples/test.sh')
    # "2 3 +", "2 3 + 4 *" and "1 0 /" have four operators.
    assert report(work)[f'{TOP}/samples/eval.c'].functions == {'rpn_eval': 3, 'apply': 4}


@on(STOCK, STOCK_NEW, STOCK_7_3)
@tier('ci')
def test_kept_answers_of_the_compiler_change_no_flag(kernel):
    source, work = files_in(scratch(), {'a.c': TINY_MODULE, 'Kbuild': 'obj-m := a.o\n'}), \
        work_for(kernel)

    def commands(*more):
        kerncov('build', '-w', work, '--kdir', kernel.dir(), '--clean', source, '--',
                compiler(kernel), *more)
        return [(compiled_copy(work, source) / f'.{name}.cmd').read_text().splitlines()[0]
                for name in ('a.o', 'a.mod.o', 'a.ko')]
    assert commands() == commands() == commands('KERNCOV_ANSWERS=')


@tier('ci')
def test_dkms_conf_is_read_as_dkms_reads_it():
    source, work = files_in(scratch(), {
        'a.c': f'#include "word.h"\n{TINY_MODULE}MODULE_DESCRIPTION(WORD);\n',
        'Makefile': 'obj-$(WANTED) := a.o\n',
        'pre': '#!/bin/sh\necho "#define WORD \\"$1\\"" >word.h; exit $2\n'}), work_for(STOCK)

    def with_conf(more, status):
        (source / 'dkms.conf').write_text('''PACKAGE_NAME=a
PACKAGE_VERSION=1
MAKE='make -C $kernel_source_dir
    M=${dkms_tree}/a/1/build WANTED=m'
''' + more)
        return build_module(work, source, status=status).stderr
    with_conf('PRE_BUILD="pre \'two words\' 0"\nOBSOLETE_BY=6.2\n', 0)
    assert b'description=two words\0' in (work / 'modules/a.ko').read_bytes()
    said = with_conf('PRE_BUILD="pre other 3"\n', 1)
    assert 'PRE_BUILD script of dkms.conf has failed' in said and 'CC [M]' not in said
    assert 'with OBSOLETE_BY=5.6' in with_conf('OBSOLETE_BY=5.6\n', 1)


@tier('ci')
@pytest.mark.parametrize('code, missing', [
    ('void f(void) { init_timer(0); }', 'function init_timer()'),
    ('struct file_operations o = { .ioctl = 0 };', 'member ioctl'),
    ('#include <linux/smp_lock.h>', 'header linux/smp_lock.h'),
    ('void lock_kernel(void); void f(void) { lock_kernel(); }', 'exported symbol lock_kernel')])
def test_a_driver_for_another_kernel_is_told_what_this_one_lacks(code, missing):
    source = files_in(scratch(), {'a.c': f'#include <linux/fs.h>\n{TINY_MODULE}{code}\n',
                                  'Kbuild': 'obj-m := a.o\n'})
    said = build_module(work_for(STOCK), source, status=1).stderr.splitlines()[-1]
    assert f'needs the {missing}, which Linux 6.1.' in said and 'clang' not in said


def test_the_newest_clang_that_apt_offers_is_taken():
    tools = files_in(scratch(),
                     {'apt-cache': '#!/bin/sh\nprintf "libclang-%s-dev\\n" 9 18 17 99\n'})
    packages = run(TOP / 'scripts/get-packages.sh', '--list', 'use',
                   env={'PATH': f'{tools}:{os.environ["PATH"]}'}).stdout
    assert re.findall(r'\S*(?:clang|llvm)\S*', packages) == \
        ['clang-18', 'llvm-18-dev', 'libclang-18-dev']


def test_cobertura_has_few_lines_twice_and_no_count_that_jenkins_cannot_read():
    program = function_of('sink++;\nsink++;', mode='gcov')
    folder = scratch()
    shutil.copy(program.counts('000'), folder / 'capture.tar')
    run('tar', '-xf', 'capture.tar', cwd=folder)
    [counts] = folder.rglob('*.gcda')
    data = counts.read_bytes()
    counts.write_bytes(data[:40] + data[40:].replace(struct.pack('<Q', 1),
                                                     struct.pack('<Q', 1 << 31)))
    (folder / 'capture.tar').unlink()
    assert max(report(program.work, folder)[f'{program.source}/f.c'].lines.values()) == 1 << 31
    xml = ElementTree.fromstring(kerncov('report', '-w', program.work, '--cobertura', '-',
                                         folder).stdout)
    assert [len(xml.findall(f'.//{holder}/lines/line')) for holder in ('method', 'class')] == [1, 4]
    assert {line.get('hits') for line in xml.iter('line')} == {str((1 << 31) - 1)}
