#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Run the benchmarks in benchmarks/. Documentation/speed.rst has their method."""

import argparse
import sys

import harness
from benchmarks import (boot, common, counters, faults, jobs, loop, many_tests, modes, output,
                        patches, real_size, rebuild, recovery, report, runtime, small_tests)

PARTS = {'runtime': runtime.main, 'report': report.main, 'tests': many_tests.main,
         'small-tests': small_tests.main, 'recovery': recovery.main, 'modes': modes.main,
         'output': output.main, 'rebuild': rebuild.main, 'boot': boot.main, 'jobs': jobs.main,
         'real-size': real_size.main, 'counters': counters.main, 'patches': patches.main,
         'faults': faults.main, 'loop': loop.main}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('part', nargs='?', choices=PARTS, help='run only this one')
    chosen = parser.parse_args().part
    harness.KERNCOV = harness.PLAIN_KERNCOV
    for name in [chosen] if chosen else PARTS:
        print(f'== {name}', flush=True)
        PARTS[name]()
    if common.missed:
        sys.exit('\n'.join(['bench: these missed their targets:', *common.missed]))


if __name__ == '__main__':
    main()
