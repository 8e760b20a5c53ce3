# SPDX-License-Identifier: GPL-2.0
"""What a build leaves in its work folder, and what it does to the others there."""

import shutil
import subprocess

from fixtures import STOCK, compiled_copy, files_in, work_for
from harness import KERNCOV, TOP, kerncov, scratch, wait_until
from tiers import tier

MODULE = '#include <linux/module.h>\nint top(void);\nint top(void) { return 1; }\n' \
         'MODULE_LICENSE("GPL");\n'


def plant_secrets(source):
    """None is compiled, though some look like sources or objects."""
    files_in(source, {name: 'SECRET\n' for name in
                      ('.env', 'MOK.priv', 'unused.h', 'shipped.o', '../private/id_key')})
    (source / 'keys').symlink_to('../private')


def leaks(folder):
    """The secrets in a folder, and its links, which whoever copies it may follow."""
    return [path for path in folder.rglob('*')
            if path.is_symlink() or path.is_file() and path.read_bytes() == b'SECRET\n']


def kill_build(source, *command):
    started = scratch() / 'started'
    (source / 'Makefile').write_text(f'$(shell touch {started}; while [ -e {started} ]; '
                                     'do sleep 1; done)\n$(error too late)\n')
    with subprocess.Popen([KERNCOV, *command, source]) as tool:
        wait_until(lambda: started.exists() or tool.poll() is not None)
        tool.kill()
    started.unlink()


@tier('ci')
def test_no_secret_leaks_and_an_earlier_build_outlives_its_parents_until_the_kernel_changes():
    top, work = scratch() / 'top', work_for(STOCK)
    shutil.copytree(TOP / 'samples', top / 'sub', ignore=shutil.ignore_patterns('kerncov-out'))
    files_in(top, {'top.c': '#include "top.h"\n' + MODULE, 'top.h': ''})
    plant_secrets(top)
    build = ['build', '-w', work, '--kdir', STOCK.dir()]
    kerncov(*build, top / 'sub')

    def products():
        return {name: (work / f'obj{top}/sub' / name).read_bytes()
                for name in ('eval.o', 'eval.gcno', 'rpn.ko', 'Module.symvers')}

    good = products()
    kill_build(top, *build)
    assert not leaks(work) and leaks(compiled_copy(work, top))

    (top / 'Makefile').write_text('$(error broken)\n')
    assert 'broken' in kerncov(*build, top, status=1).stderr
    assert products() == good and not leaks(work)

    (top / 'Makefile').write_text('obj-m := top.o\n$(shell cp $(src)/.env $(src)/made.key)\n'
                                  '$(if $(wildcard $(src)/sub/Module.symvers),,$(error none))\n')
    assert 'is now for' not in kerncov(*build, top).stderr
    assert products() == good and (work / 'modules/rpn.ko').exists()
    assert not leaks(work) and (work / f'obj{top}/top.h').exists()
    assert [path.name for path in leaks(compiled_copy(work, top))] == ['made.key']

    index = work / 'kerncov-work'
    index.write_text(index.read_text().replace(f'kdir {STOCK.dir().resolve()}', 'kdir /other'))
    said = kerncov(*build, top).stderr
    assert 'in /other, and is now for' in said and f'built from {top}/sub' in said
    assert sorted(path.name for path in work.glob('modules/*')) == ['kerncov.ko', 'top.ko']
