"""Write a Llama-shaped model from Hugging Face's files in the form that llama.cpp reads: to_gguf.py FOLDER OUT."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

folder, out = Path(sys.argv[1]), sys.argv[2]
config = json.loads((folder / "config.json").read_text())
layers, heads, shared_heads = config["num_hidden_layers"], config["num_attention_heads"], config["num_key_value_heads"]

writer = gguf.GGUFWriter(out, "llama")
writer.add_block_count(layers)
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads)
writer.add_head_count_kv(shared_heads)
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_freq_base(config["rope_theta"])

tokenizer = json.loads((folder / "tokenizer.json").read_text())
vocabulary, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
tokens = sorted(vocabulary, key=vocabulary.get)
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

# A safetensors file is the length of its index, the index, then the numbers: here, the upper halves of floats.
content = (folder / "model.safetensors").read_bytes()
start = 8 + int.from_bytes(content[:8], "little")
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
for name, place in json.loads(content[8:start]).items():
    if name == "__metadata__":
        continue
    first, end = place["data_offsets"]
    halves = np.frombuffer(content[start + first : start + end], np.uint16)
    tensor = (halves.astype(np.uint32) << 16).view(np.float32).reshape(place["shape"])
    # llama.cpp rotates neighbouring rows together, where the original rotates a head's two halves.
    if count := {"q_proj": heads, "k_proj": shared_heads}.get(name.split(".")[-2]):
        tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
    writer.add_tensor(names.get_name(name, (".weight",)), tensor.astype(np.float16) if tensor.ndim > 1 else tensor)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
