"""Printing what is bundled and built in: just the names, or with descriptions and options."""

from __future__ import annotations

from typing import TYPE_CHECKING

from simstudy.cli import screen
from simstudy.core.names import listing

if TYPE_CHECKING:
    from simstudy.api.catalogue import Listing

_FEWEST_NAMES = 5


def names_only(sections: Listing) -> None:
    """Where they would not fit the terminal, the longest sections end with "and 9 more"."""
    terminal = screen.terminal()
    for most in range(max(map(len, sections.values())), _FEWEST_NAMES - 1, -1):
        text = _names(sections, most)
        if terminal is None or len(text.splitlines()) < terminal.lines:
            break
    print(text)


def _names(sections: Listing, most: int) -> str:
    lines = []
    for section, entries in sections.items():
        heading = f"{section.capitalize()}:"
        text = screen.wrapped(
            f"{heading} {listing([one.name for one in entries], most)}", 2, hanging=True
        )
        lines.append(screen.bold(heading) + text.removeprefix(heading))
    lines.append(screen.wrapped("For details: simstudy list measures, list lasso or list all"))
    return "\n".join(lines)


def described(sections: Listing) -> None:
    blocks = []
    for section, entries in sections.items():
        lines = [screen.bold(section.capitalize())]
        indent = max(len(entry.name) for entry in entries) + 4
        for name, description, options in entries:
            if indent > screen.width() // 2:
                lines += [f"  {name}", screen.wrapped(description, 4), screen.wrapped(options, 6)]
            else:
                lines.append(
                    screen.wrapped(f"  {name}".ljust(indent) + description, indent, hanging=True)
                )
                lines.append(screen.wrapped(options, indent + 2))
        blocks.append("\n".join(filter(None, lines)))
    print("\n\n".join(blocks))
