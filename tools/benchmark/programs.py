"""Right programs that grow in one dimension."""

from collections.abc import Callable
from typing import NamedTuple

SMALL = """\
#include <stdio.h>

int main(void)
{
    double x[1000], sum = 0;
    for (int i = 0; i < 1000; i++) x[i] = i;
#pragma acc parallel loop copyin(x) reduction(+:sum)
    for (int i = 0; i < 1000; i++) sum += x[i];
    printf("%g\\n", sum);
}
"""


class Language(NamedTuple):
    name: str
    extension: str
    procedure: str
    main: str
    call: str
    kernel: str
    statement: str


LANGUAGES = [
    Language(
        name="C",
        extension="c",
        procedure="void p{number}(double *a, double *b, int n) {{\n{body}}}\n",
        main="int main(void) {{\ndouble a[99] = {{0}}, b[99] = {{0}};\nint n = 99;\n"
        "#pragma acc data copy(a)\n{{\n{body}}}\nreturn a[0] + b[0];\n}}\n",
        call="p{number}(a, b, n);\n",
        kernel="#pragma acc parallel loop present(a[0:n])\nfor (int i = 0; i < n; i++) a[i] += {number};\n",
        statement="if (b[0] > {number}) b[1] = b[2] * {number};\n",
    ),
    Language(
        name="Fortran",
        extension="f90",
        procedure="subroutine p{number}(a, b, n)\nreal a(n), b(n)\n{body}end\n",
        main="program main\nreal a(99), b(99)\nn = 99\na = 0\nb = 0\n"
        "!$acc data copy(a)\n{body}!$acc end data\nprint *, a, b\nend\n",
        call="call p{number}(a, b, n)\n",
        kernel="!$acc parallel loop present(a)\ndo i = 1, n\na(i) = a(i) + {number}\nend do\n",
        statement="if (b(1) > {number}) b(2) = b(3) * {number}\n",
    ),
]

Files = dict[str, str]


def repeat(template: str, count: int) -> str:
    return "".join(template.format(number=number) for number in range(count))


def program(language: Language, bodies: list[str], called: int, apart: bool = False) -> Files:
    """A procedure for each body, in one file or `apart`, and a main program that calls the first ones."""
    texts = [language.procedure.format(number=number, body=body) for number, body in enumerate(bodies)]
    named = {f"p{number}": text for number, text in enumerate(texts if apart else ["".join(reversed(texts))])}
    named["main"] = language.main.format(body=repeat(language.call, called))
    return {f"{name}.{language.extension}": text for name, text in named.items()}


def files(language: Language, count: int) -> Files:
    return program(language, [repeat(language.kernel, 2)] * count, count, apart=True)


def procedures(language: Language, count: int) -> Files:
    return program(language, [repeat(language.kernel, 2)] * count, count)


def directives(language: Language, count: int) -> Files:
    return program(language, [repeat(language.kernel, count)], 1)


def depth(language: Language, count: int) -> Files:
    calls = [language.call.format(number=number) for number in range(1, count)]
    return program(language, [repeat(language.kernel, 2) + call for call in [*calls, ""]], 1)


def length(language: Language, count: int) -> Files:
    return program(language, [repeat(language.kernel, 1) + repeat(language.statement, count)], 1)


DIMENSIONS: dict[str, tuple[int, Callable[[Language, int], Files]]] = {
    "files": (500, files),
    "procedures": (500, procedures),
    "directives": (1000, directives),
    "call depth": (300, depth),
    "procedure length": (2000, length),
}
