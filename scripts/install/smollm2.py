"""smollm2.py DOWNLOADS OUTPUT: fetches SmolLM2-135M-Instruct, and writes it as a GGUF file for llama.cpp."""

import json
import struct
import sys
from pathlib import Path
from typing import Any

# These are only in the environment that test-models.sh makes.
import gguf  # type: ignore[import-not-found]
import numpy  # type: ignore[import-not-found]
from huggingface_hub import hf_hub_download  # type: ignore[import-not-found]

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

Json = dict[str, Any]


def add_shape(out: gguf.GGUFWriter, config: Json) -> None:
    out.add_name(MODEL.split("/")[1])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(out: gguf.GGUFWriter, config: Json, tokenizer: Json, template: str) -> None:
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([kinds.CONTROL if token in special else kinds.NORMAL for token in tokens])
    out.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(template)


def add_weights(out: gguf.GGUFWriter, config: Json, safetensors: bytes) -> None:
    start = 8 + struct.unpack_from("<Q", safetensors)[0]
    entries = json.loads(safetensors[8:start])
    entries.pop("__metadata__", None)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, entry in entries.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}, and only BF16 is converted")
        low, high = entry["data_offsets"]
        # A BF16 is the upper half of an F32.
        halves = numpy.frombuffer(safetensors[start + low : start + high], "<u2")
        tensor = (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring rows, where Transformers pairs the two halves.
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        stored = tensor.astype("<f2") if tensor.ndim == 2 else tensor
        out.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored)


def main(downloads: str, output: str) -> None:
    def fetch(name: str) -> bytes:
        return Path(hf_hub_download(MODEL, name, cache_dir=downloads)).read_bytes()

    config = json.loads(fetch("config.json"))
    template = json.loads(fetch("tokenizer_config.json"))["chat_template"]
    out = gguf.GGUFWriter(output, "llama")
    add_shape(out, config)
    add_tokenizer(out, config, json.loads(fetch("tokenizer.json")), template)
    add_weights(out, config, fetch("model.safetensors"))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
