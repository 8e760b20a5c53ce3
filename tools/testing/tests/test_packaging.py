# SPDX-License-Identifier: GPL-2.0
"""The version, the manual pages, bash's completion and the Debian package."""

import os
import re
import shutil
from pathlib import Path

import pytest

from fixtures import installed
from harness import PLAIN_KERNCOV, TOP, kerncov, run, scratch
from tiers import tier

BUILTINS = TOP / 'tools/kerncov/builtin'
COMMANDS = re.findall(r'{ "(\S+)", cmd_', (BUILTINS / 'main.c').read_text())
VERSION = (TOP / 'tools/kerncov/lib/version.h').read_text().split('"')[1]


def options_in_source(command):
    files = [BUILTINS / f'{command}.c', *BUILTINS.glob(f'{command}-options.c')]
    return {f'--{name}' for file in files
            for name in re.findall(r'OPT_\w+\((?:0|\'.\'), "([^"]+)"', file.read_text())}


def manual(*page, **options):
    done = run('man', '--warnings', '--no-hyphenation', '--no-justification', *page,
               env={**os.environ, 'LC_ALL': 'C.UTF-8', 'MANWIDTH': '1000'}, **options)
    assert not done.stderr
    return done.stdout


def has_in_order(text, words):
    rest = iter(text.split())
    return [word for word in words if word not in rest] == []


def completions(*lines):
    """What an interactive bash makes of each line, when asked to insert all that completes it."""
    folder, programs = scratch(), scratch()
    # After "make arm64" a third is installed, whose name would complete a line too.
    for name in 'kerncov', 'kerncov-static':
        (programs / name).symlink_to(installed().with_name(name))
    (folder / 'a folder').mkdir()
    (folder / 'a.tar').touch()
    script = installed().parents[1] / 'share/bash-completion/completions/kerncov'
    keys = ''.join(f'kerncov {line}\033*\001printf "%s|" \005; echo\n' for line in lines)
    done = run('bash', '--norc', '-i', input=f'. {script}\n{keys}', cwd=folder, env={
        'PATH': f'{programs}:/usr/bin:/bin', 'INPUTRC': '/dev/null', 'TERM': 'dumb',
        'HISTFILE': '', 'LC_ALL': 'C'})
    return [line.split('|')[1:-1] for line in done.stdout.splitlines()]


def test_version_is_printed():
    assert kerncov('--version').stdout == f'kerncov {VERSION}\n'
    assert 'cannot write' in run('sh', '-c', '"$0" --version >/dev/full', PLAIN_KERNCOV,
                                 status=1).stderr


@pytest.mark.parametrize('command', ['', *COMMANDS])
def test_manual_page_has_every_word_of_the_help(command):
    page = manual('-M', installed().parents[1] / 'share/man', f'kerncov-{command}'.rstrip('-'))
    assert has_in_order(page, kerncov(*command.split(), '--help').stdout.split()[1:])
    terms = set(re.findall(r'^ {7}(?:-., )?(\S+)', page, re.M))
    wanted = options_in_source(command) if command else set(COMMANDS)
    assert wanted and wanted <= terms
    assert command or all(f'kerncov-{name}(1)' in page for name in COMMANDS)


def test_markup_in_the_help_stays_text():
    text = ("usage: kerncov x [*A*]\n\n.TH `b`_ \\fBc |d|\n- e::\n\n"
            "  -q, --quite A|B   *f* <g>\n                    1. h\n\n'i\n  j \\k\n..\n")
    source = run('awk', '-v', 'page=kerncov-x', '-v', 'summary=s', '-v', 'version=1', '-f',
                 TOP / 'packaging/help.awk', input=text).stdout
    page = manual('-l', '-', input=run('rst2man', '--strict', input=source).stdout)
    assert has_in_order(page, text.split()[1:])


def test_bash_completes_each_command_and_option():
    commands, *options = completions('', *(f'{command} --' for command in COMMANDS))
    assert set(commands) == {'--help', '--version', *COMMANDS}
    for command, offered in zip(COMMANDS, options, strict=True):
        assert set(offered) >= {'--help', *options_in_source(command)}


def test_bash_completes_values():
    expected = {
        'build --mode ': ['gcov', 'mcdc', 'pgo', 'source'],
        'build --mode=m': ['--mode=mcdc'],
        'report --html a': ['--html', 'a folder'],
        'report -w a': ['-w', 'a folder'],
        'report --all a': ['--all', 'a folder', 'a.tar'],
        'run --cpus a': ['--cpus', 'a'],
        'run -- kerncov-st': ['--', 'kerncov-static'],
        'run -- ls --ti': ['--', 'ls', '--ti'],
    }
    for (line, words), got in zip(expected.items(), completions(*expected), strict=True):
        assert got[-len(words):] == words and len(got) <= len(words) + 2, line


@tier('ci')
def test_package_installs_and_leaves_nothing_behind():
    checkout, root = scratch() / 'a checkout', scratch()
    shutil.copytree(TOP, checkout, ignore=shutil.ignore_patterns('.git', 'demo', 'sanitized'))
    run('sh', '-c', 'umask 077 && make deb', cwd=checkout)
    [package] = checkout.glob(f'build/kerncov_{VERSION}_*.deb')
    assert set(re.findall(r'^(\S+ \S+)', run('dpkg-deb', '-c', package).stdout, re.M)) == \
        {f'{mode} root/root' for mode in ('drwxr-xr-x', '-rwxr-xr-x', '-rw-r--r--', 'lrwxrwxrwx')}
    assert re.search(r'libarchive.*clang-22', run('dpkg-deb', '-f', package, 'Depends').stdout)

    # test_debian_13.py has a root with the dependencies, and runs the README's example there.
    (root / 'var/lib/dpkg').mkdir(parents=True)
    dpkg = 'dpkg', f'--root={root}', '--log=/dev/null', '--force-not-root,depends,bad-path'
    run(*dpkg, '--install', package)
    shutil.rmtree(checkout)
    assert not run(*dpkg, '--verify').stdout
    assert run(root / 'usr/bin/kerncov', '--version').stdout == f'kerncov {VERSION}\n'
    assert '--each' in manual('-M', root / 'usr/share/man', 'kerncov-run')
    assert (root / 'usr/share/doc/kerncov/Documentation/install.rst').exists()
    run(*dpkg, '--purge', 'kerncov')
    assert not (root / 'usr').exists()


@tier('ci')
@pytest.mark.parametrize('manager, hidden, named, installs', [
    ('dnf', 'libc.a rst2man', "'sudo dnf install glibc-static python3-docutils'", 'kerncov'),
    ('pacman', 'jansson.h gelf.h', "'sudo pacman -S libelf jansson'", None),
    ('other', 'rst2man qemu clang', 'clang is missing', 'kerncov kerncov-static'),
])
def test_without_apt_make_builds_what_it_can_and_names_the_rest(manager, hidden, named, installs):
    checkout, folder, prefix = scratch() / 'checkout', scratch(), scratch()
    shutil.copytree(TOP, checkout, symlinks=True, ignore=lambda at, names: ['.git'] + [
        name for name in names if Path(at) == TOP / 'build' and name not in ('tools', 'kernel')])
    for program in Path('/usr/bin').iterdir():
        if not program.name.startswith(('apt', 'dpkg', 'dnf', 'pacman', *hidden.split())):
            (folder / program.name).symlink_to(program)
    (folder / manager).symlink_to('true')
    (folder / 'libc.so').symlink_to(run('cc', '-print-file-name=libc.so').stdout.strip())
    for name in hidden.split():
        if '.' in name:
            (folder / name).write_text('#error it is not installed\n')

    def make(*goal, status=0 if installs else 2):
        return run('make', '-s', *goal, cwd=checkout, status=status, env={
            'PATH': str(folder), 'HOME': str(prefix), 'CPPFLAGS': f'-I{folder}',
            'LDFLAGS': f'-L{folder}'})

    for goal in 'deps', 'all', 'install':
        assert named in make(goal, f'PREFIX={prefix}').stderr
    assert sorted(path.name for path in prefix.glob('bin/*')) == (installs or '').split()
    assert (checkout / 'build/kerncov-static').exists() == ('libc.a' not in hidden)
    assert ('KDIR=' if installs else named) in make('demo', status=2).stderr
    assert 'needs apt' in make('deb', status=2).stderr


def test_uninstall_removes_all_that_was_installed():
    prefix = scratch() / 'a prefix'
    shutil.copytree(installed().parents[1], prefix)
    (prefix / 'share/man/man1/other.1').touch()
    run('make', '-C', TOP, 'uninstall', f'PREFIX={prefix}')
    assert [path.name for path in prefix.rglob('*') if not path.is_dir()] == ['other.1']
