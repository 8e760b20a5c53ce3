# SPDX-License-Identifier: GPL-2.0
"""Decorators that say which tier a test is in, and on which kernels it runs.

check   needs no kernel and no guest. A test with no decorator is here.
test    needs Debian's 6.1 or the kernel "builtin", and fits in the 15 minutes of "make test".
        A test that needs a build or a boot of its own seldom does.
ci      needs more time, or something that only Debian's 6.12 has.
all     everything else, and each run on Debian's 6.12 of a test that runs on 6.1 too.

A test with several tiers is in the slowest. One that uses a kernel of a slower tier fails.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pytest

from fixtures import STOCK, STOCK_NEW, TESTED, cases_for
from harness import TIERS, Kernel


def tier(name: str, *kernels: Kernel) -> pytest.MarkDecorator:
    """Put a test in a tier. With kernels, only its runs on those."""
    assert name in TIERS
    return pytest.mark.tier(name, *kernels)


def in_tier(name: str, *values: object) -> Iterable[object]:
    """Values for pytest.mark.parametrize that are in a slower tier than their test."""
    return [pytest.param(value, marks=tier(name)) for value in values]


def marks_of(kernel: Kernel, kernels: Sequence[Kernel]) -> list[pytest.MarkDecorator]:
    """One worker takes all tests of a kernel, since they may rebuild it. None rebuilds Debian's."""
    repeats = kernel == STOCK_NEW and STOCK in kernels
    return [tier('all' if repeats else kernel.tier),
            *([] if kernel.config == 'stock' else [pytest.mark.xdist_group(kernel.name)])]


def on(*kernels: Kernel) -> pytest.MarkDecorator:
    """Run a test with each of these as "kernel", in the tier that kernels.list gives it."""
    return pytest.mark.parametrize('kernel', [
        pytest.param(kernel, id=kernel.name, marks=marks_of(kernel, kernels))
        for kernel in kernels])


def on_cases(*scripts: Path) -> pytest.MarkDecorator:
    """Run a test with each "case" of these guest scripts, on each "kernel" that it applies to."""
    return pytest.mark.parametrize('kernel, case', [
        pytest.param(kernel, case, id=f'{case}-{kernel}', marks=marks_of(kernel, TESTED))
        for kernel in TESTED for case in cases_for(kernel, *scripts)])
