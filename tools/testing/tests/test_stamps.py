# SPDX-License-Identifier: GPL-2.0
"""Bare .gcda files have no build ID, so their stamp must tell them from another build's."""

import pytest

from fixtures import files_in
from harness import TOP, kerncov, read_lcov, run, scratch
from tiers import in_tier

SOURCES = {
    'unit.c': '#include "limit.h"\n#include "twice.h"\n'
              'int main(int argc, char **argv)\n{\n\tif (argc > LIMIT) /* seldom */\n'
              '\t\treturn twice(argc) + FROM_FLAG;\n\treturn 0;\n}\n',
    'limit.h': '#include "deep.h"\n#define LIMIT 1\n',
    'deep.h': '#define UNUSED 1\n',
    'twice.h': 'static inline int twice(int x) { return x + x; }\n',
    'other.h': '#define UNSEEN 1\n',
    'Makefile': f'KERNCOV_STEP := module\ninclude {TOP}/scripts/Makefile.exact\n'
                'unit.o:\n\t$(CC) -O1 -DFROM_FLAG=1 $(call kerncov-exactly,$(FLAGS)) -c unit.c\n',
}
# None changes a line's number or the flow of control, which is all that clang's stamp covers.
EDITS = {
    'operator': ('unit.c', 'argc >', 'argc <'),
    'comment': ('unit.c', 'seldom', 'always'),
    'header_with_code': ('twice.h', 'x + x', 'x * x'),
    'macro': ('limit.h', 'LIMIT 1', 'LIMIT 2'),
    'header_of_a_header': ('deep.h', 'UNUSED 1', 'UNUSED 2'),
    'flag': ('Makefile', 'FROM_FLAG=1', 'FROM_FLAG=2'),
}


def compile_unit(folder, clang, counters):
    """With the flags that "kerncov build" gives, without and with --inexact."""
    plugin = run('sh', TOP / 'scripts/build-plugin.sh', f'clang-{clang}').stdout.strip()
    flags = [f'KERNCOV_PLUGIN={plugin}', 'FLAGS=--coverage'] if counters == 'exact' else \
        [f'FLAGS=--coverage -fplugin={plugin} -fpass-plugin={plugin} -mllvm -kerncov-stamp-only']
    run('make', '-B', f'CC=clang-{clang}', *flags, cwd=folder)


@pytest.mark.parametrize('counters', ['exact', 'inexact'])
@pytest.mark.parametrize('clang', ['22', *in_tier('ci', '14'), *in_tier('all', '16', '19', '23')])
def test_counts_are_refused_after_any_edit_of_what_was_compiled(clang, counters):
    folder = files_in(scratch(), SOURCES)
    compile_unit(folder, clang, counters)
    run('clang-22', '--coverage', 'unit.o', cwd=folder)
    run('./a.out', cwd=folder)

    def report_after(name, old, new):
        assert old in SOURCES[name]
        files_in(folder, {**SOURCES, name: SOURCES[name].replace(old, new)})
        compile_unit(folder, clang, counters)
        return kerncov('report', '--lcov', '-', 'unit.gcda', cwd=folder, status=None)

    for kind, edit in EDITS.items():
        done = report_after(*edit)
        assert done.returncode == 1 and 'is from another build' in done.stderr, kind
    done = report_after('other.h', '1', '2')
    assert done.returncode == 0
    assert read_lcov(done.stdout)[f'{folder}/unit.c'].functions == {'main': 1}
