"""One name for all spellings of a design column, for tables to merge their rows on."""

import ast

from tdisc.design.formula import Piece, unquoted


def canonical(piece: Piece) -> str:
    """The code without what changes no value: I(), C(), Q(), "np." and needless backticks."""
    node = _Plain().visit(ast.parse(piece.text, mode="eval").body)
    while isinstance(node, ast.Call) and ast.unparse(node.func) in ("C", "I") and node.args:
        node = node.args[0]
    return ast.unparse(node)


class _Plain(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name(unquoted(node.id))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        numpy = ast.unparse(node.value) in ("np", "numpy")
        return ast.Name(node.attr) if numpy else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(name))]):
                return ast.Name(name)
        return self.generic_visit(node)
