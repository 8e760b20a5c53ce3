# SPDX-License-Identifier: GPL-2.0
"""Debian's Chromium, on a report that it opens from disk."""

from pathlib import Path
from typing import Any

from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service

# Resolves once the address has been shown. A change of it is announced only in a later task.
SETTLED = '''const done = arguments[0], main = document.querySelector("main");
    const poll = () => main.ariaBusy === "false" ? requestAnimationFrame(() => done())
                                                 : setTimeout(poll, 5);
    requestAnimationFrame(() => setTimeout(poll));'''


class Browser:
    def __init__(self) -> None:
        options: Any = ChromeOptions()
        options.binary_location = '/usr/bin/chromium'
        # The sandbox refuses to run as root. No name resolves, so nothing leaves the machine.
        for flag in ('--headless', '--no-sandbox', '--disable-gpu', '--disable-dev-shm-usage',
                     '--host-resolver-rules=MAP * ~NOTFOUND'):
            options.add_argument(flag)
        options.set_capability('goog:loggingPrefs', {'browser': 'ALL'})
        self.driver: Any = Chrome(service=Service('/usr/bin/chromedriver'), options=options)
        self.driver.set_script_timeout(120)
        self.screen()

    def screen(self, width: int = 1200, height: int = 800, scheme: str = 'light') -> None:
        self.driver.execute_cdp_cmd('Emulation.setDeviceMetricsOverride', {
            'width': width, 'height': height, 'deviceScaleFactor': 1, 'mobile': False})
        self.driver.execute_cdp_cmd('Emulation.setEmulatedMedia', {
            'features': [{'name': 'prefers-color-scheme', 'value': scheme}]})

    def settle(self) -> None:
        """No page may cause an error or a warning."""
        self.driver.execute_async_script(SETTLED)
        assert not self.driver.get_log('browser')

    def open(self, html: Path, place: str = '') -> None:
        self.driver.get('about:blank')
        self.driver.get(f'{(html / "index.html").as_uri()}{place}')
        self.settle()

    def value(self, expression: str) -> Any:
        return self.driver.execute_script(f'return {expression}')

    def texts(self, selector: str) -> list[str]:
        return list(self.driver.execute_script(
            'return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)',
            selector))

    def click(self, selector: str, text: str = '') -> None:
        index = self.texts(selector).index(text) if text else 0
        self.driver.find_elements('css selector', selector)[index].click()
        self.settle()

    def type(self, keys: str) -> None:
        self.driver.switch_to.active_element.send_keys(keys)
        self.settle()

    def back(self) -> None:
        self.driver.back()
        self.settle()

    def reload(self) -> None:
        self.driver.refresh()
        self.settle()

    def cells(self, name: str) -> list[str]:
        """Those of the row whose link has this text."""
        return self.texts(f'tbody tr:nth-child({self.texts("tbody a").index(name) + 1}) td')
