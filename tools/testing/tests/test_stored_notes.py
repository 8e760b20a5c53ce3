# SPDX-License-Identifier: GPL-2.0
"""Stored builds of one program, whose f() had the calls (1, 1), (1, 0) and (7, 0).

notes-1 is in mcdc mode, with exact notes that have no description, the description of decisions
in its binary, and a JSON report. notes-2 is a default build whose notes have a description.
"""

import pytest

from harness import HERE, unpack
from outputs import json_report


def stored(name):
    return unpack(HERE / f'formats/{name}.tar.gz') / 'work'


@pytest.mark.parametrize('name', ['notes-1', 'notes-2'])
def test_lines_and_vectors_still_open(name):
    [file] = json_report('-w', stored(name))['files']
    counts = {line['line']: line['count'] for line in file['lines']}
    assert [counts[number] for number in (2, 4, 5, 10, 12, 15)] == [3, 3, 1, 0, 2, 3]
    [decision] = file['decisions']
    assert {one['values']: one['count'] for one in decision['vectors']} == \
        {'F-': 0, 'TF': 2, 'TT': 1}


def test_build_without_a_description_gives_the_figures_that_it_gave():
    work = stored('notes-1')
    report = json_report('-w', work, '--base', work / 'report.json')
    assert report['totals'] == report['base']['totals'] and len(report['totals']) == 5


def test_base_without_descriptions_lists_no_loss_for_what_it_had_wrong():
    """It has the return under the range of cases as run."""
    report = json_report('-w', stored('notes-2'), '--base', stored('notes-1') / 'report.json',
                         '--fail-on-loss')
    assert not report['base']['losses']
    assert [line['count'] for line in report['files'][0]['lines'] if line['line'] == 8] == [0]


def test_numbered_branch_is_justified_only_where_branches_have_no_words():
    def justified(name):
        work = stored(name)
        [source] = work.glob('builds/*/source')
        (source / 'f.c.justify').write_text(
            'f branch 2 of condition 1 in `if (a && b)`: a is set\n')
        report = json_report('-w', work, '--map', f'/srv/sample={source}')
        return report['justified'], report['unjustified']

    assert justified('notes-1') == (['f.c:4: branch 2 of condition 1: a is set'], [])
    assert justified('notes-2') == \
        ([], ['f.c.justify:1: a branch has no number; write branch `a` false'])
