"""Python source without what cannot change its results."""

import ast
from functools import cache


@cache
def bare(source: str) -> str:
    """Without comments, docstrings or layout."""
    tree = ast.parse(f"if 1:\n{source}" if source[:1] == " " else source)
    return ast.unparse(_WithoutDocstrings().visit(tree))


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node
