import inspect
from importlib import import_module
from itertools import count
from types import CodeType

import pytest


@pytest.fixture
def rewrite(tmp_path):
    """Saves a changed copy of a file, and has its functions run from that, as a reload would.

    Each call starts from the stock file. With no arguments, it puts the stock code back.
    """
    numbers, patches = count(), pytest.MonkeyPatch()

    def rewrite(file=None, *changes):
        patches.undo()
        if not file:
            return None
        module = import_module(f"mtrans.{file}")
        text = inspect.getsource(module)
        for old, new in changes:
            assert text.count(old) == 1
            text = text.replace(old, new)
        (path := tmp_path / f"edited{next(numbers)}.py").write_text(text, "utf-8")
        found = [compile(text, path, "exec")]
        for code in found:
            found += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
            if "<" not in code.co_qualname and code.co_flags & inspect.CO_NEWLOCALS:
                live = module
                for part in code.co_qualname.split("."):
                    live = getattr(live, part)
                live = getattr(live, "func", getattr(live, "fget", live))
                patches.setattr(live, "__code__", code)
        return path

    yield rewrite
    patches.undo()
