"""Several corpora and directions in one model."""

import json
import re
import shutil
from collections import Counter

import numpy as np
import pytest

import mtrans
from mtrans import Translator, UserError, load_config
from mtrans.data.directions import by_direction
from mtrans.data.held_out import source_key
from mtrans.data.planning import Pairs
from mtrans.data.prepared import TrainingData
from mtrans.languages import Direction
from mtrans.serve.models import Models
from mtrans.store.saved import SavedModel
from mtrans.tokenizers.habits import Habits
from tests.helpers import FROZEN, ROOT, interrupt, metrics_of, toy_config

MODEL = FROZEN.with_name("format-3-directions")  # its Swiss German has Dame for Frau
LINES = (ROOT / "data/demo/train.tsv").read_text("utf-8").splitlines()[1:301]
ENGLISH, GERMAN = zip(*(line.split("\t") for line in LINES), strict=True)
SWISS = [text.replace("Frauen", "Damen").replace("Frau", "Dame") for text in GERMAN]
SOURCE = "The woman buys the hat."
RIGHT = {"de": "Die Frau kauft den Hut.", "de-CH": "Die Dame kauft den Hut."}


def table(path, *columns, header=()):
    rows = [*[header] * bool(header), *zip(*columns, strict=False)]
    path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    return str(path)


def mixed(train, source="en", target="de,de-CH", **more):
    data = {"data__train": train, "data__val": None, "data__verbatim_share": 0.0}
    return toy_config(**data, data__source=source, data__target=target, **more)


def prepared(config):
    return TrainingData.load(mtrans.prepare(config).folder, config.data.directions[0])


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    swiss = {"table": table(folder / "b.tsv", SWISS[:75], ENGLISH), "languages": ["de-CH", "en"]}
    return [table(folder / "a.en-de.tsv", ENGLISH, GERMAN), swiss]


def test_the_label_chooses_the_language(cli, tmp_path):
    (tmp_path / "in.txt").write_text(f"{SOURCE}\n")
    for target, right in RIGHT.items():
        assert cli("translate", MODEL, "in.txt", "--to", target)[:2] == (0, f"{right}\n")
    assert Translator.load(MODEL, source="German").translate([RIGHT["de"]]) == [SOURCE]
    tokenizer = (saved := SavedModel.load(MODEL).one(target="de")).tokenizers.source
    assert saved.direction.source_prefix[0] not in tokenizer.encode([">>de<< >>de<<"])[0]
    assert ">>de-CH<<" in cli("info", MODEL, "--to", "de-CH", "--tokenize", SOURCE)[1]
    assert "en to de, de-CH; de to en" in cli("info", MODEL)[1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("translate M p.tsv", "en to de, de-CH; de to en. Choose one with --from and --to."),
        ("translate M p.tsv --from en", "translates en to de, de-CH. Choose one with --to."),
        ("translate M p.tsv --to de,de-CH", "Choose one with --to."),
        ("translate M p.tsv --from de --to de-CH", "and not from de to de-CH."),
        ("translate ONE p.tsv --to fr", "translates en to de, and not to fr."),
        ("evaluate M --data p.tsv", "Choose one"),
        ("rescore M --data p.tsv", "Choose one"),
        ("info M --tokenize dog", "Choose one"),
        ("export M --to de", "has all directions"),
        ("distill M student", "takes a model of one direction"),
        ("train finetune --init M --data p.tsv --from en", "Say with --to which"),
        ("train finetune --init M --data p.tsv --to de,fr", "with fr as the target"),
        ("train tiny --to de,fr --set training.helpers=1", "Helpers need one direction"),
        ("train tiny --to de,fr --set tokenizer.kind=words --set model.tie=target", "subwords"),
        ("pretrain tiny --to de,fr --mono p.tsv --objective spans", "takes one language"),
        ("train tiny --to de,de", "has a language twice"),
        ("train tiny --from en,de --to de", "both de"),
        ("train demo --data p.tsv --to de,fr", "p.tsv does not say its languages"),
        ("train demo --data p.tsv --from en,de --to en,de", "does not say its languages"),
        ("train demo --data p.en-de.tsv --to de,fr", "No corpus has pairs for en to fr"),
    ],
)
def test_nothing_is_guessed(command, message, cli, tmp_path):
    for name in ("p.tsv", "p.en-de.tsv"):
        table(tmp_path / name, ENGLISH[:30], GERMAN)
    words = ({"M": MODEL, "ONE": FROZEN}.get(word, word) for word in command.split())
    status, _, error = cli(*words)
    assert status == 2 and message in error and not (tmp_path / "runs").exists()


def test_a_corpus_tells_its_languages_by_name_or_by_content(tmp_path):
    aligned = {
        "source": table(tmp_path / "a.de-fr.fr", ["Oui"]),
        "target": table(tmp_path / "a.de-fr.de", ["Ja"]),
    }
    headed = table(tmp_path / "h.tsv", ["Yes"], ["Ja"], ["Ano"], header=("en", "de", "cs"))
    (tmp_path / "po").mkdir()
    for code, text in (("fr", "Oui"), ("it", "Sì")):
        (tmp_path / "po" / f"{code}.po").write_text(f'msgid "Yes"\nmsgstr "{text}"\n', "utf-8")

    def found(train, source, target):
        each = by_direction(mixed(train, source, target).data)
        return {data.direction.name: len(data.train) for data in each}

    assert found([aligned, headed], "en,de", "de,fr") == {"en-de": 1, "de-fr": 1}
    assert found([headed, str(tmp_path / "po")], "en", "cs,fr") == {"en-cs": 1, "en-fr": 1}
    with pytest.raises(UserError, match=r"fr\.po does not say"):
        found([str(tmp_path / "po")], "en,de", "fr")


def test_what_one_direction_holds_out_no_other_trains_on(corpora):
    data = prepared(mixed(corpora, "en,de", "de,de-CH,en"))
    assert [each.name for each in data.directions] == ["en-de", "en-de-CH", "de-en"]
    held = {source_key(text) for split in data.splits.values() for side in split for text in side}
    for direction in data.directions:
        assert data.split("val", direction) and data.split("test", direction)
        sides = [
            list(map(data.tokenizers.source.decode, map(side.__getitem__, range(len(side)))))
            for side in data.pairs_of(direction)
        ]
        assert len(sides[0]) > 50 and held.isdisjoint(map(source_key, sides[0] + sides[1]))
        assert set(sides[0]) <= set(ENGLISH if direction.source == "en" else GERMAN)
    assert data.splits["val.de-en"] == data.splits["val.en-de"][::-1]


def test_an_epoch_follows_the_weights_and_the_temperature(corpora, tmp_path):
    extra = {"table": table(tmp_path / "c.en-de.tsv", ENGLISH[:40], SWISS), "weight": 5}
    config = mixed([{"table": corpora[0], "weight": 0.5}, extra, corpora[1]])
    data = prepared(config)
    half, five, small = (part.size for part in data.parts)
    batches = Pairs(data.corpus, data.tokenizers.specials, config.training, data.parts)
    first, second = (
        np.bincount(batches.in_epoch(n), minlength=half + five + small) for n in (0, 1)
    )
    assert first[:half].sum() == round(half / 2) and (first[:half] != second[:half]).any()
    assert set(first[half : half + five]) == {5}
    assert first[-small:].sum() == round(small**0.2 * (half + five) ** 0.8)
    assert batches.passes == pytest.approx(np.average(first, weights=first), abs=0.3)
    seen = Counter()
    while batches.epoch == 0:
        seen.update(batches._next_group())
    assert [seen[pair] for pair in range(len(first))] == first.tolist()


def test_stated_languages_change_nothing_in_a_run_of_one_direction(corpora, tmp_path):
    turned = {"table": table(tmp_path / "t.tsv", GERMAN, ENGLISH), "languages": ["de", "en"]}
    other = {"table": corpora[0], "languages": ["en", "fr"]}
    plain, stated = (prepared(mixed(own, target="de")) for own in (corpora[:1], [turned, other]))
    assert all(
        np.array_equal(a.ids, b.ids) for a, b in zip(plain.corpus, stated.corpus, strict=True)
    )
    assert plain.splits == stated.splits and not stated.parts


def test_back_translated_pairs_are_tagged(corpora, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "mtrans.conversion.fastest.fastest_translator",
        lambda saved, _: Translator.load(saved.path, source=saved.direction.source),
    )
    given = {"model": str(MODEL), "text": table(tmp_path / "text.de", [RIGHT["de"] + "§"])}
    made = {
        "table": table(tmp_path / "m.en-de-CH.tsv", [SOURCE], [RIGHT["de-CH"]]),
        "back_translated": True,
        "languages": ["en", "de-CH"],
    }
    data = prepared(mixed([*corpora, made], data__back_translation=given))
    subwords, source = data.tokenizers.source.subwords, data.corpus.source
    starts = Counter(tuple(subwords[i] for i in source[n][:2]) for n in range(len(source)))
    tagged = {label: n for (label, second), n in starts.items() if second == "<back-translated>"}
    assert tagged == {">>de<<": 1, ">>de-CH<<": 1} and "§" in subwords


def test_each_direction_has_its_own_habits():
    habits = Habits.for_each({"en-de": Habits({">": 1}), "en-fr": Habits(endings=["."])})
    again = Habits.read(json.loads(habits.to_bytes()))
    assert again.of(Direction("en", "fr")) == Habits(endings=["."]) and again == habits
    assert b"directions" not in Habits({">": 1}).to_bytes()


def test_a_resumed_run_has_the_same_weights_and_scores_each_direction(corpora, tmp_path):
    config = mixed(corpora, training__steps=6, training__kernels=False)
    whole = mtrans.train(config, tmp_path / "whole")
    interrupt(config, tmp_path / "parts", 3)
    parts = mtrans.train(config, tmp_path / "parts", resume=True)
    assert (whole / "model.safetensors").read_bytes() == (parts / "model.safetensors").read_bytes()
    last = metrics_of(whole, "val_loss")[-1]
    assert last["val_loss"] == pytest.approx(
        (last["val_loss.en-de"] + last["val_loss.en-de-CH"]) / 2
    )


def test_each_direction_is_scored_and_reported(tmp_path):
    scores = mtrans.evaluate(MODEL, output=tmp_path / "out", beam=1)
    assert list(scores) == ["val.en-de", "val.en-de-CH", "val.de-en"]
    assert all(each.bleu.value > 70 for each in scores.values())
    assert "Dame" in (tmp_path / "out" / "val.en-de-CH.hyp").read_text("utf-8")
    assert mtrans.evaluate(MODEL, target="en", beam=1)["val"].bleu == scores["val.de-en"].bleu
    pair = table(tmp_path / "p.tsv", [SOURCE], [RIGHT["de-CH"]])
    german, swiss = (next(mtrans.rescore(MODEL, pair, target=to)).score for to in RIGHT)
    assert swiss > german
    page = mtrans.report(MODEL, tmp_path / "r.html", source="en").read_text("utf-8")
    assert re.findall("Translations, ([^<]*)", page) == ["en to de", "en to de-CH"]


def test_one_export_serves_all_directions(tmp_path):
    mtrans.export(folder := shutil.copytree(MODEL, tmp_path / "m"), shortlist=True)
    served = Models(translators := Translator.load_each(folder))
    assert translators[0].engine.startswith("ct2")
    for target, right in RIGHT.items():
        assert {each.text for each in served.route("en", target).results([SOURCE] * 8)} == {right}


@pytest.mark.parametrize("targets", ["de-CH", "de,de-CH"])
def test_fine_tuning_keeps_the_labels_and_the_parent_until_it_is_beaten(targets, corpora, tmp_path):
    data = {"data.train": corpora[1:] + corpora[: "," in targets], "data.source": "en"}
    harmful = {"training.steps": 2, "training.lr": 9.0, "training.warmup_steps": 1}
    how = {"training.device": "cpu", "training.kernels": False, "training.average_share": 0.0}
    config = load_config("finetune", data | harmful | how | {"data.target": targets})
    child = SavedModel.load(mtrans.train(config, tmp_path / "m", init=MODEL))
    assert child.directions == [own.direction for own in SavedModel.load(MODEL).each("en", targets)]
    assert Translator.load(child.path, target="de-CH").translate([SOURCE]) == [RIGHT["de-CH"]]
