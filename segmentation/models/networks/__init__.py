"""The networks. Each has a module with its weights and its Python interface, and its ONNX graphs.

_dinov2       embeds an image's patches, for regions and their content
_owlvit       detects the boxes that may be objects, and embeds the text that scores them
_sam          segments what a point or a box picks out, for outlines
_siglip       embeds regions so that they can be compared with text
_siglip_text  embeds text

The `*_graph` modules assemble the graphs from the official weights with `_graph_builder` and
`_clip_towers`, so that PyTorch is not needed. They are imported only when the cache lacks a graph.
"""
