# SPDX-License-Identifier: GPL-2.0
"""What one build does to the others in its work folder."""

import shutil
import subprocess

from fixtures import STOCK, work_for
from harness import KERNCOV, TOP, kerncov, scratch, wait_until
from tiers import tier

MODULE = '#include <linux/module.h>\nint top(void);\nint top(void) { return 1; }\n' \
         'MODULE_LICENSE("GPL");\n'


@tier('ci')
def test_earlier_build_outlives_its_parents_until_the_kernel_changes():
    top, work = scratch() / 'top', work_for(STOCK)
    shutil.copytree(TOP / 'samples', top / 'sub', ignore=shutil.ignore_patterns('kerncov-out'))
    (top / 'top.c').write_text(MODULE)
    build = ['build', '-w', work, '--kdir', STOCK.dir()]
    kerncov(*build, top / 'sub')

    def products():
        return {name: (work / f'obj{top}/sub' / name).read_bytes()
                for name in ('eval.o', 'eval.gcno', 'rpn.ko', 'Module.symvers')}

    def links():
        return [path for path in work.rglob('*') if path.is_symlink()]

    good, started = products(), scratch() / 'started'
    (top / 'Makefile').write_text(f'$(shell touch {started}; while [ -e {started} ]; do sleep 1; '
                                  'done)\n$(error too late)\n')
    with subprocess.Popen([KERNCOV, *build, top]) as tool:
        wait_until(lambda: started.exists() or tool.poll() is not None)
        tool.kill()
    started.unlink()
    assert links()

    (top / 'Makefile').write_text('$(error broken)\n')
    assert 'broken' in kerncov(*build, top, status=1).stderr
    assert products() == good and not links() and not (work / 'aside').exists()

    (top / 'Makefile').write_text('obj-m := top.o\n'
                                  '$(if $(wildcard $(src)/sub/Module.symvers),,$(error none))\n')
    assert 'is now for' not in kerncov(*build, top).stderr
    assert products() == good and (work / 'modules/rpn.ko').exists()

    index = work / 'kerncov-work'
    index.write_text(index.read_text().replace(f'kdir {STOCK.dir().resolve()}', 'kdir /other'))
    said = kerncov(*build, top).stderr
    assert 'in /other, and is now for' in said and f'built from {top}/sub' in said
    assert sorted(path.name for path in work.glob('modules/*')) == ['kerncov.ko', 'top.ko']
