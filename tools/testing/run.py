#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Run the tests in tests/ and print KTAP."""

import argparse
import importlib
import os
import re
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

from harness import HERE, TESTS, Test


def failure_of(test: Test) -> str:
    try:
        test.body()
    except Exception:
        return traceback.format_exc(limit=-3)
    return ''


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
    failed = 0
    seen: dict[str, int] = {}
    with ThreadPoolExecutor(2) as pool:
        for number, (test, failure) in enumerate(zip(tests, pool.map(failure_of, tests)), 1):
            # When a fixture fails, all its tests fail in the same words.
            first = seen.setdefault(failure, number) if failure else number
            for line in failure.splitlines() if first == number else [f'as test {first}']:
                print('#', line.encode(errors='backslashreplace').decode())
            print('not ok' if failure else 'ok', number, test.name, flush=True)
            failed += bool(failure)
    print(f'{len(tests) - failed} passed, {failed} failed')
    return int(failed > 0 or not tests)


if __name__ == '__main__':
    sys.exit(main())
