# SPDX-License-Identifier: GPL-2.0
"""The manual's jobs for GitHub Actions and GitLab CI."""

import os
import re
import shutil
import textwrap
from xml.etree import ElementTree

from fixtures import STOCK, STOCK_NEW, installed, work_for
from harness import TOP, once, run, scratch
from outputs import html_data
from tiers import tier

pytestmark = tier('ci')
GIT = 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.invalid'


def job_text(name):
    page = (TOP / 'Documentation/ci.rst').read_text()
    return textwrap.dedent(re.search(rf'^    # {re.escape(name)}\n(    .*\n)+', page, re.M)[0])


def shell(commands, checkout, **variables):
    """Installing is left to fixtures.installed(), which runs "make install"."""
    script = '\n'.join(line for line in commands if not re.match('apt-get|make -C kerncov', line))
    return run('sh', '-ec', script, cwd=checkout, env={
        **os.environ, 'PATH': f'{installed().parent}:{os.environ["PATH"]}',
        'GIT_CONFIG_GLOBAL': str(scratch() / 'config'), **variables})


@once
def repository():
    """The last commit adds the sample's multiplication, which its test runs."""
    folder = scratch()
    shutil.copytree(TOP / 'samples', folder / 'driver',
                    ignore=shutil.ignore_patterns('kerncov-out'))
    (folder / 'kerncov').symlink_to(TOP)
    (folder / 'tests.txt').write_text('driver/test.sh\n')
    text = (folder / 'driver/eval.c').read_text()
    run(*GIT, 'init', cwd=folder)
    for version in re.sub(r".*case '\*':\n.*\n", '', text), text:
        (folder / 'driver/eval.c').write_text(version)
        run(*GIT, 'add', 'driver', cwd=folder)
        run(*GIT, 'commit', '-m', 'Change it', cwd=folder)
    return folder


@once
def measure(script, release):
    """Return the artifact. The two services have the same commands, so these run once."""
    work = repository() / f'linux-{release}'
    work_for({'6.1': STOCK, '6.12': STOCK_NEW}[release]).rename(work)
    shell([script], repository(), KERNEL=release)
    shutil.rmtree(work)
    return (repository() / f'linux-{release}.tar.gz').rename(scratch() / f'linux-{release}.tar.gz')


def report(script, releases, commands, **variables):
    """In a new checkout. The services put it at the old one's path, for which --map stands in."""
    checkout = scratch() / 'checkout'
    artifacts = [measure(script.strip(), release) for release in releases]
    run('git', 'clone', repository(), checkout)
    for artifact in artifacts:
        shutil.copy(artifact, checkout)
    commands = [line.replace('--root .', f'--root . --map {repository()}={checkout}')
                for line in commands]
    done = shell(commands, checkout, **variables)
    summary = html_data(checkout / 'coverage')
    assert [release.split('.')[1] for release in sorted(summary['releases'])] == ['1', '12']
    assert summary['patch']['totals']['lines'] == {'hit': 1, 'all': 1}
    assert [file['path'] for file in summary['files']] == ['driver/device.c', 'driver/eval.c']
    return checkout, done.stdout


def test_actionlint_takes_the_github_job():
    actionlint = f'{run(TOP / "scripts/get-linters.sh").stdout.strip()}/bin/actionlint'
    text = job_text('.github/workflows/coverage.yml')
    run(actionlint, '-', input=text)
    run(actionlint, '-', input=text.replace('matrix.kernel', 'matrix.absent'), status=1)


def test_the_github_job_works():
    import yaml
    jobs = yaml.safe_load(job_text('.github/workflows/coverage.yml'))['jobs']
    summary = scratch() / 'summary'
    first, second = ([step['run'] for step in jobs[name]['steps'] if 'run' in step]
                     for name in ('measure', 'report'))
    report(first[-1], jobs['measure']['strategy']['matrix']['kernel'], second,
           GITHUB_STEP_SUMMARY=str(summary))
    assert '**The patch** | 100.0% (1/1)' in summary.read_text()


def test_the_gitlab_job_works():
    import yaml
    jobs = yaml.safe_load(job_text('.gitlab-ci.yml'))
    checkout, log = report(
        '\n'.join(jobs['measure']['script']), jobs['measure']['parallel']['matrix'][0]['KERNEL'],
        jobs['report']['script'], CI_MERGE_REQUEST_DIFF_BASE_SHA='HEAD^')
    reports = jobs['report']['artifacts']['reports']
    xml = ElementTree.parse(checkout / reports['coverage_report']['path'])
    assert all((checkout / each.get('filename')).is_file() for each in xml.iter('class'))
    [percent] = re.findall(jobs['report']['coverage'].strip('/'), log, re.M)
    assert percent == f'{100 * float(xml.getroot().get("line-rate")):.1f}'
