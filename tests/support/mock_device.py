"""A stand-in for a GPU. It computes on the CPU, refuses to mix devices, and records what crosses over."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten

DEVICE = torch.device("meta")  # the one other device that every build of PyTorch has


class OnDevice(torch.Tensor):
    """A tensor that says it is on the device. Like CUDA's, it has no `numpy()`."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, held):
        with torch.inference_mode(held.is_inference()):
            tensor = cls._make_wrapper_subclass(
                cls, held.shape, held.stride(), dtype=held.dtype, device=DEVICE
            )
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        raise AssertionError("a tensor was used outside its MockDevice")


class MockDevice(TorchDispatchMode):
    """Within it, `DEVICE` holds real values."""

    def __init__(self):
        super().__init__()
        self.sent = []  # each tensor that was copied to the device
        self.received = []  # and from it
        self.waits = 0  # for the device, by the host: those copies, and whatever depends on values

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        with self:  # in inference mode, such operators as `to` and `lstm` arrive whole
            whole = operator.overloadpacket is aten.lstm
            if not whole and (result := operator.decompose(*args, **kwargs)) is not NotImplemented:
                return result
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        was_there = any(isinstance(tensor, OnDevice) for tensor in tensors)
        is_there = kwargs["device"] == DEVICE if kwargs.get("device") else was_there
        if not was_there and not is_there:
            return operator(*args, **kwargs)

        # A scalar may be on the host, and the sizes of a packed sequence's steps must be.
        sizes = [args[1]] if operator.overloadpacket in (aten.lstm, aten._pack_padded_sequence) else []
        on_host = [tensor for tensor in tensors if tensor.dim() and not isinstance(tensor, OnDevice)]
        assert not was_there or list(map(id, on_host)) == list(map(id, sizes)), f"{operator} mixes devices"

        held_args, held_kwargs = tree_map_only(OnDevice, lambda tensor: tensor.held, (args, kwargs))
        if kwargs.get("device"):
            held_kwargs["device"] = torch.device("cpu")
        result = operator(*held_args, **held_kwargs)
        if operator.overloadpacket is aten._to_copy and was_there != is_there:
            (self.sent if is_there else self.received).append(result)
            self.waits += 1
        has_mask = operator.overloadpacket is aten.index and torch.bool in [
            each.dtype for each in tensors[1:]
        ]
        self.waits += has_mask or operator.overloadpacket in (aten.nonzero, aten._local_scalar_dense)
        if operator.overloadpacket is aten._pack_padded_sequence:
            return OnDevice(result[0]), result[1]
        return tree_map_only(torch.Tensor, OnDevice, result) if is_there else result
