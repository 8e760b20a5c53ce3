#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Check the layers of the tool, by its #include lines and by the symbols of its objects."""

import argparse
import graphlib
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may use those in later rows, and those in its own row unless that makes a cycle.
ROWS = [{'builtin'}, {'report', 'runner'}, {'analysis', 'machine'}, {'coverage', 'guest', 'build'},
        {'capture', 'work', 'recover'}, {'format'}, {'lib'}]
ROW_OF = {folder: number for number, row in enumerate(ROWS) for folder in row}
# No files of this folder call one another in a circle, and only these call the importer.
MODEL, IMPORTER = 'coverage', 'coverage/import/'
MAY_IMPORT = {'coverage/coverage.c', 'coverage/tests.c'}

EXITS = re.compile(r'_?exit|_Exit|quick_exit|abort|v?errx?|error(_at_line)?|__assert_fail')
MAY_EXIT = {
    ('lib/alloc.c', 'abort'),       # out of memory
    ('lib/process.c', '_exit'),     # a child whose exec failed
    ('guest/command.c', '_exit'),   # likewise
    ('guest/init.c', '_exit'),      # the guest's process 1
}

# What prints or reaches a file: in libc, perhaps under a fortified name, and in lib/.
# Without these, fprintf() and its kind can only get a stream in memory, or the caller's.
LIBC_IO = re.compile(r'(__)?(std(in|out|err)|v?d?printf|puts|putchar|perror|v?warnx?|syslog|'
                     r'f?(re|d)?open(at|dir)?|creat|p?(read|write)v?|mmap|[fl]?stat(at)?|access|'
                     r'unlink|rename|mkdir|popen|system)(64)?(_unlocked)?(_chk|_2)?')
LIB_IO = {f'lib/{name}.c' for name in
          'error file output process storage temp unpack unpacker unpacker-static'.split()}
ONLY_FORMATS = {'problem_text'}


def folder_of(file: str) -> str:
    return file.split('/')[0]


def symbols(objects: Path, file: str, kind: str) -> list[str]:
    return subprocess.check_output(
        ['nm', '--extern-only', '--just-symbols', kind, (objects / file).with_suffix('.o')],
        text=True).split()


def includes(top: Path, file: str) -> Iterator[str]:
    """The files of the tool that file includes."""
    for name in re.findall(r'^\s*#\s*include\s*"(.*?)"', (top / file).read_text(), re.M):
        path = next((path.resolve() for path in ((top / file).parent / name, top / name)
                     if path.exists()), None)
        if path and path.is_relative_to(top):
            yield str(path.relative_to(top))


def wrong_uses(uses: list[tuple[str, str, str]]) -> Iterator[str]:
    """A use is a file, the file that it uses, and the words for that."""
    beside: dict[str, set[str]] = {}
    for file, other, how in uses:
        user, used = folder_of(file), folder_of(other)
        if ROW_OF[used] < ROW_OF[user]:
            yield f'{file} {how}, but {used}/ is above {user}/'
        elif ROW_OF[used] == ROW_OF[user] and used != user:
            beside.setdefault(user, set()).add(used)
    try:
        graphlib.TopologicalSorter(beside).prepare()
    except graphlib.CycleError as error:
        yield f'these folders use each other: {", ".join(sorted(set(error.args[1])))}'


def wrong_calls(calls: list[tuple[str, str, str]]) -> Iterator[str]:
    """Those within the model's folder."""
    called: dict[str, set[str]] = {}
    for file, other, how in calls:
        called.setdefault(file, set()).add(other)
        if other.startswith(IMPORTER) and not file.startswith(IMPORTER) and file not in MAY_IMPORT:
            yield f'{file} {how}, but the model and its reader do not depend on the importer'
    try:
        graphlib.TopologicalSorter(called).prepare()
    except graphlib.CycleError as error:
        yield f'these files call each other: {", ".join(sorted(set(error.args[1])))}'


def findings(top: Path, objects: Path) -> Iterator[str]:
    files = sorted(str(path.relative_to(top)) for path in top.rglob('*.[ch]'))
    if strays := [file for file in files if folder_of(file) not in ROW_OF]:
        yield from (f'{file} is in no layer' for file in strays)
        return
    units = [file for file in files if file.endswith('.c')]
    home = {name: file for file in units for name in symbols(objects, file, '--defined-only')}
    uses = [(file, other, f'includes {other}') for file in files for other in includes(top, file)]

    for file in units:
        for name in symbols(objects, file, '--undefined-only'):
            if name in home:
                uses.append((file, home[name], f'uses {name} of {home[name]}'))
            elif EXITS.fullmatch(name) and folder_of(file) != 'builtin' and \
                    (file, name) not in MAY_EXIT:
                yield f'{file} uses {name}, but only builtin/ exits'
            if folder_of(file) == 'format' and name not in ONLY_FORMATS and \
                    (home[name] in LIB_IO if name in home else LIBC_IO.fullmatch(name)):
                yield f'{file} uses {name}, but format/ neither prints nor opens files'
    yield from wrong_uses(uses)
    yield from wrong_calls([(file, other, how) for file, other, how in uses if other.endswith('.c')
                            and folder_of(file) == folder_of(other) == MODEL])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('sources', type=Path, help='the folder that holds the layers')
    parser.add_argument('objects', type=Path, help='the same tree, with a .o for each .c')
    args = parser.parse_args()
    found = list(findings(args.sources.resolve(), args.objects))
    for finding in found:
        print(f'layers: {finding}', file=sys.stderr)
    return int(bool(found))


if __name__ == '__main__':
    sys.exit(main())
