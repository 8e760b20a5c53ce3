# SPDX-License-Identifier: GPL-2.0
"""Reading what "kerncov report" and "kerncov which" write, other than the lcov file."""

import json
import re
from pathlib import Path
from typing import Any

from harness import Word, kerncov, scratch


def json_report(*args: Word, **options: Any) -> Any:
    return json.loads(kerncov('report', '--json', '-', *args, **options).stdout)


def html_of(*args: Word, **options: Any) -> Path:
    html = scratch()
    kerncov('report', '--html', html, *args, **options)
    return html


def html_data(html: Path, name: str = 'summary') -> Any:
    """What one of the viewer's scripts hands to it."""
    text = (html / f'kerncov-data/{name}.js').read_text()
    return json.loads(text.removeprefix(f'loaded("{name}",').removesuffix(');\n'))


def html_source(html: Path, name: str) -> Any:
    """The text and the counts of the one file whose name ends so."""
    [index] = [index for index, file in enumerate(html_data(html)['files'])
               if f'/{file["name"]}'.endswith(f'/{name}')]
    return html_data(html, str(index))


def html_text(html: Path, name: str) -> str:
    return '\n'.join(html_source(html, name)['text'])


def listed(text: str) -> list[str]:
    """The tests' lines in a list that "kerncov which" has printed."""
    return [line for line in text.splitlines() if not line.startswith('#')]


def calls_by_test(work: Path, function: str, status: int = 0) -> dict[str, int]:
    """How often each test that called a function did so."""
    lcov = kerncov('report', '-w', work, '--lcov', '-', status=status).stdout
    names = {re.sub(r'\W', '_', name): name
             for name in json_report('-w', work, status=status)['tests']}
    return {names[test]: int(calls)
            for test, record in re.findall(r'^TN:(\w+)\n(.*?)^end_of_record', lcov, re.M | re.S)
            for calls in re.findall(rf'^FNDA:([1-9]\d*),{function}$', record, re.M)}
