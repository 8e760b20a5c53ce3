#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Run the tests in tests/ and print KTAP."""

import argparse
import importlib
import os
import re
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

from harness import EVERYDAY, HERE, TESTS, Test


def failure_of(test: Test) -> str:
    try:
        test.body()
    except Exception:
        return traceback.format_exc(limit=-3)
    return ''


class Tally:
    """Numbers the tests as they end."""

    def __init__(self) -> None:
        self.done = self.failed = 0
        self.first_with: dict[str, int] = {}
        self.lock = threading.Lock()

    def run(self, tests: list[Test]) -> None:
        for test in tests:
            failure = failure_of(test)
            with self.lock:
                self.add(test, failure)

    def add(self, test: Test, failure: str) -> None:
        self.done += 1
        if failure:
            self.failed += 1
            # When a fixture fails, all its tests fail in the same words.
            first = self.first_with.setdefault(failure, self.done)
            for line in failure.splitlines() if first == self.done else [f'as test {first}']:
                print('#', line.encode(errors='backslashreplace').decode())
        print('not ok' if failure else 'ok', self.done, test.name, flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--all', action='store_true', help='add the tests of "make test-all"')
    parser.add_argument('pattern', nargs='?', default='', help='run the names that match this')
    args = parser.parse_args()
    if not __debug__:
        parser.error('the tests need assert, which PYTHONOPTIMIZE turns off')

    # Neither the make that started this nor the user's choice of compiler may reach Kbuild.
    for name in 'MAKEFLAGS', 'MAKELEVEL', 'LLVM':
        os.environ.pop(name, None)
    for path in sorted(HERE.glob('tests/*.py')):
        importlib.import_module(f'tests.{path.stem}')
    tests = [test for test in TESTS
             if (args.all or not test.only_in_all) and re.search(args.pattern, test.name)]

    print(f'KTAP version 1\n1..{len(tests)}', flush=True)
    tally = Tally()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(tally.run, ([test for test in tests if test.lane == lane] for lane in
                                  dict.fromkeys([*EVERYDAY, *(test.lane for test in tests)]))))
    print(f'{tally.done - tally.failed} passed, {tally.failed} failed')
    return int(tally.failed > 0 or not tests)


if __name__ == '__main__':
    sys.exit(main())
