"""Read XML files. Every fault in one is raised as a BadFileError."""

import functools
import re
from typing import Any

lazy from lxml import etree

from yoloprep.core.errors import BadFileError
from yoloprep.files.text import read_text

_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)[^\s<]{0,20}")

Element = Any  # lxml's


@functools.cache
def _xml_parser() -> Any:
    return etree.XMLParser(
        encoding="utf-8",  # `decode` has dealt with the declaration
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        remove_blank_text=True,
        collect_ids=False,
    )


def read_xml(path: str, encoding: str | None) -> Element:
    """Return the root element of an XML file."""
    text = read_text(path, encoding)
    if "<!ENTITY" in text:
        raise BadFileError(
            "broken-file", "declares XML entities (<!ENTITY>), which are not read, for safety"
        )
    try:
        return etree.fromstring(text.lstrip().encode(), _xml_parser())
    except etree.XMLSyntaxError as error:
        raise _xml_fault(text, error) from None


def _xml_fault(text: str, error: etree.XMLSyntaxError) -> BadFileError:
    """Name the cause in plain words where it is a bare ampersand, as labelling tools write."""
    content = text.lstrip()
    line = error.lineno or 0
    row = "".join(content.split("\n")[line - 1 : line])
    if line:
        line += text.count("\n", 0, len(text) - len(content))
    if "EntityRef" in error.msg and (bare := _BARE_AMPERSAND.search(row)):
        message = f"has a bare & (in {bare[0]!r}), which XML does not allow; write it as &amp;"
        return BadFileError("broken-file", message, line)
    return BadFileError("broken-file", f"is broken XML: {error.msg}", line)


class _PlainTags(dict[Any, str]):
    """Works out the plain form of each tag when it is first looked up."""

    def __missing__(self, tag: Any) -> str:
        return self.setdefault(tag, str(tag).rpartition("}")[2].lower())


PLAIN_TAG = _PlainTags()  # each XML tag without its namespace, in lower case
