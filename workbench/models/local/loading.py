"""Put a model's weights on their devices, and keep the last model there for the next call."""

import gc
import threading
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.quantizers.auto import AutoHfQuantizer

from workbench.errors import InputError
from workbench.models.local.shortcuts import take_shortcuts
from workbench.models.local.sizes import MAKE_ROOM, is_out_of_memory
from workbench.models.local.tree import takes_tree
from workbench.models.local.weights import read_encoder, read_part
from workbench.models.model import Model


@dataclass(frozen=True)
class Loaded:
    """A network that is ready to answer, and what was found out about it."""

    network: Any
    takes_tree: bool


_kept: dict[tuple[str, ...], Loaded] = {}  # one at most
_turn = threading.RLock()


def keep_loaded(model: Model, revision: str) -> Loaded:
    """The model that the last call used, if it is the same. Otherwise that is freed first.

    The revision covers the files of a folder and of an adapter, so changed weights are read anew.
    """
    key = (model.name, revision, model.dtype, model.device)
    with _turn:
        if key not in _kept:
            release()
            network = load_network(model, revision)
            take_shortcuts(network)
            _kept[key] = Loaded(network, takes_tree(network))
        return _kept[key]


def release() -> None:
    """Free the memory of the model that is being kept loaded."""
    with _turn:
        if _kept:
            _kept.clear()
            gc.collect()  # hooks and shortcuts refer back to their modules
            torch.cuda.empty_cache()


def load_network(model: Model, revision: str) -> Any:
    """A fresh copy, as transformers makes it. Each weight goes straight to its device."""
    config = read_encoder(model.name, revision).config
    is_quantised = _check_quantisation(model, config)
    placement = _placement(model.device)
    try:
        network, report = read_part(
            _kind(model, config),
            model.name,
            revision,
            dtype=getattr(torch, model.dtype),
            device_map=placement,
            output_loading_info=True,
        )
    except (RuntimeError, MemoryError) as error:
        if is_out_of_memory(error):
            raise _too_large(model) from None
        if not is_quantised:
            raise
        raise InputError(
            f'The quantised model "{model.name}" cannot run here ({str(error)[:300]}). Use a GPU '
            "that its quantisation supports, or name the unquantised model."
        ) from None
    # What the GPUs cannot hold would be fetched again for every pass, many times more slowly.
    if placement == "auto" and {"cpu", "disk"} & {*getattr(network, "hf_device_map", {}).values()}:
        del network  # a notebook keeps the error, and with it this frame
        raise _too_large(model)
    if report["missing_keys"]:  # transformers would fill them with random numbers
        raise InputError(
            f'"{model.name}" lacks weights that a language model needs, such as '
            f"{min(report['missing_keys'])}. Name a model that was trained to write text."
        )
    if model.adapter:
        from peft import PeftModel

        with warnings.catch_warnings():
            # flan-t5's configuration says that they are tied, and they never were.
            warnings.filterwarnings("ignore", "Input and output embeddings are no longer tied")
            adapted = PeftModel.from_pretrained(network, str(Path(model.adapter).expanduser()))
            # Merging into quantised weights would round the adapter away.
            network = adapted.get_base_model() if is_quantised else adapted.merge_and_unload()
    return network.eval()


def _kind(model: Model, config: Any) -> Any:
    if config.is_encoder_decoder:
        if type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
            return transformers.AutoModelForSeq2SeqLM
    elif type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForCausalLM
    elif type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        return transformers.AutoModelForImageTextToText  # given no images, it is a language model
    raise InputError(
        f'"{model.name}" is a {config.model_type} model, which does not answer text with text. '
        "Name a model that was trained to write text."
    )


def _check_quantisation(model: Model, config: Any) -> bool:
    """Whether the checkpoint is quantised. transformers would ignore a method that it lacks."""
    settings = getattr(config, "quantization_config", None) or getattr(
        config.get_text_config(), "quantization_config", None
    )
    if not settings:
        return False
    try:
        is_known = AutoHfQuantizer.supports_quant_method(settings)
    except ValueError:  # it names no method, as in MLX's checkpoints
        is_known = False
    if not is_known:
        raise InputError(
            f'"{model.name}" is quantised by a method ({settings.get("quant_method", "unnamed")}) '
            "that transformers cannot read. Name another version of it (AWQ, GPTQ, bitsandbytes, "
            "FP8 or unquantised), or serve it and give its base_url."
        )
    return True


def _placement(name: str) -> torch.device | str:
    """One device, or "auto" to share the layers among several GPUs."""
    if name == "auto":
        if torch.cuda.device_count() > 1:
            return "auto"
        name = str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError):  # torch asserts when built without CUDA
        raise InputError(
            f'The device "{name}" is not available here. Use auto, cpu, cuda or mps. For a GPU, '
            "torch must be a build with CUDA (see pytorch.org)."
        ) from None


def _too_large(model: Model) -> InputError:
    return InputError(f'"{model.name}" does not fit in memory in {model.dtype}. {MAKE_ROOM}')
