"""Small random Marian and T5 models, as transformers builds and saves them."""

import io
import json
import re
from functools import cache

import sentencepiece
import torch

from mtrans.config.schema import DecodingConfig
from mtrans.data.arrays import Corpus
from mtrans.data.batching import Plan
from mtrans.model.masks import Rows
from mtrans.translation.engines.engine import longest_translation
from mtrans.translation.engines.pytorch import TorchEngine
from tests.helpers import ROOT

PAIRS = [
    line.split("\t") for line in (ROOT / "data/demo/train.tsv").read_text("utf-8").splitlines()
]
ENGLISH, GERMAN = ([pair[side] for pair in PAIRS[1:600]] for side in (0, 1))
TASKS = {f"translation_en_to_{code}": {"prefix": f"translate to {code}: "} for code in ("de", "fr")}


@cache
def unigrams(*texts, size):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*texts, "0123456789 * :"]),
        model_writer=model,
        vocab_size=size,
        character_coverage=1.0,
        hard_vocab_limit=False,
        **{"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1, "minloglevel": 2, "num_threads": 1},
    )
    cutter = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return model.getvalue(), cutter.id_to_piece(list(range(3, len(cutter))))


def _stirred(model):
    """So that no bias is 0 and no gain 1, and that the next token is not just the last one."""
    for name, weight in [*model.named_parameters(), *model.named_buffers()]:
        if "embed_positions" not in name:
            weight.data += (0.5 if re.search("shared|embed", name) else 0.1) * torch.randn_like(
                weight
            )
        if re.search("decoder.*final_layer_norm.weight", name):
            weight.data[torch.randperm(len(weight))[::2]] *= -1
    return model.eval()


def save_t5(folder, gated=False):
    from transformers import T5Config, T5ForConditionalGeneration

    torch.manual_seed(0)
    proto, pieces = unigrams(*ENGLISH, *GERMAN, size=300)
    shape = {"d_model": 32, "d_ff": 48, "d_kv": 16, "num_heads": 2, "num_layers": 2}
    if gated:  # as Flan-T5
        shape |= {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
        shape |= {"num_heads": 3, "num_decoder_layers": 1}
    config = T5Config(
        vocab_size=len(pieces) + 11, decoder_start_token_id=0, task_specific_params=TASKS, **shape
    )
    model = T5ForConditionalGeneration(config)
    if gated:
        model.lm_head.weight = torch.nn.Parameter(0.3 * torch.randn_like(model.shared.weight))
    _stirred(model).save_pretrained(folder)
    (folder / "spiece.model").write_bytes(proto)
    return model


def save_marian(folder, separate=False, labels=(), languages=("en", "de"), **settings):
    from transformers import MarianConfig, MarianMTModel, MarianTokenizer

    torch.manual_seed(0)
    folder.mkdir()
    sides = [unigrams(*ENGLISH, size=150), unigrams(*GERMAN, size=180)]
    joint = sorted({*sides[0][1], *sides[1][1], *(f">>{label}<<" for label in labels)})
    lists = [["</s>", "<unk>", "<pad>", *sorted(pieces)] for _, pieces in sides]
    lists = lists if separate else [["</s>", "<unk>", *joint, "<pad>"]] * 2
    paths = [folder / name for name in ("source.spm", "target.spm", "vocab.json", "other.json")]
    vocabularies = (json.dumps({piece: i for i, piece in enumerate(each)}) for each in lists)
    for path, content in zip(
        paths, [sides[0][0], sides[1][0], *map(str.encode, vocabularies)], strict=True
    ):
        path.write_bytes(content)
    MarianTokenizer(*map(str, paths), *languages, separate_vocabs=separate).save_pretrained(folder)

    shape = {"layers": 2, "attention_heads": 2, "ffn_dim": 48}
    config = MarianConfig(
        vocab_size=len(lists[0]),
        decoder_vocab_size=len(lists[1]),
        d_model=32,
        pad_token_id=lists[1].index("<pad>"),
        decoder_start_token_id=lists[1].index("<pad>"),
        share_encoder_decoder_embeddings=not separate,
        **{f"{stack}_{key}": n for stack in ("encoder", "decoder") for key, n in shape.items()},
        **{"activation_function": "swish", "scale_embedding": True} | settings,
    )
    model = _stirred(MarianMTModel(config))
    model.save_pretrained(folder)
    return model


@torch.no_grad()
def assert_alike(saved, network, theirs, pairs, own=False):
    """Logits for a padded batch, and a greedy search, with its `own` settings if it has them."""
    tokenizers, (_, size) = saved.tokenizers, saved.tokenizers.sizes
    specials = tokenizers.specials
    sources, targets = zip(*pairs, strict=True)
    sources = [[*saved.direction.source_prefix, *ids] for ids in tokenizers.source.encode(sources)]
    corpus = Corpus.of(list(zip(sources, tokenizers.target.encode(targets), strict=True)))
    batch = Plan(corpus, [[i] for i in range(len(pairs))], specials).batch()
    source, target = (Rows(*torch.from_numpy(side)) for side in batch[:2])
    given = {"input_ids": source.tokens, "attention_mask": source.segments}
    expected = theirs(**given, decoder_input_ids=target.tokens).logits[..., :size]
    assert (network(source, target) - expected)[target.segments > 0].abs().max() < 1e-4

    found = TorchEngine(specials, network).search(sources[:2], DecodingConfig(beam=1), [(), ()])
    assert len({i for (best,) in found for i in best.ids}) > 1  # or any model would pass
    for ids, (best,) in zip(sources, found, strict=False):
        settings = {
            "min_new_tokens": 1,
            "forced_eos_token_id": specials.end,
            "suppress_tokens": [*specials.never_written, *range(size, theirs.lm_head.out_features)],
        }
        (written,) = theirs.generate(
            torch.tensor([[*ids, specials.end]]),
            num_beams=1,
            max_new_tokens=longest_translation(len(ids)),
            **({} if own else settings),
        )
        assert best.ids == written[1:-1].tolist()
