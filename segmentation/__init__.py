"""From an image file to regions with descriptors. Private to lcbir.

media       a file to upright sRGB pixels
models      the networks: their weights, graphs and devices
extractors  pixels to regions, and regions to descriptors
outlines    masks, their pieces, boxes and polygons
vectors     rows of unit length
"""

import os

# ONNX Runtime writes a device id and reports statistics unless this is set before its import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
