"""What a report knows of one model."""

from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

from mtrans.config.schema import Description
from mtrans.pages.charts import swatch
from mtrans.pages.markup import tag
from mtrans.translation.attention_maps import AttentionMap


@dataclass(frozen=True)
class Run:
    name: str
    number: int  # its place among the report's models
    config: Description
    parameters: int
    log: list[dict[str, Any]]  # the lines of metrics.jsonl
    sources: list[str]
    source_lengths: list[int]  # in tokens
    references: list[str]
    translations: list[str]
    maps: list[AttentionMap]

    def label(self) -> Element:
        return tag("span", swatch(self.number), self.name, class_="name")
