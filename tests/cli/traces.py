"""Writing PyTorch traces. Times are in microseconds."""

import json

from harness import document

# Its datasheet: 1555 GB/s, 312 TFLOP/s in half precision, 156 in TF32 and 19.5 in FP32.
A100 = {"id": 0, "name": "NVIDIA A100-SXM4-40GB", "computeMajor": 8, "computeMinor": 0}
TYPES = {"bf16": "c10::BFloat16", "f16": "c10::Half", "f32": "float", "f64": "double"}
TYPES |= {"i64": "long int", "i8": "signed char", "bool": "bool", "f8": "c10::Float8_e4m3fn"}


class Tensor:
    def __init__(self, *dims, kind="bf16", strides=None):
        self.dims, self.kind, self.strides = list(dims), kind, strides
        if strides is None:
            self.strides = [1] * len(dims)
            for axis in range(len(dims) - 1, 0, -1):
                self.strides[axis - 1] = self.strides[axis] * dims[axis]


def described(argument):
    """The dims, strides, type and value that the profiler records."""
    if isinstance(argument, Tensor):
        return argument.dims, argument.strides, TYPES[argument.kind], ""
    if argument is None:
        return [], [], "", ""
    if isinstance(argument, list) and argument and isinstance(argument[0], Tensor):
        return [t.dims for t in argument], [t.strides for t in argument], "TensorList", ""
    return [], [], "ScalarList" if isinstance(argument, list) else "Scalar", str(argument)


def recorded(arguments):
    keys = ["Input Dims", "Input Strides", "Input type", "Concrete Inputs"]
    return dict(zip(keys, map(list, zip(*map(described, arguments), strict=True)), strict=False))


class Trace:
    def __init__(self, gpu=A100, **members):
        self.events, self.now, self.correlation = [], 1000, 0
        self.members = {"deviceProperties": [gpu, gpu | {"id": 1}], **members}

    def add(self, category, name, start, duration, thread=1, **args):
        event = {"ph": "X", "cat": category, "name": name, "pid": 9, "tid": thread}
        self.events.append(event | {"ts": start, "dur": duration, "args": args})
        return self

    def launch(self, name, start, duration, called=None, call="cudaLaunchKernel", **args):
        """A kernel, or a copy if it is named as one, and the call that launched it."""
        self.correlation += 1
        args = {"device": 0, "correlation": self.correlation, **args}
        category = {"Memcpy": "gpu_memcpy", "Memset": "gpu_memset"}.get(name[:6], "kernel")
        called = start - 2 if called is None else called
        self.add("cuda_runtime", call, called, 1, correlation=self.correlation)
        return self.add(category, name, start, duration, 7, **args)

    def call(self, name, *arguments, kernels=("k",), each=100, without=(), **options):
        """An operator whose kernels run one after another, straight after the last."""
        args = {key: value for key, value in recorded(arguments).items() if key not in without}
        self.add("cpu_op", name, self.now - 5, len(kernels) + 1, **args)
        for i, kernel in enumerate(kernels):
            self.launch(kernel, self.now + i * each, each, self.now - 5 + i, **options)
        self.now += each * len(kernels)
        return self

    def text(self):
        return json.dumps({**self.members, "traceEvents": self.events})

    def save(self, path):
        path.write_text(self.text())
        return path

    def report(self, *options):
        return document("report", "-", *options, input=self.text())
