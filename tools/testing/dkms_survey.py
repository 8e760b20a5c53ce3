#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Build Debian's DKMS packages with kerncov for its 6.1 kernel, the smallest first.

The packages are unpacked, never installed. One that fails is also given to DKMS itself, with GCC.
The status is 1 if DKMS builds one that kerncov does not, unless kerncov says that clang cannot.
"""

import argparse
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import harness
from fixtures import STOCK
from harness import Word, get_kernel, run, scratch

BUILT, NO_CLANG, NO_DKMS, FAILED = 'built', 'clang cannot', 'DKMS fails too', 'FAILED'


def packages() -> list[str]:
    found = run('apt-cache', 'search', '--full', '--names-only', '--', '-dkms$').stdout
    sizes = dict(re.findall(r'^Package: (\S+)$.*?^Size: (\d+)$', found, re.M | re.S))
    del sizes['dh-dkms']  # debhelper's add-on
    return sorted(sizes, key=lambda name: int(sizes[name]))


def source_of(package: str) -> Path:
    [conf] = get_kernel('package', package).glob('usr/src/*/dkms.conf')
    return conf.parent


def needs(package: str) -> list[str]:
    return re.findall(r'Depends: (\S+-dkms)$', run('apt-cache', 'depends', package).stdout, re.M)


def as_if_installed(package: str, *argv: Word) -> 'subprocess.CompletedProcess[str]':
    """Run a command with no network. Its /usr/src has copies of the package and those it needs."""
    folder = scratch()
    for source in map(source_of, [package, *needs(package)]):
        shutil.copytree(source, folder / source.name, symlinks=True)
    return run('unshare', '--map-root-user', '--mount', '--net', 'sh', '-c',
               'mount --bind "$0" /usr/src && exec "$@"', folder, *argv, status=None, timeout=7200)


def dkms_failure(package: str) -> str | None:
    """The compiler's first error, or DKMS's own."""
    source, release = source_of(package), STOCK.image().name.removeprefix('vmlinuz-')
    conf = run('bash', '-c', '. "$0" >&2; echo "$PACKAGE_NAME/$PACKAGE_VERSION"',
               source / 'dkms.conf')
    script = '''
        mount -t tmpfs none /var/lib
        mkdir -p /var/lib/dkms /var/lib/upper/modules/$2 /var/lib/work
        ln -s "$3" /var/lib/upper/modules/$2/build
        mount -t overlay -o lowerdir=/usr/lib,upperdir=/var/lib/upper,workdir=/var/lib/work \\
            none /usr/lib
        "$0" build "$1" -k "$2" || { cat /var/lib/dkms/$1/build/make.log; exit 1; }'''
    done = as_if_installed(package, 'sh', '-ec', script,
                           get_kernel('package', 'dkms') / 'usr/sbin/dkms', conf.stdout.strip(),
                           release, STOCK.dir())
    if not done.returncode:
        return None
    errors = re.findall(r'^.*(?:: error: |^ERROR: |^Error! ).*', done.stdout + done.stderr, re.M)
    assert errors, f'DKMS itself does not work here:\n{done.stderr}'
    return str(errors[0])


def survey(package: str) -> tuple[str, str]:
    """The outcome, and a line about it."""
    source, work = source_of(package), scratch()
    done = as_if_installed(package, harness.KERNCOV, 'build', '-w', work / 'work', '--kdir',
                           STOCK.dir(), f'/usr/src/{source.name}')
    (work.parent / f'{package}.log').write_text(done.stderr + done.stdout, errors='replace')
    shutil.rmtree(work)

    said = re.findall(r'^kerncov: (?!building kerncov.ko)(.*)', done.stderr, re.M)
    files = [int(count) for count in re.findall(r': (\d+) files? measured', done.stdout)]
    if not done.returncode:
        whole = all(files) and not any('dkms.conf' in line for line in said)
        return BUILT if whole else FAILED, \
            '; '.join([f'{len(files)} modules, {sum(files)} files', *said])
    if failure := dkms_failure(package):
        return NO_DKMS, failure
    return NO_CLANG if 'the first error is' in said[-1] else FAILED, said[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('package', nargs='*', help='only these')
    harness.KERNCOV = harness.PLAIN_KERNCOV
    chosen = parser.parse_args().package or packages()
    assert not dkms_failure(packages()[0]), 'DKMS itself builds nothing here'
    tally: Counter[str] = Counter()
    for package in chosen:
        outcome, details = survey(package)
        print(f'{package}: {outcome}: {details}', flush=True)
        tally[outcome] += 1
    print(', '.join(f'{outcome}: {count}' for outcome, count in tally.most_common()))
    sys.exit(FAILED in tally)


if __name__ == '__main__':
    main()
