"""Source tree structure: includes respect the layer order, and the build lists every file."""

import re
import unittest

from harness import PROJECT_ROOT

LAYERS = (
    "base input xlsx formats value expr similarity rules engine dedupe balance pass store report"
    " export profile infer repair state decide ops approval query transfer suggest audit ui cli"
).split()
SOURCES = sorted([*PROJECT_ROOT.glob("src/**/*.[ch]"), *PROJECT_ROOT.glob("ui/**/*.[ch]")])


def get_layer_index(path):
    """Return the index in LAYERS of `path`. Built-in tables belong to the value layer."""
    if path.startswith("rules/builtin/"):
        return LAYERS.index("value")
    return LAYERS.index(path.removeprefix("src/").split("/")[0])


def find_matches(pattern):
    """Return (path, match) for each match of `pattern` in SOURCES."""
    return [
        (str(path.relative_to(PROJECT_ROOT)), match)
        for path in SOURCES
        for match in re.findall(pattern, path.read_text("utf-8"), re.M)
    ]


class Layout(unittest.TestCase):
    def test_includes_conform_to_layer_order(self):
        includes = find_matches(r'^#include "(.*)"')
        self.assertGreater(len(includes), len(SOURCES))
        self.assertEqual(
            [(a, b) for a, b in includes if get_layer_index(b) > get_layer_index(a)], []
        )

    def test_only_ui_and_cli_print_or_exit(self):
        calls = find_matches(r"\b(?:printf|puts|perror|exit)\(|\bstd(?:out|err)[,)]")
        self.assertEqual(
            [call for call in calls if get_layer_index(call[0]) < LAYERS.index("ui")], []
        )

    def test_sql_is_restricted_to_store_and_load_target(self):
        users = {path for path, _ in find_matches(r"\bsqlite3_\w+\(")}
        users.remove("src/export/database/sqlite_target.c")
        self.assertEqual({get_layer_index(path) for path in users}, {LAYERS.index("store")})

    def test_build_lists_all_source_files(self):
        makefiles = [PROJECT_ROOT / "Makefile.am", *PROJECT_ROOT.glob("*/files.am")]
        listed = {token for path in makefiles for token in path.read_text().split()}
        patterns = ["tests/*/*.[ch]", "tests/*/*.py", "docs/*.md", "sample-data/*",
                    "rules/*.json", "rules/tables/*"]
        paths = [*SOURCES, *(path for pattern in patterns for path in PROJECT_ROOT.glob(pattern))]
        names = [str(path.relative_to(PROJECT_ROOT)) for path in paths]
        self.assertEqual([n for n in names if not listed & {n, n.removesuffix(".c")}], [])
