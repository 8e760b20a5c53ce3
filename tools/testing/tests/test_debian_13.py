# SPDX-License-Identifier: GPL-2.0
"""The README's commands in a fresh root of Debian 13, as a user who is not root."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import HERE, TOP, read_lcov, run, scratch
from tiers import tier

pytestmark = [tier('all'), pytest.mark.xdist_group('debian-13')]

SUDO = ['sudo'] if os.geteuid() else []
CACHE = Path(os.environ.get('XDG_CACHE_HOME') or Path.home() / '.cache', 'kerncov')


def inside(layers, user, command, **options):
    return run(*SUDO, HERE / 'debian-13.sh', CACHE, ':'.join(map(str, layers)), user,
               f'set -e; {command}', **options)


@pytest.fixture(scope='module')
def built():
    """A layer in which the user has run "make". Other layers go beside it."""
    layer = scratch() / 'built'
    shutil.copytree(TOP, layer / 'home/user/kerncov', ignore=lambda folder, names:
                    ['.git', 'build'] if Path(folder) == TOP else [])
    try:
        inside([layer], 'root', 'grep -q trixie /etc/os-release; chown -R user: /home/user')
        assert inside([layer], 'user', 'make -C kerncov -s -j2').stderr == ''
        yield layer
    finally:
        run(*SUDO, 'rm', '-rf', '--one-file-system', layer.parent)


def above(layer, name):
    layer.with_name(name).mkdir()
    return [layer.with_name(name), layer]


def assert_measured(done):
    """The output has the sample's table, and ends with its lcov file."""
    assert re.search(r'^Total .* 6/6 100.0%', done.stdout, re.M)
    assert 'derived' not in done.stderr and 'warning' not in done.stderr
    [counts] = [counts for path, counts in read_lcov(done.stdout).items() if 'eval.c' in path]
    # "2 3 +", "2 3 + 4 *" and "1 0 /" have four operators.
    assert counts.functions == {'rpn_eval': 3, 'apply': 4}


def test_demo_runs_and_install_needs_no_root(built):
    layers = above(built, 'demo')
    assert_measured(inside(layers, 'user',
                           'cd kerncov; make -s demo; build/kerncov report -w build/demo --lcov -'))
    done = inside(layers, 'user', '''
        make -C kerncov -s install PREFIX=$HOME/.local
        rm -r kerncov
        .local/bin/kerncov build --kdir .cache/kerncov/linux-image-*/headers \\
            .local/share/kerncov/samples''')
    assert 'rpn.ko: 2 files measured' in done.stdout


def test_package_runs_the_readmes_example_with_its_dependencies_alone(built):
    layers = above(built, 'package')
    inside(layers, 'user', 'make -C kerncov -s deb; cp -r kerncov/samples driver')
    done = inside(layers, 'root', '''
        export DEBIAN_FRONTEND=noninteractive INITRD=No
        apt-mark auto $(/home/user/kerncov/scripts/get-packages.sh --list deb) >/dev/null
        apt-get -qq install --no-install-recommends /home/user/kerncov/build/kerncov_*.deb >&2
        apt-get -qq autopurge -oAPT::AutoRemove::{Recommends,Suggests}Important=0 >&2
        rm -r /home/user/kerncov
        dpkg --verify kerncov
        dpkg --audit
        test ! -e /usr/include/archive.h
        apt-get -qq install --no-install-recommends linux-{headers,image}-amd64 >&2
        # The running kernel is the host's, so Debian's stands in for it.
        ln -s /lib/modules/* /lib/modules/$(uname -r)''')
    assert done.stdout == ''

    [example] = re.findall(r'^kerncov build path/to/driver .*?(?=^```)',
                           (TOP / 'README.md').read_text(), re.M | re.S)
    assert_measured(inside(layers, 'user', f'''
        cd driver
        {example.replace('path/to/driver', '.')}
        test -s coverage/index.html
        kerncov report --lcov -'''))
