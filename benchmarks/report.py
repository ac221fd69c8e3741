"""The command line and the tables that the benchmarks share."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from typing import Any


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Print a reStructuredText table, as the results page holds it."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    rule = "  ".join("=" * width for width in widths)
    lines = [
        "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells
    ]
    print(
        "\n".join([title, "", rule, lines[0], rule, *lines[1:], rule, ""]), flush=True
    )


def pair(values: Iterable[float], digits: int = 1) -> str:
    """Write yaw and pitch as ``a / b``."""
    return " / ".join(f"{value:.{digits}f}" for value in values)


def run(description: str | None, sections: Sequence[Callable[[], None]]) -> None:
    """Run the sections named on the command line, or all of them."""
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sections", nargs="*", help=f"any of: {', '.join(by_name)}")
    names = parser.parse_args().sections or list(by_name)
    if unknown := set(names) - set(by_name):
        parser.error(f"unknown sections {sorted(unknown)}; choose from {list(by_name)}")
    for name in names:
        by_name[name]()
