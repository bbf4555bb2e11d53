"""Reads the commands out of the manual and out of --help."""

import functools
import re
import textwrap
from dataclasses import dataclass

from support.command import PROJECT, cudamedic

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
# The program as a command: not as a file to copy, nor as a part of a name or a message.
CALL = re.compile(r"(?:^|[|;&(`$]|\bsudo|\bRUN|\w=\S*|--)\s*(?:\S*/)?cudamedic(?=$|[\s)`])")
FENCED = r"^(?P<indent> *)```(?P<language>\w*)\n(?P<fenced>(?:.*\n)*?)(?P=indent)```$"
INDENTED = r"(?<=\n\n)(?P<indented>(?: {4}.*\n)+)"
PIECES = re.compile(rf"{FENCED}|{INDENTED}|^#+ (?P<heading>.*)", re.MULTILINE)


@dataclass
class Block:
    page: str
    heading: str
    language: str
    text: str


def blocks():
    for page in PAGES:
        heading = ""
        for piece in PIECES.finditer(page.read_text()):
            heading = piece["heading"] or heading
            if text := piece["fenced"] or piece["indented"]:
                yield Block(page.name, heading, piece["language"] or "", textwrap.dedent(text))


def prose(page):
    return PIECES.sub(lambda piece: piece["heading"] or "", page.read_text())


def anchors(page):
    headings = [piece["heading"] for piece in PIECES.finditer(page.read_text())]
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings if text}


def calls_in(text):
    """Each line that calls the program, less the remark that follows two spaces or a #."""
    lines = [line.strip() for line in re.sub(r" *\\\n *", " ", text).splitlines()]
    lines = [re.split(r"  |(?:^| )# ", line)[0] for line in lines]
    return [line.removeprefix("RUN ") for line in lines if CALL.search(line)]


@functools.cache
def helps():
    """The help of each command, and the program's own under ""."""
    top = cudamedic("--help", statuses=(0,)).stdout
    listing = top.split("Main commands:\n")[1].split("\n\n")[0]
    names = re.findall(r"^  (\w+) ", listing, re.MULTILINE)
    return {"": top} | {name: cudamedic(name, "--help", statuses=(0,)).stdout for name in names}


def shown_commands():
    """Each command that is shown without its output, with where."""
    texts = [(block.page, block.text) for block in blocks() if block.language != "console"]
    for name, text in helps().items():
        texts.append((f"{name} --help", text.partition("Examples:")[2].split("\n\n")[0]))
    return {line: place for place, text in texts for line in calls_in(text)}


def transcripts():
    """For each heading with `console` blocks, their commands and the output shown for each."""
    found = {}
    for block in blocks():
        if block.language == "console":
            steps = re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]
            found.setdefault(block.heading, []).extend(step.split("\n", 1) for step in steps)
    return found


def example_file(name):
    """The block whose first line is a comment that ends with this file's name."""
    [text] = [block.text for block in blocks() if block.text.split("\n")[0].endswith(name)]
    return text


def missing_part(shown, real):
    """The first part of `shown` that `real` lacks. Parts are in order, with ... between them."""
    rest = " ".join(real.split())
    for part in filter(None, (" ".join(text.split()) for text in shown.split("..."))):
        _, found, rest = rest.partition(part)
        if not found:
            return part
    return None
