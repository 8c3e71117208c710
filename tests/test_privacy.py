"""A model folder is shared, so it holds no sentence of its maker's corpus."""

import shutil

import pytest

import mtrans
from mtrans import UserError
from mtrans.tokenizers.subwords import Subwords
from tests.helpers import ROOT, interrupt, toy_config, toy_config_file

PAIRS = (ROOT / "data" / "demo" / "train.tsv").read_text("utf-8").splitlines()[1:120]


@pytest.fixture
def private(tmp_path, monkeypatch):
    monkeypatch.setenv("MTRANS_CACHE", str(tmp_path / "cache"))
    (tmp_path / "mine.tsv").write_text("\n".join(PAIRS), "utf-8")
    return {"data": {"train": str(tmp_path / "mine.tsv")}, "decoding.beam": 1}


def assert_holds_no_sentence(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    everything = b"".join(map(type(folder).read_bytes, paths))
    assert not [text for pair in PAIRS for text in pair.split("\t") if text.encode() in everything]
    assert not [path for path in paths if path.suffix == ".i32"]  # the corpus, as ids


def test_a_folder_holds_none_while_it_trains_or_afterwards(private, tmp_path):
    helpers = {"helpers": 1, "helper_recipe": str(toy_config_file(tmp_path)), "steps": 10}
    config = mtrans.load_config(toy_config(), private | {"training": helpers})
    interrupt(config, folder := tmp_path / "m", at_step=5)
    assert (folder / "checkpoints").exists() and (folder / "helper-runs").exists()
    assert_holds_no_sentence(folder)
    mtrans.export(mtrans.train(config, folder, resume=True), quantize="none")
    assert_holds_no_sentence(folder)
    assert not (folder / "checkpoints").exists()
    assert not any((tmp_path / "cache" / "helper-pairs").iterdir())


def test_its_maker_can_score_it_for_as_long_as_the_cache_or_the_corpus_is_there(private, tmp_path):
    folder = mtrans.train(mtrans.load_config(toy_config(), private), tmp_path / "m")
    scores = mtrans.evaluate(folder, ["val", "test"])
    shutil.rmtree(tmp_path / "cache")
    assert "test 5, val 5" in str(mtrans.info(folder))
    assert mtrans.evaluate(folder, ["val", "test"]) == scores

    (tmp_path / "mine.tsv").write_text("\n".join(PAIRS[:90]), "utf-8")
    shutil.rmtree(tmp_path / "cache" / "prepared")
    assert mtrans.evaluate(folder, ["val", "test"]) == scores
    assert mtrans.report(folder, tmp_path / "report.html").exists()

    shutil.rmtree(tmp_path / "cache")
    with pytest.raises(UserError, match=r"It has changed.*--data"):  # not pairs that it has seen
        mtrans.evaluate(folder)
    (tmp_path / "mine.tsv").unlink()
    with pytest.raises(UserError, match=r"no such file.*--data"):
        mtrans.evaluate(folder)


def test_the_bundled_corpus_keeps_its_splits(tmp_path):
    folder = mtrans.train(toy_config(data__val=None, training__steps=1), tmp_path)
    assert (folder / "splits" / "test.source").exists()


@pytest.mark.parametrize("more", [[], ["The quick brown fox jumps over the lazy dog."]])
def test_a_small_corpus_with_no_spaces_does_not_become_its_vocabulary(more):
    secrets = ["我们明天收购那家公司", "董事长下个月辞职", "我们明天不开会"]
    pieces = Subwords.learn([*secrets, *more], 8000).subwords
    assert not [text for text in secrets if any(text in piece for piece in pieces)]
    assert any("我们" in piece for piece in pieces)
