"""Only this module calls the XML parser. It expands no entity, reads no DTD and opens nothing else."""

from collections.abc import Iterator
from typing import Any

from feeds.errors import QuakeshadeError
from feeds.formats import values
from feeds.formats.source import MAX_NESTING, RawInput

Element = Any


def stream(source: RawInput, *names: str) -> Iterator[Element]:
    """Yield each element with one of these names, in any namespace, as soon as it is complete."""
    from lxml import etree

    with source.open() as file:
        if source.encoding != "utf-16" and source.head.lstrip().startswith("<?xml"):
            file.seek(max(0, file.read(1024).find(b"<?xml")))  # Nothing may come before the declaration.
        parser = etree.iterparse(
            file,
            tag=[f"{{*}}{name}" for name in names],
            resolve_entities=False,
            load_dtd=False,
            no_network=True,
            huge_tree=False,
            remove_comments=True,
            remove_pis=True,
        )
        try:
            for _, element in parser:
                yield element
        except (etree.LxmlError, UnicodeError) as error:
            cause = values.text(str(getattr(error, "msg", error)))[:200]
            if getattr(error, "code", None) == etree.ErrorTypes.ERR_RESOURCE_LIMIT:
                cause = f"it is nested deeper than the limit of {MAX_NESTING} levels, or has a text of more than 10 MB"
            line = getattr(error, "lineno", None) or 1
            raise QuakeshadeError(f"line {line}: the XML cannot be read from here on: {cause}") from None


def roots(source: RawInput, name: str) -> Iterator[Element]:
    """Yield the document's own element, and none of the same name inside it."""
    return (element for element in stream(source, name) if element.getparent() is None)


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def as_json(element: Element) -> Any:
    """Return an element's text, or an object of its attributes and children, with a list for a name that repeats."""
    if not (len(element) or element.attrib):
        return (element.text or "").strip()
    members: dict[str, list[Any]] = {f"@{name.rpartition('}')[2]}": [text] for name, text in element.items()}
    for child in element.iterchildren("{*}*"):
        members.setdefault(local_name(child), []).append(as_json(child))
    if text := (element.text or "").strip():
        members["#text"] = [text]
    return {name: found if len(found) > 1 else found[0] for name, found in members.items()}


def discard(element: Element) -> None:
    """Free an element that has been read, and whatever came before it."""
    element.clear()
    while element.getprevious() is not None:
        del element.getparent()[0]
