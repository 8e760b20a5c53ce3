# SPDX-License-Identifier: GPL-2.0
"""kerncov recover."""

import gzip
import os
import re
import struct

import pytest

from dumps import SEVEN, data_of, hits, recovered
from fixtures import BUILTIN, STOCK, STOCK_NEW, build_id, raw_files, raw_tree, raw_work, tree_work
from harness import HERE, TOP, kerncov, manifest, members, once, report, run, scratch, unpack
from machine import INTERRUPT, booted
from tiers import on, tier

MAGIC = struct.pack('<Q', 0x70616d766f63e9ab)


def end(machine, how):
    machine.start(f'load die how={how}')
    machine.await_console('not syncing: as asked' if how == 'panic' else 'die: hanging')
    if how == 'panic':
        machine.qemu.wait(600)


def killed_and_ended(machine, ram, how):
    """Two captures: from the memory that killing QEMU would leave, and after that end."""
    machine.monitor('stop')
    killed = recovered(ram)
    machine.monitor('cont')
    end(machine, how)
    return killed, recovered(ram)


def modules_outlive(kernel, how, size, append=''):
    ram = scratch() / 'ram'
    with booted(kernel.image(), raw_files(kernel), ram, append, size=size) as machine:
        machine.do(f'{SEVEN}; load pgo-wide; rmmod wide; load pgo-wide')
        [values] = members(recovered(ram), 'wide.profraw').values()
        assert values == machine.fetch('$PROFILES/wide.profraw').read_bytes()
        captures = killed_and_ended(machine, ram, how)
    for capture in captures:
        assert hits(capture) == (7, 7)
        table = kerncov('report', '-w', raw_work(kernel), capture, status=None).stdout
        assert re.search(r'^decide.c .* 1/3 +\S+$', table, re.M)
    return ram


@tier('ci')
@on(STOCK, STOCK_NEW)
@pytest.mark.parametrize('how', ['panic', 'hang'])
def test_module_counts_and_values_outlive_the_kernel(kernel, how):
    modules_outlive(kernel, how, '512M').unlink()


@tier('ci')
@on(STOCK)
def test_counts_are_found_in_a_guest_of_6_gib(kernel):
    ram = modules_outlive(kernel, 'panic', '6G')
    # The map is above the hole, which starts at 3 GiB.
    assert find_anchor(ram, 3 << 30)
    ram.unlink()


@tier('all')
@on(STOCK)
def test_map_below_the_hole_finds_its_canary_above(kernel):
    """Only the boot's own allocations can be in the 512 MiB above."""
    ram = modules_outlive(kernel, 'panic', '3584M', 'movablecore=600M')
    assert find_anchor(ram) < 3 << 30
    ram.unlink()


@tier('all')
@on(STOCK)
@pytest.mark.parametrize('size', ['3583M', '3584M'])
def test_counts_are_found_on_either_side_of_the_hole(kernel, size):
    """From 3584M on, QEMU moves what is beyond 3 GiB to above 4 GiB."""
    modules_outlive(kernel, 'panic', size).unlink()


@on(BUILTIN)
@pytest.mark.parametrize('mode, how', [
    ('gcov', 'panic'), pytest.param('mcdc', 'hang', marks=tier('ci')),
    *(pytest.param(*pair, marks=tier('all')) for pair in [('gcov', 'hang'), ('mcdc', 'panic')])])
def test_vmlinux_counts_outlive_the_kernel(kernel, mode, how):
    work, ram = tree_work(kernel) if mode == 'gcov' else raw_tree(kernel, mode), scratch() / 'ram'
    with booted(work / 'kernel/image', raw_files(kernel), ram) as machine:
        machine.do('for i in $(seq 7); do read -r _ </proc/cmdline; done')
        captures = killed_and_ended(machine, ram, how)
    ram.unlink()
    for capture in captures:
        assert [count for file in report(work, capture).values()
                for name, count in file.functions.items()
                if name.endswith('cmdline_proc_show')] == [7]


def find_anchor(image, start=0):
    with image.open('rb') as file:
        return next(at for at in range(start, image.stat().st_size, 0x4000)
                    if os.pread(file.fileno(), 8, at) == MAGIC)


@once
def idle(kernel):
    """The snapshot, RAM and core of a guest with every kind of data, and a window open."""
    ram, core = scratch() / 'ram', scratch() / 'core'
    with booted(kernel.image(), raw_files(kernel), ram, size='320M') as machine:
        machine.do('load pgo-wide; rmmod wide; load pgo-wide; load old-one calls=2; rmmod one')
        machine.do(f'load gcov-two calls=9; kerncov collect -o first.tar; rmmod two; {SEVEN}')
        machine.do('exec 3<>$WINDOW; decide 110; sleep 1000 &')
        snapshot = machine.fetch('$SNAPSHOT')
        end(machine, 'hang')
        machine.monitor('dump-guest-memory', paging=False, protocol=f'file:{core}')
    return snapshot, ram, core


@tier('ci')
@on(STOCK)
def test_idle_modules_equal_debugfs_byte_for_byte(kernel):
    snapshot, ram, core = idle(kernel)
    assert len(data_of(snapshot)) == 6
    assert data_of(recovered(ram)) == data_of(recovered(core)) == data_of(snapshot)
    kerncov('merge', '-o', both := scratch() / 'both.tar', snapshot, recovered(ram))
    assert data_of(both) == data_of(snapshot)


@tier('ci')
@on(STOCK)
def test_death_in_a_load_or_an_unload_loses_only_that_step(kernel):
    """Stop the guest where the map changes, and look at its memory every few instructions."""
    ram, capture, seen = scratch() / 'ram', scratch() / 'capture.tar', set()
    with booted(kernel.image(), raw_files(kernel), ram, size='256M', cpus=1) as machine:
        machine.do(SEVEN)
        [bystander] = members(recovered(ram), 'decide.profraw').values()
        symbols = machine.do("grep -E ' kerncov_map_(add|set|point)\\s' /proc/kallsyms")
        machine.debugger(INTERRUPT)
        for line in symbols.splitlines():
            machine.debugger(f'Z1,{line.split()[0]},1')
        machine.start('rmmod one two; load gcov-two; load one; load wide; load die how=panic')
        while machine.debugger('c'):
            for _ in range(16):
                status = kerncov('recover', '-o', capture, ram, status=None).returncode
                assert f'partial {status}' in manifest(capture)
                assert list(members(capture, 'decide.profraw').values()) == [bystander]
                seen.add((status, *hits(capture)))
                for _ in range(9):
                    machine.debugger('s')
    assert {(0, 7, 7), (1, 7, 7)} <= seen <= {(0, 7, 7), (1, 7, 7), (1, 0, 7), (1, 7, 0)}, seen


def changed(image, at, data):
    copy = scratch() / 'image'
    run('cp', '--sparse=always', image, copy)
    with copy.open('r+b') as file:
        os.pwrite(file.fileno(), data, at)
    return copy


def refusal(image):
    capture = scratch() / 'capture.tar'
    done = kerncov('recover', '-o', capture, image, status=1)
    assert not capture.exists()
    return done.stderr


@tier('ci')
@on(STOCK)
def test_truncated_image_is_named_or_partial(kernel):
    snapshot, *images = idle(kernel)
    for image in images:
        copy = changed(image, 0, b'')
        for part in range(40):
            os.truncate(copy, image.stat().st_size * (39 - part) // 40 + 100)
            capture = scratch() / 'capture.tar'
            done = kerncov('recover', '-o', capture, copy, status=None)
            if not capture.exists():
                assert re.search('cut short|damaged|no data that is whole', done.stderr)
                assert done.returncode == 1
                continue
            whole = data_of(capture) == data_of(snapshot)
            assert set(data_of(capture).values()) <= set(data_of(snapshot).values())
            assert done.returncode == (not whole)
            assert f'partial {int(not whole)}' in manifest(capture)
        assert not capture.exists()


@tier('ci')
@on(STOCK)
def test_overwritten_map_is_named_or_partial(kernel):
    snapshot, ram, _ = idle(kernel)
    anchor, copy = find_anchor(ram), changed(ram, 0, b'')
    assert 'overwritten' in refusal(changed(ram, anchor + 24, b'other'))
    assert 'newer kerncov' in refusal(changed(ram, anchor + 8, b'\3'))

    with copy.open('r+b') as file:
        def word(at):
            return int.from_bytes(os.pread(file.fileno(), 8, at), 'little')

        # The newest entry is decide's. Change each word of it, and its binary's build ID.
        entry = word(anchor + 48)
        build = word(entry + 40 + 24 + 8)
        assert os.pread(file.fileno(), 40, build).decode() == \
            build_id(raw_work(kernel) / 'modules/decide.ko')
        for at in [build, *range(entry, entry + (word(entry + 32) & 0xffffffff), 8)]:
            old = os.pread(file.fileno(), 1, at)
            os.pwrite(file.fileno(), bytes([old[0] ^ 8]), at)
            capture = scratch() / 'capture.tar'
            done = kerncov('recover', '-o', capture, copy, status=1)
            assert 'is left out' in done.stderr, at - entry
            assert not capture.exists() or ('partial 1' in manifest(capture) and set(
                data_of(capture).values()) < set(data_of(snapshot).values()))
            os.pwrite(file.fileno(), old, at)


@tier('ci')
@on(STOCK)
def test_map_of_an_earlier_boot_is_stale(kernel):
    first = idle(kernel)[1]
    ram, anchor = changed(first, 0, b''), find_anchor(first)
    # The same boot again, in which the runtime is not loaded.
    files = {name.replace('kerncov.ko', 'ignored.ko'): content
             for name, content in raw_files(kernel).items()}
    with booted(kernel.image(), files, ram, size='320M'):
        assert re.search('stale map|no map', refusal(ram))
    # Whether the next boot leaves the map alone is chance, so put it back.
    with first.open('rb') as file:
        assert 'stale map' in refusal(changed(ram, anchor, os.pread(file.fileno(), 4096, anchor)))


def test_wrong_images_get_a_named_cause():
    image = scratch() / 'image'
    for content, cause in [(bytes(1 << 20), 'has no map'), (b'', 'has no map'),
                           (gzip.compress(bytes(99)), 'compressed'), (b'KDUMP   ', 'damaged'),
                           (b'makedumpfile' + bytes(5000), 'cut short'),
                           ((TOP / 'build/kerncov').read_bytes(), 'not a dump')]:
        image.write_bytes(content)
        assert cause in refusal(image)


def test_map_format_2_still_opens():
    """One CPU made three of the calls, and another four."""
    image = scratch() / 'image'
    image.write_bytes(gzip.decompress((HERE / 'formats/map-2.core.gz').read_bytes()))
    assert hits(recovered(image)) == (7, None)


def test_map_format_1_still_opens():
    """The sample has only the bytes that the map leads to."""
    image = scratch() / 'image'
    image.write_bytes(gzip.decompress((HERE / 'formats/map-1.core.gz').read_bytes()))
    capture = recovered(image)
    assert hits(capture) == (7, 7)
    assert 'f123' in run('llvm-profdata-22', 'show', '--all-functions', '--ic-targets',
                         *unpack(capture).rglob('wide.profraw')).stdout
