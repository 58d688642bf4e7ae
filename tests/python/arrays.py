# SPDX-License-Identifier: LGPL-2.1-or-later
"""A small array library on the CUDA driver API, which speaks DLPack and runs on the emulator."""

import ctypes as C
import itertools
import math

from tap import libcuda

LEGACY_STREAM = 1
UINT8, UINT16, FLOAT16, FLOAT32 = (1, 8), (1, 16), (2, 16), (2, 32)
Deleter = C.CFUNCTYPE(None, C.c_void_p)


class Tensor(C.Structure):
    _fields_ = [
        ("data", C.c_uint64),
        ("device", C.c_int32 * 2),
        ("rank", C.c_int32),
        ("type", C.c_uint8 * 2),
        ("lanes", C.c_uint16),
        ("shape", C.POINTER(C.c_int64)),
        ("strides", C.POINTER(C.c_int64)),
        ("byte_offset", C.c_uint64),
    ]


class Plain(C.Structure):
    _fields_ = [("tensor", Tensor), ("owner", C.c_void_p), ("deleter", Deleter)]


class Versioned(C.Structure):
    _fields_ = [
        ("version", C.c_uint32 * 2),
        ("owner", C.c_void_p),
        ("deleter", Deleter),
        ("flags", C.c_uint64),
        ("tensor", Tensor),
    ]


def python_function(name, result, *arguments):
    return C.PYFUNCTYPE(result, *arguments)((name, C.pythonapi))


get_pointer = python_function("PyCapsule_GetPointer", C.c_void_p, C.py_object, C.c_char_p)
rename = python_function("PyCapsule_SetName", C.c_int, C.py_object, C.c_char_p)
new_capsule = python_function("PyCapsule_New", C.py_object, C.c_void_p, C.c_char_p, Deleter)


def cuda(name, *arguments):
    result = getattr(libcuda, name)(*(C.c_uint64(a) if type(a) is int else a for a in arguments))
    assert result == 0, f"{name} gave {result}"


def cuda_get(name, *arguments):
    """For a function whose first parameter receives a handle."""
    value = C.c_uint64()
    cuda(name, C.byref(value), *arguments)
    return value.value


def enter_primary_context(device=0):
    cuda("cuInit", 0)
    context = cuda_get("cuDevicePrimaryCtxRetain", device)
    cuda("cuCtxSetCurrent", context)
    return context


def new_stream():
    return cuda_get("cuStreamCreate", 1)


def stall(stream):
    """Holds a stream up, so that anything that should wait for it, but does not, goes first."""
    cuda("cuLaunchHostFunc", stream, C.CDLL(None).usleep, 100_000)


def read(pointer, size, stream):
    data = C.create_string_buffer(size)
    cuda("cuMemcpyDtoHAsync_v2", data, pointer, size, stream)
    cuda("cuStreamSynchronize", stream)
    return data.raw


class Consumed:
    """What from_dlpack makes."""

    def __init__(self, producer, stream=LEGACY_STREAM, versioned=True):
        capsule = producer.__dlpack__(stream=stream, max_version=(1, 0) if versioned else None)
        if versioned:
            self.managed = Versioned.from_address(get_pointer(capsule, b"dltensor_versioned"))
            assert tuple(self.managed.version) == (1, 0)
            rename(capsule, b"used_dltensor_versioned")
        else:
            self.managed = Plain.from_address(get_pointer(capsule, b"dltensor"))
            rename(capsule, b"used_dltensor")
        tensor = self.managed.tensor
        assert tuple(tensor.device) == producer.__dlpack_device__() and tensor.lanes == 1
        self.stream = stream
        self.on_gpu = tensor.device[0] == 2
        self.pointer = tensor.data + tensor.byte_offset
        self.type = tuple(tensor.type)
        self.shape = tuple(tensor.shape[: tensor.rank])
        self.strides = tuple(tensor.strides[: tensor.rank])

    def __del__(self, addressof=C.addressof):
        if hasattr(self, "managed"):
            self.managed.deleter(addressof(self.managed))

    def tobytes(self):
        item = self.type[1] // 8
        steps = [
            range(0, n * s * item, s * item) for n, s in zip(self.shape, self.strides, strict=True)
        ]
        size = sum(axis[-1] for axis in steps) + item
        raw = (
            read(self.pointer, size, self.stream)
            if self.on_gpu
            else C.string_at(self.pointer, size)
        )
        if size == math.prod(self.shape) * item:
            return raw
        return b"".join(raw[at : at + item] for at in map(sum, itertools.product(*steps)))


deleted = set()  # the addresses of the Plain structures whose capsules are gone
get_raw_pointer = python_function("PyCapsule_GetPointer", C.c_void_p, C.c_void_p, C.c_char_p)
on_capsule_gone = Deleter(lambda capsule: deleted.add(get_raw_pointer(capsule, b"dltensor")))


class Produced:
    """An array whose bytes arrive late, on a stream of its own."""

    def __init__(self, data, shape, strides=None, type=UINT8, device=0):
        self.shape = shape
        self.stream = new_stream()
        self.pointer = cuda_get("cuMemAlloc_v2", len(data))
        pinned = cuda_get("cuMemAllocHost_v2", len(data))
        C.memmove(pinned, data, len(data))
        stall(self.stream)
        cuda("cuMemcpyHtoDAsync_v2", self.pointer, pinned, len(data), self.stream)

        axes = C.c_int64 * len(shape)
        tensor = Tensor(self.pointer - 16, (2, device), len(shape), type, 1, axes(*shape), None, 16)
        if strides:
            tensor.strides = axes(*strides)
        self.managed = Plain(tensor)
        deleted.discard(C.addressof(self.managed))

    @property
    def released(self):
        return C.addressof(self.managed) in deleted

    def __dlpack_device__(self):
        return tuple(self.managed.tensor.device)

    def __dlpack__(self, *, stream):
        event = cuda_get("cuEventCreate", 0)
        cuda("cuEventRecord", event, self.stream)
        cuda("cuStreamWaitEvent", stream, event, 0)
        cuda("cuEventDestroy_v2", event)
        return new_capsule(C.addressof(self.managed), b"dltensor", on_capsule_gone)
