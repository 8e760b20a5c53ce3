# SPDX-License-Identifier: GPL-2.0
"""Kernels that complain, and guests that die while they boot."""

import re
import shlex
import shutil
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from fixtures import MODULES, STOCK, copy_of, module_work, sample, stand_in
from harness import boot, kerncov, manifest, once, report, scratch
from tiers import tier

A_WARN = 'WARNING: CPU: 0 PID: 1 at a.c:1 a+0x1/0x2'
MEASURED = 'CONFIG_KERNCOV=y\n'
OFFER_SUITE = 'echo suite mine >new; mv new request-0'
PANIC = 'Kernel panic - not syncing: Fatal exception'
OOPS = f'BUG: unable to handle page fault for address: 1\nOops: 0000 [#1]\n%s\n{PANIC}\n'


def complain(*kinds):
    return '; '.join(f'echo {kind} >/sys/module/die/parameters/complain' for kind in kinds)


TESTS = [
    f'@name=known {complain("harmless")}',
    f"@name=words for to in stdout kmsg console; do echo '{A_WARN}' >/dev/$to; done",
    # It keeps them off the console, clears the log, and says that it was skipped.
    f'@name=hides @skip=4 dmesg -n 1; {complain("once", "atomic")}; dmesg -C; exit 4',
    # The flood pushes them out of the kernel's log.
    f'@name=floods @expect="BUG: sched*atomic" {complain("atomic", "once")}; '
    f'dmesg -n 5; {complain("flood")}',
]


@once
def complaining():
    """TESTS. The second guest that is started finds no init, and panics."""
    work, folder = copy_of(module_work(STOCK)), scratch()
    (folder / 'tests').write_text('\n'.join(TESTS))
    env, qemu = stand_in(f'''echo >>$dir/launches
        [ $(wc -l <$dir/launches) = 2 ] && set -- "$@" -append 'console=ttyS0 panic=-1 rdinit=/no'
        exec {shutil.which('qemu-system-x86_64')} "$@"''')
    done = kerncov('run', '-w', work, '--no-load', '--each', folder / 'tests', '--junit',
                   folder / 'junit', '--expect', '(harmless)', '--', 'sh', '-c',
                   'cd $KERNCOV_MODULES; insmod die.ko; insmod one.ko calls=7', env=env, status=1,
                   crash='WARNING')
    return SimpleNamespace(work=work, out=done.stdout, errors=done.stderr, junit=folder / 'junit',
                           launches=len((qemu / 'launches').read_text()))


def result(number):
    return re.search(f'^(not )?ok {number} .*', complaining().out, re.M)[0]


@tier('test')
def test_complaint_fails_its_test_with_its_first_line():
    done, line = complaining(), r'WARNING: CPU: \d+ PID: \d+ at \S*die.c:\d+ .* \(only once\)$'
    assert re.match(f'not ok 3 hides # made the kernel complain: {line}', result(3))
    [suite] = ElementTree.parse(done.junit).getroot()
    assert [suite.get(key) for key in ('tests', 'failures', 'errors', 'skipped')] == list('4200')
    assert re.search(line, suite[2].find('failure').get('message'))
    facts = manifest(next(done.work.glob('tests/0003-*')))
    assert 'result failed' in facts and any(re.match(f'complaint {line}', fact) for fact in facts)


@tier('test')
def test_each_complaint_is_shown():
    done = complaining()
    assert '# complaint: BUG: scheduling while atomic' in done.out
    assert 'complained in hides: BUG: scheduling while atomic' in done.errors
    assert 'BUG: scheduling' in ElementTree.parse(done.junit).findtext('.//failure')


@tier('test')
def test_expected_complaint_is_shown_and_fails_nothing():
    assert result(1) == 'ok 1 known' and 'atomic' not in result(4)
    assert re.findall(r'complained in (\w+), as expected', complaining().errors)[:2] == \
        ['known', 'floods']


@tier('test')
def test_words_that_a_test_prints_are_no_complaint():
    assert result(2) == 'ok 2 words'


@tier('test')
def test_warning_that_comes_once_fails_each_test_even_after_a_flood():
    assert re.match(r'not ok 4 floods .*\(only once\)$', result(4))


@tier('test')
def test_guest_that_dies_booting_in_the_middle_of_a_list_is_started_again():
    done = complaining()
    assert 'starting it again: Kernel panic - not syncing: VFS' in done.errors
    assert done.launches == 2 + done.errors.count('starting it again')
    assert report(done.work, done.work / 'capture.tar')[str(MODULES / 'hit.c')].functions == \
        {'hit': 2 * 7}


def put(text, path):
    return f'printf %s {shlex.quote(text)} >{path}'


def staged(script, *words, config='', **options):
    """Run with a script for a guest, in the folder of guest/guest.h. Count its launches."""
    work = copy_of(sample()[1])
    with (work / 'kernel/config').open('a') as file:
        file.write(config)
    env, folder = stand_in(f'''echo >>$dir/launches; cd $dir/kerncov-*/exchange
        {script}
        : >started; : >loaded; cp {sample()[1]}/capture.tar .; echo 0 >status''')
    # With a word for QEMU, no time goes on unpacking the kernel.
    done = kerncov('run', '-w', work, '--qemu-arg=-S', *words, env=env, **options)
    done.launches = len((folder / 'launches').read_text())
    return done


@tier('test')
@pytest.mark.parametrize('log, words, config, status', [
    ('log', [], '', 1), ('log', ['--expect', 'a.c:*a+'], '', 0),
    ('log', ['--expect', 'b.c'], '', 1), ('boot-log', [], '', 0), ('boot-log', [], MEASURED, 1)],
    ids=['command', 'expected', 'another-expected', 'stock-boot', 'measured-boot'])
def test_complaint_fails_a_command_unless_expected_or_not_the_users(log, words, config, status):
    done = staged(put(f'4,0,1,-;{A_WARN}\n', log), *words, '--', 'true', config=config,
                  status=status)
    assert A_WARN in done.stderr


def one_test(before='', during='', after=''):
    """A guest's script that takes one test, with a line in its log at any of three times."""
    logs = [put(f'4,0,1,-;{text}\n', 'log') if text else ':' for text in (before, during, after)]
    return f'''{logs[0]}; : >request-0; until [ -e order-0 ]; do sleep 0.1; done
        {logs[1]}; cp {sample()[1]}/capture.tar test.tar; echo status 0 >new; mv new request-1
        until [ -e order-1 ]; do sleep 0.1; done; {logs[2]}'''


@tier('test')
@pytest.mark.parametrize('when', ['before', 'after'])
def test_complaint_outside_any_test_fails_the_run(when):
    tests, junit = scratch() / 'tests', scratch() / 'junit'
    tests.write_text('true\n')
    done = staged(one_test(**{when: A_WARN}), '--each', tests, '--junit', junit, status=1)
    assert f'\nok 1 true\nBail out! the kernel complained outside any test: {A_WARN}' in done.stdout
    assert A_WARN in ElementTree.parse(junit).find('.//error').get('message')


@tier('test')
def test_test_passes_with_the_complaint_that_it_expects():
    tests = scratch() / 'tests'
    tests.write_text('@expect=a.c @expect=b.c true\n')
    done = staged(one_test(during=A_WARN), '--each', tests)
    assert 'expects a complaint with "b.c", and none came' in done.stderr


@tier('test')
def test_complaint_in_a_suites_first_run_fails_that_suite():
    first = ['    # Subtest: mine', A_WARN, 'ok 1 mine']
    log = put(''.join(f'4,{n},1,-;{line}\n' for n, line in enumerate(first)), 'log')
    script = one_test().replace(': >request-0', OFFER_SUITE)
    done = staged(f'{log}; {script}', '--kunit', config='CONFIG_KUNIT=y\n', status=1)
    assert f'not ok 1 mine # made the kernel complain: {A_WARN}\n# Totals' in done.stdout


@tier('test')
def test_suite_that_complains_only_when_rerun_gets_a_boot_of_its_own():
    script = one_test(during=A_WARN).replace(': >request-0', OFFER_SUITE)
    passes = put('    # Subtest: mine\nok 1 mine\n', '../console.out')
    done = staged(f'{passes}; case "$*" in *filter_glob=mine*) ;; *) {script};; esac', '--kunit',
                  config='CONFIG_KUNIT=y\n')
    assert f'as mine ran again: {A_WARN}' in done.stderr and '\nok 1 mine\n' in done.stdout


@tier('test')
@pytest.mark.parametrize('reached, trace, config, launches, status', [
    (':', ' a_init+0x1/0x2', '', 2, 0),
    (':', ' text_poke_early+0x1/0x2', MEASURED, 2, 0),
    # Here the boot is the user's code, so its bug is not passed over.
    (':', ' a_init+0x1/0x2', MEASURED, 2, 1),
    (': >started', ' text_poke_early+0x1/0x2', '', 2, 0),
    (': >started', ' ? text_poke_early+0x1/0x2\n a_init+0x1/0x2', '', 1, 1),
    (': >started; : >loaded', ' text_poke_early+0x1/0x2', '', 1, 1)],
    ids=['boot', 'patching', 'measured-boot', 'patching-a-module', 'module-init', 'command'])
def test_only_a_death_before_the_users_code_is_forgiven(reached, trace, config, launches, status):
    done = staged(f'''if [ $(wc -l <$dir/launches) = 1 ]; then
        {reached}; {put(OOPS % trace, '../console.out')}; exit; fi''', '--', 'true',
                  config=config, status=status, crash='BUG')
    assert done.launches == launches and 'BUG: unable to handle' in done.stderr


@tier('test')
def test_guest_that_always_dies_is_given_up():
    done = staged(f'{put(OOPS % "", "../console.out")}; exit', '--', 'true', status=1, crash='BUG')
    assert done.launches == 3 and "the guest's kernel crashed" in done.stderr


@pytest.mark.filterwarnings('ignore:a guest died')
@pytest.mark.parametrize('console, forgiven', [
    ('', True), (OOPS % 'Modules linked in: kerncov\n text_poke_early+0x1/0x2', True),
    (OOPS % ' kerncov_init+0x1/0x2', False), (f'starting a at 1.00 s\n{OOPS % ""}', False)],
    ids=['silent', 'patching', 'runtime', 'case'])
def test_harness_starts_a_bare_guest_again_only_if_it_died_by_chance(console, forgiven):
    argv = ['sh', '-c', '''if mkdir "$0/died"; then printf %s "$1"; exit; fi
        echo BEGIN-RESULTS; tar -czf - -C "$0" . | base64; echo END-RESULTS''', scratch(), console]
    if forgiven:
        assert (boot(argv).out / 'died').is_dir()
    else:
        with pytest.raises(AssertionError, match='BUG: unable'):
            boot(argv)
