# SPDX-License-Identifier: GPL-2.0
"""How pytest chooses and orders the tests. tiers.py has the tiers."""

import re
from collections.abc import Iterator

import pytest

import harness
from harness import TIERS


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption('--tiers', default='check test', help=f'any of: {" ".join(TIERS)}')
    parser.addoption('--only', default='', metavar='REGEX',
                     help='run the tests that match, as in "merging.counts_saturate [variant]"')


def pytest_configure(config: pytest.Config) -> None:
    if not __debug__:
        raise pytest.UsageError('the tests need assert, which PYTHONOPTIMIZE turns off')
    if not set(config.option.tiers.split()) <= set(TIERS):
        raise pytest.UsageError(f'the tiers are {" ".join(TIERS)}')


def rank_of(item: pytest.Item) -> int:
    kernel = item.callspec.params.get('kernel') if hasattr(item, 'callspec') else None
    marks = (mark.args for mark in item.iter_markers('tier'))
    return max((TIERS.index(name) for name, *kernels in marks if not kernels or kernel in kernels),
               default=0)


def short_name(item: pytest.Item) -> str:
    module, name = (text.removeprefix('test_') for text in (item.path.stem, item.name))
    return f'{module}.{name.replace("[", " [", 1)}'


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    def chosen(item: pytest.Item) -> bool:
        return TIERS[rank_of(item)] in config.option.tiers.split() and \
            any(re.search(config.option.only, name) for name in (short_name(item), item.nodeid))

    config.hook.pytest_deselected(items=[item for item in items if not chosen(item)])
    # A kernel's tests are one long job for one worker, so they start first.
    items[:] = sorted(filter(chosen, items),
                      key=lambda item: not item.get_closest_marker('xdist_group'))


def pytest_runtest_setup(item: pytest.Item) -> None:
    harness.allowed_tiers[:] = TIERS[:rank_of(item) + 1]


@pytest.fixture(scope='session')
def browser() -> Iterator[object]:
    """Only the tests that ask for it need Selenium."""
    from browser import Browser
    chromium = Browser()
    yield chromium
    chromium.driver.quit()
