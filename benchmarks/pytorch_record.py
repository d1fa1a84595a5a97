"""Writes conformance/cases/testdata/pytorch_masks.json to standard output, on an H100 (SXM) or an H200 with PyTorch."""

import hashlib
import json

import torch

THREADS = 132 * 2048
SEED = 7
# A call, its dtype, its elements and its p. They take each way in which a mask is laid out, over several rounds.
CALLS = [
    ("bernoulli", "bool", 1000, 0.5),
    ("bernoulli", "float16", 4 * THREADS + 3, 0.7),
    ("bernoulli", "float64", 2 * THREADS + 1, 0.1),
    ("dropout_mask", "float32", 1000, 0.1),
    ("dropout_mask", "float32", 100, 0.0),
    ("dropout_mask", "float32", 100, 1.0),
    ("dropout_mask", "float32", 4 * THREADS + 1, 0.3),
    ("dropout_mask", "float32", 4 * THREADS + 2, 0.3),
    ("dropout_mask", "float32", 4 * THREADS + 8, 0.3),
    ("dropout_mask", "float16", 1000, 0.5),
    ("dropout_mask", "float16", 4 * THREADS + 4, 0.5),
    ("dropout_mask", "bfloat16", 9 * THREADS + 8, 0.1),
    ("dropout_mask", "float64", 3 * THREADS + 8, 0.9),
]


def record(call: str, dtype: str, n: int, p: float) -> str:
    ones = torch.ones(n, dtype=getattr(torch, dtype), device="cuda")
    result = ones.bernoulli_(p) if call == "bernoulli" else torch.nn.functional.dropout(ones, p)
    mask = (result != 0).cpu().numpy().tobytes()
    entry = {"call": call, "n": n, "dtype": dtype, "args": [p]}
    entry |= {"sha256": hashlib.sha256(mask).hexdigest(), "head": mask[:16].hex()}
    return json.dumps(entry | {"offset_after": torch.cuda.default_generators[0].get_offset()})


card = torch.cuda.get_device_properties(0)
assert card.multi_processor_count * card.max_threads_per_multi_processor == THREADS
torch.manual_seed(SEED)
entries = ",\n  ".join(record(*call) for call in CALLS)
print(f'[\n{{"seed": {SEED}, "calls": [\n  {entries}\n]}}\n]')
