# SPDX-License-Identifier: GPL-2.0
"""Patches as git and diff really write them: a gate passes only on their evidence."""

import random
import re
import shutil

import pytest

from calculator import CALC, calculator, git, number, patch, patch_of
from captures import build_program, capture_program
from harness import kerncov, once, scratch
from mapped import function_of
from outputs import json_report

GATE = '--strict', '--fail-under', '100'
NEVER_RAN = [number('return -1'), number('return 7')]
# It would be refused, or list a third line, if it were taken for a part of the series.
QUOTED = 'diff --git a/calc.c b/calc.c\n' + patch_of(' 20,')


def commit(folder, files, message='Change it'):
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    git(folder, 'add', '-A')
    git(folder, 'commit', '--cleanup=verbatim', '-m', message)


def repository(*states):
    folder = scratch()
    git(folder, 'init', '-b', 'main')
    for files in states:
        commit(folder, files)
    return folder


@once
def series():
    """Three commits after "start" lead to CALC. "v1" is an earlier version of them."""
    first = CALC.replace('    return 7;\n', '').replace('        return -1;\n', '')
    folder = repository({'calc.c': first})
    git(folder, 'tag', 'start')
    commit(folder, {'calc.c': CALC.replace(' 20,', ' 21,')})
    git(folder, 'tag', 'v1')
    git(folder, 'reset', '--hard', 'start')
    commit(folder, {'calc.c': '/* Soon gone. */\n\n' + first}, f'Quote\n\n{QUOTED}\nSo much.')
    commit(folder, {'calc.c': '/* Soon gone. */\n\n' + CALC.replace('    return 7;\n', '')},
           f'Quote after dashes\n\n---\n{QUOTED}')
    commit(folder, {'calc.c': CALC}, 'Quote a part\n\n' + ''.join(QUOTED.splitlines(True)[:6]))
    return folder


def review(text, *options, status=0, captures=None):
    return kerncov('report', '--diff', '-', *options, *captures or [calculator().tests['both']],
                   input=text, status=status)


def added(text):
    [file] = json_report('--diff', '-', calculator().tests['both'], input=text)['patch']['files']
    return [line['line'] for line in file['lines'] if line['sign'] == '+']


@pytest.mark.parametrize('words', [
    'format-patch --stdout', 'format-patch --stdout --cover-letter --interdiff v1',
    'format-patch --stdout --cover-letter --range-diff v1', 'format-patch --stdout --no-signature',
    'format-patch --stdout --no-stat', 'log -p', 'log -p --reverse', 'log -p --stat',
    'log -p --oneline', 'log -p --format=', 'log -p --format=fuller -U0', 'log -p --format=email'])
def test_a_series_has_only_its_commits_lines_in_whatever_order(words):
    assert added(git(series(), *words.split(), 'start..')) == NEVER_RAN


def test_a_series_adds_the_lines_that_are_left_of_it():
    """Each line has a text of its own, so those that the first version lacks are the added."""
    rng, versions = random.Random(1), [CALC.splitlines(True)]
    for step in range(40):
        lines = versions[0].copy()
        del lines[rng.randrange(len(lines))]
        lines.insert(rng.randrange(len(lines)), f'old {step}\n')
        versions.insert(0, lines)
    texts = [''.join(lines) for lines in versions]
    unique = [line for line in versions[-1] if versions[-1].count(line) == 1]
    found = added(''.join(map(patch, texts, texts[1:])))
    assert [line for n in found if (line := versions[-1][n - 1]) in unique] == \
        [line for line in unique if line not in versions[0]]


def test_a_log_with_a_merge_or_a_gap_is_refused():
    folder = shutil.copytree(series(), scratch() / 'copy')
    gap = git(folder, 'show', 'HEAD', 'HEAD~2')
    assert 'do not follow' in review(gap, status=1).stderr
    git(folder, 'merge', '-s', 'ours', '-m', 'Merge v1', 'v1')
    assert 'has a merge' in review(git(folder, 'log', '-p', 'start..'), status=1).stderr


@pytest.mark.parametrize('words', ['diff HEAD~', 'format-patch --stdout -1', 'show'])
def test_a_patch_that_is_cut_in_its_header_is_refused(words):
    """Its first file passes the gate."""
    folder = repository({'README': 'a\n', 'calc.c': CALC.replace('    return 7;\n', '')},
                        {'README': 'b\n', 'calc.c': CALC})
    text = git(folder, *words.split())
    start, end = text.index('diff --git a/calc.c'), text.index('+    return 7')
    review(text[:start] if words == 'diff HEAD~' else '', *GATE)
    ends = [match.end() for match in re.finditer('\n', text) if start < match.end() <= end]
    for cut in start + 4, *ends[:4], *(each - 5 for each in ends[:5]):
        assert 'cut short' in review(text[:cut], *GATE, status=1).stderr, text[:cut]


@pytest.mark.parametrize('old, context', [
    (CALC.replace('    return 7;\n', ''), 3), (CALC.replace('    return 7;\n', ''), 0),
    (CALC[:CALC.index('\nint unused')], 3), (CALC.replace('return 7', 'return 6'), 3), ('', 3)],
    ids=['a line', 'no context', 'at the end', 'a change', 'a file'])
def test_a_reversed_patch_is_refused(old, context):
    text = patch(CALC, old, after='b/calc.c' if old else '/dev/null', context=context)
    assert 'reversed' in review(text, status=1).stderr


@pytest.mark.parametrize('context', [0, 3])
def test_a_patch_that_only_removes_lines_passes(context):
    for old in CALC.replace('    return 7', '    add(1, 2);\n    return 7'), CALC + 'int x;\n':
        review(patch(old, CALC, context=context), *GATE)


def test_a_c_file_that_is_called_binary_is_refused():
    folder = repository({'.gitattributes': '* -diff\n', 'calc.c': '', 'firmware': 'a'},
                        {'calc.c': CALC, 'firmware': 'b'})
    for options in [], ['--binary']:
        assert 'calc.c is left out: the patch calls it binary' in \
            review(git(folder, 'diff', *options, 'HEAD~'), status=1).stderr
        review(git(folder, 'diff', *options, 'HEAD~', 'firmware'), *GATE)
    review(git(folder, 'diff', 'HEAD~'), '--skip', 'calc.c', *GATE)
    assert 'calls it binary' in review('Binary files a/calc.c and b/calc.c differ\n',
                                       status=1).stderr


def test_all_lines_of_a_copy_are_added():
    for original in CALC, CALC.replace('return 7', 'return 6'):
        text = git(repository({'old.c': original}, {'calc.c': CALC}), 'diff', '-C', '-C', 'HEAD~')
        assert 'copy from' in text and added(text) == list(range(1, CALC.count('\n') + 1))


def test_strict_fails_for_a_new_commit_of_a_submodule():
    folder = repository({'README': ''})
    for digit in '12':
        git(folder, 'update-index', '--add', '--cacheinfo', f'160000,{digit * 40},lib')
        git(folder, 'commit', '-m', 'Move it')
    for style in 'short', 'log':
        text = git(folder, 'diff', f'--submodule={style}', 'HEAD~', 'HEAD')
        assert 'lib is a submodule' in review(text, '--strict', status=1).stderr
        review(text, '--strict', '--skip', 'lib')


def test_a_submodule_with_its_own_diff_is_gated():
    outer = repository({'README': ''})
    inner = shutil.copytree(series(), outer / 'lib')
    for name in 'start', 'main':
        git(inner, 'checkout', name)
        commit(outer, {})
    done = review(git(outer, 'diff', '--submodule=diff', 'HEAD~'), '--strict')
    assert done.stdout.split() == [f'lib/calc.c:{line}' for line in NEVER_RAN]


@pytest.mark.parametrize('lists', [False, True])
def test_strict_fails_for_a_header_that_no_measured_unit_includes(lists):
    """Only the list that Kbuild leaves beside an object knows what an #if has left out."""
    headers = {name: '#define A 1\n' for name in ('inner.h', 'unused.h', 'off.h')}
    source = build_program({'a.c': '#include "outer.h"\nint main(void) { return 0; }\n',
                            'outer.h': '#include "inner.h"\n#if 0\n#include "off.h"\n#endif\n',
                            **headers})
    if lists:
        (source / '.a.o.cmd').write_text(
            f'\ndeps_a.o := \\\n  {source}/outer.h \\\n  inner.h \\\n\n')
    capture = capture_program(source)
    for name, status in [('inner.h', 0), ('unused.h', 1)] + [('off.h', 1)] * lists:
        done = review(patch('#define A 0\n', headers[name], f'a/{name}', f'b/{name}'), '--strict',
                      captures=[capture], status=status)
        assert ('no measured unit includes' in done.stderr) == bool(status)


def test_a_lone_cr_ends_a_line_as_it_does_for_the_compiler():
    """For git the added line is the fourth. For clang it is the fifth and the sixth."""
    old = '/* One\rtwo */\nint main(int argc, char **argv)\n{\nreturn 0;\n}\n'
    new = old.replace('return 0', 'if (argc > 1)\rreturn 1;\nreturn 0')
    folder, capture = repository({'a.c': old}, {'a.c': new}), capture_program(
        build_program({'a.c': new}))
    git(folder, 'diff', 'HEAD~', '--output=patch')
    done = kerncov('report', '--diff', folder / 'patch', *GATE, capture, status=1)
    assert done.stdout == 'a.c:6\n' and '1 of 2 lines ran' in done.stderr


def test_reports_hold_no_text_of_files_that_are_not_c_or_are_skipped():
    program = function_of('if (a == 0xdecaf && b) sink++;',
                          **{'g.c': 'int g(void) { return 1; }\n'})
    same, out = '/* Both have it. */\n' * 9, scratch()
    folder = repository({'.env': 'A=decaf\n', 'key': f'{same}decaf\n', 'f.c': ''})
    (folder / 'key').unlink()
    commit(folder, {'.env': 'A=decaf2\n', 'renamed.c': same, 'private.c': 'int decaf;\n',
                    'f.c': (program.source / 'f.c').read_text(), 'public.c': 'int shown;\n'})
    review(git(folder, 'diff', 'HEAD~'), '-w', program.work, '--skip', 'f.c', '--skip', 'private.c',
           '--html', out, '--json', out / 'json', captures=[program.capture('one', '000')])
    texts = {path.name: path.read_text() for path in out.rglob('*') if path.is_file()}
    assert not [name for name, text in texts.items() if 'decaf' in text]
    for name in 'json', 'summary.js':
        assert 'int shown' in texts[name] and '.env' in texts[name]
