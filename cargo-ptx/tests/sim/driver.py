"""As much of CUDA's driver as the tests need, through ctypes."""

import ctypes
from ctypes import addressof, c_char_p, c_int, c_uint32, c_uint64, c_void_p
from pathlib import Path

library = ctypes.CDLL("libcuda.so.1")
PTX = Path(__file__).with_name("kernels.ptx").read_bytes()


def call(name, *arguments):
    """Returns the driver's code. An integer is passed in 64 bits, which also serves for a narrower parameter."""
    return getattr(library, name)(*(c_uint64(it) if isinstance(it, int) else it for it in arguments))


def must(name, *arguments):
    code = call(name, *arguments)
    assert code == 0, f"{name} returns {code}"


def get(name, *arguments):
    """The result of a function that gives it through its first parameter."""
    result = c_uint64()
    must(name, ctypes.byref(result), *arguments)
    return result.value


def array(kind, *values):
    return (kind * len(values))(*values)


def words(address, count):
    values = (c_uint32 * count)()
    must("cuMemcpyDtoH_v2", values, address, 4 * count)
    return list(values)


def zeros(count):
    address = get("cuMemAlloc_v2", 4 * count)
    must("cuMemsetD32_v2", address, 0, count)
    return address


def start():
    """Makes the primary context current, and returns the module."""
    must("cuInit", 0)
    must("cuCtxSetCurrent", get("cuDevicePrimaryCtxRetain", 0))
    return get("cuModuleLoadData", PTX)


def kernel(module, name):
    return get("cuModuleGetFunction", module, c_char_p(name.encode()))


def parameters(*values):
    """Pointers to little-endian values, of which the driver reads as many bytes as each parameter has."""
    stored = array(c_uint64, *values)
    pointers = array(c_void_p, *(addressof(stored) + 8 * index for index in range(len(values))))
    pointers.stored = stored
    return pointers


def launch(function, grid, block, *values, shared=0, stream=0):
    return call("cuLaunchKernel", function, grid, 1, 1, block, 1, 1, shared, stream, parameters(*values), None)


class Config(ctypes.Structure):
    _fields_ = [("sizes", c_uint32 * 7), ("stream", c_void_p), ("attributes", c_void_p), ("count", c_int)]


def in_clusters(grid, cluster):
    """A `CUlaunchConfig` with blocks of one thread."""
    attribute = array(c_uint32, 4, 0, cluster, 1, 1, *[0] * 13)
    config = Config(array(c_uint32, grid, 1, 1, 1, 1, 1, 0), None, addressof(attribute), 1)
    config.attribute = attribute
    return ctypes.pointer(config)
