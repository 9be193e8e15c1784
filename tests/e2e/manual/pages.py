"""The manual's pages, taken apart into prose and blocks of code."""

import re
import shlex
import textwrap
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
FENCED = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    """What follows the language on the opening fence are its `marks`: file=NAME, or not-run="REASON"."""

    place: str
    language: str
    marks: dict
    code: str


def blocks_of(page, language=None):
    text = page.read_text()
    blocks = []
    for match in FENCED.finditer(text):
        first, *marks = shlex.split(match[2]) or [""]
        line = text.count("\n", 0, match.start()) + 1
        marks = dict(mark.partition("=")[::2] for mark in marks)
        blocks.append(Block(f"{page.name}:{line}", first, marks, textwrap.dedent(match[3])))
    return [block for block in blocks if language in (None, block.language)]


def all_blocks(language=None):
    return [block for page in PAGES for block in blocks_of(page, language)]


def prose_of(page):
    return FENCED.sub("", page.read_text())


def links_of(page):
    return re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`]*`", "", prose_of(page)))


def anchors_of(page):
    """As GitHub makes them, but for the numbers that it adds to a repeated heading."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
