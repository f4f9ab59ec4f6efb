"""A term as a tree of known operations, which one interpreter runs in the fit and ever after."""
