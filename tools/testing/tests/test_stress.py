# SPDX-License-Identifier: GPL-2.0
"""Everything at once in all modes, under KASAN and lockdep, and then a panic."""

from fixtures import BUILTIN, DEBUG, image_of, raw_files
from harness import HERE, entry_counts, first_count, manifest, members
from test_region import MEMMAP, REGION, rebooting, use_region
from tiers import on, tier

ROUNDS = 2
LOADS = 'gcov_module mapped_modules pgo_module'
LOADED = 'gcov-two one continuous-one pgo-wide'


def totals(capture, clang):
    """How often hit() ran by each format, and wide.ko's f100(), in all files of a capture."""
    def entries(name, function):
        return sum(entry_counts(data, clang)[function] for data in members(capture, name).values())
    return (sum(map(first_count, members(capture, '/hit.gcda').values())),
            entries('/one.profraw', 'hit'), entries('/wide.profraw', 'f100'))


@tier('all')
@on(BUILTIN, DEBUG)
def test_no_count_is_lost_or_doubled_under_stress(kernel):
    files = {**raw_files(kernel), 'stress': HERE / 'guest/stress.sh'}
    with_arcs = [name for name in ('gcov-two', 'one', 'continuous-one')
                 if b'llvm_gcov_init' in files[f'modules/{name}.ko'].read_bytes()]

    def start_runtime():
        if kernel.runtime == 'loadable':
            use_region(machine, REGION)

    with rebooting(image_of(kernel), files, f'{MEMMAP} kerncov.region={REGION}') as machine:
        start_runtime()

        # What was taken away and what is left add up to the guest's own tally.
        machine.do(f'. /stress; start_jobs {ROUNDS} "{LOADS} reads claims hotplug" '
                   f'{LOADED} reads claims hotplug; stop_jobs; keep_counts $SNAPSHOT')
        machine.do('tar -czf taken.tgz $(find taken -name hit.gcda -o -name "*.profraw")')
        loads = {name: int(machine.do(f'wc -l <rounds/{name}')) for name in LOADED.split()}
        assert totals(machine.fetch('taken.tgz'), kernel.clang) == (
            sum(loads[name] for name in with_arcs), loads['one'] + loads['continuous-one'],
            loads['pgo-wide'])

        machine.do(f'. /stress; start_jobs {ROUNDS} "{LOADS} reads claims resets hotplug" '
                   f'{LOADED} reads claims resets hotplug; stop_jobs; resets')
        machine.do('[ ! -e $HIT ]; [ "$(ls $PROFILES | grep -c "one\\|wide")" = 0 ]; '
                   '[ "$(stat_of dropped)" = 0 ]; scan_for_leaks')

        # The panic comes in the middle of everything, but for the modules whose counts are known.
        machine.do('load gcov-two calls=5; load continuous-one calls=7; load pgo-wide')
        machine.start('. /stress; start_jobs 1 "mcdc_module reads windows hotplug" '
                      'decide reads windows hotplug; load die how=panic')
        machine.await_boot()
        start_runtime()
        previous = machine.fetch('$PREVIOUS')
    assert 'recovered 1' in manifest(previous)
    assert totals(previous, kernel.clang) == (5 + 7 * ('continuous-one' in with_arcs), 7, 1)
