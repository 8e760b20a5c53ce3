# SPDX-License-Identifier: GPL-2.0
"""The manual's examples, and a shell in which they can run."""

import os
import re
import subprocess
from typing import Any

from fixtures import STOCK
from harness import KERNCOV, TOP, Word, run, scratch


def examples(page: str) -> list[str]:
    """All that a page sets apart, commands and output alike, in its order."""
    text = (TOP / f'Documentation/{page}.rst').read_text()
    return [re.sub('(?m)^    ', '', block).rstrip('\n') + '\n'
            for block in re.findall(r'::\n\n((?:    .*\n|\n)+)', text)]


def recipe(page: str, start: str) -> str:
    """The one example of a page that starts with this text."""
    [example] = [block for block in examples(page) if block.startswith(start)]
    return example


def in_shell(script: str, *words: Word, env: dict[str, str] | None = None,
             **options: Any) -> 'subprocess.CompletedProcess[str]':
    """Unlike kerncov(), this takes nothing on a guest's console for a fault of our own."""
    tools = scratch()
    (tools / 'kerncov').symlink_to(KERNCOV)
    return run('sh', '-ec', script, '-', *words, **options, env={
        **os.environ, 'KDIR': str(STOCK.dir()), **(env or {}),
        'PATH': f'{tools}:{os.environ["PATH"]}'})
