#!/usr/bin/python3
"""Regenerate the rules reference: rules_reference.py PATH/TO/rowcall

The keys come from "rowcall schema". They are written to rules/rules.schema.json and to the marked
part of docs/rules.md, which is then converted to man/rowcall-rules.5.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PROJECT_ROOT = Path(__file__).resolve().parents[1]
START = "<!-- From here to the next comment, man/rules_reference.py writes this page. -->"
END = "<!-- End of the generated part. -->"
MAN_HEAD = r""".\" Written by rules_reference.py from docs/rules.md.
.TH ROWCALL-RULES 5 2027-01-02 rowcall "File Formats"
.SH NAME
rowcall-rules \- how rowcall reads, checks and cleans a feed
.SH DESCRIPTION"""
MAN_FOOT = ".SH SEE ALSO\n.BR rowcall (1),\n.BR pcre2pattern (3)"
MAX_CHOICE_LENGTH = 12

Schema = dict[str, Any]


def format_key_row(name: str, key: Schema, required: bool) -> str:
    accepted_values = re.sub(r'"(.+?)"', r"`\1`", key["x-takes"])
    if len(key.get("enum", [])) > MAX_CHOICE_LENGTH:
        accepted_values = "a code, such as `UNMAPPED`"
    notes = [key["description"]]
    if required:
        notes.append("Required.")
    if "x-types" in key:
        notes.append(f"For a column of type {key['x-types']}.")
    return f"| `{name}` | {accepted_values} | {' '.join(notes)} |"


def format_section(section: Schema) -> Iterator[str]:
    yield from (f"### {section['title']}", "")
    if section.get("x-prefix"):
        yield from (f"For `decide set`, put `{section['x-prefix']}` before the key.", "")
    yield from ("| Key | Takes | Meaning |", "|---|---|---|")
    for name, key in section["properties"].items():
        yield format_key_row(name, key, name in section["required"])
    yield ""
    for key in section["properties"].values():
        if "properties" in key.get("items", key):
            yield from format_section(key.get("items", key))


def insert_key_reference(page: str, schema: Schema) -> str:
    keys = "\n".join([START, "", *format_section(schema), END])
    return page[:page.index(START)] + keys + page[page.index(END) + len(END):]


def escape_roff(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + text if text.startswith(".") else text


def format_roff_text(text: str) -> str:
    text = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", text)
    return re.sub(r"`([^`]*)`", r"\\fB\1\\fR", escape_roff(text))


def format_roff_table(lines: list[str]) -> Iterator[str]:
    """Yield a tagged paragraph per row of `lines`: the last cell is the text, the rest the tag."""
    for line in lines[2:]:
        *tag, text = line[2:-2].split(" | ")
        yield from (".TP", format_roff_text(": ".join(tag)), format_roff_text(text))


def format_roff_block(block: str, after_heading: bool) -> Iterator[str]:
    lines = block.split("\n")
    paragraph = [] if after_heading else [".PP"]
    if block.startswith("### "):
        yield ".SS " + format_roff_text(block[4:])
    elif block.startswith("## "):
        yield ".SH " + format_roff_text(block[3:].upper())
    elif block.startswith("```"):
        yield from (*paragraph, ".RS 2", ".nf", *map(escape_roff, lines[1:-1]), ".fi", ".RE")
    elif block.startswith("|"):
        yield from format_roff_table(lines)
    elif block.startswith("- "):
        for item in block[2:].split("\n- "):
            yield from (r".IP \(bu 2", *map(format_roff_text, item.split("\n  ")))
    else:
        yield from (*paragraph, *map(format_roff_text, lines))


def render_man_page(page: str) -> str:
    blocks = [b for b in page.strip().split("\n\n") if not b.startswith("<!--")]
    lines = [MAN_HEAD]
    for before, block in zip(blocks, blocks[1:]):
        lines += format_roff_block(block, before.startswith("#"))
    return "\n".join([*lines, MAN_FOOT, ""])


def render_files(program: str) -> dict[Path, str]:
    """Return the content of each file generated from the schema of `program`, by path."""
    schema = json.loads(subprocess.run([program, "schema"], check=True, capture_output=True).stdout)
    page = insert_key_reference((PROJECT_ROOT / "docs/rules.md").read_text("utf-8"), schema)
    return {
        PROJECT_ROOT / "rules/rules.schema.json": json.dumps(schema, indent=1) + "\n",
        PROJECT_ROOT / "docs/rules.md": page,
        PROJECT_ROOT / "man/rowcall-rules.5": render_man_page(page),
    }


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for path, text in render_files(sys.argv[1]).items():
        path.write_text(text, "utf-8")
