# SPDX-License-Identifier: GPL-2.0
"""The C unit tests of tools/testing/unit/, under the sanitizers."""

import re

import pytest

from harness import HERE, TOP, run

UNITS = TOP / 'build/unit-tests'
NAMES = [name for path in sorted((HERE / 'unit').glob('*.c'))
         for name in re.findall(r'UNIT_TEST\((\w+)\)', path.read_text())]


@pytest.mark.parametrize('name', NAMES)
def test_unit(name):
    run(UNITS, name)
