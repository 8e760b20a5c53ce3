# SPDX-License-Identifier: GPL-2.0
"""The conditions that a source file has, found from its tokens alone, without any compiler."""

import re
from collections.abc import Iterator

from operators import QUOTED

# A token, or the bracket that opens a group followed by what that holds.
Item = str | list['Item']
TOKEN = re.compile(rf'{QUOTED}|\w+|&&|\|\||->|<<=?|>>=?|[-+*/%&|^=!<>]=|\S')
CLOSING = {'(': ')', '[': ']', '{': '}'}
ENDS_EXPRESSION = re.compile(r'[;,:]|(<<|>>|[-+*/%&|^])?=|return|else|do|case')


def nested(tokens: Iterator[str]) -> Iterator[Item]:
    for token in tokens:
        if token in CLOSING.values():
            return
        yield [token, *nested(tokens)] if token in CLOSING else token


def text_of(items: list[Item]) -> str:
    """Without blanks."""
    return ''.join(item if isinstance(item, str) else text_of(item) + CLOSING[str(item[0])]
                   for item in items).replace(' ', '')


def split(items: list[Item], ends: re.Pattern[str]) -> list[list[Item]]:
    parts: list[list[Item]] = [[]]
    for item in items:
        if isinstance(item, str) and ends.fullmatch(item):
            parts.append([])
        else:
            parts[-1].append(item)
    return parts


def operands(items: list[Item]) -> list[list[Item]]:
    """Those of the && and || that give items their value, through !, likely() and parentheses."""
    parts = split(items, re.compile(r'&&|\|\|'))
    if len(parts) > 1:
        return [operand for part in parts for operand in operands(part)]
    *before, last = items
    if isinstance(last, list) and last[0] == '(' and '?' not in last and \
            all(item in ('!', 'likely', 'unlikely') for item in before):
        inner = operands(last[1:])
        if len(inner) > 1 or not before:
            return inner
    return [items]


def of_test(items: list[Item]) -> Iterator[str]:
    for operand in operands(items) if items else []:
        # Only macros and literals have no small letters, and those are constants.
        if re.search(r'(?<!\w)[a-z_]', re.sub(r'sizeof\(.*?\)|true|false', '', text_of(operand))):
            yield text_of(operand)
        yield from of_code(operand)


def of_expression(items: list[Item]) -> Iterator[str]:
    *tests, value = split(items, re.compile(r'\?'))
    for test in tests:
        yield from of_test(test)
    if value and len(operands(value)) > 1:
        yield from of_test(value)
        return
    for item in value:
        if isinstance(item, list):
            yield from of_code(item[1:])


def of_code(items: list[Item]) -> Iterator[str]:
    rest: list[Item] = []
    for before, item in zip(['', *items], items):
        if isinstance(item, str) or (before not in ('if', 'while', 'for') and item[0] != '{'):
            rest.append(item)
            continue
        rest.append(';')
        parts = split(item[1:], re.compile(';')) if before == 'for' else [item[1:]]
        for index, part in enumerate(parts):
            is_test = index == 1 if before == 'for' else item[0] == '('
            yield from of_test(part) if is_test else of_code(part)
    for expression in split(rest, ENDS_EXPRESSION):
        yield from of_expression(expression)


def conditions_in(text: str) -> list[str]:
    """text has been through no preprocessor, but has only the lines that one would keep."""
    code = re.sub(rf'({QUOTED})|/\*.*?\*/|//[^\n]*|^[ \t]*#(?:\\\n|[^\n])*', r'\1', text,
                  flags=re.S | re.M)
    return sorted(condition for item in nested(iter(TOKEN.findall(code)))
                  if isinstance(item, list) and item[0] == '{' for condition in of_code(item[1:]))
