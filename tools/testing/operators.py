# SPDX-License-Identifier: GPL-2.0
"""Finding the && and || that the compiler parsed without our plugin, and accounting for each.

A copy of the source has a tag after each operator. The tags that the preprocessor lets through,
with the unit's own command, are the operators that were parsed.
"""

import json
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import run, scratch

Place = tuple[int, int]
QUOTED = r'''"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\''''
SKIPPED = rf'/\*.*?\*/|//[^\n]*|{QUOTED}|^[ \t]*#[ \t]*(?:el)?if\b(?:\\\n|[^\n])*'
DEFINITION = re.compile(r'^[ \t]*#[ \t]*define\b(?:\\\n|[^\n])*', re.M)


@dataclass(frozen=True, order=True)
class Operator:
    name: str           # of its file, from the folder
    place: Place
    following: Place    # the file's next operator
    in_macro: bool


def overlay_of(folder: Path, copy: Path) -> Path:
    (copy / 'overlay').write_text(json.dumps({'version': 0, 'use-external-names': False, 'roots': [
        {'type': 'directory-remap', 'name': str(folder), 'external-contents': str(copy)}]}))
    return copy / 'overlay'


def tag(folder: Path) -> tuple[Path, list[Operator]]:
    """An overlay with which clang sees folder tagged, and the operator that each tag stands for."""
    copy = scratch()
    operators: list[Operator] = []
    for path in folder.rglob('*.[ch]'):
        name, text = str(path.relative_to(folder)), path.read_text('latin-1')
        ends = [found.end() for found in re.finditer(rf'{SKIPPED}|(&&|\|\|)', text, re.S | re.M)
                if found[1]]
        places = [(text.count('\n', 0, end) + 1, end - 2 - text.rfind('\n', 0, end))
                  for end in [*ends, len(text)]]
        macros = [found.span() for found in DEFINITION.finditer(text)]
        for end, place, following in reversed(list(zip(ends, places, places[1:]))):
            text = f'{text[:end]} OPERATOR_{len(operators)} {text[end:]}'
            operators.append(Operator(name, place, following, any(a < end <= b for a, b in macros)))
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_text(text, 'latin-1')
    return overlay_of(folder, copy), operators


def preprocessed(command_file: Path, overlay: Path, cwd: Path) -> str:
    command = command_file.read_text().split('\n')[0].partition(' := ')[2]
    *words, source = shlex.split(command.partition(' ; ')[0].partition(' -c -o ')[0]) + \
        re.findall(r' -c -o \S+ (\S+)', command)
    words = [word for word in words if not word.startswith('-Wp,-MMD')]
    return run(*words, '-ivfsoverlay', overlay, '-w', '-E', source, cwd=cwd).stdout


def parsed(folder: Path, command_files: Iterable[Path],
           cwd: Path) -> set[tuple[Operator, str, int]]:
    """Each operator, with the file and line that use it if it is in a macro's definition."""
    overlay, operators = tag(folder)
    found = set()
    for command_file in command_files:
        output = preprocessed(command_file, overlay, cwd)
        parts = re.split(r'^# (\d+) "(.*)".*\n', output, flags=re.M)
        for first, path, text in zip(parts[1::3], parts[2::3], parts[3::3]):
            lines = text.split('\n') if 'OPERATOR_' in text else []
            for line, code in enumerate(lines, int(first)):
                tags: list[str] = re.findall(rf'{QUOTED}|\bOPERATOR_(\d+)', code)
                for one in (operators[int(number)] for number in tags if number):
                    found.add((one, str((cwd / path).resolve().relative_to(folder)), line)
                              if one.in_macro else (one, one.name, one.place[0]))
    return found


def compiled_texts(folder: Path, command_files: Iterable[Path], cwd: Path) -> dict[str, str]:
    """By name, each file of folder that is compiled, without what #if keeps from every unit."""
    copy, parts = scratch(), {}
    for path in folder.glob('*.[ch]'):
        parts[path.name] = re.findall(r'.*?(?:^[ \t]*#[ \t]*(?:if|el|endif)(?:\\\n|[^\n])*\n|\Z)',
                                      path.read_text('latin-1'), re.S | re.M)
        marked = (f'PART "{path.name}" {n}\n{part}' for n, part in enumerate(parts[path.name]))
        (copy / path.name).write_text(''.join(marked), 'latin-1')
    kept = {found for file in command_files for found in
            re.findall(r'PART "(.*?)" (\d+)', preprocessed(file, overlay_of(folder, copy), cwd))}
    return {name: ''.join(part for number, part in enumerate(all) if (name, str(number)) in kept)
            for name, all in parts.items()}


def account(report: dict[str, Any], source: Path,
            operators: set[tuple[Operator, str, int]]) -> dict[str, list[str]]:
    """Sort operators into "measured", "absent", and each reason for not measuring them."""
    decisions = {file['path']: file['decisions'] for file in report['files']}
    listed = [found.groups() for text in report['not_measured']
              if (found := re.fullmatch(r'(.*?):(\d+):(\d+): (.*)', text))]
    sorted_out: dict[str, list[str]] = {}
    for one, name, line in sorted(operators):
        lines = (source / name).read_text('latin-1').split('\n')

        def same_statement(other: int) -> bool:
            return ';' not in ''.join(lines[min(line, other) - 1:max(line, other) - 1])

        def holds(decision: dict[str, Any]) -> bool:
            if one.in_macro:
                return same_statement(decision['line'])
            starts = [(each['line'], each['column']) for each in decision['conditions']]
            return min(starts) < one.place and any(one.place < at < one.following for at in starts)

        reasons = (reason for path, first, column, reason in listed
                   if f'{source}/{name}'.endswith(f'/{path.lstrip("/")}') and
                   same_statement(int(first)) and
                   (one.in_macro or (int(first), int(column)) < one.place))
        measured = any(map(holds, decisions.get(f'{source}/{name}', [])))
        sorted_out.setdefault('measured' if measured else next(reasons, 'absent'),
                              []).append(f'{name}:{line}')
    return sorted_out


def assert_accounted_for(report: dict[str, Any], source: Path,
                         operators: set[tuple[Operator, str, int]]) -> None:
    sorted_out = account(report, source, operators)
    print(f'{source.name}: {len(operators)} operators:',
          {verdict: len(places) for verdict, places in sorted_out.items()})
    assert not sorted_out.get('absent')
    # lib/errname.c has one in each index of a table.
    at_run_time = sum(len(places) for verdict, places in sorted_out.items()
                      if 'only the compiler' not in verdict)
    assert len(sorted_out['measured']) >= 0.95 * at_run_time > 20
