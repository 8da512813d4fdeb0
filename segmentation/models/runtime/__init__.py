"""What every network needs in order to run. Nothing here knows of a particular one.

_download      fetches published weights, and checks them
_model_files   caches the graphs that are assembled from them
_onnx_runtime  opens sessions, and finds out whether a GPU can be used
_devices       chooses between the CPU and the GPU
_cancellation  stops runs on the CPU that nobody waits for
_gpu_network   runs one graph on the GPU: precision and batch size
_gpu_server    shares the GPU among threads and worker processes
"""
