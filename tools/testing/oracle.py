# SPDX-License-Identifier: GPL-2.0
"""llvm-cov gcov as a second opinion on the counts of lines."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from harness import Counts, report, run, scratch
from outputs import json_report

Place = tuple[str, int]


def compiled_lines(work: Path) -> dict[str, Counts]:
    """Our report with headers, less the functions that nothing uses. No other program has those."""
    files = report(work, '--headers')
    for file in json_report('-w', work, '--headers')['files']:
        for function in (function for function in file['functions'] if not function['copies']):
            for number in range(function['line'], function['last_line'] + 1):
                assert not files[file['path']].lines.pop(number, 0)
    return files


def printed_counts(listing: str) -> Iterator[tuple[Place, int]]:
    for record in re.split('(?m)^file:', listing)[1:]:
        path = record.partition('\n')[0]
        for number, count in re.findall(r'(?m)^lcount:(\d+),(\d+)', record):
            yield (path, int(number)), int(count)


# Later releases dump another way.
def busiest_blocks(dump: str) -> Iterator[tuple[Place, str, int]]:
    """For each line of each function, how often the most entered of its blocks was entered."""
    for name, path, text in re.findall(r'(?ms)^===== (\S+) \(\d+\) @ ([^\n]*):\d+$(.*?)(?=^=|\Z)',
                                       dump):
        most: Counter[int] = Counter()
        for edges, lines in re.findall(r'Source Edges :(.*)\n(?:\tDest.*\n)?\tLines :(.*),', text):
            entries = sum(map(int, re.findall(r'\((\d+)\)', edges)))
            most |= Counter(dict.fromkeys(map(int, lines.split(',')), entries))
        yield from (((path, number), name, count) for number, count in most.items())


class Disagreement(NamedTuple):
    """A count is None if that side does not take the line for code."""
    path: str
    line: int
    ours: int | None
    theirs: int | None
    busiest_block: int


def disagreements(ours: Mapping[str, Counts], loose: Path, base: Path) -> list[Disagreement]:
    """The lines on which llvm-cov and we differ, other than by how it counts a line.

    It counts each entry into a line, so a line that one run leaves and enters again counts
    twice, and it misses the turns of a loop that is one block. Either way its own count of the
    line's blocks gives ours.
    loose has .gcda files beside their notes, and base is where they were compiled.
    """
    def absolute(place: Place) -> Place:
        return os.path.normpath(base / place[0]), place[1]

    printed: Counter[Place] = Counter()
    blocks: dict[Place, Counter[str]] = defaultdict(Counter)
    for gcda in loose.rglob('*.gcda'):
        folder = scratch()
        dump = run('llvm-cov-19', 'gcov', '--dump', '-i', gcda, cwd=folder).stderr
        for place, count in printed_counts((folder / f'{gcda.name}.gcov').read_text()):
            printed[absolute(place)] += count
        for place, function, count in busiest_blocks(dump):
            blocks[absolute(place)][function] += count

    flat = {(path, number): count for path, counts in ours.items()
            for number, count in counts.lines.items()}
    assert any(printed.values())
    wrong = []
    for place in sorted(flat.keys() | printed.keys()):
        mine, theirs = flat.get(place), printed.get(place)
        busiest = max(blocks[place].values(), default=0)
        if mine != theirs and not (mine and theirs and mine == busiest):
            wrong.append(Disagreement(*place, mine, theirs, busiest))
    return wrong
