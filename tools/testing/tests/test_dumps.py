# SPDX-License-Identifier: GPL-2.0
"""kerncov recover, on what kdump, makedumpfile and QEMU write."""

import ctypes
import os
import shutil
import struct
from types import SimpleNamespace

import pytest

from dumps import SEVEN, data_of, hits, kexec, recovered
from fixtures import MODULES, STOCK, raw_files, raw_work, work_for
from harness import TOP, initramfs, kerncov, manifest, once, report, run, scratch
from machine import OBEY, booted
from tiers import tier

pytestmark = tier('ci')

VIRTIO = 'virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci virtio_blk'


def kdump_files():
    """What a guest needs to start a capture kernel, which can write to a disk."""
    stock = STOCK.dir().parents[2] / 'lib/modules'
    second = {'bin/kerncov': TOP / 'build/kerncov-static',
              **{f'modules/{name}.ko': next(stock.rglob(f'{name}.ko')) for name in VIRTIO.split()}}
    return {**raw_files(STOCK), 'bin/kexec': kexec(), 'image': STOCK.image(),
            'second': initramfs('x86_64', OBEY, ['obey'], second)}


def panic_into_kdump(machine):
    machine.do("kexec /image /second 'console=ttyS0 quiet nr_cpus=1 reset_devices no_timer_check'")
    machine.start('load die how=panic')
    machine.await_boot()


def save_vmcore(machine):
    size = machine.do(f'for name in {VIRTIO}; do load $name; done; stat -c %s /proc/vmcore')
    machine.do('dd if=/proc/vmcore of=/dev/vda bs=1M conv=fsync')
    return int(size)


def with_disk(disk):
    run('truncate', '-s', '512M', disk)
    return ['-drive', f'file={disk},format=raw,if=virtio,cache=unsafe']


@once
def crashed():
    """A kernel's last snapshot, its dumps by QEMU and kdump, and the capture kernel's capture."""
    work, folder = work_for(STOCK), scratch()
    kerncov('build', '-w', work, '--kdir', STOCK.dir(), MODULES, '--', 'NAMES=vast one')
    with booted(STOCK.image(), {**kdump_files(), 'modules/vast.ko': work / 'modules/vast.ko'},
                folder / 'ram', 'crashkernel=160M', more=with_disk(folder / 'vmcore')) as machine:
        machine.do(f'{SEVEN}; load vast; gzip <$SNAPSHOT >snapshot.tgz')
        snapshot = machine.fetch('snapshot.tgz')
        machine.monitor('dump-guest-memory', paging=False, format='kdump-zlib',
                        protocol=f'file:{folder}/qemu-z')
        panic_into_kdump(machine)
        machine.do('kerncov recover -o capture.tar /proc/vmcore; gzip capture.tar')
        capture = machine.fetch('capture.tar.gz')
        os.truncate(folder / 'vmcore', save_vmcore(machine))
        # As after a panic that reboots. QEMU then writes a header of 32 bits.
        machine.monitor('stop')
        machine.monitor('set-action', reboot='reset')
        machine.monitor('system_reset')
        machine.monitor('dump-guest-memory', paging=False, format='kdump-zlib',
                        protocol=f'file:{folder}/qemu-z-reset')
    (folder / 'ram').unlink()
    return SimpleNamespace(data=data_of(snapshot), capture=capture, vmcore=folder / 'vmcore',
                           folder=folder)


@once
def filtered(options):
    dump = scratch() / 'dump'
    run('sh', '-c', f'makedumpfile {options} "$0" {">" if "-F" in options else ""}"$1"',
        crashed().vmcore, dump)
    return dump


def test_capture_kernel_reads_its_vmcore():
    assert hits(crashed().capture) == (7, 7) and data_of(crashed().capture) == crashed().data
    counts = report(raw_work(STOCK), crashed().capture, status=None)
    assert counts[str(MODULES / 'hit.c')].functions == {'hit': 14}


@pytest.mark.parametrize('options', ['-F -c -d 31', '-l -d 31', '-d 31', '-E -d 31', '-F -E -d 31'])
def test_what_makedumpfile_saves_equals_debugfs(options):
    assert data_of(recovered(filtered(options))) == crashed().data


@pytest.mark.parametrize('name', ['qemu-z', 'qemu-z-reset'])
def test_compressed_dump_of_qemu_equals_debugfs(name):
    assert data_of(recovered(crashed().folder / name)) == crashed().data


def snappy(page):
    packed, size = ctypes.create_string_buffer(8192), ctypes.c_size_t(8192)
    assert not ctypes.CDLL('libsnappy.so').snappy_compress(page, len(page), packed,
                                                           ctypes.byref(size))
    return packed[:size.value]


def zstd(page):
    packed = ctypes.create_string_buffer(8192)
    return packed[:ctypes.CDLL('libzstd.so').ZSTD_compress(packed, 8192, page, len(page), 1)]


@pytest.mark.parametrize('flag, pack', [(4, snappy), (0x20, zstd)])
def test_pages_may_be_packed_in_ways_that_debian_leaves_out(flag, pack):
    """Neither its makedumpfile nor its QEMU writes these, so pack a plain dump's pages in place."""
    data, dump = bytearray(filtered('-d 31').read_bytes()), scratch() / 'dump'
    places = 4096 * (1 + sum(struct.unpack_from('<II', data, 432)))
    # The page of zeros, which many places share, comes right after the last.
    zeros = min(offset for offset, in struct.iter_unpack('<Q16x', data[places:][:24 * 256]))
    for at in range(places, zeros, 24):
        [offset] = struct.unpack_from('<Q', data, at)
        if offset != zeros and len(packed := pack(bytes(data[offset:offset + 4096]))) < 4096:
            data[offset:offset + 4096] = packed.ljust(4096)
            struct.pack_into('<II', data, at + 8, len(packed), flag)
    dump.write_bytes(data)
    assert data != filtered('-d 31').read_bytes() and data_of(recovered(dump)) == crashed().data


def test_part_of_a_split_dump_is_refused():
    folder = scratch()
    run('makedumpfile', '-c', '-d', '31', '--split', crashed().vmcore, 'a', 'b', cwd=folder)
    assert '--reassemble' in kerncov('recover', '-o', 'c', 'b', cwd=folder, status=1).stderr


def test_core_may_have_more_segments_than_its_header_can_state():
    """Put each page of the core in a segment of its own."""
    core = shutil.copy(crashed().vmcore, scratch() / 'core')
    with core.open('r+b') as file:
        start, count = struct.unpack('<32xQ16xH6x', file.read(64))
        file.seek(start)
        pages = [struct.pack('<IIQQQQQQ', 1, 0, offset + at, 0, address + at, 4096, 4096, 0)
                 for kind, offset, address, size in
                 struct.iter_unpack('<I4xQ8xQQ16x', file.read(56 * count))
                 if kind == 1 for at in range(0, size, 4096)]
        assert len(pages) > 0xffff
        end = file.seek(0, os.SEEK_END)
        file.write(struct.pack('<44xI16x', len(pages)) + b''.join(pages))
        for at, data in (32, struct.pack('<QQ', end + 64, end)), (56, b'\xff\xff\x40\0\1\0'):
            file.seek(at)
            file.write(data)
    assert f'65535 ({len(pages)})' in run('readelf', '-h', core).stdout
    assert data_of(recovered(core)) == crashed().data
    core.unlink()


@pytest.mark.parametrize('options', ['-d 31', '-E -d 31', '-F -c -d 31'])
def test_dump_that_is_cut_short_gives_no_wrong_count(options):
    copy = shutil.copy(filtered(options), scratch() / 'dump')
    size = copy.stat().st_size
    for part in reversed(range(20)):
        os.truncate(copy, size * part // 20 + 100)
        capture = scratch() / 'capture.tar'
        done = kerncov('recover', '-o', capture, copy, status=None)
        if capture.exists():
            assert data_of(capture).items() <= crashed().data.items()
            assert done.returncode == (data_of(capture) != crashed().data)
        else:
            assert done.returncode == 1 and ('cut short' in done.stderr or 'damaged' in done.stderr
                                             or 'no data that is whole' in done.stderr)


def test_static_tool_reads_a_flattened_core_and_names_what_it_cannot():
    static, capture = TOP / 'build/kerncov-static', scratch() / 'capture.tar'
    run(static, 'recover', '-o', capture, filtered('-F -E -d 31'))
    assert data_of(capture) == crashed().data
    refused = run(static, 'recover', '-o', capture, filtered('-F -c -d 31'), status=1)
    assert 'compressed format, which only the full kerncov reads' in refused.stderr


@tier('all')
def test_counts_in_reserved_ram_have_two_ways_out_under_kdump():
    vmcore, region = scratch() / 'vmcore', 'rmmod kerncov; load kerncov region=1M@128M'
    with booted(STOCK.image(), kdump_files(), scratch() / 'ram',
                'nokaslr crashkernel=160M memmap=1M$128M', more=with_disk(vmcore)) as machine:
        machine.monitor('set-action', reboot='reset')
        machine.do(f'{region}; load gcov-two calls=5; load continuous-one calls=7')
        panic_into_kdump(machine)
        machine.do('kerncov recover -o capture.tar /proc/vmcore')
        assert hits(machine.fetch('capture.tar')) == (5, 7)
        os.truncate(vmcore, save_vmcore(machine))
        machine.start('reboot -f')
        machine.await_boot()
        machine.do(region)
        previous = machine.fetch('$PREVIOUS')

    capture = scratch() / 'capture.tar'
    assert 'previous.tar' in kerncov('recover', '-o', capture, vmcore, status=1).stderr
    assert hits(capture) == (5, None) and 'partial 1' in manifest(capture)
    assert hits(previous) == (None, 7)
