# SPDX-License-Identifier: GPL-2.0
"""Kernels that demand signed modules, and images that only root can read."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from fixtures import STOCK, copy_of, installed, sample, static_tool, work_for
from harness import kerncov, once, report, run, scratch
from tiers import in_tier, tier

pytestmark = tier('ci')

# Debian's firmware for tests has this key enrolled, and Debian's kernel trusts the firmware's keys.
KEY, CERT = (Path(f'/usr/share/ovmf/PkKek-1-snakeoil.{suffix}') for suffix in ('key', 'pem'))
WITH_PIN = {**os.environ, 'KBUILD_SIGN_PIN': 'snakeoil'}
NOT_ROOT = [] if os.geteuid() else ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups']


def firmware(secure_boot):
    code, variables = '/usr/share/OVMF/OVMF_CODE_4M.fd,readonly=on', scratch() / 'variables'
    switch = 'SecureBootEnable\0'.encode('utf-16-le')
    variables.write_bytes(Path('/usr/share/OVMF/OVMF_VARS_4M.snakeoil.fd').read_bytes()
                          .replace(switch + b'\1', switch + bytes([secure_boot])))
    return [f'--qemu-arg={word}' for file in (code, variables)
            for word in ('-drive', f'if=pflash,format=raw,file={file}')]


def new_key():
    """A key and its certificate in one file, as Kbuild makes them."""
    path = scratch() / 'my key.pem'
    run('openssl', 'req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=made up',
        '-keyout', path, '-out', path)
    return path


def signers(work):
    return {module.name: run('/sbin/modinfo', '-F', 'signer', module).stdout.strip()
            for module in work.glob('modules/*.ko')}


@once
def signed_work():
    work = work_for(STOCK)
    kerncov('build', '-w', work, '--kdir', STOCK.dir(), '--sign-key', KEY, '--sign-cert', CERT,
            sample()[0], env=WITH_PIN)
    return work


@pytest.mark.parametrize('secure_boot', [False, *in_tier('all', True)])
def test_signed_modules_are_measured_where_signatures_are_demanded(secure_boot):
    source, work = sample()[0], copy_of(signed_work())
    unsigned = sample()[1] / 'modules/rpn.ko'
    said = kerncov('run', '-w', work, '--append', 'module.sig_enforce=1', *firmware(secure_boot),
                   '--', 'sh', '-c', './test.sh && ! insmod "$0"', unsigned, cwd=source).stderr
    assert 'Key was rejected' in said
    assert 'recovered the counts' not in said
    # "2 3 +", "2 3 + 4 *" and "1 0 /" have four operators.
    assert report(work)[f'{source}/eval.c'].functions == {'rpn_eval': 3, 'apply': 4}


def test_a_whole_capture_works_under_lockdown():
    source, work = sample()[0], copy_of(sample()[1])
    said = kerncov('run', '-w', work, '--', 'sh', '-ec', '''
        mount -t securityfs none /sys/kernel/security
        echo integrity >/sys/kernel/security/lockdown
        ./test.sh; ! "$0" collect --reset -o /tmp/a.tar''', static_tool('x86_64'),
                   cwd=source).stderr
    assert 'allows only a whole capture' in said and 'recovered the counts' not in said
    assert report(work)[f'{source}/eval.c'].functions == {'rpn_eval': 3, 'apply': 4}


@pytest.mark.parametrize('config, append, cause', [
    ('CONFIG_MODULE_SIG_FORCE=y', 'quiet', 'CONFIG_MODULE_SIG_FORCE'),
    ('CONFIG_LOCK_DOWN_KERNEL_FORCE_INTEGRITY=y', 'quiet', 'FORCE_INTEGRITY'),
    ('CONFIG_CMDLINE="module.sig_enforce=1"', 'quiet', 'module.sig_enforce'),
    ('', 'quiet module.sig_enforce', 'module.sig_enforce'),
    ('', 'lockdown=confidentiality', 'lockdown'),
    ('', 'module.sig_enforce=0 lockdown=none -- module.sig_enforce', None),
])
def test_unsigned_modules_are_refused_before_the_boot(config, append, cause):
    work = copy_of(sample()[1], 'runtime', 'obj', 'console.log')
    with (work / 'kernel/config').open('a') as file:
        print(config, file=file)
    # A run that gets as far as QEMU ends there.
    said = kerncov('run', '-w', work, '--append', append, '--qemu-arg=-nonsense', '--', 'true',
                   status=1).stderr
    assert ('-nonsense' in said) == (not cause)
    assert not cause or re.search(f'{cause}.* is not signed.*--sign-key', said)


def test_bad_key_is_refused_before_the_build():
    def refused(*options, status=1, **more):
        work = scratch() / 'work'
        said = kerncov('build', '-w', work, '--kdir', STOCK.dir(), *options, sample()[0],
                       status=status, **more).stderr
        assert not work.exists()
        return said

    assert 'needs --sign-key' in refused('--sign-cert', CERT, status=2)
    assert 'cannot read the key absent' in refused('--sign-key', 'absent')
    assert 'cannot read the certificate' in refused('--sign-key', KEY, '--sign-cert', 'absent')
    assert '--sign-cert names' in refused('--sign-key', KEY, env=WITH_PIN)
    assert 'cannot sign' in refused('--sign-key', new_key(), '--sign-cert', CERT)
    assert 'KBUILD_SIGN_PIN' in refused('--sign-key', KEY, '--sign-cert', CERT,
                                        env={**os.environ, 'KBUILD_SIGN_PIN': 'wrong'})


def test_kernel_that_demands_signatures_lends_its_own_key():
    kdir, work, key = scratch(), work_for(STOCK), new_key()
    for path in STOCK.dir().iterdir():
        (kdir / path.name).symlink_to(path)
    (kdir / '.config').unlink()
    (kdir / '.config').write_text((STOCK.dir() / '.config').read_text() +
                                  f'CONFIG_MODULE_SIG_FORCE=y\nCONFIG_MODULE_SIG_KEY="{key}"\n')

    def build(*options):
        return kerncov('build', '-w', work, '--kdir', kdir, *options, sample()[0]).stderr

    assert re.search('CONFIG_MODULE_SIG_FORCE.*--sign-key', build())
    assert signers(work) == {'kerncov.ko': '', 'rpn.ko': ''}
    (kdir / 'certs').mkdir()
    run('openssl', 'x509', '-in', key, '-outform', 'DER', '-out', kdir / 'certs/signing_key.x509')
    for options in (), ('--sign-key', key):
        assert f'signing the modules with {key}' in build(*options)
        assert signers(work) == {'kerncov.ko': 'made up', 'rpn.ko': 'made up'}
        assert (work / 'modules/rpn.ko').read_bytes().count(b'~Module signature appended~') == 1


@pytest.mark.parametrize('barred', ['image', 'folder'])
def test_image_that_only_root_can_read_gets_the_cure(barred):
    root, work = scratch(), copy_of(sample()[1], 'runtime', 'obj')
    (root / 'boot').mkdir()
    image = Path(shutil.copy(STOCK.image(), root / 'boot'))
    index = work / 'kerncov-work'
    index.write_text(index.read_text().replace(str(STOCK.dir()), f'{root}/usr/src/headers'))
    run('chmod', '-R', 'a+rwX', work)

    protected = image if barred == 'image' else image.parent
    protected.chmod(0)
    try:
        said = run(*NOT_ROOT, installed(), 'run', '-w', work, '--', 'true', status=1).stderr
    finally:
        protected.chmod(0o700)
    copy, option = re.findall("'(.*?)'", said)
    folder = scratch()
    run(*shlex.split(copy.removeprefix('sudo ')), cwd=folder)
    # This root has no modules, which is what a run looks for once it has read the image.
    assert 'needs the module' in run(*NOT_ROOT, installed(), 'run', '-w', work, *option.split(),
                                     '--', 'true', status=1, cwd=folder).stderr
