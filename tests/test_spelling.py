import torch
from torch.optim import AdamW

from mtrans import train
from mtrans.store.folder import ModelDir
from mtrans.store.tensors import load_tensors
from mtrans.training.spelling import SpellingAdam, n_grams
from tests.helpers import interrupt, toy_config

PIECES = ["▁rote", "▁roten", "▁Rotem", "▁Hund", "hund", "xyz"]


def test_it_is_adam_on_a_vector_for_each_piece_and_for_each_shared_n_gram():
    torch.manual_seed(0)
    table = torch.randn(len(PIECES), 4, requires_grad=True)
    every = sorted(set().union(*map(n_grams, PIECES)))
    has = torch.tensor([[gram in n_grams(piece) for gram in every] for piece in PIECES]).float()
    has = torch.cat([has[:, has.sum(0) > 1], torch.eye(len(PIECES))[:, -1:]], 1)  # xyz is alone
    means = has / has.sum(1, keepdim=True)
    own, shared = table.detach().clone(), torch.zeros(has.size(1), 4)
    slow = {"params": [own.requires_grad_()], "lr": 0.025, "weight_decay": 0.4}
    plain = AdamW([slow, {"params": [shared.requires_grad_()]}], 0.125, weight_decay=0.08)
    folded = SpellingAdam(table, PIECES, 0.1, 0.1)
    for gradient in torch.randn(5, *table.shape):
        for optimizer, embeddings in ((plain, own + means @ shared), (folded, table)):
            optimizer.zero_grad()
            embeddings.backward(gradient)
            optimizer.step()
    torch.testing.assert_close(table, own + means @ shared)


def test_a_step_on_one_piece_moves_those_that_are_spelt_like_it():
    table = torch.zeros(len(PIECES), 4)
    table.grad = torch.eye(len(PIECES))[:, :1].repeat(1, 4)
    SpellingAdam(table, PIECES, 0.1, 0.0).step()
    assert (table[:, 0] < 0).tolist() == [True, True, True, False, False, False]


def test_words_share_their_spelling_unless_their_run_began_without(tmp_path):
    def config(shares):
        words = {"tokenizer__kind": "words", "model__tie": "target", "training__steps": 4}
        return toy_config(training__share_spelling=shares, **words)

    def weights(folder):
        return load_tensors(folder / "model.safetensors")[0]

    shared, plain = (weights(train(config(on), tmp_path / str(on))) for on in (True, False))
    for side in ("encoder", "decoder"):
        assert not shared[f"{side}.embedding.weight"].equal(plain[f"{side}.embedding.weight"])

    interrupt(config(False), tmp_path / "old", at_step=2)
    ModelDir(tmp_path / "old").write_config(config(True))  # as earlier releases stored it
    torch.testing.assert_close(weights(train(config(True), tmp_path / "old", resume=True)), plain)
