"""Writes the PTX of some Triton kernels, each with the line that states its launch."""

import re

import torch
import triton
import triton.language as tl


@triton.jit
def reduction(source, out):
    row = tl.program_id(0)
    total = tl.zeros([512], tl.float32)
    for first in range(0, 4000, 512):
        at = first + tl.arange(0, 512)
        total += tl.load(source + row * 4000 + at, mask=at < 4000, other=0.0)
    tl.store(out + row, tl.sum(total))


@triton.jit
def scan(source, out):
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(out + at, tl.cumsum(tl.load(source + at)))


# In double precision, where `exp` has no approximate instruction in it.
@triton.jit
def softmax(source, out):
    column = tl.arange(0, 256)
    at = tl.program_id(0) * 200 + column
    x = tl.load(source + at, mask=column < 200, other=-float("inf"))
    powers = tl.exp((x - tl.max(x)).to(tl.float64))
    tl.store(out + at, (powers / tl.sum(powers)).to(tl.float32), mask=column < 200)


@triton.jit
def product(source, out, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns, k = tl.arange(0, TILE), tl.arange(0, 32)
    total = tl.zeros([TILE, TILE], tl.float32)
    for first in range(0, 256, 32):
        a = tl.load(source + rows[:, None] * 256 + first + k[None, :])
        b = tl.load(source + 32768 + (first + k[:, None]) * TILE + columns[None, :])
        total = tl.dot(a, b, total)
    tl.store(out + rows[:, None] * TILE + columns[None, :], total)


# The kernel makes its own tensor maps.
@triton.jit
def product_with_maps(source, out):
    a = tl.make_tensor_descriptor(source, [100, 256], [256, 1], [64, 64])
    b = tl.make_tensor_descriptor(source + 32768, [64, 256], [256, 1], [64, 64])
    c = tl.make_tensor_descriptor(out, [100, 64], [64, 1], [64, 64])
    total = tl.zeros([64, 64], tl.float32)
    for first in range(0, 256, 64):
        total = tl.dot(a.load([tl.program_id(0) * 64, first]), b.load([0, first]).T, total)
    c.store([tl.program_id(0) * 64, 0], total)


TYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}

for name, kernel, blocks, ty, outputs, constants in [
    ("reduction", reduction, 8, "f32", 8, []),
    ("scan", scan, 4, "f32", 4096, []),
    ("softmax", softmax, 6, "f32", 1200, []),
    ("product-f16", product, 2, "f16", 2 * 64 * 64, [64]),
    ("product-tf32", product, 2, "f32", 2 * 32 * 32, [32]),
    ("product-maps", product_with_maps, 2, "bf16", 100 * 64, []),
]:
    compiled = kernel.warmup(TYPES[ty], torch.float32, *constants, grid=(blocks,))
    ptx = re.sub(r'"/[^"]*/([^/"]*)"', r'"\1"', compiled.asm["ptx"].split("\t.section")[0])
    ptx = re.sub(r"[ \t]*//.*|, function_name .*", "", ptx)
    launch = f"{compiled.name} {blocks} {32 * compiled.metadata.num_warps} {compiled.metadata.shared} {ty} {4 * outputs}"
    with open(f"triton-{name}.ptx", "w") as file:
        file.write(f"// Compiled by Triton {triton.__version__}.{ptx}// case: {launch}\n")
