# SPDX-License-Identifier: GPL-2.0
"""The check of the tool's layers that "make lint" runs, on made-up trees."""

import pytest

from harness import HERE, run, scratch

SOUND = {
    'builtin/main.c': '#include "report/table.h"\n'
                      'void exit(int); int main(void) { exit(table()); }',
    'report/table.h': 'int table(void);',
    'report/table.c': '#include "runner/list.h"\nint table(void) { return 0; }',
    'runner/list.h': '',
    'coverage/lines.c': 'int spans(void); int lines(void) { return spans(); }',
    'coverage/import/raw.c': 'int lines(void); int raw(void) { return lines(); }',
    'lib/error.c': 'int puts(const char *); void notice(void) { puts(""); }',
}


def check(files, status):
    top = scratch()
    for name, text in {**SOUND, **files}.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text + '\n')
    run('sh', '-ec', 'for c; do cc -O2 -D_FORTIFY_SOURCE=2 -iquote . -c $c -o ${c%.c}.o; done', '-',
        *top.rglob('*.c'), cwd=top)
    return run(HERE / 'layers.py', top, top, status=status).stderr


def test_sound_tree_passes():
    assert not check({}, 0)


@pytest.mark.parametrize('name, text, finding', [
    ('work/a.h', '#include "report/table.h"', 'includes report/table.h, but report/ is above'),
    ('work/b.h', '#include "../runner/list.h"', 'includes runner/list.h, but runner/ is above'),
    ('lib/a.c', 'int table(void); int f(void) { return table(); }', 'uses table of report/'),
    ('runner/a.h', '#include "report/table.h"', 'use each other: report, runner'),
    ('capture/a.c', '#include <err.h>\nvoid f(void) { errx(1, "no"); }', 'only builtin/ exits'),
    ('format/a.c', '#include <stdio.h>\nvoid f(int n) { printf("%d", n); }', 'neither prints'),
    ('format/b.c', '#include <fcntl.h>\nint f(int n) { return open("a", n); }', 'nor opens'),
    ('format/c.c', 'void notice(void); void f(void) { notice(); }', 'uses notice, but format/'),
    ('other/a.h', '', 'other/a.h is in no layer'),
    ('coverage/a.c', 'int lines(void); int spans(void) { return lines(); }', 'call each other'),
    ('coverage/b.c', 'int raw(void); int f(void) { return raw(); }', 'depend on the importer'),
], ids=['include', 'relative', 'call', 'cycle', 'exit', 'print', 'open', 'message', 'stray',
        'circle', 'importer'])
def test_breach_is_named(name, text, finding):
    assert finding in check({name: text}, 1)
