# SPDX-License-Identifier: GPL-2.0
"""A small program in user space, with tests and patches, for the tests of reports."""

import difflib
from dataclasses import dataclass
from pathlib import Path

from captures import build_program, capture_program, plugin_flags
from harness import once, run

CALC = '''#define LIMIT 100

static int add3(int a, int b, int c)
{
    return a + b + c;
}

int add(int a, int b)
{
    if (a > LIMIT || b > LIMIT)
        return -1;
    return add3(a,
                0,
                b);
}

int divide(int a, int b)
{
    /* The caller checks. */
    if (!b)
        return -2;
    if (a < 0) {
        a = add3(10,
                 20,
                 30);
    }
#ifdef ROUND
    a += b / 2;
#endif
    if (0)
        a++;
    return a / b;
}

int unused(void)
{
    return 7;
}
'''
MAIN = '''int atoi(const char *), add(int, int), divide(int, int);
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i += 2)
        (argv[i][0] == '+' ? add : divide)(8, atoi(argv[i + 1]));
    return 0;
}
'''
# By name, as "run --each" would give them.
TESTS = {'add twice': '+ 1 + 2', 'add once': '+ 1', 'halve': '/ 2', "by 'zero' \\": '/ 0',
         'both': '+ 1 / 4'}


@dataclass
class Calculator:
    source: Path
    tests: dict[str, Path]

    @property
    def captures(self) -> list[Path]:
        return list(self.tests.values())


@once
def calculator(text: str = CALC, name: str = 'calc.c') -> Calculator:
    source = build_program({name: text, 'main.c': MAIN})
    return Calculator(source, {
        test: capture_program(source, *words.split(), test=test.replace('\\', '\\134'))
        for test, words in TESTS.items()})


@once
def stopped() -> Path:
    """A capture with exact counts, of a program that ends inside the condition on line 5."""
    text = ('void exit(int); int leave(void) { exit(0); }\nint (*volatile call)(void) = leave;\n'
            'int main(void)\n{\nif (call())\nreturn 1;\nreturn 2;\n}\n')
    return capture_program(build_program({'stop.c': text}, '22', *plugin_flags('22')))


def number(words: str, text: str = CALC) -> int:
    """The one line that has these words."""
    [found] = [index + 1 for index, line in enumerate(text.split('\n')) if words in line]
    return found


def git(folder: Path, *words: str) -> str:
    return run('git', '-c', 'user.name=A', '-c', 'user.email=a@example.org', *words, cwd=folder,
               env={'GIT_CONFIG_NOSYSTEM': '1', 'PATH': '/usr/bin:/bin'}).stdout


def patch(old: str, new: str, before: str = 'a/calc.c', after: str = 'b/calc.c',
          context: int = 3) -> str:
    return ''.join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), before, after,
                                        n=context))


def patch_of(*words: str, text: str = CALC) -> str:
    """A patch whose result is text, and which adds the lines with these words."""
    added = {number(each, text) for each in words}
    return patch(''.join(line for index, line in enumerate(text.splitlines(True))
                         if index + 1 not in added), text)
