"""A pretend CUDA device, for a machine with no GPU.

A `Cuda` tensor says that it is on cuda:0, and computes on the CPU. So the product takes its GPU branches, torch
applies CUDA's autocast lists, and there are real values to compare. It refuses to mix devices, as CUDA does, and it
counts operations, sorts and waits. It rests on torch's private interfaces, and shows nothing about real kernels.
"""

import ctypes
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import torch
from torch.nn.functional import dropout, linear, scaled_dot_product_attention
from torch.optim import optimizer
from torch.overrides import TorchFunctionMode
from torch.utils import _foreach_utils
from torch.utils._python_dispatch import TorchDispatchMode

aten = torch.ops.aten
CPU, CUDA = torch.device("cpu"), torch.device("cuda:0")
# Autograd wants streams of a tensor that C++ knows as CUDA's. One on "xla" needs none, and CUDA's autocast takes it.
UNDERNEATH = torch.device("xla:0")
AUTOCAST = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCUDA)
COPIES = {aten._to_copy, aten.copy_}
PUTS = {aten.index_put, aten.index_put_, aten._index_put_impl_}
INDEXING = {aten.index, *PUTS}  # these take indices from the CPU
WAITS = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.equal, aten.is_nonzero, aten._unique2}
# From the docstring of torch.use_deterministic_algorithms: what then takes another path, a sort, and what raises.
SORTS_IF_DETERMINISTIC = ("index_add", "index_copy", "index_put", "_index_put", "scatter")
RAISES_IF_DETERMINISTIC = ("cumsum", "put", "histc", "median", "nll_loss2d", "upsample", "adaptive_", "grid_sampler")
MOST_UNSORTED_LOOKUPS = 3072  # beyond it, CUDA sorts in an embedding's backward pass


@dataclass
class Counts:
    """By the operation's name."""

    operations: Counter = field(default_factory=Counter)  # but for views and allocations, which launch nothing
    sorts: Counter = field(default_factory=Counter)
    waits: Counter = field(default_factory=Counter)
    shapes: set = field(default_factory=set)  # each operation with its inputs' shapes


class Cuda(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    device, is_cuda, is_xla = CUDA, True, False

    @staticmethod
    def __new__(cls, host):
        layout = host.shape, host.stride(), host.storage_offset()
        self = torch.Tensor._make_wrapper_subclass(
            cls, *layout, dtype=host.dtype, device=UNDERNEATH, _extra_dispatch_keys=AUTOCAST
        )
        self.host = host
        return self

    def __repr__(self):
        return f"Cuda({self.host!r})"

    def __reduce_ex__(self, protocol):  # what torch.load(map_location="cpu") would give
        return self.host.detach().__reduce_ex__(protocol)

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return Device().__torch_dispatch__(func, types, args, kwargs)


class Device(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.counts = Counts()

    def count(self, work):
        """What `work()` asks of the device."""
        self.counts = Counts()
        work()
        counts, self.counts = self.counts, Counts()
        return counts

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs, op = dict(kwargs or {}), func.overloadpacket
        tensors = list(_tensors([args, list(kwargs.values())]))
        wrappers = {id(each.host): each for each in tensors if isinstance(each, Cuda)}
        asked = kwargs.get("device")
        if not wrappers and not (asked and asked.type in ("cuda", "xla")):
            return func(*args, **kwargs)

        from_host = any(not isinstance(each, Cuda) and each.ndim for each in tensors)
        to_host = asked == CPU or (op is aten.copy_ and not isinstance(args[0], Cuda))
        if from_host and op not in COPIES and not (op in INDEXING and isinstance(args[0], Cuda)):
            raise RuntimeError(f"{func}: expected all tensors to be on the same device, but found cuda:0 and cpu")
        non_blocking = kwargs.get("non_blocking") or (op is aten.copy_ and args[2:] == (True,))
        by_mask = op in INDEXING and any(index.dtype == torch.bool for index in _tensors(args[1]))
        if op in WAITS or by_mask or to_host or (from_host and not non_blocking):
            self.counts.waits[op.__name__] += 1
        stays = op is aten._to_copy and wrappers and not to_host and kwargs.get("dtype") in (None, args[0].dtype)
        if not stays:  # C++ takes `.to("cuda")` for a move, where a real tensor is there already
            self._note(func, tensors)

        if asked:
            kwargs["device"] = CPU
        result = func(*_mapped(_host, args), **{name: _mapped(_host, value) for name, value in kwargs.items()})
        if to_host:
            return result
        changed = wrappers if func._schema.is_mutable else {}
        return _mapped(lambda each: changed[id(each)] if id(each) in changed else Cuda(each), result)

    def _note(self, func, tensors):
        name, deterministic = func.overloadpacket.__name__, torch.are_deterministic_algorithms_enabled()
        if deterministic and name.startswith(RAISES_IF_DETERMINISTIC) and tensors[0].is_floating_point():
            raise RuntimeError(f"{func} has no deterministic form on CUDA")
        long_lookup = name == "embedding_dense_backward" and tensors[1].numel() > MOST_UNSORTED_LOOKUPS
        if name == "sort" or long_lookup or (deterministic and name.startswith(SORTS_IF_DETERMINISTIC)):
            self.counts.sorts[name] += 1
        if not (func.is_view or "empty" in name or name == "_unsafe_view"):
            self.counts.operations[name] += 1
            self.counts.shapes.add((name, *(tuple(each.shape) for each in tensors)))


def _tensors(value):
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _tensors(each)


def _mapped(change, value):
    if isinstance(value, list | tuple):
        return type(value)([_mapped(change, each) for each in value])
    return change(value) if isinstance(value, torch.Tensor) else value


def _host(tensor):
    return tensor.host if isinstance(tensor, Cuda) else tensor


class FusedAttention(torch.autograd.Function):
    """One operation each way, on inputs that CUDA's memory-efficient kernel would take."""

    @staticmethod
    def forward(ctx, device, options, *inputs):
        if any(not isinstance(each, Cuda) for each in inputs):
            raise RuntimeError("attention: expected all tensors to be on the same device, but found cuda:0 and cpu")
        if len({each.dtype for each in inputs}) > 1 or any(each.ndim != 4 or each.stride(-1) != 1 for each in inputs):
            raise RuntimeError("fused attention takes one type, four dimensions and a contiguous last one")
        ctx.device, ctx.inputs = device, [each.host.detach().requires_grad_() for each in inputs]
        with torch.enable_grad():
            ctx.output = scaled_dot_product_attention(*ctx.inputs, **options)
        device.counts.operations["attention"] += 1
        return _as_the_kernel_lays_out(ctx.output.detach())

    @staticmethod
    def backward(ctx, gradient):
        ctx.device.counts.operations["attention_backward"] += 1
        gradients = torch.autograd.grad(ctx.output, ctx.inputs, gradient.host)
        return None, None, *map(_as_the_kernel_lays_out, gradients[:3]), *map(Cuda, gradients[3:])


def _as_the_kernel_lays_out(by_head):
    return Cuda(by_head.transpose(1, 2).contiguous().transpose(1, 2))


class Functions(TorchFunctionMode):
    """The calls that choose their path before the dispatcher sees them."""

    def __init__(self, device):
        super().__init__()
        self.device = device

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if func in (torch.tensor, torch.as_tensor) and torch.device(kwargs.get("device") or CPU).type == "cuda":
            return func(*args, **kwargs | {"device": CPU}).to(CUDA)
        if func is torch.Tensor.pin_memory:
            return args[0]
        if func is dropout and isinstance(args[0], Cuda) and kwargs["training"] and kwargs["p"]:
            return torch.native_dropout(args[0], kwargs["p"], True)[0]
        if func is linear and isinstance(args[0], Cuda) and args[0].ndim == 3 and args[0].is_contiguous():
            # One addmm, as on CUDA. On "xla" it would be a product and a sum.
            return func(args[0].flatten(0, 1), *args[1:], **kwargs).unflatten(0, args[0].shape[:2])
        if func is scaled_dot_product_attention and isinstance(args[0], Cuda):
            return self.attend(*args, **kwargs)
        return func(*args, **kwargs)

    def attend(self, query, key, value, attn_mask=None, dropout_p=0.0, **options):
        if attn_mask is not None and attn_mask.dtype == torch.bool:
            attn_mask = torch.where(attn_mask, 0.0, -torch.inf).to(query.dtype)
        inputs = [each for each in (query, key, value, attn_mask) if each is not None]
        if torch.is_autocast_enabled("cuda"):
            inputs = [each.to(torch.get_autocast_dtype("cuda")) for each in inputs]
        return FusedAttention.apply(self.device, {"dropout_p": dropout_p, **options}, *inputs)


@contextmanager
def _device_guards():
    """A CPU build has no guard for CUDA (1) or XLA (9), and aborts without one. They borrow meta's (14)."""
    maps = Path("/proc/self/maps")  # conda keeps the library outside the package
    loaded = maps.read_text().split() if maps.exists() else map(str, Path(torch.__file__).parent.glob("lib/*"))
    library = ctypes.CDLL(next(path for path in loaded if Path(path).name.startswith("libc10.")))
    guards = (ctypes.c_void_p * 15).in_dll(library, "_ZN3c104impl26device_guard_impl_registryE")
    before = guards[1], guards[9]
    guards[1] = guards[9] = guards[14]
    try:
        yield
    finally:
        guards[1] = before[0] or guards[14]  # the tensors that outlive this still need one
        guards[9] = before[1] or guards[14]


@contextmanager
def pretend_cuda():
    """Yields the Device, which counts. The hub is offline meanwhile, as training must need no network."""
    patches = {
        "torch.__future__._overwrite_module_params_on_conversion": True,  # `.data =` would drop the subclass
        "huggingface_hub.constants.HF_HUB_OFFLINE": True,
        "torch.utils._foreach_utils._get_foreach_kernels_supported_devices": lambda: ["cuda", "xla"],
        "torch.cuda._lazy_init": lambda: None,
        "torch.cuda.set_device": lambda _: None,
        "torch.cuda.get_device_capability": lambda *_, **__: (9, 0),
        "torch.cuda.get_device_name": lambda *_: "pretend",
        "torch.cuda.is_bf16_supported": lambda *_, **__: True,
        "torch.cuda.amp.common.amp_definitely_not_available": lambda: False,
        "torch.cuda.get_rng_state": lambda *_: torch.get_rng_state(),
        "torch.cuda.set_rng_state": lambda *_: None,
        "torch.cuda.is_current_stream_capturing": lambda: False,
    }
    with ExitStack() as stack:
        stack.enter_context(_device_guards())
        for name, value in patches.items():
            stack.enter_context(patch(name, value))
        for module in (optimizer, _foreach_utils):
            kinds = [torch.Tensor, torch.nn.Parameter, Cuda]
            stack.enter_context(patch.object(module, "_foreach_supported_types", kinds))
        stack.enter_context(torch.autograd.set_multithreading_enabled(False))
        device = Device()
        stack.enter_context(Functions(device))
        yield stack.enter_context(device)
