"""Continues a text with distilgpt2, greedily or by sampling."""

import argparse
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import common
import compute_api as ca
from compute_api.dtypes import HostArray
from networks import gpt2

MODEL = "distilbert/distilgpt2"
PROMPT = "The quickest way to learn a new language is"


def generate(
    config: dict[str, Any],
    checkpoint: dict[str, HostArray],
    prompt: Sequence[int],
    options: argparse.Namespace,
) -> Iterator[int]:
    """Yields tokens until there are enough, or the text ends."""
    backend = ca.get_backend(options.backend)

    # The cache is donated, so each step writes its rows in place.
    @ca.jit(backend=backend, donate="cache")
    def step(f: ca.Function, w: Any, cache: Any, tokens: Any, position: Any, state: Any) -> Any:
        logits, cache = gpt2.forward(f, config, w, cache, tokens, position)
        token, state = gpt2.choose(f, logits, state, options.temperature, options.top_k)
        return cache, token, position + tokens.dims[0], state

    weights = {k: backend.buffer(v) for k, v in checkpoint.items() if not k.endswith(".attn.bias")}
    heads, capacity = config["n_head"], len(prompt) + options.tokens
    empty = np.zeros((1, heads, capacity, config["n_embd"] // heads), np.float32)
    cache = [(backend.buffer(empty), backend.buffer(empty)) for _ in range(config["n_layer"])]
    tokens, position, state = np.array(prompt, np.int32), 0, ca.rng_state(options.seed)
    for _ in range(options.tokens):
        cache, tokens, position, state = step(weights, cache, tokens, position, state)
        yield (token := int(np.asarray(tokens)[0]))
        if token == config["eos_token_id"]:
            return


def generate_with_transformers(prompt: Sequence[int], options: argparse.Namespace) -> list[int]:
    """The same in Hugging Face transformers. Sampling uses its logits with our random state."""
    import torch
    import transformers

    model = transformers.GPT2LMHeadModel.from_pretrained(options.model, dtype=torch.float32)
    end, text = model.config.eos_token_id, torch.tensor([prompt])
    if options.temperature == 0:
        settings = {"max_new_tokens": options.tokens, "do_sample": False, "pad_token_id": end}
        text = model.generate(text, attention_mask=torch.ones_like(text), **settings)
        return list(text[0, len(prompt) :].tolist())
    choose = ca.jit(gpt2.choose, backend="reference", static=["temperature", "top_k"])
    state, tokens = ca.rng_state(options.seed), []  # type: Any, list[int]
    while len(tokens) < options.tokens and end not in tokens:
        logits = model(torch.tensor([[*prompt, *tokens]])).logits[0, -1].detach().numpy()
        token, state = choose(logits, state, options.temperature, options.top_k)
        tokens.append(int(np.asarray(token)[0]))
    return tokens


def main(arguments: Sequence[str] | None = None) -> bool:
    parser = common.option_parser(__doc__, MODEL, "also run Hugging Face transformers")
    parser.add_argument("prompt", nargs="?", default=PROMPT)
    parser.add_argument("--tokens", type=common.positive, default=40, help="how many to add")
    parser.add_argument("--temperature", type=float, default=0, help="above 0 to sample")
    parser.add_argument("--top-k", type=common.positive, default=50, help="sample among this many")
    parser.add_argument("--seed", type=int, default=0, help="the seed for sampling")
    options = parser.parse_args(arguments)
    if not 0 <= options.temperature < np.inf:
        raise common.UsageError(f"--temperature is {options.temperature}; expected 0 or more")
    files = common.ModelFiles(options.model)
    config, tokenizer = files.config("gpt2"), files.tokenizer()
    prompt = tokenizer.encode(common.valid_text(options.prompt)).ids or [config["bos_token_id"]]
    if len(prompt) + options.tokens > config["n_positions"]:
        raise common.UsageError(
            f"{len(prompt)} tokens of prompt and {options.tokens} more are past the model's "
            f"limit of {config['n_positions']}"
        )

    tokens = list(generate(config, files.weights("transformer."), prompt, options))
    print(tokenizer.decode([*prompt, *tokens]))
    if not options.check:
        return True
    theirs = generate_with_transformers(prompt, options)
    if tokens != theirs:
        print(f"transformers gives: {tokenizer.decode([*prompt, *theirs])}")
    return common.verdict(f"the same {len(tokens)} tokens as transformers", tokens == theirs)


if __name__ == "__main__":
    common.run(main)
