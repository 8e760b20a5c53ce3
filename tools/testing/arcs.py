# SPDX-License-Identifier: GPL-2.0
"""Reads the plugin's notes and counts without the tool, and finds each arc by adding only."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

FUNCTION, ARCS, COUNTS, EXACT = 0x01000000, 0x01430000, 0x01a10000, 0x4b430001
ENTRY, EXIT = 0, 1


@dataclass
class Arc:
    source: int
    target: int
    derived: bool
    count: int | None = None


@dataclass
class Function:
    name: str
    arcs: list[Arc] = field(default_factory=list)
    ways_in: dict[int, list[Arc]] = field(default_factory=lambda: defaultdict(list))
    ways_out: dict[int, list[Arc]] = field(default_factory=lambda: defaultdict(list))

    def entered(self, block: int) -> int:
        return sum(arc.count or 0 for arc in self.ways_in[block])

    def left(self, block: int) -> int:
        return sum(arc.count or 0 for arc in self.ways_out[block])

    def add_up(self) -> None:
        """Solve each tree of derived arcs towards its root, which is its first block."""
        order: dict[int, Arc | None] = {}
        for root in sorted({*self.ways_in, *self.ways_out}):
            pending = [] if root in order else [root] if root != ENTRY else [ENTRY, EXIT]
            order.update(dict.fromkeys(pending))
            for block in pending:
                for arc in self.ways_in[block] + self.ways_out[block]:
                    if arc.derived and arc is not order[block]:
                        pending.append(arc.source + arc.target - block)
                        assert pending[-1] not in order, f'{self.name} has a loop with no counter'
                        order[pending[-1]] = arc
        for block, link in reversed(order.items()):
            if link:
                assert [link] in (self.ways_out[block], self.ways_in[block]), \
                    f'{self.name} needs a subtraction'
                link.count = self.entered(block) if link.source == block else self.left(block)


def records(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 12
    while (head := struct.unpack_from('<II', data, at))[0]:
        yield head[0], data[at + 8:at + 8 + 4 * head[1]]
        at += 8 + 4 * head[1]


def words(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f'<{len(data) // 4}I', data)


def string_at(record: bytes, word: int) -> tuple[str, int]:
    """The string at that word, and the word after it."""
    end = word + 1 + words(record[4 * word:4 * word + 4])[0]
    return record[4 * word + 4:4 * end].rstrip(b'\0').decode(errors='surrogateescape'), end


def is_exact(notes: bytes) -> bool:
    return words(notes[12:16]) == (EXACT,)


def read_unit(notes: bytes, data: bytes) -> list[Function]:
    assert is_exact(notes) and notes[4:12] == data[4:12]
    functions: list[Function] = []
    for tag, record in records(notes):
        if tag == FUNCTION:
            functions.append(Function(string_at(record, 3)[0]))
        elif tag == ARCS:
            source, *rest = words(record)
            for target, flags in zip(rest[::2], rest[1::2]):
                functions[-1].arcs.append(arc := Arc(source, target, bool(flags)))
                functions[-1].ways_out[source].append(arc)
                functions[-1].ways_in[target].append(arc)

    counts = (struct.unpack(f'<{len(record) // 8}Q', record)
              for tag, record in records(data) if tag == COUNTS)
    for function, counters in zip(functions, counts, strict=True):
        counted = (arc for arc in function.arcs if not arc.derived)
        for arc, count in zip(counted, counters, strict=True):
            arc.count = count
        function.add_up()
    return functions
