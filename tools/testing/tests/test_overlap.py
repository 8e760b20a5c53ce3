# SPDX-License-Identifier: GPL-2.0
"""A run counts once, whichever inputs hold it. Each run here has one bit of the sum."""

import itertools
import shutil

import pytest

from captures import calls_in, counted, counter_program, folder_of, write_capture
from harness import kerncov, once, run, scratch, unpack
from outputs import json_report


@once
def counts_after(*runs):
    """compiler-rt adds each run to the counts that it finds."""
    out = scratch()
    for times in runs:
        run(counter_program() / 'a.out', str(times), env={'GCOV_PREFIX': str(out)})
    return {counter_program() / 'counter.gcda': next(out.rglob('*.gcda')).read_bytes()}


def capture(*runs, test=None, boot='a', generation=0, **facts):
    """One that says of itself what the runtime would."""
    lines = ''.join(f'{key} {value}\n' for key, value in
                    {'boot': boot, 'generation': generation, **facts}.items())
    return write_capture(scratch() / 'capture.tar', counts_after(*runs), test, lines)


def merged(*inputs):
    kerncov('merge', '-o', total := scratch() / 'sum.tar', *inputs)
    return total


def results(**facts):
    """What a run of two tests saves, after a set-up."""
    return {'capture.tar': capture(4, 1, 2, **facts).read_bytes(),
            'tests/1.tar': capture(1, test='first', window=1).read_bytes(),
            'tests/2.tar': capture(2, test='second', window=2).read_bytes()}


def test_file_that_is_named_twice_counts_once():
    folder = folder_of({'a.tar': counted(1), 'b.tar': counted(2)})
    (link := scratch() / 'link').symlink_to(folder / 'a.tar')
    assert calls_in(folder / 'a.tar', folder, link, folder / 'a.tar')[0] == 3
    loose = unpack(folder / 'b.tar')
    assert calls_in(loose / 'sys/kernel/debug/gcov', *loose.rglob('*.gcda'))[0] == 2


def test_equal_counts_of_two_runs_both_count():
    assert calls_in(folder_of({'a.tar': counted(1), 'b.tar': counted(1)})) == (2, '')
    assert calls_in(capture(1), capture(1, boot='b'), capture(1, generation=1)) == (3, '')


@pytest.mark.parametrize('facts', [{'edges': 4}, {}], ids=['with edges', 'without'])
def test_capture_beside_its_tests_counts_once_in_any_order(facts):
    folder = folder_of(results(**facts))
    for inputs in itertools.permutations(folder.rglob('*.tar')):
        assert calls_in(*inputs) == (7, '')
    assert calls_in(merged(folder))[0] == calls_in(merged(folder), folder / 'tests')[0] == 7
    assert calls_in(merged(folder / 'tests'), folder / 'capture.tar')[0] == 7


def test_window_after_a_total_adds_to_it():
    assert calls_in(capture(4, 1, edges=2), capture(1, window=1), capture(2, window=2))[0] == 7


def test_total_that_does_not_say_when_it_was_read_is_refused_beside_a_larger_window():
    assert 'cannot be added' in calls_in(capture(1), capture(2, window=1), status=1)[1]


def test_later_total_of_a_boot_has_the_earlier_one():
    earlier, later = capture(1), capture(1, 2)
    assert calls_in(earlier, later)[0] == calls_in(later, earlier)[0] == 3
    assert calls_in(merged(earlier), later)[0] == 3
    assert calls_in(merged(later, capture(4, boot='b')), earlier)[0] == 7


@pytest.mark.parametrize('form', ['with a boot', 'without'])
def test_adding_again_changes_nothing(form):
    inputs = [capture(1), capture(2, boot='b')] if form == 'with a boot' else \
        list(folder_of({'a.tar': counted(1), 'b.tar': counted(2)}).iterdir())
    total = scratch() / 'total.tar'
    for one in *inputs, *inputs, total:
        kerncov('merge', '--add', '-o', total, one)
    assert calls_in(total)[0] == 3


def test_overlap_that_cannot_be_undone_is_refused_with_one_message():
    first, second = (merged(capture(1), capture(times, boot=boot))
                     for times, boot in ((2, 'b'), (4, 'c')))
    calls, messages = calls_in(first, second, status=1)
    assert calls in (3, 5) and messages.count('\n') == messages.count('cannot be added') == 1
    before = first.read_bytes()
    for other in second, capture(1, 8):
        kerncov('merge', '--add', '-o', first, other, status=1)
    assert first.read_bytes() == before
    calls_in(capture(1, 2, erasures=0), capture(4, erasures=1), status=1)


def test_thousands_of_repeats_get_one_message():
    one, folder = capture(1), scratch()
    for number in range(2000):
        shutil.copy(one, folder / f'{number}.tar')
    calls, messages = calls_in(folder)
    assert calls == 1 and messages.count('\n') == 1 and '1998 more' in messages


def test_tests_of_the_run_before_are_passed_over_unless_named():
    folder = folder_of({**results(), **{f'tests.old/{number}.tar': capture(
        8, boot='b', window=number).read_bytes() for number in (1, 2)}})
    calls, messages = calls_in(folder)
    assert calls == 7 and messages.count('tests.old') == 1
    assert calls_in(folder / 'tests.old')[0] == 16


def test_work_folder_stands_for_its_capture_together_with_its_tests():
    work = folder_of({'kerncov-work': b'format 1\n', **results()})
    assert calls_in('-w', work) == (7, '')
    assert json_report('-w', work)['tests'] == ['first', 'second']
    assert kerncov('which', '-w', work, 'counted').stdout == '2\tsecond\n1\tfirst\n'


def test_tests_that_an_earlier_run_left_in_a_work_folder_do_not_count():
    work = folder_of({'kerncov-work': b'format 1\n', **results(),
                      'capture.tar': capture(8, boot='b').read_bytes()})
    calls, messages = calls_in('-w', work)
    assert calls == 8 and 'tests is passed over' in messages
