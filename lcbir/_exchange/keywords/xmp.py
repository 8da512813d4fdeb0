"""Editing the keywords of an XMP sidecar, and leaving all else in it as it is.

Properties are named by their usual prefixes, as in "dc:subject".
"""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any, Self

from lxml import etree

from lcbir._core.errors import LcbirError
from segmentation.media import XMP_NAMESPACES

RDF = f"{{{XMP_NAMESPACES['rdf']}}}"
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
FLAT = "dc:subject"
LIGHTROOM = "lr:hierarchicalSubject"
DIGIKAM = "digiKam:TagsList"
# Photo managers that find a hierarchy read it in place of the flat keywords. Each has a separator.
HIERARCHIES = {LIGHTROOM: "|", DIGIKAM: "/"}
EMPTY = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{RDF[1:-1]}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>""".encode()


class Sidecar:
    """An XMP sidecar. Pass its bytes to edit one, or no bytes to start a new one."""

    def __init__(self, data: bytes = b"") -> None:
        parser = etree.XMLParser(resolve_entities=False, huge_tree=True, strip_cdata=False)
        try:
            self._tree = etree.fromstring(data.lstrip() or EMPTY, parser).getroottree()
        except etree.XMLSyntaxError as error:
            raise LcbirError(f"it is not well-formed XML ({error.msg}); mend or move it") from None
        self._rdf: Any = next(self._tree.iter(f"{RDF}RDF"), None)
        if self._rdf is None:
            raise LcbirError("it holds no XMP; move it away")

    def __bytes__(self) -> bytes:
        declared = self._tree.docinfo.standalone is not None
        return bytes(etree.tostring(self._tree, encoding="UTF-8", xml_declaration=declared)) + b"\n"

    def add_keyword(self, keyword: str) -> None:
        """Add a keyword to every list of keywords that a manager reads. A "|" in it nests it."""
        if not self.read(LIGHTROOM):
            self.complete_hierarchy()
        lists = [FLAT, LIGHTROOM, *([DIGIKAM] if self.has(DIGIKAM) else [])]
        for name in lists:
            self.extend(name, [_spell_keyword(name, keyword)])

    def remove_keyword(self, keyword: str) -> None:
        """Take a keyword out. Its flat form stays if another nested keyword has that level too."""
        levels: set[str] = set()
        for name, separator in HIERARCHIES.items():
            self._remove(name, _spell_keyword(name, keyword))
            levels |= {level for path in self.read(name) for level in path.split(separator)}
        if _spell_keyword(FLAT, keyword) not in levels:
            self._remove(FLAT, _spell_keyword(FLAT, keyword))

    def complete_hierarchy(self) -> None:
        """Put all keywords into the hierarchies, which would otherwise hide those they lack."""
        if not self.read(LIGHTROOM):
            self.extend(LIGHTROOM, [text.replace("/", "|") for text in self.read(DIGIKAM)])
        for name, separator in HIERARCHIES.items():
            if name == LIGHTROOM or self.has(name):
                paths = self.read(name)
                known = {*paths, *(level for path in paths for level in path.split(separator))}
                self.extend(name, [text for text in self.read(FLAT) if text not in known])

    def has(self, name: str) -> bool:
        """Tell whether it has a property, even an empty one."""
        return _expand(name) in self._list_tags()

    def has_only(self, name: str) -> bool:
        """Tell whether it has no property but this one."""
        return self._list_tags() <= {_expand(name)}

    def read(self, name: str) -> list[str]:
        """Return a property's values, whether it is a list, a lone text or an attribute."""
        texts = []
        for description in self._list_descriptions():
            texts.append(description.get(_expand(name), ""))
            for element in description.iterchildren(_expand(name)):
                texts += element.itertext("*")
        return [text for text in map(_normalize, texts) if text]

    def extend(self, name: str, texts: Iterable[str], kind: str = "Bag") -> None:
        """Add the texts that a property lacks. A new list is a "Bag", a "Seq" or an "Alt"."""
        present = set(self.read(name))
        for text in dict.fromkeys(map(_normalize, texts)):
            if text and text not in present:
                attributes = {LANGUAGE: "x-default"} if kind == "Alt" else {}
                items = self._find_or_add_list(name, kind)
                etree.SubElement(items, f"{RDF}li", attributes).text = text

    def set(self, name: str, text: str) -> None:
        """Set a property that has one value."""
        self._find_or_add_property(name).text = text

    def copy_missing(self, other: Self, is_wanted: Callable[[str], bool]) -> None:
        """Copy the properties that it lacks from other XMP. `is_wanted` gets their XML names."""
        present = self._list_tags()
        for description in other._list_descriptions():
            # Each keeps its own description, and so its prefixes.
            copy = deepcopy(description)
            for tag in list(copy.attrib):
                if tag in present or not is_wanted(tag) or tag.startswith(RDF):
                    del copy.attrib[tag]
            for element in list(copy):
                if element.tag in present or not (
                    isinstance(element.tag, str) and is_wanted(element.tag)
                ):
                    copy.remove(element)
            if len(copy) or copy.attrib:
                copy.set(f"{RDF}about", "")
                self._rdf.append(copy)

    def _remove(self, name: str, text: str) -> None:
        if text in self.read(name):
            items = self._find_or_add_list(name, "Bag")
            for item in list(items.iterchildren("*")):
                if _normalize("".join(item.itertext())) == text:
                    items.remove(item)

    def _list_descriptions(self) -> Sequence[Any]:
        return list(self._rdf.iterchildren("*"))

    def _list_tags(self) -> frozenset[str]:
        """Return the photo's own properties, and none from a structure such as its history."""
        return frozenset(
            tag
            for description in self._list_descriptions()
            for tag in (
                *description.attrib,
                *(child.tag for child in description.iterchildren("*")),
            )
            if not tag.startswith(RDF)
        )

    def _find_or_add_property(self, name: str) -> Any:
        tag, prefix = _expand(name), name.partition(":")[0]
        descriptions = self._list_descriptions() or [
            etree.SubElement(self._rdf, f"{RDF}Description", {f"{RDF}about": ""})
        ]
        for description in descriptions:
            for element in description.iterchildren(tag):
                return element
        # A lone value may be written as an attribute, which then moves into the property.
        parent = next((each for each in descriptions if tag in each.attrib), descriptions[0])
        element = etree.SubElement(parent, tag, nsmap={prefix: XMP_NAMESPACES[prefix]})
        element.text = parent.attrib.pop(tag, None)
        return element

    def _find_or_add_list(self, name: str, kind: str) -> Any:
        """Return a property's list. A lone value, as some programs write it, becomes one."""
        element = self._find_or_add_property(name)
        for existing in element.iterchildren("*"):
            return existing
        items = etree.SubElement(element, f"{RDF}{kind}")
        if lone_value := (element.text or "").strip():
            etree.SubElement(items, f"{RDF}li").text = lone_value
            element.text = None
        return items


def _expand(name: str) -> str:
    """Return the XML name of a property."""
    prefix, _, local_name = name.partition(":")
    return f"{{{XMP_NAMESPACES[prefix]}}}{local_name}"


def _normalize(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _spell_keyword(name: str, keyword: str) -> str:
    """Return a keyword as one list has it: by its last level, or with that list's separator."""
    levels = [level.strip() for level in keyword.split("|") if level.strip()]
    return HIERARCHIES[name].join(levels) if name in HIERARCHIES else levels[-1]
