"""Reading single values from XMP, which is the XML in a sidecar or inside a photo."""

from lxml import etree

XMP_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpMM": "http://ns.adobe.com/xap/1.0/mm/",
}


def read_xmp_values(data: bytes, *names: str) -> list[str]:
    """Return each of some properties, such as "xmp:Rating". One that cannot be read is ""."""
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True)
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.LxmlError:
        return [""] * len(names)
    # A property may be written as an attribute or as an element.
    paths = (f"string((//rdf:RDF/*/@{name} | //rdf:RDF/*/{name})[1])" for name in names)
    return [str(root.xpath(path, namespaces=XMP_NAMESPACES)).strip() for path in paths]
