"""Prints what the driver answers to right and wrong calls. `calls.txt` is its output on a GPU.

With no argument it runs each part in a process of its own, since a fault spoils a process.
"""

import ctypes
import struct
import subprocess
import sys
from ctypes import addressof, byref, c_char_p, c_float, c_int, c_uint32, c_uint64, c_void_p

from driver import PTX, array, call, get, in_clusters, kernel, launch, must, parameters, start, words, zeros

OUT = object()
unused = byref(c_uint64())


def show(what, *values):
    print(f"  {what}:", *values, flush=True)


def check(what, name, *arguments):
    """Prints a call's code, and on success the 32-bit result in the place of each `OUT`."""
    results = [array(c_int, 0, 0) if it is OUT else None for it in arguments]
    code = call(name, *(it if result is None else result for it, result in zip(arguments, results)))
    show(f"{name} {what}".strip(), code, *(result[0] for result in results if result and code == 0))


def starting():
    check("before cuInit", "cuDeviceGetCount", OUT)
    check("before cuInit", "cuMemAlloc_v2", unused, 4)
    check("with flags", "cuInit", 1)
    check("", "cuInit", 0)
    check("with no context", "cuMemAlloc_v2", unused, 4)
    check("with no context", "cuCtxSynchronize")
    check("with no context", "cuCtxGetCurrent", OUT)
    check("with no context", "cuCtxPopCurrent_v2", unused)
    check("with no context", "cuModuleLoadData", unused, PTX)
    check("of device 99", "cuDeviceGet", OUT, 99)
    check("to null", "cuDeviceGetCount", None)
    for attribute in (*range(13), 14, 16, 19, 39, 41, 75, 76, 81, 82, 83, 95, 97, 99, 106, 111, 120, 127, 9999):
        check(str(attribute), "cuDeviceGetAttribute", OUT, attribute, 0)
    for code in (0, 1, 218, 700, 912, 12345):
        name = c_char_p()
        show(f"cuGetErrorName {code}", call("cuGetErrorName", code, byref(name)), name.value)


def lookups():
    for name, version in [("cuMemAlloc", 12000), ("cuCtxCreate", 11000), ("cuCtxCreate", 12000), ("cuCtxCreate", 13000),
                          ("cuCtxGetDevice", 12000), ("cuCtxGetDevice", 13000), ("cuInit", 12000), ("cuNothing", 12000),
                          ("cuInit", 99000)]:
        found, outcome = c_void_p(), c_int(-1)
        code = call("cuGetProcAddress_v2", name.encode(), byref(found), version, 0, byref(outcome))
        show(f"cuGetProcAddress_v2 {name} {version}", code, outcome.value, found.value is not None)
    found = c_void_p()
    check("cuNothing", "cuGetProcAddress", b"cuNothing", byref(found), 11030, 0)
    start()
    must("cuGetProcAddress_v2", b"cuMemAlloc", byref(found), 12000, 0, None)
    show("the function that is found", ctypes.CFUNCTYPE(c_int, c_void_p, c_uint64)(found.value)(unused, 4))


def contexts():
    must("cuInit", 0)
    check("at first", "cuDevicePrimaryCtxGetState", 0, OUT, OUT)
    check("unretained", "cuDevicePrimaryCtxRelease_v2", 0)
    primary = get("cuDevicePrimaryCtxRetain", 0)
    check("retained", "cuDevicePrimaryCtxGetState", 0, unused, OUT)
    must("cuCtxSetCurrent", primary)
    check("with two schedules", "cuCtxCreate_v2", unused, 3, 0)
    own = get("cuCtxCreate_v2", 4, 0)
    show("a new context is current", get("cuCtxGetCurrent") == own)
    check("", "cuCtxGetFlags", OUT)
    check("", "cuCtxGetApiVersion", own, OUT)
    check("", "cuCtxGetStreamPriorityRange", OUT, OUT)
    check("", "cuCtxGetSharedMemConfig", OUT)
    for limit in (0, 2, 99):
        check(str(limit), "cuCtxGetLimit", OUT, limit)
    check("of the heap", "cuCtxSetLimit", 2, 16 << 20)
    check("of the heap", "cuCtxGetLimit", OUT, 2)
    check("", "cuCtxDestroy_v2", own)
    show("the one below is current", get("cuCtxGetCurrent") == primary)
    check("of null", "cuCtxDestroy_v2", 0)
    check("of null", "cuCtxPushCurrent_v2", 0)
    address = zeros(1)
    check("", "cuDevicePrimaryCtxRelease_v2", 0)
    check("released", "cuDevicePrimaryCtxGetState", 0, unused, OUT)
    check("in a released context", "cuMemAlloc_v2", unused, 4)
    show("it comes back", get("cuDevicePrimaryCtxRetain", 0) == primary)
    check("of what it held", "cuMemFree_v2", address)


def modules():
    module = start()
    for what, image in [("of no PTX", b"nothing"), ("of wrong PTX", PTX.replace(b"trap;", b"trap")),
                        ("for sm_100", PTX.replace(b"sm_90", b"sm_100").replace(b"8.0", b"8.8")), ("of null", None)]:
        check(what, "cuModuleLoadData", unused, image)
    log = ctypes.create_string_buffer(256)
    values = array(c_uint64, addressof(log), len(log))
    check("of wrong PTX", "cuModuleLoadDataEx", unused, PTX.replace(b"trap;", b"trap"), 2, array(c_int, 5, 6), values)
    show("the log says why", len(log.value) > 0)
    check("of no file", "cuModuleLoad", unused, b"no such file")
    check("of no kernel", "cuModuleGetFunction", unused, module, b"nothing")
    check("of no variable", "cuModuleGetGlobal_v2", unused, OUT, module, b"nothing")
    check("", "cuModuleGetGlobal_v2", None, OUT, module, b"weights")
    check("", "cuModuleGetFunctionCount", OUT, module)
    show("a kernel has one handle", kernel(module, "add") == kernel(module, "add"))
    must("cuMemcpyHtoD_v2", get("cuModuleGetGlobal_v2", None, module, b"weights"), array(c_uint32, 1, 100), 8)
    show("weigh", launch(kernel(module, "weigh"), 3, 1), words(get("cuModuleGetGlobal_v2", None, module, b"counter"), 1))
    check("", "cuModuleUnload", module)


def memory():
    add = kernel(start(), "add")
    address, host = zeros(8), array(c_uint32, *range(8))
    check("of nothing", "cuMemAlloc_v2", unused, 0)
    check("of too much", "cuMemAlloc_v2", unused, 1 << 46)
    check("of null", "cuMemFree_v2", 0)
    check("of a middle", "cuMemFree_v2", address + 4)
    check("of device memory", "cuMemFreeHost", address)
    check("past the end", "cuMemcpyHtoD_v2", address + 4, host, 32)
    check("past the end", "cuMemcpyDtoH_v2", host, address + 4, 32)
    check("to null", "cuMemcpyHtoD_v2", 0, host, 4)
    check("of nothing", "cuMemcpyHtoD_v2", 0, None, 0)
    check("misaligned", "cuMemsetD32_v2", address + 2, 1, 1)
    check("past the end", "cuMemsetD8_v2", address, 1, 33)
    must("cuMemcpy", address, host, 32)
    must("cuMemcpyDtoD_v2", address, address + 24, 8)
    must("cuMemsetD16_v2", address + 8, 1, 2)
    must("cuMemsetD2D8_v2", address + 16, 8, 9, 1, 2)
    show("copies and fills", words(address, 8))
    check("", "cuMemGetAddressRange_v2", None, OUT, address + 5)
    check("of no allocation", "cuMemGetAddressRange_v2", None, OUT, 4096)
    check("", "cuMemAllocPitch_v2", unused, OUT, 100, 3, 4)
    check("with elements of 3", "cuMemAllocPitch_v2", unused, OUT, 100, 3, 3)
    corner = struct.Struct("QQIQQQQ")
    copy = corner.pack(4, 0, 2, 0, address, 0, 16) + corner.pack(0, 1, 1, addressof(host), 0, 0, 8) + struct.pack("QQ", 8, 2)
    show("cuMemcpy2D_v2", call("cuMemcpy2D_v2", copy), list(host))

    pinned, managed = get("cuMemHostAlloc", 4, 2), get("cuMemAllocManaged", 4, 1)
    check("of nothing", "cuMemAllocHost_v2", OUT, 0)
    check("of nothing", "cuMemAllocManaged", OUT, 0, 1)
    check("with no flags", "cuMemAllocManaged", unused, 4, 0)
    check("", "cuMemHostGetFlags", OUT, pinned)
    check("of pinned memory", "cuMemFree_v2", get("cuMemAllocHost_v2", 4))
    check("unregistered", "cuMemHostUnregister", host)
    check("unregistered", "cuMemHostGetDevicePointer_v2", unused, host, 0)
    check("", "cuMemHostRegister_v2", host, 32, 2)
    check("again", "cuMemHostRegister_v2", host, 32, 2)
    for what, place in [("pinned", pinned), ("managed", managed), ("registered", addressof(host))]:
        word = c_uint32.from_address(place)
        word.value = 40
        on_device = get("cuPointerGetAttribute", 3, place)
        show(f"a kernel on {what} memory", launch(add, 1, 1, 2, on_device), call("cuCtxSynchronize"), word.value)
        for attribute in (2, 8):
            check(f"{attribute} of {what} memory", "cuPointerGetAttribute", OUT, attribute, place)
    check("", "cuMemHostUnregister", host)
    check("of the host's own memory", "cuPointerGetAttribute", OUT, 2, host)
    check("4 of device memory", "cuPointerGetAttribute", unused, 4, address)
    check("", "cuMemPrefetchAsync", managed, 4, 0, 0)
    check("of device memory", "cuMemPrefetchAsync", address, 4, 0, 0)
    check("", "cuMemAdvise", managed, 4, 1, 0)
    check("", "cuMemFreeAsync", get("cuMemAllocAsync", 4, 0), 0)
    check("", "cuMemFree_v2", address)
    check("again", "cuMemFree_v2", address)


def streams():
    add, address = kernel(start(), "add"), zeros(1)
    must("cuCtxSynchronize")
    check("with wrong flags", "cuStreamCreate", unused, 8)
    stream = get("cuStreamCreateWithPriority", 1, -99)
    check("", "cuStreamGetFlags", stream, OUT)
    check("", "cuStreamGetPriority", stream, OUT)
    check("", "cuStreamIsCapturing", stream, OUT)
    check("with wrong flags", "cuEventCreate", unused, 4)
    first, second, untimed = (get("cuEventCreate", flags) for flags in (0, 1, 2))
    check("unrecorded", "cuEventQuery", first)
    check("unrecorded", "cuEventElapsedTime", unused, first, second)
    seen = []
    note = ctypes.CFUNCTYPE(None, c_void_p)(seen.append)
    must("cuEventRecord", first, stream)
    launch(add, 2, 1, 3, address, stream=stream)
    must("cuLaunchHostFunc", stream, note, 7)
    must("cuEventRecord", second, stream)
    must("cuEventRecord", untimed, stream)
    must("cuStreamWaitEvent", 0, untimed, 0)
    show("after the wait", words(address, 1), seen)
    time = c_float()
    show("cuEventElapsedTime", call("cuEventElapsedTime", byref(time), first, second), time.value > 0)
    check("untimed", "cuEventElapsedTime", unused, first, untimed)
    check("of null", "cuEventRecord", 0, stream)
    check("", "cuStreamQuery", stream)
    check("", "cuStreamDestroy_v2", stream)
    check("of null", "cuStreamDestroy_v2", 0)
    check("", "cuEventDestroy_v2", first)


def functions():
    module = start()
    for name in ("add", "weigh", "pairs"):
        for attribute in (0, 1, 5, 6, *range(8, 16), 99):
            check(f"{attribute} of {name}", "cuFuncGetAttribute", OUT, attribute, kernel(module, name))
    add, weigh = kernel(module, "add"), kernel(module, "weigh")
    for index in range(3):
        check(str(index), "cuFuncGetParamInfo", add, index, OUT, OUT)
    for threads, shared in [(1, 0), (96, 0), (1024, 0), (128, 40000), (128, 50000), (2048, 0), (0, 0)]:
        check(f"{threads} {shared}", "cuOccupancyMaxActiveBlocksPerMultiprocessor", OUT, add, threads, shared)
    for limit in (0, 100, 800):
        check(f"up to {limit}", "cuOccupancyMaxPotentialBlockSize", OUT, OUT, add, None, 0, limit)
    check("of weigh", "cuOccupancyMaxPotentialBlockSize", OUT, OUT, weigh, None, 0, 0)
    check("", "cuOccupancyAvailableDynamicSMemPerBlock", OUT, add, 1, 128)
    check("", "cuOccupancyMaxPotentialClusterSize", OUT, add, in_clusters(16, 2))
    for attribute, value in [(0, 64), (8, 226 << 10), (8, (226 << 10) + 1), (8, -1), (9, 101), (9, 50)]:
        check(f"{attribute} to {value}", "cuFuncSetAttribute", weigh, attribute, value)
    check("of a compiled cluster", "cuFuncSetAttribute", kernel(module, "pairs"), 11, 4)


def launches():
    module = start()
    add, sized, pairs, address = kernel(module, "add"), kernel(module, "cluster_size"), kernel(module, "pairs"), zeros(1024)
    for grid, block in [(2, 3), (0, 1), (1, 0), (1, 1025), (1 << 31, 1)]:
        show(f"a launch of {grid} by {block}", launch(add, grid, block, 1, address), words(address, 4))
    show("beyond the launch bounds", launch(kernel(module, "weigh"), 1, 129))
    show("of null", launch(0, 1, 1))
    show("with much shared memory", launch(add, 1, 1, 0, address, shared=49153))
    must("cuFuncSetAttribute", add, 8, 49153)
    show("after asking for it", launch(add, 1, 1, 0, address, shared=49153))
    one = (1, 1, 1, 1, 1, 1, 0, 0)
    check("with no arguments", "cuLaunchKernel", add, *one, None, None)
    packed = array(c_uint64, 10, address, 0)
    for size in (16, 8, 24):
        size_at = c_uint64(size)
        extra = array(c_uint64, 1, addressof(packed), 2, addressof(size_at), 0)
        if size == 8:
            check("with both kinds of argument", "cuLaunchKernel", add, *one, parameters(0, address), extra)
        else:
            show(f"with a buffer of {size}", call("cuLaunchKernel", add, *one, None, extra), words(address, 1))
    for grid, cluster in [(4, 2), (8, 8), (4, 3), (16, 16)]:
        code = call("cuLaunchKernelEx", in_clusters(grid, cluster), sized, parameters(address), None)
        show(f"{grid} blocks in clusters of {cluster}", code, words(address, 1))
    must("cuFuncSetAttribute", sized, 14, 1)
    show("after allowing 16", call("cuLaunchKernelEx", in_clusters(16, 16), sized, parameters(address), None), words(address, 1))
    show("pairs", launch(pairs, 4, 1), launch(pairs, 3, 1), call("cuLaunchKernelEx", in_clusters(4, 4), pairs, None, None))
    for blocks in (264, 265):
        check(f"of {blocks}", "cuLaunchCooperativeKernel", add, blocks, 1, 1, 1024, 1, 1, 0, 0, parameters(0, address))
    launch(kernel(module, "greet"), 1, 2)
    must("cuCtxSynchronize")
    ctypes.CDLL(None).fflush(None)


def tensor_maps():
    start()
    room = ctypes.create_string_buffer(256)
    aligned = addressof(room) + -addressof(room) % 64
    right = dict(map=aligned, element=7, rank=2, address=zeros(4096), sizes=(64, 64), strides=(256,), box=(32, 8),
                 steps=(1, 1), interleave=0, swizzle=0, promotion=0, fill=0)
    kinds = dict(sizes=c_uint64, strides=c_uint64, box=c_uint32, steps=c_uint32)
    for change in [{}, dict(element=99), dict(rank=0), dict(address=right["address"] + 4), dict(sizes=(0, 64)),
                   dict(strides=(260,)), dict(box=(3, 8)), dict(box=(32, 257)), dict(steps=(1, 9)), dict(swizzle=2),
                   dict(swizzle=3), dict(interleave=1), dict(fill=1), dict(element=2, fill=1), dict(element=9, fill=1)]:
        arguments = (array(kinds[key], *it) if key in kinds else it for key, it in {**right, **change}.items())
        check(", ".join(key if key == "address" else f"{key} {it}" for key, it in change.items()), "cuTensorMapEncodeTiled", *arguments)
    for offset in (16, 4):
        check(f"by {offset}", "cuTensorMapReplaceAddress", aligned, right["address"] + offset)
    for corner in (0, 1 << 15):
        shape = (array(c_uint64, 16, 16, 16), array(c_uint64, 64, 1024), array(c_int, corner), array(c_int, 0), 16, 4)
        check(f"from {corner}", "cuTensorMapEncodeIm2col", aligned, 7, 3, right["address"], *shape, array(c_int, 1, 1, 1), 0, 0, 0, 0)


def after_fault(name, address):
    module, valid = start(), zeros(2)
    function, event = kernel(module, name), get("cuEventCreate", 0)
    show("the launch", launch(function, 1, 1, 1, address(valid)))
    check("", "cuCtxSynchronize")
    check("", "cuStreamQuery", 0)
    check("", "cuEventRecord", event, 0)
    check("", "cuMemAlloc_v2", unused, 4)
    check("", "cuMemcpyDtoH_v2", unused, valid, 4)
    check("", "cuMemFree_v2", valid)
    check("", "cuModuleLoadData", unused, PTX)
    show("another launch", launch(function, 1, 1, 1, valid))
    check("", "cuDeviceGetAttribute", OUT, 10, 0)
    check("", "cuDevicePrimaryCtxRelease_v2", 0)


def wild_address():
    after_fault("add", lambda valid: 4096)


def misaligned_address():
    after_fault("add", lambda valid: valid + 2)


def trap():
    after_fault("stop", lambda valid: valid)


PARTS = [starting, lookups, contexts, modules, memory, streams, functions, launches, tensor_maps, wild_address,
         misaligned_address, trap]

if __name__ == "__main__":
    if sys.argv[1:]:
        globals()[sys.argv[1]]()
    else:
        for part in PARTS:
            print(part.__name__, flush=True)
            if status := subprocess.run([sys.executable, "-B", __file__, part.__name__]).returncode:
                print(f"  ended with {status}", flush=True)
