"""A setting's value, as people read it."""


def shown(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{key}: {shown(item)}" for key, item in value.items() if item not in (None, [])]
    if isinstance(value, list):
        return ", ".join(map(shown, value)) or "none"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
