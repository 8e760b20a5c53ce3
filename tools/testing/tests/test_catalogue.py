# SPDX-License-Identifier: GPL-2.0
"""Each line of the catalogue, against the declarations of three versions of Linux."""

import re

from harness import TOP, get_kernel
from tiers import tier

FOLDERS = ('include/linux', 'include/crypto', 'include/media', 'include/asm-generic',
           'arch/x86/include/asm')
DECLARATION = re.compile(r'^(?![\s#])((?:[^;{}#()]|__\w+\([^()]*\))*?)\b(\w+)\s*'
                         r'\(((?:[^(){};]|\([^()]*\))*)\)(?:\s*__\w+(?:\([^()]*\))?)*\s*[;{]', re.M)
# What the parameter that a setting names must look like.
PARAMETERS = {'size': r'size|count|len|nbits|\bn$|char \*s$|long$', 'old': r'void \*',
              'slab-flags': 'slab_flags_t', 'state': 'int state', 'bad-address': '__user'}


def declarations(version):
    """By name, the result's type and the parameters."""
    found = {}
    for path in (path for folder in FOLDERS
                 for path in (get_kernel('source', version) / folder).rglob('*.h')):
        text = re.sub(r'/\*.*?\*/', '', path.read_text(errors='replace'), flags=re.S)
        for result, name, parameters in DECLARATION.findall(text):
            plain = re.sub(r'^(?:_(?!_))?(.*)_noprof$', r'\1', name)
            found.setdefault(plain, []).append(
                (result, [part.strip() for part in re.split(r',(?![^(]*\))', parameters)]))
    return found


def check(failure, settings, result, parameters):
    assert '*' in result or failure != 'NULL'
    assert '*' not in result or failure == 'NULL' or failure.startswith('-E')
    assert 'gfp_t' in ''.join(parameters) or 'nowait' not in settings
    assert re.search('page|folio', result) or 'page' not in settings
    for key, position in re.findall(r'([-\w]+)=(\d+)', ' '.join([failure, *settings])):
        assert key == 'arguments' or re.search(PARAMETERS[key], parameters[int(position) - 1])


@tier('all')
def test_each_line_fits_each_version_that_has_its_function():
    versions = [declarations(version) for version in ('6.1', '6.12', '7.3')]
    lines = [line.split() for line in (TOP / 'scripts/faults.list').read_text().splitlines()
             if line and line[0] != '#']
    for name, failure, *settings in lines:
        fitting = [(result, parameters) for version in versions
                   for result, parameters in version.get(name, [])
                   if 'arguments' not in ''.join(settings) or
                   f'arguments={len(parameters)}' in settings]
        print(name, fitting)
        assert fitting
        for result, parameters in fitting:
            check(failure, settings, result, parameters)
    assert len(lines) > 150
