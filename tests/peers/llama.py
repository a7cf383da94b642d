"""A real llama.cpp server, with a model small enough for two cores. scripts/install-llama puts both in place."""

import contextlib
import json
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

if not __package__:
    sys.path[0] = str(Path(__file__).parent.parent)

from peers.processes import eventually, running

FOLDER = Path(__file__).parents[2] / "target/llama"
MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
LAYERS = {
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    **{f"self_attn.{name}_proj": f"attn_{name}" for name in "qkv"},
    "self_attn.o_proj": "attn_output",
    **{f"mlp.{name}_proj": f"ffn_{name}" for name in ["gate", "up", "down"]},
}


def convert(path):
    """Writes the maker's weights as GGUF. llama.cpp's own converter needs PyTorch."""
    import gguf
    import ml_dtypes  # noqa: F401 (gives numpy bfloat16)
    from huggingface_hub import snapshot_download
    from safetensors.numpy import load_file

    source = Path(
        snapshot_download(MODEL, allow_patterns=["config.json", "tokenizer*.json", "model.safetensors"])
    )
    config, tokenizer = (
        json.loads((source / f"{name}.json").read_text()) for name in ["config", "tokenizer"]
    )
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["attn_q"])
    writer.add_head_count_kv(heads["attn_k"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    tokens, special = (
        sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get),
        tokenizer["added_tokens"],
    )
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL] * len(special) + [gguf.TokenType.NORMAL] * (len(tokens) - len(special))
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)
    for name, weights in load_file(source / "model.safetensors").items():
        parts = name.split(".")
        if parts[1] == "layers":
            kind = LAYERS[".".join(parts[3:-1])]
            name = f"blk.{parts[2]}.{kind}"
            if kind in heads:
                # llama.cpp rotates neighbouring rows of a head, where these weights pair its two halves.
                weights = (
                    weights.reshape(heads[kind], 2, -1, weights.shape[1])
                    .swapaxes(1, 2)
                    .reshape(weights.shape)
                )
        else:
            name = {"embed_tokens": "token_embd", "norm": "output_norm"}[parts[1]]
        writer.add_tensor(f"{name}.weight", weights.astype("float32" if weights.ndim == 1 else "float16"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def is_up(url):
    with contextlib.suppress(OSError):
        return urllib.request.urlopen(f"{url}/health", timeout=5).status == 200


@contextlib.contextmanager
def server():
    """Yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        FOLDER / "bin/llama-server",
        "--model",
        FOLDER / "model.gguf",
        "--host",
        "127.0.0.1",
        "--port",
        port,
    ]
    command += ["--offline", "--ctx-size", 8192, "--parallel", 1, "--temp", 0, "--n-predict", 100]
    command += ["--chat-template-file", Path(__file__).with_name("llama.jinja")]
    with running(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        eventually(lambda: is_up(f"http://127.0.0.1:{port}"), timeout_secs=120)
        yield f"http://127.0.0.1:{port}"


if __name__ == "__main__":
    convert(sys.argv[1])
