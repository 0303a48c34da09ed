"""cuDNN's fused attention, through PyTorch, driven by cudnn.rs.

Each line of input is a command. `load HEADS LENGTH SIZE CAUSAL` is followed by the bytes of Q, K and V, and is answered
with those of the result. `time LAUNCHES` is answered with the seconds for one launch, as an f64.
"""

import struct
import sys

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention


def read_tensor(heads: int, length: int, size: int) -> torch.Tensor:
    data = bytearray(sys.stdin.buffer.read(2 * heads * length * size))
    return torch.frombuffer(data, dtype=torch.bfloat16).view(1, heads, length, size).cuda()


def seconds(inputs: list[torch.Tensor], is_causal: bool, launches: int) -> float:
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    # As many untimed launches come first, as for our kernel.
    for event in start, stop:
        for _ in range(launches):
            scaled_dot_product_attention(*inputs, is_causal=is_causal)
        event.record()
    stop.synchronize()
    return start.elapsed_time(stop) / 1e3 / launches


with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
    for line in sys.stdin.buffer:
        command, *words = line.split()
        numbers = [int(word) for word in words]
        if command == b"load":
            inputs, is_causal = [read_tensor(*numbers[:3]) for _ in "qkv"], bool(numbers[3])
            result = scaled_dot_product_attention(*inputs, is_causal=is_causal)
            answer = result.contiguous().view(torch.int16).cpu().numpy().tobytes()
        else:
            answer = struct.pack("=d", seconds(inputs, is_causal, numbers[0]))
        sys.stdout.buffer.write(answer)
        sys.stdout.buffer.flush()
