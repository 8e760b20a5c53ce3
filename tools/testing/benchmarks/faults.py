# SPDX-License-Identifier: GPL-2.0
"""What a fault that finds nothing costs, beside its test's own time."""

import shutil
import statistics
import subprocess
import time
from xml.etree import ElementTree

from benchmarks.common import judge
from fixtures import STOCK_NEW
from harness import HERE, PLAIN_KERNCOV, get_kernel, kerncov, scratch

TARGET = 2.5
TEST = f'{HERE}/guest/swept/files.sh minix\n'


def main() -> None:
    folder = scratch()
    shutil.copytree(get_kernel('source', '6.12') / 'fs/minix', folder / 'minix')
    (folder / 'once').write_text(TEST)
    (folder / 'often').write_text(5 * TEST)
    kerncov('build', '--kdir', STOCK_NEW.dir(), '--faults', 'minix', cwd=folder)
    kerncov('run', '--disk', '2M', '--each', 'often', '--junit', 'junit.xml', cwd=folder)
    own = statistics.median(float(case.attrib['time'])
                            for case in ElementTree.parse(folder / 'junit.xml').iter('testcase'))

    # From one result to the next is all of a fault, with its checks.
    with subprocess.Popen([PLAIN_KERNCOV, 'run', '--disk', '2M', '--each', 'once', '--faults'],
                          cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          text=True) as tool:
        results = [(time.monotonic(), line) for line in tool.stdout or []
                   if line.startswith(('ok', 'not ok'))]
    costs = [end - start for (start, before), (end, line) in zip(results, results[1:])
             if '#' not in before + line]
    cost = statistics.mean(costs)
    judge(f'The test takes {own:.2f} s. Each of {len(costs)} faults takes {cost:.2f} s, which is '
          f'{cost / own:.2f} times that (target {TARGET}).', cost <= TARGET * own)
