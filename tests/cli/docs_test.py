"""The manual against the program and against itself, so that neither options nor links can drift."""

import re
import unittest
from pathlib import Path

from program import output_of

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted(ROOT.glob("docs/**/*.md"))
CODE_FOLDERS = ("bench", "cmake", "examples", "include", "modules", "python", "scripts", "src", "tests")


def prose(page):
    """The page without its fenced blocks, in which # and brackets mean nothing."""
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """They are made from the headings as GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link that stays within the project."""
    for target in re.findall(r"\]\(([^):\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def first_cells(name):
    """The first column of every table in a page of the reference."""
    return "\n".join(re.findall(r"(?m)^\| (.*?) \|", prose(ROOT / "docs/reference" / name)))


def code(*folders):
    for folder in folders:
        for path in (ROOT / folder).rglob("*"):
            if path.is_file() and path.suffix in ("", ".c", ".cmake", ".cpp", ".h", ".hpp", ".py", ".txt"):
                yield path, path.read_text(encoding="utf-8", errors="replace")


class Docs(unittest.TestCase):
    def test_the_page_of_options_has_those_of_score(self):
        flags = set(re.findall(r"(?m)^  (--[\w-]+)", output_of("score", "--help")))
        self.assertIn("--metric", flags)
        self.assertEqual(set(re.findall(r"`(--[\w-]+)", first_cells("options.md"))), flags)

    def test_the_page_of_variables_has_those_that_the_code_reads(self):
        listed = set(re.findall(r"`(\w+)`", first_cells("environment.md")))
        sources = "".join(text for _, text in code("src", "modules", "python"))
        read = set(re.findall(r'(?:getenv|environ\.get|is_switched_on|user_folder)\("(\w+)"', sources))
        self.assertIn("ISOBIT_MODEL_DIR", read)
        self.assertEqual(read - listed, set())
        self.assertEqual({name for name in listed if not re.search(rf"\b{name}\b", sources)}, set())

    def test_links_and_their_anchors_resolve(self):
        broken = [
            f"{page.relative_to(ROOT)}: {path.name}#{anchor}"
            for page in [*ROOT.glob("*.md"), *PAGES]
            for path, anchor in links(page)
            if not path.exists() or (anchor and anchor not in anchors(path))
        ]
        self.assertEqual(broken, [])

    def test_the_readme_lists_every_page(self):
        self.assertTrue(PAGES)
        self.assertEqual(set(PAGES) - {path for path, _ in links(ROOT / "README.md")}, set())

    def test_pages_that_the_code_names_exist(self):
        missing = [
            f"{path.relative_to(ROOT)}: {name}"
            for path, text in code(*CODE_FOLDERS)
            for name in re.findall(r"\bdocs/[\w/-]+\.md", text)
            if not (ROOT / name).exists()
        ]
        self.assertEqual(missing, [])
