# SPDX-License-Identifier: GPL-2.0
"""A file is one file, whichever symbolic links lead to it."""

import difflib
import re

import pytest

from captures import capture_program
from fixtures import STOCK, TINY_MODULE, build_module, files_in, work_for
from harness import kerncov, once, read_lcov, report, run, scratch
from mapped import write_build_capture
from tiers import in_tier, tier

PICK = 'static inline int pick(int v)\n{\n\tif (v == 1)\n\t\treturn 1;\n\tif (v == 2)\n' \
       '\t\treturn 2;\n\treturn 3;\n}\n'
REAL = '#include "alias.h"\nint real(int v)\n{\n\tif (v == 9)\n\t\treturn 5;\n' \
       '\treturn pick(3);\n}\n'


def linked_sources(main):
    """One header has four names, one .c file is a link, and a folder is one to a neighbour."""
    top = scratch()
    source = files_in(top / 'driver', {
        'common/pick.h': PICK, 'common/real.c': REAL, 'main.c': main,
        'two.c': '#include "self/self/common/pick.h"\nint two(void) { return pick(2); }\n',
        'far.c': '#include "vendor/far.h"\nint far(void) { return away(); }\n',
        'near.c': '#include "../theirs/far.h"\n#include "deep/../pick.h"\n'
                  'int near(void) { return away() + pick(2); }\n',
        '../theirs/far.h': 'static inline int away(void)\n{\n\treturn 0;\n}\n',
        'common/inner/empty': ''})
    for name, target in {'self': '.', 'alias.h': 'common/pick.h', 'link.c': 'common/real.c',
                         'vendor': '../theirs', 'deep': 'common/inner'}.items():
        (source / name).symlink_to(target)
    return source


def real_files(source):
    return {str((source / name).resolve()) for name in
            ('main.c', 'two.c', 'far.c', 'near.c', 'link.c', 'alias.h', 'vendor/far.h')}


@once
def program():
    source = linked_sources('#include "common/pick.h"\nint two(), real(int), far(), near();\n'
                            'int main(void) { pick(1), two(), real(0), far(), near(); }\n')
    units = sorted(source.glob('*.c'))
    run('clang-19', '--coverage', '-I', source, '-c', *units, cwd=source)
    run('clang-19', '--coverage', *(unit.with_suffix('.o') for unit in units), cwd=source)
    return source, capture_program(source)


def counts(*options):
    return read_lcov(kerncov('report', '--lcov', '-', *options, program()[1]).stdout)


def patch_of(*names):
    return ''.join(line for name in names for line in difflib.unified_diff(
        REAL.replace('5', '4').splitlines(True), REAL.splitlines(True), f'a/{name}', f'b/{name}'))


def test_counts_by_all_names_add_up():
    source, files = program()[0], counts()
    assert set(files) == real_files(source)
    header = files[f'{source}/common/pick.h']
    assert header.functions == {'pick': 4}
    assert [header.lines[number] for number in (4, 6, 7)] == [1, 2, 1]
    assert files[f'{source.parent}/theirs/far.h'].functions == {'away': 2}


@pytest.mark.parametrize('names', ['common/real.c', 'link.c', 'common/real.c link.c'])
def test_a_patch_finds_the_file_by_any_name_and_counts_it_once(names):
    """"diff -r" follows links, and so gives a change under each name."""
    done = kerncov('report', '--diff', '-', '--fail-under', '100', program()[1],
                   input=patch_of(*names.split()), status=1)
    assert done.stdout == f'{names.split()[0]}:5\n'


def test_a_new_link_in_a_patch_is_not_taken_for_its_targets_text():
    link = 'diff --git a/link.c b/link.c\nnew file mode 120000\nindex 0000000..1234567\n' \
           '--- /dev/null\n+++ b/link.c\n@@ -0,0 +1 @@\n+common/real.c\n' \
           '\\ No newline at end of file\n'
    done = kerncov('report', '--diff', '-', program()[1], input=link + patch_of('common/real.c'))
    assert done.stdout == 'common/real.c:5\n' and 'link.c has no measured code' in done.stderr


def test_a_links_name_chooses_a_file_but_skips_none_that_has_another():
    source = program()[0]
    assert set(counts('--only', 'alias.h')) == {f'{source}/common/pick.h'}
    assert set(counts('--skip', 'alias.h', '--skip', 'link.c')) == \
        real_files(source) - {f'{source}/common/real.c'}


@tier('ci')
@pytest.mark.parametrize('mode', ['gcov', *in_tier('all', 'source', 'mcdc')])
def test_a_build_remembers_where_its_links_led(mode):
    source, work = linked_sources(TINY_MODULE), work_for(STOCK)
    files_in(source, {'Kbuild': 'obj-m := m.o\nm-y := main.o two.o far.o near.o link.o\n'
                                'ccflags-y := -w -I$(src) -include $(src)/limit.h\n',
                      'common/macros.h': '#define LIMIT 2\n'})
    (source / 'limit.h').symlink_to('common/macros.h')
    built = build_module(work, source, '--mode', mode).stdout
    wanted = real_files(source)
    for name in 'self', 'alias.h', 'link.c', 'vendor', 'deep', 'limit.h':
        (source / name).unlink()
    (source / 'alias.h').symlink_to('two.c')
    # A window in which nothing ran.
    capture = write_build_capture(re.search(r'build ID (\w+)', built)[1],
                                  'boot 1\ngeneration 0\nwindow 1\n')
    assert set(report(work, capture)) == wanted
    patch = patch_of('common/real.c') + '--- a/common/macros.h\n+++ b/common/macros.h\n' \
        '@@ -1 +1 @@\n-#define LIMIT 1\n+#define LIMIT 2\n'
    assert kerncov('report', '-w', work, '--diff', '-', '--strict', capture,
                   input=patch).stdout == 'common/real.c:5\n'
