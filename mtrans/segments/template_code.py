"""The code of template languages, which may stand in any text. Each is a regular expression."""

TEMPLATE_CODE = r"\$?\{\{[^{}]{0,500}\}\} | \{%[^{}]{0,500}%\}"
