# SPDX-License-Identifier: GPL-2.0
"""A build compiles only what has changed, and gives what a clean one would."""

import os
import re

from fixtures import STOCK, TINY_MODULE, build_id, build_module, files_in, work_for
from harness import scratch
from tiers import tier


def function(name, value):
    return f'int {name}(void) {{ return {value}; }}\n'


def compiled(done):
    return sorted(re.findall(r'CC \[M\] .*/(\w+)\.o$', done.stderr, re.M))


def replace_by_older(path, text):
    """As unpacking an archive does."""
    path.write_text(text)
    os.utime(path, (1, 1))


@tier('ci')
def test_only_what_an_edit_touches_is_compiled():
    top, work = scratch(), work_for(STOCK)
    source = files_in(top / 'driver', {
        'Makefile': 'obj-m := m.o\nm-y := main.o a.o b.o c.o\n'
                    'ccflags-y := -I$(src)/first -I$(src)/include\n',
        'main.c': TINY_MODULE, 'a.c': function('a', 1), 'include/b.h': '#define B 1\n',
        'b.c': '#include <b.h>\n' + function('b', 'B'),
        'c.c': '#include "../c.h"\n' + function('c', 'C'), '../c.h': '#define C 1\n',
    })
    everything = ['a', 'b', 'c', 'main']

    def build(*options, **expected):
        return compiled(build_module(work, source, *options, **expected))

    assert build() == everything
    (source / 'main.c').touch()
    assert build() == []
    replace_by_older(source / 'a.c', function('a', 2))
    assert build() == ['a']
    (source / 'include/b.h').write_text('#error\n')
    assert build(status=1) == ['b']
    (source / 'include/b.h').write_text('#define B 2\n')
    (top / 'c.h').write_text('#define C 2\n')
    assert build() == ['b', 'c']

    def result():
        id = build_id(work / 'modules/m.ko')
        return id, {path: path.read_bytes() for path in work.glob(f'builds/{id}/**/*')
                    if path.is_file()}

    incremental = result()
    assert build('--clean') == everything and result() == incremental

    # make would notice none of these.
    replace_by_older(top / 'c.h', '#define C 3\n')
    assert 'c' in build()
    files_in(source, {'first/b.h': '#define B 3\n'})
    assert 'b' in build()
    (source / 'a.c').unlink()
    assert 'a.o' in build_module(work, source, status=1).stderr


@tier('ci')
def test_own_build_keeps_what_it_generated_and_drops_what_it_no_longer_makes():
    """Its Makefile does not know that the module depends on the header."""
    source, work = files_in(scratch(), {
        'Makefile': 'a.ko: a.c made.h\n\t$(MAKE) -C $(KDIR) M=$(CURDIR) modules\n'
                    'made.h:\n\techo >$@\n',
        'Kbuild': 'obj-m := a.o b.o\n', 'a.h': '',
        'a.c': '#include "a.h"\n' + TINY_MODULE, 'b.c': '#include "made.h"\n' + TINY_MODULE,
    }), work_for(STOCK)

    def build():
        return compiled(build_module(work, source, '--command', 'make'))

    assert build() == ['a', 'b']
    (source / 'a.h').write_text(function('a', 1))
    assert build() == ['a']
    (source / 'Kbuild').write_text('obj-m := a.o\n')
    build()
    assert sorted(path.name for path in work.glob('modules/*')) == ['a.ko', 'kerncov.ko']
