"""Weights from and to other formats: Marian and T5 in and out, and CTranslate2 out."""
