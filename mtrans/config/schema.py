"""Every setting, with its default and its limits. Checked once, then frozen."""

from itertools import chain, product
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    model_validator,
)

from mtrans.config import kinds
from mtrans.errors import UserError
from mtrans.files import files_under
from mtrans.languages import Direction, fitting, listed

MOST_TOKENS = 400  # in a sentence, so that a much longer translation still has positions
Count = Annotated[int, Field(gt=0)]
Positive = Annotated[float, Field(gt=0)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
_CODE = "[A-Za-z][A-Za-z0-9_-]*"
LanguageCode = Annotated[str, Field(pattern=f"^{_CODE}$")]
SplitName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, strict=True, extra="forbid", validate_default=True, allow_inf_nan=False
    )


class Files(Section):
    """A table of pairs, or a source and its translation. Each may be a folder."""

    IN_FOLDERS: ClassVar = (
        ".po",
        ".mo",
        ".xlf",
        ".xliff",
        ".xcstrings",
        ".tmx",
        ".tsv",
        ".csv",
        ".jsonl",
    )

    table: str | None = None
    columns: Annotated[list[Count | str], Field(min_length=2, max_length=2)] | None = None
    source: str | None = None
    target: str | None = None
    languages: Annotated[list[LanguageCode], Field(min_length=2, max_length=2)] | None = None
    weight: Annotated[float, Field(gt=0, le=1000)] | None = None  # times that a pair is seen
    back_translated: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_bare_path_is_a_table(cls, value: Any) -> Any:
        return {"table": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        aligned = self.source and self.target and not (self.table or self.columns)
        if not aligned and not (self.table and not (self.source or self.target)):
            raise ValueError("give either `table` (and perhaps `columns`) or `source` and `target`")
        return self

    def is_turned(self, direction: Direction) -> bool:
        """Whether its `languages` are these the other way round."""
        ways = [direction, direction.reversed()]
        return bool(self.languages and fitting(ways, *self.languages) == ways[1:])

    @property
    def paths(self) -> list[str]:
        """The files that are read. Of a folder with no tables, that may be any."""
        found = []
        for path in filter(None, (self.table, self.source, self.target)):
            if not Path(path).is_dir():
                found.append(path)
                continue
            corpora = files_under(Path(path), self.IN_FOLDERS) if self.table else []
            found += map(str, corpora or filter(Path.is_file, files_under(Path(path), None)))
        return found


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [] if value is None else [value]


def _with_commas(value: Any) -> Any:
    codes = value.split(",") if isinstance(value, str) else value
    is_text = isinstance(codes, list) and all(isinstance(code, str) for code in codes)
    return ",".join(code.strip() for code in codes) if is_text else value


Corpora = Annotated[list[Files], BeforeValidator(_as_list)]
Codes = Annotated[str, Field(pattern=f"^{_CODE}(,{_CODE})*$"), BeforeValidator(_with_commas)]


class Synthetic(Section):
    """A model that makes training pairs, and files of text in the language that it reads."""

    model: str
    text: Annotated[list[str], BeforeValidator(_as_list)] = []
    tagged: bool | None = None  # of back-translations; by default, in a run of several directions


class Languages(Section):
    model_config = ConfigDict(extra="ignore")

    source: Codes = "en"
    target: Codes = "de"
    corpus: Literal["multi30k"] | None = None  # whose published sets a model can be scored on

    @property
    def sources(self) -> list[str]:
        return self.source.split(",")

    @property
    def targets(self) -> list[str]:
        return self.target.split(",")

    @property
    def as_asked(self) -> tuple[str, str]:
        return self.source, self.target

    @property
    def directions(self) -> list[Direction]:
        """A run has those of them for which it has a corpus."""
        every = product(self.sources, self.targets)
        return [Direction(one, other) for one, other in every if one.lower() != other.lower()]

    @property
    def direction(self) -> Direction:
        if len(self.directions) > 1:
            raise UserError(f"This takes one direction, and not {listed(self.directions)}.")
        return Direction(self.source, self.target)

    def towards(self, direction: Direction) -> Self:
        return self.model_copy(update={"source": direction.source, "target": direction.target})


class DataConfig(Languages):
    FILE_KEYS: ClassVar = (
        "train",
        "val",
        "tests",
        "general",
        "teacher",
        "back_translation",
        "mono",
    )
    model_config = ConfigDict(extra="forbid")

    train: Corpora = []
    val: Corpora = []
    tests: dict[SplitName, Corpora] = {}
    general: Files | None = None
    encoding: str = "utf-8"
    max_length: Annotated[int, Field(ge=8, le=MOST_TOKENS)] = 128
    max_ratio: Annotated[float, Field(ge=1)] = 3.0
    filter: bool = True
    split_seed: Seed = 1
    verbatim_share: Annotated[float, Field(ge=0, le=1)] = 0.05
    raw: bool = False
    teacher: Synthetic | None = None
    back_translation: Synthetic | None = None
    mono: Annotated[list[str], BeforeValidator(_as_list)] = []

    @property
    def synthetic(self) -> list[Synthetic]:
        return [given for given in (self.teacher, self.back_translation) if given]

    @property
    def is_mixture(self) -> bool:
        """Whether its pairs are not all alike. Pre-training takes only a vocabulary from them."""
        is_tagged = self.back_translation and self.back_translation.tagged
        differ = any(each.weight not in (None, 1) or each.back_translated for each in self.train)
        return bool(self.directions[1:] or is_tagged or differ) and not self.mono

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.corpus and not self.train:
            raise ValueError("no training data: use --data, or set data.train or data.corpus")
        for side, codes in enumerate((self.sources, self.targets)):
            if len({code.lower() for code in codes}) < len(codes):
                raise ValueError(f"{','.join(codes)} has a language twice")
            if alone := [code for code in codes if all(d[side] != code for d in self.directions)]:
                raise ValueError(f"source and target are both {alone[0]}: give --from and --to")
        held_out = filter(None, chain(self.val, [self.general], *self.tests.values()))
        if any(each.weight or each.back_translated for each in held_out):
            raise ValueError("only a corpus in `train` takes `weight` or `back_translated`")
        if self.teacher and self.teacher.tagged:
            raise ValueError("only back_translation takes `tagged`")
        if reserved := {"train", "val", *["general"] * bool(self.general)} & set(self.tests):
            raise ValueError(f"a test set cannot be named {reserved.pop()}")
        if self.back_translation and not self.back_translation.text:
            raise ValueError("back_translation needs `text`: files in the target language")
        return self


class TokenizerConfig(Section):
    kind: Literal["subwords", "words", "imported"] = "subwords"
    vocab_size: Annotated[int, Field(ge=50)] = 8000
    min_frequency: Count = 2


def _one_of(setting: str) -> GetPydanticSchema:
    names = ["translation", *kinds.OBJECTIVES] if setting == "objective" else kinds.KINDS[setting]
    return GetPydanticSchema(lambda _, schema_of: schema_of(Literal[*names]))


class ModelConfig(Section):
    width: Count = 512
    heads: Count = 8
    head_size: Count | None = None
    feed_forward: Count = 2048
    encoder_layers: Count = 6
    decoder_layers: Count = 6
    positions: Annotated[str, _one_of("positions")] = "sinusoidal"
    norm: Literal["post", "pre"] = "pre"
    norm_kind: Annotated[str, _one_of("norm_kind")] = "layer"
    norm_epsilon: Positive = 1e-5
    activation: Annotated[str, _one_of("activation")] = "relu"
    tie: Literal["none", "target", "all"] = "target"
    bias: bool = True
    output_bias: bool = False
    dropout: Fraction = 0.1
    attention_dropout: Fraction = 0.0
    activation_dropout: Fraction = 0.0
    word_dropout: Fraction = 0.0
    layout: Annotated[str, _one_of("layout")] = "plain"
    bottleneck: Count = 64
    encoder_attention: Annotated[str, _one_of("encoder_attention")] = "full"
    window: Count = 32
    global_tokens: Annotated[int, Field(ge=0)] = 1
    random_blocks: Annotated[int, Field(ge=0)] = 1
    hash_buckets: Count = 4
    hash_rounds: Count = 2

    @property
    def attention_width(self) -> int:
        return self.heads * self.head_size if self.head_size else self.width

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        is_plain = (self.layout, self.encoder_attention) == ("plain", "full")
        if self.head_size and (self.positions in ("rotary", "relative") or not is_plain):
            raise ValueError("head_size needs the plain layout and attention, and other positions")
        if self.width % (2 if self.head_size else 2 * self.heads):  # positions work on pairs
            raise ValueError(f"width {self.width} must be a multiple of twice {self.heads} heads")
        if self.layout == "mobilebert" and self.bottleneck % (size := self.width // self.heads):
            raise ValueError(f"bottleneck must be a multiple of {size}, the size of a head")
        if self.attention_dropout and self.encoder_attention != "full":
            raise ValueError("attention_dropout needs encoder_attention: full")
        if self.positions == "relative" and self.encoder_attention != "full":
            raise ValueError("relative positions need encoder_attention: full")
        if self.positions == "buckets" and not is_plain:
            raise ValueError("buckets need layout: plain and encoder_attention: full")
        if not self.has_encoder and self.encoder_attention != "full":
            raise ValueError(f"layout {self.layout} has no encoder to take encoder_attention")
        return self

    @property
    def has_encoder(self) -> bool:
        return self.layout not in ("decoder-only", "prefix-lm")


class TrainingConfig(Section):
    auto: bool = False
    minutes: Positive | None = None
    steps: Count | None = None
    objective: Annotated[str, _one_of("objective")] = "translation"
    noise: Annotated[float, Field(gt=0, lt=1)] = 0.15
    max_epochs: Positive | None = None
    beat_parent: bool = False
    parent_share: Fraction = 0.0
    average_share: Fraction = 0.1
    head_start: bool = False
    direction_temperature: Annotated[float, Field(ge=1)] = 5.0
    helpers: Annotated[int, Field(ge=0)] = 0
    helper_share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    helper_recipe: str = "tiny"
    dropout_epochs: Annotated[int, Field(ge=0)] = 0
    batching: Literal["packed", "padded"] = "packed"
    batch_tokens: Count = 2048
    short_first: Annotated[int, Field(ge=0)] = 0
    both_ways: Fraction = 0.0
    accumulate: Count = 1
    optimizer: Literal["adam", "muon"] = "adam"
    lr: Positive = 1e-3
    relative_rates: bool = False
    embedding_lr: Positive | None = None
    share_spelling: bool = False
    muon_lr: Positive = 0.01
    weight_decay: Annotated[float, Field(ge=0)] = 0.0
    schedule: Literal["linear", "noam"] = "linear"
    warmup_steps: Count = 100
    label_smoothing: Fraction = 0.1
    r_drop: Annotated[float, Field(ge=0)] = 0.0
    softmax_samples: Count | None = None
    clip_norm: Positive | None = 1.0
    validate_steps: Count = 1000
    curve_share: Fraction = 0.0
    patience: Count | None = None
    checkpoint_steps: Count = 1000
    device: str = "auto"
    precision: Literal["auto", "fp32", "bf16", "fp16", "int16", "int8"] = "auto"
    kernels: bool = True
    cuda_graph: bool = False
    seed: Seed = 1

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.minutes is None) == (self.steps is None):
            raise ValueError("give either minutes or steps")
        if 2 * self.helpers * self.helper_share > 0.8:
            raise ValueError("the helpers would leave no time: lower helpers or helper_share")
        if self.cuda_graph and self.batching != "packed":
            raise ValueError("cuda_graph needs the one fixed shape of packed batches")
        if self.precision.startswith("int") and not self.kernels:
            raise ValueError(f"only the kernels have {self.precision}: set precision to auto")
        return self


class DecodingConfig(Section):
    beam: Annotated[int, Field(gt=0, le=256)] = 5
    length_penalty: Annotated[float, Field(ge=0, le=5)] = 1.0
    coverage: Annotated[float, Field(ge=0, le=5)] = 0.0
    batch_size: Count = 128
    sample: bool = False
    temperature: Positive = 1.0
    top_k: Count | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] = 1.0
    seed: Seed = 1
    mend: bool = True
    raw: bool = False


class Description(Section):
    """What a saved model needs of its config. How it was trained, if it was, is not read."""

    data: Languages
    tokenizer: TokenizerConfig = TokenizerConfig()
    model: ModelConfig = ModelConfig()
    training: Any = None
    decoding: DecodingConfig = DecodingConfig()

    def flat(self) -> dict[str, Any]:
        """Every setting, by keys such as model.width."""
        sections = self.model_dump().items()
        return {f"{name}.{k}": v for name, keys in sections if keys for k, v in keys.items()}


class Config(Description):
    data: DataConfig
    training: TrainingConfig = TrainingConfig(minutes=10)

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        if self.model.tie == "all" and self.tokenizer.kind == "words":
            raise ValueError("words have a vocabulary for each language: set model.tie to target")
        if self.training.batching == "packed" and (named := kinds.unable(self.model, "packs")):
            raise ValueError(f"{named[0]} cannot be packed: set training.batching to padded")
        return self

    @model_validator(mode="after")
    def _can_mix(self) -> Self:
        if self.data.directions[1:]:
            if self.tokenizer.kind == "words":
                raise ValueError("several directions need tokenizer.kind=subwords")
            if self.data.mono:
                raise ValueError("pre-training takes one language for --from, and one for --to")
            if self.data.teacher:
                raise ValueError("a teacher teaches one direction, not several")
        return self

    @model_validator(mode="after")
    def _can_pretrain(self) -> Self:
        objective, model = self.training.objective, self.model
        if bool(self.data.mono) == (objective == "translation"):
            raise ValueError("data.mono and training.objective go together: see `mtrans pretrain`")
        if self.data.mono and self.tokenizer.kind != "subwords":
            raise ValueError("pre-training needs one vocabulary: set tokenizer.kind to subwords")
        if objective == "masked" and (model.layout == "albert" or not model.has_encoder):
            raise ValueError(f"masked needs an encoder as wide as the output, not {model.layout}")
        return self
