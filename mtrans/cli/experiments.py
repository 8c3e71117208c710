"""`mtrans pretrain`, `mtrans compare` and `mtrans info`."""

import shlex
from collections.abc import Callable
from inspect import Parameter, signature
from pathlib import Path
from time import monotonic
from typing import Annotated, Any

from mtrans.cli import training
from mtrans.cli.options import option
from mtrans.config.kinds import OBJECTIVES


def _with_the_options_of_train(command: Callable[..., None]) -> Callable[..., None]:
    """Those that the command does not declare itself reach it as keywords."""
    *own, _ = signature(command).parameters.values()
    taken = {"config", *(parameter.name for parameter in own)}
    more = (p for p in signature(training.train).parameters.values() if p.name not in taken)
    parameters = [p.replace(kind=Parameter.KEYWORD_ONLY) for p in (*own, *more)]
    vars(command)["__signature__"] = signature(command).replace(parameters=parameters)
    command.__annotations__ = {p.name: p.annotation for p in parameters}
    return command


@_with_the_options_of_train
def pretrain(
    config: training.ConfigName,
    mono: Annotated[list[Path], option(metavar="FILE...", help="Text, one sentence a line.")],
    objective: Annotated[str, option(metavar="|".join(OBJECTIVES), help="BERT's, T5's or GPT's.")],
    out: Annotated[
        Path | None, option(metavar="DIR", help="By default runs/CONFIG-OBJECTIVE.")
    ] = None,
    resume: training.Resume = False,
    overwrite: training.Overwrite = False,
    init: training.Init = None,
    **chosen: Any,
) -> None:
    """Train on plain text, for `train --init` to start from."""
    started = monotonic()
    checked = training.config_from(config, init, **chosen)
    from mtrans.workflows.pretrain import pretrain, pretraining_folder

    out = out or pretraining_folder(config, objective)
    run: dict[str, Any] = {"resume": resume, "overwrite": overwrite, "init": init}
    going_on = f"Go on with: {shlex.join(['mtrans', 'train', config, '--init', str(out)])}"
    with training.telling_what_next(out, going_on):
        pretrain(checked, out, mono=mono, objective=objective, started=started, **run)
