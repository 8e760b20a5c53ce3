# SPDX-License-Identifier: GPL-2.0
"""Seeded random decisions, and what MC/DC must say of them, worked out from their truth tables."""

import itertools
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Values = tuple[bool, ...]

# Each is as true as the bit in it.
CONDITIONS = ['v & {bit}', '(v & {bit}) != 0', '!(~v & {bit})', 'likely(v & {bit})',
              'BIT_SET({bit})', 'truth(v & {bit})', '(v & {bit} ? &sink : 0)',
              '({{ int t = v & {bit}; t; }})']
CONSTANTS = {True: ['1', 'IS_ENABLED(CONFIG_SMP)'], False: ['0', 'sizeof(int) == 3']}
GROUPS = ['({})', '({})', '!({})', '!({})', 'unlikely({})', '!likely({})', '!!({})']
# Each evaluates its decision once. In the last two, that is nested in another.
USES = ['if ({}) sink++;', 'sink = {};', 'while ({}) break;', 'if (unlikely({})) sink++;',
        'if (!likely({})) sink++;', 'WARN_ON_ONCE(({}) * (sink < 0));', 'sink = ({}) ? 3 : v;',
        'return {};', 'if (WARN_ON_ONCE(({}) < 0)) sink++;', 'sink = v >= 0 && truth({});',
        'sink = v < 0 || ({}) == 1;']
PRELUDE = '''#include <linux/bug.h>
#define BIT_SET(bit) (v & (bit))
static volatile int sink;
static noinline int truth(int value) { return !!value; }
'''


@dataclass
class Node:
    """An operator with its operands, or else a condition."""
    text: str
    operands: list['Node'] = field(default_factory=list)
    negated: bool = False
    index: int = 0
    constant: bool | None = None

    def evaluate(self, values: Values, seen: dict[int, bool]) -> bool:
        """As C does. seen gets the conditions that were evaluated."""
        if not self.operands:
            seen[self.index] = values[self.index] if self.constant is None else self.constant
            return seen[self.index]
        results = (operand.evaluate(values, seen) for operand in self.operands)
        return (all(results) if self.text == '&&' else any(results)) != self.negated


def random_tree(rng: random.Random, size: int, numbers: Iterator[int]) -> tuple[Node, str]:
    if size == 1:
        index = next(numbers)
        constant = rng.choice([True, False]) if rng.random() < 0.08 else None
        text = rng.choice(CONDITIONS if constant is None else CONSTANTS[constant])
        return Node('', index=index, constant=constant), text.format(bit=1 << index)
    node, texts, left = Node(rng.choice(['&&', '||'])), [], rng.randrange(1, size)
    for part in left, size - left:
        operand, text = random_tree(rng, part, numbers)
        group = rng.choice(GROUPS) if operand.operands else '{}'
        operand.negated = group.count('!') == 1
        node.operands.append(operand)
        texts.append(group.format(text))
    return node, f' {node.text} '.join(texts)


@dataclass
class Decision:
    tree: Node
    size: int
    text: str
    use: str
    calls: list[Values]

    def table(self) -> list[Values]:
        return list(itertools.product([False, True], repeat=self.size))

    def matters(self, index: int) -> bool:
        """Whether any row of the truth table changes its outcome with this condition alone."""
        return any(self.tree.evaluate(row, {}) !=
                   self.tree.evaluate((*row[:index], not row[index], *row[index + 1:]), {})
                   for row in self.table())

    def check(self, found: dict[str, Any]) -> None:
        """found is what a JSON report has."""
        matters = [self.matters(index) for index in range(self.size)]

        def vector(row: Values) -> tuple[str, bool]:
            seen: dict[int, bool] = {}
            outcome = self.tree.evaluate(row, seen)
            return ''.join('FT'[seen[i]] if i in seen and matters[i] else '-'
                           for i in range(self.size)), outcome

        assert [not one.get('constant') for one in found['conditions']] == matters, self
        if not any(matters):
            return
        vectors = [(one['values'], one['outcome']) for one in found['vectors']]
        ran = Counter(map(vector, self.calls))
        assert sorted(vectors) == sorted(set(map(vector, self.table()))), self
        assert [one['count'] for one in found['vectors']] == [ran[one] for one in vectors], self

        for index, condition in enumerate(found['conditions']):
            pairs = [(a, b) for a in vectors for b in vectors
                     if a[1] != b[1] and a[0][index] + b[0][index] == 'FT' and
                     sum(x + y in ('FT', 'TF') for x, y in zip(a[0], b[0])) == 1]
            assert bool(pairs) == matters[index], self
            if pairs:
                lacking = {pair: sum(not ran[one] for one in pair) for pair in pairs}
                no, yes = (vectors[number] for number in condition['pair'])
                assert lacking[no, yes] == min(lacking.values()), self
                assert condition['shown'] == (not lacking[no, yes]), self


def random_decisions(seed: int, count: int) -> list[Decision]:
    rng, decisions = random.Random(seed), []
    for _ in range(count):
        size = rng.choice([2, 2, 3, 3, 3, 4, 4, 5, 6, 8])
        tree, text = random_tree(rng, size, itertools.count())
        calls = [tuple(rng.random() < 0.5 for _ in range(size))
                 for _ in range(rng.randrange(3 * size))]
        decisions.append(Decision(tree, size, text, rng.choice(USES), calls))
    return decisions


def source_of(decisions: list[Decision]) -> str:
    """One line for each decision, and then decide_all(), which makes their calls."""
    functions = ''.join(f'static noinline int f{n}(int v) '
                        f'{{ {one.use.format(one.text)} return 0; }}\n'
                        for n, one in enumerate(decisions))
    calls = ''.join(f'sink = f{n}({sum(value << i for i, value in enumerate(call))});\n'
                    for n, one in enumerate(decisions) for call in one.calls)
    unused = ''.join(f'if (sink == -1) f{n}(0);\n' for n in range(len(decisions)))
    return f'{PRELUDE}{functions}int decide_all(void);\nint decide_all(void)\n' \
           f'{{\n{calls}{unused}return 0;\n}}\n'


def check_report(decisions: list[Decision], file: dict[str, Any]) -> None:
    """file is the JSON report's entry for source_of(decisions)."""
    for line, decision in enumerate(decisions, PRELUDE.count('\n') + 1):
        found = [one for one in file['decisions'] if one['line'] == line]
        nested = '&&' in decision.use or '||' in decision.use
        assert len(found) == 1 + nested, decision
        assert found[-1]['text'] == decision.text
        decision.check(found[-1])
        if nested:
            assert sum(one['count'] for one in found[0]['vectors']) == len(decision.calls)
