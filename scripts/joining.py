#!/usr/bin/env python3
"""Sort C++ sources into groups that mean the same when they are joined into one.

Most of a compiler's and of clang-tidy's time goes to the library templates that nearly every source uses, and
a group pays for them once. Prints the number of each source's group, for cmake/unity.cmake.
"""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

# What an unindented line declares, unless it is a member or a macro's.
DECLARED_NAME = re.compile(
    r"^(?!namespace|using namespace)[a-zA-Z][^(=\n]*?[ &*](\w+)(?:\(|\{|\[| =| \{| :| final|;)", re.MULTILINE
)
UNNAMED_NAMESPACE = re.compile(r"^namespace \{$.*?^\}  // namespace$", re.MULTILINE | re.DOTALL)
# A word that is not a comment's, a string's or a member's.
FREE_WORD = re.compile(r'//.*|"(?:\\.|[^"\\\n])*"|(?:\.|->|std::)\w+|(\w+)')
# Fragments without a guard.
SINGLE = re.compile(r'(?<=^#include ").*-generic\.h', re.MULTILINE)
# A Highway source includes itself once for each target.
OWN_NAME = re.compile(r'(?<=#define HWY_TARGET_INCLUDE )".*"')


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...] = ()

    @cached_property
    def text(self) -> str:
        return self.path.read_text()

    @cached_property
    def is_highway(self) -> bool:
        return bool(OWN_NAME.search(self.text))

    @cached_property
    def has_main(self) -> bool:
        return "\nint main(" in self.text

    @cached_property
    def namespaces(self) -> set[str]:
        """Those that it opens. "" stands for the global one, which all others see."""
        found = re.findall(r"^namespace (isobit\S*|)\s?\{", self.text, re.MULTILINE)
        return {*filter(None, found), *found[:1]} or {""}

    @cached_property
    def directives(self) -> set[str]:
        """The neighbouring namespaces whose names it brings in, for the sources after it too."""
        return set(re.findall(r"^using namespace (\w+);", self.text, re.MULTILINE)) - {"isobit"}

    @cached_property
    def macros(self) -> dict[str, str]:
        return {flag.partition("=")[0]: flag for flag in self.flags if flag.startswith("-D")}

    @cached_property
    def words(self) -> set[str]:
        return {*FREE_WORD.findall(self.text), *SINGLE.findall(self.text)}

    @cached_property
    def private_names(self) -> set[str]:
        parts = [self.text] if self.is_highway else UNNAMED_NAMESPACE.findall(self.text)
        return {*DECLARED_NAME.findall("".join(parts)), *SINGLE.findall(self.text)}

    def can_follow(self, other: "Source") -> bool:
        sees = any(own.startswith(outer) for own in self.namespaces for outer in other.namespaces)
        return (
            self.is_highway == other.is_highway
            and not (self.has_main and other.has_main)
            and all(other.macros.get(name, flag) == flag for name, flag in self.macros.items())
            and not (sees and (other.private_names & self.words or other.directives - self.directives))
        )


def weight(group: list[Source]) -> int:
    return sum(len(source.text) for source in group)


def make_groups(sources: Iterable[Source], most_bytes: int) -> list[list[Source]]:
    """Each keeps the order of the sources."""
    groups: list[list[Source]] = []
    for source in sources:
        for group in groups:
            if weight(group) < most_bytes and all(map(source.can_follow, group)):
                group.append(source)
                break
        else:
            groups.append([source])
    return groups


def main() -> None:
    sources = [Source(Path(name)) for name in sys.argv[1:]]
    # A Highway source's time goes to its own code.
    groups = make_groups((source for source in sources if not source.is_highway), 150_000)
    numbers = {source: str(n) for n, group in enumerate(groups) if len(group) > 1 for source in group}
    print(*(numbers.get(source, "alone") for source in sources), sep=";", end="")


if __name__ == "__main__":
    main()
