"""Fused CPU kernels, which the twins in cpu.py call.

At this size a step is many small passes over memory, and each kernel does the work of several.
Numba compiles them on first use, with its own LLVM, and caches the result.
"""
