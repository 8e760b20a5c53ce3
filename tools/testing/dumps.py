# SPDX-License-Identifier: GPL-2.0
"""What the tests of "kerncov recover" share."""

from pathlib import Path

from harness import HERE, entry_counts, first_count, kerncov, manifest, members, run, scratch

SEVEN = 'load gcov-two calls=7; load one calls=7; load decide; decide 000 101'


def kexec() -> Path:
    path = scratch() / 'kexec'
    run('cc', '-D_GNU_SOURCE', '-static', '-o', path, HERE / 'kexec.c')
    return path


def recovered(image: Path, status: int = 0) -> Path:
    capture = scratch() / 'capture.tar'
    kerncov('recover', '-o', capture, image, status=status)
    assert 'recovered 1' in manifest(capture)
    return capture


def data_of(capture: Path) -> dict[str, bytes]:
    return {**members(capture, '.gcda'), **members(capture, '.profraw')}


def hits(capture: Path, clang: str = '22') -> tuple[int | None, int | None]:
    """The count of hit() in gcov-two and in one; None for one that is absent."""
    gcda, raw = (list(members(capture, name).values()) for name in ('hit.gcda', 'one.profraw'))
    return (first_count(gcda[0]) if gcda else None,
            entry_counts(raw[0], clang)['hit'] if raw else None)
