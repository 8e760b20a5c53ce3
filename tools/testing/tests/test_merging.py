# SPDX-License-Identifier: GPL-2.0
"""kerncov merge, on data from compiler-rt."""

import random
import re
import shutil
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from fixtures import copy_of, sample
from harness import (HERE, KERNCOV, PLAIN_KERNCOV, TOP, entry_counts, first_count, kerncov,
                     manifest, members, once, read_lcov, run, scratch, unpack)
from program import FLAGS, SEED, compile_program, profile_text, write_program
from tiers import in_tier, tier


@once
def pair_program(limit=0):
    """It calls first() and second() as often as its arguments say. limit makes another build."""
    folder = scratch()
    for name in 'first', 'second':
        (folder / f'{name}.c').write_text(f'void {name}(void) {{}}\n')
    (folder / 'main.c').write_text(f'''int atoi(const char *); void first(void), second(void);
        int main(int argc, char **argv) {{
            for (int n = atoi(argv[1]); n > {limit}; n--) first();
            for (int n = atoi(argv[2]); n > 0; n--) second();
        }}''')
    flags = ['--coverage', *FLAGS['source']]
    run('clang-19', *flags, '-c', 'main.c', 'first.c', 'second.c', cwd=folder)
    run('clang-19', *flags, '-Wl,--build-id', 'main.o', 'first.o', 'second.o', cwd=folder)
    return folder / 'a.out'


@once
def pair(first, second, which=0):
    """A capture with these two counts, in both formats. Each value of which is another run."""
    folder, capture = scratch(), scratch() / 'pair.tar'
    run(pair_program(), str(first), str(second), cwd=folder, env={'GCOV_PREFIX': str(folder)})
    kerncov('merge', '-o', capture, folder)
    return capture


def counts(capture):
    """The two counts, which must be the same in both formats."""
    [raw] = members(capture, '.profraw').values()
    found = tuple(entry_counts(raw, '19')[name] for name in ('first', 'second'))
    assert found == tuple(first_count(data) for name in ('first', 'second')
                          for data in members(capture, f'{name}.gcda').values())
    return found


def total_of(*inputs, **options):
    total = scratch() / 'total.tar'
    kerncov('merge', '-o', total, *inputs, **options)
    return counts(total)


def traced(*words, status=0):
    """Run the tool under strace, whose options come first. Return its messages and the trace.

    The sanitizers make system calls of their own, and LeakSanitizer cannot work under strace.
    """
    log, at = scratch() / 'log', words.index('merge')
    done = run('strace', '-o', log, *words[:at], PLAIN_KERNCOV, *words[at:], status=status)
    return done.stderr, log.read_text()


@pytest.mark.parametrize('writers', [11, 32])
def test_writers_at_once_are_exact(writers):
    inputs = [*(pair(2, 1, which) for which in range(writers - 1)), pair(1, 0)]
    for _ in range(3):
        total = scratch() / 'total.tar'
        run('sh', '-c', 'for input; do "$0" merge --add -o total.tar "$input" & done; wait',
            KERNCOV, *inputs, cwd=total.parent)
        assert counts(total) == (2 * writers - 1, writers - 1)
        # Each input is itself the sum of a gcov folder and a raw profile.
        assert f'runs {2 * writers}' in manifest(total)


@pytest.mark.parametrize('looks', [1, 2, 3])
def test_writer_locks_a_total_that_appears_while_it_looks(looks):
    total = scratch() / 'total.tar'
    shutil.copy(pair(1, 0), total)
    traced('-P', total, '-e', f'inject=%%stat:error=ENOENT:when=1..{looks}', 'merge', '--add', '-o',
           total, pair(2, 1))
    assert (total.parent / '.total.tar.lock').exists() and counts(total) == (3, 1)


@tier('ci')
def test_two_guests_write_to_one_share():
    share = scratch()
    for which in range(32):
        shutil.copy(pair(2, 1, which) if which else pair(1, 0), share / f'{which % 2}-{which}')
    (share / 'pool').mkdir()

    def guest(own):
        return kerncov('run', '-w', copy_of(sample()[1]), '--share', share, '--', 'sh', '-ec', f'''
            cd "$0"; cp "$1" /tmp/kerncov; touch ready-{own}
            until [ -e ready-0 ] && [ -e ready-1 ]; do sleep 0.1; done
            for input in {own}-*; do
                /tmp/kerncov merge --add -o pool/all.tar $input &
            done
            wait''', share, TOP / 'build/kerncov-static').stderr

    with ThreadPoolExecutor(2) as pool:
        messages = ''.join(pool.map(guest, (0, 1)))
    assert messages.count('locks cannot be trusted') == 32
    assert total_of(share / 'pool') == (63, 31)


def test_killed_writer_leaves_the_old_total_or_the_new():
    rng, folder, runs, outcomes = random.Random(SEED), scratch(), 2, set()
    add = 'merge', '--add', '-o', folder / 'total.tar'
    kerncov(*add, pair(2, 1, 0))
    calls = re.findall(r'^(\w+)\(', traced(*add, pair(2, 1, 1))[1], re.M)
    # Each of the last calls, which write, and a sample of the others.
    last = range(len(calls) - 20, len(calls) - 1)
    for index in [*last, *rng.sample(range(1, last.start), 40)]:
        nth = calls[:index + 1].count(calls[index])
        traced('-e', f'inject={calls[index]}:signal=KILL:when={nth}', *add, pair(2, 1, runs),
               status=None)
        now = counts(folder / 'total.tar')
        assert now in ((2 * runs, runs), (2 * runs + 2, runs + 1)), calls[index]
        outcomes.add(now[1] - runs)
        runs = now[1]
    assert outcomes == {0, 1}
    assert total_of(folder) == (2 * runs, runs)


@pytest.mark.parametrize('call', ['write', 'fsync', 'rename'])
def test_full_disk_leaves_the_total_alone(call):
    total = scratch() / 'total.tar'
    shutil.copy(pair(1, 0), total)
    messages, _ = traced('-e', f'inject={call}:error=ENOSPC:when=1', 'merge', '--add', '-o', total,
                         pair(2, 1), status=1)
    assert f'{total}: No space left' in messages
    assert total.read_bytes() == pair(1, 0).read_bytes()
    assert not list(total.parent.glob('.kerncov-*'))


@pytest.mark.parametrize('suffix', ['.tar', '.profraw', '.gcda'])
def test_truncated_input_leaves_the_total_alone(suffix):
    total, cut = scratch() / 'total.tar', scratch() / f'cut{suffix}'
    shutil.copy(pair(1, 0), total)
    whole = pair(2, 1).read_bytes().rstrip(b'\0') if suffix == '.tar' else \
        next(iter(members(pair(2, 1), suffix).values()))
    for size in 0, 10, 44, len(whole) - 9:
        cut.write_bytes(whole[:size])
        done = kerncov('merge', '--add', '-o', total, pair(2, 1), cut, status=1)
        assert str(cut) in done.stderr and total.read_bytes() == pair(1, 0).read_bytes()
    # A total that is damaged is not replaced either.
    total.write_bytes(pair(1, 0).read_bytes()[:1500])
    kerncov('merge', '--add', '-o', total, pair(2, 1), status=1)
    assert total.stat().st_size == 1500


@pytest.mark.parametrize('command', ['merge', 'merge --add', 'recover', 'collect'])
@pytest.mark.parametrize('data', [b'obj-m := a.o\n', b'Makefile'.ljust(257, b'\0') + b'ustar'],
                         ids=['text', 'tar'])
def test_capture_replaces_no_file_of_another_kind(command, data):
    path = scratch() / 'precious'
    path.write_bytes(data)
    source = {'recover': [HERE / 'formats/map-1.core.gz'], 'collect': ['--', 'true']}
    done = kerncov(*command.split(), '-o', path, *source.get(command, [pair(2, 1)]), status=1)
    assert str(path) in done.stderr and path.read_bytes() == data


def test_failed_lock_gives_a_file_of_its_own():
    total = scratch() / 'total.tar'
    shutil.copy(pair(1, 0), total)
    messages, _ = traced('-P', total.parent / '.total.tar.lock', '-e', 'inject=fcntl:error=ENOLCK',
                         'merge', '--add', '-o', total, pair(2, 1))
    assert 'give the folder as the input' in messages
    assert counts(total) == (1, 0) and total_of(total.parent) == (3, 1)


def test_inputs_are_mapped_or_else_read():
    def calls(*options):
        total = scratch() / 'total.tar'
        trace = traced('-P', pair(2, 1), *options, 'merge', '-o', total, pair(2, 1))[1]
        assert counts(total) == (2, 1)
        return set(re.findall(r'^(mmap|read)\(', trace, re.M))

    assert calls() == {'mmap'}
    assert calls('-E', 'LLVM_PROFILE_NO_MMAP=1') == {'read'}
    assert calls('-e', 'inject=mmap:error=ENODEV') == {'mmap', 'read'}


def test_builds_of_one_shape_stay_apart():
    folder = scratch()
    for name, limit, calls in ('a', 0, 3), ('b', 1, 6), ('c', 0, 4):
        run(pair_program(limit), str(calls), '0',
            env={'LLVM_PROFILE_FILE': f'{folder}/{name}.profraw', 'GCOV_PREFIX': str(scratch())})
    kerncov('merge', '-o', folder / 'all.tar', folder)
    assert sorted(entry_counts(data, '19')['first']
                  for data in members(folder / 'all.tar', '.profraw').values()) == [6 - 1, 3 + 4]


def test_counts_saturate():
    folder, top = unpack(pair(0x1234567, 1)), (1 << 64) - 1
    for path in [*folder.rglob('first.gcda'), *folder.rglob('*.profraw')]:
        path.write_bytes(path.read_bytes().replace(struct.pack('<Q', 0x1234567),
                                                   struct.pack('<Q', top - 1)))
    kerncov('merge', '-o', folder / 'sum.tar', folder, pair(2, 1))
    [gcda], [raw] = (members(folder / 'sum.tar', end).values() for end in ('first.gcda', 'profraw'))
    assert first_count(gcda) == top and struct.pack('<2Q', top, 2) in raw


@pytest.mark.parametrize('variant', ['19 gcov', '14 source', '22 mcdc', '14 pgo', '19 pgo',
                                     *in_tier('all', '18 mcdc', '18 pgo', '23 mcdc', '23 pgo')])
def test_any_order_and_grouping_gives_llvms_sum(variant):
    (clang, mode), rng, source = variant.split(), random.Random(SEED), scratch()
    write_program(source)
    built, runs = compile_program(source, clang, '-O1', *FLAGS[mode]), [scratch() for _ in range(7)]
    for folder in runs:
        arguments = str(rng.randrange(1 << 16)), str(rng.randrange(1, 6))
        run(built / 'program', *arguments, cwd=folder,
            env={'GCOV_PREFIX': str(folder), 'LLVM_PROFILE_FILE': 'default.profraw'})
        # compiler-rt adds to the .gcda files that it finds.
        run(built / 'program', *arguments, cwd=built)

    def merged(inputs):
        if len(inputs) == 1:
            return inputs[0]
        cut, total = rng.randrange(1, len(inputs)), scratch() / 'total.tar'
        kerncov('merge', '-o', total, merged(inputs[:cut]), merged(inputs[cut:]))
        return total

    total = scratch() / 'total.tar'
    kerncov('merge', '-o', total, *runs)
    for _ in range(3):
        assert members(merged(rng.sample(runs, len(runs)))) == members(total)
    if mode == 'gcov':
        ours, theirs = (read_lcov(kerncov('report', '--lcov', '-', data).stdout)
                        for data in (total, built))
        assert ours == theirs and theirs[f'{source}/top.c'].functions == {'program': 7}
    else:
        assert profile_text(clang, *unpack(total).rglob('*.profraw')) == \
            profile_text(clang, *(folder / 'default.profraw' for folder in runs))


@tier('test')
def test_kernel_captures_keep_their_build():
    (source, work), total = sample(), scratch() / 'total.tar'
    kerncov('merge', '-o', total, work)
    counts = read_lcov(kerncov('report', '-w', work, '--lcov', '-', total).stdout)
    assert counts[f'{source}/eval.c'].functions == {'rpn_eval': 3, 'apply': 4}


def test_bad_patterns_are_refused():
    for pattern, cause in [('a%', "a '%'"), ('%x', "a '%'"), ('%3p', "a '%'"), ('%m%2m', 'twice'),
                           ('%99999999999999999999m', 'pool of over'), ('%t/a', 'TMPDIR'),
                           ('%p/', 'names no file'), ('%p' * 3000, 'too long')]:
        assert cause in kerncov('collect', '-o', pattern, status=2, env={}).stderr
        assert cause in kerncov('collect', status=2, env={'LLVM_PROFILE_FILE': pattern}).stderr
