# SPDX-License-Identifier: GPL-2.0
"""From the fully measured kernel's capture to an lcov file and to HTML, against other tools."""

from pathlib import Path

from benchmarks.common import KERNEL, Metered, build, judge, timed, typical
from fixtures import loose_files
from harness import PLAIN_KERNCOV, get_kernel, kerncov, lcov_capture, read_lcov, run, scratch
from outputs import html_data

TARGET, GOAL, MEMORY_TARGET, HTML_TARGET, GAPS_TARGET = 2, 3, 300e6, 10, 2


def lines_in(path: Path) -> int:
    return sum(len(counts.lines) for counts in read_lcov(path.read_text()).values())


def compare(work: Path) -> None:
    out, loose = scratch(), loose_files(work)
    ours = Metered(PLAIN_KERNCOV, 'report', '-w', work, '--headers', '--lcov', out / 'ours')
    grcov = Metered(get_kernel('grcov'), loose, '--llvm', '--branch', '-t', 'lcov', '-o',
                    out / 'grcov')
    notes = list(loose.rglob('*.gcno'))
    our_time, grcov_time, floor = typical(
        ours, grcov,
        lambda: run('sh', '-ec', 'cat "$@" >/dev/null; cat ours >floor', '-', *notes, cwd=out))
    lcov_time, _ = timed(lambda: lcov_capture(loose, KERNEL.clang, '--base-directory', KERNEL.dir(),
                                              '-o', out / 'lcov', counts=False))

    # A program that gave up early would look fast.
    lines = {name: lines_in(out / name) for name in ('ours', 'grcov', 'lcov')}
    assert max(lines.values()) < 1.05 * min(lines.values()), lines

    size = sum(path.stat().st_size for path in notes)
    print(f'{len(notes)} units, {size / 1e6:.0f} MB of notes, {lines["ours"]} lines,',
          f'{(out / "ours").stat().st_size / 1e6:.0f} MB of output.')
    for name, seconds in ('kerncov', our_time), ('grcov', grcov_time), ('lcov', lcov_time), \
            ('the floor', floor):
        print(f'{name:10} {seconds:7.3f} s {seconds / our_time:7.2f}')
    judge(f'kerncov is {grcov_time / our_time:.2f} times as fast as grcov (target {TARGET}, goal '
          f'{GOAL}).', grcov_time >= TARGET * our_time)
    judge(f'It takes {ours.peak / 1e6:.0f} MB (target {MEMORY_TARGET / 1e6:.0f}), and grcov '
          f'{grcov.peak / 1e6:.0f} MB.', ours.peak < MEMORY_TARGET)
    table = Metered(PLAIN_KERNCOV, 'report', '-w', work, '--mcdc')
    [seconds] = typical(table)
    judge(f'The table with MC/DC takes {seconds:.2f} s (target 1) and {table.peak / 1e6:.0f} MB.',
          seconds < 1 and table.peak < MEMORY_TARGET)
    lcov_time, gaps_time = typical(lambda: kerncov('report', '-w', work, '--lcov', out / 'plain'),
                                   lambda: kerncov('report', '-w', work, '--gaps'))
    judge(f'The gaps take {gaps_time:.2f} s, which is {gaps_time / lcov_time:.2f} times as long as '
          f'the lcov file of the same code (target {GAPS_TARGET}).',
          gaps_time <= GAPS_TARGET * lcov_time)
    compare_html(work, out / 'ours')


def compare_html(work: Path, lcov: Path) -> None:
    """genhtml starts from the lcov file, and kerncov from the capture."""
    ours, theirs = scratch(), scratch()
    [our_time] = typical(lambda: kerncov('report', '-w', work, '--headers', '--html', ours))
    their_time, _ = timed(lambda: run('genhtml', '-q', '--branch-coverage', '-o', theirs, lcov))
    files = len(html_data(ours)['files'])
    assert files == len(list(theirs.rglob('*.gcov.html')))
    judge(f'HTML of {files} files takes {our_time:.2f} s, and genhtml {their_time:.0f} s, which is '
          f'{their_time / our_time:.0f} times as long (target {HTML_TARGET}).',
          their_time >= HTML_TARGET * our_time)


def main() -> None:
    work = build(KERNEL).work
    kerncov('run', '-w', work, '--append', 'kunit.enable=0', '--', 'true')
    compare(work)
