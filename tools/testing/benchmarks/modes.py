# SPDX-License-Identifier: GPL-2.0
"""What each mode costs, and what a sleeping task does to its counts."""

import shutil
from pathlib import Path

from benchmarks.common import ICOUNT, figure
from fixtures import BUILTIN, MODULES, STOCK_NEW, build_tree, compiler, line_of
from harness import HERE, bare_qemu, boot, get_kernel, kerncov, report, run, scratch

MODES = ['none', 'gcov', 'gcov --atomic', 'source', 'source --atomic', 'source --continuous',
         'mcdc', 'pgo']


def costs() -> None:
    source, work, sizes = scratch(), scratch() / 'work', []
    for name in 'deflate.c', 'deftree.c', 'defutil.h':
        shutil.copy(get_kernel('source', '6.12') / 'lib/zlib_deflate' / name, source)
    shutil.copy(MODULES / 'workload.c', source / 'main.c')
    (source / 'Makefile').write_text('obj-m := workload.o\n'
                                     'workload-y := main.o deflate.o deftree.o\n')

    files: dict[str, Path | str] = {'modules/kerncov.ko': work / 'modules/kerncov.ko'}
    for number, mode in enumerate(MODES):
        # A build must measure something, so the plain one has the few lines around the work.
        choice = ['--only', 'main.c'] if mode == 'none' else ['--skip', 'main.c', '--mode',
                                                              *mode.split()]
        kerncov('build', '-w', work, '--kdir', STOCK_NEW.dir(), *choice, source, '--',
                compiler(STOCK_NEW))
        files[f'modules/mode-{number}.ko'] = (work / 'modules/workload.ko').rename(scratch() / 'ko')
        totals = run('llvm-size-19', '--totals', *work.rglob('def*.o')).stdout.splitlines()[-1]
        sizes.append(int(totals.split()[3]))

    guest = boot([*bare_qemu('x86_64', STOCK_NEW.image(), HERE / 'guest/bench.sh', ['modes'], files,
                             cpus=1), *ICOUNT])
    guest.check('modes')
    for number, mode in enumerate(MODES):
        count = figure(guest, f'mode-{number}')
        print(f'{mode:20} {count / 1e6:6.2f} M instr {count / figure(guest, "mode-0"):5.2f}',
              f'{sizes[number]:7} bytes {sizes[number] / sizes[0]:5.2f}', flush=True)


def sleeping_workers() -> None:
    """No worker ends in the first seconds of a boot, so the exit path has never run."""
    script = 'case_save() { cp "$SNAPSHOT" /out/capture.tar; }'
    for mode in 'gcov', 'source', 'mcdc':
        work = build_tree(BUILTIN, '--mode', mode, '--atomic', '--only', 'kernel/workqueue.c')
        guest = boot(bare_qemu('x86_64', work / 'kernel/image', script, ['save'], {},
                               'kunit.enable=0'))
        [(path, counts)] = [item for item in report(work, guest.out / 'capture.tar').items()
                            if item[0].endswith('/kernel/workqueue.c')]
        start = line_of(Path(path), 'static int worker_thread(void *__worker)\n')
        lines = Path(path).read_text().splitlines()
        leave, again = (lines.index(text, start) + 1
                        for text in ('\t\treturn 0;', '\tgoto woke_up;'))
        print(f'{mode}: worker_thread shows {counts.lines[leave]} runs of its exit path, and',
              f'{counts.lines[again]} of the line after its sleep.', flush=True)


def main() -> None:
    costs()
    sleeping_workers()
