"""Adding a keyword to an XMP sidecar, and leaving all else in it as it is."""

import unicodedata
from typing import Any

from lxml import etree

from lcbir._core.errors import LcbirError

RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
DUBLIN_CORE = "http://purl.org/dc/elements/1.1/"
SUBJECT = f"{{{DUBLIN_CORE}}}subject"
# Photo managers that find one of these read it in place of dc:subject.
HIERARCHIES = (
    "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject",
    "{http://www.digikam.org/ns/1.0/}TagsList",
)
EMPTY = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{RDF[1:-1]}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>""".encode()


class Sidecar:
    """No bytes make a new one."""

    def __init__(self, data: bytes) -> None:
        parser = etree.XMLParser(resolve_entities=False, huge_tree=True, strip_cdata=False)
        try:
            self._tree = etree.fromstring(data.lstrip() or EMPTY, parser).getroottree()
        except etree.XMLSyntaxError as error:
            raise LcbirError(f"it is not well-formed XML ({error.msg}); mend or move it") from None
        self._rdf: Any = next(self._tree.iter(f"{RDF}RDF"), None)
        if self._rdf is None:
            raise LcbirError("it holds no XMP; move it away")

    def add(self, keyword: str, hierarchies: bool) -> bool:
        """Return whether that changed anything."""
        lists = [self._subject(), *(self._properties(*HIERARCHIES) if hierarchies else ())]
        lacking = [one for one in lists if not _holds(one, keyword)]
        for one in lacking:
            etree.SubElement(_container(one), f"{RDF}li").text = keyword
        return bool(lacking)

    def hides(self, keyword: str) -> bool:
        """Tell whether a hierarchy that lacks the keyword would be read instead."""
        return not all(_holds(one, keyword) for one in self._properties(*HIERARCHIES))

    def __bytes__(self) -> bytes:
        declared = self._tree.docinfo.standalone is not None
        return bytes(etree.tostring(self._tree, encoding="UTF-8", xml_declaration=declared)) + b"\n"

    def _properties(self, *tags: str) -> list[Any]:
        """Return the photo's own, and none from a structure such as its history."""
        return [one for about in self._rdf.iterchildren("*") for one in about.iterchildren(*tags)]

    def _subject(self) -> Any:
        if found := self._properties(SUBJECT):
            return found[0]
        every = list(self._rdf.iterchildren("*")) or [
            etree.SubElement(self._rdf, f"{RDF}Description", {f"{RDF}about": ""})
        ]
        about = next((one for one in every if SUBJECT in one.attrib), every[0])
        subject = etree.SubElement(about, SUBJECT, nsmap={"dc": DUBLIN_CORE})
        subject.text = about.attrib.pop(SUBJECT, None)
        return subject


def _holds(keywords: Any, keyword: str) -> bool:
    """In a hierarchy, a keyword counts wherever it is a leaf."""
    separator = dict(zip(HIERARCHIES, "|/", strict=True)).get(keywords.tag)
    texts = (unicodedata.normalize("NFC", text.strip()) for text in keywords.itertext("*"))
    return any(t == keyword or (separator and t.endswith(separator + keyword)) for t in texts)


def _container(keywords: Any) -> Any:
    """Return a property's list; a lone keyword, as some programs write it, becomes one."""
    if (found := next(keywords.iterchildren("*"), None)) is not None:
        return found
    bag, lone = etree.SubElement(keywords, f"{RDF}Bag"), (keywords.text or "").strip()
    if lone:
        etree.SubElement(bag, f"{RDF}li").text, keywords.text = lone, None
    return bag
