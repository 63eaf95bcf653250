"""Bring the Chinese catalogue up to date with the source, compile it, and list what is untranslated."""

import argparse
import hashlib
import io
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog, Message
from babel.messages.extract import extract_from_file
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

ROOT = Path(__file__).resolve().parents[1]
PO_FILE = ROOT / "resources/locale/zh_CN/LC_MESSAGES/ascend-viewer.po"
MO_FILE = PO_FILE.with_suffix(".mo")

SOURCES = {"viewer/**/*.py": "python", "resources/templates/*.html": "jinja2.ext:babel_extract"}
MARKERS = {"_": None, "N_": None, "ngettext": (1, 2), "pgettext": ((1, "c"), 2)}


class _Catalog(Catalog):
    """Babel's own header holds dates and people, so no two runs would give the same bytes."""

    def __init__(self) -> None:
        super().__init__(
            "zh_CN", header_comment="# Simplified Chinese. See docs/translating.md.", fuzzy=False
        )

    @property  # type: ignore[misc]
    def mime_headers(self) -> list[tuple[str, str]]:
        return [
            ("Project-Id-Version", "ascend-trace-viewer"),
            ("Language", "zh_CN"),
            ("MIME-Version", "1.0"),
            ("Content-Type", "text/plain; charset=utf-8"),
            ("Content-Transfer-Encoding", "8bit"),
            ("Plural-Forms", "nplurals=1; plural=0;"),
        ]


def extract(root: Path = ROOT) -> Catalog:
    """Every marked text in the source, untranslated."""
    catalog = _Catalog()
    for pattern, method in SOURCES.items():
        for name in sorted(path.relative_to(root).as_posix() for path in root.glob(pattern)):
            found = extract_from_file(method, root / name, MARKERS, options={"silent": "false"})
            for _line, text, _comments, context in found:
                # Babel takes "70% of" for a printf field; every message here goes through str.format.
                catalog.add(text, locations=[(name, 0)], context=context).flags.discard("python-format")
    return catalog


def read(path: Path = PO_FILE) -> Catalog:
    with path.open("rb") as file:
        return read_po(file)


def messages(catalog: Catalog) -> Iterator[Message]:
    return (message for message in catalog if message.id)


def english(message: Message) -> str:
    """Of a message with a plural, that form: Chinese has one form, and it must hold the count."""
    return message.id if isinstance(message.id, str) else message.id[1]


def chinese(message: Message) -> str:
    """Empty when the message is untranslated or fuzzy."""
    if message.fuzzy or not message.string:
        return ""
    return message.string if isinstance(message.string, str) else message.string[0]


def key(message: Message) -> str:
    """A short name for a message, by which a batch refers to it."""
    return hashlib.sha256(f"{message.context or ''}\x04{english(message)}".encode()).hexdigest()[:8]


def translations(catalog: Catalog) -> dict[str, str]:
    return {key(message): chinese(message) for message in messages(catalog)}


def translate(catalog: Catalog, texts: dict[str, str]) -> None:
    for message in messages(catalog):
        text = texts.get(key(message), "")
        message.string = (text,) if message.pluralizable else text


def read_batch(path: Path) -> dict[str, str]:
    """Each line is a key, a space and a translation, with \\n for a line break; # starts a comment line."""
    lines = (line.partition(" ") for line in path.read_text("utf-8-sig").splitlines())
    return {name: text.replace("\\n", "\n") for name, _space, text in lines if name and name[0] != "#"}


def po_bytes(catalog: Catalog) -> bytes:
    buffer = io.BytesIO()
    write_po(buffer, catalog, width=110, include_lineno=False)
    return buffer.getvalue().rstrip() + b"\n"


def mo_bytes(catalog: Catalog) -> bytes:
    compiled = _Catalog()
    for message in filter(chinese, messages(catalog)):
        compiled.add(message.id, message.string, context=message.context)
    buffer = io.BytesIO()
    write_mo(buffer, compiled)
    return buffer.getvalue()


def listing(wanted: list[Message]) -> Iterator[str]:
    """In the form of a batch, with the English where the translation goes."""
    previous = ""
    for message in wanted:
        place = f"# {message.locations[0][0]}" + (f" ({message.context})" if message.context else "")
        if place != previous:
            yield place
        previous = place
        yield key(message) + " " + english(message).replace("\n", "\\n")


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--apply", type=Path, metavar="FILE", help="a listing with translations in it")
    parser.add_argument("--find", metavar="TEXT", help="list the messages that hold this, in either language")
    options = parser.parse_args(arguments)

    catalog = extract()
    batch = read_batch(options.apply) if options.apply else {}
    for unknown in sorted(batch.keys() - translations(catalog).keys()):
        print(f"No message has the key {unknown}: its English may have changed.", file=sys.stderr)
    translate(catalog, translations(read(PO_FILE)) | batch)
    PO_FILE.write_bytes(po_bytes(catalog))
    MO_FILE.write_bytes(mo_bytes(catalog))

    everything = list(messages(catalog))
    missing = [message for message in everything if not chinese(message)]
    found = [each for each in everything if options.find and options.find in english(each) + chinese(each)]
    for line in listing(found if options.find else missing):
        print(line)
    print(f"{len(missing)} of {len(everything)} messages are untranslated.", file=sys.stderr)
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
