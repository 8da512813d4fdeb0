"""From an image file to regions with descriptors. Private to lcbir.

media       decodes a file into upright sRGB pixels
models      the neural networks, and the runtime that downloads and runs them
extractors  segments pixels into regions, and computes each region's descriptors
outlines    masks, and their connected pieces, boxes and polygons
vectors     normalisation to unit length
"""

import os

# ONNX Runtime writes a device id and reports statistics unless this is set before its import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
