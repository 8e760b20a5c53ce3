# SPDX-License-Identifier: GPL-2.0
"""How fast "kerncov run" passes its command's output on."""

import statistics

from fixtures import copy_of, sample
from harness import kerncov

MIB = 32
# Blocks of 4 KiB are what stdio writes to a pipe.
SCRIPT = f'''write() {{ dd if=/dev/zero bs=4k count={MIB * 256} status=none; }}
for round in 1 2 3; do
    a=$(date +%s.%N); write; b=$(date +%s.%N); write | cat >/dev/null; echo $a $b $(date +%s.%N) >&2
done'''


def main() -> None:
    done = kerncov('run', '-w', copy_of(sample()[1]), '--', 'sh', '-c', SCRIPT)
    assert len(done.stdout) == 3 * MIB << 20
    rounds = [[float(word) for word in line.split()] for line in done.stderr.splitlines()[:3]]
    ours = statistics.median(b - a for a, b, _ in rounds)
    floor = statistics.median(c - b for _, b, c in rounds)
    print(f"The guest's output moves at {MIB / ours:.1f} MiB/s. That takes {ours / floor:.2f} "
          'times as long as a pipe inside the guest.')
