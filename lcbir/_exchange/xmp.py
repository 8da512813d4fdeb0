"""Adding a keyword to an XMP sidecar, and leaving all else in it as it is."""

import unicodedata
from typing import Any

from lxml import etree

from lcbir._core.errors import LcbirError

RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
DUBLIN_CORE = "http://purl.org/dc/elements/1.1/"
SUBJECT = f"{{{DUBLIN_CORE}}}subject"
# Photo managers that find one of these read it in place of dc:subject. Each has its separator.
HIERARCHIES = {
    "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject": "|",
    "{http://www.digikam.org/ns/1.0/}TagsList": "/",
}
EMPTY = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{RDF[1:-1]}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>""".encode()


class Sidecar:
    """An XMP sidecar. Pass its bytes to edit one, or no bytes to start a new one."""

    def __init__(self, data: bytes) -> None:
        parser = etree.XMLParser(resolve_entities=False, huge_tree=True, strip_cdata=False)
        try:
            self._tree = etree.fromstring(data.lstrip() or EMPTY, parser).getroottree()
        except etree.XMLSyntaxError as error:
            raise LcbirError(f"it is not well-formed XML ({error.msg}); mend or move it") from None
        self._rdf: Any = next(self._tree.iter(f"{RDF}RDF"), None)
        if self._rdf is None:
            raise LcbirError("it holds no XMP; move it away")

    def add_keyword(self, keyword: str, hierarchies: bool) -> bool:
        """Add a keyword, to any `hierarchies` too if asked. Return whether anything changed."""
        properties = [self._find_or_add_subject()]
        if hierarchies:
            properties += self._find_properties(*HIERARCHIES)
        lacking = [keywords for keywords in properties if not _has_keyword(keywords, keyword)]
        for keywords in lacking:
            etree.SubElement(_find_or_add_list(keywords), f"{RDF}li").text = keyword
        return bool(lacking)

    def hides(self, keyword: str) -> bool:
        """Tell whether a hierarchy that lacks the keyword would be read instead."""
        hierarchies = self._find_properties(*HIERARCHIES)
        return not all(_has_keyword(keywords, keyword) for keywords in hierarchies)

    def __bytes__(self) -> bytes:
        declared = self._tree.docinfo.standalone is not None
        return bytes(etree.tostring(self._tree, encoding="UTF-8", xml_declaration=declared)) + b"\n"

    def _find_properties(self, *tags: str) -> list[Any]:
        """Return the photo's own properties, and none from a structure such as its history."""
        descriptions = self._rdf.iterchildren("*")
        return [child for description in descriptions for child in description.iterchildren(*tags)]

    def _find_or_add_subject(self) -> Any:
        if subjects := self._find_properties(SUBJECT):
            return subjects[0]
        descriptions = list(self._rdf.iterchildren("*")) or [
            etree.SubElement(self._rdf, f"{RDF}Description", {f"{RDF}about": ""})
        ]
        # A lone keyword may be written as an attribute, which then moves into the property.
        parent = next((each for each in descriptions if SUBJECT in each.attrib), descriptions[0])
        subject = etree.SubElement(parent, SUBJECT, nsmap={"dc": DUBLIN_CORE})
        subject.text = parent.attrib.pop(SUBJECT, None)
        return subject


def _has_keyword(keywords: Any, keyword: str) -> bool:
    """Tell whether a property has a keyword. In a hierarchy, it counts wherever it is a leaf."""
    separator = HIERARCHIES.get(keywords.tag)
    texts = (unicodedata.normalize("NFC", text.strip()) for text in keywords.itertext("*"))
    return any(
        text == keyword or (separator and text.endswith(separator + keyword)) for text in texts
    )


def _find_or_add_list(keywords: Any) -> Any:
    """Return a property's list. A lone keyword, as some programs write it, becomes one."""
    existing = next(keywords.iterchildren("*"), None)
    if existing is not None:
        return existing
    bag = etree.SubElement(keywords, f"{RDF}Bag")
    if lone_keyword := (keywords.text or "").strip():
        etree.SubElement(bag, f"{RDF}li").text = lone_keyword
        keywords.text = None
    return bag
